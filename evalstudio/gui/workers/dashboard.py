"""What the dashboard's process does. It keeps one `CountCache` from job to job."""

import gc
from collections.abc import Sequence
from pathlib import Path

from evalstudio.core.changes import Change
from evalstudio.gui.workers.process import Context
from evalstudio.project.scores.cache import CountCache
from evalstudio.project.views.dashboard import respond
from evalstudio.project.views.query import Query
from evalstudio.store.store import Store


def follow(context: Context, changes: Sequence[Change]) -> None:
    if cache := context.state.get("cache"):
        for change in changes:
            cache.follow(change)


def show(context: Context, path: Path, dataset_id: int, query: Query) -> None:
    """Sends each of the replies to the query as soon as it is ready."""
    if "cache" not in context.state:
        context.state["cache"] = CountCache(Store(path), dataset_id)
    cache: CountCache = context.state["cache"]
    if cache.outdated:
        context.progress(0, 0, "Reading the dataset")
        gc.collect()
        cache.read()
        # Answers hold no cycles, and each search for some among millions would take a second.
        gc.freeze()
    for reply in respond(cache, query, context.progress):
        context.send(reply)
