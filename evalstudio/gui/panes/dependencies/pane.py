"""One sentence: its two trees, its scores and its differences."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QListWidget, QScrollArea, QWidget

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.core.datasets import Role
from evalstudio.core.scores import MATCH
from evalstudio.gui import theme
from evalstudio.gui.actions import bind
from evalstudio.gui.pane import Pane
from evalstudio.gui.panes.dependencies.arcs import ArcView
from evalstudio.gui.panes.dependencies.diagram import diagram
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ActionButton, ElidedText, Text, column, row, tooltip
from evalstudio.gui.widgets.rows import Row, RowDelegate, add_row
from evalstudio.metrics.dependencies import DependencyMeasure
from evalstudio.metrics.measure import Case
from evalstudio.tasks.dependencies import WRONG_RELATION

_SHOWN_SCORES = 3
_MOST_SEARCHED = 300
"""How many sentences one key press looks through, since the window waits meanwhile."""


class ParsePane(Pane):
    title = "Trees"
    icon = "file-tree"
    annotates = False
    overlays = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._names = ("", "")
        self._differing: list[int] = []
        self._next_difference = bind(self, "dependencies.difference", self.next_difference)
        self._next_system = bind(self, "dependencies.system", self.next_system)
        self.sentence = Text("", "text", wrap=True, selectable=True)
        self.arcs = ArcView()
        self.area = QScrollArea()
        self.area.setAccessibleName("Trees")
        self.area.setFrameShape(QFrame.Shape.NoFrame)
        self.area.setWidgetResizable(True)
        self.area.setWidget(self.arcs)
        self.legend = ElidedText("", "muted")
        self.details = Text("", "muted", wrap=True, selectable=True)
        bar = theme.styled(QFrame(), "bottom-bar")
        buttons = (
            ActionButton(self._next_difference, "Next difference", "flat"),
            ActionButton(self._next_system, "Next parser", "flat"),
        )
        bar.setLayout(row(self.legend, *buttons, margins=(16, 4, 8, 4), grow=self.legend))
        self.setLayout(
            column(column(self.sentence, margins=(24, 16, 24, 8)), self.area, bar, spacing=0, grow=self.area)
        )
        self.setFocusProxy(self.area)
        self.scores = Text("", "strong", wrap=True)
        self.differences = QListWidget()
        self.differences.setAccessibleName("Differences")
        self.differences.setItemDelegate(RowDelegate(self.differences))
        self.side = QWidget()
        pieces = (Text("This sentence", "heading"), self.scores, self.differences, self.details)
        self.side.setLayout(column(*pieces, margins=10, grow=self.differences))
        self.arcs.clicked.connect(self.choose)
        self.differences.currentRowChanged.connect(self._row_chosen)

    def _layers(self) -> tuple[str, list[str]]:
        """The gold layer, which is the open one if that is gold, and the others."""
        layers = self.session.layers()
        golds = [layer.name for layer in layers if layer.role is Role.GOLD]
        gold = self.session.layer if self.session.layer in golds else next(iter(golds), "")
        return gold, [layer.name for layer in layers if layer.name != gold]

    def _answer(self, layer: str) -> Answer:
        session = self.session
        return (
            session.project.answer(session.dataset_name, layer, session.item.id)
            if layer and session.item
            else NO_ANSWER
        )

    def entered(self) -> None:
        if not self.session.overlay:
            self.next_system()

    def show_item(self) -> None:
        item, (gold_name, others) = self.session.item, self._layers()
        assert item is not None
        name = self.session.overlay if self.session.overlay in others else ""
        gold, answer = self._answer(gold_name), self._answer(name)
        self._names = (gold_name, name)
        self.sentence.setText(item.text)
        self.arcs.show_diagram(diagram(gold, answer), self._names, item.text)
        sides = [
            f"{side}: {layer}." for side, layer in zip(("Above", "Below"), self._names, strict=True) if layer
        ]
        self.legend.setText(" ".join([*sides, "× wrong head, ≠ wrong relation or tag." if name else ""]))
        columns = self.arcs.diagram.columns
        self._differing = [index for index, each in enumerate(columns) if each.differs]
        self.differences.clear()
        for index in self._differing:
            found = columns[index]
            slight = found.verdict in (MATCH, WRONG_RELATION)
            look = ("not-equal-variant", "warning") if slight else ("close", "bad")
            add_row(self.differences, Row(found.node.word.form, found.faults, *look))
        self.details.say(
            "No differences from the gold." * bool(gold.words and answer.words and not self._differing)
        )
        self._show_scores(Case(item, (gold,), answer), name)
        self._next_difference.setEnabled(bool(gold_name and name))
        self._next_system.setEnabled(len(others) > bool(name))
        if columns:
            QTimer.singleShot(0, self, self._scroll)

    def _show_scores(self, case: Case, name: str) -> None:
        self.scores.setToolTip("")
        if not case.gold.words:
            self.scores.setText("There is no gold tree. Import a treebank to compare with.")
        elif not case.answer.words:
            missing = (
                f"{name} has no parse of it." if name else "Choose a parser under Compare, or import one."
            )
            self.scores.setText(missing)
        else:
            measure = DependencyMeasure()
            values, metrics = measure.score(measure.count([case])[0]), measure.metrics[:_SHOWN_SCORES]
            self.scores.setText("   ".join(f"{m.title} {100 * values[m.name]:.0f}" for m in metrics))
            self.scores.setToolTip(tooltip("\n".join(f"{m.title}: {m.description}" for m in metrics)))

    def choose(self, index: int) -> None:
        self.arcs.current = index
        self.arcs.update()
        self.details.say(self.arcs.diagram.columns[index].describe(self._names))
        self.differences.setCurrentRow(self._differing.index(index) if index in self._differing else -1)
        self._scroll()

    def _scroll(self) -> None:
        if self.arcs.diagram.columns:
            centre = self.arcs.centre(self.arcs.current or 0).toPoint()
            self.area.ensureVisible(centre.x(), centre.y(), 200, self.area.height() // 2)

    def _row_chosen(self, position: int) -> None:
        if (
            position >= 0
            and position < len(self._differing)
            and self._differing[position] != self.arcs.current
        ):
            self.choose(self._differing[position])

    def reveal(self, start: int, end: int) -> None:
        words = [each.node.word for each in self.arcs.diagram.columns]
        if near := [
            (abs(word.start - start), abs(word.end - end), index) for index, word in enumerate(words)
        ]:
            self.choose(min(near)[2])

    def next_difference(self) -> None:
        here = -1 if self.arcs.current is None else self.arcs.current
        if later := [index for index in self._differing if index > here]:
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
            gold, answer = (session.project.answer(session.dataset_name, name, item) for name in self._names)
            if any(each.differs for each in diagram(gold, answer).columns):
                break
        session.go_to(item)
        if self._differing:
            self.choose(self._differing[0])
        else:
            session.notify(f"Those {_MOST_SEARCHED} sentences had no difference. Press again to go on.")

    def next_system(self) -> None:
        _, others = self._layers()
        if others:
            here = others.index(self.session.overlay) if self.session.overlay in others else -1
            self.session.set_overlay(others[(here + 1) % len(others)])
