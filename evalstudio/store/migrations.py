"""Bringing a file of an older format up to date.

Every table is brought to the shape that `schema.py` gives it, as are its rows' images in the undo history.
A new table, or a new column of a kind, therefore needs nothing here. A format's step says what else differs.
"""

import json
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any

from evalstudio.annotations.answers import KINDS
from evalstudio.annotations.judgments import SEVERITY
from evalstudio.store import schema
from evalstudio.store.cells import pack
from evalstudio.store.ids import fresh_ids, named_id

Record = dict[str, Any]
"""A row's cells by the name of their column."""
Conversions = Mapping[str, Callable[[Record], Record]]
"""By table: from an old row to those of its new cells that are neither kept nor left at their default."""

RENAMED_TABLES = {"attributes": "fields"}

_KINDS = {kind.table: kind for kind in KINDS}


def migrate(sql: sqlite3.Connection) -> None:
    """The caller holds a write transaction, so it is all or nothing."""
    (version,) = sql.execute("PRAGMA user_version").fetchone()
    for view in schema.VIEWS:
        sql.execute(f"DROP VIEW IF EXISTS {view}")
    if version == 1:
        _from_format_1(sql)
    _create_missing(sql)


def _create_missing(sql: sqlite3.Connection) -> None:
    for statement in schema.creation_statements():
        sql.execute(statement)


def _from_format_1(sql: sqlite3.Connection) -> None:
    old = {table: _columns(sql, table) for table in (*schema.TABLES, *RENAMED_TABLES)}
    for table in (name for name in schema.TABLES if not old[name]):
        sql.execute(f"CREATE TABLE {table} {schema.TABLES[table]}")
    _add_tombstones(sql)
    labels = _CategoryLabels(sql)

    def error(row: Record) -> Record:
        label = labels.id(row["layer"] if "layer" in row else labels.layers[row["answer"]], row["category"])
        severity = pack([[SEVERITY, row["severity"]]])
        return {"label": label, "attributes": severity, "note": row["comment"], "parent": row["judgment"]}

    def rival(row: Record) -> Record:
        answer = json.loads(row["answer"])
        for table in _KINDS.keys() & answer.keys():
            names, convert = _own(old[table]), _converter(table, _own(_new_columns(table)), conversions)
            records = (
                {"id": n, "layer": row["layer"], **dict(zip(names, cells, strict=True))}
                for n, cells in enumerate(answer[table], 1)
            )
            answer[table] = list(map(convert, records))
        if "error_spans" in answer:
            answer["names"] |= labels.names_in(row["layer"])
        return {"answer": json.dumps(answer)}

    conversions: Conversions = {
        "labels": lambda _: {"kind": "span"},
        "fields": lambda _: {"subject": "span"},
        "error_spans": error,
        "rivals": rival,
    }
    for source, columns in old.items():
        table = RENAMED_TABLES.get(source, source)
        if columns and table in (*schema.STRUCTURE, *schema.ANSWERS):
            _reshape(sql, source, table, conversions)
    labels.save()


def _columns(sql: sqlite3.Connection, table: str) -> list[str]:
    return [row[1] for row in sql.execute(f"PRAGMA table_info({table})")]


def _own(columns: Sequence[str]) -> list[str]:
    """The columns of an annotation itself."""
    return [name for name in columns if name not in ("id", "answer", "position")]


def _shape(sql: sqlite3.Connection, table: str) -> list[Any]:
    return sql.execute(f"PRAGMA table_info({table})").fetchall()


def _new_shape(table: str) -> list[Any]:
    with closing(sqlite3.connect(":memory:")) as empty:
        empty.execute(f"CREATE TABLE {table} {schema.TABLES[table]}")
        return _shape(empty, table)


def _new_columns(table: str) -> list[str]:
    return [row[1] for row in _new_shape(table)]


def _converter(table: str, columns: Sequence[str], conversions: Conversions) -> Callable[[Record], list[Any]]:
    kind, convert = _KINDS.get(table), conversions.get(table)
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


