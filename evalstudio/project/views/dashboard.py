"""Answers the dashboard's queries, for automatic and human scores alike."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from evalstudio.core.bulk import in_bulk
from evalstudio.core.progress import Progress, silent
from evalstudio.metrics.resampling import USUAL
from evalstudio.metrics.units import Units
from evalstudio.project.judgments.correlations import MetricsAgainstPeople
from evalstudio.project.scores.cache import CountCache
from evalstudio.project.scores.scoring import Choices
from evalstudio.project.scores.selection import NothingToScore
from evalstudio.project.scores.slices import SliceFields, Where, conditions, filtered
from evalstudio.project.views import judgments
from evalstudio.project.views.choices import choice_view, has_choices
from evalstudio.project.views.correlations import correlations
from evalstudio.project.views.curves import curve, varying_numbers
from evalstudio.project.views.items import items
from evalstudio.project.views.leaderboard import labels, leaderboard, slices
from evalstudio.project.views.pair_states import ranking_view
from evalstudio.project.views.query import Query, QueryOptions, ViewContent
from evalstudio.project.views.sources import MOST_SLICES, AutomaticScores, HumanScores, ScoreSource
from evalstudio.tasks.judged import CorpusJudgments
from evalstudio.tasks.ranking import LANGUAGES, rank_corpus
from evalstudio.tasks.stopping import with_analysis

Views = Mapping[str, Callable[[Any], ViewContent]]
Replies = Iterator[QueryOptions | ViewContent]


# These two views load the analyses of every task, which the first scores should not wait for.
def _head_to_head(source: AutomaticScores) -> ViewContent:
    from evalstudio.project.views.head_to_head import head_to_head

    return head_to_head(source)


def _errors(source: AutomaticScores) -> ViewContent:
    from evalstudio.project.views.errors import errors

    return errors(source)


_AUTOMATIC: Views = {
    "leaderboard": leaderboard,
    "labels": labels,
    "choices": choice_view,
    "slices": slices,
    "curve": curve,
    "duel": _head_to_head,
    "errors": _errors,
    "items": items,
}
_HUMAN: Views = {
    "ranking": ranking_view,
    "slices": slices,
    "curve": curve,
    "pairs": judgments.wins,
    "errors": judgments.error_categories,
    "metrics": correlations,
    "judges": judgments.judges,
    "judgments": judgments.judgments,
}
_RESAMPLED = ("leaderboard", "labels", "slices", "curve", "duel")
_MOST_VALUES = 1000
_QUICK_CASES = 20_000
"""Up to this many items times systems, intervals take too short a time to show the scores first."""


def respond(cache: CountCache, query: Query, progress: Progress = silent) -> Replies:
    """The options, and then the view: first without its intervals, if they will take a while."""
    cache.read()
    return (_human if query.human else _automatic)(cache, query, progress)


def _automatic(cache: CountCache, query: Query, progress: Progress) -> Replies:
    choices = query.choices
    try:
        with in_bulk():
            comparison = cache.comparison(choices, progress)
    except NothingToScore as error:
        if any(answer.judgments for layer in cache.corpus.layers for answer in layer.answers):
            raise NothingToScore(f"{error} The judgments so far are under Human scores.") from None
        raise
    where = _still_valid(choices.where, comparison.fields)
    baseline = choices.baseline if choices.baseline in comparison.systems else None
    several, gold = len(comparison.systems) > 1, not comparison.lacks_gold
    numbers = varying_numbers(cache.corpus, comparison.systems)
    applies = {"labels": bool(comparison.labels), "curve": bool(numbers), "duel": several, "errors": gold}
    applies["choices"] = has_choices(comparison)
    views = [view for view in _AUTOMATIC if applies.get(view, True)]
    view = query.view if query.view in views else views[0]
    query = replace(query, view=view, choices=replace(choices, where=where, baseline=baseline))
    source = AutomaticScores(cache.findings, query, False, progress)
    options = _options(source, views, comparison.fields)
    yield replace(
        options,
        golds=comparison.golds,
        systems=comparison.systems,
        metrics=comparison.available_metrics,
        numbers=numbers,
        label_noun=source.label_noun,
    )
    comparison.require_items(where)
    cases = len(comparison.items) * len(comparison.systems)
    slow = cases > _QUICK_CASES or choices.test != "bootstrap" or comparison.resampling.resamples > 1000
    for intervals in (False, True) if slow and view in _RESAMPLED else (True,):
        source.intervals = intervals
        with in_bulk():
            content = _AUTOMATIC[view](source)
        yield content


def _human(cache: CountCache, query: Query, progress: Progress) -> Replies:
    progress(0, 0, "Scoring the judgments")
    fields, resampling = SliceFields(cache.corpus.items), query.choices.resampling or USUAL
    where = _still_valid(query.choices.where, fields)
    corpus = filtered(cache.derived(("analysis",), lambda: with_analysis(cache.corpus)), where)
    entries = cache.derived(("judgments", where), lambda: CorpusJudgments(corpus).counted)
    pairs = sorted({corpus.items[entry.segment].meta.get(LANGUAGES, "") for entry in entries} - {""})
    pair = query.languages if query.languages in pairs else next(iter(pairs), "")
    corpus = filtered(corpus, {LANGUAGES: pair} if pairs[1:] else None)
    query = replace(query, choices=replace(query.choices, where=where), languages=pair)

    def scores(*by: str) -> HumanScores:
        key = "ranking", where, pair, by, resampling
        return HumanScores(
            cache.derived(
                key, lambda: rank_corpus(corpus, by=by, resampling=resampling, most_slices=MOST_SLICES)
            ),
            query,
        )

    source = scores()
    by, human = source.slice_fields, source.metrics
    numbers = varying_numbers(source.corpus, source.order) if human else []
    applies = {
        "slices": bool(by),
        "curve": bool(numbers),
        "pairs": "bradley_terry" in human,
        "errors": "mqm" in human,
    }
    views = [view for view in _HUMAN if applies.get(view, True)]
    query = source.query = replace(query, view=query.view if query.view in views else views[0])
    automatic = {}
    if human and query.view == "slices":
        source = scores(query.by if query.by in by else by[0])
    elif human and query.view == "metrics":
        with suppress(NothingToScore):
            comparison = source.comparison = cache.derived(
                ("comparison", where, pair, resampling),
                lambda: Choices(resampling=resampling).compare(cache.task, corpus, "", cache.store, progress),
            )
            automatic = {name: metric.title for name, metric in comparison.available_metrics.items()}
            if query.automatic in automatic.keys() - comparison.metrics:
                comparison.count([*comparison.metrics, query.automatic], progress)
            source.against_people = cache.derived(
                ("against people", where, pair, resampling, source.metric.name, list(comparison.metrics)),
                lambda: MetricsAgainstPeople(source.ranking, comparison, source.metric.name, progress),
            )
    if human or where:
        yield replace(_options(source, views, fields), languages=pairs, automatic=automatic, numbers=numbers)
    if not human:
        advice = (
            "Judge some outputs on the Judge tab, or import judgments: MQM, ESA or a table of preferences."
        )
        raise NothingToScore("Nothing that passes the filter has been judged." if where else advice)
    yield _HUMAN[query.view](source)


def _options(source: ScoreSource, views: Sequence[str], fields: SliceFields) -> QueryOptions:
    filters = {name: fields.values(name)[:_MOST_VALUES] for name in fields.names}
    grouped = bool(Units.of(source.fields.documents).documents)
    return QueryOptions(views, source.metrics, list(source.metrics), source.slice_fields, filters, grouped)


def _still_valid(where: Where | None, fields: SliceFields) -> Where | None:
    """The filter without the fields and values that have gone since it was chosen, as after an undo."""
    return {
        field: kept
        for field, values in conditions(where).items()
        if field in fields.names and (kept := [value for value in values if value in fields.values(field)])
    } or None
