"""The judgments in a corpus, sorted for scoring. It suits any task."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.judgments import ErrorSpan, Judgment, Protocol
from evalstudio.annotations.protocols import PROTOCOLS
from evalstudio.annotations.team.record import LEFT_OUT
from evalstudio.core.datasets import Settings
from evalstudio.core.scores import Metric
from evalstudio.formats.human.judgment_table import is_taken
from evalstudio.metrics.human.post_edits import EDIT_SECONDS, HTER, EditCounter
from evalstudio.metrics.human.preferences import Preferences
from evalstudio.metrics.human.questions import QuestionScore, question_scores
from evalstudio.metrics.human.ratings import MQM, MeanRatings, MqmWeights, RatingRow

_MEANS = (*sorted((spec.mean for spec in PROTOCOLS.values() if spec.mean), key=lambda mean: mean.name), MQM)
"""In the order in which they are reported."""
_OWN_NAMES = {
    *(metric.name for metric in (*_MEANS, HTER, EDIT_SECONDS)),
    *"""bradley_terry win_rate preference id judge protocol source system text score left right winner
    left_text right_text errors post_edit comment comments seconds skipped automatic repeat check wins ties
    losses dataset translation reference answer gold bleu chrf ter exact_match f1""".split(),  # noqa: SIM905
}
"""Our scores and columns. A question of such a name has `_answer` added to it."""
STANDARDISE = "standardise"
"""A setting: whether ratings are standardised by judge."""


@dataclass(frozen=True, slots=True)
class JudgmentEntry:
    segment: int
    """The item's position in the corpus."""
    judge: str
    judgment: Judgment


def category_of(error: ErrorSpan) -> str:
    return error.category or f"{error.severity}, no category"


def question_column(question: str) -> str:
    return f"{question}_answer" if question in _OWN_NAMES or is_taken(question) else question


