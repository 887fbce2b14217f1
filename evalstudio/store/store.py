"""The project file as a whole."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from evalstudio.annotations.answers import NO_ANSWER, Status
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.core.bulk import in_bulk
from evalstudio.core.datasets import Role
from evalstudio.core.errors import ProjectError, SaveError
from evalstudio.core.items import Item
from evalstudio.core.results import counted
from evalstudio.core.text.rewording import Rewording
from evalstudio.store.cells import pack, pack_map
from evalstudio.store.datasets import check_name
from evalstudio.store.replica import Replica
from evalstudio.store.settled import Settled
from evalstudio.store.shares import follow_item

_KEYS_AT_ONCE = 900


class _Overtaken(Exception):
    """Another program wrote between two of our reads."""


class Store(Settled):
    """Datasets, items, layers and answers on disk. Every edit is committed before its method returns."""

    @in_bulk()
    def corpus(self, dataset: str, layers: Sequence[str] | None = None) -> Corpus:
        """A dataset as it stood at one moment, with all its layers or with those named."""
        # One long transaction would lock the window's edits out, and a copy is seldom needed.
        with suppress(_Overtaken):
            return self._corpus(dataset, layers)
        with self._explained(ProjectError, "cannot be read"), self._frozen():
            return self._corpus(dataset, layers)

    def _corpus(self, dataset: str, layers: Sequence[str] | None) -> Corpus:
        with self._reading():
            version, known = self._value("PRAGMA data_version"), self.layers(dataset)
            if layers is not None:
                by_id = {layer.id: layer for layer in known}
                known = [by_id[self._layer_id(dataset, name)] for name in layers]
            scheme = self.labels(dataset), self.attributes(dataset), self.dataset(dataset).settings

        def check() -> None:
            if self._value("PRAGMA data_version") != version:
                raise _Overtaken

        items = self.items(dataset)
        check()
        columns, undecided = [], {}
        for layer in known:
            answers = dict.fromkeys((item.id for item in items), NO_ANSWER)
            answers |= self._load_answers(layer.id, None)
            if waiting := Replica(self).awaiting_choice(layer.id, answers):
                undecided[layer.name] = waiting
            check()
            columns.append(LayerAnswers(layer, list(answers.values())))
        return Corpus(items, columns, *scheme, undecided=undecided)

    def replace_item(self, item_id: int, item: Item) -> Item:
        """Change an item, and return it as stored.

        A stored text never changes: with another text, or other parts, a new item takes the old one's
        place, and every layer's answer moves to it with its offsets adjusted. A person's answer that
        loses a span is flagged.
        """
        with self.step("Edit an item"):
            old = self.item(item_id)
            ((owner, position, dataset),) = self._rows(
                """SELECT dataset, items.position, name FROM items
                JOIN datasets ON datasets.id = dataset WHERE items.id = ?""",
                item_id,
            )
            item = replace(item, key=item.key or old.key)
            taken = "SELECT 1 FROM items WHERE dataset = ? AND key = ? AND id != ?"
            check_name("item", item.key, self._value(taken, owner, item.key, item_id))
            if (item.text, item.parts) == (old.text, old.parts):
                if (item.key, item.meta) != (old.key, old.meta):
                    self._sql.execute(
                        "UPDATE items SET key = ?, meta = ? WHERE id = ?",
                        (item.key, pack_map(item.meta), item_id),
                    )
                return self.item(item_id)
            layers = self.layers(dataset)
            answers = {layer.name: self.answer(dataset, layer.name, item_id) for layer in layers}
            if any(answer.words for answer in answers.values()):
                raise ProjectError(
                    f"The text of {old.key!r} belongs to a treebank. Correct the file and import it again."
                )
            if any(Replica(self).awaiting_choice(one.id, {item_id: answers[one.name]}) for one in layers):
                raise ProjectError(
                    f"A merge left several versions of an answer to {old.key!r}. Choose one, then edit it."
                )
            if item.text != old.text and item.tokens == old.tokens:
                item = replace(item, tokens=(), sentences=())
            self._delete_items("id = ?", item_id)
            (stored,) = self._insert_items(owner, position, [replace(item, id=0)])
            follow_item(self, item_id, stored.id)
            # An answer that was taken back must stay so when an older copy is merged.
            self._sql.execute(
                """INSERT INTO versions (layer, item, clock) SELECT layer, ?, clock FROM versions
                WHERE item = ? AND layer IN (SELECT value FROM json_each(?))""",
                (stored.id, item_id, pack([one.id for one in layers if answers[one.name] == NO_ANSWER])),
            )
            rewording = Rewording(old.text, item.text)
            people = {layer.name for layer in layers if layer.role is not Role.SYSTEM}
            for layer, answer in answers.items():
                moved = rewording.answer(answer)
                if layer in people and (lost := len(answer.spans) - len(moved.spans)):
                    # Left as done, it would pass for gold that has nothing there.
                    said = f"The text was edited, and {counted(lost, 'span')} could not follow."
                    moved = replace(moved, status=Status.FLAGGED, note=f"{moved.note}\n{said}".strip())
                self.put_answer(dataset, layer, stored.id, moved)
            return stored

    def kept_counts(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        """The counts kept under any of these keys."""
        keys = list(keys)
        found: dict[bytes, bytes] = {}
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            some = keys[start : start + _KEYS_AT_ONCE]
            found.update(
                self._rows(f"SELECT * FROM kept_counts WHERE key IN ({','.join('?' * len(some))})", *some)
            )
        return found

    def keep_counts(self, counts: Mapping[bytes, bytes]) -> None:
        """Keep counts that were slow to make. They can be made again, so a failure to save is no error."""
        if counts:
            with suppress(SaveError), self._writing():
                self._sql.executemany("REPLACE INTO kept_counts VALUES (?, ?)", sorted(counts.items()))
                self._stamp("counted")
