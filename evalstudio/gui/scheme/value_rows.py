"""The values of a choice, a row each, with an empty row at the end for the next."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QWidget

from evalstudio.core.datasets import Field
from evalstudio.gui.widgets import Text, TextField, column, row, tooltip


class TypedValue(NamedTuple):
    name: str = ""
    key: str = ""
    description: str = ""
    was: str = ""
    """The name that it is stored under; empty for a new one."""


class ValueRow(QWidget):
    def __init__(self, uses: Mapping[str, int]) -> None:
        super().__init__()
        self._uses, self._was = uses, ""
        self.name, self.description = TextField(), TextField(hint="Meaning")
        self.key = QLineEdit(maxLength=1, placeholderText="Key")
        self.count = Text("", "muted")
        self.name.setAccessibleName("Value")
        self.key.setAccessibleName("The value's key")
        self.description.setAccessibleName("The value's meaning")
        self.name.setFixedWidth(170)
        self.key.setFixedWidth(46)
        self.count.setFixedWidth(48)
        self.count.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.count.setToolTip(tooltip("How often it has been given, in all layers"))
        self.setLayout(row(self.name, self.key, self.description, self.count, spacing=4))
        self.count.setVisible(bool(uses))

    @property
    def value(self) -> TypedValue:
        name = self.name.text()
        kept = name if name == self._was else name.strip()
        return TypedValue(kept, self.key.text().strip(), self.description.text().strip(), self._was)

    def show_value(self, value: TypedValue) -> None:
        self._was = value.was
        self.name.setPlaceholderText(f"Removes {value.was}" if value.was else "Add a value")
        self.count.setText(f"{self._uses[value.was]:,}×" if value.was and self._uses.get(value.was) else "")
        for line, text in zip((self.name, self.key, self.description), value, strict=False):
            line.setText(text)
            line.setCursorPosition(0)


class ValueRows(QWidget):
    """A row that is retyped renames its value, two with one name merge, and an emptied one is removed."""

    def __init__(self, field: Field, uses: Mapping[str, int]) -> None:
        super().__init__()
        self._uses = uses
        self.rows: list[ValueRow] = []
        self._column = column(spacing=4)
        self.setLayout(self._column)
        keys, descriptions = dict(field.value_keys), dict(field.value_descriptions)
        # A value that answers have and the list lacks needs a row too, to be renamed or removed.
        for name in filter(None, dict.fromkeys([*field.values, *(uses if field.values else ())])):
            self._add(TypedValue(name, keys.get(name, ""), descriptions.get(name, ""), name))
        self._add(TypedValue())

    def values(self) -> list[TypedValue]:
        """A new row with commas in it stands for several values."""
        values: list[TypedValue] = []
        for value in (each.value for each in self.rows):
            first, *others = [value.name] if value.was else map(str.strip, value.name.split(","))
            values += [value._replace(name=first), *map(TypedValue, others)]
        return [value for value in values if value.name or value.was]

    def move_focused(self, by: int) -> bool:
        """Move the row that is being typed in up or down. False if there is none."""
        for place, own in enumerate(self.rows):
            if any(line.hasFocus() for line in (own.name, own.key, own.description)):
                if max(place, place + by) < len(self.rows) - 1 and place + by >= 0:
                    other, moved = self.rows[place + by], own.value
                    own.show_value(other.value)
                    other.show_value(moved)
                    other.name.setFocus()
                return True
        return False

    def _add(self, value: TypedValue) -> None:
        new = ValueRow(self._uses)
        new.show_value(value)
        new.name.textChanged.connect(partial(self._typed, len(self.rows)))
        self.rows.append(new)
        self._column.addWidget(new)
        new.show()

    def _typed(self, place: int, text: str) -> None:
        if text and place == len(self.rows) - 1:
            self._add(TypedValue())
