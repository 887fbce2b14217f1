"""A person's verdicts on the answers in other layers."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum


class Protocol(StrEnum):
    PREFERENCE = "preference"
    LIKERT = "likert"
    SCORE = "score"
    """A rating from 0 to 100."""
    ERRORS = "errors"
    """Error spans, with ESA's closing score where there is one."""


class Outcome(StrEnum):
    FIRST = "first"
    SECOND = "second"
    TIE = "tie"
    BOTH_BAD = "both_bad"


@dataclass(frozen=True, slots=True)
class ErrorSpan:
    """An error in a judged text. An omission has no offsets."""

    start: int | None
    end: int | None
    severity: str
    category: str = ""
    in_source: bool = False
    comment: str = ""


@dataclass(frozen=True, slots=True)
class Judgment:
    """A preference, a rating or error spans. `first` and `second` name layers of the same dataset."""

    protocol: Protocol
    first: str
    """The layer judged; in a preference, the one shown on the left."""
    second: str = ""
    outcome: Outcome | None = None
    value: float | None = None
    errors: tuple[ErrorSpan, ...] = ()
    comment: str = ""
    seconds: float = 0.0
    skipped: bool = False
    automatic: bool = False
    """Identical outputs, tied without asking."""
    repeat: bool = False
    """Asked again to measure consistency; left out of scores."""


def unmatched_verdicts(judgments: Iterable[Judgment], others: Iterable[Judgment]) -> list[Judgment]:
    """Those judgments, unless skipped, that the others do not repeat one for one.

    Times, comments and the offsets of errors do not count: files of the same verdicts differ in them.
    """

    def verdict(j: Judgment) -> tuple[object, ...]:
        errors = sorted((error.severity, error.category) for error in j.errors)
        return j.protocol, j.first, j.second, j.outcome, j.value, j.repeat, *errors

    spare = Counter(verdict(judgment) for judgment in others if not judgment.skipped)
    unmatched = []
    for judgment in (judgment for judgment in judgments if not judgment.skipped):
        spare[verdict(judgment)] -= 1
        if spare[verdict(judgment)] < 0:
            unmatched.append(judgment)
    return unmatched
