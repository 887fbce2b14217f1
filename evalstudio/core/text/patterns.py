"""Finding words or a regular expression in a text, however its letters are composed."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from enum import StrEnum
from functools import lru_cache
from itertools import accumulate

import regex

from evalstudio.core.errors import InputError
from evalstudio.core.items import Extent
from evalstudio.core.text.tokens import Tokens
from evalstudio.core.text.unicode_forms import in_form

TIMEOUT = 10.0
"""The seconds that a regular expression may spend on one text."""
PATTERN_ERRORS = (regex.error, ValueError, KeyError, OverflowError, RecursionError)
"""What compiling a mistyped regular expression can raise."""

# Accents, and the vowel points of Hebrew, Arabic and Syriac. The vowel signs of Indic scripts and of Thai,
# and the voicing marks of kana, are not here: words cannot be written without them.
_DIACRITIC = regex.compile(
    r"[\p{Mn}&&[\u0300-\u036f\u0483-\u074a\u1ab0-\u1aff\u1dc0-\u1dff\ufe20-\ufe2f]]", regex.V1
)
_MARKS = regex.compile(r"\p{M}+")
_GRAPHEME = regex.compile(r"\X")
_JOINING = regex.compile(r"[\p{M}\p{GCB=Extend}\u200d\p{GCB=RI}\p{GCB=V}\p{GCB=T}]")
_STROKED = dict(zip("øØłŁđĐħĦŧŦı", "oOlLdDhHtTi", strict=True))
"""Letters that Unicode does not take apart."""
_REGEX_PIECE = regex.compile(
    r"""(?<letters>[^\W_]+)(?<optional>[?*]|\{[\d,]+\})?
    | (?<simple>\\[bBdDsSwWAZ\W] | \\[pP]\{[\w=]+\} | \[\^?(?:\\.|[^\[\]\\])+\] | \{[\d,]+\} | [^\\\[\](){|])
    | (?<group>\((?!\?[^:=!<]|\*)(?:(?&simple)|(?&group)|\|)*+\))""",
    regex.VERBOSE,
)
_SEES_EDGES = regex.compile(r"(?<!\[)\^|\\\[\^|\$|\\[ABZzGKXR]|\(\?[^:]|\(\*|[+*?}]\+")
"""What can make an expression match a text alone, and not the same text among others."""
_GLANCE = 0.05


class Matching(StrEnum):
    WORDS = "words"
    """Anywhere, inside a word too."""
    WHOLE = "whole"
    REGEX = "regex"


def _unstroked(text: str) -> str:
    for letter, plain in _STROKED.items():
        text = text.replace(letter, plain)
    return text


def without_diacritics(text: str) -> str:
    return in_form(_unstroked(_DIACRITIC.sub("", unicodedata.normalize("NFD", text))))


def skeleton(text: str) -> str:
    """A text without case or marks. It holds the `required` of any pattern that matches the text."""
    if text.isascii():
        return text.lower()
    return _unstroked(_MARKS.sub("", unicodedata.normalize("NFD", text.casefold())))


def _required_letters(expression: str) -> list[str]:
    """Runs of letters that every match holds. None are given for an expression with any unusual syntax."""
    runs, position = [], 0
    while position < len(expression):
        if not (piece := _REGEX_PIECE.match(expression, position)):
            return []
        if letters := piece["letters"]:
            runs.append(letters[:-1] if piece["optional"] else letters)
        position = piece.end()
    return runs


class TextPattern:
    """What to look for. A space between words stands for any white space."""

    def __init__(
        self,
        pattern: str,
        matching: Matching = Matching.WORDS,
        *,
        match_case: bool = False,
        match_diacritics: bool = True,
    ) -> None:
        self._matching, self._match_diacritics = matching, match_diacritics
        self._respell: Callable[[str], str] = in_form if match_diacritics else without_diacritics
        self._respell_grapheme = lru_cache(20_000)(self._respell)
        spelt = self._respell(pattern)
        is_regex = matching is Matching.REGEX
        expression = spelt if is_regex else r"\s+".join(map(regex.escape, spelt.split())) or "(?!)"
        try:
            self._compiled = regex.compile(expression, 0 if match_case else regex.IGNORECASE | regex.FULLCASE)
        except PATTERN_ERRORS as error:
            raise InputError(
                f"This is not a regular expression: {error}",
                remedy="To find a sign such as ( or * itself, put \\ before it.",
            ) from None
        runs = _required_letters(spelt) if is_regex else spelt.split()
        self.required = sorted(filter(None, map(skeleton, runs)), key=len, reverse=True)
        """Parts of the `skeleton` of any text that matches, the longest first."""
        self.joinable = not _SEES_EDGES.search(expression)
        """Whether `may_match` can be asked about several texts at once, with line breaks between them."""

    def may_match(self, text: str) -> bool:
        """False only if `find` would give nothing. It takes far less time, and never long."""
        try:
            spelt = text if text.isascii() else self._respell(text)
            return self._compiled.search(spelt, timeout=_GLANCE) is not None
        except TimeoutError:
            return True

    @property
    def needs_tokens(self) -> bool:
        return self._matching is Matching.WHOLE

    def find(self, text: str, tokens: Tokens | None = None) -> Iterator[Extent]:
        """Matches that are not empty and do not overlap, as offsets into `text`, each of whole graphemes."""
        tokens = (tokens or Tokens(text)) if self.needs_tokens else None
        reached = 0
        for start, end in self._matches(text):
            if start >= reached and (tokens is None or tokens.snap(start, end) == (start, end)):
                reached = end
                yield start, end

    def _matches(self, text: str) -> Iterator[Extent]:
        if text.isascii():
            yield from self._search(text)
            return
        spelt = self._respell(text)
        if not (extents := self._search(spelt)):
            return
        if len(spelt) == len(text) and not (_JOINING.search(text) or _JOINING.search(spelt)):
            yield from extents
            return
        graphemes = _GRAPHEME.findall(text)
        edges = list(accumulate(map(len, graphemes), initial=0))
        spelt_edges = list(accumulate(map(len, map(self._respell_grapheme, graphemes)), initial=0))
        # An accent that has no composed form with its letter still makes it another letter.
        accents_count = self._match_diacritics and self._matching is not Matching.REGEX
        for start, end in extents:
            if not (accents_count and _DIACRITIC.match(spelt, end)):
                last = min(bisect_left(spelt_edges, end), len(graphemes))
                yield edges[bisect_right(spelt_edges, start) - 1], edges[last]

    def _search(self, text: str) -> list[Extent]:
        """Raises `TimeoutError` for a regular expression that runs away."""
        timeout = TIMEOUT if self._matching is Matching.REGEX else None
        # An occurrence that cuts a word must not hide a whole one that overlaps it.
        matches = self._compiled.finditer(text, overlapped=self.needs_tokens, timeout=timeout)
        return [extent for match in matches if (extent := match.span())[0] < extent[1]]
