"""Running a model over a dataset, for a system layer of entities, translations, answers or code."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.annotations.choices import CHOICE
from evalstudio.core.datasets import Settings, usual_gold
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.core.items import Item
from evalstudio.core.progress import Progress, silent
from evalstudio.project.running.runs import run_model
from evalstudio.runners.predictors import Predictor, Prompted
from evalstudio.runners.registry import runner_of
from evalstudio.runners.runner import Model, as_model
from evalstudio.store.store import Store
from evalstudio.tasks.predicting import CHOICE_SETUP, PREDICT_SETUPS, PredictSetup, Solved
from evalstudio.tasks.task import Option


def predict_setup(store: Store, dataset: str) -> PredictSetup:
    task = store.datasets.get(dataset).task
    if task not in PREDICT_SETUPS:
        raise ProjectError(
            f"The dataset {dataset!r} has the task {task}, but predict does "
            f"{', '.join(PREDICT_SETUPS)}. Minimal pairs are run with probe."
        )
    has_choices = task == "answers" and store.items.has_part(dataset, CHOICE)
    return CHOICE_SETUP if has_choices else PREDICT_SETUPS[task]


def items_deciding_prompt(store: Store, dataset: str) -> list[Item]:
    """As few as give the same usual prompt as all. Only that for code depends on what the items say."""
    if store.datasets.get(dataset).task == "code":
        return store.items.all(dataset)
    return store.items.of_each_shape(dataset, parts=True)


def chosen_settings(options: Sequence[Option], given: Mapping[str, object] | None, doing: str) -> Settings:
    """The options' defaults, overlaid by what was given."""
    chosen = {option.name: option.default for option in options}
    for name, value in (given or {}).items():
        if name not in chosen:
            raise InputError(
                f"{doing} has no option {name!r}", remedy=f"Its options are {', '.join(chosen)}."
            )
        chosen[name] = json.dumps(value) if isinstance(value, list | tuple) else str(value)
    return chosen


def predictor_for(
    store: Store, dataset: str, model: Model | str, settings: Mapping[str, object] | None = None
) -> Predictor:
    source, setup = store.datasets.get(dataset), predict_setup(store, dataset)
    chosen = {**source.settings, **chosen_settings(setup.options, settings, f"Predicting for {source.task}")}
    if not (items := store.items.all(dataset)):
        raise ProjectError(f"The dataset {dataset!r} has no items. Import some first.")
    if not chosen.get("prompt", "").strip():
        chosen["prompt"] = setup.usual_template(items)
    if chosen.get("examples") == dataset:
        chosen["examples"] = ""
    shows_examples = chosen.get("shots", "0") != "0"
    solved = _solved(store, chosen["examples"] or dataset, source.task) if shows_examples else []
    return setup.make(as_model(model), chosen, items, solved)


def predictors_for(
    store: Store, dataset: str, models: Sequence[Model], settings: Mapping[str, object]
) -> list[Predictor]:
    return [predictor_for(store, dataset, model, settings) for model in models]


def _solved(store: Store, dataset: str, task: str) -> Solved:
    if (own_task := store.datasets.get(dataset).task) != task:
        raise InputError(f"{dataset} is a dataset of {own_task}", remedy=f"Take examples from one of {task}.")
    layer = usual_gold(store.layers.all(dataset))
    gold = store.answers.all(dataset, layer.name) if layer else {}
    return [(item, gold[item.id]) for item in store.items.all(dataset) if gold.get(item.id, NO_ANSWER).done]


def with_inputs(predictor: Predictor, item: Item) -> Item:
    """The item as the predictor's batches would hold it, for `preview`."""
    from evalstudio.runners.judge_predictor import JudgePredictor

    return predictor.with_inputs(item) if isinstance(predictor, JudgePredictor) else item


def preview(predictor: Predictor, item: Item, progress: Progress = silent) -> tuple[str, str]:
    """Exactly what the model is sent for one item, and its reply. Nothing is stored."""
    if not isinstance(predictor, Prompted):
        raise InputError("This dataset is answered without a prompt, so there is none to try")
    runner_of(predictor.model).refresh()
    predictor.prepare(progress)
    progress(0, 0, "Asking the model")
    return predictor.preview(item)


def predict(
    store: Store,
    dataset: str,
    model: Model | str,
    *,
    settings: Mapping[str, object] | None = None,
    layer: str = "",
    progress: Progress = silent,
) -> str:
    """Answer a dataset's items with a model, and return the layer's name. An unfinished run is resumed.

    The settings are the options of `evalstudio predict`, such as `prompt`, `shots`, `stop` and `top_p`.
    """
    return run_model(store, dataset, predictor_for(store, dataset, model, settings), layer, progress)


def run_summary(store: Store, dataset: str, layer: str) -> list[str]:
    """How many items a run has answered, and what went amiss."""
    answers = store.answers.all(dataset, layer).values()
    done = sum(answer.done for answer in answers)
    notes = Counter(answer.note for answer in answers if answer.note)
    return [
        f"The layer {layer} has answers for {done:,} of {store.items.count(dataset):,} items.",
        *(f"{note.rstrip('.')} ({count:,} of them)." for note, count in notes.items()),
    ]
