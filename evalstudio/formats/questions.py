"""Questions with their accepted answers, and systems' answers, in tables and JSON Lines."""

import json
import re
from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.not_scored import NOT_SCORED
from evalstudio.core.datasets import Role
from evalstudio.core.items import Item
from evalstudio.formats.collector import CorpusCollector
from evalstudio.formats.files.columns import ALTERNATIVES, METADATA, SHOWN_ROWS, plain_name
from evalstudio.formats.files.json_writer import json_lines
from evalstudio.formats.files.shapes import is_table
from evalstudio.formats.files.sheet import Row, Sheet, Structure
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, has_columns, read_table
from evalstudio.formats.files.text_lists import TEXT_FIELD, listed_texts, text_list
from evalstudio.formats.format import Evidence, Format, Written, count_notes
from evalstudio.formats.not_scored import NOT_SCORED_COLUMN, reason_fields, with_reason
from evalstudio.formats.translation.lines import LINES, unfinished_note
from evalstudio.formats.translation.segments import JUDGING
from evalstudio.formats.translation.table import refuse_ratings

COLUMNS = {
    "id": ("id", "question id", "qid", "key"),
    "question": ("question", "query", "prompt", "input", "text", "problem"),
    "answer": (
        "answers",
        "answer",
        "expected",
        "expected answer",
        "golden answers",
        "gold answers",
        "correct answer",
        "accepted answers",
        "gold",
        "reference",
        "target",
        "gold answer",
        "ground truth",
    ),
    "prediction": (
        "prediction",
        "prediction text",
        "predicted",
        "predicted answer",
        "pred",
        "output",
        "response",
        "completion",
        "model answer",
        "model output",
        "generated",
        "generated answer",
        "generated text",
        "generation",
    ),
    "system": ("system", "model"),
}
_FURTHER_ANSWER = re.compile(
    r"(?:answers?|expected|accepted|gold|reference)\d+|(?:answer)?aliases|(?:alternative|other)answers"
)
_NAMED_SYSTEM = re.compile(
    r"(?i)(?:prediction|output|response|system)[_ -]++(?!(?:prompt|tokens|time|length|id|score)$)(.+)"
)
_BACKGROUND = re.compile(r"(?i)context|passage|evidence|title|reason|rationale|explanation|choice|option")
_NAMES = {key: set(map(plain_name, names)) for key, names in COLUMNS.items()}
_AMBIGUOUS = ("answer", "answers")
"""The headers that a system's file may use as well as the gold's."""
_EXPECTED = ("expected", "expectedanswer", "gold", "goldanswer", "groundtruth")


def _nested(sheet: Sheet, key: str) -> list[int]:
    """The columns of texts inside an object, such as `answer.value` and `answer.aliases`."""
    parts = {index: header.partition(".") for header, index in sheet.others.items()}
    return [
        index
        for index, (outer, _, field) in parts.items()
        if plain_name(outer) in _NAMES[key] and TEXT_FIELD.fullmatch(plain_name(field))
    ]


def answer_columns(sheet: Sheet, has_system: bool = False) -> tuple[list[int], dict[str, int]]:
    """The columns of accepted answers, and each system's column. `has_system` says that it needs none."""
    layout = sheet.columns
    chosen = [index for key in ("answer", ALTERNATIVES) for index in sheet.chosen(key)]
    named = sheet.chosen("systems")
    others = {header: index for header, index in sheet.others.items() if index not in (*chosen, *named)}
    predicted = [sheet.indices["prediction"]] if sheet.has("prediction") else _nested(sheet, "prediction")[:1]
    golds = chosen or [
        *([sheet.indices["answer"]] if sheet.has("answer") else []),
        *_nested(sheet, "answer"),
    ]
    competing = [index for header, index in others.items() if plain_name(header) in _NAMES["answer"]]
    if competing and not chosen and golds and plain_name(sheet.headers[golds[0]]) == "answer":
        expected = [index for index in competing if plain_name(sheet.headers[index]) in _EXPECTED]
        if not expected:
            cause = "Several columns could hold the accepted answers. Which one does?"
            raise sheet.question(cause, layout.replies("answer", [golds[0], *competing]))
        # Beside a column that is clearly the gold's, `answer` holds the system's answer.
        golds, predicted = expected, predicted or golds[:1]
    competing = [index for header, index in others.items() if plain_name(header) in _NAMES["prediction"]]
    if (
        competing
        and "prediction" not in sheet.source.options.columns
        and "pred" not in sheet.headers[predicted[0]].lower()
    ):
        cause = "Several columns could hold the system's answers. Which one does?"
        raise sheet.question(cause, layout.replies("prediction", [*predicted, *competing]))
    if len(chosen) < 2:
        golds += [
            i for name, i in others.items() if i not in golds and _FURTHER_ANSWER.fullmatch(plain_name(name))
        ]
    systems = {"": predicted[0]} if predicted else {}
    for header, index in sheet.others.items():
        if index in named or (index not in golds and not named and _NAMED_SYSTEM.fullmatch(header)):
            systems[match[1] if (match := _NAMED_SYSTEM.fullmatch(header)) else header] = index
    if sheet.source.options.role is Role.SYSTEM and not (systems or has_system):
        # Scoring a copy of the expected answers would give a perfect score.
        if not golds or not (chosen or plain_name(sheet.headers[golds[0]].partition(".")[0]) in _AMBIGUOUS):
            raise sheet.ask("Which column holds the system's answers?", "prediction")
        if competing := [index for index in others.values() if _often_contains_answer(sheet, index, golds)]:
            cause = "Several columns could hold the system's answers. Which one does?"
            raise sheet.question(cause, layout.replies("prediction", [golds[0], *competing]))
        golds, systems = [], {"": golds[0]}
    layout.uses |= {index: "answer" for index in golds if layout.uses.get(index) != ALTERNATIVES}
    layout.uses |= {index: "systems" if name else "prediction" for name, index in systems.items()}
    return golds, systems


