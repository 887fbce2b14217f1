"""Cuts a text into chunks small enough to lay out between two frames."""

from typing import NamedTuple

from evalstudio.core.text.tokens import Graphemes

LIMIT = 2000

_SENTENCE_ENDS = (". ", "? ", "! ", "。", "। ", "؟ ")


class Chunk(NamedTuple):
    start: int
    end: int
    """Before the line break, which belongs to no chunk."""
    paragraph: tuple[int, int]


def cut(text: str) -> list[Chunk]:
    """At least one chunk for each paragraph, even an empty one."""
    chunks = []
    start = 0
    graphemes = Graphemes(text)
    # With a break added, every paragraph ends in one.
    for line in f"{text}\x0c".splitlines(keepends=True):
        following = start + len(line)
        end = following - (2 if line.endswith("\r\n") else 1)
        paragraph = (start, end)
        while end - start > LIMIT:
            boundary = _cut_offset(graphemes, start + LIMIT // 2, start + LIMIT)
            chunks.append(Chunk(start, boundary, paragraph))
            start = boundary
        chunks.append(Chunk(start, end, paragraph))
        start = following
    return chunks


def _cut_offset(graphemes: Graphemes, earliest: int, latest: int) -> int:
    """A cut leaves a short line, which disturbs least at the end of a sentence."""
    text = graphemes.text
    for endings in (_SENTENCE_ENDS, (" ",)):
        position, ending = max((text.rfind(ending, earliest, latest), ending) for ending in endings)
        if position >= 0:
            latest = position + len(ending)
            break
    grapheme = graphemes.after(latest)
    return grapheme[0] if grapheme and grapheme[0] >= earliest else latest
