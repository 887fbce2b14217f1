"""The labels of a dataset's spans and relations."""

from collections.abc import Collection, Sequence
from functools import partial

from evalstudio.annotations.edits import renamed
from evalstudio.annotations.kind import LABELS, Target
from evalstudio.annotations.relation_direction import oriented
from evalstudio.core.datasets import Label
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.store import schema
from evalstudio.store.cells import pack_details, unpack_details
from evalstudio.store.file import Row
from evalstudio.store.part import StorePart, check_name
from evalstudio.store.recording import TOUCHED_ANSWERS

_LIVE = "FROM labels WHERE dataset = ? AND kind = ? AND merged_into IS NULL"
_COLUMNS = ("name", "colour", "key", "description", "kind")
_CELLS = ", ".join([*_COLUMNS, "details"])


def _label(row: Row) -> Label:
    return Label(*row[:-1], **unpack_details(row[-1]))


def answers_using(label: int | str) -> str:
    """A query for the ids of the answers that use a label, given by its id or by a column that holds it."""
    return " UNION ".join(
        f"SELECT answer FROM {kind.table} WHERE {column} = {label}"
        for kind, column in schema.referring(*LABELS)
    )


class Labels(StorePart):
    def all(self, dataset: str, kind: str = "span") -> list[Label]:
        """A dataset's labels for spans, or with `kind` for relations."""
        query = f"SELECT {_CELLS} {_LIVE} ORDER BY position, id"
        return list(map(_label, self._file.rows(query, self._store.datasets.id(dataset), kind)))

    def of_all_kinds(self, dataset: str) -> list[Label]:
        return [label for kind in LABELS for label in self.all(dataset, kind)]

    def by_id(self, number: int) -> Label:
        return _label(self._file.rows(f"SELECT {_CELLS} FROM labels WHERE id = ?", number)[0])

    def put(self, dataset: str, label: Label, was: str | None = None) -> None:
        """Add a label or change it. With `was`, its old name, rename it in every layer."""
        if label.kind not in LABELS:
            raise InputError(
                f"A label's kind cannot be {label.kind!r}", remedy=f"Choose {' or '.join(LABELS)}."
            )
        with self._store.step(f"Change the label {was}" if was else f"Set the label {label.name}"):
            same_name = self.find(dataset, label.name, label.kind)
            number = self._id(dataset, was, label.kind) if was else same_name
            check_name("label", label.name, same_name not in (0, number))
            if not number:
                self.insert(self._store.new_id(), self._store.datasets.id(dataset), label)
                return
            self._store.shares.check_unlocked(self._store.datasets.id(dataset))
            if not label.directed and self.by_id(number).directed:
                self._orient(dataset, self.by_id(number).name, answers_using(number))
            cells = (label.name, label.colour, label.key, label.description, pack_details(label, _COLUMNS))
            self._file.run(
                """UPDATE labels SET (name, colour, key, description, details) = (?2, ?3, ?4, ?5, ?6)
                WHERE id = ?1 AND (name, colour, key, description, details) IS NOT (?2, ?3, ?4, ?5, ?6)""",
                *(number, *cells),
            )
            if was and was != label.name:
                self._store.tombstones.add("labels", number, was)
                self._store.answers.forget()

    def insert(self, number: int, dataset: int, label: Label, merged_into: int | None = None) -> None:
        if merged_into is None:
            self._store.shares.check_unlocked(dataset, label.name)
        cells = (
            label.name,
            label.colour,
            label.key,
            label.description,
            merged_into,
            label.kind,
            pack_details(label, _COLUMNS),
        )
        self._file.insert("labels", [(number, dataset, self._next_position("labels", dataset), *cells)])

    def reorder(self, dataset: str, labels: Sequence[Label]) -> None:
        with self._store.step("Reorder the labels"):
            self._store.shares.check_unlocked(self._store.datasets.id(dataset))
            for position, label in enumerate(labels):
                change = "UPDATE labels SET position = ?1 WHERE id = ?2 AND position != ?1"
                self._file.run(change, position, self._id(dataset, label.name, label.kind))

    def orient_arrivals(self) -> None:
        """Work that a merging step has written may have left while a relation was still directed."""
        for dataset in self._store.datasets.all():
            for label in self.all(dataset.name, "relation"):
                if not label.directed:
                    self._orient(dataset.name, label.name, TOUCHED_ANSWERS)

    def _orient(self, dataset: str, name: str, answers: str) -> None:
        """Make the earlier span the source of each relation with this label, in the answers of a query."""
        self._store.answers.rewrite(dataset, answers, partial(oriented, undirected={name}))

    def merge(self, dataset: str, name: str, into: str, kind: str = "span") -> None:
        """Give everything labelled `name` the label `into`. Annotations that become identical become one."""
        with self._store.step(f"Merge the label {name} into {into}"):
            old, heir = self._id(dataset, name, kind), self._id(dataset, into, kind)
            self._store.shares.check_unlocked(self._store.datasets.id(dataset))
            if old != heir:
                relabel = partial(renamed, names={Target(kind): {name: into}})
                self._store.answers.rewrite(dataset, answers_using(old), relabel)
                if not self.by_id(heir).directed:
                    self._orient(dataset, into, answers_using(heir))
                # The row stays, so that a returned file that still uses the label finds its heir.
                self._file.run("UPDATE labels SET merged_into = ? WHERE ? IN (id, merged_into)", heir, old)
                self._store.tombstones.add("labels", old, name)

    def remove(self, dataset: str, name: str, kind: str = "span") -> None:
        """Remove a label from every layer, with whatever has it and whatever refers to that."""
        with self._store.step(f"Remove the label {name}"):
            number = self._id(dataset, name, kind)
            self._store.shares.check_unlocked(self._store.datasets.id(dataset))
            # Touching the answers raises their versions, so that a merge sees them as edited.
            self._file.run(f"UPDATE answers SET note = note WHERE id IN ({answers_using(number)})")
            drop = partial(renamed, names={Target(kind): {name: None}})
            self._store.answers.rewrite(dataset, answers_using(number), drop)
            self._store.tombstones.delete("labels", "? IN (id, merged_into)", number)

    def mend_after_undo(self, restored: Collection[int]) -> None:
        """A run may have used a label, or made another of its name, since the step that is taken back."""
        self._file.run(
            f"""INSERT INTO labels SELECT * FROM {self._store.recording.images("labels")} gone
            WHERE id NOT IN (SELECT id FROM labels) AND EXISTS ({answers_using("gone.id")})"""
        )
        for twin, label in self._file.rows(
            """SELECT twin.id, labels.id FROM labels JOIN labels twin USING (dataset, name, kind)
            WHERE coalesce(twin.merged_into, labels.merged_into) IS NULL"""
        ):
            if label in restored and twin not in restored:
                for kind, column in schema.referring(*LABELS):
                    name = column.partition(".")[2]
                    self._file.run(f"UPDATE {kind.table} SET {name} = ? WHERE {name} = ?", label, twin)
                self._file.run("DELETE FROM labels WHERE id = ?", twin)

    def find(self, dataset: str, name: str, kind: str) -> int:
        """Its id, or 0."""
        owner = self._store.datasets.id(dataset)
        return int(self._file.value(f"SELECT id {_LIVE} AND name = ?", owner, kind, name) or 0)

    def _id(self, dataset: str, name: str, kind: str) -> int:
        if number := self.find(dataset, name, kind):
            return number
        raise ProjectError(f"There is no label named {name!r}.")