class CorpusJudgments:
    def __init__(self, corpus: Corpus, settings: Settings | None = None, everyone: bool = False) -> None:
        """With `everyone`, the judges who were left out count too."""
        self.corpus = corpus
        self.settings = {**corpus.settings, **(settings or {})}
        self.weights = MqmWeights(self.settings.get("mqm_weights", ""))
        self.questions = [field for field in corpus.fields if field.is_for_judges]
        self._answers = {layer.layer.name: layer.answers for layer in corpus.layers}
        self.entries = [
            JudgmentEntry(segment, judge, judgment)
            for judge, answers in self._answers.items()
            for segment, answer in enumerate(answers)
            for judgment in answer.judgments
        ]
        self.entries.sort(key=lambda entry: entry.segment)
        marked = {each.layer.name for each in corpus.layers if LEFT_OUT in each.layer.meta and not everyone}
        self.left_out = marked & {entry.judge for entry in self.entries}
        self.standardised = self.settings.get(STANDARDISE) == "yes"
        self.counted = [
            e
            for e in self.entries
            if not (e.judgment.skipped or e.judgment.repeat or e.judgment.check or e.judge in marked)
        ]
        """The entries that enter the scores."""
        named = (name for e in self.counted for name in (e.judgment.first, e.judgment.second) if name)
        self._names = list(dict.fromkeys([*self._answers, *named]))

    def has_text(self, layer: str, segment: int) -> bool:
        return layer in self._answers and bool(self._answers[layer][segment].texts)

    def text(self, layer: str, segment: int) -> str:
        return self._answers[layer][segment].text if layer in self._answers else ""

    @cached_property
    def preferences(self) -> Preferences | None:
        pairs = ((e.segment, e.judgment) for e in self.counted)
        rows = [(segment, j.first, j.second, j.outcome) for segment, j in pairs if j.outcome]
        return Preferences.of(self._names, rows) if rows else None

    @cached_property
    def ratings(self) -> dict[str, MeanRatings]:
        """By the metric's name."""
        rows: defaultdict[Metric, list[RatingRow]] = defaultdict(list)
        for entry in self.counted:
            judgment, spec = entry.judgment, PROTOCOLS[entry.judgment.protocol]
            if judgment.value is not None and spec.mean:
                rows[spec.mean].append((entry.segment, judgment.first, judgment.value, entry.judge))
            if spec.marks_errors:
                penalty = self.weights.penalty(judgment.errors)
                rows[MQM].append((entry.segment, judgment.first, penalty, entry.judge))
        ratings = [MeanRatings.of(m, self._names, rows[m]) for m in _MEANS if m in rows]
        ratings += [*self._editing_effort(), *self._mean_answers()]
        return {
            # Counts of errors, edits and seconds are measurements, and shares are no ratings.
            each.metric.name: each.standardised()
            if self.standardised
            and each.metric.higher_is_better is not None
            and each.metric not in (MQM, HTER, EDIT_SECONDS)
            else each
            for each in ratings
        }

    @cached_property
    def methods(self) -> dict[str, str]:
        """For signatures: how a score is reached, by its name, where it is more than a mean."""
        mean = "mean:judges,segments"
        methods = {each.metric.name: f"{mean}|{each.signature}" for each in self.question_scores}
        if HTER.name in self.ratings:
            methods[HTER.name] = f"mean:judges|sum:segments|{self._edit_counter.signature}"
        return methods | {MQM.name: f"{mean}|weights:{self.weights}"}

    @cached_property
    def question_scores(self) -> list[QuestionScore]:
        return [
            score for field in self.questions for score in question_scores(field, question_column(field.name))
        ]

    def _mean_answers(self) -> Iterator[MeanRatings]:
        asked = [entry for entry in self.counted if not entry.judgment.second]
        for score in self.question_scores:
            # A judge who never answers a question, as in work from before it was added, has not said no.
            judges = {entry.judge for entry in asked if entry.judgment.answers_to(score.question)}
            judges |= {entry.judge for entry in asked if entry.judgment.protocol is Protocol.QUESTIONS}
            rows = [
                (e.segment, e.judgment.first, number, e.judge)
                for e in asked
                if e.judge in judges
                and (number := score.number(e.judgment.answers_to(score.question))) is not None
            ]
            if rows:
                yield MeanRatings.of(score.metric, self._names, rows)

    @cached_property
    def _edit_counter(self) -> EditCounter:
        post_edits = [text for entry in self.entries if (text := entry.judgment.post_edit)]
        return EditCounter(post_edits, self.settings)

    def hter(self, entry: JudgmentEntry) -> float | None:
        """None without a post-edit, or without the output that it was made of."""
        layer, post_edit = entry.judgment.first, entry.judgment.post_edit
        if post_edit is None or entry.judgment.check or not self.has_text(layer, entry.segment):
            return None
        return self._edit_counter.hter(self.text(layer, entry.segment), post_edit)

    def _editing_effort(self) -> Iterator[MeanRatings]:
        rated = [(entry, hter) for entry in self.counted if (hter := self.hter(entry)) is not None]
        if not rated:
            return
        places = [(entry.segment, entry.judgment.first) for entry, _ in rated]
        outputs = [self.text(layer, segment) for segment, layer in places]

        def means(metric: Metric, values: Iterable[float]) -> MeanRatings:
            rows = [
                (*place, value, e.judge) for place, value, (e, _) in zip(places, values, rated, strict=True)
            ]
            if metric is EDIT_SECONDS:
                rows = [row for row in rows if row[2]]
            return MeanRatings.of(metric, self._names, rows)

        post_edits = (entry.judgment.post_edit or "" for entry, _ in rated)
        edits, words = zip(*map(self._edit_counter.count, outputs, post_edits), strict=True)
        pooled = 100 * means(HTER, edits).means, means(HTER, words).means
        # Systems are compared by their edits, so that a long segment weighs as it does in the score.
        per_edit = 100 * len(words) / max(sum(words), 1)
        compared = means(HTER, (count * per_edit for count in edits)).rows
        yield replace(means(HTER, (hter for _, hter in rated)), pooled=pooled, rows=compared)
        # An output that another system wrote too would have taken as long.
        keys = [(e.segment, e.judge, output) for (e, _), output in zip(rated, outputs, strict=True)]
        times = {
            key: e.judgment.seconds for key, (e, _) in zip(keys, rated, strict=True) if e.judgment.seconds
        }
        if times:
            yield means(
                EDIT_SECONDS,
                (e.judgment.seconds or times.get(key, 0) for key, (e, _) in zip(keys, rated, strict=True)),
            )

    @cached_property
    def unweighted(self) -> str:
        """Why there is no MQM, if an error that counts has no weight."""
        errors = (error for entry in self.counted for error in entry.judgment.errors)
        lacking = sorted({error.severity for error in errors if self.weights.find(error) is None})
        if not lacking:
            return ""
        listed = " or ".join(map(repr, lacking))
        return f"the MQM weights have no rule for the severity {listed}; add one, as in {lacking[0]}=1"

    def categories(self, depth: int | None = 1) -> dict[str, MeanRatings]:
        """MQM for each category of error, cut to `depth` levels. The categories add up to the whole."""

        def name(error: ErrorSpan) -> str:
            return "/".join(category_of(error).split("/")[:depth])

        marked = [
            (e.segment, e.judgment, e.judge)
            for e in self.counted
            if PROTOCOLS[e.judgment.protocol].marks_errors
        ]
        by_category = {}
        for category in sorted({name(error) for _, judgment, _ in marked for error in judgment.errors}):
            rows = [
                (segment, j.first, self.weights.penalty(e for e in j.errors if name(e) == category), judge)
                for segment, j, judge in marked
            ]
            by_category[category] = MeanRatings.of(MQM, self._names, rows)
        return by_category
