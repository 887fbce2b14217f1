"""Finding, or making, what in this project stands for each item, layer and label in another copy of it."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.edits import canonical, without_results
from evalstudio.annotations.kind import Target
from evalstudio.annotations.scheme_checks import CHOICE_TYPES
from evalstudio.annotations.team.merges import RemovedEntry
from evalstudio.core.datasets import BY_PROGRAMS, SHUFFLED, Dataset, Field, Layer, Role, Subject, unused_name
from evalstudio.core.errors import InputError
from evalstudio.core.text.rewording import Rewording
from evalstudio.store import schema
from evalstudio.store.cells import SOME
from evalstudio.store.field_matching import with_values_of, without_keys_in_use
from evalstudio.store.handout import BLINDED, SHUFFLED_KEY, blind_id
from evalstudio.store.label_matching import LabelMatching
from evalstudio.store.store import Store


class IdMatching:
    """For one dataset of the other copy. Whatever is asked for and missing here is added."""

    def __init__(self, ours: Store, theirs: Store, dataset: Dataset) -> None:
        self._ours, self._theirs, self.source = ours, theirs, dataset
        self.notes: list[str] = []
        self.revived: list[RemovedEntry] = []
        """What had been removed from the scheme here, and is added again."""
        self.blinded: set[int] = set(json.loads(theirs.file.get_property(BLINDED) or "[]"))
        known = {other.id for other in theirs.datasets.all()}
        matches = [candidate for candidate in ours.datasets.all() if candidate.id == dataset.id] or [
            candidate
            for candidate in ours.datasets.all()
            if (candidate.name, candidate.task) == (dataset.name, dataset.task) and candidate.id not in known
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
            name = unused_name(self.source.name, [candidate.name for candidate in self._ours.datasets.all()])
            settings = {key: value for key, value in self.source.settings.items() if key != SHUFFLED}
            self._dataset = self._ours.datasets.add(replace(self.source, name=name, settings=settings))
            fields = self._theirs.fields.all(self.source.name)
            self._ours.fields.put(name, fields)
            self._copy_vocabularies(fields)
            self.notes.append(f"The dataset {name} is added.")
        return self._dataset

    @cached_property
    def removed_here(self) -> set[int]:
        return self._ours.tombstones.removed("items")

    def _match_items(self) -> None:
        query = "SELECT key, id FROM items WHERE dataset = ? ORDER BY position"
        theirs: dict[str, int] = dict(self._theirs.file.rows(query, self.source.id))
        here = f"SELECT id FROM items WHERE +dataset = ? AND id {SOME}"
        owner = self._dataset.id if self._dataset else 0
        self.items = {
            item: item for (item,) in self._ours.file.rows(here, owner, json.dumps([*theirs.values()]))
        }
        if len(self.items) == len(theirs):
            return
        ours: dict[str, int] = dict(self._ours.file.rows(query, owner))
        removed_there = self._theirs.tombstones.removed("items")
        for key, item in theirs.items():
            if item in self.items:
                continue
            if SHUFFLED in self.source.settings and key.startswith(SHUFFLED_KEY):
                # Edited or removed on either side. Its first sentence must not pass for grammatical.
                self.notes.append(f"{key} is not in this project as it was handed out, and is left out.")
                continue
            if (twin := ours.get(key)) and twin not in self.items:
                old, new = self._theirs.items.get(item), self._ours.items.get(twin)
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
        wanted = [item for item in self._theirs.items.all(self.source.name) if item.id in items]
        back = [item.key for item in wanted if item.id in self.removed_here]
        stored = self._ours.items.add(self.dataset.name, wanted)
        self.items.update((old.id, new.id) for old, new in zip(wanted, stored, strict=True))
        if back:
            self.notes.append(f"Removed here, but brought back because they hold new work: {_some(back)}.")
        if new := [item.key for item in wanted if item.id not in self.removed_here]:
            self.notes.append(f"Items added: {_some(new)}.")

    def find_layer(self, layer: Layer) -> Layer | None:
        ours = self._ours.layers.all(self._dataset.name) if self._dataset else []
        same = [candidate for candidate in ours if candidate.id == layer.id]
        if layer.id in self.blinded:
            same += [candidate for candidate in ours if blind_id(self._ours, candidate.id) == layer.id]
        else:
            theirs = {candidate.id for candidate in self._theirs.layers.all(self.source.name)}
            same += [f for f in ours if (f.name, f.role) == (layer.name, layer.role) and f.id not in theirs]
        return same[0] if same else None

    def layer(self, layer: Layer) -> Layer:
        if twin := self.find_layer(layer):
            return twin
        if layer.id in self.blinded:
            raise InputError(
                f"It holds judgments of a system that {self.source.name} no longer has",
                self._theirs.path,
                remedy="Undo the system's removal, or merge into the file that made the hand-out.",
            )
        name = unused_name(
            layer.name, [candidate.name for candidate in self._ours.layers.all(self.dataset.name)]
        )
        if layer.role is not Role.ANNOTATOR or name != layer.name:
            self.notes.append(f"The {layer.role} layer {layer.name} is added as {name}.")
        return self._ours.layers.add(self.dataset.name, replace(layer, name=name))

    def remark_on_name(self, layer: Layer) -> None:
        """A layer is known by its id, so a file that was passed on and renamed holds its first owner's."""
        if (twin := self.find_layer(layer)) and (twin.name, twin.role) != (layer.name, layer.role):
            self.notes.append(
                f"Its {layer.role} layer {layer.name} is the {twin.role} layer {twin.name} here, "
                "and its answers go there."
            )

    def is_another_run(self, layer: Layer) -> bool:
        """Whether their system's answers would be spliced into those of another run. If so, says so."""
        if layer.role not in BY_PROGRAMS or not (twin := self.find_layer(layer)):
            return False
        if not (ours := self._ours.answers.all(self.dataset.name, twin.name)):
            return False
        if _run(layer) or _run(twin):
            differs = _run(layer) != _run(twin)
        else:
            theirs = self._theirs.answers.all(self.source.name, layer.name).items()
            differs = any(_output(ours.get(item, answer)) != _output(answer) for item, answer in theirs)
        if differs:
            self.notes.append(f"Its {layer.name} is another run than the one here, and is left out.")
        return differs

    def judged_here(self, layer: Layer, items: Collection[int]) -> set[int]:
        """Those of their answers that would change a text that has been judged here. If any, says so."""
        if not (twin := self.find_layer(layer)):
            return set()
        judged = self._ours.answers.judged_items(twin.id, [self.items[item] for item in items])
        if not (items := [item for item in items if self.items[item] in judged]):
            return set()
        ours = self._ours.answers.all(self.dataset.name, twin.name, list(judged))
        theirs = self._theirs.answers.all(self.source.name, layer.name, items)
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
        query = " UNION ".join(
            f"""SELECT output.layer, output.item, texts.text FROM answers own
            CROSS JOIN {kind.table} ON {kind.table}.answer = own.id
            CROSS JOIN answers output ON output.layer = {column} AND output.item = own.item
            CROSS JOIN answer_texts texts ON texts.answer = output.id AND texts.position = 0
            WHERE own.layer = ?1 AND own.item IN (SELECT value FROM json_each(?2))"""
            for kind, column in schema.referring(Target.OUTPUT)
        )
        for layer, item, text in self._theirs.file.rows(query, judge.id, json.dumps(list(items))):
            seen[layer][item] = text
        credited: defaultdict[int, dict[str, str]] = defaultdict(dict)
        for layer in (one for one in self._theirs.layers.all(self.source.name) if one.id in seen):
            name, texts = self.layer(layer).name, seen[layer.id]
            ours = self._ours.answers.all(self.dataset.name, name, [self.items[item] for item in texts])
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

    def add_fields(self) -> None:
        """Take over the fields and values that they added, used or not, and any that their answers need."""
        here, there = self._ours.fields, self._theirs.fields
        ours = {field.name: field for field in here.all(self.dataset.name)}
        changed = self._theirs.tombstones.has("fields", self.source.id)
        for theirs in there.all(self.source.name):
            new = here.as_named_here(self.dataset.name, theirs)
            was_removed = new.name not in ours and here.was_removed(self.dataset.name, new.name)
            needed = new.name not in ours and there.value_counts(self.source.name, theirs.name)
            if needed or (changed and not was_removed):
                keys = {label.key for label in self._ours.labels.of_all_kinds(self.dataset.name)}
                new = without_keys_in_use(new, list(ours.values()), keys)
                if was_removed:
                    self.revived.append(RemovedEntry(self.dataset.name, "field", new.name))
                elif new.name not in ours:
                    self.notes.append(f"The field {new.name} is added, since this project has none so named.")
                if new.name not in ours:
                    ours[new.name] = self._with_what_it_names(new)
                elif ours[new.name].type in CHOICE_TYPES:
                    ours[new.name] = with_values_of(ours[new.name], new)
        here.put(self.dataset.name, list(ours.values()))

    def _with_what_it_names(self, field: Field) -> Field:
        """Their field with our names for the labels that it applies to. Its vocabulary comes along."""
        self._copy_vocabularies([field])
        kind = Target.RELATION_LABEL if field.subject is Subject.RELATION else Target.SPAN_LABEL
        return replace(field, labels=self.labels.as_named_here(kind, field.labels))

    def _copy_vocabularies(self, fields: Collection[Field]) -> None:
        """Those that these fields link to and this project lacks."""
        present = {vocabulary.name for vocabulary in self._ours.vocabularies.all()}
        self._ours.vocabularies.copy_from(self._theirs.vocabularies, {f.vocabulary for f in fields} - present)

    @cached_property
    def authors(self) -> dict[str, str]:
        """Our name for each of their layers that has another here, so that its credit follows it."""
        taken = {layer.name for layer in self._ours.layers.all(self.dataset.name)}
        names = {}
        for layer in self._theirs.layers.all(self.source.name):
            is_namesake = layer.role is Role.ANNOTATOR and layer.name in taken
            twin = self.layer(layer) if is_namesake else self.find_layer(layer)
            if twin and twin.name != layer.name:
                names[layer.name] = twin.name
        return names

    @property
    def present(self) -> bool:
        """Whether this project has the dataset, or has by now been given it."""
        return self._dataset is not None

    @cached_property
    def labels(self) -> LabelMatching:
        return LabelMatching(self._ours, self._theirs, self.dataset, self.source, self.notes, self.revived)


def _output(answer: Answer) -> Answer:
    """Without the results of testing it, which one copy may have and another lack."""
    return canonical(without_results(answer) if answer.texts else answer)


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
