"""Which of an answer's mentions stands for which of the gold's."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chain_edits import tidy_pieces
from evalstudio.annotations.dependency_trees import Trees
from evalstudio.annotations.spans import Span
from evalstudio.annotations.words import Word
from evalstudio.core.items import Extent, Item
from evalstudio.core.text.tokens import tokenize
from evalstudio.metrics.assignment import Pair, best_pairs

_Place = tuple[int, int]
"""A word as any layer would name it: its offset, and its rank among the words at that offset."""
_Shape = tuple[tuple[Extent, ...], tuple[_Place, ...]]
"""A mention's characters, and those of its words that characters cannot tell apart."""
_Identity = tuple[_Shape, _Place | None]

_EMPTY_RANK = -1000
_LARGEST_MATRIX = 4_000_000


@dataclass(frozen=True, slots=True)
class Rules:
    """How chains are compared. The defaults are the CoNLL scorer's."""

    scorer: str = "conll"
    """`conll` or `corefud`, which differ over a mention that stands in two chains."""
    match: str = "exact"
    """`exact`, `partial` or `head`."""
    singletons: bool = True
    heads: str = "tree"
    """Where a head that is not given comes from: `tree` or `first`."""
    zeros: str = "dependency"
    """What zero mentions are aligned by: `dependency` or `position`."""

    @property
    def signature(self) -> str:
        return (
            f"scorer:{self.scorer}|match:{self.match}|singletons:{'yes' if self.singletons else 'no'}"
            f"|heads:{self.heads}|zeros:{self.zeros}"
        )


Entry = tuple[int, Span]
"""A mention in a chain. Mentions that stand for each other, in either layer, have the same number."""


@dataclass(frozen=True, slots=True)
class AlignedChains:
    """The chains that count, in the order of their first mentions."""

    gold: list[list[Entry]]
    answer: list[list[Entry]]


class _Side:
    """One layer's mentions. A layer without a treebank of its own is read against the other's."""

    def __init__(self, item: Item, answer: Answer, other: Answer, rules: Rules) -> None:
        self.item, self.answer, self.rules = item, answer, rules
        self._borrowed = other.words
        self.trees = Trees(answer.words or other.words) if answer.words or other.words else None
        self.chains: list[dict[_Identity, Span]] = []
        self.heads: dict[_Shape, _Place] = {}

    @cached_property
    def _places(self) -> dict[int, _Place]:
        assert self.trees
        places, last = {}, (-1, 0)
        for node in self.trees.nodes:
            word = self.trees.words[node]
            if word.is_empty:
                places[node] = (word.start, _EMPTY_RANK + int(word.number.partition(".")[2]))
            else:
                places[node] = last = (word.start, last[1] + 1 if word.start == last[0] else 0)
        return places

    @cached_property
    def _hidden(self) -> set[_Place]:
        shared = {start for start, rank in self._places.values() if rank > 0}
        return {place for place in self._places.values() if place[1] or place[0] in shared}

    @cached_property
    def _tokens(self) -> tuple[list[int], list[int]]:
        tokens = self.item.tokens or tokenize(self.item.text)
        return [start for start, _ in tokens], [end for _, end in tokens]

    @cached_property
    def _parse(self) -> tuple[Trees, bool] | None:
        """The trees to find heads in, and whether this layer's word indices point into them."""
        if self.trees and self.trees.parsed:
            return self.trees, True
        other = Trees(self._borrowed)
        return (other, False) if other.parsed else None

    def places(self, span: Span) -> list[_Place]:
        if self.trees:
            found = [self._places[node] for node in self.trees.under(span)]
        else:
            starts, ends = self._tokens
            found = [
                (offset, 0)
                for start, end in span.pieces
                for offset in starts[bisect_right(ends, start) : bisect_left(starts, end)]
            ]
        return found or [(span.start, 0)]

    def shape(self, span: Span) -> _Shape:
        pieces = tidy_pieces(self.item.text, span.pieces)
        if self.trees and self._hidden:
            return pieces, tuple(place for place in self.places(span) if place in self._hidden)
        return pieces, ()

    def given_heads(self) -> dict[_Shape, _Place]:
        return {self.shape(s): self._places[s.head] for s in self.answer.spans if s.head is not None}

    def head(self, span: Span) -> _Place:
        if span.head is not None:
            return self._places[span.head]
        if self.rules.heads == "tree":
            if known := self.heads.get(self.shape(span)):
                return known
            if self._parse:
                trees, own = self._parse
                if nodes := trees.under(
                    span if own else Span(span.start, span.end, fragments=span.fragments)
                ):
                    node = trees.head(nodes)
                    return self._places[node] if own else (trees.words[node].start, 0)
        return self.places(span)[0]

    def zero(self, span: Span) -> Word | None:
        """The empty node that heads a zero mention."""
        words = self.answer.words
        if span.head is not None:
            return words[span.head] if words[span.head].is_empty else None
        if span.words and all(words[node].is_empty for node in span.words):
            return words[span.words[0]]
        return None

    def gather(self) -> dict[_Identity, Span]:
        """Group the mentions that count into chains, and return each of them once."""
        chains: defaultdict[int | _Identity, dict[_Identity, Span]] = defaultdict(dict)
        by_head = self.rules.match == "head"
        for span in self.answer.spans:
            identity = (self.shape(span), self.head(span) if by_head else None)
            chains[identity if span.chain is None else span.chain].setdefault(identity, span)
        self.chains = [chain for chain in chains.values() if self.rules.singletons or len(chain) > 1]
        return {identity: span for chain in self.chains for identity, span in chain.items()}

    def in_order(self, mentions: dict[_Identity, Span]) -> list[tuple[_Identity, Span, list[_Place]]]:
        placed = [(identity, span, self.places(span)) for identity, span in mentions.items()]
        return sorted(placed, key=lambda entry: (entry[2][0], entry[2][-1], len(entry[2])))


