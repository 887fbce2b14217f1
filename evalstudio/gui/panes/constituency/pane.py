"""One sentence: its two constituency trees, its scores and its differing brackets."""

import math
from collections.abc import Mapping

from PySide6.QtCore import QEvent, QObject

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.trees import tree_of
from evalstudio.core.items import Item
from evalstudio.core.scores import MATCH, Metric
from evalstudio.gui.actions import bind
from evalstudio.gui.panes.constituency.diagram import GOLD, abridged, tree_diagram
from evalstudio.gui.panes.constituency.view import TreeView
from evalstudio.gui.panes.parsepane import ParsePane
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ActionButton
from evalstudio.gui.widgets.rows import ListRow
from evalstudio.metrics.bracket_matching import CROSSING, MISSED, SPURIOUS, BracketRules, match_trees
from evalstudio.metrics.constituency import BracketMeasure
from evalstudio.metrics.measure import Case
from evalstudio.tasks.constituency import rules_for, word_extents

_SHOWN_SCORES = 3
_LOOKS = {MISSED: ("minus", "good"), SPURIOUS: ("plus", "bad"), CROSSING: ("close", "bad")}


class ConstituencyPane(ParsePane):
    marks = "− missed, + spurious, × crossing, ≠ label."

    def __init__(self, session: Session) -> None:
        super().__init__(session, trees := TreeView())
        self.trees = trees
        self._fold = bind(self, "constituency.fold", self.toggle_folding)
        self._fold.setCheckable(True)
        self._fold.setChecked(True)
        self._folding = True
        self._drawn_by = BracketRules()
        self.buttons.insertWidget(1, ActionButton(self._fold, "Fold", "flat"))
        self.area.installEventFilter(self)

    @property
    def _rules(self) -> BracketRules:
        return rules_for(self.session.scoring_settings)

    def entered(self) -> None:
        super().entered()
        if self.session.item and self._rules != self._drawn_by:
            self.show_item()

    def is_parsed(self, answer: Answer) -> bool:
        return bool(tree_of(answer.trees).leaves)

    def differ(self, gold: Answer, answer: Answer) -> bool:
        match = match_trees(tree_of(gold.trees), tree_of(answer.trees), self._rules)
        wrong = any(bracket.verdict != MATCH for bracket in (*match.gold, *match.system))
        return self.is_parsed(gold) and bool(wrong or match.failure or match.wrong_tags)

    def draw(self, gold: Answer, answer: Answer) -> Mapping[int, ListRow]:
        self._drawn_by = self._rules
        diagram = tree_diagram(tree_of(gold.trees), tree_of(answer.trees), self._drawn_by)
        self.trees.show_diagram(diagram, self.names, self.sentence.text())
        self.trees.fit(self.area.size(), self._folding)
        rows = {}
        for part, node in enumerate(diagram.nodes):
            # Two labels over the same words are one difference.
            if node.differs and not (node.counterpart and node.side == GOLD):
                what = f"{node.label} for {node.counterpart}" if node.counterpart else node.label
                look = _LOOKS.get(node.verdict, ("not-equal-variant", "warning"))
                rows[part] = ListRow(abridged(diagram.words_of(node), 2), f"{node.verdict}: {what}", *look)
        return rows

    def score(self, gold: Answer, answer: Answer) -> Mapping[Metric, float] | str:
        rules = self._rules
        if match_trees(tree_of(gold.trees), tree_of(answer.trees), rules).failure:
            if rules.skip_failed:
                return "Skipped: once each tree has lost its own punctuation, their words differ."
            return "Its words are not the gold's, so it counts as a failed parse."
        measure = BracketMeasure(rules)
        values = measure.score(measure.count([Case(Item(""), (gold,), answer)])[0])
        scores = {metric: float(values[metric.name]) for metric in measure.metrics[:_SHOWN_SCORES]}
        return "Neither tree has a bracket that counts." if any(map(math.isnan, scores.values())) else scores

    def toggle_folding(self) -> None:
        self._folding = not self._folding
        self._fold.setChecked(self._folding)
        self.show_item()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.trees.fit(self.area.size(), self._folding)
        return False

    def reveal(self, start: int, end: int) -> None:
        diagram = self.trees.diagram
        places = word_extents(diagram.words, self.sentence.text())
        distances = [
            (
                abs(places[node.extent[0]][0] - start)
                + abs(places[node.extent[1] - 1][1] - end)
                - 3 * node.differs,
                -node.side,
                part,
            )
            for part, node in enumerate(diagram.nodes)
        ]
        if distances:
            self.choose(min(distances)[-1])
