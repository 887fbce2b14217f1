"""Tables and records of questions with choices. They join the formats of questions without."""

import math
import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.choices import (
    Likelihood,
    choice_letter,
    choice_texts,
    likeliest,
    likelihoods_of,
)
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.not_scored import NOT_SCORED
from evalstudio.core.datasets import Role
from evalstudio.core.items import Item
from evalstudio.core.tables import Cell
from evalstudio.formats import questions
from evalstudio.formats.choices import layouts
from evalstudio.formats.choices.naming import FROM_0, LETTER, Pick, picked_letters
from evalstudio.formats.collector import CorpusCollector
from evalstudio.formats.files.columns import IGNORE, METADATA, plain_name, split_names
from evalstudio.formats.files.headers import KnownNames
from evalstudio.formats.files.json_writer import json_lines
from evalstudio.formats.files.sheet import Row, Structure
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import peek_rows, read_table
from evalstudio.formats.files.text_lists import text_list
from evalstudio.formats.format import Evidence, Written
from evalstudio.formats.not_scored import reason_fields, with_reason
from evalstudio.formats.translation.lines import unfinished_note
from evalstudio.formats.translation.segments import JUDGING

OPTIONS = "options"
"""The key of the columns that hold the choices."""

_COLUMNS = {
    **questions.COLUMNS,
    "question": (*questions.COLUMNS["question"], "question.stem", "question stem", "ctx", "goal", "sentence"),
    "answer": (
        *("answer letter", *questions.COLUMNS["answer"], "answer key", "label", "answer index", "answer idx"),
        *("correct", "correct option", "correct choice", "cop"),
    ),
    "lengths": ("scored lengths",),
    NOT_SCORED: (),
}
_LIKELIHOOD = re.compile(r"(loglikelihood)([a-z]{1,2}|\d\d?)")
_MMLU = ("question", "A", "B", "C", "D", "answer")
_MMLU_FILE = re.compile(r"(\w+)_(?:test|dev|val)")
_RESPONSE = "response"
"""A column of this name is a system's own words, so it is never read as numbers of choices."""


def _is_mmlu(source: Source) -> bool:
    """MMLU's own files have no header. A few faulty rows are for the reader to point out."""

    rows = [row for row in peek_rows(source, _COLUMNS) if any(row[1:])]
    keyed = [row for row in rows if "".join(row[len(_MMLU) - 1 :]).strip().upper() in _MMLU[1:-1]]
    # A first column of ids would make the question pass for choice A.
    asking = sum(" " in row[0].strip() or not row[0].isascii() for row in keyed)
    return 2 * asking > len(rows) and keyed[0] is rows[0] and not source.options.header


def _has_choices(source: Source) -> bool:
    chosen = source.options.columns
    if chosen.get(OPTIONS) or _is_mmlu(source):
        return True
    headers, *rows = peek_rows(source, _COLUMNS) or [[]]
    other_uses = {
        name for key in (METADATA, IGNORE, "answer", "systems") for name in split_names(chosen.get(key, ""))
    }
    headers = ["" if header.strip() in other_uses else header for header in headers]
    if layouts.choice_columns(headers, rows):
        return True
    keyed = "answerkey" in map(plain_name, headers)
    return keyed and any(layouts.split_question(cell)[1] for row in rows for cell in row)


def _evidence(source: Source) -> Evidence:
    headers = next(iter(peek_rows(source, _COLUMNS)), [])
    if _has_choices(source) and ("question" in KnownNames(_COLUMNS).find(headers) or _is_mmlu(source)):
        return Evidence.FORMAT
    assert questions.QUESTION_TABLE.evidence
    return questions.QUESTION_TABLE.evidence(source)


def _read(source: Source) -> Corpus:
    return _ChoiceReader(source).corpus() if _has_choices(source) else questions.read_questions(source)


