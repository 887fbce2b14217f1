"""Result rows together with what a reader needs to understand them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from evalstudio.core.flags import flag
from evalstudio.core.scores import Metric, Score, score_table
from evalstudio.core.tables import Cell, Table

DASH = "–"
"""Stands for an undefined value."""
FEW_DOCUMENTS = 5
ONE_ITEM_NOTE = "A single item gives no intervals or tests."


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
    """Several results as one. The note on intervals is given once, after the other notes."""
    parts = list(parts)
    notes = [note for part in parts for note in part.notes]
    on_intervals = [note for note in notes if note.endswith((_few_documents_note(), ONE_ITEM_NOTE))]
    return Results(
        [row for part in parts for row in part.rows],
        [note for note in notes if note not in on_intervals] + on_intervals[:1],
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


def shown_number(spec: str, cell: Cell) -> str:
    """A cell in a format such as `+.2f`, with a true minus sign."""
    return format(cell, spec).replace("-", "−") if isinstance(cell, float) else DASH


def shown_interval(low: float | None, high: float | None, metric: Metric, like: float | None = None) -> str:
    if low is None or high is None:
        return ""
    like = max(abs(low), abs(high)) if like is None else like
    return f"{shown(low, metric, like=like)} to {shown(high, metric, like=like)}"


def interval_notes(documents: int, items: int | None = None) -> list[str]:
    """A warning if intervals are missing or wide. `documents` is how many are resampled; 0 if items are."""
    if items == 1:
        return [ONE_ITEM_NOTE]
    return [_few_documents_note()] if 0 < documents < FEW_DOCUMENTS else []


def counted_in(items: int, noun: str, documents: int) -> str:
    """`40 segments`, or where documents are resampled `40 segments in 3 documents`."""
    if not documents:
        return counted(items, noun)
    return f"{counted(items, 'part' if noun == 'document' else noun)} in {counted(documents, 'document')}"


def shown_p(p: float | None) -> str:
    return DASH if p is None else "<0.001" if p < 0.00095 else f"{p:.3f}"


def p_cell(cell: Cell) -> str:
    """For a column of p-values, in which a cell may be a word."""
    return cell if isinstance(cell, str) else shown_p(cell)


def counted(number: int, noun: str) -> str:
    """`1 sentence`, `1,287 sentences`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _few_documents_note() -> str:
    return (
        f"Intervals are wide with fewer than {FEW_DOCUMENTS} documents. "
        f"To describe only these documents, resample by item{flag('--unit item')}."
    )
