"""The one table reader: CSV, TSV, Excel workbooks and JSON records. Every cell stays text."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

from evalstudio.core.errors import InputError
from evalstudio.formats.files import grids
from evalstudio.formats.files.formulas import unguard
from evalstudio.formats.files.grids import Grid
from evalstudio.formats.files.records import Record, as_text, opening
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.workbooks import Worksheet, read_sheets
from evalstudio.formats.format import ReadOptions

Columns = Mapping[str, Sequence[str]]
"""For each key, the headers that mean it, best first. The key itself counts too, if not listed."""

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")

_TITLE_ROWS = 12
_COVER_SHARE = 0.2
"""A sheet with no more than this share of the cells at the top of the fullest sheet is a cover."""
_PLAIN_DIGITS = str.maketrans("−０１２３４５６７８９．", "-0123456789.")
_MISSING = frozenset({"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "none", "null"})
_FAILED = frozenset({"#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#ERROR!", "#NAAM?", "#NOM?", "#¿NOMBRE?"})
_NUMBER = re.compile(r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([,. '\u00a0\u202f])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?")
_AMBIGUOUS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_samples: WeakKeyDictionary[Source, dict[str, Worksheet]] = WeakKeyDictionary()


def plain_name(header: str) -> str:
    """A header without its case, spaces, hyphens, dots and underscores."""
    return re.sub(r"[\s_.\-]+", "", unicodedata.normalize("NFKC", header).casefold())


class Sheet:
    """A table that has been read. Its columns go by the reader's keys."""

    def __init__(
        self, source: Source, headers: Sequence[str], grid: Grid, found: Mapping[str, int], delimiter: str
    ) -> None:
        self.source = source
        self.headers = tuple(headers)
        self.found = found
        """The index of each key's column, for those that the table has."""
        self.delimiter = delimiter
        self.rows = [Row(self, line, cells) for line, cells in grid]
        self._decimal_commas: dict[int, bool] = {}

    def has(self, key: str) -> bool:
        return key in self.found

    @cached_property
    def others(self) -> dict[str, int]:
        """The header and index of each column that no key claimed."""
        claimed = set(self.found.values())
        return {header: index for index, header in enumerate(self.headers) if header and index not in claimed}

    def has_decimal_commas(self, index: int) -> bool:
        if index not in self._decimal_commas:
            cells = (row.cells[index].strip() for row in self.rows)
            self._decimal_commas[index] = self.delimiter == ";" or any(
                "," in cell and _NUMBER.fullmatch(cell) and not _AMBIGUOUS.fullmatch(cell) for cell in cells
            )
        return self._decimal_commas[index]


@dataclass(frozen=True, slots=True, eq=False)
class Row:
    """A row's cells go by key or by index. A column that the table lacks is empty."""

    sheet: Sheet
    line: int
    cells: Sequence[str]

    def __getitem__(self, column: str | int) -> str:
        index = self._index(column)
        return "" if index is None else self.cells[index]

    @property
    def meta(self) -> dict[str, str]:
        """The filled cells of the columns that no key claimed, by header."""
        cells = self.cells
        return {
            header: cells[index].strip()
            for header, index in self.sheet.others.items()
            if cells[index].strip()
        }

    def number(self, column: str | int) -> float | None:
        """A finite number, with a decimal point or comma; None for an empty cell, a dash or NA."""
        index = self._index(column)
        cell = self[column].strip().translate(_PLAIN_DIGITS)
        if index is None or cell.lower() in _MISSING:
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
        return self.sheet.found.get(column) if isinstance(column, str) else column

    def _bad_cell(self, index: int, fault: str, remedy: str) -> InputError:
        return self.error(
            f"{self.cells[index][:40]!r} in the column {self.sheet.headers[index]!r} {fault}", remedy
        )


