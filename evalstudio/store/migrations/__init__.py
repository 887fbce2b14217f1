"""Bringing a file of an older format up to date.

Missing tables, indexes and views are made from `schema.py`. For a table whose columns have changed, a
format's step calls `reshape`, which converts its rows and their images in the undo history.
"""

import sqlite3

from evalstudio.store import schema
from evalstudio.store.migrations import format_1, format_1_adjudication, format_1_shares


def migrate(sql: sqlite3.Connection) -> None:
    """The caller holds a write transaction, so it is all or nothing."""
    (version,) = sql.execute("PRAGMA user_version").fetchone()
    for view in schema.VIEWS:
        sql.execute(f"DROP VIEW IF EXISTS {view}")
    if version == 1:
        format_1.convert_tables(sql)
    _create_missing(sql)
    if version == 1:
        format_1_adjudication.convert(sql)
        format_1_shares.convert(sql)


def _create_missing(sql: sqlite3.Connection) -> None:
    for statement in schema.creation_statements():
        sql.execute(statement)
