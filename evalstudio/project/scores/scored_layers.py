"""The layers that are scored. Most of their answers recur, and each distinct one is looked at once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import LayerAnswers
from evalstudio.annotations.kind import Kind
from evalstudio.core.distinct import distinct_objects
from evalstudio.core.progress import Progress, silent
from evalstudio.tasks.task import ScoringInput


@dataclass(frozen=True, slots=True)
class ScoredLayer(LayerAnswers):
    """It looks through its answers for labels only once. `ScoredLayers` keeps it current."""

    distinct: list[Answer] = field(default_factory=list, compare=False)
    known: dict[Kind[Any], frozenset[str]] = field(default_factory=dict, compare=False)

    def distinct_answers(self) -> Sequence[Answer]:
        return self.distinct

    def labels(self, kind: Kind[Any]) -> frozenset[str]:
        if kind not in self.known:
            self.known[kind] = LayerAnswers.labels(self, kind)
        return self.known[kind]


class ScoredLayers:
    def __init__(self, layers: Sequence[LayerAnswers]) -> None:
        self.layers = [ScoredLayer(each.layer, each.answers) for each in layers]
        self._answers, numbers = distinct_objects(chain.from_iterable(each.answers for each in layers))
        self.numbers = numbers.reshape(len(layers), len(layers[0].answers))
        """By layer and item, a number that is equal where the answers are one object."""
        for layer, own in zip(self.layers, self.numbers, strict=True):
            self._list_distinct(layer, own)

    def where(self, holds: Callable[[Answer], bool]) -> NDArray[np.bool_]:
        """By layer and item, whether that is true of the answer."""
        return np.fromiter(map(holds, self._answers), np.bool_, len(self._answers))[self.numbers]

    def refresh(self, indices: Sequence[int]) -> None:
        """Take in edits of the answers to these items. The other layers keep what they know."""
        for layer, own in zip(self.layers, self.numbers, strict=True):
            if edited := [i for i in indices if layer.answers[i] is not self._answers[own[i]]]:
                own[edited] = np.arange(len(edited)) + len(self._answers)
                self._answers += [layer.answers[index] for index in edited]
                self._list_distinct(layer, own)
        # The earlier versions of a long answer would fill the memory.
        for unused in np.flatnonzero(np.bincount(self.numbers.ravel()) == 0).tolist():
            self._answers[unused] = NO_ANSWER

    def _list_distinct(self, layer: ScoredLayer, numbers: NDArray[np.intp]) -> None:
        answers = self._answers
        layer.distinct[:] = [answers[number] for number in np.bincount(numbers).nonzero()[0].tolist()]
        layer.known.clear()


@dataclass(frozen=True, slots=True)
class _ReportingAnswers(Sequence[Answer]):
    answers: Sequence[Answer]
    progress: Progress

    def __len__(self) -> int:
        return len(self.answers)

    def __getitem__(self, index: Any) -> Any:
        return self.answers[index]

    def __iter__(self) -> Iterator[Answer]:
        self.progress(0, 0, "Checking the answers")
        return iter(self.answers)


def reporting(scoring: ScoringInput, progress: Progress) -> ScoringInput:
    """The same scoring, but a task's walk through a million answers can be cancelled between layers."""
    if progress is silent:
        return scoring
    golds, systems = (
        [replace(each, answers=_ReportingAnswers(each.answers, progress)) for each in layers]
        for layers in (scoring.golds, scoring.systems)
    )
    return replace(scoring, golds=golds, systems=systems, progress=progress)
