"""Steps: each is one transaction, one undo step and one notice of what changed.

Triggers keep the first image of every row that a step touches. Undoing puts those images back, while the
same triggers keep the images that redo will need. So any edit can be undone without code of its own.
"""

import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from evalstudio.core.changes import Change
from evalstudio.core.errors import ProjectError
from evalstudio.store import schema
from evalstudio.store.backups import Backup
from evalstudio.store.file import ProjectFile
from evalstudio.store.ids import fresh_ids

_LISTED = 2000
"""The most answers that a notice lists."""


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


class History(ProjectFile):
    """A project file whose every edit can be undone, also after a restart."""

    _listeners: tuple[Callable[[Change], None], ...] = ()
    _stepping = False
    _changed_elsewhere = False

    def listen(self, callback: Callable[[Change], None]) -> None:
        """Call `callback` after each step, undo and redo is on disk."""
        self._listeners = (*self._listeners, callback)

    @contextmanager
    def step(self, description: str, *, join: bool = False, merging: bool = False) -> Iterator[None]:
        """Make the edits inside all or nothing, and one undo step. An inner step is part of the outer one.

        With `join`, extend the last step if it has the same description. A `merging` step writes the
        answers' versions itself, and undoing it restores them.
        """
        if self._stepping:
            yield
            return
        with self._editing():
            last = self._rows("SELECT id, description, undone FROM steps ORDER BY id DESC LIMIT 1")
            joining = join and bool(last) and last[0][1:] == (description, 0)
            number = (last[0][0] if last else 0) + (not joining)
            self._record(2 * number, merging)
            written = self._sql.total_changes
            yield
            if self._sql.total_changes == written:
                self._sql.execute("DELETE FROM recording")
                return
            if not joining:
                self._drop_redo()
                now = datetime.now(UTC).isoformat(timespec="seconds")
                self._insert("steps", [(number, description, now, merging, False)])
            change = self._finish(description, merging)
        self._notify(change)

    def undo(self) -> Change | None:
        """Undo the last step, if there is one."""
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
            with self._impatient():
                self._notice_others()
        except ProjectError:
            return None
        if not self._changed_elsewhere:
            return None
        self._changed_elsewhere = False
        return self._notify(Change("Changed by another program", structure=True))

    def restore(self, backup: Backup) -> None:
        super().restore(backup)
        self._notify(Change("Restore a backup", structure=True))

    def _prepare(self) -> None:
        super()._prepare()
        self._ids = fresh_ids()
        # Each opening counts as its own writer, so that plain copies of a file merge correctly too.
        self._writer, self._tick = secrets.token_hex(6), 0
        self._data_version = self._value("PRAGMA data_version")
        self._stamps = self._read_stamps()
        self._columns = {
            table: [row[1] for row in self._rows(f"PRAGMA table_info({table})")][1:]
            for table in (*schema.STRUCTURE, *schema.ANSWERS, "versions")
        }
        for table, columns in self._columns.items():
            if len(columns) > schema.IMAGE_WIDTH or not all(map(str.isidentifier, columns)):
                raise ProjectError(f"{self.path} is damaged: its table {table!r} has foreign columns.")
        self._sql.executescript(
            "CREATE TEMP TABLE recording (side, merging, structure);"
            "CREATE TEMP TABLE touched (layer INT, item INT, PRIMARY KEY (layer, item)) WITHOUT ROWID;"
            + "".join(trigger for pair in self._columns.items() for trigger in _triggers(*pair))
        )
        self._forget()

    def _forget(self) -> None:
        """Drop whatever is remembered of the file's content."""

    def _notice_others(self) -> None:
        if (version := self._value("PRAGMA data_version")) != self._data_version:
            before, self._stamps = self._stamps, self._read_stamps()
            self._data_version = version
            # Counts that a scoring process kept are no change to the project.
            if self._stamps["edited"] != before["edited"] or self._stamps == before:
                self._changed_elsewhere = True
                self._forget()

    def _read_stamps(self) -> dict[str, str]:
        return {kind: self.get_property(kind) for kind in ("edited", "counted")}

    def _stamp(self, kind: str) -> None:
        self._stamps[kind] = secrets.token_hex(6)
        self.set_property(kind, self._stamps[kind])

    @contextmanager
    def _editing(self) -> Iterator[None]:
        self._stepping = True
        try:
            with self._writing():
                self._notice_others()
                yield
        except BaseException:
            self._forget()
            raise
        finally:
            self._stepping = False

    def _record(self, side: int, merging: bool) -> None:
        """Keep row images under `side`: twice the step's number for undo, and one more for redo."""
        self._sql.execute("INSERT INTO recording VALUES (?, ?, 0)", (side, merging))

    def _drop_redo(self) -> None:
        for (number,) in self._rows("SELECT id FROM steps WHERE undone = 1"):
            self._sql.execute("DELETE FROM step_rows WHERE side = ?", (2 * number + 1,))
        self._sql.execute("DELETE FROM steps WHERE undone = 1")

    def _next(self, undone: bool) -> tuple[int, str, bool]:
        order = "ASC" if undone else "DESC"
        query = f"SELECT id, description, merging FROM steps WHERE undone = ? ORDER BY id {order} LIMIT 1"
        number, description, merging = (self._rows(query, undone) or [(0, "", False)])[0]
        return number, description, merging

    def _flip(self, undone: bool) -> Change | None:
        if self._stepping:
            raise ProjectError("Nothing can be undone or redone inside a step.")
        try:
            with self._editing():
                number, description, merging = self._next(undone)
                if not number:
                    return None
                self._record(2 * number + (not undone), merging)
                self._put_back(2 * number + undone)
                self._sql.execute("UPDATE steps SET undone = ? WHERE id = ?", (not undone, number))
                self._forget()
                change = self._finish(description, merging)
        except sqlite3.IntegrityError as error:
            raise ProjectError("That step no longer fits: the tables were edited with SQL since.") from error
        return self._notify(change)

    def _put_back(self, side: int) -> None:
        images = "FROM step_rows WHERE side = ? AND tbl = ?"
        tables = [table for table in self._columns if self._value(f"SELECT 1 {images} LIMIT 1", side, table)]
        for table in reversed(tables):
            self._sql.execute(f"DELETE FROM {table} WHERE id IN (SELECT row {images})", (side, table))
        for table in tables:
            slots = "".join(f", c{n}" for n in range(len(self._columns[table])))
            insert = "REPLACE" if table == "versions" else "INSERT"
            self._sql.execute(f"{insert} INTO {table} SELECT row{slots} {images} AND existed", (side, table))
        self._sql.execute("DELETE FROM step_rows WHERE side = ?", (side,))

    def _finish(self, description: str, merging: bool) -> Change:
        structure = self._value("SELECT structure FROM recording")
        self._sql.execute("DELETE FROM recording")
        self._stamp("edited")
        if not merging:
            self._raise_versions()
        answers = self._rows(
            """SELECT datasets.name, coalesce(layers.name, ''), touched.item FROM touched
            CROSS JOIN items ON items.id = touched.item JOIN datasets ON datasets.id = items.dataset
            LEFT JOIN layers ON layers.id = touched.layer
            LIMIT ?""",
            _LISTED + 1,
        )
        self._sql.execute("DELETE FROM touched")
        if len(answers) > _LISTED:
            structure, answers = True, []
        if structure:
            self._forget()
        return Change(description, frozenset(answers), bool(structure))

    def _raise_versions(self) -> None:
        """Count this writer's edit in the version vector of each answer by a person that it touched."""
        self._tick += 1
        self._sql.execute(
            """INSERT INTO versions (layer, item, clock)
            SELECT layer, item, json_object(:writer, :tick) FROM touched
            WHERE layer IN (SELECT id FROM layers WHERE role != 'system')
                OR EXISTS (SELECT 1 FROM versions v WHERE v.layer = touched.layer AND v.item = touched.item)
            ON CONFLICT (layer, item) DO UPDATE SET clock = json_patch(clock, excluded.clock)""",
            {"writer": self._writer, "tick": self._tick},
        )

    def _notify(self, change: Change) -> Change:
        for listener in self._listeners:
            listener(change)
        return change
