"""Which subjects several answers to one item have in common, so that their fields can be compared."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Field, Subject


@dataclass(frozen=True, slots=True)
class SubjectValues:
    """One author's item, span, chain, relation or output, with their values of one field for it."""

    values: tuple[str, ...]
    """Sorted, and empty where they gave none."""
    label: str = ""
    """The label of the span or relation, or the type of the chain."""
    spans: tuple[Span, ...] = ()
    """The span, the chain's mentions, or the relation's source and target."""


Paired = dict[int, SubjectValues]
"""One subject, by the position of each answer that has it."""


def paired_subjects(field: Field, answers: Sequence[Answer]) -> list[Paired]:
    """Every subject that any of the answers has, whether or not the field applies to its label.

    Every answer has the item. Spans are the same if their extents are, and relations if those of their ends
    are; labels matter only where several lie at one place. Chains are the same if they share more than
    half of the mentions of each.
    """
    sides = [subjects_of(field, answer) for answer in answers]
    if field.subject is Subject.CHAIN:
        return _paired_chains([[subject for _, subject in side] for side in sides])
    places: defaultdict[Hashable, list[tuple[int, SubjectValues]]] = defaultdict(list)
    for position, side in enumerate(sides):
        for place, subject in side:
            places[place].append((position, subject))
    return [paired for subjects in places.values() for paired in _paired_at_one_place(subjects)]


def subjects_of(field: Field, answer: Answer) -> list[tuple[Hashable, SubjectValues]]:
    """The answer's subjects of the sort that the field asks about, each after its place."""
    if field.subject is Subject.SPAN:
        return [
            (_extent(s), SubjectValues(tuple(v for n, v in s.attributes if n == field.name), s.label, (s,)))
            for s in answer.spans
        ]
    given: dict[int | str, tuple[str, ...]] = {}
    for value in answer.field_values:
        if value.field == field.name:
            about = value.output if value.subject is None else value.subject
            given[about] = (*given.get(about, ()), value.value)
    if field.subject is Subject.ITEM:
        return [("", SubjectValues(given.get("", ())))]
    if field.subject is Subject.OUTPUT:
        return [(name, SubjectValues(values)) for name, values in given.items() if isinstance(name, str)]
    if field.subject is Subject.RELATION:
        spans = {span.id: span for span in answer.spans}
        arcs = ((each, (spans[each.source], spans[each.target])) for each in answer.relations)
        return [
            (tuple(map(_extent, ends)), SubjectValues(given.get(relation.id, ()), relation.label, ends))
            for relation, ends in arcs
        ]
    mentions: defaultdict[int, list[Span]] = defaultdict(list)
    for span in answer.spans:
        if span.chain is not None:
            mentions[span.chain].append(span)
    described = {chain.number: (given.get(chain.id, ()), chain.type) for chain in answer.chains}
    return [
        (number, SubjectValues(*described.get(number, ((), "")), spans=tuple(own)))
        for number, own in mentions.items()
    ]


def _extent(span: Span) -> Hashable:
    # Zero mentions at one offset differ only in the empty node that they stand on.
    return span.pieces, span.words if span.start == span.end else (), span.output


def _paired_at_one_place(subjects: Sequence[tuple[int, SubjectValues]]) -> list[Paired]:
    """Those with the same label go together first, and then the rest in order."""
    if len(whole := dict(subjects)) == len(subjects):
        return [whole]
    by_label: defaultdict[tuple[str, int], Paired] = defaultdict(dict)
    copies: Counter[tuple[int, str]] = Counter()
    for position, subject in subjects:
        copies[position, subject.label] += 1
        by_label[subject.label, copies[position, subject.label]][position] = subject
    groups: list[Paired] = []
    for paired in sorted(by_label.values(), key=len, reverse=True):
        if free := next((group for group in groups if group.keys().isdisjoint(paired)), None):
            free |= paired
        else:
            groups.append(paired)
    return groups


def _paired_chains(sides: Sequence[Sequence[SubjectValues]]) -> list[Paired]:
    """Each chain joins the earliest answer's chain with which it shares most of the mentions of both."""
    groups: list[Paired] = []
    sizes: list[int] = []
    holders: defaultdict[Hashable, list[int]] = defaultdict(list)
    for position, chains in enumerate(sides):
        for chain in chains:
            extents = set(map(_extent, chain.spans))
            shared = Counter(group for extent in extents for group in holders[extent])
            alike = (g for g in sorted(shared) if 2 * shared[g] > max(len(extents), sizes[g]))
            if (group := next((g for g in alike if position not in groups[g]), None)) is not None:
                groups[group][position] = chain
                continue
            for extent in extents:
                holders[extent].append(len(groups))
            groups.append({position: chain})
            sizes.append(len(extents))
    return groups
