"""A table with a row for each token of each sentence: our own export of answers."""

from collections import defaultdict
from collections.abc import Sequence

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.readings import Reading
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.items import Item
from evalstudio.core.pairs import Sentence, make_pair
from evalstudio.formats.files.sheet import Row
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, has_columns, read_table
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.pairs.rows import surprisal_in

TOKEN_COLUMNS = (
    *("id", "system", "sentence", "grammatical", "foil_number", "target", "surprisal", "verdict"),
    *("token", "start", "end", "token_surprisal"),
)
_COLUMNS: dict[str, tuple[str, ...]] = dict.fromkeys(TOKEN_COLUMNS, ())
_REQUIRED = ("id", "sentence", "foil_number", "surprisal", "token_surprisal")
_NOTE = "It has no entropies, and does not say how the models were run. The format pair-scores keeps both."


def _read(source: Source) -> Corpus:
    runs: dict[tuple[str, str], dict[int, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in read_table(source, _COLUMNS, _REQUIRED).rows:
        runs[row["id"].strip(), row["system"].strip()][row.integer("foil_number") or 0].append(row)
    items: dict[str, Item] = {}
    lines: dict[str, int] = {}
    answers: dict[str, dict[str, Answer]] = defaultdict(dict)
    for (key, system), by_foil in runs.items():
        sentences = [by_foil[number] for number in sorted(by_foil)]
        first = sentences[0][0]
        texts = [text for rows in sentences for text in dict.fromkeys(row["sentence"] for row in rows)]
        if len(texts) < 2 or not all(texts) or sorted(by_foil) != list(range(len(texts))):
            remedy = "Give it one grammatical sentence, and foils numbered from 1."
            raise first.error(f"The rows of {key!r} do not make a pair", remedy)
        pair = make_pair(list(map(Sentence, texts)), key)
        if items.setdefault(key, pair) != pair:
            raise first.error(f"The id {key!r} has other sentences on line {lines[key]}", "Correct the id.")
        lines.setdefault(key, first.line)
        readings = tuple(map(_reading, sentences))
        if source.options.role is not Role.GOLD and any(
            reading.surprisal is not None for reading in readings
        ):
            answers[system][key] = Answer(readings=readings)
    layers = [
        LayerAnswers(Layer(name, Role.SYSTEM), [own.get(key, NO_ANSWER) for key in items])
        for name, own in answers.items()
    ]
    return Corpus(list(items.values()), layers, notes=[_NOTE] if layers else [], lines=list(lines.values()))


def _reading(rows: Sequence[Row]) -> Reading:
    tokens = []
    for row in rows:
        start, end = row.integer("start"), row.integer("end")
        if start is not None:
            if end is None or not 0 <= start <= end <= len(row["sentence"]):
                raise row.error("The token does not lie in its sentence", "Count characters from 0.")
            tokens.append((start, end, surprisal_in(row, "surprisal", row.sheet.found["token_surprisal"])))
    bits = surprisal_in(rows[0], "surprisal", rows[0].sheet.found["surprisal"])
    return Reading(bits, tokens=tuple(tokens), problem="the file has no score" if bits is None else "")


TOKEN_TABLE = Format(
    "tokens",
    "Table with a row for each token",
    TABLE_SUFFIXES,
    lambda source: Evidence.FORMAT if has_columns(source, _COLUMNS, _REQUIRED) else Evidence.NONE,
    _read,
)
