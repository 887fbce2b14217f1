"""Searching a dataset for words and for spans, and labelling what is found."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, islice

from evalstudio.annotations.answers import NO_ANSWER, Status
from evalstudio.annotations.spans import Span, ordered
from evalstudio.core.items import Item
from evalstudio.core.results import counted
from evalstudio.store.store import Store


@dataclass(frozen=True, slots=True)
class Occurrence:
    """A place in an item's text, and what one layer has there."""

    item: Item = field(repr=False)
    start: int
    end: int
    spans: tuple[Span, ...] = ()
    """The layer's spans that overlap it."""
    rejected: bool = False
    """Whether a suggestion for the same words was turned down."""

    @property
    def text(self) -> str:
        return self.item.text[self.start : self.end]

    @property
    def exact(self) -> tuple[Span, ...]:
        """The layer's spans with the same edges."""
        return tuple(span for span in self.spans if (span.start, span.end) == (self.start, self.end))

    def in_context(self, width: int = 40) -> str:
        text = self.item.text
        before, after = text[max(self.start - width, 0) : self.start], text[self.end : self.end + width]
        line = (
            f"{'…' * (self.start > width)}{before}⟦{self.text}⟧{after}{'…' * (self.end + width < len(text))}"
        )
        return " ".join(line.split())


class Overlaps:
    """Finds, among spans in order, those that overlap an extent."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self._spans = spans
        self._starts = [span.start for span in spans]
        self._reach = list(accumulate((span.end for span in spans), max))

    def at(self, start: int, end: int) -> tuple[Span, ...]:
        near = self._spans[bisect_left(self._reach, start + 1) : bisect_left(self._starts, end)]
        return tuple(span for span in near if any(a < end and start < b for a, b in span.pieces))


def find_occurrences(
    store: Store,
    dataset: str,
    layer: str,
    text: str,
    *,
    match_case: bool = True,
    whole_tokens: bool = True,
    limit: int | None = None,
) -> list[Occurrence]:
    """Every place in a dataset where some words stand, with the spans that `layer` has there."""
    # Imported here because the window starts without the concordance.
    from evalstudio.core.text.patterns import Matching
    from evalstudio.project.concordance.query import SearchQuery
    from evalstudio.project.concordance.searching import find_hits
    from evalstudio.project.concordance.texts import TextCache

    if not text.strip():
        return []
    query = SearchQuery(text, Matching.WHOLE if whole_tokens else Matching.WORDS, match_case, layers=(layer,))
    hits = list(islice(find_hits(TextCache(store, dataset), query), limit))
    items = {number: store.items.get(number) for number in {hit.item_id for hit in hits}}
    answers = store.answers.all(dataset, layer, list(items))
    rejected = {(item, span.pieces) for item, answer in answers.items() for span in answer.rejected}
    return [
        Occurrence(items[h.item_id], h.start, h.end, h.spans, (h.item_id, ((h.start, h.end),)) in rejected)
        for h in hits
    ]


def find_spans(
    store: Store,
    dataset: str,
    layer: str,
    text: str = "",
    *,
    label: str | None = None,
    doubtful: bool = False,
) -> list[Occurrence]:
    """A layer's spans whose words or note hold `text`. The `doubtful` ones are unsure or have a note."""
    from evalstudio.core.text.patterns import TextPattern

    pattern, answers = TextPattern(text), store.answers.all(dataset, layer)

    def wanted(item: Item) -> Iterator[Span]:
        for span in answers.get(item.id, NO_ANSWER).spans:
            if label in (None, span.label) and (span.unsure or span.note or not doubtful):
                searched = f"{span.text(item.text, ' ')}\0{span.note}"
                if not text.strip() or any(pattern.find(searched)):
                    yield span

    return [Occurrence(item, s.start, s.end, (s,)) for item in store.items.all(dataset) for s in wanted(item)]


def label_occurrences(
    store: Store,
    dataset: str,
    layer: str,
    occurrences: Iterable[Occurrence],
    label: str,
    attributes: Iterable[tuple[str, str]] = (),
) -> int:
    """Label occurrences as one undo step, and say how many changed.

    A span with the same edges is relabelled; any other stays. Each gets the `attributes`.
    No item becomes done by this.
    """
    extents_by_item = defaultdict(set)
    for occurrence in occurrences:
        extents_by_item[occurrence.item.id].add((occurrence.start, occurrence.end))
    values = tuple(sorted(attributes))
    before = store.answers.all(dataset, layer, list(extents_by_item))
    after, changed = {}, 0
    for item_id, extents in extents_by_item.items():
        answer = before.get(item_id, NO_ANSWER)
        extents.difference_update(s.pieces[0] for s in answer.spans if s.label == label and not s.fragments)
        if not extents:
            continue
        changed += len(extents)
        rejected = tuple(span for span in answer.rejected if span.pieces[0] not in extents)
        spans = []
        for span in answer.spans:
            same = not span.fragments and (span.start, span.end) in extents
            merged = tuple(sorted(dict((*span.attributes, *values)).items()))
            spans.append(replace(span, label=label, attributes=merged) if same else span)
            if same:
                extents.remove((span.start, span.end))
        spans += [Span(start, end, label, attributes=values) for start, end in extents]
        status = Status.IN_PROGRESS if answer.status is Status.NOT_STARTED else answer.status
        after[item_id] = replace(answer, spans=ordered(spans), rejected=rejected, status=status)
    store.answers.put_many(dataset, layer, after, f"Label {counted(changed, 'occurrence')} as {label}")
    return changed
