"""Who has been given which items, round by round, and what a hand-out locks."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from evalstudio.core.errors import InputError
from evalstudio.store.part import StorePart

_LOCKED = "locked schemes"
"""The property of a hand-out that lists the ids of the datasets whose scheme cannot be changed."""
_GIVEN = (
    """SELECT item FROM shares JOIN assignments ON share = shares.id WHERE layer = ?1 AND NOT withdrawn"""
)


@dataclass(frozen=True, slots=True)
class HandoutOptions:
    """What a round's files hold and allow."""

    suggestions: bool = True
    metadata: tuple[str, ...] | None = None
    """The fields that go along. By default, none to judges and all to annotators."""
    show_grammatical: bool = False
    lock_scheme: bool = False


@dataclass(frozen=True, slots=True)
class Share:
    """One person's part of a round."""

    annotator: str
    """Empty while it waits to be handed out."""
    items: tuple[int, ...]
    """Ids, in the order of the person's file."""
    part: int = 0
    """Which part of the division it is, from 0."""
    withdrawn: bool = False


@dataclass(frozen=True, slots=True)
class Round:
    """Some of a dataset's items, divided among people."""

    number: int
    shares: tuple[Share, ...]
    options: HandoutOptions = HandoutOptions()
    date: str = ""
    """As `2026-03-31`. Empty for what a file of format 1 had handed out."""
    division: str = ""
    """If its shares are handed out one by one, the choices by which later ones find it."""
    id: int = 0

    @property
    def given(self) -> list[Share]:
        """The shares that somebody has."""
        return [share for share in self.shares if share.annotator and not share.withdrawn]

    @property
    def items(self) -> set[int]:
        return {item for share in self.given for item in share.items}

    @property
    def common(self) -> set[int]:
        """The items that several people have."""
        holders = Counter(item for share in self.given for item in share.items)
        return {item for item, count in holders.items() if count > 1}


