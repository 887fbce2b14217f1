"""A step that changes an annotator's answer flags the gold that was adjudicated from it."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.team.record import flag_change, flag_departure, settled_from, takes_part
from evalstudio.core.datasets import Layer, Role
from evalstudio.store.cells import SOME, pack
from evalstudio.store.part import StorePart

_GOLDS = f"""FROM answers CROSS JOIN layers ON layers.id = answers.layer
    WHERE role = 'gold' AND item {SOME}
    AND EXISTS (SELECT 1 FROM contributors WHERE answer = answers.id)"""
"""The adjudicated answers to some items."""


class StaleGoldCheck(StorePart):
    """The flag is part of the step that causes it, so undo takes both back."""

    def layer_changed(self, dataset: str, old: Layer, new: Layer | None) -> None:
        """A layer has been given another name or role, or has been removed."""
        joins = new is not None and takes_part(new)
        if takes_part(old) != joins:
            self._flag_team_change(dataset, (new or old).name, joins)

    def _flag_team_change(self, dataset: str, name: str, joins: bool) -> None:
        """Flag the gold that may be settled otherwise, now that someone's work counts or has ceased to."""
        layers = self._store.layers.all(dataset)
        for gold in (layer.name for layer in layers if layer.role is Role.GOLD):
            golds = self._store.answers.all(dataset, gold)
            settled = {item: answer for item, answer in golds.items() if answer.contributors}
            team = {
                p.name: self._store.answers.all(dataset, p.name, list(settled))
                for p in layers
                if takes_part(p)
            }
            for item, answer in settled.items():
                given = {person: answers.get(item, NO_ANSWER) for person, answers in team.items()}
                if not joins:
                    settled[item] = flag_departure(answer, name, given.values())
                elif name not in settled_from(answer):
                    settled[item] = flag_change(answer, Layer(name, Role.ANNOTATOR), NO_ANSWER, given[name])
            self._store.answers.put_many(dataset, gold, settled)

    def begin(self) -> None:
        self._earlier: defaultdict[int, dict[int, Answer]] = defaultdict(dict)
        """By item and layer, the annotators' answers under some gold, as they were before this step."""
        self._bases: dict[tuple[int, int], Mapping[int, Answer]] = {}
        """For a gold layer and item that came from another file, the annotators' answers there, by layer."""

    def settled_from(self, gold: int, item: int, answers: Mapping[int, Answer]) -> None:
        """Say which answers, by layer, lay beside a gold answer in the file that it came from."""
        self._bases[gold, item] = answers

    def before_changing(self, layer: int, items: Collection[int]) -> None:
        """One layer's answers to these items are about to be replaced."""
        if self._file.value("SELECT role FROM layers WHERE id = ?", layer) == Role.ANNOTATOR:
            settled = self._file.rows(f"SELECT item {_GOLDS}", pack(list(items)))
            unseen = [item for (item,) in settled if layer not in self._earlier[item]]
            for item, answer in self._store.answers.recall(layer, unseen).items():
                self._earlier[item][layer] = answer

    def flag(self) -> int:
        """Flag the gold whose sources this step has changed so far. Returns the number of items."""
        earlier, bases = self._earlier, self._bases
        if not (earlier or bases):
            return 0
        self.begin()
        to_check: defaultdict[tuple[str, str, int], list[int]] = defaultdict(list)
        for dataset, name, gold, item, rewritten in self._file.rows(
            f"""SELECT (SELECT name FROM datasets WHERE id = dataset), name, layer, item,
                (layer, item) IN (SELECT * FROM touched) {_GOLDS}""",
            pack(list({*earlier, *(item for _, item in bases)})),
        ):
            # A corrected text or a renamed attribute changes the gold along with everyone's answers.
            if (gold, item) in bases or (item in earlier and not rewritten):
                to_check[dataset, name, gold].append(item)
        flagged = set[int]()
        for (dataset, name, gold), items in to_check.items():
            stored = self._store.answers.recall(gold, items)
            changed = dict(stored)
            for person in (
                layer for layer in self._store.layers.all(dataset) if layer.role is Role.ANNOTATOR
            ):
                before = {i: earlier[i][person.id] for i in items if person.id in earlier[i]}
                before |= {i: bases[gold, i].get(person.id, NO_ANSWER) for i in items if (gold, i) in bases}
                for item, after in self._store.answers.recall(person.id, list(before)).items():
                    changed[item] = flag_change(changed[item], person, before[item], after)
            changed = {item: answer for item, answer in changed.items() if answer != stored[item]}
            self._store.answers.put_many(dataset, name, changed)
            # A merging step does not raise versions by itself.
            self._store.versions.count("", f"layer = ? AND item {SOME}", gold, pack([*changed]))
            flagged.update(changed)
        return len(flagged)
