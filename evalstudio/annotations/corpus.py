"""A dataset held in memory: what a format reads and writes, and what is scored."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.campaigns import Campaign
from evalstudio.annotations.kind import A, Kind
from evalstudio.annotations.not_scored import unanswerable_reason
from evalstudio.core.datasets import Field, Label, Layer, Role, Settings, Subject
from evalstudio.core.errors import ProjectError
from evalstudio.core.items import Item
from evalstudio.core.results import counted


class AnswerColumn(list[Answer]):
    """An answer for each item, which knows the `places` of those given: each of a crowd gives only a few."""

    def __init__(self, size: int, given: Mapping[int, Answer]) -> None:
        super().__init__([NO_ANSWER] * size)
        self.places = list(given)
        for index, answer in given.items():
            self[index] = answer


@dataclass(frozen=True, slots=True)
class LayerAnswers:
    layer: Layer
    answers: Sequence[Answer]
    """One for each item of the corpus; `NO_ANSWER` where the layer has none."""

    @property
    def may_be_partial(self) -> bool:
        """People may have had a share of the items, and a model's run may have been stopped.

        A run that ends has answered every item. A harness's log has only the items that it was run on.
        Any other system is taken to be finished.
        """
        meta = self.layer.meta
        return (
            self.layer.role is not Role.SYSTEM
            or "harness" in meta
            or ("model" in meta and "file" not in meta)
        )

    def given(self) -> dict[int, Answer]:
        """Its answers by the index of their item, in order."""
        answers = self.answers
        places = sorted(answers.places) if isinstance(answers, AnswerColumn) else range(len(answers))
        return {index: answer for index in places if (answer := answers[index]) is not NO_ANSWER}

    def annotations(self, kind: Kind[A]) -> Iterator[A]:
        """All of this kind, in any answer."""
        return chain.from_iterable(filter(None, map(kind.get, self.answers)))

    def distinct_answers(self) -> Sequence[Answer]:
        """Each of its answers at least once, in any order."""
        return self.answers

    def labels(self, kind: Kind[Any]) -> frozenset[str]:
        """Those that its spans, say, or its relations have."""
        groups = filter(None, map(kind.get, self.distinct_answers()))
        return frozenset({each.label for group in groups for each in group})

    def is_scored_on(self, index: int) -> bool:
        """Whether its answer to this item counts. A finished system's missing answers count against it."""
        answer = self.answers[index]
        return answer.done or not (self.may_be_partial or unanswerable_reason(answer))

    def why_not_scored(self, index: int) -> str:
        """For a system's answer that does not count, the reason. Otherwise nothing."""
        if self.layer.role is not Role.SYSTEM or self.is_scored_on(index):
            return ""
        return unanswerable_reason(self.answers[index]) or "the run did not finish it"


@dataclass(frozen=True, slots=True)
class Corpus:
    items: Sequence[Item] = ()
    layers: Sequence[LayerAnswers] = ()
    labels: Sequence[Label] = ()
    attributes: Sequence[Field] = ()
    settings: Settings = field(default_factory=dict)
    """The dataset's settings, or the defaults that a file's format implies."""
    notes: Sequence[str] = ()
    """What the reader left out or had to assume, as sentences for the user."""
    file: str = ""
    lines: Sequence[int] = ()
    """For each item, the line of `file` on which it starts, if known."""
    undecided: Mapping[str, int] = field(default_factory=dict)
    """By layer, how many answers have other versions, left by a merge, that await a choice."""
    relation_labels: Sequence[Label] = ()
    fields: Sequence[Field] = ()
    """Those about anything but spans, whose fields are the `attributes`."""
    campaign: Campaign | None = None
    holders: frozenset[str] = frozenset()
    """The people who have been handed a share of the items."""

    @property
    def all_labels(self) -> list[Label]:
        return [*self.labels, *self.relation_labels]

    @property
    def undirected(self) -> frozenset[str]:
        """The names of the relation labels that have no direction."""
        return frozenset(label.name for label in self.relation_labels if not label.directed)

    @property
    def all_fields(self) -> list[Field]:
        return [*self.attributes, *self.fields]

    def with_scheme(self, labels: Iterable[Label], fields: Iterable[Field]) -> "Corpus":
        """With labels and fields of any sort, each in its place."""
        labels, fields = list(labels), list(fields)
        return replace(
            self,
            labels=[label for label in labels if label.kind == "span"],
            relation_labels=[label for label in labels if label.kind != "span"],
            attributes=[each for each in fields if each.subject is Subject.SPAN],
            fields=[each for each in fields if each.subject is not Subject.SPAN],
        )

    def layer(self, name: str) -> LayerAnswers:
        for each in self.layers:
            if each.layer.name == name:
                return each
        known = ", ".join(each.layer.name for each in self.layers) or "none"
        raise ProjectError(f"There is no layer named {name!r}. The layers are: {known}.")

    def with_role(self, role: Role) -> list[LayerAnswers]:
        return [each for each in self.layers if each.layer.role is role]

    def subset(self, indices: Sequence[int]) -> "Corpus":
        """With only the items at these indices."""
        items = [self.items[index] for index in indices]
        layers = [replace(layer, answers=[layer.answers[i] for i in indices]) for layer in self.layers]
        return replace(self, items=items, layers=layers, lines=[self.lines[i] for i in indices if self.lines])

    def undecided_notes(self, layers: Iterable[LayerAnswers]) -> list[str]:
        """A warning, if figures from these layers rest on answers that may yet be replaced."""
        waiting = sum(self.undecided.get(each.layer.name, 0) for each in layers)
        answers = counted(waiting, "answer")
        return [f"Figures may change once you choose between the versions of {answers}."] if waiting else []

    @property
    def first_answers(self) -> Sequence[Answer]:
        """What a format writes beside the items: the first layer's answers, if there is a layer."""
        return self.layers[0].answers if self.layers else [NO_ANSWER] * len(self.items)

    def line(self, index: int) -> int | None:
        return self.lines[index] if index < len(self.lines) else None
