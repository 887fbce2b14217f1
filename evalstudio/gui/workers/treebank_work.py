"""Querying in another process, which keeps the treebank loaded and imports no Qt."""

from pathlib import Path

from evalstudio.formats.treebanks.grew import parse_request
from evalstudio.gui.workers.process import Context
from evalstudio.project.treebank.foils import Alteration
from evalstudio.project.treebank.making import Found, PairMaker, keep_pairs, unreviewed
from evalstudio.store.store import Store

MOST = 20_000
"""The most matches that the window lists and offers for review."""


def _maker(context: Context, path: Path) -> PairMaker:
    if context.state.get("path") != path:
        context.progress(0, 0, "Reading the treebank")
        context.state.update(maker=PairMaker(path), path=path)
    maker: PairMaker = context.state["maker"]
    return maker


def describe(context: Context, path: Path) -> tuple[int, int, dict[str, list[str]]]:
    """How many sentences and words it has, and the values of each feature."""
    context.state.clear()
    maker = _maker(context, path)
    return len(maker.sentences), maker.words, maker.inflection


def find(
    context: Context, path: Path, query: str, target: str, alteration: Alteration | None
) -> tuple[tuple[str, ...], Found]:
    nodes = parse_request(query).pattern.nodes
    chosen = target if target in nodes else ""
    return nodes, _maker(context, path).find(query, chosen, alteration, most=MOST, progress=context.progress)


def accept_all(
    context: Context,
    project: Path,
    path: Path,
    query: str,
    target: str,
    alteration: Alteration,
    dataset: str,
    phenomenon: str,
) -> int:
    """Add the pairs of every match, listed or not, and return how many were new."""
    found = _maker(context, path).find(query, target, alteration, progress=context.progress)
    with Store(project) as store:
        waiting = unreviewed(store, dataset, found.candidates, alteration)
        context.progress(0, 0, f"Adding {len(waiting):,} pairs")
        keep_pairs(store, dataset, [one.pair(alteration, phenomenon) for one in waiting])
    return len(waiting)
