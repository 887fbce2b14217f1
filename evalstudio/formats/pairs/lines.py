"""Minimal pairs with a sentence on each line: marked True and False as in CLAMS, or in turn as in Zorro."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.conditions import Condition, join_pair, make_pair
from evalstudio.core.errors import Reply
from evalstudio.formats.files.columns import MissingColumn
from evalstudio.formats.files.shapes import is_plain_text
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.pairs.rows import BAD, GOOD, MARK

_VERDICTS = {**dict.fromkeys(("true", *GOOD), True), **dict.fromkeys(("false", *BAD), False)}
_WORD = "|".join(_VERDICTS)
_BEFORE = re.compile(rf"(?i)(?P<verdict>{_WORD}) *\t\s*(?P<text>[^\t]+)")
_SAVED = re.compile(
    r'(?i)"?(?P<verdict>true|false)"?[\t,;](?:"(?P<quoted>(?:[^"]|"")+)"|(?P<text>[^\s"][^\t,;]*))'
)
"""The same two cells, as a spreadsheet saves them."""
_AFTER = re.compile(rf"(?i)(?P<text>[^\t]+)\t\s*(?P<verdict>{_WORD})")
_TURNS = {"odd": "The first of each two lines", "even": "The second of each two lines"}


class _SentenceLine(NamedTuple):
    number: int
    text: str
    grammatical: bool | None


def _parsed(lines: Sequence[str]) -> list[_SentenceLine]:
    filled = [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
    marks = [MARK.match(line) for _, line in filled]
    # Where foils have a linguist's mark, a line without one is grammatical.
    starred = any(marks) and any(all(marks[first::2]) and not any(marks[1 - first :: 2]) for first in (0, 1))
    parsed = []
    for (number, line), mark in zip(filled, marks, strict=True):
        labelled = _BEFORE.fullmatch(line) or _AFTER.fullmatch(line)
        saved = None if labelled else _SAVED.fullmatch(line)
        if saved and (saved["text"] or "").lower() not in _VERDICTS:
            text = saved["text"] or saved["quoted"].replace('""', '"')
            parsed.append(_SentenceLine(number, text.strip(), saved["verdict"].lower() == "true"))
        elif labelled and labelled["text"].lower() not in _VERDICTS:
            parsed.append(
                _SentenceLine(number, labelled["text"].strip(), _VERDICTS[labelled["verdict"].lower()])
            )
        elif starred:
            parsed.append(_SentenceLine(number, line[mark.end() :] if mark else line, not mark))
        else:
            parsed.append(_SentenceLine(number, line, None))
    return parsed


def _are_alike(first: _SentenceLine, second: _SentenceLine) -> bool:
    return SequenceMatcher(None, first.text[:200], second.text[:200], autojunk=False).ratio() >= 0.5


def _evidence(source: Source) -> Evidence:
    lines = _parsed(source.head_lines[:40])
    if {line.grammatical for line in lines} == {True, False}:
        return Evidence.FORMAT if "\t" in source.head else Evidence.FITTING
    if len(lines) < 2 or not is_plain_text(source):
        return Evidence.NONE
    alike = list(map(_are_alike, lines[::2], lines[1::2]))
    return Evidence.PARTIAL if 10 * sum(alike) >= 8 * len(alike) else Evidence.NONE


def _read(source: Source) -> Corpus:
    lines = _parsed(source.lines)
    if all(line.grammatical is None for line in lines):
        lines = _in_turn(source, lines, source.options.columns.get("good", ""))
    elif unmarked := [line for line in lines if line.grammatical is None]:
        remedy = "Start it with True or False, and a tab."
        raise source.error("This line does not say whether it is grammatical", unmarked[0].number, remedy)
    pairs, meta = list(_pairs(source, lines)), {} if source.is_pasted else {"paradigm": source.stem}
    items = [
        make_pair(join_pair(Condition(good.text), [Condition(foil.text)]), meta=meta) for good, foil in pairs
    ]
    return Corpus(items, lines=[min(good.number, foil.number) for good, foil in pairs])


def _in_turn(source: Source, lines: list[_SentenceLine], turn: str) -> list[_SentenceLine]:
    if len(lines) % 2:
        lost = next(
            (a for a, b in zip(lines[::2], lines[1::2], strict=False) if not _are_alike(a, b)), lines[-1]
        )
        remedy = "Give each sentence its foil, on the line before or after it."
        raise source.error("The lines do not make up pairs, since their number is odd", lost.number, remedy)
    if turn and turn not in _TURNS:
        cause = f"The grammatical lines cannot be {turn!r}"
        raise MissingColumn(cause, source.path, None, "Choose odd or even.", "good")
    if not turn:
        replies = [
            Reply(line.text[:60], "column", f"good={name}") for name, line in zip(_TURNS, lines, strict=False)
        ]
        raise source.ask("Which of each two lines is the grammatical one?", replies)
    return [line._replace(grammatical=index % 2 == (turn == "even")) for index, line in enumerate(lines)]


def _pairs(source: Source, lines: list[_SentenceLine]) -> Iterator[tuple[_SentenceLine, _SentenceLine]]:
    """Each foil with the grammatical sentence before it, or after it if the file starts with a foil."""
    foil_first = bool(lines) and not lines[0].grammatical
    pairs, good = [], None
    for line in reversed(lines) if foil_first else lines:
        if line.grammatical:
            good = line
        elif good is None:
            raise source.error("This foil has no grammatical sentence", line.number, "Add one, or remove it.")
        else:
            pairs.append((good, line))
    without_foil = sum(bool(line.grammatical) for line in lines) - len({good for good, _ in pairs})
    source.leave_out("sentences with no foil", without_foil)
    return reversed(pairs) if foil_first else iter(pairs)


PAIR_LINES = Format(
    "lines",
    "A sentence on each line (CLAMS, Zorro)",
    (".txt",),
    _evidence,
    _read,
    columns=("good",),
    column_choices=lambda source, key: _TURNS if _evidence(source) < Evidence.FITTING else {},
)
