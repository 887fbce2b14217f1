"""Buttons and choices."""

from collections.abc import Callable, Iterable, Mapping

from PySide6.QtCore import QEvent, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QButtonGroup,
    QComboBox,
    QDialog,
    QFrame,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyleOptionButton,
    QStyleOptionComboBox,
)

from evalstudio.gui import theme
from evalstudio.gui.actions import Action
from evalstudio.gui.keyguard import ENTER
from evalstudio.gui.widgets.layout import row
from evalstudio.gui.widgets.names import MOST_NAMES, NameCells, elided_among

Options = Mapping[str, str] | Iterable[str]
"""Values with their titles, or values that are their own titles."""


class _Button(QPushButton):
    """Takes the focus only from the keyboard, and then answers to Enter as well as to Space."""

    def __init__(self, title: str, kind: str) -> None:
        super().__init__(title.replace("&", "&&"))
        theme.styled(self, kind)
        self.setAutoDefault(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.key() in ENTER and self._takes_enter():
            if event.type() == QEvent.Type.KeyPress:
                self.click()
            event.accept()
            return True
        return super().event(event)

    def _takes_enter(self) -> bool:
        """In a dialog, only if the user tabbed here. Otherwise Enter belongs to the default button."""
        window = self.window()
        tabbed = window.testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
        return tabbed or not isinstance(window, QDialog)


def button(title: str, run: Callable[[], object], icon: str = "", kind: str = "") -> QPushButton:
    """A button for something that has no command. `kind` may be `primary` or `flat`."""
    widget = _Button(title, kind)
    widget.setIcon(theme.icon(icon, "on_accent" if kind == "primary" else "muted"))
    widget.setIconSize(QSize(22 if title else 18, 17))
    widget.setAccessibleName(title)
    widget.clicked.connect(lambda: run())  # noqa: PLW0108 - Qt would pass `checked`
    return widget


class ActionButton(_Button):
    """A button that shows its action's key, follows its state, and leaves the focus where it was.

    `title` replaces the command's; an empty one leaves the icon alone, with the key in the tooltip,
    as does `key=False` where room is short.
    """

    def __init__(self, action: Action, title: str | None = None, kind: str = "", *, key: bool = True) -> None:
        super().__init__(action.command.title if title is None else title, kind)
        self._action = action
        self._withheld = False
        """Whether it is hidden only because its command does not apply."""
        self._keyed = key and bool(self.text())
        self._shown_key = action.key
        self._primary = kind == "primary"
        self.setIcon(theme.icon(action.command.icon, "on_accent" if self._primary else "muted"))
        self.setIconSize(QSize(22 if self.text() else 18, 18))
        self.setAccessibleName(action.command.title)
        self.clicked.connect(action.trigger)
        action.changed.connect(self._follow)
        self._follow()

    def sizeHint(self) -> QSize:
        return super().sizeHint() + QSize(self._cap_room(), 0)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionButton()
        self.initStyleOption(option)
        room = self._cap_room()
        with QPainter(self) as painter:
            self.style().drawControl(QStyle.ControlElement.CE_PushButtonBevel, option, painter, self)
            option.rect = self.rect().adjusted(0, 0, -room, 0)
            self.style().drawControl(QStyle.ControlElement.CE_PushButtonLabel, option, painter, self)
            if room:
                colours = theme.colours()
                ink = colours.on_accent if self._primary else colours.muted
                cap = QRectF(self.width() - room - 3, self.height() / 2 - 9, room - 4, 18)
                paint_key(painter, cap, self._action.key, ink if self.isEnabled() else colours.faint)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Ignored, or the second click would act on the next item, which the first has just opened."""
        if self._action.command.repeats:
            super().mouseDoubleClickEvent(event)

    def _cap_room(self) -> int:
        return key_width(self.font(), self._action.key) + 4 if self._action.key and self._keyed else 0

    def _follow(self) -> None:
        if not self._action.isVisible():
            explicit = self.testAttribute(Qt.WidgetAttribute.WA_WState_ExplicitShowHide)
            self._withheld |= not (explicit and self.isHidden())
            self.hide()
        elif self._withheld:
            self._withheld = False
            self.show()
        self.setEnabled(self._action.isEnabled())
        self.setCheckable(self._action.isCheckable())
        self.setChecked(self._action.isChecked())
        self.setToolTip(self._action.toolTip())
        if self._shown_key != self._action.key:
            self._shown_key = self._action.key
            self.updateGeometry()
            self.update()


def key_width(font: QFont, key: str) -> int:
    return max(18, QFontMetrics(_key_font(font, key)).horizontalAdvance(key) + 10)


def paint_key(painter: QPainter, box: QRectF, key: str, ink: QColor) -> None:
    """Draw a key cap, for a delegate or a view that paints itself. `key_width` gives the box's width."""
    wash = QColor(ink)
    wash.setAlpha(38)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(wash)
    painter.drawRoundedRect(box, 4, 4)
    painter.setPen(ink)
    painter.setFont(_key_font(painter.font(), key))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, key)
    painter.restore()


