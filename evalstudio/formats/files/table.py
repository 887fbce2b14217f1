"""The one table reader: CSV, TSV, Excel workbooks, Parquet and JSON records."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from evalstudio.core.errors import InputError, Reply
from evalstudio.core.results import counted
from evalstudio.formats.files import grids
from evalstudio.formats.files.columns import IGNORE, METADATA, SHOWN_ROWS, ColumnUses, numbered, plain_name
from evalstudio.formats.files.formulas import unguard
from evalstudio.formats.files.grids import Grid
from evalstudio.formats.files.headers import Columns, KnownNames, ask_about_header
from evalstudio.formats.files.records import Record, as_text, opening
from evalstudio.formats.files.sheet import Sheet, Structure
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.workbooks import Worksheet, read_sheets

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")

_COVER_SHARE = 0.2
"""A sheet with no more than this share of the cells at the top of the fullest sheet is a cover."""


def read_table(
    source: Source,
    columns: Columns | None = None,
    required: Collection[str] = (),
    *,
    quoted: bool = True,
    headers: Sequence[str] | None = None,
    optional: re.Pattern[str] | None = None,
) -> Sheet:
    """Read a table, skipping any title above its header and its empty rows. Asks what it cannot tell.

    A JSON record's inner objects become columns of their own, such as `translation.en`.
    With `quoted` off, quotation marks in tab-separated text are text. `headers` is for a format that has no
    header row: it names the first columns, and those beyond are called `column 5` and so on. A row may stop
    short only of columns whose plain names match `optional`, such as a second foil.
    """
    columns = columns or {}
    known = KnownNames(columns, source.options.columns)
    headed = False if headers else source.options.header
    delimiter, sheets = "", list[str]()
    if _holds_records(source):
        grid, names = _record_grid(source, _unwrapped(source.records, known))
        layout = source.columns = ColumnUses(str(source.path), names, None, _top(grid))
    else:
        if source.is_workbook:
            grid, sheets = _workbook_grid(source, known, headed is not False, source.options.sheet)
        else:
            grid, delimiter = _delimited_grid(source, known, quoted, headed is not False)
        if not grid:
            raise source.error("The table is empty", remedy="Check that this is the file you meant.")
        grid, layout = _below_header(source, grid, known, headed, headers or (), sheets)
        _even_out(source, grid, layout, bool(delimiter), optional)
    sheet = Sheet(source, layout, grid, _place(source, layout, columns, source.options.columns), delimiter)
    sheet.require(*required)
    return sheet


def peek_headers(source: Source, columns: Columns | None = None, *, quoted: bool = True) -> list[str]:
    """The row that `read_table` would try as the header. Quick, and never raises."""
    grid = peek_rows(source, columns, quoted=quoted)
    return [name.strip() for name in grid[0]] if grid else []


def peek_rows(source: Source, columns: Columns | None = None, *, quoted: bool = True) -> list[list[str]]:
    """That row and the first few below it. Quick, and never raises."""
    known = KnownNames(columns or {})
    try:
        if _holds_records(source):
            grid, names = _record_grid(source, _unwrapped(source.head_records, known)[: grids.SAMPLE_ROWS])
            return [names, *_top(grid)]
        if source.is_workbook:
            if source.sheet_tops is None:
                source.sheet_tops = read_sheets(source, grids.SAMPLE_ROWS)
            grid = next(iter(_likeliest_sheets(source.sheet_tops, known).values()), [])
        else:
            delimiter = _delimiter(source, known, quoted, True)
            grid = grids.delimited_sample(source, delimiter, quoted or delimiter != "\t")
    except InputError:
        return []
    return [cells for _, cells in grid[known.header_row(grid) :]] if grid else []


def has_columns(source: Source, columns: Columns, required: Collection[str], *, quoted: bool = True) -> bool:
    """Whether the source is a table with the required columns. Quick, and never raises."""
    places = KnownNames(columns).find(peek_headers(source, columns, quoted=quoted))
    return all(key in places for key in required)


def _top(grid: Grid) -> list[list[str]]:
    return [cells for _, cells in grid[:SHOWN_ROWS]]


def _place(source: Source, layout: ColumnUses, columns: Columns, chosen: Mapping[str, str]) -> dict[str, int]:
    """The index of each key's column: as the user chose, or else by its name."""
    given = {key: layout.chosen(chosen, key) for key in chosen}
    layout.uses |= {index: key for key, indices in given.items() for index in indices}
    left = {key: aliases for key, aliases in columns.items() if not given.get(key)}
    places = KnownNames(left).find(layout.headers, list(layout.uses))
    for key, index in places.items():
        header = layout.headers[index]
        if twins := [i for i, name in enumerate(layout.headers) if name == f"{header} (2)"]:
            replies = layout.replies(key, (index, *twins))
            if twins[0] not in layout.uses:
                raise source.ask(f"Two columns are named {header!r}. Which one counts?", replies, layout.line)
    layout.uses |= {index: key for key, index in places.items()}
    source.leave_out("ignored columns", len(given.get(IGNORE, ())))
    return places | {key: given[key][0] for key in columns if given.get(key) and key != METADATA}


