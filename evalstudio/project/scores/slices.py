"""Grouping and filtering items by their metadata or their length."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
import regex
from numpy.typing import NDArray

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.core.text.languages import UNSPACED_LETTERS
from evalstudio.core.text.ordering import natural_order
from evalstudio.metrics.units import Codes, documents_of
from evalstudio.project.scores.selection import listed, names

Indices = NDArray[np.intp]
Where = Mapping[str, str | Sequence[str]]
"""A filter: for each field, the value or values that an item may have."""

LABEL = "label"
LENGTH = "length"
NONE = "(none)"
"""The value of a field that an item lacks."""

_EDGES = (0, 5, 10, 20, 30, 50, 100, 200, 500, 1000, 2000, 5000)
_LENGTHS = (*(f"{low}-{high - 1}" for low, high in pairwise(_EDGES)), f"{_EDGES[-1]}+")
_WORD = regex.compile(rf"[{UNSPACED_LETTERS}]|[^\s{UNSPACED_LETTERS}]+")


def length(item: Item) -> int:
    """In the file's tokens, or else in words; a character of a script without spaces counts as one."""
    if item.tokens:
        return len(item.tokens)
    return len(item.text.split() if item.text.isascii() else _WORD.findall(item.text))


def slice_order(value: str) -> tuple[bool, tuple[str, str]]:
    """The items without a value come last."""
    return value == NONE, natural_order(value)


class SliceFields:
    """The ways in which a list of items can be divided."""

    def __init__(self, items: Sequence[Item]) -> None:
        self._items = items
        self._coded: dict[str, tuple[list[str], Indices]] = {}

    @cached_property
    def metadata(self) -> list[str]:
        return list(dict.fromkeys(name for item in self._items for name in item.meta))

    @cached_property
    def documents(self) -> Codes:
        return documents_of(self._items)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.metadata, LENGTH]))

    def values(self, field: str) -> list[str]:
        return self._codes(field)[0]

    def _codes(self, field: str) -> tuple[list[str], Indices]:
        if field not in self._coded:
            if field in self.metadata:
                by_item = [item.meta.get(field) or NONE for item in self._items]
            elif field == LENGTH:
                by_item = [_LENGTHS[bisect_right(_EDGES, length(item)) - 1] for item in self._items]
            else:
                raise InputError(
                    f"The items have no field {field!r}", remedy=f"Choose from {listed(self.names, 30)}."
                )
            values = sorted(dict.fromkeys(by_item), key=slice_order)
            code = {value: index for index, value in enumerate(values)}
            self._coded[field] = values, np.array([code[value] for value in by_item], dtype=np.intp)
        return self._coded[field]

    def groups(self, field: str, indices: Indices, most: int | None = None) -> dict[str, Indices]:
        """Those items divided by their value of the field: the `most` largest groups, and no empty ones."""
        values, codes = self._codes(field)
        codes = codes[indices]
        order = np.argsort(codes, kind="stable")
        parts = np.split(indices[order], np.cumsum(np.bincount(codes, minlength=len(values)))[:-1])
        largest = sorted(sorted(range(len(values)), key=lambda code: -len(parts[code]))[:most])
        return {values[code]: parts[code] for code in largest if len(parts[code])}

    def passing(self, where: Where | None) -> NDArray[np.bool_]:
        """Which items the filter lets through."""
        mask = np.ones(len(self._items), dtype=np.bool_)
        for field, wanted in conditions(where).items():
            values, codes = self._codes(field)
            for value in wanted:
                if value not in values:
                    raise InputError(
                        f"No item has {field}={value}", remedy=f"The values are: {listed(values)}."
                    )
            mask &= np.isin(codes, [values.index(value) for value in wanted])
        return mask


def conditions(where: Where | None) -> dict[str, list[str]]:
    return {
        field: [str(value) or NONE for value in names([wanted] if isinstance(wanted, str | int) else wanted)]
        for field, wanted in (where or {}).items()
    }


def describe(where: Where | None) -> str:
    """A filter as `domain=news,social;length=5-9`."""
    return ";".join(f"{field}={','.join(values)}" for field, values in conditions(where).items())


def filtered(corpus: Corpus, where: Where | None) -> Corpus:
    """The corpus with only the items that the filter lets through."""
    if not where:
        return corpus
    return corpus.subset(np.flatnonzero(SliceFields(corpus.items).passing(where)).tolist())
