"""How well an automatic metric follows people. Callers negate any score for which lower is better."""

from dataclasses import dataclass, replace

import numpy as np

from evalstudio.metrics.measure import Array

_TOLERANCE = 1e-9


@dataclass(frozen=True, slots=True)
class Correlation:
    pearson: float | None
    kendall: float | None
    """Tau-b."""
    accuracy: float | None
    """Of the pairs that people tell apart, the share that the metric puts in the same order."""
    points: int
    pairs: int


def correlation(metric: Array, human: Array, metric_gaps: Array, human_gaps: Array) -> Correlation:
    """The coefficients are over the points, and the accuracy over the gaps between pairs of them."""
    from scipy.stats import kendalltau

    # Sums of weights that are equal on paper must tie.
    metric, human = metric.round(9), human.round(9)
    pearson = kendall = None
    if len(metric) > 2 and np.ptp(metric) > 0 and np.ptp(human) > 0:
        pearson, kendall = float(np.corrcoef(metric, human)[0, 1]), float(kendalltau(metric, human).statistic)
    decided = np.abs(human_gaps) > _TOLERANCE
    same = metric_gaps[decided] * np.sign(human_gaps[decided]) > _TOLERANCE
    return Correlation(pearson, kendall, float(same.mean()) if len(same) else None, len(metric), len(same))


def correlate_scores(metric: Array, human: Array) -> Correlation:
    """The tables have a column for each system, and NaN for no score. Pairs are taken within a row."""
    known = ~np.isnan(metric) & ~np.isnan(human)
    first, second = np.triu_indices(metric.shape[1], 1)
    both = known[:, first] & known[:, second]
    gaps = [(table[:, first] - table[:, second])[both] for table in (metric, human)]
    return correlation(metric[known], human[known], *gaps)


def correlate_gaps(metric_gaps: Array, preferences: Array) -> Correlation:
    """For pairs: the metric's difference, and the mean preference from -1 to 1.

    Each pair is taken both ways round, since which system comes first is arbitrary.
    """
    mirrored = [np.concatenate([gaps, -gaps]) for gaps in (metric_gaps, preferences)]
    result = replace(correlation(mirrored[0], mirrored[1], metric_gaps, preferences), points=len(preferences))
    return result if len(preferences) > 2 else replace(result, pearson=None, kendall=None)
