"""Versions of one layer's answer to one item: which follows from which, and those kept for a choice."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.spans import ordered
from evalstudio.store.parts import PARTS

Clock = Mapping[str, int]
"""For each opening of a file that has edited an answer, the number of its last edit to it."""

MERGED, RENAMED = "+", "~"
"""Before an opening's name in a clock: it merged, or renamed, one of the answer's labels."""


@dataclass(frozen=True, slots=True)
class Sibling:
    """A version of an answer that no other is known to follow from."""

    clock: Clock
    answer: Answer
    file: str = ""
    """The file that it was merged from, where known."""


def covers(clock: Clock, other: Clock) -> bool:
    """Whether a version supersedes another, or is the same.

    Changes to labels only order versions that have seen the same edits. Otherwise the lead's renaming of a
    label would clash with every answer that comes back.
    """
    if not any(writer[:1] in (MERGED, RENAMED) for writer in other):
        return all(clock.get(writer, 0) >= tick for writer, tick in other.items())
    for kind in ("", MERGED, RENAMED):
        ours, theirs = (
            {w: tick for w, tick in found.items() if (w[:1] if w[:1] in (MERGED, RENAMED) else "") == kind}
            for found in (clock, other)
        )
        if ours != theirs:
            return all(ours.get(writer, 0) >= tick for writer, tick in theirs.items())
    return True


def join(clocks: Iterable[Clock]) -> dict[str, int]:
    joined: dict[str, int] = {}
    for clock in clocks:
        joined.update((writer, tick) for writer, tick in clock.items() if tick > joined.get(writer, 0))
    return joined


def content(answer: Answer) -> Answer:
    """An answer without the time that it took, in which two versions may differ with no conflict."""
    return replace(answer, seconds=0.0, judgments=tuple(replace(j, seconds=0.0) for j in answer.judgments))


def survivors(siblings: Iterable[Sibling]) -> list[Sibling]:
    """The versions that none supersedes, the one to use first. Their order of arrival plays no part."""
    kept: list[Sibling] = []
    for sibling in siblings:
        if not any(covers(other.clock, sibling.clock) for other in kept):
            kept = [other for other in kept if not covers(sibling.clock, other.clock)] + [sibling]

    def merit(sibling: Sibling) -> tuple[bool, bool, int, list[tuple[str, int]]]:
        answer = sibling.answer
        size = sum(len(getattr(answer, part.field)) for part in PARTS)
        return (content(answer) != NO_ANSWER, answer.done, size, sorted(sibling.clock.items()))

    return sorted(kept, key=merit, reverse=True)


def distinct(siblings: Sequence[Sibling]) -> list[Sibling]:
    """The version in use, and those others that say something, and something else."""
    found = list(siblings[:1])
    for sibling in siblings[1:]:
        if content(sibling.answer) not in (NO_ANSWER, *(content(other.answer) for other in found)):
            found.append(sibling)
    return found


def renamed(answer: Answer, labels: Mapping[str, str], layers: Mapping[str, str]) -> Answer:
    """An answer in another file's names. Spans that become identical become one."""
    spans, rejected = (
        ordered(dict.fromkeys(replace(span, label=labels.get(span.label, span.label)) for span in found))
        if any(labels.get(span.label, span.label) != span.label for span in found)
        else found
        for found in (answer.spans, answer.rejected)
    )
    judgments = tuple(
        replace(j, first=layers.get(j.first, j.first), second=layers.get(j.second, j.second))
        for j in answer.judgments
    )
    return replace(answer, spans=spans, rejected=rejected, judgments=judgments)
