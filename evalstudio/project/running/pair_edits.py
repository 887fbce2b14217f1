"""Saving a minimal pair that was added or changed in the editor."""

from collections.abc import Sequence
from dataclasses import replace

from evalstudio.core.conditions import PHENOMENON, Condition, condition_texts, join_pair, make_pair
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.store.store import Store


def put_pair(
    store: Store,
    dataset: str,
    grammatical: str,
    foils: Sequence[str],
    phenomenon: str = "",
    *,
    instead_of: Item | None = None,
) -> Item:
    """Add a pair, or change one. Changed sentences lose their scores."""
    grammatical, foils = grammatical.strip(), [foil.strip() for foil in foils if foil.strip()]
    if not grammatical or not foils:
        raise InputError("A pair needs a grammatical sentence and at least one foil")
    if grammatical in foils:
        raise InputError("A foil is the same as the grammatical sentence", remedy="Change one of them.")
    meta = {**(instead_of.meta if instead_of else {}), PHENOMENON: phenomenon.strip()}
    meta = {name: value for name, value in meta.items() if value}
    pair = make_pair([Condition(text) for text in join_pair(grammatical, foils)], meta=meta)
    if instead_of is None:
        with store.step("Add a pair"):
            return store.items.add(dataset, [pair])[0]
    unchanged = condition_texts(pair) == condition_texts(instead_of)
    with store.step("Edit a pair"):
        return store.items.replace(instead_of.id, replace(instead_of, meta=meta) if unchanged else pair)