def read_table(
    source: Source,
    options: ReadOptions | None = None,
    columns: Columns | None = None,
    required: Collection[str] = (),
    *,
    quoted: bool = True,
    headers: Sequence[str] | None = None,
) -> Sheet:
    """Read a table, skipping any title above its header and its empty rows.

    With `quoted` off, quotation marks in tab-separated text are text. `headers` is for a file with no
    header row: it names the first columns, and those beyond are called `column 5` and so on.
    """
    wanted = _Wanted(columns or {}, options.columns if options else {})
    delimiter = ""
    if _holds_records(source):
        grid, headers = _record_grid(source, source.records)
    elif source.is_workbook:
        grid = _workbook_grid(source, wanted, headers is None)
    else:
        source.check()
        delimiter = _delimiter(source, wanted, quoted, headers is None)
        quoted = quoted or delimiter != "\t"
        grid = grids.delimited_grid(source, delimiter, quoted)
        if quoted and "'" in source.text:
            unguard([cells for _, cells in grid])
    if not grid:
        raise source.error("The table is empty", remedy="Check that this is the file you meant.")
    header_line = None
    if headers is None:
        top = wanted.header_row(grid)
        header_line, names = grid[top]
        if top:
            source.note(f"What stands above the header on line {header_line} was left out.")
        grid = [row for row in grid[top + 1 :] if len(names) < 2 or row[1] != names]
        headers = _header_names(source, names, grid, bool(delimiter))
    else:
        width = max(len(cells) for _, cells in grid)
        headers = [*headers, *(f"column {index + 1}" for index in range(len(headers), width))]
    for _, cells in grid:
        if len(cells) != len(headers):
            cells[:] = (cells + [""] * len(headers))[: len(headers)]
    if failed := [(line, cell) for line, cells in grid for cell in _FAILED.intersection(cells)]:
        line, cell = failed[0]
        source.note(
            f"Cells with a spreadsheet's error, read as text: {len(failed):,} ({cell} on line {line})."
        )
    found = wanted.find(headers)
    wanted.check(source, headers, header_line, found, required)
    return Sheet(source, _distinct(headers), grid, found, delimiter)


def peek_headers(source: Source, columns: Columns | None = None, *, quoted: bool = True) -> list[str]:
    """The headers that `read_table` would find. Quick, and never raises."""
    wanted = _Wanted(columns or {}, {})
    try:
        if _holds_records(source):
            return _record_grid(source, source.head_records)[1]
        if source.is_workbook:
            if source not in _samples:
                _samples[source] = read_sheets(source, grids.SAMPLE_ROWS)
            grid = _chosen_sheet(_samples[source], wanted)[1] if _samples[source] else []
        else:
            delimiter = _delimiter(source, wanted, quoted, True)
            grid = grids.delimited_sample(source, delimiter, quoted or delimiter != "\t")
    except InputError:
        return []
    return [name.strip() for name in grid[wanted.header_row(grid)][1]] if grid else []


def has_columns(source: Source, columns: Columns, required: Collection[str], *, quoted: bool = True) -> bool:
    """Whether the source is a table with the required columns. Quick, and never raises."""
    found = _Wanted(columns, {}).find(peek_headers(source, columns, quoted=quoted))
    return all(key in found for key in required)


