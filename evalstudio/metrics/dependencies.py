"""The Universal Dependencies scores, for parses that need not share the gold's tokens or sentences."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.words import Word
from evalstudio.core.items import Extent
from evalstudio.core.scores import Metric
from evalstudio.core.text.unicode_forms import in_form
from evalstudio.metrics.measure import Array, Breakdown, Case, CaseMeasure, ratio

FUNCTION_RELATIONS = frozenset(["aux", "case", "cc", "clf", "cop", "det", "mark"])
CONTENT_RELATIONS = frozenset({
    "acl", "advcl", "advmod", "amod", "appos", "ccomp", "compound", "conj", "csubj", "dep", "discourse",
    "dislocated", "expl", "fixed", "flat", "goeswith", "iobj", "list", "nmod", "nsubj", "nummod", "obj",
    "obl", "orphan", "parataxis", "reparandum", "root", "vocative", "xcomp",
})  # fmt: skip
_FEATURES = frozenset({
    "Abbr", "Animacy", "Aspect", "Case", "Definite", "Degree", "Evident", "Foreign", "Gender", "Mood",
    "NumType", "Number", "Person", "Polarity", "Polite", "Poss", "PronType", "Reflex", "Tense", "VerbForm",
    "Voice",
})  # fmt: skip

# An item is one of the gold's sentences, so a parser's own sentence may lie across several items.
# These keys of `Answer.meta` describe the parts of it that lie in other items.
CONTINUES = "continues"
"""Present if the answer's last sentence goes on into a later item."""
FUNCTION_WORDS_ELSEWHERE = "function_words_elsewhere"
"""The indices of the rows that have a function word in another item, separated by spaces."""

_MEANINGS = {
    "las": ("LAS", "Words with the right head and relation. Punctuation counts; subtypes do not."),
    "uas": ("UAS", "Words with the right head."),
    "clas": ("CLAS", "Content words with the right head and relation."),
    "mlas": ("MLAS", "Content words with the right head, relation, tag, features and function words."),
    "blex": ("BLEX", "Content words with the right head, relation and lemma."),
    "upos": ("UPOS", "Words with the right universal tag."),
    "xpos": ("XPOS", "Words with the right language-specific tag."),
    "ufeats": ("UFeats", "Words with the right universal features."),
    "alltags": ("AllTags", "Words with both tags and the universal features right."),
    "lemmas": ("Lemmas", "Words with the right lemma. A gold lemma of _ matches any."),
    "tokens": ("Tokens", "Tokens that start and end where the gold's do."),
    "words": ("Words", "Words that line up with the gold's, within multiword tokens too."),
    "sentences": ("Sentences", "Sentences that start and end where the gold's do."),
}
COUNTED = tuple(_MEANINGS)
"""Each has three counts: how many are right, how many the gold has, and how many the answer has."""
METRICS = tuple(
    Metric(name, title, f"{meaning} An F1 score.") for name, (title, meaning) in _MEANINGS.items()
)
PARTS = tuple(
    Metric(f"{name}_{part}", f"{title} {part}", f"{meaning} Out of those that the {whose} has.")
    for name, (title, meaning) in _MEANINGS.items()
    for part, whose in (("precision", "system"), ("recall", "gold"))
)
_OF_CONTENT = ("clas", "mlas", "blex")


def relation_of(word: Word) -> str:
    """The relation without its subtype."""
    return word.deprel.partition(":")[0]


@dataclass(slots=True, eq=False)
class Node:
    """A word in its tree."""

    word: Word
    relation: str
    token: Extent
    in_multiword: bool
    parent: "Node | None" = None
    """None for the root, and for a word whose head lies in another item."""
    function_words: list["Node"] = field(default_factory=list)
    has_more_function_words: bool = False
    aligned: "Node | None" = None
    """The other layer's word that it is aligned with."""


