"""Spans: entities and mentions."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import TypeVar

from evalstudio.annotations.kind import Author, Kind, Output, Rivalry, SpanLabel, id_field
from evalstudio.core.bulk import quick_replace, quick_to_make
from evalstudio.core.items import Extent
from evalstudio.core.text.rewording import Rewording

S = TypeVar("S", bound="Span")


@quick_to_make
@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of an item's text or of a layer's output, from `start` up to but not including `end`."""

    start: int
    end: int
    label: SpanLabel = ""
    fragments: tuple[Extent, ...] = ()
    """Empty unless the span is discontinuous: then its pieces in order, from `start` to `end`."""
    attributes: tuple[tuple[str, str], ...] = ()
    """The values of the fields on spans, each after its field's name, sorted. Scripts and formats find them
    here; adjudication turns them into field values and back, so that one mechanism decides all fields."""
    note: str = ""
    unsure: bool = False
    origin: Author = ""
    """Who proposed the span, if it was accepted from a suggestion."""
    malformed: bool = False
    """Read from a tag sequence that its scheme forbids, so that strict scoring drops it."""
    chain: int | None = None
    """For a mention, the number of its chain in the same answer."""
    words: tuple[int, ...] = ()
    """For a mention read from CoNLL-U, the indices of its words in the answer's `words`."""
    head: int | None = None
    """For a mention, the index of its head in the answer's `words`, where known."""
    output: Output = ""
    """The layer whose text it lies on; empty for the item's own text."""
    probability: float | None = None
    """How sure the system that marked it was, from 0 to 1."""
    id: int = id_field()

    @property
    def pieces(self) -> tuple[Extent, ...]:
        return self.fragments or ((self.start, self.end),)

    def text(self, source: str, gap: str = " … ") -> str:
        return gap.join(source[start:end] for start, end in self.pieces)


def span_order(span: Span) -> tuple[int, int, int, str, tuple[Extent, ...], tuple[int, ...], str]:
    """The key by which an answer keeps its spans: by start, outer before inner."""
    return (span.start, -span.end, span.chain or 0, span.label, span.fragments, span.words, span.output)


def ordered(spans: Iterable[Span]) -> tuple[Span, ...]:
    spans, reached = tuple(spans), -1
    for span in spans:
        if span.start <= reached:
            return tuple(sorted(spans, key=span_order))
        reached = span.start
    return spans


def starting_within(spans: Sequence[Span], first: int, last: int) -> Sequence[Span]:
    """Of spans in order, those that start from `first` to `last`, both included."""
    start = attrgetter("start")
    return spans[bisect_left(spans, first, key=start) : bisect_right(spans, last, key=start)]


def combined_attributes(span: Span, other: Span) -> tuple[tuple[str, str], ...]:
    """The span's values, and the other's for the fields that it left empty."""
    answered = dict(span.attributes)
    return tuple(sorted([*span.attributes, *(pair for pair in other.attributes if pair[0] not in answered)]))


def is_plain(span: Span) -> bool:
    """Whether it is one labelled, unbroken stretch of the item's own text."""
    return bool(span.label) and span.start < span.end and not (span.fragments or span.output)


def joined_extents(extents: Iterable[Extent]) -> list[Extent]:
    """In order, with those that touch or overlap made one."""
    joined: list[Extent] = []
    for start, end in sorted(extents):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def placed(span: S, pieces: Sequence[Extent]) -> S:
    """The same span on other pieces of text."""
    fragments = tuple(pieces) if len(pieces) > 1 else ()
    return replace(span, start=pieces[0][0], end=pieces[-1][1], fragments=fragments)


def identity(span: Span) -> Hashable:
    """What two people must share to have marked the same thing. For a mention, only its place.

    Its attributes are values of fields, which are compared by themselves.
    """
    # Zero mentions at one offset differ only in the empty node that they stand on.
    nodes = span.words if span.start == span.end else ()
    return (
        span.fragments or (span.start, span.end),
        span.label if span.chain is None else "",
        nodes,
        span.output,
    )


def moved(span: S, rewording: Rewording) -> S | None:
    if span.output:
        return span
    pieces = tuple(filter(None, (rewording.extent(*piece) for piece in span.pieces)))
    return placed(span, pieces) if pieces else None


def respelt(span: S, respell: Callable[[str, str], tuple[str, str]]) -> S:
    pairs = [respell(*pair) for pair in span.attributes]
    if tuple(pairs) == span.attributes:
        return span
    kept = {pair for pair in pairs if all(pair) or pair in span.attributes}
    return replace(span, attributes=tuple(sorted(kept)))


def _overlapping(spans: Sequence[Span]) -> list[Rivalry]:
    """Those that share most of their extent come first, and among equals those with the same label."""
    pairs, unended = [], list[int]()
    for later in sorted(range(len(spans)), key=lambda position: spans[position].start):
        b = spans[later]
        unended = [earlier for earlier in unended if spans[earlier].end > b.start]
        for earlier in unended:
            if (a := spans[earlier]).output == b.output and b.start < b.end:
                overlap = (min(a.end, b.end) - b.start) / (max(a.end, b.end) - a.start)
                pairs.append((-overlap, a.label != b.label, earlier, later))
        unended.append(later)
    return [(-negated, earlier, later) for negated, _, earlier, later in sorted(pairs)]


_description = attrgetter("label", "head", "words", "origin")


def _consensus(spans: Sequence[Span]) -> Span:
    """As most people describe it, without values, notes or doubts. A mention gets chain 0 until linked."""
    span, origin = spans[0], ""
    if len(set(map(_description, spans))) > 1:
        origins = [span.origin for span in spans if span.origin]
        spans = [span for span in spans if span.words] or spans
        descriptions = [(span.label, span.head) for span in spans]
        span = spans[descriptions.index(max(descriptions, key=descriptions.count))]
        origin = max(origins, key=origins.count, default="")
    origin, chain = origin or span.origin, None if span.chain is None else 0
    if chain is None and origin == span.origin and not (span.attributes or span.note or span.unsure):
        return span
    return quick_replace(span, attributes=(), note="", unsure=False, origin=origin, chain=chain)


SPANS = Kind(
    "spans",
    Span,
    "span",
    order=span_order,
    move=moved,
    may_be_empty=True,
    identity=identity,
    rivals=_overlapping,
    consensus=_consensus,
    respell=respelt,
)
REJECTED = SPANS.rejections("rejected", "rejected_spans")
