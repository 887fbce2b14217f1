"""The judging pane as a second tab."""

from evalstudio.gui.pane import Page
from evalstudio.gui.panes.translation.pane import JudgingPane
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import column


class JudgingTab(Page):
    """The pane moves the session along its own queue, so it hears of the session only while in front."""

    guided = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.pane = JudgingPane(session, running_text=False)
        self.side = self.pane.side
        self.setLayout(column(self.pane))
        self.setFocusProxy(self.pane)
        session.item_changed.connect(self._follow)
        session.leaving.connect(self.leaving)

    def entered(self) -> None:
        self.session.set_overlay("")
        self.pane.show_item()
        self.pane.entered()

    def leaving(self) -> None:
        self.pane.leaving()

    def is_judging(self) -> bool:
        return self.pane.is_judging()

    def _follow(self) -> None:
        if self.isVisible():
            self.pane.show_item()
