"""What is resampled: whole documents where items share them, and otherwise items."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalstudio.core.documents import document_names
from evalstudio.core.items import Item
from evalstudio.metrics.measure import Array, ratio

Codes = NDArray[np.intp]

DOCUMENT = "document"
ITEM = "item"
UNITS = (DOCUMENT, ITEM)


def document_codes(names: Iterable[str]) -> Codes:
    """A number for each item's document. An item whose document has no name is a document by itself."""
    firsts: dict[str, int] = {}
    places = [
        firsts.setdefault(name, place) if name else place for place, name in enumerate(map(str.strip, names))
    ]
    return np.unique(np.array(places, np.intp), return_inverse=True)[1]


def documents_of(items: Sequence[Item]) -> Codes:
    return document_codes(document_names(items))


@dataclass(frozen=True, slots=True)
class Units:
    """Some items, divided into the groups that are taken to be independent of each other."""

    codes: Codes
    """Each item's unit, counted from 0."""
    count: int

    @classmethod
    def of(cls, documents: Codes, unit: str = DOCUMENT) -> "Units":
        """From each item's document. If there is only one document, each item is a unit."""
        if unit == DOCUMENT:
            present = np.bincount(documents) > 0
            if 1 < (count := int(present.sum())) < len(documents):
                return cls((present.cumsum() - 1)[documents], count)
        return cls(np.arange(len(documents)), len(documents))

    @property
    def name(self) -> str:
        return DOCUMENT if self.count < len(self.codes) else ITEM

    @property
    def documents(self) -> int:
        """How many documents are resampled; 0 if items are."""
        return self.count if self.name == DOCUMENT else 0

    def sums(self, counts: NDArray[np.floating[Any]]) -> NDArray[np.floating[Any]]:
        """From a row for each item to a row for each unit."""
        if self.name == ITEM:
            return counts
        sums = np.zeros((self.count, *counts.shape[1:]))
        for start in range(0, len(counts), 4096):  # Blocks that fit the cache, rather than one big copy.
            codes = self.codes[start : start + 4096]
            order = np.argsort(codes, kind="stable")
            present, firsts = np.unique(codes[order], return_index=True)
            sums[present] += np.add.reduceat(counts[start + order].astype(np.float64), firsts)
        return sums


def effective_number(sizes: NDArray[np.number[Any]]) -> Array:
    """Kish's count of the units along the first axis: as many as there are if their sizes are equal, and
    fewer where some outweigh the rest."""
    weights = sizes.astype(np.float64)
    return ratio(weights.sum(axis=0) ** 2, (weights**2).sum(axis=0), 0.0)
