"""Running language models over minimal pairs and suites."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.core.conventions import SETTINGS, Convention
from evalstudio.core.datasets import Layer, Role, Settings, as_settings, unused_name
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.core.progress import Progress, silent
from evalstudio.core.signatures import signature_of
from evalstudio.core.suites import SUITES
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.project.imports.builder import gather
from evalstudio.project.imports.folders import mean_evidence
from evalstudio.project.running.runs import run_model
from evalstudio.runners.predictors import Probe
from evalstudio.runners.runner import Model, as_model
from evalstudio.store.store import Store
from evalstudio.tasks import get_task
from evalstudio.tasks.task import Task

TASK = "pairs"


def convention_for(preset: str = "default", chosen: Mapping[str, object] | None = None) -> Convention:
    """A preset, overlaid by the user's choices. A dataset's own settings never change it."""
    if unknown := sorted(set(chosen or {}) - set(SETTINGS)):
        remedy = f"Choose from {', '.join(SETTINGS)}."
        raise InputError(f"A convention has no setting {unknown[0]!r}", remedy=remedy)
    return Convention.of(as_settings(chosen), preset)


def for_task(convention: Convention, task: str) -> Convention:
    """Without the choices that only pairs have: a suite's formulas say what is scored, and how."""
    return (
        replace(convention, method="sentence", reduction="sum", ties="wrong")
        if task == SUITES
        else convention
    )


def probe_of(layer: Layer) -> Probe | None:
    """What made a layer, if that is on record."""
    try:
        return Probe.recorded(layer.meta) if "model" in layer.meta and "kind" in layer.meta else None
    except InputError:
        return None


def probed_datasets(store: Store, dataset: str | None = None) -> list[str]:
    """The dataset of that name, or else all of them, provided that they hold minimal pairs or suites."""
    datasets = [store.datasets.get(dataset)] if dataset else store.datasets.all()
    names = [
        candidate.name
        for candidate in datasets
        if candidate.task in (TASK, SUITES) and store.items.count(candidate.name)
    ]
    if not names:
        holder = f"The dataset {dataset!r}" if dataset else "The project"
        raise ProjectError(f"{holder} holds no minimal pairs or suites. Import some first.")
    return names


def probe(
    store: Store,
    dataset: str,
    model: Model | str,
    *,
    preset: str = "default",
    settings: Settings | None = None,
    layer: str = "",
    progress: Progress = silent,
) -> str:
    """Score a dataset's sentences with a model, and return the layer's name. An unfinished run is resumed."""
    probed_datasets(store, dataset)
    convention = convention_for(preset, settings)
    predictor = Probe(as_model(model), for_task(convention, store.datasets.get(dataset).task))
    return run_model(store, dataset, predictor, layer, progress)


def read_pairs(files: Sequence[Path], options: ReadOptions | None = None) -> Corpus:
    """The pairs in some files, without any scores that they hold."""
    corpus = gather(get_task(TASK), files, (), options)
    if not all(item.text for item in corpus.items):
        raise InputError("There are no sentences to score", files[0], remedy="Give a file of pairs.")
    return corpus


def read_probed(files: Sequence[Path], options: ReadOptions | None = None) -> list[tuple[str, Task, Corpus]]:
    """Each suite by itself, and the pairs of all other files together; each with its name and task."""
    suite_task, pair_task = get_task(SUITES), get_task(TASK)

    def is_suite(source: Source) -> bool:
        if source.options.format:
            return any(format.name == source.options.format for format in suite_task.formats)
        chosen = {"condition", "regions"} & source.options.columns.keys()
        return bool(chosen) or mean_evidence(suite_task, [source]) > mean_evidence(pair_task, [source])

    read: list[tuple[str, Task, Corpus]] = []
    others = []
    for path in files:
        sources = [Source(path, (options or ReadOptions()).for_file(path))]
        sources = sources[0].files((".json",)) or sources
        if not all(map(is_suite, sources)):
            others.append(path)
            continue
        for source in sources:
            name = unused_name(source.stem, [name for name, _, _ in read])
            read.append((name, suite_task, gather(suite_task, [source.path], (), options)))
    if others:
        read.append((TASK if others[1:] else Source(others[0]).stem, pair_task, read_pairs(others, options)))
    return read


def probe_corpus(corpus: Corpus, predictor: Probe, progress: Progress = silent) -> Corpus:
    """The corpus with one more layer: the model's scores."""
    provenance = predictor.prepare(progress)
    taken = {existing.layer.name for existing in corpus.layers}
    name = predictor.model.name if predictor.model.short_name in taken else predictor.model.short_name
    answers = [NO_ANSWER] * len(corpus.items)
    done = 0
    for batch in predictor.batches([replace(item, id=n) for n, item in enumerate(corpus.items)], provenance):
        progress(done, len(answers), f"Running {name}")
        for item, answer in zip(batch, predictor.answer(batch), strict=True):
            answers[item.id] = answer
        done += len(batch)
    layer = Layer(name, Role.SYSTEM, {**provenance, "signature": signature_of(provenance)})
    return replace(corpus, layers=[*corpus.layers, LayerAnswers(layer, answers)])
