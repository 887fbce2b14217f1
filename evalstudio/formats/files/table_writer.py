"""Tables and texts on their way to disk."""

import csv
import io
import math
import os
import re
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from evalstudio.core.errors import InputError
from evalstudio.core.tables import Cell, Table
from evalstudio.formats.files.formulas import guarded
from evalstudio.formats.format import Written

TABLE_FORMATS = ("csv", "tsv", "xlsx")

_WORKBOOK_ROWS = 1_048_576
_WORKBOOK_CELL = 32_767
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def table_text(table: Table, *, delimiter: str = ",", verbatim: bool = False) -> str:
    """Unless `verbatim`, text that a spreadsheet would run as a formula gets an apostrophe before it."""

    def shown(cell: Cell) -> Cell:
        if isinstance(cell, str):
            return cell if verbatim else guarded(cell)
        return None if isinstance(cell, float) and math.isnan(cell) else cell

    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerow(map(shown, table.columns))
    writer.writerows(map(shown, row) for row in table.rows)
    return text.getvalue()


def write_table(table: Table, path: Path, format: str = "", *, verbatim: bool = False) -> None:
    """Write `csv`, `tsv` or `xlsx`: by default whichever the path ends in, or else CSV."""
    format = format or path.suffix.lower().lstrip(".")
    if format == "xlsx":
        write_file(path, _workbook(table, path))
    else:
        # Without the BOM, Excel reads UTF-8 as the system's own code page.
        text = table_text(table, delimiter="\t" if format == "tsv" else ",", verbatim=verbatim)
        write_file(path, text.encode("utf-8-sig", "replace"))


def for_spreadsheets(table: Table, format: str) -> tuple[Table, list[str]]:
    """The table as the format can hold it, with a note on any cells that are too long for Excel."""
    long = [
        name for row in table.rows for name, cell in zip(table.columns, row, strict=False) if _is_long(cell)
    ]
    if not long:
        return table, []
    what = f"Cells of {', '.join(dict.fromkeys(long))} with over {_WORKBOOK_CELL:,} characters"
    if format != "xlsx":
        return table, [f"{what}, which are whole in the file but too long for Excel to open: {len(long):,}."]
    rows = [[None if _is_long(cell) else cell for cell in row] for row in table.rows]
    return Table(table.columns, rows), [
        f"{what}, left empty since Excel cannot hold them: {len(long):,}. CSV can."
    ]


def _is_long(cell: Cell) -> bool:
    return isinstance(cell, str) and len(cell) > _WORKBOOK_CELL


def write_written(path: Path, written: Written) -> None:
    """Write what a format gave: one file, or a folder of them."""
    if not written.companions:
        write_file(path, written.text)
        return
    try:
        path.mkdir(exist_ok=True)
    except OSError as error:
        raise _unwritable(path, error) from None
    for name, text in written.companions.items():
        write_file(path / Path(name).name, text)


def write_file(path: Path, content: str | bytes) -> None:
    """Replace the file only once its new content is whole and on disk. Text is UTF-8, line ends as given."""
    data = content.encode("utf-8", "replace") if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():
            # A pipe or a device, such as /dev/stdout, must not be replaced by a file.
            path.write_bytes(data)
        else:
            _replace(path.resolve(), data)
    except OSError as error:
        raise _unwritable(path, error) from None


def _replace(path: Path, data: bytes) -> None:
    partial = path.with_name(f".evalstudio-{secrets.token_hex(6)}.partial")
    try:
        with partial.open("xb") as file:
            with suppress(OSError):
                shutil.copymode(path, partial)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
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
            return _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", cell)
        return None if isinstance(cell, float) and not math.isfinite(cell) else cell

    rows = [[escaped(cell) for cell in row] for row in (table.columns, *table.rows)]
    if len(rows) > _WORKBOOK_ROWS:
        raise InputError(f"Excel holds only {_WORKBOOK_ROWS:,} rows", path, remedy="Export CSV instead.")
    if any(_is_long(cell) for row in rows for cell in row):
        cause = f"Excel holds only {_WORKBOOK_CELL:,} characters in a cell"
        raise InputError(cause, path, remedy="Export CSV instead.")
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("Table")
    sheet.freeze_panes = "A2"
    for row in rows:
        cells = [WriteOnlyCell(sheet, value) for value in row]
        for cell in cells:
            if isinstance(cell.value, str):
                cell.data_type = "s"  # or openpyxl would store "=..." as a formula
        sheet.append(cells)
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()
