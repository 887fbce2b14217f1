"""Comparing what two answers mark, whatever ids and chain numbers they use."""

from collections.abc import Hashable

from evalstudio.annotations.answers import KINDS, Answer
from evalstudio.annotations.field_values import FIELD_VALUES
from evalstudio.annotations.relation_direction import oriented
from evalstudio.annotations.scheme import Scheme
from evalstudio.annotations.team.attributes import every_value
from evalstudio.annotations.team.value_disputes import comparable


def count_differences(one: Answer, other: Answer, scheme: Scheme | None = None) -> int:
    """How many annotations only one of two answers has, and how many of the rest they group differently."""
    ours, theirs = _marks(one, scheme), _marks(other, scheme)
    last: tuple[dict[int | None, Hashable], ...] = ({}, {})
    links = 0
    for key in (key for key in ours if key in theirs):
        links += last[0].get(ours[key]) != last[1].get(theirs[key])
        last[0][ours[key]] = last[1][theirs[key]] = key
    return len(ours.keys() ^ theirs.keys()) + links


def same_marks(one: Answer, other: Answer) -> bool:
    return not count_differences(one, other)


def _marks(answer: Answer, scheme: Scheme | None) -> dict[Hashable, int | None]:
    """The identity of everything marked, with the id of the group that it is in, if any."""
    identities: dict[int, Hashable] = {}
    marks: dict[Hashable, int | None] = {}
    answer = oriented(answer, scheme.undirected) if scheme and answer.relations else answer
    for kind in KINDS:
        if kind is FIELD_VALUES:
            fields = {field.name: field for field in scheme.fields} if scheme else {}
            for value in every_value(answer):
                text = comparable(fields.get(value.field), value.value)
                marks[value.field, identities.get(value.subject or 0), value.output, text] = None
        elif kind.identity:
            for annotation in kind.get(answer):
                if resolved := kind.with_references(annotation, identities):
                    identities[annotation.id] = key = kind.name, kind.identity(resolved)
                    marks[key] = None
        elif kind.members:
            for group, members in kind.members(answer).items():
                identities[group] = kind.name, identities[members[0].id]
                marks.update((identities[member.id], group) for member in members)
    return marks
