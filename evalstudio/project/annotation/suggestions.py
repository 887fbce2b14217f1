"""Spans to propose to an annotator: a system's, and words that they have labelled before."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.spans import SPANS, Span
from evalstudio.annotations.team.disputes import with_rejection
from evalstudio.core.datasets import Dataset
from evalstudio.core.text.tokens import Tokens
from evalstudio.project.annotation.occurrences import Overlaps
from evalstudio.store.store import Store

EARLIER_LABELS = "earlier labels"
"""The origin of a span that was suggested because the same words had been labelled before."""

LONGEST_WORDS = 100
"""In characters. A longer span is not expected to recur."""


def suggestions_allowed(dataset: Dataset) -> bool:
    return dataset.settings.get("suggestions") != "no"


class Gazetteer:
    """The words that a layer has labelled, each with its usual label.

    Words that were turned down more often than they were labelled are not proposed again.
    """

    def __init__(self) -> None:
        self._labels: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._rejections: Counter[str] = Counter()
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)

    @classmethod
    def of_layer(cls, store: Store, dataset: str, layer: str) -> "Gazetteer":
        gazetteer, answers = cls(), store.answers.all(dataset, layer)
        for item in store.items.all(dataset) if answers else ():
            answer = answers.get(item.id, NO_ANSWER)
            gazetteer.count(item.text, answer.spans, answer.rejected)
        return gazetteer

    def count(self, text: str, spans: Iterable[Span], rejected: Iterable[Span] = (), by: int = 1) -> None:
        """Learn from spans of a text; with `by=-1`, forget them."""
        for span in spans:
            if span.label and not span.fragments and 0 < span.end - span.start <= LONGEST_WORDS:
                words = text[span.start : span.end]
                self._labels[words][span.label] += by
                self._lengths[words[:2]].add(len(words))
        for span in rejected:
            self._rejections[span.text(text)] += by

    def label(self, words: str) -> str:
        """The label to propose for some words, or nothing."""
        if words not in self._labels:
            return ""
        count, label = max((count, label) for label, count in self._labels[words].items())
        return label if count >= max(self._rejections[words], 1) else ""

    def find(self, tokens: Tokens, start: int, end: int) -> Iterator[Span]:
        """For each token that starts in an extent, the longest known words that begin there."""
        text = tokens.text
        extents = tokens.within(start, end + LONGEST_WORDS)
        ends = {token[1] for token in extents}
        for first, last in extents:
            if not start <= first < end:
                continue
            lengths = self._lengths.get(text[first : first + 2], ())
            for length in (*sorted(lengths, reverse=True), *([1] if last - first == 1 else [])):
                if first + length in ends and (label := self.label(text[first : first + length])):
                    yield Span(first, first + length, label, origin=EARLIER_LABELS)
                    break


def open_suggestions(proposed: Iterable[Span], spans: Sequence[Span], rejected: Iterable[Span]) -> list[Span]:
    """The proposals that the annotator has not dealt with. Of two on the same words, the first stays.

    A system's may nest with a span of another label. Earlier labels are proposed only on free words.
    """
    overlaps, settled = Overlaps(spans), {span.pieces for span in (*spans, *rejected)}
    kept, reach = [], 0
    for proposal in sorted(proposed, key=lambda span: (span.start, -span.end)):
        remembered = proposal.origin == EARLIER_LABELS
        overlapping = overlaps.at(proposal.start, proposal.end)
        covered = remembered and (overlapping or proposal.start < reach)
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
