"""Settling chains once their mentions are settled.

Mentions are taken in the order of the text. Each joins the chain that the annotators, or a remembered
decision, put it in. So two chains that one person joined and another kept apart are one dispute, at the
first mention of the second chain, and the mentions after it follow whatever is decided there.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chains import Chain
from evalstudio.annotations.spans import Span, ordered
from evalstudio.annotations.team.disputes import Place, identity

NEW_CHAIN = "new"


@dataclass(frozen=True, slots=True)
class Attachment:
    """A chain that a mention might join, and who says that it does."""

    earlier: tuple[Span, ...]
    """The chain's mentions so far; none for a new chain."""
    supporters: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Link:
    """A mention that the annotators put in different chains."""

    mention: Span
    options: tuple[Attachment, ...]
    """The best supported first, and a new chain last."""
    chosen: int | None
    """The index of the option decided on."""

    @property
    def decided(self) -> bool:
        return self.chosen is not None

    @property
    def start(self) -> int:
        return self.mention.start

    @property
    def end(self) -> int:
        return self.mention.end


@dataclass(frozen=True, slots=True)
class Linking:
    spans: tuple[Span, ...]
    chains: tuple[Chain, ...]
    links: tuple[Link, ...]


def mention_name(span: Span) -> str:
    """How a remembered decision refers to a mention: `12-15`."""
    pieces, _, _, nodes = identity(span)
    return "+".join(f"{start}-{end}" for start, end in pieces) + "".join(f"@{node}" for node in nodes)


def link_mentions(
    answers: Mapping[str, Answer],
    places: Sequence[Place],
    mentions: Sequence[Span],
    decisions: Mapping[str, str],
    *,
    by_majority: bool = False,
) -> Linking:
    """Chain the gold's mentions. A mention in dispute starts a chain of its own until it is decided.

    `decisions` maps a mention's name to that of an earlier mention in its chain, or to `NEW_CHAIN`.
    """
    opinions = _opinions(answers, places)
    chains: list[list[Span]] = []
    chain_of: dict[str, int] = {}
    # The gold chains that each annotator's chain has reached so far, and who marked anything in each.
    reached: defaultdict[tuple[str, int], set[int]] = defaultdict(set)
    witnesses: defaultdict[int | None, set[str]] = defaultdict(set)
    links = []
    for mention in sorted(mentions, key=lambda span: (span.start, -span.end, span.fragments, span.words)):
        name = mention_name(mention)
        votes = opinions.get(name, {})
        backers: defaultdict[int | None, list[str]] = defaultdict(list)
        for voter, theirs in votes.items():
            for candidate in sorted(reached[voter, theirs]):
                backers[candidate].append(voter)
        # Someone who marked nothing in a chain has no view on whether this mention belongs to it.
        against = {c: len(witnesses[c] & votes.keys()) - len(backers[c]) for c in backers}
        agreed = [c for c in backers if not against[c]] if backers else [None]
        favoured = [c for c in backers if len(backers[c]) > against[c]]
        if all(len(backers[c]) < against[c] for c in backers):
            favoured = [None]

        decision = decisions.get(name, "")
        decided = decision == NEW_CHAIN or decision in chain_of
        target = chain_of.get(decision) if decided else agreed[0] if len(agreed) == 1 else None
        if len(agreed) != 1 or target != agreed[0]:
            if by_majority and not decided and len(favoured) == 1:
                target, decided = favoured[0], True
            backers[None] = [voter for voter, theirs in votes.items() if not reached[voter, theirs]]
            backers.setdefault(target, [])
            order = sorted(backers, key=lambda c: (c is None, -len(backers[c])))
            options = [
                Attachment(() if c is None else tuple(chains[c]), tuple(sorted(backers[c]))) for c in order
            ]
            links.append(Link(mention, tuple(options), order.index(target) if decided else None))

        if target is None:
            target = len(chains)
            chains.append([])
        chains[target].append(replace(mention, chain=target + 1))
        chain_of[name] = target
        witnesses[target].update(votes)
        for voter, theirs in votes.items():
            reached[voter, theirs].add(target)
    spans = ordered(span for chain in chains for span in chain)
    return Linking(spans, _describe(answers, reached, len(chains)), tuple(links))


def _opinions(answers: Mapping[str, Answer], places: Sequence[Place]) -> dict[str, dict[str, int]]:
    """For each gold mention, the chain in which each annotator put their own version of it."""
    numbers = {
        name: {identity(span): span.chain or 0 for span in reversed(answer.spans)}
        for name, answer in answers.items()
    }
    return {
        mention_name(place.chosen): {
            name: numbers[name][identity(version.span)]
            for version in place.versions
            for name in version.supporters
        }
        for place in places
        if place.chosen
    }


def _describe(
    answers: Mapping[str, Answer], reached: Mapping[tuple[str, int], set[int]], count: int
) -> tuple[Chain, ...]:
    """Give each gold chain the name, type and antecedents that its annotators most often gave."""
    described: list[list[Chain]] = [[] for _ in range(count)]
    for name, answer in answers.items():
        first = {c.number: min(found) for c in answer.chains if (found := reached.get((name, c.number)))}
        for chain in answer.chains:
            if chain.number in first:
                parts = {first[number] for number in chain.antecedents if number in first}
                parts.discard(first[chain.number])
                antecedents = tuple(sorted(part + 1 for part in parts)) if len(parts) > 1 else ()
                described[first[chain.number]].append(replace(chain, antecedents=antecedents))
    return tuple(
        Chain(
            number,
            name=_commonest([chain.name for chain in views]),
            type=_commonest([chain.type for chain in views]),
            antecedents=Counter(chain.antecedents for chain in views).most_common(1)[0][0] if views else (),
        )
        for number, views in enumerate(described, 1)
    )


def _commonest(names: Sequence[str]) -> str:
    return max(filter(None, names), key=names.count, default="")
