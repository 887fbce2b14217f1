"""Taking the answer out of a worked response. A rule returns the answer's place, or None if there is none.

`$1,250.00` is 1250, `3/4` and `0,75` are 0.75, and `40%` is 40.
"""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import regex

from evalstudio.core.errors import InputError
from evalstudio.core.items import Extent
from evalstudio.core.text.patterns import PATTERN_ERRORS

WHOLE, FINAL_NUMBER, HASHES, BOXED, PATTERN = "none", "final-number", "hashes", "boxed", "pattern"

_TAG = "(?:think|thinking|reasoning|thought)"
_REASONING_START = regex.compile(rf"(?i)<{_TAG}>|\[THINK\]|<\|channel\|>analysis")
_REASONING_END = regex.compile(rf"(?i)</{_TAG}>|\[/THINK\]|<\|channel\|>final<\|message\|>")
_THOUSANDS = r"(?:,|\{,\}|,?\\!|\\,|[\u202f\u2009\xa0])"
_NUMBER = (
    # A dash after a word or a number is no minus sign: COVID-19, 3-5.
    r"(?P<minus>(?<![\d\p{Latin})\]-])[-−–](?:\\?\p{Sc})?)?"
    r"(?:(?P<units>\d++ ?)?\\[dt]?frac\{(?P<over>-?\d++)\}\{(?P<under>\d++)\}"
    r"|(?<![\d/])(?P<units>\d++ )?(?P<over>\d++)/(?P<under>\d++)(?![.,/]\d)"
    r"|(?P<units>\d++ ?)?(?P<glyph>[¼½¾⅐-⅞])"
    rf"|(?P<digits>(?!0)\d{{1,3}}(?:{_THOUSANDS}\d{{3}})++(?!\d)(?:\.\d++)?"
    r"|(?<!\d,)\d++(?P<comma>,)\d++(?![.,]\d)"
    r"|(?:\d++(?:\.\d++)?|(?<![\w.])\.\d++)(?:[eE][-+]?\d{1,3}\b)?))"
)
_ANY_NUMBER = regex.compile(_NUMBER)
_DECORATION = r"(?:[\s*`\p{Sc}]|\\[(\[$])*+"
_ONLY_NUMBER = regex.compile(rf"\s*\+?\p{{Sc}}?{_NUMBER} ?[%\p{{Sc}}]?\.?\s*")
# `#### 2. Add them` is a heading, and `Answer: 16 - 3 = 13` is the start of the working.
_HASHED_NUMBER = regex.compile(rf"(?m)####{_DECORATION}(?P<answer>{_NUMBER})(?:[.*%]*+| \p{{Ll}}+\.?)\s*$")
_STATED_NUMBER = regex.compile(
    rf"(?im)answer is:?{_DECORATION}(?P<answer>{_NUMBER})(?![ $]*[-+*×x/÷=\\][ $a-z]*\d)"
    rf"|answer\**:{_DECORATION}(?P<answer>{_NUMBER})[^\d\n]*+$"
)
_HASHES = regex.compile(r"####+[ \t]*(?P<answer>[^\s#][^\n]*)")
_BOXED = regex.compile(r"\\(?:boxed|fbox) ?(?P<braces>\{(?P<answer>(?:[^{}]++|(?&braces))*+)\})")
_FENCED = regex.compile(
    r"(?ms)(?P<fence>(?<!`)`{3,}+|(?<!~)~{3,}+)[^\n`]*+\n(?P<answer>.*?)(?:(?P=fence)|\Z)"
)
# A and I are also words, and `B or C` is no choice.
_LETTER = (
    r"(?P<answer>[A-Z])(?![\w'’+#-]|\.\w|[)*]*(?:,| or| and|/) ?[(*]*[A-HJ]\b)"
    r"(?!(?<=[AI]) (?!because|since|as\b|is\b)\p{Ll})"
)
_OPENING = r"(?:[\s*`$(\[]|\\(?:boxed|text|textbf|mathrm)\{)*+"
_ONLY_LETTER = regex.compile(rf"{_OPENING}(?P<answer>[A-Za-z])[\s*`$)\]}}.:]*+")
_STATED_LETTER = regex.compile(
    rf"(?:(?i:answer|choice|option)\**(?: is:?|:)|答案[是为：:]+|(?=\\boxed))"
    rf"{_OPENING}(?i:option |choice )?{_OPENING}{_LETTER}"
)
_LEADING_LETTER = regex.compile(rf"{_OPENING}{_LETTER}\**(?:[.):\]]| *\r?\n| [-–])")
_MENTIONED_LETTER = regex.compile(rf"(?m)(?:\(|\*\*|(?i:option|choice) |^(?=.[.)])){_LETTER}")


def _trimmed(text: str, start: int, end: int) -> Extent | None:
    part = text[start:end]
    return (end - len(part.lstrip()), start + len(part.rstrip())) if part.strip() else None


