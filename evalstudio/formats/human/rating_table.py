"""Anyone's table of ratings: a row for each score that a judge gave to a system's output for a segment."""

import re
import unicodedata
from collections.abc import Sequence

from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.judgments import Judgment, Protocol
from evalstudio.core.datasets import Role
from evalstudio.core.items import Item
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.headers import KnownNames
from evalstudio.formats.files.sheet import Row
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, peek_rows, read_table
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.human.judgments import JudgmentCollector, filled, unify_names
from evalstudio.formats.human.rating_scales import POINTS, points_field, protocol_for

_COLUMNS = {
    "segment": ("segment", "segment id", "seg id", "sentence id", "question id", "item", "item id", "id"),
    "system": ("system", "system name", "system id", "model", "engine"),
    "judge": ("judge", "judge id", "rater", "rater id", "annotator", "annotator id", "worker", "worker id"),
    "score": ("score", "rating", "raw score"),
    "document": ("document", "doc", "doc id", "document id"),
    "source": ("source", "src", "question"),
    "output": ("output", "translation", "hypothesis", "hyp", "mt", "target", "prediction", "response"),
    "comment": ("comment", "comments"),
}
_NAMING_SEGMENT = ("document", "segment", "source")
_OF_OTHER_FORMATS = frozenset(("protocol", "severity", "winner"))
_WITH_POINT = re.compile(r"\d+\.0")
_DECIMAL = re.compile(r"\s*-?\d*[.,]\d*[1-9]\d*\s*")


def _evidence(source: Source) -> Evidence:
    headers, *rows = peek_rows(source, _COLUMNS) or [[]]
    places = KnownNames(_COLUMNS).find(headers)
    if not (places.keys() >= {"system", "judge", "score"} and places.keys() & {"segment", "source"}):
        return Evidence.NONE
    if source.options.role in (Role.GOLD, Role.SYSTEM) or _OF_OTHER_FORMATS & set(map(plain_name, headers)):
        return Evidence.NONE
    records = [{key: row[index] for key, index in places.items() if index < len(row)} for row in rows]
    # A column named `judge` may hold a model's scores.
    if any(_DECIMAL.fullmatch(record.get("judge", "")) for record in records):
        return Evidence.NONE
    # With the texts, and each output in one row, it is a table of outputs that has scores as metadata.
    outputs = {tuple(map(record.get, ("system", *_NAMING_SEGMENT))) for record in records}
    return Evidence.NONE if "output" in places and len(outputs) == len(records) else Evidence.FORMAT


def _segment_id(row: Row) -> str:
    """Digits that were typed in their full-width forms are the same number."""
    cell = row["segment"].strip()
    return unicodedata.normalize("NFKC", cell) if cell.isdecimal() else cell


def _items(rows: Sequence[Row]) -> list[Item]:
    """Each row's. Where documents number their segments afresh, an id begins with its document."""
    keys = list(map(_segment_id, rows))
    # pandas writes 1.0 in a column of whole numbers that has a gap.
    if all(_WITH_POINT.fullmatch(key) for key in keys if key):
        keys = [key.removesuffix(".0") for key in keys]
    numbers = {(row["document"].strip(), key) for row, key in zip(rows, keys, strict=True)}
    by_document = len({number for _, number in numbers}) < len(numbers)
    items = []
    for row, key in zip(rows, keys, strict=True):
        document = row["document"].strip()
        if not (key or row["source"].strip()):
            raise row.error("This row has no segment", "Fill in the cell, or remove the row.")
        item_id = f"{document}:{key}" if by_document and key else key
        items.append(Item(row.text("source"), item_id, {"document": document} if document else {}))
    return items


def _read(source: Source) -> Corpus:
    sheet = read_table(source, _COLUMNS, ("system", "judge", "score"))
    if not sheet.has("source"):
        sheet.require("segment")
    unify_names(sheet, "system")
    unify_names(sheet, "judge")
    scores = {row: score for row in sheet.rows if (score := row.number("score")) is not None}
    if not scores:
        raise source.error("The table holds no ratings", remedy="Give each row a number under score.")
    source.leave_out("rows without a score", len(sheet.rows) - len(scores))
    source.leave_out("other columns", len(sheet.others))
    protocol, collector = protocol_for(source, scores), JudgmentCollector()
    rated: dict[tuple[object, str, str], Row] = {}
    for (row, score), item in zip(scores.items(), _items(list(scores)), strict=True):
        segment = collector.add(item, row.line, item.key or (item.text, row["document"].strip()))
        system, judge, output = filled(row, "system"), filled(row, "judge"), row.text("output")
        if collector.items[segment].text != item.text:
            cause = f"Line {collector.lines[segment]} gives this segment another source"
            raise row.error(cause, "Give each segment an id of its own.")
        if (first := rated.setdefault((segment, system, judge), row)) is not row:
            raise row.error(f"{judge} already rated this on line {first.line}", "Remove one of the two.")
        if sheet.has("output") and collector.texts[system].setdefault(segment, output) != output:
            cause = f"Another row gives {system} another output for this segment"
            raise row.error(cause, "Give it the same text in all its rows.")
        if protocol is Protocol.QUESTIONS:
            answers = ((POINTS, f"{score:.15g}"),)
            judgment = Judgment(protocol, system, attributes=answers, comment=row["comment"])
        else:
            judgment = Judgment(protocol, system, value=score, comment=row["comment"])
        collector.add_judgment(segment, judge, judgment)
    corpus = collector.corpus({"protocol": str(protocol)})
    return corpus.with_scheme((), [points_field(source)]) if protocol is Protocol.QUESTIONS else corpus


RATING_TABLE = Format(
    "ratings",
    "Table with a row for each rating",
    TABLE_SUFFIXES,
    _evidence,
    _read,
    columns=tuple(_COLUMNS),
    scale=True,
)
