"""What the control of every type of field has in common."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from evalstudio.core.datasets import Field
from evalstudio.gui.session import Session
from evalstudio.gui.spanview.picker import PickerQuestion


@dataclass(frozen=True, slots=True)
class FormHost:
    """What a pane lends to the controls."""

    session: Session
    pane: QWidget
    """It owns the keys, and has the focus while no control does."""
    ask: Callable[[PickerQuestion], None]
    """Opens a box over the text, in which to search."""
    roomy: bool = False
    """The controls have the pane's width, not that of the panel beside it."""


class FieldControl(QWidget):
    """Shows one field's values, and says what the user makes of them. It saves nothing."""

    edited = Signal(tuple)
    """The field's values from now on."""
    answered = Signal(tuple)
    """As `edited`, and the user has finished with the field."""

    def __init__(self, field: Field, host: FormHost) -> None:
        super().__init__()
        self.field, self.host = field, host
        self.values: tuple[str, ...] = ()
        self.words = ""
        """The text of the span, chain or item that the field is about."""
        self.setAccessibleName(field.name)

    def show_values(self, values: tuple[str, ...]) -> None:
        """What is half typed stays."""
        self.values = values

    def in_words(self, values: tuple[str, ...]) -> str:
        return ", ".join(values)

    def bind_keys(self, taken: Collection[str]) -> None:
        """Give the values keys other than these."""

    def unbind_keys(self) -> None:
        """Called before the control is deleted."""

    def set_current(self, current: bool) -> None:
        """In a pane whose keys go through the fields in turn: whether it is this one's."""

    def activate(self) -> None:
        """The field's key was pressed."""
        self.start()

    def start(self) -> None:
        """Get ready for the user's answer, without changing it."""
        self.setFocus()

    def finish_typing(self) -> bool:
        """Send what is half typed as `edited`. False if it is no value of this field, and was dropped."""
        return True

    def drop_typing(self) -> None:
        """Forget what is half typed."""
