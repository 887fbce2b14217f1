"""A project file for one annotator. It is built from nothing, so it holds only what is put into it."""

import hmac
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.campaigns import EVEN, Campaign
from evalstudio.annotations.edits import references, renamed, without_results
from evalstudio.annotations.kind import Target
from evalstudio.core.datasets import SHUFFLED, Dataset, Layer, Role, Settings, unused_name
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.core.rating_studies import ITEM, is_study
from evalstudio.store.campaigns import translated
from evalstudio.store.ids import named_id
from evalstudio.store.store import Store

BLINDED = "blinded layers"
"""The property that lists the ids of a hand-out's anonymous layers."""
ADJOINING = "adjoining items"
"""The property that lists the ids of a hand-out's items that directly follow the one before them."""
SHUFFLED_KEY = "Shuffled pair "
"""How the key of such a pair starts, where the dataset has the setting `SHUFFLED`."""


@dataclass(frozen=True, slots=True)
class DatasetCopy:
    """One person's part of a dataset."""

    dataset: Dataset
    """With the settings that the hand-out is to have."""
    items: Sequence[Item]
    judged: Collection[str] = ()
    """The layers whose texts are to be judged. They go in under made-up names."""
    locked: bool = False
    """Whether the annotator is to be kept from changing the scheme."""
    campaign: Campaign | None = None
    """With only the pages that the file is to hold."""
    examples: Mapping[int, Answer] = field(default_factory=dict)
    """The tutorial's known answers, by item. They go into a layer that no merge brings back."""


def blind_id(store: Store, layer: int) -> int:
    """A layer's id in hand-outs. Real ids follow the order of import, or a gold layer's name."""
    digest = hmac.new(store.file.get_property("secret").encode(), str(layer).encode(), "sha256").hexdigest()
    return named_id(0, digest)


def write_handout(store: Store, annotator: str, shares: Sequence[DatasetCopy], path: Path) -> None:
    """The annotator must have a layer in each dataset. Their own earlier answers go with them."""
    for share in shares:
        _check_versions(store, share)
    with (
        Store.building(path, project_id=store.file.get_property("id")) as draft,
        draft.step("Hand out", merging=True),
    ):
        blinded = [number for share in shares for number in _copy(store, draft, annotator, share)]
        draft.file.set_property("name", store.file.get_property("name"))
        draft.file.set_property("annotator", annotator)
        draft.shares.lock_schemes(share.dataset.id for share in shares if share.locked)
        draft.file.set_property(BLINDED, json.dumps(blinded))
        draft.file.set_property(
            ADJOINING, json.dumps([item for one in shares for item in _adjoining(store, one)])
        )


def _check_versions(store: Store, share: DatasetCopy) -> None:
    """A rating study holds every version of an item, of which a rater may see only one."""
    if is_study(share.dataset):
        name, given = share.dataset.name, {trial.id for trial in share.items}
        rated = [one.meta[ITEM] for one in store.items.all(name) if one.id in given and ITEM in one.meta]
        if len(set(rated)) < len(rated):
            remedy = "Open the pairs or the suite that it rates, and choose Hand out for ratings."
            raise InputError(f"{name} is handed out in lists", remedy=remedy)


def _adjoining(store: Store, share: DatasetCopy) -> list[int]:
    neighbours = set(pairwise(store.items.ids(share.dataset.name)))
    return [second.id for first, second in pairwise(share.items) if (first.id, second.id) in neighbours]


def adjoining_items(store: Store) -> set[int]:
    """The ids of a hand-out's items that no gap in the share precedes."""
    return set(json.loads(store.file.get_property(ADJOINING) or "[]"))


def _copy(store: Store, draft: Store, annotator: str, share: DatasetCopy) -> list[int]:
    name, ids = share.dataset.name, [item.id for item in share.items]
    layers = {layer.name: layer.id for layer in store.layers.all(name)}
    own = store.answers.all(name, annotator, ids)
    if SHUFFLED in share.dataset.settings:
        own = {item: without_results(answer) for item, answer in own.items()}
    judged = {name for answer in own.values() for name in references(answer, Target.OUTPUT)}
    hidden = sorted(
        (blind_id(store, layers[real]), real) for real in {*share.judged, *judged} - {"", annotator}
    )
    aliases = {real: f"Anonymous {number}" for number, (_, real) in enumerate(hidden, 1)}

    def discreet(values: Settings) -> dict[str, str]:
        return {key: value for key, value in values.items() if key not in aliases and value not in aliases}

    draft.datasets.add(replace(share.dataset, settings=discreet(share.dataset.settings)))
    draft.items.add(name, [replace(item, meta=discreet(item.meta)) for item in share.items])
    live = "SELECT * FROM labels WHERE dataset = ? AND merged_into IS NULL"
    draft.file.insert("labels", store.file.rows(live, share.dataset.id))
    draft.fields.put(name, store.fields.all(name))
    draft.vocabularies.copy_from(store.vocabularies, (field.vocabulary for field in store.fields.all(name)))
    for number, real in hidden:
        draft.layers.add(name, Layer(aliases[real], Role.SYSTEM, id=number))
        answers = store.answers.all(name, real, ids) if real in share.judged else {}
        texts = {
            item: Answer(texts=answers[item].texts) for item in ids if item in answers and answers[item].texts
        }
        draft.answers.put_many(name, aliases[real], texts)
    draft.layers.add(name, Layer(annotator, Role.ANNOTATOR, id=layers[annotator]))
    draft.answers.put_many(
        name, annotator, {item: renamed(answer, {Target.OUTPUT: aliases}) for item, answer in own.items()}
    )
    clocks = store.versions.clocks(layers[annotator])
    draft.versions.put_clocks(layers[annotator], {item: clocks[item] for item in ids if item in clocks})
    if share.campaign:
        blind = translated(share.campaign, {**aliases, annotator: annotator}, {item: item for item in ids})
        # The systems' order and the seed would tell which is which. Only the lead's file deals more pages.
        plan = replace(blind.plan, systems=tuple(sorted(blind.plan.systems)), seed=0, goal=EVEN, pilot="")
        draft.campaigns.put_plan(name, plan, blind.id)
        draft.campaigns.add_pages(name, blind.pages)
    if share.examples:
        tutorial = Layer(
            unused_name("Tutorial", [annotator]), Role.SYSTEM, id=blind_id(store, share.dataset.id)
        )
        draft.layers.add(name, tutorial)
        answers = {item: renamed(answer, {Target.OUTPUT: aliases}) for item, answer in share.examples.items()}
        draft.answers.put_many(name, tutorial.name, answers)
        hidden.append((tutorial.id, tutorial.name))
    return [number for number, _ in hidden]
