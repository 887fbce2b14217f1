"""What sequences share, and what an edit took out of a long one and put in."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import compress, count, repeat
from operator import is_not, ne
from typing import TypeGuard, TypeVar

T = TypeVar("T", bound=Hashable)


class Edited(tuple[T, ...]):
    """A tuple that knows how it was made from another, so that neither the store nor a view need search."""

    basis: Sequence[T] | None
    went: Sequence[T]
    came: Sequence[T]
    last_id: int
    """The newest id that had been given out when it was made."""

    @classmethod
    def of(
        cls, values: Iterable[T], basis: Sequence[T], went: Sequence[T], came: Sequence[T], last_id: int
    ) -> "Edited[T]":
        edited = cls(values)
        edited.basis, edited.went, edited.came, edited.last_id = basis, went, came, last_id
        if isinstance(basis, Edited):
            basis.basis = None  # Or each would keep all its predecessors in memory.
        return edited

    def __reduce__(self) -> tuple[type, tuple[tuple[T, ...]]]:
        return tuple, (self[:],)


def is_edit_of(new: Sequence[T], old: Sequence[T]) -> TypeGuard[Edited[T]]:
    return isinstance(new, Edited) and getattr(new, "basis", None) is old


def difference(old: Sequence[T], new: Sequence[T]) -> tuple[list[T], list[T]]:
    """The values that went and those that came. Equal values differ if their `id` fields do."""
    if old is new:
        return [], []
    if is_edit_of(new, old):
        old, new = new.went, new.came
    if not (old and new):
        return list(old), list(new)
    # An edit keeps most of the objects themselves, and identity is far quicker than equality.
    old, new = _middles(old, new, map(is_not, old, new), map(is_not, reversed(old), reversed(new)))
    # Values that were read again are only equal, and comparing is quicker than hashing.
    forwards, backwards = (map(ne, _keys(a), _keys(b)) for a, b in ((old, new), (old[::-1], new[::-1])))
    before, after = (Counter(_keys(side)) for side in _middles(old, new, forwards, backwards))
    return [key[0] for key in (before - after).elements()], [key[0] for key in (after - before).elements()]


def _keys(values: Sequence[T]) -> Iterator[tuple[T, int]]:
    return zip(values, map(getattr, values, repeat("id"), repeat(0)), strict=True)


def _middles(
    old: Sequence[T], new: Sequence[T], forwards: Iterable[bool], backwards: Iterable[bool]
) -> tuple[Sequence[T], Sequence[T]]:
    """Both without their common start and end, given where they differ as seen from either end."""
    shorter = min(len(old), len(new))
    head = next(compress(count(), forwards), shorter)
    tail = min(next(compress(count(), backwards), shorter), shorter - head)
    return old[head : len(old) - tail], new[head : len(new) - tail]


def shared_length(sequences: Sequence[Sequence[object]]) -> int:
    """How many elements all the sequences begin with."""
    for index, column in enumerate(zip(*sequences, strict=False)):
        if column.count(column[0]) != len(column):
            return index
    return min(map(len, sequences))
