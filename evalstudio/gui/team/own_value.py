"""The field's own control, in which the adjudicator gives a value that no annotator did."""

from collections.abc import Callable

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from evalstudio.core.datasets import Field
from evalstudio.gui.fields.control import FieldControl, FormHost
from evalstudio.gui.fields.form import control_for
from evalstudio.gui.fields.keys import keys_in_use
from evalstudio.gui.session import Session
from evalstudio.gui.spanview import SpanView
from evalstudio.gui.spanview.picker import Picker, PickerQuestion
from evalstudio.gui.widgets import column


class OwnValue(QWidget):
    """Hidden until it is opened. `decide` gets the values once the user has finished."""

    cancelled = Signal()

    def __init__(
        self, session: Session, page: QWidget, view: SpanView, decide: Callable[[tuple[str, ...]], object]
    ) -> None:
        super().__init__()
        self.control: FieldControl | None = None
        self.picker = Picker(view)
        self._host, self._view, self._decide = FormHost(session, page, self._ask), view, decide
        self._place: tuple[int, int] | None = None
        self._column = column()
        self.setLayout(self._column)
        self.hide()

    def open_for(
        self, field: Field, values: tuple[str, ...], words: str, place: tuple[int, int] | None
    ) -> None:
        """`words` are those that the field is about, and `place` is where they lie in the text."""
        self.control = control = control_for(field, self._host)
        control.words, self._place = words, place
        control.bind_keys(keys_in_use(self._host.pane))
        control.show_values(values)
        control.edited.connect(control.show_values)
        control.answered.connect(self._decide)
        self._column.addWidget(control)
        self.show()
        control.show()
        control.start()

    def submit(self) -> None:
        if self.control and self.control.finish_typing():
            self._decide(self.control.values)

    def dismiss(self) -> None:
        if control := self.control:
            self.control = None
            self.picker.dismiss()
            control.drop_typing()
            control.unbind_keys()
            self._view.setFocus()
            self.hide()
            control.hide()
            control.deleteLater()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The page's own Esc works only while the focus is in the page, and not in the panel beside it."""
        if event.key() == Qt.Key.Key_Escape:
            self.cancelled.emit()
        else:
            super().keyPressEvent(event)

    def _ask(self, question: PickerQuestion) -> None:
        beside = self._view.extent_rect(*self._place) if self._place else None
        self.picker.ask(question, beside.toRect() if beside else QRect(60, 40, 1, 1))
