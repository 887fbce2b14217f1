"""What the parts of a store share."""

from typing import TYPE_CHECKING

from evalstudio.core.errors import InputError

if TYPE_CHECKING:
    from evalstudio.store.store import Store


class StorePart:
    """One of the small objects that a `Store` holds, each of which looks after a few tables."""

    def __init__(self, store: "Store") -> None:
        self._store, self._file = store, store.file

    def _free_id(self, table: str, wanted: int) -> int:
        """`wanted` if the table lacks it, so that copies between files keep their ids; else a new one."""
        if wanted and not self._file.value(f"SELECT 1 FROM {table} WHERE id = ?", wanted):
            return wanted
        return self._store.new_id()

    def _next_position(self, table: str, dataset: int) -> int:
        query = f"SELECT coalesce(max(position) + 1, 0) FROM {table} WHERE dataset = ?"
        return int(self._file.value(query, dataset))


def check_name(noun: str, name: str, taken: object) -> None:
    if not name.strip():
        raise InputError(f"The {noun} needs a name")
    if taken:
        raise InputError(f"The {noun} name {name!r} is taken", remedy="Choose another.")
