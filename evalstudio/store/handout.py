"""A project file for one annotator. It is built from nothing, so it holds only what is put into it."""

import hmac
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from evalstudio.annotations.answers import Answer
from evalstudio.core.datasets import SHUFFLED, Dataset, Layer, Role, Settings
from evalstudio.core.items import Item
from evalstudio.store.ids import named_id
from evalstudio.store.replica import Replica
from evalstudio.store.store import Store
from evalstudio.store.versions import renamed

ANNOTATOR = "annotator"
"""The property that names whom a hand-out is for."""
BLINDED = "blinded layers"
"""The property that lists the ids of a hand-out's anonymous layers."""
ADJOINING = "adjoining items"
"""The property that lists the ids of a hand-out's judged items that directly follow the one before them."""
SHUFFLED_KEY = "Shuffled pair "
"""How the key of such a pair starts, where the dataset has the setting `SHUFFLED`."""


@dataclass(frozen=True, slots=True)
class Share:
    """One person's part of a dataset."""

    dataset: Dataset
    """With the settings that the hand-out is to have."""
    items: Sequence[Item]
    judged: Collection[str] = ()
    """The layers whose texts are to be judged. They go in under made-up names."""


def blind_id(store: Store, layer: int) -> int:
    """A layer's id in hand-outs. Real ids follow the order of import, or a gold layer's name."""
    digest = hmac.new(store.get_property("secret").encode(), str(layer).encode(), "sha256").hexdigest()
    return named_id(0, digest)


def write_handout(store: Store, annotator: str, shares: Sequence[Share], path: Path) -> None:
    """The annotator must have a layer in each dataset. Their own earlier answers go with them."""
    with (
        Store.building(path, project_id=store.get_property("id")) as draft,
        draft.step("Hand out", merging=True),
    ):
        blinded = [number for share in shares for number in _copy(store, draft, annotator, share)]
        draft.set_property("name", store.get_property("name"))
        draft.set_property(ANNOTATOR, annotator)
        draft.set_property(BLINDED, json.dumps(blinded))
        draft.set_property(ADJOINING, json.dumps([item for one in shares for item in _adjoining(store, one)]))


def _adjoining(store: Store, share: Share) -> list[int]:
    if not share.judged:
        return []
    neighbours = set(pairwise(store.item_ids(share.dataset.name)))
    return [second.id for first, second in pairwise(share.items) if (first.id, second.id) in neighbours]


def adjoining_items(store: Store) -> set[int]:
    """The ids of a hand-out's items that no gap in the share precedes."""
    return set(json.loads(store.get_property(ADJOINING) or "[]"))


def _copy(store: Store, draft: Store, annotator: str, share: Share) -> list[int]:
    name, ids = share.dataset.name, [item.id for item in share.items]
    layers = {layer.name: layer.id for layer in store.layers(name)}
    own = store.answers(name, annotator, ids)
    if SHUFFLED in share.dataset.settings:
        own = {item: replace(answer, readings=()) for item, answer in own.items()}
    judged = {side for answer in own.values() for j in answer.judgments for side in (j.first, j.second)}
    hidden = sorted(
        (blind_id(store, layers[real]), real) for real in {*share.judged, *judged} - {"", annotator}
    )
    aliases = {real: f"Anonymous {number}" for number, (_, real) in enumerate(hidden, 1)}

    def discreet(values: Settings) -> dict[str, str]:
        return {key: value for key, value in values.items() if key not in aliases and value not in aliases}

    draft.add_dataset(replace(share.dataset, settings=discreet(share.dataset.settings)))
    draft.add_items(name, [replace(item, meta=discreet(item.meta)) for item in share.items])
    live = "SELECT * FROM labels WHERE dataset = ? AND merged_into IS NULL"
    Replica(draft).insert("labels", Replica(store).rows(live, share.dataset.id))
    draft.put_attributes(name, store.attributes(name))
    for number, real in hidden:
        draft.add_layer(name, Layer(aliases[real], Role.SYSTEM, id=number))
        answers = store.answers(name, real, ids) if real in share.judged else {}
        texts = {
            item: Answer(texts=answers[item].texts) for item in ids if item in answers and answers[item].texts
        }
        draft.put_answers(name, aliases[real], texts)
    draft.add_layer(name, Layer(annotator, Role.ANNOTATOR, id=layers[annotator]))
    draft.put_answers(name, annotator, {item: renamed(answer, {}, aliases) for item, answer in own.items()})
    clocks = Replica(store).clocks(layers[annotator])
    Replica(draft).put_clocks(layers[annotator], {item: clocks[item] for item in ids if item in clocks})
    return [number for number, _ in hidden]
