"""Paints a diagram: the gold tree above the words, and the parser's hanging below them."""

from collections.abc import Sequence
from itertools import accumulate

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPaintEvent, QPen, QPolygonF

from evalstudio.core.items import Extent
from evalstudio.core.scores import MATCH
from evalstudio.core.text.direction import runs_right_to_left
from evalstudio.gui import theme
from evalstudio.gui.panes.constituency.diagram import GOLD, SYSTEM, UNSCORED, TreeDiagram, TreeNode, abridged
from evalstudio.gui.panes.parsepane import ParseView, draw_centred
from evalstudio.metrics.bracket_matching import CROSSING, MISSED, SPURIOUS, WRONG_LABEL
from evalstudio.tasks.constituency import WRONG_TAG

SIGNS = {MISSED: "− ", SPURIOUS: "+ ", CROSSING: "× ", WRONG_LABEL: "≠ ", WRONG_TAG: "≠ "}

_DIRECTIONS = (Qt.LayoutDirection.LeftToRight, Qt.LayoutDirection.RightToLeft)
_MARGIN = 12
_ROOMY, _TIGHT = 1.1, 0.86
"""The size of the words, as a share of the usual size of text."""
_FARTHEST_LABEL = 70
"""From a node's first child, so that the label of a long phrase is in view at its start."""


def _caption(node: TreeNode) -> str:
    return SIGNS.get(node.verdict, "") + node.label


