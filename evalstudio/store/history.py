"""Steps: each is one transaction, one undo step and one notice of what changed.

Undoing puts back the row images that `recording.py` has kept, which keeps the images that redo will need. So
any edit can be undone without code of its own.

A long step takes its place in the history when it begins, and its batches join it there, beneath any edits
made meanwhile. Undo passes over it until it is closed. Steps change places only if they share no row.
"""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta
from itertools import permutations
from math import inf
from pathlib import Path

from evalstudio.core.changes import Aspect, Change
from evalstudio.core.errors import ProjectError
from evalstudio.store import copies
from evalstudio.store.backups import Backup
from evalstudio.store.file import Row
from evalstudio.store.long_steps import LongStep, unfinished_steps
from evalstudio.store.part import StorePart
from evalstudio.store.recording import last_row

_RECENT_STEPS = 1000
"""A batch avoids the row ids that undoing or redoing this many steps would bring back."""
_KEPT_DAYS, _KEPT_STEPS, _KEPT_ANYWAY, _KEPT_ROWS = 30, 1000, 100, 50_000
"""Closing keeps a month's steps, a thousand at most, and more than a hundred only while they are small."""

before_commit: ContextVar[Callable[[Path], None] | None] = ContextVar("before_commit", default=None)
"""Told the project's path just before a step, other than a batch, reaches the disk."""


