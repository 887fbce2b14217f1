"""Vocabularies: the lexicons and knowledge bases that a field's values link to."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"
)
"""Scripts in which a word may begin at any character."""
_WORD_START = re.compile(f"(?<= ).|[{_UNSPACED}]|(?<=[{_UNSPACED}])[^ ]")
_PLAIN_LETTERS = dict(zip("øłđðħıŧ", "olddhit", strict=True)) | {"æ": "ae", "œ": "oe"}
_DIACRITIC = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670]")
"""Accents, and the vowel points of Hebrew and Arabic. The vowel signs of Indic scripts are letters."""


class VocabularyEntry(NamedTuple):
    id: str
    name: str = ""
    aliases: tuple[str, ...] = ()
    description: str = ""


@dataclass(frozen=True, slots=True)
class Vocabulary:
    name: str
    size: int
    """How many entries it has."""
    file: str = ""


class _SearchLetters(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __missing__(self, code: int) -> str:
        bare = _DIACRITIC.sub("", unicodedata.normalize("NFKD", chr(code)).casefold())
        self[code] = "".join(map(_search_letter, bare))
        return self[code]


@cache
def _search_letter(letter: str) -> str:
    category = unicodedata.category(letter)
    return "" if category == "Cf" else _PLAIN_LETTERS.get(letter, letter) if category[0] in "LMNS" else " "


_SEARCH_LETTERS = _SearchLetters()


def search_form(text: str) -> str:
    """Without case and diacritics, and with one space between words: `São-Paulo` is `sao paulo`."""
    words = text.translate(_SEARCH_LETTERS).split() or text.split()
    return unicodedata.normalize("NFC", " ".join(words))


def inner_word_starts(form: str) -> list[int]:
    """Where the words of a search form begin, but for the first."""
    return [match.start() for match in _WORD_START.finditer(form, 1)]
