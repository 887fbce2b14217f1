"""How a gold answer remembers its adjudication, and when a later change casts doubt on it.

The gold answer is the whole record. An accepted span names its supporters in `origin`, a refused one lies
in `rejected`, and `meta` holds the decisions on links and whose answers the item was settled from.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.team.disputes import identity
from evalstudio.core.datasets import Layer, Role

SOURCE = "settled from "
LINK = "link "
CHAINS = "chains as adjudicated"
MAJORITY = "links go by majority"
"""Asked for while mentions were still in dispute, and carried out once they are settled."""
CHANGED = "changed since settled by "
LEFT_OUT = "left out"
"""In an annotator's layer's `meta`: their answers play no part in agreement and adjudication."""


def takes_part(layer: Layer) -> bool:
    return layer.role is Role.ANNOTATOR and LEFT_OUT not in layer.meta


def grouping(answer: Answer) -> str:
    """Changes with where an answer's spans lie and how they are grouped, however chains are numbered."""
    chains: dict[int | None, int] = {}
    marks = [
        (span.pieces, chains.setdefault(span.chain, len(chains)))
        for span in sorted(answer.spans, key=identity)
    ]
    return sha256(repr(marks).encode()).hexdigest()[:12]


def same_marks(one: Answer, other: Answer) -> bool:
    """Whether two answers mark the same spans with the same labels, and group them alike."""
    same_spans = sorted(map(identity, one.spans)) == sorted(map(identity, other.spans))
    return same_spans and grouping(one) == grouping(other)


def is_adjudicated(gold: Answer) -> bool:
    return any(key.startswith(SOURCE) for key in gold.meta)


def changed_by(gold: Answer) -> list[str]:
    """Whose later answers have flagged a settled item."""
    return [key.removeprefix(CHANGED) for key in gold.meta if key.startswith(CHANGED)]


def flag_change(gold: Answer, person: Layer, before: Answer, after: Answer) -> Answer:
    """Flag a settled item if one of its sources has changed, or if a latecomer differs from it."""
    settled = is_adjudicated(gold) and (gold.done or changed_by(gold))
    if not settled or CHANGED + person.name in gold.meta:
        return gold
    if SOURCE + person.name in gold.meta:
        stands = same_marks(before, after)
    else:
        arrives = takes_part(person) and after.done and not (before.done and same_marks(before, after))
        stands = not arrives or same_marks(after, gold)
    if stands:
        return gold
    return replace(gold, status=Status.FLAGGED, meta={**gold.meta, CHANGED + person.name: "yes"})


def flag_departure(gold: Answer, name: str, remaining: Iterable[Answer]) -> Answer:
    """Flag an item that was settled from someone who no longer counts, unless all the others bear it out."""
    others = [answer for answer in remaining if answer.done]
    borne_out = others and all(same_marks(answer, gold) for answer in others)
    if borne_out or SOURCE + name not in gold.meta or not (gold.done or changed_by(gold)):
        return gold
    return replace(gold, status=Status.FLAGGED, meta={**gold.meta, CHANGED + name: "yes"})


def with_source_renamed(gold: Answer, old: str, new: str) -> Answer:
    """The record after an annotator has been given another name."""
    if not is_adjudicated(gold):
        return gold
    listed = re.compile(rf"(?:^|(?<=, )){re.escape(old)}(?=, |$)")

    def credit(names: str) -> str:
        return listed.sub(lambda _: new, names)

    keys = {prefix + old: prefix + new for prefix in (SOURCE, CHANGED)}
    meta = {keys.get(key, key): value for key, value in gold.meta.items()}
    for key in (key for key in gold.meta if key.startswith(LINK)):
        target, word, names = meta[key].partition(" from ")
        meta[key] = target + word + credit(names)
    spans, rejected = (
        tuple(replace(span, origin=credit(span.origin)) for span in found)
        for found in (gold.spans, gold.rejected)
    )
    return replace(gold, spans=spans, rejected=rejected, meta=meta)
