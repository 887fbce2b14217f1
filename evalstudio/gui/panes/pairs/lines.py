"""Sentences cut into words or tokens, and lined up in columns. No Qt."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from evalstudio.core.text.tokens import tokenize

Token = tuple[int, int, float | None]


@dataclass(frozen=True, slots=True)
class ScoredLine:
    """One sentence, as one model read it."""

    model: int
    """Which of the models on show."""
    sentence: int
    """The index of its condition, or of its line in the scratch box."""
    text: str
    tokens: Sequence[Token] = ()
    surprisal: float | None = None
    preferred: bool = False


@dataclass(frozen=True, slots=True)
class Piece:
    """A word, or a token."""

    start: int
    end: int
    text: str
    surprisal: float | None
    tokens: int = 1


def pieces(line: ScoredLine, *, words: bool) -> list[Piece]:
    """A word's surprisal is the sum of its tokens'. Tokens that share a character are always joined."""
    text = line.text
    extents = tokenize(text)
    starts = {start for start, _ in extents}
    scored_up_to = max((end for _, end, _ in line.tokens), default=0)
    groups: list[list[Token]] = []
    for token in line.tokens:
        start, end, _ = token
        first = end - len(text[start:end].lstrip())
        last = groups[-1] if groups else []
        blank = bool(last) and not text[last[0][0] : last[-1][1]].strip()
        # What follows an apostrophe or a hyphen with no space between is still the same word.
        begins = first == end or (first in starts and not _is_inside_word(text, first))
        if last and (blank or start < last[-1][1] or (words and not begins)):
            last.append(token)
        else:
            groups.append([token])
    scored = []
    for group in groups:
        start, end = group[0][0], max(token[1] for token in group)
        bits = [token[2] for token in group if token[2] is not None]
        total = sum(bits) if len(bits) == len(group) else None
        scored.append(Piece(start, end, text[start:end].strip() or "␣", total, len(group)))
    return scored + [
        Piece(max(a, scored_up_to), b, text[max(a, scored_up_to) : b], None, 0)
        for a, b in extents
        if b > scored_up_to
    ]


def _is_inside_word(text: str, offset: int) -> bool:
    around = text[max(0, offset - 2) : offset].rjust(2) + text[offset : offset + 2].ljust(2)
    return any(
        around[mark] in "'’-" and around[mark - 1].isalpha() and around[mark + 1].isalpha() for mark in (1, 2)
    )


def columns(rows: Sequence[Sequence[Piece]]) -> list[list[Piece | None]]:
    """Each column has a piece or a gap for each row. Pieces that the first row shares stand under its own."""
    if not rows:
        return []
    places: dict[tuple[int, int], list[Piece | None]] = {}
    leading = [piece.text for piece in rows[0]]
    for number, row in enumerate(rows):
        matcher = SequenceMatcher(None, leading, [piece.text for piece in row], autojunk=False)
        for _, start, end, first, last in matcher.get_opcodes():
            for step, piece in enumerate(row[first:last]):
                over = start + step - end + 1
                place = (start + step, 0) if over <= 0 else (end - 1, over)
                places.setdefault(place, [None] * len(rows))[number] = piece
    return [places[place] for place in sorted(places)]
