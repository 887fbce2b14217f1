"""Sentences of a plain text by rule, for the formats that need them."""

from collections.abc import Iterator

import regex

_STOP = regex.compile(r"[.!?…؟।]++[\"'’”»)]*+(?=\s++\P{Ll})|[。！？]++[」』”]*+")
_ABBREVIATION = regex.compile(r"(?<=(?<!\w)(?:\p{Lu}|Mrs?|Ms|Dr|Prof|St|vs|cf|e\.g|i\.e))\.\s")
_PARAGRAPH = regex.compile(r"(?:[^\S\n]*+\S[^\n]*+\n?)++")
_PUNCTUATED = regex.compile(r"[.!?…؟।。！？](?!\w)|[。！？]")
_ITEM = regex.compile(r"\s*(?:[-*•]|\d+[.)]|\p{Lu}[\w ]{0,20}:)\s")
_FULL = 0.75
"""A line that would pass this share of the longest with one more word was wrapped."""


def sentence_ends(text: str) -> list[int]:
    """The offsets at which sentences end. A line end is one, unless it merely wraps a sentence."""
    ends = {stop.end() for stop in _STOP.finditer(text) if not _ABBREVIATION.match(text, stop.start())}
    for paragraph in _PARAGRAPH.finditer(text):
        ends.update(paragraph.start() + offset for offset in _line_ends(paragraph[0]))
    return sorted(ends)


def _line_ends(paragraph: str) -> Iterator[int]:
    lines = paragraph.removesuffix("\n").split("\n")
    width, offset = max(map(len, lines)), 0
    # Lines with no full stops at all are a list, a verse or a transcript.
    prose = _PUNCTUATED.search(paragraph)
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        offset += len(line) + 1
        word = "".join(following.split(None, 1)[:1])
        full = len(line) + len(word[:20]) >= _FULL * width
        goes_on = word[:1].islower() or (full and not _ITEM.match(following))
        if not (prose and word and goes_on):
            yield offset - 1
