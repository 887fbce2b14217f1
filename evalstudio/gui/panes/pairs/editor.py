"""Typing or changing a pair."""

from collections.abc import Sequence

from PySide6.QtWidgets import QLineEdit

from evalstudio.core.conditions import PHENOMENON, condition_texts, split_pair
from evalstudio.core.items import Item
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import Dialog
from evalstudio.gui.widgets.editor import TextEditor
from evalstudio.gui.widgets.text import TextField
from evalstudio.project.running.pair_edits import put_pair


class PairDialog(Dialog):
    def __init__(self, session: Session, texts: Sequence[str] = (), item: Item | None = None) -> None:
        hint = "The words in which the sentences differ are the pair's target."
        hint += " Changing a sentence clears its scores until the run is resumed." if item else ""
        super().__init__(
            session.window, "Edit the pair" if item else "Add a pair", "Save" if item else "Add", hint
        )
        self._session, self._item = session, item
        good, foils = split_pair(condition_texts(item) if item else texts or [""])
        self.good = self.add_field("Grammatical", TextField(good))
        self.foils = self.add_field("Foils", TextEditor("Foils", "\n".join(foils)))
        self.foils.setPlaceholderText("One on each line")
        self.foils.setFixedHeight(84)
        near = item or session.item
        self.phenomenon = QLineEdit(near.meta.get(PHENOMENON, "") if near else "")
        self.phenomenon.setPlaceholderText("Optional: scores are broken down by it")
        self.add_field("Phenomenon", self.phenomenon)
        self.setMinimumWidth(600)

    def submit(self) -> None:
        session = self._session
        good, foils, phenomenon = self.good.text(), self.foils.value.split("\n"), self.phenomenon.text()
        item = put_pair(session.store, session.dataset_name, good, foils, phenomenon, instead_of=self._item)
        session.go_to(item.id)
