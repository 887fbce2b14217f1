"""Keeping answers in place when an item's text is corrected."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate

import regex

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.chain_edits import placed
from evalstudio.annotations.judgments import ErrorSpan
from evalstudio.annotations.spans import Span, ordered
from evalstudio.core.items import Extent
from evalstudio.core.sequences import shared_length
from evalstudio.core.text.languages import UNSPACED_LETTERS

_PIECE = regex.compile(rf"[^\W{UNSPACED_LETTERS}]+|.", regex.DOTALL)


class Rewording:
    """Where each stretch of an old text lies in the new one."""

    def __init__(self, old: str, new: str) -> None:
        self._old, self._new = old, new
        before, after = _PIECE.findall(old), _PIECE.findall(new)
        old_at, new_at = ([0, *accumulate(map(len, pieces))] for pieces in (before, after))
        # The matcher is quadratic, so it sees only the part between the first and the last difference.
        head, tail = shared_length([before, after]), shared_length([before[::-1], after[::-1]])
        tail = min(tail, len(before) - head, len(after) - head)
        middle = SequenceMatcher(None, before[head : len(before) - tail], after[head : len(after) - tail])
        changes = [code[1:] for code in middle.get_opcodes() if code[0] != "equal"]
        self._changes = [
            (old_at[head + a], old_at[head + b], new_at[head + c], new_at[head + d]) for a, b, c, d in changes
        ]
        self._starts = [change[0] for change in self._changes]

    def extent(self, start: int, end: int) -> Extent | None:
        """The new place, grown to take in a changed word at either edge; None if little of it is left."""
        if (at := bisect_right(self._starts, start) - 1) >= 0:
            _, old_end, new_start, new_end = self._changes[at]
            moved_start = new_start if start < old_end else start + new_end - old_end
        else:
            moved_start = start
        if start == end:
            return moved_start, moved_start
        if (at := bisect_left(self._starts, end) - 1) >= 0:
            _, old_end, _, new_end = self._changes[at]
            moved_end = new_end + max(0, end - old_end)
        else:
            moved_end = end
        was, now = self._old[start:end], self._new[moved_start:moved_end]
        alike = was == now or SequenceMatcher(None, was.casefold(), now.casefold()).ratio() >= 0.5
        return (moved_start, moved_end) if alike else None

    def answer(self, answer: Answer) -> Answer:
        """The answer with its offsets moved. What a model or a test made of the old text is dropped."""
        return replace(
            answer,
            status=Status.NOT_STARTED if answer.readings else answer.status,
            spans=self._spans(answer.spans),
            rejected=self._spans(answer.rejected),
            judgments=tuple(
                replace(judgment, errors=tuple(map(self._error, judgment.errors)))
                for judgment in answer.judgments
            ),
            readings=(),
            trials=(),
        )

    def _spans(self, spans: tuple[Span, ...]) -> tuple[Span, ...]:
        moved = []
        for span in spans:
            if pieces := tuple(filter(None, (self.extent(*piece) for piece in span.pieces))):
                moved.append(placed(span, pieces))
        return ordered(moved)

    def _error(self, error: ErrorSpan) -> ErrorSpan:
        if not error.in_source or error.start is None or error.end is None:
            return error
        start, end = self.extent(error.start, error.end) or (None, None)
        return replace(error, start=start, end=end)
