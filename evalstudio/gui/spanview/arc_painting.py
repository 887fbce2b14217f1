"""Draws the arcs in sight. An arrowhead shows the target, and each style has a line of its own."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen

from evalstudio.gui.spanview.arc_layout import ArcPart, Stem
from evalstudio.gui.spanview.arcs import Arc
from evalstudio.gui.spanview.marks import Style
from evalstudio.gui.spanview.page import VisibleLine
from evalstudio.gui.spanview.painting import Emphasis, shade

_CORNER = 5
_TRACK_GAP = 6
_LINES = {
    Style.DASHED: Qt.PenStyle.DashLine,
    Style.SUGGESTED: Qt.PenStyle.DotLine,
    Style.STRUCK: Qt.PenStyle.DotLine,
}

_Placed = tuple[VisibleLine, ArcPart]


class ArcPainter:
    """`paint_lines` comes before the rows are painted, so that stems pass behind the marks' captions."""

    def __init__(
        self, painter: QPainter, rows: Sequence[VisibleLine], emphasis: Emphasis, margin: float, height: float
    ) -> None:
        self._painter = painter
        self._emphasis = emphasis
        self._height = height
        parts: dict[Arc, list[_Placed]] = defaultdict(list)
        for row in rows:
            for part in row.line.arcs:
                parts[part.arc].append((row, part))
        self._raised = set(filter(emphasis.raises, parts))
        self._parts = dict(sorted(parts.items(), key=lambda entry: entry[0] in self._raised))
        self._tracks = self._margin_tracks(margin)

    def _heights(self, arc: Arc) -> tuple[float, float]:
        """Where an arc enters the margin and where it leaves it. An end out of sight lies beyond an edge."""
        (row, part), *others = self._parts[arc]
        if others:
            return row.arc_middle(part), others[0][0].arc_middle(others[0][1])
        below = (part.side > 0) == part.stems[0].is_source
        return row.arc_middle(part), 2 * self._height if below else -self._height

    def _margin_tracks(self, margin: float) -> dict[Arc, float]:
        """The place of each arc's upright stroke in a margin. Short ones lie nearer to the text."""
        places = {}
        for side in (-1, 1):
            extents = {
                arc: sorted(self._heights(arc)) for arc, on in self._parts.items() if on[0][1].side == side
            }
            tracks: dict[Arc, int] = {}
            for arc, (top, bottom) in sorted(extents.items(), key=lambda e: (e[1][1] - e[1][0], e[1][0])):
                taken = {
                    n
                    for other, n in tracks.items()
                    if extents[other][0] <= bottom and top <= extents[other][1]
                }
                tracks[arc] = next(track for track in count() if track not in taken)
            gap = min(_TRACK_GAP, (margin - 10) / max([1, *tracks.values()]))
            for arc, track in tracks.items():
                edge = self._parts[arc][0][0].layout.width if side > 0 else 0
                places[arc] = round(edge + side * (7 + track * gap)) + 0.5
        return places

    def _opacity(self, arc: Arc) -> float:
        if arc in self._raised:
            return 1.0
        faint = arc.style in (Style.DIMMED, Style.STRUCK) or self._emphasis.hints
        return 0.35 if faint else 0.5 if self._emphasis.current_arc else 0.85

    def paint_lines(self) -> None:
        painter = self._painter
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for arc, placed in self._parts.items():
            (row, part), (last_row, last) = placed[0], placed[-1]
            start = _tip(row, part.stems[0])
            points = [start, QPointF(start.x(), row.arc_middle(part))]
            if part.side:
                points += [QPointF(self._tracks[arc], y) for y in self._heights(arc)]
            if not part.side or len(placed) > 1:
                end = _tip(last_row, last.stems[-1])
                points += [QPointF(end.x(), last_row.arc_middle(last)), end]
            pen = QPen(shade(arc.colour, self._opacity(arc)), 2.2 if arc in self._raised else 1.2)
            pen.setStyle(_LINES.get(arc.style, Qt.PenStyle.SolidLine))
            pen.setCapStyle(Qt.PenCapStyle.FlatCap)
            painter.setPen(pen)
            painter.drawPath(_rounded(points))

    def paint_captions(self, is_exposed: Callable[[VisibleLine], bool]) -> None:
        for placed in self._parts.values():
            for row, part in (each for each in placed if is_exposed(each[0])):
                for stem in part.stems:
                    self._paint_end(part.arc, _tip(row, stem), part.arc.directed and not stem.is_source)
                self._paint_caption(row, part)

    def _paint_end(self, arc: Arc, tip: QPointF, arrowhead: bool) -> None:
        painter = self._painter
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(shade(arc.colour, min(self._opacity(arc) * 1.3, 1.0)))
        if arrowhead:
            painter.drawPolygon([tip + QPointF(0, -1), tip + QPointF(-4, 6.5), tip + QPointF(4, 6.5)])
        else:
            painter.drawEllipse(tip, 2, 2)

    def _paint_caption(self, row: VisibleLine, part: ArcPart) -> None:
        if not part.caption:
            return
        painter, face, arc = self._painter, row.layout.typeface, part.arc
        left, right = round(part.caption_box[0]), round(part.caption_box[1])
        middle, current = row.arc_middle(part), arc is self._emphasis.current_arc
        rect = QRectF(left + 0.5, middle - face.tag_height // 2, right - left, face.tag_height // 2 * 2)
        opacity, radius = self._opacity(arc), rect.height() / 2
        line = _LINES.get(arc.style, Qt.PenStyle.SolidLine)
        painter.setPen(
            QPen(shade("text", 0.9), 1.5) if current else QPen(shade(arc.colour, opacity), 1, line)
        )
        for brush in (painter.background(), shade(arc.colour, 0.25 if arc in self._raised else 0.0)):
            painter.setBrush(brush)
            painter.drawRoundedRect(rect, radius, radius)
        painter.setPen(shade("text", min(opacity + 0.2, 1.0)))
        baseline = round(middle + face.caption_metrics.capHeight() / 2)
        face.draw_caption(painter, left + face.padding + 0.5, baseline, part.caption)
        if arc.style is Style.STRUCK:
            painter.drawLine(QLineF(left + 2, middle, right - 2, middle))


def _tip(row: VisibleLine, stem: Stem) -> QPointF:
    """Where a stem meets the lower edge of its mark."""
    return QPointF(
        stem.x, row.y + row.line.text_height + (stem.lane + 1) * row.layout.typeface.lane_height - 2
    )


def _rounded(points: Sequence[QPointF]) -> QPainterPath:
    path = QPainterPath(points[0])
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        path.lineTo(_towards(corner, before))
        path.quadTo(corner, _towards(corner, after))
    path.lineTo(points[-1])
    return path


def _towards(corner: QPointF, other: QPointF) -> QPointF:
    length = (other - corner).manhattanLength()
    return corner + (other - corner) * min(_CORNER / length, 0.5) if length else corner