class History(StorePart):
    """Every edit is a step, which can be undone, also after a restart."""

    _long_steps: tuple[LongStep, ...] = ()
    _stepping = _batching = _has_grown = False

    @contextmanager
    def step(self, description: str, *, merging: bool = False) -> Iterator[None]:
        """Make the edits inside all or nothing, and one undo step. An inner step is part of the outer one.

        A `merging` step writes the answers' versions itself, and undoing it restores them.
        """
        if self._stepping:
            yield
            return
        with self._editing():
            number = self._begin_step(merging)
            written = self._file.sql.total_changes
            yield
            if self._file.sql.total_changes == written:
                self._store.recording.stop()
                return
            self._add_step(number, description, merging)
            change = self._finish(description, merging)
            if announce := before_commit.get():
                announce(self._file.path)
        self._store.notices.announce(change)

    @contextmanager
    def batch(self, work: LongStep) -> Iterator[None]:
        """Save the edits inside, all or nothing, as part of a long step. The first batch may be empty."""
        if self._stepping:
            yield
            return
        with self._editing():
            query = "SELECT 1 FROM steps WHERE id = ? AND description = ? AND NOT undone"
            if work.number and not self._file.value(query, work.number, work.description):
                raise ProjectError(f"“{work.description}” was undone, so it has stopped.")
            number = self._begin_step(False)
            self._batching = True
            yield
            change = self._finish(work.description, False)
            if work.number and not self._overlaps(2 * number, after=work.number):
                self._file.sql.execute(
                    "UPDATE OR IGNORE step_rows SET side = ? WHERE side = ?", (2 * work.number, 2 * number)
                )
                self._file.sql.execute("DELETE FROM step_rows WHERE side = ?", (2 * number,))
                number = work.number
            else:
                self._add_step(number, work.description, False)
        if number != work.number:
            work.hold(self._file.path, number)
            self._long_steps = (*self._long_steps, work)
        self._store.notices.announce(change)

    def undo(self) -> Change | None:
        """Undo the last step, if there is one. A run that is still going is passed over."""
        return self._flip(undone=False)

    def redo(self) -> Change | None:
        """Redo the step that was last undone, if there is one."""
        return self._flip(undone=True)

    def undo_description(self) -> str:
        """What undo would take back, or nothing."""
        return self._next(undone=False)[1]

    def redo_description(self) -> str:
        return self._next(undone=True)[1]

    def restore(self, backup: Backup) -> None:
        """Put a backup in the project's place, after backing up what is there now."""
        copies.restore(self._file, backup)
        self._store.prepare()
        self._store.notices.announce(Change("Restore a backup", unknown=True))

    def forget(self, compact: bool = True) -> None:
        """Drop the undo history and compact the file, so that nothing is left of what was deleted."""
        if self._stepping or unfinished_steps(self._file.path):
            raise ProjectError("The history cannot be forgotten while a run or a step is adding to it.")
        with self._editing():
            for table in ("steps", "step_rows", "kept_counts"):
                self._file.run(f"DELETE FROM {table}")
            self._store.vocabularies.drop_unreachable()
            change = Change("Forget the history", states=self._store.notices.stamp("edited"))
        if compact:
            self._file.compact()
        self._store.notices.announce(change)

    def close(self) -> None:
        for work in self._long_steps:
            work.close()
        # Not after each step, since dropping an import's images would hold up a key press.
        if self._has_grown:
            self._has_grown = False
            with suppress(ProjectError), self._file.impatient():
                self._trim()

    def _trim(self) -> None:
        too_old = (datetime.now(UTC) - timedelta(_KEPT_DAYS)).isoformat(timespec="seconds")
        steps = self._file.rows("SELECT id, time FROM steps WHERE NOT undone ORDER BY id DESC")
        images, running = 0, unfinished_steps(self._file.path)
        for later, (number, time) in enumerate(steps):
            if later >= _KEPT_ANYWAY:
                some = "SELECT count(*) FROM (SELECT 1 FROM step_rows WHERE side = ? LIMIT ?)"
                images += self._file.value(some, 2 * number, _KEPT_ROWS + 1)
            if (time < too_old or later >= _KEPT_STEPS or images > _KEPT_ROWS) and number < min(
                running, default=inf
            ):
                with self._file.writing():
                    # Every step up to this one is done, unless another process has just undone it.
                    self._file.run("DELETE FROM step_rows WHERE side <= ? AND side % 2 = 0", 2 * number)
                    self._file.run("DELETE FROM steps WHERE id <= ? AND NOT undone", number)
                    self._store.vocabularies.drop_unreachable()
                    self._store.notices.stamp("counted")
                return

    @contextmanager
    def _editing(self) -> Iterator[None]:
        self._store.recording.add_triggers()
        self._stepping = True
        try:
            with self._file.writing():
                self._store.notices.notice_others()
                yield
        except BaseException:
            self._store.answers.forget()
            raise
        finally:
            self._stepping = self._batching = False

    def _begin_step(self, merging: bool) -> int:
        """Returns its number, which no earlier step has had."""
        number: int = self._file.value("SELECT coalesce(max(id), 0) + 1 FROM steps")
        self._record(2 * number, merging)
        return number

    def _record(self, side: int, merging: bool) -> None:
        self._store.recording.start(side, merging)
        self._store.stale_gold.begin()

    def _add_step(self, number: int, description: str, merging: bool) -> None:
        """What was undone can then not be redone."""
        for (undone,) in self._file.rows("SELECT id FROM steps WHERE undone = 1"):
            self._file.sql.execute("DELETE FROM step_rows WHERE side = ?", (2 * undone + 1,))
        self._file.sql.execute("DELETE FROM steps WHERE undone = 1")
        now = datetime.now(UTC).isoformat(timespec="seconds")
        self._file.insert("steps", [(number, description, now, merging, False)])
        self._has_grown = True

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        if rows:
            self.insert_columns(table, list(zip(*rows, strict=True)))

    def insert_columns(self, table: str, columns: Sequence[Sequence[object]]) -> None:
        """Add at least one row as part of the step. Ids of None are filled in."""
        if self._batching and columns[0][0] is None:
            # SQLite would reuse the id of a row that an edit has just deleted, and the two would overlap.
            highest = self._file.value(
                f"""SELECT coalesce(max(id), 0) FROM (SELECT max(id) AS id FROM {table} UNION ALL
                SELECT (SELECT max(row) FROM step_rows WHERE side = 2 * id + undone AND tbl = ?)
                FROM (SELECT id, undone FROM steps ORDER BY id DESC LIMIT ?))""",
                table,
                _RECENT_STEPS,
            )
            columns = [range(highest + 1, highest + 1 + len(columns[0])), *columns[1:]]
        # A batch's images join those of the earlier batches one by one.
        (self._file.insert_columns if self._batching else self._store.recording.insert)(table, columns)

    def _overlaps(self, side: int, after: int, undone_too: bool = True) -> bool:
        """Whether a row kept under `side` belongs to a later step than `after`, or to one that is undone."""
        steps = "SELECT 2 * id FROM steps WHERE id > ?2 AND NOT undone"
        steps += " UNION ALL SELECT 2 * id + 1 FROM steps WHERE undone = 1" * undone_too
        queries = (
            f"""SELECT 1 FROM step_rows {one} CROSS JOIN step_rows {other} USING (tbl)
            WHERE ours.side = ?1 AND theirs.side IN ({steps})
            AND {other}.row BETWEEN {one}.row AND {last_row(one)}"""
            for one, other in permutations(("theirs", "ours"))
        )
        return bool(self._file.value(f"{' UNION ALL '.join(queries)} LIMIT 1", side, after))

    def _next(self, undone: bool) -> tuple[int, str, bool]:
        order = "ASC" if undone else "DESC"
        # A step that is still growing has not been undone.
        running = "" if undone else ",".join(map(str, unfinished_steps(self._file.path)))
        query = f"""SELECT id, description, merging FROM steps
            WHERE undone = ? AND id NOT IN ({running}) ORDER BY id {order} LIMIT 1"""
        number, description, merging = (self._file.rows(query, undone) or [(0, "", False)])[0]
        return number, description, merging

    def _flip(self, undone: bool) -> Change | None:
        if self._stepping:
            raise ProjectError("Nothing can be undone or redone inside a step.")
        refusal = "That step no longer fits: a run has built on it, or the tables were edited with SQL since."
        try:
            with self._editing():
                number, description, merging = self._next(undone)
                if not number:
                    return None
                query = "SELECT description FROM steps WHERE id > ? AND NOT undone LIMIT 1"
                if run := self._file.value(query, number):
                    refusal = (
                        f"“{description}” cannot be {'redone' if undone else 'undone'}, because “{run}” "
                        "builds on the project as it is. Stop that run and undo it first."
                    )
                    if self._overlaps(2 * number + undone, after=number, undone_too=False):
                        raise ProjectError(refusal)
                self._record(2 * number + (not undone), merging)
                self._store.recording.put_back(2 * number + undone)
                self._file.sql.execute("UPDATE steps SET undone = ? WHERE id = ?", (not undone, number))
                change = self._finish(description, merging)
        except sqlite3.IntegrityError as error:
            raise ProjectError(refusal) from error
        return self._store.notices.announce(change)

    def _finish(self, description: str, merging: bool) -> Change:
        """Do what follows from the step's edits, as part of it."""
        store = self._store
        if merging:
            store.fields.rename_in_arrivals()
            store.labels.orient_arrivals()
        store.stale_gold.flag()
        if not merging and store.recording.has_changed(Aspect.SCHEME):
            store.versions.count_relabelling()
        store.recording.stop()
        if not merging:
            store.versions.count_edits()
        change = Change(description, *store.recording.take_changes(), states=store.notices.stamp("edited"))
        if change.structure:
            store.answers.forget()
        return change
