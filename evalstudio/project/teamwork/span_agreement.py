"""Agreement on spans and chains: the task's own scores between each two annotators, and kappa on tokens."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.scheme import Scheme
from evalstudio.annotations.team.differences import count_differences
from evalstudio.core.progress import Progress
from evalstudio.core.results import Results
from evalstudio.core.scores import ALL, Metric, Score
from evalstudio.core.text.tokens import tokenize
from evalstudio.metrics.human.agreement import COEFFICIENTS, MISSING, RatingMatrix
from evalstudio.metrics.measure import Array, Case, Measure, ratio
from evalstudio.metrics.resampling import Resampling, effective_units
from evalstudio.metrics.units import Units
from evalstudio.project.scores.selection import settings_for
from evalstudio.project.scores.slices import LABEL
from evalstudio.project.teamwork.coefficients import (
    EVERYONE,
    NOTHING_SHARED,
    Estimator,
    estimated,
    pair_name,
    resampled,
)
from evalstudio.tasks.task import ScoringInput, Task

_Labels = tuple[str, ...]


def task_agreement(
    task: Task, corpus: Corpus, dataset: str, resampling: Resampling, units: Units, progress: Progress
) -> Results:
    """The task's F scores for each pair of the corpus's layers, and their mean over the pairs."""
    people, rows = corpus.layers, []
    metrics: dict[str, Metric] = {}
    for measure in task.measures(
        ScoringInput(corpus, people[:1], people[1:], settings_for(task, corpus, None))
    ):
        # Precision and recall would depend on who is taken for the gold.
        if wanted := {m.name: m for m in measure.metrics if m.name.endswith("f1") or m.name == task.headline}:
            metrics |= wanted
            signature = f"{measure.signature}|{resampling.signature(units)}"
            template = Score(dataset, "", "", ALL, None, signature=signature)
            rows += _measure_rows(measure, wanted, corpus, template, resampling, units, progress)
    return Results(rows, metrics=metrics)


def token_agreement(corpus: Corpus, dataset: str, resampling: Resampling, units: Units) -> Results:
    """Kappa over the set of labels on each token, and for each label over whether a token has it."""
    tallies: Counter[tuple[int, tuple[_Labels | None, ...]]] = Counter()
    for index, item in enumerate(corpus.items):
        answers = [person.answers[index] for person in corpus.layers]
        starts, ends = zip(*(item.tokens or tokenize(item.text) or [(0, 0)]), strict=True)
        marked = [_token_labels(answer, starts, ends) for answer in answers]
        touched = set().union(*marked)
        for token in [*touched, None]:
            views = tuple(m.get(token, ()) if a.done else None for a, m in zip(answers, marked, strict=True))
            tallies[index, views] += len(starts) - len(touched) if token is None else 1
    used = {labels for _, views in tallies for labels in views if labels is not None}
    sets = {labels: index for index, labels in enumerate(sorted(used))}
    codes = np.array([[MISSING if v is None else sets[v] for v in views] for _, views in tallies])
    unit, copies = units.codes[[index for index, _ in tallies]], np.array(list(tallies.values()), np.float64)
    slices = {ALL: RatingMatrix(codes, np.arange(len(sets), dtype=np.float64), unit, copies)}
    for label in sorted({label for labels in sets for label in labels} - {""}):
        has = np.array([*(label in labels for labels in sets), MISSING])
        slices[f"{LABEL}={label}"] = RatingMatrix(has[codes], np.arange(2.0), unit, copies)
    given = {bool(item.tokens) for item in corpus.items}
    signature = f"tokens:{'mixed' if len(given) > 1 else 'given' if True in given else 'rule'}"
    raters, rows = [person.layer.name for person in corpus.layers], []
    for name, ratings in slices.items():
        template = Score(dataset, "", "token_kappa", name, None, signature=signature)
        rows += Estimator(ratings, raters, template, resampling, units).kappas()
    return Results(rows, metrics={"token_kappa": COEFFICIENTS["token_kappa"]})


def differences(one: Answer, other: Answer, scheme: Scheme) -> int:
    """In what they mark, in their words' heads and relations, and in their texts."""
    trees = sum(
        a.head != b.head or a.deprel != b.deprel for a, b in zip(one.words, other.words, strict=False)
    )
    return count_differences(one, other, scheme) + trees + (one.texts != other.texts)


def _measure_rows(
    measure: Measure,
    wanted: Mapping[str, Metric],
    corpus: Corpus,
    template: Score,
    resampling: Resampling,
    units: Units,
    progress: Progress,
) -> list[Score]:
    items, pairs = corpus.items, list(combinations(corpus.layers, 2))
    columns = list(_scores(measure, wanted, np.zeros((1, measure.width))))

    def scores(totals: Array) -> Array:
        return np.stack([*_scores(measure, wanted, totals).values()], axis=-1)

    def rows_of(row: Score, values: Array, counts: Array) -> list[Score]:
        effective = effective_units(counts[:, None], scores)[0].tolist()
        reason = "nobody marked anything" if row.n else NOTHING_SHARED
        return [
            estimated(replace(row, slice=part, metric=name), wanted[name], own, enough, reason)
            for (part, name), own, enough in zip(columns, values, effective, strict=True)
        ]

    rows, anyone = [], set[int]()
    sums, weights = np.zeros((2, len(columns), 1 + resampling.resamples))
    pooled = np.zeros((units.count, measure.width))
    for done, (first, second) in enumerate(pairs):
        progress(done, len(pairs), "Comparing annotators")
        shared = [i for i in range(len(items)) if first.answers[i].done and second.answers[i].done]
        values, turns = np.full(sums.shape, np.nan), np.zeros((2, units.count, measure.width))
        if shared:
            # Each takes a turn as the gold. That changes nothing for exact matches, but does for loose ones.
            for turn, gold, other in zip(turns, (first, second), (second, first), strict=True):
                cases = [Case(items[i], (gold.answers[i],), other.answers[i]) for i in shared]
                np.add.at(turn, units.codes[shared], measure.count(cases))

            def statistic(drawn: Array, turns: Array = turns) -> Array:
                return np.asarray(scores(drawn @ turns).mean(axis=0).T)

            values = resampled(statistic, units.count, resampling)
        sums += len(shared) * np.nan_to_num(values)
        weights += len(shared) * ~np.isnan(values)
        anyone.update(shared)
        pooled += turns.sum(axis=0)
        pair = replace(template, system=pair_name(first.layer.name, second.layer.name), n=len(shared))
        rows += rows_of(pair, values, turns.sum(axis=0))
    if len(pairs) > 1:
        overall = replace(
            template, system=EVERYONE, n=len(anyone), signature=f"pairs:mean|{template.signature}"
        )
        rows += rows_of(overall, ratio(sums, weights), pooled)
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
    for span in answer.spans if answer.done else ():
        for start, end in span.pieces:
            for token in range(bisect_right(ends, start), bisect_left(starts, end) if start < end else 0):
                others = labels.get(token)
                labels[token] = tuple(sorted({*others, span.label})) if others else (span.label,)
    return labels
