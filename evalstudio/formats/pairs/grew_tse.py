"""Grew-TSE's CSV: a masked text or a prompt, with a grammatical form and one or more foils.

A prompt and its form are joined by one space, except after an apostrophe, a hyphen, an opening bracket or
quotation mark, or a script without spaces.
"""

import re
from dataclasses import replace

import regex

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.conditions import Condition, conditions_of, join_pair
from evalstudio.core.tables import Cell, Table
from evalstudio.core.text.languages import UNSPACED_LETTERS
from evalstudio.formats.files.sheet import Row
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import peek_headers, read_table
from evalstudio.formats.files.table_writer import table_text
from evalstudio.formats.format import Evidence, Format, Written, count_notes
from evalstudio.formats.not_scored import reason_fields
from evalstudio.formats.pairs.rows import SHARED_COLUMNS, PairRow, other_cells, pair_corpus

_COLUMNS = {
    "masked": ("masked_text",),
    "prompt": ("prompt_text",),
    "sentence": ("sentence_id",),
    "match": ("match_id",),
    **SHARED_COLUMNS,
}
_FORM = re.compile(r"form[\s_.-]*(un)?grammatical[\s_.-]*(.*)", re.IGNORECASE)
_MASK = re.compile(r"\[MASK\]|<mask>")
_TAKES_NO_SPACE = regex.compile(rf"[{UNSPACED_LETTERS}\p{{Ps}}\p{{Pi}}ー、。,¿¡-]$|\w['’]$|(?:^|\s)\"$")
_UNUSED = ("Index", "original_text", "column 1", "entropy_norm")


def _evidence(source: Source) -> Evidence:
    sides = {bool(form[1]) for form in map(_FORM.fullmatch, peek_headers(source, _COLUMNS)) if form}
    return Evidence.FORMAT if len(sides) == 2 else Evidence.NONE


def _read(source: Source) -> Corpus:
    sheet = read_table(source, _COLUMNS)
    forms = {index: form for header, index in sheet.others.items() if (form := _FORM.fullmatch(header))}
    good = [index for index, form in forms.items() if not form[1]]
    bad = [index for index, form in forms.items() if form[1]]
    if len(good) != 1 or not bad or not (sheet.has("masked") or sheet.has("prompt")):
        raise source.error(
            "The columns are not those of Grew-TSE",
            remedy="It needs masked_text or prompt_text, one form_grammatical and a form_ungrammatical.",
        )
    unused = {*_UNUSED, *(form.string for form in forms.values())}

    def parse(row: Row) -> PairRow:
        if not row[good[0]].strip():
            raise row.error("This row has no grammatical form", "Fill it in, or remove the row.")
        before, after = _context(row, spaced=row[good[0]][0].isspace())
        grammatical, *foils = [
            Condition.around(before, row[index].strip(), after, forms[index][2])
            for index in good + bad
            if row[index].strip()
        ]
        key = "-".join(filter(None, (row["sentence"].strip(), row["match"].strip())))
        return PairRow(row, grammatical, foils, row["id"].strip() or key, other_cells(row, unused))

    return pair_corpus(sheet, parse, with_entropy=False)


def _context(row: Row, spaced: bool) -> tuple[str, str]:
    """What precedes and follows the form. A form's own leading space is never added to the text's."""
    if row["masked"].strip() or not row.sheet.has("prompt"):
        pieces = _MASK.split(row["masked"].strip())
        if len(pieces) != 2:
            raise row.error(f"The masked text has {len(pieces) - 1} masks", "Give it exactly one [MASK].")
        before, after = pieces
        return before + (" " if spaced and before[-1:].isalnum() and _is_spaced(before) else ""), after
    prompt = row["prompt"].strip()
    return prompt + (" " if prompt and (row["prompt"][-1].isspace() or _is_spaced(prompt)) else ""), ""


def _is_spaced(before: str) -> bool:
    return not _TAKES_NO_SPACE.search(before)


def _in_one_frame(sentences: list[Condition]) -> list[Condition]:
    """Where only some targets follow a space, as in `go?` and `go on?`, the word before joins them."""
    befores = {c.text[: c.target[0]] for c in sentences if c.target}
    if len(befores) < 2 or len({before.rstrip() for before in befores}) > 1:
        return sentences
    start = befores.pop().rstrip().rfind(" ") + 1
    return [replace(c, target=(start, c.target[1])) for c in sentences if c.target]


def _write(corpus: Corpus) -> Written:
    answers = corpus.first_answers
    records, unfit = [], 0
    for index, (item, answer) in enumerate(zip(corpus.items, answers, strict=True)):
        sentences = _in_one_frame(conditions_of(item))
        contexts = {(c.text[: c.target[0]], c.text[c.target[1] :]) for c in sentences if c.target}
        if len(contexts) != 1 or len(sentences) < 2 or _MASK.search(item.text):
            unfit += 1
            continue
        before, after = contexts.pop()
        record: dict[str, Cell] = {"sentence_id": item.key, "match_id": None, "original_text": item.text}
        record |= {"masked_text": f"{before}[MASK]{after}", "prompt_text": before}
        # Grew-TSE's evaluator reads only the plain names, so the first two forms always have them.
        further = [f"form_ungrammatical_{number}" for number in range(2, len(sentences))]
        names = join_pair("form_grammatical", ["form_ungrammatical", *further])
        record |= {name: sentence.form for name, sentence in zip(names, sentences, strict=True)}
        for name, reading in zip(names, answer.readings, strict=False):
            bits = reading.surprisal
            record |= {f"p_{name}": None if bits is None else 2**-bits, f"I_{name}": bits}
        record |= reason_fields(corpus, index)
        records.append(record | {name: value for name, value in item.meta.items() if name not in record})
    notes = count_notes({"Pairs that do not differ in just one place were left out": unfit})
    if any(reading.entropy is not None for answer in answers for reading in answer.readings):
        notes.append("Entropy and certainty were left out, since Grew-TSE defines them differently.")
    return Written(table_text(Table.of_records(records)), notes)


GREW_TSE = Format("grew-tse", "Grew-TSE CSV", (".csv",), _evidence, _read, _write, ("masked", "prompt"))
