"""Keeping a person's relations and spans' fields when a file that cannot hold them replaces the spans."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.field_values import FIELD_VALUES
from evalstudio.annotations.relations import RELATIONS
from evalstudio.annotations.spans import Span
from evalstudio.core.results import counted


def with_kept_annotations(
    answers: Mapping[int, Answer],
    stored: Mapping[int, Answer],
    given_fields: Collection[str],
    notes: list[str],
) -> dict[int, Answer]:
    """A file's answers, with the stored relations and the stored values of spans' fields that it lacks."""
    given_fields = {*given_fields, *_span_fields(answers)}
    merged = {
        place: _with_kept(answer, stored[place], given_fields) if place in stored else answer
        for place, answer in answers.items()
    }
    kept = sum(len(answer.relations) for answer in merged.values())
    if kept:
        notes.append(f"It has no relations, so the layer keeps {counted(kept, 'relation')}.")
    if lost := sum(len(stored[place].relations) for place in answers if place in stored) - kept:
        notes.append(f"It removes {counted(lost, 'relation')}, by removing or moving a span at one end.")
    if others := sorted(_span_fields(merged) - given_fields):
        notes.append(f"The spans that stay keep their values of {', '.join(others)}.")
    return merged


def _span_fields(answers: Mapping[int, Answer]) -> set[str]:
    return {name for answer in answers.values() for span in answer.spans for name, _ in span.attributes}


def _with_kept(new: Answer, old: Answer, given_fields: Collection[str]) -> Answer:
    if not (old.relations or any(span.attributes for span in old.spans)):
        return new
    successors = _successors(old, new)
    for span in old.spans:
        successor = successors.get(span.id)
        values = [pair for pair in span.attributes if pair[0] not in given_fields]
        if values and successor and successor.label == span.label:
            attributes = tuple(sorted({*successor.attributes, *values}))
            new = new.with_spans(add=[replace(successor, attributes=attributes)], remove=[successor])
    ids = {number: span.id for number, span in successors.items()}
    relations = [
        RELATIONS.with_references(each, ids)
        for each in old.relations
        if each.source in ids and each.target in ids
    ]
    if not relations:
        return new
    kept = {each.id for each in relations}
    about_them = [value for value in old.field_values if value.subject in kept]
    return FIELD_VALUES.put(RELATIONS.put(new, relations), [*new.field_values, *about_them])


def _successors(old: Answer, new: Answer) -> dict[int, Span]:
    """By each old span's id, the new one on the same words: with its label, or else relabelled."""
    free: dict[object, list[Span]] = {}
    for span in new.spans:
        free.setdefault(span.pieces, []).append(span)
    successors: dict[int, Span] = {}
    for relabelled in (False, True):
        for span in old.spans:
            there = free.get(span.pieces, [])
            fitting = [other for other in there if relabelled or other.label == span.label]
            if fitting and span.id not in successors:
                successors[span.id] = fitting[0]
                there.remove(fitting[0])
    return successors
