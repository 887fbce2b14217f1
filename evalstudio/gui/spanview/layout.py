"""One chunk as lines of shaped text, with the marks of each line packed into lanes beneath it."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache, partial

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFont, QFontInfo, QFontMetricsF, QPainter, QTextLayout, QTextLine, QTextOption

from evalstudio.core.text.direction import runs_right_to_left
from evalstudio.core.text.offsets import Utf16
from evalstudio.core.text.tokens import Graphemes, has_right_to_left
from evalstudio.gui.spanview.arc_layout import ArcPart, arc_parts
from evalstudio.gui.spanview.arcs import ArcAnchor
from evalstudio.gui.spanview.chunks import Chunk
from evalstudio.gui.spanview.marks import Mark, Pieces, inner_first

Box = tuple[float, float]
"""A left and a right edge, in pixels from the left of the column."""

# Qt drops a leading byte order mark and cannot hold half a character. Each stand-in is one unit long too.
_UNSHOWABLE = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff\ufeff\ufffc\ufffe]")


def _shaped(font: QFont, text: str) -> tuple[QTextLayout, QTextLine]:
    """The line lasts only as long as its layout."""
    layout, option = QTextLayout(text, font), QTextOption()
    option.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute)
    option.setTextDirection(Qt.LayoutDirection.LayoutDirectionAuto)
    layout.setTextOption(option)
    layout.setCacheEnabled(True)
    layout.beginLayout()
    line = layout.createLine()
    layout.endLayout()
    return layout, line


class Typeface:
    """The fonts at one zoom, and every distance that follows from them."""

    def __init__(self, font: QFont, spare_lane: bool = True) -> None:
        self.font = QFont(font)
        self.spare_lane = spare_lane
        """Whether each line keeps a lane free, so that its first mark moves nothing."""
        self.em = QFontInfo(font).pixelSize()
        self.caption_font = QFont(font)
        self.caption_font.setPixelSize(max(10, round(self.em * 0.6)))
        self.caption_font.setWeight(QFont.Weight.DemiBold)
        self.caption_metrics = QFontMetricsF(self.caption_font)
        self.padding = round(self.em * 0.2)
        self.tag_height = round(self.caption_font.pixelSize() * 1.2) + 2
        self.lane_height = self.tag_height + 2
        self.arc_gap = round(self.em * 0.3) + 2
        """Room for arrowheads, between the marks and the arcs."""
        self.line_gap = round(self.em * 0.35)
        self.paragraph_gap = round(self.em * 0.4)
        metrics = QFontMetricsF(font)
        self.line_height = round(metrics.height()) + spare_lane * self.lane_height + self.line_gap
        self.character_width = metrics.horizontalAdvance("the same line") / 13
        self._shaped = lru_cache(256)(partial(_shaped, self.caption_font))

    def draw_caption(self, painter: QPainter, left: float, baseline: float, text: str) -> None:
        """As `drawText`, but a caption is shaped only once."""
        _, line = self._shaped(text)
        line.draw(painter, QPointF(left, baseline - line.ascent()))

    def caption(self, text: str, room: float) -> tuple[str, float]:
        """A caption on one line, shortened if it is far wider than its mark, and the width of its tag."""
        text = " ".join(text.split())
        width = self.caption_metrics.horizontalAdvance(text)
        room = max(room - 2 * self.padding, 12 * self.em)
        if width > room:
            text, width = self.caption_metrics.elidedText(text, Qt.TextElideMode.ElideRight, room), room
        return text, (width + 2 * self.padding if text else 0)


@dataclass(slots=True)
class Tag:
    """The part of a mark that lies on one line."""

    mark: Mark
    boxes: list[Box]
    caption: str
    caption_box: Box
    reach: Box
    """The part of its lane that the boxes and the caption take together."""
    lane: int
    innermost: bool


@dataclass(slots=True)
class TextLine:
    shaped: QTextLine
    start: int
    end: int
    text_height: float
    top: float = 0.0
    height: float = 0.0
    tags: list[Tag] = field(default_factory=list)
    anchors: list[ArcAnchor] = field(default_factory=list)
    arcs: list[ArcPart] = field(default_factory=list)
    arcs_top: float = 0.0
    """Where the arcs' lanes begin, from the top of the line."""


