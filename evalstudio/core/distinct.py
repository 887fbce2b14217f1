"""Finding what recurs among many values, so that the work on each is done once."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Places = NDArray[np.intp]


def distinct_rows(columns: Sequence[NDArray[np.integer[Any]]]) -> tuple[Places, Places]:
    """Where each distinct row first occurs, in that order, and each row's index among them."""
    if (size := len(columns[0])) < 2:
        return np.arange(size), np.arange(size)
    codes, reach = np.zeros(size, np.int64), 1
    for column in columns:
        cells, low = column, int(column.min())
        if reach * (width := int(column.max()) - low + 1) >= 2**63:
            codes, cells = (np.unique(each, return_inverse=True)[1] for each in (codes, column))
            reach, width, low = size, size, 0
        codes, reach = codes * width + np.subtract(cells, low, dtype=np.int64), reach * width
    order = codes.argsort()
    codes = codes[order]
    starts = np.concatenate([[True], codes[1:] != codes[:-1]]).nonzero()[0]
    firsts = np.minimum.reduceat(order, starts)
    is_first, which = np.zeros(size, np.bool_), np.empty(size, np.intp)
    is_first[firsts] = True
    which[order] = (is_first.cumsum()[firsts] - 1).repeat(np.diff(starts, append=size))
    return is_first.nonzero()[0], which


def distinct_objects(values: Iterable[T]) -> tuple[list[T], Places]:
    """Each object once, in the order of their first occurrence, and each value's index among them."""
    objects = np.fromiter(values, object)
    # Such an array's bytes are the objects' addresses, for which `id` would take five times as long.
    firsts, which = distinct_rows([np.frombuffer(objects.tobytes(), np.intp)])
    return objects[firsts].tolist(), which
