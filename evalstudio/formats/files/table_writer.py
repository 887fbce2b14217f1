"""Tables and texts on their way to disk."""

import io
import math
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

from evalstudio.core.errors import InputError
from evalstudio.core.flags import flag
from evalstudio.core.portable_names import is_device_name
from evalstudio.core.printed_tables import PrintedTable
from evalstudio.core.results import counted
from evalstudio.core.tables import Cell, StreamedRows, Table
from evalstudio.formats.files.formulas import guards
from evalstudio.formats.files.latex import latex
from evalstudio.formats.files.markdown import markdown
from evalstudio.formats.files.workbooks import continued_header
from evalstudio.formats.format import Written
from evalstudio.replacing import replace_file

TABLE_FORMATS = {
    "csv": "CSV",
    "xlsx": "Excel workbook",
    "tsv": "Tab-separated",
    "tex": "LaTeX",
    "md": "Markdown",
}
"""Titles, by the ending of a file's name."""
MARKUP = {"tex": latex, "md": markdown}
"""The formats that are for reading, and so hold rounded numbers."""

_ROWS_AT_ONCE = 500
_WORKBOOK_ROWS = 1_048_576
_WORKBOOK_CELL = 32_767
_ESCAPE = len("_x0000_")
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@dataclass(slots=True)
class _Remarks:
    """What a user should be told about the cells that were written."""

    long: list[str] = field(default_factory=list)
    """The column of each cell that is too long for Excel."""
    guarded: int = 0
    example: str = ""
    """The first text that got a guard."""

    def notes(self, format: str) -> list[str]:
        notes = []
        if self.guarded:
            notes.append(
                f"An apostrophe keeps a spreadsheet from running {counted(self.guarded, 'text')}, such as "
                f"“{self.example[:30].strip()}”. For R or Python, "
                f"have them left as they are{flag('--verbatim')}."
            )
        if self.long:
            what = f"Cells of {', '.join(dict.fromkeys(self.long))} with over {_WORKBOOK_CELL:,} characters"
            count = f"{len(self.long):,}"
            notes.append(
                f"{what}, which go on in columns at the far right: {count}. An import joins them again."
                if format == "xlsx"
                else f"{what}, which are whole in the file but too long for Excel to open: {count}. "
                "Export as xlsx for Excel."
            )
        return notes


def table_text(table: Table, *, verbatim: bool = False) -> str:
    """Unless `verbatim`, text that a spreadsheet would run as a formula gets an apostrophe before it."""
    return "".join(_delimited(table.columns, table.rows, ",", verbatim, _Remarks()))


def _delimited(
    columns: Sequence[str], rows: Iterable[Sequence[Cell]], delimiter: str, verbatim: bool, remarks: _Remarks
) -> Iterator[str]:
    """Some lines at a time."""
    remaining = chain([columns], rows)
    while some := list(islice(remaining, _ROWS_AT_ONCE)):
        for width, alike in groupby(some, len):
            # Column by column, few cells need a look of their own. The csv module takes five times as long.
            group = list(alike)
            cells = [_written(column, delimiter, verbatim, remarks) for column in zip(*group, strict=True)]
            lines = list(map(delimiter.join, zip(*cells, strict=True))) if width else [""] * len(group)
            if max(map(len, lines)) > _WORKBOOK_CELL // _ESCAPE:
                remarks.long += _long_cells(columns, group)
            if len(columns) == 1 == width:
                # An empty line would be no row.
                lines = [line or '""' for line in lines]
            yield "\r\n".join([*lines, ""])


def _written(column: Sequence[Any], delimiter: str, verbatim: bool, remarks: _Remarks) -> Sequence[str]:
    """A column's cells as they stand in the file."""
    try:
        texts, joined = column, "\0".join(column)
    except TypeError:
        # Only NaN differs from itself.
        texts = ["" if cell is None or cell != cell else f"{cell!s}" for cell in column]
        joined = "\0".join(texts)
    if not verbatim and (guarded := guards(texts, joined)):
        remarks.guarded += len(changed := list(filter(guarded.__contains__, column)))
        remarks.example = remarks.example or "".join(changed[:1])
        pairs = zip(column, texts, strict=True)
        texts = [guarded.get(text, text) if isinstance(cell, str) else text for cell, text in pairs]
    if delimiter in joined or '"' in joined or "\n" in joined or "\r" in joined:
        return [
            '"' + text.replace('"', '""') + '"'
            if delimiter in text or '"' in text or "\n" in text or "\r" in text
            else text
            for text in texts
        ]
    return texts


def write_table(
    table: Table, path: Path, format: str = "", *, verbatim: bool = False, printed: PrintedTable | None = None
) -> list[str]:
    """Write one of `TABLE_FORMATS`: by default whichever the path ends in, or else CSV.

    `printed` is how the table looks in LaTeX and Markdown, if not the usual way. CSV and TSV are written as
    the rows come. Returns notes on any cells that got an apostrophe, or are too long for Excel.
    """
    format, remarks = format or path.suffix.lower().lstrip("."), _Remarks()
    if format in MARKUP:
        write_file(path, MARKUP[format](printed or PrintedTable.of(table)))
    elif format == "xlsx":
        table = Table(table.columns, list(table.rows))
        write_file(path, _workbook(table, path))
        remarks.long = _long_cells(table.columns, table.rows)
    else:
        parts = _delimited(table.columns, table.rows, "\t" if format == "tsv" else ",", verbatim, remarks)
        # Without the BOM, Excel reads UTF-8 as the system's own code page.
        write_file(path, (part.encode("utf-8", "replace") for part in chain(["\ufeff"], parts)))
    return remarks.notes(format)


