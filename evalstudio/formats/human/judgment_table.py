"""Our own table of judgments, which holds every protocol: a row for each judgment."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from evalstudio.annotations.checks import CHECKS
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.judgments import ErrorSpan, Judgment, Outcome, Protocol
from evalstudio.annotations.protocols import PROTOCOLS, subject_of
from evalstudio.annotations.team.record import LEFT_OUT
from evalstudio.core.datasets import Field, FieldType, Settings, Subject
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.sheet import Row, Sheet
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, peek_rows, read_table
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.human.judgments import JudgmentCollector, filled, unify_names

COLUMNS = tuple(
    """id judge protocol source left right winner left_text right_text system text score mqm errors
    error_spans post_edit hter comment seconds skipped automatic repeat check left_out scoring""".split()  # noqa: SIM905
)
"""Any other column holds the answers to a question, or the segment's metadata."""
WINNERS = {Outcome.FIRST: "left", Outcome.SECOND: "right", Outcome.TIE: "tie", Outcome.BOTH_BAD: "both bad"}
SEPARATOR = "; "
"""Between the answers to a question that takes several."""

_KEYS = dict.fromkeys(COLUMNS, ())
_OUTCOMES = {name: outcome for outcome, name in WINNERS.items()}
_SETTINGS = ("mqm_weights", "standardise", "goal", "analysis", "lang", "unicode", "categories")
_RESERVED = {*map(plain_name, COLUMNS)}


def is_taken(column: str, questions: Iterable[str] = ()) -> bool:
    """Whether a column of this name would be read as one of ours, or as one of these."""
    return plain_name(column) in _RESERVED or column in questions


def spans_cell(errors: Sequence[ErrorSpan]) -> str:
    spans = [
        {"start": error.start, "end": error.end, "severity": error.severity}
        | {name: value for name in ("category", "in_source", "comment") if (value := getattr(error, name))}
        for error in errors
    ]
    return json.dumps(spans, ensure_ascii=False) if spans else ""


def scoring_cell(questions: Mapping[str, Field], settings: Settings) -> str:
    """What else the scores depend on: the questions, by their columns, and some of the settings."""
    asked = {
        column: {"name": field.name, "type": field.type, "values": field.values, "ordered": field.ordered}
        | ({"lower_is_better": True} if field.lower_is_better else {})
        for column, field in questions.items()
    }
    parts = {"questions": asked, "settings": _scoring_settings(settings)}
    return json.dumps(parts, ensure_ascii=False) if any(parts.values()) else ""


def _scoring_settings(settings: Mapping[str, Any]) -> dict[str, str]:
    wanted = (name for name in settings if name in _SETTINGS or name.startswith("margin_"))
    return {name: _text(settings[name]) for name in wanted if settings[name] not in ("", "no")}


def is_judgment_table(source: Source) -> bool:
    header, *rows = peek_rows(source, _KEYS) or [[]]
    records = [dict(zip((name.strip().lower() for name in header), row, strict=False)) for row in rows]
    return any(
        {"id", "judge"} <= record.keys()
        and record.keys() & {"system", "left"}
        and record.get("winner", "").strip().lower() in ("", *_OUTCOMES)
        and record.get("protocol", "").strip().lower() in PROTOCOLS
        for record in records
    )


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError
    return value.encode().decode()


def _scoring(sheet: Sheet) -> tuple[dict[int, Field], dict[str, str]]:
    """The questions by the index of their column, and the settings."""
    questions, settings = {}, dict[str, str]()
    for row in dict.fromkeys(
        filter(None, sheet.by_cells(lambda row: row if row["scoring"].strip() else None, "scoring"))
    ):
        try:
            given = json.loads(row["scoring"])
            settings |= _scoring_settings(given["settings"])
            for column, each in given["questions"].items():
                values, kind = tuple(map(_text, each["values"])), FieldType(each["type"])
                field = Field(
                    _text(each["name"]), values, "", Subject.OUTPUT, kind, ordered=bool(each["ordered"])
                )
                field = replace(field, lower_is_better=bool(each.get("lower_is_better")))
                alike = {name.casefold(): index for name, index in sheet.spare.items()}
                if (index := sheet.spare.get(column, alike.get(column.casefold()))) is not None:
                    questions[index] = field
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise row.error("The cell under scoring cannot be read", "Export the judgments again.") from None
    return questions, settings


