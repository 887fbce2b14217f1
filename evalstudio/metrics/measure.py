"""A measure turns each item into counts that add up, and a sum of counts into scores.

Slices, intervals and paired tests are written once, over the counts.
"""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.core.items import Item
from evalstudio.core.progress import Progress
from evalstudio.core.scores import Metric

Array = NDArray[np.float64]
Step = tuple[Sequence[int] | NDArray[np.intp], Array]
"""The positions of some of the cases that are being counted, and a row of counts for each."""


@dataclass(slots=True)
class Case:
    """One item, as one system answered it."""

    item: Item
    golds: tuple[Answer, ...]
    """One for each gold layer; `NO_ANSWER` where a second reference is missing."""
    answer: Answer
    """`NO_ANSWER` where the system gave none, which must never flatter it."""

    @property
    def gold(self) -> Answer:
        return self.golds[0] if self.golds else NO_ANSWER


@dataclass(frozen=True, slots=True)
class Breakdown:
    """Scores for one label, which cuts across items."""

    values: Mapping[str, Array]
    size: Array
    """How many of them the gold has."""


class Measure(ABC):
    """Metrics that share their counts. Instances must pickle, since they count in other processes."""

    metrics: tuple[Metric, ...]
    label_metrics: tuple[Metric, ...] = ()
    """Further metrics, which have a value for each label and none for the whole."""
    signature: str
    """Every setting that the values depend on, as `name:value|name:value`."""
    width: int
    """How many counts an item gives."""
    costly: bool = False
    """Whether counting is slow enough for a project to keep the counts. They are kept under the
    signature and the texts of the item and its answers, so they must depend on nothing else."""
    reads_item: bool = True
    """If not, its counts depend only on the answers and the item's tokens, so items can share them."""

    unscored: frozenset[str] = frozenset()
    """The systems that do not attempt what it measures, and so get no score in place of 0."""

    @property
    def identity(self) -> Hashable:
        """Equal for two measures that give the same counts."""
        labels = tuple(self.by_label(np.ones(self.width)))
        return type(self), self.signature, self.width, self.metrics, labels, self.unscored

    @abstractmethod
    def count(self, cases: Sequence[Case]) -> Array:
        """A row of `width` counts for each case. The cases may come from several systems."""

    def count_in_steps(self, cases: Sequence[Case], progress: Progress) -> Iterator[Step]:
        """As `count`, a few cases at a time and in any order. A slow measure should override this.

        After each step the progress bar moves and the user may cancel, which loses no step. Work that counts
        nothing, such as loading a model, reports to `progress`, which raises if the user has cancelled.
        """
        yield np.arange(len(cases)), self.count(cases)

    @abstractmethod
    def score(self, totals: Array) -> Mapping[str, Array]:
        """Each metric's value for sums of counts of shape `(..., width)`; NaN where undefined."""

    def score_each(self, counts: Array) -> Mapping[str, Array]:
        """The same for single items, where the convention differs, as it does for BLEU."""
        return self.score(counts)

    def by_label(self, totals: Array) -> Mapping[str, Breakdown]:
        """The same for each label, where the task has labels."""
        return {}

    def has_value(self, counts: NDArray[np.floating[Any]]) -> NDArray[np.bool_] | bool:
        """Which single cases it can score, given their counts. A system that has others is partial."""
        return True

    def size(self, metric: str, totals: Array) -> int | None:
        """How many items a value rests on, if not all those that were summed."""
        return None

    def remarks(self, totals: Array) -> list[str]:
        """What a reader of one system's scores should know, such as ties that were counted apart."""
        return []


class CaseMeasure(Measure):
    """A measure that counts each case by itself."""

    @abstractmethod
    def count_case(self, case: Case) -> Sequence[float]: ...

    def count(self, cases: Sequence[Case]) -> Array:
        return np.fromiter(map(self.count_case, cases), np.dtype((np.float64, (self.width,))), len(cases))


def ratio(numerator: Array, denominator: Array, otherwise: float = np.nan) -> Array:
    """Division that gives `otherwise` where the denominator is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        result = np.asarray(np.divide(numerator, denominator), np.float64)
    np.copyto(result, otherwise, where=denominator == 0)
    return result


def precision_recall_f1(gold: Array, given: Array, correct: Array) -> tuple[Array, Array, Array]:
    """As in conlleval, finding nothing is a precision of 0. All are NaN where neither side has anything."""
    defined = np.where(gold + given > 0, 1.0, np.nan)
    precision, recall = ratio(correct, given, 0.0) * defined, ratio(correct, gold, 0.0) * defined
    return precision, recall, ratio(2 * correct, gold + given)


def harmonic_mean(precision: Array, recall: Array) -> Array:
    """F1, which is 0 where both are 0."""
    return ratio(2 * precision * recall, precision + recall, 0.0)
