"""Systems against gold on one dataset. Every command, the dashboard and the report score through this."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from evalstudio.core.errors import InputError
from evalstudio.core.progress import Progress, silent
from evalstudio.core.results import Results
from evalstudio.core.scores import ALL, Score, defined
from evalstudio.metrics.measure import Array
from evalstudio.metrics.resampling import TESTS
from evalstudio.project.scores.counted_scope import CountedScope
from evalstudio.project.scores.inference import Inference
from evalstudio.project.scores.notes import dataset_warnings, notes_on
from evalstudio.project.scores.partial import partial_verdict
from evalstudio.project.scores.selection import Names, Note, names
from evalstudio.project.scores.slice_rows import slice_rows
from evalstudio.project.scores.slices import LABEL, Indices, Where
from evalstudio.project.scores.tags import is_tag
from evalstudio.project.scores.verdict import ranked, verdict


@dataclass(frozen=True, slots=True)
class Difference:
    """The first system's score less the second's."""

    value: float | None
    ci_low: float | None
    ci_high: float | None
    p_value: float | None
    n: int


class Comparison(CountedScope):
    """Scores, intervals and tests. Making one raises `NothingToScore` if there is no gold or no system."""

    _warnings: list[Note] | None = None

    def notes(self, where: Where | None = None) -> list[str]:
        """What was left out or assumed."""
        return [note.text for note in self.notes_by_urgency(where)]

    def notes_by_urgency(
        self, where: Where | None = None, *, thorough: bool = True, progress: Progress = silent
    ) -> list[Note]:
        """Unless `thorough`, the task's warnings may predate an edit."""
        if thorough:
            self._settle(progress)
        if self._unchecked and (thorough or self._warnings is None):
            self._warnings, self._unchecked = dataset_warnings(self, progress), False
        return notes_on(self, where, self._warnings or ())

    def rows(
        self,
        by: Names = (),
        where: Where | None = None,
        baseline: str | None = None,
        test: str | None = "bootstrap",
        *,
        metrics: Names = (),
        usual: bool = True,
        intervals: bool = True,
        most_slices: int | None = None,
        progress: Progress = silent,
    ) -> list[Score]:
        """Scores on all items, for each label, and for the task's slices and those of the fields `by`.

        Without `usual`, only the slices of `by`, which may include `all` and `label`. A field with more
        than `most_slices` gives only its largest.
        """
        if intervals:
            self._settle(progress)
        fields = [LABEL if field == self.task.label_noun else field for field in names(by)]
        if usual:
            present = [field for field in self.task.slices if field in self.fields.metadata]
            fields = names([ALL, *([LABEL] if self.labels else []), *present, *fields])
        labels = LABEL in fields and bool(self.labels)
        indices = self.selected(where)
        groups = {
            f"{field}={value}": (field, group)
            for field in fields
            if field != ALL and not (field == LABEL and labels)
            for value, group in self.fields.groups(field, indices, most_slices).items()
        }
        inference = self.inference(baseline, test, progress, where)
        asked = self.scoring.metrics or self.label_metrics
        of_labels = [name for name in self.label_metrics if labels and name in asked]
        how = (names(metrics) or [*self.metrics, *of_labels], where)
        rows = (
            slice_rows(self, ALL, indices, *how, inference, intervals, whole=ALL in fields, labels=labels)
            if ALL in fields or labels
            else []
        )
        for name, (field, group) in groups.items():
            own = self.inference(baseline, inference.test, progress, [field])
            rows += slice_rows(self, name, group, *how, own, intervals)
        return rows

    def inference(
        self,
        baseline: str | None,
        test: str | None,
        progress: Progress,
        chosen_by: Iterable[str] | None = None,
    ) -> Inference:
        """Items that are `chosen_by` an error tag were picked for a system's being wrong, so get no test."""
        if test is not None and test not in TESTS:
            raise InputError(f"There is no test named {test!r}", remedy=f"Choose from {', '.join(TESTS)}.")
        if any(is_tag(self.scoring.corpus, field) for field in chosen_by or ()):
            test = None
        position = self.position(baseline) if baseline else 0
        return Inference(self.resampling, self.fields.documents, position, test, progress)

    def results(
        self,
        by: Names = (),
        where: Where | None = None,
        baseline: str | None = None,
        test: str | None = "bootstrap",
        *,
        progress: Progress = silent,
    ) -> Results:
        """The usual rows, with their notes and the verdict."""
        self.require_items(where)
        rows = self.rows(by, where, baseline, test, progress=progress)
        sentence = self.verdict(None, where, test, known=rows, progress=progress)
        return Results(
            rows, self.notes(where), self.metrics | self.label_metrics, [sentence] if sentence else []
        )

    def verdict(
        self,
        metric: str | None = None,
        where: Where | None = None,
        test: str | None = "bootstrap",
        *,
        known: Sequence[Score] = (),
        intervals: bool = True,
        progress: Progress = silent,
    ) -> str:
        """Which system is ahead, in plain words. `known` rows, of the same filter and test, save work."""
        meaning = self.metrics[metric or self.headline]

        def scores(baseline: str | None, intervals: bool) -> list[Score]:
            return self.rows(
                ALL,
                where,
                baseline,
                test,
                metrics=meaning.name,
                usual=False,
                intervals=intervals,
                progress=progress,
            )

        rows = [row for row in known if row.slice == ALL and row.metric == meaning.name]
        rows = ranked(rows or scores(None, intervals and len(self.systems) == 1), meaning)
        if len(rows) > 1 and any(row.partial for row in rows):
            inference = self.inference(None, test, progress, where) if intervals else None
            return partial_verdict(self, rows, meaning, self.selected(where), inference)
        tested = known and rows[0].signature.endswith(f"|baseline:{rows[0].system}")
        if intervals and test and len(rows) > 1 and not tested:
            # The leader is picked after seeing the scores, so its test is corrected for all the others.
            rows = ranked(scores(rows[0].system, True), meaning)
        units = self.units(self.shared([rows[0].system], self.selected(where), meaning.name))
        return verdict(rows, meaning, self.noun, units.documents)

    def difference(
        self,
        first: str,
        second: str,
        metric: str | None = None,
        where: Where | None = None,
        test: str = "bootstrap",
        *,
        intervals: bool = True,
        progress: Progress = silent,
    ) -> Difference:
        """The first system's score less the second's: its `value`, `ci_low`, `ci_high`, `p_value` and `n`."""
        metric = metric or self.headline
        e = self.counts(metric).estimate(
            self.selected(where),
            [metric],
            self.inference(None, test, progress, where) if intervals else None,
            systems=[self.position(second), self.position(first)],
        )
        numbers = (e.values[1, 0] - e.values[0, 0], e.gap_low[1, 0], e.gap_high[1, 0], e.p[1, 0])
        value, low, high, p = map(defined, numbers)
        return Difference(value, low, high, p, int(e.sizes[:, 0].min()))

    def item_values(self, metric: str, indices: Indices, systems: Sequence[int] | None = None) -> Array:
        """The metric on each of these items alone: `(items, systems)`, NaN where undefined."""
        return self.counts(metric).item_values(metric, indices, systems)

    def influence(self, first: str, second: str, metric: str, indices: Indices) -> Array:
        """For each item, how much of the first system's lead it accounts for.

        That is half of what the difference would lose if the two exchanged their answers to it. Unlike
        the difference of the item's own scores, it gives a long item its due weight.
        """
        counts, pair = self.counts(metric), [self.position(first), self.position(second)]
        totals = counts.totals(indices)[pair]
        before = counts.measure.score(totals)[metric]
        after = counts.item_values(metric, indices, pair, lambda item: totals - item + item[:, ::-1])
        return np.asarray((before[0] - before[1] - after[:, 0] + after[:, 1]) / 2)
