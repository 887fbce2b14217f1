"""Draws lines of text, their marks and the selection. Colour never stands alone: each style has a shape."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from evalstudio.gui import theme
from evalstudio.gui.spanview.arcs import Arc
from evalstudio.gui.spanview.layout import Box, Tag, Typeface
from evalstudio.gui.spanview.marks import Colour, Mark, MarkTest, Pieces, Style
from evalstudio.gui.spanview.page import VisibleLine


@dataclass(frozen=True, slots=True)
class _Opacities:
    """From 0 to 1: behind the words, in the lane, behind the caption, of the underline, of the caption."""

    wash: float
    band: float
    tag: float
    rule: float
    caption: float
    outline: Qt.PenStyle | None = None


_OPACITIES = {
    Style.SOLID: _Opacities(0.16, 0.13, 0.30, 1.0, 1.0),
    Style.LIT: _Opacities(0.38, 0.35, 0.55, 1.0, 1.0),
    Style.DIMMED: _Opacities(0.0, 0.04, 0.08, 0.28, 0.5),
    Style.SUGGESTED: _Opacities(0.06, 0.0, 0.0, 0.8, 0.7, Qt.PenStyle.DotLine),
    Style.DASHED: _Opacities(0.0, 0.05, 0.05, 1.0, 1.0, Qt.PenStyle.DashLine),
    Style.STRUCK: _Opacities(0.0, 0.05, 0.05, 1.0, 0.85, Qt.PenStyle.SolidLine),
}


@dataclass(frozen=True, slots=True)
class Emphasis:
    """What is selected, hovered over or highlighted just now."""

    selection: Pieces = ()
    current: Mark | None = None
    hovered: Mark | None = None
    lit: MarkTest | None = None
    matches: Pieces = ()
    focused: bool = True
    current_arc: Arc | None = None
    hovered_arc: Arc | None = None
    offered: MarkTest | None = None
    """While an arc is being made, the marks that it may lead to. The others are dimmed."""
    hints: Mapping[int, str] = field(default_factory=dict)
    """The letters that choose a mark, by its `id()`."""

    def ends_raised_arc(self, mark: Mark) -> bool:
        arc = self.hovered_arc or self.current_arc
        return arc is not None and (arc.source.is_on(mark) or arc.target.is_on(mark))

    def raises(self, arc: Arc) -> bool:
        if arc is self.current_arc or arc is self.hovered_arc or arc.style is Style.LIT:
            return True
        marks = filter(None, (self.current, self.hovered))
        return any(end.is_on(mark) for mark in marks for end in (arc.source, arc.target))

    def appearance(self, row: VisibleLine) -> object:
        """Equal only if a line and the parts of arcs beneath it would be painted alike."""
        line = row.line
        selected = [(start, end) for start, end in self.selection if start <= line.end and line.start <= end]
        raised = [
            (index, tag.mark is self.current, bool(self.selection))
            for index, tag in enumerate(line.tags)
            if tag.mark is self.current or tag.mark is self.hovered
        ]
        arcs = [(part, self.raises(part.arc)) for part in line.arcs]
        return line.tags, arcs, selected, raised, self.lit, self.matches, self.focused, self.offered

    def shared_appearance(self, rows: Sequence[VisibleLine]) -> object:
        """Equal only if what concerns several rows is alike: arcs in the margins, and which stand out."""
        numbers: dict[Arc, int] = {}
        in_margins = [
            (
                numbers.setdefault(part.arc, len(numbers)),
                (row.arc_middle(part), part.side, part.stems[0].is_source),
                (part.arc.colour, part.arc.style, self.raises(part.arc)),
            )
            for row in rows
            for part in row.line.arcs
            if part.side
        ]
        return in_margins, self.current_arc, self.hovered_arc, bool(self.hints)


def shade(colour: Colour, opacity: float = 1.0) -> QColor:
    """A mark's colour in the present theme. It is shared: copy it before changing it."""
    return _themed(colour, opacity, theme.colours().dark)


