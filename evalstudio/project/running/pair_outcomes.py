"""How each minimal pair fared with one or two models."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.core.items import Item
from evalstudio.core.pairs import PHENOMENON, pair_sentences, pair_texts
from evalstudio.metrics.pairs import Preference, preference
from evalstudio.store.store import Store


@dataclass(frozen=True, slots=True)
class Standing:
    item_id: int
    key: str
    phenomenon: str
    sentence: str
    """The grammatical sentence."""
    foils: str
    """What the foils have in place of its target."""
    preferences: tuple[Preference, ...]
    """One for each layer."""


def standings(
    store: Store, dataset: str, layers: Sequence[str], item_ids: Sequence[int] | None = None
) -> list[Standing]:
    """For all of a dataset's pairs, in its order, or for those given."""
    items = store.items.all(dataset) if item_ids is None else [store.items.get(number) for number in item_ids]
    answers = [
        store.answers.all(dataset, layer, None if item_ids is None else list(item_ids)) for layer in layers
    ]
    return [
        Standing(
            item.id,
            item.key,
            item.meta.get(PHENOMENON, ""),
            item.text,
            _contrast(item),
            tuple(preference(item, found.get(item.id, NO_ANSWER)) for found in answers),
        )
        for item in items
    ]


def _contrast(item: Item) -> str:
    good, *foils = pair_sentences(item)
    if all(foil.form == good.form for foil in foils):
        return " / ".join(pair_texts(item)[1:])
    return f"{good.form} → {' / '.join(foil.form for foil in foils)}"
