"""Agreement coefficients with their intervals, as result rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from evalstudio.annotations.team.ratings import Rating, RatingTable, Scale, written
from evalstudio.core.errors import InputError
from evalstudio.core.results import Results, counted, interval_notes
from evalstudio.core.scores import ALL, Metric, Score, defined
from evalstudio.metrics.human.agreement import (
    COEFFICIENTS,
    MISSING,
    RatingMatrix,
    beyond_chance,
    cohen_disagreement,
    fleiss_kappa,
    krippendorff_alpha,
)
from evalstudio.metrics.intervals import Resampled
from evalstudio.metrics.measure import Array
from evalstudio.metrics.resampling import USUAL, Resampling, resample_weights
from evalstudio.metrics.units import Units, document_codes

EVERYONE = "all"
"""The `system` of a row that is about all raters together."""
NOTHING_SHARED = "they have finished no item in common"

_FEW_SHARED = 5
_CROWD = "most pairs of raters share only a few ratings, which only alpha allows"
_POWERS = {"cohen_kappa": 0, "cohen_kappa_linear": 1, "cohen_kappa_quadratic": 2}
_FOR_LABELS = ("cohen_kappa", "fleiss_kappa", "alpha_nominal")
_FOR_SCALES = (*_POWERS, "fleiss_kappa", "alpha_nominal", "alpha_ordinal", "alpha_interval")


def pair_name(first: str, second: str) -> str:
    return f"{first} vs {second}"


def resampled(statistic: Callable[[Array], Array], units: int, resampling: Resampling) -> Array:
    """Along the last axis, a statistic of the units' weights, and then its value on each resample."""
    draws = (weights.astype(np.float64) for weights in resample_weights(units, resampling))
    return np.concatenate([statistic(np.ones((1, units))), *map(statistic, draws)], axis=-1)


def estimated(row: Score, metric: Metric, values: Array, units: float, reason: str) -> Score:
    """The row with the value and interval that `resampled` gave, or the reason that there is none.

    `units` is the effective number that the value rests on.
    """
    if np.isnan(values[0]):
        return replace(row, reason=reason)
    low, high = Resampled(values[:1], values[1:, None], np.array([units]), metric.bounds).interval()
    return replace(row, value=float(values[0]), ci_low=defined(low[0]), ci_high=defined(high[0]))


@dataclass(frozen=True, slots=True)
class Estimator:
    """Makes rows like `template` from the ratings of these raters."""

    ratings: RatingMatrix
    raters: Sequence[str]
    template: Score
    resampling: Resampling
    units: Units
    unshared: str = NOTHING_SHARED
    """Why two raters may have rated nothing in common."""

    def kappas(self, power: int = 0) -> list[Score]:
        """Cohen's kappa for each pair and, with several pairs, over all of them."""
        ratings, pairs = self.ratings, self.ratings.pairs
        # In a crowd, most pairs never meet.
        met = [pair for pair in pairs if ratings.shared(*pair).any()]
        by_pair = self._resampled(lambda w: np.stack([cohen_disagreement(ratings, p, w, power) for p in met]))
        values, rows = dict(zip(met, map(beyond_chance, by_pair), strict=True)), []
        for a, b in pairs:
            kappa = values.get((a, b), np.array([np.nan]))
            rows.append(self._row(pair_name(self.raters[a], self.raters[b]), kappa, ratings.shared(a, b)))
        if len(pairs) > 1:
            pooled = self._row(EVERYONE, beyond_chance(by_pair.sum(axis=0)), ratings.counts > 1)
            sizes = [row.n for row in rows if row.n]
            if np.median(sizes) < min(_FEW_SHARED, pooled.n):
                # Chance would be worked out from the very ratings that it is held against.
                pooled = replace(pooled, value=None, ci_low=None, ci_high=None, reason=_CROWD)
            rows.append(replace(pooled, signature=f"pairs:pooled|{pooled.signature}"))
        return rows

    def by_pair(self, coefficient: Callable[[RatingMatrix, Array], Array]) -> list[Score]:
        """A coefficient for each pair and, with several pairs, for all raters together."""
        ratings, raters = self.ratings, self.raters
        groups = {pair_name(raters[a], raters[b]): ratings.of_pair(a, b) for a, b in ratings.pairs}
        groups |= {EVERYONE: ratings} if len(groups) > 1 else {}
        met = {name: group for name, group in groups.items() if len(group.codes)}
        values = self._resampled(lambda weights: np.array([coefficient(g, weights) for g in met.values()]))
        by_name = dict(zip(met, values, strict=False))
        return [
            replace(self, ratings=group)._row(name, by_name.get(name, np.array([np.nan])), group.counts > 1)
            for name, group in groups.items()
        ]

    def overall(self, coefficient: Callable[[RatingMatrix, Array], Array]) -> Score:
        values = self._resampled(lambda weights: coefficient(self.ratings, weights))
        return self._row(EVERYONE, values, self.ratings.counts > 1)

    def _resampled(self, statistic: Callable[[Array], Array]) -> Array:
        return resampled(statistic, self.units.count, self.resampling)

    def _row(self, system: str, values: Array, used: NDArray[np.bool_]) -> Score:
        ratings = self.ratings
        n = int(used.sum() if ratings.copies is None else ratings.copies[used].sum())
        signature = f"{self.template.signature}|{self.resampling.signature(self.units)}"
        row = replace(self.template, system=system, n=n, signature=signature)
        if not n:
            return replace(row, reason=self.unshared)
        metric = COEFFICIENTS[row.metric]
        return estimated(row, metric, values, ratings.effective_units(used), metric.undefined)


