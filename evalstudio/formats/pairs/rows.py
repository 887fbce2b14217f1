"""What every table of minimal pairs shares: ids, metadata and the scores of a model run elsewhere."""

import math
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.not_scored import NOT_SCORED
from evalstudio.annotations.readings import Reading
from evalstudio.core.conditions import Condition, is_identical, join_pair, make_pair, split_pair
from evalstudio.core.datasets import Role
from evalstudio.formats.collector import CorpusCollector
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.sheet import Row, Sheet
from evalstudio.formats.not_scored import NOT_SCORED_COLUMN, with_reason

GOOD = ("grammatical", "good", "acceptable", "correct")
BAD = ("ungrammatical", "bad", "unacceptable", "incorrect", "wrong", "foil")
MARK = re.compile(r"[*∗＊?#%]+\s*+(?=.)")
"""A linguist's mark before a foil."""

SHARED_COLUMNS = {
    "id": ("id", "pair_id", "item", "item_id"),
    "phenomenon": ("phenomenon", "construction", "category"),
    "system": ("system", "model"),
    "entropy": ("entropy",),
    "certainty": ("certainty",),
    **NOT_SCORED_COLUMN,
}
_UNITS = ("surprisal", "I", "logprob", "nll", "p", "prob")
_UNIT, _SIDE = "|".join(map(plain_name, _UNITS)), "|".join(GOOD + BAD)
_SCORE_HEADER = re.compile(rf"(?:{_UNIT})(?:form)?(?:{_SIDE}).*|(?:{_SIDE})\d*(?:{_UNIT})")
_DERIVED = re.compile("dataset|answer|verdict|problem|accuracy|(?:normalised)?surprisaldifference")
"""The plain names of what our own exports work out from the scores."""


@dataclass(frozen=True, slots=True)
class PairRow:
    """One row's sentences. A row of scores alone has empty texts."""

    row: Row
    grammatical: Condition
    foils: Sequence[Condition]
    key: str
    meta: dict[str, str]


def score_names(sides: Sequence[str], suffix: str = "") -> Iterable[tuple[str, str]]:
    """Each unit, with each plain header that gives a score in it: `I_form_grammatical`, `bad_logprob`."""
    for unit in _UNITS:
        for side in sides:
            for name in (f"{unit}{side}{suffix}", f"{unit}form{side}{suffix}", f"{side}{suffix}{unit}"):
                yield unit, plain_name(name)


class ScoreColumns:
    """The columns of a sheet that hold a score for a sentence."""

    def __init__(self, sheet: Sheet) -> None:
        self._indices = {plain_name(header): index for index, header in enumerate(sheet.headers)}
        self._columns: dict[tuple[bool, str], tuple[str, int] | None] = {}
        self.headers = {header for header in sheet.headers if _SCORE_HEADER.fullmatch(plain_name(header))}

    def find(self, grammatical: bool, name: str) -> tuple[str, int] | None:
        """The unit and index of the column for a sentence."""
        if (grammatical, name) not in self._columns:
            names = score_names(GOOD if grammatical else BAD, name)
            columns = ((unit, self._indices[header]) for unit, header in names if header in self._indices)
            self._columns[grammatical, name] = next(columns, None)
        return self._columns[grammatical, name]


