"""Automatic metrics against a human score: correlations, WMT's accuracies, and tests between metrics."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from evalstudio.core.progress import Progress, silent
from evalstudio.core.scores import Metric, defined
from evalstudio.core.tables import Cell, Table
from evalstudio.metrics.human.correlation import (
    Correlation,
    correlate_gaps,
    correlate_scores,
    correlate_systems,
)
from evalstudio.metrics.human.meta_evaluation import (
    ACC_EQ,
    SOFT_ACCURACY,
    Accuracies,
    Estimate,
    Lead,
    MetaEvaluation,
    score_gaps,
)
from evalstudio.metrics.measure import Array
from evalstudio.metrics.resampling import USUAL, Resampling, holm
from evalstudio.metrics.units import Codes, Units
from evalstudio.project.judgments.counting import without_judges
from evalstudio.project.judgments.ranking_settings import check_settings_apply, ranking_settings
from evalstudio.project.scores.comparison import Comparison
from evalstudio.project.scores.partial import comparable
from evalstudio.project.scores.scoring import compare
from evalstudio.project.scores.selection import Names, NothingToScore, names
from evalstudio.store.store import Store
from evalstudio.tasks import get_task
from evalstudio.tasks.judged import CorpusJudgments
from evalstudio.tasks.ranking import Ranking, rank_corpus

STATISTICS = (SOFT_ACCURACY, ACC_EQ)


@dataclass(frozen=True, slots=True)
class Point:
    metric: float
    human: float
    systems: tuple[str, ...]
    """One; or two, for the difference between their scores and the preference for the first."""
    segment: int | None = None
    """The item's position; None for a whole system."""


@dataclass(frozen=True, slots=True)
class MetricCorrelation:
    """One automatic metric against one human score. A positive correlation always means agreement."""

    metric: Metric
    systems: Correlation
    segments: Correlation
    accuracies: Accuracies
    system_points: Sequence[Point]

    def estimate(self, statistic: str) -> Estimate:
        return Estimate.of(self.accuracies.resampled[statistic])


@dataclass(frozen=True, slots=True)
class MetricTest:
    statistic: str
    better: Metric
    worse: Metric
    lead: Lead
    p_adjusted: float | None
    """By Holm's correction, for all pairs of metrics."""


