"""Intervals and paired tests for the sums of some items' counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalstudio.core.progress import Progress, silent
from evalstudio.core.scores import Metric
from evalstudio.metrics import resampling as resample
from evalstudio.metrics.intervals import SIGNIFICANCE, Resampled
from evalstudio.metrics.measure import Array
from evalstudio.metrics.resampling import Counts, Resampling, Statistic
from evalstudio.metrics.units import Codes, Units
from evalstudio.project.scores.slices import Indices


@dataclass(frozen=True, slots=True)
class Inference:
    """How to get intervals and p-values."""

    resampling: Resampling
    documents: Codes
    """The document of each item of the dataset."""
    baseline: int = 0
    test: str | None = None
    progress: Progress = silent

    def run(self, indices: Indices, counts: Counts, statistic: Statistic, metrics: Sequence[Metric]) -> Array:
        """From the counts of the items at `indices`, five arrays of shape `(systems, values)`.

        They are the interval's ends, the p-value, and for two systems the ends of their difference's.
        """
        resampling, base, progress = self.resampling, self.baseline, self.progress
        units = Units.of(self.documents[indices], resampling.unit)
        sums = units.sums(counts)
        least, most = np.array([metric.bounds for metric in metrics], dtype=np.float64).T
        scores = Resampled(
            statistic(sums.sum(axis=0, dtype=np.float64)),
            resample.bootstrap(sums, statistic, resampling, progress),
            resample.effective_units(sums, statistic, progress),
            (least, most),
        )
        p, gap_low, gap_high = np.full((3, *scores.values.shape), np.nan)
        if self.test and len(p) > 1:
            differences = scores.less(base)
            if self.test == "bootstrap":
                p = resample.guarded(differences.p(), counts, units, statistic, base, resampling, progress)
            else:
                p = resample.randomization(sums, statistic, base, resampling, progress)
            p[base] = np.nan
            if len(p) == 2:
                gap_low, gap_high = differences.interval()
                # Where few items differ, the interval alone would rule out a tie that the exact test allows.
                for end, towards_zero in ((gap_low, np.minimum), (gap_high, np.maximum)):
                    towards_zero(end, 0, out=end, where=p >= SIGNIFICANCE)
        return np.stack([*scores.interval(), p, gap_low, gap_high])
