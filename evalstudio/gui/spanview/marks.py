"""Marks: what the view draws over its text, and an index that finds them by place."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from itertools import chain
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
_BITS = 31
_END_MASK = (1 << _BITS) - 1


def inner_first(mark: Mark) -> tuple[int, bool]:
    """A key for sorting. Of two marks that are equally long, one that can be edited comes first."""
    pieces = mark.pieces
    return pieces[-1][1] - pieces[0][0], mark.fixed


def _order(mark: Mark) -> int:
    """One number that sorts by start, and then outer before inner. `-order & _END_MASK` is the end."""
    pieces = mark.pieces
    return (pieces[0][0] << _BITS) - pieces[-1][1]


class MarkIndex:
    """Marks by start, outer before inner."""

    def __init__(self, marks: Iterable[Mark] = ()) -> None:
        self._marks = sorted(marks, key=_order)
        self._keys = array("q", map(_order, self._marks))
        """Searching these spares reading marks from all over the memory."""
        # Kept apart so that one mark over a whole book does not make every search read all the others.
        self._long = [mark for mark in self._marks if mark.pieces[-1][1] - mark.pieces[0][0] > _LONG]

    def __iter__(self) -> Iterator[Mark]:
        return iter(self._marks)

    def __len__(self) -> int:
        return len(self._marks)

    def add(self, mark: Mark) -> None:
        index = bisect_right(self._keys, key := _order(mark))
        self._marks.insert(index, mark)
        self._keys.insert(index, key)
        if mark.end - mark.start > _LONG:
            self._long.append(mark)

    def remove(self, mark: Mark) -> None:
        index = self.position(mark)
        if index is None:
            raise ValueError(f"{mark} is not shown")
        del self._marks[index], self._keys[index]
        if mark.end - mark.start > _LONG:
            self._long.remove(mark)

    def _with_key(self, key: int) -> range:
        return range(bisect_left(self._keys, key), bisect_right(self._keys, key))

    def _count_before(self, offset: int) -> int:
        """How many marks start before it."""
        return bisect_right(self._keys, (offset - 1) << _BITS)

    def position(self, mark: Mark) -> int | None:
        same = self._with_key(_order(mark))
        # Identity first: stepping must get past two marks that are equal.
        identical = (index for index in same if self._marks[index] is mark)
        return next(chain(identical, (index for index in same if self._marks[index] == mark)), None)

    def touching(self, start: int, end: int) -> list[Mark]:
        """The marks that overlap an extent or meet it at an edge."""
        far = [mark for mark in self._long if mark.start < start - _LONG and mark.end >= start]
        near, keys = range(self._count_before(start - _LONG), self._count_before(end + 1)), self._keys
        return far + [self._marks[index] for index in near if -keys[index] & _END_MASK >= start]

    def exactly(self, pieces: Pieces) -> list[Mark]:
        same_ends = map(self._marks.__getitem__, self._with_key(_order(Mark(pieces))))
        return [mark for mark in same_ends if mark.pieces == pieces]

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
            here = self._count_before(origin.start if isinstance(origin, Mark) else origin)
            here -= forward
        count = len(self._marks)
        for distance in range(1, count + 1):
            mark = self._marks[(here + (distance if forward else -distance)) % count]
            if only is None or only(mark):
                return mark
        return None
