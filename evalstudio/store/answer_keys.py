"""A layer's answers as columns of whole numbers, which SQLite gives without a Python object for each row.

An annotation's key is its numbers, such as a span's offsets and label. One that says more than those has the
id of its row in its key too, and the row itself is fetched.
"""

from functools import cache, lru_cache
from typing import Any, NamedTuple, get_origin

import numpy as np
from numpy.typing import NDArray

from evalstudio.annotations.answers import KINDS
from evalstudio.annotations.kind import LABELS, Column, Kind, Target, new_id
from evalstudio.store import schema
from evalstudio.store.cells import SOME, pack
from evalstudio.store.file import ProjectFile, Row

Numbers = NDArray[np.signedinteger[Any]]

_IN_USE = "SELECT " + ", ".join(f"EXISTS (SELECT 1 FROM {kind.table})" for kind in KINDS)
_IS_PLAIN = "a.status = 'done' AND a.note = '' AND a.seconds = 0 AND a.meta IS NULL"


class Origin(NamedTuple):
    """The ids of an item and of a label. Others are counted from these, which keeps the numbers short."""

    item: int = 0
    label: int = 0


class KindKeys(NamedTuple):
    """The annotations of one kind, by item and then in the order of the kind's index."""

    kind: Kind[Any]
    owners: Numbers
    """For each, the place of its item among the answers' `items`."""
    columns: list[Column]
    keys: list[Numbers]
    """The ids of the rows that say more, with 0 for the others, and then each of `columns`."""

    def cells(self, places: Numbers, origin: Origin) -> list[list[Any]]:
        """Each of the kind's columns as it is stored, for some rows that say no more than their keys."""
        given = {
            column.name: key[places].tolist() for column, key in zip(self.columns, self.keys[1:], strict=True)
        }
        for column in filter(schema.is_foreign_key, self.columns):
            given[column.name] = [number + origin.label or None for number in given[column.name]]
        if self.kind.has_ids and "id" not in given:
            given["id"] = [new_id() for _ in range(len(places))]
        return [given.get(column.name) or [_default(column)] * len(places) for column in self.kind.columns]


class AnswerKeys(NamedTuple):
    """The answers that a condition selects."""

    where: str
    values: list[object]
    items: Numbers
    """In ascending order."""
    are_plain: bool
    """Whether all are done, and have no note, time or metadata."""
    kinds: list[KindKeys]

    def heads(self, file: ProjectFile) -> list[Row]:
        """For those that are not plain: the item's id, and the status, note, seconds and metadata."""
        query = f"""SELECT item, status, note, seconds, meta FROM answers a
            WHERE {self.where} AND NOT ({_IS_PLAIN})"""
        return [] if self.are_plain else file.rows(query, *self.values)

    def whole_rows(self, file: ProjectFile, of: KindKeys) -> list[Row]:
        """Those that say more than their keys do, each after its id."""
        cells = ", ".join(map(_cell, of.kind.columns))
        query = f"SELECT p.id, {cells} {_joined(of.kind)} {self.where} AND NOT ({_is_short(of.kind)})"
        return file.rows(query, *self.values) if of.keys[0].any() else []


def fetch_keys(
    file: ProjectFile, layer: int, origin: Origin, stored_ids: bool, item_ids: list[int] | None = None
) -> AnswerKeys:
    """Of a layer's answers to all items or to those given.

    Without `stored_ids`, keys hold annotations' ids only if something in the layer refers to one.
    """
    where, values = "a.layer = ?", list[object]([layer])
    if item_ids is not None:
        where, values = f"{where} AND a.item {SOME}", [layer, pack(item_ids) or "[]"]
    with file.reading():
        used = [kind for kind, is_used in zip(KINDS, file.rows(_IN_USE)[0], strict=True) if is_used]
        ids = stored_ids or any(
            file.rows(f"SELECT 1 {_joined(kind)} {where} AND p.{column.name} NOT NULL LIMIT 1", *values)
            for kind in used
            for column in kind.referring(Target.ANNOTATION)
        )
        query = f"SELECT group_concat(item - {origin.item}), min({_IS_PLAIN}) FROM answers a WHERE {where}"
        ((answered, are_plain),) = file.rows(query, *values)
        spelt = [file.rows(f"{_keys_of(kind, ids, origin)} {where}", *values)[0] for kind in used]
    items = np.sort(_numbers(answered or ""))
    kinds = [
        KindKeys(
            kind, items.searchsorted(_numbers(owners)), _key_columns(kind, ids), list(map(_numbers, keys))
        )
        for kind, (owners, *keys) in zip(used, spelt, strict=True)
        if owners
    ]
    return AnswerKeys(where, values, items.astype(np.int64) + origin.item, are_plain != 0, kinds)


def _default(column: Column) -> Any:
    """As it is stored."""
    return None if schema.is_foreign_key(column) or get_origin(column.type) is tuple else column.default


def _numbers(spelt: str) -> Numbers:
    return _narrowed(np.fromstring(spelt, np.int64, sep=","))


def _narrowed(numbers: Numbers) -> Numbers:
    """In as few bytes as they need, since several layers may wait to be decoded."""
    return numbers.astype(np.min_scalar_type(-1 - abs(numbers).max(initial=0)))


def _cell(column: Column) -> str:
    return f'p."{schema.column_name(column)}"'


def _joined(kind: Kind[Any]) -> str:
    """A condition must follow."""
    index = f"INDEXED BY {kind.table}_by_answer"
    return f"FROM answers a CROSS JOIN {kind.table} p {index} ON p.answer = a.id WHERE"


@lru_cache
def _keys_of(kind: Kind[Any], ids: bool, origin: Origin) -> str:
    """The start of a query. Joining the cells of each row would take SQLite twice as long."""
    cells = [f"a.item - {origin.item}", f"CASE WHEN {_is_short(kind)} THEN 0 ELSE p.id END"]
    for column in _key_columns(kind, ids):
        is_name = schema.is_foreign_key(column)
        cells.append(f"ifnull({_cell(column)}, 0) - {origin.label}" if is_name else _cell(column))
    return f"SELECT {', '.join(f'group_concat({cell})' for cell in cells)} {_joined(kind)}"


@cache
def _key_columns(kind: Kind[Any], ids: bool) -> list[Column]:
    """There are none if the kind always has more to say than numbers."""
    columns = [column for column in kind.columns if column.required or column.refers_to in LABELS]
    if not all((c.type is int and not c.optional) or schema.is_foreign_key(c) for c in columns):
        return []
    return [column for column in columns if ids or column.name != "id"]


@cache
def _is_short(kind: Kind[Any]) -> str:
    """The condition under which a row has its defaults in all other columns."""
    if not (short := _key_columns(kind, True)):
        return "false"
    others = {_cell(column): _default(column) for column in kind.columns if column not in short}
    literals = ("NULL" if v is None else f"'{v}'" if isinstance(v, str) else f"{+v}" for v in others.values())
    return " AND ".join(map("{} IS {}".format, others, literals)) or "true"
