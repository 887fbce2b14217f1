"""A dataset's labels."""

from evalstudio.core.changes import Change
from evalstudio.core.datasets import Label
from evalstudio.core.errors import ProjectError
from evalstudio.store.datasets import Datasets, check_name
from evalstudio.store.versions import MERGED, RENAMED

SPAN_TABLES = ("spans", "rejected_spans")


class Labels(Datasets):
    def labels(self, dataset: str) -> list[Label]:
        query = """SELECT name, colour, key, description FROM labels
            WHERE dataset = ? AND merged_into IS NULL ORDER BY position, id"""
        return [Label(*row) for row in self._rows(query, self._dataset_id(dataset))]

    def put_label(self, dataset: str, label: Label, was: str | None = None) -> None:
        """Add a label or change it. With `was`, its old name, rename it in every layer."""
        with self.step(f"Change the label {was}" if was else f"Set the label {label.name}"):
            owner = self._dataset_id(dataset)
            same_name = self._find_label(owner, label.name)
            number = self._label_id(owner, was) if was else same_name
            check_name("label", label.name, same_name not in (0, number))
            values = (label.name, label.colour, label.key, label.description)
            if number:
                self._sql.execute(
                    """UPDATE labels SET name = ?, colour = ?, key = ?, description = ?
                    WHERE id = ? AND (name, colour, key, description) != (?, ?, ?, ?)""",
                    (*values, number, *values),
                )
            else:
                position = self._next_position("labels", owner)
                self._insert("labels", [(next(self._ids), owner, position, *values, None)])

    def merge_labels(self, dataset: str, name: str, into: str) -> None:
        """Give every span labelled `name` the label `into`. Spans that become identical become one."""
        with self.step(f"Merge the label {name} into {into}"):
            owner = self._dataset_id(dataset)
            ids = {"old": self._label_id(owner, name), "heir": self._label_id(owner, into)}
            if name == into:
                return
            for table in SPAN_TABLES:
                same = " AND ".join(
                    f'twin."{column}" IS {table}."{column}"'
                    for column in self._columns[table]
                    if column != "label"
                )
                self._sql.execute(
                    f"""DELETE FROM {table} WHERE label = :old
                    AND EXISTS (SELECT 1 FROM {table} twin WHERE twin.label = :heir AND {same})""",
                    ids,
                )
                self._sql.execute(f"UPDATE {table} SET label = :heir WHERE label = :old", ids)
            # The row stays, so that a returned file that still uses the label finds its heir.
            self._sql.execute("UPDATE labels SET merged_into = :heir WHERE :old IN (id, merged_into)", ids)

    def remove_label(self, dataset: str, name: str) -> None:
        """Remove a label, and its spans from every layer."""
        with self.step(f"Remove the label {name}"):
            number = self._label_id(self._dataset_id(dataset), name)
            for table in SPAN_TABLES:
                # Touching the answers raises their versions, so that a merge sees them as edited.
                using = f"SELECT answer FROM {table} WHERE label = ?"
                self._sql.execute(f"UPDATE answers SET note = note WHERE id IN ({using})", (number,))
                self._sql.execute(f"DELETE FROM {table} WHERE label = ?", (number,))
            self._sql.execute("DELETE FROM labels WHERE ? IN (id, merged_into)", (number,))

    def _put_back(self, side: int) -> None:
        """A run may have used a label, or made another of its name, since the step that is taken back."""
        restored = self._rows("SELECT row FROM step_rows WHERE side = ? AND tbl = 'labels'", side)
        super()._put_back(side)
        if not restored:
            return
        slots = "".join(f", c{n}" for n in range(len(self._columns["labels"])))
        self._sql.execute(
            f"""INSERT INTO labels SELECT row{slots} FROM step_rows
            WHERE side = (SELECT side FROM recording) AND tbl = 'labels' AND existed
            AND row NOT IN (SELECT id FROM labels) AND EXISTS (SELECT 1 FROM spans WHERE label = row)"""
        )
        for twin, label in self._rows(
            """SELECT twin.id, labels.id FROM labels JOIN labels twin USING (dataset, name)
            WHERE coalesce(twin.merged_into, labels.merged_into) IS NULL"""
        ):
            if (label,) in restored and (twin,) not in restored:
                self._sql.execute("UPDATE spans SET label = ? WHERE label = ?", (label, twin))
                self._sql.execute("DELETE FROM labels WHERE id = ?", (twin,))

    def _finish(self, description: str, merging: bool) -> Change:
        ((side, structure),) = self._rows("SELECT side, structure FROM recording")
        if structure and not merging:
            self._count_relabelling(side)
        return super()._finish(description, merging)

    def _count_relabelling(self, side: int) -> None:
        """Raise the versions of the answers whose labels a step, or its undoing, has renamed or merged."""
        name, heir = (f"c{self._columns['labels'].index(column)}" for column in ("name", "merged_into"))
        images = "FROM step_rows WHERE side = ? AND tbl = '{}' AND existed"
        for label, dataset, merged in self._rows(
            f"""SELECT id, dataset, {heir} IS NOT merged_into FROM labels
            JOIN (SELECT * {images.format("labels")}) ON row = id
            WHERE {name} != name OR ({heir} IS NULL) != (merged_into IS NULL)""",
            side,
        ):
            using = " UNION ".join(
                f"SELECT c0 {images.format(table)}"
                if merged
                else f"SELECT answer FROM {table} WHERE label = ?"
                for table in SPAN_TABLES
            )
            kind, which = (MERGED, side) if merged else (RENAMED, label)
            chosen = f"(layer, item) IN (SELECT layer, item FROM answers WHERE id IN ({using}))"
            self._count_edit(kind, chosen, which, which)
            chosen = "layer IN (SELECT id FROM layers WHERE dataset = ?)"
            self._count_edit(kind, chosen, dataset, table="rivals")

    def _count_edit(self, kind: str, where: str, *values: object, table: str = "versions") -> None:
        self._tick += 1
        self._sql.execute(
            f"UPDATE {table} SET clock = json_patch(clock, json_object(?, ?)) WHERE {where}",
            (kind + self._writer, self._tick, *values),
        )

    def _find_label(self, dataset: int, name: str) -> int:
        query = "SELECT id FROM labels WHERE dataset = ? AND name = ? AND merged_into IS NULL"
        return int(self._value(query, dataset, name) or 0)

    def _label_id(self, dataset: int, name: str) -> int:
        if number := self._find_label(dataset, name):
            return number
        raise ProjectError(f"There is no label named {name!r}.")
