"""A million tokens and tags as offsets into one text, since an object for each would take seconds to make."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray

from evalstudio.core.items import Extent

Offsets = NDArray[np.signedinteger[Any]]

_CELLS_AT_ONCE = 32768
"""As many as keep the work in the processor's cache."""


class CellColumn(Sequence[str]):
    """Cells that lie in UTF-8, each with at least one byte after it. Offsets and `lengths` count bytes."""

    def __init__(self, data: bytes, starts: Offsets, lengths: Offsets) -> None:
        self._data, self._codes = data, np.frombuffer(data, np.uint8)
        self._starts, self.lengths = starts, lengths

    @classmethod
    def of(cls, cells: Sequence[str]) -> Self:
        if isinstance(cells, cls):
            return cells
        encoded = list(map(str.encode, cells))
        lengths = np.fromiter(map(len, encoded), np.int32, len(cells))
        return cls(b"\n".join([*encoded, b""]), (lengths + 1).cumsum() - lengths - 1, lengths)

    def __len__(self) -> int:
        return len(self._starts)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice | Offsets) -> list[str]: ...
    def __getitem__(self, index: int | slice | Offsets) -> str | list[str]:
        data, starts = self._data, self._starts[index]
        starts, ends = starts.tolist(), (starts + self.lengths[index]).tolist()
        if isinstance(index, int):
            return data[starts:ends].decode()
        return [data[start:end].decode() for start, end in zip(starts, ends, strict=True)]

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), 2048):  # Many callers stop early.
            yield from self[start : start + 2048]

    def beginning(self, character: str) -> NDArray[np.bool_]:
        """Which cells begin with this ASCII character."""
        return np.asarray(self._initials == ord(character))

    @cached_property
    def _initials(self) -> NDArray[np.uint8]:
        return self._codes[self._starts] * (self.lengths > 0)

    @cached_property
    def marked(self) -> tuple[list[int], list[str]]:
        """The rows that are not `O`, and their cells."""
        rows = np.flatnonzero(~self.beginning("O") | (self.lengths != 1))
        return rows.tolist(), self[rows]

    @cached_property
    def counts(self) -> Counter[str]:
        rows, cells = self.marked
        return Counter(cells) + Counter(O=len(self) - len(rows))

    def sentences(self, spaces: NDArray[np.bool_], bounds: Offsets) -> tuple[list[str], NDArray[np.int32]]:
        """The cells between each two bounds as a text, with a space after those chosen. None may be empty.

        Also the starts and the ends of all cells, in the characters of their texts.
        """
        texts, edges = list[str](), np.empty((2, len(self)), np.int32)
        cuts = np.searchsorted(bounds, [*range(0, len(self), _CELLS_AT_ONCE), len(self)])
        for first, last in pairwise(dict.fromkeys(cuts.tolist())):
            some, firsts = slice(bounds[first], bounds[last]), bounds[first : last + 1] - bounds[first]
            widths = self.lengths[some] + spaces[some]
            starts = widths.cumsum() - widths
            ends = starts + self.lengths[some]
            # Each byte of the texts lies one step after the last, except where a cell starts.
            steps = np.ones(widths.sum(), np.intp)
            steps[starts] = np.diff(self._starts[some] - starts, prepend=1) + 1
            codes = self._codes.take(steps.cumsum(out=steps))
            codes[ends[spaces[some]]] = ord(" ")
            openings, closings = starts[firsts[:-1]], ends[firsts[1:] - 1]
            texts += CellColumn(codes.tobytes(), openings, closings - openings)[:]
            # The bytes from 128 to 191 continue a character.
            continuing = np.searchsorted(ends, np.flatnonzero(codes.view(np.int8) < -64), "right")
            surplus = np.bincount(continuing, minlength=len(ends)).cumsum()
            ends -= surplus
            starts[1:] -= surplus[:-1]
            origins = np.repeat(starts[firsts[:-1]], np.diff(firsts))
            edges[:, some] = starts - origins, ends - origins
        return texts, edges


def tally(cells: Sequence[str]) -> Counter[str]:
    """How often each cell occurs."""
    return cells.counts if isinstance(cells, CellColumn) else Counter(cells)


class TokenExtents(Sequence[Extent]):
    """Stands for the tuple of one sentence's tokens, and makes it when it is first needed."""

    __slots__ = ("_edges", "_first", "_made", "_stop")

    def __init__(self, edges: NDArray[np.int32], first: int, stop: int) -> None:
        """`edges` has the starts and the ends of all the file's tokens."""
        self._edges, self._first, self._stop = edges, first, stop
        self._made: tuple[Extent, ...] = ()

    def _tuple(self) -> tuple[Extent, ...]:
        if not self._made:
            self._made = tuple(zip(*self._edges[:, self._first : self._stop].tolist(), strict=True))
        return self._made

    def __len__(self) -> int:
        return self._stop - self._first

    def __getitem__(self, index: Any) -> Any:
        return self._tuple()[index]

    def __iter__(self) -> Iterator[Extent]:
        return iter(self._tuple())

    def __eq__(self, other: object) -> bool:
        return self._tuple() == other

    def __hash__(self) -> int:
        return hash(self._tuple())

    def __repr__(self) -> str:
        return repr(self._tuple())

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self._tuple(),)
