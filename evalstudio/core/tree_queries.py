"""A query over dependency trees, in the terms of GREW's requests."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

ValueTest = Callable[[str | None], bool]
"""Whether a feature's value matches. None stands for a feature that the word lacks."""


@dataclass(frozen=True, slots=True)
class NodeClause:
    node: str
    alternatives: tuple[tuple[tuple[str, ValueTest], ...], ...]
    """The word must pass every feature's test in at least one of these."""


@dataclass(frozen=True, slots=True)
class RelationClause:
    """A clause about two nodes."""

    first: str
    second: str
    kind: Literal["governs", "<", "<<", "=", "<>"]
    features: tuple[str, str] = ("", "")
    """For `=` and `<>`, the feature of each node."""


@dataclass(frozen=True, slots=True)
class ClauseBlock:
    """The clauses between one pair of braces. An edge's label is a test of its dependent's `DEPREL`."""

    nodes: tuple[str, ...]
    clauses: tuple[NodeClause, ...]
    relations: tuple[RelationClause, ...]


DEPREL = " deprel"
"""The dependency label, as a feature. The space keeps queries from naming it, since GREW's cannot."""


@dataclass(frozen=True, slots=True)
class TreeQuery:
    pattern: ClauseBlock
    filters: tuple[tuple[bool, ClauseBlock], ...] = ()
    """Each `with` (True) and `without` (False), which apply independently."""
