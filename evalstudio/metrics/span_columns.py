"""The spans of many cases as arrays, so that they are compared without a loop."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evalstudio.annotations.spans import Span
from evalstudio.core.distinct import distinct_objects
from evalstudio.metrics.case_batches import once_for
from evalstudio.metrics.measure import Case

Numbers = NDArray[np.intp]


@dataclass(frozen=True, slots=True)
class SpanColumns:
    """A row for each distinct span of each case, the gold's or the system's, in the order of the text."""

    case: Numbers
    start: Numbers
    end: Numbers
    label: Numbers
    """An index into `labels`, which may also have those of spans that were left out."""
    pieces: Numbers
    """Equal for spans with the same fragments, and 0 for those with none."""
    gold: Numbers
    given: Numbers
    """With `gold`, how often that side has it. A span that the gold repeats counts once on both sides."""
    labels: Sequence[str]
    spans: Sequence[Span]
    span: Numbers
    """An index into `spans`."""

    @classmethod
    def of(cls, cases: Sequence[Case], strict: bool) -> Self:
        """`strict` leaves out the malformed spans."""
        return once_for(cases, (__name__, strict), lambda: cls._of(cases, strict))

    @classmethod
    def _of(cls, cases: Sequence[Case], strict: bool) -> Self:
        groups = [case.golds[0].spans for case in cases] + [case.answer.spans for case in cases]
        # Cases share their gold, and layers their equal spans. Each object is read once.
        spans, which = distinct_objects(chain.from_iterable(groups))
        start, end = _numbers([span.start for span in spans]), _numbers([span.end for span in spans])
        labels, label = _coded([span.label for span in spans])
        pieces = _coded([(), *[span.fragments for span in spans]])[1][1:]
        rest = (end * len(labels) + label) * (pieces.max(initial=0) + 1) + pieces
        order = np.lexsort((rest, start))
        is_new = (np.diff(start[order], prepend=-1) | np.diff(rest[order], prepend=-1)) != 0
        rank = np.empty_like(order)
        rank[order] = is_new.cumsum() - 1
        # One number says whose case it is, which span, and in its last bit whether the system gave it.
        bits = len(spans).bit_length() + 1
        numbers = np.arange(len(cases)) << bits
        codes = np.repeat(np.concatenate([numbers, numbers + 1]), _numbers(list(map(len, groups))))
        codes += 2 * rank[which]
        if strict:
            codes = codes[np.array([not span.malformed for span in spans], dtype=np.bool_)[which]]
        codes.sort(kind="stable")
        firsts = np.flatnonzero(np.diff(codes >> 1, prepend=-1))
        edges, codes, givens = (
            np.append(firsts, len(codes)),
            codes[firsts],
            np.append(0, (codes & 1).cumsum()),
        )
        given = np.diff(givens[edges])
        gold = np.diff(edges) - given
        given = np.where(gold > 1, np.minimum(given, 1), given)
        span = order[is_new][(codes & (1 << bits) - 1) >> 1]
        columns = (start[span], end[span], label[span], pieces[span])
        return cls(codes >> bits, *columns, np.minimum(gold, 1), given, labels, spans, span)

    def at(self, rows: Numbers) -> list[Span]:
        return [self.spans[index] for index in self.span[rows].tolist()]


def _numbers(values: list[int]) -> Numbers:
    return np.fromiter(values, np.intp, len(values))


def _coded(values: Sequence[Any]) -> tuple[list[Any], Numbers]:
    """The distinct values in order, and each value's index among them."""
    codes = dict(zip(sorted(set(values)), count()))
    return list(codes), np.fromiter(map(codes.__getitem__, values), np.intp, len(values))
