"""Adjudication's decisions on the values of fields on spans."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import attrgetter

from evalstudio.annotations.kind import Author, Authors, Kind, Reference


@dataclass(frozen=True, slots=True)
class AttributeDecision:
    """A `Decision` for one of a gold span's `attributes`, which has no id to refer to."""

    span: Reference
    field: str
    value: str
    supporters: Authors = ()
    adjudicator: Author = ""
    edited: bool = False


def _respelt(
    old: AttributeDecision, respell: Callable[[str, str], tuple[str, str]]
) -> AttributeDecision | None:
    field, value = respell(old.field, old.value)
    if (field, value) == (old.field, old.value):
        return old
    return replace(old, field=field, value=value) if field and value else None


ATTRIBUTE_DECISIONS = Kind(
    "attribute_decisions",
    AttributeDecision,
    "decision",
    order=attrgetter("span", "field", "value"),
    respell=_respelt,
)
