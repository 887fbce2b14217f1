"""Which way a paragraph runs."""

import regex

_SAMPLE = 2000
"""How many characters of a paragraph decide."""
_RIGHT_TO_LEFT = r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]"
_ANY_RIGHT_TO_LEFT = regex.compile(_RIGHT_TO_LEFT)
_STRONG = regex.compile(rf"({_RIGHT_TO_LEFT})|\p{{Bidi_Class=L}}")
_WORD = regex.compile(rf"(?=\p{{L}})(?:{_STRONG.pattern})\S*")
_MARKS = {"\u200f": True, "\u061c": True, "\u200e": False}


def runs_right_to_left(text: str, start: int = 0, end: int | None = None) -> bool:
    """By most of its words: a Hebrew or Arabic sentence may well begin with a name in Latin letters.

    A direction mark at its start settles the matter.
    """
    sample = text[start : min(start + _SAMPLE, len(text) if end is None else end)]
    if sample.isascii() or not _ANY_RIGHT_TO_LEFT.search(sample):
        return False
    words = _WORD.findall(sample)
    return _MARKS.get(sample[0], 2 * sum(map(bool, words)) >= max(len(words), 1))


def directed(text: str) -> str:
    """For display: puts a direction mark before each line whose first letter runs against the rest."""
    if text.isascii() or not _ANY_RIGHT_TO_LEFT.search(text):
        return text
    return "\n".join(_mark(line) + line for line in text.split("\n"))


def _mark(line: str) -> str:
    first, right_to_left = _STRONG.search(line), runs_right_to_left(line)
    return "" if first is None or bool(first[1]) == right_to_left else "\u200f" if right_to_left else "\u200e"
