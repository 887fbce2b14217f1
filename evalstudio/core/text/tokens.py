"""Tokens and graphemes by rule, for any script, found near an offset without reading the whole text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from string import ascii_letters

import regex

from evalstudio.core.items import Extent
from evalstudio.core.text.languages import UNSPACED_LETTERS

# No rule finds the words of a script without spaces: each grapheme is a token, except in a run of katakana.
_KATAKANA = r"\p{Katakana}ー"
_LETTER = rf"[[\p{{L}}\p{{N}}_]--[{UNSPACED_LETTERS}{_KATAKANA}]]"
_JOINER = r"(?<=\d)[.,](?=\d)|(?<=\p{Hebrew})[\"״׳](?=\p{Hebrew})|[\u00ad\u2060]"
# Direction marks and the like take no room, so an edge beside one could not be seen.
_BLANK = r"[\s\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\u061c]"

_TOKEN = regex.compile(
    rf"""(?={_BLANK})\X(*SKIP)(*FAIL)
    | (?={_LETTER})\X(?:(?={_LETTER}|{_JOINER})\X)*+
    | (?<=\w)['’](?=s\b)\X
    | (?:(?=[{_KATAKANA}])\X)++
    | \X""",
    regex.V1 | regex.VERBOSE,
)
_GRAPHEME = regex.compile(r"\X")
_IS_BLANK = regex.compile(_BLANK)
# Characters that begin a grapheme and continue no token, so scanning can start or stop at one.
_SAFE_BREAK = r"[[\s\p{Unified_Ideograph}\u3041-\u3096\u0e01-\u0e2e。、;!?]--\n]|(?<!\r)\n"
_BREAK_AFTER = regex.compile(_SAFE_BREAK, regex.V1)
_BREAK_BEFORE = regex.compile(_SAFE_BREAK, regex.V1 | regex.REVERSE)
_REVERSING = regex.compile(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}\p{Bidi_Class=AN}\u202b\u202e\u2067]")
_ASCII_LETTERS = frozenset(ascii_letters)
_REACH = 64
_AT_START = "\n"


def tokenize(text: str) -> list[Extent]:
    """Words, numbers and single marks of punctuation. No token cuts a grapheme or holds a space."""
    return [match.span() for match in _TOKEN.finditer(text)]


class TokenCounter(dict[str, int]):
    """Counts tokens in many texts, quickly, since it tokenizes each run between spaces only once.

    It maps such runs to their numbers of tokens.
    """

    @staticmethod
    def runs(text: str) -> list[str]:
        runs = text.split(" ")
        if text and not text[0].isalnum():
            runs[0] = _AT_START + runs[0]
        return runs

    @staticmethod
    def tokens(run: str) -> list[str]:
        # A combining mark after a space belongs to that space, but after a line end to nothing.
        return [run] if run.isascii() and run.isalnum() else _TOKEN.findall(f" {run}")

    def total(self, runs: Iterable[str]) -> int:
        return sum(map(self.__getitem__, runs))

    def __missing__(self, run: str) -> int:
        self[run] = count = len(self.tokens(run))
        return count


def trim(text: str, start: int, end: int) -> Extent:
    """The extent without the spaces and invisible marks at its edges."""
    while start < end and _IS_BLANK.match(text[start]):
        start += 1
    while end > start and _IS_BLANK.match(text[end - 1]):
        end -= 1
    return start, end


def has_right_to_left(text: str) -> bool:
    """Whether some characters may be shown in another order than they are stored in."""
    return not text.isascii() and _REVERSING.search(text) is not None


class Tokens:
    """The tokens of a text: those that its file gave, or else those found by rule."""

    _pattern = _TOKEN

    def __init__(self, text: str, given: Sequence[Extent] = ()) -> None:
        self.text = text
        self._tokens = [extent for extent in given if extent[0] < extent[1]]
        self._by_rule = not self._tokens
        self._scanned = (0, 0 if self._by_rule else len(text))

    def within(self, start: int, end: int) -> list[Extent]:
        """The tokens that overlap an extent."""
        start, end = max(start, 0), min(end, len(self.text))
        if start >= end:
            return []
        if not (self._scanned[0] <= start and end <= self._scanned[1]):
            before = _BREAK_BEFORE.search(self.text, 0, start + 1)
            after = _BREAK_AFTER.search(self.text, end)
            self._scanned = (before.start() if before else 0, after.start() if after else len(self.text))
            self._tokens = [match.span() for match in self._pattern.finditer(self.text, *self._scanned)]
        first = bisect_right(self._tokens, start, key=itemgetter(1))
        return self._tokens[first : bisect_left(self._tokens, end, key=itemgetter(0))]

    def after(self, offset: int) -> Extent | None:
        """The first token that ends after an offset."""
        for start in range(max(offset, 0), len(self.text), _REACH):
            if tokens := self.within(start, start + _REACH):
                return tokens[0]
        return None

    def before(self, offset: int) -> Extent | None:
        """The last token that starts before an offset."""
        for end in range(min(offset, len(self.text)), 0, -_REACH):
            if tokens := self.within(end - _REACH, end):
                return tokens[-1]
        return None

    def near(self, offset: int) -> Extent | None:
        """The token at an offset, or else the next one, or else the last."""
        return self.after(offset) or self.before(offset)

    def occurrences(self, words: str) -> Iterator[Extent]:
        """Where some words stand as whole tokens."""
        text, start = self.text, -1
        # A short word lies inside others thousands of times, which would each be tokenized.
        joins_letters = self._by_rule and self._pattern is _TOKEN and words.isascii() and words.isalpha()
        neighbours = _ASCII_LETTERS if joins_letters else frozenset()
        while (start := text.find(words, start + 1)) >= 0:
            end = start + len(words)
            if text[start - 1 : start] not in neighbours and text[end : end + 1] not in neighbours:
                covered = self.within(start, end)
                if covered and (covered[0][0], covered[-1][1]) == (start, end):
                    yield start, end

    def snap(self, start: int, end: int) -> Extent | None:
        """An extent grown to whole tokens and trimmed of spaces, or None if it touches no token."""
        start, end = trim(self.text, start, min(end, len(self.text)))
        first, last = self.after(start), self.before(end)
        if start >= end or first is None or last is None or first[0] >= end:
            return None
        return first[0], last[1]


class Graphemes(Tokens):
    """User-perceived characters, spaces included, with the methods of `Tokens`."""

    _pattern = _GRAPHEME
