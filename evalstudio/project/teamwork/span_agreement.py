"""Agreement on spans and chains: the task's own scores between each two annotators, and kappa on tokens."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import repeat

import numpy as np

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.edits import canonical
from evalstudio.annotations.scheme import Scheme
from evalstudio.annotations.team.differences import count_differences
from evalstudio.core.bulk import quick_replace
from evalstudio.core.items import Item
from evalstudio.core.progress import Progress
from evalstudio.core.results import Results
from evalstudio.core.scores import ALL, Metric, Score
from evalstudio.core.text.tokens import tokenize
from evalstudio.metrics.human.agreement import COEFFICIENTS
from evalstudio.metrics.human.rating_groups import Ratings
from evalstudio.metrics.measure import Array, Case, Measure, ratio
from evalstudio.metrics.resampling import Resampling, effective_units
from evalstudio.metrics.units import Codes, Units
from evalstudio.project.scores.selection import settings_for
from evalstudio.project.scores.slices import LABEL
from evalstudio.project.teamwork.coefficients import (
    EVERYONE,
    UNDEFINED,
    Estimator,
    Pair,
    estimated,
    estimates,
    listed_pairs,
    pair_name,
    resampled,
)
from evalstudio.tasks.task import ScoringInput, Task

_Labels = tuple[str, ...]
_CASES_AT_ONCE = 1000


class SharedWork:
    """Which items each two of a corpus's layers have finished, and the distinct answers that were given.

    In a large team most people give one of a few answers, so each two of those are compared only once.
    """

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.names = corpus, [person.layer.name for person in corpus.layers]
        self.done = np.array([[answer.done for answer in person.answers] for person in corpus.layers])
        met = np.argwhere(np.triu(self.done @ self.done.T.astype(np.float32), 1))
        self.items = {(a, b): np.flatnonzero(self.done[a] & self.done[b]) for a, b in met.tolist()}
        """For each pair that has any."""
        self.pairs = listed_pairs(len(self.names), self.items)
        self._answers: list[tuple[Item, Answer]] = []
        self._numbers = np.zeros(self.done.shape, np.intp)
        for index, item in enumerate(corpus.items):
            distinct, first = list[Answer](), len(self._answers)
            for person in np.flatnonzero(self.done[:, index]).tolist():
                answer = corpus.layers[person].answers[index]
                if (said := quick_replace(canonical(answer), seconds=0.0)) not in distinct:
                    distinct.append(said)
                    self._answers.append((item, answer))
                self._numbers[person, index] = first + distinct.index(said)

    def name(self, pair: Pair) -> str:
        return pair_name(self.names[pair[0]], self.names[pair[1]])

    def cases(self, pairs: Sequence[Pair]) -> tuple[list[Case], dict[Pair, Codes]]:
        """The distinct cases with each pair's first as the gold, and which is that of each of its items."""
        size, answers = len(self._answers), self._answers
        keys = [
            (size * self._numbers[a] + self._numbers[b])[self.items[min(a, b), max(a, b)]] for a, b in pairs
        ]
        distinct, places = np.unique(np.concatenate(keys), return_inverse=True)
        numbers = map(divmod, distinct.tolist(), repeat(size))
        cases = [Case(answers[a][0], (answers[a][1],), answers[b][1]) for a, b in numbers]
        return cases, dict(zip(pairs, np.split(places, np.cumsum([*map(len, keys)])), strict=False))

    def gaps(self, scheme: Scheme) -> list[dict[str, float]]:
        """For each item, by the name of each pair that finished it, how many differences they have."""
        cases, places = self.cases(list(self.items))
        counts = [float(_differences(case.gold, case.answer, scheme)) for case in cases]
        gaps: list[dict[str, float]] = [{} for _ in self.corpus.items]
        for pair, items in self.items.items():
            for index, name, place in zip(items.tolist(), repeat(self.name(pair)), places[pair].tolist()):
                gaps[index][name] = counts[place]
        return gaps


def task_agreement(
    task: Task, work: SharedWork, dataset: str, resampling: Resampling, units: Units, progress: Progress
) -> Results:
    """The task's F scores for each pair of the corpus's layers, and their mean over the pairs."""
    corpus, people, rows = work.corpus, work.corpus.layers, []
    metrics: dict[str, Metric] = {}
    for measure in task.measures(
        ScoringInput(corpus, people[:1], people[1:], settings_for(task, corpus, None))
    ):
        # Precision and recall would depend on who is taken for the gold.
        if wanted := {m.name: m for m in measure.metrics if m.name.endswith("f1") or m.name == task.headline}:
            metrics |= wanted
            signature = f"{measure.signature}|{resampling.signature(units)}"
            template = Score(dataset, "", "", ALL, None, signature=signature, reason="nobody marked anything")
            rows += _measure_rows(measure, wanted, work, template, resampling, units, progress)
    return Results(rows, metrics=metrics)


