"""Finding out what a file's offsets count, which few formats say."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from evalstudio.core.errors import InputError
from evalstudio.core.items import Extent
from evalstudio.core.text.offsets import Utf16
from evalstudio.core.text.tokens import Tokens

CODE_POINTS = "codepoints"
UTF16 = "utf-16"
ONE_FOR_CRLF = "crlf-as-one"
TWO_FOR_LF = "lf-as-two"
AFTER_BOM = "after-bom"

_SAMPLE = 200
_EXPLANATIONS = {
    UTF16: "The offsets count UTF-16 units, and were converted.",
    ONE_FOR_CRLF: "The offsets count each CRLF as one character, and were converted.",
    TWO_FOR_LF: "The offsets count each line end as two characters, and were converted.",
    AFTER_BOM: "The offsets count a byte order mark at the start of the text, and were converted.",
}


class Mark(NamedTuple):
    """Offsets as the file gives them."""

    pieces: tuple[Extent, ...]
    quote: str | None
    """What the file says lies there."""
    line: int


class Offsets(NamedTuple):
    """One author's marks on one text."""

    text: str
    marks: Sequence[Mark]
    file: Path


def settle_units(cases: Sequence[Offsets], chosen: str) -> tuple[list[str], list[str]]:
    """What each case counts, and notes for the user. Raises if a mark fits its text in no unit."""
    possible = [_fitting_units(case, chosen) for case in cases]
    in_doubt = [case for case, units in zip(cases, possible, strict=True) if len(units) > 1]
    usual = CODE_POINTS
    notes: list[str] = []
    if in_doubt:
        proved = {
            units[0]
            for case, units in zip(cases, possible, strict=True)
            if units == [UTF16] or (units == [CODE_POINTS] and _misfits(case.text, case.marks, UTF16))
        }
        usual, notes = (proved.pop(), []) if len(proved) == 1 else _tidier_unit(in_doubt)
    settled = [usual if len(units) > 1 else units[0] for units in possible]
    plain = (case for case, unit in zip(cases, settled, strict=True) if unit == CODE_POINTS)
    if line := next((line for case in plain for line in _cut_accents(case)), None):
        notes.append(
            f"A span ends between a letter and its accent (first on line {line}). "
            "If the text's Unicode normal form was changed after it was marked, its spans have shifted."
        )
    notes += _shifted(cases, settled)
    return settled, notes + [note for unit, note in _EXPLANATIONS.items() if unit in settled]


def _shifted(cases: Sequence[Offsets], units: Sequence[str]) -> list[str]:
    """Offsets that quote nothing fit their text just as well if they count bytes or tokens, or from 1."""
    unchecked = (
        (c.text, m, unit) for c, unit in zip(cases, units, strict=True) for m in c.marks if not m.quote
    )
    sample = list(islice(unchecked, _SAMPLE))
    ragged = [(text, mark, unit) for text, mark, unit in sample if _ragged_edges(text, [mark], unit)]
    if 3 * len(ragged) <= len(sample):
        return []
    text, mark, unit = ragged[0]
    shown = _words(text, mark, unit)
    return [
        f"Many spans start or end inside a word or on a space, such as {shown!r} on line {mark.line}. "
        "Check that the offsets count characters from 0, and leave out the end."
    ]


def _words(text: str, mark: Mark, unit: str) -> str:
    return text[slice(*map(converter(text, unit), mark.pieces[0]))][:40]


def _cut_accents(case: Offsets) -> list[int]:
    marks = () if case.text.isascii() else case.marks
    return [m.line for m in marks for _, end in m.pieces if "\u0300" <= case.text[end : end + 1] <= "\u036f"]


def _fitting_units(case: Offsets, chosen: str) -> list[str]:
    text, marks, file = case
    if chosen and not _misfits(text, marks, chosen):
        return [chosen]
    if not chosen and (units := _possible_units(text, marks)):
        return units
    unit = chosen or min((CODE_POINTS, UTF16), key=lambda unit: len(_misfits(text, marks, unit)))
    pieces, quote, line = _misfits(text, marks, unit)[0]
    start, end = pieces[0][0], pieces[-1][1]
    cause = f"The span from {start} to {end} does not fit the text, which has {len(text)} characters"
    if quote is not None and end <= len(text):
        found = " ".join(text[start:end] for start, end in pieces)
        cause = f"The span from {start} to {end} should be {quote[:60]!r}, but the text has {found[:60]!r}"
    remedy = "Offsets start at 0 and leave out the end; check that the text has not been changed."
    raise InputError(cause, file, line, remedy)


