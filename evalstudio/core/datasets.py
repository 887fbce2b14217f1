"""Datasets, their layers and their label schemes."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain, count

Settings = Mapping[str, str]
"""Named choices, always as text; a switch is `yes` or `no`."""

SHUFFLED = "shuffled"
"""A setting of a hand-out's minimal pairs: an item's first sentence may as well be a foil."""


class Role(StrEnum):
    GOLD = "gold"
    ANNOTATOR = "annotator"
    SYSTEM = "system"
    MODEL_JUDGE = "model judge"
    """A model's verdicts on the systems. It is neither one of the people nor a system."""


BY_PROGRAMS = (Role.SYSTEM, Role.MODEL_JUDGE)


@dataclass(frozen=True, slots=True)
class Dataset:
    name: str
    task: str
    settings: Settings = field(default_factory=dict)
    guidelines: str = ""
    id: int = field(default=0, compare=False)
    kinds: tuple[str, ...] = ()
    """The kinds of annotation that it asks for beside those of its task, by name."""


@dataclass(frozen=True, slots=True)
class Layer:
    """One author's answers to a dataset. Its name is unique in the dataset."""

    name: str = ""
    """Empty when a file does not say whose answers it holds."""
    role: Role | None = None
    """None when a file does not say; a stored layer always has one."""
    meta: Mapping[str, str] = field(default_factory=dict)
    """Provenance: `file` and `sha256` of an import, a model's name and settings, a `description`."""
    id: int = field(default=0, compare=False)


@dataclass(frozen=True, slots=True)
class Label:
    name: str
    colour: str = ""
    """`#rrggbb`, or empty for the theme's choice."""
    key: str = ""
    description: str = ""
    kind: str = "span"
    """What it labels: a `span` or a `relation`."""
    directed: bool = True
    """For a relation. One that is not is held with its earlier span as the source."""
    sources: tuple[str, ...] = ()
    """For a relation, the labels of the spans that it may start from; empty for any."""
    targets: tuple[str, ...] = ()

    def joins(self, source: str, target: str) -> bool:
        """Whether this relation may lead from a span with one label to a span with the other."""
        ways = [(source, target)] if self.directed else [(source, target), (target, source)]
        return any(a in (self.sources or (a,)) and b in (self.targets or (b,)) for a, b in ways)


class Subject(StrEnum):
    """What a field asks about."""

    SPAN = "span"
    ITEM = "item"
    CHAIN = "chain"
    RELATION = "relation"
    OUTPUT = "output"


class FieldType(StrEnum):
    """What a field's answer is. Every value is held as text."""

    CHOICE = "choice"
    CHOICES = "choices"
    NUMBER = "number"
    TEXT = "text"
    ENTRY = "entry"
    """The id of an entry of the field's vocabulary, or `NIL`."""


NIL = "NIL"
"""The answer that a vocabulary has no entry for this."""


@dataclass(frozen=True, slots=True)
class Field:
    """A question that a dataset asks, such as a mention's type. One about spans is called an attribute."""

    name: str
    values: tuple[str, ...] = ()
    key: str = ""
    subject: Subject = Subject.SPAN
    type: FieldType = FieldType.CHOICE
    """A choice among no `values` takes any text."""
    description: str = ""
    required: bool = False
    labels: tuple[str, ...] = ()
    """The labels of the spans or relations, or the types of the chains, that it applies to; empty for all."""
    ordered: bool = False
    """Its `values` are steps of a scale, so that neighbours agree in part."""
    value_keys: tuple[tuple[str, str], ...] = ()
    """Values that have a key of their own, each with that key."""
    value_descriptions: tuple[tuple[str, str], ...] = ()
    vocabulary: str = ""
    """For an entry, the name of one of the project's vocabularies. Without one, any id can be typed."""
    lower_is_better: bool = False
    """For a number or a scale about outputs: whether the best system has the lowest answers."""
    tag: bool = False
    """For a field about outputs: it tags wrong answers, and is no question for judges."""

    @property
    def is_for_judges(self) -> bool:
        return self.subject is Subject.OUTPUT and not self.tag

    @property
    def is_link(self) -> bool:
        return self.type is FieldType.ENTRY and self.subject is Subject.SPAN

    def applies_to(self, label: str) -> bool:
        return not self.labels or label in self.labels


def as_settings(given: Mapping[str, object] | None) -> dict[str, str]:
    """Settings from a script or the command line, where a switch is True or False."""
    return {
        name: ("no", "yes")[value] if isinstance(value, bool) else str(value)
        for name, value in (given or {}).items()
    }


def usual_gold(layers: Iterable[Layer]) -> Layer | None:
    """Where only one gold layer can serve: the one named gold, or else the first."""
    golds = (layer for layer in layers if layer.role is Role.GOLD)
    return min(golds, key=lambda layer: layer.name != "gold", default=None)


def unused_name(name: str, taken: Container[str]) -> str:
    """The name if it is free, or else `name (2)`, `name (3)` and so on."""
    candidates = chain([name], (f"{name} ({number})" for number in count(2)))
    return next(candidate for candidate in candidates if candidate not in taken)
