"""Detecting the unit of a file's offsets (characters, UTF-16 units, tokens), which few formats state.

Words that spans quote settle it. Otherwise the unit that clearly puts most spans on whole words is taken,
and the user is asked if two are plausible. With tokens and no text, ends are inclusive if a span starts
where it ends, and exclusive if one ends at the length.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from evalstudio.annotations.spans import Span
from evalstudio.core.errors import InputError, Question, Reply
from evalstudio.core.items import Extent, Item
from evalstudio.core.text.offset_units import (
    CODE_POINTS,
    OFFSET_UNITS,
    TOKENS,
    TOKENS_FROM_1,
    TOKENS_INCLUSIVE,
)
from evalstudio.core.text.offsets import Utf16
from evalstudio.core.text.tokens import Tokens

_USUAL = (CODE_POINTS, "utf-16", "crlf-as-one", "utf-16+crlf-as-one")
"""The units of annotation tools. Word edges can decide between these; the others need quotes or the user."""
_UNUSUAL = tuple(unit for unit in OFFSET_UNITS if unit not in _USUAL)
_PER_TEXT = (*_USUAL, "lf-as-two", "nfc", "from-1")
"""Units that may differ between texts. A byte order mark that was counted looks like `from-1`."""
_EMOJI = re.compile("[\U00010000-\U0010ffff]")
_RESIZED: dict[str, tuple[str, Callable[[str], int]]] = {
    "crlf-as-one": ("\r\n", lambda _: 1),
    "lf-as-two": ("(?<!\r)\n", lambda _: 2),
    "bytes": ("[^\0-\x7f]", lambda letter: len(letter.encode())),
    "nfc": (".[\u0300-\u036f\u1160-\u11ff\u3099\u309a]+", lambda s: len(unicodedata.normalize("NFC", s))),
}
"""For each unit, the characters whose length in it is not their length in code points, and that length."""
_SAMPLE = 200
_MARGIN = 4
"""A unit beats another if the other cuts more than this many times as many words."""
_MANY = 50
"""Among this many spans, some can be expected to be a single token."""


class RawSpan(NamedTuple):
    """A span's offsets as the file gives them, in a unit that is not yet known."""

    pieces: tuple[Extent, ...]
    quote: str | None
    """The span's text, if the file gives it."""
    line: int = 0
    """Where it differs from that of its text."""


@dataclass(slots=True)
class TextSpans:
    """One author's raw spans on one text."""

    item: Item
    spans: Sequence[RawSpan | Span]
    """A `Span` stands for one without a quote, on the text's line."""
    file: Path
    line: int = 0

    @property
    def raw(self) -> list[RawSpan]:
        return [RawSpan(span.pieces, None) if isinstance(span, Span) else span for span in self.spans]


class _Converted(NamedTuple):
    """A raw span, converted to code points as if its offsets were in one particular unit."""

    case: TextSpans
    raw: RawSpan
    pieces: list[Extent]
    tokens: Tokens

    @property
    def words(self) -> str:
        return " ".join(self.case.item.text[start:end] for start, end in self.pieces)

    @property
    def cuts_word(self) -> bool:
        """Whether it is empty, or starts or ends inside a word or on a space."""
        return any(self.tokens.snap(*piece) != piece for piece in self.pieces)


def converter(item: Item, unit: str) -> Callable[[Extent], Extent]:
    """Converts an extent in that unit to code points. An impossible offset gives -1."""
    rules, text = unit.split("+"), item.text
    first = int("from-1" in rules)
    last = first - ("inclusive" in rules)
    if TOKENS in rules:
        tokens = item.tokens or [word.span() for word in re.finditer(r"\S+", text)]

        def over_tokens(piece: Extent) -> Extent:
            start, end = piece[0] - first, piece[1] - last
            return (tokens[start][0], tokens[end - 1][1]) if 0 <= start < end <= len(tokens) else (-1, -1)

        return over_tokens
    resize = _resizer(text, *_RESIZED[rules[-1]]) if rules[-1] in _RESIZED else int
    if "utf-16" not in rules:
        return lambda piece: (resize(piece[0] - first), resize(piece[1] - last))
    utf16 = Utf16(text.replace("\r\n", "\n") if "crlf-as-one" in rules else text)

    def point(offset: int) -> int:
        return -1 if utf16.splits_character(offset) else resize(utf16.to_points(offset))

    return lambda piece: (point(piece[0]), point(piece[1]))


def _resizer(text: str, pattern: str, size: Callable[[str], int]) -> Callable[[int], int]:
    starts, ends, shifts = [], [], [0]
    for match in re.finditer(pattern, text):
        starts.append(match.start() + shifts[-1])
        shifts.append(shifts[-1] + size(match[0]) - len(match[0]))
        ends.append(match.end() + shifts[-1])

    def resize(offset: int) -> int:
        passed = bisect_right(ends, offset)
        return -1 if passed < len(starts) and starts[passed] < offset else offset - shifts[passed]

    return resize


