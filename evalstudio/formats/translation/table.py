"""Tables of segments: a column for each translation, or a row for each segment and system."""

import re
from collections.abc import Sequence

from evalstudio.core.answers import NO_ANSWER, Answer
from evalstudio.core.corpus import Corpus, LayerAnswers
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.items import Item
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.shapes import is_table
from evalstudio.formats.files.sheet import Row, Sheet
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, peek_headers, read_table
from evalstudio.formats.format import Evidence, Format, ReadOptions
from evalstudio.formats.translation.segments import JUDGING, is_reference

COLUMNS = {
    "id": ("id", "segment id", "seg id", "sentence id", "key"),
    "source": ("source", "src", "source text", "source segment", "original", "input", "text", "sentence"),
    "reference": ("reference", "ref", "gold", "human", "human translation", "gold translation"),
    "system": ("system", "system name", "model", "engine"),
    "translation": (
        "translation",
        "hypothesis",
        "hyp",
        "output",
        "prediction",
        "mt",
        "target",
        "tgt",
        "answer",
    ),
    "document": ("document", "doc", "doc id", "document id"),
    "domain": ("domain",),
}
_LISTS = ("references", "systems", "metadata")
"""Choices that name several columns, with commas between them."""
_METADATA = re.compile(
    r"(?:src|tgt|trg|source|target)?lang(?:uages?|pair)?|lp|genre|topic|category|split|speaker|author|url|date"
    r"|notes?|remarks?|comments?|tags?|context|dataset|index|line|no|meta.+|column1"
    r"|reviewer|annotator|judge|rater|translator|error(?:s|type|category)?|severity|status"
)


def _table_evidence(source: Source) -> Evidence:
    headers = peek_headers(source, COLUMNS)
    names = {plain_name(name) for aliases in COLUMNS.values() for name in aliases}
    known = sum(
        plain_name(header) in names or (is_reference(header) and len(header) < 20) for header in headers
    )
    if is_table(source):
        paired = any(map(is_reference, headers)) and known > 1
        return Evidence.FITTING if paired else Evidence.PARTIAL if known else Evidence.TABLE
    # Any sentence with a comma splits into cells, so a file not named as a table must begin with its header.
    first = next(iter(source.head_lines), "")
    plain = len(headers) > 1 and all(header in first for header in headers)
    return Evidence.PARTIAL if plain and (known > 1 or (known and " " not in first)) else Evidence.NONE


def _is_metadata(header: str, cells: Sequence[str]) -> bool:
    filled = [cell.strip() for cell in cells if cell.strip()]
    if _METADATA.fullmatch(plain_name(header)):
        return True
    if filled and all(re.fullmatch(r"[-+\d.,:/ ]+", cell) for cell in filled):
        return True
    return len(filled) >= 6 and 3 * len(set(filled)) <= len(filled) and max(map(len, filled)) <= 20


def _sort_columns(sheet: Sheet, options: ReadOptions) -> tuple[dict[int, Layer], dict[str, int], list[str]]:
    """Which columns are layers and which are metadata, with notes on what was guessed."""
    named = {key: [h.strip() for h in options.columns.get(key, "").split(",") if h.strip()] for key in _LISTS}
    for header in (header for headers in named.values() for header in headers):
        if header not in sheet.headers:
            raise sheet.source.error(f"There is no column named {header!r}", remedy="Check its spelling.")
    metadata = {key: sheet.found[key] for key in ("document", "domain") if sheet.has(key)}
    claimed = {sheet.found[key]: key for key in sheet.found}
    long = sheet.has("system") and sheet.has("translation")
    layers, guessed = {}, []
    for index, header in enumerate(sheet.headers):
        key, cells = claimed.get(index), [row[index] for row in sheet.rows]
        if not header or key in ("id", "source", "document", "domain"):
            continue
        if long and key in ("system", "translation"):
            continue
        if header in named["systems"]:
            layers[index] = Layer(header, Role.SYSTEM)
        elif header in named["metadata"]:
            metadata[header] = index
        elif (
            key == "reference"
            or header in named["references"]
            or is_reference(header)
            or header[:5] == "gold_"
        ):
            layers[index] = Layer(header, Role.GOLD)
        elif key != "translation" and (long or named["systems"] or _is_metadata(header, cells)):
            metadata[header] = index
            guessed.append(header)
        else:
            layers[index] = Layer(header)
    has_gold = any(layer.role is Role.GOLD for layer in layers.values())
    for index, layer in layers.items():
        if layer.role is None:
            target = plain_name(layer.name) in ("target", "tgt") and options.role is None
            gold = not has_gold and (target or options.role is Role.GOLD)
            # `translation` says what a column holds, not whose it is: such a layer is named after its file.
            nameless = len(layers) - has_gold == 1 and claimed.get(index) == "translation" and not gold
            role = Role.GOLD if gold else Role.ANNOTATOR if options.role is Role.ANNOTATOR else Role.SYSTEM
            layers[index] = Layer("" if nameless else layer.name, role)
    notes = [f"Read as metadata, not as systems: {', '.join(guessed)}."] if guessed else []
    return layers, metadata, notes


