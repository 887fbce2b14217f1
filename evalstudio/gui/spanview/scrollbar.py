"""A scroll bar that shows where things lie in the whole text."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QScrollBar

from evalstudio.gui.spanview.marks import Colour
from evalstudio.gui.spanview.page import ScrollingText
from evalstudio.gui.spanview.painting import shade


class TickedScrollBar(QScrollBar):
    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self.setAccessibleName("Place in the text")
        self._page: ScrollingText | None = None
        self._offsets: Sequence[int] = ()
        self._colour: Colour = "accent"

    def set_ticks(self, page: ScrollingText, offsets: Sequence[int], colour: Colour) -> None:
        self._page, self._offsets, self._colour = page, offsets, colour
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.maximum():
            return
        super().paintEvent(event)
        if self._page is None or not self._offsets:
            return
        colour = shade(self._colour)
        heights = np.unique((self._page.shares(self._offsets) * (self.height() - 6)).astype(int) // 2 * 2)
        with QPainter(self) as painter:
            for y in heights.tolist():
                painter.fillRect(QRect(1, y + 2, self.width() - 2, 3), colour)
