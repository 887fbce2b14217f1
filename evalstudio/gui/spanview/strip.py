"""The strip beneath the text: the chosen span's note, flag and Delete, or else a hint."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QWidget

from evalstudio.annotations.spans import Span
from evalstudio.gui import theme
from evalstudio.gui.actions import Action
from evalstudio.gui.widgets import ActionButton, ElidedText, TextField, row
from evalstudio.gui.widgets.layout import panel, stack


class _NoteField(TextField):
    left = Signal(bool)
    """True if the user left by Enter, which keeps the note, and False if by Esc."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
            self.left.emit(event.key() != Qt.Key.Key_Escape)
        else:
            super().keyPressEvent(event)


class SpanStrip(QFrame):
    noted = Signal(object, str)
    """The span, and its new note."""

    def __init__(self, commands: Mapping[str, Action], view: QWidget) -> None:
        super().__init__()
        theme.styled(self, "bottom-bar")
        self._view = view
        self._span: Span | None = None
        self.hint = ElidedText("", "muted")
        self.note = _NoteField()
        self.note.setAccessibleName("Note")
        self.note.setPlaceholderText(f"Note ({commands['note'].key})")
        self.note.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.note.editingFinished.connect(self.finish_note)
        self.note.left.connect(self._leave_note)
        unsure, delete = (
            ActionButton(commands["unsure"], "Unsure", "flat"),
            ActionButton(commands["delete"], "Delete", "flat"),
        )
        self._details = row(self.note, unsure, delete, spacing=4, grow=self.note)
        details = panel(self._details)
        self._offers = QWidget()
        self._offers.hide()
        self._stack = stack(panel(row(self.hint, self._offers, grow=self.hint)), details)
        modes = [ActionButton(commands[name], "", "flat") for name in ("fragment", "characters")]
        self.setLayout(row(self._stack, *modes, spacing=4, margins=(16, 4, 8, 4), grow=self._stack))

    def show_span(self, span: Span | None, hint: str) -> None:
        if span != self._span:
            self.finish_note()
            self._span = span
            self.note.setText(span.note if span else "")
        if span is None and self.note.hasFocus():
            self._view.setFocus()
        self.hint.setText(hint)
        self._stack.setCurrentIndex(span is not None)

    def offer(self, accept: Action, reject: Action) -> None:
        """Put buttons for a proposed span beside the hint. `show_offers` shows them."""
        self._offers.setLayout(
            row(ActionButton(accept, "Accept", "flat"), ActionButton(reject, "Reject", "flat"), spacing=4)
        )

    def show_offers(self, shown: bool) -> None:
        self._offers.setVisible(shown)

    def offer_relations(self, commands: Mapping[str, Action]) -> None:
        """Add the buttons that `show_relation` shows."""
        self._relate = ActionButton(commands["add"], "Relate", "flat")
        self._details.insertWidget(1, self._relate)
        self.relation = ElidedText("", "muted")
        self._for_arc = {
            commands[name]: ActionButton(commands[name], name.capitalize(), "flat")
            for name in ("accept", "relabel", "reverse", "delete")
        }
        self._relation_page = panel(
            row(self.relation, *self._for_arc.values(), spacing=4, grow=self.relation)
        )
        self._stack.addWidget(self._relation_page)
        self.show_relation("", False)

    def show_relation(self, status: str, offered: bool) -> None:
        """Call it after `show_span`, whose place a `status` takes. `offered`: the scheme has relations."""
        self._relate.setVisible(offered)
        self.relation.setText(status)
        for action, button in self._for_arc.items():
            button.setVisible(bool(status) and action.isEnabled())
        if status:
            self._stack.setCurrentWidget(self._relation_page)

    def start_note(self) -> None:
        self.note.setFocus()
        self.note.end(False)

    def finish_note(self) -> None:
        if self._span is not None and self.note.isModified():
            self.note.setModified(False)
            self.noted.emit(self._span, self.note.text().strip())
            # If saving failed, the field must not go on showing the note as if it had not.
            self.note.setText(self._span.note if self._span else "")

    def _leave_note(self, keep: bool) -> None:
        if keep:
            self.finish_note()
        else:
            self.note.setText(self._span.note if self._span else "")
        self._view.setFocus()
