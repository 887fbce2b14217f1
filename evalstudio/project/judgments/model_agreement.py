"""Models as judges, measured against the people who judged the same outputs.

A pair with a verdict in only one order has none. Identical outputs are tied without asking, and are left out
of these figures.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.judgments import ErrorSpan, Judgment, Outcome, Protocol
from evalstudio.annotations.model_verdicts import ModelVerdict
from evalstudio.annotations.protocols import PROTOCOLS
from evalstudio.annotations.team.ratings import Rating, RatingTable
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.documents import document_names
from evalstudio.core.items import item_name
from evalstudio.core.results import Results, joined
from evalstudio.core.scores import ALL, Metric, Score
from evalstudio.core.tables import Table
from evalstudio.metrics.human.agreement import COEFFICIENTS
from evalstudio.metrics.human.consistency import winner, winner_by_name
from evalstudio.metrics.human.post_edits import HTER
from evalstudio.metrics.human.ratings import MQM
from evalstudio.metrics.measure import Array, ratio
from evalstudio.metrics.resampling import USUAL
from evalstudio.metrics.units import Units, document_codes
from evalstudio.project.teamwork.coefficients import estimated, estimates, rating_agreement, resampled
from evalstudio.store.store import Store
from evalstudio.tasks.judged import CorpusJudgments, JudgmentEntry
from evalstudio.tasks.ranking import rank_corpus

READABLE = Metric("readable", "Readable", "The share of the replies that hold a verdict.")
CONSISTENCY = Metric(
    "position_consistency", "Consistent", "The share of pairs with the same verdict in both orders."
)
CHOSE_FIRST = Metric(
    "chose_first", "Chose first", "Of the choices that were not ties. No bias is 50.", higher_is_better=None
)
AGREEMENT = Metric("agreement", "Agreement", "The share of people's verdicts that the judge gave too.")
PEARSON = Metric(
    "pearson", "Pearson", "The correlation with people's ratings.", proportion=False, limits=(-1, 1)
)
_KAPPAS = (COEFFICIENTS["cohen_kappa"], COEFFICIENTS["cohen_kappa_quadratic"])
_METRICS = {m.name: m for m in (READABLE, CONSISTENCY, CHOSE_FIRST, AGREEMENT, *_KAPPAS, PEARSON)}

_Subject = tuple[int, str, str]
"""A segment, and the names of one output or two in alphabetical order."""


@dataclass(frozen=True, slots=True)
class ModelJudges:
    measured: Results
    """A row's system is a judge, and its slice says what was judged."""
    systems: Results
    """The systems' scores by each judge, whom the slice names."""
    replies: Table

    @property
    def results(self) -> Results:
        return joined([self.measured, self.systems])


def model_judges(store: Store, dataset: str) -> ModelJudges:
    corpus = store.corpus(dataset)
    people = CorpusJudgments(corpus)
    theirs = _people_ratings(people)
    names = [layer.name for layer in store.layers.all(dataset) if layer.role is Role.MODEL_JUDGE]
    rows, notes, rankings, replies = list[Score](), list[str](), list[Results](), []
    for judge in store.corpus(dataset, names).layers:
        name, signature = judge.layer.name, judge.layer.meta.get("signature", "")
        verdicts = [(n, v) for n, answer in enumerate(judge.answers) for v in answer.model_verdicts]
        entries = _entries(verdicts)
        figures = _Figures(corpus, Score(dataset, name, "", ALL, None, signature=signature))
        rows += _about_replies(figures, verdicts)
        compared = [row for part in _against_people(figures, entries, people, theirs) for row in part]
        rows += compared
        if not all(entry.judgment.automatic for entry in entries):
            rankings.append(_ranking(corpus, dataset, judge.layer, entries))
        replies += [
            (item_name(corpus.items[n], n), name, v.first, v.second, v.question, _in_words(v), v.reply)
            for n, v in verdicts
            if not v.automatic
        ]
        notes += _notes(judge, corpus, bool(compared))
    columns = ("id", "judge", "first", "second", "question", "verdict", "reply")
    return ModelJudges(Results(rows, notes, _METRICS), joined(rankings), Table(columns, replies))


def _notes(judge: LayerAnswers, corpus: Corpus, compared: bool) -> Iterator[str]:
    name, done = judge.layer.name, sum(answer.done for answer in judge.answers)
    if done < len(corpus.items):
        yield f"{name} has judged {done:,} of {len(corpus.items):,} items."
    if not compared:
        yield f"Nobody has judged what {name} has, so it is not known whether it can be trusted."
    if any(each.layer.meta.get("model") == judge.layer.meta.get("model") for each in corpus.layers):
        yield f"{name} judges its own outputs, which models tend to favour."