def _nodes(answer: Answer) -> list[Node]:
    elsewhere = set(map(int, answer.meta.get(FUNCTION_WORDS_ELSEWHERE, "").split()))
    nodes: dict[tuple[int, str], Node] = {}
    token, words_left = (0, 0), 0
    for index, word in enumerate(answer.words):
        if word.is_multiword:
            first, last = map(int, word.number.split("-"))
            token, words_left = (word.start, word.end), last - first + 1
        elif not word.is_empty:
            node = Node(
                word, relation_of(word), token if words_left else (word.start, word.end), words_left > 0
            )
            node.has_more_function_words = index in elsewhere
            nodes[word.sentence, word.number] = node
            words_left = max(words_left - 1, 0)
    for node in nodes.values():
        node.parent = nodes.get((node.word.sentence, node.word.head))
        if node.parent and node.relation in FUNCTION_RELATIONS:
            node.parent.function_words.append(node)
    return list(nodes.values())


def align_words(gold: Answer, answer: Answer) -> tuple[list[Node], list[Node]]:
    """Both layers' words. Two line up if they cover the same characters or, where either layer has a
    multiword token, if they are in the longest common subsequence of the forms there."""
    sides = _nodes(gold), _nodes(answer)
    expected, predicted = map(deque, sides)
    while expected and predicted:
        if expected[0].in_multiword or predicted[0].in_multiword:
            for node, other in _common_subsequence(*_take_multiword_span(expected, predicted)):
                node.aligned, other.aligned = other, node
        elif expected[0].token == predicted[0].token:
            node, other = expected.popleft(), predicted.popleft()
            node.aligned, other.aligned = other, node
        else:
            (expected if expected[0].token[0] <= predicted[0].token[0] else predicted).popleft()
    return sides


def _take_multiword_span(expected: deque[Node], predicted: deque[Node]) -> tuple[list[Node], list[Node]]:
    """Take the words of a multiword token and of all that overlap it: the UD scorer's multiword span."""
    leader, follower = (expected, predicted) if expected[0].in_multiword else (predicted, expected)
    start, end = leader[0].token
    if not follower[0].in_multiword and follower[0].token[0] < start:
        follower.popleft()
    taken: tuple[list[Node], list[Node]] = ([], [])
    while fronts := [(side[0], which) for which, side in enumerate((expected, predicted)) if side]:
        if not any(node.token[0] < end if node.in_multiword else node.token[1] <= end for node, _ in fronts):
            break
        node, which = min(fronts, key=lambda front: front[0].token[0])
        taken[which].append((expected, predicted)[which].popleft())
        if node.in_multiword:
            end = max(end, node.token[1])
    return taken


def _common_subsequence(expected: Sequence[Node], predicted: Sequence[Node]) -> Iterator[tuple[Node, Node]]:
    a, b = (["".join(node.word.form.lower().split()) for node in side] for side in (expected, predicted))
    longest = [[0] * (len(b) + 1) for _ in range(len(a) + 1)]
    for i in reversed(range(len(a))):
        for j in reversed(range(len(b))):
            skipping = max(longest[i + 1][j], longest[i][j + 1])
            longest[i][j] = longest[i + 1][j + 1] + 1 if a[i] == b[j] else skipping
    i = j = 0
    while i < len(a) and j < len(b):
        if a[i] == b[j]:
            yield expected[i], predicted[j]
            i, j = i + 1, j + 1
        elif longest[i][j] == longest[i + 1][j]:
            i += 1
        else:
            j += 1


@lru_cache(maxsize=4096)
def _universal(feats: str) -> tuple[str, ...]:
    return tuple(sorted(pair for pair in feats.split("|") if pair.partition("=")[0] in _FEATURES))


def _morphology(node: Node) -> tuple[str, str, tuple[str, ...]]:
    return node.relation, node.word.upos, _universal(node.word.feats)


