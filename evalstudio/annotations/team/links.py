"""Putting the gold's mentions into chains.

Mentions are taken in the order of the text. Each joins the chain that the annotators, or a remembered
decision, put it in. So two chains that one person joined and another kept apart are one dispute, at the
first mention of the second chain, and the mentions after it follow whatever is decided there.

Someone who did not mark a mention has no vote on its links.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, TypeVar

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chains import CHAINS, Chain
from evalstudio.annotations.decisions import DECISIONS, Decision
from evalstudio.annotations.edits import tidied, unused_ids
from evalstudio.annotations.kind import Kind
from evalstudio.annotations.link_decisions import LINK_DECISIONS, LinkDecision
from evalstudio.annotations.spans import SPANS, Span
from evalstudio.annotations.team.disputes import Dispute
from evalstudio.core.bulk import quick_replace

_Row = TypeVar("_Row", Span, Decision)


@dataclass(frozen=True, slots=True)
class ChainOption:
    """A chain that a mention might join, and who says that it does."""

    earlier: tuple[Span, ...]
    """The chain's mentions so far; none for a new chain."""
    supporters: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class LinkDispute:
    """A mention that the annotators put in different chains."""

    kind: ClassVar[Kind[Chain]] = CHAINS
    mention: Span
    options: tuple[ChainOption, ...]
    """The best supported first, and a new chain last."""
    chosen: int | None
    """The index of the option decided on."""

    @property
    def decided(self) -> bool:
        return self.chosen is not None

    def decision(self, antecedent: Span | None, adjudicator: str) -> LinkDecision:
        """For the chain of any earlier mention, or with None for a new chain."""
        target = antecedent.id if antecedent else None
        chosen = (
            o for o in self.options if (target in (s.id for s in o.earlier) if target else not o.earlier)
        )
        supporters = tuple(name for option in chosen for name in option.supporters)
        return LinkDecision(self.mention.id, target, supporters, "" if supporters else adjudicator)


def with_link_decisions(gold: Answer, decisions: Iterable[LinkDecision]) -> Answer:
    return LINK_DECISIONS.put(gold, {d.mention: d for d in (*gold.link_decisions, *decisions)}.values())


def on_same_words(answers: Mapping[str, Answer], gold: Answer) -> tuple[dict[str, Answer], Answer]:
    """The gold takes the first treebank rows that anyone has. Mentions lose their indices into any others."""
    words = next((answer.words for answer in (gold, *answers.values()) if answer.words), ())
    extents, aligned = [(word.start, word.end) for word in words], dict(answers)
    for name, answer in answers.items():
        if answer.words and [(word.start, word.end) for word in answer.words] != extents:
            aligned[name] = SPANS.put(answer, (replace(span, words=(), head=None) for span in answer.spans))
    return aligned, replace(gold, words=words) if words else gold


def link_mentions(
    answers: Mapping[str, Answer], gold: Answer, disputes: Sequence[Dispute], adjudicator: str, majority: bool
) -> tuple[Answer, list[LinkDispute], dict[str, dict[int, int]]]:
    """The gold with its mentions chained, the disputes, and the gold's id for each annotator's chains.

    A mention in dispute starts a chain of its own until it is decided.
    """
    mentions = [span for span in gold.spans if span.chain is not None]
    mentions.sort(key=lambda span: (span.start, -span.end, span.fragments, span.words))
    gold = with_link_decisions(gold, _edits_by_hand(gold, mentions, adjudicator))
    antecedents = {decision.mention: decision.antecedent for decision in gold.link_decisions}
    # For each gold mention, the chain in which each annotator put their own version of it.
    opinions = {
        d.chosen.id: {name: dict(reversed(o.votes))[name].chain for o in d.options for name in o.supporters}
        for d in disputes
        if d.chosen and d.kind is SPANS
    }
    chains: list[list[Span]] = []
    chain_of: dict[int | None, int | None] = {None: None}
    # The gold chains that each annotator's chain has reached so far, and who marked anything in each.
    reached: defaultdict[tuple[str, int], set[int]] = defaultdict(set)
    markers: defaultdict[int | None, set[str]] = defaultdict(set)
    first_reached: dict[str, dict[int, int]] = {name: {} for name in answers}
    links, by_majority = [], []
    for mention in mentions:
        votes = {voter: n for voter, n in opinions.get(mention.id, {}).items() if n is not None}
        supporters: defaultdict[int | None, list[str]] = defaultdict(list)
        for voter, theirs in votes.items():
            for candidate in sorted(reached[voter, theirs]):
                supporters[candidate].append(voter)
        # Someone who marked nothing in a chain has no view on whether this mention belongs to it.
        against = {c: len(markers[c].intersection(votes)) - len(supporters[c]) for c in supporters}
        agreed = [c for c in supporters if not against[c]] if supporters else [None]

        decided = mention.id in antecedents and antecedents[mention.id] in chain_of
        target = chain_of[antecedents[mention.id]] if decided else agreed[0] if len(agreed) == 1 else None
        if len(agreed) != 1 or target != agreed[0]:
            favoured = [c for c in supporters if len(supporters[c]) > against[c]]
            if all(len(supporters[c]) < against[c] for c in supporters):
                favoured = [None]
            if outvoted := majority and not decided and len(favoured) == 1:
                target = favoured[0]
            supporters[None] = [voter for voter, theirs in votes.items() if not reached[voter, theirs]]
            supporters.setdefault(target, [])
            order = sorted(supporters, key=lambda c: (c is None, -len(supporters[c])))
            options = [
                ChainOption(() if c is None else tuple(chains[c]), tuple(sorted(supporters[c])))
                for c in order
            ]
            link = LinkDispute(mention, tuple(options), order.index(target) if decided or outvoted else None)
            links.append(link)
            if outvoted:
                by_majority.append(link.decision(None if target is None else chains[target][-1], adjudicator))

        if target is None:
            target = len(chains)
            chains.append([])
        chains[target].append(mention)
        chain_of[mention.id] = target
        markers[target].update(votes)
        for voter, theirs in votes.items():
            reached[voter, theirs].add(target)
            first_reached[voter].setdefault(theirs, target)
    gold = _with_chains(
        with_link_decisions(gold, by_majority), chains, _annotators_chains(answers, first_reached)
    )
    gold_ids = {
        name: {c.id: gold.chains[first[c.number]].id for c in answers[name].chains if c.number in first}
        for name, first in first_reached.items()
    }
    return gold, links, gold_ids


