"""Blind judging of systems' texts, and the scores that come of it. Any task that is judged can use both."""

from PySide6.QtWidgets import QWidget

from evalstudio.gui.dashboard import has_scores
from evalstudio.gui.pane import Tab
from evalstudio.gui.panes.translation.pane import JudgingPane
from evalstudio.gui.session import Session


def _human_scores(session: Session) -> QWidget:
    from evalstudio.gui.panes.translation.scores import HumanScores

    return HumanScores(session)


PANE = JudgingPane
TABS = (Tab("human", "Human scores", _human_scores, icon="podium", applies=has_scores, order=20),)
