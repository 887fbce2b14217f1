"""Annotations of any kind as the cells of their table, and back. Column by column is quickest."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from enum import Enum
from itertools import repeat
from operator import attrgetter
from typing import Any, get_args, get_origin

from evalstudio.annotations.kind import Column, Kind, Target
from evalstudio.store.cells import pack, unpack, unpack_rows
from evalstudio.store.schema import is_foreign_key

Ids = Callable[[Target, str], int]
"""The id of a label or layer. Answers hold names and rows hold ids, so that renaming changes one row."""
Names = Mapping[int | None, str]
"""The name of each label and layer by its id, and the empty name for None."""


def cells_of(kind: Kind[Any], annotations: Sequence[Any]) -> list[Sequence[Any]]:
    """For each column, what the annotations have in it."""
    if kind.type is str:
        return [annotations]
    return [list(map(attrgetter(column.name), annotations)) for column in kind.columns]


def encode(kind: Kind[Any], annotations: Sequence[Any], ids: Ids) -> list[Sequence[Any]]:
    """Flags and enums become plain numbers and strings, which are far quicker to bind."""
    columns = cells_of(kind, annotations)
    for index, (column, cells) in enumerate(zip(kind.columns, columns, strict=True)):
        if column.refers_to and is_foreign_key(column):
            named = {
                name: ids(column.refers_to, name) for name in dict.fromkeys(cells) if name or column.required
            }
            columns[index] = list(map(named.get, cells))
        elif column.type is bool:
            columns[index] = list(map(int, cells)) if any(cells) else [0] * len(cells)
        elif get_origin(column.type) is tuple:
            columns[index] = list(map(pack, cells)) if any(cells) else [None] * len(cells)
        elif issubclass(column.type, Enum):
            columns[index] = list(map({each: each and str(each) for each in set(cells)}.get, cells))
    return columns


def decode(kind: Kind[Any], columns: Iterable[Sequence[Any]], names: Names) -> Iterator[Any]:
    decoded = {c.name: _decoded(c, cells, names) for c, cells in zip(kind.columns, columns, strict=True)}
    if kind.type is str or kind.type.__dataclass_params__.init:
        order = ["text"] if kind.type is str else [field.name for field in fields(kind.type)]
        return map(kind.type, *(decoded.get(name, repeat(())) for name in order))
    return (kind.type(**dict(zip(decoded, row, strict=True))) for row in zip(*decoded.values(), strict=False))


def _decoded(column: Column, cells: Sequence[Any], names: Names) -> Iterable[Any]:
    if is_foreign_key(column):
        return map(names.__getitem__, cells)
    if get_origin(column.type) is tuple:
        nested = get_origin(get_args(column.type)[0]) is tuple
        return map(unpack_rows if nested else unpack, cells) if any(cells) else repeat((), len(cells))
    if column.type is bool:
        return map(bool, cells)
    if issubclass(column.type, Enum):
        return map({cell: cell and column.type(cell) for cell in set(cells)}.get, cells)
    return cells
