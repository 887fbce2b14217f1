"""Tables of ratings, with a column for each rater or a row for each rating, and their scales."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from evalstudio.core.errors import InputError
from evalstudio.core.team.ratings import Rating, RatingTable, Scale
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.sheet import Row, Sheet
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import read_table
from evalstudio.formats.format import ReadOptions

_COLUMNS = {
    "item": ("item", "item id", "id", "unit", "subject", "segment", "case", "key", "no", "#", "index"),
    "rater": ("rater", "annotator", "judge", "coder"),
    "rating": ("rating", "label", "score", "value", "category"),
}
_SUMMARIES = {"total", "totals", "sum", "mean", "average", "median"}
_NOT_RATERS = {*map(plain_name, _COLUMNS["item"]), "text", "sentence", "source", "document", "doc"}
_NOT_RATERS |= {"comment", "comments", "note", "notes", "remark", "remarks", "date", *_SUMMARIES}
_NUMBER = r"[-+]?\d+(?:\.\d+)?"

_Cell = tuple[Row, int]


def read_ratings(
    source: Source, options: ReadOptions | None = None, raters: Sequence[str] = ()
) -> RatingTable:
    """Read the ratings of all raters, or of those named. An empty cell is a missing rating."""
    # The header is not searched for by name, since a rating may well be `no` or `subject`.
    sheet = read_table(source, options)
    headers = [plain_name(header) for header in sheet.headers]
    sheet.found = {
        key: headers.index(name)
        for key, aliases in _COLUMNS.items()
        for name in map(plain_name, reversed(aliases))
        if name in headers
    }
    notes: list[str] = []
    while sheet.rows and plain_name(sheet.rows[-1][0]) in _SUMMARIES:
        notes.append(f"Line {sheet.rows.pop().line} sums up the others, and was left out.")
    if not sheet.rows:
        raise source.error("The table has no ratings", remedy="Add a row for each item below the names.")
    long = all(map(sheet.has, _COLUMNS))
    items, columns = _by_rating(sheet) if long else _by_rater(sheet, bool(raters), notes)
    for name in raters:
        if name not in columns:
            raise source.error(
                f"There is no rater named {name!r}", remedy=f"Choose from {', '.join(columns)}."
            )
    names = list(dict.fromkeys(raters)) or list(columns)
    if len(names) < 2:
        raise source.error(
            f"Agreement needs two raters, and this table has {len(names)}",
            remedy="Give it a row for each item and a column for each rater, under a row of names.",
        )
    if not long and all(re.fullmatch(_NUMBER, name.partition(" (")[0]) for name in names):
        notes.append(f"The first row was read as the raters' names: {', '.join(names)}.")
    values = _values([cell for name in names for cell in columns[name].values()], notes)
    rows = [[values.get(columns[name].get(index)) for name in names] for index in range(len(items))]
    candidates = columns if long else _by_rater(sheet, True, [])[1]
    return RatingTable(names, items, rows, [*source.notes, *notes], list(candidates))


def parse_scale(text: str) -> Scale:
    """`1-6`, `0..100`, or steps in order such as `bad,fair,good`."""
    if ends := re.fullmatch(rf"({_NUMBER})\s*(?:-|–|\.\.|:|to)\s*({_NUMBER})", text.strip()):
        if float(ends[1]) < float(ends[2]):
            return Scale(low=float(ends[1]), high=float(ends[2]))
    else:
        steps: list[Rating] = [_label(step) for step in text.split(",")]
        if all(re.fullmatch(_NUMBER, str(step)) for step in steps):
            steps = sorted(map(float, steps))
        if len(set(steps)) == len(steps) > 1 and "" not in steps:
            return Scale(tuple(steps))
    raise InputError(
        f"{text!r} is not a scale", remedy="Write its ends, as in 1-6, or its steps: bad,fair,good."
    )


def _by_rater(sheet: Sheet, named: bool, notes: list[str]) -> tuple[list[str], dict[str, dict[int, _Cell]]]:
    key = sheet.found.get("item")
    if key is None and _first_names_items(sheet):
        key = 0
        notes.append(f"The column {sheet.headers[0]!r} was taken to name the items.")
    numeric = {i for row in sheet.rows for i, cell in enumerate(row.cells) if _is_number(cell)}
    filled = {i for row in sheet.rows for i, cell in enumerate(row.cells) if cell.strip()}
    # Beside two raters who give numbers, a column without any is something else.
    possible = numeric if len(numeric - {key}) > 1 else filled
    columns, others = {}, []
    for index, header in enumerate(sheet.headers):
        if index == key or not header:
            continue
        if not named and (plain_name(header) in _NOT_RATERS or index not in possible):
            others.append(repr(header))
        else:
            columns[header] = {number: (row, index) for number, row in enumerate(sheet.rows)}
    if others:
        notes.append(f"Not counted as raters: {', '.join(others)}.")
    items = [("" if key is None else row[key].strip()) or f"line {row.line}" for row in sheet.rows]
    return items, columns


def _first_names_items(sheet: Sheet) -> bool:
    """Whether the first column counts the rows, or holds distinct values unlike the others' ratings."""
    first = [row[0].strip() for row in sheet.rows]
    if len(sheet.headers) < 3 or len(set(first)) < len(first):
        return False
    if sheet.headers[0] == "column 1" or any(
        first == [str(number) for number in range(start, start + len(first))] for start in (0, 1)
    ):
        return True
    rest = {cell.strip() for row in sheet.rows for cell in row.cells[1:]}
    if all(map(_is_number, first)):
        return len(first) > 2 * len(rest)
    return not rest.intersection(first)


