"""Layers' answers, with those in use kept at hand."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from evalstudio.annotations.answers import KINDS, NO_ANSWER, Answer, Status
from evalstudio.annotations.kind import Kind, Target
from evalstudio.core.bulk import in_bulk
from evalstudio.core.datasets import Label, Layer, Role
from evalstudio.store import rows, schema
from evalstudio.store.answer_reading import AnswerReader, names_by_id
from evalstudio.store.answer_writing import AnswerWriter
from evalstudio.store.cells import pack, unpack_map
from evalstudio.store.part import StorePart

if TYPE_CHECKING:
    from evalstudio.store.store import Store

_REMEMBERED = 16


class Answers(StorePart):
    def __init__(self, store: "Store") -> None:
        super().__init__(store)
        self._remembered: dict[tuple[int, int], Answer] = {}
        """By layer and item, the answers in use, so that an edit to a long text need not read it again."""
        self.text_lengths: dict[int, int] = {}
        """By item, as far as spans have been checked against them."""

    def forget(self) -> None:
        self._remembered, self.text_lengths = {}, {}

    def forget_some(self, keys: Iterable[tuple[int, int]]) -> None:
        """Those with these ids of layer and item."""
        for key in self._remembered.keys() & keys if self._remembered else ():
            del self._remembered[key]

    def follow_undo(self, tables: Collection[str]) -> None:
        """Make the same changes to the answers in use as an undo has just made to rows of these tables."""
        remembered, recording = self._remembered, self._store.recording
        kinds = [kind for kind in KINDS if kind.table in tables and kind.order and not kind.within]
        self.forget()
        if set(tables) != {"answers", *(kind.table for kind in kinds)}:
            return
        query = f"""SELECT id, now.layer, now.item, now.status, now.note, now.seconds, now.meta
            FROM {recording.images("answers")} JOIN answers now USING (id) LIMIT {_REMEMBERED}"""
        for row, layer, item, status, note, seconds, meta in self._file.rows(query):
            if answer := remembered.get((layer, item)):
                now: dict[str, Any] = {"status": Status(status), "note": note, "seconds": seconds}
                for kind in kinds:
                    sides = recording.rows_now(kind.table), recording.images(kind.table)
                    came, went = (self._decoded(kind, side, row) for side in sides)
                    now[kind.name] = kind.changed(kind.get(answer), came, went)
                self.remember((layer, item), replace(answer, **now, meta=unpack_map(meta) if meta else {}))

    def _decoded(self, kind: Kind[Any], source: str, answer: int) -> list[Any]:
        columns = ", ".join(f'"{schema.column_name(column)}"' for column in kind.columns)
        cells = self._file.rows(f"SELECT {columns} FROM {source} WHERE answer = ?", answer)
        return list(rows.decode(kind, zip(*cells, strict=True), names_by_id(self._file))) if cells else []

    def get(self, dataset: str, layer: str, item_id: int) -> Answer:
        """A layer's answer to an item; `NO_ANSWER` if it has none, or if there is no such layer yet."""
        self._store.notices.notice_others()
        key = (self._store.layers.find(dataset, layer), item_id)
        if key not in self._remembered:
            self.remember(key, self.load(key[0], [item_id]).get(item_id, NO_ANSWER))
        return self._remembered[key]

    def all(self, dataset: str, layer: str, item_ids: list[int] | None = None) -> dict[int, Answer]:
        """The answers that a layer has, to all items or to those given, by item id."""
        return self.load(self._store.layers.find(dataset, layer), item_ids)

    def texts(self, dataset: str, layer: str) -> dict[int, str]:
        """By item id, the text of each answer that has one. Far quicker than reading the answers."""
        query = """SELECT item, text FROM answers JOIN answer_texts ON answer = answers.id
            WHERE layer = ? AND position = 0 ORDER BY item"""
        return dict(self._file.rows(query, self._store.layers.find(dataset, layer)))

    def statuses(self, dataset: str, layer: str) -> dict[int, Status]:
        """By item id, for the items that the layer has answered."""
        number, known = self._store.layers.find(dataset, layer), {status.value: status for status in Status}
        query = "SELECT item, status FROM answers WHERE layer = ?"
        return {item: known[status] for item, status in self._file.rows(query, number)}

    def status_counts(self, dataset: str, layer: str) -> dict[Status, int]:
        """How many of the dataset's items have each status in `layer`."""
        # GROUP BY would sort the layer first.
        each = ", ".join(f"count(*) FILTER (WHERE status = '{status.value}')" for status in Status)
        query = f"SELECT {each} FROM answers WHERE layer = ?"
        (stored,) = self._file.rows(query, self._store.layers.find(dataset, layer))
        counts = dict(zip(Status, stored, strict=True))
        counts[Status.NOT_STARTED] += self._store.items.count(dataset) - sum(stored)
        return counts

    def put(
        self, dataset: str, layer: str, item_id: int, answer: Answer, description: str = "Edit an answer"
    ) -> None:
        """Replace a layer's answer to an item. A missing layer is made, as an annotator's."""
        self.put_many(dataset, layer, {item_id: answer}, description)

    def put_many(
        self, dataset: str, layer: str, answers: Mapping[int, Answer], description: str = "Edit answers"
    ) -> None:
        """Replace several answers, given by item id, in one step. New labels join the dataset's."""
        if answers:
            self.put_layers(dataset, [(layer, answers)], description)

    def put_layers(
        self, dataset: str, layers: Iterable[tuple[str, Mapping[int, Answer]]], description: str
    ) -> None:
        """As `put_many` for each layer, but far quicker where there are many small ones. None comes twice."""
        with self._store.step(description), self._store.recording.adding(), in_bulk():
            writer = AnswerWriter(self._store, dataset)
            for layer, answers in layers:
                writer.put(layer, answers)
            writer.flush()

    def rewrite(self, dataset: str, which: str, edit: Callable[[Answer], Answer], *values: object) -> None:
        """Carry a change of the scheme into the answers whose ids a query gives, as nobody's edit."""
        query = f"""SELECT layer, item, id FROM answers WHERE id IN ({which})
            AND +layer IN (SELECT id FROM layers WHERE dataset = ?) ORDER BY layer"""
        chosen = self._file.rows(query, *values, self._store.datasets.id(dataset))
        for layer, group in groupby(chosen, itemgetter(0)):
            row_ids = {item: row for _, item, row in group}
            old = self.load(layer, list(row_ids))
            edits = [(row_ids[item], item, was, edit(was)) for item, was in old.items()]
            AnswerWriter(self._store, dataset).write_annotations(edits)
        self.forget()

    def delete(self, where: str, *values: object) -> None:
        for kind in KINDS:
            chosen = f"answer IN (SELECT id FROM answers WHERE {where})"
            self._file.run(f"DELETE FROM {kind.table} WHERE {chosen}", *values)
        for table in ("answers", "rivals"):
            self._file.run(f"DELETE FROM {table} WHERE {where}", *values)

    def judged_items(self, layer: int, items: Collection[int]) -> set[int]:
        """Those at which something is said of the layer's text, which would pass to its replacement."""
        if not items:
            return set()
        queries = [
            f"""SELECT item FROM answers CROSS JOIN {kind.table} ON answer = answers.id
            WHERE item IN (SELECT value FROM json_each(?1))
            AND {column} = ?2 AND NOT {kind.void_if or "false"}"""
            for kind, column in schema.referring(Target.OUTPUT)
        ]
        queries += [
            """SELECT item FROM rivals WHERE item IN (SELECT value FROM json_each(?1))
            AND json_type(answer, ?3) NOT NULL"""
        ]
        judged = self._file.rows(" UNION ".join(queries), pack(list(items)), layer, f'$.names."{layer}"')
        return {item for (item,) in judged}

    def ids(self, dataset: str) -> rows.Ids:
        """Adds the labels and layers that the dataset lacks: a judged system's texts may be absent."""
        store = self._store

        @cache
        def id_of(target: Target, name: str) -> int:
            if target is Target.OUTPUT:
                return (
                    store.layers.find(dataset, name) or store.layers.add(dataset, Layer(name, Role.SYSTEM)).id
                )
            if not store.labels.find(dataset, name, target):
                store.labels.put(dataset, Label(name, kind=target.value))
            return store.labels.find(dataset, name, target)

        return id_of

    def recall(self, layer: int, items: Sequence[int]) -> dict[int, Answer]:
        """For each of these items, from memory where possible."""
        known = {item: self._remembered[layer, item] for item in items if (layer, item) in self._remembered}
        unread = [item for item in items if item not in known]
        return dict.fromkeys(unread, NO_ANSWER) | (self.load(layer, unread) if unread else {}) | known

    def load(self, layer: int, item_ids: list[int] | None = None) -> dict[int, Answer]:
        return AnswerReader(self._file).read(layer, item_ids)

    def remember(self, key: tuple[int, int], answer: Answer) -> None:
        if len(self._remembered) >= _REMEMBERED:
            del self._remembered[next(iter(self._remembered))]
        self._remembered[key] = answer
