"""Tables of segments: a column for each translation, or a row for each segment and system."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.not_scored import NOT_SCORED
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.flags import flag
from evalstudio.core.items import Item
from evalstudio.formats.files.columns import METADATA, plain_name
from evalstudio.formats.files.names import named_role
from evalstudio.formats.files.shapes import is_table
from evalstudio.formats.files.sheet import Row, Sheet, Structure
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, peek_headers, read_table
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.not_scored import with_reason
from evalstudio.formats.translation.languages import settings_with
from evalstudio.formats.translation.segments import answer_of, is_reference, role_of
from evalstudio.formats.translation.table_columns import (
    COLUMNS,
    REFERENCES,
    SYSTEMS,
    TRANSLATION,
    ColumnSorter,
    header_language,
    is_target,
)

_SCORE = re.compile(r"(?i)bleu|chrf|comet|metricx|score|rating|(?<![a-z])(?:h?ter|mqm|esa|da|qe)(?![a-z])")
_Segments = Sequence[Sequence[Row]]


def _table_evidence(source: Source) -> Evidence:
    headers = peek_headers(source, COLUMNS)
    names = {plain_name(name) for aliases in COLUMNS.values() for name in aliases}
    known = sum(
        plain_name(header) in names or (is_reference(header) and len(header) < 20) for header in headers
    )
    if is_table(source):
        if len({header_language(header) for header in headers} - {""}) > 1:
            return Evidence.FITTING
        paired = any(map(is_reference, headers)) and known > 1
        return Evidence.FITTING if paired else Evidence.PARTIAL if known else Evidence.TABLE
    # Any sentence with a comma splits into cells, so a file not named as a table must begin with its header.
    first = next(iter(source.head_lines), "")
    plain = len(headers) > 1 and all(header in first for header in headers)
    return Evidence.PARTIAL if plain and (known > 1 or (known and " " not in first)) else Evidence.NONE


def refuse_ratings(sheet: Sheet) -> None:
    """Our table of ratings would read as outputs, with the ratings dropped."""
    if {"judge", "protocol", "system"} <= set(sheet.headers):
        remedy = f"Read it as a table of judgments{flag('--format judgments')}."
        raise sheet.source.error("This is an exported table of ratings, not of outputs", remedy=remedy)


def _read_table(source: Source) -> Corpus:
    sheet = read_table(source, COLUMNS)
    refuse_ratings(sheet)
    ColumnSorter(sheet).sort()
    uses = dict(sorted(sheet.columns.uses.items()))
    sheet.indices = {use: index for index, use in uses.items()}
    long = sheet.has("system")
    segments = _segments(sheet) if long else [[row] for row in sheet.rows]
    written = [index for index, use in uses.items() if use in (REFERENCES, SYSTEMS, TRANSLATION)]
    outputs = [index for index in written if uses[index] != REFERENCES]
    fields = {sheet.headers[index]: index for index, use in uses.items() if use == METADATA}
    reasons = fields.pop(NOT_SCORED, None) if long else None
    of_outputs = {
        name: index
        for name, index in fields.items()
        if len(outputs) == 1 and _is_about_outputs(name, index, segments, long)
    }
    of_items = {key: sheet.indices[key] for key in ("document", "domain") if sheet.has(key)}
    of_items |= {name: index for name, index in fields.items() if name not in of_outputs}
    items = [Item(row.text("source"), row["id"].strip(), _meta(row, of_items)) for row, *_ in segments]

    def answer(row: Row, index: int, role: Role | None) -> Answer:
        given = answer_of(row.text(index), role)
        return replace(given, meta=_meta(row, of_outputs)) if of_outputs and given.texts else given

    layers = []
    for index in written:
        if uses[index] == REFERENCES:
            layers += _references(sheet, index, segments)
        elif not long or uses[index] == SYSTEMS:
            layer = _layer(sheet, index)
            layers.append(
                LayerAnswers(
                    layer, [answer(rows[0], index, layer.role or source.options.role) for rows in segments]
                )
            )
    by_system: dict[str, list[Answer]] = {}
    spellings: dict[str, str] = {}
    for place, rows in enumerate(segments if long else ()):
        for row in rows:
            if (name := row["system"].strip()) not in by_system:
                if (other := spellings.setdefault(plain_name(name), name)) != name:
                    # Each would be scored as a system that lacks the other's segments.
                    remedy = "Spell them alike; or, if they are two systems, rename one."
                    raise row.error(f"The systems {name!r} and {other!r} differ only in spelling", remedy)
                by_system[name] = [NO_ANSWER] * len(segments)
            given = answer(row, sheet.indices[TRANSLATION], role_of(name))
            by_system[name][place] = given if reasons is None else with_reason(given, row[reasons])
    layers += [LayerAnswers(Layer(name, role_of(name)), answers) for name, answers in by_system.items()]
    language = next(filter(None, (header_language(sheet.headers[index]) for index in written)), "")
    settings = settings_with(source, language)
    return Corpus(items, layers, settings=settings, lines=[rows[0].line for rows in segments])


def _meta(row: Row, fields: dict[str, int]) -> dict[str, str]:
    return {name: cell for name, index in fields.items() if (cell := row[index].strip())}


def _is_about_outputs(name: str, index: int, segments: _Segments, long: bool) -> bool:
    """Whether a column of metadata is about each system's translation, and not about the segment."""
    if _SCORE.search(name):
        return True
    return long and any(len({row[index].strip() for row in rows}) > 1 for rows in segments)