def _last(pattern: regex.Pattern[str], text: str, group: str | int = "answer") -> Extent | None:
    matches = list(pattern.finditer(text, timeout=5))
    return _trimmed(text, *matches[-1].span(group)) if matches else None


def after_reasoning(text: str) -> Extent | None:
    """What follows `</think>` and its like. A response that was cut off while reasoning has no answer."""
    start = max((end.end() for end in _REASONING_END.finditer(text)), default=0)
    return None if _REASONING_START.search(text, start) else _trimmed(text, start, len(text))


def last_number(text: str) -> Extent | None:
    return _last(_ANY_NUMBER, text, 0)


def final_number(text: str) -> Extent | None:
    """The number in a box, after `####` or after "the answer is"; failing those, the last one."""
    if box := _last(_BOXED, text):
        # What is boxed is the answer even if it is no number, such as 2\sqrt{3}.
        bare = regex.sub(r"\^\{?\\circ\}?|\\(?:text|mathrm|textbf)\b|\\[%$ ]", " ", text[slice(*box)])
        numbers = list(_ANY_NUMBER.finditer(text, *box))
        return numbers[0].span() if len(numbers) == 1 and "\\" not in _ANY_NUMBER.sub("", bare) else box
    return _last(_HASHED_NUMBER, text) or _last(_STATED_NUMBER, text) or last_number(text)


def letter(text: str) -> Extent | None:
    """The letter of a choice: alone, stated as the answer, leading the response, or the only one named."""
    if alone := _ONLY_LETTER.fullmatch(text):
        return alone.span("answer")
    if stated := _last(_STATED_LETTER, text):
        return stated
    named = list(_MENTIONED_LETTER.finditer(text))
    listed = {match["answer"] for match in named if match.start() == match.start("answer")}
    if (leading := _LEADING_LETTER.match(text)) and listed <= {leading["answer"]}:
        return leading.span("answer")
    return named[0].span("answer") if len({match["answer"] for match in named}) == 1 else None


RULES: dict[str, Callable[[str], Extent | None]] = {
    FINAL_NUMBER: final_number,
    "last-number": last_number,
    HASHES: lambda text: _last(_HASHES, text),
    BOXED: lambda text: _last(_BOXED, text),
    "letter": letter,
    "fenced-code": lambda text: _last(_FENCED, text),
    "after-reasoning": after_reasoning,
}


@dataclass(frozen=True, slots=True)
class Extraction:
    """One of `RULES`, `PATTERN` or `WHOLE`. All but the last look only at what follows any reasoning."""

    rule: str = WHOLE
    pattern: str = ""

    @property
    def signature(self) -> str:
        pattern = self.pattern.replace("%", "%25").replace("|", "%7C")
        return f"extract:{self.rule}" + f"|pattern:{pattern}" * (self.rule == PATTERN)

    def place(self, text: str) -> Extent | None:
        if self.rule == WHOLE:
            return 0, len(text)
        if not (reply := after_reasoning(text)):
            return None
        try:
            place = RULES.get(self.rule, self._matched)(text[slice(*reply)])
        except (TimeoutError, MemoryError):
            cause = f"The rule {self.pattern or self.rule} takes too long on {text[:40]!r}"
            raise InputError(cause, remedy="Choose another rule, or a simpler pattern.") from None
        return place and (reply[0] + place[0], reply[0] + place[1])

    def answer(self, text: str) -> str | None:
        place = self.place(text)
        return None if place is None else text[slice(*place)]

    def _matched(self, text: str) -> Extent | None:
        """The last match: its first group that holds anything, or all of it."""
        try:
            matches: list[Any] = list(regex.finditer(self.pattern, text, regex.MULTILINE, timeout=5))
        except PATTERN_ERRORS as error:
            remedy = r"Write a regular expression, such as Answer: (\w+)"
            raise InputError(f"The pattern {self.pattern} cannot be read: {error}", remedy=remedy) from None
        if not matches:
            return None
        groups = [place for place in matches[-1].regs[1:] if place[0] < place[1]]
        return _trimmed(text, *(groups or matches[-1].regs)[0])


def number_value(text: str) -> Fraction | None:
    """The exact value of a text that is one number, such as `$1,250.50`, `-3/4` or `40%`."""
    if len(text) > 400 or not (number := _ONLY_NUMBER.fullmatch(text)):
        return None
    if digits := number["digits"]:
        value = Fraction(Decimal(regex.sub(_THOUSANDS, "." if number["comma"] else "", digits)))
    else:
        parts = unicodedata.normalize("NFKC", number["glyph"] or "").split("⁄")
        over, under = map(int, parts if number["glyph"] else number.group("over", "under"))
        if not under:
            return None
        value = int(number["units"] or 0) + Fraction(over, under)
    return -value if number["minus"] else value
