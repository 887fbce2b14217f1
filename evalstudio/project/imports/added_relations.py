"""Putting the relations of a table into an answer that has its spans already."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chain_edits import chained
from evalstudio.annotations.edits import edited
from evalstudio.annotations.field_values import FIELD_VALUES
from evalstudio.annotations.kind import Kind
from evalstudio.annotations.relation_direction import oriented
from evalstudio.annotations.relations import RELATIONS
from evalstudio.annotations.spans import Span


def with_relations_of(
    answer: Answer, table: Answer, fields: Collection[str], undirected: Collection[str]
) -> Answer:
    """The answer with the table's relations in place of its own, and their values for these `fields`.

    It keeps everything else, and gains those of the table's spans that it lacks.
    """
    at_place = defaultdict(list)
    for span in answer.spans:
        at_place[span.pieces].append(span)
    own = {span.id: _counterpart(span, at_place[span.pieces]) for span in table.spans}
    if lacking := [replace(span, chain=None) for span in table.spans if own[span.id] is None]:
        answer = answer.with_spans(add=lacking)
        answer = chained(answer) if table.chains else answer
    ids = {span.id: (own[span.id] or span).id for span in table.spans}
    relations = tuple(RELATIONS.with_references(each, ids) for each in table.relations)
    table = oriented(
        Answer(spans=answer.spans, relations=relations, field_values=table.field_values), undirected
    )

    # A relation that stays keeps its id, and with it what adjudication has recorded about it.
    wanted = {(each.source, each.target, each.label): each for each in table.relations}
    heirs = {each.id: each.id for each in table.relations}
    stored = {each.id for each in answer.relations}

    def revised(kind: Kind[Any], each: Any) -> Any:
        if kind is FIELD_VALUES and each.subject in stored and each.field in fields:
            return None
        if kind is not RELATIONS:
            return each
        if new := wanted.pop((each.source, each.target, each.label), None):
            heirs[new.id] = each.id
        return new and replace(each, note=new.note)

    answer = edited(oriented(answer, undirected), revised)
    answer = RELATIONS.put(answer, [*answer.relations, *wanted.values()])
    values = [FIELD_VALUES.with_references(value, heirs) for value in table.field_values]
    return FIELD_VALUES.put(answer, [*answer.field_values, *values])


def _counterpart(span: Span, at_its_place: list[Span]) -> Span | None:
    """An entity must have the label that the table gives, if it gives one. A mention goes by its place."""
    fitting = [other for other in at_its_place if span.chain is not None or span.label in ("", other.label)]
    return min(fitting, key=lambda other: other.chain != span.chain, default=None)
