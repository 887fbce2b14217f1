"""Settling one item's gold from several annotators' answers. Every decision returns a new gold answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.spans import Span, ordered
from evalstudio.annotations.team.disputes import Identity, Place, Version, identity, places, rival_versions
from evalstudio.annotations.team.links import NEW_CHAIN, Link, Linking, link_mentions, mention_name
from evalstudio.annotations.team.record import CHAINS, CHANGED, LINK, MAJORITY, SOURCE, changed_by, grouping
from evalstudio.annotations.words import Word

Dispute = Place | Link


@dataclass(frozen=True)
class Adjudication:
    """One item: the annotators' finished answers by name, and the gold so far."""

    answers: Mapping[str, Answer]
    gold: Answer
    adjudicator: str = "adjudicator"

    @cached_property
    def has_chains(self) -> bool:
        return any(span.chain is not None for answer in self.answers.values() for span in answer.spans)

    @cached_property
    def places(self) -> list[Place]:
        return places(self._rivals, self.answers, self.gold)

    @cached_property
    def _rivals(self) -> list[tuple[Version, ...]]:
        return rival_versions(self.answers)

    def after(self, gold: Answer) -> "Adjudication":
        """The same item after a decision. The annotators' answers are not compared again."""
        later = replace(self, gold=gold)
        vars(later)["_rivals"] = self._rivals
        return later

    @cached_property
    def disputes(self) -> list[Dispute]:
        """The spans that not everyone marked, then, once those are decided, the links in dispute."""
        spans = [
            place
            for place in self.places
            if not (place.unanimous and place.decided and _is_version(place, place.chosen))
            # What all agree on is accepted with the first decision, unless it has been turned down.
            and not (place.unanimous and self._untouched(place))
        ]
        if self.has_chains and all(place.decided for place in spans):
            return [*spans, *self.after(self.agreed)._linking().links]
        return [*spans]

    @cached_property
    def agreed(self) -> Answer:
        """The gold as it will be once what all agree on has been accepted."""
        pending = any(place.unanimous and self._untouched(place) for place in self.places)
        # After an annotator's change, links that all now agree on may differ from the gold's.
        pending = pending or bool(changed_by(self.gold))
        return self.accept_agreed() if pending and not self.gold.done else self.gold

    @property
    def open(self) -> list[Dispute]:
        return [] if self.gold.done else [dispute for dispute in self.disputes if not dispute.decided]

    def accept_agreed(self, *, by_majority: bool = False) -> Answer:
        """Accept what all, or more than half, agree on. Earlier decisions stand."""
        return self._settled(self.gold, by_majority=by_majority)

    def take(self, dispute: Dispute, option: int) -> Answer:
        """Decide for one version of a span, or one chain for a mention."""
        if isinstance(dispute, Link):
            earlier = dispute.options[option].earlier
            return self.attach(dispute, earlier[-1] if earlier else None)
        return self._settled(_decide(self.gold, [(dispute, self._credited(dispute, option))]))

    def reject(self, dispute: Dispute) -> Answer:
        """Decide that there is no span here, or that the mention starts a new chain."""
        if isinstance(dispute, Link):
            return self.attach(dispute, None)
        return self._settled(_decide(self.gold, [(dispute, None)]))

    def edit(self, place: Place, span: Span) -> Answer:
        """Decide for a span of the adjudicator's own."""
        span = replace(span, chain=0 if self.has_chains else None)
        for option, version in enumerate(place.versions):
            if identity(version.span) == identity(span):
                return self.take(place, option)
        own = replace(span, origin=f"edited by {self.adjudicator}", words=(), head=None)
        return self._settled(_decide(self.gold, [(place, own)]))

    def attach(self, link: Link, antecedent: Span | None) -> Answer:
        """Put a mention in the chain of any earlier mention, or with None in a new chain."""
        gold = self._with_own_links_kept()
        return self._settled(replace(gold, meta={**gold.meta, **self._record(link, antecedent)}))

    def _record(self, link: Link, antecedent: Span | None) -> dict[str, str]:
        target = mention_name(antecedent) if antecedent else NEW_CHAIN
        supporters = [
            name
            for option in link.options
            if target in ([mention_name(span) for span in option.earlier] or [NEW_CHAIN])
            for name in option.supporters
        ]
        return {
            LINK + mention_name(link.mention): f"{target} from {', '.join(supporters) or self.adjudicator}"
        }

    def _credited(self, place: Place, option: int) -> Span:
        version = place.versions[option]
        span = replace(version.span, origin=", ".join(version.supporters) or f"kept by {self.adjudicator}")
        if (
            span.words
            and version.supporters
            and all(self.answers[name].words != self._words for name in version.supporters)
        ):
            return replace(span, words=(), head=None)
        return span

    @cached_property
    def _words(self) -> tuple[Word, ...]:
        return next((answer.words for answer in (self.gold, *self.answers.values()) if answer.words), ())

    @cached_property
    def _rejected(self) -> set[Identity]:
        return set(map(identity, self.gold.rejected))

    def _untouched(self, place: Place) -> bool:
        return place.chosen is None and identity(place.versions[0].span) not in self._rejected

    def _with_agreed_spans(self, *, by_majority: bool) -> Answer:
        agreed = [
            (place, self._credited(place, 0))
            for place in self.places
            if (place.unanimous or (by_majority and place.has_majority)) and self._untouched(place)
        ]
        return _decide(self._with_own_links_kept(), agreed)

    def _with_own_links_kept(self) -> Answer:
        """Chains that were edited outside adjudication count as decisions."""
        gold = self.gold
        if not self.has_chains or gold.meta.get(CHAINS) in (grouping(gold), ""):
            return gold
        meta = {**gold.meta, CHAINS: ""}
        last: dict[int | None, str] = {}
        for span in gold.spans:
            meta[LINK + mention_name(span)] = f"{last.get(span.chain, NEW_CHAIN)} from {self.adjudicator}"
            last[span.chain] = mention_name(span)
        return replace(gold, meta=meta)

    def _linking(self, *, by_majority: bool = False) -> Linking:
        decisions = {
            key.removeprefix(LINK): value.partition(" ")[0]
            for key, value in self.gold.meta.items()
            if key.startswith(LINK)
        }
        return link_mentions(self.answers, self.places, self.gold.spans, decisions, by_majority=by_majority)

    def _settled(self, gold: Answer, *, by_majority: bool = False) -> Answer:
        """Fill in what follows from the decisions, and mark the item done if nothing is left open."""
        # Edits made outside adjudication show only against the gold as it was before this decision.
        gold = replace(gold, meta={**self._with_own_links_kept().meta, **gold.meta, CHAINS: ""})
        gold = self.after(gold)._with_agreed_spans(by_majority=by_majority)
        after = self.after(gold)
        finished = all(place.decided for place in after.places)
        meta = {key: value for key, value in gold.meta.items() if not key.startswith((CHANGED, CHAINS))}
        if self.has_chains:
            by_majority = bool(meta.pop(MAJORITY, "")) or by_majority
            if by_majority and not finished:
                meta[MAJORITY] = "yes"
            linking = after._linking(by_majority=by_majority and finished)
            for link in linking.links:
                if link.chosen is not None:
                    earlier = link.options[link.chosen].earlier
                    meta = self._record(link, earlier[-1] if earlier else None) | meta
            finished = finished and all(link.decided for link in linking.links)
            gold = replace(gold, spans=linking.spans, chains=linking.chains)
            meta[CHAINS] = grouping(gold)
        meta |= {SOURCE + name: "yes" for name in self.answers}
        status = Status.DONE if finished else Status.IN_PROGRESS
        return replace(gold, status=status, words=self._words, meta=meta)


def _is_version(place: Place, span: Span | None) -> bool:
    return span is not None and any(identity(span) == identity(version.span) for version in place.versions)


def _decide(gold: Answer, decisions: Sequence[tuple[Place, Span | None]]) -> Answer:
    """The gold with a span, or none, at each place, and the other versions there rejected."""
    if not decisions:
        return gold
    stale: set[Identity] = set()
    accepted: dict[Identity, Span] = {}
    refused: list[Span] = []
    for place, span in decisions:
        stale.update(identity(version.span) for version in place.versions)
        if place.chosen:
            stale.add(identity(place.chosen))
        if span:
            accepted[identity(span)] = span
        refused += [replace(version.span, origin=", ".join(version.supporters)) for version in place.versions]
    stale.update(accepted)
    spans = [span for span in gold.spans if identity(span) not in stale]
    rejected = [span for span in gold.rejected if identity(span) not in stale]
    rejected += [span for span in refused if identity(span) not in accepted]
    return replace(gold, spans=ordered([*spans, *accepted.values()]), rejected=ordered(rejected))