def _name(sheet: Sheet, index: int) -> str:
    return f"{sheet.source.stem} {index + 1}" if sheet.columns.has_header is False else sheet.headers[index]


def _layer(sheet: Sheet, index: int) -> Layer:
    """For a column that is not known to be a reference. One without a name is named after its file."""
    header, uses = sheet.headers[index], sheet.columns.uses
    role = Role.ANNOTATOR if sheet.source.options.role is Role.ANNOTATOR else Role.SYSTEM
    # `translation` and `German` say what a column holds, not whose it is.
    side = is_target(header) or bool(header_language(header, sheet.source.options.settings.get("lang", "")))
    generic = side or plain_name(header) in COLUMNS[TRANSLATION] or sheet.columns.has_header is False
    alone = sum(use in (SYSTEMS, TRANSLATION) for use in uses.values()) == 1
    name = "" if generic and alone else _name(sheet, index)
    if uses[index] == SYSTEMS or sheet.has(REFERENCES):
        return Layer(name, role)
    parallel = (
        side
        or sheet.columns.has_header is False
        or (sheet.has("source") and header_language(sheet.headers[sheet.indices["source"]]))
    )
    # A system that is taken for the reference spoils every score, and the reverse spoils none.
    undecided = parallel or sheet.source.options.role or named_role(sheet.source.name)
    return Layer(name, None if undecided else role)


def _references(sheet: Sheet, index: int, segments: _Segments) -> list[LayerAnswers]:
    """A column's layer; or a layer for each place, where records hold lists of references."""
    by_segment = []
    for rows in segments:
        if len(rows) == 1 and not isinstance(rows[0].cells[index], Structure):
            by_segment.append([rows[0].text(index)])
            continue
        given = [row for row in rows if row[index].strip()] or rows
        for row in given:
            if row[index].strip() != given[0][index].strip():
                cause = f"Line {given[0].line} gives this segment another {sheet.headers[index]}"
                raise row.error(cause, "Give each segment an id of its own, and each reference a column.")
        cell = given[0][index]
        texts = json.loads(cell) if isinstance(cell, Structure) else None
        listed = isinstance(texts, list) and all(isinstance(text, str) for text in texts)
        by_segment.append(texts if texts is not None and listed else [given[0].text(index)])
    most, name = max(map(len, by_segment), default=1), _name(sheet, index)
    return [
        LayerAnswers(
            Layer(name if most == 1 else f"{name} {place + 1}", Role.GOLD),
            [answer_of(texts[place] if place < len(texts) else None, Role.GOLD) for texts in by_segment],
        )
        for place in range(most)
    ]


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
    columns=(*COLUMNS, REFERENCES, SYSTEMS),
)
