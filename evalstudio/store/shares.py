"""Who has been given which items, and how a dataset was divided. They are properties, so undo leaves them."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from evalstudio.core.datasets import Role
from evalstudio.store.replica import Replica

if TYPE_CHECKING:
    from evalstudio.store.store import Store

EVERYONE = -1


@dataclass(frozen=True, slots=True)
class Division:
    owners: dict[str, int]
    """Each item's share, from 0, or `EVERYONE`. By key, which an item keeps when its text is corrected."""
    waiting: list[int]
    """The shares that have items which no hand-out has held yet."""


def division(store: "Store", dataset: str, how: str) -> Division:
    """How the dataset was last divided in this way; empty if it never was."""
    kept = store.get_property(f"division of {Replica(store).dataset_id(dataset)} {how}")
    return Division(**json.loads(kept)) if kept else Division({}, [])


def put_division(store: "Store", dataset: str, how: str, made: Division) -> None:
    store.set_property(f"division of {Replica(store).dataset_id(dataset)} {how}", json.dumps(asdict(made)))


def record_share(store: "Store", dataset: str, annotator: str, items: Iterable[int]) -> None:
    """Remember which items someone has been given, beside those given before."""
    layer = Replica(store).layer_id(dataset, annotator)
    store.set_property(f"share of {layer}", json.dumps(sorted({*items_given(store, layer), *items})))


def follow_item(store: "Store", old: int, new: int) -> None:
    """Correcting a text gives its item a new id. The old one stays listed, for undo."""
    for name, cell in Replica(store).rows("SELECT name, value FROM properties WHERE name GLOB 'share of *'"):
        if old in (given := json.loads(cell)):
            store.set_property(name, json.dumps([*given, new]))


def share_size(store: "Store", layer: int) -> int:
    """How many items a layer's author was given or has answered; 0 if they never had a hand-out."""
    if not (share := store.get_property(f"share of {layer}")):
        return 0
    query = """SELECT count(*) FROM items WHERE id IN
        (SELECT value FROM json_each(?) UNION SELECT item FROM answers WHERE layer = ?)"""
    return int(Replica(store).value(query, share, layer))


def unassigned(store: "Store", dataset: str) -> list[int]:
    """The ids of the items that no annotator has been given or has answered, in order."""
    people = [layer for layer in store.layers(dataset) if layer.role is Role.ANNOTATOR]
    given = {item for layer in people for item in items_given(store, layer.id)}
    taken = given.union(*(store.statuses(dataset, layer.name) for layer in people))
    return [item for item in store.item_ids(dataset) if item not in taken]


def items_given(store: "Store", layer: int) -> list[int]:
    return list(json.loads(store.get_property(f"share of {layer}") or "[]"))
