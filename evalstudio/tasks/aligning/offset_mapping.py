"""Mapping offsets between two versions of a text that differ in spacing, case or a few tokens."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.spans import Span, ordered, placed
from evalstudio.core.items import Extent, Item
from evalstudio.core.text.tokens import tokenize

Move = Callable[[int, int], Extent]

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\u061c]")


class AlignmentError(Exception):
    """An answer cannot be moved to another item's text. The message says why."""


def letters(text: str) -> str:
    """What is left of a text when spacing and Unicode normal form do not count."""
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKD", text))
    return "".join(text.split())


def is_placeholder(item: Item) -> bool:
    """Whether the item's file gave no text, or only `_` for each token."""
    return not item.text or (bool(item.tokens) and not item.text.strip("_ \n"))


def carry_spans(answer: Answer, source: Item, target: Item) -> Answer:
    """Move spans letter by letter where the letters are the same, and otherwise token by token."""
    if source.text == target.text:
        return answer
    if not source.text:
        if any(span.end > len(target.text) for span in answer.spans):
            raise AlignmentError(
                f"a span lies beyond the end of the text, which has {len(target.text)} characters"
            )
        return answer
    if _folded(source.text) != _folded(target.text):
        return moved(answer, _by_token(source, target))
    if not (answer.spans or answer.rejected or answer.words):
        return answer
    return moved(answer, by_letter(source.text, target.text))


def moved(answer: Answer, move: Move) -> Answer:
    def span_at(span: Span) -> Span:
        return placed(span, [move(*piece) for piece in span.pieces])

    words = ((word, move(word.start, word.end)) for word in answer.words)
    return replace(
        answer,
        spans=ordered(map(span_at, answer.spans)),
        rejected=ordered(map(span_at, answer.rejected)),
        words=tuple(replace(word, start=start, end=end) for word, (start, end) in words),
    )


def by_letter(source: str, target: str) -> Move:
    """For texts that differ only in spacing, case and normal form."""
    before = list(accumulate(map(_width, source), initial=0))
    after = list(accumulate(map(_width, target), initial=0))

    def move(start: int, end: int) -> Extent:
        first, last = bisect_right(after, before[start]) - 1, bisect_left(after, before[end])
        if before[start] < before[end]:
            return first, last
        # With no letters of its own, it stays against the letter that it touched.
        touches_next = start < len(source) and _width(source[start])
        return (first, first) if touches_next else (last, last)

    return move


def _folded(text: str) -> str:
    return letters(letters(text).casefold())


@cache
def _width(character: str) -> int:
    return len(_folded(character))


def token_texts(item: Item) -> list[str]:
    return [item.text[start:end] for start, end in item.tokens or tokenize(item.text)]


def _by_token(source: Item, target: Item) -> Move:
    before, after = _matching_tokens(source, target)
    starts, ends = [start for start, _ in before], [end for _, end in before]

    def edge(offset: int, index: int, side: int) -> int:
        (start, end), new = before[index], after[index]
        if start < offset < end and source.text[start:end] == target.text[new[0] : new[1]]:
            return new[0] + offset - start
        return new[side]

    def move(start: int, end: int) -> Extent:
        first, last = bisect_right(ends, start), bisect_left(starts, end) - 1
        if start == end or first > last:
            place = edge(start, last, 1) if last >= 0 else 0
            return place, place
        return edge(start, first, 0), edge(end, last, 1)

    return move


def _matching_tokens(source: Item, target: Item) -> tuple[Sequence[Extent], Sequence[Extent]]:
    before, after = source.tokens or tokenize(source.text), target.tokens or tokenize(target.text)
    if source.tokens and target.tokens:
        if len(before) == len(after):
            return before, after
    else:
        # Tokens of our own making may be equal in number by chance, so most must also be the same.
        for ours, theirs in ((before, after), (_spaced(source), _spaced(target))):
            pairs = zip(ours, theirs, strict=False)
            same = sum(source.text[a:b].casefold() == target.text[c:d].casefold() for (a, b), (c, d) in pairs)
            if len(ours) == len(theirs) and (2 * same >= len(ours) or is_placeholder(source)):
                return ours, theirs
    pairs_of_words = zip([*token_texts(source), ""], [*token_texts(target), ""], strict=False)
    here, there = next(((a, b) for a, b in pairs_of_words if a != b), ("", ""))
    difference = f"the first difference is {_shown(here)} for {_shown(there)}"
    if len(before) == len(after):
        raise AlignmentError(f"its text is not the dataset's; {difference}")
    raise AlignmentError(f"it has {len(before)} tokens where the dataset has {len(after)}; {difference}")


def _spaced(item: Item) -> Sequence[Extent]:
    return item.tokens or [word.span() for word in re.finditer(r"\S+", item.text)]


def _shown(token: str) -> str:
    return repr(token[:40]) if token else "nothing"