def align_chains(item: Item, gold: Answer, answer: Answer, rules: Rules) -> AlignedChains:
    """Pair mentions one to one: zero mentions, then identical ones, then the best of the rest."""
    key, response = _Side(item, gold, answer, rules), _Side(item, answer, gold, rules)
    if rules.match != "exact":
        key.heads, response.heads = response.given_heads(), key.given_heads()
    keys, responses = key.gather(), response.gather()
    numbers = {identity: number for number, identity in enumerate(keys)}
    twins: dict[_Identity, int] = {}

    def settle(pairs: list[tuple[_Identity, _Identity]]) -> None:
        for ours, theirs in pairs:
            twins[theirs] = numbers[ours]
            del keys[ours], responses[theirs]

    if rules.zeros == "dependency" and gold.words and answer.words:
        settle(_pair_zeros(key, keys, response, responses))
    settle([(identity, identity) for identity in responses if identity in keys])
    if rules.match != "exact" and keys and responses:
        settle(_pair_by_overlap(key, keys, response, responses))
    twins.update((identity, number) for number, identity in enumerate(responses, len(numbers)))

    gold_chains = [[(numbers[identity], span) for identity, span in c.items()] for c in key.chains]
    chains = [[(twins[identity], span) for identity, span in c.items()] for c in response.chains]
    if rules.scorer == "conll" and sum(map(len, [*gold_chains, *chains])) > len(numbers) + len(twins):
        gold_chains, chains = _first_only(gold_chains, len(numbers)), _first_only(chains, len(numbers))
    return AlignedChains(gold_chains, chains)


def _first_only(chains: list[list[Entry]], gold_mentions: int) -> list[list[Entry]]:
    """Leave each of the gold's mentions in the first chain that has it."""
    seen: set[int] = set()
    kept = []
    for chain in chains:
        if entries := [entry for entry in chain if entry[0] >= gold_mentions or entry[0] not in seen]:
            seen.update(number for number, _ in entries)
            kept.append(entries)
    return kept


def _pair_zeros(
    key: _Side, keys: dict[_Identity, Span], response: _Side, responses: dict[_Identity, Span]
) -> list[tuple[_Identity, _Identity]]:
    def zeros(side: _Side, mentions: dict[_Identity, Span]) -> list[tuple[_Identity, Word]]:
        ordered = side.in_order({identity: span for identity, span in mentions.items() if side.zero(span)})
        return [(identity, node) for identity, span, _ in ordered if (node := side.zero(span))]

    ours, theirs = zeros(key, keys), zeros(response, responses)
    in_sentence = defaultdict(list)
    for column, (_, node) in enumerate(theirs):
        in_sentence[node.sentence].append(column)
    weights = {
        (row, column): weight
        for row, (_, node) in enumerate(ours)
        for column in in_sentence[node.sentence]
        if (weight := _dependency_likeness(node.deps, theirs[column][1].deps))
    }
    return [(ours[row][0], theirs[column][0]) for row, column in _assign(weights, len(ours), len(theirs))]


def _dependency_likeness(first: str, second: str) -> float:
    def f_score(ours: set[str], theirs: set[str]) -> float:
        return 2 * len(ours & theirs) / (len(ours) + len(theirs))

    if "_" in (first, second):
        return 0.0
    arcs = [set(deps.split("|")) for deps in (first, second)]
    parents = [{arc.partition(":")[0] for arc in side} for side in arcs]
    return 10 * f_score(*arcs) + f_score(*parents)


def _pair_by_overlap(
    key: _Side, keys: dict[_Identity, Span], response: _Side, responses: dict[_Identity, Span]
) -> list[tuple[_Identity, _Identity]]:
    by_head = key.rules.match == "head"
    ours, theirs = key.in_order(keys), response.in_order(responses)
    candidates = defaultdict(list)
    for column, (_, span, places) in enumerate(theirs):
        for place in [response.head(span)] if by_head else places:
            candidates[place].append(column)
    weights = {}
    for row, (_, span, places) in enumerate(ours):
        inside = set(places)
        for column in candidates.get(key.head(span), ()):
            other: Sequence[_Place] = theirs[column][2]
            if (by_head or inside.issuperset(other)) and (shared := inside.intersection(other)):
                weights[row, column] = len(shared) / len(inside)
    return [(ours[row][0], theirs[column][0]) for row, column in _assign(weights, len(ours), len(theirs))]


def _assign(weights: dict[Pair, float], rows: int, columns: int) -> list[Pair]:
    if len({row for row, _ in weights}) == len({column for _, column in weights}) == len(weights):
        return list(weights)
    if rows * columns > _LARGEST_MATRIX:
        return best_pairs(weights)
    # Equally good pairings can score differently. The CorefUD scorer takes whichever SciPy finds in this
    # same matrix, so that only SciPy gives its figures.
    from scipy.optimize import linear_sum_assignment

    matrix = np.zeros((rows, columns))
    for pair, weight in weights.items():
        matrix[pair] = weight
    chosen = zip(*(side.tolist() for side in linear_sum_assignment(-matrix)), strict=True)
    return [pair for pair in chosen if pair in weights]
