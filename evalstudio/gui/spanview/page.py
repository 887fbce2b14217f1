"""A text of any length, of which only the part in sight is laid out."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evalstudio.gui.spanview.arc_layout import ArcPart
from evalstudio.gui.spanview.arcs import ArcIndex
from evalstudio.gui.spanview.chunks import cut
from evalstudio.gui.spanview.layout import ChunkLayout, Tag, TextLine, Typeface
from evalstudio.gui.spanview.marks import MarkIndex
from evalstudio.gui.spanview.selection import Edge

_CACHED_LAYOUTS = 400


class Grip(NamedTuple):
    """The handle by which an edge of one of a mark's pieces is dragged."""

    piece: int
    edge: Edge
    x: float


class VisibleLine(NamedTuple):
    """A line and the height at which it is shown."""

    layout: ChunkLayout
    line: TextLine
    y: float

    def lane_top(self, tag: Tag) -> float:
        return self.y + self.line.text_height + tag.lane * self.layout.typeface.lane_height

    def arc_middle(self, part: ArcPart) -> float:
        face = self.layout.typeface
        return round(self.y + self.line.arcs_top + part.lane * face.lane_height) + face.tag_height // 2 + 0.5

    def arc_at(self, x: float, y: float) -> ArcPart | None:
        near = self.layout.typeface.lane_height / 2
        parts = (part for part in self.line.arcs if abs(self.arc_middle(part) - y) <= near)
        return next((part for part in parts if part.reach[0] - 2 <= x <= part.reach[1] + 2), None)

    def grips(self, tag: Tag) -> Iterator[Grip]:
        layout, line = self.layout, self.line
        for index, (start, end) in enumerate(tag.mark.pieces):
            if start < end and line.start <= start < line.end:
                yield Grip(index, Edge.START, layout.edge_x(line, start, leading=True))
            if start < end and line.start < end <= line.end:
                yield Grip(index, Edge.END, layout.edge_x(line, end - 1, leading=False))


