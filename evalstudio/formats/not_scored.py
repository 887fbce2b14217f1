"""Saying in a file which of a system's answers are not scored, so that it reads back to the same scores."""

from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.not_scored import NOT_SCORED, unanswerable

NOT_SCORED_COLUMN: dict[str, tuple[str, ...]] = {NOT_SCORED: ()}
"""To add to the columns that a reader knows."""
_NO_REASON = ("", "no", "false", "0", "na", "nan")


def reason_fields(corpus: Corpus, index: int) -> dict[str, str]:
    """What to add to an item's record, in a file of the corpus's only layer. Mostly nothing."""
    reason = corpus.layers[0].why_not_scored(index) if corpus.layers else ""
    return {NOT_SCORED: reason} if reason else {}


def with_reason(answer: Answer, cell: str) -> Answer:
    """A system's answer as it was read, and not to be scored if its file gives a reason."""
    if cell.strip().lower() in _NO_REASON:
        return answer
    return unanswerable(cell.strip(), answer if any(answer.texts) else replace(answer, texts=()))
