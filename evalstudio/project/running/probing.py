"""Running language models over minimal pairs and suites, and over any texts for their perplexity."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.core.conditions import PHENOMENON, Condition, condition_texts, join_pair, make_pair
from evalstudio.core.conventions import SETTINGS, Convention
from evalstudio.core.datasets import Layer, Role, Settings, as_settings, unused_name
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.core.inspection import Perplexity
from evalstudio.core.items import Item
from evalstudio.core.progress import Progress, silent
from evalstudio.core.signatures import signature_of
from evalstudio.core.suites import SUITES
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.project.imports.builder import gather
from evalstudio.project.imports.folders import mean_evidence
from evalstudio.project.running.runs import run_model
from evalstudio.runners.perplexity import perplexities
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


def put_pair(
    store: Store,
    dataset: str,
    grammatical: str,
    foils: Sequence[str],
    phenomenon: str = "",
    *,
    instead_of: Item | None = None,
) -> Item:
    """Add a pair, or change one. Changed sentences lose their scores."""
    grammatical, foils = grammatical.strip(), [foil.strip() for foil in foils if foil.strip()]
    if not grammatical or not foils:
        raise InputError("A pair needs a grammatical sentence and at least one foil")
    if grammatical in foils:
        raise InputError("A foil is the same as the grammatical sentence", remedy="Change one of them.")
    meta = {**(instead_of.meta if instead_of else {}), PHENOMENON: phenomenon.strip()}
    meta = {name: value for name, value in meta.items() if value}
    pair = make_pair([Condition(text) for text in join_pair(grammatical, foils)], meta=meta)
    if instead_of is None:
        with store.step("Add a pair"):
            return store.items.add(dataset, [pair])[0]
    unchanged = condition_texts(pair) == condition_texts(instead_of)
    with store.step("Edit a pair"):
        return store.items.replace(instead_of.id, replace(instead_of, meta=meta) if unchanged else pair)


def read_texts(files: Sequence[Path], *, whole: bool = False, encoding: str = "") -> list[str]:
    """Each line of the files that is not blank; with `whole`, each file."""
    texts = []
    for source in (Source(file, ReadOptions(encoding=encoding)) for file in files):
        source.check()
        texts += ["\n".join(source.lines)] if whole else [line for line in source.lines if line.strip()]
    return texts


def perplexity(
    texts: Sequence[str] | str,
    model: Model | str,
    *,
    preset: str = "default",
    settings: Settings | None = None,
    window: int = 0,
    stride: int = 0,
    progress: Progress = silent,
) -> tuple[Perplexity, list[Perplexity]]:
    """The perplexity of all the texts together, which weighs every token alike, and that of each."""
    texts = [texts] if isinstance(texts, str) else texts
    if not any(text.strip() for text in texts):
        raise InputError("There is no text to measure")
    predictor = Probe(as_model(model), convention_for(preset, settings))
    by_text = perplexities(predictor.load(progress), texts, predictor.convention, window, stride, progress)
    bits, tokens = sum(text.bits for text in by_text), sum(text.tokens for text in by_text)
    return Perplexity(bits, tokens, by_text[0].signature), by_text
