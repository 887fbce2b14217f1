"""What to propose to an annotator, and what has been accepted or rejected. `learning.py` has the model."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import neg
from typing import NamedTuple

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.field_edits import values_of
from evalstudio.annotations.field_values import FIELD_VALUES, FieldValue
from evalstudio.annotations.spans import SPANS, Span
from evalstudio.annotations.team.disputes import with_rejection
from evalstudio.core.datasets import Dataset, Field, FieldType
from evalstudio.core.text.tokens import Tokens
from evalstudio.project.annotation.occurrences import Overlaps
from evalstudio.store.store import Store

EARLIER_LABELS = "earlier labels"
"""The origin of a span that was suggested because the same words had been labelled before."""

LEARNED = "the learned model"
"""The origin of what was suggested by the model that learns from the layer's finished items."""

LONGEST_WORDS = 100
"""In characters. A longer span is not expected to recur."""


def suggestions_allowed(dataset: Dataset) -> bool:
    return dataset.settings.get("suggestions") != "no"


def why_suggested(origin: str, probability: float | None) -> str:
    if origin == EARLIER_LABELS:
        return "You labelled these words before"
    # A model that has seen a few hundred items is never certain.
    return f"Suggested by {origin}" + ("" if probability is None else f", {min(probability, 0.99):.0%} sure")


class SuggestedValues(NamedTuple):
    """For one field of an item."""

    values: tuple[str, ...]
    origin: str
    probability: float | None = None


class LearnedBatch(NamedTuple):
    """What the learned model says of an item, with the spans of the next stretch of its text."""

    spans: dict[Span, float]
    values: dict[str, SuggestedValues]
    nested: bool
    """Whether the annotator nests spans."""


class Gazetteer:
    """The words that a layer has labelled, each with its usual label.

    Words that were turned down more often than they were labelled are not proposed again.
    """

    def __init__(self) -> None:
        self._labels: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._rejections: Counter[str] = Counter()
        self._lengths: defaultdict[str, list[int]] = defaultdict(list)
        """By their first two characters, those of the known words, the longest first."""
        self.longest = 0
        """The most characters that it may propose."""

    @classmethod
    def of_layer(cls, store: Store, dataset: str, layer: str) -> "Gazetteer":
        gazetteer, answers = cls(), store.answers.all(dataset, layer)
        for item in store.items.some(answers):
            answer = answers[item.id]
            gazetteer.count(item.text, answer.spans, answer.rejected)
        return gazetteer

    def count(self, text: str, spans: Iterable[Span], rejected: Iterable[Span] = (), by: int = 1) -> None:
        """Learn from spans of a text; with `by=-1`, forget them."""
        for span in spans:
            if span.label and not span.fragments and 0 < span.end - span.start <= LONGEST_WORDS:
                words = text[span.start : span.end]
                self._labels[words][span.label] += by
                if len(words) not in (lengths := self._lengths[words[:2]]):
                    insort(lengths, len(words), key=neg)
                self.longest = max(self.longest, len(words))
        for span in rejected:
            self._rejections[span.text(text)] += by

    def label(self, words: str) -> str:
        """The label to propose for some words, or nothing."""
        if words not in self._labels:
            return ""
        count, label = max((count, label) for label, count in self._labels[words].items())
        return label if count >= max(self._rejections[words], 1) else ""

    def find(self, tokens: Tokens, start: int, end: int, reaching: int = 0) -> Iterator[Span]:
        """For each token that starts in an extent, the longest known words that begin there.

        Those that end before `reaching` are left out.
        """
        text, known = tokens.text, self._labels
        extents = tokens.within(start, end + self.longest)
        ends = {token[1] for token in extents}
        for first, last in extents:
            if first >= end:
                break
            if first < start:
                continue
            lengths = self._lengths.get(text[first : first + 2], [])
            for length in [*lengths, 1] if last - first == 1 else lengths:
                if (stop := first + length) < reaching:
                    break
                if stop in ends and (words := text[first:stop]) in known and (label := self.label(words)):
                    yield Span(first, stop, label, origin=EARLIER_LABELS)
                    break


