"""Multiple choice: whether systems are as sure as they are right, and whether they favour a position."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evalstudio.annotations.choices import choice_letter, choice_probabilities, choice_texts
from evalstudio.core.figures import (
    Block,
    IntervalMark,
    Intervals,
    LinePoint,
    Lines,
    Listing,
    Paragraph,
    ReferenceLine,
)
from evalstudio.core.results import counted, p_cell
from evalstudio.core.tables import Cell, Table
from evalstudio.metrics.choices import (
    ACCURACY,
    BINS,
    calibration_error,
    confidence_bins,
    picked_choice,
    position_bias_p,
    right_choices,
)
from evalstudio.metrics.intervals import SIGNIFICANCE
from evalstudio.project.scores.comparison import Comparison
from evalstudio.project.views.figures import cell_format
from evalstudio.project.views.query import ViewContent
from evalstudio.project.views.sources import AutomaticScores

_MOST_POSITIONS = 10
_TIPS = {
    "Questions": "Those on which the system picked a choice.",
    "Confidence": "The mean probability of the picked choice, as a share of that of all the choices.",
    "Calibration error": f"The gap between confidence and accuracy, averaged over {BINS} bins of confidence. "
    "Lower is better. With few questions it is too high.",
    "p": "How often the picks would spread over the positions this differently from the right choices, "
    "by chance (Stuart-Maxwell test).",
}


class _Outcome(NamedTuple):
    right: int
    """Of several right choices, the picked one or else the first."""
    picked: int
    confidence: float | None


def has_choices(comparison: Comparison) -> bool:
    # The dashboard asks at every change, and most datasets have no parts.
    return not comparison.lacks_gold and any(choice_texts(item) for item in comparison.items if item.parts)


def choice_view(source: AutomaticScores) -> ViewContent:
    outcomes = {system: own for system in source.order if (own := _outcomes(source, system))}
    if not outcomes:
        return source.content([Paragraph("No system has picked a choice yet.", "verdict")])
    return source.content([*_positions(outcomes, source.colours), *_calibration(outcomes, source.colours)])


def _outcomes(source: AutomaticScores, system: str) -> list[_Outcome]:
    from evalstudio.tasks.answers import extraction_of  # Every dashboard loads this module.

    comparison, outcomes = source.comparison, []
    position, extraction = comparison.position(system), extraction_of(comparison.scoring.settings)
    indices = comparison.shared([system], source.indices).tolist()
    for done, index in enumerate(indices):
        source.progress(done, len(indices), f"Reading the picks of {system}")
        case = comparison.case(index, position)
        if (right := right_choices(case)) and (
            pick := picked_choice(case.item, case.answer.text, extraction)
        ):
            picked, likelihoods = pick[0], case.answer.likelihoods
            confidence = choice_probabilities(likelihoods)[picked] if likelihoods else None
            outcomes.append(_Outcome(picked if picked in right else right[0], picked, confidence))
    return outcomes


def _positions(outcomes: Mapping[str, Sequence[_Outcome]], colours: Mapping[str, int]) -> list[Block]:
    size = 1 + max(max(each.right, each.picked) for own in outcomes.values() for each in own)
    letters = list(map(choice_letter, range(min(size, _MOST_POSITIONS))))
    marks, biased = [], []
    rows: list[list[Cell]] = []
    for system, own in outcomes.items():
        confusion = np.zeros((size, size))
        np.add.at(confusion, ([each.right for each in own], [each.picked for each in own]), 1)
        picked, right = confusion.sum(axis=0), confusion.sum(axis=1)
        p, surplus = position_bias_p(confusion), 100 * (picked - right) / len(own)
        for n, letter in enumerate(letters):
            tip = f"{system} picks {letter} {picked[n]:,.0f} times, and the gold {right[n]:,.0f} times"
            marks.append(
                IntervalMark(n, surplus[n], colour=colours[system], text=f"{surplus[n]:+.1f}", tip=tip)
            )
        accuracies = [float(confusion[n, n] / right[n]) if right[n] else None for n in range(len(letters))]
        rows.append([system, len(own), p, *accuracies])
        if p * len(outcomes) < SIGNIFICANCE:
            n = int(surplus.argmax())
            biased.append(
                f"{system} favours {choice_letter(n)}: {picked[n] / len(own):.0%} of its picks, "
                f"against {right[n] / len(own):.0%} of the right choices."
            )
    columns = [f"When {letter} is right" for letter in letters]
    table = Table(["System", "Questions", "p", *columns], rows)
    formats = {"p": p_cell, **dict.fromkeys(columns, cell_format(ACCURACY))}
    return [
        Paragraph(" ".join(biased) or "No system clearly favours a position.", "verdict"),
        Intervals(
            "Bias towards a position",
            "share of the picks, less share of the right choices (points)",
            letters,
            marks,
            {system: colours[system] for system in outcomes},
            ReferenceLine(0, "no bias"),
        ),
        Listing("Accuracy by the position of the right choice", table, formats, _TIPS),
    ]


def _calibration(outcomes: Mapping[str, Sequence[_Outcome]], colours: Mapping[str, int]) -> list[Block]:
    ideal = len(colours)
    points = [LinePoint(ideal, end, end, tip="As sure as it is right") for end in (0, 100)]
    legend = {}
    rows: list[list[Cell]] = []
    for system, own in outcomes.items():
        if not (sure := [each for each in own if each.confidence is not None]):
            continue
        confidence = np.array([each.confidence for each in sure])
        right = np.array([each.picked == each.right for each in sure], dtype=float)
        bins, legend[system] = confidence_bins(confidence, right), colours[system]
        for size, mean, accuracy in bins:
            tip = f"{system}\n{counted(size, 'question')}: {mean:.0%} sure, {accuracy:.0%} right"
            points.append(LinePoint(colours[system], 100 * mean, 100 * accuracy, tip=tip))
        rows.append(
            [system, len(sure), float(confidence.mean()), float(right.mean()), calibration_error(bins)]
        )
    if not rows:
        return [Paragraph("Calibration needs each choice's probability: run a model by likelihood.")]
    columns = ["Confidence", "Accuracy", "Calibration error"]
    title = "Calibration: below the diagonal, a system is surer than it is right"
    legend["perfect calibration"] = ideal
    return [
        Lines(title, "probability of the picked choice (%)", "Accuracy (%)", points, legend),
        Listing(
            "Calibration",
            Table(["System", "Questions", *columns], rows),
            dict.fromkeys(columns, cell_format(ACCURACY)),
            _TIPS,
        ),
    ]
