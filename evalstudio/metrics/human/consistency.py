"""How far a judge agrees with themselves, and whether they lean to one side."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from evalstudio.annotations.judgments import Judgment, Outcome


@dataclass(frozen=True, slots=True)
class Consistency:
    repeats: int
    agreed: int
    """Repeats in which the same output won, or which were tied both times; or with nearly the same rating."""
    left: int
    right: int

    @property
    def agreement(self) -> float | None:
        return self.agreed / self.repeats if self.repeats else None

    @property
    def left_share(self) -> float | None:
        """Of the choices that were not ties. Since sides are shuffled, a fair judge is near a half."""
        return self.left / (self.left + self.right) if self.left + self.right else None

    @property
    def bias_p(self) -> float | None:
        """The two-sided sign test of that share."""
        total = self.left + self.right
        return min(1.0, 2 * at_most(min(self.left, self.right), total)) if total else None


def at_most(successes: int, trials: int, chance: float = 0.5) -> float:
    """The binomial probability of so many successes, or fewer."""
    logs = (
        math.lgamma(trials + 1)
        - math.lgamma(k + 1)
        - math.lgamma(trials - k + 1)
        + k * math.log(chance)
        + (trials - k) * math.log1p(-chance)
        for k in range(successes + 1)
    )
    return min(1.0, math.fsum(map(math.exp, logs)))


def winner(judgment: Judgment) -> str:
    """The layer preferred; empty for a tie."""
    if judgment.outcome is Outcome.FIRST:
        return judgment.first
    return judgment.second if judgment.outcome is Outcome.SECOND else ""


def winner_by_name(judgment: Judgment) -> str:
    """`first`, `second` or `tie`, with the systems in the order of their names and not as they were shown."""
    first, second = sorted((judgment.first, judgment.second))
    return {first: "first", second: "second"}.get(winner(judgment), "tie")


def consistency(judgments: Iterable[tuple[int, Judgment]]) -> Consistency:
    """From one judge's judgments, each with its segment."""
    asked = [(segment, j) for segment, j in judgments if j.outcome and not j.skipped and not j.automatic]
    real = [(segment, j) for segment, j in asked if not j.check]
    first, again = (
        {(segment, frozenset((j.first, j.second))): winner(j) for segment, j in real if j.repeat is repeat}
        for repeat in (False, True)
    )
    twice = first.keys() & again.keys()
    outcomes = [judgment.outcome for _, judgment in asked]
    agreed = sum(first[pair] == again[pair] for pair in twice)
    return Consistency(len(twice), agreed, outcomes.count(Outcome.FIRST), outcomes.count(Outcome.SECOND))
