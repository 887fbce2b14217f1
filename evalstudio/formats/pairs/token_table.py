"""A table with a row for each token of each sentence: our own export of answers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.not_scored import NOT_SCORED
from evalstudio.annotations.readings import Reading
from evalstudio.core.conditions import Condition, join_pair, make_pair
from evalstudio.core.datasets import Role
from evalstudio.formats.collector import CorpusCollector
from evalstudio.formats.files.sheet import Row
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, has_columns, read_table
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.not_scored import with_reason
from evalstudio.formats.pairs.rows import imported_reading, surprisal_in

TOKEN_COLUMNS = (
    *("id", "system", "sentence", "grammatical", "foil_number", "target", "surprisal", "verdict"),
    *("token", "start", "end", "token_surprisal"),
)
WORD_COLUMNS = ("word_index", "word", "word_surprisal", "boundary")
"""They follow in the export, and are not read back."""
_COLUMNS: dict[str, tuple[str, ...]] = dict.fromkeys((*TOKEN_COLUMNS, NOT_SCORED), ())
_REQUIRED = ("id", "sentence", "foil_number", "surprisal", "token_surprisal")
_NOTE = "It lacks entropies, word boundaries and how the models were run. The format pair-scores keeps them."


def _read(source: Source) -> Corpus:
    runs: dict[tuple[str, str], dict[int, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in read_table(source, _COLUMNS, _REQUIRED).rows:
        runs[row["id"].strip(), row["system"].strip()][row.integer("foil_number") or 0].append(row)
    collector = CorpusCollector()
    for (key, system), by_foil in runs.items():
        first = by_foil[min(by_foil)][0]
        texts = [text for rows in by_foil.values() for text in dict.fromkeys(row["sentence"] for row in rows)]
        if len(texts) < 2 or not all(texts) or sorted(by_foil) != list(range(len(texts))):
            remedy = "Give it one grammatical sentence, and foils numbered from 1."
            raise first.error(f"The rows of {key!r} do not make a pair", remedy)
        sentences = join_pair(by_foil[0], (by_foil[number] for number in range(1, len(texts))))
        pair = make_pair([Condition(rows[0]["sentence"]) for rows in sentences], key)
        collector.add(pair, first.line, key)
        if collector.items[key] != pair:
            cause = f"The id {key!r} has other sentences on line {collector.lines[key]}"
            raise first.error(cause, "Correct the id.")
        readings = tuple(map(_reading, sentences))
        is_scored = any(reading.surprisal is not None for reading in readings)
        answer = with_reason(Answer(readings=readings) if is_scored else NO_ANSWER, first[NOT_SCORED])
        if answer is not NO_ANSWER and source.options.role is not Role.GOLD:
            collector.answers[system, Role.SYSTEM][key] = answer
    return collector.corpus(notes=[_NOTE] if collector.answers else [])


def _reading(rows: Sequence[Row]) -> Reading:
    tokens = []
    for row in rows:
        start, end = row.integer("start"), row.integer("end")
        if start is not None:
            if end is None or not 0 <= start <= end <= len(row["sentence"]):
                raise row.error("The token does not lie in its sentence", "Count characters from 0.")
            tokens.append((start, end, surprisal_in(row, "surprisal", row.sheet.indices["token_surprisal"])))
    bits = surprisal_in(rows[0], "surprisal", rows[0].sheet.indices["surprisal"])
    return replace(imported_reading(bits), tokens=tuple(tokens))


TOKEN_TABLE = Format(
    "tokens",
    "Table with a row for each token",
    TABLE_SUFFIXES,
    lambda source: Evidence.FORMAT if has_columns(source, _COLUMNS, _REQUIRED) else Evidence.NONE,
    _read,
)