class _ChoiceReader:
    def __init__(self, source: Source) -> None:
        mmlu = _is_mmlu(source)
        sheet = self._sheet = read_table(source, _COLUMNS, headers=_MMLU if mmlu else None)
        if mmlu:
            asking = [row for row in sheet.rows if any(row.cells[1:])]
            source.leave_out("rows with a single cell", len(sheet.rows) - len(asking))
            sheet.rows = asking
        if not (sheet.has("question") or (sheet.has("id") and source.options.role is Role.SYSTEM)):
            raise sheet.ask("Which column holds the questions?", "question")
        spare = [header if header in sheet.others else "" for header in sheet.headers]
        rows = [row.cells for row in sheet.rows]
        self._options = sheet.chosen(OPTIONS) or layouts.choice_columns(spare, rows)
        self._scores = next(iter(layouts.series(spare, _LIKELIHOOD)), [])
        sheet.columns.uses |= dict.fromkeys(self._options, OPTIONS)
        self._golds, self._systems = questions.answer_columns(sheet, has_system=bool(self._scores))
        if not self._golds and source.options.role is Role.GOLD:
            raise sheet.ask("Which column holds the right answers?", "answer")
        hellaswag = {"activity_label", "ctx_a", "endings"} <= set(sheet.headers)
        self._naming = FROM_0 if hellaswag else LETTER if mmlu else ""
        self._raw_hellaswag = hellaswag and "choices" not in sheet.headers
        file_name = _MMLU_FILE.fullmatch(source.stem) if mmlu else None
        self._meta = {"subject": file_name[1]} if file_name else {}
        self._collector = CorpusCollector()
        self._places: dict[Row, Hashable] = {}

    def corpus(self) -> Corpus:
        sheet = self._sheet
        read = (*self._options, *self._scores, *self._golds, *self._systems.values())
        used = {sheet.headers[index] for index in read}
        used |= {header for header in sheet.headers if plain_name(header) in ("verdict", "picked")}
        for row in sheet.rows:
            self._add_item(row, {name: value for name, value in row.meta.items() if name not in used})
        for column in self._golds:
            self._add_gold(column)
        by_system: dict[tuple[str, int | None], list[Row]] = {}
        for name, own in self._systems.items() or ([("", None)] if self._scores else []):
            for row in sheet.rows:
                by_system.setdefault((name or row["system"].strip(), own), []).append(row)
        for (name, own), rows in by_system.items():
            self._add_system(name, own, rows)
        note = "As in lm-eval, each text begins with its activity, and marks such as [header] are left out."
        return self._collector.corpus(JUDGING, [note] * self._raw_hellaswag)

    def _add_item(self, row: Row, meta: dict[str, str]) -> None:
        item = _item(row, self._options, meta | self._meta, self._raw_hellaswag)
        # With a row for each system, rows without ids belong together if they ask the same.
        key = item.key or ((item.text, item.parts) if self._sheet.has("system") else None)
        self._places[row] = self._collector.add(item, row.line, key)
        if (self._item_of(row).text, self._item_of(row).parts) != (item.text, item.parts):
            line = self._collector.lines[self._places[row]]
            raise row.error(f"The id {item.key!r} has another question on line {line}", "Correct the id.")

    def _item_of(self, row: Row) -> Item:
        return self._collector.items[self._places[row]]

    def _letters(self, column: int, rows: Sequence[Row], gold: bool) -> dict[Row, tuple[str, ...]]:
        picks = [Pick(_cell(row, column), self._item_of(row), row.line) for row in rows]
        usual = LETTER if "letter" in self._sheet.headers[column].lower() else self._naming
        return dict(zip(rows, picked_letters(self._sheet.source, picks, gold, usual), strict=True))

    def _add_gold(self, column: int) -> None:
        def is_given(row: Row) -> bool:
            cell = _cell(row, column).strip()
            # A test set whose answers are withheld has -1.
            return bool(cell) and (cell != "-1" or cell in choice_texts(self._item_of(row)))

        for row, right in self._letters(column, list(filter(is_given, self._sheet.rows)), True).items():
            accepted, place = self._collector.answers["", Role.GOLD], self._places[row]
            known = accepted[place].texts if place in accepted else ()
            accepted[place] = Answer(texts=tuple(dict.fromkeys((*known, *right))))

    def _add_system(self, name: str, column: int | None, rows: Sequence[Row]) -> None:
        texts = {row: "" if column is None else row.text(column) for row in rows}
        if column is not None and plain_name(self._sheet.headers[column]) != _RESPONSE:
            named = self._letters(column, [row for row in rows if texts[row].strip()], False)
            texts |= {row: letters[0] for row, letters in named.items() if letters}
        for row in rows:
            scores = self._scores if len(self._systems) < 2 else []
            likelihoods = _likelihoods(row, scores, self._item_of(row))
            text = texts[row] or (choice_letter(likeliest(likelihoods)) if likelihoods else "")
            answer = with_reason(Answer(texts=(text,), likelihoods=likelihoods), row[NOT_SCORED])
            if self._collector.answers[name, Role.SYSTEM].setdefault(self._places[row], answer) != answer:
                raise row.error("The same system answers this question twice", "Remove one of the rows.")


