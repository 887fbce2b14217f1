"""The box in which a text or a number is typed."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent

from evalstudio.core.datasets import Field, FieldType
from evalstudio.core.errors import InputError
from evalstudio.core.text.typed_numbers import may_become_number, number_spelling
from evalstudio.gui.fields.control import FieldControl, FormHost
from evalstudio.gui.keyguard import ENTER
from evalstudio.gui.widgets import Text, TextField, column


class _AnswerBox(TextField):
    entered = Signal()
    cancelled = Signal()
    left = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER:
            self.entered.emit()
        elif event.key() == Qt.Key.Key_Escape:
            self.cancelled.emit()
            event.ignore()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self.left.emit()


class TypedControl(FieldControl):
    """Saves on Enter, and when it is left in any way but by Esc."""

    def __init__(self, field: Field, host: FormHost) -> None:
        super().__init__(field, host)
        self._is_number = field.type is FieldType.NUMBER
        self._typing = False
        self.box = _AnswerBox(hint="A number" if self._is_number else "")
        self.box.setAccessibleName(field.name)
        self.box.setMaxLength(2**30)
        if self._is_number and host.roomy:
            self.box.setMaximumWidth(180)
        self.problem = Text("", "bad", wrap=True)
        self.setLayout(column(self.box, self.problem, spacing=2))
        self.problem.hide()
        self.setFocusProxy(self.box)
        self.box.textEdited.connect(self._check)
        self.box.entered.connect(self._enter)
        self.box.cancelled.connect(self.drop_typing)
        self.box.left.connect(self.finish_typing)

    def show_values(self, values: tuple[str, ...]) -> None:
        super().show_values(values)
        if not self._typing and self.box.text() != self.in_words(values):
            self.box.setText(self.in_words(values))

    def start(self) -> None:
        self.box.setFocus()
        self.box.selectAll()

    def finish_typing(self) -> bool:
        if not self._typing:
            return True
        try:
            values = self._typed()
        except InputError as error:
            self.host.session.notify(f"{self.field.name} was not changed. {error}")
            self.drop_typing()
            return False
        self.drop_typing()
        self.edited.emit(values)
        return True

    def drop_typing(self) -> None:
        self._typing = False
        self.problem.say("")
        self.show_values(self.values)

    def _typed(self) -> tuple[str, ...]:
        typed = self.box.text().strip()
        return (number_spelling(typed) if self._is_number else typed,) if typed else ()

    def _check(self, typed: str) -> None:
        self._typing = True
        try:
            if not may_become_number(typed):
                self._typed()
            self.problem.say("")
        except InputError as error:
            self.problem.say(str(error))

    def _enter(self) -> None:
        try:
            values = self._typed() if self._typing else self.values
        except InputError as error:
            self.problem.say(str(error))
            return
        self.drop_typing()
        self.answered.emit(values)
