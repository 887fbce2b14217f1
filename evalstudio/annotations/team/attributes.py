"""A span holds its fields' values as `attributes`. They are compared and decided as any other values are."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.attribute_decisions import ATTRIBUTE_DECISIONS, AttributeDecision
from evalstudio.annotations.decisions import Decision
from evalstudio.annotations.edits import unused_ids
from evalstudio.annotations.field_values import FIELD_VALUES, FieldValue


def every_value(answer: Answer) -> Iterator[FieldValue]:
    """The answer's values, those on its spans included."""
    yield from answer.field_values
    for span in answer.spans:
        for field, value in span.attributes:
            yield FieldValue(field, value, span.id)


def attributes_as_values(gold: Answer) -> Answer:
    """The gold with a value, and its decision, for each attribute. The same gold gives the same ids.

    An attribute that was decided on and has since been taken off by hand counts as rejected.
    """
    held = [(span.id, *pair) for span in gold.spans for pair in span.attributes]
    if not (held or gold.attribute_decisions):
        return gold
    ids, decided = unused_ids(gold), {(d.span, d.field, d.value): d for d in gold.attribute_decisions}
    values = {key: FieldValue(*key[1:], key[0], id=next(ids)) for key in dict.fromkeys([*held, *decided])}
    decisions = (
        Decision(values[key].id, d.supporters, (), d.adjudicator, d.edited) for key, d in decided.items()
    )
    accepted = [values[key] for key in dict.fromkeys(held)]
    return replace(
        gold,
        field_values=(*gold.field_values, *accepted),
        rejected_values=(*gold.rejected_values, *list(values.values())[len(accepted) :]),
        decisions=(*gold.decisions, *decisions),
        attribute_decisions=(),
    )


def values_as_attributes(gold: Answer) -> Answer:
    """The reverse of `attributes_as_values`."""
    spans = {span.id for span in gold.spans}
    on_spans = {value.id: (value.subject, value) for value in gold.field_values if value.subject in spans}
    if not on_spans and not any(span.attributes for span in gold.spans):
        return gold
    pairs = defaultdict(list)
    for span, value in on_spans.values():
        pairs[span].append((value.field, value.value))
    attributes = {span: tuple(sorted(pairs[span])) for span in spans}
    decisions = [
        AttributeDecision(span, value.field, value.value, d.supporters, d.adjudicator, d.edited)
        for d in gold.decisions
        if d.subject in on_spans
        for span, value in [on_spans[d.subject]]
    ]
    return replace(
        gold,
        spans=tuple(
            span if span.attributes == attributes[span.id] else replace(span, attributes=attributes[span.id])
            for span in gold.spans
        ),
        field_values=FIELD_VALUES.arranged(v for v in gold.field_values if v.id not in on_spans),
        decisions=tuple(decision for decision in gold.decisions if decision.subject not in on_spans),
        attribute_decisions=ATTRIBUTE_DECISIONS.arranged(decisions),
    )