def _by_rating(sheet: Sheet) -> tuple[list[str], dict[str, dict[int, _Cell]]]:
    items: dict[str, int] = {}
    columns: defaultdict[str, dict[int, _Cell]] = defaultdict(dict)
    for row in sheet.rows:
        item, rater = row["item"].strip(), _label(row["rater"])
        if not item or not rater:
            raise row.error("This rating lacks its item or its rater", "Fill in both.")
        index = items.setdefault(item, len(items))
        if earlier := columns[rater].get(index):
            raise row.error(
                f"{rater} already rated {item!r} on line {earlier[0].line}", "Remove one of the two."
            )
        columns[rater][index] = (row, sheet.found["rating"])
    return list(items), columns


def _values(cells: Sequence[_Cell], notes: list[str]) -> dict[_Cell | None, Rating | None]:
    """Numbers if every cell is one. Only then do NA and the like mean missing: they could be labels."""
    numbers: dict[_Cell | None, Rating | None] = {}
    faults = []
    for row, index in cells:
        try:
            numbers[row, index] = None if row[index].strip() in ("*", ".", "?") else row.number(index)
        except InputError as fault:
            faults.append(fault)
    if not faults:
        return numbers
    labels: dict[_Cell | None, Rating | None] = {(row, i): _label(row[i]) or None for row, i in cells}
    if len(faults) < sum(value is not None for value in numbers.values()):
        first = faults[0]
        notes.append(f"Line {first.line}: {first.cause}, so all ratings were compared as unordered labels.")
    spellings = defaultdict(list)
    for label in sorted({str(label) for label in labels.values() if label}):
        spellings[unicodedata.normalize("NFKC", label).casefold().rstrip(".")].append(repr(label))
    notes += [
        f"{' and '.join(alike)} count as different labels." for alike in spellings.values() if alike[1:]
    ]
    if doubtful := [found[0] for name, found in spellings.items() if name in ("na", "n/a", "nan", "-", "?")]:
        notes.append(f"{', '.join(doubtful)} counts as a label. Leave a cell empty for a missing rating.")
    return labels


def _is_number(cell: str) -> bool:
    return re.fullmatch(_NUMBER, cell.strip().replace(",", ".")) is not None


def _label(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip())
