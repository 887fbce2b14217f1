"""Tables of ratings, with a column for each rater or a row for each rating, and their scales."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

from evalstudio.annotations.team.ratings import Rating, RatingTable, Scale
from evalstudio.core.errors import InputError, Reply
from evalstudio.core.flags import flag
from evalstudio.formats.files.columns import METADATA, plain_name, split_names
from evalstudio.formats.files.sheet import Row, Sheet
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import read_table
from evalstudio.formats.human.frequencies import count_column, row_counts
from evalstudio.formats.human.judgments import unify_names
from evalstudio.formats.human.raters import SUMMARIES, rater_columns
from evalstudio.formats.spans.marked_texts import left_out_note

_COLUMNS = {
    "item": ("item", "item id", "id", "unit", "segment", "segment id", "key", "index"),
    "rater": ("rater", "annotator", "judge", "coder", "rater id", "annotator id", "worker", "worker id"),
    "rating": ("rating", "label", "score", "scores", "annotation", "value", "category"),
    "document": ("document", "doc", "doc id", "document id"),
}
RATING_KEYS = ("raters", *_COLUMNS, "count")
"""What a column can be read as."""
_NUMBER = r"[-+]?\d+(?:\.\d+)?"
_PERHAPS_MISSING = ("na", "n/a", "nan", "-", "?", "null")

_Cell = tuple[Row, int]
_CellsByRater = dict[str, dict[int, _Cell]]
"""For each rater, the cell for each item."""


def read_ratings(source: Source, raters: Sequence[str] = (), scale: Scale | None = None) -> RatingTable:
    """Read the ratings of all raters, or of those named. An empty cell is a missing rating.

    The setting `missing` lists the labels that also mean a missing rating, or is `none`.
    """
    sheet = read_table(source, _COLUMNS)
    while sheet.rows and plain_name(sheet.rows[-1][0]) in SUMMARIES:
        source.leave_out("rows that sum up the others")
        sheet.rows.pop()
    if not sheet.rows:
        raise source.error("The table has no ratings", remedy="Add a row for each item below the names.")
    chosen = sheet.chosen("raters")
    if sheet.has("rater") and not chosen and (sheet.has("rating") or _repeats(sheet, "rater")):
        rows, columns = _by_rating(sheet, "item" in source.options.columns)
        usual, counts = list(columns), [1] * len(rows)
    else:
        rows, columns = sheet.rows, _by_rater(sheet)
        given = [sheet.others[name] for name in raters if name in sheet.others] or chosen
        counted = sheet.chosen("count") or count_column(sheet, given)
        sheet.others = {name: index for name, index in sheet.others.items() if index not in counted}
        counts = row_counts(sheet, counted[0]) if counted else [1] * len(rows)
        usual = list(raters) or [sheet.headers[index] for index in chosen or rater_columns(sheet)]
        sheet.columns.uses |= {index: "raters" for index, name in enumerate(sheet.headers) if name in usual}
    names = list(dict.fromkeys(raters)) or usual
    if unknown := [name for name in names if name not in columns]:
        raise source.error(
            f"There is no rater named {unknown[0]!r}", remedy=f"Choose from {', '.join(columns)}."
        )
    if len(names) < 2:
        raise source.error(
            f"Agreement needs two raters, and this table has {len(names)}",
            remedy="Give it a row for each item and a column for each rater, under a row of names.",
        )
    cells = [cell for name in names for cell in columns[name].values()]
    values = _values(cells, scale or Scale(), source.options.settings.get("missing", ""))
    table: list[dict[int, Rating]] = [{} for _ in rows]
    for rater, name in enumerate(names):
        for index, cell in columns[name].items():
            if (value := values.get(cell)) is not None:
                table[index][rater] = value
    items = [row["item"].strip() or f"line {row.line}" for row in rows]
    documents = {item: row["document"].strip() for item, row in zip(items, rows, strict=True)}
    if set(counts) != {1}:
        # Each of the items that a row counts is resampled by itself.
        table = [ratings for ratings, count in zip(table, counts, strict=True) for _ in range(count)]
        items, documents = [str(number) for number in range(len(table))], {}
    notes = [*left_out_note(source.left_out), *source.notes]
    return RatingTable(names, items, table, notes, list(columns), {k: v for k, v in documents.items() if v})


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


def _repeats(sheet: Sheet, key: str) -> bool:
    """Whether a column holds a few names over and over, which no other column holds."""
    names = {row[key].strip() for row in sheet.rows}
    elsewhere = {row[index].strip() for row in sheet.rows for index in sheet.others.values()}
    return 2 * len(names) <= len(sheet.rows) and names.isdisjoint(elsewhere)


def _by_rater(sheet: Sheet) -> _CellsByRater:
    # In this layout, a column named `judge` or `score` may be one of the raters.
    sheet.release("rater", "rating")
    return {
        name: {n: (row, index) for n, row in enumerate(sheet.rows)} for name, index in sheet.others.items()
    }


def _by_rating(sheet: Sheet, item_chosen: bool) -> tuple[list[Row], _CellsByRater]:
    """The first row of each item, and the ratings, of a table with a row for each rating."""
    left = list(sheet.others.values()) or [index for key, index in sheet.indices.items() if key == "document"]
    if sheet.has("rating") and not sheet.has("item") and len(left) == 1:
        sheet.indices = {**sheet.indices, "item": left[0]}
        sheet.columns.uses[left[0]] = "item"
    for key, what in (("rating", "the ratings"), ("item", "what was rated")):
        if not sheet.has(key):
            raise sheet.ask(f"Each row seems to be one rating. Which column holds {what}?", key)
    # An item is rated once for each system, where the table has several.
    systems = [index for name, index in sheet.others.items() if plain_name(name) in ("system", "model")]
    sheet.columns.uses |= dict.fromkeys(systems, METADATA)
    unify_names(sheet, *systems)
    unify_names(sheet, "rater")
    places: dict[tuple[str, ...], int] = {}
    firsts: list[Row] = []
    columns: defaultdict[str, dict[int, _Cell]] = defaultdict(dict)
    for row in sheet.rows:
        item, rater = row["item"].strip(), _label(row["rater"])
        if not item or not rater:
            raise row.error("This rating lacks its item or its rater", "Fill in both.")
        place = places.setdefault((item, *(row[index].strip() for index in systems)), len(places))
        firsts += [row] * (place == len(firsts))
        if earlier := columns[rater].get(place):
            raise row.error(
                f"{rater} already rated {item!r} on line {earlier[0].line}", "Remove one of the two."
            )
        columns[rater][place] = (row, sheet.indices["rating"])
    if len(firsts) == len(sheet.rows) and sheet.others and not item_chosen:
        raise sheet.ask("No id occurs twice. Which column holds what was rated?", "item")
    return firsts, columns


def _values(cells: Sequence[_Cell], scale: Scale, missing: str) -> Mapping[_Cell, Rating | None]:
    """The cells as numbers, or else as labels. NA means missing among numbers; among labels, we ask."""
    absent = {"", *(_folded(name) for name in split_names(missing) if missing != "none")}
    cells = [(row, index) for row, index in cells if _folded(row[index]) not in absent]
    steps = [step for step in scale.steps if isinstance(step, str)]
    numbers: dict[_Cell, Rating | None] = {}
    faults = []
    for row, index in cells if not steps else ():
        try:
            numbers[row, index] = None if row[index].strip() in ("*", ".", "?") else row.number(index)
        except InputError as fault:
            faults.append(fault)
    if not (faults or steps):
        return numbers
    if faults and len(faults) < sum(value is not None for value in numbers.values()):
        remedy = (
            f"Correct it, or list it among the labels{flag('--scale')} "
            f"or as a missing rating{flag('--missing')}."
        )
        raise InputError(faults[0].cause, faults[0].file, faults[0].line, remedy)
    # `Yes`, `yes` and `yes.` are one label, unless the scale tells them apart.
    spellings = {_folded(step): step for step in steps}
    labels: dict[_Cell, Rating] = {}
    for row, index in cells:
        label, folded = _label(row[index]), _folded(row[index])
        if folded in _PERHAPS_MISSING and folded not in spellings and not missing:
            replies = [Reply("A missing rating", "missing", label), Reply("A label", "missing", "none")]
            raise row.sheet.source.ask(f"Is {label!r} a missing rating, or a label?", replies, row.line)
        labels[row, index] = label if label in steps else spellings.setdefault(folded, label)
    return labels


@lru_cache(maxsize=1024)
def _folded(cell: str) -> str:
    folded = " ".join(unicodedata.normalize("NFKC", cell).casefold().split())
    return folded.rstrip(".") or folded


def _label(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip())
