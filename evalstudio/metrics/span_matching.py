"""Comparing two lists of spans: which agree, and how the others depart."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from evalstudio.annotations.spans import Span, ordered, span_order
from evalstudio.core.items import Extent
from evalstudio.core.scores import MATCH

MISSED = "missed"
SPURIOUS = "spurious"
WRONG_LABEL = "wrong label"
WRONG_BOUNDARY = "wrong boundary"

_Pair = tuple[int, int, int, str]
"""How soon it is made, the index of the answer's span and of the gold's, and the verdict."""
_IDENTICAL, _SAME_EDGES = -(2**63), -(2**62)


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


_verdict: Callable[[tuple[str, Span | None, Span | None]], SpanVerdict] = partial(tuple.__new__, SpanVerdict)
"""A third of the time that calling the class takes."""
_UNPAIRED = SpanVerdict("", None, None)


def compare_spans(gold: Sequence[Span], answer: Sequence[Span]) -> list[SpanVerdict]:
    """Give each span of either list exactly one verdict, in the order of the text.

    Identical spans pair first, then those with the same edges, then those of one label that overlap most.
    An overlap with another label is a missed span and a spurious one.
    """
    golds, answers = ordered(gold), ordered(answer)
    missed: list[Span | None] = [*golds]
    verdicts = [_UNPAIRED] * len(answers)
    for _, a, g, kind in sorted(_possible_pairs(golds, answers)):
        if verdicts[a] is _UNPAIRED and missed[g]:
            verdicts[a], missed[g] = _verdict((kind, golds[g], answers[a])), None
    for a, verdict in enumerate(verdicts):
        if verdict is _UNPAIRED:
            verdicts[a] = _verdict((SPURIOUS, None, answers[a]))
    if any(missed):
        verdicts += [_verdict((MISSED, span, None)) for span in missed if span]
        verdicts.sort(key=lambda verdict: span_order(verdict.span))
    return verdicts


def _possible_pairs(golds: Sequence[Span], answers: Sequence[Span]) -> list[_Pair]:
    """Both come in order of their starts."""
    pairs, unended = [], list(range(len(golds) - 1, -1, -1))
    for a, given in enumerate(answers):
        place = len(unended) - 1
        while place >= 0 and (expected := golds[g := unended[place]]).start <= given.end:
            if expected.end < given.start:
                del unended[place]
            elif (
                expected.start == given.start
                and expected.end == given.end
                and expected.fragments == given.fragments
            ):
                same = expected.label == given.label
                pairs.append((_IDENTICAL, a, g, MATCH) if same else (_SAME_EDGES, a, g, WRONG_LABEL))
            elif expected.label == given.label and (shared := overlap(expected.pieces, given.pieces)):
                pairs.append((-shared, a, g, WRONG_BOUNDARY))
            place -= 1
    return pairs


def overlap(first: Sequence[Extent], second: Sequence[Extent]) -> int:
    return sum([max(0, min(b, d) - max(a, c)) for a, b in first for c, d in second])
