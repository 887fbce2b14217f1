"""Noticing a damaged project file, and saving what it still holds.

A program that copies a project during a commit gets some pages from before it and some from after. Such a
torn file may pass SQLite's own checks. So each commit writes one random number near the start of the file
and again at its end, and a file in which the two differ is torn.
"""

import secrets
import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from evalstudio.annotations.answers import KINDS
from evalstudio.core.errors import ProjectError
from evalstudio.store import schema
from evalstudio.store.backups import Backup
from evalstudio.store.migrations.format_1 import RENAMED_TABLES

_SEAL = "seal"
_OVER_A_PAGE = 4100
"""Characters. The end of so long a value lies on a page of its own, which can be the file's last."""
_HISTORY = ("steps", "step_rows", "kept_counts")


class DamagedError(ProjectError):
    def __init__(self, path: Path, cause: str, backups: Sequence[Backup]) -> None:
        super().__init__(path, cause, backups)
        self.path, self.cause, self.backups = path, cause, backups

    def __str__(self) -> str:
        backup = f" Its newest backup is {self.backups[0].path}." if self.backups else ""
        return (
            f"{self.path} is damaged: {self.cause}. If it is a copy, copy the original again.{backup} "
            "The window can open a backup, or recover what is left."
        )


def seal(sql: sqlite3.Connection) -> None:
    """Call it last before a commit."""
    number, (_, pages, length) = secrets.randbits(62), _last_seal(sql)

    def write_last(length: int) -> None:
        value = f"{_pages(sql)} {number}".rjust(length)
        if not sql.execute("UPDATE properties SET value = ? WHERE name = ?", (value, _SEAL)).rowcount:
            sql.execute("INSERT INTO properties VALUES (?, ?)", (_SEAL, value))

    # This table is never more than one page, which SQLite made along with the file.
    if not sql.execute("UPDATE sqlite_sequence SET seq = ? WHERE name = ?", (number, _SEAL)).rowcount:
        sql.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (_SEAL, number))
    # SQLite overwrites a value of the same length in place, and gives one of another length a new page.
    write_last(length)
    if pages != _pages(sql):
        for _ in range(2):
            write_last(_OVER_A_PAGE + (length == _OVER_A_PAGE))


def is_torn(sql: sqlite3.Connection) -> bool:
    """Takes no longer for a large file. One that has never been sealed passes."""
    first = sql.execute("SELECT seq FROM sqlite_sequence WHERE name = ?", (_SEAL,)).fetchone()
    last = _last_seal(sql)[0]
    return first is not None and last is not None and last != str(first[0])


def is_sound(sql: sqlite3.Connection) -> bool:
    """Reads every page."""

    def passes(scope: str) -> bool:
        return bool(sql.execute(f"PRAGMA integrity_check({scope})").fetchall() == [("ok",)])

    try:
        return passes("1")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname != "SQLITE_ERROR_MISSING_COLLSEQ":
            raise
        # Another program has added a table that only it can sort.
        present = {name for (name,) in sql.execute("SELECT name FROM sqlite_master")}
        return all(map(passes, present.intersection(schema.TABLES)))


def copy_readable(source: sqlite3.Connection, target: sqlite3.Connection) -> list[str]:
    """Fill an empty database with the rows that can be read and fit together, in the source's format.

    Returns the tables with gaps.
    """
    # Without this, SQLite reads nothing of a file that is cut short.
    source.execute("PRAGMA writable_schema = ON")
    (version,) = source.execute("PRAGMA user_version").fetchone()
    target.execute(f"PRAGMA user_version = {min(max(1, version), schema.FORMAT)}")
    tables = dict(source.execute("SELECT name, sql FROM sqlite_master WHERE sql GLOB 'CREATE TABLE *'"))
    gaps = set(schema.TABLES).difference(tables, _HISTORY) if version == schema.FORMAT else set()
    for table in (
        name for name in tables if name in (*schema.TABLES, *RENAMED_TABLES) and name not in _HISTORY
    ):
        target.execute(tables[table])
        slots = ",".join("?" * len(target.execute(f"PRAGMA table_info({table})").fetchall()))
        key = "1" if "WITHOUT ROWID" in tables[table] else "rowid"
        # From both ends, since reading stops at a bad page.
        for order in ("ASC", "DESC"):
            try:
                rows = source.execute(f"SELECT * FROM {table} ORDER BY {key} {order}")
                target.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({slots})", rows)
                break
            except sqlite3.DatabaseError as error:
                if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                    raise
                gaps.add(table)
    while orphans := target.execute("PRAGMA foreign_key_check").fetchall():
        for table, row, *_ in orphans:
            target.execute(f"DELETE FROM {table} WHERE rowid = ?", (row,))
            gaps.add(table)
    if "properties" in tables:
        target.execute("DELETE FROM properties WHERE name = ?", (_SEAL,))
    return sorted(gaps)


def drop_detached(sql: sqlite3.Connection) -> list[str]:
    """Delete what lay within an annotation that was lost, or has lost its place. Returns the tables."""
    tables, gaps = {kind.name: kind.table for kind in KINDS}, []
    for kind in (kind for kind in KINDS if kind.within):
        parents = f"""SELECT count(*) FROM {tables[kind.within]} p
            WHERE p.answer = {kind.table}.answer AND p.position <= {kind.table}.parent"""
        if sql.execute(f"DELETE FROM {kind.table} WHERE parent + 1 != ({parents})").rowcount:
            gaps.append(kind.table)
    return gaps


def _pages(sql: sqlite3.Connection) -> int:
    return int(sql.execute("PRAGMA page_count").fetchone()[0])


def _last_seal(sql: sqlite3.Connection) -> tuple[str | None, int, int]:
    """Its number, the file's size in pages when it was placed, and its length."""
    row = sql.execute("SELECT CAST(value AS BLOB) FROM properties WHERE name = ?", (_SEAL,)).fetchone()
    with suppress(ValueError):
        if row:
            pages, number = row[0].decode("ascii").split()
            return number, int(pages), len(row[0])
    return "unreadable" if row else None, 0, _OVER_A_PAGE
