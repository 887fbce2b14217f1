"""Answers of which a merge has left several versions, and choosing among those."""

import json
from collections import defaultdict
from collections.abc import Sequence

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.team.merges import Conflict
from evalstudio.store.cells import SOME
from evalstudio.store.clocks import AnswerVersion, distinct
from evalstudio.store.store import Store


def open_conflicts(store: Store) -> list[Conflict]:
    """The answers of which several versions await a choice, in the order of the items."""
    conflicts = []
    for dataset, layer, number in store.file.rows(
        """SELECT datasets.name, layers.name, layers.id FROM layers JOIN datasets ON datasets.id = dataset
        WHERE layers.id IN (SELECT layer FROM rivals) ORDER BY datasets.position, layers.name"""
    ):
        rivals = store.versions.rivals(number)
        answers = store.answers.all(dataset, layer, list(rivals))
        query = f"SELECT id, key FROM items WHERE id {SOME} ORDER BY position"
        for item, key in store.file.rows(query, json.dumps(list(rivals))):
            versions = distinct([AnswerVersion({}, answers.get(item, NO_ANSWER)), *rivals[item]])
            if len(versions) > 1:
                files = tuple(version.file for version in versions)
                conflicts.append(
                    Conflict(dataset, layer, item, key, tuple(v.answer for v in versions), files)
                )
    return conflicts


def settle_conflicts(store: Store, choices: Sequence[tuple[Conflict, Answer]]) -> None:
    """Use these answers, as versions that follow from all their rivals, so that none of those comes back."""
    what = choices[0][0].key if len(choices) == 1 else f"{len(choices):,} answers"
    by_layer: defaultdict[tuple[str, str], dict[int, Answer]] = defaultdict(dict)
    for conflict, answer in choices:
        by_layer[conflict.dataset, conflict.layer][conflict.item_id] = answer
    with store.step(f"Choose a version of {what}", merging=True):
        for (dataset, layer), answers in by_layer.items():
            held = store.versions.of_layer(store.layers.id(dataset, layer))
            chosen = {
                i: [AnswerVersion(store.versions.own_edit(held.all_clocks(i)), one)]
                for i, one in answers.items()
            }
            store.versions.put(dataset, layer, chosen)
