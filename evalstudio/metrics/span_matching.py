"""Comparing two lists of spans: which agree, and how the others depart."""

from bisect import bisect_left, bisect_right
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from evalstudio.annotations.spans import Span, span_order
from evalstudio.core.items import Extent
from evalstudio.core.scores import MATCH

MISSED = "missed"
SPURIOUS = "spurious"
WRONG_LABEL = "wrong label"
WRONG_BOUNDARY = "wrong boundary"


class SpanVerdict(NamedTuple):
    kind: str
    gold: Span | None
    answer: Span | None

    @property
    def span(self) -> Span:
        """The answer's span, or the gold's where that was missed."""
        span = self.answer or self.gold
        assert span is not None
        return span


def compare_spans(gold: Sequence[Span], answer: Sequence[Span]) -> list[SpanVerdict]:
    """Give each span of either list exactly one verdict, in the order of the text.

    Identical spans pair first, then those with the same edges, then those of one label that overlap.
    An overlap with another label is a missed span and a spurious one.
    """
    verdicts: list[SpanVerdict] = []
    golds, answers = sorted(gold, key=span_order), sorted(answer, key=span_order)
    keys: dict[str, Callable[[Span], Hashable]] = {
        MATCH: lambda span: (span.pieces, span.label),
        WRONG_LABEL: lambda span: span.pieces,
    }
    for kind, key in keys.items():
        waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for index, span in enumerate(golds):
            waiting[key(span)].append(index)
        pairs = {i: same.popleft() for i, span in enumerate(answers) if (same := waiting.get(key(span)))}
        golds, answers = _record_pairs(kind, pairs, golds, answers, verdicts)
    overlaps = [
        (-shared, index, other)
        for index, near in enumerate(neighbours([(s.start, s.end) for s in golds], answers))
        for other in near
        if golds[other].label == answers[index].label
        and (shared := overlap(golds[other].pieces, answers[index].pieces))
    ]
    pairs, taken = {}, set()
    for _, index, other in sorted(overlaps):
        if index not in pairs and other not in taken:
            pairs[index] = other
            taken.add(other)
    golds, answers = _record_pairs(WRONG_BOUNDARY, pairs, golds, answers, verdicts)
    verdicts += [SpanVerdict(MISSED, span, None) for span in golds]
    verdicts += [SpanVerdict(SPURIOUS, None, span) for span in answers]
    return sorted(verdicts, key=lambda verdict: span_order(verdict.span))


def _record_pairs(
    kind: str, pairs: dict[int, int], golds: list[Span], answers: list[Span], verdicts: list[SpanVerdict]
) -> tuple[list[Span], list[Span]]:
    """Add a verdict for each pair, and return the spans that are still unpaired."""
    verdicts += [SpanVerdict(kind, golds[other], answers[index]) for index, other in pairs.items()]
    taken = set(pairs.values())
    return (
        [span for index, span in enumerate(golds) if index not in taken],
        [span for index, span in enumerate(answers) if index not in pairs],
    )


def neighbours(extents: Sequence[Extent], spans: Sequence[Span]) -> Iterator[list[int]]:
    """For each span, the indices of the extents that touch it. Both come in order of their starts."""
    starts = [start for start, _ in extents]
    still_open: list[int] = []
    seen = 0
    for span in spans:
        begun = bisect_left(starts, span.start)
        still_open = [index for index in (*still_open, *range(seen, begun)) if extents[index][1] > span.start]
        seen = begun
        yield [*still_open, *range(begun, bisect_right(starts, span.end))]


def overlap(first: Sequence[Extent], second: Sequence[Extent]) -> int:
    return sum(max(0, min(b, d) - max(a, c)) for a, b in first for c, d in second)
