"""A model's answers that count neither for nor against it, as when the item is too long for it."""

from dataclasses import replace

from evalstudio.annotations.answers import NO_ANSWER, Answer, Status

NOT_SCORED = "not_scored"
"""What holds the reason: in an answer's `meta`, and as a column or a field of a file."""


def unanswerable(reason: str, answer: Answer = NO_ANSWER) -> Answer:
    """Stands for an answer that the model could not give. The reason is kept, and nothing is scored."""
    note, meta = f"Not answered, and not scored: {reason}.", {**answer.meta, NOT_SCORED: reason}
    return replace(answer, status=Status.FLAGGED, note=note, meta=meta)


def unanswerable_reason(answer: Answer) -> str:
    """Empty for any other answer, and for one that a person has since marked as done."""
    return answer.meta.get(NOT_SCORED, "") if answer.status is Status.FLAGGED else ""
