"""Finding out what a file's offsets count, which few formats say."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from evalstudio.core.errors import InputError, Question, Reply
from evalstudio.core.items import Extent, Item
from evalstudio.core.text.counts import CODE_POINTS, COUNTS, TOKENS, TOKENS_FROM_1, TOKENS_INCLUSIVE
from evalstudio.core.text.offsets import Utf16
from evalstudio.core.text.tokens import Tokens

_USUAL = (CODE_POINTS, "utf-16", "crlf-as-one", "utf-16+crlf-as-one")
"""What annotation tools count. Whole words can decide between these; the others need quotes or the user."""
_UNUSUAL = tuple(count for count in COUNTS if count not in _USUAL)
_PER_TEXT = (*_USUAL, "lf-as-two", "nfc", "from-1")
"""What may differ from one text to the next. A byte order mark that was counted looks like `from-1`."""
_EMOJI_OR_CRLF = re.compile("[\U00010000-\U0010ffff]|\r\n")
_RESIZED: dict[str, tuple[str, Callable[[str], int]]] = {
    "crlf-as-one": ("\r\n", lambda _: 1),
    "lf-as-two": ("(?<!\r)\n", lambda _: 2),
    "bytes": ("[^\0-\x7f]", lambda letter: len(letter.encode())),
    "nfc": (".[\u0300-\u036f\u1160-\u11ff\u3099\u309a]+", lambda s: len(unicodedata.normalize("NFC", s))),
}
"""What a count does not take at its length in code points, and the length that it gives it."""
_SAMPLE = 200
_CLEARLY = 4
"""A count beats another that cuts more than so many times as many words."""
_MANY = 50
"""Among so many spans, some have one token, and some open their sentence."""


class Mark(NamedTuple):
    """Offsets as the file gives them."""

    pieces: tuple[Extent, ...]
    quote: str | None
    """What the file says lies there."""
    line: int


class Offsets(NamedTuple):
    """One author's marks on one text."""

    item: Item
    marks: Sequence[Mark]
    file: Path


class _Placed(NamedTuple):
    """A mark under one count."""

    case: Offsets
    mark: Mark
    pieces: list[Extent]
    tokens: Tokens

    @property
    def words(self) -> str:
        return " ".join(self.case.item.text[start:end] for start, end in self.pieces)

    @property
    def is_ragged(self) -> bool:
        """Whether it is empty, or starts or ends inside a word or on a space."""
        return any(self.tokens.snap(*piece) != piece for piece in self.pieces)


def converter(item: Item, count: str) -> Callable[[Extent], Extent]:
    """From an extent in that count to one in code points. An offset that cannot be one gives -1."""
    rules, text = count.split("+"), item.text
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
    units = Utf16(text.replace("\r\n", "\n") if "crlf-as-one" in rules else text)

    def point(unit: int) -> int:
        return -1 if units.splits_character(unit) else resize(units.to_points(unit))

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


def character_counts(cases: Sequence[Offsets], chosen: str) -> list[str]:
    """What each of one author's cases counts. Raises where no count fits, and asks where several do."""
    proved = {
        index: next((count for count in (chosen or CODE_POINTS, *_PER_TEXT) if _fits([case], count)), "")
        for index, case in enumerate(cases)
        if all(mark.quote is not None for mark in case.marks)
    }
    if misquoted := [cases[index] for index, count in proved.items() if not count]:
        # A habit such as inclusive ends holds throughout. In one span alone, it is a slip.
        several = len(cases) > 1 or len(cases[0].marks) > 1
        if habit := next((count for count in _UNUSUAL if several and _fits(cases, count)), ""):
            return [habit] * len(cases)
        # The slip is named under the file's habit, or the first sound span would get the blame.
        if not chosen and several:
            best = min((*_USUAL, *_UNUSUAL), key=lambda count: sum(1 for _ in _misfits(cases, count)))
            if best not in _PER_TEXT:
                raise _misfit(cases, [best])
        raise _misfit(misquoted, [chosen] if chosen else _USUAL)
    unquoted = [case for index, case in enumerate(cases) if index not in proved]
    if chosen and not _fits(unquoted, chosen):
        raise _misfit(unquoted, [chosen])
    count = chosen or (_count_by_words(unquoted, cases) if unquoted else "")
    return [proved.get(index, count) for index in range(len(cases))]


