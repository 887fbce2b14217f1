"""The Corpus tab's counts, or why they are not there."""

from collections.abc import Callable, Sequence

from PySide6.QtWidgets import QStackedWidget, QWidget

from evalstudio.core.figures import Block
from evalstudio.core.tables import Table
from evalstudio.gui.plots.blocks import Blocks
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import EmptyState, button


class StatisticsView(QStackedWidget):
    def __init__(self, session: Session, retry: Callable[[], object]) -> None:
        super().__init__()
        self.counts = Table((), ())
        """All that the blocks show, for export."""
        self._retry = button("Try again", retry, "refresh")
        self.blocks, self._empty = Blocks(session, "Statistics"), EmptyState("counter", "", "", self._retry)
        for page in (self._empty, self.blocks):
            self.addWidget(page)

    def show_counts(self, blocks: Sequence[Block], counts: Table) -> None:
        self.counts = counts
        self._turn_to(self.blocks)
        self.blocks.show_blocks(blocks)

    def say(self, title: str, hint: str = "", retry: bool = False) -> None:
        self.counts = Table((), ())
        self._empty.say(title, hint)
        self._retry.setVisible(retry)
        self._turn_to(self._empty)

    def _turn_to(self, page: QWidget) -> None:
        had_focus = self.isAncestorOf(self.window().focusWidget() or self.window())
        self.setCurrentWidget(page)
        self.setFocusProxy(page)
        if had_focus:
            page.setFocus()
