"""Scores for minimal pairs, from the surprisal that a model gave each sentence."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.not_scored import unanswerable_reason
from evalstudio.core.conditions import is_identical, prediction_of, split_pair
from evalstudio.core.items import Item
from evalstudio.core.scores import Metric
from evalstudio.metrics.measure import Array, Case, CaseMeasure, ratio


class PairVerdict(StrEnum):
    CORRECT = "correct"
    WRONG = "wrong"
    TIE = "tie"
    IDENTICAL = "identical"
    UNSCORABLE = "could not be scored"
    LEFT_OUT = "left out"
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
    if reason := unanswerable_reason(answer):
        return Preference(PairVerdict.LEFT_OUT, problem=reason)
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

_SUMS = ("good", "bad", "entropy", "certainty")
_TALLIES = ("pairs", "skipped", "credited", "credited ties", "scored", "infinite", "entropies", "certainties")
_COUNTS = (*_SUMS, *_TALLIES, *PairVerdict)
_NO_COUNTS = dict.fromkeys(_COUNTS, 0.0)


class PairMeasure(CaseMeasure):
    width = len(_COUNTS)

    def __init__(self, chance: float = 0.5, *, skip_identical: bool = False, further: bool = False) -> None:
        self.metrics = (replace(ACCURACY, chance=chance), *USUAL[1:], *(FURTHER if further else ()))
        self.skip_identical = skip_identical
        self.signature = f"foil:strongest|identical:{'skip' if skip_identical else 'count'}"

    def count_case(self, case: Case) -> list[float]:
        return list((_NO_COUNTS | self._named_counts(case)).values())

    def _named_counts(self, case: Case) -> dict[str, float]:
        if self.skip_identical and is_identical(case.item):
            return {"skipped": 1}
        outcome = preference(case.item, case.answer)
        counts: dict[str, float] = {"pairs": 1, outcome.verdict: 1, "credited": outcome.credited}
        counts["credited ties"] = outcome.credited and outcome.verdict is not PairVerdict.CORRECT
        if outcome.grammatical is None or outcome.ungrammatical is None:
            return counts
        counts["scored"] = 1
        # An infinite count would turn every resample into NaN, even those that leave it out.
        if math.isinf(outcome.grammatical + outcome.ungrammatical):
            counts["infinite"] = 1
        else:
            counts["good"], counts["bad"] = outcome.grammatical, outcome.ungrammatical
        reading, _ = split_pair(case.answer.readings)
        if reading.entropy is not None:
            counts["entropy"], counts["entropies"] = reading.entropy, 1
        if reading.certainty is not None:
            counts["certainty"], counts["certainties"] = reading.certainty, 1
        return counts

    def score(self, totals: Array) -> Mapping[str, Array]:
        sums = dict(zip(_COUNTS, np.moveaxis(totals, -1, 0), strict=True))
        good, bad = (np.where(sums["infinite"] > 0, np.nan, sums[side]) for side in ("good", "bad"))
        values = {
            "accuracy": ratio(sums["credited"], sums["pairs"]),
            "surprisal_difference": ratio(bad - good, sums["scored"]),
            "normalised_surprisal_difference": ratio(bad - good, good),
            "entropy": ratio(sums["entropy"], sums["entropies"]),
            "certainty": ratio(sums["certainty"], sums["certainties"]),
            "surprisal_grammatical": ratio(good, sums["scored"]),
            "surprisal_ungrammatical": ratio(bad, sums["scored"]),
            "ties": ratio(sums[PairVerdict.TIE], sums["pairs"]),
            "identical": ratio(sums[PairVerdict.IDENTICAL], sums["pairs"]),
            "unscored": ratio(sums[PairVerdict.UNSCORABLE] + sums[PairVerdict.NOT_RUN], sums["pairs"]),
        }
        return {metric.name: values[metric.name] for metric in self.metrics}

    def size(self, metric: str, totals: Array) -> int:
        names = {"entropy": "entropies", "certainty": "certainties"}
        return int(totals[_COUNTS.index(names.get(metric, "scored" if "surprisal" in metric else "pairs"))])

    def remarks(self, totals: Array) -> list[str]:
        sums = dict(zip(_COUNTS, totals, strict=True))
        tied = "correct" if sums["credited ties"] else "wrong"
        remarks = {
            PairVerdict.NOT_RUN: "Without scores, and counted as wrong",
            PairVerdict.UNSCORABLE: "Could not be scored, and counted as wrong",
            PairVerdict.TIE: f"Tied, and counted as {tied}",
            PairVerdict.IDENTICAL: f"Identical sentences, counted as {tied}",
            "skipped": "Identical sentences, left out",
            "infinite": "A probability of 0, which leaves mean surprisal undefined",
        }
        whole = int(sums["pairs"] + sums["skipped"])
        return [
            f"{text}: {int(sums[name]):,} of {whole:,} pairs." for name, text in remarks.items() if sums[name]
        ]
