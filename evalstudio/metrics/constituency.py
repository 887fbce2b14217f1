"""The PARSEVAL scores of constituency trees, as EVALB counts them."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from evalstudio.annotations.trees import tree_of
from evalstudio.core.results import counted
from evalstudio.core.scores import MATCH, Metric
from evalstudio.metrics.bracket_matching import (
    CROSSING,
    NO_TREE,
    OTHER_WORDS,
    BracketRules,
    TreeMatch,
    match_trees,
)
from evalstudio.metrics.measure import Array, Breakdown, Case, CaseMeasure, ratio

METRICS = (
    Metric("bracket_f1", "F1", "The harmonic mean of bracket precision and recall."),
    Metric("bracket_precision", "Precision", "The system's brackets that the gold has."),
    Metric("bracket_recall", "Recall", "The gold's brackets that the system has."),
    Metric(
        "complete_match",
        "Complete match",
        "Sentences with just the gold's brackets.",
    ),
    Metric("tagging_accuracy", "Tagging accuracy", "Words with the gold's tag, out of those that count."),
)
CROSSING_METRICS = (
    Metric(
        "average_crossing",
        "Average crossing",
        "How many of the system's brackets cross one of the gold's, in a sentence that it parsed.",
        higher_is_better=False,
        proportion=False,
        limits=(0, np.inf),
    ),
    Metric("no_crossing", "No crossing", "Sentences parsed with no bracket that crosses one of the gold's."),
    Metric("two_or_less_crossing", "2 or less crossing", "Sentences parsed with at most two such brackets."),
)
COUNTS = (
    "matched", "gold", "system", "words", "right_tags", "scored", "parsed", "complete",
    "crossing", "no_crossing", "two_or_less_crossing", NO_TREE, OTHER_WORDS,
)  # fmt: skip
"""After these come the first three again for each label."""


def match_case(case: Case, rules: BracketRules) -> TreeMatch:
    return match_trees(tree_of(case.gold.trees), tree_of(case.answer.trees), rules)


def is_skipped(case: Case, match: TreeMatch, rules: BracketRules) -> bool:
    """A sentence that the system's file lacks altogether is never skipped: nothing says that it failed."""
    return bool(rules.skip_failed and match.failure and case.answer.trees)


def reported_label(label: str, rules: BracketRules) -> str:
    """Empty where labels do not count."""
    return (rules.parameters.label_groups.get(label, label) or "(root)") if rules.parameters.labelled else ""


class BracketMeasure(CaseMeasure):
    def __init__(self, rules: BracketRules, labels: Sequence[str] = (), with_crossing: bool = False) -> None:
        """The bracket scores are also given for each of `labels`, named as by `reported_label`."""
        self._rules = rules
        self._columns = {label: len(COUNTS) + 3 * index for index, label in enumerate(labels)}
        self.width = len(COUNTS) + 3 * len(labels)
        self.metrics = METRICS + CROSSING_METRICS if with_crossing else METRICS
        how = "failed:skipped|punctuation:own" if rules.skip_failed else "failed:counted|punctuation:gold"
        root = "skipped" if rules.skip_root else "own" if rules.skip_failed else "gold"
        self.signature = f"scorer:evalb|parameters:{rules.parameters.signature}|{how}|root:{root}|unicode:NFC"

    def count_case(self, case: Case) -> list[int]:
        match, row = match_case(case, self._rules), [0] * self.width
        counts = Counter([match.failure] if case.answer.trees else [])
        if not is_skipped(case, match, self._rules):
            matched = [bracket for bracket in match.gold if bracket.verdict == MATCH]
            for offset, brackets in enumerate((matched, match.gold, match.system)):
                counts[COUNTS[offset]] = len(brackets)
                for bracket in brackets:
                    if column := self._columns.get(reported_label(bracket.label, self._rules)):
                        row[column + offset] += 1
            counts.update(scored=1, words=len(match.gold_words))
        if not match.failure:
            crossing = sum(bracket.verdict == CROSSING for bracket in match.system)
            counts.update(
                parsed=1,
                right_tags=len(match.gold_words) - len(match.wrong_tags),
                complete=counts["matched"] == len(match.gold) == len(match.system),
                crossing=crossing,
                no_crossing=crossing == 0,
                two_or_less_crossing=crossing <= 2,
            )
        row[: len(COUNTS)] = (counts[name] for name in COUNTS)
        return row

    def score(self, totals: Array) -> Mapping[str, Array]:
        total = {name: totals[..., index] for index, name in enumerate(COUNTS)}
        # As in EVALB, a side with no brackets scores 0. With none on either side there is no score.
        scores = {
            name: np.where(total["gold"] + total["system"] > 0, np.nan_to_num(value), np.nan)
            for name, value in _bracket_scores(totals).items()
        }
        scores["complete_match"] = ratio(total["complete"], total["scored"])
        scores["tagging_accuracy"] = ratio(total["right_tags"], total["words"])
        scores["average_crossing"] = ratio(total["crossing"], total["parsed"])
        for name in ("no_crossing", "two_or_less_crossing"):
            scores[name] = ratio(total[name], total["scored"])
        return {metric.name: scores[metric.name] for metric in self.metrics}

    def by_label(self, totals: Array) -> Mapping[str, Breakdown]:
        return {
            label: Breakdown(_bracket_scores(totals[..., column:]), totals[..., column + 1])
            for label, column in self._columns.items()
        }

    def size(self, metric: str, totals: Array) -> int:
        return int(totals[COUNTS.index("parsed" if metric == "average_crossing" else "scored")])

    def remarks(self, totals: Array) -> list[str]:
        skips = self._rules.skip_failed
        causes = {
            NO_TREE: "no parse",
            OTHER_WORDS: "other words than the gold's" + ", or mistagged punctuation" * skips,
        }
        failures = [
            f"{counted(number, 'sentence')} with {cause}"
            for name, cause in causes.items()
            if (number := int(totals[COUNTS.index(name)]))
        ]
        outcome = "Skipped, as by EVALB, which favours it" if skips else "Counted as having no brackets"
        return [f"{outcome}: {' and '.join(failures)}."] if failures else []


def _bracket_scores(counts: Array) -> dict[str, Array]:
    matched, gold, system = counts[..., 0], counts[..., 1], counts[..., 2]
    return {
        "bracket_f1": ratio(2 * matched, gold + system),
        "bracket_precision": ratio(matched, system),
        "bracket_recall": ratio(matched, gold),
    }
