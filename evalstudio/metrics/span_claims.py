"""SemEval's pairing of a system's spans with the gold's, for many cases at once.

Identical spans pair first. Then each of the system's other spans in turn claims a gold span that it overlaps
and that is still free, as in nervaluate: once for its edges, and once for its label.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalstudio.annotations.spans import Span
from evalstudio.core.distinct import distinct_rows
from evalstudio.core.items import Extent
from evalstudio.metrics.measure import Case
from evalstudio.metrics.span_columns import Numbers, SpanColumns
from evalstudio.metrics.span_matching import overlap

_SHORT = 100
"""Any overlap with an unbroken span of up to this many characters is 1% of it."""


def semeval_credits(spans: SpanColumns, cases: Sequence[Case]) -> list[NDArray[Any]]:
    """For each case, how many pairs have the same edges, only overlap, and have the same label."""
    matched = np.minimum(spans.gold, spans.given)
    golds, answers = (np.arange(len(matched)).repeat(side - matched) for side in (spans.gold, spans.given))
    claimant, gold = _touching(spans, answers, golds)
    answer = answers[claimant]

    def sides(pairs: Numbers) -> Iterator[tuple[Span, Span, Sequence[Extent]]]:
        tokens = (cases[case].item.tokens for case in spans.case[gold[pairs]].tolist())
        return zip(spans.at(gold[pairs]), spans.at(answer[pairs]), tokens, strict=True)

    start, end, pieces = spans.start, spans.end, spans.pieces
    same_edges = (
        (start[gold] == start[answer]) & (end[gold] == end[answer]) & (pieces[gold] == pieces[answer])
    )
    overlaps = np.maximum(start[gold], start[answer]) < np.minimum(end[gold], end[answer])
    (doubtful,) = (
        overlaps & ((end[gold] - start[gold] > _SHORT) | (pieces[gold] + pieces[answer] > 0))
    ).nonzero()
    overlaps[doubtful] = [_covers_enough(*side) for side in sides(doubtful)]
    (pairs,) = (same_edges | overlaps).nonzero()
    same_label, distance = spans.label[gold] == spans.label[answer], np.zeros_like(gold)
    (rivals,) = (same_label & (np.bincount(claimant, same_label)[claimant] > 1)).nonzero()
    distance[rivals] = [_distance(*side) for side in sides(rivals)]
    turn = _precedence(spans)[answer] * len(answers) + claimant
    by_edges, by_label = (
        _claims(pairs, turn, gold, ~same_edges),
        _claims(pairs, turn, gold, distance, ~same_label),
    )
    exact = np.bincount(spans.case, matched, len(cases))

    def counted(chosen: Numbers) -> Numbers:
        return np.bincount(spans.case[gold[chosen]], minlength=len(cases))

    edges = counted(by_edges[same_edges[by_edges]])
    return [exact + edges, counted(by_edges) - edges, exact + counted(by_label[same_label[by_label]])]


def _touching(spans: SpanColumns, answers: Numbers, golds: Numbers) -> tuple[Numbers, Numbers]:
    """The pairs of which one starts in the other, each as an index into `answers` and a row of the gold."""
    stride = spans.end.max(initial=0) + 1
    (start, end), (gold_start, gold_end) = (
        (spans.case[rows] * stride + spans.start[rows], spans.case[rows] * stride + spans.end[rows])
        for rows in (answers, golds)
    )
    earlier, later_golds = _within(start, np.maximum(end, start + 1), gold_start)
    earlier_golds, later = _within(gold_start + 1, np.maximum(gold_end, gold_start + 1), start)
    return np.concatenate([earlier, later]), golds[np.concatenate([later_golds, earlier_golds])]


def _within(starts: Numbers, ends: Numbers, points: Numbers) -> tuple[Numbers, Numbers]:
    """The indices of each extent and each of the sorted points that lies in it."""
    first = points.searchsorted(starts)
    sizes = points.searchsorted(ends) - first
    extents = np.arange(len(starts)).repeat(sizes)
    return extents, np.arange(len(extents)) + (first - sizes.cumsum() + sizes)[extents]


def _precedence(spans: SpanColumns) -> Numbers:
    """For each row, lower if it claims sooner. Otherwise spans claim in the order of the text.

    Where a system's spans overlap each other, those that the gold has go first, then those with its edges.
    """
    given = np.arange(len(spans.case)).repeat(spans.given)
    case, precedence = spans.case[given], np.zeros_like(spans.case)
    crowded = case[1:][(case[1:] == case[:-1]) & (spans.start[given[1:]] < spans.end[given[:-1]])]
    (rows,) = np.isin(spans.case, crowded).nonzero()
    _, place = distinct_rows([each[rows] for each in (spans.case, spans.start, spans.end, spans.pieces)])
    precedence[rows] = -spans.gold[rows] - (np.bincount(place, spans.gold[rows])[place] > 0)
    return precedence


def _claims(pairs: Numbers, turn: Numbers, gold: Numbers, *drawbacks: NDArray[Any]) -> Numbers:
    """The pairs made if each turn takes the best gold that is free. The last drawback weighs most."""
    pairs = pairs[np.lexsort([key[pairs] for key in (gold, *drawbacks, turn)])]
    made, taken, served = [], set(), None
    for pair, whose, wanted in zip(pairs.tolist(), turn[pairs].tolist(), gold[pairs].tolist(), strict=True):
        if whose != served and wanted not in taken:
            made.append(pair)
            taken.add(wanted)
            served = whose
    return np.array(made, np.intp)


def _covers_enough(gold: Span, span: Span, tokens: Sequence[Extent]) -> bool:
    """Whether the span covers at least 1% of the gold one."""
    whole = _in_tokens(gold, tokens)
    shared = overlap(gold.pieces, span.pieces)
    return shared > 0 and 100 * overlap(whole, _in_tokens(span, tokens)) >= overlap(whole, whole)


def _distance(gold: Span, span: Span, tokens: Sequence[Extent]) -> int:
    first, second = _in_tokens(gold, tokens), _in_tokens(span, tokens)
    return abs(first[0][0] - second[0][0]) + abs(first[-1][1] - second[-1][1])


def _in_tokens(span: Span, tokens: Sequence[Extent]) -> Sequence[Extent]:
    """The span's pieces in tokens, where the item's file gave any, and otherwise in characters."""
    if not tokens:
        return span.pieces
    return [
        (bisect_left(tokens, (start + 1,)) - 1, bisect_left(tokens, (end,))) for start, end in span.pieces
    ]
