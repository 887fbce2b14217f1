"""From a query to pairs, and from a speaker's verdicts to a dataset."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.datasets import Dataset, Role, unused_name
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item, with_keys
from evalstudio.core.progress import Progress, silent
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table_writer import write_written
from evalstudio.formats.pairs.grew_tse import GREW_TSE
from evalstudio.formats.treebanks.grew import parse_request
from evalstudio.formats.treebanks.parses import PARSES
from evalstudio.project.treebank.columns import Treebank
from evalstudio.project.treebank.foils import Alteration, Candidate, Lexicon, values_in
from evalstudio.project.treebank.form_sources import FormSource
from evalstudio.project.treebank.matching import find_matches
from evalstudio.resources import resource
from evalstudio.store.store import Store
from evalstudio.tasks import get_task
from evalstudio.tasks.pairs import TASK


@dataclass(frozen=True, slots=True)
class Template:
    title: str
    query: str
    target: str
    change: str


def templates() -> list[Template]:
    presets = tomllib.loads(resource("presets", "queries.toml").read_text(encoding="utf-8"))
    return [Template(**template) for template in presets["template"]]


@dataclass(frozen=True, slots=True)
class QueryResult:
    matches: int
    sentences: int
    nodes: tuple[str, ...]
    target: str
    candidates: Sequence[Candidate]
    """One for each match, up to any limit that was asked for."""


class PairMaker(Treebank):
    """A treebank that can be asked for matches and pairs."""

    def find(
        self,
        query: str,
        target: str = "",
        alteration: Alteration | None = None,
        *,
        most: int | None = None,
        progress: Progress = silent,
    ) -> QueryResult:
        """The matches of a query, with foils for the node `target`, by default the pattern's first."""
        request = parse_request(query)
        nodes = request.pattern.nodes
        if target and target not in nodes:
            raise InputError(f"The pattern has no node {target}", remedy=f"Choose from {', '.join(nodes)}.")
        target = target or nodes[0]
        words = find_matches(self, request, progress)[:, nodes.index(target)]
        candidates = [] if most == 0 else self._lexicon.candidates(words[:most].tolist(), alteration)
        return QueryResult(len(words), len(set(self.sentence_of[words].tolist())), nodes, target, candidates)

    def take_forms(self, sources: Sequence[FormSource]) -> dict[str, list[str]]:
        """Look in these too for foils, in this order. Returns the values that a foil can now have."""
        names = [self.name]
        for source in sources:
            source.name = unused_name(source.name, names)
            names.append(source.name)
        self._lexicon.further = sources
        return values_in(self._lexicon.sources)

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self)


def treebanks_in(store: Store) -> list[str]:
    """The datasets that have gold trees."""
    parsed = (existing.name for existing in store.datasets.all() if PARSES in get_task(existing.task).formats)
    return [name for name in parsed if any(layer.role is Role.GOLD for layer in store.layers.all(name))]


def gold_trees(store: Store, dataset: str) -> Source:
    """A dataset's gold trees, as a `PairMaker` would read them from a file."""
    corpus = store.corpus(dataset)
    assert PARSES.write
    written = PARSES.write(replace(corpus, layers=corpus.with_role(Role.GOLD)))
    return Source(Path(f"{dataset}.conllu"), pasted=written.text)


def write_pairs(pairs: Sequence[Item], path: str | PathLike[str]) -> Sequence[str]:
    """Write pairs as Grew-TSE CSV, and return what it could not hold."""
    assert GREW_TSE.write
    written = GREW_TSE.write(Corpus(with_keys(pairs)))
    write_written(Path(path), written)
    return written.notes


def rejects_of(dataset: str) -> str:
    """The dataset that holds the pairs a speaker turned down, so that a review can be resumed."""
    return f"{dataset} (rejected)"


def unreviewed(
    store: Store, dataset: str, candidates: Sequence[Candidate], alteration: Alteration
) -> list[Candidate]:
    """The pairs that are neither in the dataset nor among its rejects. It is an error if there are none."""
    names = {existing.name for existing in store.datasets.all()} & {dataset, rejects_of(dataset)}
    done = set().union(*map(store.items.keys, names))
    pairs = [candidate for candidate in candidates if candidate.foils]
    if not pairs:
        raise InputError("No match gives a pair.")
    if not (waiting := [candidate for candidate in pairs if candidate.key(alteration) not in done]):
        raise InputError(f"Every one of these pairs has been reviewed for {dataset}.")
    return waiting


def keep_pairs(store: Store, dataset: str, pairs: Sequence[Item], *, accepted: bool = True) -> None:
    """Add pairs to a dataset, or to its rejects, making it if need be. One undo step."""
    name = dataset if accepted else rejects_of(dataset)
    with store.step(f"{'Accept' if accepted else 'Reject'} {'a pair' if len(pairs) == 1 else 'pairs'}"):
        task = next((existing.task for existing in store.datasets.all() if existing.name == name), None)
        if task is None:
            store.datasets.add(Dataset(name, TASK.name))
        elif task != TASK.name:
            raise InputError(
                f"The dataset {name!r} does not hold minimal pairs", remedy="Choose another name."
            )
        store.items.add(name, pairs)
