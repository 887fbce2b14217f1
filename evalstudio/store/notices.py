"""Telling listeners what has changed, here or in another process.

Each edit leaves a random stamp in the file. A change that another process hands over names the stamps
before and after it, so a gap shows, and then anything may have changed.
"""

import secrets
from collections.abc import Callable
from contextvars import ContextVar

from evalstudio.core.changes import Change
from evalstudio.core.errors import ProjectError
from evalstudio.store.part import StorePart

after_commit: ContextVar[Callable[[Change], None] | None] = ContextVar("after_commit", default=None)
"""Told of each change that any store makes in this context."""


class Notices(StorePart):
    _listeners: tuple[Callable[[Change], None], ...] = ()
    _untold: str | None = None
    """If others have edited and the listeners do not know it yet, the stamp that the first edit replaced."""
    latest: Change | None = None
    """The last change made through this store."""

    def prepare(self) -> None:
        self._data_version = self._file.value("PRAGMA data_version")
        self._stamps = self._read_stamps()

    def listen(self, callback: Callable[[Change], None]) -> None:
        """Call `callback` after each step, undo and redo is on disk."""
        self._listeners = (*self._listeners, callback)

    def announce(self, change: Change) -> Change:
        self.latest = change
        if forward := after_commit.get():
            forward(change)
        return self._tell(change)

    def poll(self, reported: Change | None = None) -> Change | None:
        """Tell the listeners what other processes have changed. Never waits.

        `reported` is what one of them says that it has just changed.
        """
        if self._file.sql.in_transaction:
            return None
        try:
            with self._file.impatient():
                self.notice_others()
        except ProjectError:
            return None
        if self._untold is None:
            return None
        if reported and reported.states[0] == self._untold:
            self._untold = None if reported.states[1] == self._last_foreign else reported.states[1]
            return self._tell(reported)
        self._untold = None
        return self._tell(Change("Changed by another program", unknown=True))

    def notice_others(self) -> None:
        """Forget what is remembered of the file, if another process has edited it."""
        if (version := self._file.value("PRAGMA data_version")) != self._data_version:
            before, self._stamps = self._stamps, self._read_stamps()
            self._data_version = version
            # Counts that a scoring process kept are no change to the project.
            if self._stamps["edited"] != before["edited"] or self._stamps == before:
                self._untold = before["edited"] if self._untold is None else self._untold
                self._last_foreign = self._stamps["edited"]
                self._store.answers.forget()

    def stamp(self, kind: str) -> tuple[str, str]:
        """Mark the file as `edited` or `counted`. Returns the old stamp and the new."""
        old, self._stamps[kind] = self._stamps[kind], secrets.token_hex(6)
        self._file.set_property(kind, self._stamps[kind])
        return old, self._stamps[kind]

    def _read_stamps(self) -> dict[str, str]:
        return {kind: self._file.get_property(kind) for kind in ("edited", "counted")}

    def _tell(self, change: Change) -> Change:
        for listener in self._listeners:
            listener(change)
        return change
