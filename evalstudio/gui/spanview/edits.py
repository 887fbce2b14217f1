"""What keys do to spans, and which of two layers is the reference for the other. No widget is involved."""

from dataclasses import replace

from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Role
from evalstudio.gui.spanview.marks import Pieces

_AUTHORITY = {Role.SYSTEM: 0, Role.ANNOTATOR: 1, None: 1, Role.GOLD: 2}


def other_is_reference(edited: Role | None, other: Role | None) -> bool:
    """Gold is the reference for an annotator, and an annotator for a system. Else it is the edited layer."""
    return _AUTHORITY[other] > _AUTHORITY[edited]


def span_at(pieces: Pieces, label: str = "") -> Span:
    return reshaped(Span(0, 0, label), pieces)


def reshaped(span: Span, pieces: Pieces) -> Span:
    """The span over other words. What tied it to its old words or to a faulty tag sequence is dropped."""
    fragments = pieces if len(pieces) > 1 else ()
    return replace(
        span, start=pieces[0][0], end=pieces[-1][1], fragments=fragments, malformed=False, words=(), head=None
    )