class ChunkLayout:
    """Takes and gives offsets in the whole text, in code points."""

    def __init__(
        self, text: str, chunk: Chunk, typeface: Typeface, width: float, right_to_left: bool | None
    ) -> None:
        self._text = text
        self.chunk = chunk
        self.typeface = typeface
        self.width = width
        self.right_to_left = (
            runs_right_to_left(text, *chunk.paragraph) if right_to_left is None else right_to_left
        )
        self.height = 0.0
        shown = _UNSHOWABLE.sub(
            lambda match: "\u2060" if match[0] == "\ufeff" else "\ufffd", text[chunk.start : chunk.end]
        )
        self._mixed = self.right_to_left or has_right_to_left(shown)
        self._units = Utf16(shown)
        self._graphemes = Graphemes(shown)
        self._layout = QTextLayout(shown, typeface.font)
        self._layout.setCacheEnabled(True)
        self.lines = self._break_lines()
        self._starts = [line.start for line in self.lines]
        self._boxes: dict[Pieces, dict[int, list[Box]]] = {}

    def _break_lines(self) -> list[TextLine]:
        side = Qt.AlignmentFlag.AlignRight if self.right_to_left else Qt.AlignmentFlag.AlignLeft
        option = QTextOption(side | Qt.AlignmentFlag.AlignAbsolute)
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        option.setTextDirection(
            Qt.LayoutDirection.RightToLeft if self.right_to_left else Qt.LayoutDirection.LeftToRight
        )
        option.setTabStopDistance(2 * self.typeface.em)
        self._layout.setTextOption(option)
        lines = []
        self._layout.beginLayout()
        while (shaped := self._layout.createLine()).isValid():
            shaped.setLineWidth(self.width)
            start = shaped.textStart()
            end = start + shaped.textLength()
            lines.append(TextLine(shaped, self._point(start), self._point(end), round(shaped.height())))
        self._layout.endLayout()
        return lines

    def _point(self, unit: int) -> int:
        return self.chunk.start + self._units.to_points(unit)

    def _unit(self, point: int) -> int:
        return self._units.to_units(point - self.chunk.start)

    def line_index(self, offset: int) -> int:
        return max(bisect_right(self._starts, offset) - 1, 0)

    def line_at(self, y: float) -> TextLine:
        return next((line for line in self.lines if y < line.top + line.height), self.lines[-1])

    def offset_at(self, line: TextLine, x: float, on_character: bool = False) -> int:
        """The nearest place between characters, or the start of the character that is there."""
        position = QTextLine.CursorPosition
        mode = position.CursorOnCharacter if on_character else position.CursorBetweenCharacters
        shaped = line.shaped
        ink = shaped.naturalTextRect()
        if not ink.left() <= x <= ink.right():
            # Qt answers with the outermost word, which in mixed direction may be far from the line's end.
            at_start = (x < ink.left()) != self.right_to_left
            return line.start if at_start else max(line.end - on_character, line.start)
        offset = self._point(shaped.xToCursor(x, mode))
        if not self._mixed:
            return offset
        # Where directions meet, Qt can name a character on the far side of a run: go by the boxes.
        base = self.chunk.start
        graphemes = self._graphemes.within(line.start - base, line.end - base)
        extents = [(base + start, base + end) for start, end in graphemes]
        for start, end in sorted(extents, key=lambda extent: abs(extent[0] - offset)):
            for left, right in self.line_boxes(line, start, end):
                if left <= x < right:
                    leading = abs(self.edge_x(line, start, leading=True) - x) <= (right - left) / 2
                    return start if on_character or leading else end
        return offset

    def x(self, line: TextLine, offset: int) -> float:
        return float(line.shaped.cursorToX(self._unit(offset))[0])  # type: ignore[index]

    def edge_x(self, line: TextLine, offset: int, leading: bool) -> float:
        """One side of a character. Where directions meet, an offset alone could mean two places."""
        if not self._mixed:
            return self.x(line, offset + (not leading))
        start, end = self._graphemes.after(offset - self.chunk.start) or (0, 0)
        boxes = self.line_boxes(line, self.chunk.start + start, self.chunk.start + end)
        left, right = (boxes[0][0], boxes[-1][1]) if boxes else (self.x(line, offset),) * 2
        first = self._units.to_units(start)
        runs = line.shaped.glyphRuns(first, self._units.to_units(end) - first)
        return right if leading == any(run.isRightToLeft() for run in runs) else left

    def line_boxes(self, line: TextLine, start: int, end: int) -> list[Box]:
        """Where the characters of an extent lie on a line. In mixed direction they may lie apart."""
        start, end = max(start, line.start), min(end, line.end)
        if start >= end:
            return []
        if not self._mixed:
            return [(self.x(line, start), self.x(line, end))]
        first = self._unit(start)
        rects = [run.boundingRect() for run in line.shaped.glyphRuns(first, self._unit(end) - first)]
        boxes: list[Box] = []
        for left, right in sorted((rect.left(), rect.right()) for rect in rects):
            if boxes and left <= boxes[-1][1] + 1.5:
                boxes[-1] = (boxes[-1][0], max(right, boxes[-1][1]))
            else:
                boxes.append((left, right))
        return boxes or [(self.x(line, start),) * 2]

    def boxes(self, pieces: Pieces) -> dict[int, list[Box]]:
        """The boxes of some pieces, from left to right, by the index of their line."""
        if pieces in self._boxes:
            return self._boxes[pieces]
        by_line: dict[int, list[Box]] = {}
        chunk = self.chunk
        for start, end in pieces:
            if max(start, chunk.start) < min(end, chunk.end):
                for index in range(self.line_index(start), self.line_index(end - 1) + 1):
                    by_line.setdefault(index, []).extend(self.line_boxes(self.lines[index], start, end))
            elif chunk.start <= start < chunk.end or start == chunk.end == chunk.paragraph[1] == end:
                index = self.line_index(start)
                by_line.setdefault(index, []).append((self.x(self.lines[index], start),) * 2)
        self._boxes[pieces] = {index: sorted(boxes) for index, boxes in by_line.items() if boxes}
        return self._boxes[pieces]

    def place(self, marks: Iterable[Mark], anchors: Iterable[ArcAnchor] = ()) -> None:
        """Give each mark, and then each arc, a lane on each of its lines. Inner ones lie nearest."""
        marks_on: list[list[Mark]] = [[] for _ in self.lines]
        for mark in sorted(marks, key=inner_first):
            for index in self.boxes(mark.pieces):
                marks_on[index].append(mark)
        anchors_on: list[list[ArcAnchor]] = [[] for _ in self.lines]
        for anchor in anchors:
            if anchor.offset < self.chunk.end or self.chunk.end == self.chunk.paragraph[1]:
                anchors_on[self.line_index(anchor.offset)].append(anchor)
        for index, (line, own, ends) in enumerate(zip(self.lines, marks_on, anchors_on, strict=True)):
            if ends == line.anchors and list(map(id, own)) == [id(tag.mark) for tag in line.tags]:
                continue
            line.tags, line.anchors = [], ends
            for mark in own:
                line.tags.append(self._tag(mark, line, self.boxes(mark.pieces)[index]))
            line.arcs = arc_parts(self, line, ends, self._text) if ends else []
        face = self.typeface
        top = 0.0
        for line in self.lines:
            lanes = max((tag.lane + 1 for tag in line.tags), default=int(face.spare_lane))
            line.top = top
            line.height = line.text_height + lanes * face.lane_height + face.line_gap
            if line.arcs:
                line.arcs_top = line.height - face.line_gap + face.arc_gap
                line.height += face.arc_gap + (1 + max(part.lane for part in line.arcs)) * face.lane_height
            elif line.start == line.end and not line.tags:
                line.height = face.paragraph_gap
            top += line.height
        self.height = top + (face.paragraph_gap if self.chunk.end == self.chunk.paragraph[1] else 0)

    def _tag(self, mark: Mark, line: TextLine, boxes: list[Box]) -> Tag:
        left, right = boxes[0][0], boxes[-1][1]
        continued = "… " if mark.start < line.start and mark.caption else ""
        caption, width = self.typeface.caption(continued + mark.caption, right - left)
        begin = right - width if self.right_to_left else left
        begin = max(min(begin, self.width - width), 0)
        reach = (min(left, begin), max(right, begin + width))
        lane = 0
        taken = set()
        for other in line.tags:
            if other.boxes[0][0] < right - 0.5 and left + 0.5 < other.boxes[-1][1]:
                lane = max(lane, other.lane + 1)
            elif other.reach[0] < reach[1] + 1 and reach[0] < other.reach[1] + 1:
                taken.add(other.lane)
        innermost = lane == 0
        while lane in taken:
            lane += 1
        return Tag(mark, boxes, caption, (begin, begin + width), reach, lane, innermost)
