"""Minimal pairs as whole sentences: any table with a good and a bad column, BLiMP and MultiBLiMP."""

import re
from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.core.conditions import (
    Condition,
    condition_texts,
    join_pair,
    names_targets,
    split_pair,
)
from evalstudio.core.items import Item
from evalstudio.core.tables import Cell, Table
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.shapes import is_table
from evalstudio.formats.files.sheet import Row
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, has_columns, peek_headers, read_table
from evalstudio.formats.files.table_writer import table_text
from evalstudio.formats.format import Evidence, Format, Written
from evalstudio.formats.not_scored import reason_fields
from evalstudio.formats.pairs.rows import (
    BAD,
    GOOD,
    MARK,
    SHARED_COLUMNS,
    PairRow,
    ScoreColumns,
    other_cells,
    pair_corpus,
    score_names,
)


def _spellings(sides: tuple[str, ...]) -> tuple[str, ...]:
    forms = ("{}", "sentence_{}", "{}_sentence", "sent_{}", "{}_sent", "{}_text")
    return tuple(form.format(side) for side in sides for form in forms)


_COLUMNS = {
    "good": (*_spellings(GOOD), "sen", "sentence", "text"),
    "bad": (*_spellings(BAD), "wrong_sen", *(f"{name}_1" for name in _spellings(BAD))),
    **SHARED_COLUMNS,
}
_FURTHER_FOIL = re.compile(rf"(?:{'|'.join(map(plain_name, _spellings(BAD)))})(\d*)")
_LATER_FOIL = re.compile(rf"{_FURTHER_FOIL.pattern}[2-9]")
_BLIMP = {
    **_COLUMNS,
    "phenomenon": ("phenomenon", "linguistics_term"),
    "id": ("pairID", "pair_id"),
    "paradigm": ("UID",),
    **{f"one_{name}": (f"one_prefix_{name}",) for name in ("prefix", "word_good", "word_bad")},
    **{f"two_{name}": (f"two_prefix_{name}",) for name in ("prefix_good", "prefix_bad", "word")},
}
_BLIMP_FLAGS = ("simple_LM_method", "one_prefix_method", "two_prefix_method", "lexically_identical")
_MULTIBLIMP = {"sen": (), "wrong_sen": ()}
_MULTIBLIMP_META = (
    *("lang", "grammatical_feature", "ungrammatical_feature", "wo", "inflect_item"),
    *("distance", "num_attractors", "has_attractors"),
)


def _holds_scores(source: Source) -> bool:
    headers = set(map(plain_name, peek_headers(source, _COLUMNS)))
    return all(any(name in headers for _, name in score_names(sides)) for sides in (GOOD, BAD))


def _table_evidence(source: Source) -> Evidence:
    if has_columns(source, _COLUMNS, ("good", "bad")) or _holds_scores(source):
        return Evidence.FITTING
    return Evidence.TABLE if is_table(source) else Evidence.NONE


def _read_table(source: Source) -> Corpus:
    scores_alone = _holds_scores(source) and not has_columns(source, _COLUMNS, ("bad",))
    scores_alone = scores_alone and "bad" not in source.options.columns
    sheet = read_table(source, _COLUMNS, () if scores_alone else ("good", "bad"), optional=_LATER_FOIL)
    chosen = sheet.chosen("bad")
    foils = {} if scores_alone else {sheet.indices["bad"]: ""}
    foils |= {index: str(number) for number, index in enumerate(chosen, 1) if len(chosen) > 1}
    for header, index in (*sheet.others.items(), *((sheet.headers[index], index) for index in foils)):
        if "bad" not in source.options.columns and (further := _FURTHER_FOIL.fullmatch(plain_name(header))):
            foils[index] = further[1]
    sheet.columns.uses |= dict.fromkeys(foils, "bad")
    foil_headers = {sheet.headers[index] for index in foils}
    scores = ScoreColumns(sheet)
    numbered = [str(number) for number in range(1, 100) if scores_alone and scores.find(False, str(number))]

    def parse(row: Row) -> PairRow:
        if scores_alone:
            good, bad = Condition(""), [Condition("", name=name) for name in numbered or [""]]
        else:
            good = _grammatical(row)
            bad = [
                Condition(text, name=name) for index, name in foils.items() if (text := _unmarked(row, index))
            ]
        return PairRow(row, good, bad, row["id"].strip(), other_cells(row, foil_headers))

    return pair_corpus(sheet, parse)


