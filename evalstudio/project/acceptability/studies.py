"""A rating study: a dataset of labels whose items are trials, made from a dataset of pairs or a suite.

A trial's text is what a rater sees. Its metadata, which hand-outs withhold, say which item and condition it
is. So rating, merging, rounds and undo are those of any labels.
"""

from collections.abc import Sequence

from evalstudio.core.conditions import conditions_of, is_suite_item, join_pair
from evalstudio.core.datasets import Dataset, Field, unused_name
from evalstudio.core.errors import ProjectError
from evalstudio.core.items import Item
from evalstudio.core.rating_studies import (
    RATED_DATASET,
    RATED_TASKS,
)
from evalstudio.store.ids import unpredictable
from evalstudio.store.store import Store

FILLER = "filler"
METHOD = "rating_method"
"""The study's setting that is `RATING` or `CHOICE`."""
RATING, CHOICE = "rating", "choice"
GRAMMATICAL, UNGRAMMATICAL = "grammatical", "ungrammatical"


def sentences_of(item: Item) -> dict[str, str]:
    """By the name of their condition, in the order of a model's readings."""
    conditions = conditions_of(item)
    if is_suite_item(item):
        return {condition.name: condition.text for condition in conditions}
    further = (f"{UNGRAMMATICAL} {number}" for number in range(2, len(conditions)))
    names = join_pair(GRAMMATICAL, [UNGRAMMATICAL, *further])
    return {name: condition.text for name, condition in zip(names, conditions, strict=False)}


def trial_text(sentences: Sequence[str]) -> str:
    """One sentence as it is, or those of a forced choice with their numbers."""
    if len(sentences) == 1:
        return sentences[0]
    return "\n".join(f"({number})  {sentence}" for number, sentence in enumerate(sentences, 1))


def rated_items(store: Store, dataset: str) -> list[Item]:
    if store.datasets.get(dataset).task not in RATED_TASKS:
        raise ProjectError(
            f"{dataset} holds neither minimal pairs nor a suite, so it has no conditions to rate."
        )
    if not (items := store.items.all(dataset)):
        raise ProjectError(f"{dataset} has no sentences yet. Import some first.")
    return items


def studies_of(store: Store, dataset: str) -> list[Dataset]:
    number = str(store.datasets.id(dataset))
    return [study for study in store.datasets.all() if study.settings.get(RATED_DATASET) == number]


def rated_dataset(store: Store, study: str) -> str | None:
    """The dataset that a study is about. None for any other dataset."""
    number = store.datasets.get(study).settings.get(RATED_DATASET)
    return next((dataset.name for dataset in store.datasets.all() if str(dataset.id) == number), None)


def add_study(
    store: Store,
    dataset: str,
    name: str,
    method: str,
    question: Field,
    trials: Sequence[Item],
    guidelines: str = "",
) -> tuple[str, list[Item]]:
    """Returns the study's name, and the trials as stored, in the order given. Call it within a step."""
    name = unused_name(name, [other.name for other in store.datasets.all()])
    settings = {RATED_DATASET: str(store.datasets.id(dataset)), METHOD: method, "suggestions": "no"}
    store.datasets.add(Dataset(name, "labels", settings, guidelines))
    store.fields.put(name, [question])
    # Ids and keys follow the order of adding, and go into hand-outs. No seed may explain them.
    order = unpredictable().sample(range(len(trials)), len(trials))
    stored = dict(zip(order, store.items.add(name, [trials[index] for index in order]), strict=True))
    return name, [stored[index] for index in range(len(trials))]
