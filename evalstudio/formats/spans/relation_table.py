"""A table with a row for each relation: our export, or one made by hand.

It gives only the spans that relations join, so an import adds it to the answers that a layer has.
"""

import re
from dataclasses import dataclass, field, replace
from functools import partial

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.chain_edits import chained
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.field_values import FIELD_VALUES
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Subject
from evalstudio.core.items import Extent
from evalstudio.formats.collector import Author
from evalstudio.formats.field_cells import FieldCellReader
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.sheet import Row
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, has_columns, read_table
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.spans.item_rows import ItemRows
from evalstudio.formats.spans.marked_texts import span_over
from evalstudio.formats.spans.offset_detection import RawSpan
from evalstudio.formats.spans.plain_text import ID_NAMES
from evalstudio.formats.spans.read_relations import RelationCollector, relation_label
from evalstudio.formats.spans.span_table import GAP

SIDES = ("source", "target")
ARGUMENT_COLUMNS = ("start", "end", "text", "label", "fragments", "chain")
"""Each side has these, as in `source_start`. Only mentions have the last."""
OPENING_COLUMNS = ("id", "layer", "role", "status", "relation", "directed")
CLOSING_COLUMNS = ("origin", "note", "verdict", "gold_relation")
TEXT_COLUMN = "item_text"

_SIDE_NAMES = {
    "source": ("source", "head", "arg1", "subject"),
    "target": ("target", "tail", "arg2", "object"),
}
_COLUMNS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys((*OPENING_COLUMNS, *CLOSING_COLUMNS, "dataset"), ()),
    **{
        f"{side}_{column}": tuple(f"{name}_{column}" for name in names)
        for side, names in _SIDE_NAMES.items()
        for column in ARGUMENT_COLUMNS
    },
    "id": ID_NAMES,
    "layer": ("layer", "system", "annotator"),
    "relation": ("relation", "relation_type", "label", "type"),
    TEXT_COLUMN: (TEXT_COLUMN, "text", "sentence", "document"),
}
TAKEN_NAMES = frozenset(plain_name(name) for key, aliases in _COLUMNS.items() for name in (key, *aliases))
_OFFSETS = tuple(f"{side}_{edge}" for side in SIDES for edge in ("start", "end"))
_REQUIRED = ("relation", *_OFFSETS)
_FRAGMENTS = re.compile(r"[0-9]{1,15} [0-9]{1,15}(?: *; *[0-9]{1,15} [0-9]{1,15})*")


def _evidence(source: Source, chains: bool) -> Evidence:
    if not has_columns(source, _COLUMNS, _OFFSETS):
        return Evidence.NONE
    return Evidence.TASK if has_columns(source, _COLUMNS, ["source_chain"]) == chains else Evidence.FORMAT


@dataclass(slots=True)
class _AnswerRows:
    """What one author's rows have said of one item so far."""

    status: Status
    spans: dict[Span, Span] = field(default_factory=dict)
    relations: RelationCollector = field(default_factory=RelationCollector)


def _read(source: Source, chains: bool) -> Corpus:
    sheet = read_table(source, _COLUMNS, _REQUIRED)
    items = ItemRows(sheet, TEXT_COLUMN)
    texts, known, cells = items.texts, items.known, FieldCellReader(sheet, Subject.RELATION)
    answers: dict[tuple[str, Author], _AnswerRows] = {}
    for row, name, author, status in items.started():
        rows = answers.setdefault((name, author), _AnswerRows(status))
        # A row without a label of its own shows a relation of the gold's that was missed, or nothing.
        if not row["relation"].strip() and (
            row["gold_relation"] or not "".join(row[key] for key in _OFFSETS).strip()
        ):
            continue
        if not row["relation"].strip():
            raise row.error("This row has spans but no relation", "Give its label, or remove the row.")
        raw_spans = known[name].raw_spans.setdefault(author, [])
        read = [_argument(row, side, chains, raw_spans) for side in SIDES]
        first, second = (rows.spans.setdefault(span, span) for span in read)
        label = relation_label(
            row["relation"], directed=row["directed"].strip().lower() not in ("no", "false", "0")
        )
        if texts.relation_labels.setdefault(label.name, label) != label and row["directed"].strip():
            raise row.error(
                f"An earlier row says otherwise of whether {label.name} is directed", "Make them agree."
            )
        number = rows.relations.add(first, second, label.name, row["note"], origin=row["origin"].strip())
        cells.add(row, Subject.RELATION, number)
    for (name, author), rows in answers.items():
        answer = rows.relations.added_to(Answer(rows.status, spans=tuple(rows.spans)))
        values = [v for each in answer.relations for v in cells.values(Subject.RELATION, each.id, each.id)]
        known[name].answers[author] = FIELD_VALUES.put(chained(answer) if chains else answer, values)
    return replace(texts.corpus(keep_names=True), fields=cells.fields([Subject.RELATION]))


def _argument(row: Row, side: str, chains: bool, raw_spans: list[RawSpan]) -> Span:
    pieces = _pieces(row, side)
    quote = row[f"{side}_text"].replace(GAP, " ") if len(pieces) > 1 else row[f"{side}_text"]
    raw_spans.append(RawSpan(pieces, quote or None, row.line))
    span = span_over(pieces, row[f"{side}_label"].strip())
    return replace(span, chain=row.integer(f"{side}_chain")) if chains else span


def _pieces(row: Row, side: str) -> tuple[Extent, ...]:
    start, end = row.integer(f"{side}_start"), row.integer(f"{side}_end")
    if start is None or end is None or not 0 <= start <= end:
        raise row.error(f"The {side}'s offsets do not make a span", "Give a start and an end from 0 up.")
    if not (fragments := row[f"{side}_fragments"].strip()):
        return ((start, end),)
    edges = list(map(int, re.findall("[0-9]+", fragments))) if _FRAGMENTS.fullmatch(fragments) else []
    if not edges or edges != sorted(edges) or (edges[0], edges[-1]) != (start, end):
        raise row.error(f"The {side}'s fragments do not run from its start to its end", "Write 0 5; 16 23.")
    return tuple(zip(edges[::2], edges[1::2], strict=True))


def _format(chains: bool) -> Format:
    return Format(
        "relations",
        "Table with a row for each relation",
        TABLE_SUFFIXES,
        partial(_evidence, chains=chains),
        partial(_read, chains=chains),
        columns=("id", TEXT_COLUMN, *_REQUIRED, "source_label", "target_label", "layer"),
        offsets=True,
        only_relations=True,
    )


RELATION_TABLE = _format(chains=False)
RELATION_TABLE_CHAINS = _format(chains=True)
