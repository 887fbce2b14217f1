"""Tables with a row for each combination of ratings, and a column that says how many items got it."""

from collections.abc import Sequence
from copy import copy
from math import prod

from evalstudio.core.errors import Reply
from evalstudio.formats.files.columns import METADATA, plain_name
from evalstudio.formats.files.sheet import Sheet
from evalstudio.formats.human.raters import rater_columns

_NAMES = ("freq", "frequency", "count", "counts", "n")
_MOST_ITEMS = 1_000_000


def count_column(sheet: Sheet, raters: Sequence[int]) -> list[int]:
    """The column of counts, if any. Its name is not enough: it might hold words' frequencies."""
    for header, index in sheet.others.items():
        if plain_name(header) not in _NAMES or index in raters:
            continue
        rest = copy(sheet)
        rest.others = {name: other for name, other in sheet.others.items() if other != index}
        if len(raters := raters or rater_columns(rest)) < 2:
            break
        combinations = {tuple(row[rater].strip() for rater in raters) for row in sheet.rows}
        if len(combinations) < len(sheet.rows):
            break
        if len(combinations) == prod(len(set(column)) for column in zip(*combinations, strict=True)):
            return [index]
        name = sheet.columns.name(index)
        replies = [Reply("Yes", "column", f"count={name}"), Reply("No", "column", f"{METADATA}={name}")]
        cause = f"Does the column {header!r} say how many items got each row's ratings?"
        raise sheet.question(cause, replies)
    return []


def row_counts(sheet: Sheet, index: int) -> list[int]:
    sheet.columns.uses[index] = "count"
    counts, total = [], 0
    for row in sheet.rows:
        count = row.integer(index) or 0
        if count < 0 or (total := total + count) > _MOST_ITEMS:
            raise row.error(
                f"Counts cannot be negative, or add up to over {_MOST_ITEMS:,}", "Correct the cell."
            )
        counts.append(count)
    return counts