class ScrollingText:
    """The scroll position is kept as a chunk and a distance into it.

    So the text does not jump when a chunk above is laid out, and its estimated height is corrected.
    """

    def __init__(
        self, text: str, typeface: Typeface, width: float, height: float, right_to_left: bool | None = None
    ) -> None:
        self.text = text
        self._right_to_left = right_to_left
        self.marks = MarkIndex()
        self.arcs = ArcIndex()
        self.chunks = cut(text)
        self.height = height
        self._starts = [chunk.start for chunk in self.chunks]
        self._lengths = np.array([chunk.end - chunk.start for chunk in self.chunks])
        self._first = 0
        self._depth = 0.0
        self._anchor: int | None = None
        """The offset that was put at the top. It stays there, whatever the width, until the user scrolls."""
        self._shape(typeface, width)

    def _shape(self, typeface: Typeface, width: float) -> None:
        self.typeface = typeface
        self.width = width
        self._layouts: dict[int, ChunkLayout] = {}
        self._placed: set[int] = set()
        lines = np.ceil(self._lengths * typeface.character_width / width)
        self._heights: NDArray[np.float64] = lines * typeface.line_height + typeface.paragraph_gap

    def reshape(self, typeface: Typeface, width: float) -> None:
        """Lay out again, keeping the same words at the top."""
        offset = self.top
        self._shape(typeface, width)
        self.put_at_top(offset)

    @property
    def top(self) -> int:
        """The offset of the first line in sight."""
        if self._anchor is not None:
            return self._anchor
        return self.layout(self._first).line_at(self._depth).start

    def put_at_top(self, offset: int) -> None:
        self._first, self._anchor = self.chunk_index(offset), offset
        self._depth = self.line_of(offset)[1].top

    def line_of(self, offset: int) -> tuple[ChunkLayout, TextLine]:
        layout = self.layout(self.chunk_index(offset))
        return layout, layout.lines[layout.line_index(offset)]

    def chunk_index(self, offset: int) -> int:
        return max(bisect_right(self._starts, offset) - 1, 0)

    def marks_changed(self, start: int, end: int) -> None:
        first, last = self.chunk_index(start - 1), self.chunk_index(end)
        self._placed.difference_update(range(first, last + 1))

    def layout(self, index: int) -> ChunkLayout:
        chunk = self.chunks[index]
        layout = self._layouts.pop(index, None) or ChunkLayout(
            self.text, chunk, self.typeface, self.width, self._right_to_left
        )
        self._layouts[index] = layout
        if len(self._layouts) > _CACHED_LAYOUTS:
            oldest = next(iter(self._layouts))
            del self._layouts[oldest]
            self._placed.discard(oldest)
        if index not in self._placed:
            layout.place(
                self.marks.touching(chunk.start, chunk.end), self.arcs.within(chunk.start, chunk.end)
            )
            self._heights[index] = layout.height
            self._placed.add(index)
        return layout

    @property
    def position(self) -> float:
        return float(self._heights[: self._first].sum()) + self._depth

    @property
    def total_height(self) -> float:
        return float(self._heights.sum())

    def shares(self, offsets: Sequence[int]) -> NDArray[np.float64]:
        """How far down the whole text each offset lies, from 0 to 1."""
        tops = np.concatenate([[0.0], self._heights.cumsum()])
        return np.asarray(np.interp(offsets, [*self._starts, len(self.text) + 1], tops / tops[-1]))

    def scroll_to(self, position: float) -> None:
        if abs(position - self.position) <= 2 * self.height:
            self.scroll_by(position - self.position)
            return
        bottoms = self._heights.cumsum()
        self._first = min(int(bottoms.searchsorted(position, "right")), len(self.chunks) - 1)
        share = 1 - (bottoms[self._first] - position) / self._heights[self._first]
        self._anchor = None
        self._depth = round(float(share) * self.layout(self._first).height)
        self.scroll_by(0)

    def scroll_to_end(self) -> None:
        self._first, self._anchor = len(self.chunks) - 1, None
        self._depth = self.layout(self._first).height
        self.scroll_by(0)

    def scroll_by(self, distance: float) -> None:
        if distance:
            self._anchor = None
        self._advance(distance)
        bottom = -self._depth
        for index in range(self._first, len(self.chunks)):
            bottom += self.layout(index).height
            if bottom >= self.height:
                return
        self._advance(bottom - self.height)

    def _advance(self, distance: float) -> None:
        self._depth += distance
        while self._depth < 0 and self._first > 0:
            self._first -= 1
            self._depth += self.layout(self._first).height
        while self._first + 1 < len(self.chunks) and self._depth >= self.layout(self._first).height:
            self._depth -= self.layout(self._first).height
            self._first += 1
        self._depth = max(self._depth, 0.0)

    def rows(self, margin: float = 0) -> Iterator[VisibleLine]:
        """The lines in sight, and those within a margin below."""
        y = -self._depth
        for index in range(self._first, len(self.chunks)):
            layout = self.layout(index)
            for line in layout.lines:
                if y + line.top >= self.height + margin:
                    return
                if y + line.top + line.height > -margin:
                    yield VisibleLine(layout, line, y + line.top)
            y += layout.height

    def row_at(self, y: float) -> VisibleLine:
        """The line at a height, or the nearest one in sight."""
        rows = list(self.rows(self.typeface.em))
        return next((row for row in reversed(rows) if row.y <= y), rows[0])

    def row_of(self, offset: int) -> VisibleLine | None:
        """The line that holds an offset, if it is in sight."""
        _, line = self.line_of(offset)
        return next((row for row in self.rows() if row.line is line), None)

    def reveal(self, offset: int) -> None:
        """Bring a line into sight with some context. One that is far away comes a third of the way down."""
        _, line = self.line_of(offset)
        context = max(min(self.typeface.line_height, (self.height - line.height) / 2), 0)
        near = next((row for row in self.rows(2 * context) if row.line is line), None)
        lowest = max(self.height - line.height - context, 0)
        y = min(max(near.y, context) if near else self.height // 3, lowest)
        self._first, self._depth, self._anchor = self.chunk_index(offset), line.top, None
        self.scroll_by(-round(y))

    def lines_beyond(self, offset: int, forward: bool) -> Iterator[tuple[ChunkLayout, TextLine]]:
        """The lines after or before the one that holds an offset, nearest first."""
        here = self.chunk_index(offset)
        for index in range(here, len(self.chunks)) if forward else range(here, -1, -1):
            layout = self.layout(index)
            lines = layout.lines
            if index == here:
                position = layout.line_index(offset)
                lines = lines[position + 1 :] if forward else lines[:position]
            for line in lines if forward else reversed(lines):
                yield layout, line
