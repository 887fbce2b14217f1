"""The Python API: the commands' verbs, with result rows as DataFrames."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalstudio.core.datasets import as_settings
from evalstudio.core.results import Results
from evalstudio.formats.files.options import ReadOptions
from evalstudio.project.annotation import accepting, mentions, occurrences, schemes, sharing
from evalstudio.project.judgments import rules
from evalstudio.project.overwriting import check_copy
from evalstudio.project.running import predicting, probing
from evalstudio.project.teamwork import adjudicating, choosing, team
from evalstudio.store.store import Store

if TYPE_CHECKING:
    from pandas import DataFrame

    from evalstudio.project.scores.comparison import Comparison

Location = str | PathLike[str]
Locations = Location | Sequence[Location]

_log = logging.getLogger("evalstudio")


def _paths(files: Locations) -> list[Path]:
    return [Path(file).expanduser() for file in ([files] if isinstance(files, str | PathLike) else files)]


def _told(notes: Iterable[str]) -> list[str]:
    """Notes are logged as well as returned, so that a script cannot miss them."""
    notes = list(notes)
    for note in notes:
        _log.warning("%s", note)
    return notes


def _frame(results: Results) -> "DataFrame":
    from evalstudio.project.exports.tables import frame

    rows = frame(results.table())
    rows.attrs = {"notes": _told(results.notes), "verdicts": list(results.verdicts)}
    return rows


class Project(Store):
    """An open project.

    Methods that score take these keywords: `gold`, `systems`, `metrics`, `by`, `where`, `baseline`, `test`,
    `settings` and `resampling`. Their DataFrames carry `attrs["notes"]` and `attrs["verdicts"]`.
    """

    def import_files(
        self,
        files: Locations,
        *,
        dataset: str,
        task: str = "",
        layer: str = "",
        role: str | None = None,
        format: str = "",
        encoding: str = "",
        columns: Mapping[str, str] | None = None,
        offsets: str = "",
        header: bool | str | None = None,
        sheet: str = "",
        settings: Mapping[str, object] | None = None,
    ) -> list[str]:
        """Import texts or answers, all or nothing. Returns notes on what did not line up or was left out."""
        from evalstudio.project.imports.importing import apply_import, plan_import

        given = {"format": format, "encoding": encoding, "offsets": offsets, "header": header, "sheet": sheet}
        options = ReadOptions.of(columns, as_settings(settings), role=role, **given)
        plan = plan_import(self, _paths(files), dataset=dataset, task=task, layer=layer, options=options)
        apply_import(self, plan)
        return _told(plan.notes)

    def score(self, dataset: str | None = None, **choices: Any) -> "DataFrame":
        """The result rows of one dataset, or of all that can be scored."""
        from evalstudio.project.scores.scoring import score

        return _frame(score(self, dataset, **choices))

    def table(self, dataset: str, table: str = "summary", **choices: Any) -> "DataFrame":
        """The `summary`, `items` or `answers` table, as it would be exported."""
        from evalstudio.project.exports.exporting import dataset_table
        from evalstudio.project.exports.tables import frame
        from evalstudio.project.scores.scoring import Choices

        return frame(dataset_table(self, dataset, table, Choices(**choices)))

    def compare(self, dataset: str, **choices: Any) -> "Comparison":
        """A dataset's counts, for the difference between two systems and the scores of single items."""
        from evalstudio.project.scores.scoring import compare

        return compare(self, dataset, **choices)

    def export(self, dataset: str, path: Location, **choices: Any) -> list[str]:
        """Write a `table`, or one `layer` in a `format` of its task. Returns what the file could not hold."""
        from evalstudio.project.exports.exporting import export

        return _told(export(self, dataset, path, **choices))

    def report(self, path: Location, dataset: str | None = None, **choices: Any) -> list[str]:
        """Write one self-contained HTML file on a dataset, or on all that can be scored."""
        from evalstudio.project.exports.reporting import report

        return _told(report(self, path, dataset, **choices))

    def save_copy(self, path: Location, *, overwrite: bool = False) -> None:
        """Write the whole project to another file. This works even if the original has been removed."""
        path = Path(path).expanduser()
        if not overwrite:
            check_copy(path, self)
        self.write_copy(path)

    def rank(self, dataset: str | None = None, **choices: Any) -> "DataFrame":
        """Result rows from human judgments. Takes `by`, `baseline`, `settings` and `resampling`."""
        from evalstudio.project.judgments.ranking import rank

        return _frame(rank(self, dataset, **choices))

    def judgments(self, dataset: str) -> "DataFrame":
        """A row for each judgment, with the texts that were judged."""
        from evalstudio.project.exports.tables import frame
        from evalstudio.project.judgments.ranking import judgments

        return frame(judgments(self, dataset))

    def correlate(self, dataset: str, **choices: Any) -> "DataFrame":
        """Each automatic metric against each human score. Takes `metrics` and `settings`."""
        from evalstudio.project.exports.tables import frame
        from evalstudio.project.judgments.ranking import correlate

        return frame(correlate(self, dataset, **choices))

    def agree(self, dataset: str | None = None, **choices: Any) -> "DataFrame":
        """Agreement among annotators. Takes `annotators`, `metrics` and `resampling`."""
        from evalstudio.project.teamwork.agreement import agree

        return _frame(agree(self, dataset, **choices))

    # These verbs take the project as their first argument, and need no change to serve as methods.
    hand_out = team.hand_out
    hand_out_shares = team.hand_out_shares
    merge = team.merge
    conflicts = choosing.conflicts
    choose_version = choosing.choose_version
    unite_versions = choosing.unite_versions
    workloads = team.workloads
    choose_annotators = adjudicating.choose_annotators
    accept_agreed = adjudicating.accept_agreed
    unsettled_items = adjudicating.unsettled_items
    adjudication = adjudicating.adjudication
    put_decision = adjudicating.put_decision
    add_dataset_on_texts = sharing.add_dataset_on_texts
    start_from_entities = mentions.start_from_entities
    find_occurrences = occurrences.find_occurrences
    label_occurrences = occurrences.label_occurrences
    find_spans = occurrences.find_spans
    add_label_preset = schemes.add_label_preset
    put_attribute = schemes.put_attribute
    remove_attribute = schemes.remove_attribute
    set_rules = rules.set_rules
    set_weights = rules.set_weights
    set_accepted = accepting.set_accepted
    probe = probing.probe
    predict = predicting.predict

    def run_tests(
        self,
        dataset: str,
        layers: Sequence[str] = (),
        *,
        again: bool = False,
        timeout: float = 3.0,
        memory: int = 1024,
        sandbox: bool = True,
    ) -> int:
        """Run the generated programs that have no results yet, and return how many ran."""
        from evalstudio.project.running.programs import run_tests
        from evalstudio.runners.sandbox import Limits

        return run_tests(
            self, dataset, layers, limits=Limits(timeout, memory, sandboxed=sandbox), again=again
        )


def evaluate(
    task: str,
    *,
    gold: Locations = (),
    systems: Locations = (),
    format: str = "",
    encoding: str = "",
    columns: Mapping[str, str] | None = None,
    offsets: str = "",
    header: bool | str | None = None,
    sheet: str = "",
    settings: Mapping[str, object] | None = None,
    **choices: Any,
) -> "DataFrame":
    """Score system files against gold files, without a project."""
    from evalstudio.project.scores.evaluating import evaluate_files
    from evalstudio.project.scores.scoring import Choices

    chosen = Choices(settings=as_settings(settings), **choices)
    options = ReadOptions.of(
        columns, format=format, encoding=encoding, offsets=offsets, header=header, sheet=sheet
    )
    return _frame(evaluate_files(task, _paths(gold), _paths(systems), chosen, options))


def agree(path: Location, **choices: Any) -> "DataFrame":
    """Agreement in a table with a row for each item and a column for each rater.

    Takes `scale`, `raters`, `missing`, `metrics`, `resampling`, and `encoding`, `columns`, `header`, `sheet`.
    """
    from evalstudio.project.teamwork.file_agreement import agree_file

    return _frame(agree_file(path, **choices))
