"""What happened when a generated program met a test."""

from dataclasses import dataclass
from enum import StrEnum

from evalstudio.annotations.kind import Kind


class Result(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    TIMED_OUT = "timed out"
    CRASHED = "crashed"


@dataclass(frozen=True, slots=True)
class Trial:
    sample: int
    """The index of the program in the answer's `texts`."""
    test: int
    """The index of the test among the item's tests."""
    result: Result
    message: str = ""


TRIALS = Kind("trials", Trial, "trial", move=None)
