"""Dialogs for a dataset's labels and attributes. Each change is one undo step."""

import re
from collections import Counter
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QColorDialog, QLineEdit, QListWidget

from evalstudio.core.datasets import Field, Label
from evalstudio.core.errors import InputError
from evalstudio.core.results import counted
from evalstudio.gui import theme
from evalstudio.gui.actions import key_for
from evalstudio.gui.panes.ner.scheme import LabelSet
from evalstudio.gui.session import Session
from evalstudio.gui.spanview.painting import shade
from evalstudio.gui.widgets import Choice, Dialog, Text, button, row
from evalstudio.project.annotation.schemes import (
    add_label_preset,
    label_presets,
    put_attribute,
    remove_attribute,
    renamed_value,
)

_UNDECIDED = "\n"
"""No value can be typed that holds a line break."""
_MOST_RENAMINGS = 10


def _swatch(colour: QColor) -> QIcon:
    pixmap = QPixmap(14, 14)
    pixmap.fill(colour)
    return QIcon(pixmap)


class _SchemeDialog(Dialog):
    """The name and the key, which labels and attributes both have, and a way to remove either."""

    def __init__(self, session: Session, scheme: LabelSet, noun: str, old: Label | Field | None) -> None:
        super().__init__(
            session.window, f"Edit {old.name}" if old else f"Add {noun}", "Apply" if old else "Add"
        )
        self._session, self._scheme = session, scheme
        self.name = self.add_field("Name", QLineEdit(old.name if old else ""))
        self.key = self.add_field("Key", QLineEdit(old.key if old else "", maxLength=1))
        self.key.setPlaceholderText(
            f"Automatic: {scheme.keys[old]}" if old in scheme.keys and not old.key else "Automatic"
        )
        self.remove = button("Remove", self._remove, "delete-outline", "flat")
        self.remove.setToolTip("It goes from every layer of this dataset. Undo brings it back.")
        self.buttons.insertWidget(0, self.remove)
        self.remove.setVisible(old is not None)
        self.name.selectAll()
        self.name.setFocus()

    def _discard(self) -> str:
        """Remove the label or the attribute. Returns a sentence that says so."""
        raise NotImplementedError

    def _remove(self) -> None:
        with self.showing_errors():
            self._session.notify(f"{self._discard()} {key_for('window.undo')} brings it back.")
            self.reject()


class LabelDialog(_SchemeDialog):
    def __init__(self, session: Session, scheme: LabelSet, old: Label | None = None) -> None:
        super().__init__(session, scheme, "a label", old)
        self._old = old
        self.description = QLineEdit(old.description if old else "")
        self.description.setPlaceholderText("Shown when the pointer rests on the label")
        self.colour = Choice("Colour", {"": "Automatic"})
        place = list(scheme.labels).index(old.name) if old else len(scheme.labels)
        self.colour.setItemIcon(0, _swatch(shade(place)))
        for number, colour in enumerate(theme.colours().series, 1):
            self.colour.addItem(_swatch(colour), f"Colour {number}", colour.name())
        if old and old.colour:
            self._use_colour(QColor(old.colour))
        self.add_field("Colour", row(self.colour, button("Another…", self._pick_colour), None))
        self.add_field("Meaning", self.description)
        others = {name: name for name in scheme.labels if old and name != old.name}
        self.merge = Choice("Merge into", {"": "Keep it apart", **others})
        self.merge.chosen.connect(self._merge_chosen)
        if others:
            self.add_field("Merge into", self.merge)

    def submit(self) -> None:
        project, dataset, old = self._session.project, self._session.dataset_name, self._old
        if old and self.merge.value:
            project.merge_labels(dataset, old.name, self.merge.value)
            return
        label = Label(
            self.name.text().strip(), self.colour.value, self.key.text().strip(), self.description.text()
        )
        if label.name in self._scheme.labels and not (old and old.name == label.name):
            remedy = "Choose another name, or use “Merge into”." if old else "Choose another name."
            raise InputError(f"There is already a label named {label.name}", remedy=remedy)
        self._scheme.check_key(label.key, old)
        project.put_label(dataset, label, was=old.name if old else None)

    def _discard(self) -> str:
        assert self._old is not None
        self._session.project.remove_label(self._session.dataset_name, self._old.name)
        return f"Removed {self._old.name}, with its spans in every layer."

    def _merge_chosen(self, target: str) -> None:
        for field in (self.name, self.key, self.colour, self.description):
            field.setEnabled(not target)
        self.ok.setText("Merge" if target else "Apply")

    def _pick_colour(self) -> None:
        picker = QColorDialog(shade(self.colour.value or "accent"), self)
        picker.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        picker.colorSelected.connect(self._use_colour)
        picker.open()

    def _use_colour(self, colour: QColor) -> None:
        if self.colour.findData(colour.name()) < 0:
            self.colour.addItem(_swatch(colour), colour.name(), colour.name())
        self.colour.set_value(colour.name())


