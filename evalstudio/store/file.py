"""The connection to a project file: opening and checking it, and reading and writing in transactions."""

import logging
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from copy import copy as shallow_copy
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote

from evalstudio.core.errors import InputError, ProjectError, SaveError
from evalstudio.core.shortages import TEMPORARY_FOLDER
from evalstudio.store import backups, bulk_insert, damage, failures, schema
from evalstudio.store.damage import DamagedError
from evalstudio.store.long_steps import upgrade_begun, upgrade_lock
from evalstudio.store.migrations import format_1, migrate
from evalstudio.store.scratch import touch_like

Row = tuple[Any, ...]
T = TypeVar("T")

_ROOM = 256_000
"""Bytes. With less than this free, an ordinary edit and its journal may not fit."""
_CHECKED_WHOLE = 1_000_000
"""Bytes. Every page of a smaller file is checked on opening, and of a larger one with its backups."""


def needs_upgrade(path: Path) -> bool:
    """Whether opening a file would upgrade it, or wait for another process to do so. This never waits."""
    with suppress(sqlite3.Error), closing(backups.read_only(path, timeout=0)) as sql:
        return upgrade_begun(path) or (
            sql.execute("PRAGMA user_version").fetchone()[0] < schema.FORMAT and _is_writable(path)
        )
    return False


def _is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)


