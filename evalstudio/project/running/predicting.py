"""Running a model over a dataset, for a system layer of entities, translations or answers."""

from collections import Counter

from evalstudio.core.datasets import Settings
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.core.progress import Progress, silent
from evalstudio.project.running.runs import run_model
from evalstudio.runners.predictors import Predictor
from evalstudio.runners.runner import Model, as_model
from evalstudio.store.store import Store
from evalstudio.tasks.predicting import PREDICT_SETUPS


def predictor_for(
    store: Store, dataset: str, model: Model | str, settings: Settings | None = None
) -> Predictor:
    source = store.datasets.get(dataset)
    if source.task not in PREDICT_SETUPS:
        raise ProjectError(
            f"The dataset {dataset!r} has the task {source.task}, but predict does "
            f"{', '.join(PREDICT_SETUPS)}. Minimal pairs are run with probe."
        )
    setup = PREDICT_SETUPS[source.task]
    chosen = {option.name: option.default for option in setup.options}
    for name, value in (settings or {}).items():
        if name not in chosen:
            remedy = f"Its options are {', '.join(chosen)}."
            raise InputError(f"Predicting for {source.task} has no option {name!r}", remedy=remedy)
        chosen[name] = str(value)
    if not (items := store.items.all(dataset)):
        raise ProjectError(f"The dataset {dataset!r} has no items. Import some first.")
    return setup.make(as_model(model), {**source.settings, **chosen}, items)


def predict(
    store: Store,
    dataset: str,
    model: Model | str,
    *,
    settings: Settings | None = None,
    layer: str = "",
    progress: Progress = silent,
) -> str:
    """Answer a dataset's items with a model, and return the layer's name. An unfinished run is resumed.

    The settings are `labels` and `aggregation` for entities; `prompt`, `max_tokens` and `beams` for texts.
    """
    return run_model(store, dataset, predictor_for(store, dataset, model, settings), layer, progress)


def run_summary(store: Store, dataset: str, layer: str) -> list[str]:
    """How many items a run has answered, and what went amiss."""
    answers = [answer for answer in store.answers.all(dataset, layer).values() if answer.done]
    notes = Counter(answer.note for answer in answers if answer.note)
    return [
        f"The layer {layer} has answers for {len(answers):,} of {store.items.count(dataset):,} items.",
        *(f"{note.rstrip('.')} ({count:,} of them)." for note, count in notes.items()),
    ]
