"""Who has been given which items, and how a dataset was divided. They are properties, so undo leaves them."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError
from evalstudio.store.part import StorePart

EVERYONE = -1
_LOCKED = "locked schemes"
"""The property of a hand-out that lists the ids of the datasets whose scheme cannot be changed."""


@dataclass(frozen=True, slots=True)
class Division:
    owners: dict[str, int]
    """Each item's share, from 0, or `EVERYONE`. By key, which an item keeps when its text is corrected."""
    waiting: list[int]
    """The shares that have items which no hand-out has held yet."""


class Shares(StorePart):
    def division(self, dataset: str, how: str) -> Division:
        """How the dataset was last divided in this way; empty if it never was."""
        kept = self._file.get_property(f"division of {self._store.datasets.id(dataset)} {how}")
        return Division(**json.loads(kept)) if kept else Division({}, [])

    def put_division(self, dataset: str, how: str, made: Division) -> None:
        self._file.set_property(
            f"division of {self._store.datasets.id(dataset)} {how}", json.dumps(asdict(made))
        )

    def record(self, dataset: str, annotator: str, items: Iterable[int]) -> None:
        """Remember which items someone has been given, beside those given before."""
        layer = self._store.layers.id(dataset, annotator)
        self._file.set_property(f"share of {layer}", json.dumps(sorted({*self.items_given(layer), *items})))

    def follow_item(self, old: int, new: int) -> None:
        """Correcting a text gives its item a new id. The old one stays listed, for undo."""
        for name, cell in self._file.rows("SELECT name, value FROM properties WHERE name GLOB 'share of *'"):
            if old in (given := json.loads(cell)):
                self._file.set_property(name, json.dumps([*given, new]))

    def size(self, layer: int) -> int:
        """How many items a layer's author was given or has answered; 0 if they never had a hand-out."""
        if not (share := self._file.get_property(f"share of {layer}")):
            return 0
        query = """SELECT count(*) FROM items WHERE id IN
            (SELECT value FROM json_each(?) UNION SELECT item FROM answers WHERE layer = ?)"""
        return int(self._file.value(query, share, layer))

    def unassigned(self, dataset: str) -> list[int]:
        """The ids of the items that no annotator has been given or has answered, in order."""
        people = [layer for layer in self._store.layers.all(dataset) if layer.role is Role.ANNOTATOR]
        given = {item for layer in people for item in self.items_given(layer.id)}
        taken = given.union(*(self._store.answers.statuses(dataset, layer.name) for layer in people))
        return [item for item in self._store.items.ids(dataset) if item not in taken]

    def lock_schemes(self, dataset_ids: Iterable[int]) -> None:
        self._file.set_property(_LOCKED, json.dumps(list(dataset_ids)))

    def is_locked(self, dataset_id: int) -> bool:
        return dataset_id in json.loads(self._file.get_property(_LOCKED) or "[]")

    def check_unlocked(self, dataset_id: int, refused: str = "") -> None:
        """`refused` is the name of a label that would have been added."""
        if self.is_locked(dataset_id):
            cause = "The labels, relations and fields of this hand-out are locked"
            raise InputError(
                f"{cause}, and {refused!r} is not among them" if refused else cause,
                remedy="Ask whoever gave you the file to change them.",
            )

    def items_given(self, layer: int) -> list[int]:
        return list(json.loads(self._file.get_property(f"share of {layer}") or "[]"))
