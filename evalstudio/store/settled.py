"""Keeping adjudicated gold honest: any step that changes what an annotator said flags what rests on it."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.team.record import (
    SOURCE,
    flag_change,
    flag_departure,
    is_adjudicated,
    takes_part,
    with_source_renamed,
)
from evalstudio.core.changes import Change
from evalstudio.core.datasets import Layer, Role
from evalstudio.store.answers import Answers
from evalstudio.store.cells import pack

# Adjudicated answers always have a record in `meta`, which spares reading most others.
_GOLDS = """FROM answers CROSS JOIN layers ON layers.id = answers.layer
    WHERE role = 'gold' AND answers.meta IS NOT NULL AND item IN (SELECT value FROM json_each(?))"""


class Settled(Answers):
    """The flag is part of the step that causes it, so undo takes both back."""

    def update_layer(self, dataset: str, name: str, layer: Layer) -> None:
        with self.step(f"Change the layer {name}"):
            old = next((one for one in self.layers(dataset) if one.name == name), layer)
            super().update_layer(dataset, name, layer)
            for gold in self.layers(dataset) if layer.name != name else ():
                if gold.role is Role.GOLD:
                    answers = self.answers(dataset, gold.name).items()
                    renamed = {item: with_source_renamed(one, name, layer.name) for item, one in answers}
                    self.put_answers(dataset, gold.name, renamed)
            new = replace(layer, role=layer.role or old.role)
            if takes_part(old) != takes_part(new):
                self._flag_team_change(dataset, new.name, takes_part(new))

    def remove_layer(self, dataset: str, name: str) -> None:
        with self.step(f"Remove the layer {name}"):
            counted = any(one.name == name and takes_part(one) for one in self.layers(dataset))
            super().remove_layer(dataset, name)
            if counted:
                self._flag_team_change(dataset, name, joins=False)

    def _flag_team_change(self, dataset: str, name: str, joins: bool) -> None:
        """Flag the gold that may be settled otherwise, now that someone's work counts or has ceased to."""
        layers = self.layers(dataset)
        for gold in (layer.name for layer in layers if layer.role is Role.GOLD):
            settled = {item: one for item, one in self.answers(dataset, gold).items() if is_adjudicated(one)}
            team = {p.name: self.answers(dataset, p.name, list(settled)) for p in layers if takes_part(p)}
            for item, answer in settled.items():
                given = {person: answers.get(item, NO_ANSWER) for person, answers in team.items()}
                if not joins:
                    settled[item] = flag_departure(answer, name, given.values())
                elif SOURCE + name not in answer.meta:
                    settled[item] = flag_change(answer, Layer(name, Role.ANNOTATOR), NO_ANSWER, given[name])
            self.put_answers(dataset, gold, settled)

    def _record(self, side: int, merging: bool) -> None:
        super()._record(side, merging)
        self._earlier: defaultdict[int, dict[int, Answer]] = defaultdict(dict)
        """By item and layer, the annotators' answers under some gold, as they were before this step."""
        self._bases: dict[tuple[int, int], Mapping[int, Answer]] = {}
        """For a gold layer and item that came from another file, the annotators' answers there, by layer."""

    def _before_changing(self, layer: int, items: Collection[int]) -> None:
        if self._value("SELECT role FROM layers WHERE id = ?", layer) == Role.ANNOTATOR:
            settled = self._rows(f"SELECT item {_GOLDS}", pack(list(items)))
            unseen = [item for (item,) in settled if layer not in self._earlier[item]]
            for item, answer in self._recall(layer, unseen).items():
                self._earlier[item][layer] = answer

    def _finish(self, description: str, merging: bool) -> Change:
        self._flag_settled()
        return super()._finish(description, merging)

    def _flag_settled(self) -> int:
        """Flag the gold whose sources this step has changed so far. Returns the number of items."""
        earlier, bases = self._earlier, self._bases
        if not (earlier or bases):
            return 0
        self._earlier, self._bases = defaultdict(dict), {}
        at_stake: defaultdict[tuple[str, str, int], list[int]] = defaultdict(list)
        for dataset, name, gold, item, rewritten in self._rows(
            f"""SELECT (SELECT name FROM datasets WHERE id = dataset), name, layer, item,
                (layer, item) IN (SELECT * FROM touched) {_GOLDS}""",
            pack(list({*earlier, *(item for _, item in bases)})),
        ):
            # A corrected text or a renamed attribute changes the gold along with everyone's answers.
            if (gold, item) in bases or (item in earlier and not rewritten):
                at_stake[dataset, name, gold].append(item)
        flagged = set[int]()
        for (dataset, name, gold), items in at_stake.items():
            stored = self._recall(gold, items)
            changed = dict(stored)
            for person in (layer for layer in self.layers(dataset) if layer.role is Role.ANNOTATOR):
                before = {i: earlier[i][person.id] for i in items if person.id in earlier[i]}
                before |= {i: bases[gold, i].get(person.id, NO_ANSWER) for i in items if (gold, i) in bases}
                for item, after in self._recall(person.id, list(before)).items():
                    changed[item] = flag_change(changed[item], person, before[item], after)
            changed = {item: answer for item, answer in changed.items() if answer != stored[item]}
            self.put_answers(dataset, name, changed)
            # A merging step does not raise versions by itself.
            self._count_edit(
                "", "layer = ? AND item IN (SELECT value FROM json_each(?))", gold, pack([*changed])
            )
            flagged.update(changed)
        return len(flagged)

    def _recall(self, layer: int, items: list[int]) -> dict[int, Answer]:
        known = {item: self._remembered[layer, item] for item in items if (layer, item) in self._remembered}
        unread = [item for item in items if item not in known]
        return (
            dict.fromkeys(unread, NO_ANSWER) | (self._load_answers(layer, unread) if unread else {}) | known
        )
