"""Questions with their accepted answers, and systems' answers: tables, JSON Lines and SQuAD's files."""

import json
import re
from dataclasses import replace
from typing import Any

from evalstudio.core.answers import NO_ANSWER, Answer
from evalstudio.core.corpus import Corpus, LayerAnswers
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.items import Item
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.shapes import is_table
from evalstudio.formats.files.sheet import Row, Sheet
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, has_columns, read_table
from evalstudio.formats.files.text_lists import text_list
from evalstudio.formats.format import Evidence, Format, ReadOptions, Written
from evalstudio.formats.translation.lines import LINES, unfinished_note
from evalstudio.formats.translation.segments import JUDGING
from evalstudio.formats.translation.table import refuse_ratings

_COLUMNS = {
    "id": ("id", "question id", "qid", "key"),
    "question": ("question", "query", "prompt", "input", "text"),
    "answer": (
        "answers",
        "answer",
        "expected",
        "expected answer",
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
_FURTHER_ANSWER = re.compile(r"(?:answers?|expected|accepted|gold|reference)\d+|aliases|answeraliases")
_NAMED_SYSTEM = re.compile(
    r"(?i)(?:prediction|output|response|system)[\W_]++(?!(?:prompt|tokens|time|length|id|score)$)(.+)"
)
_ANYONES = ("answer", "answers")
"""The headers that a system's file may use as well as the gold's."""
_EXPECTED = ("expected", "expectedanswer", "gold", "goldanswer", "groundtruth")


def _columns(sheet: Sheet, options: ReadOptions) -> tuple[list[int], dict[str, int]]:
    """The columns of accepted answers, and each system's column."""
    golds = [sheet.found["answer"]] if sheet.has("answer") else []
    expected = [index for header, index in sheet.others.items() if plain_name(header) in _EXPECTED]
    systems = {"": sheet.found["prediction"]} if sheet.has("prediction") else {}
    chosen = "answer" in options.columns
    if expected and golds and not (chosen or systems) and plain_name(sheet.headers[golds[0]]) == "answer":
        # Beside a column that is plainly the gold's, `answer` is what was answered.
        golds, systems = expected, {"": golds[0]}
    golds += [
        index for header, index in sheet.others.items() if _FURTHER_ANSWER.fullmatch(plain_name(header))
    ]
    systems |= {
        m[1]: index for header, index in sheet.others.items() if (m := _NAMED_SYSTEM.fullmatch(header))
    }
    for header in filter(None, map(str.strip, options.columns.get("systems", "").split(","))):
        if header not in sheet.others:
            raise sheet.source.error(
                f"There is no spare column named {header!r}", remedy="Check its spelling."
            )
        systems[header] = sheet.others[header]
    if options.role is Role.SYSTEM and not systems:
        # Scoring a copy of the expected answers would give a perfect score.
        if not golds or not (chosen or plain_name(sheet.headers[golds[0]]) in _ANYONES):
            remedy = "Name a column prediction, or choose one (--column prediction=HEADER)."
            raise sheet.source.error("No column holds the system's answers", remedy=remedy)
        return [], {"": golds[0]}
    return golds, systems


def _questions(sheet: Sheet) -> list[list[Row]]:
    """The rows of each question: several, where each has another system or another accepted answer."""
    found: dict[object, list[Row]] = {}
    for row in sheet.rows:
        key = row["id"].strip() or (row["question"] if sheet.has("system") else "") or row.line
        rows = found.setdefault(key, [])
        if rows and rows[0]["question"] != row["question"]:
            raise row.error(f"The id {key!r} has another question on line {rows[0].line}", "Correct the id.")
        rows.append(row)
    return list(found.values())


def _read_table(source: Source, options: ReadOptions) -> Corpus:
    sheet = read_table(source, options, _COLUMNS, optional=_FURTHER_ANSWER)
    refuse_ratings(sheet)
    golds, systems = _columns(sheet, options)
    if not sheet.has("question") and not (golds or systems):
        remedy = "Name a column question, or choose one (--column question=HEADER)."
        raise source.error("No column holds the questions", remedy=remedy)
    questions, real_lists = _questions(sheet), not (sheet.delimiter or source.is_workbook)
    used = {"verdict"} | {sheet.headers[index] for index in (*golds, *systems.values())}
    items, accepted = [], []
    given: dict[str, list[Answer]] = {}
    for place, rows in enumerate(questions):
        meta = {name: value for name, value in rows[0].meta.items() if name not in used}
        items.append(Item(rows[0]["question"], rows[0]["id"].strip(), meta))
        cells = [row[index] for row in rows for index in golds]
        texts = dict.fromkeys(text for cell in cells for text in _accepted(cell, real_lists))
        accepted.append(Answer(texts=tuple(texts)) if texts else NO_ANSWER)
        for row in rows:
            for name, index in systems.items():
                answers = given.setdefault(name or row["system"].strip(), [NO_ANSWER] * len(questions))
                if answers[place].texts not in ((), (row[index],)):
                    raise row.error("The same system answers this question twice", "Remove one of the rows.")
                answers[place] = Answer(texts=(row[index],))
    layers = [LayerAnswers(Layer(name, Role.SYSTEM), answers) for name, answers in given.items()]
    if any(answer.texts for answer in accepted):
        layers.insert(0, LayerAnswers(Layer(role=Role.GOLD), accepted))
    spare = [header for header in sheet.others if header not in used]
    notes = [f"Read as metadata, not as answers: {', '.join(spare)}."] if spare else []
    if barred := [n for n, answer in enumerate(accepted) if any("|" in text for text in answer.texts)]:
        notes.append(
            f"Accepted answers with a | count as one answer: {len(barred):,} (the first on line "
            f"{questions[barred[0]][0].line}). Put further answers in the columns answer_2, answer_3."
        )
    return Corpus(items, layers, settings=JUDGING, notes=notes, lines=[rows[0].line for rows in questions])


def _accepted(cell: str, real_lists: bool) -> list[str]:
    texts = text_list(cell, numbers=real_lists)
    # In SQuAD 2, a question with an empty list of texts is rightly answered by nothing.
    return texts or ([""] if cell.lstrip().startswith("{") else [])


def _write_records(corpus: Corpus) -> Written:
    found, lines = corpus.layers[0], []
    for item, answer in zip(corpus.items, found.answers, strict=True):
        record: dict[str, object] = {**item.meta, "id": item.key, "question": item.text}
        if found.layer.role is not Role.SYSTEM:
            record["answers"] = answer.texts
        elif answer.texts:
            record["prediction"] = answer.text
        else:
            continue
        lines.append(json.dumps(record, ensure_ascii=False) + "\n")
    judged = any(answer.judgments for answer in found.answers)
    notes = ["Judgments are left out; the table of answers has them."] if judged else []
    return Written("".join(lines), [*notes, *unfinished_note(found.answers)])


def _write_lines(corpus: Corpus) -> Written:
    assert LINES.write
    written = LINES.write(corpus)
    several = sum(len(answer.texts) > 1 for answer in corpus.layers[0].answers)
    notes = (
        [f"Questions of which only the first accepted answer was written: {several:,}."] if several else []
    )
    return replace(written, notes=[*written.notes, *notes])


def _table_evidence(source: Source) -> Evidence:
    def has(*keys: str) -> bool:
        return has_columns(source, _COLUMNS, keys)

    if has_columns(source, {"question": ()}, ["question"]):
        return Evidence.FITTING
    if has("answer") or has("prediction"):
        return Evidence.PARTIAL if has("question") or has("id") or is_table(source) else Evidence.NONE
    return Evidence.TABLE if is_table(source) else Evidence.NONE


def _squad_evidence(source: Source) -> Evidence:
    if not re.match(r'\s*\{\s*"', source.head) or len(source.head_records) != 1:
        return Evidence.NONE
    ((_, record),) = source.head_records
    if '"qas"' in source.head:
        return Evidence.FORMAT
    columns = {plain_name(name) for names in _COLUMNS.values() for name in names}
    by_id = all(isinstance(text, str) and plain_name(key) not in columns for key, text in record.items())
    return Evidence.PARTIAL if by_id else Evidence.NONE


def _read_squad(source: Source, options: ReadOptions) -> Corpus:
    """SQuAD's nested questions, or its predictions: one object of answers by id."""
    record: Any = source.records[0][1] if len(source.records) == 1 else None
    if isinstance(record, dict) and all(isinstance(text, str) for text in record.values()):
        answers = [Answer(texts=(text,)) for text in record.values()]
        return Corpus([Item("", key) for key in record], [LayerAnswers(Layer(role=Role.SYSTEM), answers)])
    items, answers = [], []
    try:
        for article in record["data"]:
            for paragraph in article["paragraphs"]:
                meta = {"title": str(article.get("title", "")), "context": str(paragraph["context"])}
                for asked in paragraph["qas"]:
                    items.append(Item(str(asked["question"]), str(asked["id"]), meta))
                    texts = dict.fromkeys(str(answer["text"]) for answer in asked["answers"])
                    answers.append(Answer(texts=tuple(texts) or ("",)))
    except (KeyError, TypeError, AttributeError):
        raise source.error(
            f"After {len(items):,} questions, this is not laid out as SQuAD is",
            remedy="It needs data, paragraphs, context, qas, id, question and answers.",
        ) from None
    settings = {**JUDGING, "normalise": "squad"}
    return Corpus(items, [LayerAnswers(Layer(role=Role.GOLD), answers)], settings=settings)


QUESTION_TABLE = Format(
    "table",
    "Table of questions and answers (CSV, TSV, Excel, JSON Lines)",
    (*TABLE_SUFFIXES, ".jsonl"),
    _table_evidence,
    _read_table,
    columns=(*_COLUMNS, "systems"),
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
SQUAD = Format("squad", "SQuAD questions or predictions", (".json",), _squad_evidence, _read_squad)
