"""The import dialog's list of files, with how each is read."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from PySide6.QtWidgets import QListWidget

from evalstudio.gui.widgets import tooltip
from evalstudio.gui.widgets.rows import Row, RowDelegate, add_row
from evalstudio.gui.workers.preview import Input, Reading

_IN_VIEW = 3


class InputList(QListWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Files to import")
        self.setItemDelegate(RowDelegate(self))
        self.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.readings: list[Reading] = []

    @property
    def inputs(self) -> list[Input]:
        return [reading.given for reading in self.readings]

    def selected(self) -> list[int]:
        return sorted(index.row() for index in self.selectedIndexes())

    def in_scope(self) -> Sequence[int]:
        """The inputs that the choices apply to: those selected, or else all."""
        return self.selected() or range(len(self.readings))

    def change(self, places: Sequence[int], change: Callable[[Input], Input]) -> None:
        for place in places:
            self.readings[place] = replace(self.readings[place], given=change(self.readings[place].given))

    def show_readings(self, readings: Sequence[Reading]) -> None:
        chosen = {self.readings[place].given.path for place in self.selected()}
        self.readings, scrolled = list(readings), self.verticalScrollBar().value()
        self.blockSignals(True)
        self.clear()
        for reading in readings:
            path, report = reading.given.path, reading.report
            detail = str(report).removeprefix(f"{path.name}: ") if report else ""
            roles = dict.fromkeys(str(layer.role) for layer, _ in (report.layers if report else ()))
            icon = "folder-outline" if path.is_dir() else "file-outline"
            item = add_row(self, Row(path.name, detail, icon, note=", ".join(roles)))
            item.setToolTip(tooltip(f"{path}\n{detail}"))
            item.setSelected(path in chosen)
        self.blockSignals(False)
        # Part of a further row shows that the list goes on.
        self.setFixedHeight(
            RowDelegate.HEIGHT * min(len(readings), _IN_VIEW) + 4 + 20 * (len(readings) > _IN_VIEW)
        )
        self.verticalScrollBar().setValue(scrolled)