class MetricsAgainstPeople:
    """Each metric of a comparison against one human score of the same items."""

    def __init__(
        self, ranking: Ranking, comparison: Comparison, human: str, progress: Progress = silent
    ) -> None:
        self._scores, self._comparison = ranking.scores[human], comparison
        self.human, self._names = self._scores.metric, self._scores.systems
        ratings = ranking.judged.ratings.get(human)
        self.paired = ratings is None
        """People compared two outputs at a time, so only pairs have a human score."""
        if ratings is None:
            self._segments, self._human = _preference_gaps(ranking.judged)
        else:
            self._segments = np.array(ratings.segments, dtype=np.intp)
            # A human score that is undefined for a system has no points for its segments either.
            self._human = np.where(np.isnan(self._scores.values), np.nan, ratings.means)
        gaps = self._human if self.paired else score_gaps(self.human.sign * self._human)
        documents = comparison.fields.documents[self._segments]
        self.units = Units.of(documents, comparison.resampling.unit)
        self._evaluation = MetaEvaluation(gaps, documents, comparison.resampling)
        self.by_metric: dict[str, MetricCorrelation] = {}
        for name, metric in comparison.metrics.items():
            progress(len(self.by_metric), len(comparison.metrics), "Correlating")
            self.by_metric[name] = self._correlate(metric)

    def _values(self, metric: str) -> Array:
        """The metric for each judged segment and system."""
        comparison, selected = self._comparison, self._comparison.selected()
        values = np.full((len(comparison.items), len(self._names)), np.nan)
        item_values = comparison.item_values(metric, selected)
        for column, name in enumerate(self._names):
            if name in comparison.systems:
                values[selected, column] = item_values[:, comparison.position(name)]
                values[comparison.unfinished(name), column] = np.nan
        return values[self._segments]

    def _correlate(self, metric: Metric) -> MetricCorrelation:
        values, points = metric.sign * self._values(metric.name), self._system_points(metric.name)
        x, y = np.array([p.metric for p in points]), np.array([p.human for p in points])
        gaps = score_gaps(values)
        if self.paired:
            rows, columns = np.nonzero(~np.isnan(gaps + self._human))
            segments = correlate_gaps(gaps[rows, columns], self._human[rows, columns], self.units.codes[rows])
        else:
            segments = correlate_scores(values, self.human.sign * self._human, self.units.codes)
        systems = correlate_systems(metric.sign * x, self.human.sign * y)
        return MetricCorrelation(metric, systems, segments, self._evaluation.add(metric.name, gaps), points)

    def _system_points(self, metric: str) -> list[Point]:
        """A system's metric is taken over all its segments, as a paper would report it.

        One that cannot be scored on the same segments as the rest has no point.
        """
        comparison, selected = self._comparison, self._comparison.selected()
        human = {n: v for n, v in zip(self._names, self._scores.values.tolist(), strict=True) if v == v}
        systems, common = comparable(
            comparison, [n for n in human if n in comparison.systems], selected, metric
        )
        values = comparison.counts(metric).estimate(common, [metric]).values[:, 0].tolist()
        points = (Point(values[comparison.position(n)], human[n], (n,)) for n in systems)
        return [point for point in points if point.metric == point.metric]

    def segment_points(self, metric: str) -> list[Point]:
        values = self._values(metric)
        values = score_gaps(values) if self.paired else values
        systems = list(combinations(self._names, 2 if self.paired else 1))
        rows, columns = np.nonzero(~np.isnan(values + self._human))
        cells = (values[rows, columns], self._human[rows, columns], columns, self._segments[rows])
        return [Point(x, y, systems[c], s) for x, y, c, s in zip(*(a.tolist() for a in cells), strict=True)]

    def tests(self, statistic: str) -> list[MetricTest]:
        """Each pair of metrics, on the outputs that both have scored, the better first."""
        metrics = [each.metric for each in self.by_metric.values() if each.accuracies.segments]
        metrics.sort(key=lambda metric: -(self.by_metric[metric.name].estimate(statistic).value or 0))
        pairs = []
        for first, second in combinations(metrics, 2):
            lead = self._evaluation.lead(first.name, second.name, statistic)
            if (lead.difference.value or 0) < 0:
                pairs.append((second, first, self._evaluation.lead(second.name, first.name, statistic)))
            else:
                pairs.append((first, second, lead))
        adjusted = holm(np.array([lead.p for *_, lead in pairs], dtype=np.float64)).tolist()
        return [MetricTest(statistic, *pair, defined(p)) for pair, p in zip(pairs, adjusted, strict=True)]

    def signature(self, metric: str) -> str:
        resampling = self._comparison.resampling
        how = f"{resampling.signature(self.units)}|permutations:{resampling.trials}"
        return f"{self._comparison.counts(metric).measure.signature}|{how}"


def _preference_gaps(judged: CorpusJudgments) -> tuple[Codes, Array]:
    """The judged segments, and for each of them and each pair of systems the mean preference for the first.

    Identical outputs are left out, since any metric would tie them.
    """
    p = judged.preferences
    assert p is not None
    votes: defaultdict[tuple[int, int, int], list[float]] = defaultdict(list)
    for segment, a, b, share in zip(
        *(c.tolist() for c in (p.segment, p.first, p.second, p.share)), strict=True
    ):
        if judged.text(p.systems[a], segment).strip() != judged.text(p.systems[b], segment).strip():
            votes[segment, min(a, b), max(a, b)].append(2 * share - 1 if a < b else 1 - 2 * share)
    rows = {segment: row for row, segment in enumerate(sorted({segment for segment, _, _ in votes}))}
    columns = {pair: column for column, pair in enumerate(combinations(range(len(p.systems)), 2))}
    gaps = np.full((len(rows), len(columns)), np.nan)
    for (segment, a, b), given in votes.items():
        gaps[rows[segment], columns[a, b]] = sum(given) / len(given)
    return np.array(list(rows), dtype=np.intp), gaps


