"""Answers each of the dashboard's queries with a view."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from evalstudio.core.bulk import in_bulk
from evalstudio.core.datasets import Settings
from evalstudio.core.progress import Progress, silent
from evalstudio.core.scores import Metric
from evalstudio.metrics.units import Units
from evalstudio.project.scores.cache import CountCache
from evalstudio.project.scores.comparison import Comparison
from evalstudio.project.scores.lineup import NothingToScore
from evalstudio.project.scores.slices import conditions
from evalstudio.project.views.errors import errors, gold_errors
from evalstudio.project.views.head_to_head import head_to_head
from evalstudio.project.views.items import items
from evalstudio.project.views.scene import Panel, Query, Scene
from evalstudio.project.views.standings import labels, leaderboard, sliceable, slices

_VIEWS: Mapping[str, Callable[[Scene], Panel]] = {
    "leaderboard": leaderboard,
    "labels": labels,
    "slices": slices,
    "duel": head_to_head,
    "errors": errors,
    "gold": gold_errors,
    "items": items,
}
_RESAMPLED = ("leaderboard", "labels", "slices", "duel")
_MOST_VALUES = 1000
_QUICK_CASES = 20_000
"""Up to this many items times systems, intervals take too short a time to show the scores first."""


@dataclass(frozen=True, slots=True)
class Outline:
    """What there is to choose from."""

    views: Sequence[str]
    golds: Sequence[str]
    systems: Sequence[str]
    metrics: Mapping[str, Metric]
    """Also those that are only counted when chosen."""
    counted: Sequence[str]
    slices: Sequence[str]
    filters: Mapping[str, Sequence[str]]
    """Each field's values."""
    settings: Settings
    has_documents: bool
    """Whether items share documents, so that there is a unit to choose."""


def respond(cache: CountCache, query: Query, progress: Progress = silent) -> Iterator[Outline | Panel]:
    """The outline, and then the view: first without its intervals, if they will take a while."""
    try:
        comparison = cache.comparison(query.choices, progress)
    except NothingToScore as error:
        if any(answer.judgments for layer in cache.corpus.layers for answer in layer.answers):
            raise NothingToScore(f"{error} The judgments so far are under Human scores.") from None
        raise
    choices, fields, views = query.choices, comparison.fields, _views(comparison)
    yield Outline(
        views,
        comparison.golds,
        comparison.systems,
        comparison.available_metrics,
        list(comparison.metrics),
        sliceable(Scene(comparison, cache.findings, Query())),
        {name: fields.values(name)[:_MOST_VALUES] for name in fields.names},
        comparison.settings,
        bool(Units.of(fields.documents).documents),
    )
    # What was chosen may have gone since, with an undo or a removed layer.
    where = {
        field: kept
        for field, values in conditions(choices.where).items()
        if field in fields.names and (kept := [value for value in values if value in fields.values(field)])
    }
    baseline = choices.baseline if choices.baseline in comparison.systems else None
    view = query.view if query.view in views else "leaderboard"
    query = replace(query, view=view, choices=replace(choices, where=where or None, baseline=baseline))
    comparison.require_items(where)
    cases = len(comparison.items) * len(comparison.systems)
    slow = cases > _QUICK_CASES or choices.test != "bootstrap" or comparison.resampling.resamples > 1000
    for intervals in (False, True) if slow and view in _RESAMPLED else (True,):
        with in_bulk():
            panel = _VIEWS[view](Scene(comparison, cache.findings, query, intervals, progress))
        yield panel


def _views(comparison: Comparison) -> list[str]:
    lacking = [] if comparison.labels else ["labels"]
    lacking += ["duel", "gold"] if len(comparison.systems) < 2 else []
    lacking += ["errors", "gold"] if comparison.lacks_gold else []
    return [view for view in _VIEWS if view not in lacking]
