"""Blind judging of outputs, and the scores that come of it, for any task that has outputs to judge.

A task's pane package takes `pane.JudgingPane` as its `PANE`, or lists `JUDGE_TAB` among its `TABS`.
"""

from PySide6.QtWidgets import QWidget

from evalstudio.gui.dashboard import has_scores
from evalstudio.gui.pane import Tab
from evalstudio.gui.session import Session


def _judging_tab(session: Session) -> QWidget:
    from evalstudio.gui.judging.pane import JudgingTab

    return JudgingTab(session)


def _human_scores(session: Session) -> QWidget:
    from evalstudio.gui.judging.scores import HumanDashboard

    return HumanDashboard(session)


JUDGE_TAB = Tab("judge", "Judge", _judging_tab, icon="scale-balance", order=5, blind=True)
HUMAN_SCORES_TAB = Tab("human", "Human scores", _human_scores, icon="podium", applies=has_scores, order=20)