def correlation_table(parts: Sequence[MetricsAgainstPeople]) -> Table:
    """A row for each metric, human score and level. The ends of the intervals come after the values."""
    rows = []
    for level, statistic in zip(("systems", "segments"), STATISTICS, strict=True):
        for part in parts:
            for name, each in part.by_metric.items():
                c, own = each.systems if level == "systems" else each.segments, each.estimate(statistic)
                soft, tied = (own, Estimate()) if statistic == SOFT_ACCURACY else (Estimate(), own)
                threshold = each.accuracies.tie_threshold if statistic == ACC_EQ else None
                ends = [end for interval in c.intervals for end in interval]
                rows.append(
                    (name, part.human.name, level, *c.values, c.points, c.pairs, soft.value, tied.value,
                     threshold, *ends, soft.low, soft.high, tied.low, tied.high, part.signature(name))
                )  # fmt: skip
    usual = ("pearson", "kendall", "pairwise_accuracy")
    of_ends = [f"{name}_{end}" for name in (*usual, *STATISTICS) for end in ("low", "high")]
    columns = ("metric", "human", "level", *usual, "n", "pairs", *STATISTICS, "tie_threshold", *of_ends)
    return Table((*columns, "signature"), rows)


def metric_test_table(parts: Sequence[MetricsAgainstPeople]) -> Table:
    rows: list[tuple[Cell, ...]] = [
        (part.human.name, statistic, t.better.name, t.worse.name, gap.value, gap.low, gap.high, t.lead.p,
         t.p_adjusted, t.lead.segments)
        for part in parts
        for statistic in STATISTICS
        for t in part.tests(statistic)
        for gap in [t.lead.difference]
    ]  # fmt: skip
    columns = ("human", "statistic", "better", "worse", "difference", "ci_low", "ci_high")
    return Table((*columns, "p_value", "p_adjusted", "n"), rows)


def against_people(
    store: Store,
    dataset: str,
    *,
    metrics: Names = (),
    settings: Mapping[str, object] | None = None,
    leave_out: Names = (),
    resampling: Resampling | None = None,
) -> list[MetricsAgainstPeople]:
    """For each human score of a dataset. `leave_out` names judges."""
    corpus = without_judges(store.corpus(dataset), names(leave_out))
    task = get_task(store.datasets.get(dataset).task)
    checked = ranking_settings(settings, [task])
    ranking = rank_corpus(corpus, dataset, checked, resampling=resampling or USUAL)
    if not ranking.slices:
        raise NothingToScore(f"Nothing in {dataset!r} has been judged yet.")
    check_settings_apply(checked, [ranking])
    # Both statistics are always given, so asking for one chooses no automatic metric.
    automatic = [name for name in names(metrics) if name not in STATISTICS]
    scoring = {option.name: checked[option.name] for option in task.options if option.name in checked}
    comparison = compare(store, dataset, metrics=automatic, settings=scoring, resampling=resampling)
    return [MetricsAgainstPeople(ranking, comparison, human) for human in ranking.scores]


def correlate(store: Store, dataset: str, **choices: Any) -> Table:
    """Each automatic metric against each human score, with the keywords of `against_people`."""
    return correlation_table(against_people(store, dataset, **choices))


def compare_metrics(store: Store, dataset: str, **choices: Any) -> Table:
    """Whether one metric follows people better than another, with the keywords of `against_people`."""
    return metric_test_table(against_people(store, dataset, **choices))