def _below_header(
    source: Source,
    grid: Grid,
    known: KnownNames,
    headed: bool | None,
    given: Sequence[str],
    sheets: list[str],
) -> tuple[Grid, ColumnUses]:
    top = 0 if headed is False else known.header_row(grid)
    line, first = grid[top]
    width = max(len(cells) for _, cells in grid)
    names = [*given, *numbered(width)[len(given) :]]
    layout = source.columns = ColumnUses(str(source.path), names, False, _top(grid), sheets=sheets)
    if headed is None and (headed := known.is_header(grid[top:])) is None:
        raise ask_about_header(source, first, line)
    if not headed:
        return grid, layout
    source.leave_out("rows above the header", top)
    grid = [row for row in grid[top + 1 :] if len(first) < 2 or row[1] != first]
    names = [name.strip() for name in first] + [""] * (width - len(first) if sheets else 0)
    for index, name in enumerate(names):
        if not name and any(index < len(cells) and cells[index].strip() for _, cells in grid):
            names[index] = f"column {index + 1}"
    layout.headers, layout.has_header, layout.rows, layout.line = _distinct(names), True, _top(grid), line
    return grid, layout


def _even_out(
    source: Source, grid: Grid, layout: ColumnUses, delimited: bool, optional: re.Pattern[str] | None
) -> None:
    """Give every row the header's width. In a delimited file, another width may mean shifted cells."""
    width = len(layout.headers)
    if all(len(cells) == width for _, cells in grid):
        return
    named = max((index + 1 for index, header in enumerate(layout.headers) if header), default=0)
    if not layout.has_header:
        named = Counter(len(cells) for _, cells in grid).most_common(1)[0][0]
    # Columns that no row reaches are empty, whichever cells the rows have.
    least = min(named, max(len(cells) for _, cells in grid))
    while optional and least > 1 and optional.fullmatch(plain_name(layout.headers[least - 1])):
        least -= 1
    for line, cells in grid:
        long = any(map(str.strip, cells[named:]))
        if delimited and (long or len(cells) < least):
            whose = "header has" if layout.has_header else "others have"
            cause = f"This row has {counted(len(cells), 'cell')}, but the {whose} {named}"
            quote = "Put quotation marks around any cell that holds the separator."
            remedy = quote if long else "Add the missing separator, also before an empty cell."
            raise source.error(cause, line, remedy)
        cells[:] = (cells + [""] * width)[:width]


def _likeliest_sheets(sheets: Mapping[str, Worksheet], known: KnownNames) -> dict[str, Grid]:
    """The sheets that have most of the known columns. If none has any, those that are no mere cover."""
    tops = {name: known.header_row(sheet.grid) for name, sheet in sheets.items()}
    joined = {name: sheet.with_header_at(tops[name]) for name, sheet in sheets.items()}
    matches = {name: known.count(grid[tops[name]][1]) for name, grid in joined.items()}
    if most := max(matches.values(), default=0):
        return {name: grid for name, grid in joined.items() if matches[name] == most}
    sizes = {
        name: sum(bool(cell.strip()) for _, cells in sheet.grid[: grids.SAMPLE_ROWS] for cell in cells)
        for name, sheet in sheets.items()
    }
    return {name: grid for name, grid in joined.items() if sizes[name] > max(sizes.values()) * _COVER_SHARE}


