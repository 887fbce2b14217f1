"""A dataset's texts in memory, so that one search after another need not read them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from evalstudio.core.bulk import in_bulk
from evalstudio.core.documents import document_names
from evalstudio.core.progress import Progress, silent
from evalstudio.core.text.patterns import skeleton
from evalstudio.store.cells import unpack_map
from evalstudio.store.searching import texts_of
from evalstudio.store.store import Store

_BATCH_CHARACTERS = 200_000
_BATCH_ITEMS = 2000


class ItemText(NamedTuple):
    id: int
    key: str
    text: str
    meta: Mapping[str, str]


class TextBatch(NamedTuple):
    items: list[ItemText]
    skeletons: list[str]


class TextCache:
    """Reads each batch when it is first needed. Make another when the dataset's items change."""

    def __init__(self, store: Store, dataset: str) -> None:
        self.store, self.dataset = store, dataset
        self._ids = store.items.ids(dataset)
        self._batches: list[TextBatch] = []
        self._read, self._batch_size = 0, 4
        self._unpack = cache(unpack_map)
        self._documents: dict[int, str] | None = None

    def __len__(self) -> int:
        return len(self._ids)

    def batches(self, progress: Progress = silent, doing: str = "Reading") -> Iterator[TextBatch]:
        done = index = 0
        while index < len(self._batches) or self._read < len(self._ids):
            progress(done, len(self), doing)
            if index == len(self._batches):
                self._read_batch()
            yield self._batches[index]
            done, index = done + len(self._batches[index].items), index + 1

    def metadata(self, progress: Progress = silent) -> dict[str, Counter[str]]:
        """Each name, with how many items have each value."""
        values: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for batch in self.batches(progress):
            for item in batch.items:
                for name, value in item.meta.items():
                    values[name][value] += 1
        return dict(values)

    def documents(self, progress: Progress = silent) -> dict[int, str]:
        """Each item's document, by its id; an item without one counts as its own. Empty if none is shared."""
        if self._documents is None:
            items = [item for batch in self.batches(progress) for item in batch.items]
            names = [name or f"\0{item.id}" for item, name in zip(items, document_names(items), strict=True)]
            shared = len(set(names)) < len(names)
            self._documents = {item.id: name for item, name in zip(items, names, strict=True) if shared}
        return self._documents

    @in_bulk()
    def _read_batch(self) -> None:
        ids = self._ids[self._read : self._read + self._batch_size]
        rows = texts_of(self.store, ids)
        items = [ItemText(n, row[0], row[1], self._unpack(row[2])) for n in ids if (row := rows.get(n))]
        self._batches.append(TextBatch(items, [skeleton(item.text) for item in items]))
        self._read += len(ids)
        fitting = len(ids) * _BATCH_CHARACTERS // max(1, sum(len(item.text) for item in items))
        self._batch_size = max(1, min(fitting, 4 * len(ids), _BATCH_ITEMS))
