"""A table with a row for each text and its spans in one cell, as Label Studio's CSV and TSV have them."""

import re

from evalstudio.annotations.corpus import Corpus
from evalstudio.formats.files.columns import IGNORE, METADATA, join_names, plain_name
from evalstudio.formats.files.records import Record
from evalstudio.formats.files.shapes import is_table
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, peek_rows, read_table
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.spans.plain_text import ID_NAMES, TEXT_NAMES
from evalstudio.formats.spans.record_batches import batches
from evalstudio.formats.spans.record_items import NOT_METADATA
from evalstudio.formats.spans.record_layout import RecordLayout
from evalstudio.formats.spans.span_fields import answer_fields, has_spans, parse_field
from evalstudio.formats.spans.span_records import RecordReader

_COLUMNS = {"text": TEXT_NAMES, "id": ID_NAMES, "spans": (), "annotator": ()}
_KNOWN = {**_COLUMNS, "annotation_id": (), "label": ("labels", "entities")}
_TOOL_FIELDS = {plain_name(name): name for name in NOT_METADATA}
_SPAN_CELL = re.compile(rb"""\[(?:(?<=[,;\t\n].)|(?<=[,;\t\n]".))(?:[\[(]\d+, ?\d+, ?["']|\{["']+start)""")


def _evidence(source: Source) -> Evidence:
    if source.head_records or not is_table(source):
        return Evidence.NONE
    headers, *rows = peek_rows(source, _KNOWN) or [[]]
    # The first rows may not have been marked yet.
    later = bool(source.head and _SPAN_CELL.search(source.utf8))
    cells = (cell for row in rows for cell in row)
    early = (has_spans(cell) or _SPAN_CELL.match(f",{cell}".encode(), 1) for cell in cells)
    listed = len(headers) > 1 and (later or any(early))
    return Evidence.FORMAT if listed or {"annotation_id", "lead_time"} <= set(headers) else Evidence.NONE


def _read(source: Source) -> Corpus:
    sheet = read_table(source, _COLUMNS)
    uses = sheet.columns.uses
    headers = [_TOOL_FIELDS.get(plain_name(name), name) for name in sheet.headers]
    for key in sheet.indices.keys() - {"spans"}:
        headers[sheet.indices[key]] = key
    kept = [index for index, header in enumerate(headers) if header and uses.get(index) != IGNORE]
    columns = {"spans": sheet.chosen("spans"), IGNORE: sheet.set_aside}
    chosen = {key: join_names([headers[index] for index in indices]) for key, indices in columns.items()}
    records = [
        Record(row.line, {headers[i]: _value(row[i], uses.get(i, "spans")) for i in kept if row[i]})
        for row in sheet.rows
    ]
    source = source.with_options(columns=chosen)
    layout = RecordLayout(source, records.__iter__, answer_fields(source, records))
    no_text = sheet.ask("Which column holds the texts?", "text") if not sheet.has("text") else None
    answering = {*layout.fields.given, *layout.fields.predicted}
    for index in kept:
        if headers[index] in answering:
            uses[index] = "spans"
        elif headers[index] == layout.text_field:
            uses[index] = "text"
        elif uses.get(index, "spans") == "spans":
            uses[index] = METADATA
    return RecordReader(source, layout, no_text).read(batches(source, records))


def _value(cell: str, use: str) -> object:
    return parse_field(cell) if use == "spans" else cell


SPAN_LISTS = Format(
    "span-lists",
    "Table with lists of spans (Label Studio CSV)",
    TABLE_SUFFIXES,
    _evidence,
    _read,
    columns=tuple(_COLUMNS),
    offsets=True,
)