def _often_contains_answer(sheet: Sheet, index: int, golds: list[int]) -> bool:
    """Whether a column often has the answer in it, as a system's does beside a copy of the gold."""
    if index in golds or _BACKGROUND.search(sheet.headers[index]) or "." in sheet.headers[index]:
        return False
    rows = sheet.rows[:SHOWN_ROWS]
    echoed = sum(
        any(_words(text) in _words(row.cells[index]) for text in text_list(row[golds[0]]) if text.strip())
        for row in rows
    )
    return 5 * echoed > len(rows)


def _words(text: str) -> str:
    """The text's words between spaces, so that `in` finds only whole words."""
    return " ".join(["", *re.findall(r"[^\s.,;:!?*]+", text.casefold()), ""])


def _questions(sheet: Sheet) -> list[list[Row]]:
    """The rows of each question: several, where each has another system or another accepted answer."""
    by_question: dict[object, list[Row]] = {}
    for row in sheet.rows:
        key = row["id"].strip() or (row["question"] if sheet.has("system") else "") or row.line
        rows = by_question.setdefault(key, [])
        if rows and rows[0]["question"] != row["question"]:
            raise row.error(f"The id {key!r} has another question on line {rows[0].line}", "Correct the id.")
        rows.append(row)
    return list(by_question.values())


def read_questions(source: Source) -> Corpus:
    sheet = read_table(source, COLUMNS | NOT_SCORED_COLUMN, optional=_FURTHER_ANSWER)
    refuse_ratings(sheet)
    # Our own table of answers holds each text as the system gave it.
    sheet.literal |= {"system", "verdict"} <= set(sheet.headers)
    golds, systems = answer_columns(sheet)
    if not sheet.has("question") and not (golds or systems):
        raise sheet.ask("Which column holds the questions?", "question")
    if not golds and source.options.role is Role.GOLD:
        raise sheet.ask("Which column holds the accepted answers?", "answer")
    if not golds and source.options.role is not Role.SYSTEM and (unread := _unread_answers(sheet)):
        replies = [*sheet.columns.replies("answer", unread), sheet.adding("None does", METADATA, unread)]
        raise sheet.question("Which column holds the accepted answers?", replies)
    if "answer" not in source.options.columns:
        _ask_about_bars(sheet, [index for index in golds if sheet.columns.uses[index] != ALTERNATIVES])
    used = {"verdict"} | {sheet.headers[index] for index in (*golds, *systems.values())}
    collector = CorpusCollector([("", Role.GOLD)])
    accepted = collector.answers["", Role.GOLD]
    for rows in _questions(sheet):
        meta = {name: value for name, value in rows[0].meta.items() if name not in used}
        place = collector.add(Item(rows[0].text("question"), rows[0]["id"].strip(), meta), rows[0].line)
        if texts := dict.fromkeys(text for row in rows for index in golds for text in _accepted(row, index)):
            accepted[place] = Answer(texts=tuple(texts))
        for row in rows:
            for name, index in systems.items():
                answers = collector.answers[name or row["system"].strip(), Role.SYSTEM]
                answer = with_reason(Answer(texts=(_system_answer(row, index),)), row[NOT_SCORED])
                if answers.setdefault(place, answer) != answer:
                    raise row.error("The same system answers this question twice", "Remove one of the rows.")
    if not accepted:
        del collector.answers["", Role.GOLD]
    return collector.corpus(JUDGING)


