"""Datasets, their layers and their label schemes."""

from collections.abc import Container, Mapping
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


class Subject(StrEnum):
    """What a field asks about."""

    SPAN = "span"
    ITEM = "item"
    CHAIN = "chain"
    RELATION = "relation"
    OUTPUT = "output"


@dataclass(frozen=True, slots=True)
class Field:
    """A question that a dataset asks, such as a mention's type. One about spans is called an attribute."""

    name: str
    values: tuple[str, ...] = ()
    key: str = ""
    subject: Subject = Subject.SPAN


Attribute = Field


def as_settings(given: Mapping[str, object] | None) -> dict[str, str]:
    """Settings from a script or the command line, where a switch is True or False."""
    return {
        name: ("no", "yes")[value] if isinstance(value, bool) else str(value)
        for name, value in (given or {}).items()
    }


def unused_name(name: str, taken: Container[str]) -> str:
    """The name if it is free, or else `name (2)`, `name (3)` and so on."""
    candidates = chain([name], (f"{name} ({number})" for number in count(2)))
    return next(candidate for candidate in candidates if candidate not in taken)
