"""Chains with their mentions, and the edits that an annotator makes to them."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chains import Chain
from evalstudio.annotations.edits import renamed
from evalstudio.annotations.field_values import FIELD_VALUES
from evalstudio.annotations.kind import Target
from evalstudio.annotations.spans import Span, combined_attributes, ordered
from evalstudio.core.items import Extent

ZERO = "∅"
"""Stands for the text of a zero mention."""


@dataclass(frozen=True, slots=True)
class Entity:
    """A chain together with its mentions, in the order of the text."""

    chain: Chain
    mentions: tuple[Span, ...]

    @property
    def number(self) -> int:
        return self.chain.number

    @property
    def type(self) -> str:
        return self.chain.type or next((span.label for span in self.mentions if span.label), "")

    def title(self, text: str) -> str:
        """Its name, or else its first mention that is too long to be a mere pronoun."""
        if self.chain.name:
            return self.chain.name
        long_enough = (span for span in self.mentions if span.end - span.start > 3)
        return wording(next(long_enough, self.mentions[0]), text)


def wording(span: Span, text: str) -> str:
    """A mention's text on one line."""
    return " ".join(span.text(text).split()) or ZERO


def tidy_pieces(text: str, pieces: Sequence[Extent]) -> tuple[Extent, ...]:
    """Pieces in order and without spaces at their edges, joined where only spaces lie between."""
    start, end = pieces[0]
    if len(pieces) == 1 and not (text[start : start + 1].isspace() or text[end - 1 : end].isspace()):
        return ((start, end),)
    tidy: list[Extent] = []
    for start, end in sorted(pieces):
        piece = text[start:end]
        if bare := piece.strip():
            first = start + piece.index(bare[0])
            if tidy and not text[tidy[-1][1] : first].strip():
                tidy[-1] = (tidy[-1][0], max(tidy[-1][1], first + len(bare)))
            else:
                tidy.append((first, first + len(bare)))
    return tuple(tidy or pieces[:1])


def chained(answer: Answer) -> Answer:
    """The answer with a chain for every mention and a mention in every chain. Loose spans are singletons."""
    spans = answer.spans
    if any(span.chain is None for span in spans):
        numbers = iter(range(next_number(answer), next_number(answer) + len(spans)))
        spans = ordered(replace(s, chain=next(numbers)) if s.chain is None else s for s in spans)
    used = {span.chain for span in spans if span.chain is not None}
    known = {chain.number: chain for chain in answer.chains}
    chains = [known.get(number) or Chain(number) for number in sorted(used)]
    for index, chain in enumerate(chains):
        if chain.antecedents:
            parts = tuple(n for n in dict.fromkeys(chain.antecedents) if n in used and n != chain.number)
            chains[index] = replace(chain, antecedents=parts)
    return replace(answer, spans=spans, chains=tuple(chains))


def entities(answer: Answer) -> list[Entity]:
    """The chains in order of number."""
    answer = chained(answer)
    mentions = defaultdict(list)
    for span in answer.spans:
        mentions[span.chain].append(span)
    return [Entity(chain, tuple(mentions[chain.number])) for chain in answer.chains]


def chain_titles(answer: Answer, text: str) -> dict[int | None, str]:
    """By the chains' numbers."""
    return {entity.number: entity.title(text) for entity in entities(answer)}


def next_number(answer: Answer) -> int:
    return 1 + max((0, *(c.number for c in answer.chains), *(s.chain or 0 for s in answer.spans)))


def in_chain(answer: Answer, span: Span, number: int) -> Span:
    """A mention as it would stand in a chain, whose type it takes."""
    kind = next((chain.type for chain in answer.chains if chain.number == number), "")
    return replace(span, chain=number, label=kind or span.label)


def link(answer: Answer, mentions: Iterable[Span], number: int) -> Answer:
    """Put mentions in a chain, which may be new. Those that the answer has leave their old chains."""
    mentions = list(mentions)
    present = set(answer.spans)
    rest = answer.with_spans(remove=[span for span in mentions if span in present])
    members = {(span.pieces, span.words): span for span in rest.spans if span.chain == number}
    added: dict[Hashable, Span] = {}
    new_ids = {}
    for span in mentions:
        place = (span.pieces, span.words)
        if twin := added.get(place) or members.get(place):
            added[place], new_ids[span.id] = _with_details(twin, span), twin.id
        else:
            added[place] = in_chain(answer, span, number)
    replaced = [span for place, span in members.items() if place in added]
    return chained(_with_relations_moved(rest.with_spans(added.values(), replaced), new_ids))


