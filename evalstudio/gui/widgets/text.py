"""Labels, hints and tooltips that show text as it is: `<unk>` stays `<unk>`."""

from html import escape

from PySide6.QtCore import QEvent, QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QKeyEvent, QPainter, QPaintEvent, QTextOption
from PySide6.QtWidgets import (
    QDialog,
    QLabel,
    QLineEdit,
    QSizePolicy,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from evalstudio.core.text.direction import directed, runs_right_to_left
from evalstudio.core.text.tokens import has_right_to_left
from evalstudio.gui import theme
from evalstudio.gui.widgets.layout import column, row

_LEADING = Qt.AlignmentFlag.AlignLeading | Qt.AlignmentFlag.AlignVCenter


def tooltip(text: str) -> str:
    """What to pass to `setToolTip`, or to return for a tooltip role, for plain text."""
    wrapping = "pre" if max(map(len, text.split("\n"))) < 60 else "pre-wrap"
    return f'<p style="white-space:{wrapping}">{escape(directed(text[:2000]))}</p>' if text else ""


def direction(text: str) -> Qt.LayoutDirection:
    return Qt.LayoutDirection.RightToLeft if runs_right_to_left(text) else Qt.LayoutDirection.LeftToRight


def draw_line(
    painter: QPainter, box: QRect, shown: str, whole: str, align: Qt.AlignmentFlag = _LEADING
) -> None:
    """Draw a part of a text on one line, in the direction of the whole."""
    option = QTextOption(align)
    option.setWrapMode(QTextOption.WrapMode.NoWrap)
    option.setTextDirection(direction(whole))
    painter.drawText(QRectF(box), shown, option)


class Text(QLabel):
    """A plain-text label. `kind` is one of the looks of `theme.styled`."""

    def __init__(self, text: str = "", kind: str = "", *, wrap: bool = False, selectable: bool = False):
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setWordWrap(wrap)
        if selectable:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        theme.styled(self, kind)

    def setText(self, text: str) -> None:
        self._text = text
        super().setText(directed(text))

    def text(self) -> str:
        return self._text

    def say(self, text: str) -> None:
        """Show the text, or hide the label if there is none."""
        self.setText(text)
        self.setVisible(bool(text))


class FieldTitle(Text):
    """Of one width, so that the fields of several forms line up."""

    def __init__(self, text: str) -> None:
        super().__init__(text, "muted", wrap=True)
        self.setFixedWidth(92)
        self.setMinimumHeight(30)


class ElidedText(Text):
    """One line that ends in an ellipsis rather than widen the window. Its tooltip then has all of it."""

    _tip = ""
    """The tooltip that it gave itself. Any other stays."""

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def elided(self, text: str) -> str:
        return self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, self.width() + 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = " ".join(self.text().split())
        shown = self.elided(text)
        if self.toolTip() == self._tip:
            self._tip = tooltip(self.text()) if shown != text else ""
            self.setToolTip(self._tip)
        with QPainter(self) as painter:
            draw_line(painter, self.rect(), shown, text, self.alignment() | Qt.AlignmentFlag.AlignAbsolute)


class DirectedCells(QStyledItemDelegate):
    """Qt lays every cell of a table out in the window's direction, whatever its text."""

    def initStyleOption(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().initStyleOption(option, index)
        if runs_right_to_left(option.text):
            option.direction = Qt.LayoutDirection.RightToLeft


class KeyCap(Text):
    """A key, drawn as one. For a command's key, pass `actions.key_for(name)`."""

    def __init__(self, key: str = "") -> None:
        super().__init__(key, "key")
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.setMinimumWidth(19)


class TextField(QLineEdit):
    """A field for words in the language of the data, which runs the way that most of them do."""

    def __init__(self, text: str = "", hint: str = "") -> None:
        super().__init__(placeholderText=hint)
        self._right_to_left = False
        self.textChanged.connect(self._set_direction)
        self.setText(text)

    def _set_direction(self, text: str) -> None:
        if self._right_to_left or has_right_to_left(text):
            self._right_to_left = runs_right_to_left(text)
            # A line edit takes its text's direction from no setter, only from these keys.
            key = Qt.Key.Key_Direction_R if self._right_to_left else Qt.Key.Key_Direction_L
            QLineEdit.keyPressEvent(
                self, QKeyEvent(QEvent.Type.KeyPress, key, Qt.KeyboardModifier.NoModifier)
            )


class NoteField(TextField):
    left = Signal(bool)
    """True if the user left by Enter, which keeps the note, and False if by Esc."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
            self.left.emit(event.key() != Qt.Key.Key_Escape)
        else:
            super().keyPressEvent(event)


class SearchField(TextField):
    """Esc empties it, except in a dialog, which it closes."""

    def __init__(self, hint: str = "Search") -> None:
        super().__init__(hint=hint)
        self.setAccessibleName(hint)
        self.addAction(theme.icon("magnify"), QLineEdit.ActionPosition.LeadingPosition)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.text() and not isinstance(self.window(), QDialog):
            self.clear()
        else:
            super().keyPressEvent(event)


class EmptyState(QWidget):
    """Stands where there is nothing to show yet, and says what to do next."""

    def __init__(self, icon: str, title: str, hint: str = "", *buttons: QWidget) -> None:
        super().__init__()
        self.title = Text(title, "title", wrap=True)
        self.hint = Text(hint, "muted", wrap=True)
        for label in (self.title, self.hint):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        middle = column(None, Picture(icon, 48), self.title, self.hint, 8, row(None, *buttons, None), None)
        layout = row(None, middle, None, margins=16)
        layout.setStretch(1, 3)
        self.setLayout(layout)

    def say(self, title: str, hint: str = "") -> None:
        self.title.setText(title)
        self.hint.setText(hint)


class Picture(QWidget):
    """An icon by itself, sharp at any density."""

    def __init__(self, icon: str | QIcon, size: int = 18, ink: str = "faint") -> None:
        super().__init__()
        self._icon = theme.icon(icon, ink) if isinstance(icon, str) else icon
        self.setFixedHeight(size)
        self.setMinimumWidth(size)

    def show_icon(self, icon: str, ink: str) -> None:
        self._icon = theme.icon(icon, ink)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._icon.paint(painter, self.rect())