def _edits_by_hand(gold: Answer, mentions: Sequence[Span], adjudicator: str) -> list[LinkDecision]:
    """Decisions that preserve the chains whose mentions have been changed outside adjudication."""
    left_in = {decision.subject: decision.chain for decision in gold.decisions}
    now, before = defaultdict(list), defaultdict(list)
    # Chain 0 holds the mentions that have only just been accepted.
    for span in (span for span in mentions if span.chain):
        now[span.chain].append(span.id)
        if left_in.get(span.id):
            before[left_in[span.id]].append(span.id)
    decisions = []
    for chain in now.values():
        if chain != (was := before[left_in.get(chain[0])]):
            links = list(zip(chain, [None, *chain], strict=False))
            # A mention that started its chain before, perhaps while in dispute, has not been decided on.
            decisions += [LinkDecision(*link, (), adjudicator) for link in links[was[:1] == chain[:1] :]]
    return decisions


def _annotators_chains(
    answers: Mapping[str, Answer], first_reached: Mapping[str, Mapping[int, int]]
) -> defaultdict[int, list[Chain]]:
    """By the index of each gold chain, the annotators' chains that begin in it, with the gold's numbers."""
    versions = defaultdict(list)
    for name, first in first_reached.items():
        for chain in (chain for chain in answers[name].chains if chain.number in first):
            parts = {first[number] for number in chain.antecedents if number in first} - {first[chain.number]}
            antecedents = tuple(sorted(part + 1 for part in parts)) if len(parts) > 1 else ()
            versions[first[chain.number]].append(replace(chain, antecedents=antecedents))
    return versions


def _with_chains(
    gold: Answer, chains: Sequence[Sequence[Span]], versions: Mapping[int, list[Chain]]
) -> Answer:
    """Each chain keeps its id, and gets the name, type and antecedents that were most often given."""
    old_ids, fresh = {chain.number: chain.id for chain in gold.chains}, unused_ids(gold)
    described, numbers = [], dict[int, int]()
    for index, mentions in enumerate(chains):
        numbers.update((mention.id, index + 1) for mention in mentions)
        kept = next((old_ids.pop(span.chain) for span in mentions if span.chain in old_ids), None)
        parts = Counter(chain.antecedents for chain in versions[index]).most_common(1)
        name, type_ = (_commonest([getattr(c, part) for c in versions[index]]) for part in ("name", "type"))
        described.append(Chain(index + 1, name, type_, "", parts[0][0] if parts else (), kept or next(fresh)))
    unrecorded = numbers.keys() - {decision.subject for decision in gold.decisions}
    decisions = (*gold.decisions, *map(Decision, unrecorded))
    gold = DECISIONS.put(gold, (_in_chain(d, numbers.get(d.subject)) for d in decisions))
    gold = SPANS.put(gold, (_in_chain(span, numbers.get(span.id)) for span in gold.spans))
    return tidied(CHAINS.put(gold, described))


def _in_chain(row: _Row, number: int | None) -> _Row:
    return row if row.chain == number else quick_replace(row, chain=number)


def _commonest(names: Sequence[str]) -> str:
    return max(filter(None, names), key=names.count, default="")
