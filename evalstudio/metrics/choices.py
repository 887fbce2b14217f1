"""Multiple choice: which choice an answer picks, its accuracy, calibration, and bias towards a position."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evalstudio.annotations.choices import choice_letters, choices_spelt, likeliest
from evalstudio.core.items import Extent, Item
from evalstudio.core.scores import Metric
from evalstudio.core.text.extraction import WHOLE, Extraction, after_reasoning
from evalstudio.metrics.measure import Array, Case, CaseMeasure, ratio
from evalstudio.metrics.worked_answers import nothing_extracted

ACCURACY = Metric(
    "accuracy",
    "Accuracy",
    "The share of questions on which a right choice was picked: the likeliest, or the one named.",
)
NORMALISED_ACCURACY = Metric(
    "normalised_accuracy",
    "Normalised accuracy",
    "Accuracy when each choice's log-likelihood is divided by its length in characters, so that long choices "
    "are at no disadvantage. It is lm-eval's acc_norm.",
    undefined="the system gave no likelihoods",
)
BINS = 10

_LETTER = Extraction("letter")


def picked_choice(item: Item, response: str, extraction: Extraction) -> tuple[int, Extent] | None:
    """The index of the choice that a response names, by its letter or its whole text, and where it does."""
    letters = choice_letters(item)
    if response in letters:
        return letters.index(response), (0, len(response))
    if not (place := after_reasoning(response) if extraction.rule == WHOLE else extraction.place(response)):
        return None
    part = response[slice(*place)]
    # `B. subtilis` may be the text of choice C.
    if len(part) > 2 and (spelt := choices_spelt(item, part)):
        return spelt[0], place
    if (inner := _LETTER.place(part)) and (letter := part[slice(*inner)].upper()) in letters:
        return letters.index(letter), (place[0] + inner[0], place[0] + inner[1])
    return (spelt[0], place) if (spelt := choices_spelt(item, part)) else None


def right_choices(case: Case) -> list[int]:
    accepted = {text for gold in case.golds for text in gold.texts}
    return [index for index, letter in enumerate(choice_letters(case.item)) if letter in accepted]


class ChoiceAccuracy(CaseMeasure):
    """A mean over the questions with a right choice. A response that names no choice is wrong."""

    width = 3

    def __init__(self, extraction: Extraction, chance: float | None = None) -> None:
        self._extraction, self.metrics = extraction, (replace(ACCURACY, chance=chance),)
        self.signature = f"ties:first|{(_LETTER if extraction.rule == WHOLE else extraction).signature}"

    def count_case(self, case: Case) -> Sequence[float]:
        if not ((right := right_choices(case)) and case.answer.texts):
            return bool(right), 0, 0
        picked = picked_choice(case.item, case.answer.text, self._extraction)
        return 1, picked is not None and picked[0] in right, picked is None

    def score(self, totals: Array) -> Mapping[str, Array]:
        return {self.metrics[0].name: ratio(totals[..., 1], totals[..., 0])}

    def size(self, metric: str, totals: Array) -> int:
        return int(totals[0])

    def remarks(self, totals: Array) -> list[str]:
        return nothing_extracted(totals[2])


class NormalisedAccuracy(ChoiceAccuracy):
    def __init__(self, unscored: Iterable[str] = (), chance: float | None = None) -> None:
        self.metrics, self.unscored = (replace(NORMALISED_ACCURACY, chance=chance),), frozenset(unscored)
        self.signature = "ties:first|length:characters"

    def count_case(self, case: Case) -> Sequence[float]:
        right, likelihoods = right_choices(case), case.answer.likelihoods
        return bool(right), bool(likelihoods) and likeliest(likelihoods, normalised=True) in right, 0


class ConfidenceBin(NamedTuple):
    questions: int
    confidence: float
    accuracy: float


def confidence_bins(confidence: Array, right: Array) -> list[ConfidenceBin]:
    """Of `BINS` equal stretches of the picked choice's probability, those that hold any question."""
    places = np.clip(np.ceil(np.round(confidence * BINS, 9)), 1, BINS)
    members = (places == place for place in np.unique(places))
    return [ConfidenceBin(int(m.sum()), float(confidence[m].mean()), float(right[m].mean())) for m in members]


def calibration_error(bins: Sequence[ConfidenceBin]) -> float:
    gaps = sum(each.questions * abs(each.confidence - each.accuracy) for each in bins)
    return gaps / sum(each.questions for each in bins)


def position_bias_p(confusion: Array) -> float:
    """Stuart and Maxwell's test that picks (columns) spread over the positions as right choices (rows) do."""
    from scipy.special import chdtrc

    surplus, swaps = confusion.sum(axis=0) - confusion.sum(axis=1), confusion + confusion.T
    covariance = np.diag(swaps.sum(axis=1)) - swaps
    if not (freedom := np.linalg.matrix_rank(covariance)):
        return 1.0
    return float(chdtrc(freedom, max(0.0, surplus @ np.linalg.pinv(covariance, 1e-12) @ surplus)))