def _with_details(kept: Span, gone: Span) -> Span:
    """Two mentions as one, with both notes, any doubt, and the values of fields that `kept` left empty."""
    note = "; ".join(dict.fromkeys(filter(None, (kept.note, gone.note))))
    return replace(
        kept, attributes=combined_attributes(kept, gone), note=note, unsure=kept.unsure or gone.unsure
    )


def _with_relations_moved(answer: Answer, new_ids: Mapping[Any, Any]) -> Answer:
    """Where a mention became one with another on the same words, its relations pass to that one."""
    if not (new_ids and answer.relations):
        return answer
    moved = renamed(answer, {Target.ANNOTATION: new_ids})
    return replace(moved, relations=tuple(r for r in moved.relations if r.source != r.target))


def unlink(answer: Answer, mentions: Iterable[Span]) -> Answer:
    """Delete mentions. A chain goes with its last one."""
    return chained(answer.with_spans(remove=mentions))


def merge(answer: Answer, number: int, into: int) -> Answer:
    """Move all of one chain into another, which keeps its own name, type and fields if it has them."""
    known = {chain.number: chain for chain in answer.chains}
    gone, kept = known[number], known[into]
    known[into] = replace(
        kept,
        name=kept.name or gone.name,
        type=kept.type or gone.type,
        antecedents=kept.antecedents or gone.antecedents,
    )
    chains = tuple(
        replace(chain, antecedents=tuple(into if n == number else n for n in chain.antecedents))
        for chain in known.values()
    )
    answered = {value.field for value in answer.field_values if value.subject == kept.id}
    values = (
        replace(value, subject=kept.id) if value.subject == gone.id and value.field not in answered else value
        for value in answer.field_values
    )
    merged = FIELD_VALUES.put(replace(answer, chains=chains), values)
    return link(merged, [span for span in answer.spans if span.chain == number], into)


def split(answer: Answer, mention: Span) -> Answer:
    """Start a new chain with a mention and all the later ones of its chain."""
    later = answer.spans[answer.spans.index(mention) :]
    return link(answer, [span for span in later if span.chain == mention.chain], next_number(answer))


def rename(answer: Answer, number: int, name: str) -> Answer:
    return replace(
        answer, chains=tuple(replace(c, name=name) if c.number == number else c for c in answer.chains)
    )


def retype(answer: Answer, number: int, kind: str) -> Answer:
    return replace(
        answer,
        chains=tuple(replace(c, type=kind) if c.number == number else c for c in answer.chains),
        spans=ordered(replace(s, label=kind) if s.chain == number else s for s in answer.spans),
    )


def toggle_antecedent(answer: Answer, number: int, part: int) -> Answer:
    """Make one chain a part of another, as "she" is of "they", or take it out again."""
    chains = (
        replace(c, antecedents=tuple(sorted({*c.antecedents} ^ {part}))) if c.number == number else c
        for c in answer.chains
    )
    return replace(answer, chains=tuple(chains))


def groups_with(answer: Answer, number: int) -> set[int]:
    """A chain, and all that have it as a part or as a part of a part. None of these can be a part of it."""
    groups = {number}
    while more := {c.number for c in answer.chains if groups.intersection(c.antecedents)} - groups:
        groups |= more
    return groups


def adopt(answer: Answer, spans: Iterable[Span], origin: str) -> Answer:
    """Take another layer's spans as singletons, where the answer has no mention yet."""
    taken: Collection[tuple[Extent, ...]] = {span.pieces for span in answer.spans}
    fresh = {span.pieces: span for span in spans if span.pieces not in taken and span.start < span.end}
    mentions = [
        Span(span.start, span.end, span.label, span.fragments, origin=origin, chain=number)
        for number, span in enumerate(ordered(fresh.values()), next_number(answer))
    ]
    chains = [Chain(span.chain or 0, type=span.label) for span in mentions]
    return chained(
        replace(answer, spans=ordered([*answer.spans, *mentions]), chains=(*answer.chains, *chains))
    )
