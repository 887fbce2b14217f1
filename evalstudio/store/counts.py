"""Counts that were slow to make, kept in the project."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from evalstudio.core.errors import SaveError
from evalstudio.store.part import StorePart

_KEYS_AT_ONCE = 900


class KeptCounts(StorePart):
    def get(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        """The counts kept under any of these keys."""
        keys = list(keys)
        counts: dict[bytes, bytes] = {}
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            some = keys[start : start + _KEYS_AT_ONCE]
            query = f"SELECT * FROM kept_counts WHERE key IN ({','.join('?' * len(some))})"
            counts.update(self._file.rows(query, *some))
        return counts

    def put(self, counts: Mapping[bytes, bytes]) -> None:
        """They can be made again, so a failure to save is no error."""
        if counts:
            with suppress(SaveError), self._file.writing():
                self._file.sql.executemany("REPLACE INTO kept_counts VALUES (?, ?)", sorted(counts.items()))
                self._store.notices.stamp("counted")