def _answers(row: Row, index: int, field: Field) -> list[str]:
    cell = row[index]
    if not cell.strip():
        return []
    if field.type is FieldType.NUMBER and "," in cell:
        return [f"{row.number(index):.15g}"]
    if field.type not in (FieldType.CHOICE, FieldType.CHOICES):
        return [cell]
    if field.type is FieldType.CHOICE:
        return [cell if cell in field.values else cell.strip()]
    values, rest = [], cell.strip() + SEPARATOR
    while rest:
        known = (value for value in field.values if rest.startswith(value + SEPARATOR))
        values.append(max(known, key=len, default=rest.partition(SEPARATOR)[0]))
        rest = rest[len(values[-1] + SEPARATOR) :]
    return values


def _errors(row: Row, spoilt: bool) -> tuple[ErrorSpan, ...]:
    if row["errors"].strip() and not row["error_spans"].strip():
        raise row.error("These errors are described, but error_spans is empty", "Export the judgments again.")
    errors = []
    try:
        for span in json.loads(row["error_spans"].strip() or "[]"):
            start, end, in_source = span["start"], span["end"], bool(span.get("in_source"))
            length = 0 if spoilt else len(row["source" if in_source else "text"])
            if (start, end) != (None, None) and not (
                type(start) is type(end) is int and 0 <= start <= end <= (length or 2**31)
            ):
                raise ValueError
            category, comment = _text(span.get("category", "")), _text(span.get("comment", ""))
            errors.append(ErrorSpan(start, end, _text(span["severity"]), category, in_source, comment))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        remedy = 'Write them as [{"start": 0, "end": 4, "severity": "minor"}], within the text.'
        raise row.error("The error spans cannot be read", remedy) from None
    return tuple(errors)


def _flag(row: Row, column: str) -> bool:
    if (cell := row[column].strip().lower()) not in ("", "no", "false", "0", "yes", "true", "1"):
        raise row.error(f"{cell[:40]!r} under {column} is neither yes nor no", "Correct the cell.")
    return cell in ("yes", "true", "1")


def _one_of(row: Row, column: str, known: Iterable[str], needed: bool) -> str:
    cell, known = row[column].strip().lower(), list(known)
    if cell not in known and (cell or needed):
        raise row.error(f"The {column} cannot be {cell[:40]!r}", f"Write one of: {', '.join(known)}.")
    return cell


def _judgment(row: Row, questions: Mapping[int, Field]) -> Judgment:
    protocol = Protocol(_one_of(row, "protocol", PROTOCOLS, needed=True))
    spec, skipped, check = PROTOCOLS[protocol], _flag(row, "skipped"), _one_of(row, "check", CHECKS, False)
    answers = {(field.name, v) for index, field in questions.items() for v in _answers(row, index, field)}
    judgment = Judgment(
        protocol,
        filled(row, "left" if spec.paired else "system"),
        comment=row["comment"],
        seconds=max(row.number("seconds") or 0.0, 0.0),
        skipped=skipped,
        automatic=_flag(row, "automatic"),
        repeat=_flag(row, "repeat"),
        attributes=tuple(sorted(answers)),
        check=check,
    )
    if spec.paired:
        if filled(row, "right") == judgment.first:
            raise row.error("This row compares a system with itself", "Correct it, or remove it.")
        outcome = _OUTCOMES.get(_one_of(row, "winner", _OUTCOMES, needed=not skipped))
        return replace(judgment, second=filled(row, "right"), outcome=outcome)
    value = row.number("score") if spec.mean else None
    if spec.mean and (value is not None or not (skipped or spec.marks_errors)):
        try:
            spec.check_value(value)
        except InputError as error:
            raise row.error(f"The score cannot be {row['score'][:40]!r}", f"{error.cause}.") from None
    errors = _errors(row, bool(check)) if spec.marks_errors else ()
    edited = spec.edits and (row["post_edit"] or not skipped)
    return replace(judgment, value=value, errors=errors, post_edit=row["post_edit"] if edited else None)


