"""From a value's bootstrap resamples to its 95% interval, and from a difference's to its p-value.

Percentiles of the resamples lie too close together where units are few or unequal, and coincide at 100%.
So only the resamples' spread is used, with Student's t for the effective number of units.
"""

from dataclasses import dataclass

import numpy as np

from evalstudio.metrics.measure import Array, ratio
from evalstudio.metrics.student import critical_value, two_sided_p

CONFIDENCE = 0.95
SIGNIFICANCE = 0.05
SMALLEST_P = 1e-6
"""Further out, the tail of the t distribution says little about real data."""

Bounds = tuple[Array | float, Array | float]

_TAIL = (1 - CONFIDENCE) / 2
_TIE = 1e-9


@dataclass(frozen=True, slots=True)
class Resampled:
    """Values of any shape, with what is needed to say how sure they are."""

    values: Array
    samples: Array
    """The values on each resample, along a further first axis; NaN where undefined."""
    units: Array
    """The effective number of units that each value rests on. With 1 there is no test, and an interval
    only at a bound."""
    bounds: Bounds
    """The least and the most that a value can be; infinite if unknown."""

    def less(self, baseline: int) -> "Resampled":
        """The differences from one row of the values."""
        reach = self.bounds[1] - self.bounds[0]
        return Resampled(
            self.values - self.values[baseline],
            self.samples - self.samples[:, baseline : baseline + 1],
            np.minimum(self.units, self.units[baseline]),
            (-reach, reach),
        )

    def interval(self) -> tuple[Array, Array]:
        """Wilson's interval, for any bounds: the variance is taken to shrink towards each of them."""
        below, above = self._room()
        variance, freedom = self._variance()
        square = variance * critical_value(1 - CONFIDENCE, freedom) ** 2
        down, up = ratio(np.ones(()), below, 0.0), ratio(np.ones(()), above, 0.0)
        # The two steps from the value for which step² = square × (1 + step / below) × (1 - step / above).
        curve, lean = 1 + square * down * up, square * (down - up)
        root = np.sqrt(lean**2 + 4 * curve * square)
        # Where nothing varies, up to this share of units might yet be otherwise (Clopper and Pearson).
        unseen = 1 - _TAIL ** (1 / np.maximum(self.units, 1))
        flat = self._flat(variance)
        low = self.values - np.where(flat, unseen * below, (root - lean) / (2 * curve))
        high = self.values + np.where(flat, unseen * above, (root + lean) / (2 * curve))
        exact = (self.units > 1 - _TIE) & ((below == 0) | (above == 0))
        known = (self._enough() | exact) & np.isfinite(low) & np.isfinite(high)
        return np.where(known, low, np.nan), np.where(known, high, np.nan)

    def p(self) -> Array:
        """Two-sided, for a true value of 0. It is below 0.05 when the interval leaves 0 out."""
        below, above = self._room()
        variance, freedom = self._variance()
        at_zero = variance * (1 - ratio(self.values, below)) * (1 + ratio(self.values, above))
        p = two_sided_p(ratio(self.values, np.sqrt(np.abs(at_zero))), freedom)
        # Units that all lean one way by the same amount leave only the sign test.
        p = np.where(self._flat(variance), 0.5 ** (self.units - 1), p)
        p = np.where(np.abs(self.values) <= 1e-12, 1, np.clip(p, SMALLEST_P, 1))
        return np.where(self._enough(), p, np.nan)

    def _enough(self) -> Array:
        return np.asarray((self.units > 1 + _TIE) & np.isfinite(self.values))

    def _room(self) -> tuple[Array, Array]:
        """The distance to each bound. A value outside its bounds shows that they do not hold."""
        below, above = self.values - self.bounds[0], self.bounds[1] - self.values
        inside = (below > -_TIE) & (above > -_TIE)
        return np.where(inside, below * (below > _TIE), np.inf), np.where(
            inside, above * (above > _TIE), np.inf
        )

    def _variance(self) -> tuple[Array, Array]:
        """Freed of the bootstrap's bias, and with its degrees of freedom."""
        defined = np.isfinite(self.samples)
        count = defined.sum(axis=0).astype(np.float64)
        samples = np.where(defined, self.samples, 0)
        deviations = (samples - ratio(samples.sum(axis=0), count)) * defined
        freedom = np.maximum(self.units - 1, 1)
        return ratio((deviations**2).sum(axis=0), count) * (freedom + 1) / freedom, freedom

    def _flat(self, variance: Array) -> Array:
        """Whether the resamples say nothing of how far off the value may be."""
        below, above = self._room()
        still = np.sqrt(variance) <= _TIE * np.abs(self.values) + 1e-12
        return np.asarray(still | (below == 0) | (above == 0))
