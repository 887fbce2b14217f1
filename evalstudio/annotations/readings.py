"""What a language model makes of a sentence."""

from dataclasses import dataclass

from evalstudio.annotations.kind import Kind


@dataclass(frozen=True, slots=True)
class Reading:
    """A model's surprisal for one sentence of a minimal pair."""

    surprisal: float | None
    """In bits. None when the sentence could not be scored, for the reason in `problem`."""
    entropy: float | None = None
    certainty: float | None = None
    tokens: tuple[tuple[int, int, float | None], ...] = ()
    """Start, end and surprisal in bits of each of the model's tokens."""
    problem: str = ""


READINGS = Kind("readings", Reading, "reading", move=None)
