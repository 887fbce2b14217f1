"""One measure's counts for every item and system, and the scores that follow from them."""

import hashlib
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from evalstudio.core.progress import Progress
from evalstudio.core.scores import Score, defined
from evalstudio.metrics import resampling as resample
from evalstudio.metrics.case_batches import CaseBatch
from evalstudio.metrics.measure import Array, Case, Measure, Step
from evalstudio.metrics.resampling import Counts, Statistic
from evalstudio.project.scores.inference import Inference
from evalstudio.project.scores.scope import ScoringScope
from evalstudio.project.scores.slices import Indices

if TYPE_CHECKING:  # `evaluate` needs no store, whose modules take a while to load.
    from evalstudio.store.store import Store

_CASES_AT_ONCE = 50_000
"""Bounds a measure's working memory. All systems' answers to an item always go in the same call."""
_SECONDS_UNSAVED = 20
"""The most that is lost of a long count, such as a model's, if its process is ended."""


@dataclass(frozen=True, slots=True)
class Estimates:
    """Arrays of shape `(systems, columns)`, with NaN for what is undefined or was not asked for."""

    columns: Sequence[tuple[str | None, str]]
    """The label, if any, and the metric."""
    values: Array
    sizes: Array
    low: Array
    high: Array
    p: Array
    p_adjusted: Array
    gap_low: Array
    """With `gap_high`, the interval of the difference from the baseline, if there are just two systems."""
    gap_high: Array

    def score(self, row: int, column: int, dataset: str, system: str, part: str, **rest: Any) -> Score:
        """One cell as a result row for the slice `part`. `rest` has the row's other fields."""
        arrays = (self.values, self.low, self.high, self.p, self.p_adjusted)
        value, low, high, p, adjusted = [defined(array[row, column]) for array in arrays]
        metric, size = self.columns[column][1], int(self.sizes[row, column])
        return Score(dataset, system, metric, part, value, low, high, p, adjusted, size, **rest)


