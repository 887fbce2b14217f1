"""Form fields for a task's options."""

from collections.abc import Callable, Collection
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from evalstudio.core.datasets import Settings
from evalstudio.core.errors import InputError
from evalstudio.gui import files
from evalstudio.gui.widgets import Choice, Text, column, tooltip
from evalstudio.gui.widgets.text import FieldTitle
from evalstudio.tasks.glossary import GLOSSARY
from evalstudio.tasks.task import SWITCH, Option, stored_file


class Switch(QCheckBox):
    chosen = Signal(str)

    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.clicked.connect(self._announce)

    @property
    def value(self) -> str:
        return SWITCH[self.isChecked()]

    def set_value(self, value: str) -> None:
        self.setChecked(value == SWITCH[True])

    def _announce(self) -> None:
        self.chosen.emit(self.value)


class LineField(QLineEdit):
    chosen = Signal(str)
    """Sent when the user has finished typing."""

    def __init__(self) -> None:
        super().__init__()
        self.editingFinished.connect(self._announce)

    @property
    def value(self) -> str:
        return self.text()

    def set_value(self, value: str) -> None:
        self.setText(value)

    def _announce(self) -> None:
        if self.isModified():
            self.chosen.emit(self.value)


class FileField(QWidget):
    """The default, or a file that is read as soon as it is chosen."""

    chosen = Signal(str)

    def __init__(self, option: Option) -> None:
        super().__init__()
        self.value = ""
        self._option = option
        self.choice = Choice(option.title)
        self.problem = Text("", "error", wrap=True)
        self.setLayout(column(self.choice, self.problem, spacing=4))
        self.setFocusProxy(self.choice)
        self.problem.hide()
        self.choice.chosen.connect(self._choose)

    def set_value(self, value: str) -> None:
        self.value = value
        current = {"current": stored_file(value).name} if value else {}
        unset = "None" if self._option is GLOSSARY else "Default"
        titles = {"default": unset, **current, "browse": "Choose a file…"}
        self.choice.set_options(titles, "current" if value else "default")

    def _choose(self, entry: str) -> None:
        path = files.choose_file(self, self._option.title) if entry == "browse" else None
        self.choose_file(str(path) if path else "" if entry == "default" else self.value)

    def choose_file(self, path: str) -> None:
        """As if the user had picked it. An empty path chooses the default."""
        value = before = self.value
        self.problem.say("")
        try:
            value = self._option.stored(path)
        except InputError as error:
            self.problem.say(str(error).replace(path, Path(path).name))
        self.set_value(value)
        if value != before:
            self.chosen.emit(value)


OptionField = Switch | Choice | LineField | FileField
"""Each has `value`, `set_value`, and `chosen` for a change by the user. A switch shows its own title."""


def option_field(option: Option, value: str) -> OptionField:
    field: OptionField
    if option.choices == SWITCH:
        field = Switch(option.title)
    elif option.read_file:
        field = FileField(option)
    elif option.choices:
        unlisted = [choice for choice in (option.default, value) if choice not in option.choices]
        field = Choice(
            option.title, {choice: choice or "automatic" for choice in (*unlisted, *option.choices)}
        )
    else:
        field = LineField()
    field.set_value(value)
    field.setAccessibleName(option.title)
    field.setToolTip(tooltip(option.help))
    return field


class OptionFields:
    """A row of a form for each option."""

    def __init__(self, form: QFormLayout, changed: Callable[[], object] = lambda: None) -> None:
        self.fields: dict[str, OptionField] = {}
        self._form = form
        self._changed = changed
        self._initial: dict[str, str] = {}

    def show(self, options: tuple[Option, ...], settings: Settings) -> None:
        for old in self.fields.values():
            self._form.removeRow(old)
        self.fields = {}
        for option in options:
            field = self.fields[option.name] = option_field(option, settings.get(option.name, option.default))
            (field.textEdited if isinstance(field, LineField) else field.chosen).connect(self._announce)
            self._form.addRow(FieldTitle("" if isinstance(field, Switch) else option.title), field)
        self._initial = self._values()

    def show_only(self, names: Collection[str] | None) -> bool:
        """Hide the others, unless the user has changed them. None hides none. False if none is left."""
        shown = self.fields.keys() & {*(self.fields if names is None else names), *self.changes()}
        for name, field in self.fields.items():
            self._form.setRowVisible(field, name in shown)
        return bool(shown)

    def changes(self) -> dict[str, str]:
        """Only what the user changed, so that the rest can still follow from a file's format."""
        return {name: value for name, value in self._values().items() if value != self._initial[name]}

    def _values(self) -> dict[str, str]:
        return {name: field.value.strip() for name, field in self.fields.items()}

    def _announce(self) -> None:
        self._changed()
