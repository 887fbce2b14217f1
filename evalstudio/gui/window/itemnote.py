"""The bar beneath a pane that holds the note on the whole item. It is there only while there is one."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from evalstudio.gui import theme
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import Text, row
from evalstudio.gui.widgets.text import NoteField, Picture


class ItemNote(QFrame):
    def __init__(self, session: Session, pane: QWidget) -> None:
        super().__init__()
        theme.styled(self, "bottom-bar")
        self._session, self._pane = session, pane
        self._shown: object = None
        self.field = NoteField(hint="A note on the whole item. Enter keeps it, and Esc does not.")
        self.field.setAccessibleName("Note on the item")
        self.field.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.field.editingFinished.connect(self.save)
        self.field.left.connect(self._leave)
        sign = Picture("note-text-outline", 18, "accent")
        self.setLayout(
            row(sign, Text("Item's note", "muted"), self.field, margins=(16, 4, 12, 4), grow=self.field)
        )
        self.hide()

    def start(self) -> None:
        if refusal := self._session.read_only():
            self._session.notify(refusal)
        elif self._session.claim_layer():
            self.refresh()
            self.show()
            self.field.setFocus()
            self.field.end(False)

    def save(self) -> None:
        session, note = self._session, self.field.text().strip()
        if self.field.isModified():
            self.field.setModified(False)
            changed = replace(session.answer, note=note)
            if note != session.answer.note and not session.edit(changed, "Write a note on the item"):
                # It stays as if just typed, and is saved at the next try.
                self.field.setText(note)
                self.field.setModified(True)
                self.show()
        self.refresh()

    def finish(self) -> None:
        """Save what is half typed, and give the keys back to the pane."""
        if self.field.hasFocus():
            self._pane.setFocus()
        self.save()

    def refresh(self) -> None:
        """What is being typed stays, unless its item has gone, as when another program removes it."""
        session = self._session
        if (shown := (session.item and session.item.key, session.layer)) != self._shown:
            self._shown = shown
            self.field.setModified(False)
        if not self.field.isModified():
            note = session.answer.note
            if note != self.field.text():
                self.field.setText(note)
                self.field.home(False)
            self.setVisible(bool(note) or self.field.hasFocus())

    def _leave(self, keep: bool) -> None:
        if not keep:
            self.field.setModified(False)
        self.finish()