def _key_font(font: QFont, key: str) -> QFont:
    small = QFont(font)
    mark = key in ".,;:'`"
    small.setPixelSize(14 if mark else 11)
    small.setWeight(QFont.Weight.Bold if mark else QFont.Weight.Normal)
    return small


def _titled(options: Options) -> dict[str, str]:
    return dict(options) if isinstance(options, Mapping) else {value: value for value in options}


class Segmented(QFrame):
    """A choice among a few, all in view. `name` is for screen readers."""

    chosen = Signal(str)
    """The user chose a value. Not sent for `set_value`."""

    def __init__(self, name: str, options: Options, value: str | None = None) -> None:
        super().__init__()
        theme.styled(self, "segments")
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.buttons: dict[str, QPushButton] = {}
        self._group = QButtonGroup(self)
        for option, title in _titled(options).items():
            segment = self.buttons[option] = theme.styled(QPushButton(title.replace("&", "&&")), "segment")
            segment.setCheckable(True)
            segment.setAutoDefault(False)
            segment.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self._group.addButton(segment)
        self.setLayout(row(*self.buttons.values(), spacing=0, margins=2))
        self._group.buttonClicked.connect(self._clicked)
        self.set_value(next(iter(self.buttons)) if value is None else value)

    @property
    def value(self) -> str:
        return next((value for value, segment in self.buttons.items() if segment.isChecked()), "")

    def set_value(self, value: str) -> None:
        self.buttons[value].setChecked(True)

    def _clicked(self) -> None:
        # A focus ring left on the former choice would look like the current choice.
        if any(segment.hasFocus() for segment in self.buttons.values()):
            self.buttons[self.value].setFocus()
        self.chosen.emit(self.value)


class Choice(QComboBox):
    """A drop-down list of values. `name` is for screen readers."""

    chosen = Signal(str)
    """The user chose a value. Not sent for `set_value` or `set_options`."""

    def __init__(self, name: str, options: Options = (), value: str | None = None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMaxVisibleItems(16)
        self.set_options(options, value)
        self.activated.connect(self._activated)

    @property
    def value(self) -> str:
        return str(self.currentData() or "")

    def set_value(self, value: str) -> None:
        self.setCurrentIndex(max(0, self.findData(value)))

    def set_options(self, options: Options, value: str | None = None) -> None:
        """Without `value`, the choice stays if it is still offered."""
        value = self.value if value is None else value
        self.clear()
        for option, title in _titled(options).items():
            self.addItem(title, option)
        self.set_value(value)

    def choose(self, value: str) -> None:
        """Choose as the user would."""
        self.set_value(value)
        self._activated()

    def choose_next(self) -> None:
        """After the last comes the first."""
        if self.count():
            self.choose(self.itemData((self.currentIndex() + 1) % self.count()))

    def sizeHint(self) -> QSize:
        hint = super().sizeHint()
        return QSize(min(hint.width() + 8, 260), hint.height())

    def minimumSizeHint(self) -> QSize:
        hint = self.sizeHint()
        return QSize(min(hint.width(), 90), hint.height())

    def paintEvent(self, event: QPaintEvent) -> None:
        """As Qt paints it, but a long choice ends in an ellipsis and not in half a letter."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        style, whole = self.style(), QStyle.ComplexControl.CC_ComboBox
        room = style.subControlRect(whole, option, QStyle.SubControl.SC_ComboBoxEditField, self).width()
        titles = [self.itemText(index) for index in range(min(self.count(), MOST_NAMES))]
        option.currentText = elided_among(option.currentText, titles, self.font(), room)
        with QPainter(self) as painter:
            painter.setPen(self.palette().text().color())
            style.drawComplexControl(whole, option, painter, self)
            style.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option, painter, self)

    def event(self, event: QEvent) -> bool:
        """Enter opens the list, and does not reach the page, where it would mark the item done."""
        if isinstance(event, QKeyEvent) and event.key() in ENTER and not isinstance(self.window(), QDialog):
            if event.type() == QEvent.Type.KeyPress:
                self.showPopup()
            event.accept()
            return True
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling past a choice must not change it."""
        event.ignore()

    def showPopup(self) -> None:
        view = self.view()
        width = view.sizeHintForColumn(0) + 28
        view.setMinimumWidth(min(width, 600))
        if width > 600 and not isinstance(view.itemDelegate(), NameCells):
            view.setItemDelegate(NameCells(view))
        super().showPopup()

    def _activated(self) -> None:
        self.chosen.emit(self.value)
