"""Answers: what one layer says about one item."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from evalstudio.annotations.chains import Chain
from evalstudio.annotations.judgments import Judgment
from evalstudio.annotations.readings import Reading
from evalstudio.annotations.spans import Span, span_order
from evalstudio.annotations.trials import Trial
from evalstudio.annotations.words import Word
from evalstudio.core.sequences import note_difference


class Status(StrEnum):
    NOT_STARTED = "not started"
    IN_PROGRESS = "in progress"
    DONE = "done"
    FLAGGED = "flagged"


@dataclass(frozen=True, slots=True)
class Answer:
    """One author's answer to one item. A task fills the parts that it needs.

    An edit is a pure function from one answer to the next; the store writes only what differs.
    """

    status: Status = Status.DONE
    texts: tuple[str, ...] = ()
    """A translation, the accepted answers to a question, or sampled programs."""
    spans: tuple[Span, ...] = ()
    """Entities or mentions, in `span_order`."""
    chains: tuple[Chain, ...] = ()
    """In order of number."""
    words: tuple[Word, ...] = ()
    judgments: tuple[Judgment, ...] = ()
    readings: tuple[Reading, ...] = ()
    """The grammatical sentence first, then its foils."""
    trials: tuple[Trial, ...] = ()
    rejected: tuple[Span, ...] = ()
    """Spans that were proposed and turned down, in `span_order`."""
    note: str = ""
    seconds: float = 0.0
    """Time spent."""
    meta: Mapping[str, str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return self.texts[0] if self.texts else ""

    @property
    def done(self) -> bool:
        return self.status is Status.DONE

    def with_spans(self, add: Iterable[Span] = (), remove: Iterable[Span] = ()) -> "Answer":
        """A copy with spans removed and added, without sorting or comparing the others."""
        spans, add, remove = list(self.spans), list(add), list(remove)
        for span in remove:
            del spans[spans.index(span, bisect_left(spans, span_order(span), key=span_order))]
        for span in add:
            insort(spans, span, key=span_order)
        edited = replace(self, spans=tuple(spans))
        note_difference(self.spans, edited.spans, remove, add)
        return edited


NO_ANSWER = Answer(Status.NOT_STARTED)
"""Stands wherever a layer has said nothing about an item."""