class AttributeDialog(_SchemeDialog):
    def __init__(self, session: Session, scheme: LabelSet, old: Field | None = None) -> None:
        super().__init__(session, scheme, "an attribute", old)
        self._old = old
        self.hint.say("Its key gives the chosen span each value in turn. Exports have a column for it.")
        self.name.setPlaceholderText("mention type")
        self.values = self.add_field("Values", QLineEdit(", ".join(old.values) if old else ""))
        self.values.setPlaceholderText("With commas between them; none for free text")
        self._used = session.store.fields.value_counts(session.dataset_name, old.name) if old else Counter()
        self.becomes: dict[str, Choice] = {}
        """For each value that is not in the list, though it was or spans have it, what it becomes."""
        self._chosen: dict[str, str] = {}
        self._fixed_rows = self.form.rowCount()
        self.values.textChanged.connect(self._offer_renamings)
        self._offer_renamings()

    def _typed_values(self) -> tuple[str, ...]:
        typed = self.values.text()
        # An imported value may hold a comma.
        whole = [re.escape(value) for value in (self._old.values if self._old else ()) if "," in value]
        pattern = rf"\s*({'|'.join([*whole, '[^,]+?'])})\s*(?:,|$)"
        return tuple(dict.fromkeys(filter(None, map(str.strip, re.findall(pattern, typed)))))

    def _offer_renamings(self) -> None:
        before, values = self._old.values if self._old else (), self._typed_values()
        while self.form.rowCount() > self._fixed_rows:
            self.form.removeRow(self._fixed_rows)
        self.becomes, guesses = {}, renamed_value(before, values)
        added = any(value not in before for value in values)
        gone = [value for value in dict.fromkeys([*before, *self._used]) if values and value not in values]
        for value in gone[:_MOST_RENAMINGS]:
            unclear = added and value in before and value in self._used
            options = {_UNDECIDED: "Choose…"} if unclear else {}
            options |= {value: "stays as it is", **{new: f"becomes {new}" for new in values}}
            options[""] = "is taken off the spans"
            wishes = (self._chosen.get(value), guesses.get(value), _UNDECIDED, value)
            chosen = next(wish for wish in wishes if wish in options)
            choice = self.becomes[value] = Choice(f"What {value} becomes", options, chosen)
            choice.chosen.connect(partial(self._choose, value))
            self.add_field(f"{value[:24]} ({counted(self._used[value], 'span')})", choice)

    def _choose(self, value: str, becomes: str) -> None:
        self._chosen[value] = becomes

    def submit(self) -> None:
        old, session = self._old, self._session
        attribute = Field(self.name.text().strip(), self._typed_values(), self.key.text().strip())
        renamed = {value: choice.value for value, choice in self.becomes.items() if choice.value != value}
        if _UNDECIDED in renamed.values():
            raise InputError("Spans have a value that is not in the list", remedy="Choose what it becomes.")
        self._scheme.check_key(attribute.key, old)
        put_attribute(
            session.store, session.dataset_name, attribute, old.name if old else None, renamed=renamed
        )

    def _discard(self) -> str:
        assert self._old is not None
        remove_attribute(self._session.store, self._session.dataset_name, self._old.name)
        return f"Removed {self._old.name}, with its values in every layer."


class PresetDialog(Dialog):
    def __init__(self, session: Session) -> None:
        hint = "Each label can be renamed, merged or removed afterwards."
        super().__init__(session.window, "Add a ready-made set of labels", "Add", hint)
        self._session = session
        self.sets = QListWidget()
        self.sets.setAccessibleName("Sets of labels")
        self.sets.ensurePolished()
        self.sets.addItems([preset.title for preset in label_presets().values()])
        self.sets.setFixedHeight(130)
        self._labels = Text("", wrap=True)
        self._labels.setMinimumHeight(60)
        self._labels.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.add_body(self.sets, self._labels)
        self.sets.currentRowChanged.connect(self._show)
        self.sets.itemDoubleClicked.connect(self.accept)
        self.sets.setCurrentRow(0)
        self.sets.setFocus()

    def submit(self) -> None:
        name = list(label_presets())[self.sets.currentRow()]
        add_label_preset(self._session.store, self._session.dataset_name, name)

    def _show(self, index: int) -> None:
        self._labels.setText(", ".join(label.name for label in list(label_presets().values())[index].labels))
