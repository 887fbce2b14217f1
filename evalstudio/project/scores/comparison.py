"""Systems against gold on one dataset. Every command, the dashboard and the report score through this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evalstudio.core.errors import InputError
from evalstudio.core.progress import Progress, silent
from evalstudio.core.results import Results
from evalstudio.core.scores import ALL, Score, defined
from evalstudio.metrics.measure import Array
from evalstudio.metrics.resampling import TESTS
from evalstudio.project.scores.counting import Estimates
from evalstudio.project.scores.inference import Inference
from evalstudio.project.scores.ledger import Ledger
from evalstudio.project.scores.lineup import (
    Names,
    NothingToScore,
    names,
)
from evalstudio.project.scores.partial import partial_verdict
from evalstudio.project.scores.slices import LABEL, Indices, Where, describe
from evalstudio.project.scores.verdict import ranked, verdict


@dataclass(frozen=True, slots=True)
class Difference:
    """The first system's score less the second's."""

    value: float | None
    ci_low: float | None
    ci_high: float | None
    p_value: float | None
    n: int


class Comparison(Ledger):
    """Scores, intervals and tests. Making one raises `NothingToScore` if there is no gold or no system."""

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
        progress: Progress = silent,
    ) -> list[Score]:
        """Scores on all items, for each label, and for the task's slices and those of the fields `by`.

        Without `usual`, only the slices of `by`, which may include `all` and `label`.
        """
        if intervals:
            self._settle(progress)
        fields = names(by)
        if usual:
            present = [field for field in self.task.slices if field in self.fields.metadata]
            fields = names([ALL, *([LABEL] if self.labels else []), *present, *fields])
        labels = LABEL in fields and bool(self.labels)
        indices = self.selected(where)
        groups = {
            f"{field}={value}": group
            for field in fields
            if field != ALL and not (field == LABEL and labels)
            for value, group in self.fields.groups(field, indices).items()
        }
        inference = self.inference(baseline, test, progress)
        how = (names(metrics) or list(self.metrics), where, inference, intervals)
        rows = (
            self._rows(ALL, indices, *how, whole=ALL in fields, labels=labels)
            if ALL in fields or labels
            else []
        )
        for name, group in groups.items():
            rows += self._rows(name, group, *how)
        return rows

    def group_rows(
        self,
        groups: Mapping[str, Indices],
        metrics: Names = (),
        where: Where | None = None,
        baseline: str | None = None,
        test: str | None = "bootstrap",
        *,
        intervals: bool = True,
        progress: Progress = silent,
    ) -> list[Score]:
        """Scores on named groups of scored items. `where` is only recorded in the signature."""
        how = (
            names(metrics) or list(self.metrics),
            where,
            self.inference(baseline, test, progress),
            intervals,
        )
        return [row for name, group in groups.items() for row in self._rows(name, group, *how)]

    def inference(self, baseline: str | None, test: str | None, progress: Progress) -> Inference:
        if test is not None and test not in TESTS:
            raise InputError(f"There is no test named {test!r}", remedy=f"Choose from {', '.join(TESTS)}.")
        position = self.position(baseline) if baseline else 0
        return Inference(self.resampling, self.fields.documents, position, test, progress)

    def _rows(
        self,
        name: str,
        indices: Indices,
        metrics: Sequence[str],
        where: Where | None,
        inference: Inference,
        intervals: bool,
        whole: bool = True,
        labels: bool = False,
    ) -> list[Score]:
        shared = [f"gold:{','.join(self.golds)}" if self.golds else ""]
        shared += [f"where:{describe(where)}" if where else ""]
        tested = []
        if inference.test and len(self.systems) > 1:
            tested = [
                self.resampling.test_signature(inference.test),
                f"baseline:{self.systems[inference.baseline]}",
            ]
        done = [self.shared([system], indices) for system in self.systems]
        sizes, units = list(map(len, done)), self.units(indices)
        resampled = [
            self.resampling.signature(self.units(d) if len(d) < len(indices) else units) for d in done
        ]
        partial = [f"partial:{size}/{len(indices)}" * (size < len(indices)) for size in sizes]
        found: dict[str | None, dict[str, tuple[Estimates, int, list[str]]]] = {}
        for tally in dict.fromkeys(map(self.tally, metrics)):
            own = [metric for metric in metrics if self._tally[metric] is tally]
            estimates = tally.estimate(
                indices, own, inference if intervals else None, whole=whole, labels=labels
            )
            # A model's layer records the settings with which it was run.
            signed = [
                "|".join(
                    filter(
                        None,
                        [
                            tally.measure.signature,
                            system.layer.meta.get("signature"),
                            part,
                            *shared,
                            how,
                            *tested,
                        ],
                    )
                )
                for system, part, how in zip(self.scoring.systems, partial, resampled, strict=True)
            ]
            for column, (label, metric) in enumerate(estimates.columns):
                found.setdefault(label, {})[metric] = estimates, column, signed
        rows = []
        for label, columns in found.items():
            part = name if label is None else f"{LABEL}={label}"
            for row, system in enumerate(self.systems):
                for metric in filter(columns.__contains__, metrics):
                    e, column, signed = columns[metric]
                    value, low, high, p, adjusted = (
                        defined(array[row, column]) for array in (e.values, e.low, e.high, e.p, e.p_adjusted)
                    )
                    why = self.metrics[metric].undefined if sizes[row] else "no item is scored"
                    n, reason = int(e.sizes[row, column]), why if value is None else ""
                    rows.append(
                        Score(
                            self.dataset,
                            system,
                            metric,
                            part,
                            value,
                            low,
                            high,
                            p,
                            adjusted,
                            n,
                            signed[row],
                            reason,
                            bool(partial[row]),
                        )
                    )
        return rows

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
        if not len(self.selected(where)):
            raise NothingToScore(f"{self.coverage(where)} Only items whose gold is done are scored.")
        rows = self.rows(by, where, baseline, test, progress=progress)
        sentence = self.verdict(None, where, test, known=rows, progress=progress)
        return Results(rows, self.notes(where), dict(self.metrics), [sentence] if sentence else [])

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
            inference = self.inference(None, test, progress) if intervals else None
            return partial_verdict(self, rows, meaning, self.selected(where), inference)
        tested = known and rows[0].signature.endswith(f"|baseline:{rows[0].system}")
        if intervals and test and len(rows) > 1 and not tested:
            # The leader is picked after seeing the scores, so its test is corrected for all the others.
            rows = ranked(scores(rows[0].system, True), meaning)
        units = self.units(self.shared([rows[0].system], self.selected(where)))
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
        metric = metric or self.headline
        e = self.tally(metric).estimate(
            self.selected(where),
            [metric],
            self.inference(None, test, progress) if intervals else None,
            systems=[self.position(second), self.position(first)],
        )
        numbers = (e.values[1, 0] - e.values[0, 0], e.gap_low[1, 0], e.gap_high[1, 0], e.p[1, 0])
        value, low, high, p = map(defined, numbers)
        return Difference(value, low, high, p, int(e.sizes[:, 0].min()))

    def item_values(self, metric: str, indices: Indices, systems: Sequence[int] | None = None) -> Array:
        """The metric on each of these items alone: `(items, systems)`, NaN where undefined."""
        return self.tally(metric).each(metric, indices, systems)

    def influence(self, first: str, second: str, metric: str, indices: Indices) -> Array:
        """For each item, how much of the first system's lead it accounts for.

        That is half of what the difference would lose if the two exchanged their answers to it. Unlike
        the difference of the item's own scores, it gives a long item its due weight.
        """
        tally, pair = self.tally(metric), [self.position(first), self.position(second)]
        totals = tally.totals(indices)[pair]
        before = tally.measure.score(totals)[metric]
        after = tally.each(metric, indices, pair, lambda counts: totals - counts + counts[:, ::-1])
        return np.asarray((before[0] - before[1] - after[:, 0] + after[:, 1]) / 2)
