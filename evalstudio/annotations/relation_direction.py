"""An undirected relation is held with its earlier span as the source, so that equal ones compare equal."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.edits import edited
from evalstudio.annotations.kind import Kind
from evalstudio.annotations.relations import Relation
from evalstudio.annotations.spans import span_order


def oriented(answer: Answer, undirected: Collection[str]) -> Answer:
    """The answer with the relations that have these labels so turned. One given both ways becomes one."""
    if not (undirected and answer.relations):
        return answer
    places = {span.id: span_order(span) for span in (*answer.spans, *answer.rejected)}

    def turned(_: Kind[Any], each: Any) -> Any:
        if (
            isinstance(each, Relation)
            and each.label in undirected
            and places[each.target] < places[each.source]
        ):
            return replace(each, source=each.target, target=each.source)
        return each

    return edited(answer, turned)
