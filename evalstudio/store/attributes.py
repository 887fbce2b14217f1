"""A dataset's span attributes, and renamings that reach every layer and all work that is merged later."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from evalstudio.core.changes import Change
from evalstudio.core.datasets import Attribute
from evalstudio.store.cells import pack, unpack, unpack_rows
from evalstudio.store.datasets import check_name
from evalstudio.store.labels import SPAN_TABLES, Labels
from evalstudio.store.versions import RENAMED

Respelling = Callable[[str, str], tuple[str, str]]
"""From an attribute's name and value to new ones. An empty value takes it off the span."""

_IN_DATASET = "answer IN (SELECT a.id FROM answers a JOIN layers ON layers.id = a.layer WHERE dataset = ?)"


class Attributes(Labels):
    def attributes(self, dataset: str) -> list[Attribute]:
        query = "SELECT name, choices, key FROM attributes WHERE dataset = ? ORDER BY position"
        rows = self._rows(query, self._dataset_id(dataset))
        return [Attribute(name, unpack(choices), key) for name, choices, key in rows]

    def put_attributes(self, dataset: str, attributes: Sequence[Attribute]) -> None:
        """Replace the attributes that the dataset offers. Values already on spans stay."""
        with self.step("Change the attributes"):
            if list(attributes) == self.attributes(dataset):
                return
            owner = self._dataset_id(dataset)
            self._sql.execute("DELETE FROM attributes WHERE dataset = ?", (owner,))
            for position, new in enumerate(attributes):
                check_name("attribute", new.name, any(old.name == new.name for old in attributes[:position]))
                self._insert("attributes", [(None, owner, position, new.name, pack(new.values), new.key)])

    def attribute_values(self, dataset: str, name: str) -> Counter[str]:
        """How many spans, in all layers, have each value of an attribute."""
        query = (
            f"SELECT attributes, count(*) FROM spans WHERE attributes NOT NULL AND {_IN_DATASET} GROUP BY 1"
        )
        counts = Counter[str]()
        for cell, spans in self._rows(query, self._dataset_id(dataset)):
            counts.update({value: spans for attribute, value in unpack_rows(cell) if attribute == name})
        return counts

    def respell_attribute(self, dataset: str, old: str, new: str, values: Mapping[str, str]) -> None:
        """Give an attribute and some of its values new names on every span. An empty one takes it off."""
        with self.step(f"Change the attribute {old}"):
            owner = self._dataset_id(dataset)
            self._respell(
                owner, lambda name, value: (new, values.get(value, value)) if name == old else (name, value)
            )
            # Touching the attributes makes this a change of structure, as its undoing will be.
            self._sql.execute("UPDATE attributes SET key = key WHERE dataset = ?", (owner,))
            if new:
                step = self._value("SELECT side / 2 FROM recording")
                renamings = [*self._renamings(owner), (step, old, new, dict(values))]
                self.set_property(f"renamings in {owner}", json.dumps(renamings))

    def as_named_here(self, dataset: str, attribute: Attribute) -> Attribute:
        """Another copy's attribute, with the renamings that were made here since."""
        respell = self._present_spelling(dataset)
        values = (respell(attribute.name, value)[1] for value in attribute.values)
        name = respell(attribute.name, "")[0]
        return replace(attribute, name=name, values=tuple(dict.fromkeys(filter(None, values))))

    def _renamings(self, dataset: int) -> list[tuple[int, str, str, dict[str, str]]]:
        """Each with the number of its step, since undo leaves properties alone."""
        return list(map(tuple, json.loads(self.get_property(f"renamings in {dataset}") or "[]")))

    def _present_spelling(self, dataset: str) -> Respelling:
        """A renaming counts while its step is not undone, and its old name is not offered again."""
        renamings = [
            (old, new, values)
            for step, old, new, values in self._renamings(self._dataset_id(dataset))
            if self._value("SELECT 1 FROM steps WHERE id = ? AND NOT undone", step)
        ]
        offered = {attribute.name: attribute.values for attribute in self.attributes(dataset)}

        def respell(name: str, value: str) -> tuple[str, str]:
            changes = []
            for old, new, values in renamings:
                if name == old:
                    name = old if old in offered else new
                    changes.append(values)
            for values in changes:
                value = value if value in offered.get(name, ()) else values.get(value, value)
            return name, value

        return respell

    def _respell(self, dataset: int, respell: Respelling, side: int | None = None) -> None:
        """Every span of the dataset, or with `side` those that the step recorded under it has written."""

        @cache
        def respelt(cell: str) -> str | None:
            old = unpack_rows(cell)
            new = [respell(*pair) for pair in old]
            kept = dict(pair for pair in new if all(pair) or pair in old)
            return cell if new == list(old) else pack(sorted(kept.items()))

        for table in SPAN_TABLES:
            query = f"SELECT id, attributes FROM {table} WHERE attributes NOT NULL AND {_IN_DATASET}"
            if side is not None:
                query += f" AND id IN (SELECT row FROM step_rows WHERE side = {side} AND tbl = '{table}')"
            changed = [
                (respelt(cell), row) for row, cell in self._rows(query, dataset) if respelt(cell) != cell
            ]
            self._sql.executemany(f"UPDATE {table} SET attributes = ? WHERE id = ?", changed)
        self._forget()

    def _finish(self, description: str, merging: bool) -> Change:
        ((side, structure),) = self._rows("SELECT side, structure FROM recording")
        if merging:
            for dataset in self.datasets():
                if self._renamings(dataset.id):
                    self._respell(dataset.id, self._present_spelling(dataset.name), side)
        elif structure and self._value("SELECT 1 FROM step_rows WHERE side = ? AND tbl = 'attributes'", side):
            # As with a label, a renaming must not clash with the work that comes back.
            cell = f"c{self._columns['spans'].index('attributes')}"
            respelt = " UNION ".join(
                f"""SELECT answer FROM step_rows JOIN {table} ON {table}.id = row
                WHERE side = ? AND tbl = '{table}' AND existed AND {cell} IS NOT attributes"""
                for table in SPAN_TABLES
            )
            chosen = f"(layer, item) IN (SELECT layer, item FROM answers WHERE id IN ({respelt}))"
            self._count_edit(RENAMED, chosen, side, side)
        return super()._finish(description, merging)
