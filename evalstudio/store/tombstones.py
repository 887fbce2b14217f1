"""What a project once had, so that merging an older copy does not bring it back. Only ids are kept."""

from evalstudio.store.ids import named_id
from evalstudio.store.part import StorePart


class Tombstones(StorePart):
    def delete(self, table: str, where: str, *values: object) -> None:
        """Delete items, layers or labels, and remember them."""
        if table == "labels":
            for number, name in self._file.rows(f"SELECT id, name FROM labels WHERE {where}", *values):
                self.add(table, number, name)
        else:
            remember = f"INSERT INTO tombstones (tbl, row) SELECT '{table}', id FROM {table} WHERE {where}"
            self._file.run(remember, *values)
        self._file.run(f"DELETE FROM {table} WHERE {where}", *values)

    def add(self, table: str, row: int, name: str = "") -> None:
        """Remember that a row is no longer as it was, and for a label the name that it had."""
        self._file.insert("tombstones", [(None, table, row, named_id(row, name) if name else None)])

    def removed(self, table: str) -> set[int]:
        query = f"SELECT row FROM tombstones WHERE tbl = ? AND row NOT IN (SELECT id FROM {table})"
        return {row for (row,) in self._file.rows(query, table)}

    def has(self, table: str, row: int) -> bool:
        return bool(self._file.value("SELECT 1 FROM tombstones WHERE tbl = ? AND row = ?", table, row))

    def label_aliases(self) -> list[tuple[int, int]]:
        """The id of each label that was changed or removed, and the `named_id` of a name that it had."""
        return self._file.rows("SELECT row, alias FROM tombstones WHERE tbl = 'labels'")
