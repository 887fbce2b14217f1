"""DataFrames, Series, arrays and lists as rows of plain values, which a file could hold."""

import math
import sys
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from os import PathLike
from typing import Any
from uuid import UUID

from evalstudio.core.errors import InputError

ID = "id"
_OWN_NAMES = ("text", "source", "question", "task_id", "doc_key")
"""Names of an index that readers know as they are."""


@dataclass(frozen=True, slots=True)
class ArgumentRows:
    """One argument's rows. Each is None, a text, a number, or a list or dict of such."""

    argument: str
    """As the user would write it: `systems['DeepL']`."""
    rows: list[Any]
    index: Sequence[Any] | None = None
    """pandas' labels of the rows."""
    ids: list[Any] | None = None
    """Those labels, where they identify items and are not mere row numbers."""
    is_table: bool = False
    first_lines: Sequence[int] = ()
    """Where each row begins in the text that stands for it, if a row takes several lines."""

    def place_of_line(self, line: int) -> str:
        position = bisect_right(self.first_lines, line) - 1 if self.first_lines else line - 1
        return self.place(min(max(position, 0), len(self.rows) - 1))

    def place(self, position: int) -> str:
        """`row 3`, counted from 0 as Python does, or by the index."""
        return f"row {position if self.index is None else self.index[position]!r}"

    def error(self, position: int, cause: str, remedy: str = "") -> InputError:
        return InputError(cause, f"{self.argument}, {self.place(position)}", remedy=remedy)


def is_pandas(value: object, *kinds: str) -> bool:
    """Without importing pandas, which is slow."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, tuple(getattr(pandas, kind) for kind in kinds))


def value_rows(value: Any, argument: str, named_columns: Collection[str] = ()) -> ArgumentRows:
    """`named_columns` are those that the user has referred to, which an index may be among."""
    if is_pandas(value, "DataFrame"):
        given = _frame_rows(value, argument, named_columns)
    elif is_pandas(value, "Series"):
        given = ArgumentRows(argument, value.tolist(), value.index.tolist(), _ids(value.index))
    elif isinstance(value, Iterable) and not isinstance(value, str | bytes | Set | Mapping):
        given = ArgumentRows(argument, value.tolist() if hasattr(value, "tolist") else list(value))
    else:
        remedy = "Give a path, a DataFrame, or a list with an element for each item."
        raise InputError(f"A {type(value).__name__} cannot be read", argument, remedy=remedy)
    if not given.rows:
        raise InputError("It has no rows", argument)
    for position, row in enumerate(given.rows):
        try:
            given.rows[position] = _plain(row)
        except TypeError as error:
            cause = f"A value of the type {error} cannot be read"
            raise given.error(position, cause, "Give texts, numbers, or lists or dicts of them.") from None
    return given


def _is_meaningful(index: Any) -> bool:
    """Unnamed integers are what is left of the row numbers after filtering or shuffling."""
    return any(name is not None for name in index.names) or index.inferred_type != "integer"


def _ids(index: Any) -> list[Any] | None:
    if not (len(index) and _is_meaningful(index) and index.is_unique):
        return None
    return ["/".join(map(str, label)) if isinstance(label, tuple) else _plain(label) for label in index]


def _frame_rows(frame: Any, argument: str, named_columns: Collection[str]) -> ArgumentRows:
    names = [".".join(filter(None, map(str, n))) if isinstance(n, tuple) else str(n) for n in frame.columns]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Two columns are named {twice[0]!r}", argument, remedy="Rename or drop one.")
    columns = {name: frame.iloc[:, place].tolist() for place, name in enumerate(names)}
    index, levels = frame.index, {}
    for level, name in enumerate(index.names if _is_meaningful(index) else ()):
        labels = index.get_level_values(level).tolist()
        # Readers know only some names for ids, and would take `sent_no` for a rater or leave it unused.
        is_id = index.nlevels == 1 and index.is_unique and not any(" " in str(label) for label in labels)
        keeps_name = name is not None and (not is_id or name in named_columns or name in _OWN_NAMES)
        if name not in columns:
            levels[str(name) if keeps_name else ID if index.nlevels == 1 else f"level {level}"] = labels
    columns = {name: labels for name, labels in levels.items() if name not in columns} | columns
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    ids = _ids(index) if columns.get(ID) == index.tolist() else None
    return ArgumentRows(argument, rows, index.tolist(), ids, is_table=True)


def _plain(value: Any) -> Any:
    """Every kind of missing value is None. 1.0 is 1, since one NaN makes floats of a column of integers."""
    if isinstance(value, Enum):
        return _plain(value.value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else int(value) if value.is_integer() else float(value)
    if (pandas := sys.modules.get("pandas")) and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, Mapping):
        return {str(name): _plain(inner) for name, inner in value.items()}
    if hasattr(value, "_asdict"):
        return _plain(value._asdict())
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, Set):
        return sorted(map(_plain, value), key=str)
    if isinstance(value, date | time | timedelta | Decimal | PathLike | UUID):
        return str(value)
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    raise TypeError(type(value).__name__)
