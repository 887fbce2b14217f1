"""A dataset's items and their texts."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

from evalstudio.annotations.answers import KINDS, NO_ANSWER, Answer, Status
from evalstudio.annotations.edits import reworded
from evalstudio.core.bulk import in_bulk, quick_replace
from evalstudio.core.datasets import BY_PROGRAMS
from evalstudio.core.errors import ProjectError
from evalstudio.core.items import Item, Part, with_keys
from evalstudio.core.results import counted
from evalstudio.core.text.rewording import Rewording
from evalstudio.store.cells import SOME, pack, pack_map, unpack, unpack_map, unpack_rows
from evalstudio.store.part import StorePart, check_name

_PREVIEW = 160
_AT_ONCE = 5000


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.casefold())


def _tokenization(item: Item) -> tuple[str | None, str | None]:
    """As it is stored, so that a script's lists equal tuples."""
    return pack(item.tokens), pack(item.sentences)


class Items(StorePart):
    def all(self, dataset: str) -> list[Item]:
        """A dataset's items, in order."""
        with in_bulk():
            return self._load("items.dataset = ?", self._store.datasets.id(dataset))

    def some(self, item_ids: Iterable[int]) -> list[Item]:
        """These items of a dataset, in its order."""
        return self._load(f"items.id {SOME}", pack(list(item_ids)) or "[]")

    def of_each_shape(self, dataset: str, *, parts: bool = False) -> list[Item]:
        """The first item with each set of metadata names, blank or filled, and of kinds of `parts` if asked.

        They tell what any item has, or all have, without the rest being read.
        """
        kinds = "(SELECT json_group_array(DISTINCT kind) FROM item_parts WHERE item = items.id)"
        query = f"""SELECT id, min(first) FROM (
                SELECT id, min(position) AS first, meta, {kinds if parts else "NULL"} AS kinds
                FROM items WHERE dataset = ? GROUP BY meta, kinds)
            GROUP BY (SELECT json_group_object(key, value = '') FROM json_each(meta)), kinds"""
        return self.some(number for number, _ in self._file.rows(query, self._store.datasets.id(dataset)))

    def has_part(self, dataset: str, kind: str) -> bool:
        """Whether any item has a part of this kind."""
        query = """SELECT 1 FROM items JOIN item_parts ON item = items.id
            WHERE dataset = ? AND kind = ? LIMIT 1"""
        return bool(self._file.value(query, self._store.datasets.id(dataset), kind))

    def keys(self, dataset: str) -> set[str]:
        query = "SELECT key FROM items WHERE dataset = ?"
        return {key for (key,) in self._file.rows(query, self._store.datasets.id(dataset))}

    def characters(self, dataset: str, first: int) -> int:
        """The length of the `first` so many texts together."""
        query = """SELECT total(size) FROM (SELECT length(texts.text) AS size FROM items
            JOIN texts ON texts.id = items.text WHERE dataset = ? ORDER BY position LIMIT ?)"""
        return int(self._file.value(query, self._store.datasets.id(dataset), first))

    def get(self, item_id: int) -> Item:
        """The item with that id."""
        if items := self._load("items.id = ?", item_id):
            return items[0]
        raise ProjectError("That item is no longer in the project.")

    def count(self, dataset: str) -> int:
        return int(
            self._file.value("SELECT count(*) FROM items WHERE dataset = ?", self._store.datasets.id(dataset))
        )

    def ids(self, dataset: str, search: str = "") -> list[int]:
        """In order; with `search`, those of the items whose key or text holds it."""
        owner, order = self._store.datasets.id(dataset), "WHERE dataset = ? ORDER BY position"
        if not (wanted := _folded(search)):
            return [number for (number,) in self._file.rows(f"SELECT id FROM items {order}", owner)]
        query = f"SELECT items.id, key, texts.text FROM items JOIN texts ON texts.id = items.text {order}"
        rows = self._file.rows(query, owner)
        return [number for number, key, text in rows if wanted in _folded(text) or wanted in _folded(key)]

    def previews(self, item_ids: Sequence[int]) -> dict[int, tuple[str, str]]:
        """The key of each of these items, and the start of its text."""
        query = """SELECT items.id, key, substr(texts.text, 1, ?) FROM items
            JOIN texts ON texts.id = items.text WHERE items.id IN (SELECT value FROM json_each(?))"""
        rows = self._file.rows(query, _PREVIEW, pack(list(item_ids)) or "[]")
        return {number: (key, text) for number, key, text in rows}

    def add(self, dataset: str, items: Iterable[Item]) -> list[Item]:
        """Append items, and return them with their ids and unique keys.

        An item taken from another dataset of this project shares its text with the original.
        """
        with self._store.step("Add items"), self._store.recording.adding():
            owner = self._store.datasets.id(dataset)
            keyed, first = with_keys(items, self.keys(dataset)), self._next_position("items", owner)
            starts = range(0, len(keyed), _AT_ONCE)
            return [item for n in starts for item in self._insert(owner, first + n, keyed[n : n + _AT_ONCE])]

    def remove(self, item_ids: Iterable[int]) -> None:
        """Remove items, with every layer's answers to them."""
        with self._store.step("Remove items"):
            self.delete(f"id {SOME}", pack(list(item_ids)) or "[]")

    def replace(self, item_id: int, item: Item) -> Item:
        """Change an item, and return it as stored.

        A stored text never changes: with another text, or other tokens or parts, a new item takes the old
        one's place, and every layer's answer moves to it with its offsets adjusted. A person's answer that
        loses something that they marked is flagged. A new `Item` of the same text keeps the old tokens,
        unless it gives some.
        """
        store = self._store
        with store.step("Edit an item"):
            old = self.get(item_id)
            ((owner, position, dataset),) = self._file.rows(
                """SELECT dataset, items.position, name FROM items
                JOIN datasets ON datasets.id = dataset WHERE items.id = ?""",
                item_id,
            )
            item = replace(item, key=item.key or old.key)
            taken = "SELECT 1 FROM items WHERE dataset = ? AND key = ? AND id != ?"
            check_name("item", item.key, self._file.value(taken, owner, item.key, item_id))
            is_reworded = (item.text, item.parts) != (old.text, old.parts)
            if not (is_reworded or item.id or item.tokens):
                item = replace(item, tokens=old.tokens, sentences=old.sentences)
            if not is_reworded and _tokenization(item) == _tokenization(old):
                if (item.key, item.meta) != (old.key, old.meta):
                    change = "UPDATE items SET key = ?, meta = ? WHERE id = ?"
                    self._file.run(change, item.key, pack_map(item.meta), item_id)
                return self.get(item_id)
            answers = [
                (layer, store.answers.get(dataset, layer.name, item_id))
                for layer in store.layers.all(dataset)
            ]
            if any(kind.pins_text and kind.get(answer) for kind in KINDS for _, answer in answers):
                raise ProjectError(
                    f"The text of {old.key!r} belongs to a treebank. Correct the file and import it again."
                )
            if any(
                store.versions.awaiting_choice(layer.id, [(item_id, answer)]) for layer, answer in answers
            ):
                raise ProjectError(
                    f"A merge left several versions of an answer to {old.key!r}. Choose one, then edit it."
                )
            if item.text != old.text and item.tokens == old.tokens:
                item = replace(item, tokens=(), sentences=())
            self.delete("id = ?", item_id)
            (stored,) = self._insert(owner, position, [replace(item, id=0)])
            store.shares.follow_item(item_id, stored.id)
            store.campaigns.follow_item(item_id, stored.id)
            # An answer that was taken back must stay so when an older copy is merged.
            self._file.run(
                f"""INSERT INTO versions (layer, item, clock) SELECT layer, ?, clock FROM versions
                WHERE item = ? AND layer {SOME}""",
                *(stored.id, item_id, pack([layer.id for layer, answer in answers if answer == NO_ANSWER])),
            )
            rewording = Rewording(old.text, item.text)
            # Outputs go first, since what is said about them is checked against them.
            for layer, answer in sorted(answers, key=lambda pair: not pair[1].texts):
                moved = reworded(answer, rewording) if is_reworded else answer
                moved = moved if layer.role in BY_PROGRAMS else _flagged_for_losses(answer, moved)
                store.answers.put(dataset, layer.name, stored.id, moved)
            return stored

    def delete(self, where: str, *values: object) -> None:
        chosen = f"item IN (SELECT id FROM items WHERE {where})"
        texts = self._file.rows(f"SELECT text FROM items WHERE {where}", *values)
        self._store.answers.delete(chosen, *values)
        self._file.run(f"DELETE FROM item_parts WHERE {chosen}", *values)
        self._store.tombstones.delete("items", where, *values)
        self._file.sql.executemany(
            "DELETE FROM texts WHERE id = ? AND NOT EXISTS (SELECT 1 FROM items WHERE text = texts.id)", texts
        )

    def _insert(self, dataset: int, first_position: int, items: Sequence[Item]) -> list[Item]:
        stored, texts, rows, parts = [], [], [], []
        for position, item in enumerate(items, first_position):
            number = self._free_id("items", item.id)
            text = (item.text, *_tokenization(item))
            text_id = item.id and self._file.value(
                """SELECT texts.id FROM items JOIN texts ON texts.id = items.text
                WHERE items.id = ? AND (texts.text, tokens, sentences) IS (?, ?, ?)""",
                item.id,
                *text,
            )
            if not text_id:
                text_id = self._store.new_id()
                texts.append((text_id, *text))
            rows.append((number, dataset, position, item.key, text_id, pack_map(item.meta)))
            for index, part in enumerate(item.parts):
                parts.append((None, number, index, part.kind, part.text, part.name, part.start, part.end))
            stored.append(quick_replace(item, id=number))
        self._store.answers.text_lengths |= {item.id: len(item.text) for item in stored}
        self._store.history.insert("texts", texts)
        self._store.history.insert("items", rows)
        self._store.history.insert("item_parts", parts)
        return stored

    def _load(self, where: str, value: int | str) -> list[Item]:
        with self._file.reading():
            rows = self._file.rows(
                f"""SELECT texts.text, key, meta, tokens, sentences, items.id
                FROM items JOIN texts ON texts.id = items.text WHERE {where} ORDER BY position""",
                value,
            )
            part_rows = self._file.rows(
                f"""SELECT item, kind, p.text, name, start, "end"
                FROM items JOIN item_parts p ON p.item = items.id
                WHERE {where} AND EXISTS (SELECT 1 FROM item_parts) ORDER BY items.position, p.position""",
                value,
            )
        parts = defaultdict(list)
        for number, *part in part_rows:
            parts[number].append(Part(*part))
        metadata = cache(unpack_map)
        return [
            Item(
                text,
                key,
                metadata(meta).copy() if meta else {},
                unpack_rows(tokens) if tokens else (),
                unpack(sentences) if sentences else (),
                tuple(parts[number]) if number in parts else (),
                number,
            )
            for text, key, meta, tokens, sentences, number in rows
        ]


def _flagged_for_losses(before: Answer, after: Answer) -> Answer:
    """Left as done, an answer that lost a span would pass for gold that has nothing there."""
    losses = ((kind, len(kind.get(before)) - len(kind.get(after))) for kind in KINDS if kind.identity)
    if not (lost := " and ".join(counted(number, kind.noun) for kind, number in losses if number)):
        return after
    note = f"{after.note}\nThe text was edited, and {lost} could not follow.".strip()
    return replace(after, status=Status.FLAGGED, note=note)
