"""Merging other copies of a project into this one.

The unit is one layer's answer to one item. A version replaces those that its clock shows it to follow
from; versions that were made independently are all kept. That is a union of sets, so neither the order
of merging nor its repetition matters.

The project's texts, guidelines, settings and names of layers stay, and spans move to its version of a text.
Items that a copy added are added, and none is removed. A removed item or layer comes back if new work needs
it. A system's answers are added only where the project has none and the run is the same; they are never
replaced.
"""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.campaigns import Outputs, closed_outputs
from evalstudio.annotations.edits import references, renamed, reworded
from evalstudio.annotations.judgments import JUDGMENTS, Protocol
from evalstudio.annotations.kind import LABELS, Target
from evalstudio.annotations.team.merges import MergedLayer, MergeReport, RemovedEntry
from evalstudio.core.bulk import in_bulk
from evalstudio.core.datasets import Dataset, Layer, Role
from evalstudio.core.errors import InputError
from evalstudio.core.progress import Progress, silent
from evalstudio.core.results import counted
from evalstudio.store import schema
from evalstudio.store.clocks import AnswerVersion, Clock, covers, distinct, join, survivors
from evalstudio.store.conflicts import open_conflicts
from evalstudio.store.id_matching import IdMatching
from evalstudio.store.label_matching import drop_outdated
from evalstudio.store.removed_entries import settle_removed_entries
from evalstudio.store.row_copying import copy_answers
from evalstudio.store.store import Store
from evalstudio.store.versions import LayerVersions
from evalstudio.store.word_frequencies import adopt_frequencies


class _OnlyLooking(Exception):
    """Rolls a previewed merge back."""


@in_bulk()
def merge_files(
    store: Store,
    paths: Sequence[Path],
    *,
    preview: bool = False,
    leave_out: Collection[str | RemovedEntry] = (),
    progress: Progress = silent,
) -> MergeReport:
    """Merge in one step, or not at all. A preview is the same merge, rolled back."""
    merge = _Merge(store)
    description = f"Merge {paths[0].name if len(paths) == 1 else f'{len(paths)} files'}"
    with suppress(_OnlyLooking), store.step(description, merging=True):
        written = store.file.sql.total_changes
        for done, path in enumerate(paths):
            progress(done, len(paths), f"Merging {path.name}")
            merge.take(path)
        removed = settle_removed_entries(store, merge.revived, leave_out)
        merge.notes += [
            f"The label {name} is dropped: its author has given it up." for name in drop_outdated(store)
        ]
        flagged = store.stale_gold.flag()
        changed = store.file.sql.total_changes > written
        report = MergeReport(
            merge.arrivals, len(open_conflicts(store)), flagged, merge.notes, changed, removed
        )
        if preview:
            raise _OnlyLooking
    return report


def check_origin(store: Store, path: Path) -> None:
    """Refuse a file that cannot be merged into this project."""
    if not path.is_file():
        raise InputError("There is no such file", path, remedy="Check its name.")
    if path.samefile(store.path):
        raise InputError("This is the project itself", path, remedy="Choose the files that came back.")
    with Store(path, upgrade=False) as other:
        other.file.check()
        if other.file.get_property("id") != store.file.get_property("id"):
            theirs, ours = other.file.get_property("name"), store.file.get_property("name")
            raise InputError(
                f"It belongs to another project that is also called {ours!r}"
                if theirs == ours
                else f"It belongs to another project, {theirs!r}, and not to {ours!r}",
                path,
                remedy="Merge it into the project that handed it out, or export its answers and import them.",
            )


