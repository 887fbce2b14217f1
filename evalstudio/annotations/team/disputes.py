"""Where annotators' spans agree and differ, and what an adjudicator has decided about each place."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.spans import Span, span_order
from evalstudio.core.items import Extent

Identity = tuple[tuple[Extent, ...], str, tuple[tuple[str, str], ...], tuple[int, ...]]


def identity(span: Span) -> Identity:
    """What two people must share to have marked the same thing. For a mention, only its place."""
    # Zero mentions at one offset differ only in the empty node that they stand on.
    nodes = span.words if span.start == span.end else ()
    if span.chain is not None:
        return (span.pieces, "", (), nodes)
    return (span.pieces, span.label, span.attributes, nodes)


@dataclass(frozen=True, slots=True)
class Version:
    """One span, and everyone who marked it."""

    span: Span
    supporters: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Place:
    """Rival versions of one span. Nobody supports more than one of them; the best supported is first."""

    versions: tuple[Version, ...]
    absent: tuple[str, ...]
    """Those who marked nothing here."""
    chosen: Span | None = None
    """What the gold has here: one of the versions, or the adjudicator's own."""
    decided: bool = False

    @property
    def start(self) -> int:
        return min(version.span.start for version in self.versions)

    @property
    def end(self) -> int:
        return max(version.span.end for version in self.versions)

    @property
    def unanimous(self) -> bool:
        return len(self.versions) == 1 and not self.absent

    @property
    def has_majority(self) -> bool:
        voters = len(self.absent) + sum(len(version.supporters) for version in self.versions)
        return 2 * len(self.versions[0].supporters) > voters


def rival_versions(answers: Mapping[str, Answer]) -> list[tuple[Version, ...]]:
    """Every span that anyone marked, grouped with its rivals."""
    return _rivals(_versions(answers), len(answers))


def places(groups: Sequence[tuple[Version, ...]], voters: Collection[str], gold: Answer) -> list[Place]:
    """Each group of rivals with the gold's decision, in the order of the text."""
    accepted = {identity(span): span for span in gold.spans}
    rejected = {identity(span): span for span in gold.rejected}
    found = []
    for group in groups:
        chosen, decided = None, True
        for version in group:
            key, supporters = identity(version.span), set(version.supporters)
            # A decision stands until the accepted version loses support or a refused one gains it.
            if span := accepted.pop(key, None):
                chosen = chosen or span
                decided &= not _credited(span.origin).intersection(voters) - supporters
            elif span := rejected.get(key):
                decided &= supporters <= _credited(span.origin)
            else:
                decided = False
        present = {name for version in group for name in version.supporters}
        found.append(Place(group, tuple(name for name in voters if name not in present), chosen, decided))
    for own in accepted.values():
        if not _assign(found, own) and _credited(own.origin).intersection(voters):
            # Everyone who marked it has since taken it back.
            found.append(Place((Version(own, ()),), tuple(voters), own))
    return sorted(found, key=lambda place: (place.start, -place.end))


@lru_cache
def _credited(origin: str) -> frozenset[str]:
    # A name may itself hold a comma.
    parts = origin.split(", ")
    return frozenset(", ".join(parts[i:j]) for i, j in combinations(range(len(parts) + 1), 2))


def _assign(found: list[Place], own: Span) -> bool:
    """Count a span that no annotator has as the choice at the free place that it resembles most."""
    free = [
        (max(_overlap(own, version.span) for version in place.versions), place.decided, -index)
        for index, place in enumerate(found)
        if place.chosen is None and place.start < own.end and own.start < place.end
    ]
    if free:
        index = -max(free)[2]
        found[index] = replace(found[index], chosen=own)
    return bool(free)


def _versions(answers: Mapping[str, Answer]) -> list[Version]:
    marked: defaultdict[Identity, dict[str, Span]] = defaultdict(dict)
    for name, answer in answers.items():
        for span in answer.spans:
            marked[identity(span)].setdefault(name, span)
    versions = [Version(_commonest([*spans.values()]), tuple(spans)) for spans in marked.values()]
    return sorted(versions, key=lambda version: span_order(version.span))


def _commonest(spans: Sequence[Span]) -> Span:
    """The span as most of its supporters describe it, without what is personal to one of them."""
    views = [(span.label, span.attributes, span.head) for span in spans]
    span = spans[views.index(max(views, key=views.count))]
    return replace(span, note="", unsure=False, origin="", chain=None if span.chain is None else 0)


def _rivals(versions: Sequence[Version], voters: int) -> list[tuple[Version, ...]]:
    """Group versions that overlap, most alike first. Spans that one person nested are never rivals."""
    disputed = [index for index, version in enumerate(versions) if len(version.supporters) < voters]
    pairs = []
    for position, one in enumerate(disputed):
        for later in range(position + 1, len(disputed)):
            other = disputed[later]
            a, b = versions[one].span, versions[other].span
            if b.start >= a.end:
                break
            pairs.append((-_overlap(a, b), a.label != b.label, one, other))
    group_of = {index: [index] for index in range(len(versions))}
    for _, _, one, other in sorted(pairs):
        joined = group_of[one] + group_of[other]
        names = [name for index in joined for name in versions[index].supporters]
        spans = [versions[index].span for index in joined]
        if len(names) == len(set(names)) and max(s.start for s in spans) < min(s.end for s in spans):
            group_of.update(dict.fromkeys(joined, sorted(joined)))
    return [
        tuple(sorted((versions[member] for member in group), key=lambda version: -len(version.supporters)))
        for index, group in group_of.items()
        if group[0] == index
    ]


def _overlap(a: Span, b: Span) -> float:
    return (min(a.end, b.end) - max(a.start, b.start)) / max(max(a.end, b.end) - min(a.start, b.start), 1)