def _in_words(verdict: ModelVerdict) -> str | None:
    if not verdict.readable:
        return None
    if verdict.outcome:
        return {Outcome.FIRST: verdict.first, Outcome.SECOND: verdict.second}.get(verdict.outcome, "tie")
    if verdict.value is not None:
        return f"{verdict.value:g}"
    return verdict.post_edit or "; ".join(verdict.answers) or "none"


def _judgment(verdict: ModelVerdict) -> Judgment:
    errors = tuple(ErrorSpan(None, None, *error) for error in verdict.errors)
    answers = tuple((verdict.question, value) for value in verdict.answers)
    # Under these protocols, a judgment that only answers a question would be one without errors or answers.
    protocol = Protocol.LIKERT if verdict.question else verdict.protocol
    return Judgment(
        protocol, verdict.first, verdict.second, verdict.outcome, verdict.value, errors,
        automatic=verdict.automatic, attributes=answers, post_edit=verdict.post_edit,
    )  # fmt: skip


def _both_orders(verdicts: Sequence[tuple[int, ModelVerdict]]) -> list[tuple[int, Judgment, bool]]:
    """The pairs with a verdict in each order, and whether those agree."""
    given = {(n, v.first, v.second): _judgment(v) for n, v in verdicts if v.second and v.readable}
    return [
        (segment, one, winner(one) == winner(other))
        for (segment, first, second), one in given.items()
        if first < second and (other := given.get((segment, second, first)))
    ]


def _entries(verdicts: Sequence[tuple[int, ModelVerdict]]) -> list[JudgmentEntry]:
    """As judgments, each by a judge named after its question. Orders that disagree make a tie."""
    pairs = [
        JudgmentEntry(segment, "", one if agree else replace(one, outcome=Outcome.TIE))
        for segment, one, agree in _both_orders(verdicts)
    ]
    singles = ((segment, v) for segment, v in verdicts if v.readable and not v.second)
    return pairs + [JudgmentEntry(segment, v.question, _judgment(v)) for segment, v in singles]


def _ratings(
    judged: CorpusJudgments, entry: JudgmentEntry, questions: set[str]
) -> Iterator[tuple[str, _Subject, Rating]]:
    """Each thing that a judgment rates, by name. A rating that is a category is a string."""
    j, spec = entry.judgment, PROTOCOLS[entry.judgment.protocol]
    first, second = sorted((j.first, j.second))
    given: dict[str, Rating | None] = {HTER.name: judged.hter(entry)}
    if j.outcome and not j.automatic:
        given["preference"] = winner_by_name(j)
    if spec.mean:
        given[spec.mean.name] = j.value
    if spec.marks_errors and (penalty := judged.weights.penalty(j.errors)) == penalty:
        given[MQM.name] = penalty
    for score in (score for score in judged.question_scores if score.question in questions):
        number = score.number(j.answers_to(score.question))
        given[score.metric.name] = str(number) if number is not None and score.metric.proportion else number
    return ((name, (entry.segment, first, second), r) for name, r in given.items() if r is not None)


def _people_ratings(people: CorpusJudgments) -> Mapping[tuple[str, _Subject], Mapping[str, Rating]]:
    # One who never answers a question, as in work from before it was added, has not said no.
    asked: defaultdict[str, set[str]] = defaultdict(set)
    for entry in people.counted:
        every = people.questions if entry.judgment.protocol is Protocol.QUESTIONS else ()
        asked[entry.judge] |= {name for name, _ in entry.judgment.attributes} | {each.name for each in every}
    ratings: defaultdict[tuple[str, _Subject], dict[str, Rating]] = defaultdict(dict)
    for entry in people.counted:
        for name, subject, rating in _ratings(people, entry, asked[entry.judge]):
            ratings[name, subject][entry.judge] = rating
    return dict(ratings)