def _unmarked(row: Row, index: int) -> str:
    """A foil without a linguist's mark, which would surprise any model and win it the pair."""
    foil = row.text(index).strip()
    if (mark := MARK.match(foil)) and not MARK.match(row["good"].strip()):
        row.sheet.source.note("Marks such as * and ? before a foil were removed.")
        return foil[mark.end() :]
    return foil


def _grammatical(row: Row) -> Condition:
    if not row["good"].strip():
        raise row.error("This row has no grammatical sentence", "Fill it in, or remove the row.")
    return Condition(row.text("good").strip())


def _single_foil(row: Row) -> list[Condition]:
    return [Condition(row.text("bad").strip())] if row["bad"].strip() else []


def _read_blimp(source: Source) -> Corpus:
    def parse(row: Row) -> PairRow:
        good = _with_blimp_target(_grammatical(row), row, "good")
        foils = [_with_blimp_target(foil, row, "bad") for foil in _single_foil(row)]
        paradigm, number = row["paradigm"].strip(), row["id"].strip()
        meta = {"paradigm": paradigm, **other_cells(row, _BLIMP_FLAGS)}
        return PairRow(row, good, foils, f"{paradigm}-{number}" if paradigm and number else number, meta)

    return pair_corpus(read_table(source, _BLIMP, ("good", "bad")), parse)


def _with_blimp_target(sentence: Condition, row: Row, side: str) -> Condition:
    """The sentence with its target, if the row's word does follow the row's prefix."""
    prefix, word = row["one_prefix"] or row[f"two_prefix_{side}"], row[f"one_word_{side}"] or row["two_word"]
    text, prefix, word = sentence.text, prefix.strip(), word.strip()
    start = len(text) - len(text[len(prefix) :].lstrip())
    follows = word and text.startswith(prefix) and text.startswith(word, start)
    return replace(sentence, target=(start, start + len(word))) if follows else sentence


def _read_multiblimp(source: Source) -> Corpus:
    def parse(row: Row) -> PairRow:
        meta = {name: value for name, value in row.meta.items() if name.lower() in _MULTIBLIMP_META}
        return PairRow(row, _grammatical(row), _single_foil(row), row["id"].strip(), meta)

    return pair_corpus(read_table(source, _COLUMNS, ("good", "bad")), parse)


def foil_cells(item: Item, answer: Answer) -> dict[str, Cell]:
    """Each foil and each sentence's surprisal, under the headers that the reader knows."""
    _, foils = split_pair(condition_texts(item))
    names = [f"ungrammatical_{number}" for number in range(1, len(foils) + 1)]
    names = names if len(foils) > 1 else ["ungrammatical"]
    cells: dict[str, Cell] = dict(zip(names, foils, strict=False))
    for name, reading in zip(join_pair("grammatical", names), answer.readings, strict=False):
        cells[f"surprisal_{name}"] = reading.surprisal
    return cells


def _write_table(corpus: Corpus) -> Written:
    records = []
    for index, (item, answer) in enumerate(zip(corpus.items, corpus.first_answers, strict=True)):
        good, _ = split_pair(condition_texts(item))
        record: dict[str, Cell] = {"id": item.key, "grammatical": good, **foil_cells(item, answer)}
        if answer.readings:
            reading, _ = split_pair(answer.readings)
            record |= {"entropy": reading.entropy, "certainty": reading.certainty}
        record |= reason_fields(corpus, index)
        records.append(record | {name: value for name, value in item.meta.items() if name not in record})
    named = any(map(names_targets, corpus.items))
    notes = ["A table of sentences does not mark targets; Grew-TSE CSV does."] if named else []
    return Written(table_text(Table.of_records(records)), notes)


PAIR_TABLE = Format(
    "pairs",
    "Table of minimal pairs",
    TABLE_SUFFIXES,
    _table_evidence,
    _read_table,
    _write_table,
    ("good", "bad", "id", "phenomenon"),
)
BLIMP = Format(
    "blimp",
    "BLiMP JSON Lines",
    (".jsonl",),
    lambda source: (
        Evidence.FORMAT
        if has_columns(source, {**_COLUMNS, "UID": ()}, ("good", "bad", "UID"))
        else Evidence.NONE
    ),
    _read_blimp,
)
MULTIBLIMP = Format(
    "multiblimp",
    "MultiBLiMP TSV",
    (".tsv",),
    lambda source: Evidence.FORMAT if has_columns(source, _MULTIBLIMP, _MULTIBLIMP) else Evidence.NONE,
    _read_multiblimp,
)
