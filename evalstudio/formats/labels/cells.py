"""The labels in a cell or on a line: one, a list, a row of zeros and ones, or Label Studio's short form."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from evalstudio.core.datasets import FieldType
from evalstudio.core.errors import Reply
from evalstudio.formats.files.decoding import storable
from evalstudio.formats.files.records import as_text
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.text_lists import listed_texts
from evalstudio.formats.labels.item_fields import FieldEvidence, Values

TYPE_KEYS = {
    "choice": FieldType.CHOICE,
    "choices": FieldType.CHOICES,
    "numbers": FieldType.NUMBER,
    "free_text": FieldType.TEXT,
}
"""The keys by which the user says that columns hold labels, and of which type."""
TYPE_TITLES = {
    FieldType.CHOICE: "One label",
    FieldType.CHOICES: "Several labels",
    FieldType.NUMBER: "A number",
}

_NUMBER_LIST = re.compile(r"\[[-+0-9.eE,\s]*\]")
_BITS = re.compile(r"[01](?:\.0*)?(?:[,;\s]+[01](?:\.0*)?){2,}")
_WRAPPED = re.compile(r'\s*\[?\s*\{\s*"(choices|rating|number|taxonomy|text)"\s*:')


def type_key(type: FieldType) -> str:
    return next(key for key, value in TYPE_KEYS.items() if value is type)


def is_label_studio_cell(cell: str) -> bool:
    return (wrapped := _WRAPPED.match(cell)) is not None and wrapped[1] != "text"


def listed_labels(cell: str) -> list[str] | None:
    """None for a cell that is no list of labels."""
    cell = cell.strip()
    if _NUMBER_LIST.fullmatch(cell) or _BITS.fullmatch(cell):
        return re.findall(r"[^\[\],;\s]+", cell)
    if wrapped := _WRAPPED.match(cell):
        try:
            parsed = json.loads(cell)
        except (ValueError, RecursionError):
            return None
        entries = [each.get(wrapped[1]) for each in _as_list(parsed) if isinstance(each, dict)]
        values = (value for entry in entries for value in _as_list(entry))
        return [storable("/".join(map(as_text, _as_list(value)))) for value in values]
    return listed_texts(cell) if cell.startswith("[") and not re.match(r"\[\s*[\[{]", cell) else None


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def read_cells(
    source: Source,
    cells: Sequence[tuple[int, str]],
    chosen: FieldType | None,
    replies: Callable[[FieldType], Reply],
) -> tuple[list[Values], FieldEvidence]:
    """The values in each cell, and what they show of their field. Each cell comes after its line."""
    evidence = FieldEvidence(chosen, False, replies=replies)
    filled = {cell: line for line, cell in reversed(cells) if cell.strip()}
    lists = {cell: None if chosen is FieldType.TEXT else listed_labels(cell) for cell in filled}
    for cell, line in reversed(filled.items()):
        if lists[cell] is None and chosen is not FieldType.TEXT and re.match(r'\s*(\[\s*[\[{]|\{")', cell):
            remedy = "Give a label or a list of labels. Spans belong in a dataset of named entities."
            raise source.error(f"{cell[:40]!r} is not a label", line, remedy)
    if not any(labels is not None for labels in lists.values()):
        return [(cell,) if cell.strip() else () for _, cell in cells], evidence
    values = {cell: (cell,) if labels is None else tuple(labels) for cell, labels in lists.items()}
    if _are_indicators(list(values.values())):
        values = {
            cell: tuple(str(n) for n, bit in enumerate(bits) if bit[0] == "1")
            for cell, bits in values.items()
        }
    elif not chosen and all(re.match(r'\W*(?:rating|number)"', cell) for cell in filled):
        evidence = replace(evidence, type=FieldType.NUMBER)
    return [values.get(cell, ()) for _, cell in cells], replace(evidence, is_split=True)


def _are_indicators(rows: Sequence[Values]) -> bool:
    """Whether each row has a 0 or a 1 for every label. A list of labels would name none twice."""
    bits = all(re.fullmatch(r"[01](?:\.0*)?", value) for row in rows for value in row)
    return bits and len(set(map(len, rows))) == 1 and len(rows[0]) > 1 and set(rows) != {("0", "1")}
