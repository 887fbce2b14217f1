"""A dataset's fields, and renamings that reach every layer and all work that is merged later."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from evalstudio.annotations.answers import KINDS
from evalstudio.annotations.attribute_decisions import ATTRIBUTE_DECISIONS
from evalstudio.annotations.chains import CHAIN_TYPE, CHAINS
from evalstudio.annotations.edits import Respelling, respelt
from evalstudio.annotations.kind import Kind
from evalstudio.annotations.model_verdicts import MODEL_VERDICTS
from evalstudio.annotations.reviews import REVIEWS
from evalstudio.core.datasets import Field, FieldType, Subject
from evalstudio.store.cells import pack, pack_details, pack_map, unpack, unpack_details, unpack_map
from evalstudio.store.part import StorePart, check_name
from evalstudio.store.recording import TOUCHED_ANSWERS


def _values_in(kind: Kind[Any]) -> str:
    """A query for the answer, field and value of each value that a kind holds."""
    if kind is CHAINS:
        return f"SELECT answer, '{CHAIN_TYPE}' AS field, type AS value FROM {kind.table}"
    if kind is MODEL_VERDICTS:
        return f"""SELECT answer, question AS field, coalesce(given.value, '') AS value
            FROM {kind.table} v LEFT JOIN json_each(v.answers) given WHERE question != ''"""
    if any(column.name == "attributes" for column in kind.columns):
        return f"""SELECT answer, json_extract(pair.value, '$[0]') AS field,
            json_extract(pair.value, '$[1]') AS value
            FROM {kind.table}, json_each(attributes) pair WHERE attributes IS NOT NULL"""
    return f"SELECT answer, field, value FROM {kind.table}"


_VALUES = " UNION ALL ".join(_values_in(kind) for kind in KINDS if kind.respell)
_GIVEN = " UNION ALL ".join(
    _values_in(k) for k in KINDS if k.respell and k not in (ATTRIBUTE_DECISIONS, REVIEWS, MODEL_VERDICTS)
)
"""Without the decisions, reviews and models' verdicts, which only mention values."""
_RENAMED_IN = "SELECT name FROM datasets WHERE id IN (SELECT dataset FROM field_renamings WHERE new != '')"


class Fields(StorePart):
    def all(self, dataset: str) -> list[Field]:
        """A dataset's fields, whatever they are about."""
        query = "SELECT name, choices, key, subject, details FROM fields WHERE dataset = ? ORDER BY position"
        stored = [
            Field(name, unpack(choices), key, Subject(subject), **unpack_details(details))
            for name, choices, key, subject, details in self._file.rows(
                query, self._store.datasets.id(dataset)
            )
        ]
        return [replace(field, type=FieldType(field.type)) for field in stored]

    def on_spans(self, dataset: str) -> list[Field]:
        """A dataset's fields about spans."""
        return [field for field in self.all(dataset) if field.subject is Subject.SPAN]

    def put(self, dataset: str, fields: Sequence[Field]) -> None:
        """Replace the fields that the dataset asks for. Values already given stay."""
        with self._store.step("Change the fields"):
            if list(fields) == self.all(dataset):
                return
            owner = self._store.datasets.id(dataset)
            self._store.shares.check_unlocked(owner)
            self._store.tombstones.add("fields", owner)
            self._file.run("DELETE FROM fields WHERE dataset = ?", owner)
            for position, new in enumerate(fields):
                check_name("field", new.name, any(old.name == new.name for old in fields[:position]))
                details = pack_details(
                    replace(new, type=FieldType(new.type)), ("name", "values", "key", "subject")
                )
                cells = (new.name, pack(new.values), new.key, Subject(new.subject), details)
                self._store.history.insert("fields", [(None, owner, position, *cells)])

    def value_counts(self, dataset: str, name: str) -> Counter[str]:
        """How often, in all layers, each value of a field is given."""
        query = f"""SELECT value, count(*) FROM ({_GIVEN}) CROSS JOIN answers ON answers.id = answer
            WHERE field = ? AND +layer IN (SELECT id FROM layers WHERE dataset = ?) GROUP BY 1"""
        return Counter(dict(self._file.rows(query, name, self._store.datasets.id(dataset))))

    def rename(self, dataset: str, old: str, new: str, values: Mapping[str, str]) -> None:
        """Give a field and some of its values new names in every answer. An empty name drops the value."""

        def respell(name: str, value: str) -> tuple[str, str]:
            return (new, values.get(value, value)) if name == old else (name, value)

        with self._store.step(f"Change the field {old}"):
            owner = self._store.datasets.id(dataset)
            self._store.shares.check_unlocked(owner)
            using = f"SELECT answer FROM ({_VALUES}) WHERE field = ?"
            self._store.answers.rewrite(dataset, using, partial(respelt, respell=respell), old)
            self._file.insert("field_renamings", [(None, owner, old, new, pack_map(values))])

    def rename_in_arrivals(self) -> None:
        """Work that a merging step has written may have left before a renaming."""
        for (dataset,) in self._file.rows(_RENAMED_IN):
            rename = partial(respelt, respell=self._present_names(dataset))
            self._store.answers.rewrite(dataset, TOUCHED_ANSWERS, rename)

    def removed_values_in_arrivals(self) -> list[tuple[str, str, str]]:
        """The dataset, field and value of each that a merging step has written and that was removed here."""
        removed = []
        for (dataset,) in self._file.rows(_RENAMED_IN):
            given = f"""SELECT DISTINCT field, value FROM ({_GIVEN}) WHERE answer IN ({TOUCHED_ANSWERS}
                AND layer IN (SELECT id FROM layers WHERE dataset = ?)) ORDER BY 1, 2"""
            respell = self._present_names(dataset)
            for field, value in self._file.rows(given, self._store.datasets.id(dataset)):
                name, heir = respell(field, value)
                removed += [(dataset, name, value)] * bool(value and not heir)
        return list(dict.fromkeys(removed))

    def was_removed(self, dataset: str, name: str) -> bool:
        query = "SELECT 1 FROM field_renamings WHERE dataset = ? AND old = ? AND new = ''"
        return bool(self._file.value(query, self._store.datasets.id(dataset), name))

    def heirs(self, dataset: str) -> set[str]:
        """The names that fields have been renamed to, or merged into."""
        query = "SELECT new FROM field_renamings WHERE dataset = ? AND new != old"
        return {name for (name,) in self._file.rows(query, self._store.datasets.id(dataset))}

    def as_named_here(self, dataset: str, field: Field) -> Field:
        """Another copy's field, with the renamings that were made here since."""
        respell = self._present_names(dataset)
        values = (respell(field.name, value)[1] for value in field.values)
        return replace(
            field, name=respell(field.name, "")[0], values=tuple(dict.fromkeys(filter(None, values)))
        )

    def _present_names(self, dataset: str) -> Respelling:
        """A renaming counts unless its old name is offered again."""
        query = "SELECT old, new, choices FROM field_renamings WHERE dataset = ? AND new != '' ORDER BY id"
        rows = self._file.rows(query, self._store.datasets.id(dataset))
        renamings = [(old, new, unpack_map(values)) for old, new, values in rows]
        offered = {field.name: field.values for field in self.all(dataset)}
        offered[CHAIN_TYPE] = tuple(label.name for label in self._store.labels.all(dataset))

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