def _reshape(sql: sqlite3.Connection, source: str, table: str, conversions: Conversions) -> None:
    if table not in conversions and _shape(sql, source) == _new_shape(table):
        return
    old, new = _columns(sql, source), _new_columns(table)
    convert = _converter(table, new, conversions)
    sql.execute(f"CREATE TEMP TABLE old_rows AS SELECT * FROM {source}")
    sql.execute(f"DROP TABLE {source}")
    sql.execute(f"CREATE TABLE IF NOT EXISTS {table} {schema.TABLES[table]}")
    sql.executemany(
        f"INSERT INTO {table} VALUES ({', '.join('?' * len(new))})",
        (convert(dict(zip(old, row, strict=True))) for row in sql.execute("SELECT * FROM old_rows")),
    )
    sql.execute("DROP TABLE old_rows")
    sql.execute("UPDATE step_rows SET tbl = ?1 WHERE tbl = ?2 AND tbl != ?1", (table, source))
    old_slots, new_slots = (", ".join(f"c{n}" for n in range(len(side) - 1)) for side in (old, new))
    images = sql.execute(f"SELECT side, row, {old_slots} FROM step_rows WHERE tbl = ? AND existed", (table,))
    sql.executemany(
        f"REPLACE INTO step_rows (side, tbl, existed, row, {new_slots}) VALUES (?, ?, 1{', ?' * len(new)})",
        ((side, table, *convert(dict(zip(old, row, strict=True)))) for side, *row in images.fetchall()),
    )


def _add_tombstones(sql: sqlite3.Connection) -> None:
    """Format 1 read from its undo history what had been removed or renamed."""
    images = "FROM step_rows WHERE existed = 1 - side % 2 AND tbl"
    add = "INSERT INTO tombstones (tbl, row, alias)"
    sql.execute(f"{add} SELECT DISTINCT tbl, row, NULL {images} IN ('items', 'layers')")
    labels = sql.execute(f"SELECT DISTINCT row, c2 {images} = 'labels'").fetchall()
    sql.executemany(
        f"{add} VALUES ('labels', ?, ?)", [(row, name and named_id(row, name)) for row, name in labels]
    )
    changed = "EXISTS (SELECT 1 FROM step_rows WHERE side % 2 = 0 AND tbl = 'attributes')"
    sql.execute(f"{add} SELECT 'fields', id, NULL FROM datasets WHERE {changed}")


class _CategoryLabels:
    """Format 1 kept an error's category as text. Each becomes a label, which lasts as long as its dataset."""

    def __init__(self, sql: sqlite3.Connection) -> None:
        def ever(table: str, column: str) -> dict[int, int]:
            images = f"SELECT row, c0 FROM step_rows WHERE tbl = '{table}' AND existed"
            return dict(sql.execute(f"SELECT id, {column} FROM {table} UNION ALL {images}"))

        self._sql, self._new_id = sql, fresh_ids().__next__
        self.layers, self._datasets = ever("answers", "layer"), ever("layers", "dataset")
        self._ids: dict[tuple[int, str], int] = {}
        live = sql.execute("SELECT dataset, name, id FROM labels WHERE merged_into IS NULL")
        self._existing = {(dataset, name): number for dataset, name, number in live}

    def id(self, layer: int, category: str) -> int | None:
        key = (self._datasets[layer], category)
        return self._existing.get(key) or (self._ids.setdefault(key, self._new_id()) if category else None)

    def names_in(self, layer: int) -> dict[str, str]:
        return {
            str(number): name
            for (dataset, name), number in (self._ids | self._existing).items()
            if dataset == self._datasets[layer]
        }

    def save(self) -> None:
        for position, ((dataset, name), number) in enumerate(self._ids.items()):
            row = (number, dataset, position, name, "", "", "", None, "span")
            marks = ", ".join("?" * len(row))
            self._sql.execute(f"INSERT INTO labels SELECT {marks} FROM datasets WHERE id = ?2", row)
            self._sql.execute(
                f"""INSERT INTO step_rows (row, c0, c1, c2, c3, c4, c5, c6, c7, side, tbl, existed)
                SELECT {marks}, side, 'labels', existed FROM step_rows WHERE tbl = 'datasets' AND row = ?2""",
                row,
            )
