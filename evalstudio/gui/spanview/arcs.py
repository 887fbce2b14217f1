"""Arcs: labelled lines between two stretches of text, and an index that finds them by place."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

from evalstudio.gui.spanview.marks import Colour, Mark, Pieces, Style


class ArcEnd(NamedTuple):
    pieces: Pieces
    payload: Any = None
    """That of the mark to attach to, where several have these pieces. None takes any."""

    def is_on(self, mark: Mark) -> bool:
        return mark.pieces == self.pieces and self.payload in (None, mark.payload)

    def nearest(self, offset: int) -> int:
        """The offset of its character that is nearest to a place."""
        clamped = (max(start, min(offset, end - 1)) for start, end in self.pieces)
        return min(clamped, key=lambda place: abs(place - offset))


@dataclass(frozen=True, slots=True, eq=False)
class Arc:
    """Two are equal only if they are one object."""

    source: ArcEnd
    target: ArcEnd
    caption: str = ""
    colour: Colour = "accent"
    style: Style = Style.SOLID
    directed: bool = True
    payload: Any = None
    tooltip: str = ""
    key: object = None
    """Shared by an arc and the one that takes its place after an edit."""

    @property
    def anchors(self) -> tuple[int, int]:
        """Where it meets its source and its target. An end on several lines is met on the nearest."""
        source = self.source.nearest(self.target.pieces[0][0])
        return source, self.target.nearest(source)

    @property
    def order(self) -> tuple[int, int]:
        return self.source.pieces[0][0], self.target.pieces[0][0]


ArcTest = Callable[[Arc], bool]


class ArcAnchor(NamedTuple):
    """One end of an arc, at its place in the text."""

    offset: int
    other_offset: int
    arc: Arc
    is_source: bool

    @property
    def end(self) -> ArcEnd:
        return self.arc.source if self.is_source else self.arc.target


_offset = attrgetter("offset")


def _anchors(arc: Arc) -> tuple[ArcAnchor, ArcAnchor]:
    source, target = arc.anchors
    return ArcAnchor(source, target, arc, True), ArcAnchor(target, source, arc, False)


class ArcIndex:
    def __init__(self, arcs: Iterable[Arc] = ()) -> None:
        self._anchors = sorted(chain.from_iterable(map(_anchors, arcs)), key=_offset)

    def __iter__(self) -> Iterator[Arc]:
        return (anchor.arc for anchor in self._anchors if anchor.is_source)

    def __len__(self) -> int:
        return len(self._anchors) // 2

    def add(self, arc: Arc) -> None:
        for anchor in _anchors(arc):
            insort(self._anchors, anchor, key=_offset)

    def remove(self, arc: Arc) -> None:
        for anchor in _anchors(arc):
            first = bisect_left(self._anchors, anchor.offset, key=_offset)
            del self._anchors[self._anchors.index(anchor, first)]

    def within(self, start: int, end: int) -> list[ArcAnchor]:
        """The ends that are met from `start` to `end`, both included."""
        first = bisect_left(self._anchors, start, key=_offset)
        return self._anchors[first : bisect_right(self._anchors, end, key=_offset)]

    def step(self, origin: Arc | int, forward: bool, only: ArcTest | None = None) -> Arc | None:
        """The arc after or before another, or an offset, in the order of their sources. It wraps around."""
        arcs = sorted(self, key=attrgetter("order"))
        if isinstance(origin, Arc):
            first = arcs.index(origin) + forward
        else:
            first = bisect_left(arcs, origin, key=lambda arc: arc.order[0])
        onward = arcs[first:] + arcs[:first]
        return next(filter(only, onward if forward else reversed(onward)), None)
