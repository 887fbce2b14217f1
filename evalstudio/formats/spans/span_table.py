"""A table with a row for each span: our own export of answers, or one made by hand."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.field_values import FIELD_VALUES
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Role, Subject
from evalstudio.core.errors import InputError
from evalstudio.core.flags import flag
from evalstudio.core.items import Extent, Item
from evalstudio.core.tables import StreamedRows, Table
from evalstudio.formats.collector import Author
from evalstudio.formats.field_cells import FieldCellReader
from evalstudio.formats.field_columns import ITEM_NOTE, META_PREFIX
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.sheet import Row, Sheet
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, has_columns, read_table
from evalstudio.formats.format import Evidence, Format, role_named
from evalstudio.formats.spans.item_rows import ItemRows
from evalstudio.formats.spans.links import LINK
from evalstudio.formats.spans.marked_texts import PROBABILITY_NAMES, span_over
from evalstudio.formats.spans.offset_detection import RawSpan
from evalstudio.formats.spans.plain_text import ID_NAMES

COLUMNS = (
    *("id", "layer", "role", "status", "start", "end", "text", "label", "verdict"),
    *(
        "gold_start",
        "gold_end",
        "gold_text",
        "gold_label",
        "fragments",
        "unsure",
        "malformed",
        "origin",
        "note",
        "supporters",
    ),
)
"""The export's columns, before those of the attributes and the closing ones."""
CLOSING_COLUMNS = ("before", "after", "item_text")
PROBABILITY = "probability"
"""A column that the export has where a span has one."""
GAP = " … "
"""Stands between the fragments of a discontinuous span."""

_COLUMNS: dict[str, tuple[str, ...]] = dict.fromkeys(
    (*COLUMNS, *CLOSING_COLUMNS, "dataset", LINK, ITEM_NOTE), ()
) | {
    "id": ID_NAMES,
    "layer": ("layer", "system", "annotator"),
    "start": ("start", "start_offset", "start_char", "begin"),
    "end": ("end", "end_offset", "end_char"),
    "text": ("text", "span", "entity", "mention"),
    "label": ("label", "type", "tag"),
    "item_text": ("item_text", "sentence", "document"),
}
TAKEN_NAMES = frozenset(plain_name(name) for key, aliases in _COLUMNS.items() for name in (key, *aliases))
_REQUIRED = ("start", "end", "label")
_PIECE = re.compile(r"\s*([0-9]{1,15}) ([0-9]{1,15})\s*")


def is_yes(cell: str) -> bool:
    return cell.strip().lower() in ("yes", "y", "true", "1", "x")


def fragments_text(span: Span) -> str:
    return "; ".join(f"{start} {end}" for start, end in span.fragments)


def with_metadata(table: Table, items: Sequence[Item]) -> Table:
    """The export, whose rows start with an item's key, with that item's metadata after its other columns."""
    if not (fields := list(dict.fromkeys(field for item in items for field in item.meta))):
        return table
    cells = {item.key: [item.meta.get(field, "") for field in fields] for item in items}
    rows = StreamedRows(lambda: ((*row, *cells[str(row[0])]) for row in table.rows))
    return Table([*table.columns, *(META_PREFIX + field for field in fields)], rows)


def evidence(source: Source) -> Evidence:
    if not has_columns(source, _COLUMNS, _REQUIRED):
        return Evidence.NONE
    return Evidence.PARTIAL if _has_span_lists(source) else Evidence.FITTING


def _has_span_lists(source: Source) -> bool:
    records = (value for _, value in source.head_records if isinstance(value, dict))
    return any(isinstance(field, list) for record in records for field in record.values())