class _Merge:
    def __init__(self, ours: Store) -> None:
        self._ours = ours
        self.arrivals: list[MergedLayer] = []
        self.notes: list[str] = []
        self.revived: list[RemovedEntry] = []
        self._sources: dict[tuple[int, int], str] = {}
        """By layer and item, the file whose answer this merge has put in use."""
        self._credited: dict[int, dict[str, str]] = {}
        """For the layer being taken, `IdMatching.replaced_outputs`."""

    def take(self, path: Path) -> None:
        with Store(path, upgrade=False) as other:
            self._theirs = other
            try:
                with self._theirs.file.reading():
                    whole = not self._theirs.file.rows("PRAGMA foreign_key_check")
                if whole:
                    for dataset in other.datasets.all():
                        self._take_dataset(dataset)
                    return
            except InputError:
                raise
            except (sqlite3.IntegrityError, ValueError) as error:
                raise self._damaged() from error
            raise self._damaged()

    def _damaged(self) -> InputError:
        remedy = "Ask for the file again, or for one of its backups."
        return InputError("Its tables contradict each other", self._theirs.path, remedy=remedy)

    def _take_dataset(self, dataset: Dataset) -> None:
        ours, theirs = self._ours, self._theirs
        self._match = match = IdMatching(ours, theirs, dataset)
        layers = [layer for layer in theirs.layers.all(dataset.name) if layer.id not in match.blinded]
        plans = []
        for layer in layers:
            twin = match.find_layer(layer)
            if twin or layer.role is Role.ANNOTATOR or layer.id not in ours.tombstones.removed("layers"):
                plans.append((layer, twin, theirs.versions.of_layer(layer.id)))
        # Versions outlive their items, so even for an item removed here they tell old work from new.
        held = {layer.id: ours.versions.of_layer(twin.id if twin else 0) for layer, twin, _ in plans}
        match.add_items(
            {
                item
                for item in match.strays
                if item not in match.removed_here
                or any(
                    item in offered.rows
                    and layer.role is Role.ANNOTATOR
                    and _is_news(offered.all_clocks(item), held[layer.id].all_clocks(item))
                    for layer, _, offered in plans
                )
            }
        )
        # Judgments are checked against the texts here, so the texts that come with them must be in first.
        judges = " UNION ALL ".join(
            f"""SELECT 1 FROM answers JOIN {kind.table} ON answer = answers.id
            WHERE layer = ?1 AND {column} NOT NULL"""
            for kind, column in schema.referring(Target.OUTPUT)
        )
        plans.sort(key=lambda plan: bool(theirs.file.value(f"{judges} LIMIT 1", plan[0].id)))
        news = [self._take_layer(layer, offered, held[layer.id]) for layer, _, offered in plans]
        if match.present:
            match.labels.add_unused()
            self._take_rounds(dataset.name, layers)
            self._take_campaign(dataset.name, layers)
            adopt_frequencies(ours, match.dataset.name, theirs, dataset.name)
        if any(news):
            match.add_fields()
            match.labels.remark_on_merged()
        self.revived += match.revived
        self.notes += [f"{theirs.path.name}: {note}" for note in match.notes]

    def _take_rounds(self, dataset: str, layers: Sequence[Layer]) -> None:
        """Those that were handed out from a plain copy."""
        ours, match = self._ours, self._match
        if rounds := self._theirs.shares.rounds(dataset):
            named = {share.annotator for each in rounds for share in each.shares}
            ours.shares.adopt(match.dataset.name, rounds, self._our_names(layers, named), match.items)

    def _take_campaign(self, dataset: str, layers: Sequence[Layer]) -> None:
        """What was planned or dealt in a plain copy. A hand-out has only what it was given."""
        ours, match = self._ours, self._match
        if self._theirs.file.annotator or not (campaign := self._theirs.campaigns.get(dataset)):
            return
        named = {*campaign.plan.judges, *campaign.plan.systems, *(page.judge for page in campaign.pages)}
        if not ours.campaigns.adopt(
            match.dataset.name, campaign, self._our_names(layers, named), match.items
        ):
            match.notes.append(f"Its campaign for {dataset} is another than the one here, and is left out.")

    def _our_names(self, layers: Sequence[Layer], wanted: Collection[str]) -> dict[str, str]:
        """For those of their layers that are wanted and were not removed here."""
        removed = self._ours.tombstones.removed("layers")
        kept = (layer for layer in layers if layer.name in wanted and layer.id not in removed)
        return {layer.name: self._match.layer(layer).name for layer in kept}

    def _take_layer(self, layer: Layer, offered: LayerVersions, held: LayerVersions) -> bool:
        """`offered` is what they have of the layer, and `held` what we have. True if anything was new."""
        match, tally = self._match, Counter[str]()
        # By their item's id, the clocks of the new answers: those that simply replace ours, and the others.
        plain: dict[int, Clock] = {}
        tangled: dict[int, Clock] = {}
        for item in sorted({*offered.rows, *offered.clocks, *offered.rivals} & match.items.keys()):
            twin, clock = match.items[item], offered.clocks.get(item, {})
            known = held.all_clocks(twin)
            if twin != item:
                # One side replaced the item, and the answer's earlier history lies under the other id.
                clock = join([clock, offered.clocks.get(twin, {})])
                # An item that was removed and imported again has inherited nothing.
                known += held.all_clocks(item) if known else []
            if not _is_news([clock, *(rival.clock for rival in offered.rivals.get(item, ()))], known):
                tally["known"] += item in offered.rows
            elif (
                twin == item
                and item in offered.rows
                and item not in offered.rivals
                and item not in held.rivals
                and covers(clock, held.clocks.get(item, {}))
            ):
                plain[item] = clock
                tally["updated" if item in held.rows else "added"] += 1
            else:
                tangled[item] = clock
        if (plain or tangled) and match.is_another_run(layer):
            return False
        for item in match.judged_here(layer, [*plain, *tangled]):
            if plain.pop(item, None) is not None:
                tally["updated"] -= 1
            tangled.pop(item, None)
        self._credited = match.replaced_outputs(layer, [*plain, *tangled])
        for item in self._credited.keys() & plain.keys():
            tangled[item] = plain.pop(item)
            tally["updated" if item in held.rows else "added"] -= 1
        if plain or tangled:
            match.remark_on_name(layer)
            target = match.layer(layer)
            touched = [match.items[item] for item in (*plain, *tangled)]
            judged = self._judged(target, touched)
            with self._ours.recording.adding():
                copy_answers(
                    self._ours, self._theirs, match, target, {item: offered.rows[item] for item in plain}
                )
            self._ours.versions.put_clocks(target.id, {item: clock for item, clock in plain.items() if clock})
            self._sources.update(((target.id, item), self._theirs.path.name) for item in plain)
            tally.update(self._weigh(layer, target, tangled, offered, held))
            tally["judgments"] = len(self._judged(target, touched) - judged)
            if target.role is Role.GOLD:
                self._note_bases(layer, target, [*plain, *tangled])
        if layer.role is Role.ANNOTATOR or plain or tangled:
            name = (match.find_layer(layer) or layer).name
            dataset = match.dataset if match.present else match.source
            self.arrivals.append(MergedLayer(self._theirs.path.name, dataset.name, name, **tally))
        return bool(plain or tangled)

    def _judged(self, layer: Layer, items: list[int]) -> set[tuple[int, Protocol, Outputs]]:
        """What a person has judged or skipped on these items. Other work is not decoded."""
        query = f"SELECT 1 FROM answers JOIN {JUDGMENTS.table} ON answer = answers.id WHERE layer = ? LIMIT 1"
        if not self._ours.file.value(query, layer.id):
            return set()
        return {
            (item, protocol, outputs)
            for item, answer in self._ours.answers.all(self._match.dataset.name, layer.name, items).items()
            for protocol in {judgment.protocol for judgment in answer.judgments}
            for outputs in closed_outputs(answer.judgments, protocol)
        }

    def _note_bases(self, layer: Layer, target: Layer, items: Sequence[int]) -> None:
        """Gold that was settled in another copy rests on the answers there, which may be out of date."""
        match, other = self._match, self._theirs
        taken = [i for i in items if self._sources[target.id, match.items[i]] == other.path.name]
        golds = other.answers.all(match.source.name, layer.name, taken)
        bases: dict[int, dict[int, Answer]] = {item: {} for item in golds if golds[item].contributors}
        for person in other.layers.all(match.source.name) if bases else ():
            if person.role is Role.ANNOTATOR:
                number = match.layer(person).id
                for item, answer in other.answers.all(match.source.name, person.name, list(bases)).items():
                    bases[item][number] = self._in_our_terms(item, answer)
        for item, answers in bases.items():
            self._ours.stale_gold.settled_from(target.id, match.items[item], answers)

    def _weigh(
        self,
        layer: Layer,
        target: Layer,
        clocks: Mapping[int, Clock],
        offered: LayerVersions,
        held: LayerVersions,
    ) -> list[str]:
        """Merge answers version by version, and say for each what became of it."""
        match, file = self._match, self._theirs.path.name
        theirs = self._theirs.answers.all(match.source.name, layer.name, list(clocks))
        ours = self._ours.answers.all(match.dataset.name, target.name, [match.items[item] for item in clocks])
        merged, outcomes = {}, []
        for item, clock in clocks.items():
            twin = match.items[item]
            source = self._sources.get((target.id, twin), "")
            here = AnswerVersion(held.clocks.get(twin, {}), ours.get(twin, NO_ANSWER), source)
            own = [here] if held.has(twin) else []
            brought = [AnswerVersion(clock, theirs.get(item, NO_ANSWER), file), *offered.rivals.get(item, ())]
            brought = [
                replace(version, answer=self._in_our_terms(item, version.answer)) for version in brought
            ]
            merged[twin] = survivors([*own, *held.rivals.get(twin, ()), *brought])
            self._sources[target.id, twin] = merged[twin][0].file
            if len(distinct(merged[twin])) > 1:
                outcomes.append("conflicts")
            elif merged[twin][0].answer != NO_ANSWER:
                outcomes.append("updated" if twin in ours else "added")
            elif twin in ours:
                outcomes.append("removed")
        self._ours.versions.put(match.dataset.name, target.name, merged)
        if moved := len(clocks.keys() & match.rewordings.keys()):
            whose = f"{counted(moved, 'answer')} by {target.name} in {match.dataset.name}"
            match.notes.append(f"Moved to this project's wording: {whose}.")
        return outcomes

    def _in_our_terms(self, item: int, answer: Answer) -> Answer:
        match, judged = self._match, references(answer, Target.OUTPUT)
        names = {kind: match.labels.names_for(kind, references(answer, kind)) for kind in LABELS}
        layers = [layer for layer in self._theirs.layers.all(match.source.name) if layer.name in judged]
        names[Target.OUTPUT] = {layer.name: match.layer(layer).name for layer in layers} | self._credited.get(
            item, {}
        )
        answer = renamed(answer, names | {Target.AUTHOR: match.authors})
        return reworded(answer, match.rewordings[item]) if item in match.rewordings else answer


def _is_news(offered: Iterable[Clock], known: Sequence[Clock]) -> bool:
    return not all(any(covers(old, clock) for old in known) for clock in offered)