def pair_corpus(
    sheet: Sheet,
    parse: Callable[[Row], PairRow],
    *,
    with_entropy: bool = True,
) -> Corpus:
    """The pairs that `parse` finds in each row, with a layer for each system that the table has scores of."""
    source, scores, collector = sheet.source, ScoreColumns(sheet), CorpusCollector()
    places: dict[tuple[object, ...], list[Hashable]] = {}
    without_foil = []
    for pair in map(parse, sheet.rows):
        row = pair.row
        if not pair.foils:
            without_foil.append(row.line)
            continue
        meta = {
            name: value
            for name, value in {"phenomenon": row["phenomenon"].strip(), **pair.meta}.items()
            if value and name not in scores.headers and not _DERIVED.fullmatch(plain_name(name))
        }
        # A table of several systems repeats each pair, once for each of them.
        answered = collector.answers[row["system"].strip(), Role.SYSTEM]
        copies = places.setdefault((pair.key, pair.grammatical, *pair.foils), [])
        if (place := next((place for place in copies if place not in answered), None)) is None:
            item = make_pair(join_pair(pair.grammatical, pair.foils), pair.key, meta)
            copies.append(place := collector.add(item, row.line))
        ignored = source.options.role is Role.GOLD
        answered[place] = (
            NO_ANSWER if ignored else with_reason(_answer(pair, scores, with_entropy), row[NOT_SCORED])
        )
    corpus = collector.corpus()
    items, lines = corpus.items, corpus.lines
    if not items:
        remedy = "Each row needs a grammatical sentence and at least one foil."
        raise source.error("The table holds no pairs", without_foil[0] if without_foil else None, remedy)
    layers = [layer for layer in corpus.layers if any(answer is not NO_ANSWER for answer in layer.answers)]
    if not layers and (source.options.role is Role.SYSTEM or not items[0].text):
        remedy = "Give it the columns surprisal_grammatical and surprisal_ungrammatical, in bits."
        raise source.error("The table holds no model's scores", remedy=remedy)
    identical = [line for item, line in zip(items, lines, strict=True) if item.text and is_identical(item)]
    source.leave_out("rows with no foil", len(without_foil))
    if layers and not with_entropy:
        source.leave_out(
            "columns of Grew-TSE's own entropy or certainty", sheet.has("certainty") + sheet.has("entropy")
        )
    notes = [
        f"Pairs whose sentences are identical: {len(identical):,} (the first on line {line})."
        for line in identical[:1]
    ]
    return replace(corpus, layers=layers, notes=notes)


def other_cells(row: Row, without: Collection[str]) -> dict[str, str]:
    unwanted = set(map(plain_name, without))
    return {header: value for header, value in row.meta.items() if plain_name(header) not in unwanted}


def _answer(pair: PairRow, scores: ScoreColumns, with_entropy: bool) -> Answer:
    row = pair.row
    columns = join_pair(
        scores.find(True, pair.grammatical.name), (scores.find(False, f.name) for f in pair.foils)
    )
    if not any(columns):
        return NO_ANSWER
    if not all(columns):
        remedy = "Give every sentence a column, such as surprisal_grammatical and surprisal_ungrammatical."
        raise row.error("Only some of the sentences have a column of scores", remedy)
    bits = [surprisal_in(row, *column) for column in columns if column]
    if all(value is None for value in bits):
        return NO_ANSWER
    good, foils = split_pair([imported_reading(value) for value in bits])
    if with_entropy:
        entropy, certainty = row.number("entropy"), row.number("certainty")
        if (entropy or 0) < 0 or not 0 <= (certainty or 0) <= 1:
            raise row.error("Entropy cannot be negative, and certainty lies from 0 to 1", "Correct the cell.")
        good = replace(good, entropy=entropy, certainty=certainty)
    return Answer(readings=tuple(join_pair(good, foils)))


def imported_reading(bits: float | None) -> Reading:
    return Reading(bits, problem="the file has no score" if bits is None else "")


def surprisal_in(row: Row, unit: str, index: int) -> float | None:
    cell = row[index].strip().lower()
    value = float(cell) if cell.lstrip("+-") in ("inf", "infinity") else row.number(index)
    if value is None:
        return None
    if unit in ("p", "prob"):
        bits = -1.0 if not 0 <= value <= 1 else 0.0 - math.log2(value) if value else math.inf
    else:
        bits = value * {"logprob": -1 / math.log(2), "nll": 1 / math.log(2)}.get(unit, 1) + 0.0
    if bits < 0:
        raise row.error(
            f"The column {row.sheet.headers[index]!r} cannot hold {cell}",
            "Start its name with surprisal_ for bits, p_ for probabilities or logprob_ for natural logs.",
        )
    return bits
