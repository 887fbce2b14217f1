"""An undirected relation is held with its earlier span as the source, so that equal ones compare equal."""

from collections.abc import Collection
from dataclasses import replace
from operator import attrgetter
from typing import Any

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.edits import edited
from evalstudio.annotations.kind import Kind
from evalstudio.annotations.relations import REJECTED_RELATIONS, RELATIONS, Relation
from evalstudio.annotations.spans import span_order
from evalstudio.core.sequences import difference


def oriented(answer: Answer, undirected: Collection[str], earlier: Answer = NO_ANSWER) -> Answer:
    """The answer with the relations that have these labels so turned. One given both ways becomes one.

    What is as it was in the `earlier` answer is left alone.
    """
    if not (undirected and answer.relations):
        return answer
    moved = {span.id for span in difference(earlier.spans, answer.spans)[0]}
    doubtful = RELATIONS.pointing_at(answer.relations, moved)
    for kind in (RELATIONS, REJECTED_RELATIONS):
        doubtful += difference(kind.get(earlier), kind.get(answer))[1]
    if not (doubtful := [each for each in doubtful if each.label in undirected]):
        return answer
    marked = (*answer.spans, *answer.rejected)
    spans = dict(zip(map(attrgetter("id"), marked), marked, strict=True))
    backwards = {each for each in doubtful if span_order(spans[each.target]) < span_order(spans[each.source])}

    def turned(_: Kind[Any], each: Relation) -> Relation:
        return replace(each, source=each.target, target=each.source) if each in backwards else each

    return edited(answer, turned, (RELATIONS, REJECTED_RELATIONS)) if backwards else answer
