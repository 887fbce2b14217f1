"""Agreement beyond chance: Cohen's and Fleiss' kappa and Krippendorff's alpha.

Every function takes `weights`, with a row for each resample that says how often each unit was drawn, and
returns a value for each row, NaN where it is undefined. A row of ones gives the estimate itself.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from evalstudio.core.scores import Metric
from evalstudio.metrics.measure import Array, ratio
from evalstudio.metrics.units import Codes, effective_number

MISSING = -1

_ONE_LABEL = "only one label was used, so chance alone explains all agreement"


def _coefficient(name: str, title: str, description: str) -> Metric:
    scale = " 1 is perfect agreement, and 0 is what chance would give."
    return Metric(
        name, title, description + scale, proportion=False, undefined=_ONE_LABEL, chance=0.0, limits=(-1, 1)
    )


COEFFICIENTS = {
    metric.name: metric
    for metric in (
        _coefficient("cohen_kappa", "Cohen's κ", "How often two people choose the same, beyond chance."),
        _coefficient(
            "cohen_kappa_linear", "Linear κ", "Cohen's κ, where a miss counts by its distance on the scale."
        ),
        _coefficient(
            "cohen_kappa_quadratic", "Quadratic κ", "Cohen's κ, where a miss counts by its squared distance."
        ),
        _coefficient("fleiss_kappa", "Fleiss' κ", "Agreement among the same number of raters for each item."),
        _coefficient("alpha_nominal", "Nominal α", "Krippendorff's α, where all misses count alike."),
        _coefficient(
            "alpha_ordinal", "Ordinal α", "Krippendorff's α, where only the order of ratings counts."
        ),
        _coefficient("alpha_interval", "Interval α", "Krippendorff's α over differences between ratings."),
        _coefficient("alpha_ratio", "Ratio α", "Krippendorff's α over ratios between ratings."),
        _coefficient(
            "alpha_masi",
            "MASI α",
            "Krippendorff's α for several choices, where overlapping sets agree in part.",
        ),
        replace(
            _coefficient(
                "alpha_unitizing",
                "Unitizing α",
                "Krippendorff's α for spans, where near edges agree in part.",
            ),
            undefined="nobody marked anything",
            limits=(-np.inf, 1),
        ),
        Metric("exact_agreement", "Same answer", "How often two people give the very same, chance included."),
        _coefficient(
            "token_kappa", "Token κ", "Cohen's κ over the labels that two people put on each token."
        ),
    )
}


@dataclass(frozen=True, slots=True)
class RatingMatrix:
    codes: Codes
    """A row for each thing rated and a column for each rater: the index of a category, or `MISSING`."""
    positions: Array
    """Where each category lies on the scale, in rising order."""
    units: Codes
    """For each row, the document or item with which it is resampled."""
    copies: Array | None = None
    """For each row, how many identical things it stands for, if not one."""

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(self.codes.shape[1]), 2))

    def shared(self, first: int, second: int) -> NDArray[np.bool_]:
        both: NDArray[np.bool_] = (self.codes[:, first] != MISSING) & (self.codes[:, second] != MISSING)
        return both

    def of_pair(self, first: int, second: int) -> "RatingMatrix":
        """Two raters' ratings of what both rated."""
        rows = self.shared(first, second)
        copies = None if self.copies is None else self.copies[rows]
        return RatingMatrix(self.codes[rows][:, [first, second]], self.positions, self.units[rows], copies)

    @property
    def counts(self) -> Codes:
        """How many ratings each row has."""
        counts: Codes = (self.codes != MISSING).sum(axis=1)
        return counts

    @property
    def balanced(self) -> bool:
        """Whether all that was rated twice or more was rated equally often, as Fleiss' kappa requires."""
        return len(np.unique(self.counts[self.counts > 1])) <= 1

    def effective_units(self, used: NDArray[np.bool_]) -> float:
        """How many units a coefficient over these rows rests on.

        Agreement on the commonest category says little, so where the others are rare it rests on twice the
        units that have them: as many as an even split of two categories would take.
        """
        copies = np.ones(len(used)) if self.copies is None else self.copies
        codes, given = self.codes[used], self.codes[used] != MISSING
        commonest = np.bincount(codes[given], (given * copies[used, None])[given], 1).argmax()
        telling = (given & (codes != commonest)).any(axis=1)
        every, rare = (np.bincount(self.units[used], copies[used] * rows) for rows in (1, telling))
        return float(min(effective_number(every), 2 * effective_number(rare)))


def cohen_disagreement(ratings: RatingMatrix, pair: Sequence[int], weights: Array, power: int = 0) -> Array:
    """Two raters' disagreement, as observed and as expected by chance: shape `(2, resamples)`.

    `power` is 0 for plain kappa, 1 for linear weights and 2 for quadratic. Sums over pairs give Conger's
    kappa for several raters.
    """
    rows = np.flatnonzero(ratings.shared(*pair))
    first, second = ratings.codes[rows, pair[0]], ratings.codes[rows, pair[1]]
    positions = ratings.positions
    misses = np.abs(positions[first] - positions[second]) ** power * (first != second)
    observed = _sums(ratings, weights, rows, np.zeros_like(rows), misses, 1)[:, 0]
    left, right = (_sums(ratings, weights, rows, side, 1.0, len(positions)) for side in (first, second))
    return np.stack([observed, ratio(_between(left, right, positions, power), left.sum(axis=1), 0.0)])


def beyond_chance(disagreement: Array) -> Array:
    """The coefficient for an observed and an expected disagreement."""
    return 1 - ratio(disagreement[0], disagreement[1])


