"""The control for a field whose value is an entry of a vocabulary."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from evalstudio.core.datasets import Field, Subject
from evalstudio.gui.fields.control import FieldControl, FormHost
from evalstudio.gui.keyguard import ENTER
from evalstudio.gui.vocabularies.entries import entry_question, entry_tip, linked_entry
from evalstudio.gui.widgets import ElidedText, button, column, row, tooltip

_LONGEST_ITEM = 60
"""A longer item's text is no name, so the search for its entry starts empty."""


class EntryControl(FieldControl):
    def __init__(self, field: Field, host: FormHost) -> None:
        super().__init__(field, host)
        self.name = ElidedText()
        self.detail = ElidedText("", "muted")
        self.search = button("", self.start, "magnify")
        self.search.setAccessibleName(f"Search for the {field.name}")
        self.setLayout(column(row(self.search, self.name, grow=self.name), self.detail, spacing=2))
        self.setFocusProxy(self.search)
        self.show_values(())

    def show_values(self, values: tuple[str, ...]) -> None:
        super().show_values(values)
        entry = linked_entry(self.host.session, self.field, "|".join(values))
        self.name.setText(entry.name or "No link")
        self.detail.say(" · ".join(filter(None, [entry.id * (entry.id != entry.name), entry.description])))
        self.setToolTip(tooltip(entry_tip(entry)))

    def in_words(self, values: tuple[str, ...]) -> str:
        entry = linked_entry(self.host.session, self.field, "|".join(values))
        return entry_tip(entry).partition("\n")[0]

    def start(self) -> None:
        is_name = self.field.subject is not Subject.ITEM or len(self.words) <= _LONGEST_ITEM
        words, value = self.words * is_name, "|".join(self.values)
        self.host.ask(entry_question(self.host.session, self.field, words, value, self._picked))

    def _picked(self, value: str) -> None:
        if value:
            self.answered.emit((value,))
        else:
            self.edited.emit(())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER:
            self.start()
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.edited.emit(())
        else:
            super().keyPressEvent(event)
