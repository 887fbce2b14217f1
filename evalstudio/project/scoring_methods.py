"""A project's methods that score. Their keywords are spelt out, for `help` and completion.

Each imports its verb when it is called, so that opening a project stays quick.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from evalstudio.project.overwriting import check_output
from evalstudio.project.paths import Location, as_path
from evalstudio.project.returning import arguments_of, logged, results_frame, table_frame
from evalstudio.project.scores.selection import Names
from evalstudio.store.store import Store

if TYPE_CHECKING:
    from pandas import DataFrame

    from evalstudio.metrics.resampling import Resampling
    from evalstudio.project.scores.comparison import Comparison
    from evalstudio.project.scores.slices import Where


class ScoringMethods:
    store: Store

    def score(
        self,
        dataset: str | None = None,
        *,
        gold: Names = None,
        systems: Names = None,
        metrics: Names = (),
        by: Names = (),
        where: "Where | None" = None,
        baseline: str | None = None,
        test: str = "bootstrap",
        settings: Mapping[str, object] | None = None,
        resampling: "Resampling | None" = None,
    ) -> "DataFrame":
        """The result rows of one dataset, or of all that can be scored.

        `gold` and `systems` name layers. `by` slices by metadata or by `length`, and `where` keeps items
        as in `{"domain": "news"}`. Each system is tested against `baseline`, by default the first, by
        `bootstrap` or `randomization`. `settings` holds the task's options, as in `{"lang": "de"}`.
        """
        given = arguments_of(locals())
        from evalstudio.project.scores.scoring import score

        return results_frame(score(self.store, **given))

    def table(
        self,
        dataset: str,
        table: str = "summary",
        *,
        gold: Names = None,
        systems: Names = None,
        metrics: Names = (),
        by: Names = (),
        where: "Where | None" = None,
        baseline: str | None = None,
        test: str = "bootstrap",
        settings: Mapping[str, object] | None = None,
        resampling: "Resampling | None" = None,
    ) -> "DataFrame":
        """The `summary`, `items`, `answers`, `errors`, `relations` or `suspects` table, as it is exported.

        The keywords are those of `score`.
        """
        given = arguments_of(locals(), "dataset", "table")
        from evalstudio.project.exports.exporting import dataset_table
        from evalstudio.project.scores.scoring import Choices

        return table_frame(dataset_table(self.store, dataset, table, Choices(**given)))

    def compare(
        self,
        dataset: str,
        *,
        gold: Names = None,
        systems: Names = None,
        metrics: Names = (),
        settings: Mapping[str, object] | None = None,
        resampling: "Resampling | None" = None,
    ) -> "Comparison":
        """A dataset's counts, for the `difference` between two systems."""
        given = arguments_of(locals())
        from evalstudio.project.scores.scoring import compare

        return compare(self.store, **given)

    def export(
        self,
        dataset: str,
        path: Location,
        *,
        table: str | None = None,
        layer: str | None = None,
        format: str | None = None,
        unfinished: bool = False,
        finished: bool = False,
        split: str | Sequence[float] | None = None,
        seed: int = 1,
        verbatim: bool = False,
        overwrite: bool = False,
        gold: Names = None,
        systems: Names = None,
        metrics: Names = (),
        by: Names = (),
        where: "Where | None" = None,
        baseline: str | None = None,
        test: str = "bootstrap",
        settings: Mapping[str, object] | None = None,
        resampling: "Resampling | None" = None,
    ) -> list[str]:
        """Write a `table`, or one `layer` in a `format` of its task. Returns what the file could not hold.

        `unfinished` keeps answers that are not done, and `finished` only finished items. `split` gives the
        shares of train, dev and test. The keywords from `gold` on are those of `score`.
        """
        given = arguments_of(locals())
        from evalstudio.project.exports.exporting import export

        return logged(export(self.store, **given))

    def report(
        self,
        path: Location,
        dataset: str | None = None,
        *,
        examples: bool = False,
        overwrite: bool = False,
        gold: Names = None,
        systems: Names = None,
        metrics: Names = (),
        by: Names = (),
        where: "Where | None" = None,
        baseline: str | None = None,
        test: str = "bootstrap",
        settings: Mapping[str, object] | None = None,
        resampling: "Resampling | None" = None,
    ) -> list[str]:
        """Write one HTML file on a dataset, or on all that can be scored. Only `examples` quote texts."""
        given = arguments_of(locals())
        from evalstudio.project.exports.reporting import report

        return logged(report(self.store, **given))

    def results_table(
        self,
        datasets: str | Sequence[str] = (),
        path: Location | None = None,
        *,
        marks: str = "",
        sort: str = "",
        decimals: int = 1,
        overwrite: bool = False,
        gold: Names = None,
        systems: Names = None,
        metrics: Names = (),
        by: Names = (),
        where: "Where | None" = None,
        baseline: str | None = None,
        test: str = "bootstrap",
        settings: Mapping[str, object] | None = None,
        resampling: "Resampling | None" = None,
    ) -> "DataFrame":
        """A table for a paper: systems by automatic and human scores, for datasets side by side.

        `marks` is `best`, `baseline`, `clusters` or `none`. The table is written to `path` (`.tex`, `.md`,
        `.csv` or `.xlsx`), and is in `attrs["latex"]` and `attrs["markdown"]`.
        """
        given = arguments_of(locals(), "path", "overwrite")
        from evalstudio.formats.files.table_writer import MARKUP, write_table
        from evalstudio.project.results_table.building import results_table

        if target := None if path is None else as_path(path):
            check_output(target, self.store, overwrite=overwrite)
        table = results_table(self.store, **given)
        remarks = write_table(table.values, target, printed=table.printed) if target else []
        rows = table_frame(table.values)
        rows.attrs = {
            "latex": MARKUP["tex"](table.printed),
            "markdown": MARKUP["md"](table.printed),
            "notes": logged([*table.notes, *remarks]),
        }
        return rows

    def agree(
        self,
        dataset: str | None = None,
        *,
        annotators: Names = None,
        round: int | None = None,
        metrics: Names = None,
        resampling: "Resampling | None" = None,
    ) -> "DataFrame":
        """Agreement among annotators in one dataset or round, or in each that two people have worked on."""
        given = arguments_of(locals(), "resampling")
        from evalstudio.metrics.resampling import USUAL
        from evalstudio.project.teamwork.agreement import agree

        return results_frame(agree(self.store, resampling=resampling or USUAL, **given))
