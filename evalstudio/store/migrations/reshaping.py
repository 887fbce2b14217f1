"""Bringing a table, and its rows' images in the undo history, to the shape that `schema.py` gives it."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any

from evalstudio.annotations.answers import KINDS
from evalstudio.store import schema

Record = dict[str, Any]
"""A row's cells by the name of their column."""
Conversions = Mapping[str, Callable[[Record], Record]]
"""By table: from an old row to those of its new cells that are neither kept nor left at their default."""

KIND_OF_TABLE = {kind.table: kind for kind in KINDS}


def column_names(sql: sqlite3.Connection, table: str) -> list[str]:
    return [row[1] for row in sql.execute(f"PRAGMA table_info({table})")]


def own_columns(columns: Sequence[str]) -> list[str]:
    """The columns of an annotation itself."""
    return [name for name in columns if name not in ("id", "answer", "position")]


def _shape(sql: sqlite3.Connection, table: str) -> list[Any]:
    return sql.execute(f"PRAGMA table_info({table})").fetchall()


def _new_shape(table: str) -> list[Any]:
    with closing(sqlite3.connect(":memory:")) as empty:
        empty.execute(f"CREATE TABLE {table} {schema.TABLES[table]}")
        return _shape(empty, table)


def new_columns(table: str) -> list[str]:
    return [row[1] for row in _new_shape(table)]


def converter(table: str, columns: Sequence[str], conversions: Conversions) -> Callable[[Record], list[Any]]:
    kind, convert = KIND_OF_TABLE.get(table), conversions.get(table)
    defaults = {
        column.name: None if column.default == () or schema.is_foreign_key(column) else column.default
        for column in (kind.columns if kind else ())
    }
    number = KINDS.index(kind) if kind else 0

    def converted(row: Record) -> list[Any]:
        # The same in a row and in its images, and distinct from the ids in the answer's other tables.
        cells = {**defaults, "uid": row["id"] * 100 + number, **row, **(convert(row) if convert else {})}
        return [cells.get(column) for column in columns]

    return converted


def reshape(sql: sqlite3.Connection, source: str, table: str, conversions: Conversions) -> None:
    if table not in conversions and _shape(sql, source) == _new_shape(table):
        return
    old, new = column_names(sql, source), new_columns(table)
    convert = converter(table, new, conversions)
    sql.execute(f"CREATE TEMP TABLE old_rows AS SELECT * FROM {source}")
    sql.execute(f"DROP TABLE {source}")
    sql.execute(f"CREATE TABLE IF NOT EXISTS {table} {schema.TABLES[table]}")
    if table in conversions:
        sql.executemany(
            f"INSERT INTO {table} VALUES ({', '.join('?' * len(new))})",
            (convert(dict(zip(old, row, strict=True))) for row in sql.execute("SELECT * FROM old_rows")),
        )
    else:
        # Several times faster in SQL. Every row gains the same cells, except that `uid` rises with its id.
        added = [cell for name, cell in zip(new, convert({"id": 0}), strict=True) if name not in old]
        cells = (f'"{name}"' if name in old else "id * 100 + ?" if name == "uid" else "?" for name in new)
        sql.execute(f"INSERT INTO {table} SELECT {', '.join(cells)} FROM old_rows", added)
    sql.execute("DROP TABLE old_rows")
    sql.execute("UPDATE step_rows SET tbl = ?1 WHERE tbl = ?2 AND tbl != ?1", (table, source))
    old_slots, new_slots = (", ".join(f"c{n}" for n in range(len(side) - 1)) for side in (old, new))
    images = sql.execute(f"SELECT side, row, {old_slots} FROM step_rows WHERE tbl = ? AND existed", (table,))
    sql.executemany(
        f"REPLACE INTO step_rows (side, tbl, existed, row, {new_slots}) VALUES (?, ?, 1{', ?' * len(new)})",
        ((side, table, *convert(dict(zip(old, row, strict=True)))) for side, *row in images.fetchall()),
    )
