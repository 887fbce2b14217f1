"""The row of tabs above the page, which gives up icons and then titles rather than scroll."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QResizeEvent
from PySide6.QtWidgets import QTabBar

from evalstudio.gui import theme
from evalstudio.gui.pane import Tab
from evalstudio.gui.widgets import tooltip

_WITH_ICONS = 5
"""More fit between the sides on a laptop only as words."""
_AS_NARROW_AS_AN_ICON = 5
"""Characters."""


class PageTabs(QTabBar):
    def __init__(self) -> None:
        super().__init__(expanding=False)
        self._tabs: Sequence[Tab] = ()
        self._full_width = 0
        self.setAccessibleName("Pages")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setIconSize(QSize(17, 17))
        self.currentChanged.connect(self._fit)

    def show_tabs(self, tabs: Sequence[Tab], keys: Sequence[str], current: int) -> None:
        """It sends no signal. The first tabs have the `keys`."""
        self.blockSignals(True)
        while self.count():
            self.removeTab(0)
        for index, tab in enumerate(tabs):
            self.addTab(theme.icon(tab.icon) if len(tabs) <= _WITH_ICONS else QIcon(), tab.title)
            self.setAccessibleTabName(index, tab.title)
            key = keys[index] if index < len(keys) else ""
            self.setTabToolTip(index, tooltip(f"{tab.title} ({key})" if key else tab.title))
        self.setCurrentIndex(current)
        self.blockSignals(False)
        self._tabs, self._full_width = tabs, super().sizeHint().width()
        self.updateGeometry()
        self._fit()

    def sizeHint(self) -> QSize:
        return super().sizeHint().expandedTo(QSize(self._full_width, 0))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
        super().resizeEvent(event)

    def _fit(self) -> None:
        """Icons go first. Then, from the last, tabs other than the current one become icons until all fit."""
        for with_icons in (True, False) if len(self._tabs) <= _WITH_ICONS else (False,):
            for index, tab in enumerate(self._tabs):
                self.setTabText(index, tab.title)
                self.setTabIcon(index, theme.icon(tab.icon) if with_icons else QIcon())
            if super().sizeHint().width() <= self.width():
                return
        for index, tab in reversed(list(enumerate(self._tabs))):
            is_short = len(tab.title) <= _AS_NARROW_AS_AN_ICON
            if super().sizeHint().width() > self.width() and not is_short and index != self.currentIndex():
                self.setTabText(index, "")
                self.setTabIcon(index, theme.icon(tab.icon))
