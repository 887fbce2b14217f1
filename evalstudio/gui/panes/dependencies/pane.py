"""One sentence: its two trees, its scores and its differences."""

from collections.abc import Mapping

from evalstudio.annotations.answers import Answer
from evalstudio.core.items import Item
from evalstudio.core.scores import MATCH, Metric
from evalstudio.gui.panes.dependencies.arcs import ArcView
from evalstudio.gui.panes.dependencies.diagram import diagram
from evalstudio.gui.panes.parsepane import ParsePane
from evalstudio.gui.session import Session
from evalstudio.gui.widgets.rows import ListRow
from evalstudio.metrics.dependencies import DependencyMeasure
from evalstudio.metrics.measure import Case
from evalstudio.tasks.dependencies import WRONG_RELATION

_SHOWN_SCORES = 3


class DependencyPane(ParsePane):
    marks = "× wrong head, ≠ wrong relation or tag."

    def __init__(self, session: Session) -> None:
        super().__init__(session, arcs := ArcView())
        self.arcs = arcs

    def is_parsed(self, answer: Answer) -> bool:
        return bool(answer.words)

    def differ(self, gold: Answer, answer: Answer) -> bool:
        return any(column.differs for column in diagram(gold, answer).columns)

    def draw(self, gold: Answer, answer: Answer) -> Mapping[int, ListRow]:
        self.arcs.show_diagram(diagram(gold, answer), self.names, self.sentence.text())
        rows = {}
        for index, column in enumerate(self.arcs.diagram.columns):
            if column.differs:
                slight = column.verdict in (MATCH, WRONG_RELATION)
                look = ("not-equal-variant", "warning") if slight else ("close", "bad")
                rows[index] = ListRow(column.node.word.form, column.faults, *look)
        return rows

    def score(self, gold: Answer, answer: Answer) -> Mapping[Metric, float]:
        measure = DependencyMeasure()
        values = measure.score(measure.count([Case(Item(""), (gold,), answer)])[0])
        return {metric: float(values[metric.name]) for metric in measure.metrics[:_SHOWN_SCORES]}

    def reveal(self, start: int, end: int) -> None:
        words = [column.node.word for column in self.arcs.diagram.columns]
        if near := [
            (abs(word.start - start), abs(word.end - end), index) for index, word in enumerate(words)
        ]:
            self.choose(min(near)[2])