def _item(row: Row, options: Sequence[int], meta: dict[str, str], hellaswag: bool) -> Item:
    text, cells = row.text("question"), [row[index] for index in options]
    if not options:
        text, parts = layouts.split_question(text)
    elif layouts.is_listed(row.sheet.headers, options):
        parts = layouts.row_choices(cells)
    else:
        parts = layouts.row_choices([row.text(index) for index in options], listed=False)
    if len(parts) < 2 and any(cell.strip() not in ("", "[]") for cell in cells):
        remedy = "Give it a list of texts, or a column for each choice."
        raise row.error("This question does not have two or more choices", remedy)
    if hellaswag:
        text = layouts.hellaswag_question(dict(zip(row.sheet.headers, row.cells, strict=True)))
        parts = tuple(replace(part, text=layouts.without_wikihow_marks(part.text)) for part in parts)
    return Item(text, row["id"].strip(), meta, parts=parts)


def _cell(row: Row, index: int) -> str:
    """A list of letters is written as a table has it."""
    return "|".join(text_list(row[index])) if isinstance(row[index], Structure) else row.text(index)


def _likelihoods(row: Row, columns: Sequence[int], item: Item) -> tuple[Likelihood, ...]:
    values = [-math.inf if row[i].strip().lower().startswith("-inf") else row.number(i) for i in columns]
    given, texts = [value for value in values if value is not None], choice_texts(item)
    if not given:
        return ()
    lengths = row["lengths"].split() or [str(len(text)) for text in texts]
    fitting = values[: len(texts)] == given and len(given) == len(texts) == len(lengths)
    if not (
        fitting and max(given) <= 0 and all(length.isdecimal() and len(length) < 9 for length in lengths)
    ):
        remedy = "Give each a number of 0 or less, and a length if any has one."
        raise row.error(f"The log-likelihoods do not fit the {len(texts)} choices", remedy)
    scored = likelihoods_of(zip(texts, given, strict=True))
    return tuple(replace(each, length=int(length)) for each, length in zip(scored, lengths, strict=True))


def system_cells(item: Item, answer: Answer) -> dict[str, Cell]:
    """A system's answer, by the name of its column."""
    cells: dict[str, Cell] = {_RESPONSE: answer.text if answer.texts else None}
    cells |= {
        f"log_likelihood_{choice_letter(each.choice)}": each.log_likelihood for each in answer.likelihoods
    }
    lengths = [each.length for each in answer.likelihoods]
    if lengths and lengths != list(map(len, choice_texts(item))):
        cells["scored_lengths"] = " ".join(map(str, lengths))
    return cells


def _write_records(corpus: Corpus) -> Written:
    assert questions.QUESTION_RECORDS.write
    if not any(map(choice_texts, corpus.items)):
        return questions.QUESTION_RECORDS.write(corpus)
    layer, records = corpus.layers[0], list[Mapping[str, object]]()
    for index, (item, answer) in enumerate(zip(corpus.items, layer.answers, strict=True)):
        record = {**item.meta, "id": item.key, "question": item.text, "choices": choice_texts(item)}
        if layer.layer.role is not Role.SYSTEM:
            records.append(record | {"answer_letter": "|".join(answer.texts)})
        elif (reason := reason_fields(corpus, index)) or answer.texts:
            records.append(record | system_cells(item, answer) | reason)
    return Written(json_lines(records), unfinished_note(layer))


_KEYS = (*questions.QUESTION_TABLE.columns, OPTIONS)
TABLE = replace(questions.QUESTION_TABLE, evidence=_evidence, read=_read, columns=_KEYS)
RECORDS = replace(questions.QUESTION_RECORDS, read=_read, write=_write_records, columns=_KEYS)
