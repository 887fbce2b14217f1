"""Error Span Annotation as Appraise exports it: a row for each rating, with no header and no texts.

The columns are user, system, segment, kind, source language, target language, score, document, flag, spans,
start time and end time. `BAD` rows are attention checks and `#dup` rows are repeats. A span's offsets count
UTF-16 units and include its end.
"""

import json
import re
from dataclasses import replace

from evalstudio.annotations.checks import DAMAGED
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.judgments import ErrorSpan, Judgment, Protocol
from evalstudio.core.items import Item
from evalstudio.core.text.languages import language_code
from evalstudio.formats.files.sheet import Row
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import read_table
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.human.judgments import JudgmentCollector, filled, unify_names

LINE = "line"
"""The metadata that holds a segment's line in the test set, counted from 0."""
UNKNOWN = "und"
"""The code for a language that is not known."""

_HEADERS = (
    "user",
    "system",
    "segment",
    "kind",
    "from",
    "to",
    "score",
    "document",
    "flag",
    "spans",
    "start",
    "end",
)
_MARKS = re.compile("(?:#dup|#bad)+$")
_ROW = re.compile(r'(?:[^,;\t]*[,;\t]){2} ?"?[\d.]+"?[,;\t] ?"?(?:TGT|BAD)"?[,;\t]')


def _evidence(source: Source) -> Evidence:
    return Evidence.FORMAT if any(_ROW.match(line) for line in source.head_lines[:5]) else Evidence.NONE


def _left_out(row: Row) -> str:
    kind = row["kind"].strip()
    if kind not in ("TGT", "BAD"):
        raise row.error(f"The kind {kind!r} is neither TGT nor BAD", "Check the order of the columns.")
    if "tutorial" in row["system"] or "-tutorial" in row["document"]:
        return "rows of the tutorial"
    marks = ("#incomplete", "#bad") if kind == "TGT" else ("#incomplete",)
    return next((f"rows marked {mark}" for mark in marks if mark in row["document"]), "")


def _errors(row: Row) -> tuple[ErrorSpan, ...]:
    """Offsets stay in the browser's UTF-16 units until the texts are known."""
    errors = []
    try:
        for span in json.loads(row["spans"].strip() or "[]"):
            kind = span.get("error_type") or ""
            category = "/".join(kind) if isinstance(kind, list) else str(kind)
            start = end = None
            if span["start_i"] != "missing":
                start, last = sorted((int(span["start_i"]), int(span["end_i"])))
                end = last + 1
                if not 0 <= start < end < 2**31:
                    raise ValueError
            errors.append(ErrorSpan(start, end, str(span["severity"]).lower(), category))
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError):
        remedy = 'Write them as [{"start_i": 0, "end_i": 4, "severity": "minor"}].'
        raise row.error("The error spans cannot be read", remedy) from None
    return tuple(errors)


def _read(source: Source) -> Corpus:
    sheet = read_table(source, dict.fromkeys(_HEADERS, ()), headers=_HEADERS)
    unify_names(sheet, "system")
    unify_names(sheet, "user")
    rows = sheet.rows if sheet.rows[0]["segment"].strip()[:1].isdigit() else sheet.rows[1:]
    wanted = language_code(source.options.settings.get("lang", ""))
    latest: dict[tuple[str, int, str, str, str], Row] = {}
    for row in rows:
        if reason := _left_out(row):
            source.leave_out(reason)
            continue
        if wanted and row["to"].strip() != UNKNOWN and language_code(row["to"]) != wanted:
            source.leave_out("rows of other languages")
            continue
        if (line := row.integer("segment")) is None or line < 0:
            raise row.error("This row has no segment number", "Give the segment's line, counted from 0.")
        use = DAMAGED if row["kind"].strip() == "BAD" else "repeat" * ("#dup" in row["document"])
        pair = f"{row['from'].strip()}-{row['to'].strip()}"
        key = (pair, line, filled(row, "system"), filled(row, "user"), use)
        source.leave_out("ratings that were revised later", key in latest)
        if key not in latest or (row.number("end") or 0) >= (latest[key].number("end") or 0):
            latest[key] = row
    if not latest and source.left_out["rows of other languages"]:
        present = ", ".join(sorted({row["to"] for row in rows}))
        raise source.error(
            f"It has no ratings of {source.options.settings['lang']}", remedy=f"It has: {present}."
        )

    collector = JudgmentCollector()
    for (pair, line, system, user, use), row in sorted(latest.items(), key=lambda entry: entry[0]):
        score = row.number("score")
        if score is None or not 0 <= score <= 100:
            raise row.error(f"The score {row['score']!r} is not from 0 to 100", "Correct the cell.")
        meta = {"languages": pair, LINE: str(line), "document": _MARKS.sub("", row["document"].strip())}
        meta = {name: cell for name, cell in meta.items() if cell and not cell.startswith(f"{UNKNOWN}-")}
        segment = collector.add(Item("", f"{pair}:{line}", meta), row.line, (pair, line))
        start, end = row.number("start"), row.number("end")
        seconds = round(max(end - start, 0), 3) if start and end else 0.0
        judgment = Judgment(Protocol.ERRORS, system, value=score, errors=_errors(row), seconds=seconds)
        judgment = replace(judgment, repeat=use == "repeat", check=DAMAGED * (use == DAMAGED))
        collector.add_judgment(segment, user, judgment)
    return collector.corpus({"protocol": "errors"})


ESA_CSV = Format("esa", "Error Span Annotation (Appraise CSV)", (".csv",), _evidence, _read)
