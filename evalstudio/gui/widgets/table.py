"""A sortable, searchable view of a `Table`, quick with 100,000 rows."""

import csv
import io
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QModelIndex,
    QPoint,
    QSignalBlocker,
    Qt,
    Signal,
)
from PySide6.QtGui import QContextMenuEvent, QFont, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QApplication, QHeaderView, QMenu, QTableView

from evalstudio.core.figures import cell_text
from evalstudio.core.printed_tables import PrintedTable
from evalstudio.core.tables import Cell, Table
from evalstudio.formats.files.formulas import guarded
from evalstudio.gui.keyguard import ENTER
from evalstudio.gui.widgets.names import LONGEST_NAME, MOST_NAMES, NameCells, elided_among
from evalstudio.gui.widgets.rows import Index
from evalstudio.gui.widgets.text import tooltip

Formats = Mapping[str, Callable[[Cell], str]]

ONLY = QItemSelectionModel.SelectionFlag.ClearAndSelect | QItemSelectionModel.SelectionFlag.Rows
"""Selects one row. A view's own `setCurrentIndex` adds to the selection while Ctrl or Shift is held."""

_ROOT = QModelIndex()
_ROLE = Qt.ItemDataRole
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_COPIED_AS = {"tex": "LaTeX", "md": "Markdown", "csv": "CSV"}
_SAMPLE = 60
_WIDEST = 420
_LONGEST_TITLE = 180
_NARROW, _NARROWEST = 130, 90
"""A column of text gets as narrow as the second only if that saves a scroll bar."""


class _TableModel(QAbstractTableModel):
    def __init__(self, view: "TableView") -> None:
        super().__init__(view)
        self.table = Table((), ())
        self.formats: Formats = {}
        self.tips: Mapping[str, str] = {}
        self.order: Sequence[int] = ()
        self.numeric: list[bool] = []
        self.column_names: dict[int, list[str]] = {}

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.table.columns)

    def text(self, row: int, column: int) -> str:
        return self.formats.get(self.table.columns[column], cell_text)(self.table.rows[row][column])

    def names(self, column: int) -> list[str]:
        """The different texts in a column, if they are few enough to be names."""
        if column not in self.column_names:
            cells: dict[Cell, None] = {}
            for row in self.table.rows:
                cells[row[column]] = None
                if len(cells) > MOST_NAMES:
                    cells = {}
                    break
            self.column_names[column] = [c for c in cells if isinstance(c, str) and len(c) <= LONGEST_NAME]
        return self.column_names[column]

    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> object:
        if role == _ROLE.DisplayRole:
            return " ".join(self.text(self.order[index.row()], index.column())[:400].splitlines())
        if role == _ROLE.TextAlignmentRole:
            return _RIGHT if self.numeric[index.column()] else _LEFT
        if role == _ROLE.ToolTipRole:
            if self.numeric[index.column()]:
                return tooltip(self.tips.get(self.table.columns[index.column()], ""))
            return tooltip(self.text(self.order[index.row()], index.column()))
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _ROLE.DisplayRole) -> object:
        if orientation is Qt.Orientation.Vertical or section >= len(self.table.columns):
            return None
        if role == _ROLE.TextAlignmentRole:
            return _RIGHT if self.numeric[section] else _LEFT
        if role == _ROLE.ToolTipRole:
            name = self.table.columns[section]
            return tooltip(self.tips.get(name) or name * (len(name) > 20))
        return self._title(section) if role == _ROLE.DisplayRole else None

    def _title(self, section: int) -> str:
        """Titles may be the names of systems."""
        view, titles = cast(QTableView, self.parent()), self.table.columns
        if len(titles[section]) < 10 or not (width := view.columnWidth(section)):
            return titles[section]
        font = QFont(view.horizontalHeader().font())
        font.setWeight(QFont.Weight.DemiBold)
        # Cut here, since Qt would measure it in a lighter font and leave it too wide.
        return elided_among(titles[section], titles, font, width - 20, Qt.TextElideMode.ElideMiddle)


class _TableCells(NameCells):
    def names_beside(self, view: QAbstractItemView, index: Index) -> Sequence[str]:
        return cast(_TableModel, view.model()).names(index.column())


