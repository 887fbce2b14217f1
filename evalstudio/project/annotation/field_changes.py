"""Adding, changing, merging and removing fields. The values in every layer follow, in one undo step."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.scheme_checks import CHOICE_TYPES, field_problem
from evalstudio.core.datasets import Field, FieldType
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.core.results import counted
from evalstudio.metrics.human.questions import as_number
from evalstudio.store.store import Store

_ANOTHER = "Add a field of another name instead."


def put_field(
    store: Store,
    dataset: str,
    field: Field,
    was: str | None = None,
    *,
    renamed: Mapping[str, str] | None = None,
) -> None:
    """Add a field. With `was`, its old name, change it, and rename it in every layer.

    `renamed` gives the new name of each value that has one, or nothing to take the value off the answers.
    Two values with one new name are merged. Without it, one value that takes another's place is its new name.
    """
    fields = store.fields.all(dataset)
    if problem := field_problem(field):
        raise problem
    meant = store.fields.as_named_here(dataset, Field(field.name)).name
    if meant not in (field.name, was) and _handed_out(store, dataset):
        cause = f"In the work that was handed out, {field.name!r} means the field {meant}"
        raise InputError(cause, remedy="Choose another name.")
    if was is None:
        with store.step(f"Add the field {field.name}"):
            store.fields.put(dataset, [*fields, _with_value_details(field, {})])
        return
    old = _named(fields, was)
    renamed = _evident_renaming(store, dataset, old, field) if renamed is None else renamed
    field = _able_to_hold(store, dataset, old, _with_value_details(field, renamed), renamed)
    if _handed_out(store, dataset):
        _refuse_reused_names(store, dataset, old, field, renamed)
    with store.step(f"Change the field {was}"):
        store.fields.put(dataset, [field if known is old else known for known in fields])
        if renamed or was != field.name:
            store.fields.rename(dataset, was, field.name, renamed)


def put_attribute(
    store: Store,
    dataset: str,
    attribute: Field,
    was: str | None = None,
    *,
    renamed: Mapping[str, str] | None = None,
) -> None:
    """As `put_field`."""
    put_field(store, dataset, attribute, was, renamed=renamed)


def merge_fields(store: Store, dataset: str, name: str, into: str) -> None:
    """Make one field's values another's, in every layer. It is refused if any would be lost."""
    fields = store.fields.all(dataset)
    old, heir = _named(fields, name), _named(fields, into)
    if old is heir:
        return
    if (old.subject, old.type) != (heir.subject, heir.type):
        cause = f"{name} and {into} differ in their type, or in what they are about"
        raise InputError(cause, remedy="Make them alike first.")
    if heir.type is not FieldType.CHOICES and (both := _with_several(store, dataset, {name, into}, {})):
        cause = f"{name} and {into} give different answers for {counted(both, heir.subject)}"
        raise InputError(cause, remedy="Make them agree, or let both take several choices.")
    added = [value for value in old.values if value not in heir.values] if heir.values else []
    merged = replace(
        heir,
        values=(*heir.values, *added),
        labels=tuple(dict.fromkeys(heir.labels + old.labels)) if heir.labels and old.labels else (),
        value_keys=(*heir.value_keys, *(pair for pair in old.value_keys if pair[0] in added)),
        value_descriptions=(*heir.value_descriptions, *(p for p in old.value_descriptions if p[0] in added)),
    )
    with store.step(f"Merge the field {name} into {into}"):
        store.fields.put(dataset, [merged if each is heir else each for each in fields if each is not old])
        store.fields.rename(dataset, name, into, {})


def merged_field_notes(store: Store) -> list[str]:
    """Work that returns after two fields were merged may have answered them differently."""
    notes = []
    for dataset in (dataset.name for dataset in store.datasets.all()):
        heirs = store.fields.heirs(dataset)
        for field in store.fields.all(dataset):
            single = field.name in heirs and field.type is not FieldType.CHOICES
            if single and (several := _with_several(store, dataset, {field.name}, {})):
                notes.append(
                    f"In {dataset}, {field.name} has two values for {counted(several, field.subject)}, "
                    "from fields that were merged. Choose one before you score."
                )
    return notes


def remove_field(store: Store, dataset: str, name: str) -> None:
    """Remove a field, and its values from every layer."""
    with store.step(f"Remove the field {name}"):
        store.fields.put(dataset, [known for known in store.fields.all(dataset) if known.name != name])
        store.fields.rename(dataset, name, "", {})


def _named(fields: Sequence[Field], name: str) -> Field:
    for field in fields:
        if field.name == name:
            return field
    raise ProjectError(f"There is no field named {name!r}.")


def _handed_out(store: Store, dataset: str) -> bool:
    return any(store.shares.has_had_share(layer.id) for layer in store.layers.all(dataset))


def _evident_renaming(store: Store, dataset: str, old: Field, new: Field) -> dict[str, str]:
    removed = [value for value in old.values if value not in new.values]
    added = [value for value in new.values if value not in old.values]
    if len(removed) == len(added) == 1:
        return {removed[0]: added[0]}
    if added and (used := sorted(store.fields.value_counts(dataset, old.name).keys() & removed)):
        raise InputError(
            f"Answers have the value {used[0]!r}, and it is not clear what that becomes",
            remedy="Say so with renamed={old: new}, or rename one value at a time.",
        )
    return {}


def _with_value_details(field: Field, renamed: Mapping[str, str]) -> Field:
    """Keys and descriptions follow their values' renaming, and go with a value that is not offered."""

    def kept(pairs: Sequence[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
        details = {
            renamed[value]: detail for value, detail in pairs if value in renamed.keys() - field.values
        }
        details |= dict(pairs)
        return tuple((value, details[value]) for value in field.values if details.get(value))

    return replace(
        field, value_keys=kept(field.value_keys), value_descriptions=kept(field.value_descriptions)
    )


def _able_to_hold(store: Store, dataset: str, old: Field, new: Field, renamed: Mapping[str, str]) -> Field:
    """The new field, offering what was typed if it has become a choice. Refused if values would not fit."""
    if (old.subject, old.type) == (new.subject, new.type):
        return new
    given = (renamed.get(value, value) for value in store.fields.value_counts(dataset, old.name))
    used = sorted(set(filter(None, given)))
    to_number = new.type == FieldType.NUMBER != old.type
    to_one = old.type == FieldType.CHOICES != new.type
    if used and old.subject != new.subject:
        cause = f"{old.name} has been answered for {old.subject}s, and those answers fit no {new.subject}"
        raise InputError(cause, remedy=_ANOTHER)
    if to_number and (words := [value for value in used if as_number([value]) is None]):
        cause = f"{old.name} has the answer {words[0]!r}, which is not a number"
        raise InputError(cause, remedy="Rename or remove that value first.")
    if to_one and (several := _with_several(store, dataset, {old.name}, renamed)):
        cause = f"{old.name} has several values for {counted(several, old.subject)}"
        raise InputError(cause, remedy="Leave one for each first, or merge the values.")
    offered = [as_number([renamed.get(value, value)]) for value in old.values]
    any_number = to_number and (not offered or None in offered)
    if (old.subject != new.subject or any_number or to_one) and _handed_out(store, dataset):
        raise InputError(f"{old.name} has been handed out, and what comes back may not fit", remedy=_ANOTHER)
    if new.type in CHOICE_TYPES and new.values:
        return replace(new, values=tuple(dict.fromkeys([*new.values, *used])))
    return new


def _with_several(store: Store, dataset: str, names: Collection[str], renamed: Mapping[str, str]) -> int:
    """How many things, in all layers, would have more than one value if these fields were one."""

    def count(answer: Answer) -> int:
        given = [(span.id, "", *pair) for span in answer.spans for pair in span.attributes]
        given += [(each.subject or 0, each.output, each.field, each.value) for each in answer.field_values]
        values = {(about, output, renamed.get(v, v)) for about, output, name, v in given if name in names}
        return sum(number > 1 for number in Counter(each[:2] for each in values if each[2]).values())

    layers = store.layers.all(dataset)
    return sum(count(answer) for layer in layers for answer in store.answers.load(layer.id).values())


def _refuse_reused_names(
    store: Store, dataset: str, old: Field, new: Field, renamed: Mapping[str, str]
) -> None:
    """Returned hand-outs use the names that they were made with, so a name must keep one meaning."""
    for value in new.values:
        meant = store.fields.as_named_here(dataset, Field(old.name, (value,))).values
        if any(renamed.get(name, name) != value for name in meant):
            raise InputError(
                f"In the work that was handed out, {value!r} means something else",
                remedy="Choose a name that this field has not had.",
            )