class TreeView(ParseView):
    """Its parts are the diagram's nodes. A folded phrase is a triangle over its first and last word."""

    def __init__(self) -> None:
        super().__init__()
        self.diagram = TreeDiagram()
        self.folded: list[Extent] = []
        self._names: Sequence[str] = ("", "")
        self._mirrored = False
        self._scale = _ROOMY
        theme.on_change(self._lay_out)
        self._lay_out()

    def show_diagram(self, diagram: TreeDiagram, names: Sequence[str], text: str) -> None:
        self.diagram, self._names = diagram, names
        self._mirrored = runs_right_to_left(text)

    def fit(self, room: QSize, may_fold: bool) -> None:
        """Draw as large and as fully as there is room for. What still does not fit is scrolled to."""
        phrases = self.diagram.agreeing_phrases() if may_fold else []
        for scale, folded in ((_ROOMY, []), (_TIGHT, []), (_TIGHT, phrases)):
            self._scale, self.folded = scale, folded
            self._lay_out()
            if self.minimumWidth() <= room.width() and self.minimumHeight() <= room.height():
                break

    def select(self, part: int) -> None:
        """A folded phrase opens when it is chosen, or if its label differs, when it is chosen again."""
        node = self.diagram.nodes[part]
        if not node.differs or part == self.current:
            start, end = node.extent
            self.folded = [phrase for phrase in self.folded if not phrase[0] <= start < end <= phrase[1]]
            self._lay_out()
        super().select(part)

    def describe(self, part: int) -> str:
        node = self.diagram.nodes[part]
        words = abridged(self.diagram.words_of(node), 5)
        lines = [f"{self._names[node.side]}: {node.label} over “{words}”"]
        if node.counterpart:
            lines.append(f"{self._names[1 - node.side]}: {node.counterpart}")
        meanings = {
            MISSED: "The parser has no such bracket.",
            SPURIOUS: "The gold has no such bracket.",
            CROSSING: "It crosses a bracket of the gold.",
            UNSCORED: "Not scored." if self.diagram.compared else "",
        }
        return "\n".join(filter(None, [*lines, meanings.get(node.verdict)]))

    # Layout. Places run along the sentence from 0, and levels count outwards from the tags.

    def _lay_out(self) -> None:
        big, small = QFontMetricsF(theme.text_font(self._scale)), QFontMetricsF(self._label_font())
        words, nodes = self.diagram.words, self.diagram.nodes
        hidden = {place for start, end in self.folded for place in range(start, end)}
        self._columns = sorted([*self.folded, *((n, n + 1) for n in range(len(words)) if n not in hidden)])
        self._texts = [abridged(words[start:end], 1) for start, end in self._columns]
        self._column_of = [
            index for index, (start, end) in enumerate(self._columns) for _ in range(start, end)
        ]
        widths = [big.horizontalAdvance(text) + (20 if self._scale == _ROOMY else 10) for text in self._texts]
        self._shown = [
            node
            for node in nodes
            if node.extent in self.folded or len(self._reach(node)) > 1 or node.extent[0] not in hidden
        ]
        self._label_widths = {
            node: small.horizontalAdvance(_caption(node)) + (12 if node.differs else 6)
            for node in self._shown
        }
        for node in self._shown:
            if len(reach := self._reach(node)) == 1:
                widths[reach[0]] = max(widths[reach[0]], self._label_widths[node] + 4)
        self._edges = list(accumulate(widths, initial=0.0))
        self._places: dict[TreeNode, float] = {}
        self._levels: dict[TreeNode, int] = {}
        for node in reversed(self._shown):
            children = [child for child in node.children if child in self._places]
            places = [self._places[child] for child in children] or [self._middle_of(self._reach(node)[0])]
            self._places[node] = min((places[0] + places[-1]) / 2, places[0] + _FARTHEST_LABEL)
            self._levels[node] = max(
                (self._levels[child] + 1 for child in children), default=bool(node.children)
            )
        self._line, self._band = small.height(), big.height() / 2 + small.height() / 2 + 2
        self._rises = [
            max((n for node, n in self._levels.items() if node.side == side), default=0)
            for side in (GOLD, SYSTEM)
        ]
        self._fixed_height = 2 * (self._band + _MARGIN) + self._line
        self.setMinimumSize(
            round(self._edges[-1]) + 2 * _MARGIN,
            round(self._fixed_height + sum(self._rises) * (self._line + 3)),
        )
        self.update()

    def _label_font(self) -> QFont:
        return theme.text_font(0.78 * self._scale)

    def _reach(self, node: TreeNode) -> range:
        """The columns under a node."""
        return range(self._column_of[node.extent[0]], self._column_of[node.extent[1] - 1] + 1)

    def _middle_of(self, column: int) -> float:
        return (self._edges[column] + self._edges[column + 1]) / 2

    @property
    def _step(self) -> float:
        """From one level to the next: more where there is room."""
        return min((self.height() - self._fixed_height) / max(sum(self._rises), 1), 2.2 * self._line)

    def _point(self, place: float, outwards: float = 0, side: int = GOLD) -> QPointF:
        along = (place - self._edges[-1] / 2) * (-1 if self._mirrored else 1)
        words = (self.height() + (self._rises[GOLD] - self._rises[SYSTEM]) * self._step) / 2
        return QPointF(self.width() / 2 + along, words + (outwards if side == SYSTEM else -outwards))

    def label_box(self, node: TreeNode) -> QRectF:
        box = QRectF(0, 0, self._label_widths[node], self._line)
        box.moveCenter(
            self._point(self._places[node], self._band + self._levels[node] * self._step, node.side)
        )
        return box

    def centre(self, part: int) -> QPointF:
        nodes = self.diagram.nodes
        if self.current is None or nodes[part] not in self._places:
            return self._point(0)
        label = self.label_box(nodes[part]).center()
        # Halfway to the words, so that both are in view, unless the label is very far from them.
        return label + QPointF(0, max(-180, min(180, (self._point(0).y() - label.y()) / 2)))

    def part_at(self, point: QPointF) -> int | None:
        """A label, or else the innermost node over the word that is pointed at."""
        hits = [node for node in self._shown if self.label_box(node).adjusted(-2, -2, 2, 2).contains(point)]
        hits = hits or [
            node
            for node in self._shown
            if self._levels[node] == bool(node.children)
            and self._words_box(node).contains(point)
            and len(self._reach(node)) == 1
        ]
        return self.diagram.nodes.index(hits[0]) if hits else None

    def _words_box(self, node: TreeNode) -> QRectF:
        reach, half = self._reach(node), self._band - self._line / 2
        return QRectF(
            self._point(self._edges[reach[0]], half), self._point(self._edges[reach[-1] + 1], -half)
        ).normalized()

    # Painting

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours()
        chosen = None if self.current is None else self.diagram.nodes[self.current]
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), colours.surface)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if chosen:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(colours.accent_soft)
                painter.drawRoundedRect(self._words_box(chosen), 5, 5)
            painter.setLayoutDirection(_DIRECTIONS[self._mirrored])
            for column, text in enumerate(self._texts):
                draw_centred(
                    painter,
                    self._point(self._middle_of(column)),
                    text,
                    theme.text_font(self._scale),
                    colours.text,
                )
            painter.setLayoutDirection(_DIRECTIONS[False])
            for node in self._shown:
                self._paint_branches(painter, node, node is chosen)
            # Labels last, so that no line crosses one.
            for node in self._shown:
                self._paint_label(painter, node, node is chosen)

    def _paint_branches(self, painter: QPainter, node: TreeNode, chosen: bool) -> None:
        colours, level = theme.colours(), self.label_box(node).center()
        ink = _ink(node) if node.differs else colours.accent if chosen else colours.faint
        pen = QPen(ink, 2.4 if chosen else 1.7 if node.differs else 1)
        path = QPainterPath()
        children = [self.label_box(child).center() for child in node.children if child in self._places]
        for child in children:
            path.moveTo(child)
            path.lineTo(child.x(), level.y())
        if children:
            path.moveTo(children[0].x(), level.y())
            path.lineTo(children[-1].x(), level.y())
        elif node.children:
            column, base = self._reach(node)[0], self._band - self._line / 2
            corners = [self._point(self._edges[column + n] + 5 - 10 * n, base, node.side) for n in (0, 1)]
            tip = level + QPointF(0, self._line / 2 * (1 if node.side == GOLD else -1))
            path.addPolygon(QPolygonF([tip, *corners, tip]))
        painter.strokePath(path, pen)

    def _paint_label(self, painter: QPainter, node: TreeNode, chosen: bool) -> None:
        colours, box, font = theme.colours(), self.label_box(node), self._label_font()
        ink = _ink(node, self.diagram.compared)
        if chosen:
            font.setWeight(QFont.Weight.DemiBold)
        painter.setPen(
            QPen(colours.accent, 2) if chosen else QPen(ink, 1) if node.differs else Qt.PenStyle.NoPen
        )
        painter.setBrush(theme.tint(ink, 0.1) if node.differs else colours.surface)
        painter.drawRoundedRect(box, 4, 4)
        font.setItalic(node.verdict == UNSCORED and self.diagram.compared)
        draw_centred(painter, box.center(), _caption(node), font, ink)


def _ink(node: TreeNode, compared: bool = True) -> QColor:
    colours = theme.colours()
    if node.differs:
        return colours.warning if node.counterpart else colours.good if node.side == GOLD else colours.bad
    return colours.text if node.children and (node.verdict == MATCH or not compared) else colours.muted
