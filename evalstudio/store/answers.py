"""Reading answers, and writing only the rows in which a new answer differs from the old."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from evalstudio.annotations.answers import NO_ANSWER, Answer, Status
from evalstudio.core.bulk import in_bulk
from evalstudio.core.datasets import Label, Layer, Role
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.core.sequences import difference
from evalstudio.store.cells import pack, pack_map, unpack_map
from evalstudio.store.file import Row
from evalstudio.store.items import Items
from evalstudio.store.parts import PARTS, AnswerPart, Ids

_REMEMBERED = 16
_SOME_ITEMS = "IN (SELECT value FROM json_each(?))"


class Answers(Items):
    def answer(self, dataset: str, layer: str, item_id: int) -> Answer:
        """A layer's answer to an item; `NO_ANSWER` if it has none, or if there is no such layer yet."""
        self._notice_others()
        key = (self._find_layer(self._dataset_id(dataset), layer), item_id)
        if key not in self._remembered:
            self._remember(key, self._load_answers(key[0], [item_id]).get(item_id, NO_ANSWER))
        return self._remembered[key]

    def answers(self, dataset: str, layer: str, item_ids: list[int] | None = None) -> dict[int, Answer]:
        """The answers that a layer has, to all items or to those given, by item id."""
        return self._load_answers(self._find_layer(self._dataset_id(dataset), layer), item_ids)

    def put_answer(
        self, dataset: str, layer: str, item_id: int, answer: Answer, description: str = "Edit an answer"
    ) -> None:
        """Replace a layer's answer to an item. A missing layer is made, as an annotator's."""
        self.put_answers(dataset, layer, {item_id: answer}, description)

    def put_answers(
        self, dataset: str, layer: str, answers: Mapping[int, Answer], description: str = "Edit answers"
    ) -> None:
        """Replace several answers, given by item id, in one step. New labels join the dataset's."""
        if not answers:
            return
        with self.step(description):
            owner = self._dataset_id(dataset)
            wanted = pack(list(answers))
            # The plus keeps SQLite from walking the whole dataset to find one item.
            present = self._value(
                f"SELECT count(*) FROM items WHERE +dataset = ? AND id {_SOME_ITEMS}", owner, wanted
            )
            if present != len(answers):
                raise ProjectError(f"An item that was answered is not in the dataset {dataset!r}.")
            number = self._find_layer(owner, layer) or self.add_layer(dataset, Layer(layer)).id
            self._before_changing(number, answers)
            rows: dict[int, int] = dict(
                self._rows(
                    f"SELECT item, id FROM answers WHERE layer = ? AND item {_SOME_ITEMS}", number, wanted
                )
            )
            old = {
                item: self._remembered[number, item] for item in rows if (number, item) in self._remembered
            }
            if unread := [item for item in rows if item not in old]:
                old |= self._load_answers(number, unread)
            reworded = [item for item, was in old.items() if was.texts and was.text != answers[item].text]
            if judged := self._judged_items(number, reworded):
                raise ProjectError(
                    f"The text of {layer} for the item {self.item(min(judged)).key!r} has been judged, so it "
                    "cannot change. Put the new text in another layer, or remove the judgments first."
                )
            self._write_answers(number, answers, old, rows, self._name_ids(dataset, owner))
            for key in [key for key in self._remembered if key[0] == number and key[1] in answers]:
                del self._remembered[key]
            if len(answers) == 1:
                ((item, answer),) = answers.items()
                self._remember((number, item), answer)

    def _judged_items(self, layer: int, items: Collection[int]) -> set[int]:
        """A judgment names a layer and not its text, so it would pass to whatever took that text's place."""
        if not items:
            return set()
        query = f"""SELECT item FROM answers CROSS JOIN judgments ON answer = answers.id
            WHERE item {_SOME_ITEMS} AND ? IN (first, second) AND NOT skipped
            UNION SELECT item FROM rivals WHERE item {_SOME_ITEMS} AND json_type(answer, ?) IS NOT NULL"""
        wanted = pack(list(items))
        return {item for (item,) in self._rows(query, wanted, layer, wanted, f'$.names."{layer}"')}

    def _before_changing(self, layer: int, items: Collection[int]) -> None:
        """One layer's answers to these items are about to be replaced."""

    def _forget(self) -> None:
        self._remembered: dict[tuple[int, int], Answer] = {}
        self._lengths: dict[int, int] = {}

    def _remember(self, key: tuple[int, int], answer: Answer) -> None:
        """Keep the answers in use, so that an edit to a long document need not read it again."""
        if len(self._remembered) >= _REMEMBERED:
            del self._remembered[next(iter(self._remembered))]
        self._remembered[key] = answer

    def _name_ids(self, dataset: str, owner: int) -> Ids:
        def label(name: str) -> int:
            if not self._find_label(owner, name):
                self.put_label(dataset, Label(name))
            return self._label_id(owner, name)

        def layer(name: str) -> int:
            # A judgment can be about a system whose texts we do not have.
            return self._find_layer(owner, name) or self.add_layer(dataset, Layer(name, Role.SYSTEM)).id

        return Ids(cache(label), cache(layer))

    def _write_answers(
        self,
        layer: int,
        answers: Mapping[int, Answer],
        old: Mapping[int, Answer],
        row_ids: Mapping[int, int],
        ids: Ids,
    ) -> None:
        added: dict[str, list[Row]] = defaultdict(list)
        items: dict[int, int] = {}
        for item, answer in answers.items():
            before = old.get(item, NO_ANSWER)
            if answer == before:
                continue
            if answer == NO_ANSWER:
                self._delete_answers("layer = ? AND item = ?", layer, item)
                continue
            if isinstance(answer.texts, str):
                raise InputError("An answer's texts would be read letter by letter", remedy="Write (text,).")
            values = (str(answer.status), answer.note, answer.seconds, pack_map(answer.meta))
            if (number := row_ids.get(item)) is None:
                number = next(self._ids)
                added["answers"].append((number, layer, item, *values))
            else:
                self._sql.execute(
                    "UPDATE answers SET status = ?, note = ?, seconds = ?, meta = ? WHERE id = ?",
                    (*values, number),
                )
            items[number] = item
            for part in PARTS:
                was, now = getattr(before, part.field), getattr(answer, part.field)
                if was is not now:
                    added[part.table] += self._replace_part(part, number, was, now, ids)
        self._check_extents([(items[row[1]], row[2], row[3]) for row in added.get("spans", ())])
        for table, rows in added.items():
            self._insert(table, rows)

    def _check_extents(self, extents: list[tuple[int, int, int]]) -> None:
        """Refuse a new span, given as its item, start and end, that does not lie in the item's text."""
        if not extents:
            return
        query = f"""SELECT items.id, length(texts.text) FROM items JOIN texts ON texts.id = items.text
            WHERE items.id {_SOME_ITEMS}"""
        lengths = self._lengths
        if unknown := {extent[0] for extent in extents} - lengths.keys():
            lengths.update(self._rows(query, pack(list(unknown))))
        for number, start, end in extents:
            if not 0 <= start <= end <= lengths[number]:
                item = self.item(number)
                lengths[number] = len(item.text)  # SQLite stops counting at a NUL.
                if not 0 <= start <= end <= len(item.text):
                    raise InputError(
                        f"The span from {start} to {end} does not fit the item {item.key!r}, "
                        f"which has {len(item.text):,} characters",
                        remedy="Offsets start at 0 and leave out the end.",
                    )

    def _replace_part(
        self, part: AnswerPart, answer: int, old: tuple[Any, ...], new: tuple[Any, ...], ids: Ids
    ) -> list[Row]:
        """Delete the rows that went, and return those to insert."""
        table = part.table
        if part.sorted_by == "position":
            if old == new:
                return []
            if old:
                self._sql.execute(f"DELETE FROM {table} WHERE answer = ?", (answer,))
            return [(None, answer, position, *row) for position, row in enumerate(part.encode(new, ids))]
        removed, added = difference(old, new) if old else ((), new)
        if removed:
            same = " AND ".join(f'"{column}" IS ?' for column in self._columns[table])
            self._sql.executemany(
                f"DELETE FROM {table} WHERE id = (SELECT id FROM {table} WHERE {same})",
                [(answer, *row) for row in part.encode(removed, ids)],
            )
        return [(None, answer, *row) for row in part.encode(added, ids)]

    @in_bulk()
    def _load_answers(self, layer: int, item_ids: list[int] | None) -> dict[int, Answer]:
        where, values = "a.layer = ?", list[object]([layer])
        if item_ids is not None:
            where, values = f"{where} AND a.item {_SOME_ITEMS}", [layer, pack(item_ids) or "[]"]
        with self._reading():
            names: dict[int | None, str] = dict(
                self._rows("SELECT id, name FROM labels UNION ALL SELECT id, name FROM layers")
            )
            rows = self._rows(
                f"SELECT item, status, note, seconds, meta FROM answers a WHERE {where}", *values
            )
            fetched = [
                (part, self._part_rows(part, where, values))
                for part in PARTS
                if rows and self._value(f"SELECT 1 FROM {part.table} LIMIT 1")
            ]
        names[None] = ""
        found: dict[int, dict[str, Any]] = defaultdict(dict)
        for part, part_rows in fetched:
            for item, group in groupby(part_rows, itemgetter(0)):
                fields = found[item]
                fields[part.field] = part.decode([row[1:] for row in group], names, fields.get(part.field))
        statuses = {status.value: status for status in Status}
        return {
            item: Answer(
                statuses[status],
                note=note,
                seconds=seconds,
                meta=unpack_map(meta) if meta else NO_ANSWER.meta,
                **found.get(item, {}),
            )
            for item, status, note, seconds, meta in rows
        }

    def _part_rows(self, part: AnswerPart, where: str, values: list[object]) -> list[Row]:
        columns = ", ".join(f'p."{name}"' for name in self._columns[part.table][1:] if name != "position")
        return self._rows(
            f"""SELECT a.item, {columns} FROM answers a CROSS JOIN {part.table} p ON p.answer = a.id
            WHERE {where} ORDER BY a.item, p.{part.sorted_by}, p.id""",
            *values,
        )
