"""Scores for labelled spans: exact matches as conlleval counts them, and SemEval 2013's looser schemes."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from operator import attrgetter

import numpy as np

from evalstudio.annotations.spans import Span
from evalstudio.core.items import Extent
from evalstudio.core.scores import Metric
from evalstudio.metrics.measure import Array, Breakdown, Case, Measure, precision_recall_f1, ratio
from evalstudio.metrics.span_columns import SpanColumns
from evalstudio.metrics.span_matching import neighbours, overlap

NO_LABEL = "(no label)"
_SHORT = 100
"""Any overlap with a span of up to this many characters is 1% of it."""

_metric = partial(Metric, undefined="neither the gold nor the system has an entity")
EXACT_METRICS = (
    _metric(
        "precision", "Precision", "The share of the system's entities that have the gold's edges and label."
    ),
    _metric(
        "recall", "Recall", "The share of the gold's entities that the system has, with edges and label."
    ),
    _metric("f1", "F1", "The harmonic mean of precision and recall, over all entities (micro average)."),
    _metric(
        "g_mean",
        "Geometric mean",
        "The square root of precision times recall. Some teaching material calls it F1, but it is "
        "kinder to imbalance: 0.05 and 0.95 give 0.218, where F1 gives 0.095.",
    ),
    _metric(
        "macro_f1", "Macro F1", "The mean of the labels' F1, so that a rare label weighs like a common one."
    ),
)
SEMEVAL_METRICS = (
    _metric("boundary_f1", "Boundary F1", "F1 when only the edges must be right (SemEval's exact scheme)."),
    _metric("partial_f1", "Partial F1", "F1 whatever the label, with half a point for an overlap (SemEval)."),
    _metric("type_f1", "Type F1", "F1 when the label must be right and any overlap will do (SemEval)."),
)

_identity = attrgetter("start", "end", "label", "fragments")


def scored_spans(
    gold: Sequence[Span], answer: Sequence[Span], strict: bool
) -> tuple[Sequence[Span], Sequence[Span]]:
    """The spans of each side that are scored. A span that the gold repeats counts once on both sides."""
    if strict:
        gold, answer = ([span for span in side if not span.malformed] for side in (gold, answer))
    if len({span.start for span in gold}) < len(gold) > len(set(map(_identity, gold))):
        repeated = {identity for identity, copies in Counter(map(_identity, gold)).items() if copies > 1}
        return _without_repeats(gold, repeated), _without_repeats(answer, repeated)
    return gold, answer


def _without_repeats(spans: Sequence[Span], repeated: Container[object]) -> list[Span]:
    keys = (_identity(span) if _identity(span) in repeated else place for place, span in enumerate(spans))
    return list(dict(zip(keys, spans, strict=True)).values())


def _tag_signature(strict: bool) -> str:
    return f"tags:{'strict' if strict else 'conlleval'}|gold-repeats:once"


class ExactSpans(Measure):
    """Counts, for each label, the gold's spans, the system's and those that are the same.

    `labels` must hold every label that the cases use.
    """

    metrics = EXACT_METRICS
    reads_item = False

    def __init__(self, labels: Iterable[str], strict: bool = False) -> None:
        self.labels = sorted(set(labels))
        self.strict = strict
        self.signature = f"match:exact|{_tag_signature(strict)}"
        self.width = 3 * max(len(self.labels), 1)

    def count(self, cases: Sequence[Case]) -> Array:
        spans = SpanColumns.of(cases, self.strict)
        column = np.array([self.labels.index(label) for label in spans.labels], dtype=np.intp)
        cells = spans.case * (self.width // 3) + column[spans.label]
        parts = (spans.gold, spans.given, np.minimum(spans.gold, spans.given))
        counts = [np.bincount(cells, part, len(cases) * self.width // 3) for part in parts]
        return np.stack(counts, axis=1, dtype=np.float64).reshape(len(cases), self.width)

    def score(self, totals: Array) -> Mapping[str, Array]:
        gold, predicted, correct = (totals[..., part::3] for part in range(3))
        label_f1 = ratio(2 * correct, gold + predicted, 0.0)
        return {
            **_scores(gold.sum(-1), predicted.sum(-1), correct.sum(-1)),
            "macro_f1": ratio(label_f1.sum(-1), (gold + predicted > 0).sum(-1)),
        }

    def by_label(self, totals: Array) -> Mapping[str, Breakdown]:
        return {
            label or NO_LABEL: Breakdown(
                _scores(*(totals[..., 3 * index + part] for part in range(3))),
                totals[..., 3 * index],
            )
            for index, label in enumerate(self.labels)
        }


def _scores(gold: Array, predicted: Array, correct: Array) -> dict[str, Array]:
    precision, recall, f1 = precision_recall_f1(gold, predicted, correct)
    return {"precision": precision, "recall": recall, "f1": f1, "g_mean": np.sqrt(precision * recall)}


class SemEvalSpans(Measure):
    """Counts: gold spans, system spans, exact boundaries, partial overlaps, overlaps with the right label."""

    metrics = SEMEVAL_METRICS
    width = 5
    reads_item = False

    def __init__(self, strict: bool = False) -> None:
        self.strict = strict
        self.signature = f"match:semeval|overlap:1%|order:exact-first|{_tag_signature(strict)}"

    def count(self, cases: Sequence[Case]) -> Array:
        spans = SpanColumns.of(cases, self.strict)
        first, last = spans.overlapping_runs()
        golds, given = (np.add.reduceat(side, first) for side in (spans.gold, spans.given))
        paired = (golds == 1) & (given == 1)
        same = (spans.start[first] == spans.start[last]) & (spans.end[first] == spans.end[last])
        parts = (
            golds,
            given,
            paired & same,
            paired & ~same,
            paired & (spans.label[first] == spans.label[last]),
        )
        counts = np.stack([np.bincount(spans.case[first], p, len(cases)) for p in parts], 1, dtype=np.float64)
        # Where spans compete for one another, or a mere overlap may be too small, they claim in turn.
        length = spans.end - spans.start
        odd = np.add.reduceat(spans.in_pieces | (length == 0), first) > 0
        long = np.maximum(length[first], length[last]) > _SHORT
        for row in set(spans.case[first][(golds > 1) | (given > 1) | odd | (long & ~same)].tolist()):
            sides = scored_spans(cases[row].golds[0].spans, cases[row].answer.spans, self.strict)
            counts[row, 2:] = _credits(*sides, cases[row].item.tokens)
        return counts

    def score(self, totals: Array) -> Mapping[str, Array]:
        gold, predicted, edges, overlaps, labels = np.moveaxis(totals, -1, 0)
        return {
            "boundary_f1": ratio(2 * edges, gold + predicted),
            "partial_f1": ratio(2 * edges + overlaps, gold + predicted),
            "type_f1": ratio(2 * labels, gold + predicted),
        }


def _credits(gold: Sequence[Span], answer: Sequence[Span], tokens: Sequence[Extent]) -> tuple[int, int, int]:
    """Each of the system's spans in turn claims a gold span that no earlier one has, as in nervaluate."""
    if not (gold and answer):
        return 0, 0, 0
    if len(gold) == len(answer) and list(map(_identity, gold)) == list(map(_identity, answer)):
        return len(gold), 0, len(gold)
    golds, answers = sorted(gold, key=_identity), sorted(answer, key=_identity)
    edges = overlaps = labels = 0
    claimed: set[int] = set()
    claimed_by_label: set[int] = set()
    candidates = list(zip(answers, neighbours([(s.start, s.end) for s in golds], answers), strict=True))
    if any(later.start < earlier.end for earlier, later in pairwise(answers)):
        # A span that merely overlaps must not take a gold span from the one that matches it.
        identities, places = set(map(_identity, golds)), {span.pieces for span in golds}
        candidates.sort(key=lambda pair: (_identity(pair[0]) not in identities, pair[0].pieces not in places))
    for span, near in candidates:
        touched = [index for index in near if _overlaps(golds[index], span, tokens)]
        if free := [index for index in touched if index not in claimed]:
            same = [index for index in free if golds[index].pieces == span.pieces]
            edges, overlaps = edges + bool(same), overlaps + (not same)
            claimed.add((same or free)[0])
        if free := [index for index in touched if index not in claimed_by_label]:
            same = [index for index in free if golds[index].label == span.label]
            if len(same) > 1:
                same = [min((_distance(golds[index], span, tokens), index) for index in same)[1]]
            labels += bool(same)
            claimed_by_label.add((same or free)[0])
    return edges, overlaps, labels


def _overlaps(gold: Span, span: Span, tokens: Sequence[Extent]) -> bool:
    """Whether the span covers at least 1% of the gold one."""
    if gold.end - gold.start <= _SHORT and not (gold.fragments or span.fragments):
        same = gold.start == span.start and gold.end == span.end
        return same or max(gold.start, span.start) < min(gold.end, span.end)
    if not overlap(gold.pieces, span.pieces):
        return gold.pieces == span.pieces
    whole = _in_tokens(gold, tokens)
    return 100 * overlap(whole, _in_tokens(span, tokens)) >= overlap(whole, whole)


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