def _workbook_grid(
    source: Source, known: KnownNames, has_header: bool, chosen: str
) -> tuple[Grid, list[str]]:
    """The rows of one sheet, and the names of that sheet and the others."""
    if not (sheets := read_sheets(source)):
        return [], []
    likeliest = _likeliest_sheets({chosen: sheets[chosen]} if chosen in sheets else sheets, known)
    if len(likeliest) > 1 or chosen not in ("", *sheets):
        cause = f"There is no sheet named {chosen!r}" if chosen else "Several sheets hold a table"
        replies = [Reply(counted(len(sheet.grid), "row"), "sheet", name) for name, sheet in sheets.items()]
        raise source.ask(f"{cause}. Which is to be read?", replies)
    ((title, joined),) = likeliest.items()
    sheet = sheets.pop(title)
    for name, other in sheets.items():
        source.leave_out(f"rows of the sheet {name!r}", len(other.grid))
    sheet.note_merged_cells(source, sheet.grid[known.header_row(sheet.grid)][0] if has_header else 0)
    return joined if has_header else sheet.grid, [title, *sheets]


def _delimited_grid(source: Source, known: KnownNames, quoted: bool, has_header: bool) -> tuple[Grid, str]:
    source.check()
    delimiter = _delimiter(source, known, quoted, has_header)
    quoted = quoted or delimiter != "\t"
    grid = grids.delimited_grid(source, delimiter, quoted)
    if quoted and "'" in source.text:
        unguard([cells for _, cells in grid])
    return grid, delimiter


def _delimiter(source: Source, known: KnownNames, quoted: bool, has_header: bool) -> str:
    def fitness(delimiter: str) -> tuple[int, bool, float, bool, int]:
        grid = grids.delimited_sample(source, delimiter, quoted or delimiter != "\t")
        if not grid:
            return (0, False, 0.0, False, 0)
        rows = [cells for _, cells in grid[known.header_row(grid) if has_header else 0 :]]
        width = len(rows[0])
        fit = sum(len(cells) == width for cells in rows) / len(rows)
        # Sentences hold commas, but hardly ever tabs.
        return (known.count(rows[0]) if has_header else 0, width > 1, fit, delimiter == "\t", width)

    return grids.declared_delimiter(source) or max(grids.DELIMITERS, key=fitness)


def _distinct(headers: Sequence[str]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for header in headers:
        seen[header] += 1
        names.append(f"{header} ({seen[header]})" if header and seen[header] > 1 else header)
    return names


def _holds_records(source: Source) -> bool:
    return opening(source.head) == "object"


def _unwrapped(records: Sequence[Record], known: KnownNames) -> Sequence[Record]:
    """The rows of a file that is one object round one list, as in `{"version": 1, "data": [...]}`."""
    if len(records) != 1 or not isinstance(whole := records[0].value, dict) or known.count(list(whole)):
        return records
    lists = [rows for rows in whole.values() if isinstance(rows, list) and rows and isinstance(rows[0], dict)]
    return [Record(records[0].line, row) for row in lists[0]] if len(lists) == 1 else records


def _record_grid(source: Source, records: Sequence[Record]) -> tuple[Grid, list[str]]:
    for line, value in records:
        if not isinstance(value, dict):
            raise source.error(
                "This record is not a JSON object", line, 'Write it as {"name": "value", ...}.'
            )
    rows = [(line, dict(flat_fields(value))) for line, value in records]
    headers = list(dict.fromkeys(name for _, row in rows for name in row))
    # Where a field is a text in one record and an object in another, the object must not read as empty.
    for name in {header.partition(".")[0] for header in headers if "." in header}.intersection(headers):
        for (_, row), (_, value) in zip(rows, records, strict=True):
            if isinstance(value.get(name), dict):
                row[name] = Structure(as_text(value[name]))
    return [(line, [row.get(name, "") for name in headers]) for line, row in rows], headers


def flat_fields(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from flat_fields(value, f"{prefix}{name}.")
        elif value is not None or not prefix:
            yield prefix + name, Structure(as_text(value)) if isinstance(value, list) else as_text(value)