def write_rows(
    columns: Sequence[str], rows: Iterator[Sequence[Cell]], path: Path, *, verbatim: bool = False
) -> list[str]:
    """As `write_table`, for rows that can be walked only once."""
    streamed = path.suffix.lower().lstrip(".") not in (*MARKUP, "xlsx")
    return write_table(
        Table(columns, StreamedRows(lambda: rows) if streamed else list(rows)), path, verbatim=verbatim
    )


def _long_cells(columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> list[str]:
    return [name for row in rows for name, cell in zip(columns, row, strict=False) if _pieces(cell)[1:]]


def _pieces(cell: Cell) -> list[Cell]:
    """A cell in as many parts as Excel needs, which counts UTF-16 units. openpyxl counts our escapes too."""
    if not isinstance(cell, str) or len(cell) <= _WORKBOOK_CELL // _ESCAPE:
        return [cell]
    pieces: list[Cell] = []
    while cell:
        end = _WORKBOOK_CELL
        while (size := len(_escaped(cell[:end]).encode("utf-16-le", "replace")) // 2) > _WORKBOOK_CELL:
            end = end * _WORKBOOK_CELL // size
        pieces.append(cell[:end])
        cell = cell[end:]
    return pieces


def _escaped(text: str) -> str:
    return _NOT_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _fitted(table: Table) -> list[list[Cell]]:
    """The header and rows, with the rest of each long cell in further columns after all the others."""
    rows = [list(row) for row in (table.columns, *table.rows)]
    places: dict[tuple[int, int], int] = {}
    for row in rows[1:]:
        for column, cell in enumerate(row[: len(table.columns)]):
            row[column], *rest = _pieces(cell)
            for number, piece in enumerate(rest, 1):
                place = places.setdefault((column, number), len(table.columns) + len(places))
                row.extend([None] * (place + 1 - len(row)))
                row[place] = piece
    rows[0] += [continued_header(table.columns[column], number) for column, number in places]
    return rows


def write_written(path: Path, written: Written) -> None:
    """Write what a format gave: one file, or a folder of them."""
    if not written.companions:
        write_file(path, written.text)
        return
    pattern = "*.tsv" if any(name.endswith(".tsv") for name in written.companions) else "*.ann"
    if strays := sorted(file.name for file in path.glob(pattern) if file.name not in written.companions):
        cause = f"The folder holds other annotations, such as {strays[0]}, which would pass for part of these"
        raise InputError(cause, path, remedy="Choose an empty folder, or remove them.")
    try:
        path.mkdir(exist_ok=True)
    except OSError as error:
        raise _unwritable(path, error) from None
    for name, text in written.companions.items():
        write_file(path / Path(name).name, text)


def write_file(path: Path, content: str | bytes | Iterator[bytes]) -> None:
    """Replace the file only once its new content is whole and on disk. Text is UTF-8, line ends as given."""
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    parts = [data] if isinstance(data, bytes) else data
    if os.name == "nt" and path.suffix and is_device_name(path.name):
        raise InputError("Windows keeps this name for a device", path, remedy="Choose another name.")
    try:
        if path.exists() and not path.is_file():
            # A pipe or a device, such as /dev/stdout, must not be replaced by a file.
            with path.open("wb") as file:
                file.writelines(parts)
        else:
            _replace(path.resolve(), parts)
    except OSError as error:
        raise _unwritable(path, error) from None


def _replace(path: Path, parts: Iterable[bytes]) -> None:
    partial = path.with_name(f".evalstudio-{secrets.token_hex(6)}.partial")
    try:
        with partial.open("xb") as file:
            with suppress(OSError):
                shutil.copymode(path, partial)
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        replace_file(partial, path)
    finally:
        with suppress(OSError):
            partial.unlink()


def _unwritable(path: Path, error: OSError) -> InputError:
    remedy = "Choose another place, or close the program that has it open."
    if isinstance(error, FileNotFoundError):
        return InputError("Its folder does not exist", path, remedy="Make the folder, or choose another.")
    return InputError(f"The file cannot be written ({error.strerror})", path, remedy=remedy)


def _workbook(table: Table, path: Path) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def escaped(cell: Cell) -> Cell:
        if isinstance(cell, str):
            return _escaped(cell)
        return None if isinstance(cell, float) and not math.isfinite(cell) else cell

    rows = [[escaped(cell) for cell in row] for row in _fitted(table)]
    if len(rows) > _WORKBOOK_ROWS:
        raise InputError(f"Excel holds only {_WORKBOOK_ROWS:,} rows", path, remedy="Export CSV instead.")
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("Table")
    sheet.freeze_panes = "A2"
    try:
        for row in rows:
            cells = [WriteOnlyCell(sheet, value) for value in row]
            for cell in cells:
                if isinstance(cell.value, str):
                    cell.data_type = "s"  # or openpyxl would store "=..." as a formula
            sheet.append(cells)
    except Exception:
        # The sheet goes to a temporary file. Left open on a full disk, it would fail again when collected.
        with suppress(Exception):
            sheet.close()
        raise
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()
