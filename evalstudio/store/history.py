"""Steps: each is one transaction, one undo step and one notice of what changed.

Triggers keep the first image of every row that a step touches. Undoing puts those images back, while the
same triggers keep the images that redo will need. So any edit can be undone without code of its own.

A long step takes its place in the history when it begins, and its batches join it there, beneath any edits
made meanwhile. Undo passes over it until it is closed. Steps change places only if they share no row.
"""

import secrets
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path

from evalstudio.core.changes import Change
from evalstudio.core.errors import ProjectError
from evalstudio.store import schema
from evalstudio.store.backups import Backup
from evalstudio.store.file import Row
from evalstudio.store.long_steps import LongStep, unfinished_steps
from evalstudio.store.part import StorePart

_LISTED = 2000
"""The most answers that a notice lists."""
_RECENT_STEPS = 1000
"""A batch avoids the row ids that undoing or redoing this many steps would bring back."""

before_commit: ContextVar[Callable[[Path], None] | None] = ContextVar("before_commit", default=None)
"""Told the project's path just before a step, other than a batch, reaches the disk."""


def _triggers(table: str, columns: list[str]) -> Iterator[str]:
    # An edit's version must rise even when it is undone, so only a merge keeps versions in its history.
    when = "WHERE merging" if table == "versions" else "WHERE true"
    slots = "".join(f", c{n}" for n in range(len(columns)))
    image = "".join(f', OLD."{column}"' for column in columns)
    for event, row in (("INSERT", "NEW"), ("UPDATE", "OLD"), ("DELETE", "OLD")):
        kept = ("", "0") if event == "INSERT" else (slots, f"1{image}")
        body = f"""INSERT INTO step_rows (side, tbl, row, existed{kept[0]})
            SELECT side, '{table}', {row}.id, {kept[1]} FROM recording {when} ON CONFLICT DO NOTHING;"""
        if table == "answers":
            body += f"INSERT INTO touched VALUES ({row}.layer, {row}.item) ON CONFLICT DO NOTHING;"
        elif table in schema.STRUCTURE:
            body += "UPDATE recording SET structure = 1 WHERE NOT structure;"
        yield f"CREATE TEMP TRIGGER {table}_{event} AFTER {event} ON main.{table} BEGIN {body} END;"


