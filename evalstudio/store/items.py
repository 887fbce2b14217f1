"""A dataset's items and their texts."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from evalstudio.annotations.answers import Status
from evalstudio.core.errors import ProjectError
from evalstudio.core.items import Item, Part, with_keys
from evalstudio.store.attributes import Attributes
from evalstudio.store.cells import pack, pack_map, unpack, unpack_map, unpack_rows

_PREVIEW = 160


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.casefold())


class Items(Attributes):
    def items(self, dataset: str) -> list[Item]:
        return self._load_items("items.dataset = ?", self._dataset_id(dataset))

    def item(self, item_id: int) -> Item:
        if found := self._load_items("items.id = ?", item_id):
            return found[0]
        raise ProjectError("That item is no longer in the project.")

    def item_count(self, dataset: str) -> int:
        return int(self._value("SELECT count(*) FROM items WHERE dataset = ?", self._dataset_id(dataset)))

    def item_ids(self, dataset: str, search: str = "") -> list[int]:
        """In order; with `search`, those of the items whose key or text holds it."""
        owner, order = self._dataset_id(dataset), "WHERE dataset = ? ORDER BY position"
        if not (wanted := _folded(search)):
            return [number for (number,) in self._rows(f"SELECT id FROM items {order}", owner)]
        query = f"SELECT items.id, key, texts.text FROM items JOIN texts ON texts.id = items.text {order}"
        rows = self._rows(query, owner)
        return [number for number, key, text in rows if wanted in _folded(text) or wanted in _folded(key)]

    def statuses(self, dataset: str, layer: str) -> dict[int, Status]:
        """By item id, for the items that the layer has answered."""
        number, known = self._find_layer(self._dataset_id(dataset), layer), {s.value: s for s in Status}
        rows = self._rows("SELECT item, status FROM answers WHERE layer = ?", number)
        return {item: known[status] for item, status in rows}

    def previews(self, item_ids: Sequence[int]) -> dict[int, tuple[str, str]]:
        """The key of each of these items, and the start of its text."""
        query = """SELECT items.id, key, substr(texts.text, 1, ?) FROM items
            JOIN texts ON texts.id = items.text WHERE items.id IN (SELECT value FROM json_each(?))"""
        rows = self._rows(query, _PREVIEW, pack(list(item_ids)) or "[]")
        return {number: (key, text) for number, key, text in rows}

    def status_counts(self, dataset: str, layer: str) -> dict[Status, int]:
        """How many of the dataset's items have each status in `layer`."""
        number = self._find_layer(self._dataset_id(dataset), layer)
        found: dict[str, int] = dict(
            self._rows("SELECT status, count(*) FROM answers WHERE layer = ? GROUP BY 1", number)
        )
        counts = {status: found.get(status.value, 0) for status in Status}
        counts[Status.NOT_STARTED] += self.item_count(dataset) - sum(found.values())
        return counts

    def add_items(self, dataset: str, items: Iterable[Item]) -> list[Item]:
        """Append items, and return them with their ids and unique keys.

        An item taken from another dataset of this project shares its text with the original.
        """
        with self.step("Add items"):
            owner = self._dataset_id(dataset)
            taken = {key for (key,) in self._rows("SELECT key FROM items WHERE dataset = ?", owner)}
            return self._insert_items(owner, self._next_position("items", owner), with_keys(items, taken))

    def remove_items(self, item_ids: Iterable[int]) -> None:
        """Remove items, with every layer's answers to them."""
        with self.step("Remove items"):
            self._delete_items("id IN (SELECT value FROM json_each(?))", pack(list(item_ids)) or "[]")

    def _insert_items(self, dataset: int, first_position: int, items: Sequence[Item]) -> list[Item]:
        stored, texts, rows, parts = [], [], [], []
        for position, item in enumerate(items, first_position):
            number = self._free_id("items", item.id)
            text = (item.text, pack(item.tokens), pack(item.sentences))
            text_id = item.id and self._value(
                """SELECT texts.id FROM items JOIN texts ON texts.id = items.text
                WHERE items.id = ? AND (texts.text, tokens, sentences) IS (?, ?, ?)""",
                item.id,
                *text,
            )
            if not text_id:
                text_id = next(self._ids)
                texts.append((text_id, *text))
            rows.append((number, dataset, position, item.key, text_id, pack_map(item.meta)))
            parts += [
                (None, number, index, part.kind, part.text, part.name, part.start, part.end)
                for index, part in enumerate(item.parts)
            ]
            stored.append(replace(item, id=number))
        self._insert("texts", texts)
        self._insert("items", rows)
        self._insert("item_parts", parts)
        return stored

    def _load_items(self, where: str, value: int) -> list[Item]:
        with self._reading():
            rows = self._rows(
                f"""SELECT texts.text, key, meta, tokens, sentences, items.id
                FROM items JOIN texts ON texts.id = items.text WHERE {where} ORDER BY position""",
                value,
            )
            part_rows = self._rows(
                f"""SELECT item, kind, p.text, name, start, "end" FROM items
                JOIN item_parts p ON p.item = items.id WHERE {where} ORDER BY items.position, p.position""",
                value,
            )
        parts = defaultdict(list)
        for number, *part in part_rows:
            parts[number].append(Part(*part))
        return [
            Item(
                text,
                key,
                unpack_map(meta),
                unpack_rows(tokens),
                unpack(sentences),
                tuple(parts.get(number, ())),
                number,
            )
            for text, key, meta, tokens, sentences, number in rows
        ]
