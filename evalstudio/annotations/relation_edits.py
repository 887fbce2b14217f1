"""The edits that an annotator makes to relations."""

from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.relations import RELATIONS, Relation
from evalstudio.annotations.spans import Span, span_order
from evalstudio.core.datasets import Label


def relation_between(source: Span, target: Span, label: Label, old: Relation | None = None) -> Relation:
    """As it is held: an undirected one starts at its earlier span. It keeps the note and the id of `old`."""
    if not label.directed and span_order(target) < span_order(source):
        source, target = target, source
    return replace(old or Relation(0, 0), source=source.id, target=target.id, label=label.name)


def twin_of(answer: Answer, relation: Relation) -> Relation | None:
    """The answer's relation with the same ends and the same label."""
    key = (relation.source, relation.target, relation.label)
    return next((each for each in answer.relations if (each.source, each.target, each.label) == key), None)


def with_relation(answer: Answer, relation: Relation) -> Answer:
    """It takes the place of the one with its id, whose fields it then has."""
    return _exchanged(answer, relation.id, [relation])


def without_relation(answer: Answer, relation: Relation) -> Answer:
    return _exchanged(answer, relation.id, [])


def _exchanged(answer: Answer, old_id: int, new: list[Relation]) -> Answer:
    old = [each for each in answer.relations if each.id == old_id]
    return replace(answer, relations=RELATIONS.changed(answer.relations, new, old))
