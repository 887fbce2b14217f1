"""The strip beneath the text: the chosen span's note, flag and Delete, or else a hint."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from evalstudio.annotations.relations import Relation
from evalstudio.annotations.spans import Span
from evalstudio.gui import theme
from evalstudio.gui.actions import Action
from evalstudio.gui.widgets import ActionButton, ElidedText, Text, column, row
from evalstudio.gui.widgets.layout import panel, stack
from evalstudio.gui.widgets.text import NoteField

_LONGEST_STATUS = 400


class _AnnotationNote(NoteField):
    """The note of a span or a relation. Enter keeps what was typed, and Esc drops it."""

    noted = Signal(object, str)

    def __init__(self, key: str, view: QWidget) -> None:
        super().__init__()
        self._view = view
        self.subject: Span | Relation | None = None
        self.setAccessibleName("Note")
        self.setPlaceholderText(f"Note ({key})")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.editingFinished.connect(self.finish)
        self.left.connect(self._leave)

    def show_note(self, subject: Span | Relation | None) -> None:
        if subject != self.subject or (subject and self.subject and subject.id != self.subject.id):
            self.finish()
            self.subject = subject
            self._show_saved()
        if subject is None and self.hasFocus():
            self._view.setFocus()

    def finish(self) -> None:
        if self.subject is not None and self.isModified():
            self.setModified(False)
            self.noted.emit(self.subject, self.text().strip())
            # If saving failed, the field must not go on showing the note as if it had not.
            self._show_saved()

    def _show_saved(self) -> None:
        self.setText(self.subject.note if self.subject else "")

    def _leave(self, keep: bool) -> None:
        self.finish() if keep else self._show_saved()
        self._view.setFocus()


class SpanStrip(QFrame):
    def __init__(self, commands: Mapping[str, Action], view: QWidget) -> None:
        super().__init__()
        theme.styled(self, "bottom-bar")
        self.hint = ElidedText("", "muted")
        self.note, self.relation_note = (_AnnotationNote(commands["note"].key, view) for _ in range(2))
        self.relation = Text("", "muted", wrap=True)
        self.relation.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.relation.hide()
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
        lines = column(self.relation, self._stack, spacing=4)
        layout = row(lines, spacing=4, margins=(16, 4, 8, 4), grow=lines)
        for mode in modes:
            layout.addWidget(mode, alignment=Qt.AlignmentFlag.AlignBottom)
        self.setLayout(layout)

    def show_span(self, span: Span | None, hint: str) -> None:
        self.note.show_note(span)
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
        self._for_arc = {
            commands[name]: ActionButton(commands[name], name.capitalize(), "flat")
            for name in ("accept", "relabel", "reverse", "delete")
        }
        self._relation_page = panel(
            row(self.relation_note, *self._for_arc.values(), spacing=4, grow=self.relation_note)
        )
        self._stack.addWidget(self._relation_page)
        self.show_relation("", False, None)

    def show_relation(self, status: str, offered: bool, chosen: Relation | None) -> None:
        """Call it after `show_span`, whose place a `status` takes. `offered`: the scheme has relations."""
        self._relate.setVisible(offered)
        self.relation.say(status[:_LONGEST_STATUS] + "…" * (len(status) > _LONGEST_STATUS))
        self._stack.setVisible(not status or any(action.isEnabled() for action in self._for_arc))
        self.relation_note.show_note(chosen)
        self.relation_note.setVisible(chosen is not None)
        for action, button in self._for_arc.items():
            button.setVisible(bool(status) and action.isEnabled())
        if status:
            self._stack.setCurrentWidget(self._relation_page)

    def start_note(self) -> None:
        field = self.note if self.relation_note.subject is None else self.relation_note
        field.setFocus()
        field.end(False)

    def finish_note(self) -> None:
        self.note.finish()
        self.relation_note.finish()