class _Wanted:
    """The columns that a reader looks for, with those that the user chose."""

    def __init__(self, columns: Columns, chosen: Mapping[str, str]) -> None:
        self._chosen = {key: header for key, header in chosen.items() if key in columns and header}
        self._names = {key: [plain_name(header)] for key, header in self._chosen.items()}
        for key, aliases in columns.items():
            names = aliases if key in aliases else (key, *aliases)
            self._names.setdefault(key, [plain_name(name) for name in names])

    def find(self, headers: Sequence[str]) -> dict[str, int]:
        plain = [plain_name(header[:200]) for header in headers]
        found = {key: headers.index(header) for key, header in self._chosen.items() if header in headers}
        for key, names in self._names.items():
            free = (i for name in names for i, header in enumerate(plain) if header == name)
            index = next((i for i in free if i not in found.values()), None)
            if index is not None:
                found.setdefault(key, index)
        return found

    def matches(self, grid: Grid) -> int:
        return len(self.find(grid[self.header_row(grid)][1])) if grid else 0

    def header_row(self, grid: Grid) -> int:
        filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in grid[: grids.SAMPLE_ROWS]]
        usual = Counter(reversed(filled)).most_common(1)[0][0]
        # A header may leave its first cell empty, as pandas does above its index.
        full = next(
            index
            for index, count in enumerate(filled)
            if count + (not grid[index][1][0].strip()) >= usual or count > max(2, usual // 2)
        )
        # Below a full row of several cells lies data, whatever words it holds.
        last = full if filled[full] > 2 else _TITLE_ROWS
        matches = [len(self.find(cells)) for _, cells in grid[: last + 1]]
        best = matches.index(max(matches))
        return best if matches[best] and (best >= full or filled[best] > 1 or not matches[full]) else full

    def check(
        self,
        source: Source,
        headers: Sequence[str],
        line: int | None,
        found: Mapping[str, int],
        required: Collection[str],
    ) -> None:
        listed = ", ".join(repr(header[:30]) for header in headers[:20])
        for key in (*self._chosen, *required):
            if key not in found:
                cause = f"There is no column named {self._chosen.get(key, key)!r} among {listed}"
                raise source.error(cause, line, f"Rename a column, or choose one (--column {key}=HEADER).")
        for index in found.values():
            if headers.count(headers[index]) > 1:
                raise source.error(f"Two columns are named {headers[index]!r}", line, "Rename one of them.")


def _chosen_sheet(sheets: Mapping[str, Worksheet], wanted: _Wanted) -> tuple[str, Grid]:
    """The sheet that has most of the wanted columns. If none has any, the first that is no mere cover."""
    joined = {name: sheet.with_header_at(wanted.header_row(sheet.grid)) for name, sheet in sheets.items()}
    title = max(joined, key=lambda name: wanted.matches(joined[name]))
    if not wanted.matches(joined[title]):
        sizes = {
            name: sum(bool(cell.strip()) for _, cells in sheet.grid[: grids.SAMPLE_ROWS] for cell in cells)
            for name, sheet in sheets.items()
        }
        least = max(sizes.values()) * _COVER_SHARE
        title = next(name for name, size in sizes.items() if size > least)
    return title, joined[title]


def _workbook_grid(source: Source, wanted: _Wanted, has_header: bool) -> Grid:
    if not (sheets := read_sheets(source)):
        return []
    title, joined = _chosen_sheet(sheets, wanted)
    sheet = sheets.pop(title)
    if sheets:
        source.note(f"Only the sheet {title!r} was read, not {', '.join(map(repr, sheets))}.")
    sheet.tell(source, sheet.grid[wanted.header_row(sheet.grid)][0] if has_header else 0)
    return joined if has_header else sheet.grid


def _delimiter(source: Source, wanted: _Wanted, quoted: bool, has_header: bool) -> str:
    def merit(delimiter: str) -> tuple[int, bool, float, int]:
        grid = grids.delimited_sample(source, delimiter, quoted or delimiter != "\t")
        if not grid:
            return (0, False, 0.0, 0)
        rows = [cells for _, cells in grid[wanted.header_row(grid) if has_header else 0 :]]
        width = len(rows[0])
        fit = sum(len(cells) == width for cells in rows) / len(rows)
        return (len(wanted.find(rows[0])) if has_header else 0, width > 1, fit, width)

    return grids.declared_delimiter(source) or max(grids.DELIMITERS, key=merit)


def _header_names(source: Source, names: list[str], grid: Grid, delimited: bool) -> list[str]:
    headers = [name.strip() for name in names]
    for line, cells in grid:
        if len(cells) > len(headers) and any(map(str.strip, cells[len(headers) :])):
            if delimited:
                cause = f"This row has {len(cells)} cells, but the header has {len(headers)}"
                raise source.error(
                    cause, line, "Put quotation marks around any cell that holds the separator."
                )
            headers += [""] * (len(cells) - len(headers))
    for index, header in enumerate(headers):
        if not header and any(index < len(cells) and cells[index].strip() for _, cells in grid):
            headers[index] = f"column {index + 1}"
    return headers


def _distinct(headers: Sequence[str]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for header in headers:
        seen[header] += 1
        names.append(f"{header} ({seen[header]})" if header and seen[header] > 1 else header)
    return names


def _holds_records(source: Source) -> bool:
    return opening(source.head) == "object"


def _record_grid(source: Source, records: Sequence[Record]) -> tuple[Grid, list[str]]:
    headers: dict[str, None] = {}
    for line, value in records:
        if not isinstance(value, dict):
            raise source.error(
                "This record is not a JSON object", line, 'Write it as {"name": "value", ...}.'
            )
        headers.update(dict.fromkeys(value))
    return [(line, [as_text(value.get(name)) for name in headers]) for line, value in records], list(headers)