@dataclass(frozen=True)
class _Figures:
    """Makes rows like `template`, with intervals from resampling the documents or segments."""

    corpus: Corpus
    template: Score

    def of_means(
        self, metric: Metric, rows: Sequence[Sequence[float]], statistic: Callable[..., Array] = np.asarray
    ) -> list[Score]:
        """Each row is a segment and some numbers. The statistic takes the means of those."""
        if not rows:
            return []
        table, documents = np.array(rows, dtype=np.float64), document_names(self.corpus.items)
        segments, places = np.unique(table[:, 0].astype(int), return_inverse=True)
        units = Units.of(document_codes(documents[segment] for segment in segments), USUAL.unit)
        sums = np.zeros((units.count, table.shape[1]))
        np.add.at(sums, units.codes[places], np.column_stack([np.ones(len(rows)), table[:, 1:]]))
        values = resampled(
            lambda w: statistic(*ratio((w @ sums[:, 1:]).T, w @ sums[:, 0])),
            np.arange(units.count),
            units,
            USUAL,
        )
        signature = f"{self.template.signature}|{USUAL.signature(units)}"
        like = replace(self.template, metric=metric.name, signature=signature, reason="ratings never vary")
        effective = np.array([len(rows) ** 2 / (sums[:, 0] ** 2).sum()])
        return [estimated(like, like.system, len(rows), estimates(values[None], effective, [metric])[0])]

    def agreement(self, pairs: Sequence[tuple[int, Rating, Rating]]) -> list[Score]:
        """Each pair is a segment, and two ratings of the same thing in it."""
        if not pairs:
            return []
        numbers = [(n, a, b) for n, a, b in pairs if not (isinstance(a, str) or isinstance(b, str))]
        documents = {str(place): name for place, name in enumerate(document_names(self.corpus.items))}
        items, ratings = [str(pair[0]) for pair in pairs], [{0: a, 1: b} for _, a, b in pairs]
        table = RatingTable(("one", "other"), items, ratings, documents=documents)
        (kappa,) = rating_agreement(table, self.template.dataset, metrics=[_KAPPAS[bool(numbers)].name]).rows
        signature = f"{self.template.signature}|{kappa.signature}"
        return [
            *self.of_means(AGREEMENT, [] if numbers else [(n, a == b) for n, a, b in pairs]),
            *self.of_means(PEARSON, [(n, a, b, a * a, b * b, a * b) for n, a, b in numbers], _pearson),
            replace(kappa, system=self.template.system, slice=self.template.slice, signature=signature),
        ]


def _pearson(a: Array, b: Array, aa: Array, bb: Array, ab: Array) -> Array:
    variances = np.maximum(aa - a * a, 0).round(9) * np.maximum(bb - b * b, 0).round(9)
    return np.clip(ratio(ab - a * b, np.sqrt(variances)), -1, 1)


def _about_replies(figures: _Figures, verdicts: Sequence[tuple[int, ModelVerdict]]) -> list[Score]:
    asked = [(segment, v) for segment, v in verdicts if not v.automatic]
    choices = [(n, v.outcome is Outcome.FIRST) for n, v in asked if v.outcome not in (None, Outcome.TIE)]
    return [
        *figures.of_means(READABLE, [(segment, v.readable) for segment, v in asked]),
        *figures.of_means(CONSISTENCY, [(segment, agree) for segment, _, agree in _both_orders(asked)]),
        *figures.of_means(CHOSE_FIRST, choices),
    ]


def _against_people(
    figures: _Figures,
    entries: Sequence[JudgmentEntry],
    people: CorpusJudgments,
    theirs: Mapping[tuple[str, _Subject], Mapping[str, Rating]],
) -> Iterator[list[Score]]:
    """The judge against each person, and then each two people against each other, on the same outputs."""
    pairs: defaultdict[tuple[str, str], list[tuple[int, Rating, Rating]]] = defaultdict(list)
    judge = figures.template
    for entry in entries:
        for name, subject, rating in _ratings(people, entry, {entry.judge}):
            given = [rating for _, rating in sorted(theirs.get((name, subject), {}).items())]
            pairs[name, judge.system] += [(entry.segment, rating, other) for other in given]
            pairs[name, f"people with each other ({judge.system})"] += [
                (entry.segment, a, b) for a, b in combinations(given, 2)
            ]
    for (name, who), rated in pairs.items():
        row = replace(judge, system=who, slice=f"measure={name}")
        yield _Figures(figures.corpus, row).agreement(rated)


def _ranking(corpus: Corpus, dataset: str, judge: Layer, entries: Sequence[JudgmentEntry]) -> Results:
    """The scores that the systems would have if this model were the only judge."""
    given: defaultdict[str, list[list[Judgment]]] = defaultdict(lambda: [[] for _ in corpus.items])
    for entry in entries:
        given[f"{judge.name}/{entry.judge}"][entry.segment].append(entry.judgment)
    layers = [each for each in corpus.layers if each.layer.role is not Role.ANNOTATOR]
    layers += [
        LayerAnswers(Layer(name, Role.ANNOTATOR), [Answer(judgments=tuple(own)) for own in by_item])
        for name, by_item in given.items()
    ]
    settings = {name: value for name, value in corpus.settings.items() if name in ("lang", "mqm_weights")}
    results = rank_corpus(replace(corpus, layers=layers, settings=settings, campaign=None), dataset).results
    by = f"model judge={judge.name}"
    rows = [
        replace(
            row,
            slice=by if row.slice == ALL else f"{by}, {row.slice}",
            signature=f"{judge.meta.get('signature', '')}|{row.signature}",
        )
        for row in results.rows
    ]
    return Results(rows, metrics=results.metrics)