class History(StorePart):
    """Every edit is a step, which can be undone, also after a restart."""

    _listeners: tuple[Callable[[Change], None], ...] = ()
    _long_steps: tuple[LongStep, ...] = ()
    _stepping = _batching = False
    _changed_elsewhere = False

    def listen(self, callback: Callable[[Change], None]) -> None:
        """Call `callback` after each step, undo and redo is on disk."""
        self._listeners = (*self._listeners, callback)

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
                self._file.sql.execute("DELETE FROM recording")
                return
            self._add_step(number, description, merging)
            change = self._finish(description, merging)
            if announce := before_commit.get():
                announce(self._file.path)
        self._notify(change)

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
        self._notify(change)

    def undo(self) -> Change | None:
        """Undo the last step, if there is one. A run that is still going is passed over."""
        return self._flip(undone=False)

    def redo(self) -> Change | None:
        return self._flip(undone=True)

    def undo_description(self) -> str:
        """What undo would take back, or nothing."""
        return self._next(undone=False)[1]

    def redo_description(self) -> str:
        return self._next(undone=True)[1]

    def poll(self) -> Change | None:
        """Tell the listeners if another program has changed the project. Never waits."""
        if self._stepping:
            return None
        try:
            with self._file.impatient():
                self.notice_others()
        except ProjectError:
            return None
        if not self._changed_elsewhere:
            return None
        self._changed_elsewhere = False
        return self._notify(Change("Changed by another program", structure=True))

    def restore(self, backup: Backup) -> None:
        self._file.restore(backup)
        self.prepare()
        self._notify(Change("Restore a backup", structure=True))

    def close(self) -> None:
        for work in self._long_steps:
            work.close()

    def prepare(self) -> None:
        """Set the triggers up. They last as long as the connection."""
        self._data_version = self._file.value("PRAGMA data_version")
        self._stamps = self._read_stamps()
        self.columns = {
            table: [row[1] for row in self._file.rows(f"PRAGMA table_info({table})")][1:]
            for table in (*schema.STRUCTURE, *schema.ANSWERS, "versions")
        }
        for table, columns in self.columns.items():
            if len(columns) > schema.IMAGE_WIDTH or not all(map(str.isidentifier, columns)):
                raise ProjectError(f"{self._file.path} is damaged: its table {table!r} has foreign columns.")
        self._file.sql.executescript(
            "CREATE TEMP TABLE recording (side, merging, structure);"
            "CREATE TEMP TABLE touched (layer INT, item INT, PRIMARY KEY (layer, item)) WITHOUT ROWID;"
            + "".join(trigger for pair in self.columns.items() for trigger in _triggers(*pair))
        )
        self._store.forget()

    @property
    def side(self) -> int:
        """Where the step that is being made, undone or redone keeps its row images."""
        return int(self._file.value("SELECT side FROM recording"))

    def images(self, table: str) -> str:
        """A subquery for the rows of a table that this step has changed or deleted, as they were before."""
        cells = "".join(f', c{n} AS "{column}"' for n, column in enumerate(self.columns[table]))
        images = f"step_rows WHERE side = {self.side} AND tbl = '{table}' AND existed"
        return f"(SELECT row AS id{cells} FROM {images})"

    def forget_all(self) -> None:
        """Make it impossible to undo, and leave nothing in the file of what was deleted."""
        with self._file.writing():
            self._file.run("DELETE FROM steps")
            self._file.run("DELETE FROM step_rows")
            self.stamp("edited")
        self._file.run("VACUUM")

    def notice_others(self) -> None:
        if (version := self._file.value("PRAGMA data_version")) != self._data_version:
            before, self._stamps = self._stamps, self._read_stamps()
            self._data_version = version
            # Counts that a scoring process kept are no change to the project.
            if self._stamps["edited"] != before["edited"] or self._stamps == before:
                self._changed_elsewhere = True
                self._store.forget()

    def _read_stamps(self) -> dict[str, str]:
        return {kind: self._file.get_property(kind) for kind in ("edited", "counted")}

    def stamp(self, kind: str) -> None:
        self._stamps[kind] = secrets.token_hex(6)
        self._file.set_property(kind, self._stamps[kind])

    @contextmanager
    def _editing(self) -> Iterator[None]:
        self._stepping = True
        try:
            with self._file.writing():
                self.notice_others()
                yield
        except BaseException:
            self._store.forget()
            raise
        finally:
            self._stepping = self._batching = False

    def _begin_step(self, merging: bool) -> int:
        """Returns its number, which no earlier step has had."""
        number: int = self._file.value("SELECT coalesce(max(id), 0) + 1 FROM steps")
        self._record(2 * number, merging)
        return number

    def _record(self, side: int, merging: bool) -> None:
        """Keep row images under `side`: twice the step's number for undo, and one more for redo."""
        self._file.sql.execute("INSERT INTO recording VALUES (?, ?, 0)", (side, merging))
        self._store.stale_gold.begin()

    def _add_step(self, number: int, description: str, merging: bool) -> None:
        """What was undone can then not be redone."""
        for (undone,) in self._file.rows("SELECT id FROM steps WHERE undone = 1"):
            self._file.sql.execute("DELETE FROM step_rows WHERE side = ?", (2 * undone + 1,))
        self._file.sql.execute("DELETE FROM steps WHERE undone = 1")
        now = datetime.now(UTC).isoformat(timespec="seconds")
        self.insert("steps", [(number, description, now, merging, False)])

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        if self._batching and table in self.columns and rows and rows[0][0] is None:
            # SQLite would reuse the id of a row that an edit has just deleted, and the two would overlap.
            highest = self._file.value(
                f"""SELECT coalesce(max(id), 0) FROM (SELECT max(id) AS id FROM {table} UNION ALL
                SELECT (SELECT max(row) FROM step_rows WHERE side = 2 * id + undone AND tbl = ?)
                FROM (SELECT id, undone FROM steps ORDER BY id DESC LIMIT ?))""",
                table,
                _RECENT_STEPS,
            )
            rows = [(number, *row[1:]) for number, row in enumerate(rows, highest + 1)]
        self._file.insert(table, rows)

    def _overlaps(self, side: int, after: int, undone_too: bool = True) -> bool:
        """Whether a row kept under `side` belongs to a later step than `after`, or to one that is undone."""
        steps = "SELECT 2 * id FROM steps WHERE id > ? AND NOT undone"
        steps += " UNION ALL SELECT 2 * id + 1 FROM steps WHERE undone = 1" * undone_too
        query = f"""SELECT 1 FROM step_rows theirs CROSS JOIN step_rows ours USING (tbl, row)
            WHERE ours.side = ? AND theirs.side IN ({steps}) LIMIT 1"""
        return bool(self._file.value(query, side, after))

    def _next(self, undone: bool) -> tuple[int, str, bool]:
        order = "ASC" if undone else "DESC"
        running = ",".join(map(str, unfinished_steps(self._file.path)))
        query = f"""SELECT id, description, merging FROM steps
            WHERE undone = ? AND id NOT IN ({running}) ORDER BY id {order} LIMIT 1"""
        number, description, merging = (self._file.rows(query, undone) or [(0, "", False)])[0]
        return number, description, merging

    def _flip(self, undone: bool) -> Change | None:
        if self._stepping:
            raise ProjectError("Nothing can be undone or redone inside a step.")
        misfit = "That step no longer fits: a run has built on it, or the tables were edited with SQL since."
        try:
            with self._editing():
                number, description, merging = self._next(undone)
                if not number:
                    return None
                query = "SELECT description FROM steps WHERE id > ? AND NOT undone LIMIT 1"
                if run := self._file.value(query, number):
                    misfit = (
                        f"“{description}” cannot be {'redone' if undone else 'undone'}, because “{run}” "
                        "builds on the project as it is. Stop that run and undo it first."
                    )
                    if self._overlaps(2 * number + undone, after=number, undone_too=False):
                        raise ProjectError(misfit)
                self._record(2 * number + (not undone), merging)
                self._put_back(2 * number + undone)
                self._file.sql.execute("UPDATE steps SET undone = ? WHERE id = ?", (not undone, number))
                self._store.forget()
                change = self._finish(description, merging)
        except sqlite3.IntegrityError as error:
            raise ProjectError(misfit) from error
        return self._notify(change)

    def _put_back(self, side: int) -> None:
        images = "FROM step_rows WHERE side = ? AND tbl = ?"
        tables = [
            table for table in self.columns if self._file.value(f"SELECT 1 {images} LIMIT 1", side, table)
        ]
        labels = [row for (row,) in self._file.rows(f"SELECT row {images}", side, "labels")]
        for table in reversed(tables):
            self._file.sql.execute(f"DELETE FROM {table} WHERE id IN (SELECT row {images})", (side, table))
        for table in tables:
            slots = "".join(f", c{n}" for n in range(len(self.columns[table])))
            insert = "REPLACE" if table == "versions" else "INSERT"
            self._file.sql.execute(
                f"{insert} INTO {table} SELECT row{slots} {images} AND existed", (side, table)
            )
        self._file.sql.execute("DELETE FROM step_rows WHERE side = ?", (side,))
        if labels:
            self._store.labels.mend_after_undo(labels)

    def _finish(self, description: str, merging: bool) -> Change:
        structure = self._file.value("SELECT structure FROM recording")
        if merging:
            self._store.fields.rename_in_arrivals()
        self._store.stale_gold.flag()
        if structure and not merging:
            self._store.versions.count_relabelling()
        self._file.sql.execute("DELETE FROM recording")
        self.stamp("edited")
        if not merging:
            self._store.versions.count_edits()
        answers = self._file.rows(
            """SELECT datasets.name, coalesce(layers.name, ''), touched.item FROM touched
            CROSS JOIN items ON items.id = touched.item JOIN datasets ON datasets.id = items.dataset
            LEFT JOIN layers ON layers.id = touched.layer
            LIMIT ?""",
            _LISTED + 1,
        )
        self._file.sql.execute("DELETE FROM touched")
        if len(answers) > _LISTED:
            structure, answers = True, []
        if structure:
            self._store.forget()
        return Change(description, frozenset(answers), bool(structure))

    def _notify(self, change: Change) -> Change:
        for listener in self._listeners:
            listener(change)
        return change
