"""The mean of the scores that another program gave to each answer, as a metric of any task."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import LayerAnswers
from evalstudio.annotations.outside_scores import OutsideScore, fingerprint
from evalstudio.core.items import Item
from evalstudio.core.scores import Metric
from evalstudio.metrics.measure import Array, Case, CaseMeasure, ratio
from evalstudio.metrics.resampling import Counts

Show = Callable[[Item, Answer], str]
"""A task's way of putting an answer in words."""

_SUM, _SCORED, _OUTDATED = range(3)

# Every outside metric asks for the same fingerprints, and every system for those of the references.
_fingerprint = lru_cache(maxsize=2**16)(fingerprint)


def answer_fingerprint(item: Item, answer: Answer, show: Show) -> str:
    inputs = (item.text, *(part.text for part in item.parts))
    return _fingerprint((*inputs, *(answer.texts or (show(item, answer),))))


def outside_metrics(layers: Sequence[LayerAnswers]) -> dict[str, Metric]:
    """By name, the outside metrics that have scored any answer of these layers."""
    scores = (
        score for layer in layers for answer in layer.distinct_answers() for score in answer.outside_scores
    )
    directions = dict(map(attrgetter("metric", "higher_is_better"), scores))
    # A harness's accuracies are shares. Other scores between 0 and 1, such as COMET's, are not.
    shares = set(directions) if all("harness" in layer.layer.meta for layer in layers) else set()
    for answer in chain.from_iterable(layer.answers for layer in layers) if shares else ():
        shares -= {score.metric for score in answer.outside_scores if score.value not in (0, 1)}
    return {
        name: Metric(
            name,
            name,
            f"The mean of imported scores. {'Higher' if higher else 'Lower'} is better.",
            higher,
            proportion=name in shares,
            undefined="no score was imported for the answers as they now stand",
        )
        for name, higher in sorted(directions.items())
    }


class OutsideMeasure(CaseMeasure):
    width = 3

    def __init__(self, metric: Metric, show: Show) -> None:
        self.metrics, self._show = (metric,), show
        self.signature = f"imported:mean|better:{'higher' if metric.higher_is_better else 'lower'}"

    def count_case(self, case: Case) -> Sequence[float]:
        for score in case.answer.outside_scores:
            if score.metric == self.metrics[0].name:
                return (score.value, 1, 0) if self._is_current(score, case) else (0, 0, 1)
        return 0, 0, 0

    def _is_current(self, score: OutsideScore, case: Case) -> bool:
        if score.scored and score.scored != answer_fingerprint(case.item, case.answer, self._show):
            return False
        then = set(score.against.split())
        now = {
            answer_fingerprint(case.item, g, self._show) for g in case.golds if then and g is not NO_ANSWER
        }
        # A reference may have been added, or left out of this scoring, but none replaced.
        return then <= now or now <= then

    def score(self, totals: Array) -> Mapping[str, Array]:
        return {self.metrics[0].name: ratio(totals[..., _SUM], totals[..., _SCORED])}

    def has_value(self, counts: Counts) -> NDArray[np.bool_]:
        return np.asarray(counts[..., _SCORED] > 0)

    @staticmethod
    def outdated(totals: Array) -> int:
        """How many of one system's scores are for texts that have since changed."""
        return int(totals[_OUTDATED])
