"""Dividing a dataset into shares that stay the same from one hand-out to the next."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.store.shares import EVERYONE, Division
from evalstudio.store.store import Store


def divide(items: Sequence[Item], people: int, overlap: float, together: str = "") -> list[list[Item]]:
    """A share for each person. Everyone gets the proportion `overlap`, and the rest is split among them.

    The common items are a sample from the whole dataset, the same on every call. Items with the same value
    of the metadata field `together` stay in one share.
    """
    groups: dict[str | int, list[Item]] = {}
    for item in items:
        groups.setdefault(item.meta.get(together, item.id), []).append(item)
    common: set[int] = set()
    for group in sorted(groups.values(), key=lambda group: hashlib.sha256(b"%d" % group[0].id).digest()):
        if len(common) >= max(round(overlap * len(items)), overlap > 0):
            break
        common.update(item.id for item in group)
    owners: dict[int, int] = {}
    for group in groups.values():
        if group[0].id not in common:
            owner = int((len(owners) + len(group) / 2) * people / (len(items) - len(common)))
            owners.update((item.id, owner) for item in group)
    return [[item for item in items if owners.get(item.id, person) == person] for person in range(people)]


@dataclass(frozen=True, slots=True)
class Split:
    """A way to divide datasets. Each use of the same one on a dataset continues the last."""

    people: int
    overlap: float
    together: str = ""

    def shares(
        self, store: Store, dataset: str, items: Sequence[Item], now: Collection[int]
    ) -> "DividedDataset":
        """Divide a dataset's items, for handing out the shares `now`, counted from 0.

        An item keeps the share that it has. New items go only to shares that are yet to be handed out,
        since a file that is already out cannot gain them.
        """
        self._check(items)
        earlier = store.shares.division(dataset, self._name)
        owners = {item.key: earlier.owners[item.key] for item in items if item.key in earlier.owners}
        waiting = earlier.waiting
        if new := [item for item in items if item.key not in owners]:
            waiting = sorted({*waiting, *now}) if waiting else list(range(self.people))
            open_groups = {
                item.meta[self.together]: owners[item.key]
                for item in items
                if self.together in item.meta and owners.get(item.key) in (EVERYONE, *waiting)
            }
            for item in new:
                if self.together in item.meta and item.meta[self.together] in open_groups:
                    owners[item.key] = open_groups[item.meta[self.together]]
            rest = [item for item in new if item.key not in owners]
            # With one taker, an item in its share could not be told from a common one.
            common = set.intersection(*({item.key for item in part} for part in self._divide(rest, 2)))
            for share, part in zip(waiting, self._divide(rest, len(waiting)), strict=True):
                owners.update((item.key, EVERYONE if item.key in common else share) for item in part)
        parts = [[item.id for item in items if owners[item.key] in (n, EVERYONE)] for n in range(self.people)]
        return DividedDataset(
            dataset,
            parts,
            self._name,
            Division(earlier.owners | owners, [n for n in waiting if n not in now]),
        )

    @property
    def _name(self) -> str:
        return f"into {self.people}, {self.overlap:g} in common, by {self.together!a}"

    def _divide(self, items: Sequence[Item], people: int) -> list[list[Item]]:
        return divide(items, people, self.overlap, self.together)

    def _check(self, items: Sequence[Item]) -> None:
        if not 0 <= self.overlap <= 1:
            remedy = "Give a proportion from 0 to 1, such as 0.2."
            raise InputError(f"The overlap is {self.overlap:g}", remedy=remedy)
        if self.together and items and not any(self.together in item.meta for item in items):
            known = ", ".join(sorted({field for item in items for field in item.meta})) or "none"
            raise InputError(
                f"The items have no field {self.together!r}", remedy=f"Their fields are: {known}."
            )


@dataclass(frozen=True, slots=True)
class DividedDataset:
    dataset: str
    items: Sequence[Sequence[int]]
    """Each share's item ids."""
    how: str
    division: Division

    def remember(self, store: Store) -> None:
        """Call it once the files are written."""
        store.shares.put_division(self.dataset, self.how, self.division)
