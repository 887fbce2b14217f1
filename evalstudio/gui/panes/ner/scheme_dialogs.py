"""Dialogs for a dataset's labels and attributes. Each change is one undo step."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QColorDialog, QLineEdit, QListWidget

from evalstudio.core.datasets import Attribute, Label
from evalstudio.core.errors import EvalStudioError, InputError
from evalstudio.gui import theme
from evalstudio.gui.actions import key_for
from evalstudio.gui.panes.ner.scheme import Scheme
from evalstudio.gui.session import Session
from evalstudio.gui.spanview.painting import shade
from evalstudio.gui.widgets import Choice, Dialog, Text, button, row
from evalstudio.project.annotation.schemes import (
    add_label_preset,
    label_presets,
    put_attribute,
    remove_attribute,
)


def _swatch(colour: QColor) -> QIcon:
    pixmap = QPixmap(14, 14)
    pixmap.fill(colour)
    return QIcon(pixmap)


class _SchemeDialog(Dialog):
    """The name and the key, which labels and attributes both have, and a way to remove either."""

    def __init__(self, session: Session, scheme: Scheme, noun: str, old: Label | Attribute | None) -> None:
        super().__init__(
            session.window, f"Edit {old.name}" if old else f"Add {noun}", "Apply" if old else "Add"
        )
        self._session, self._scheme = session, scheme
        self.name = QLineEdit(old.name if old else "")
        self.key = QLineEdit(old.key if old else "")
        self.key.setMaxLength(1)
        self.key.setPlaceholderText(
            f"Automatic: {scheme.keys[old]}" if old in scheme.keys and not old.key else "Automatic"
        )
        self.add_field("Name", self.name)
        self.add_field("Key", self.key)
        self.remove = button("Remove", self._remove, "delete-outline", "flat")
        self.remove.setToolTip("It goes from every layer of this dataset. Undo brings it back.")
        self.buttons.insertWidget(0, self.remove)
        self.remove.setVisible(old is not None)
        self.name.selectAll()
        self.name.setFocus()

    def _discard(self) -> str:
        """Remove it, and say what went."""
        raise NotImplementedError

    def _remove(self) -> None:
        try:
            self._session.notify(f"{self._discard()} {key_for('window.undo')} brings it back.")
        except EvalStudioError as error:
            self.problem.say(str(error))
        else:
            self.reject()


class LabelDialog(_SchemeDialog):
    def __init__(self, session: Session, scheme: Scheme, old: Label | None = None) -> None:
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

    def _merge_chosen(self, heir: str) -> None:
        for field in (self.name, self.key, self.colour, self.description):
            field.setEnabled(not heir)
        self.ok.setText("Merge" if heir else "Apply")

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
    def __init__(self, session: Session, scheme: Scheme, old: Attribute | None = None) -> None:
        super().__init__(session, scheme, "an attribute", old)
        self._old = old
        self.hint.say("Its key gives the chosen span each value in turn. Exports have a column for it.")
        self.name.setPlaceholderText("mention type")
        self.values = QLineEdit(", ".join(old.values) if old else "")
        self.values.setPlaceholderText("With commas between them; none for free text")
        self.add_field("Values", self.values)

    def submit(self) -> None:
        old = self._old
        values = tuple(dict.fromkeys(filter(None, map(str.strip, self.values.text().split(",")))))
        attribute = Attribute(self.name.text().strip(), values, self.key.text().strip())
        if old and not self.values.isModified():
            # An imported value may hold a comma.
            attribute = replace(attribute, values=old.values)
        self._scheme.check_key(attribute.key, old)
        put_attribute(self._session.project, self._session.dataset_name, attribute, old.name if old else None)

    def _discard(self) -> str:
        assert self._old is not None
        remove_attribute(self._session.project, self._session.dataset_name, self._old.name)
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
        self.body.addWidget(self.sets)
        self.body.addWidget(self._labels)
        self.sets.currentRowChanged.connect(self._show)
        self.sets.itemDoubleClicked.connect(self.accept)
        self.sets.setCurrentRow(0)
        self.sets.setFocus()

    def submit(self) -> None:
        name = list(label_presets())[self.sets.currentRow()]
        add_label_preset(self._session.project, self._session.dataset_name, name)

    def _show(self, index: int) -> None:
        self._labels.setText(", ".join(label.name for label in list(label_presets().values())[index].labels))
