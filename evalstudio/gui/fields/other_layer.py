"""Finds a span, a chain or a relation in another layer's answer, so that their fields can be compared."""

from collections import Counter

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.chains import Chain
from evalstudio.annotations.relations import Relation
from evalstudio.annotations.spans import Span, starting_within
from evalstudio.gui.fields.form import FormSubject


def in_other_layer(subject: FormSubject, other: Answer) -> FormSubject | None:
    """None if that layer has no answer, or nothing in the same place."""
    about = subject.about
    same: Span | Chain | Relation | None
    if other.status is Status.NOT_STARTED:
        return None
    if isinstance(about, Span):
        same = _same_span(about, other)
    elif isinstance(about, Chain):
        same = _same_chain(about, subject.answer, other)
    elif isinstance(about, Relation):
        same = _same_relation(about, subject.answer, other)
    else:
        return FormSubject(other, about)
    return None if same is None else FormSubject(other, same)


def _spans_on(span: Span, other: Answer) -> list[Span]:
    return [
        each for each in starting_within(other.spans, span.start, span.start) if each.pieces == span.pieces
    ]


def _same_span(span: Span, other: Answer) -> Span | None:
    return max(_spans_on(span, other), key=lambda each: each.label == span.label, default=None)


def _same_chain(chain: Chain, own: Answer, other: Answer) -> Chain | None:
    """The one that shares most of its mentions."""
    mentions = (span for span in own.spans if span.chain == chain.number)
    shared = Counter(each.chain for span in mentions for each in _spans_on(span, other))
    sharing = (each for each in other.chains if shared[each.number])
    return max(sharing, key=lambda each: shared[each.number], default=None)


def _same_relation(relation: Relation, own: Answer, other: Answer) -> Relation | None:
    sources, targets = (
        {each.id for span in own.spans if span.id == end for each in _spans_on(span, other)}
        for end in (relation.source, relation.target)
    )
    between = (each for each in other.relations if each.source in sources and each.target in targets)
    return max(between, key=lambda each: each.label == relation.label, default=None)
