"""One measure's counts for every item and system, and the scores that follow from them."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from evalstudio.core.progress import Progress, silent
from evalstudio.metrics import resampling as resample
from evalstudio.metrics.measure import Array, Case, Measure
from evalstudio.metrics.resampling import Counts, Statistic
from evalstudio.project.scores.inference import Inference
from evalstudio.project.scores.slices import Indices

_CASES_AT_ONCE = 50_000
"""Bounds a measure's working memory. All systems' answers to an item always go in the same call."""


class Keeper(Protocol):
    """Where costly counts are kept between runs: a `Store`."""

    def kept_counts(self, keys: list[bytes], /) -> Mapping[bytes, bytes]: ...

    def keep_counts(self, counts: dict[bytes, bytes], /) -> None: ...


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


class Tally:
    def __init__(self, measure: Measure, done: NDArray[np.bool_], keeper: Keeper | None = None) -> None:
        """`done` says which systems are scored on which items, `(items, systems)`. Its owner updates it."""
        self.measure, self._done = measure, done
        self._keeper = keeper if measure.costly else None
        # Whole numbers fit single precision, which halves the memory; `fill` widens it if need be.
        self.counts: Counts = np.zeros((*done.shape, measure.width), dtype=np.float32)
        self._summed: tuple[Indices, Array] | None = None

    def fill(self, indices: Indices, cases: Callable[[int], list[Case]], progress: Progress = silent) -> None:
        """Count these items afresh. `cases` gives an item's case for each system."""
        _, systems, width = self.counts.shape
        self._summed = None
        step = max(1, _CASES_AT_ONCE // systems)
        for start in range(0, len(indices), step):
            progress(start, len(indices), "Counting")
            chunk = indices[start : start + step]
            done = self._done[chunk].ravel()
            wanted = list(
                compress((case for index in chunk.tolist() for case in cases(index)), done.tolist())
            )
            counts = np.zeros((len(done), width))
            if wanted:
                counts[done] = self._count(wanted)
            if self.counts.dtype == np.float32 and not np.array_equal(counts, counts.astype(np.float32)):
                self.counts = self.counts.astype(np.float64)
            self.counts[chunk] = counts.reshape(len(chunk), systems, width)

    def _count(self, cases: list[Case]) -> Array:
        if self._keeper is None:
            return self.measure.count(cases)
        keys = [self._key(case) for case in cases]
        kept = dict(self._keeper.kept_counts(list(dict.fromkeys(keys))))
        missing = {key: case for key, case in zip(keys, cases, strict=True) if key not in kept}
        if missing:
            counts = self.measure.count(list(missing.values())).astype("<f8")
            fresh = {key: row.tobytes() for key, row in zip(missing, counts, strict=True)}
            self._keeper.keep_counts(fresh)
            kept |= fresh
        return np.frombuffer(b"".join(kept[key] for key in keys), "<f8").reshape(len(cases), -1)

    def _key(self, case: Case) -> bytes:
        measure = self.measure
        texts = [answer.texts for answer in (case.answer, *case.golds)]
        content = (type(measure).__name__, measure.signature, measure.width, case.item.text, texts)
        return hashlib.blake2b(ascii(content).encode(), digest_size=16).digest()

    def of(self, indices: Indices) -> Counts:
        """The counts of these items, which are distinct and in order."""
        return self.counts if len(indices) == len(self.counts) else self.counts[indices]

    def totals(self, indices: Indices) -> Array:
        """The sums over these items: `(systems, width)`."""
        if self._summed and np.array_equal(self._summed[0], indices):
            return self._summed[1]
        totals = np.zeros(self.counts.shape[1:])
        for start in range(0, len(indices), 512):  # Blocks that fit the cache, rather than one big copy.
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

        done = self._done[indices]
        if systems is not None:
            return part(indices[done[:, list(systems)].all(axis=1)], systems, inference)
        if done.all():
            return part(indices, None, inference)
        alike: dict[bytes, list[int]] = {}
        for system, column in enumerate(done.T):
            alike.setdefault(column.tobytes(), []).append(system)
        scores, tests = [], []
        for group in alike.values():
            own = done[:, group[0]]
            scores.append(
                (group, part(indices[own], group, inference and replace(inference, baseline=0, test=None)))
            )
            if inference and inference.test:
                paired = list(dict.fromkeys([inference.baseline, *group]))
                shared = indices[own & done[:, inference.baseline]]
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
        columns: list[tuple[str | None, str]] = [(None, name) for name in metrics if whole]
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
            meanings = {metric.name: metric for metric in self.measure.metrics}
            low, high, p, gap_low, gap_high = inference.run(
                indices, self.of(indices)[:, chosen], statistic, [meanings[name] for _, name in columns]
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

    def each(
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
        return np.where(self._done[np.ix_(indices, chosen)], np.concatenate(blocks), np.nan)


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
