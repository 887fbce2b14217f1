"""The frame of every dialog."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QDialog, QLayout, QWidget

from evalstudio.core.errors import EvalStudioError
from evalstudio.gui.jobs import Worker
from evalstudio.gui.widgets.buttons import button
from evalstudio.gui.widgets.form import Form, FormField
from evalstudio.gui.widgets.layout import column, order_tabs, row
from evalstudio.gui.widgets.text import Text

_VERTICAL = Qt.Orientation.Vertical


class Dialog(QDialog):
    """A title, a hint, a `form`, a `body`, a place for a problem, and Cancel beside a button named by a verb.

    Override `submit` to do the work, and show it with `open()`: it deletes itself when it closes.
    With no `verb` there is only Close.
    """

    def __init__(self, parent: QWidget | None, title: str, verb: str = "", hint: str = "") -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(460)
        self.hint = Text(hint, "muted", wrap=True)
        self.problem = Text("", "error", wrap=True, selectable=True)
        self.form = Form()
        self.body = column()
        self.cancel = button("Cancel" if verb else "Close", self.reject)
        self.ok = button(verb, self.accept, kind="primary")
        self.buttons = row(None, self.cancel, self.ok)
        heading = Text(title, "title", wrap=True)
        pieces = (heading, self.hint, self.form, self.body, self.problem, self.buttons)
        self.setLayout(column(*pieces, spacing=12, margins=20, grow=self.body))
        self.hint.setVisible(bool(hint))
        self.problem.hide()
        self.ok.setVisible(bool(verb))
        self.ok.setDefault(bool(verb))

    def add_field(self, title: str, field: FormField) -> FormField:
        return self.form.add(title, field)

    def add_body(self, *pieces: QWidget | QLayout, grow: QWidget | None = None) -> None:
        for piece in pieces:
            if isinstance(piece, QWidget):
                self.body.addWidget(piece, int(piece is grow))
            else:
                self.body.addLayout(piece)

    def setVisible(self, visible: bool) -> None:
        if visible and not self.isVisible():
            if not (self.form.expandingDirections() | self.body.expandingDirections()) & _VERTICAL:
                # The room of a field that is hidden would go to the title, and move the other fields.
                self.body.addStretch()
            order_tabs(self)
        super().setVisible(visible)

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        # With a minimum width of its own, a dialog is not grown by its layout for what appears later.
        if event.type() == QEvent.Type.LayoutRequest and self.isVisible() and (layout := self.layout()):
            least = max(layout.totalMinimumSize().height(), layout.totalMinimumHeightForWidth(self.width()))
            self.resize(self.width(), max(self.height(), least))
            order_tabs(self)
        return handled

    def submit(self) -> bool | None:
        """Do the work. An `EvalStudioError` is shown in the dialog, which stays open, as it does on False."""
        return True

    def reject(self) -> None:
        """Stops the dialog's work. If that has already committed, the dialog stays to report it."""
        if all(worker.abandon() for worker in self.findChildren(Worker) if worker.busy):
            super().reject()

    def done(self, result: int) -> None:
        # An edit is one transaction, so ending its process leaves either all of it or none.
        for worker in self.findChildren(Worker):
            worker.close()
        super().done(result)

    def accept(self) -> None:
        with self.showing_errors():
            if self.submit() is not False:
                super().accept()

    @contextmanager
    def showing_errors(self) -> Iterator[None]:
        """An `EvalStudioError` ends the block, and is shown in the dialog."""
        self.problem.hide()
        try:
            yield
        except EvalStudioError as error:
            self.show_problem(error)

    def show_problem(self, error: BaseException) -> None:
        """Takes a job's `failed`. A bug goes to the window, as one that escapes from a slot does."""
        if isinstance(error, EvalStudioError):
            self.problem.say(str(error))
        else:
            sys.excepthook(type(error), error, error.__traceback__)
