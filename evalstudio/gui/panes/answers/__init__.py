"""Short answers: the accepted answers beside the systems', and blind judging as for translations."""

from evalstudio.gui.pane import Tab
from evalstudio.gui.panes import translation
from evalstudio.gui.panes.answers.judging import JudgingTab
from evalstudio.gui.panes.answers.pane import AnswersPane

PANE = AnswersPane
TABS = (Tab("judge", "Judge", JudgingTab, icon="scale-balance", order=5, blind=True), *translation.TABS)