def fleiss_kappa(ratings: RatingMatrix, weights: Array) -> Array:
    if not ratings.balanced:
        return np.full(len(weights), np.nan)
    first, second, coincidences, totals = _coincidences(ratings, weights)
    observed = coincidences @ (first != second)
    return 1 - ratio(observed * totals.sum(axis=1), _between(totals, totals, ratings.positions, 0))


def krippendorff_alpha(ratings: RatingMatrix, weights: Array, level: str) -> Array:
    """Alpha at the `nominal`, `ordinal`, `interval` or `ratio` level of measurement."""
    positions = ratings.positions
    if level == "ratio":
        table = ratio(positions[:, None] - positions, positions[:, None] + positions, 0.0) ** 2
        return weighted_alpha(ratings, weights, table)
    first, second, coincidences, totals = _coincidences(ratings, weights)
    if level == "nominal":
        distances, expected = first != second, _between(totals, totals, positions, 0)
    else:
        if level == "ordinal":
            # The ordinal distance is the interval distance between mean ranks.
            positions = totals.cumsum(axis=1) - totals / 2
        distances = (positions[..., first] - positions[..., second]) ** 2
        expected = _between(totals, totals, positions, 2)
    observed = (coincidences * distances).sum(axis=1)
    return 1 - ratio(observed * (totals.sum(axis=1) - 1), expected)


def weighted_alpha(ratings: RatingMatrix, weights: Array, distances: Array) -> Array:
    """Alpha with a table of the distances between categories."""
    first, second, coincidences, totals = _coincidences(ratings, weights)
    observed, expected = coincidences @ distances[first, second], (totals @ distances * totals).sum(axis=1)
    return 1 - ratio(observed * (totals.sum(axis=1) - 1), expected)


def masi_distances(sets: Sequence[Collection[str]]) -> Array:
    """Passonneau's (2006): 1 - Jaccard's index, scaled by 2/3 if one set holds the other and else by 1/3."""
    members = sorted(set[str]().union(*sets))
    has = np.array([[member in each for member in members] for each in sets], np.float64, ndmin=2)
    shared, sizes = has @ has.T, has.sum(axis=1)
    monotonicity = (1 + (shared == sizes) * 1.0 + (shared == sizes[:, None])) / 3
    distances: Array = 1 - ratio(shared, sizes + sizes[:, None] - shared, 1.0) * monotonicity
    return distances


def exact_agreement(ratings: RatingMatrix, weights: Array) -> Array:
    """The share of the pairs of ratings that are the same, with each rating counting once, as in alpha."""
    *_, unlike, totals = _coincidences(ratings, weights)
    return 1 - ratio(unlike.sum(axis=1), totals.sum(axis=1))


def _coincidences(ratings: RatingMatrix, weights: Array) -> tuple[Codes, Codes, Array, Array]:
    """Krippendorff's coincidence matrix, as the cells that occur and their contents, and its margin."""
    size, counts = len(ratings.positions), ratings.counts
    rows, raters = np.nonzero((ratings.codes != MISSING) & (counts > 1)[:, None])
    totals = _sums(ratings, weights, rows, ratings.codes[rows, raters], 1.0, size)
    # Each category in a row is paired with the later ones: only unlike ratings add to disagreement.
    occurring, times = np.unique(rows * size + ratings.codes[rows, raters], return_counts=True)
    rows, categories = np.divmod(occurring, size)
    earlier = later = np.zeros(0, dtype=np.int64)
    for gap in range(1, min(size, ratings.codes.shape[1])):
        together = np.flatnonzero(rows[gap:] == rows[:-gap])
        earlier, later = np.append(earlier, together), np.append(later, together + gap)
    cells, columns = np.unique(categories[earlier] * size + categories[later], return_inverse=True)
    amounts = 2 * times[earlier] * times[later] / (counts[rows[earlier]] - 1)
    first, second = np.divmod(cells, size)
    return first, second, _sums(ratings, weights, rows[earlier], columns, amounts, len(cells)), totals


def _sums(
    ratings: RatingMatrix, weights: Array, rows: Codes, columns: Codes, amounts: Array | float, width: int
) -> Array:
    """Add amounts into columns for each unit, then units into each resample."""
    copies = np.ones(len(rows)) if ratings.copies is None else ratings.copies[rows]
    units = weights.shape[1]
    if width * units > 4_000_000:
        from scipy.sparse import coo_array

        table = coo_array((copies * amounts, (ratings.units[rows], columns)), shape=(units, width)).tocsr()
    else:
        table = np.bincount(ratings.units[rows] * width + columns, copies * amounts, units * width)
        table = table.reshape(units, width)
    sums: Array = weights @ table
    return sums


def _between(left: Array, right: Array, positions: Array, power: int) -> Array:
    """The distance summed over all pairs of a rating from `left` and one from `right`."""
    lefts, rights = left.sum(axis=1, keepdims=True), right.sum(axis=1, keepdims=True)
    if power == 0:
        terms = left * (rights - right)
    elif power == 1:
        below, under = left.cumsum(axis=1)[:, :-1], right.cumsum(axis=1)[:, :-1]
        terms = np.diff(positions) * (below * (rights - under) + under * (lefts - below))
    else:
        # Measured from a rating that occurs, so that with only one the sum is exactly 0.
        positions = np.broadcast_to(positions, left.shape)
        offsets = positions - np.take_along_axis(positions, left.argmax(axis=1, keepdims=True), axis=1)
        moment = (right * offsets).sum(axis=1, keepdims=True)
        terms = (left * rights + right * lefts) * offsets**2 - 2 * left * offsets * moment
    total: Array = terms.sum(axis=1)
    return total
