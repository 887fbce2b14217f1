"""Scores for minimal pairs, from the surprisal that a model gave each sentence."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from evalstudio.annotations.answers import Answer
from evalstudio.core.conditions import is_identical, prediction_of, split_pair
from evalstudio.core.items import Item
from evalstudio.core.scores import Metric
from evalstudio.metrics.measure import Array, Case, Measure, ratio


class PairVerdict(StrEnum):
    CORRECT = "correct"
    WRONG = "wrong"
    TIE = "tie"
    IDENTICAL = "identical"
    UNSCORABLE = "could not be scored"
    NOT_RUN = "not run"


@dataclass(frozen=True, slots=True)
class Preference:
    """How a model chose between a grammatical sentence and its strongest foil."""

    verdict: PairVerdict
    credited: bool = False
    """Whether the pair counts towards accuracy."""
    grammatical: float | None = None
    ungrammatical: float | None = None
    preferred: int | None = None
    """The index of the condition that the model finds likeliest; None if it has no preference."""
    problem: str = ""

    @property
    def difference(self) -> float | None:
        if self.grammatical is None or self.ungrammatical is None:
            return None
        return 0.0 if self.grammatical == self.ungrammatical else self.ungrammatical - self.grammatical


def preference(item: Item, answer: Answer) -> Preference:
    if not answer.readings:
        return Preference(PairVerdict.NOT_RUN)
    favoured, rivals = prediction_of(item)
    if not rivals or len(answer.readings) != 1 + len(rivals):
        return Preference(
            PairVerdict.UNSCORABLE, problem="the scores are not one for each sentence of a pair"
        )
    bits = [reading.surprisal for reading in answer.readings if reading.surprisal is not None]
    if len(bits) < len(answer.readings) or any(map(math.isnan, bits)):
        problems = (reading.problem for reading in answer.readings if reading.problem)
        return Preference(PairVerdict.UNSCORABLE, problem=next(problems, "a sentence has no score"))
    rival = min(rivals, key=bits.__getitem__)
    good, bad, preferred = bits[favoured], bits[rival], None
    if is_identical(item):
        # Scores from elsewhere can differ by rounding even here, which is no preference.
        verdict, bad = PairVerdict.IDENTICAL, min(bad, good)
    elif good == bad:
        verdict = PairVerdict.TIE
    else:
        verdict, preferred = (PairVerdict.CORRECT, favoured) if good < bad else (PairVerdict.WRONG, rival)
    credited = good < bad or (good == bad and answer.meta.get("ties") == "correct")
    return Preference(verdict, credited, good, bad, preferred)


_UNSCORED = "no pair was scored, or a probability was 0"

ACCURACY = Metric(
    "accuracy",
    "Accuracy",
    "The share of pairs in which the model finds the grammatical sentence likelier than every foil. "
    "Ties and pairs with no score count against it.",
)
USUAL = (
    ACCURACY,
    Metric(
        "surprisal_difference",
        "Surprisal difference",
        "The strongest foil's surprisal minus the grammatical sentence's, in bits, averaged over the "
        "scored pairs. Above 0, the model leans to the grammatical sentence.",
        proportion=False,
        undefined=_UNSCORED,
    ),
    Metric(
        "normalised_surprisal_difference",
        "Normalised difference",
        "The mean surprisal difference divided by the grammatical sentences' mean surprisal.",
        proportion=False,
        undefined="no pair was scored, a probability was 0, or the grammatical sentences have no surprisal",
    ),
    Metric(
        "entropy",
        "Entropy",
        "How widely the model spreads its guesses where the sentences part, in nats.",
        higher_is_better=None,
        proportion=False,
        undefined="no entropy was recorded",
    ),
    Metric(
        "certainty",
        "Certainty",
        "1 minus entropy over its greatest possible value: 0 for an even spread, 1 for a single guess.",
        higher_is_better=None,
        undefined="no certainty was recorded",
    ),
)
FURTHER = (
    Metric(
        "surprisal_grammatical",
        "Grammatical surprisal",
        "The mean surprisal of the grammatical sentences, in bits.",
        higher_is_better=None,
        proportion=False,
        undefined=_UNSCORED,
    ),
    Metric(
        "surprisal_ungrammatical",
        "Foil surprisal",
        "The mean surprisal of the strongest foils, in bits.",
        higher_is_better=None,
        proportion=False,
        undefined=_UNSCORED,
    ),
    Metric("ties", "Ties", "The share of pairs whose different sentences scored the same.", None),
    Metric("identical", "Identical pairs", "The share of pairs with a foil that repeats the sentence.", None),
    Metric("unscored", "Unscored pairs", "The share of pairs not run, or that could not be scored.", False),
)

(
    _PAIRS,
    _CREDITED,
    _SCORED,
    _GOOD,
    _BAD,
    _INFINITE,
    _ENTROPY,
    _ENTROPIES,
    _CERTAINTY,
    _CERTAINTIES,
    _TIES,
    _IDENTICAL,
    _UNSCORABLE,
    _NOT_RUN,
    _CREDITED_TIES,
    _SKIPPED,
    _WIDTH,
) = range(17)

_VERDICT_COLUMNS = {
    PairVerdict.TIE: _TIES,
    PairVerdict.IDENTICAL: _IDENTICAL,
    PairVerdict.UNSCORABLE: _UNSCORABLE,
    PairVerdict.NOT_RUN: _NOT_RUN,
}


class PairMeasure(Measure):
    width = _WIDTH

    def __init__(self, chance: float = 0.5, *, skip_identical: bool = False, further: bool = False) -> None:
        self.metrics = (replace(ACCURACY, chance=chance), *USUAL[1:], *(FURTHER if further else ()))
        self.skip_identical = skip_identical
        self.signature = f"foil:strongest|identical:{'skip' if skip_identical else 'count'}"

    def count(self, cases: Sequence[Case]) -> Array:
        return np.array([self._count(case) for case in cases], dtype=np.float64).reshape(-1, _WIDTH)

    def _count(self, case: Case) -> list[float]:
        row = [0.0] * _WIDTH
        if self.skip_identical and is_identical(case.item):
            row[_SKIPPED] = 1
            return row
        outcome = preference(case.item, case.answer)
        row[_PAIRS], row[_CREDITED] = 1, outcome.credited
        if outcome.verdict in _VERDICT_COLUMNS:
            row[_VERDICT_COLUMNS[outcome.verdict]] = 1
            row[_CREDITED_TIES] = outcome.credited
        if outcome.grammatical is None or outcome.ungrammatical is None:
            return row
        row[_SCORED] = 1
        # An infinite count would turn every resample into NaN, even those that leave it out.
        if math.isinf(outcome.grammatical + outcome.ungrammatical):
            row[_INFINITE] = 1
        else:
            row[_GOOD], row[_BAD] = outcome.grammatical, outcome.ungrammatical
        reading, _ = split_pair(case.answer.readings)
        if reading.entropy is not None:
            row[_ENTROPY], row[_ENTROPIES] = reading.entropy, 1
        if reading.certainty is not None:
            row[_CERTAINTY], row[_CERTAINTIES] = reading.certainty, 1
        return row

    def score(self, totals: Array) -> Mapping[str, Array]:
        sums = np.moveaxis(totals, -1, 0)
        good, bad = (np.where(sums[_INFINITE] > 0, np.nan, sums[column]) for column in (_GOOD, _BAD))
        values = {
            "accuracy": ratio(sums[_CREDITED], sums[_PAIRS]),
            "surprisal_difference": ratio(bad - good, sums[_SCORED]),
            "normalised_surprisal_difference": ratio(bad - good, good),
            "entropy": ratio(sums[_ENTROPY], sums[_ENTROPIES]),
            "certainty": ratio(sums[_CERTAINTY], sums[_CERTAINTIES]),
            "surprisal_grammatical": ratio(good, sums[_SCORED]),
            "surprisal_ungrammatical": ratio(bad, sums[_SCORED]),
            "ties": ratio(sums[_TIES], sums[_PAIRS]),
            "identical": ratio(sums[_IDENTICAL], sums[_PAIRS]),
            "unscored": ratio(sums[_UNSCORABLE] + sums[_NOT_RUN], sums[_PAIRS]),
        }
        return {metric.name: values[metric.name] for metric in self.metrics}

    def size(self, metric: str, totals: Array) -> int:
        columns = {"entropy": _ENTROPIES, "certainty": _CERTAINTIES}
        return int(totals[columns.get(metric, _SCORED if "surprisal" in metric else _PAIRS)])

    def remarks(self, totals: Array) -> list[str]:
        tied = "correct" if totals[_CREDITED_TIES] else "wrong"
        remarks = {
            _NOT_RUN: "Without scores, and counted as wrong",
            _UNSCORABLE: "Could not be scored, and counted as wrong",
            _TIES: f"Tied, and counted as {tied}",
            _IDENTICAL: f"Identical sentences, counted as {tied}",
            _SKIPPED: "Identical sentences, left out",
            _INFINITE: "A probability of 0, which leaves mean surprisal undefined",
        }
        whole = int(totals[_PAIRS] + totals[_SKIPPED])
        return [
            f"{remark}: {int(totals[column]):,} of {whole:,} pairs."
            for column, remark in remarks.items()
            if totals[column]
        ]
