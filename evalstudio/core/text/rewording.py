"""Following offsets from a text to its corrected version."""

from bisect import bisect_left, bisect_right
from difflib import SequenceMatcher
from itertools import accumulate

import regex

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