def _count_by_words(cases: Sequence[Offsets], every: Sequence[Offsets]) -> str:
    """For marks that quote nothing. `every` has the author's quoted cases too."""
    sample = [*cases[:_SAMPLE], *islice((c for c in cases[_SAMPLE:] if not c.item.text.isascii()), _SAMPLE)]
    doubtful = _with_emoji_or_crlf(cases)
    fitting = [count for count in _USUAL if _fits(doubtful, count)]
    if not (fitting and _fits(cases, fitting[0])):
        error = _misfit(cases, _USUAL)
        tidy = [count for count in _UNUSUAL if _fits(cases, count) and not _ragged(sample, count, 1 / 4)]
        raise _ask(f"{error.cause}. What do the offsets count?", sample, tidy) if tidy else error
    if doubtful:
        telling = _with_emoji_or_crlf(every)
        fitting = [count for count in fitting if _fits(telling, count)] or fitting
    unbeaten: list[str] = []
    for count in fitting:
        beaten = any(_beats(doubtful, other, count) for other in fitting if other != count)
        if not beaten and all(any(_differing(doubtful, count, other)) for other in unbeaten):
            unbeaten.append(count)
    if len(unbeaten) != 1:
        cause = "The file does not say how its offsets count an emoji or a line end. Which span is meant?"
        raise _ask(cause, doubtful, unbeaten or fitting)
    (count,) = unbeaten
    if _ragged(sample, count, 0):
        rivals = [other for other in _UNUSUAL if _beats(sample, other, count) and _fits(every, other)]
        if rivals or _ragged(sample, count, 1 / 2):
            cause = "Spans start or end inside a word or on a space. What do the offsets count?"
            raise _ask(cause, sample, [*rivals, count])
    return count


def token_count(cases: Sequence[Offsets], chosen: str, defined: str, earlier: str) -> str:
    """How spans count in records that have tokens and no text. Empty if they can only count characters.

    `defined` is the rule of the file's layout, if it has one, and `earlier` that of the dataset's files.
    """
    chosen = chosen if chosen.startswith(TOKENS) else f"{TOKENS}+{chosen}"
    if chosen in COUNTS:
        if not _fits(cases, chosen):
            raise _misfit(cases, [chosen])
        return chosen
    marks = [mark for case in cases for mark in case.marks]
    starts = [start for mark in marks for start, _ in mark.pieces]
    from_1 = min(starts) == 1 and (starts.count(1) >= 5 or any(mark.quote for mark in marks))
    counts = [TOKENS, TOKENS_INCLUSIVE, *[TOKENS_FROM_1] * from_1]
    if not (fitting := [count for count in counts if _fits(cases, count)]):
        if _fits(cases, CODE_POINTS) and not _ragged(cases[:_SAMPLE], CODE_POINTS, 0):
            return ""
        raise _misfit(cases, counts)
    single = sum(start == end for mark in marks for start, end in mark.pieces)
    # With hardly any spans of one token, ends are not plainly inclusive: an empty span may be a slip.
    odd = len(marks) >= _MANY and 20 * single < len(marks) and not any(mark.quote for mark in marks)
    if odd and single:
        fitting = [TOKENS, *fitting]
    known = {defined, earlier}.intersection(fitting)
    if len(fitting) == 1:
        return fitting[0]
    if len(known) == 1 and not (odd and (single or known != {TOKENS})):
        return known.pop()
    raise _ask("The spans count tokens, but the file does not say how. Which span is meant?", cases, fitting)


def _with_emoji_or_crlf(cases: Sequence[Offsets]) -> list[Offsets]:
    return [case for case in cases if _EMOJI_OR_CRLF.search(case.item.text)]


def _placed(cases: Iterable[Offsets], count: str) -> Iterator[_Placed]:
    for case in cases:
        convert, tokens = converter(case.item, count), Tokens(case.item.text, case.item.tokens)
        for mark in case.marks:
            yield _Placed(case, mark, list(map(convert, mark.pieces)), tokens)


