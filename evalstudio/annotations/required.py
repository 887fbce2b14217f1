"""The required fields that an answer has left empty."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.chain_edits import entities
from evalstudio.annotations.chains import Chain
from evalstudio.annotations.relations import Relation
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Field, Subject


@dataclass(frozen=True, slots=True)
class MissingValue:
    field: Field
    about: Span | Chain | Relation | None = None
    """None for the item."""
    spans: tuple[Span, ...] = ()
    """Where it lies in the text: the span, a relation's two ends, or a chain's first mention."""


def missing_values(answer: Answer, fields: Iterable[Field]) -> list[MissingValue]:
    """In the order of the text, and the item's own last."""
    if not (required := [field for field in fields if field.required]):
        return []
    given = {(value.field, value.subject) for value in answer.field_values if not value.output}
    given |= {(name, span.id) for span in answer.spans for name, _ in span.attributes}
    missing = [
        MissingValue(field, about, spans)
        for field in required
        for about, label, spans in _subjects(answer, field.subject)
        if (about is None or field.applies_to(label)) and (field.name, about and about.id) not in given
    ]
    return sorted(missing, key=lambda each: (0, each.spans[0].start) if each.spans else (1, 0))


def reopened_if_incomplete(edited: Answer, before: Answer, fields: Sequence[Field]) -> Answer:
    """An answer is no longer done once an edit leaves more required fields empty, as a new span may."""
    missing = len(missing_values(edited, fields)) if edited.done else 0
    worse = missing and missing > len(missing_values(before, fields))
    return replace(edited, status=Status.IN_PROGRESS) if worse else edited


def in_words(missing: Sequence[MissingValue], text: str, item_noun: str) -> str:
    """The first in full, and the others by their fields' names."""
    first, others = missing[0], Counter(each.field.name for each in missing[1:])
    words = " → ".join(f"“{span.text(text)[:40]}”" for span in first.spans)
    subjects = {Subject.ITEM: f"this {item_noun}", Subject.CHAIN: f"the chain of {words}"}
    said = f"{subjects.get(first.field.subject, words)} needs its {first.field.name}"
    rest = ", ".join(name if count == 1 else f"{name} ({count:,} times)" for name, count in others.items())
    return f"{said}. Also missing: {rest}" if rest else said


def _subjects(
    answer: Answer, subject: Subject
) -> Iterator[tuple[Span | Chain | Relation | None, str, tuple[Span, ...]]]:
    """Everything that such a field asks about, with its label and its spans."""
    if subject is Subject.ITEM:
        yield None, "", ()
    elif subject is Subject.SPAN:
        yield from ((span, span.label, (span,)) for span in answer.spans)
    elif subject is Subject.RELATION:
        spans = {span.id: span for span in answer.spans}
        # An edit may have removed a span whose relations go only when it is saved.
        whole = (each for each in answer.relations if each.source in spans and each.target in spans)
        yield from ((each, each.label, (spans[each.source], spans[each.target])) for each in whole)
    elif subject is Subject.CHAIN:
        yield from ((each.chain, each.type, each.mentions[:1]) for each in entities(answer))
