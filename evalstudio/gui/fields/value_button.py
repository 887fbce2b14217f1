"""The button for one of a field's values, and a widget that sets such buttons in lines."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from evalstudio.gui import theme
from evalstudio.gui.widgets import tooltip
from evalstudio.gui.widgets.buttons import key_width, paint_key
from evalstudio.gui.widgets.text import draw_line

_GAP = 4


class ValueButton(QAbstractButton):
    """A tick, round for one choice and square for several, then the value, its description and its key."""

    def __init__(self, value: str, description: str, several: bool, height: int) -> None:
        super().__init__()
        self.value, self.description = value, description
        self.key = ""
        self.key_works = True
        self.name_width = 0
        """If not 0, the description is shown, this far after the start of the name."""
        self._several, self._height = several, height
        self._margin = 7 if height < 30 else 11
        self.setCheckable(True)
        self.setAccessibleName(value)
        self.setAccessibleDescription(description)
        self.setToolTip(tooltip("\n".join(filter(None, [value, description]))))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def nextCheckState(self) -> None:
        """It shows what is saved, so a click alone does not tick it."""

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Ignored, or the second click would answer the next item, which the first has just opened."""

    def sizeHint(self) -> QSize:
        name = self.fontMetrics().horizontalAdvance(self.value)
        if self.name_width:
            name = self.name_width + 16 + self.fontMetrics().horizontalAdvance(self.description)
        return QSize(2 * self._margin + 20 + name + self._cap_room(), self._height)

    def _cap_room(self) -> int:
        return key_width(self.font(), self.key) + 6 if self.key else 0

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, chosen, usable = theme.colours(), self.isChecked(), self.isEnabled()
        middle, margin = self.height() / 2, self._margin
        plain = colours.raised if self.underMouse() else colours.surface
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(colours.accent if chosen else colours.border)
            painter.setBrush((colours.accent_soft if chosen else plain) if usable else colours.window)
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
            tick, radius = QRectF(margin + 0.5, middle - 6.5, 13, 13), 3 if self._several else 6.5
            painter.setPen(colours.accent if chosen else colours.faint)
            painter.setBrush(colours.accent if chosen else Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(tick, radius, radius)
            if chosen:
                theme.icon("check-bold", "on_accent").paint(painter, tick.toRect().adjusted(1, 1, -1, -1))
            if self.key:
                width = self._cap_room() - 6
                cap = QRectF(self.width() - width - margin + 2, middle - 9, width, 18)
                paint_key(
                    painter, cap, self.key, colours.text if self.key_works and usable else colours.faint
                )
            room = self.rect().adjusted(margin + 19, 0, -margin - self._cap_room(), 0)
            painter.setPen(colours.text if usable else colours.faint)
            self._draw(painter, room, self.value)
            if self.name_width:
                painter.setPen(colours.muted if usable else colours.faint)
                self._draw(painter, room.adjusted(self.name_width + 12, 0, 0, 0), self.description)

    def _draw(self, painter: QPainter, room: QRect, text: str) -> None:
        text = " ".join(text.split())
        shown = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room.width())
        left = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignAbsolute | Qt.AlignmentFlag.AlignVCenter
        draw_line(painter, room, shown, text, left)


class WrappedButtons(QWidget):
    """Sets buttons side by side for as long as they fit, or each on a line of its own."""

    def __init__(self) -> None:
        super().__init__()
        self._buttons: Sequence[QWidget] = ()
        self._stacked = False
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def arrange(self, buttons: Sequence[QWidget], stacked: bool) -> None:
        for gone in set(self._buttons) - set(buttons):
            gone.hide()
        self._buttons, self._stacked = buttons, stacked
        for button in buttons:
            button.setParent(self)
            button.show()
        self._place()
        self.updateGeometry()

    def heightForWidth(self, width: int) -> int:
        return max((place.bottom() + 1 for place in self._places(width)), default=0)

    def sizeHint(self) -> QSize:
        return QSize(0, self.heightForWidth(self.width()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place()

    def _place(self) -> None:
        for button, place in zip(self._buttons, self._places(self.width()), strict=True):
            button.setGeometry(place)

    def _places(self, width: int) -> list[QRect]:
        places: list[QRect] = []
        x = y = 0
        widest = (
            max((button.sizeHint().width() for button in self._buttons), default=0) if self._stacked else 0
        )
        for button in self._buttons:
            size = button.sizeHint()
            own = min(widest or size.width(), width)
            if x and (self._stacked or x + own > width):
                x, y = 0, y + places[-1].height() + _GAP
            places.append(QRect(x, y, own, size.height()))
            x += own + _GAP
        return places
