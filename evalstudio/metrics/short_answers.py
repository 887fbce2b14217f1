"""Short answers against accepted ones: exact match, normalised match and token F1."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import regex

from evalstudio.core.scores import Metric
from evalstudio.core.text.languages import UNSPACED_LETTERS
from evalstudio.metrics.measure import Array, Case, Measure, ratio

PLAIN, SQUAD = "plain", "squad"

_THOUSANDS = regex.compile(r"(?<=\b\d{1,3}(?:,\d{3})*),(?=\d{3}\b)")
# Punctuation inside or before a number is part of it: 3.5 is not 35, and -5 is not 5.
_NUMERIC = r"(?<=\d)[.,:/](?=\d)|(?<!\w)[-.](?=\d)"
_PUNCTUATION = regex.compile(rf"({_NUMERIC}|[#%&@])|([\p{{Pd}}/_])|[\p{{P}}\p{{Cf}}`]")
_UNSPACED = f"[{UNSPACED_LETTERS}]"
_TOKEN = regex.compile(rf"{_UNSPACED}\p{{M}}*|(?:(?!{_UNSPACED})\S)+")
_SPACE = re.compile(r"(?<!\d) | (?!\d)")
_ASCII_PUNCTUATION = str.maketrans("", "", string.punctuation)


def answer_tokens(text: str, rules: str = PLAIN) -> list[str]:
    """The words of an answer once case, punctuation, spaces and Unicode form are set aside."""
    if rules == SQUAD:
        return re.sub(r"\b(?:a|an|the)\b", " ", text.lower().translate(_ASCII_PUNCTUATION)).split()
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    folded = _THOUSANDS.sub("", folded.replace("\u2212", "-").replace("\u2044", "/"))
    bare = _PUNCTUATION.sub(lambda found: found[1] or (" " if found[2] else ""), folded)
    # An answer that is all punctuation must not equal every other such answer.
    return _TOKEN.findall(bare) or folded.split()


def _token_f1(expected: list[str], given: list[str]) -> float:
    return 2 * (Counter(expected) & Counter(given)).total() / (len(expected) + len(given))


def compare_answer(accepted: Sequence[str], given: str, rules: str = PLAIN) -> tuple[bool, bool, float]:
    """Exact match, normalised match and token F1, each against the accepted answer that suits it best."""

    def spelling(words: list[str]) -> str:
        return " ".join(words) if rules == SQUAD else _SPACE.sub("", " ".join(words))

    ours, theirs = answer_tokens(given, rules), [answer_tokens(text, rules) for text in accepted]
    if spelling(ours) in map(spelling, theirs):
        return given in accepted, True, 1.0
    return False, False, max((_token_f1(words, ours) for words in theirs), default=0.0)


def accepted_answers(case: Case) -> list[str]:
    return [text for gold in case.golds for text in gold.texts]


class AnswerMatch(Measure):
    """Means over the questions that have an accepted answer. One left unanswered scores 0."""

    width = 4
    metrics = (
        Metric(
            "normalised_match",
            "Normalised match",
            "The share of answers equal to an accepted one, apart from case, punctuation, spaces and "
            "Unicode form.",
        ),
        Metric("exact_match", "Exact match", "The share of answers equal to an accepted one as they stand."),
        Metric(
            "token_f1",
            "Token F1",
            "The mean F1 between an answer's words and those of the closest accepted answer, normalised.",
        ),
    )

    def __init__(self, rules: str = PLAIN) -> None:
        self._rules = rules
        self.signature = f"normalise:{rules}"

    def count(self, cases: Sequence[Case]) -> Array:
        counts = np.zeros((len(cases), self.width))
        for row, case in zip(counts, cases, strict=True):
            if accepted := accepted_answers(case):
                row[0] = 1
                if case.answer.texts:
                    row[1:] = compare_answer(accepted, case.answer.text, self._rules)
        return counts

    def score(self, totals: Array) -> Mapping[str, Array]:
        names = ("exact_match", "normalised_match", "token_f1")
        return {name: ratio(totals[..., column], totals[..., 0]) for column, name in enumerate(names, 1)}

    def size(self, metric: str, totals: Array) -> int:
        return int(totals[0])
