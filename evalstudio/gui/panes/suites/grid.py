"""A suite as a spreadsheet: a row for each item and condition, under a row that names the regions."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QAbstractItemView,
    QApplication,
    QLineEdit,
    QTableWidget,
    QTableWidgetItem,
)

from evalstudio.core.conditions import conditions_of, is_suite_item
from evalstudio.core.datasets import unused_name
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.core.suites import Design
from evalstudio.formats.files.formulas import guarded, unguard
from evalstudio.formats.suites.rows import ConditionRow, rows_of, suite_items
from evalstudio.gui import theme
from evalstudio.gui.keyguard import ENTER
from evalstudio.gui.widgets.text import DirectedCells

_WIDEST = 260


@dataclass(frozen=True, slots=True)
class GridContent:
    """The columns are the item, the condition, any factors, and the regions. The first row names them."""

    cells: Sequence[Sequence[str]]
    factors: int = 0

    @classmethod
    def of(cls, items: Sequence[Item]) -> "GridContent":
        if not items:
            rows = [["1", name, "", "", ""] for name in ("right", "wrong")]
            return cls([["item", "condition", "before", "critical", "after"], *rows])
        factors = [name for name, _ in conditions_of(items[0])[0].levels]
        rows = [
            [r.item, r.condition, *(r.levels.get(f, "") for f in factors), *r.contents]
            for r in rows_of(list(filter(is_suite_item, items)))
        ]
        rows.insert(0, ["item", "condition", *factors, *Design.of(items).regions])
        # After a merge of two edits, items may differ in their regions.
        width = max(3, *map(len, rows))
        return cls([row + [""] * (width - len(row)) for row in rows], len(factors))

    @property
    def first_region(self) -> int:
        return 2 + self.factors

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (" ".join(row[1].split()) for row in self.cells[1:]))))

    @property
    def names(self) -> list[str]:
        """Of the factors and then the regions, each different."""
        names: list[str] = []
        for column, name in enumerate(self.cells[0][2:], 2):
            unnamed = (
                f"factor {column - 1}"
                if column < self.first_region
                else f"region {column - self.first_region + 1}"
            )
            names.append(unused_name(" ".join(name.split()) or unnamed, names))
        return names

    @property
    def regions(self) -> list[str]:
        return self.names[self.factors :]

    def items(self) -> list[Item]:
        """Raises `InputError`, whose line is the row. An item with no words yet is passed over."""
        rows, key, first = [], "", self.first_region
        factors = self.names[: self.factors]
        for number, cells in enumerate(self.cells[1:], 1):
            key = cells[0].strip() or key
            levels = {name: level.strip() for name, level in zip(factors, cells[2:first], strict=True)}
            if any(map(str.strip, cells[1:])):
                rows.append(ConditionRow(key, cells[1], cells[first:], number, levels))
        worded = {row.item for row in rows if any(map(str.strip, row.contents))}

        def fault(cause: str, line: int, remedy: str) -> InputError:
            return InputError(cause, line=line, remedy=remedy)

        return suite_items(self.regions, [row for row in rows if row.item in worded], fault)[0]


class _SpreadsheetCells(DirectedCells):
    """Tab, and Right at the end of the text, finish a cell and go to the grid."""

    def eventFilter(self, editor: QObject, event: QEvent) -> bool:
        if (
            isinstance(editor, QLineEdit)
            and isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.KeyPress
        ):
            at_end = editor.cursorPosition() == len(editor.text()) and not editor.hasSelectedText()
            if not event.modifiers() and event.key() in (Qt.Key.Key_Tab, *[Qt.Key.Key_Right] * at_end):
                grid = self.parent()
                assert isinstance(grid, SuiteGrid)
                grid.finish_typing()
                return QApplication.sendEvent(grid, event)
        return super().eventFilter(editor, event)


class SuiteGrid(QTableWidget):
    edited = Signal()
    end_reached = Signal()
    """Tab was pressed in the last cell."""
    undo_asked = Signal()
    redo_asked = Signal()
    table_pasted = Signal(str)
    """Text with a header row of its own, which is to replace the whole grid."""

    def __init__(self, content: GridContent) -> None:
        super().__init__()
        self.setAccessibleName("The suite's sentences")
        self.setItemDelegate(_SpreadsheetCells(self))
        self.setWordWrap(False)
        self.setCornerButtonEnabled(False)
        self.verticalHeader().setDefaultSectionSize(26)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self._factors = 0
        self.show_content(content)
        self.setCurrentCell(1, content.first_region)
        # Queued, since a cell must not be replaced while it reports its own change.
        self.cellChanged.connect(self._cell_changed, Qt.ConnectionType.QueuedConnection)

    @property
    def content(self) -> GridContent:
        columns = range(self.columnCount())
        return GridContent(
            [[self._text(r, c) for c in columns] for r in range(self.rowCount())], self._factors
        )

    def show_content(self, content: GridContent) -> None:
        row, column, self._factors = self.currentRow(), self.currentColumn(), content.factors
        self.blockSignals(True)
        self.setRowCount(len(content.cells))
        self.setColumnCount(len(content.cells[0]))
        bold, shaded, key = self.font(), True, None
        bold.setBold(True)
        for number, cells in enumerate(content.cells):
            if cells[0].strip() not in ("", key):
                shaded, key = not shaded, cells[0].strip()
            for place, text in enumerate(cells):
                cell = QTableWidgetItem(text)
                if not number:
                    cell.setFont(bold)
                    cell.setBackground(theme.tint(theme.colours().accent))
                    if place < 2:
                        cell.setFlags(cell.flags() & ~Qt.ItemFlag.ItemIsEditable)
                elif not shaded:
                    cell.setBackground(theme.colours().window)
                self.setItem(number, place, cell)
        regions = (f"Region {n}" for n in range(1, len(content.regions) + 1))
        self.setHorizontalHeaderLabels(["", "", *["Factor"] * content.factors, *regions])
        self.setVerticalHeaderLabels(["", *map(str, range(1, len(content.cells)))])
        for place in range(self.columnCount()):
            self.setColumnWidth(
                place, min(max(self.sizeHintForColumn(place) + 16, 110 if place else 56), _WIDEST)
            )
        self.setCurrentCell(min(row, self.rowCount() - 1), min(column, self.columnCount() - 1))
        self.blockSignals(False)

    def finish_typing(self) -> None:
        if self.state() == self.State.EditingState and (editor := self.indexWidget(self.currentIndex())):
            self.commitData(editor)
            self.closeEditor(editor, QAbstractItemDelegate.EndEditHint.NoHint)

    def focusNextPrevChild(self, forward: bool) -> bool:
        """From a sentence's last region, Tab goes to the next one's first."""
        if not forward or self.currentColumn() + 1 < self.columnCount():
            return super().focusNextPrevChild(forward)
        if (row := self.currentRow() + 1) == self.rowCount():
            self.end_reached.emit()
        else:
            self.setCurrentCell(row, 2 + self._factors if self._text(row, 1) else 0)
        return True

    def copy_above(self) -> None:
        chosen = sorted((index.row(), index.column()) for index in self.selectedIndexes())
        with self.changing() as cells:
            for row, column in (cell for cell in chosen if cell[0] > 1):
                cells[row][column] = cells[row - 1][column]

    @contextmanager
    def changing(self, factors: int = 0) -> Iterator[list[list[str]]]:
        """The cells, to change in place. `factors` is how many columns of factors that adds."""
        self.finish_typing()
        cells = [list(row) for row in self.content.cells]
        yield cells
        width = max(map(len, cells))
        self.show_content(
            GridContent([row + [""] * (width - len(row)) for row in cells], self._factors + factors)
        )
        self.edited.emit()

    def paste(self, text: str) -> None:
        """From the top left of the selection, with more rows and regions if need be."""
        try:
            block = list(csv.reader(io.StringIO(text, newline=""), delimiter="\t", strict=True))
        except csv.Error:
            block = [line.split("\t") for line in text.splitlines()]
        if len(block) > 1 and any(
            cell.strip().lower() in ("condition", "condition_name", "cond") for cell in block[0]
        ):
            self.table_pasted.emit(text)
        else:
            unguard(block)
            chosen = self.selectedIndexes() or [self.currentIndex()]
            self.put(block, max(0, min(i.row() for i in chosen)), max(0, min(i.column() for i in chosen)))

    def put(self, block: Sequence[Sequence[str]], top: int, left: int) -> None:
        with self.changing() as cells:
            cells += [[""] * len(cells[0]) for _ in range(top + len(block) - len(cells))]
            for row, pasted in zip(cells[top:], block, strict=False):
                row[left : left + len(pasted)] = pasted

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Paste):
            self.paste(QApplication.clipboard().text())
        elif event.matches(QKeySequence.StandardKey.Undo):
            self.undo_asked.emit()
        elif event.matches(QKeySequence.StandardKey.Redo):
            self.redo_asked.emit()
        elif event.matches(QKeySequence.StandardKey.Copy):
            self._copy()
        elif event.matches(QKeySequence.StandardKey.Cut):
            self._copy()
            self._clear()
        elif event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._clear()
        elif event.key() in ENTER and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            # As in a spreadsheet. It must not reach the dialog, which it would close.
            self.setCurrentCell(min(self.currentRow() + 1, self.rowCount() - 1), self.currentColumn())
        else:
            super().keyPressEvent(event)

    def _cell_changed(self) -> None:
        self.edited.emit()

    def _text(self, row: int, column: int) -> str:
        cell = self.item(row, column)
        return cell.text() if cell else ""

    def _copy(self) -> None:
        chosen, out = self.selectedIndexes(), io.StringIO()
        rows, columns = sorted({i.row() for i in chosen}), sorted({i.column() for i in chosen})
        writer = csv.writer(out, delimiter="\t", lineterminator="\n")
        writer.writerows([guarded(self._text(row, column)) for column in columns] for row in rows)
        QApplication.clipboard().setText(out.getvalue())

    def _clear(self) -> None:
        with self.changing() as cells:
            for index in self.selectedIndexes():
                if index.row() or index.column() > 1:
                    cells[index.row()][index.column()] = ""
