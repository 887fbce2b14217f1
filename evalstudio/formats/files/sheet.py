"""A table that has been read, and its rows. Every cell stays text until a number is asked for."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import TypeVar

from evalstudio.core.errors import InputError, Question, Reply
from evalstudio.formats.files.columns import IGNORE, METADATA, ColumnUses, join_names
from evalstudio.formats.files.grids import Grid
from evalstudio.formats.files.headers import MISSING
from evalstudio.formats.files.records import is_printed_structure
from evalstudio.formats.files.source import Source

T = TypeVar("T")

_PLAIN_DIGITS = str.maketrans("−０１２３４５６７８９．", "-0123456789.")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([,. '\u00a0\u202f])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?")
_AMBIGUOUS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_NO_TEXT = "is a list or an object, not a text"
_FAILED = frozenset({"#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#ERROR!", "#NAAM?", "#NOM?", "#¿NOMBRE?"})


def are_row_numbers(cells: Sequence[str]) -> bool:
    """Whether they only count up from 0 or from 1."""
    return any(all(cell == str(number) for number, cell in enumerate(cells, first)) for first in (0, 1))


class Structure(str):
    """A cell that holds a record's list or object, written as JSON."""

    __slots__ = ()


class UnsavedFormula(str):
    """An empty cell that stands for a formula whose value no spreadsheet has worked out."""

    __slots__ = ()


class Sheet:
    """A table that has been read. Its columns go by the reader's keys."""

    def __init__(
        self, source: Source, columns: ColumnUses, grid: Grid, indices: Mapping[str, int], delimiter: str
    ) -> None:
        self.source = source
        self.columns = columns
        """A reader that makes more of a column than `indices` says records that in its `uses`."""
        self.headers = tuple(columns.headers)
        self.indices = indices
        """The index of each key's column, for those that the table has."""
        self.delimiter = delimiter
        self.rows = [Row(self, line, cells) for line, cells in grid]
        self.set_aside = {index for index, use in columns.uses.items() if use in (METADATA, IGNORE)}
        """The columns that the user wants as metadata or not at all, whatever their names."""
        self.literal = columns.has_header is None
        """Whether every text cell is surely a text, as a JSON string is, even if it looks like a list."""
        self._decimal_commas: dict[int, bool] = {}
        self._structures: dict[int, bool] = {}

    def has(self, key: str) -> bool:
        return key in self.indices

    def use_as(self, key: str, index: int) -> None:
        """Give a key the column that a reader has found for it by other means than its header."""
        self.indices, self.columns.uses[index] = {**self.indices, key: index}, key
        self._forget_spare()

    def release(self, *keys: str) -> None:
        """Make these keys' columns spare again."""
        for key in filter(self.has, keys):
            del self.columns.uses[self.indices[key]]
        self.indices = {key: index for key, index in self.indices.items() if key not in keys}
        self._forget_spare()

    def require(self, *keys: str) -> None:
        """Ask for the column of any of these keys that has none."""
        for key in keys:
            if not self.has(key):
                raise self.ask(f"No column is named {key!r} or the like. Which one holds that?", key)

    def _forget_spare(self) -> None:
        for cached in ("spare", "others"):
            self.__dict__.pop(cached, None)

    def chosen(self, key: str) -> list[int]:
        """The columns that the user gave for a key."""
        return self.columns.chosen(self.source.options.columns, key)

    def adding(self, title: str, key: str, indices: Iterable[int]) -> Reply:
        """A reply that gives more columns for a key that takes several, beside those that the user gave."""
        names = map(self.columns.name, [*self.chosen(key), *indices])
        return Reply(title, "column", f"{key}={join_names(list(dict.fromkeys(names)))}")

    @cached_property
    def spare(self) -> dict[str, int]:
        """The header and index of each column that no key claimed, and that is not ignored."""
        claimed = {*self.indices.values(), *(i for i in self.set_aside if self.columns.uses[i] == IGNORE)}
        return {header: index for index, header in enumerate(self.headers) if header and index not in claimed}

    @cached_property
    def others(self) -> dict[str, int]:
        """The spare columns that a reader may still find a use for."""
        return {header: index for header, index in self.spare.items() if index not in self.set_aside}

    def ask(self, cause: str, key: str, *further: Reply) -> Question:
        """Ask which column holds something."""
        replies = [*self.columns.replies(key), *further]
        return self.question(cause, replies or self.columns.replies(key, range(len(self.headers))))

    def question(self, cause: str, replies: Sequence[Reply]) -> Question:
        """Any question about the columns. It points at the header's line."""
        return self.source.ask(cause, replies, self.columns.line)

    def by_cells(self, read: Callable[["Row"], T], *columns: str | int) -> Iterator[T]:
        """What each row gives, where that depends only on these columns. Rows alike in them are read once."""
        indices = [self.indices.get(column) if isinstance(column, str) else column for column in columns]
        present = [index for index in indices if index is not None]
        cells = itemgetter(*present) if present else len
        known: dict[object, T] = {}
        for row in self.rows:
            # An unsaved formula equals an empty cell, but is an error.
            if (key := cells(row.cells)) not in known or self._has_unsaved:
                known[key] = read(row)
            yield known[key]

    @cached_property
    def _has_unsaved(self) -> bool:
        return self.source.is_workbook and any(UnsavedFormula in map(type, row.cells) for row in self.rows)

    def has_decimal_commas(self, index: int) -> bool:
        if index not in self._decimal_commas:
            cells = (row.cells[index].strip() for row in self.rows)
            self._decimal_commas[index] = self.delimiter == ";" or any(
                "," in cell and _NUMBER.fullmatch(cell) and not _AMBIGUOUS.fullmatch(cell) for cell in cells
            )
        return self._decimal_commas[index]

    def holds_structures(self, index: int) -> bool:
        """Whether a program wrote lists or objects into a column. A few texts may merely look like them."""
        if index not in self._structures:
            cells = [cell for row in self.rows if (cell := row.cells[index]).strip()]
            self._structures[index] = 2 * sum(map(is_printed_structure, cells)) > len(cells)
        return self._structures[index]


