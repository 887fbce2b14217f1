"""Ready-made label schemes, and changes to a scheme that reach every layer."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from evalstudio.annotations.field_values import FIELD_VALUES
from evalstudio.annotations.kind import LABELS
from evalstudio.annotations.relations import RELATIONS
from evalstudio.annotations.scheme import Scheme
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Field, Label, Subject
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.resources import resource
from evalstudio.store.store import Store
from evalstudio.tasks import get_task


@dataclass(frozen=True, slots=True)
class Preset:
    title: str
    labels: tuple[Label, ...]
    attributes: tuple[Field, ...]


def scheme_of(store: Store, dataset: str) -> Scheme:
    """What the dataset asks for. It never depends on what the answers hold."""
    declared, fields = store.datasets.get(dataset), store.fields.all(dataset)
    spans, relations = (store.labels.all(dataset, kind) for kind in LABELS)
    kinds = [*(kind.name for kind in get_task(declared.task).kinds), *declared.kinds]
    kinds += [RELATIONS.name] * bool(relations)
    kinds += [FIELD_VALUES.name for field in fields if field.subject is not Subject.SPAN]
    return Scheme(tuple(dict.fromkeys(kinds)), (*spans, *relations), tuple(fields))


@cache
def label_presets() -> dict[str, Preset]:
    """The bundled schemes, by name."""
    tables = tomllib.loads(resource("labels", "presets.toml").read_text(encoding="utf-8"))
    return {
        name: Preset(
            table["title"],
            tuple(Label(label, description=meaning) for label, meaning in table["labels"].items()),
            tuple(Field(field, tuple(values)) for field, values in table.get("attributes", {}).items()),
        )
        for name, table in tables.items()
    }


def add_label_preset(store: Store, dataset: str, name: str) -> None:
    """Add those labels and attributes of a bundled scheme that the dataset lacks, as one undo step."""
    if name not in label_presets():
        raise ProjectError(
            f"There is no preset named {name!r}. The presets are: {', '.join(label_presets())}."
        )
    preset, attributes = label_presets()[name], store.fields.all(dataset)
    label_names = {label.name for label in store.labels.all(dataset)}
    attribute_names = {attribute.name for attribute in attributes}
    with store.step(f"Add the labels of {preset.title}"):
        for label in preset.labels:
            if label.name not in label_names:
                store.labels.put(dataset, label)
        missing = [attribute for attribute in preset.attributes if attribute.name not in attribute_names]
        store.fields.put(dataset, [*attributes, *missing])


def put_attribute(
    store: Store,
    dataset: str,
    attribute: Field,
    was: str | None = None,
    *,
    renamed: Mapping[str, str] | None = None,
) -> None:
    """Add an attribute. With `was`, its old name, change it, and rename it on the spans of every layer.

    `renamed` gives the new name of each value that has one, or nothing to take the value off the spans.
    Without it, one value that takes another's place is its new name.
    """
    attributes = store.fields.all(dataset)
    old = next((known for known in attributes if known.name == was), None)
    if was is not None and old is None:
        raise ProjectError(f"There is no attribute named {was!r}.")
    if old and renamed is None:
        renamed = renamed_value(old.values, attribute.values)
        gone = set(old.values) - set(attribute.values) - set(renamed)
        used = sorted(gone & store.fields.value_counts(dataset, old.name).keys())
        if used and set(attribute.values) - set(old.values):
            raise InputError(
                f"Spans have the value {used[0]!r}, and it is not clear what that becomes",
                remedy="Say so with renamed={old: new}, or rename one value at a time.",
            )
    if old and any(store.shares.items_given(layer.id) for layer in store.layers.all(dataset)):
        _refuse_reused_names(store, dataset, old, attribute, renamed or {})
    with store.step(f"Change the attribute {was}" if was else f"Add the attribute {attribute.name}"):
        changed = [attribute if known.name == was else known for known in attributes]
        store.fields.put(dataset, changed if was else [*attributes, attribute])
        if was and (renamed or was != attribute.name):
            store.fields.rename(dataset, was, attribute.name, renamed or {})


def _refuse_reused_names(
    store: Store, dataset: str, old: Field, new: Field, renamed: Mapping[str, str]
) -> None:
    """Returned hand-outs use the names that they were made with, so a name must keep one meaning."""
    for value in new.values:
        meant = store.fields.as_named_here(dataset, Field(old.name, (value,))).values
        if any(renamed.get(name, name) != value for name in meant):
            raise InputError(
                f"In the work that was handed out, {value!r} means something else",
                remedy="Choose a name that this attribute has not had.",
            )


def renamed_value(old: Sequence[str], new: Sequence[str]) -> dict[str, str]:
    """`{old value: new value}` if exactly one value was removed and one added; otherwise empty."""
    removed, added = [v for v in old if v not in new], [v for v in new if v not in old]
    return {removed[0]: added[0]} if len(removed) == len(added) == 1 else {}


def remove_attribute(store: Store, dataset: str, name: str) -> None:
    """Remove an attribute, and its values from the spans of every layer."""
    with store.step(f"Remove the attribute {name}"):
        store.fields.put(dataset, [known for known in store.fields.all(dataset) if known.name != name])
        store.fields.rename(dataset, name, "", {})


def with_attribute(span: Span, name: str, value: str) -> Span:
    """An empty value takes the attribute off the span."""
    values = {**dict(span.attributes), name: value}
    return replace(
        span, attributes=tuple(sorted(pair for pair in values.items() if pair[1] or pair[0] != name))
    )