def refuse_ratings(sheet: Sheet) -> None:
    """Our table of ratings would read as outputs, with the ratings dropped."""
    if {"judge", "protocol", "system"} <= set(sheet.headers):
        remedy = "To bring ratings into a project, merge the judge's hand-out or a copy of the project."
        raise sheet.source.error("An exported table of ratings cannot be imported", remedy=remedy)


def _read_table(source: Source, options: ReadOptions) -> Corpus:
    sheet = read_table(source, options, COLUMNS)
    refuse_ratings(sheet)
    columns, metadata, notes = _sort_columns(sheet, options)
    long = sheet.has("system") and sheet.has("translation")
    anchored = sheet.has("source") or sheet.has("id") or any(c.role is Role.GOLD for c in columns.values())
    if columns and options.role is None and not anchored:
        raise source.error(
            f"None of the columns {', '.join(map(repr, sheet.headers[:20]))} is the source",
            remedy="Choose one (--column source=HEADER), or say whose translations these are (--role).",
        )
    segments = _segments(sheet) if long else [[row] for row in sheet.rows]
    items = [
        Item(
            row["source"],
            row["id"].strip(),
            {name: row[index].strip() for name, index in metadata.items() if row[index].strip()},
        )
        for row, *_ in segments
    ]
    layers = [
        LayerAnswers(layer, [_answer(rows[0][index], layer) for rows in segments])
        for index, layer in columns.items()
    ]
    for name in dict.fromkeys(row["system"].strip() for row in sheet.rows) if long else ():
        layer = Layer(name, Role.GOLD if is_reference(name) else Role.SYSTEM)
        own = [[row["translation"] for row in rows if row["system"].strip() == name] for rows in segments]
        layers.append(
            LayerAnswers(layer, [_answer(texts[0], layer) if texts else NO_ANSWER for texts in own])
        )
    return Corpus(items, layers, settings=JUDGING, notes=notes, lines=[rows[0].line for rows in segments])


def _answer(text: str, layer: Layer) -> Answer:
    return NO_ANSWER if layer.role is Role.GOLD and not text.strip() else Answer(texts=(text,))


def _segments(sheet: Sheet) -> list[list[Row]]:
    """In a table with a row for each segment and system, the rows of each segment."""
    segments: dict[tuple[str, str, str, int], list[Row]] = {}
    seen: dict[tuple[str, str, str, str], int] = {}
    for row in sheet.rows:
        if not (system := row["system"].strip()):
            raise row.error("This row names no system", "Fill in the cell.")
        segment = (row["id"].strip(), row["document"].strip(), row["source"])
        # Without ids, the same source may well occur twice.
        occurrence = seen[*segment, system] = seen.get((*segment, system), 0) + 1
        if occurrence > 1 and segment[0]:
            raise row.error(
                f"{system} translates the segment {segment[0]!r} twice", "Remove one of the rows."
            )
        segments.setdefault((*segment, occurrence), []).append(row)
    return list(segments.values())


SEGMENT_TABLE = Format(
    "table",
    "Table of segments (CSV, TSV, Excel, JSON Lines)",
    (*TABLE_SUFFIXES, ".jsonl"),
    _table_evidence,
    _read_table,
    columns=(*COLUMNS, *_LISTS),
)
