"""Result rows together with what a reader needs to understand them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from evalstudio.core.scores import ALL, Metric, Score, score_table
from evalstudio.core.tables import Cell, Table

DASH = "–"
"""Stands for an undefined value."""
NO_WIDTH = "no width"
"""Stands for an interval whose ends are the same, which would otherwise read as certainty."""
NO_BOUND = (
    "Every resample gave the same value, as when all answers are right or all are wrong. That is no bound "
    "on the true value."
)


@dataclass(frozen=True, slots=True)
class Results:
    rows: Sequence[Score] = ()
    notes: Sequence[str] = ()
    """What was left out or assumed, as sentences for the user."""
    metrics: Mapping[str, Metric] = field(default_factory=dict)
    """What each metric in the rows means, by name."""
    verdicts: Sequence[str] = ()
    """Which system is ahead, in plain words: a sentence for each dataset."""

    def table(self) -> Table:
        return score_table(self.rows)


def joined(parts: Iterable[Results]) -> Results:
    parts = list(parts)
    return Results(
        [row for part in parts for row in part.rows],
        [note for part in parts for note in part.notes],
        {name: metric for part in parts for name, metric in part.metrics.items()},
        [verdict for part in parts for verdict in part.verdicts],
    )


def shown(value: float | None, metric: Metric, *, signed: bool = False, like: float | None = None) -> str:
    """A value for display. A proportion is out of 100, without a percent sign.

    A difference should have as many decimals as the score that it is `like`.
    """
    if value is None or value != value:
        return DASH
    sign = "+" if signed and value else ""
    if metric.proportion:
        return f"{metric.scale * value:{sign}.2f}"
    size = abs(value if like is None else like)
    return f"{value:{sign}.{4 if 0 < size < 0.1 else 3 if 0 < size < 1 else 2}f}"


def shown_interval(low: float | None, high: float | None, metric: Metric, like: float | None = None) -> str:
    if low is None or high is None:
        return ""
    if has_no_width(low, high):
        return NO_WIDTH
    like = max(abs(low), abs(high)) if like is None else like
    return f"{shown(low, metric, like=like)} to {shown(high, metric, like=like)}"


def has_no_width(low: float | None, high: float | None) -> bool:
    return low is not None and high is not None and math.isclose(low, high, rel_tol=1e-9, abs_tol=1e-12)


def width_notes(rows: Iterable[Score], metrics: Mapping[str, Metric]) -> list[str]:
    """A warning, if any of these rows has an interval of no width."""
    flat = [row for row in rows if has_no_width(row.ci_low, row.ci_high)]
    which = [
        f"{metrics[row.metric].title} of {row.system}" + f" ({row.slice})" * (row.slice != ALL)
        for row in flat[:2]
    ]
    if len(flat) > 2:
        which = [", ".join(which), counted(len(flat) - 2, "other score")]
    return [f"The interval has no width for {' and '.join(which)}. {NO_BOUND}"] if flat else []


def shown_p(p: float | None) -> str:
    return DASH if p is None else "<0.001" if p < 0.00095 else f"{p:.3f}"


def p_cell(cell: Cell) -> str:
    """For a column of p-values, in which a cell may be a word."""
    return cell if isinstance(cell, str) else shown_p(cell)


def counted(number: int, noun: str) -> str:
    """`1 sentence`, `1,287 sentences`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
