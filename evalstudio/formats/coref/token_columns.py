"""What CoNLL-2012 and jsonlines say of each token besides its mentions: its speaker, tag and parse.

An item keeps these as one part, with a line of OntoNotes' columns for each token, so that every layer's
export has them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from evalstudio.core.items import Item, Part

BLANK = frozenset(("", "-", "_", "*"))
TAG, LEMMA, SPEAKER = 0, 2, 5
NO_COLUMNS = ("-", "*", "-", "-", "-", "-", "*")

_KIND = "token columns"


def with_columns(item: Item, rows: Sequence[str]) -> Item:
    """`rows` has each token's cells, with tabs between them."""
    if all(BLANK.issuperset(row.split("\t")) for row in set(rows)):
        return item
    return replace(item, parts=(Part(_KIND, "\n".join(rows)),))


def with_speakers(item: Item, speakers: Iterable[str]) -> Item:
    before, after = "\t".join(NO_COLUMNS[:SPEAKER]), "\t".join(NO_COLUMNS[SPEAKER + 1 :])
    return with_columns(item, [f"{before}\t{' '.join(name.split()) or '-'}\t{after}" for name in speakers])


def has_columns(item: Item) -> bool:
    return bool(item.parts_of(_KIND))


def token_columns(item: Item) -> list[list[str]]:
    """Each token's cells. There are none if the text has been changed since, and has lost its tokens."""
    rows = [row.split("\t") for part in item.parts_of(_KIND) for row in part.text.split("\n")]
    return [[*row, *NO_COLUMNS[len(row) :]] for row in rows] if len(rows) == len(item.tokens) else []


def cell(row: Sequence[str], column: int) -> str:
    """Empty where it is blank."""
    return "" if row[column] in BLANK else row[column]


def has_others(item: Item, written: Sequence[int]) -> bool:
    """Whether the item has more of such columns than a format can write."""
    rows = token_columns(item)
    return (has_columns(item) and not rows) or any(
        value not in BLANK and column not in written for row in rows for column, value in enumerate(row)
    )
