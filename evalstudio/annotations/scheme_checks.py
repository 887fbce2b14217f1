"""What makes a label or a field unusable, whether it was typed in the window or read from a file."""

from collections.abc import Iterable, Iterator

from evalstudio.annotations.scheme import noun
from evalstudio.core.datasets import Field, FieldType, Label, Subject
from evalstudio.core.errors import InputError

CHOICE_TYPES = (FieldType.CHOICE, FieldType.CHOICES)


def key_problem(key: str) -> str:
    return f"{key!r} is not one key" if len(key) > 1 or key.isspace() else ""


def field_problem(field: Field) -> InputError | None:
    if field.values and field.type not in CHOICE_TYPES:
        cause = f"The field {field.name} lists values, but is of the type {field.type}"
        return InputError(cause, remedy="Make it a choice, or remove the values.")
    if field.vocabulary and field.type != FieldType.ENTRY:
        cause = f"The field {field.name} has a vocabulary, but is of the type {field.type}"
        return InputError(cause, remedy="Give it the type entry.")
    if field.labels and field.subject in (Subject.ITEM, Subject.OUTPUT):
        cause = f"The field {field.name} is only for some labels, but an {field.subject} has none"
        return InputError(cause, remedy="Remove its labels, or ask it about spans.")
    return None


def chosen_keys(entry: Label | Field) -> Iterator[tuple[str, str, str]]:
    """Each key that was chosen for it: when the key counts, the key, and what it stands for.

    Keys that count at any time have "" first. A relation's counts once an arc is begun.
    """
    if entry.key:
        when = "relation" if noun(entry) == "relation" else ""
        yield when, entry.key.upper(), f"the {noun(entry)} {entry.name}"
    if isinstance(entry, Field):
        for value, key in entry.value_keys:
            yield "", key.upper(), f"the value {value} of {entry.name}"


def key_clash(entry: Label | Field, others: Iterable[Label | Field]) -> str:
    """Why one of its keys cannot be had, or nothing."""
    owners = {(when, key): owner for other in others for when, key, owner in chosen_keys(other)}
    for when, key, owner in chosen_keys(entry):
        if owners.setdefault((when, key), owner) != owner:
            return f"The key {key} of {owner} belongs to {owners[when, key]}"
    return ""