def _unread_answers(sheet: Sheet) -> list[int]:
    """Columns such as `best answer`, and the fields of an answer in which none is known to hold the text."""
    return [
        index
        for name, index in sheet.others.items()
        if plain_name(name.partition(".")[0]).endswith(_AMBIGUOUS) and index not in sheet.columns.uses
    ]


def _ask_about_bars(sheet: Sheet, golds: list[int]) -> None:
    for index in golds:
        for row in sheet.rows:
            if "|" in row[index] and listed_texts(row[index]) is None:
                titles = {
                    ALTERNATIVES: "It separates accepted answers",
                    "answer": "It is part of the answer",
                }
                # A reply that named this column alone would make it the only one with accepted answers.
                replies = [sheet.adding(titles[key], key, golds) for key in titles]
                raise sheet.source.ask(f"What does the | in {row[index][:40]!r} mean?", replies, row.line)


def _accepted(row: Row, index: int) -> list[str]:
    cell, layout = row[index], row.sheet.columns
    # A record can hold a real list, so its text is one answer, unless the field's name says otherwise.
    literal = (
        layout.has_header is None and not isinstance(cell, Structure) and layout.headers[index][-1] != "s"
    )
    texts = None if literal else listed_texts(cell)
    if texts is None:
        text = row.text(index)
        parts = map(str.strip, text.split("|")) if layout.uses[index] == ALTERNATIVES else [text]
        return [part for part in parts if part.strip()]
    # In SQuAD 2, a question with an empty list of texts has the empty string as its answer.
    return texts or [""] * (cell.lstrip().startswith("{") or layout.headers[index].endswith(".text"))


def _system_answer(row: Row, index: int) -> str:
    """A system's answer. In a column that could be the gold's, it is read by the gold's rule."""
    like_gold = plain_name(row.sheet.headers[index].partition(".")[0]) in _AMBIGUOUS
    if not (like_gold or isinstance(row[index], Structure)):
        return row.text(index)
    texts = _accepted(row, index)
    if len(texts) > 1:
        raise row.error(f"The system gives {len(texts)} answers to this question", "Keep one of them.")
    return texts[0] if texts else ""


def accepted_cell(text: str) -> str:
    """An accepted answer as a table's cell that reads back as this one answer."""
    plain = text.strip() and "|" not in text and listed_texts(text) is None
    return text if plain else json.dumps([text], ensure_ascii=False)


def _write_records(corpus: Corpus) -> Written:
    layer, records = corpus.layers[0], []
    for index, (item, answer) in enumerate(zip(corpus.items, layer.answers, strict=True)):
        record: dict[str, object] = {**item.meta, "id": item.key, "question": item.text}
        if layer.layer.role is not Role.SYSTEM:
            record["answers"] = answer.texts
        elif (reason := reason_fields(corpus, index)) or answer.texts:
            record |= {"prediction": answer.text, **reason}
        else:
            continue
        records.append(record)
    judged = any(answer.judgments for answer in layer.answers)
    notes = ["Judgments are left out; the table of answers has them."] if judged else []
    return Written(json_lines(records), [*notes, *unfinished_note(layer)])


def _write_lines(corpus: Corpus) -> Written:
    assert LINES.write
    written = LINES.write(corpus)
    several = sum(len(answer.texts) > 1 for answer in corpus.layers[0].answers)
    notes = count_notes({"Questions of which only the first accepted answer was written": several})
    return replace(written, notes=[*written.notes, *notes])


def _table_evidence(source: Source) -> Evidence:
    def has(*keys: str) -> bool:
        return has_columns(source, COLUMNS, keys)

    if has_columns(source, {"question": ()}, ["question"]):
        return Evidence.FITTING
    if has("answer") or has("prediction"):
        return Evidence.PARTIAL if has("question") or has("id") or is_table(source) else Evidence.NONE
    return Evidence.TABLE if is_table(source) else Evidence.NONE


QUESTION_TABLE = Format(
    "table",
    "Table of questions and answers (CSV, TSV, Excel, JSON Lines)",
    (*TABLE_SUFFIXES, ".jsonl"),
    _table_evidence,
    read_questions,
    columns=(*COLUMNS, ALTERNATIVES, "systems"),
)
QUESTION_RECORDS = replace(
    QUESTION_TABLE,
    name="jsonl",
    title="JSON Lines",
    suffixes=(".jsonl",),
    evidence=None,
    write=_write_records,
)
ANSWER_LINES = replace(LINES, write=_write_lines)
