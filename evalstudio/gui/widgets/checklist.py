"""A short list in which any values can be ticked."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from evalstudio.gui.widgets.names import NameCells
from evalstudio.gui.widgets.text import tooltip

_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class CheckList(QListWidget):
    chosen = Signal(object)
    """The user changed which values are checked. Carries them."""

    def __init__(self, name: str, most_rows: int) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setItemDelegate(NameCells(self))
        self.setUniformItemSizes(True)
        self._values: list[str] = []
        self._most_rows = most_rows
        self.itemChanged.connect(self._changed)

    @property
    def checked(self) -> list[str]:
        return [v for place, v in enumerate(self._values) if self.item(place).checkState() is _CHECKED]

    def show_values(self, values: Sequence[str], checked: Collection[str]) -> None:
        self.blockSignals(True)
        if list(values) != self._values:
            self._values = list(values)
            self.clear()
            for value in values:
                QListWidgetItem(" ".join(value.split())[:200], self).setToolTip(tooltip(value))
        for place, value in enumerate(values):
            self.item(place).setCheckState(_CHECKED if value in checked else _UNCHECKED)
        self.blockSignals(False)
        self.ensurePolished()
        self.setFixedHeight(min(len(values), self._most_rows) * max(self.sizeHintForRow(0), 0) + 4)

    def toggle(self, value: str) -> None:
        """As the user would."""
        item = self.item(self._values.index(value))
        item.setCheckState(_UNCHECKED if item.checkState() is _CHECKED else _CHECKED)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A click anywhere in a row ticks it, as with a check box. Qt would heed only the box itself."""
        index = self.indexAt(event.position().toPoint())
        if index.isValid() and event.button() is Qt.MouseButton.LeftButton:
            self.setCurrentIndex(index)
            self.toggle(self._values[index.row()])

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """The press has done it."""

    def _changed(self) -> None:
        self.chosen.emit(self.checked)
