"""Outputs that say nothing, copy their source, or say the same again and again."""

import regex

from evalstudio.core.items import Extent
from evalstudio.core.text.languages import UNSPACED_LETTERS
from evalstudio.metrics.checks.fault import Fault
from evalstudio.metrics.checks.markup import without_markup

_WORD = regex.compile(rf"[{UNSPACED_LETTERS}]\p{{M}}*|[[\p{{L}}\p{{M}}]--[{UNSPACED_LETTERS}]]+", regex.V1)
_WORD_OR_NUMBER = regex.compile(rf"{_WORD.pattern}|\d+", regex.V1)
_UNSPACED = regex.compile(f"[{UNSPACED_LETTERS}]")
_OPENING, _CLOSING = '"“„«「『《(\uff08', '"”“»」』》)\uff09'
_QUOTED = regex.compile(f"[{_OPENING}][^{_OPENING}{_CLOSING}]*[{_CLOSING}]")
_COPIED_WORDS = 4
"""So many words in a row that are no names count as untranslated; two will do if they are the whole text."""


def _words(text: str, pattern: regex.Pattern[str] = _WORD) -> tuple[list[str], list[Extent]]:
    matches = list(pattern.finditer(without_markup(text)))
    return [match[0] for match in matches], [match.span() for match in matches]


def _length(words: list[str]) -> float:
    """Three characters of a script without spaces count as one word."""
    return sum(1 / 3 if _UNSPACED.match(word) else 1 for word in words)


def empty_output(source: str, output: str) -> list[Fault]:
    """Nothing, or only punctuation where the source has words."""
    only_punctuation = any(map(str.isalnum, source)) and not any(map(str.isalnum, output))
    return [Fault("")] if only_punctuation or (source.strip() and not output.strip()) else []


def untranslated(source: str, output: str) -> list[Fault]:
    """Runs of the source's words. Names, and what the output quotes or brackets, are rightly kept."""
    (given, places), (written, extents) = _words(source), _words(output)
    starts: dict[tuple[str, ...], int] = {}
    for index in range(len(given) - 1):
        starts.setdefault(tuple(given[index : index + 2]), index)
    quotes = [match.span() for match in _QUOTED.finditer(output)]
    faults, at = [], 0
    while at < len(written):
        start, size = starts.get(tuple(written[at : at + 2])), 1
        if start is not None:
            while at + size < len(written) and given[start + size : start + size + 1] == [written[at + size]]:
                size += 1
            whole, run = size == len(written) == len(given), range(at, at + size)
            common = [
                written[n]
                for n in run
                if written[n] == written[n].lower()
                and (whole or not any(a < extents[n][0] < b for a, b in quotes))
            ]
            if _length(common) >= (2 if whole else max(_COPIED_WORDS, _length(written[at : at + size]) / 2)):
                first, last = extents[at][0], extents[at + size - 1][1]
                in_source = places[start][0], places[start + size - 1][1]
                faults.append(Fault(output[first:last], [in_source], [(first, last)]))
        at += size
    return faults


def _loops(text: str) -> list[tuple[float, Extent]]:
    """Runs in which the same words come again at once: how many words too many each has, and where."""
    words, extents = _words(text, _WORD_OR_NUMBER)
    words = [word.casefold() for word in words]
    last: dict[tuple[str, ...], int] = {}
    loops, covered = [], 0
    for at in range(len(words) - 1):
        pair = tuple(words[at : at + 2])
        start, last[pair] = last.get(pair), at
        if start is None or at < covered:
            continue
        end = at
        while end < len(words) and words[end] == words[end - at + start]:
            end += 1
        times, unit = (end - start) // (at - start), _length(words[start:at])
        if times > 1 and not all(map(str.isdecimal, words[start:at])):
            loops.append(((times - 1) * unit, (extents[start][0], extents[end - 1][1])))
            covered = end
    return loops


def repetition(source: str, output: str) -> list[Fault]:
    """Three or more words too many, from saying something again at once, unless the source does so too."""
    loops = [loop for loop in _loops(output) if loop[0] >= 3]
    allowed = 3 * max((surplus for surplus, _ in _loops(source)), default=0) if loops else 0
    return [Fault(output[a:b][:60], (), [(a, b)]) for surplus, (a, b) in loops if surplus > allowed]
