"""The answers that the gold accepts for a question."""

from collections.abc import Iterable
from dataclasses import replace

from evalstudio.annotations.answers import Status
from evalstudio.core.datasets import Layer, Role, usual_gold
from evalstudio.store.store import Store


def accepting_layer(store: Store, dataset: str) -> str:
    """The layer that accepted answers go to: the gold, or in a hand-out the annotator's own."""
    layers = store.layers.all(dataset)
    gold = usual_gold(layers)
    free = "gold" if all(layer.name != "gold" for layer in layers) else "accepted answers"
    return store.file.annotator or (gold.name if gold else free)


def set_accepted(store: Store, dataset: str, item_id: int, texts: str | Iterable[str]) -> None:
    """Replace a question's accepted answers. With none, the question is no longer scored."""
    name = accepting_layer(store, dataset)
    accepted = (texts,) if isinstance(texts, str) else tuple(dict.fromkeys(texts))
    with store.step("Change the accepted answers"):
        old = store.answers.get(dataset, name, item_id)
        if accepted == old.texts:
            return
        if not store.file.annotator and all(layer.name != name for layer in store.layers.all(dataset)):
            store.layers.add(dataset, Layer(name, Role.GOLD))
        status = Status.DONE if accepted or old.judgments else Status.NOT_STARTED
        store.answers.put(dataset, name, item_id, replace(old, status=status, texts=accepted))
