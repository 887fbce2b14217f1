"""Taking over the fields, and the values of fields, that another copy of a project has added."""

from collections.abc import Sequence
from dataclasses import replace

from evalstudio.core.datasets import Field


def without_keys_in_use(new: Field, fields: Sequence[Field], label_keys: set[str]) -> Field:
    """A key that already does something in this project keeps doing it."""
    taken = {key.upper() for key in (*label_keys, *(field.key for field in fields))}
    taken |= {key.upper() for field in fields if field.subject is new.subject for _, key in field.value_keys}
    value_keys = tuple(pair for pair in new.value_keys if pair[1].upper() not in taken)
    return replace(new, key="" if new.key.upper() in taken else new.key, value_keys=value_keys)


def with_values_of(ours: Field, theirs: Field) -> Field:
    """Our field with their other values, described as they did. A new step of a scale keeps its place."""
    values, place = list(ours.values), 0
    for value in theirs.values:
        if value not in values:
            values.insert(place if ours.ordered else len(values), value)
        place = values.index(value) + 1
    added = set(values).difference(ours.values)
    return replace(
        ours,
        values=tuple(values),
        value_keys=(*ours.value_keys, *(pair for pair in theirs.value_keys if pair[0] in added)),
        value_descriptions=(
            *ours.value_descriptions,
            *(p for p in theirs.value_descriptions if p[0] in added),
        ),
    )
