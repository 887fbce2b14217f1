"""Saving a suite that was built or changed in the editor."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from evalstudio.annotations.answers import NO_ANSWER, Answer, Status
from evalstudio.annotations.not_scored import unanswerable_reason
from evalstudio.annotations.region_values import GIVEN_BY_REGION
from evalstudio.core.conditions import condition_texts, conditions_of
from evalstudio.core.items import Item
from evalstudio.core.suites import PREDICTIONS, Design, predictions_setting
from evalstudio.store.store import Store


def put_suite(store: Store, dataset: str, items: Sequence[Item], predictions: Sequence[str]) -> None:
    """Make these the dataset's items and formulas, in one undo step.

    An item keeps a model's scores only where running it again would give the same.
    """
    stored = store.datasets.get(dataset)
    settings = {**stored.settings, PREDICTIONS: predictions_setting(predictions)}
    if items:
        Design.of(items).formulas(settings)
    if not settings[PREDICTIONS]:
        del settings[PREDICTIONS]
    old = store.items.all(dataset)
    earlier = _earlier_versions(old, items)
    with store.step("Edit the suite"):
        store.datasets.update(dataset, replace(stored, settings=settings))
        kept = {item.id for item in earlier.values()}
        store.items.remove(item.id for item in old if item.id not in kept)
        # Items may exchange their numbers, and no two can have the same at any moment.
        for place, before in earlier.items():
            if before.key != items[place].key:
                store.items.replace(before.id, replace(before, key=f"{before.key} {before.id}"))
        for place, before in earlier.items():
            after = replace(items[place], meta=items[place].meta or before.meta)
            if after != before:
                _replace(store, dataset, before, after)
        store.items.add(dataset, [item for place, item in enumerate(items) if place not in earlier])


def compared_places(item: Item) -> Hashable:
    """Where each region ends in each sentence. The word boundaries that a model is asked for depend on it."""
    ends = ([(each.text, region.end) for region in each.regions] for each in conditions_of(item))
    return frozenset(map(frozenset, zip(*ends, strict=True)))


def _earlier_versions(old: Sequence[Item], new: Sequence[Item]) -> dict[int, Item]:
    """By its place, the stored item that each new one stands for."""
    identities: tuple[Callable[[Item], Hashable], ...] = (
        lambda item: (item.key, condition_texts(item)),
        lambda item: frozenset(condition_texts(item)),
        lambda item: item.key,
    )
    earlier: dict[int, Item] = {}
    for identity in identities:
        taken = {item.id for item in earlier.values()}
        free = {identity(item): item for item in old if item.id not in taken}
        for place, item in enumerate(new):
            if place not in earlier and (before := free.pop(identity(item), None)):
                earlier[place] = before
    return earlier


def _replace(store: Store, dataset: str, before: Item, after: Item) -> None:
    answers = {
        layer.name: store.answers.get(dataset, layer.name, before.id) for layer in store.layers.all(dataset)
    }
    saved = store.items.replace(before.id, after)
    for layer, answer in answers.items() if saved.id != before.id else ():
        if (carried := _carried(answer, before, after)) is not NO_ANSWER:
            store.answers.put(dataset, layer, saved.id, carried)


def _carried(answer: Answer, before: Item, after: Item) -> Answer:
    readings, texts = (
        dict(zip(condition_texts(before), answer.readings, strict=False)),
        condition_texts(after),
    )
    if GIVEN_BY_REGION in answer.meta or not readings.keys() >= set(texts):
        return NO_ANSWER
    if any(each.boundaries for each in answer.readings) and compared_places(before) != compared_places(after):
        return NO_ANSWER
    kept = tuple(readings[text] for text in texts)
    if unanswerable_reason(answer) and not any(reading.problem for reading in kept):
        # The sentence that was too long is gone.
        answer = replace(answer, status=Status.DONE, note="")
    return replace(answer, readings=kept)