def verdicts(gold: Node) -> dict[str, bool]:
    """For each word-level score, whether the word aligned with this gold word is right. Empty if none is."""
    if (node := gold.aligned) is None:
        return {}
    expected, predicted = gold.word, node.word
    head = node.parent and node.parent.aligned
    uas = predicted.head == "0" if expected.head == "0" else head is not None and head is gold.parent
    las = uas and gold.relation == node.relation
    clas = las and gold.relation in CONTENT_RELATIONS
    upos, xpos = expected.upos == predicted.upos, expected.xpos == predicted.xpos
    ufeats = _universal(expected.feats) == _universal(predicted.feats)
    lemma = expected.lemma in ("_", predicted.lemma) or in_form(expected.lemma) == in_form(predicted.lemma)
    mlas = (
        clas
        and upos
        and ufeats
        and not node.has_more_function_words
        and [(child, _morphology(child)) for child in gold.function_words]
        == [(child.aligned, _morphology(child)) for child in node.function_words]
    )
    return {
        "las": las,
        "uas": uas,
        "clas": clas,
        "mlas": mlas,
        "blex": clas and lemma,
        "upos": upos,
        "xpos": xpos,
        "ufeats": ufeats,
        "alltags": upos and xpos and ufeats,
        "lemmas": lemma,
        "words": True,
    }


def _sentences(answer: Answer, nodes: Sequence[Node]) -> list[Extent]:
    """The sentences that start in this item. One that goes on into the next ends at -1, and never matches."""
    ends = {node.word.sentence: node.token[1] for node in nodes}
    if nodes and CONTINUES in answer.meta:
        ends[nodes[-1].word.sentence] = -1
    return [(node.token[0], ends[node.word.sentence]) for node in nodes if node.word.number == "1"]


class DependencyMeasure(CaseMeasure):
    """As in the UD scorer, a zero denominator gives 0."""

    signature = "scorer:conll18|punctuation:yes|subtypes:no|unicode:NFC"

    def __init__(self, relations: Sequence[str] = (), with_parts: bool = False) -> None:
        """LAS is also given for each of `relations`."""
        self._relations = {name: index for index, name in enumerate(relations)}
        self.width = 3 * (len(COUNTED) + len(relations))
        self.metrics = METRICS + PARTS if with_parts else METRICS

    def count_case(self, case: Case) -> list[int]:
        sides = align_words(case.gold, case.answer)
        right = dict.fromkeys(COUNTED, 0)
        by_relation = [0] * (3 * len(self._relations))
        for node in sides[0]:
            correct = verdicts(node)
            for name, verdict in correct.items():
                right[name] += verdict
            if correct.get("las") and node.relation in self._relations:
                by_relation[3 * self._relations[node.relation]] += 1
        for column, side in enumerate(sides, 1):
            for node in side:
                if node.relation in self._relations:
                    by_relation[3 * self._relations[node.relation] + column] += 1
        content = [sum(node.relation in CONTENT_RELATIONS for node in side) for side in sides]
        totals = {name: content if name in _OF_CONTENT else list(map(len, sides)) for name in COUNTED}
        for name, (expected, predicted) in {
            "tokens": [{node.token for node in side} for side in sides],
            "sentences": [set(_sentences(case.gold, sides[0])), set(_sentences(case.answer, sides[1]))],
        }.items():
            right[name], totals[name] = len(expected & predicted), [len(expected), len(predicted)]
        return [count for name in COUNTED for count in (right[name], *totals[name])] + by_relation

    def score(self, totals: Array) -> Mapping[str, Array]:
        wanted = {metric.name for metric in self.metrics}
        return {
            name: value
            for index, counted in enumerate(COUNTED)
            for name, value in _scores(counted, totals[..., 3 * index : 3 * index + 3]).items()
            if name in wanted
        }

    def by_label(self, totals: Array) -> Mapping[str, Breakdown]:
        counts = {
            name: totals[..., 3 * (len(COUNTED) + index) :][..., :3]
            for name, index in self._relations.items()
        }
        return {
            name: Breakdown(_scores("las", triple, np.nan), triple[..., 1]) for name, triple in counts.items()
        }


def _scores(name: str, counts: Array, otherwise: float = 0.0) -> dict[str, Array]:
    right, gold, system = counts[..., 0], counts[..., 1], counts[..., 2]
    return {
        name: ratio(2 * right, gold + system, otherwise),
        f"{name}_precision": ratio(right, system, otherwise),
        f"{name}_recall": ratio(right, gold, otherwise),
    }