def token_agreement(corpus: Corpus, dataset: str, resampling: Resampling, units: Units) -> Results:
    """Kappa over the set of labels on each token, and for each label over whether a token has it."""
    tallies: Counter[tuple[int, tuple[tuple[int, _Labels], ...]]] = Counter()
    for index, item in enumerate(corpus.items):
        answers = {
            n: person.answers[index] for n, person in enumerate(corpus.layers) if person.answers[index].done
        }
        starts, ends = zip(*(item.tokens or tokenize(item.text) or [(0, 0)]), strict=True)
        marked = {person: _token_labels(answer, starts, ends) for person, answer in answers.items()}
        touched = set().union(*marked.values())
        for token in [*touched, None]:
            views = tuple((person, labels.get(token, ())) for person, labels in marked.items())
            tallies[index, views] += len(starts) - len(touched) if token is None else 1
    tallies = +tallies
    sets = {labels: n for n, labels in enumerate(sorted({own for _, views in tallies for _, own in views}))}
    ratings = Ratings.of(
        ({person: sets[labels] for person, labels in views} for _, views in tallies),
        range(len(sets)),
        units.codes[[index for index, _ in tallies]],
        list(tallies.values()),
    )
    slices = {ALL: ratings}
    for label in sorted({label for labels in sets for label in labels} - {""}):
        has = np.array([label in labels for labels in sets], np.intp)
        slices[f"{LABEL}={label}"] = replace(
            ratings, categories=has[ratings.categories], positions=np.arange(2.0)
        )
    given = {bool(item.tokens) for item in corpus.items}
    signature = f"tokens:{'mixed' if len(given) > 1 else 'given' if True in given else 'rule'}"
    raters, rows = [person.layer.name for person in corpus.layers], []
    for name, ratings in slices.items():
        template = Score(dataset, "", "token_kappa", name, None, signature=signature)
        rows += Estimator(ratings, raters, resampling, units).kappas([template])[0]
    return Results(rows, metrics={"token_kappa": COEFFICIENTS["token_kappa"]})


def _differences(one: Answer, other: Answer, scheme: Scheme) -> int:
    """In what they mark, in their words' heads and relations, and in their texts."""
    trees = sum(
        a.head != b.head or a.deprel != b.deprel for a, b in zip(one.words, other.words, strict=False)
    )
    return count_differences(one, other, scheme) + trees + (one.texts != other.texts)


def _measure_rows(
    measure: Measure,
    wanted: Mapping[str, Metric],
    work: SharedWork,
    template: Score,
    resampling: Resampling,
    units: Units,
    progress: Progress,
) -> list[Score]:
    columns = list(_scores(measure, wanted, np.zeros((1, measure.width))))
    templates = [replace(template, slice=part, metric=name) for part, name in columns]

    def scores(totals: Array) -> Array:
        return np.stack([*_scores(measure, wanted, totals).values()], axis=-1)

    def mean_scores(turns: Array, drawn: Array) -> Array:
        # With the resamples side by side in memory, each count is read in one sweep.
        totals = (np.hstack([*turns]).T @ drawn.T).reshape(len(turns), measure.width, -1).swapaxes(1, 2)
        return np.asarray(np.mean([*_scores(measure, wanted, totals).values()], axis=1))

    def rows_of(system: str, n: int, values: Array, counts: Array) -> list[Score]:
        figures = estimates(
            values, effective_units(counts[:, None], scores)[0], [wanted[c[1]] for c in columns]
        )
        return [
            estimated(like, system, n, own) for like, own in zip(templates, figures.tolist(), strict=True)
        ]

    # Each takes a turn as the gold. That changes nothing for exact matches, but does for loose ones.
    cases, places = work.cases([turn for a, b in work.items for turn in ((a, b), (b, a))])
    counts = np.zeros((len(cases), measure.width))
    for start in range(0, len(cases), _CASES_AT_ONCE):
        progress(start, len(cases), "Comparing annotators")
        counts[start : start + _CASES_AT_ONCE] = measure.count(cases[start : start + _CASES_AT_ONCE])
    rows = []
    sums, weights = np.zeros((2, len(columns), 1 + resampling.resamples))
    pooled = np.zeros((units.count, measure.width))
    for done, pair in enumerate(work.pairs):
        progress(done, len(work.pairs), "Resampling")
        if (shared := work.items.get(pair)) is None:
            rows += [estimated(like, work.name(pair), 0, UNDEFINED) for like in templates]
            continue
        used, codes = np.unique(units.codes[shared], return_inverse=True)
        turns = np.zeros((2, len(used), measure.width))
        for turn, order in zip(turns, (pair, pair[::-1]), strict=True):
            np.add.at(turn, codes, counts[places[order]])

        statistic = partial(mean_scores, turns[:1] if np.array_equal(*turns) else turns)
        values = resampled(statistic, used, units, resampling, measure.width)
        sums += len(shared) * np.nan_to_num(values)
        weights += len(shared) * ~np.isnan(values)
        pooled[used] += turns.sum(axis=0)
        rows += rows_of(work.name(pair), len(shared), values, turns.sum(axis=0))
    if len(work.names) > 2:
        overall = rows_of(EVERYONE, len(work.corpus.items), ratio(sums, weights), pooled)
        rows += [replace(row, signature=f"pairs:mean|{row.signature}") for row in overall]
    return rows


def _scores(measure: Measure, wanted: Collection[str], totals: Array) -> dict[tuple[str, str], Array]:
    """By slice and metric."""
    parts = {f"{LABEL}={label}": part.values for label, part in measure.by_label(totals).items()}
    slices = {ALL: measure.score(totals), **parts}
    return {
        (part, name): values[name] for part, values in slices.items() for name in wanted if name in values
    }


def _token_labels(answer: Answer, starts: Sequence[int], ends: Sequence[int]) -> dict[int | None, _Labels]:
    """The labels of the spans that touch each token, for the tokens that any does."""
    labels: dict[int | None, _Labels] = {}
    for span in answer.spans:
        for start, end in span.pieces:
            for token in range(bisect_right(ends, start), bisect_left(starts, end) if start < end else 0):
                others = labels.get(token)
                labels[token] = tuple(sorted({*others, span.label})) if others else (span.label,)
    return labels