def rating_agreement(
    table: RatingTable,
    dataset: str,
    scale: Scale | None = None,
    *,
    metrics: Sequence[str] = (),
    part: str = ALL,
    resampling: Resampling = USUAL,
) -> Results:
    """Cohen's kappas for each pair, and Fleiss' kappa and Krippendorff's alphas for all raters."""
    kept = [(item, row) for item, row in zip(table.items, table.rows, strict=True) if _given(row) > 1]
    if not kept:
        raise InputError("Nothing was rated by two people", dataset, remedy="Have their shares overlap.")
    notes = list(table.notes)
    if lone := sum(_given(row) == 1 for row in table.rows):
        notes.append(f"Left out: {counted(lone, 'rating')} of something that nobody else rated.")
    seen = sorted({rating for _, row in kept for rating in row if rating is not None})
    steps = _steps(seen, scale, dataset)
    code = {rating: index for index, rating in enumerate(steps)} | {None: MISSING}
    # An item's rows stay together, whatever the unit.
    places = {item: place for place, item in enumerate(dict.fromkeys(item for item, _ in kept))}
    units = Units.of(document_codes(table.documents.get(item, "") for item in places), resampling.unit)
    numeric = not isinstance(steps[0], str)
    ratings = RatingMatrix(
        np.array([[code[rating] for rating in row] for _, row in kept]),
        np.array(steps if numeric else range(len(steps)), dtype=np.float64),
        units.codes[[places[item] for item, _ in kept]],
    )
    usual = _FOR_SCALES if numeric or scale else _FOR_LABELS
    allowed = (*usual, "alpha_ratio") if numeric and ratings.positions[0] >= 0 else usual
    for name in metrics:
        if name not in allowed:
            hint = "" if numeric or scale else " For the others, give the labels' order as the scale."
            raise InputError(
                f"These ratings have no {name!r}", remedy=f"Choose from {', '.join(allowed)}.{hint}"
            )
    wanted = list(dict.fromkeys(metrics)) or list(usual)
    rows = []
    for name in wanted:
        how = f"scale:{scale or Scale()}" if name not in _FOR_LABELS else "scale:nominal"
        template = Score(dataset, "", name, part, None, signature=how)
        estimator = Estimator(ratings, table.raters, template, resampling, units)
        if name in _POWERS:
            rows += estimator.kappas(_POWERS[name])
        elif name == "fleiss_kappa":
            row = estimator.overall(fleiss_kappa)
            uneven = "some items have more ratings than others, which only alpha allows"
            rows.append(row if ratings.balanced else replace(row, reason=uneven))
        else:
            rows.append(estimator.overall(partial(krippendorff_alpha, level=name.removeprefix("alpha_"))))
    notes += interval_notes(units.documents)
    return Results(rows, notes, {name: COEFFICIENTS[name] for name in wanted})


def _given(row: Sequence[Rating | None]) -> int:
    return sum(rating is not None for rating in row)


def _steps(seen: Sequence[Rating], scale: Scale | None, dataset: str) -> Sequence[Rating]:
    for rating in seen:
        if scale and rating not in scale:
            cause = f"The rating {written(rating)!r} is not on the scale {scale}"
            raise InputError(cause, dataset, remedy="Correct the rating, or the scale.")
    return scale.steps if scale and scale.steps else seen