class ProjectFile:
    """A checked connection to a project file.

    It uses the rollback journal, because people copy open projects and keep them on network drives,
    where a write-ahead log loses edits.
    """

    sql: sqlite3.Connection
    _changed: bool
    """Whether the transaction has set a property, as every one does that changes the file."""

    def __init__(self, path: str | os.PathLike[str], *, timeout: float = 10.0, upgrade: bool = True) -> None:
        """Open an existing project, waiting up to `timeout` seconds whenever another program has it.

        Without `upgrade`, or if it cannot be written, a file of an older format is left as it is. It is read
        through an upgraded copy, and cannot be edited.
        """
        self.path = Path(path).absolute()
        self._timeout, self._upgrade = timeout, upgrade
        self.backups = backups.Backups(self)
        self._connect()

    def close(self) -> None:
        self.sql.close()

    def reopen(self) -> None:
        self.close()
        self._connect()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def annotator(self) -> str:
        """Whom the file is for, if it is a hand-out; else empty."""
        return self.get_property("annotator")

    def get_property(self, name: str) -> str:
        """A fact about the file, such as its project's `id` or `name`; else empty."""
        return str(self.value("SELECT value FROM properties WHERE name = ?", name) or "")

    def set_property(self, name: str, value: str) -> None:
        """Properties are not edits: undo leaves them alone."""
        with self.writing():
            self.sql.execute("INSERT OR REPLACE INTO properties VALUES (?, ?)", (name, value))
            self._changed = True

    def state(self) -> tuple[str, int]:
        """The stamp of the last edit, and SQLite's count of commits, which edits made with SQL raise too.

        Not for use inside a transaction, since closing a file releases the process's locks on it.
        """
        commits = -1
        with suppress(OSError), self.path.open("rb") as file:
            commits = int.from_bytes(file.read(28)[24:])
        return self.get_property("edited"), commits

    def trouble(self) -> str:
        """Why the next edit would fail, as far as that shows without trying one; else empty."""
        if not self.is_in_place():
            return failures.REMOVED
        if self._is_copy or not _is_writable(self.path):
            return failures.READ_ONLY
        with suppress(OSError):
            disk = shutil.disk_usage(self.path.parent)
            # Some network drives do not know their size.
            if disk.total and disk.free < _ROOM:
                return failures.FULL
        return ""

    def lock(self) -> str:
        """Says so if an edit would have to wait for another program's lock at this moment; else empty."""
        if self.sql.in_transaction:
            return ""
        try:
            # A reader holds up a commit too, and only an exclusive lock meets readers.
            with self.impatient():
                self.sql.execute("BEGIN EXCLUSIVE")
                self.sql.rollback()
        except sqlite3.Error as error:
            return failures.LOCKED if failures.cause(error) == failures.LOCKED else ""
        return ""

    def is_at(self, path: Path) -> bool:
        """Whether that is the very file that is open, under any of its names."""
        try:
            return os.path.samestat(path.stat(), self._identity)
        except OSError:
            return False

    def is_in_place(self) -> bool:
        """False once the file has been moved, replaced or removed."""
        return self.is_at(self.path)

    def copy_into(self, scratch: Path) -> None:
        """Write the project to a new file, with permissions that are no wider."""
        touch_like(scratch, self.path.stat() if self.is_in_place() else self._identity)
        self.sql.execute("VACUUM INTO ?", (str(scratch),))

    def compact(self) -> None:
        """Rewrite the file without its free pages."""
        with self.explained(SaveError, "could not be compacted"):
            self.sql.execute("VACUUM")

    def check(self) -> None:
        """Read every page, and raise `DamagedError` if they do not fit together."""
        with self.reading():
            if not damage.is_sound(self.sql):
                raise self._damaged("its pages do not fit together")

    def _damaged(self, cause: str) -> DamagedError:
        return DamagedError(self.path, cause, backups.every_backup(self.path, backups.read_owner(self.path)))

    @contextmanager
    def impatient(self) -> Iterator[None]:
        """Inside, another program's lock is an error at once."""
        self.sql.execute("PRAGMA busy_timeout = 0")
        try:
            yield
        finally:
            self.sql.execute(f"PRAGMA busy_timeout = {int(self._timeout * 1000)}")

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Read from a temporary copy. Writers wait only while its pages are copied, which is quick."""
        live, self.sql = self.sql, self._temporary_copy()
        try:
            yield
        finally:
            self.sql.close()
            self.sql = live

    def _temporary_copy(self) -> sqlite3.Connection:
        if self.sql.in_transaction:
            raise ProjectError("A project cannot be backed up inside a step.")
        copy = sqlite3.connect("", isolation_level=None)
        copy.execute("PRAGMA trusted_schema = OFF")
        with self._transaction("BEGIN"):
            # The copy would wait for ever on a lock; a query fails in time.
            self.value("PRAGMA user_version")
            try:
                self.sql.backup(copy)
            except sqlite3.OperationalError as error:
                if failures.cause(error) not in (failures.FULL, failures.OUT_OF_REACH):
                    raise
                raise SaveError(f"{self.path} cannot be copied aside: {TEMPORARY_FOLDER}.") from error
        return copy

    def _connect(self) -> None:
        if not os.path.isfile(self.path):  # noqa: PTH113 (Path raises on a name that is too long)
            raise ProjectError(f"There is no project at {self.path}. Check the name, or import into it.")
        if upgrade_begun(self.path):
            with upgrade_lock(self.path):
                pass
        self._identity, self._is_copy = self.path.stat(), False
        with self.explained(ProjectError, "cannot be opened"):
            self.sql = sqlite3.connect(
                f"file:{quote(os.fsencode(self.path))}?mode=rw",
                timeout=self._timeout,
                isolation_level=None,
                uri=True,
            )
            try:
                self.sql.execute("PRAGMA trusted_schema = OFF")
                self._check_and_migrate()
                self._prepare()
            except BaseException:
                self.sql.close()
                raise

    def _check_and_migrate(self) -> None:
        version = self.value("PRAGMA user_version")
        if self.value("PRAGMA application_id") != schema.APPLICATION_ID or version < 1:
            raise ProjectError(f"{self.path} is not an EvalStudio project. To read data from it, import it.")
        if version > schema.FORMAT:
            raise ProjectError(
                f"{self.path} was saved by a newer EvalStudio (format {version}; this one reads up to "
                f"{schema.FORMAT}). Update EvalStudio to open it."
            )
        if trigger := self.value("SELECT name FROM sqlite_master WHERE type = 'trigger'"):
            raise ProjectError(
                f"{self.path} holds the SQL trigger {trigger!r}, which would run on edits. "
                "Drop it, and open the project again."
            )
        with self.reading():
            # Again, and with the tables, since another process may have upgraded it meanwhile.
            is_old = self.value("PRAGMA user_version") < schema.FORMAT
            tables = {name for (name,) in self.rows("SELECT name FROM sqlite_master WHERE type = 'table'")}
            if self._identity.st_size <= _CHECKED_WHOLE:
                self.check()
            if missing := set(format_1.TABLES if is_old else schema.TABLES) - tables:
                raise self._damaged(f"it has no table {min(missing)!r}")
            if damage.is_torn(self.sql):
                raise self._damaged("it was copied while an edit was being saved")
        if is_old:
            self._migrate()

    def _migrate(self) -> None:
        if not self._upgrade or self.trouble() == failures.READ_ONLY:
            with closing(self.sql):
                self.sql = self._temporary_copy()
            self._convert()
            self._is_copy = True
            return
        with upgrade_lock(self.path):
            if self.value("PRAGMA user_version") < schema.FORMAT:
                self.check()
                logging.getLogger("evalstudio").warning(
                    "Upgrading %s. Earlier versions of EvalStudio can open only its backup, %s.",
                    self.path.name,
                    self.backups.make(backups.BEFORE_UPGRADING),
                )
                self._convert()

    def _convert(self) -> None:
        with self.writing():
            migrate(self.sql)
            self._changed = True

    def _prepare(self) -> None:
        # Up to 40 MB of a step stays in memory until it commits, so that readers are not locked out.
        self.sql.executescript(
            """PRAGMA journal_mode = DELETE; PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON;
            PRAGMA recursive_triggers = ON; PRAGMA temp_store = MEMORY;
            PRAGMA cache_size = -16000; PRAGMA cache_spill = 10000;"""
        )

    @contextmanager
    def explained(self, kind: type[ProjectError], what: str) -> Iterator[None]:
        """Turn SQLite's errors into one of this kind, which says what failed and why."""
        try:
            yield
        except sqlite3.Error as error:
            if (cause := failures.cause(error)) is None:
                raise
            if cause == failures.DAMAGED and kind is not SaveError:
                raise self._damaged("some of it cannot be read") from error
            raise kind(f"{self.path} {what}: {cause}.") from error

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self.sql.in_transaction:
            yield
            return
        self.sql.execute(begin)
        try:
            self._changed = False
            yield
            if self._changed:
                damage.seal(self.sql)
            self.sql.execute("COMMIT")
        finally:
            self.sql.rollback()

    @contextmanager
    def writing(self) -> Iterator[None]:
        # A copy refuses only the commit, so that a merge can be previewed in it.
        is_refused = self._is_copy and not self.sql.in_transaction
        # IMMEDIATE waits for another writer; a deferred transaction would fail at its first write.
        with self.explained(SaveError, "could not be saved"), self._transaction("BEGIN IMMEDIATE"):
            try:
                yield
            except UnicodeEncodeError as error:
                near = error.object[max(0, error.start - 20) : error.end]
                raise InputError(f"The text {near!a} is not valid Unicode") from error
            if is_refused:
                raise SaveError(f"{self.path} could not be saved: {failures.READ_ONLY}.")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Several queries on one state of the file. Writers wait meanwhile, so only fetch inside."""
        with self.explained(ProjectError, "cannot be read"), self._transaction("BEGIN"):
            yield

    def map_reading(
        self, read: Callable[["ProjectFile", int], T], arguments: Sequence[int], in_parallel: bool
    ) -> Iterator[T]:
        """The result of each reading. `in_parallel`, two at a time run ahead on connections of their own.

        That pays only for queries with few rows, since Python takes its own lock for each row.
        """
        is_own_file = bool(self.rows("PRAGMA database_list")[0][2]) and self.is_in_place()
        if not (in_parallel and is_own_file) or self.sql.in_transaction:
            yield from (read(self, argument) for argument in arguments)
            return
        from concurrent.futures import ThreadPoolExecutor

        def read_apart(argument: int) -> T:
            file = shallow_copy(self)
            with self.explained(ProjectError, "cannot be read"):
                file.sql = backups.read_only(self.path, self._timeout)
            with file:
                return read(file, argument)

        with ThreadPoolExecutor(2) as pool:
            done: list[T] = []
            # Pair by pair, since readers that always overlap would keep a writer waiting.
            for start in range(0, len(arguments), 2):
                running = pool.map(read_apart, arguments[start : start + 2])
                yield from done
                done = list(running)
            yield from done

    def rows(self, query: str, *values: object) -> list[Row]:
        if self.sql.in_transaction:
            return self.sql.execute(query, values).fetchall()
        with self.explained(ProjectError, "cannot be read"):
            return self.sql.execute(query, values).fetchall()

    def size(self) -> int:
        """In bytes."""
        return int(self.value("PRAGMA page_count") * self.value("PRAGMA page_size"))

    def value(self, query: str, *values: object) -> Any:
        rows = self.rows(query, *values)
        return rows[0][0] if rows else None

    def run(self, statement: str, *values: object) -> int:
        """Returns how many rows it changed."""
        return self.sql.execute(statement, values).rowcount

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        """Add whole rows, in the table's column order. An id of None is filled in."""
        if rows:
            self.insert_columns(table, list(zip(*rows, strict=True)))

    def insert_columns(self, table: str, columns: Sequence[Sequence[object]]) -> None:
        """As `insert`, for at least one row, given column by column."""
        bulk_insert.insert_columns(self.sql, table, columns)