def _tidier_unit(cases: Sequence[Offsets]) -> tuple[str, list[str]]:
    points, units = (
        sum(_ragged_edges(case.text, case.marks, unit) for case in cases) for unit in (CODE_POINTS, UTF16)
    )
    if points == 0 < units:
        return CODE_POINTS, []
    unit, other = (UTF16, CODE_POINTS) if units < points else (CODE_POINTS, UTF16)
    # The text in doubt may lie far below what a preview shows.
    readings = ((m.line, _words(c.text, m, unit), _words(c.text, m, other)) for c in cases for m in c.marks)
    line, taken, rival = next(
        (found for found in readings if found[1] != found[2]), (cases[0].marks[0].line, "", "")
    )
    example = f", which gives {taken!r} rather than {rival!r}" if taken else ""
    note = (
        f"The file does not say whether an emoji counts as one character or two (first on line {line}); "
        f"{'two' if unit == UTF16 else 'one'} was assumed{example}. "
        f"If spans look shifted, choose the other offsets (--offsets {other})."
    )
    return unit, [note]


def converter(text: str, unit: str) -> Callable[[int], int]:
    """From offsets in that unit to code points; an offset that cannot be one gives -1."""
    if unit == UTF16:
        units = Utf16(text)
        return lambda offset: -1 if units.splits_character(offset) else units.to_points(offset)
    if unit == ONE_FOR_CRLF:
        ends = [found.start() - before for before, found in enumerate(re.finditer("\r\n", text))]
        return lambda offset: offset + bisect_left(ends, offset)
    if unit == TWO_FOR_LF:
        ends = [found.start() + before for before, found in enumerate(re.finditer("(?<!\r)\n", text))]
        return lambda offset: offset - bisect_left(ends, offset)
    return (lambda offset: offset - 1) if unit == AFTER_BOM else int


def _misfits(text: str, marks: Sequence[Mark], unit: str) -> list[Mark]:
    """The marks that, in that unit, lie outside the text or on other words than they quote."""
    convert, size = converter(text, unit), len(text)

    def fits(mark: Mark) -> bool:
        pieces = [(convert(start), convert(end)) for start, end in mark.pieces]
        if not all(0 <= start <= end <= size for start, end in pieces):
            return False
        found = " ".join(text[start:end] for start, end in pieces)
        return mark.quote is None or is_quoted(found, mark.quote)

    return [mark for mark in marks if not fits(mark)]


def _possible_units(text: str, marks: Sequence[Mark]) -> list[str]:
    """The units that fit, code points first. UTF-16 is listed only where it would change an offset."""
    units = [CODE_POINTS]
    if not text.isascii():
        reach = max(end for mark in marks for _, end in mark.pieces)
        if Utf16(text).to_points(reach) != reach:
            units.append(UTF16)
    fitting = [unit for unit in units if not _misfits(text, marks, unit)]
    if not fitting and all(mark.quote for mark in marks):
        fitting = [unit for unit in (ONE_FOR_CRLF, TWO_FOR_LF, AFTER_BOM) if not _misfits(text, marks, unit)][
            :1
        ]
    return fitting


def _ragged_edges(text: str, marks: Sequence[Mark], unit: str) -> int:
    """How many pieces would start or end inside a word or on a space."""
    convert, tokens = converter(text, unit), Tokens(text)
    pieces = [(convert(start), convert(end)) for mark in marks for start, end in mark.pieces]
    return sum(tokens.snap(*piece) != piece for piece in pieces)


def is_quoted(found: str, quote: str) -> bool:
    return found == quote or _bare(found) == _bare(quote)


def _bare(text: str) -> str:
    # Tools collapse the spaces in what they quote, and Label Studio spells a line end as \n.
    return "".join(unicodedata.normalize("NFKC", text.replace("\\n", "")).casefold().split())
