"""Coreference metrics. Each is a function of how many mentions each pair of chains shares."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evalstudio.annotations.spans import Span
from evalstudio.core.scores import Metric
from evalstudio.metrics.assignment import Pair, best_pairs
from evalstudio.metrics.measure import Array, Case, CaseMeasure, harmonic_mean, ratio
from evalstudio.metrics.mentions import AlignedChains, CorefRules, NumberedMention, align_chains

Chains = Sequence[Sequence[int]]

COUNTED = ("mention", "muc", "b3", "ceafm", "ceafe", "lea", "links", "non_links")
"""Each has four counts: recall's numerator and denominator, then precision's. BLANC rests on the last two."""

_FAMILIES = {
    "mention": ("Mention", "mentions found, whatever their chains"),
    "muc": ("MUC", "the fewest links needed to hold each chain together; blind to singletons"),
    "b3": ("B³", "for each mention, the share of its chain that is right"),
    "ceafm": ("CEAF-m", "mentions in the right chain, once chains are paired one to one"),
    "ceafe": ("CEAF-e", "how alike chains are once paired one to one, each counting the same"),
    "lea": ("LEA", "the share of each chain's links that are right, weighted by its size"),
    "blanc": ("BLANC", "the mean over pairs of mentions that corefer and pairs that do not"),
}
_ASPECTS = {
    "precision": ("precision", "Measured against what the system proposed."),
    "recall": ("recall", "Measured against what the gold has."),
    "f1": ("F1", "Balances precision and recall."),
}

METRICS = (
    Metric("conll_f1", "CoNLL F1", "The mean of the MUC, B³ and CEAF-e F1 scores."),
    *(
        Metric(f"{family}_{aspect}", f"{title} {word}", f"{title}: {meaning}. {against}")
        for family, (title, meaning) in _FAMILIES.items()
        for aspect, (word, against) in _ASPECTS.items()
    ),
)


def count_chains(gold: Chains, answer: Chains) -> list[float]:
    """The counts named in `COUNTED` for one document, whose mentions are given as numbers."""
    gold_sizes, sizes = [len(chain) for chain in gold], [len(chain) for chain in answer]
    gold_mentions = {mention for chain in gold for mention in chain}
    mentions = {mention for chain in answer for mention in chain}
    recalled = _overlaps(gold, answer)
    if len(gold_mentions) == sum(gold_sizes) and len(mentions) == sum(sizes):
        shared, proposed = recalled, {(a, g): n for (g, a), n in recalled.items()}
    else:
        shared, proposed = _all_overlaps(gold, answer), _overlaps(answer, gold)

    muc_r, b3_r, lea_r = _numerators(recalled, gold_sizes, sizes)
    muc_p, b3_p, lea_p = _numerators(proposed, sizes, gold_sizes)
    ceafm = _best_total(shared)
    ceafe = _best_total({(g, a): 2 * n / (gold_sizes[g] + sizes[a]) for (g, a), n in shared.items()})
    common = len(gold_mentions & mentions)
    in_gold, in_answer = sum(gold_sizes), sum(sizes)
    links, non_links = _shared_pairs(recalled)
    gold_links, answer_links = _pairs(gold_sizes), _pairs(sizes)
    counts = [
        (common, len(gold_mentions), common, len(mentions)),
        (muc_r, in_gold - len(gold), muc_p, in_answer - len(answer)),
        (b3_r, in_gold, b3_p, in_answer),
        (ceafm, in_gold, ceafm, in_answer),
        (ceafe, len(gold), ceafe, len(answer)),
        (lea_r, in_gold, lea_p, in_answer),
        (links, gold_links, links, answer_links),
        (non_links, _pairs([in_gold]) - gold_links, non_links, _pairs([in_answer]) - answer_links),
    ]
    return [count for four in counts for count in four]


def _overlaps(chains: Chains, others: Chains) -> dict[Pair, int]:
    """How many of each chain's mentions each other chain has. A repeated mention counts in its last."""
    chain_of = {mention: index for index, chain in enumerate(others) for mention in chain}
    return Counter((index, chain_of[m]) for index, chain in enumerate(chains) for m in chain if m in chain_of)


def _all_overlaps(chains: Chains, others: Chains) -> dict[Pair, int]:
    """As `_overlaps`, but a repeated mention counts in every chain that has it."""
    chains_of = defaultdict(list)
    for index, chain in enumerate(others):
        for mention in chain:
            chains_of[mention].append(index)
    return Counter((i, other) for i, chain in enumerate(chains) for m in chain for other in chains_of[m])


