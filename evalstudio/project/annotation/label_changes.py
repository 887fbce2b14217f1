"""Changing, merging and removing labels. Whatever names them in the scheme or in answers follows."""

from collections.abc import Sequence
from dataclasses import replace

from evalstudio.annotations.chains import CHAIN_TYPE, CHAINS
from evalstudio.core.datasets import Field, Label, Subject
from evalstudio.core.errors import InputError
from evalstudio.project.annotation.schemes import scheme_of
from evalstudio.store.store import Store

_LABELLED = {"span": (Subject.SPAN, Subject.CHAIN), "relation": (Subject.RELATION,)}
"""For each kind of label, the subjects of the fields that can be limited to it."""


def put_label(store: Store, dataset: str, label: Label, was: str | None = None) -> None:
    """Add a label or change it. With `was`, its old name, rename it in every layer."""
    with store.step(f"Change the {_noun(label.kind)} {was}" if was else _setting(label)):
        store.labels.put(dataset, label, was)
        if was and was != label.name:
            _follow(store, dataset, label.kind, was, label.name)


def merge_labels(store: Store, dataset: str, name: str, into: str, kind: str = "span") -> None:
    """Give everything labelled `name` the label `into`. Annotations that become identical become one."""
    with store.step(f"Merge the {_noun(kind)} {name} into {into}"):
        labels = {label.name: label for label in store.labels.all(dataset, kind)}
        store.labels.merge(dataset, name, into, kind)
        if name != into:
            old, heir = labels[name], labels[into]
            sources, targets = _union(heir.sources, old.sources), _union(heir.targets, old.targets)
            store.labels.put(dataset, replace(heir, sources=sources, targets=targets))
            _follow(store, dataset, kind, name, into)


def remove_label(store: Store, dataset: str, name: str, kind: str = "span") -> None:
    """Remove a label from every layer, with whatever has it and whatever refers to that."""
    with store.step(f"Remove the {_noun(kind)} {name}"):
        store.labels.remove(dataset, name, kind)
        _follow(store, dataset, kind, name, "")


def _noun(kind: str) -> str:
    return "label" if kind == "span" else kind


def _setting(label: Label) -> str:
    return f"Set the {_noun(label.kind)} {label.name}"


def _union(first: Sequence[str], second: Sequence[str]) -> tuple[str, ...]:
    """Of two lists of labels, where an empty one stands for all."""
    return tuple(dict.fromkeys([*first, *second])) if first and second else ()


def _follow(store: Store, dataset: str, kind: str, old: str, new: str) -> None:
    """Put `new` wherever fields, relations and chains name `old`. An empty name takes it out."""

    def renamed(names: tuple[str, ...], owner: str) -> tuple[str, ...]:
        left = tuple(dict.fromkeys(filter(None, (new if name == old else name for name in names))))
        if names and not left:
            # An empty list would mean every label.
            raise InputError(f"{owner} is only for {old}", remedy="Change or remove that first.")
        return left

    def limited(field: Field) -> Field:
        if field.subject not in _LABELLED[kind]:
            return field
        return replace(field, labels=renamed(field.labels, f"The field {field.name}"))

    scheme = scheme_of(store, dataset)
    store.fields.put(dataset, list(map(limited, scheme.fields)))
    if kind != "span":
        return
    for relation in scheme.relations:
        sources, targets = (
            renamed(names, f"One end of the relation {relation.name}")
            for names in (relation.sources, relation.targets)
        )
        store.labels.put(dataset, replace(relation, sources=sources, targets=targets))
    if CHAINS in scheme:
        store.fields.rename(dataset, CHAIN_TYPE, CHAIN_TYPE, {old: new})