def open_suggestions(
    proposed: Iterable[Span], spans: Sequence[Span], rejected: Iterable[Span], nested: bool = False
) -> list[Span]:
    """The proposals that the annotator has not dealt with. Of two on the same words, the first stays.

    A system's may nest with a span of another label. Earlier labels are proposed only on free words, and so
    are learned spans unless the annotator's are `nested`.
    """
    overlaps, settled = Overlaps(spans), {span.pieces for span in (*spans, *rejected)}
    kept, reach = [], 0
    for proposal in sorted(proposed, key=lambda span: (span.start, -span.end)):
        flat = proposal.origin == EARLIER_LABELS or (proposal.origin == LEARNED and not nested)
        overlapping = overlaps.at(proposal.start, proposal.end)
        covered = flat and (overlapping or proposal.start < reach)
        if (
            not covered
            and proposal.pieces not in settled
            and all(_may_nest(proposal, span) for span in overlapping)
        ):
            kept.append(proposal)
            settled.add(proposal.pieces)
            reach = max(reach, proposal.end)
    return kept


def _may_nest(span: Span, other: Span) -> bool:
    return span.label != other.label and (span.start - other.start) * (span.end - other.end) <= 0


def proposed_by(layer: str, span: Span) -> Span:
    """Another layer's span as a proposal, which remembers whose it was."""
    return Span(span.start, span.end, span.label, span.fragments, span.attributes, origin=layer)


def rejecting(answer: Answer, suggestion: Span) -> Answer:
    return with_rejection(answer, SPANS, suggestion)


def open_values(
    suggested: Mapping[str, SuggestedValues], fields: Iterable[Field], answer: Answer
) -> dict[str, SuggestedValues]:
    """The values that the annotator has not dealt with, in the order of the fields."""
    still_open = {}
    for field in () if answer.done else fields:
        held = values_of(answer, field.name)
        if (suggestion := suggested.get(field.name)) and (not held or field.type is FieldType.CHOICES):
            rejected = (v.value for v in answer.rejected_values if v.field == field.name and _of_item(v))
            settled = {*held, *rejected}
            if values := tuple(value for value in suggestion.values if value not in settled):
                still_open[field.name] = suggestion._replace(values=values)
    return still_open


def rejecting_values(answer: Answer, field: str, suggestion: SuggestedValues) -> Answer:
    for value in suggestion.values:
        answer = with_rejection(answer, FIELD_VALUES, FieldValue(field, value, origin=suggestion.origin))
    return answer


def with_origins(answer: Answer, before: Answer, shown: Mapping[str, SuggestedValues]) -> Answer:
    """An edited answer in which a new value that was on show as a suggestion has its origin.

    That holds whichever key gave it, since it is seeing a suggestion that sways. An accepted value that has
    been taken back is rejected, or it would be suggested again at once.
    """
    origins = {(field, value): each.origin for field, each in shown.items() for value in each.values}
    if not (origins or before.rejected_values or any(value.origin for value in before.field_values)):
        return answer
    values = [
        replace(v, origin=origins[v.field, v.value]) if _of_item(v) and (v.field, v.value) in origins else v
        for v in answer.field_values
    ]
    held = {(value.field, value.value) for value in values if _of_item(value)}
    rejected = (
        v for v in answer.rejected_values if not (v.origin and _of_item(v) and (v.field, v.value) in held)
    )
    answer = replace(answer, field_values=tuple(values), rejected_values=tuple(rejected))
    for old in before.field_values:
        if old.origin and _of_item(old) and (old.field, old.value) not in held:
            answer = with_rejection(answer, FIELD_VALUES, old)
    return answer


def _of_item(value: FieldValue) -> bool:
    return value.subject is None and not value.output