def _numerators(
    overlaps: Mapping[Pair, int], sizes: Sequence[int], other_sizes: Sequence[int]
) -> tuple[float, float, float]:
    """The numerators of MUC, B-cubed and LEA for the side that has `sizes`."""
    muc = b3 = lea = 0.0
    for (chain, other), shared in overlaps.items():
        size = sizes[chain]
        muc += shared - 1
        b3 += shared * shared / size
        # A singleton's one link is to itself, and only another singleton has it.
        lea += shared * (shared - 1) / (size - 1) if size > 1 else other_sizes[other] == 1
    return muc, b3, lea


def _best_total(weights: Mapping[Pair, float]) -> float:
    return sum(weights[pair] for pair in best_pairs(weights))


def _pairs(sizes: Iterable[int]) -> int:
    return sum(size * (size - 1) for size in sizes) // 2


def _shared_pairs(overlaps: Mapping[Pair, int]) -> tuple[int, int]:
    """How many pairs of mentions both sides link, and how many both have and keep apart."""
    by_gold: Counter[int] = Counter()
    by_answer: Counter[int] = Counter()
    for (gold, answer), shared in overlaps.items():
        by_gold[gold] += shared
        by_answer[answer] += shared
    links = _pairs(overlaps.values())
    linked_by_either = _pairs(by_gold.values()) + _pairs(by_answer.values()) - links
    return links, _pairs([by_gold.total()]) - linked_by_either


class CorefMeasure(CaseMeasure):
    """All the metrics. As in the reference scorers, a zero denominator gives 0."""

    metrics = METRICS
    width = 4 * len(COUNTED)

    def __init__(self, rules: CorefRules) -> None:
        self.rules = rules
        self.signature = rules.signature

    def count_case(self, case: Case) -> list[float]:
        aligned = align_chains(case.item, case.gold, case.answer, self.rules)
        return count_chains(_numbers(aligned.gold), _numbers(aligned.answer))

    def score(self, totals: Array) -> Mapping[str, Array]:
        counts = totals.reshape(*totals.shape[:-1], len(COUNTED), 4)
        recall = ratio(counts[..., 0], counts[..., 1], 0.0)
        precision = ratio(counts[..., 2], counts[..., 3], 0.0)
        # BLANC averages over the kinds of pair that the gold has.
        present = (counts[..., -2:, 1] > 0).astype(np.float64)
        values = {}
        aspects = {"precision": precision, "recall": recall, "f1": harmonic_mean(precision, recall)}
        for aspect, value in aspects.items():
            for index, family in enumerate(COUNTED[:-2]):
                values[f"{family}_{aspect}"] = value[..., index]
            values[f"blanc_{aspect}"] = ratio((value[..., -2:] * present).sum(-1), present.sum(-1), 0.0)
        values["conll_f1"] = (values["muc_f1"] + values["b3_f1"] + values["ceafe_f1"]) / 3
        return values


def _numbers(chains: list[list[NumberedMention]]) -> Chains:
    return [[number for number, _ in chain] for chain in chains]


SharedMentions = list[tuple[Span, Span]]
"""The mentions that one gold chain and one of the answer's share: the gold's span, then the answer's."""


@dataclass(frozen=True, slots=True)
class ChainDifferences:
    """Where one document's chains depart from the gold's."""

    pieces: list[SharedMentions]
    missed: list[Span]
    extra: list[Span]
    split: list[list[SharedMentions]]
    """For each gold chain that the answer spreads over several, its pieces, the largest first."""
    joined: list[list[SharedMentions]]
    """For each of the answer's chains that draws on several gold chains, its pieces, the largest first."""


def chain_differences(aligned: AlignedChains) -> ChainDifferences:
    in_gold = {number: (index, span) for index, chain in enumerate(aligned.gold) for number, span in chain}
    pieces: defaultdict[Pair, SharedMentions] = defaultdict(list)
    extra, matched = [], set()
    for index, chain in enumerate(aligned.answer):
        for number, span in chain:
            if number in in_gold:
                matched.add(number)
                pieces[in_gold[number][0], index].append((in_gold[number][1], span))
            else:
                extra.append(span)

    def spread_over_several(side: int) -> list[list[SharedMentions]]:
        groups = defaultdict(list)
        for pair, piece in sorted(pieces.items()):
            groups[pair[side]].append(piece)
        return [sorted(group, key=len, reverse=True) for group in groups.values() if len(group) > 1]

    missed = [span for number, (_, span) in in_gold.items() if number not in matched]
    return ChainDifferences(
        list(pieces.values()), missed, extra, spread_over_several(0), spread_over_several(1)
    )
