"""Scores for labelled spans: exact matches as conlleval counts them, and SemEval 2013's looser schemes."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import partial
from operator import attrgetter

import numpy as np

from evalstudio.annotations.spans import Span
from evalstudio.core.scores import Metric
from evalstudio.metrics.measure import Array, Breakdown, Case, Measure, precision_recall_f1, ratio
from evalstudio.metrics.span_claims import semeval_credits
from evalstudio.metrics.span_columns import SpanColumns

NO_LABEL = "(no label)"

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
        sizes = [np.bincount(spans.case, side, len(cases)) for side in (spans.gold, spans.given)]
        return np.stack([*sizes, *semeval_credits(spans, cases)], axis=1, dtype=np.float64)

    def score(self, totals: Array) -> Mapping[str, Array]:
        gold, predicted, edges, overlaps, labels = np.moveaxis(totals, -1, 0)
        return {
            "boundary_f1": ratio(2 * edges, gold + predicted),
            "partial_f1": ratio(2 * edges + overlaps, gold + predicted),
            "type_f1": ratio(2 * labels, gold + predicted),
        }
