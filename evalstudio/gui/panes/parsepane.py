"""What panes share that draw a gold parse and a parser's over one sentence, and list their differences."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QHelpEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QFrame, QListWidget, QScrollArea, QToolTip, QWidget

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.core.datasets import Role
from evalstudio.core.scores import Metric
from evalstudio.gui import theme
from evalstudio.gui.actions import bind
from evalstudio.gui.pane import Pane
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ActionButton, ElidedText, Text, column, row, tooltip
from evalstudio.gui.widgets.layout import panel
from evalstudio.gui.widgets.rows import ListRow, RowDelegate, add_row

_MOST_SEARCHED = 300
"""How many sentences one key press looks through, since the window waits meanwhile."""


class ParseView(QWidget):
    """A drawing whose parts can be chosen. They are numbered in the order of the text."""

    clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Trees")
        self.current: int | None = None

    def centre(self, part: int) -> QPointF:
        raise NotImplementedError

    def part_at(self, point: QPointF) -> int | None:
        raise NotImplementedError

    def describe(self, part: int) -> str:
        raise NotImplementedError

    def select(self, part: int) -> None:
        self.current = part
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (part := self.part_at(event.position())) is not None:
            self.clicked.emit(part)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            part = self.part_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), tooltip("" if part is None else self.describe(part)), self)
            return True
        return super().event(event)


def draw_centred(
    painter: QPainter, centre: QPointF, words: str, font: QFont, ink: QColor, backed: bool = False
) -> None:
    metrics = QFontMetricsF(font)
    box = QRectF(0, 0, metrics.horizontalAdvance(words) + 4, metrics.height())
    box.moveCenter(centre)
    if backed:
        painter.fillRect(box, theme.colours().surface)
    painter.setFont(font)
    painter.setPen(ink)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, words)


class ParsePane(Pane):
    """The task's table of keys must have the commands `difference` and `system`."""

    title = "Trees"
    icon = "file-tree"
    annotates = False
    overlays = True
    marks = ""
    """What the signs in the drawing mean."""

    def __init__(self, session: Session, view: ParseView) -> None:
        super().__init__(session)
        self.names = ("", "")
        """Of the gold layer and the parser's. Empty for one that is not shown."""
        self._view = view
        self._differing: list[int] = []
        self._next_difference = bind(self, f"{session.task.name}.difference", self.next_difference)
        self._next_system = bind(self, f"{session.task.name}.system", self.next_system)
        self.sentence = Text("", "text", wrap=True, selectable=True)
        self.area = QScrollArea(widgetResizable=True)
        self.area.setAccessibleName("Trees")
        self.area.setFrameShape(QFrame.Shape.NoFrame)
        self.area.setWidget(view)
        self.legend = ElidedText("", "muted")
        self.details = Text("", "muted", wrap=True, selectable=True)
        buttons = (
            ActionButton(self._next_difference, "Next difference", "flat"),
            ActionButton(self._next_system, "Next parser", "flat"),
        )
        self.buttons = row(self.legend, *buttons, margins=(16, 4, 8, 4), grow=self.legend)
        bar = panel(self.buttons, "bottom-bar")
        self.setLayout(
            column(column(self.sentence, margins=(24, 16, 24, 8)), self.area, bar, spacing=0, grow=self.area)
        )
        self.setFocusProxy(self.area)
        self.scores = Text("", "strong", wrap=True)
        self.differences = QListWidget()
        self.differences.setAccessibleName("Differences")
        self.differences.setItemDelegate(RowDelegate(self.differences))
        pieces = (Text("This sentence", "heading"), self.scores, self.differences, self.details)
        self.side = panel(column(*pieces, margins=10, grow=self.differences))
        view.clicked.connect(self.choose)
        self.differences.currentRowChanged.connect(self._row_chosen)

    def is_parsed(self, answer: Answer) -> bool:
        raise NotImplementedError

    def differ(self, gold: Answer, answer: Answer) -> bool:
        raise NotImplementedError

    def draw(self, gold: Answer, answer: Answer) -> Mapping[int, ListRow]:
        """Show both parses in the view, and return a row for each of its parts that differs."""
        raise NotImplementedError

    def score(self, gold: Answer, answer: Answer) -> Mapping[Metric, float] | str:
        """The main scores of two parses, or why they have none."""
        raise NotImplementedError

    def _layers(self) -> tuple[str, list[str]]:
        """The gold layer, which is the open one if that is gold, and the others."""
        layers = self.session.layers()
        golds = [layer.name for layer in layers if layer.role is Role.GOLD]
        gold = self.session.layer if self.session.layer in golds else next(iter(golds), "")
        return gold, [layer.name for layer in layers if layer.name != gold]

    def _answers(self, item: int) -> Sequence[Answer]:
        project, dataset = self.session.project, self.session.dataset_name
        return [project.answer(dataset, layer, item) if layer else NO_ANSWER for layer in self.names]

    def entered(self) -> None:
        if not self.session.overlay:
            self.next_system()

    def show_item(self) -> None:
        item, (gold_name, others) = self.session.item, self._layers()
        assert item is not None
        name = self.session.overlay if self.session.overlay in others else ""
        self.names = (gold_name, name)
        gold, answer = self._answers(item.id)
        self.sentence.setText(item.text)
        self._view.current = None
        rows = self.draw(gold, answer)
        sides = [
            f"{side}: {layer}." for side, layer in zip(("Above", "Below"), self.names, strict=True) if layer
        ]
        self.legend.setText(" ".join([*sides, self.marks if name else ""]))
        self._differing = list(rows)
        self.differences.clear()
        for difference in rows.values():
            add_row(self.differences, difference)
        self._show_scores(gold, answer)
        self._next_difference.setEnabled(bool(gold_name and name))
        self._next_system.setEnabled(len(others) > bool(name))
        QTimer.singleShot(0, self, self._scroll)

    def _show_scores(self, gold: Answer, answer: Answer) -> None:
        name = self.names[1]
        scores: Mapping[Metric, float] | str
        if not self.is_parsed(gold):
            scores = "There is no gold tree. Import a treebank to compare with."
        elif not self.is_parsed(answer):
            scores = (
                f"{name} has no parse of it." if name else "Choose a parser under Compare, or import one."
            )
        else:
            scores = self.score(gold, answer)
        reason, values = (scores, {}) if isinstance(scores, str) else ("", scores)
        self.scores.setText(
            reason or "   ".join(f"{m.title} {100 * value:.0f}" for m, value in values.items())
        )
        self.scores.setToolTip(tooltip("\n".join(f"{m.title}: {m.description}" for m in values)))
        self.details.say("" if reason or self._differing else "No differences from the gold.")

    def choose(self, part: int) -> None:
        self._view.select(part)
        self.details.say(self._view.describe(part))
        self.differences.setCurrentRow(self._differing.index(part) if part in self._differing else -1)
        self._scroll()

    def _scroll(self) -> None:
        centre = self._view.centre(self._view.current or 0).toPoint()
        self.area.ensureVisible(centre.x(), centre.y(), 200, self.area.height() // 2)

    def _row_chosen(self, position: int) -> None:
        if 0 <= position < len(self._differing) and self._differing[position] != self._view.current:
            self.choose(self._differing[position])

    def next_difference(self) -> None:
        here = -1 if self._view.current is None else self._view.current
        if later := [part for part in self._differing if part > here]:
            self.choose(later[0])
        else:
            self._next_faulty_sentence()

    def _next_faulty_sentence(self) -> None:
        session = self.session
        item = session.item.id if session.item else 0
        for _ in range(_MOST_SEARCHED):
            if (following := session.listing.beside(item, 1)) is None:
                session.notify("No later sentence in the list has a difference.")
                return
            item = following
            if self.differ(*self._answers(item)):
                break
        else:
            session.notify(f"Those {_MOST_SEARCHED} sentences had no difference. Press again to go on.")
        session.go_to(item)
        if self._differing:
            self.choose(self._differing[0])

    def next_system(self) -> None:
        _, others = self._layers()
        if others:
            here = others.index(self.session.overlay) if self.session.overlay in others else -1
            self.session.set_overlay(others[(here + 1) % len(others)])
