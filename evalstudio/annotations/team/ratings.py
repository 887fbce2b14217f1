"""A table of ratings: a row for each thing rated, and a column for each rater."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

Rating = float | str


@dataclass(frozen=True, slots=True)
class RatingTable:
    raters: Sequence[str]
    items: Sequence[str]
    """For each row, the item that it belongs to. An item may have several rows."""
    rows: Sequence[Mapping[int, Rating]]
    """The ratings that were given, by the index of their rater: all numbers or all labels."""
    notes: Sequence[str] = ()
    candidates: Sequence[str] = ()
    """Every name in the file that could be chosen as a rater."""
    documents: Mapping[str, str] = field(default_factory=dict)
    """The document of each item that has one."""


@dataclass(frozen=True, slots=True)
class Scale:
    """The ratings that raters could choose from: these steps in order, or any number between two ends."""

    steps: tuple[Rating, ...] = ()
    low: float = float("-inf")
    high: float = float("inf")

    def __contains__(self, rating: Rating) -> bool:
        if self.steps:
            return rating in self.steps
        return not isinstance(rating, str) and self.low <= rating <= self.high

    def __str__(self) -> str:
        if self.steps:
            return ",".join(map(written, self.steps))
        return "numbers" if self == Scale() else f"{written(self.low)}..{written(self.high)}"


def written(rating: Rating) -> str:
    return rating if isinstance(rating, str) else f"{rating:.15g}"
