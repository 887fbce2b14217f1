"""Which chains are offered, and in what order. No widget is involved."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from evalstudio.annotations.chain_edits import Entity, wording
from evalstudio.annotations.dependency_trees import Trees
from evalstudio.annotations.spans import Span

KEYED_CHAINS = 8

_MODIFIER = re.compile(r"[,(]| (?:of|in|on|at|from|with|who|which|that) ")
_REASONS = ("same words", "same head word", "")


class ChainKeys:
    """Which chain each key joins. A chain takes a key only from a singleton or from a smaller chain."""

    def __init__(self, saved: Sequence[Sequence[int]] = ()) -> None:
        slots, by_use = saved or ([0] * KEYED_CHAINS, [])
        self.slots = list(slots)
        """The number of each key's chain, or 0."""
        self._by_use = list(by_use)
        """The same numbers, the longest unused first."""
        self._sizes: dict[int, int] = {}

    @property
    def saved(self) -> list[list[int]]:
        return [list(self.slots), list(self._by_use)] if self._by_use else []

    def follow(self, entities: Iterable[Entity]) -> None:
        """Free the keys of the chains that are gone, and give free keys to the largest that have none."""
        sizes = self._sizes = {entity.number: len(entity.mentions) for entity in entities}
        self.slots = [number if number in sizes else 0 for number in self.slots]
        self._by_use = [number for number in self._by_use if number in sizes]
        if free := self.slots.count(0):
            waiting = sorted(sizes.keys() - self.slots, key=lambda number: (-sizes[number], number))
            for number in sorted(waiting[:free]):
                self.slots[self.slots.index(0)] = number
                self._by_use.insert(0, number)

    def use(self, number: int, insist: bool = False) -> None:
        """Note that a chain was edited. With `insist`, it takes the smallest chain's key even if smaller."""
        if number in self.slots:
            self._by_use.remove(number)
        else:
            smallest = min(self._by_use, key=self._sizes.__getitem__)
            if not insist and self._sizes[smallest] >= max(self._sizes[number], 2):
                return
            self._by_use.remove(smallest)
            self.slots[self.slots.index(smallest)] = number
        self._by_use.append(number)


def head_word(span: Span, text: str, trees: Trees | None) -> str:
    """By the tree where there is one, and otherwise the last word before any modifier."""
    if trees and (nodes := trees.under(span)) and (span.head is not None or trees.parsed):
        return trees.words[trees.head(nodes) if span.head is None else span.head].form.casefold()
    words = re.findall(r"\w{2,}|\w(?!$)|^\w$", _MODIFIER.split(span.text(text).casefold())[0])
    return words[-1] if words else ""


@dataclass(frozen=True, slots=True)
class ChainCandidate:
    entity: Entity
    reason: str
    wordings: tuple[str, ...]
    """Each different way in which the chain is mentioned."""


def likely_chains(
    entities: Iterable[Entity], mention: Span | None, text: str, trees: Trees | None = None
) -> list[ChainCandidate]:
    """Those with the same words first, then those with the same head word, each nearest first."""
    words = wording(mention, text).casefold() if mention else ""
    head = head_word(mention, text, trees) if mention else ""
    ranked = []
    for entity in entities:
        wordings = {wording(span, text): span for span in entity.mentions}
        likeness, distance = 2, -len(entity.mentions)
        if mention:
            folded = [(phrase.casefold(), span) for phrase, span in wordings.items()]
            if any(phrase == words for phrase, _ in folded):
                likeness = 0
            elif head and any(
                head in phrase and head_word(span, text, trees) == head for phrase, span in folded
            ):
                likeness = 1
            # An antecedent usually comes before, so what comes after counts as further away.
            gaps = (mention.start - span.start for span in entity.mentions)
            distance = min(gap if gap >= 0 else -4 * gap for gap in gaps)
        ranked.append(((likeness, distance), ChainCandidate(entity, _REASONS[likeness], tuple(wordings))))
    return [candidate for _, candidate in sorted(ranked, key=lambda entry: entry[0])]


def matching(candidates: Sequence[ChainCandidate], query: str, text: str) -> list[ChainCandidate]:
    """The chains that match, best first: by number, in the name, at the start of a word, anywhere."""
    query = query.strip().casefold()
    groups: list[list[ChainCandidate]] = [[], [], [], []]
    for candidate in candidates:
        entity = candidate.entity
        title = f" {entity.title(text)}".casefold()
        everything = " ".join([title, entity.type, *candidate.wordings]).casefold()
        tests = (
            query == str(entity.number),
            f" {query}" in title,
            f" {query}" in everything,
            query in everything,
        )
        if any(tests):
            groups[tests.index(True)].append(candidate)
    return [candidate for group in groups for candidate in group]