@lru_cache(maxsize=2048)
def _themed(colour: Colour, opacity: float, dark: bool) -> QColor:
    if isinstance(colour, int):
        themed = theme.label_colour(colour)
    elif colour.startswith("#"):
        themed = theme.label_colour(0, colour)
    else:
        themed = QColor(getattr(theme.colours(), colour, theme.colours().accent))
    themed.setAlphaF(opacity)
    return themed


class RowPainter:
    def __init__(self, painter: QPainter, face: Typeface, emphasis: Emphasis) -> None:
        self._painter = painter
        self._face = face
        self._emphasis = emphasis
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(face.caption_font)

    def paint_marks(self, row: VisibleLine) -> None:
        """Also the selection and the matches. None of these reaches beyond its row."""
        emphasis, line = self._emphasis, row.line
        # The current mark first, so that its handles pass behind the captions of the marks inside it.
        for tag in sorted(line.tags, key=lambda tag: tag.mark is not emphasis.current):
            self._paint_tag(row, tag)
        for extent in emphasis.matches:
            for box in row.layout.line_boxes(line, *extent):
                self._painter.fillRect(self._behind(row, box), shade("warning", 0.3))
        for extent in emphasis.selection:
            for box in row.layout.line_boxes(line, *extent):
                self._frame(self._behind(row, box), "accent", 0.24 if emphasis.focused else 0.12)

    def paint_text(self, row: VisibleLine) -> None:
        self._painter.setPen(shade("text", 1.0))
        row.line.shaped.draw(self._painter, QPointF(0, row.y))

    def paint_dragged(self, mark: Mark, words: str, place: QPointF) -> None:
        """The mark that is being dragged, beside the pointer."""
        caption, width = self._face.caption(f"{mark.caption} {words}", 0)
        rect = QRectF(place.x() + 10, place.y() + 8, width + 6, self._face.tag_height + 6)
        self._painter.fillRect(rect, self._painter.background())
        self._frame(rect, mark.colour, 0.4)
        self._painter.setPen(shade("text", 1.0))
        self._painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, caption)

    def paint_pulled(self, start: QPointF, end: QPointF) -> None:
        """The line from a mark to the pointer, while an arc is being dragged out."""
        self._painter.setPen(QPen(shade("accent"), 2, Qt.PenStyle.DashLine))
        self._painter.drawLine(start, end)
        self._painter.setPen(Qt.PenStyle.NoPen)
        self._painter.setBrush(shade("accent"))
        self._painter.drawEllipse(end, 3.5, 3.5)

    def paint_hints(self, row: VisibleLine) -> None:
        painter, face = self._painter, self._face
        for tag in row.line.tags:
            if letters := self._emphasis.hints.get(id(tag.mark)):
                width = face.caption_metrics.horizontalAdvance(letters) + 2 * face.padding
                rect = QRectF(round(tag.caption_box[0]), row.lane_top(tag), width, face.tag_height + 1)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(shade("text"))
                painter.drawRoundedRect(rect, 3, 3)
                painter.setPen(shade("surface"))
                painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, letters)

    def _behind(self, row: VisibleLine, box: Box) -> QRectF:
        inset = round(self._face.em * 0.08)
        return QRectF(
            round(box[0]), row.y + inset, round(box[1]) - round(box[0]), row.line.text_height - inset
        )

    def _frame(self, rect: QRectF, colour: Colour, opacity: float) -> None:
        self._painter.setPen(QPen(shade(colour, min(opacity * 4, 1.0)), 1))
        self._painter.setBrush(shade(colour, opacity))
        self._painter.drawRoundedRect(rect.adjusted(-1.5, 0.5, 1.5, -0.5), 3, 3)

    def _style(self, mark: Mark) -> Style:
        lit, offered = self._emphasis.lit, self._emphasis.offered
        if offered and mark.style is Style.SOLID:
            return Style.SOLID if offered(mark) or mark is self._emphasis.current else Style.DIMMED
        if lit is None or mark.style is not Style.SOLID:
            return mark.style
        if lit(mark):
            return Style.LIT
        return Style.SOLID if mark is self._emphasis.current else Style.DIMMED

    def _paint_tag(self, row: VisibleLine, tag: Tag) -> None:
        painter, face, mark = self._painter, self._face, tag.mark
        style = self._style(mark)
        look = _OPACITIES[style]
        colour = mark.colour
        current = mark is self._emphasis.current
        raised = current or mark is self._emphasis.hovered or self._emphasis.ends_raised_arc(mark)
        top = row.lane_top(tag)
        wash = look.wash if tag.innermost or style is Style.LIT else look.wash / 3
        wash = max(wash, 0.3) if raised and not self._emphasis.selection else wash
        rule = shade(colour, 1.0 if raised else look.rule)
        for box in tag.boxes:
            behind = self._behind(row, box)
            band = QRectF(behind.left(), top, behind.width(), face.tag_height)
            if not behind.width():
                painter.fillRect(
                    QRectF(QPointF(band.left() - 1, behind.top()), band.bottomLeft() + QPointF(1, 0)), rule
                )
                continue
            if wash:
                painter.fillRect(behind, shade(colour, wash))
            painter.fillRect(band, shade(colour, look.band))
            if look.outline is None:
                painter.fillRect(QRectF(band.left(), top, band.width(), 2), rule)
            else:
                painter.setPen(QPen(rule, 2, look.outline, Qt.PenCapStyle.FlatCap))
                painter.drawLine(QLineF(band.left(), top + 1, band.right(), top + 1))
        for before, after in pairwise(tag.boxes):
            painter.setPen(QPen(rule, 1, Qt.PenStyle.DotLine))
            middle = top + face.tag_height // 2 + 0.5
            painter.drawLine(QLineF(before[1], middle, after[0], middle))
        self._paint_caption(tag, top, colour, style, raised)
        if current:
            self._paint_current(row, tag, top)

    def _paint_caption(self, tag: Tag, top: float, colour: Colour, style: Style, raised: bool) -> None:
        if not tag.caption:
            return
        painter, face, look = self._painter, self._face, _OPACITIES[style]
        left, right = round(tag.caption_box[0]), round(tag.caption_box[1])
        rect = QRectF(left, top + 2, right - left, face.tag_height - 2)
        painter.fillRect(rect, painter.background())
        painter.fillRect(rect, shade(colour, max(look.tag, 0.45) if raised else look.tag))
        if look.outline is not None:
            painter.setPen(QPen(shade(colour, look.rule), 1, look.outline))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(rect.adjusted(0.5, -0.5, -0.5, 0.5))
        painter.setPen(shade("text", 1.0 if raised else look.caption))
        baseline = round(rect.center().y() + face.caption_metrics.capHeight() / 2)
        face.draw_caption(painter, left + face.padding, baseline, tag.caption)
        if style is Style.STRUCK:
            painter.setPen(QPen(shade("text", 0.7), 1))
            middle = round(rect.center().y()) + 0.5
            painter.drawLine(QLineF(left + 2, middle, right - 2, middle))

    def _paint_current(self, row: VisibleLine, tag: Tag, top: float) -> None:
        painter = self._painter
        painter.setPen(QPen(shade("text", 0.9), 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        left, right = round(tag.reach[0]), round(tag.reach[1])
        painter.drawRoundedRect(QRectF(left - 1, top, right - left + 2, self._face.tag_height + 0.5), 2, 2)
        if tag.mark.fixed:
            return
        for grip in row.grips(tag):
            upper = row.y + self._face.em * 0.15
            painter.fillRect(QRectF(round(grip.x) - 1, upper, 2, top - upper), shade("text", 0.9))
            painter.setBrush(shade("text", 1.0))
            painter.drawEllipse(QPointF(round(grip.x), upper), 1.8, 1.8)