class MeasureCounts:
    def __init__(self, measure: Measure, items: int, systems: int, store: "Store | None" = None) -> None:
        """A costly measure's counts are also kept in `store`, from one run to the next."""
        self.measure = measure
        self._store = store if measure.costly else None
        # Whole numbers fit single precision, which halves the memory; `take` widens it if need be.
        self.counts: Counts = np.zeros((items, systems, measure.width), dtype=np.float32)
        self._counted = np.zeros((items, systems), dtype=np.bool_, order="F")  # As `wanted` is laid out.
        self._summed: tuple[Indices, Array] | None = None

    def forget(self, indices: Sequence[int], system: int | None = None) -> None:
        """Drop the counts of one system's answers to these items, or of all systems'."""
        cells = indices, slice(None) if system is None else system
        self.counts[cells], self._counted[cells], self._summed = 0, False, None

    def missing(self, wanted: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Those of the `wanted` answers, by item and system, that have not been counted yet."""
        return wanted & ~self._counted

    def take(
        self, cases: list[Case], cells: tuple[Indices, Indices], alike: Indices, progress: Progress
    ) -> Generator[int, None, None]:
        """Count cases into cells, of which `alike` says whose each is. Yields how many each step fills."""
        self._summed = None
        with closing(self._count(cases, progress)) as steps:
            for positions, counts in steps:
                narrowed = counts.astype(self.counts.dtype)
                if not (np.array_equal(counts, narrowed) or np.array_equal(counts, narrowed, equal_nan=True)):
                    self.counts, narrowed = self.counts.astype(np.float64), counts
                row_of_counts = np.full(len(cases), -1)
                row_of_counts[positions] = np.arange(len(counts))
                counted = np.flatnonzero(row_of_counts[alike] >= 0)
                filled = cells[0][counted], cells[1][counted]
                self.counts[filled] = narrowed.take(row_of_counts[alike[counted]], axis=0)
                self._counted[filled] = True
                yield len(counted)

    def _count(self, cases: list[Case], progress: Progress) -> Generator[Step, None, None]:
        """As `Measure.count_in_steps`, but with a store, equal cases are only ever counted once."""
        if self._store is None:
            yield from self.measure.count_in_steps(cases, progress)
            return
        alike: dict[bytes, list[int]] = {}
        for position, case in enumerate(cases):
            alike.setdefault(self._key(case), []).append(position)

        def as_step(rows: Mapping[bytes, bytes]) -> Step:
            counts = np.frombuffer(b"".join(row * len(alike[key]) for key, row in rows.items()), "<f8")
            return [position for key in rows for position in alike[key]], counts.reshape(
                -1, self.measure.width
            )

        kept = self._store.counts.get(alike)
        yield as_step(kept)
        if keys := [key for key in alike if key not in kept]:
            fresh: dict[bytes, bytes] = {}
            saved = time.monotonic()
            try:
                for positions, counts in self.measure.count_in_steps(
                    [cases[alike[k][0]] for k in keys], progress
                ):
                    rows = {
                        keys[p]: row.tobytes() for p, row in zip(positions, counts.astype("<f8"), strict=True)
                    }
                    fresh |= rows
                    if time.monotonic() - saved > _SECONDS_UNSAVED:
                        self._store.counts.put(fresh)
                        fresh, saved = {}, time.monotonic()
                    yield as_step(rows)
            finally:
                self._store.counts.put(fresh)

    def _key(self, case: Case) -> bytes:
        measure = self.measure
        texts = [answer.texts for answer in (case.answer, *case.golds)]
        content = (type(measure).__name__, measure.signature, measure.width, case.item.text, texts)
        return hashlib.blake2b(ascii(content).encode(), digest_size=16).digest()

    def totals(self, indices: Indices) -> Array:
        """The sums over these items: `(systems, width)`."""
        if self._summed and np.array_equal(self._summed[0], indices):
            return self._summed[1]
        totals = np.zeros(self.counts.shape[1:])
        for start in range(0, len(indices), 512):  # Blocks that fit the CPU's cache, not one big copy.
            totals += self.counts[indices[start : start + 512]].sum(axis=0, dtype=np.float64)
        self._summed = indices, totals
        return totals

    def estimate(
        self,
        indices: Indices,
        metrics: Sequence[str],
        inference: Inference | None = None,
        *,
        whole: bool = True,
        labels: bool = False,
        systems: Sequence[int] | None = None,
    ) -> Estimates:
        """The metrics on these items: as a whole, for each label, or both.

        Each system is scored on the items that it has done, and tested on those that the baseline has done
        too. Where `systems` are named, all are scored on the items that they share.
        """

        def part(items: Indices, chosen: Sequence[int] | None, how: Inference | None) -> Estimates:
            return self._estimate(items, metrics, how, whole=whole, labels=labels, systems=chosen)

        done = (self._counted & self.measure.has_value(self.counts)).T.take(indices, axis=1).T
        if systems is not None:
            return part(indices[done[:, list(systems)].all(axis=1)], systems, inference)
        if done.all():
            return part(indices, None, inference)
        alike: dict[bytes, list[int]] = {}
        for system, column in enumerate(done.T):
            alike.setdefault(column.tobytes(), []).append(system)
        scores, tests = [], []
        for group in alike.values():
            finished = done[:, group[0]]
            scores.append(
                (
                    group,
                    part(indices[finished], group, inference and replace(inference, baseline=0, test=None)),
                )
            )
            if inference and inference.test:
                paired = list(dict.fromkeys([inference.baseline, *group]))
                shared = indices[finished & done[:, inference.baseline]]
                tests.append((paired, part(shared, paired, replace(inference, baseline=0))))
        return _merged(scores, tests, done.shape[1])

    def _estimate(
        self,
        indices: Indices,
        metrics: Sequence[str],
        inference: Inference | None,
        *,
        whole: bool,
        labels: bool,
        systems: Sequence[int] | None,
    ) -> Estimates:
        chosen = slice(None) if systems is None else list(systems)
        totals = self.totals(indices)[chosen]
        meanings = {metric.name: metric for metric in (*self.measure.metrics, *self.measure.label_metrics)}
        overall = [name for name in metrics if whole and meanings[name] not in self.measure.label_metrics]
        columns: list[tuple[str | None, str]] = [(None, name) for name in overall]
        size = self.measure.size
        sizes = [[_or(size(name, row), len(indices)) for row in totals] for _, name in columns]
        for label, breakdown in (self.measure.by_label(totals) if labels else {}).items():
            for name in metrics:
                if name in breakdown.values:
                    columns.append((label, name))
                    sizes.append(np.broadcast_to(breakdown.size, len(totals)).tolist())
        if not columns:
            return Estimates(columns, *[np.empty((len(totals), 0))] * 8)
        statistic = self._statistic(columns)
        values, n = statistic(totals), np.array(sizes, dtype=np.float64).T
        if not len(indices):
            values[:] = np.nan
        low, high, p, gap_low, gap_high = np.full((5, *values.shape), np.nan)
        if inference and len(indices) > 1:
            counts = self.counts if len(indices) == len(self.counts) else self.counts[indices]
            low, high, p, gap_low, gap_high = inference.run(
                indices, counts[:, chosen], statistic, [meanings[name] for _, name in columns]
            )
            for array in (low, high, p, gap_low, gap_high):
                array[(n < 2) | np.isnan(values)] = np.nan
        return Estimates(columns, values, n, low, high, p, resample.holm(p), gap_low, gap_high)

    def _statistic(self, columns: Sequence[tuple[str | None, str]]) -> Statistic:
        labels = {label for label, _ in columns}

        def statistic(totals: Array) -> Array:
            parts: dict[str | None, Mapping[str, Array]] = {}
            if None in labels:
                parts[None] = self.measure.score(totals)
            if labels != {None}:
                parts.update({label: part.values for label, part in self.measure.by_label(totals).items()})
            undefined = np.full(totals.shape[:-1], np.nan)
            return np.stack([parts.get(label, {}).get(name, undefined) for label, name in columns], axis=-1)

        return statistic

    def item_values(
        self,
        metric: str,
        indices: Indices,
        systems: Sequence[int] | None = None,
        view: Callable[[Array], Array] | None = None,
    ) -> Array:
        """The metric of each item alone, `(items, systems)`, or of the counts that `view` makes of it."""
        blocks, chosen = [], np.arange(self.counts.shape[1]) if systems is None else np.array(systems)
        for start in range(0, max(len(indices), 1), 2048):
            counts = self.counts[np.ix_(indices[start : start + 2048], chosen)].astype(np.float64)
            scores = self.measure.score(view(counts)) if view else self.measure.score_each(counts)
            blocks.append(scores[metric])
        return np.where(self._counted[np.ix_(indices, chosen)], np.concatenate(blocks), np.nan)


def fill(wanted: Mapping[MeasureCounts, NDArray[np.bool_]], scope: ScoringScope, progress: Progress) -> None:
    """For each measure, count those of the answers wanted, by item and system, that it has not counted yet.

    Cases that are made of the same objects are counted once, and quick measures that lack the same cases
    count them side by side. If `progress` raises, what was counted so far is kept.
    """
    groups: dict[object, tuple[NDArray[np.bool_], list[MeasureCounts]]] = {}
    for counts, cells in wanted.items():
        if (missing := counts.missing(cells)).any():
            key = counts if counts.measure.costly else (counts.measure.reads_item, missing.tobytes("F"))
            groups.setdefault(key, (missing, []))[1].append(counts)
    for missing, group in groups.values():
        _fill_together(group, missing, scope, progress)


def _fill_together(
    group: Sequence[MeasureCounts], missing: NDArray[np.bool_], scope: ScoringScope, progress: Progress
) -> None:
    measure, done, total = group[0].measure, 0, len(group) * int(np.count_nonzero(missing))
    doing = f"Counting {measure.metrics[0].title}" if measure.costly else "Counting"
    progress(done, total, doing)
    indices, step = np.flatnonzero(missing.any(axis=1)), max(1, _CASES_AT_ONCE // missing.shape[1])
    for start in range(0, len(indices), step):
        chunk = indices[start : start + step]
        rows, systems = np.nonzero(missing[chunk])
        items = chunk[rows]
        distinct, alike = scope.distinct_cases(items, systems, measure.reads_item)
        cases = CaseBatch(scope.cases_at(items[distinct].tolist(), systems[distinct].tolist()))
        for counts in group:
            with closing(counts.take(cases, (items, systems), alike, progress)) as steps:
                for filled in steps:
                    done += filled
                    progress(done, total, doing)


_Parts = Sequence[tuple[Sequence[int], Estimates]]


def _merged(scores: _Parts, tests: _Parts, systems: int) -> Estimates:
    """One set of estimates from those of groups of systems, each of which comes with its positions."""
    columns = list(dict.fromkeys(column for _, part in scores for column in part.columns))
    place = {column: index for index, column in enumerate(columns)}

    def gathered(parts: _Parts, name: str) -> Array:
        array = np.full((systems, len(columns)), np.nan)
        for group, part in parts:
            array[np.ix_(group, [place[column] for column in part.columns])] = getattr(part, name)
        return array

    values, sizes, low, high = (gathered(scores, name) for name in ("values", "sizes", "low", "high"))
    p, gap_low, gap_high = (gathered(tests, name) for name in ("p", "gap_low", "gap_high"))
    return Estimates(columns, values, np.nan_to_num(sizes), low, high, p, resample.holm(p), gap_low, gap_high)


def _or(size: int | None, otherwise: int) -> int:
    return otherwise if size is None else size
