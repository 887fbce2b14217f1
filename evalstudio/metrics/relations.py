"""Scores for relations between spans, as relation extraction is scored: by boundaries, and strictly."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chain_edits import tidy_pieces
from evalstudio.annotations.relations import Relation
from evalstudio.annotations.spans import Span
from evalstudio.core.items import Extent
from evalstudio.core.scores import MATCH, Metric
from evalstudio.metrics.measure import Array, Breakdown, Case, Measure, precision_recall_f1
from evalstudio.metrics.ner import NO_LABEL

WRONG_ARGUMENT_LABEL = "wrong argument label"
WRONG_DIRECTION = "wrong direction"
WRONG_RELATION_LABEL = "wrong relation label"
MISSED_RELATION = "missed relation"
SPURIOUS_RELATION = "spurious relation"

_metric = partial(Metric, undefined="neither the gold nor the system has a relation")
RELATION_METRICS = (
    _metric(
        "relation_precision",
        "Relation precision",
        "The share of the system's relations that have the gold's label, direction and arguments' edges.",
    ),
    _metric(
        "relation_recall",
        "Relation recall",
        "The share of the gold's relations that the system has, with label, direction and arguments' edges.",
    ),
    _metric(
        "relation_f1",
        "Relation F1",
        "The harmonic mean of relation precision and recall (micro average). Arguments' labels may differ.",
    ),
    _metric(
        "strict_relation_f1",
        "Strict relation F1",
        "Relation F1 when both arguments' labels must be right too.",
    ),
)

_Argument = tuple[tuple[Extent, ...], str]
"""A span's pieces and its label, by which it is compared with another layer's."""


class JoinedSpans(NamedTuple):
    """A relation with the spans that its ids stand for."""

    relation: Relation
    source: Span
    target: Span
    arguments: tuple[_Argument, _Argument]
    """Source and target as they are compared. For an undirected label they are sorted."""

    def strictly(self) -> Hashable:
        return self.relation.label, self.arguments

    def by_boundaries(self) -> Hashable:
        return self.relation.label, self.extents()

    def extents(self) -> Hashable:
        return self.arguments[0][0], self.arguments[1][0]

    def either_way(self) -> Hashable:
        return frozenset(pieces for pieces, _ in self.arguments)


class RelationVerdict(NamedTuple):
    kind: str
    gold: JoinedSpans | None
    answer: JoinedSpans | None

    @property
    def joined(self) -> JoinedSpans:
        """The answer's relation, or the gold's where that was missed."""
        joined = self.answer or self.gold
        assert joined is not None
        return joined


def joined_spans(answer: Answer, text: str, undirected: Collection[str] = ()) -> list[JoinedSpans]:
    """An answer's relations with their spans, in the order of the text."""
    if not answer.relations:
        return []
    spans = {span.id: span for span in answer.spans}
    chain_types = {chain.number: chain.type for chain in answer.chains}

    def argument(span: Span) -> _Argument:
        if span.chain is None:
            return span.pieces, span.label
        # As in the coreference scores, spaces at a mention's edges do not count.
        return tidy_pieces(text, span.pieces), span.label or chain_types.get(span.chain, "")

    joined = []
    for relation in answer.relations:
        source, target = spans[relation.source], spans[relation.target]
        first, second = argument(source), argument(target)
        if relation.label in undirected and second < first:
            first, second = second, first
        joined.append(JoinedSpans(relation, source, target, (first, second)))
    return in_text_order(joined)


def in_text_order(joined: Iterable[JoinedSpans]) -> list[JoinedSpans]:
    return sorted(joined, key=_text_order)


def _text_order(joined: JoinedSpans) -> tuple[list[_Argument], str]:
    return sorted(joined.arguments), joined.relation.label


_PAIRINGS: dict[str, Callable[[JoinedSpans], Hashable]] = {
    MATCH: JoinedSpans.strictly,
    WRONG_ARGUMENT_LABEL: JoinedSpans.by_boundaries,
    WRONG_DIRECTION: lambda joined: (joined.relation.label, joined.either_way()),
    WRONG_RELATION_LABEL: JoinedSpans.either_way,
}


def compare_relations(gold: Iterable[JoinedSpans], answer: Iterable[JoinedSpans]) -> list[RelationVerdict]:
    """Give each relation of either side one verdict, in the order of the text. A repeat gets none."""
    golds, answers = (list({each.strictly(): each for each in side}.values()) for side in (gold, answer))
    verdicts = []
    for kind, key in _PAIRINGS.items():
        waiting = defaultdict(list)
        for expected in golds:
            waiting[key(expected)].append(expected)
        unpaired = []
        for given in answers:
            if same := waiting.get(key(given)):
                verdicts.append(RelationVerdict(kind, same.pop(0), given))
            else:
                unpaired.append(given)
        golds, answers = [expected for same in waiting.values() for expected in same], unpaired
    verdicts += [RelationVerdict(MISSED_RELATION, expected, None) for expected in golds]
    verdicts += [RelationVerdict(SPURIOUS_RELATION, None, given) for given in answers]
    return sorted(verdicts, key=lambda verdict: _text_order(verdict.joined))


class RelationMeasure(Measure):
    """Counts, for each label, the gold's, the system's and the shared relations: by boundaries, and strictly.

    A repeated relation counts once. `labels` must hold every label that the cases use.
    """

    metrics = RELATION_METRICS

    def __init__(self, labels: Iterable[str], undirected: Iterable[str] = ()) -> None:
        self.labels = sorted(set(labels))
        self.undirected = frozenset(undirected).intersection(self.labels)
        self.signature = "arguments:exact|repeats:once"
        if self.undirected:
            self.signature += f"|undirected:{','.join(sorted(self.undirected))}"
        self.width = 6 * max(len(self.labels), 1)

    def count(self, cases: Sequence[Case]) -> Array:
        columns = {label: 6 * index for index, label in enumerate(self.labels)}
        counts = np.zeros((len(cases), self.width))
        for row, case in zip(counts, cases, strict=True):
            if not (case.gold.relations or case.answer.relations):
                continue
            sides = [joined_spans(side, case.item.text, self.undirected) for side in (case.gold, case.answer)]
            for first, key in ((0, JoinedSpans.by_boundaries), (3, JoinedSpans.strictly)):
                gold, answer = (
                    {(columns[each.relation.label], key(each)) for each in side} for side in sides
                )
                for part, relations in enumerate((gold, answer, gold & answer), first):
                    for column, _ in relations:
                        row[column + part] += 1
        return counts

    def score(self, totals: Array) -> Mapping[str, Array]:
        return _scores(*(totals[..., part::6].sum(-1) for part in range(6)))

    def by_label(self, totals: Array) -> Mapping[str, Breakdown]:
        return {
            label or NO_LABEL: Breakdown(
                _scores(*(totals[..., 6 * index + part] for part in range(6))), totals[..., 6 * index]
            )
            for index, label in enumerate(self.labels)
        }


def _scores(*counts: Array) -> dict[str, Array]:
    """From three counts by boundaries, and three strict ones."""
    values = (*precision_recall_f1(*counts[:3]), precision_recall_f1(*counts[3:])[2])
    return {metric.name: value for metric, value in zip(RELATION_METRICS, values, strict=True)}
