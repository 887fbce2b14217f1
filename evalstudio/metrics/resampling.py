"""The bootstrap and paired tests, as matrix products over counts that add up.

`counts` always has the shape `(units, systems, width)`, with a row for each document or item. The draws
depend only on the seed and the number of units, so a system's interval is the same whichever systems are
scored beside it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from evalstudio.core.errors import InputError
from evalstudio.core.progress import Progress, silent
from evalstudio.metrics.measure import Array, ratio
from evalstudio.metrics.units import DOCUMENT, UNITS, Units

Counts = NDArray[np.floating[Any]]
Statistic = Callable[[Array], Array]
"""From sums of counts, `(..., width)`, to values, `(..., values)`; NaN where undefined."""

TESTS = ("bootstrap", "randomization")
FEW_DIFFERENCES = 30
"""Where two systems differ on fewer items, the difference is too lumpy for the t distribution."""

_TIE = 1e-12
_CELLS = 2_000_000
"""The largest matrix made at once, which bounds both memory and the wait for a cancellation."""
_KEPT_CELLS = 2**27
_LOTS_PER_RESAMPLE = 5


@dataclass(frozen=True, slots=True)
class Resampling:
    """How intervals and tests resample. `unit` is `document` or `item`."""

    resamples: int = 1000
    trials: int = 10_000
    """For approximate randomisation."""
    seed: int = 12345
    unit: str = DOCUMENT
    """`item` resamples single items even where they share a document."""

    def __post_init__(self) -> None:
        if min(self.resamples, self.trials) < 100:
            raise InputError("Too few resamples or trials for a 95% interval", remedy="Use 100 or more.")
        if self.seed < 0:
            raise InputError("The seed is negative", remedy="Use 0 or more.")
        if self.unit not in UNITS:
            raise InputError(f"There is no unit named {self.unit!r}", remedy=f"Choose {' or '.join(UNITS)}.")

    def signature(self, units: Units) -> str:
        return f"ci:t95|unit:{units.name}|resamples:{self.resamples}|seed:{self.seed}"

    def test_signature(self, test: str) -> str:
        return f"test:{test}" + (f"|trials:{self.trials}" if test == "randomization" else "")


USUAL = Resampling()


def resample_weights(
    units: int, resampling: Resampling = USUAL, columns: int = 1, dtype: DTypeLike = np.int64
) -> Iterator[NDArray[Any]]:
    """How often each unit is drawn: a row for each resample, in chunks of rows.

    Measures that do not add up, such as alpha, can weight their units with these.
    """
    draw = _kept_draws if units * resampling.resamples <= _KEPT_CELLS else _draws
    step = max(1, _CELLS // columns)
    for chunk in draw(units, resampling.resamples, resampling.seed):
        for start in range(0, len(chunk), step):
            yield chunk[start : start + step].astype(dtype)


def _draws(units: int, resamples: int, seed: int) -> Iterator[NDArray[np.uint8]]:
    """In bytes, since the chance that a unit is drawn 256 times is below 1e-500."""
    generator = np.random.default_rng(seed)
    # As many rows are counted at once as stay in the processor's cache.
    step, together = max(1, _CELLS // units), max(1, 30_000 // units)
    for start in range(0, resamples, step):
        chunk = np.empty((min(step, resamples - start), units), np.uint8)
        for rows in np.split(chunk, range(together, len(chunk), together)):
            draws = generator.integers(units, size=rows.shape)
            draws[1:] += units * np.arange(1, len(rows))[:, None]
            rows[:] = np.bincount(draws.ravel(), minlength=rows.size).reshape(rows.shape)
        yield chunk


@lru_cache(maxsize=1)
def _kept_chunks(units: int, resamples: int, seed: int) -> list[NDArray[np.uint8]]:
    """Empty until all have been drawn."""
    return []


def _kept_draws(units: int, resamples: int, seed: int) -> Iterator[NDArray[np.uint8]]:
    """Drawing takes longer than summing, and one measure after another asks for the same draws.

    Each chunk is given as it is drawn, so that the work can be cancelled between them.
    """
    if kept := _kept_chunks(units, resamples, seed):
        yield from kept
        return
    drawn = []
    for chunk in _draws(units, resamples, seed):
        drawn.append(chunk)
        yield chunk
    kept[:] = drawn


def bootstrap(
    counts: Counts, statistic: Statistic, resampling: Resampling = USUAL, progress: Progress = silent
) -> Array:
    """The statistic on each resample of the units: `(resamples, systems, values)`."""
    units, systems, width = counts.shape
    flat = _fastest_exact(_in_lots(counts.reshape(units, -1), resampling, progress))
    chunks, done = [], 0
    for weights in resample_weights(len(flat), resampling, systems * width, flat.dtype):
        progress(done, resampling.resamples, "Resampling")
        totals = (weights @ flat).astype(np.float64)
        chunks.append(statistic(totals.reshape(-1, systems, width)))
        done += len(weights)
    return np.concatenate(chunks)


def _in_lots(counts: Counts, resampling: Resampling, progress: Progress) -> Counts:
    """Many units, dealt at random into equal lots and summed, so that resampling takes no longer for more.

    Sums over k lots vary as sums over their units do, give or take 1 / √(2k) of the standard deviation. That
    is the error of k resamples, and there are at least five times as many lots as resamples.
    """
    size = len(counts) // (_LOTS_PER_RESAMPLE * resampling.resamples)
    if size < 2:
        return counts
    order = np.random.default_rng([resampling.seed, 1]).permutation(len(counts))
    lots = np.zeros((-(-len(counts) // size), counts.shape[1]))
    for start in range(0, len(counts), len(lots)):
        progress(0, resampling.resamples, "Resampling")
        dealt = order[start : start + len(lots)]
        lots[: len(dealt)] += counts.take(dealt, axis=0)
    return lots


def effective_units(counts: Counts, statistic: Statistic, progress: Progress = silent) -> Array:
    """How many units of equal weight each value rests on: `(systems, values)`.

    That is Kish's number for the most evenly spread of the counts that the value depends on, or for their
    sum. So a rare label rests on the few units that have it, and a precision on those with predictions.
    """
    width = counts.shape[2]
    # A value depends on a count if it moves with it, from totals at which nothing cancels by coincidence.
    probed = statistic(np.sqrt(np.arange(width) + np.pi) + np.eye(width + 1, width, -1))
    used = (probed[1:] != probed[0]).astype(np.float64)
    used[:, ~used.any(axis=0)] = 1
    effective = []
    for system in range(counts.shape[1]):
        progress(system, counts.shape[1], "Finding intervals")
        system_counts = counts[:, system].astype(np.float64)
        totals, products = system_counts.sum(axis=0), system_counts.T @ system_counts
        separately = ratio(totals**2, products.diagonal(), 0.0)[:, None] * used
        together = ratio((totals @ used) ** 2, (products @ used * used).sum(axis=0), 0.0)
        effective.append(np.maximum(separately.max(axis=0), together))
    return np.array(effective)


def guarded(
    p: Array,
    item_counts: Counts,
    units: Units,
    statistic: Statistic,
    baseline: int,
    resampling: Resampling = USUAL,
    progress: Progress = silent,
) -> Array:
    """The bootstrap's p-values against the baseline, `(systems, values)`, made safe where few items differ.

    Three items that favour one system do so in nearly every resample, so the bootstrap's p is too low.
    There the p-value is no lower than that of randomisation, which is exact.
    """
    differing, doubtful = np.zeros(p.shape), p < 1
    for start in range(0, len(item_counts), 256):
        progress(start, len(item_counts), "Testing")
        item_values = np.nan_to_num(statistic(item_counts[start : start + 256].astype(np.float64)))
        differing += (item_values != item_values[:, baseline : baseline + 1]).sum(axis=0)
        doubtful &= differing < FEW_DIFFERENCES
        if not doubtful.any():
            return p
    # With too few trials, no p-value could stay below 0.05 through Holm's correction for many systems.
    brief = replace(resampling, trials=max(resampling.resamples, 50 * len(p)))
    exact = randomization(units.sums(item_counts), statistic, baseline, brief, progress)
    return np.where(doubtful, np.maximum(p, exact), p)


def randomization(
    counts: Counts,
    statistic: Statistic,
    baseline: int,
    resampling: Resampling = USUAL,
    progress: Progress = silent,
) -> Array:
    """Approximate randomisation: each system's two-sided p-value against the baseline."""
    units, systems, width = counts.shape
    totals = counts.sum(axis=0, dtype=np.float64)
    values = statistic(totals)
    observed = np.abs(values - values[baseline])
    gaps = _fastest_exact((_fastest_exact(counts) - counts[:, baseline : baseline + 1]).reshape(units, -1))
    generator = np.random.default_rng(resampling.seed)
    extreme, defined = np.zeros(observed.shape), np.zeros(observed.shape)
    step = max(1, _CELLS // max(units, systems * width))
    for start in range(0, resampling.trials, step):
        progress(start, resampling.trials, "Testing")
        rows = min(step, resampling.trials - start)
        bits = generator.integers(2**64, size=(rows, -(-units // 64)), dtype=np.uint64).astype("<u8")
        swaps = np.unpackbits(bits.view(np.uint8), axis=1, count=units).astype(gaps.dtype)
        moved = (swaps @ gaps).reshape(rows, systems, width)
        shuffled = np.abs(statistic(totals - moved) - statistic(totals[baseline] + moved))
        extreme += _at_least(shuffled, observed).sum(axis=0)
        defined += (~np.isnan(shuffled)).sum(axis=0)
    return np.where(np.isnan(observed), np.nan, (extreme + 1) / (defined + 1))


def holm(p: Array) -> Array:
    """Holm's correction along the first axis. A NaN is no test, and stays NaN."""
    order = np.argsort(p, axis=0)
    ranks = np.arange(len(p)).reshape(-1, *[1] * (p.ndim - 1))
    stepped = np.take_along_axis(p, order, axis=0) * ((~np.isnan(p)).sum(axis=0) - ranks)
    adjusted = np.empty_like(p)
    np.put_along_axis(adjusted, order, np.minimum(np.maximum.accumulate(stepped, axis=0), 1), axis=0)
    return adjusted


def _at_least(values: Array, threshold: Array) -> NDArray[np.bool_]:
    # Ties count, also when sums of fractions were rounded differently.
    return values >= threshold * (1 - 1e-9) - _TIE


def _fastest_exact(counts: Counts) -> Counts:
    """In single precision, which is twice as fast, if no resampled sum can be rounded."""
    if counts.size and max(counts.max(), -counts.min()) * len(counts) < 2**24:
        step = max(1, _CELLS * len(counts) // counts.size)
        blocks = (counts[start : start + step] for start in range(0, len(counts), step))
        if all(np.array_equal(block, np.rint(block)) for block in blocks):
            return counts.astype(np.float32, copy=False)
    return counts.astype(np.float64, copy=False)