@dataclass(slots=True, eq=False)
class Row:
    """A row's cells go by key or by index. A column that the table lacks is empty."""

    sheet: Sheet
    line: int
    cells: Sequence[str]

    def __getitem__(self, column: str | int) -> str:
        index = self.sheet.indices.get(column) if isinstance(column, str) else column
        cell = "" if index is None else self.cells[index]
        if not cell and isinstance(cell, UnsavedFormula):
            raise self.error(
                f"The column {self.sheet.headers[index or 0]!r} has a formula with no saved value",
                "Save the workbook in a spreadsheet, or make the cell text if it merely starts with =.",
            )
        return cell

    @property
    def meta(self) -> dict[str, str]:
        """The filled cells of the columns that no key claimed, by header."""
        cells = self.cells
        return {
            header.removeprefix("meta.").removeprefix("metadata."): cells[index].strip()
            for header, index in self.sheet.spare.items()
            if cells[index].strip()
        }

    def text(self, column: str | int) -> str:
        """A cell that is to be scored as a text, and so cannot be a list, an object or an error."""
        cell, index = self[column], self._index(column) or 0
        if isinstance(cell, Structure):
            raise self._bad_cell(index, _NO_TEXT, "Give the field one text in each record.")
        if cell in _FAILED and self.sheet.columns.has_header is not None:
            remedy = "It was taken for a formula. Put the text back, in a cell formatted as text."
            raise self._bad_cell(index, "is a spreadsheet's error", remedy)
        if is_printed_structure(cell) and not self.sheet.literal and self.sheet.holds_structures(index):
            remedy = "Keep only the text in each cell. If all of it is the text, use strings in JSON Lines."
            raise self._bad_cell(index, _NO_TEXT, remedy)
        return cell

    def number(self, column: str | int) -> float | None:
        """A finite number, with a decimal point or comma; None for an empty cell, a dash or NA."""
        index = self._index(column)
        cell = self[column].strip().translate(_PLAIN_DIGITS)
        if index is None or cell.lower() in MISSING:
            return None
        if _AMBIGUOUS.fullmatch(cell) and not self.sheet.has_decimal_commas(index):
            remedy = f"Write {cell.replace(',', '.')} or {cell.replace(',', '')}."
            raise self._bad_cell(index, "has a comma that could mark decimals or thousands", remedy)
        if not _NUMBER.fullmatch(cell) and (grouped := _GROUPED.fullmatch(cell)):
            cell = cell.replace(grouped[1], "")
        if not _NUMBER.fullmatch(cell) or not math.isfinite(value := float(cell.replace(",", "."))):
            raise self._bad_cell(index, "is not a number", "Write a number, or leave the cell empty.")
        return value

    def integer(self, column: str | int) -> int | None:
        value, index = self.number(column), self._index(column)
        if value is None or index is None:
            return None
        if not value.is_integer() or abs(value) >= 2**53:
            raise self._bad_cell(index, "is not a whole number", "Correct the cell.")
        return int(value)

    def error(self, cause: str, remedy: str = "") -> InputError:
        return self.sheet.source.error(cause, self.line, remedy)

    def _index(self, column: str | int) -> int | None:
        return self.sheet.indices.get(column) if isinstance(column, str) else column

    def _bad_cell(self, index: int, fault: str, remedy: str) -> InputError:
        return self.error(
            f"{self.cells[index][:40]!r} in the column {self.sheet.headers[index]!r} {fault}", remedy
        )