def character_units(cases: Sequence[TextSpans], chosen: str) -> list[str]:
    """The unit of each of one author's texts. Raises if no unit fits, and asks if several do."""
    by_quotes = {
        index: next((unit for unit in (chosen or CODE_POINTS, *_PER_TEXT) if _fits([case], unit)), "")
        for index, case in enumerate(cases)
        if not (case.spans and isinstance(case.spans[0], Span)) and all(s.quote is not None for s in case.raw)
    }
    if misquoted := [cases[index] for index, unit in by_quotes.items() if not unit]:
        # An unusual unit, such as inclusive ends, must fit every span. For a lone span it is a mistake.
        several = len(cases) > 1 or len(cases[0].spans) > 1
        if throughout := next((unit for unit in _UNUSUAL if several and _fits(cases, unit)), ""):
            return [throughout] * len(cases)
        # Report the mistake in the unit that fits best, or the error would name a correct span.
        if not chosen and several:
            best = min((*_USUAL, *_UNUSUAL), key=lambda unit: sum(1 for _ in _mismatches(cases, unit)))
            if best not in _PER_TEXT:
                raise _mismatch_error(cases, [best])
        raise _mismatch_error(misquoted, [chosen] if chosen else _USUAL)
    unquoted = [case for index, case in enumerate(cases) if index not in by_quotes]
    if chosen and not _fits(unquoted, chosen):
        raise _mismatch_error(unquoted, [chosen])
    unit = chosen or (_unit_by_word_edges(unquoted, cases) if unquoted else "")
    return [by_quotes.get(index, unit) for index in range(len(cases))]


def _unit_by_word_edges(cases: Sequence[TextSpans], all_cases: Sequence[TextSpans]) -> str:
    """For spans that quote no text. `all_cases` has the author's quoted cases too."""
    sample = [*cases[:_SAMPLE], *islice((c for c in cases[_SAMPLE:] if not c.item.text.isascii()), _SAMPLE)]
    doubtful = _with_emoji_or_crlf(cases)
    fitting = [unit for unit in _USUAL if _fits(doubtful, unit)]
    if not (fitting and _fits(cases, fitting[0])):
        error = _mismatch_error(cases, _USUAL)
        likely = [unit for unit in _UNUSUAL if _fits(cases, unit) and not _cuts_words(sample, unit, 1 / 4)]
        raise _ask(f"{error.cause}. What do the offsets count?", sample, likely) if likely else error
    if doubtful:
        informative = _with_emoji_or_crlf(all_cases)
        fitting = [unit for unit in fitting if _fits(informative, unit)] or fitting
    best: list[str] = []
    for unit in fitting:
        beaten = any(_beats(doubtful, other, unit) for other in fitting if other != unit)
        if not beaten and all(any(_differing(doubtful, unit, other)) for other in best):
            best.append(unit)
    if len(best) != 1:
        cause = "The file does not say how its offsets count an emoji or a line end. Which span is meant?"
        raise _ask(cause, doubtful, best or fitting)
    (unit,) = best
    if _cuts_words(sample, unit, 0):
        rivals = [other for other in _UNUSUAL if _beats(sample, other, unit) and _fits(all_cases, other)]
        if rivals or _cuts_words(sample, unit, 1 / 2):
            cause = "Spans start or end inside a word or on a space. What do the offsets count?"
            raise _ask(cause, sample, [*rivals, unit])
    return unit


def token_unit(cases: Sequence[TextSpans], chosen: str, defined: str, earlier: str) -> str:
    """The unit of spans in records that have tokens and no text. Empty if only characters fit.

    `defined` is the unit that the file's layout defines, if any, and `earlier` that of the dataset's files.
    """
    chosen = chosen if chosen.startswith(TOKENS) else f"{TOKENS}+{chosen}"
    if chosen in OFFSET_UNITS:
        if not _fits(cases, chosen):
            raise _mismatch_error(cases, [chosen])
        return chosen
    spans = [span for case in cases for span in case.raw]
    starts = [start for span in spans for start, _ in span.pieces]
    from_1 = min(starts) == 1 and (starts.count(1) >= 5 or any(span.quote for span in spans))
    units = [TOKENS, TOKENS_INCLUSIVE, *[TOKENS_FROM_1] * from_1]
    if not (fitting := [unit for unit in units if _fits(cases, unit)]):
        if _fits(cases, CODE_POINTS) and not _cuts_words(cases[:_SAMPLE], CODE_POINTS, 0):
            return ""
        raise _mismatch_error(cases, units)
    single = sum(start == end for span in spans for start, end in span.pieces)
    # With hardly any spans of one token, ends need not be inclusive: start == end may be a mistake.
    odd = len(spans) >= _MANY and 20 * single < len(spans) and not any(span.quote for span in spans)
    if odd and single:
        fitting = [TOKENS, *fitting]
    known = {defined, earlier}.intersection(fitting)
    if len(fitting) == 1:
        return fitting[0]
    if len(known) == 1 and not (odd and (single or known != {TOKENS})):
        return known.pop()
    raise _ask("The spans count tokens, but the file does not say how. Which span is meant?", cases, fitting)


