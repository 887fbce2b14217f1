"""Marks: what the view draws over its text, and an index that finds them by place."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from itertools import chain, takewhile
from typing import Any, NamedTuple

from evalstudio.core.items import Extent

Pieces = tuple[Extent, ...]
Colour = int | str
"""A place in the theme's series, one of its tokens (`good`, `bad`, `muted`), or `#rrggbb`."""


class Style(Enum):
    SOLID = auto()
    LIT = auto()
    DIMMED = auto()
    SUGGESTED = auto()
    """Faint and dotted: proposed, but not part of the answer."""
    DASHED = auto()
    """An outline: something that another layer has."""
    STRUCK = auto()
    """Its caption is crossed out: something wrong or turned down."""


class Mark(NamedTuple):
    """A captioned stretch of text. A tuple, because a document opens with tens of thousands of them."""

    pieces: Pieces
    """In order. One piece of no width marks a place between characters."""
    caption: str = ""
    colour: Colour = "accent"
    style: Style = Style.SOLID
    payload: Any = None
    tooltip: str = ""
    """Plain text, shown beneath the caption and the marked words."""
    fixed: bool = False
    """Whether its edges cannot be dragged."""

    @property
    def start(self) -> int:
        return self.pieces[0][0]

    @property
    def end(self) -> int:
        return self.pieces[-1][1]

    def text(self, source: str) -> str:
        return " … ".join(source[start:end] for start, end in self.pieces)


MarkTest = Callable[[Mark], bool]

_LONG = 400


def inner_first(mark: Mark) -> tuple[int, bool]:
    """A key for sorting. Of two marks that are equally long, one that can be edited comes first."""
    pieces = mark.pieces
    return pieces[-1][1] - pieces[0][0], mark.fixed


def _order(mark: Mark) -> tuple[int, int]:
    pieces = mark.pieces
    return pieces[0][0], -pieces[-1][1]


def _start(mark: Mark) -> int:
    return mark.pieces[0][0]


class MarkIndex:
    """Marks by start, outer before inner."""

    def __init__(self, marks: Iterable[Mark] = ()) -> None:
        self._marks = sorted(marks, key=_order)
        # Kept apart so that one mark over a whole book does not make every search read all the others.
        self._long = [mark for mark in self._marks if mark.pieces[-1][1] - mark.pieces[0][0] > _LONG]

    def __iter__(self) -> Iterator[Mark]:
        return iter(self._marks)

    def __len__(self) -> int:
        return len(self._marks)

    def add(self, mark: Mark) -> None:
        insort(self._marks, mark, key=_order)
        if mark.end - mark.start > _LONG:
            self._long.append(mark)

    def remove(self, mark: Mark) -> None:
        index = self.position(mark)
        if index is None:
            raise ValueError(f"{mark} is not shown")
        del self._marks[index]
        if mark.end - mark.start > _LONG:
            self._long.remove(mark)

    def position(self, mark: Mark) -> int | None:
        same = range(
            bisect_left(self._marks, _order(mark), key=_order),
            bisect_right(self._marks, _order(mark), key=_order),
        )
        # Identity first: stepping must get past two marks that are equal.
        identical = (index for index in same if self._marks[index] is mark)
        return next(chain(identical, (index for index in same if self._marks[index] == mark)), None)

    def touching(self, start: int, end: int) -> list[Mark]:
        """The marks that overlap an extent or meet it at an edge."""
        first = bisect_left(self._marks, start - _LONG, key=_start)
        near = self._marks[first : bisect_right(self._marks, end, key=_start)]
        far = [mark for mark in self._long if mark.start < start - _LONG]
        return [mark for mark in far + near if mark.pieces[-1][1] >= start]

    def exactly(self, pieces: Pieces) -> list[Mark]:
        first = bisect_left(self._marks, pieces[0][0], key=_start)
        starting = takewhile(
            lambda mark: _start(mark) == pieces[0][0], map(self._marks.__getitem__, range(first, len(self)))
        )
        return [mark for mark in starting if mark.pieces == pieces]

    def covering(self, start: int, end: int) -> list[Mark]:
        """The marks with a piece that holds an extent, innermost first."""
        marks = [
            mark for mark in self.touching(start, end) if any(a <= start and end <= b for a, b in mark.pieces)
        ]
        return sorted(marks, key=inner_first)

    def step(self, origin: Mark | int, forward: bool, only: MarkTest | None = None) -> Mark | None:
        """The mark after or before another, or an offset. It wraps around at the ends."""
        here = self.position(origin) if isinstance(origin, Mark) else None
        if here is None:
            here = bisect_left(self._marks, origin.start if isinstance(origin, Mark) else origin, key=_start)
            here -= forward
        count = len(self._marks)
        for distance in range(1, count + 1):
            mark = self._marks[(here + (distance if forward else -distance)) % count]
            if only is None or only(mark):
                return mark
        return None