def read(source: Source) -> Corpus:
    sheet = read_table(source, _COLUMNS, _REQUIRED)
    # Tables made by hand often give the whole text under `text`, and the span by its offsets alone.
    column = "text" if not sheet.has("item_text") and any(map(_holds_whole_text, sheet.rows)) else "item_text"
    if not (sheet.has("id") or sheet.has(column)):
        remedy = f"Add a column of the items' ids or texts, or choose one{flag('--column id=HEADER')}."
        raise source.error("Nothing says which text each span belongs to", remedy=remedy)
    _find_probabilities(sheet)
    rows = ItemRows(sheet, column)
    texts, known, cells = rows.texts, rows.known, FieldCellReader(sheet, Subject.SPAN)
    spans: dict[tuple[str, Author], list[Span]] = {}
    for row, name, author, status in rows.started():
        text = known[name]
        if author not in text.answers:
            text.answers[author] = Answer(status)
        if row[ITEM_NOTE]:
            text.answers[author] = replace(text.answers[author], note=row[ITEM_NOTE])
        cells.add(row, Subject.ITEM, (name, author))
        if pieces := _pieces(row):
            quote = row["text"].replace(GAP, " ") if len(pieces) > 1 else row["text"]
            text.raw_spans.setdefault(author, []).append(
                RawSpan(pieces, quote if column != "text" and quote else None, row.line)
            )
            attributes = (*cells.attributes(row), *[(LINK, row[LINK])] * bool(row[LINK].strip()))
            spans.setdefault((name, author), []).append(
                replace(_span(row, pieces), attributes=tuple(sorted(attributes)))
            )
    for (name, author), given in spans.items():
        known[name].answers[author] = replace(known[name].answers[author], spans=tuple(given))
    for name, text in known.items():
        for author, answer in text.answers.items():
            if values := cells.values(Subject.ITEM, (name, author)):
                text.answers[author] = FIELD_VALUES.put(answer, [*answer.field_values, *values])
    texts.declared = {field.name: field for field in cells.fields([Subject.SPAN])}
    corpus = texts.corpus(keep_names=True)
    valued = {field.name for field in corpus.attributes}
    emptied = [field for name, field in texts.declared.items() if not (name in valued or field.is_link)]
    return replace(corpus, attributes=[*corpus.attributes, *emptied], fields=cells.fields([Subject.ITEM]))


def _find_probabilities(sheet: Sheet) -> None:
    """A column such as `score` holds them if only systems fill it, from 0 to 1. Otherwise it is a field."""
    options = sheet.source.options
    fields = {field.name for field in options.fields}
    for header, index in sheet.others.items():
        if plain_name(header) in PROBABILITY_NAMES and header not in fields:
            with suppress(InputError):
                given = [(row, value) for row in sheet.rows if (value := row.number(index)) is not None]
                roles = {role_named(row["role"]) or options.role for row, _ in given}
                if roles == {Role.SYSTEM} and all(0 <= value <= 1 for _, value in given):
                    sheet.use_as(PROBABILITY, index)
                    return


def _holds_whole_text(row: Row) -> bool:
    pieces = _pieces(row)
    return len(pieces) == 1 and pieces[0][0] > 0 and len(row["text"]) >= pieces[0][1]


def _pieces(row: Row) -> tuple[Extent, ...]:
    start, end = row.integer("start"), row.integer("end")
    if start is None and end is None and not row["label"].strip():
        return ()
    pieces = [(start, end)]
    if row["fragments"].strip():
        matches = [_PIECE.fullmatch(piece) for piece in row["fragments"].split(";")]
        pieces = [(int(piece[1]), int(piece[2])) if piece else (None, None) for piece in matches]
    valid = tuple(
        (start, end) for start, end in pieces if start is not None and end is not None and 0 <= start <= end
    )
    if len(valid) < len(pieces):
        remedy = "Give a start and an end from 0 up, and write fragments as 0 5; 16 23."
        raise row.error("The offsets do not make a span", remedy)
    return valid


def _span(row: Row, pieces: tuple[Extent, ...]) -> Span:
    return replace(
        span_over(pieces, row["label"].strip()),
        note=row["note"],
        origin=row["origin"].strip(),
        unsure=is_yes(row["unsure"]),
        malformed=is_yes(row["malformed"]),
        probability=row.number(PROBABILITY),
    )


SPAN_TABLE = Format(
    "spans",
    "Table with a row for each span",
    TABLE_SUFFIXES,
    evidence,
    read,
    columns=("id", "item_text", "start", "end", "label", "text", "layer", LINK),
    offsets=True,
)
