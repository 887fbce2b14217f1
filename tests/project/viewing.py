"""Asking for the dashboard's views without a window."""

from evalstudio.project.scores.cache import CountCache
from evalstudio.project.views.dashboard import respond
from evalstudio.project.views.query import Query


def cache_of(project, dataset):
    """A cache that follows the project's edits."""
    cache = CountCache(project.store, project.dataset(dataset).id)
    project.store.notices.listen(cache.follow)
    return cache


def options_of(cache, **query):
    return next(respond(cache, Query(**query)))


def content_of(cache, query):
    return list(respond(cache, query))[-1]
