"""Datasets and their layers."""

from dataclasses import replace

from evalstudio.core.datasets import SHUFFLED, Dataset, Layer, Role
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.store import schema
from evalstudio.store.cells import pack_map, unpack_map
from evalstudio.store.history import History
from evalstudio.store.ids import named_id


def check_name(noun: str, name: str, taken: object) -> None:
    if not name.strip():
        raise InputError(f"The {noun} needs a name")
    if taken:
        raise InputError(f"The {noun} name {name!r} is taken", remedy="Choose another.")


class Datasets(History):
    def datasets(self) -> list[Dataset]:
        rows = self._rows("SELECT name, task, settings, guidelines, id FROM datasets ORDER BY position, id")
        return [
            Dataset(name, task, unpack_map(settings), guidelines, number)
            for name, task, settings, guidelines, number in rows
        ]

    def dataset(self, name: str) -> Dataset:
        number = self._dataset_id(name)
        return next(dataset for dataset in self.datasets() if dataset.id == number)

    def add_dataset(self, dataset: Dataset) -> Dataset:
        with self.step(f"Add the dataset {dataset.name}"):
            check_name("dataset", dataset.name, self._find_dataset(dataset.name))
            number = self._free_id("datasets", dataset.id)
            position = self._value("SELECT coalesce(max(position) + 1, 0) FROM datasets")
            settings = pack_map(dataset.settings)
            self._insert(
                "datasets", [(number, position, dataset.name, dataset.task, settings, dataset.guidelines)]
            )
        return replace(dataset, id=number)

    def update_dataset(self, name: str, dataset: Dataset) -> None:
        """Change a dataset's name, settings or guidelines. Its task stays."""
        with self.step(f"Change the dataset {name}"):
            old = self.dataset(name)
            if replace(dataset, task=old.task) != old:
                check_name("dataset", dataset.name, dataset.name != name and self._find_dataset(dataset.name))
                self._sql.execute(
                    "UPDATE datasets SET name = ?, settings = ?, guidelines = ? WHERE id = ?",
                    (dataset.name, pack_map(dataset.settings), dataset.guidelines, old.id),
                )

    def remove_dataset(self, name: str) -> None:
        with self.step(f"Remove the dataset {name}"):
            number = self._dataset_id(name)
            self._delete_items("dataset = ?", number)
            for table in ("layers", "labels", "attributes"):
                self._sql.execute(f"DELETE FROM {table} WHERE dataset = ?", (number,))
            self._sql.execute("DELETE FROM datasets WHERE id = ?", (number,))

    def layers(self, dataset: str) -> list[Layer]:
        query = "SELECT name, role, meta, id FROM layers WHERE dataset = ? ORDER BY position, id"
        return [
            Layer(name, Role(role), unpack_map(meta), number)
            for name, role, meta, number in self._rows(query, self._dataset_id(dataset))
        ]

    def add_layer(self, dataset: str, layer: Layer) -> Layer:
        """Add an empty layer, an annotator's unless its role says otherwise."""
        role = Role(layer.role or Role.ANNOTATOR)
        with self.step(f"Add the layer {layer.name}"):
            owner = self._dataset_id(dataset)
            check_name("layer", layer.name, self._find_layer(owner, layer.name))
            if role is Role.SYSTEM and SHUFFLED in self.dataset(dataset).settings:
                raise ProjectError(
                    f"This hand-out hides which sentences of {dataset} are grammatical, so no model can be "
                    "scored on them. Ask for a hand-out that shows it."
                )
            # A system's id must not follow from its name, or a blind judge could work the name out.
            wanted = layer.id or (0 if role is Role.SYSTEM else named_id(owner, layer.name))
            number = self._free_id("layers", wanted)
            position = self._next_position("layers", owner)
            self._insert("layers", [(number, owner, position, layer.name, role.value, pack_map(layer.meta))])
        return replace(layer, role=role, id=number)

    def update_layer(self, dataset: str, name: str, layer: Layer) -> None:
        """Change a layer's name, role or provenance."""
        with self.step(f"Change the layer {name}"):
            owner = self._dataset_id(dataset)
            number = self._layer_id(dataset, name)
            check_name("layer", layer.name, layer.name != name and self._find_layer(owner, layer.name))
            self._sql.execute(
                """UPDATE layers SET name = :name, role = coalesce(:role, role), meta = :meta
                WHERE id = :id AND (name, role, meta) IS NOT (:name, coalesce(:role, role), :meta)""",
                {"name": layer.name, "role": layer.role, "meta": pack_map(layer.meta), "id": number},
            )
            if layer.name != name:
                self._sql.execute(
                    """UPDATE spans SET origin = ? WHERE origin = ? AND answer IN
                    (SELECT id FROM answers WHERE layer IN (SELECT id FROM layers WHERE dataset = ?))""",
                    (layer.name, name, owner),
                )

    def remove_layer(self, dataset: str, name: str) -> None:
        with self.step(f"Remove the layer {name}"):
            number = self._layer_id(dataset, name)
            others = """SELECT count(*) FROM judgments JOIN answers ON answers.id = answer
                WHERE ? IN (first, second) AND layer != ?"""
            if judged := self._value(others, number, number):
                raise ProjectError(
                    f"The layer {name!r} cannot be removed: {judged:,} judgments are about it. "
                    "Remove the judges' layers first."
                )
            self._delete_answers("layer = ?", number)
            self._sql.execute("DELETE FROM layers WHERE id = ?", (number,))

    def _find_dataset(self, name: str) -> int:
        return int(self._value("SELECT id FROM datasets WHERE name = ?", name) or 0)

    def _dataset_id(self, name: str) -> int:
        if number := self._find_dataset(name):
            return number
        known = ", ".join(dataset.name for dataset in self.datasets()) or "none"
        raise ProjectError(f"{self.path.name} has no dataset named {name!r}. Its datasets are: {known}.")

    def _find_layer(self, dataset: int, name: str) -> int:
        return int(self._value("SELECT id FROM layers WHERE dataset = ? AND name = ?", dataset, name) or 0)

    def _layer_id(self, dataset: str, name: str) -> int:
        if number := self._find_layer(self._dataset_id(dataset), name):
            return number
        known = ", ".join(layer.name for layer in self.layers(dataset)) or "none"
        raise ProjectError(f"The dataset {dataset!r} has no layer named {name!r}. Its layers are: {known}.")

    def _free_id(self, table: str, wanted: int) -> int:
        """`wanted` if the table lacks it, so that copies between files keep their ids; else a new one."""
        if wanted and not self._value(f"SELECT 1 FROM {table} WHERE id = ?", wanted):
            return wanted
        return next(self._ids)

    def _next_position(self, table: str, dataset: int) -> int:
        return int(
            self._value(f"SELECT coalesce(max(position) + 1, 0) FROM {table} WHERE dataset = ?", dataset)
        )

    def _delete_answers(self, where: str, *values: object) -> None:
        for table in schema.ANSWERS.keys() - {"answers"}:
            self._sql.execute(
                f"DELETE FROM {table} WHERE answer IN (SELECT id FROM answers WHERE {where})", values
            )
        for table in ("answers", "rivals"):
            self._sql.execute(f"DELETE FROM {table} WHERE {where}", values)

    def _delete_items(self, where: str, *values: object) -> None:
        chosen = f"item IN (SELECT id FROM items WHERE {where})"
        texts = self._rows(f"SELECT text FROM items WHERE {where}", *values)
        self._delete_answers(chosen, *values)
        self._sql.execute(f"DELETE FROM item_parts WHERE {chosen}", values)
        self._sql.execute(f"DELETE FROM items WHERE {where}", values)
        self._sql.executemany(
            "DELETE FROM texts WHERE id = ? AND NOT EXISTS (SELECT 1 FROM items WHERE text = texts.id)", texts
        )