class Shares(StorePart):
    """Its rows outlast their items and layers, which a merge may bring back. Reading passes over those."""

    def rounds(self, dataset: str) -> list[Round]:
        owner, items, shares = self._store.datasets.id(dataset), defaultdict(list), defaultdict(list)
        within = "FROM rounds JOIN shares ON round = rounds.id"
        with self._file.reading():
            for share, item in self._file.rows(
                f"""SELECT share, item {within} JOIN assignments ON share = shares.id
                CROSS JOIN items ON items.id = item WHERE rounds.dataset = ? ORDER BY assignments.position""",
                owner,
            ):
                items[share].append(item)
            for round_id, share, name, part, withdrawn in self._file.rows(
                f"""SELECT round, shares.id, name, part, withdrawn {within}
                LEFT JOIN layers ON layers.id = layer
                WHERE rounds.dataset = ? AND (layer IS NULL OR name IS NOT NULL) ORDER BY part, name""",
                owner,
            ):
                shares[round_id].append(Share(name or "", tuple(items[share]), part, bool(withdrawn)))
            rows = self._file.rows(
                """SELECT id, number, date, division, suggestions, metadata, show_grammatical, lock_scheme
                FROM rounds WHERE dataset = ? ORDER BY number""",
                owner,
            )
        rounds = []
        for round_id, number, date, division, suggestions, metadata, grammatical, locked in rows:
            fields = None if metadata is None else tuple(json.loads(metadata))
            options = HandoutOptions(bool(suggestions), fields, bool(grammatical), bool(locked))
            rounds.append(Round(number, tuple(shares[round_id]), options, date, division, round_id))
        return rounds

    def holders(self, dataset: str) -> frozenset[str]:
        """The people who have a share."""
        query = "SELECT name FROM shares JOIN layers ON layers.id = layer WHERE dataset = ? AND NOT withdrawn"
        return frozenset(name for (name,) in self._file.rows(query, self._store.datasets.id(dataset)))

    def next_number(self, dataset: str) -> int:
        query = "SELECT coalesce(max(number), 0) + 1 FROM rounds WHERE dataset = ?"
        return int(self._file.value(query, self._store.datasets.id(dataset)))

    def put_round(self, dataset: str, new: Round) -> None:
        """Add a round, or replace the one with its id. Its people must have layers."""
        store, options = self._store, new.options
        with store.step(f"Hand out round {new.number}"):
            self._delete("id = ?", new.id)
            round_id = new.id or store.new_id()
            metadata = None if options.metadata is None else json.dumps(options.metadata)
            cells = (options.suggestions, metadata, options.show_grammatical, options.lock_scheme)
            owner = store.datasets.id(dataset)
            self._file.insert("rounds", [(round_id, owner, new.number, new.date, new.division, *cells)])
            for share in new.shares:
                share_id = store.new_id()
                layer = store.layers.id(dataset, share.annotator) if share.annotator else None
                self._file.insert("shares", [(share_id, round_id, share.part, layer, share.withdrawn)])
                self._file.insert("assignments", [(None, share_id, *pair) for pair in enumerate(share.items)])

    def withdraw(self, round_id: int, layer: int | None = None) -> None:
        """One person's share of a round, or all its shares. Call it within a step."""
        change = "UPDATE shares SET withdrawn = 1 WHERE round = ?1 AND (?2 IS NULL OR layer = ?2)"
        self._file.run(change, round_id, layer)

    def adopt(
        self, dataset: str, rounds: Iterable[Round], people: Mapping[str, str], items: Mapping[int, int]
    ) -> None:
        """Add what another copy has handed out: new rounds, and shares that still wait here.

        The mappings lead from its names and ids.
        """
        known, people = {each.id: each for each in self.rounds(dataset)}, {**people, "": ""}
        for theirs in rounds:
            shares = tuple(
                replace(
                    share,
                    annotator=people[share.annotator],
                    items=tuple(items[item] for item in share.items if item in items),
                )
                for share in theirs.shares
                if share.annotator in people
            )
            if not (ours := known.get(theirs.id)):
                self.put_round(dataset, replace(theirs, number=self.next_number(dataset), shares=shares))
                continue
            waiting = {share.part for share in ours.shares if not (share.annotator or share.withdrawn)}
            if given := [share for share in shares if share.annotator and share.part in waiting]:
                filled = {("", share.part) for share in given}
                others = (share for share in ours.shares if (share.annotator, share.part) not in filled)
                self.put_round(dataset, replace(ours, shares=(*others, *given)))

    def remove_rounds(self, dataset_id: int) -> None:
        self._delete("dataset = ?", dataset_id)

    def follow_item(self, old: int, new: int) -> None:
        """Correcting a text gives its item a new id."""
        self._file.run("UPDATE assignments SET item = ? WHERE item = ?", new, old)

    def items_given(self, layer: int) -> list[int] | None:
        """What a layer's author has, from all rounds; None if they never had a hand-out."""
        if not self.has_had_share(layer):
            return None
        return [item for (item,) in self._file.rows(f"{_GIVEN} GROUP BY item", layer)]

    def has_had_share(self, layer: int) -> bool:
        return bool(self._file.value("SELECT 1 FROM shares WHERE layer = ?", layer))

    def size(self, layer: int) -> int:
        """How many items a layer's author has or has answered."""
        answered = "SELECT item FROM answers WHERE layer = ?1"
        return int(
            self._file.value(f"SELECT count(*) FROM items WHERE id IN ({_GIVEN} UNION {answered})", layer)
        )

    def unassigned(self, dataset: str) -> list[int]:
        """The ids of the items that no annotator has or has answered, in order."""
        people = "IN (SELECT id FROM layers WHERE dataset = ?1 AND role = 'annotator')"
        query = f"""SELECT id FROM items WHERE dataset = ?1 AND id NOT IN (
            SELECT item FROM shares JOIN assignments ON share = shares.id
            WHERE layer {people} AND NOT withdrawn
            UNION ALL SELECT item FROM answers WHERE layer {people}) ORDER BY position"""
        return [item for (item,) in self._file.rows(query, self._store.datasets.id(dataset))]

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

    def _delete(self, where: str, value: int) -> None:
        shares = f"FROM shares WHERE round IN (SELECT id FROM rounds WHERE {where})"
        self._file.run(f"DELETE FROM assignments WHERE share IN (SELECT id {shares})", value)
        self._file.run(f"DELETE {shares}", value)
        self._file.run(f"DELETE FROM rounds WHERE {where}", value)
