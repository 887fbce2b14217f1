"""How each minimal pair fared with one or two models."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.core.conditions import PHENOMENON, conditions_of, split_pair
from evalstudio.core.items import Item
from evalstudio.metrics.pairs import Preference, preference
from evalstudio.store.store import Store


@dataclass(frozen=True, slots=True)
class PairOutcome:
    item_id: int
    phenomenon: str
    sentence: str
    """The grammatical sentence."""
    foils: str
    """What the foils have in place of its target."""
    preferences: tuple[Preference, ...]
    """One for each layer."""


def pair_outcomes(
    store: Store, dataset: str, layers: Sequence[str], item_ids: Sequence[int] | None = None
) -> list[PairOutcome]:
    """For all of a dataset's pairs, in its order, or for those given."""
    items = store.items.all(dataset) if item_ids is None else [store.items.get(number) for number in item_ids]
    answers = [
        store.answers.all(dataset, layer, None if item_ids is None else list(item_ids)) for layer in layers
    ]
    return [
        PairOutcome(
            item.id,
            item.meta.get(PHENOMENON, ""),
            *_contrast(item),
            tuple(preference(item, by_item.get(item.id, NO_ANSWER)) for by_item in answers),
        )
        for item in items
    ]


def _contrast(item: Item) -> tuple[str, str]:
    good, foils = split_pair(conditions_of(item))
    if all(foil.form == good.form for foil in foils):
        return good.text, " / ".join(foil.text for foil in foils)
    return good.text, f"{good.form} → {' / '.join(foil.form for foil in foils)}"