def _read(source: Source) -> Corpus:
    sheet = read_table(source, _KEYS, ("id", "judge", "protocol"))
    unify_names(sheet, "system", "left", "right")
    unify_names(sheet, "judge")
    (questions, settings), collector = _scoring(sheet), JudgmentCollector()
    asked = {sheet.headers[index] for index in questions}
    left_out, protocols, rated = set(), Counter[str](), set()

    def key_of(row: Row) -> str:
        key = filled(row, "id")
        meta = {
            plain if is_taken(plain := name.removeprefix("meta_"), asked) else name: cell
            for name, cell in row.meta.items()
            if name not in asked
        }
        known = collector.items[collector.add(Item(row["source"], key, meta), row.line, key)]
        if known.text != row["source"]:
            raise row.error(
                f"Another row gives the segment {key} another source", "Give each an id of its own."
            )
        if differing := sorted({name for name, _ in meta.items() ^ known.meta.items()}):
            remedy = "If it holds answers, keep the cell under scoring that names it. Otherwise remove it."
            raise row.error(f"The column {differing[0]!r} differs between the rows of one segment", remedy)
        return key

    # Error spans are held against their texts.
    unrelated = {
        "id",
        "judge",
        "left_text",
        "right_text",
        *(() if sheet.has("error_spans") else ("source", "text")),
    }
    for row, judgment, (judge, is_left_out), key in zip(
        sheet.rows,
        sheet.by_cells(lambda row: _judgment(row, questions), *_KEYS.keys() - unrelated, *questions),
        sheet.by_cells(lambda row: (filled(row, "judge"), _flag(row, "left_out")), "judge", "left_out"),
        sheet.by_cells(
            key_of, "id", "source", *(index for index in sheet.spare.values() if index not in questions)
        ),
        strict=True,
    ):
        if (subject := (key, judge, subject_of(judgment))) in rated and not judgment.second:
            raise row.error(f"{judge} has judged this output in another row", "Remove one of the two.")
        rated.add(subject)
        sides = [(judgment.first, "left_text"), (judgment.second, "right_text")]
        for system, column in sides if judgment.second else [(judgment.first, "text")]:
            if collector.texts[system].setdefault(key, row[column]) != row[column]:
                cause = f"Another row gives {system} another output for the segment {key}"
                raise row.error(cause, "Give it the same text in all its rows.")
        collector.add_judgment(key, judge, judgment)
        protocols[str(judgment.protocol)] += 1
        if is_left_out:
            left_out.add(judge)
    # An empty cell is an empty output only where the system has other texts.
    for texts in (texts for texts in collector.texts.values() if not any(texts.values())):
        texts.clear()
    corpus = collector.corpus(
        settings | {"protocol": max(protocols, key=protocols.__getitem__, default="preference")}
    )
    layers = [
        replace(each, layer=replace(each.layer, meta={LEFT_OUT: "yes"}))
        if each.layer.name in left_out
        else each
        for each in corpus.layers
    ]
    return replace(corpus, layers=layers, fields=list(questions.values()))


JUDGMENT_TABLE = Format(
    "judgments",
    "Table of judgments, as EvalStudio exports it",
    TABLE_SUFFIXES,
    lambda source: Evidence.FORMAT if is_judgment_table(source) else Evidence.NONE,
    _read,
)