class TableView(QTableView):
    """Rows are always named by their place in the table given, however the view is sorted or searched.

    To search, connect a `SearchField`'s `textChanged` to `search`. Ctrl+C copies the selected rows.
    """

    row_selected = Signal(int)
    row_opened = Signal(int)
    """By a double click or Enter."""
    menu_opening = Signal(QMenu)
    """The context menu, for adding to."""
    inputs: Sequence[Path] = ()
    """The files outside any project that the table was made from. Saving asks before it replaces one."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._rows = _TableModel(self)
        self._query = ""
        self._folded: list[str] | None = None
        self._widths: list[int] = []
        self.setModel(self._rows)
        self.setItemDelegate(_TableCells(self))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(28)
        header = self.horizontalHeader()
        header.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        header.setHighlightSections(False)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.sortIndicatorChanged.connect(self._sort)
        self.doubleClicked.connect(self._open)
        self.selectionModel().currentRowChanged.connect(self._selected)

    @property
    def table(self) -> Table:
        return self._rows.table

    @property
    def shown_rows(self) -> Sequence[int]:
        return self._rows.order

    @property
    def current_row(self) -> int | None:
        index = self.currentIndex()
        return self._rows.order[index.row()] if index.isValid() else None

    def selected_rows(self) -> list[int]:
        ranges = self.selectionModel().selection()
        places = {place for part in ranges.toList() for place in range(part.top(), part.bottom() + 1)}
        return [self._rows.order[place] for place in sorted(places)]

    def set_table(
        self, table: Table, formats: Formats | None = None, tips: Mapping[str, str] | None = None
    ) -> None:
        """`formats` shows a column's cells and `tips` explains it on hover; both go by the column's name.

        With the same columns as before, the sorting and the scroll position stay.
        """
        rows, scrolled = self._rows, self.verticalScrollBar().value()
        same = tuple(table.columns) == tuple(rows.table.columns)
        rows.beginResetModel()
        rows.table, rows.formats, rows.tips, rows.order = table, formats or {}, tips or {}, ()
        sample = table.rows[:_SAMPLE]
        rows.numeric = [
            any(isinstance(row[column], int | float) for row in sample)
            or (name in rows.formats and all(row[column] is None for row in sample))
            for column, name in enumerate(table.columns)
        ]
        self._widths, rows.column_names = [], {}
        rows.endResetModel()
        self._folded = None
        if not same:
            self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self._arrange()
        self._measure()
        if same:
            self.updateGeometries()
            self.verticalScrollBar().setValue(scrolled)

    def search(self, query: str) -> None:
        self._query = query.strip().casefold()
        self._arrange()

    def select_row(self, row: int) -> None:
        if row in self._rows.order:
            index = self._rows.index(self._rows.order.index(row), 0)
            self.selectionModel().setCurrentIndex(index, ONLY)

    def shown_table(self) -> Table:
        """The rows in view, in their order."""
        return Table(self.table.columns, [self.table.rows[row] for row in self._rows.order])

    def printed_table(self) -> PrintedTable:
        """The rows in view, with their numbers as they are shown."""
        return PrintedTable.of(
            self.shown_table(), dict.fromkeys(self.table.columns, cell_text) | dict(self._rows.formats)
        )

    def copy_as(self, format: str) -> None:
        """Put the rows in view on the clipboard as `tex`, `md` or `csv`."""
        from evalstudio.formats.files.table_writer import MARKUP, table_text

        text = MARKUP[format](self.printed_table()) if format in MARKUP else table_text(self.shown_table())
        QApplication.clipboard().setText(text)

    def ask_to_save(self) -> None:
        from evalstudio.gui.dialogs.saving import ask_to_save_view

        ask_to_save_view(self)

    def offer_menu(self, place: QPoint) -> None:
        """The ways to copy and save the table, at a place on the screen."""
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for format, title in _COPIED_AS.items():
            menu.addAction(f"Copy as &{title}", partial(self.copy_as, format))
        menu.addAction("Copy for a s&preadsheet", lambda: self.copy(self._rows.order))
        if self.selectionModel().hasSelection():
            menu.addAction("Copy the selected &rows", lambda: self.copy())  # noqa: PLW0108
        menu.addAction("&Save the table…", self.ask_to_save)
        menu.addSeparator()
        self.menu_opening.emit(menu)
        menu.popup(place)

    def copy(self, rows: Sequence[int] | None = None) -> None:
        """Put rows (by default the selected ones) on the clipboard, as a spreadsheet pastes them."""
        out = io.StringIO()
        writer = csv.writer(out, delimiter="\t", lineterminator="\n")
        for cells in (self.table.columns, *(self.table.rows[row] for row in rows or self.selected_rows())):
            writer.writerow(guarded(cell) if isinstance(cell, str) else cell for cell in cells)
        QApplication.clipboard().setText(out.getvalue())

    def sort_key(self, row: int, column: int) -> tuple[float, str] | None:
        """Rows without one come last."""
        return _sort_key(self._rows.table.rows[row][column])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.key() in ENTER and self.currentIndex().isValid():
            self._open(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Qt's would ask for every row, and stall on a large table."""

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.offer_menu(event.globalPos())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit()

    def _sort(self) -> None:
        """The current row stays so, or a button would act on another row than the one on show."""
        current = self.current_row
        self._arrange()
        if current is not None:
            with QSignalBlocker(self):
                self.select_row(current)
        self.scrollToTop()

    def _arrange(self) -> None:
        cells = self.table.rows
        order: Sequence[int] = range(len(cells))
        if self._query:
            if self._folded is None:
                self._folded = ["\n".join([str(c) for c in row if c is not None]).casefold() for row in cells]
            order = [row for row, text in enumerate(self._folded) if self._query in text]
        header = self.horizontalHeader()
        if 0 <= (column := header.sortIndicatorSection()) < len(self.table.columns):
            keys = {row: key for row in order if (key := self.sort_key(row, column)) is not None}
            descending = header.sortIndicatorOrder() is Qt.SortOrder.DescendingOrder
            missing = [row for row in order if row not in keys]
            order = sorted(keys, key=keys.__getitem__, reverse=descending) + missing
        self._rows.beginResetModel()
        self._rows.order = order
        self._rows.endResetModel()

    def _measure(self) -> None:
        self.ensurePolished()
        advance = self.fontMetrics().horizontalAdvance
        sample = range(0, len(self.table.rows), max(1, len(self.table.rows) // _SAMPLE))
        self._widths = []
        for column, title in enumerate(self.table.columns):
            longest = sorted((self._rows.text(row, column)[:120] for row in sample), key=len)[-4:]
            # A long title over numbers is a system's name, which would push the other systems out of view.
            heading = min(
                int(advance(title) * 1.1), _LONGEST_TITLE if self._rows.numeric[column] else _WIDEST
            )
            self._widths.append(min(_WIDEST, max([heading, *map(advance, longest)]) + 26))
        self._fit()

    def _fit(self) -> None:
        """Text that is cut short takes the spare room. Text gives up room before a scroll bar appears."""
        widths = self._widths
        spare = self.viewport().width() - sum(widths)
        if spare >= 0:
            weights = [width * (width >= _WIDEST or max(widths) < _WIDEST) for width in widths]
        else:
            texts = [
                width * (not number and width > _NARROW)
                for width, number in zip(widths, self._rows.numeric, strict=True)
            ]
            weights = [max(width - _NARROWEST, 0) for width in texts]
            if sum(weights) < -spare:
                weights = [max(width - _NARROW, 0) for width in texts]
            spare = max(spare, -sum(weights))
        for column, width in enumerate(widths):
            self.setColumnWidth(column, width + spare * weights[column] // max(sum(weights), 1))

    def _open(self, index: QModelIndex) -> None:
        self.row_opened.emit(self._rows.order[index.row()])

    def _selected(self, index: QModelIndex) -> None:
        if index.isValid():
            self.row_selected.emit(self._rows.order[index.row()])


def _sort_key(cell: Cell) -> tuple[float, str] | None:
    if isinstance(cell, str):
        return (float(cell) if cell.isdecimal() else float("inf"), cell.casefold())
    return None if cell is None or cell != cell else (cell, "")
