"""Correcting an item."""

from collections.abc import Mapping
from dataclasses import replace

from PySide6.QtWidgets import QLineEdit

from evalstudio.core.conditions import is_suite_item
from evalstudio.core.errors import InputError
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import Dialog, Text
from evalstudio.gui.widgets.editor import TextEditor


class ItemDialog(Dialog):
    def __init__(self, session: Session) -> None:
        hint = "In every layer, what is marked moves with the words that it covers."
        super().__init__(session.window, f"Edit the {session.item_noun}", "Apply", hint)
        assert session.item is not None
        self._session, self._item = session, session.item
        self.key = self.add_field("Name", QLineEdit(self._item.key))
        self.text = TextEditor("Text", self._item.text)
        meta = {} if session.blind else self._item.meta
        self._facts = "".join(f"{_line(*entry)}\n" for entry in meta.items())
        self.facts = TextEditor("Metadata", self._facts)
        self.facts.setPlaceholderText("domain: news")
        self.facts.setFixedHeight(84)
        about = Text("Metadata, one on each line. Scores can be broken down by any of it.", "muted")
        if session.blind:
            about.setText("The metadata is hidden while you judge, since it may name a system.")
            self.facts.hide()
        self.add_body(self.text, about, self.facts)
        self.resize(720, 540)
        self.text.setFocus()
        if is_suite_item(self._item):
            self.hint.say("Its sentences are changed in the suite's editor.")
            self.text.setEnabled(False)

    def submit(self) -> None:
        typed, meta = self.facts.value, self._item.meta
        meta = meta if typed == self._facts else _metadata(typed, meta)
        changed = replace(self._item, key=self.key.text().strip(), text=self.text.value, meta=meta)
        self._session.project.replace_item(self._item.id, changed)


def _line(name: str, value: str) -> str:
    return " ".join(f"{name}: {value}".splitlines())


def _metadata(text: str, before: Mapping[str, str]) -> dict[str, str]:
    """An untouched line keeps its line breaks and spaces, and a known name its colons."""
    untouched, meta = {_line(*entry): entry for entry in before.items()}, {}
    for line in filter(str.strip, text.split("\n")):
        known = [name for name in before if line.startswith(f"{name}:")]
        name = max(known, key=len, default=line.partition(":")[0])
        if ":" not in line or not name.strip():
            raise InputError(f"The metadata {line!r} has no name", remedy="Write it as “domain: news”.")
        name, value = untouched.get(line) or (name.strip(), line[len(name) + 1 :].strip())
        meta[name] = value
    return meta
