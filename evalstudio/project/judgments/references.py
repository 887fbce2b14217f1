"""The references that a judge may be shown."""

from collections.abc import Sequence

from evalstudio.annotations.answers import Status
from evalstudio.core.datasets import Role
from evalstudio.core.items import Item
from evalstudio.store.store import Store

REFERENCE = "reference"
"""The kind of an item's part that holds one in a hand-out, which has no gold."""


def reference_texts(store: Store, dataset: str, items: Sequence[Item]) -> dict[int, list[str]]:
    """By the item's id."""
    texts = {item.id: [part.text for part in item.parts_of(REFERENCE)] for item in items}
    for layer in (layer for layer in store.layers.all(dataset) if layer.role is Role.GOLD):
        for item, answer in store.answers.all(dataset, layer.name, list(texts)).items():
            texts[item] += [text for text in answer.texts if text.strip()]
    return texts


def has_references(store: Store, dataset: str) -> bool:
    if store.file.annotator:
        return store.items.has_part(dataset, REFERENCE)
    golds = (layer.name for layer in store.layers.all(dataset) if layer.role is Role.GOLD)
    counts = (store.answers.status_counts(dataset, gold) for gold in golds)
    return any(count for own in counts for status, count in own.items() if status is not Status.NOT_STARTED)
