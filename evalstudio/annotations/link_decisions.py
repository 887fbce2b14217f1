"""Adjudication's decisions on which chain a mention is in."""

from dataclasses import dataclass
from operator import attrgetter

from evalstudio.annotations.kind import Author, Authors, Kind, OptionalReference, Reference


@dataclass(frozen=True, slots=True)
class LinkDecision:
    mention: Reference
    antecedent: OptionalReference = None
    """An earlier mention of its chain; None if it starts a new one."""
    supporters: Authors = ()
    adjudicator: Author = ""
    """Who chose this chain, if no annotator had."""


LINK_DECISIONS = Kind("link_decisions", LinkDecision, "decision", order=attrgetter("mention"))
