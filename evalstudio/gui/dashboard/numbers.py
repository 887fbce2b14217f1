"""Editing the numbers that the systems' scores are plotted against."""

from PySide6.QtWidgets import QGridLayout, QLineEdit

from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError
from evalstudio.core.system_numbers import PARAMETERS, STEP, as_provenance, numbers_of
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import Dialog, ElidedText, Text, column
from evalstudio.gui.widgets.layout import VerticalScroll, panel
from evalstudio.project.scores.system_numbers import set_numbers


class NumbersDialog(Dialog):
    """A row for each system and a column for each number. The last column is for a new number."""

    def __init__(self, session: Session) -> None:
        hint = (
            "Scores can be plotted against any number that differs among the systems. Type 500, 124M or 1e-4."
        )
        super().__init__(session.window, "The systems' numbers", "Save", hint)
        self._session = session
        layers = session.project.layers(session.dataset_name)
        numbers = {layer.name: numbers_of(layer) for layer in layers if layer.role is Role.SYSTEM}
        self._names = list(dict.fromkeys([STEP, PARAMETERS, *(n for own in numbers.values() for n in own)]))
        self.new_name = QLineEdit(placeholderText="Another's name")
        self.new_name.setAccessibleName("Name of another number")
        self.cells: dict[str, list[QLineEdit]] = {}
        grid = QGridLayout()
        grid.setColumnMinimumWidth(0, 220)
        for place, heading in enumerate([*(Text(name, "strong") for name in self._names), self.new_name], 1):
            grid.addWidget(heading, 0, place)
        for line, (system, own) in enumerate(numbers.items(), 1):
            grid.addWidget(ElidedText(system), line, 0)
            texts = [*as_provenance({name: own.get(name) for name in self._names}).values(), ""]
            self.cells[system] = [QLineEdit(text) for text in texts]
            for place, (cell, name) in enumerate(
                zip(self.cells[system], [*self._names, "Other"], strict=True), 1
            ):
                cell.setAccessibleName(f"{name} of {system}")
                grid.addWidget(cell, line, place)
        scroll = VerticalScroll("Numbers", panel(column(grid, None, margins=8)))
        self.add_body(scroll, grow=scroll)
        self.resize(800, min(230 + 40 * len(numbers), session.window.height() - 60))

    def submit(self) -> None:
        new = self.new_name.text().strip()
        if any(cells[-1].text().strip() for cells in self.cells.values()) and new in ("", *self._names):
            raise InputError("Give the last column a name of its own.")
        names = self._names if new in ("", *self._names) else [*self._names, new]
        typed = {
            system: {name: cell.text() for name, cell in zip(names, cells, strict=False)}
            for system, cells in self.cells.items()
        }
        set_numbers(self._session.store, self._session.dataset_name, typed)
