"""What the process that holds the models is asked to do. It imports no Qt."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalstudio.annotations.answers import Answer
from evalstudio.core.datasets import Settings
from evalstudio.core.inspection import Perplexity, Position
from evalstudio.core.items import Item
from evalstudio.core.worded_texts import WordedTexts
from evalstudio.formats.files.options import ReadOptions
from evalstudio.gui.workers.process import Cancelled, Context
from evalstudio.runners.predictors import Predictor, Probe
from evalstudio.runners.registry import runner_of, unload_models
from evalstudio.runners.runner import Model
from evalstudio.runners.served.runner import served_models
from evalstudio.runners.server import Server
from evalstudio.runners.surprisal import inspect_texts
from evalstudio.store.store import Store

if TYPE_CHECKING:
    from evalstudio.project.running.word_views import WordView


@dataclass(frozen=True, slots=True)
class StoredDataset:
    """Texts for this process to read by itself."""

    project: Path
    name: str


@contextmanager
def _warnings_as_progress(context: Context) -> Iterator[None]:
    """Such as that a server is down, and is being waited for."""

    def report(record: logging.LogRecord) -> bool:
        with suppress(Cancelled):
            context.progress(0, 0, record.getMessage().rstrip("."))
        return False

    logging.getLogger("evalstudio").addFilter(report)
    try:
        yield
    finally:
        logging.getLogger("evalstudio").removeFilter(report)


def fetch(context: Context, model: Model) -> None:
    runner_of(model).fetch(context.progress)


def list_served(context: Context, server: Server) -> list[str]:
    return served_models(server)


def prepare(context: Context, predictor: Predictor, alone: bool) -> tuple[dict[str, str], dict[str, float]]:
    """The run's provenance and the model's numbers. With `alone`, other models leave the memory first."""
    if alone:
        unload_models()
    runner_of(predictor.model).refresh()
    return predictor.prepare(context.progress), predictor.numbers()


def answer(context: Context, predictor: Predictor, items: Sequence[Item]) -> list[Answer]:
    with _warnings_as_progress(context):
        return predictor.answer(items)


def preview(context: Context, predictor: Predictor, item: Item) -> tuple[str, str]:
    from evalstudio.project.running import predicting

    with _warnings_as_progress(context):
        return predicting.preview(predictor, item, context.progress)


def inspect(context: Context, probe: Probe, texts: Sequence[str]) -> tuple[str, list[tuple[Position, ...]]]:
    """The revision of the model on this machine, and what it makes of each text."""
    model = probe.load(context.progress)
    context.progress(0, 0, "Asking the model")
    return model.provenance.get("revision", ""), inspect_texts(model, texts, probe.convention)


def measure(
    context: Context,
    model: Model,
    source: StoredDataset | Sequence[Path],
    whole: bool,
    settings: Settings,
) -> tuple[list[str], Perplexity, list[Perplexity]]:
    from evalstudio.project.running.perplexity import perplexity, read_texts

    if isinstance(source, StoredDataset):
        with Store(source.project) as store:
            read = [item.text for item in store.items.all(source.name)]
    else:
        read = read_texts(source, whole=whole)
    return read, *perplexity(read, model, settings=settings, progress=context.progress)


def measure_words(
    context: Context,
    models: Sequence[Model],
    texts: WordedTexts | StoredDataset | Sequence[Path],
    options: ReadOptions,
    *,
    whole: bool,
    **choices: Any,
) -> "WordView":
    from evalstudio.project.running.word_tables import WordTable, dataset_texts, file_texts
    from evalstudio.project.running.word_views import word_view

    if isinstance(texts, StoredDataset):
        with Store(texts.project) as store:
            texts = dataset_texts(store, texts.name)
    elif not isinstance(texts, WordedTexts):
        texts = file_texts(texts, options, whole=whole)
    return word_view(texts, WordTable(texts, models, progress=context.progress, **choices))
