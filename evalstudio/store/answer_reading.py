"""Reading answers from their rows, so that whatever recurs is made once and held once.

Systems mostly agree with the gold, and spans recur from one sentence to the next. So each distinct annotation
gets a number, and an answer is known by the numbers of its annotations.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count, pairwise, repeat
from typing import Any

import numpy as np

from evalstudio.annotations.answers import NO_ANSWER, Answer, Status, assembled
from evalstudio.annotations.kind import new_id
from evalstudio.core.bulk import in_bulk
from evalstudio.core.distinct import distinct_rows
from evalstudio.store import rows, schema
from evalstudio.store.answer_keys import AnswerKeys, KindKeys, Numbers, Origin, fetch_keys
from evalstudio.store.cells import unpack_map
from evalstudio.store.file import ProjectFile, Row

_AT_ONCE = 5000
_LARGE = 5000
"""With so many items, a layer takes longer to read than a second connection to open."""
_HEAD_FIELDS = ("status", "note", "seconds", "meta")
_PLAIN_HEAD = (Status.DONE, "", 0.0, NO_ANSWER.meta)
_PLAIN = 1
"""The number of an answer that is done and says nothing. That of `NO_ANSWER` is 0."""


def names_by_id(file: ProjectFile) -> rows.Names:
    return dict([*file.rows("SELECT id, name FROM labels UNION ALL SELECT id, name FROM layers"), (None, "")])


class _Numbered:
    """Values, each made once for its key, and numbered in the order in which they came."""

    def __init__(self, *first: Any) -> None:
        self._values = list(first)
        self._numbers = defaultdict[Hashable, int](count(len(first)).__next__)

    def numbers(self, keys: Iterable[Hashable], make: Callable[[Numbers], Iterable[Any]]) -> Numbers:
        """`make` gives the values of some new keys, from their places among `keys`."""
        numbers = np.fromiter(map(self._numbers.__getitem__, keys), np.int64)
        highest = np.maximum.accumulate(np.concatenate([[len(self._values) - 1], numbers]))
        (new,) = (numbers > highest[:-1]).nonzero()
        for start in range(0, len(new), _AT_ONCE):
            self._values += make(new[start : start + _AT_ONCE])
        return numbers

    def values(self, numbers: Numbers) -> list[Any]:
        values = self._values
        return [values[number] for number in numbers.tolist()]


class AnswerReader:
    """For one state of the file. The layers that it reads share their equal answers and annotations.

    Without `stored_ids`, a layer in which nothing refers to an id gets other ids, which are still unique in
    each answer. Only then can equal spans be one object. That suits scores and tables, but not edits.
    """

    def __init__(self, file: ProjectFile, stored_ids: bool = True) -> None:
        self._file, self._stored_ids, self._origin = file, stored_ids, Origin()
        self._answers, self._annotations = _Numbered(NO_ANSWER, Answer()), _Numbered(_PLAIN_HEAD)
        """An answer's head (its status, note, seconds and metadata) is numbered like an annotation."""

    def read(self, layer: int, item_ids: list[int] | None = None) -> dict[int, Answer]:
        """A layer's answers to all items or to those given, by item id."""
        with self._file.reading():
            keys = fetch_keys(self._file, layer, self._origin, self._stored_ids, item_ids)
            rest = self._fetch_rest(keys)
        return dict(zip(keys.items.tolist(), self._answers.values(self._decode(keys, *rest)), strict=True))

    def read_layers(self, layers: Sequence[int], item_ids: Sequence[int]) -> Iterator[list[Answer]]:
        """For each layer, an answer or `NO_ANSWER` for each of the dataset's items.

        Large layers are fetched on other cores. The caller must check that the file stays as it is.
        """
        first_label = """SELECT labels.id FROM layers JOIN labels USING (dataset)
            WHERE layers.id = ? ORDER BY labels.position LIMIT 1"""
        if layers and item_ids:
            self._origin = Origin(item_ids[0], self._file.value(first_label, layers[0]) or 0)
        fetch = partial(fetch_keys, origin=self._origin, stored_ids=self._stored_ids)
        wanted = np.array(item_ids, np.int64)
        for keys in self._file.map_reading(fetch, layers, in_parallel=len(item_ids) >= _LARGE):
            numbers = np.append(self._decode(keys, *self._fetch_rest(keys)), 0)
            places = keys.items.searchsorted(wanted)
            yield self._answers.values(numbers[places] * (np.append(keys.items, 0)[places] == wanted))

    def _fetch_rest(self, keys: AnswerKeys) -> tuple[list[Row], list[list[Row]], rows.Names]:
        file = self._file
        return keys.heads(file), [keys.whole_rows(file, of) for of in keys.kinds], names_by_id(file)

    @in_bulk()
    def _decode(
        self, keys: AnswerKeys, head_rows: list[Row], whole: list[list[Row]], names: rows.Names
    ) -> Numbers:
        """The number of each answer."""
        answers = np.full(len(keys.items), _PLAIN)
        if not (head_rows or keys.kinds):
            return answers
        heads = np.zeros_like(answers)
        if head_rows:
            places = keys.items.searchsorted([row[0] for row in head_rows])
            heads[places] = self._annotations.numbers(
                (row[1:] for row in head_rows), lambda new: (_head(*head_rows[n][1:]) for n in new.tolist())
            )
        held = [
            self._number_annotations(of, cells, names) for of, cells in zip(keys.kinds, whole, strict=True)
        ]
        (headed,) = heads.nonzero()
        owners = np.concatenate([headed, *(of.owners for of in keys.kinds)])
        sizes = np.bincount(owners)
        (filled,) = sizes.nonzero()
        numbers = np.concatenate([heads[headed], *held]).astype(np.uint32)
        spelt = numbers[owners.argsort(kind="stable")].tobytes()
        edges = [0, *(numbers.itemsize * sizes[filled].cumsum()).tolist()]

        def make(new: Numbers) -> list[Answer]:
            places, fields = filled[new], dict[str, Sequence[Any]]()
            if head_rows:
                columns = zip(*self._annotations.values(heads[places]), strict=True)
                fields.update(zip(_HEAD_FIELDS, columns, strict=True))
            for of, own in zip(keys.kinds, held, strict=True):
                fields[of.kind.name] = self._groups(of, own, places)
            return assembled(len(new), fields)

        answers[filled] = self._answers.numbers((spelt[a:b] for a, b in pairwise(edges)), make)
        return answers

    def _number_annotations(self, of: KindKeys, whole: list[Row], names: rows.Names) -> Numbers:
        kind, (firsts, which), long = of.kind, distinct_rows(of.keys), {}
        if whole:
            row_ids, *cells = zip(*whole, strict=True)
            whole.clear()
            long = dict(zip(row_ids, rows.decode(kind, cells, names), strict=True))

        def make(new: Numbers) -> list[Any]:
            row_ids = of.keys[0][firsts[new]]
            if len(places := firsts[new][row_ids == 0]):
                short = rows.decode(kind, of.cells(places, self._origin), names)
            return [long[row] if row else next(short) for row in row_ids.tolist()]

        keys = zip(repeat(kind.name), *(column[firsts].tolist() for column in of.keys))
        return self._annotations.numbers(keys, make)[which]

    def _groups(self, of: KindKeys, numbers: Numbers, places: Numbers) -> list[tuple[Any, ...]]:
        """The annotations of the answers at these places, which ascend. `numbers` has those of all."""
        kind, starts = of.kind, of.owners.searchsorted(places)
        sizes = of.owners.searchsorted(places, "right") - starts
        ends = sizes.cumsum()
        chosen = np.arange(ends[-1]) + (starts - ends + sizes).repeat(sizes)
        every = tuple(self._annotations.values(numbers[chosen]))
        groups = [every[start:end] for start, end in pairwise([0, *ends.tolist()])]
        if not kind.order:
            return groups
        # The index has sorted them by their first column, which settles their order unless it has ties.
        owners = np.arange(len(places)).repeat(sizes)
        ties = owners[1:] == owners[:-1]
        if of.columns[:1] == [kind.columns[0]] and not schema.is_foreign_key(kind.columns[0]):
            leading = of.keys[1][chosen]
            ties &= leading[1:] == leading[:-1]
        for place in set(owners[1:][ties].tolist()):
            own = kind.arranged(groups[place])
            if not self._stored_ids and kind.has_ids and len(set(map(id, own))) < len(own):
                own = tuple(replace(each, id=new_id()) for each in own)
            groups[place] = own
        return groups


def _head(status: str, note: str, seconds: float, meta: str | None) -> tuple[Any, ...]:
    return Status(status), note, seconds, unpack_map(meta) if meta else NO_ANSWER.meta
