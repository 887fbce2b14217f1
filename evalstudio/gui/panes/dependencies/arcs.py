"""Paints a diagram: the gold's arcs above the words, and the parser's below."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFontMetricsF,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
    QPolygonF,
)

from evalstudio.core.scores import MATCH
from evalstudio.core.text.direction import runs_right_to_left
from evalstudio.gui import theme
from evalstudio.gui.panes.dependencies.diagram import DependencyArc, Diagram
from evalstudio.gui.panes.parsepane import ParseView, draw_centred
from evalstudio.tasks.dependencies import WRONG_RELATION

_MARGIN = 20
_SMALL = 0.68


class ArcView(ParseView):
    """Its parts are the diagram's columns."""

    def __init__(self) -> None:
        super().__init__()
        self.diagram = Diagram()
        self._names: Sequence[str] = ("", "")
        self._edges = [0.0]
        self._mirrored = False
        theme.on_change(self._measure)
        self._measure()

    def show_diagram(self, diagram: Diagram, names: Sequence[str], text: str) -> None:
        self.diagram, self._names = diagram, names
        self._mirrored = runs_right_to_left(text)
        self._measure()

    def _measure(self) -> None:
        big, small = QFontMetricsF(theme.text_font()), QFontMetricsF(theme.text_font(_SMALL))
        self._step = small.height() + 5
        self._band = big.height() / 2 + small.height() + 4
        widths = []
        for column in self.diagram.columns:
            tags = [small.horizontalAdvance(f"≠ {node.word.upos}") for node in column.nodes if node]
            widths.append(max(big.horizontalAdvance(column.node.word.form), *tags) + 10)
        # An arc between neighbours must be wider than its label.
        for arc in (arc for side in self.diagram.arcs for arc in side):
            if arc.head is not None and abs(arc.head - arc.dependent) == 1:
                room = (widths[arc.head] + widths[arc.dependent]) / 2
                widths[arc.dependent] += 2 * max(0, small.horizontalAdvance(arc.label) + 24 - room)
        self._edges = list(accumulate(widths, initial=0.0))
        self._rises = [max((arc.level for arc in side), default=0) * self._step for side in self.diagram.arcs]
        self.setMinimumSize(
            round(self._edges[-1]) + 2 * _MARGIN, round(sum(self._rises) + 2 * self._band) + 2 * _MARGIN
        )
        self.update()

    @property
    def _middle(self) -> float:
        return (self.height() + self._rises[0] - self._rises[1]) / 2

    def centre(self, part: int) -> QPointF:
        along = (sum(self._edges[part : part + 2]) - self._edges[-1]) / 2
        return QPointF(self.width() / 2 + (-along if self._mirrored else along), self._middle)

    def describe(self, part: int) -> str:
        return self.diagram.columns[part].describe(self._names)

    def part_at(self, point: QPointF) -> int | None:
        along = (point.x() - self.width() / 2) * (-1 if self._mirrored else 1) + self._edges[-1] / 2
        return bisect_right(self._edges, along) - 1 if 0 <= along < self._edges[-1] else None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), theme.colours().surface)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index in range(len(self.diagram.columns)):
                self._paint_word(painter, index)
            # Labels last, so that no line crosses one.
            labels = [
                (self._paint_arc(painter, arc, side), arc)
                for side in (0, 1)
                for arc in self.diagram.arcs[side]
            ]
            for place, arc in labels:
                draw_centred(painter, place, arc.label, theme.text_font(_SMALL), self._ink(arc), backed=True)

    def _paint_word(self, painter: QPainter, index: int) -> None:
        colours, column, centre = theme.colours(), self.diagram.columns[index], self.centre(index)
        if index == self.current:
            width = self._edges[index + 1] - self._edges[index]
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colours.accent_soft)
            painter.drawRoundedRect(
                QRectF(centre.x() - width / 2, centre.y() - self._band, width, 2 * self._band), 6, 6
            )
        lone = column.verdict != MATCH and None in column.nodes
        draw_centred(
            painter, centre, column.node.word.form, theme.text_font(), colours.bad if lone else colours.text
        )
        for side, node in enumerate(column.nodes):
            if node:
                wrong = side == 1 and bool(column.wrong)
                place = centre + QPointF(0, (2 * side - 1) * (self._band - self._step / 2))
                tag = f"≠ {node.word.upos}" if wrong else node.word.upos
                draw_centred(
                    painter, place, tag, theme.text_font(_SMALL), colours.warning if wrong else colours.muted
                )

    def _ink(self, arc: DependencyArc) -> QColor:
        colours = theme.colours()
        if arc.verdict == MATCH:
            return colours.accent if arc.dependent == self.current else colours.muted
        if arc in self.diagram.arcs[0]:
            return colours.good
        return colours.warning if arc.verdict == WRONG_RELATION else colours.bad

    def _paint_arc(self, painter: QPainter, arc: DependencyArc, side: int) -> QPointF:
        """Returns the place for its label."""
        outwards, end = 2 * side - 1, self.centre(arc.dependent).x()
        base = self._middle + outwards * self._band
        top = base + outwards * arc.level * self._step
        path, label = QPainterPath(QPointF(end, base + outwards * 5)), QPointF(end, top)
        if arc.head is None:
            path.lineTo(label)
        else:
            towards = 1 if self.centre(arc.head).x() > end else -1
            start, bend = self.centre(arc.head).x() - towards * 6, 7
            path.lineTo(end, top - outwards * bend)
            path.quadTo(end, top, end + towards * bend, top)
            path.lineTo(start - towards * bend, top)
            path.quadTo(start, top, start, top - outwards * bend)
            path.lineTo(start, base)
            # Near its word, or a long arc's label would be out of sight.
            label.setX(end + towards * min(abs(start - end) / 2, 3 * self._step))
        ink = self._ink(arc)
        pen = QPen(ink, 2.4 if arc.dependent == self.current else 1.1 if arc.verdict == MATCH else 1.7)
        if side == 1 and arc.verdict not in (MATCH, WRONG_RELATION):
            pen.setStyle(Qt.PenStyle.DashLine)
        painter.strokePath(path, pen)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(ink)
        back = base + outwards * 7
        painter.drawPolygon(
            QPolygonF([QPointF(end, base), QPointF(end - 3.5, back), QPointF(end + 3.5, back)])
        )
        return label