def _with_emoji_or_crlf(cases: Sequence[TextSpans]) -> list[TextSpans]:
    return [
        c for c in cases if "\r\n" in (text := c.item.text) or (not text.isascii() and _EMOJI.search(text))
    ]


def _converted(cases: Iterable[TextSpans], unit: str) -> Iterator[_Converted]:
    for case in cases:
        convert, tokens = converter(case.item, unit), Tokens(case.item.text, case.item.tokens)
        for span in case.raw:
            yield _Converted(case, span, list(map(convert, span.pieces)), tokens)


def _differing(cases: Sequence[TextSpans], unit: str, other: str) -> Iterator[tuple[_Converted, _Converted]]:
    pairs = zip(_converted(cases, unit), _converted(cases, other), strict=True)
    return ((ours, theirs) for ours, theirs in pairs if ours.pieces != theirs.pieces)


def _beats(cases: Sequence[TextSpans], unit: str, other: str) -> bool:
    """Whether, where the two units give different spans, the first gives whole words far more often."""
    pairs = list(islice(_differing(cases, unit, other), _SAMPLE))
    return _MARGIN * sum(ours.cuts_word for ours, _ in pairs) < sum(theirs.cuts_word for _, theirs in pairs)


def _cuts_words(cases: Sequence[TextSpans], unit: str, share: float) -> bool:
    """Whether more than that share of the spans cut a word, in that unit."""
    sample = [span for case in cases for span in islice(_converted([case], unit), _SAMPLE)]
    sample = sample[:: 1 + len(sample) // (4 * _SAMPLE)]
    return sum(span.cuts_word and span.raw.quote is None for span in sample) > share * len(sample)


def _ask(cause: str, cases: Sequence[TextSpans], units: Sequence[str]) -> Question:
    """Each reply shows the same span in its unit: one that cuts a word, or else one on which they differ."""
    rows = zip(*(_converted(cases, unit) for unit in units), strict=True)
    differing = (row for row in rows if len(row) == 1 or row[0].pieces != row[-1].pieces)
    first = list(islice(differing, _SAMPLE)) or [tuple(next(_converted(cases, unit)) for unit in units)]
    shown = next((row for row in first if row[-1].cuts_word), first[0])
    replies = [
        Reply(f"{OFFSET_UNITS[unit]}: {converted.words[:40]!r}", "offsets", unit)
        for unit, converted in zip(units, shown, strict=True)
    ]
    return Question(cause, shown[0].case.file, shown[0].raw.line or shown[0].case.line, replies)


def _fits(cases: Sequence[TextSpans], unit: str) -> bool:
    return not any(_mismatches(cases, unit))


def _mismatches(cases: Sequence[TextSpans], unit: str) -> Iterator[tuple[TextSpans, RawSpan]]:
    """The spans that, in that unit, lie outside the text or on other words than they quote."""
    for case in cases:
        text, convert = case.item.text, None if unit == CODE_POINTS else converter(case.item, unit)
        if not convert and _lie_within(case.spans, len(text)):
            continue
        for span in case.raw:
            pieces = list(map(convert, span.pieces)) if convert else span.pieces
            if not all(0 <= start <= end <= len(text) for start, end in pieces) or not (
                span.quote is None or _matches_quote(" ".join(text[a:b] for a, b in pieces), span.quote)
            ):
                yield case, span


def _lie_within(spans: Sequence[RawSpan | Span], length: int) -> bool:
    """Whether they quote nothing, and fit a text of that length."""
    for span in spans:  # noqa: SIM110 (`all` takes twice as long, for each text of a corpus)
        if type(span) is not Span or span.end > length:
            return False
    return True


def _mismatch_error(cases: Sequence[TextSpans], units: Sequence[str]) -> InputError:
    """An error for the first mismatch in the unit that has the fewest. Each unit must have one."""
    mismatches = {unit: list(_mismatches(cases, unit)) for unit in units}
    unit = min(units, key=lambda unit: len(mismatches[unit]))
    case, span = mismatches[unit][0]
    subject = f"The span from {span.pieces[0][0]} to {span.pieces[-1][1]}"
    size = f"{len(case.item.text)} characters"
    if unit.startswith(TOKENS):
        size = f"{len(case.item.tokens or case.item.text.split())} tokens"
    cause = f"{subject} does not fit the text, which has {size}"
    if span.quote and (words := next(_converted([replace(case, spans=[span])], unit)).words):
        cause = f"{subject} should be {span.quote[:60]!r}, but the text has {words[:60]!r}"
    remedy = f"Correct it, and check that the text has not been changed. Offsets tried: {OFFSET_UNITS[unit]}."
    return InputError(cause, case.file, span.line or case.line, remedy)


def _matches_quote(words: str, quote: str) -> bool:
    return words == quote or _normalised(words) == _normalised(quote)


def _normalised(text: str) -> str:
    # Tools collapse the spaces in what they quote, and Label Studio spells a line end as \n.
    return "".join(unicodedata.normalize("NFKC", text.replace("\\n", "")).casefold().split())
