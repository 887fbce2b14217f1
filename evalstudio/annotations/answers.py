"""Answers: what one layer says about one item."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import chain, compress, repeat
from operator import attrgetter
from typing import Any

from evalstudio.annotations.attribute_decisions import ATTRIBUTE_DECISIONS, AttributeDecision
from evalstudio.annotations.chains import CHAINS, Chain
from evalstudio.annotations.choices import LIKELIHOODS, Likelihood
from evalstudio.annotations.contributors import CONTRIBUTORS, Contributor
from evalstudio.annotations.decisions import DECISIONS, Decision
from evalstudio.annotations.field_values import FIELD_VALUES, REJECTED_VALUES, FieldValue
from evalstudio.annotations.judgments import ERRORS, JUDGMENTS, Judgment
from evalstudio.annotations.kind import Kind
from evalstudio.annotations.link_decisions import LINK_DECISIONS, LinkDecision
from evalstudio.annotations.majority_requests import MAJORITY_REQUESTS, MajorityRequest
from evalstudio.annotations.model_verdicts import MODEL_VERDICTS, ModelVerdict
from evalstudio.annotations.outside_scores import OUTSIDE_SCORES, OutsideScore
from evalstudio.annotations.readings import READINGS, Reading
from evalstudio.annotations.relations import REJECTED_RELATIONS, RELATIONS, Relation
from evalstudio.annotations.reviews import REVIEWS, Review
from evalstudio.annotations.spans import REJECTED, SPANS, Span
from evalstudio.annotations.texts import RESPONSES, TEXTS
from evalstudio.annotations.trees import TREES, ParseTree
from evalstudio.annotations.trials import TRIALS, Trial
from evalstudio.annotations.word_probabilities import WORD_PROBABILITIES, WordProbabilities
from evalstudio.annotations.words import WORDS, Word
from evalstudio.core.bulk import EMPTY_MAP, sparse

KINDS: tuple[Kind[Any], ...] = (
    TEXTS,
    RESPONSES,
    WORDS,
    SPANS,
    REJECTED,
    CHAINS,
    JUDGMENTS,
    ERRORS,
    RELATIONS,
    REJECTED_RELATIONS,
    FIELD_VALUES,
    REJECTED_VALUES,
    DECISIONS,
    LINK_DECISIONS,
    ATTRIBUTE_DECISIONS,
    CONTRIBUTORS,
    MAJORITY_REQUESTS,
    READINGS,
    TRIALS,
    TREES,
    WORD_PROBABILITIES,
    REVIEWS,
    MODEL_VERDICTS,
    OUTSIDE_SCORES,
    LIKELIHOODS,
)
"""Each comes after those that it refers to or lies within, and has a field in `Answer`."""


class Status(StrEnum):
    NOT_STARTED = "not started"
    IN_PROGRESS = "in progress"
    DONE = "done"
    FLAGGED = "flagged"


@sparse
@dataclass(frozen=True)
class Answer:
    """One author's answer to one item. It holds the kinds that its dataset asks for.

    An edit is a pure function from one answer to the next; the store writes only what differs.
    """

    status: Status = Status.DONE
    texts: tuple[str, ...] = ()
    """A translation, the accepted answers to a question, or sampled programs."""
    spans: tuple[Span, ...] = ()
    """Entities or mentions, in `span_order`."""
    chains: tuple[Chain, ...] = ()
    """In order of number."""
    words: tuple[Word, ...] = ()
    judgments: tuple[Judgment, ...] = ()
    readings: tuple[Reading, ...] = ()
    """One for each of the item's conditions, in their order."""
    trials: tuple[Trial, ...] = ()
    rejected: tuple[Span, ...] = ()
    """Spans that were proposed and turned down, in `span_order`."""
    note: str = ""
    seconds: float = 0.0
    """Time spent."""
    meta: Mapping[str, str] = field(default_factory=lambda: EMPTY_MAP)
    relations: tuple[Relation, ...] = ()
    field_values: tuple[FieldValue, ...] = ()
    trees: tuple[ParseTree, ...] = ()
    rejected_relations: tuple[Relation, ...] = ()
    rejected_values: tuple[FieldValue, ...] = ()
    decisions: tuple[Decision, ...] = ()
    link_decisions: tuple[LinkDecision, ...] = ()
    attribute_decisions: tuple[AttributeDecision, ...] = ()
    contributors: tuple[Contributor, ...] = ()
    majority_requests: tuple[MajorityRequest, ...] = ()
    word_probabilities: tuple[WordProbabilities, ...] = ()
    reviews: tuple[Review, ...] = ()
    model_verdicts: tuple[ModelVerdict, ...] = ()
    outside_scores: tuple[OutsideScore, ...] = ()
    responses: tuple[str, ...] = ()
    likelihoods: tuple[Likelihood, ...] = ()
    """For a question with choices: one for each of them, if a model scored them."""

    @property
    def text(self) -> str:
        return self.texts[0] if self.texts else ""

    @property
    def done(self) -> bool:
        return self.status is Status.DONE

    def with_spans(self, add: Iterable[Span] = (), remove: Iterable[Span] = ()) -> "Answer":
        """A copy with spans removed and added."""
        return replace(self, spans=SPANS.changed(self.spans, add, remove))


NO_ANSWER = Answer(Status.NOT_STARTED)
"""Stands wherever a layer has said nothing about an item."""

_WITHIN_OTHERS = [kind for kind in KINDS if kind.within]


def kinds_in(answers: Sequence[Answer]) -> list[Kind[Any]]:
    """Those that any of these answers has."""
    held = set[str]().union(*map(vars, answers))  # An answer is sparse.

    def holders(kind: Kind[Any]) -> Iterable[Any]:
        return chain.from_iterable(map(attrgetter(kind.within), answers)) if kind.within else answers

    candidates = (kind for kind in KINDS if (kind.within or kind.name) in held)
    return [kind for kind in candidates if any(map(attrgetter(kind.name), holders(kind)))]


def assembled(size: int, columns: Mapping[str, Sequence[Any]]) -> list[Answer]:
    """Answers from a column for each of some fields and kinds, by name. What is empty keeps its default."""
    answers, inner = list(map(object.__new__, repeat(Answer, size))), {k.name for k in _WITHIN_OTHERS}
    for name in (name for name in columns if name not in inner):
        filled = compress(answers, columns[name])
        deque(map(object.__setattr__, filled, repeat(name), filter(None, columns[name])), 0)
    for kind in (kind for kind in _WITHIN_OTHERS if kind.name in columns):
        for place in compress(range(size), columns[kind.name]):
            answers[place] = kind.put(answers[place], columns[kind.name][place])
    return answers
