"""Spans: entities and mentions."""

from collections.abc import Iterable
from dataclasses import dataclass

from evalstudio.core.items import Extent


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of an item's text, from `start` up to but not including `end`."""

    start: int
    end: int
    label: str = ""
    fragments: tuple[Extent, ...] = ()
    """Empty unless the span is discontinuous: then its pieces in order, from `start` to `end`."""
    attributes: tuple[tuple[str, str], ...] = ()
    """Names and values, sorted by name."""
    note: str = ""
    unsure: bool = False
    origin: str = ""
    """Who proposed the span, if it was accepted from a suggestion or in adjudication."""
    malformed: bool = False
    """Read from a tag sequence that its scheme forbids, so that strict scoring drops it."""
    chain: int | None = None
    """For a mention, the number of its chain in the same answer."""
    words: tuple[int, ...] = ()
    """For a mention read from CoNLL-U, the indices of its words in the answer's `words`."""
    head: int | None = None
    """For a mention, the index of its head in the answer's `words`, where known."""

    @property
    def pieces(self) -> tuple[Extent, ...]:
        return self.fragments or ((self.start, self.end),)

    def text(self, source: str, gap: str = " … ") -> str:
        return gap.join(source[start:end] for start, end in self.pieces)


def span_order(span: Span) -> tuple[int, int, int, str, tuple[Extent, ...], tuple[int, ...]]:
    """The key by which an answer keeps its spans: by start, outer before inner."""
    return (span.start, -span.end, span.chain or 0, span.label, span.fragments, span.words)


def ordered(spans: Iterable[Span]) -> tuple[Span, ...]:
    return tuple(sorted(spans, key=span_order))