def _differing(cases: Sequence[Offsets], count: str, other: str) -> Iterator[tuple[_Placed, _Placed]]:
    pairs = zip(_placed(cases, count), _placed(cases, other), strict=True)
    return ((ours, theirs) for ours, theirs in pairs if ours.pieces != theirs.pieces)


def _beats(cases: Sequence[Offsets], count: str, other: str) -> bool:
    """Whether, where the two counts part, the first lies on whole words far more often."""
    pairs = list(islice(_differing(cases, count, other), _SAMPLE))
    return _CLEARLY * sum(ours.is_ragged for ours, _ in pairs) < sum(theirs.is_ragged for _, theirs in pairs)


def _ragged(cases: Sequence[Offsets], count: str, share: float) -> bool:
    """Whether more than that share of the marks are ragged."""
    sample = [placed for case in cases for placed in islice(_placed([case], count), _SAMPLE)]
    sample = sample[:: 1 + len(sample) // (4 * _SAMPLE)]
    return sum(placed.is_ragged and placed.mark.quote is None for placed in sample) > share * len(sample)


def _ask(cause: str, cases: Sequence[Offsets], counts: Sequence[str]) -> Question:
    """Each reply shows what becomes of one span: a ragged one, or else one on which the counts part."""
    readings = zip(*(_placed(cases, count) for count in counts), strict=True)
    parting = (each for each in readings if len(each) == 1 or each[0].pieces != each[-1].pieces)
    first = list(islice(parting, _SAMPLE)) or [tuple(next(_placed(cases, count)) for count in counts)]
    shown = next((each for each in first if each[-1].is_ragged), first[0])
    replies = [
        Reply(f"{COUNTS[count]}: {placed.words[:40]!r}", "offsets", count)
        for count, placed in zip(counts, shown, strict=True)
    ]
    return Question(cause, shown[0].case.file, shown[0].mark.line, replies)


def _fits(cases: Sequence[Offsets], count: str) -> bool:
    return not any(_misfits(cases, count))


def _misfits(cases: Sequence[Offsets], count: str) -> Iterator[tuple[Offsets, Mark]]:
    """The marks that, in that count, lie outside the text or on other words than they quote."""
    for case in cases:
        text, convert = case.item.text, None if count == CODE_POINTS else converter(case.item, count)
        for mark in case.marks:
            pieces = list(map(convert, mark.pieces)) if convert else mark.pieces
            if not all(0 <= start <= end <= len(text) for start, end in pieces) or not (
                mark.quote is None or is_quoted(" ".join(text[a:b] for a, b in pieces), mark.quote)
            ):
                yield case, mark


def _misfit(cases: Sequence[Offsets], counts: Sequence[str]) -> InputError:
    """The first fault under the count that has the fewest. Each of the counts must have one."""
    faults = {count: list(_misfits(cases, count)) for count in counts}
    count = min(counts, key=lambda count: len(faults[count]))
    case, mark = faults[count][0]
    span = f"The span from {mark.pieces[0][0]} to {mark.pieces[-1][1]}"
    size = f"{len(case.item.text)} characters"
    if count.startswith(TOKENS):
        size = f"{len(case.item.tokens or case.item.text.split())} tokens"
    cause = f"{span} does not fit the text, which has {size}"
    if mark.quote and (words := next(_placed([case._replace(marks=[mark])], count)).words):
        cause = f"{span} should be {mark.quote[:60]!r}, but the text has {words[:60]!r}"
    remedy = f"Correct it, and check that the text has not been changed. Offsets tried: {COUNTS[count]}."
    return InputError(cause, case.file, mark.line, remedy)


def is_quoted(words: str, quote: str) -> bool:
    return words == quote or _bare(words) == _bare(quote)


def _bare(text: str) -> str:
    # Tools collapse the spaces in what they quote, and Label Studio spells a line end as \n.
    return "".join(unicodedata.normalize("NFKC", text.replace("\\n", "")).casefold().split())
