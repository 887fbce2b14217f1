"""Finding, or making, this project's counterpart of each item, layer and label in another copy of it."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.core.datasets import SHUFFLED, Dataset, Layer, Role, unused_name
from evalstudio.core.errors import InputError
from evalstudio.core.text.rewording import Rewording
from evalstudio.store.handout import BLINDED, SHUFFLED_KEY, blind_id
from evalstudio.store.label_matching import LabelMatching
from evalstudio.store.replica import SOME, Replica


class IdMatching:
    """For one dataset of the other copy. Whatever is asked for and missing here is added."""

    def __init__(self, ours: Replica, theirs: Replica, dataset: Dataset) -> None:
        self._ours, self._theirs, self.source = ours, theirs, dataset
        self.notes: list[str] = []
        self.blinded: set[int] = set(json.loads(theirs.store.get_property(BLINDED) or "[]"))
        known = {found.id for found in theirs.store.datasets()}
        matches = [found for found in ours.store.datasets() if found.id == dataset.id] or [
            found
            for found in ours.store.datasets()
            if (found.name, found.task) == (dataset.name, dataset.task) and found.id not in known
        ]
        self._dataset = matches[0] if matches else None
        self.items: dict[int, int] = {}
        """Our id for each of their items that we have."""
        self.rewordings: dict[int, Rewording] = {}
        """By their id, for the items whose text was corrected on either side."""
        self.strays: list[int] = []
        """Their items that we lack."""
        self._match_items()

    @property
    def dataset(self) -> Dataset:
        if self._dataset is None:
            name = unused_name(self.source.name, [found.name for found in self._ours.store.datasets()])
            settings = {key: value for key, value in self.source.settings.items() if key != SHUFFLED}
            self._dataset = self._ours.store.add_dataset(replace(self.source, name=name, settings=settings))
            self._ours.store.put_attributes(name, self._theirs.store.attributes(self.source.name))
            self.notes.append(f"The dataset {name} is added.")
        return self._dataset

    @cached_property
    def removed_here(self) -> set[int]:
        return self._ours.removed("items")

    def _match_items(self) -> None:
        query = "SELECT key, id FROM items WHERE dataset = ? ORDER BY position"
        theirs: dict[str, int] = dict(self._theirs.rows(query, self.source.id))
        here = """SELECT id FROM items WHERE +dataset = ? AND id IN (SELECT value FROM json_each(?))"""
        owner = self._dataset.id if self._dataset else 0
        self.items = {item: item for (item,) in self._ours.rows(here, owner, json.dumps([*theirs.values()]))}
        if len(self.items) == len(theirs):
            return
        ours: dict[str, int] = dict(self._ours.rows(query, owner))
        removed_there = self._theirs.removed("items")
        for key, item in theirs.items():
            if item in self.items:
                continue
            if SHUFFLED in self.source.settings and key.startswith(SHUFFLED_KEY):
                # Edited or removed on either side. Its first sentence must not pass for grammatical.
                self.notes.append(f"{key} is not in this project as it was handed out, and is left out.")
                continue
            if (twin := ours.get(key)) and twin not in self.items:
                old, new = self._theirs.store.item(item), self._ours.store.item(twin)
                # Correcting a text replaces its item, and the new one keeps the key.
                if old.text == new.text or (
                    _alike(old.text, new.text) and (item in self.removed_here or twin in removed_there)
                ):
                    self.items[item] = twin
                    if old.text != new.text:
                        self.rewordings[item] = Rewording(old.text, new.text)
                    continue
            self.strays.append(item)

    def add_items(self, items: Collection[int]) -> None:
        if not items:
            return
        wanted = [item for item in self._theirs.store.items(self.source.name) if item.id in items]
        back = [item.key for item in wanted if item.id in self.removed_here]
        stored = self._ours.store.add_items(self.dataset.name, wanted)
        self.items.update((old.id, new.id) for old, new in zip(wanted, stored, strict=True))
        if back:
            self.notes.append(f"Removed here, but brought back because they hold new work: {_some(back)}.")
        if new := [item.key for item in wanted if item.id not in self.removed_here]:
            self.notes.append(f"Items added: {_some(new)}.")

    def find_layer(self, layer: Layer) -> Layer | None:
        ours = self._ours.store.layers(self._dataset.name) if self._dataset else []
        same = [found for found in ours if found.id == layer.id]
        if layer.id in self.blinded:
            same += [found for found in ours if blind_id(self._ours.store, found.id) == layer.id]
        else:
            theirs = {found.id for found in self._theirs.store.layers(self.source.name)}
            same += [f for f in ours if (f.name, f.role) == (layer.name, layer.role) and f.id not in theirs]
        return same[0] if same else None

    def layer(self, layer: Layer) -> Layer:
        if found := self.find_layer(layer):
            return found
        if layer.id in self.blinded:
            raise InputError(
                f"It holds judgments of a system that {self.source.name} no longer has",
                self._theirs.store.path,
                remedy="Undo the system's removal, or merge into the file that made the hand-out.",
            )
        name = unused_name(layer.name, [found.name for found in self._ours.store.layers(self.dataset.name)])
        if layer.role is not Role.ANNOTATOR or name != layer.name:
            self.notes.append(f"The {layer.role} layer {layer.name} is added as {name}.")
        return self._ours.store.add_layer(self.dataset.name, replace(layer, name=name))

    def remark_on_name(self, layer: Layer) -> None:
        """A layer is known by its id, so a file that was passed on and renamed holds its first owner's."""
        if (twin := self.find_layer(layer)) and (twin.name, twin.role) != (layer.name, layer.role):
            self.notes.append(
                f"Its {layer.role} layer {layer.name} is the {twin.role} layer {twin.name} here, "
                "and its answers go there."
            )

    def is_another_run(self, layer: Layer) -> bool:
        """Whether their system's answers would be spliced into those of another run. If so, says so."""
        if layer.role is not Role.SYSTEM or not (twin := self.find_layer(layer)):
            return False
        if not (ours := self._ours.store.answers(self.dataset.name, twin.name)):
            return False
        if _run(layer) or _run(twin):
            differs = _run(layer) != _run(twin)
        else:
            theirs = self._theirs.store.answers(self.source.name, layer.name).items()
            differs = any(
                replace(ours.get(item, answer), trials=()) != replace(answer, trials=())
                for item, answer in theirs
            )
        if differs:
            self.notes.append(f"Its {layer.name} is another run than the one here, and is left out.")
        return differs

    def judged_here(self, layer: Layer, items: Collection[int]) -> set[int]:
        """Those of their answers that would change a text that has been judged here. If any, says so."""
        if not (twin := self.find_layer(layer)):
            return set()
        judged = self._ours.judged_items(twin.id, [self.items[item] for item in items])
        if not (items := [item for item in items if self.items[item] in judged]):
            return set()
        ours = self._ours.store.answers(self.dataset.name, twin.name, list(judged))
        theirs = self._theirs.store.answers(self.source.name, layer.name, items)
        texts = {item: ours.get(self.items[item], NO_ANSWER).texts[:1] for item in items}
        kept = {item for item in items if texts[item] not in ((), theirs.get(item, NO_ANSWER).texts[:1])}
        if kept:
            self.notes.append(
                f"It changes {len(kept):,} of {twin.name}'s texts that were judged here. They stay."
            )
        return kept

    def replaced_outputs(self, judge: Layer, items: Collection[int]) -> dict[int, dict[str, str]]:
        """By item, the layers whose text has changed since the judge saw it, and whom to credit instead."""
        seen: defaultdict[int, dict[int, str]] = defaultdict(dict)
        for layer, item, text in self._theirs.rows(
            f"""SELECT output.layer, output.item, text FROM answers own
            CROSS JOIN judgments ON judgments.answer = own.id
            CROSS JOIN answers output ON output.layer IN (first, second) AND output.item = own.item
            CROSS JOIN answer_texts texts ON texts.answer = output.id AND texts.position = 0
            WHERE own.layer = ? AND own.item {SOME}""",
            judge.id,
            json.dumps(list(items)),
        ):
            seen[layer][item] = text
        credited: defaultdict[int, dict[str, str]] = defaultdict(dict)
        for layer in (one for one in self._theirs.store.layers(self.source.name) if one.id in seen):
            name, texts = self.layer(layer).name, seen[layer.id]
            ours = self._ours.store.answers(self.dataset.name, name, [self.items[item] for item in texts])
            now = {item: ours.get(self.items[item], NO_ANSWER).texts[:1] for item in texts}
            # An output that is gone counts too, or its judgments would pass to the next one.
            if changed := [item for item, text in texts.items() if now[item] != (text,)]:
                earlier = f"{name} (earlier)"
                for item in changed:
                    credited[item][layer.name] = earlier
                self.notes.append(
                    f"{judge.name} judged {len(changed):,} of {name}'s outputs before they were replaced "
                    f"here. Those judgments count for {earlier}."
                )
        return dict(credited)

    def add_attributes(self) -> None:
        """Take over the attributes and values that they added, used or not, and any that their spans need."""
        ours = {found.name: found for found in self._ours.store.attributes(self.dataset.name)}
        theirs = self._theirs.store.attributes(self.source.name)
        changed = self._theirs.has_changed("attributes")
        renamed = [(self._ours.store.as_named_here(self.dataset.name, one), one.name) for one in theirs]
        theirs = [new for new, was in renamed if changed or (new.name not in ours and self._is_used(was))]
        for new in theirs:
            if new.name not in ours:
                self.notes.append(f"The attribute {new.name} is added, since this project has none so named.")
            old = ours.setdefault(new.name, replace(new, key=""))
            ours[new.name] = replace(old, values=tuple(dict.fromkeys((*old.values, *new.values))))
        if theirs:
            self._ours.store.put_attributes(self.dataset.name, list(ours.values()))

    def _is_used(self, attribute: str) -> bool:
        query = """SELECT 1 FROM spans JOIN answers ON answers.id = answer JOIN layers ON layers.id = layer
            JOIN json_each(spans.attributes) pair
            WHERE dataset = ? AND json_extract(pair.value, '$[0]') = ?"""
        return bool(self._theirs.value(f"{query} LIMIT 1", self.source.id, attribute))

    @property
    def present(self) -> bool:
        """Whether this project has the dataset, or has by now been given it."""
        return self._dataset is not None

    @cached_property
    def labels(self) -> LabelMatching:
        return LabelMatching(self._ours, self._theirs, self.dataset, self.source, self.notes)


def _run(system: Layer) -> str:
    """The hash of its file, or the settings that it was run with. Empty for a folder or a script's layer."""
    return system.meta.get("sha256" if "file" in system.meta else "signature", "")


def _alike(one: str, other: str) -> bool:
    """Whether one text could be a correction of the other, not a stranger that took over its key."""
    return SequenceMatcher(None, one.split(), other.split()).quick_ratio() >= 0.5 or (
        max(len(one), len(other)) < 200 and SequenceMatcher(None, one, other).ratio() >= 0.6
    )


def _some(keys: list[str]) -> str:
    return ", ".join(keys[:5]) + (f" and {len(keys) - 5:,} more" if keys[5:] else "")
