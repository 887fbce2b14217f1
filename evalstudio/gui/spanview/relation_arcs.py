"""An answer's relations as arcs, and how another layer's differ. No widget is involved."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.relations import Relation
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Label
from evalstudio.core.scores import MATCH
from evalstudio.core.sequences import difference
from evalstudio.gui.spanview.arcs import Arc, ArcEnd
from evalstudio.gui.spanview.marks import Colour, Style
from evalstudio.metrics import relations as scoring
from evalstudio.metrics.relations import JoinedSpans, compare_relations, in_text_order, joined_spans

_SIGNS: dict[str, tuple[str, Colour]] = {
    scoring.MISSED_RELATION: ("− missed", "bad"),
    scoring.SPURIOUS_RELATION: ("+ spurious", "bad"),
    scoring.WRONG_DIRECTION: ("≠ wrong direction", "warning"),
    scoring.WRONG_RELATION_LABEL: ("≠ wrong label", "warning"),
}


class ProposedRelation(NamedTuple):
    """The payload of another layer's arc."""

    theirs: JoinedSpans
    rival: Relation | None = None
    """The edited layer's relation between the same spans, which gives way if this one is accepted."""


class OtherRelations(NamedTuple):
    """A layer to compare with."""

    name: str
    answer: Answer
    is_gold: bool
    judged: bool
    """False shows its relations without verdicts."""


class RelationArcs:
    """Keeps the arcs that it has made, so that an edit costs only as much as the relations that it touches.

    Relations are compared only with those that join the same two places, so they are kept by that pair.
    """

    def __init__(self, labels: Sequence[Label] = ()) -> None:
        self.labels = {label.name: label for label in labels}
        self.colours: dict[str, Colour] = {label.name: label.colour or n for n, label in enumerate(labels)}
        self.undirected = {label.name for label in labels if not label.directed}
        self._arcs: dict[Hashable, list[Arc]] = {}
        self.differing: set[Arc] = set()
        """The arcs on which the two layers differ."""
        self._begin("", None)

    def __iter__(self) -> Iterator[Arc]:
        return chain.from_iterable(self._arcs.values())

    def _begin(self, text: str, other: OtherRelations | None) -> None:
        self._text, self._other, self._answer = text, other, NO_ANSWER
        self._spans: dict[int, Span] = {}
        self._joined: dict[int, JoinedSpans] = {}
        """By the relation's id."""
        self._at_span: defaultdict[int, dict[int, Relation]] = defaultdict(dict)
        """By a span's id, the relations that start or end there, by their own."""
        self._own: defaultdict[Hashable, list[JoinedSpans]] = defaultdict(list)
        self._theirs: defaultdict[Hashable, list[JoinedSpans]] = defaultdict(list)
        for joined in joined_spans(other.answer, text, self.undirected) if other else ():
            self._theirs[joined.either_way()].append(joined)
        self._outdated = {*self._theirs, *self._arcs}

    def follow(
        self, answer: Answer, text: str, other: OtherRelations | None = None
    ) -> tuple[list[Arc], list[Arc]]:
        """Bring the arcs up to date. Returns those that were added and those that were removed."""
        has_any = answer.relations or (other and other.answer.relations)
        if not has_any or (text, other) != (self._text, self._other):
            self._begin(text, other)
        self._other = other  # If it was read again it is only equal, which is slow to find out.
        if has_any:
            self._join_changed(answer)
        added: list[Arc] = []
        removed: list[Arc] = []
        while self._outdated:
            pair = self._outdated.pop()
            removed += self._arcs.pop(pair, ())
            if arcs := list(self._arcs_between(pair)):
                self._arcs[pair] = arcs
                added += arcs
        self.differing.difference_update(removed)
        return added, removed

    def _join_changed(self, answer: Answer) -> None:
        """Find the spans of the relations that are new, or one of whose spans has changed."""
        before, self._answer = self._answer, answer
        went, came = difference(before.spans, answer.spans)
        self._spans.update((span.id, span) for span in came)
        moved = {span.id for span in went}
        if retyped := {each.number for side in difference(before.chains, answer.chains) for each in side}:
            moved |= {span.id for span in answer.spans if span.chain in retyped}
        dropped, added = difference(before.relations, answer.relations)
        for relation in dropped:
            self._forget(relation)
        rejoined = {each.id: each for span in moved for each in self._at_span.get(span, {}).values()}
        for relation in rejoined.values():
            self._forget(relation)
        relations = (*added, *rejoined.values())
        ends = tuple(self._spans[end] for each in relations for end in (each.source, each.target))
        part = Answer(spans=ends, chains=answer.chains, relations=relations)
        for joined in joined_spans(part, self._text, self.undirected):
            relation, pair = joined.relation, joined.either_way()
            self._joined[relation.id] = joined
            for end in (relation.source, relation.target):
                self._at_span[end][relation.id] = relation
            self._own[pair].append(joined)
            self._outdated.add(pair)

    def _forget(self, relation: Relation) -> None:
        joined = self._joined.pop(relation.id)
        for end in {relation.source, relation.target}:
            del self._at_span[end][relation.id]
        pair = joined.either_way()
        self._own[pair] = [each for each in self._own[pair] if each is not joined]
        self._outdated.add(pair)

    def arc(self, relation: Relation, source: Span, target: Span, sign: str = "") -> Arc:
        """Its payload is the relation."""
        label = self.labels.get(relation.label) or Label(relation.label)
        fits = label.joins(source.label, target.label)
        warning = "" if fits else f"The scheme has no {label.name} from {source.label} to {target.label}."
        caption = (label.name or "unlabelled") + " ✎" * bool(relation.note) + " !" * (not fits)
        origin = relation.origin and f"Accepted from {relation.origin}"
        return Arc(
            ArcEnd(source.pieces, source),
            ArcEnd(target.pieces, target),
            f"{sign}: {caption}" if sign else caption,
            self.colours.get(label.name, "muted"),
            Style.SOLID,
            label.directed,
            relation,
            "\n".join(filter(None, [warning, relation.note, origin, label.description])),
            relation.id,
        )

    def _arcs_between(self, pair: Hashable) -> Iterator[Arc]:
        """The other layer's relations that differ, and all of the answer's own."""
        other, signs = self._other, {}
        sides = in_text_order(self._own[pair]), self._theirs[pair]
        for verdict in compare_relations(*(sides[::-1] if other.is_gold else sides)) if other else ():
            # An argument's label is shown on its span.
            if not other or verdict.kind in (MATCH, scoring.WRONG_ARGUMENT_LABEL):
                continue
            own, foreign = (verdict.answer, verdict.gold) if other.is_gold else (verdict.gold, verdict.answer)
            sign, colour = _SIGNS[verdict.kind] if other.judged else ("", "muted")
            if foreign:
                name = foreign.relation.label
                arc = Arc(
                    ArcEnd(foreign.source.pieces),
                    ArcEnd(foreign.target.pieces),
                    ": ".join(filter(None, [sign, name or "unlabelled"])),
                    colour,
                    Style.DASHED,
                    name not in self.undirected,
                    ProposedRelation(foreign, own.relation if own else None),
                    f"In {other.name}",
                    (other.name, foreign.relation.id),
                )
                self.differing.add(arc)
                yield arc
            elif own:
                signs[own.relation.id] = sign
        for relation, source, target, _ in self._own[pair]:
            if not (source.output or target.output):
                arc = self.arc(relation, source, target, signs.get(relation.id, ""))
                if relation.id in signs:
                    self.differing.add(arc)
                yield arc
