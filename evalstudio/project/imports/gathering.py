"""Gathering files into one corpus in memory. Importing and `evaluate` share it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.annotations.corpus import Corpus
from evalstudio.core.bulk import in_bulk
from evalstudio.core.datasets import Layer, Role, Settings
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item, with_keys
from evalstudio.core.progress import Progress, silent
from evalstudio.formats.files.options import ReadOptions, is_named
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Format
from evalstudio.project.imports.batches import Member, make_batch
from evalstudio.project.imports.extending import (
    all_new,
    apart_from_namesakes,
    refuse_late_gold,
    unkept_metadata,
    with_metadata,
)
from evalstudio.project.imports.folders import read_whole, unfolded
from evalstudio.project.imports.incoming import File, FileReport, Incoming
from evalstudio.project.imports.layers import Fetch, Layers
from evalstudio.project.imports.recognising import Unfitting, single_choices
from evalstudio.project.imports.replies import LAYOUT_OPTIONS, asking_about, part_paths
from evalstudio.project.imports.roles import Roles, is_subject
from evalstudio.project.scores.lineup import settings_for
from evalstudio.tasks.aligning.alignment import Alignment
from evalstudio.tasks.task import Task


class Gathering:
    """A dataset's items, and the items and answers that files add to it.

    `stored` holds the dataset's items and layers, without their answers.
    """

    def __init__(self, task: Task, stored: Corpus | None = None, fetch: Fetch = lambda name: ()) -> None:
        stored = stored or Corpus()
        self.task = task
        self.items = list(stored.items)
        self.layers = Layers([found.layer for found in stored.layers], fetch)
        self.labels = {label.name: label for label in stored.labels}
        self.attributes = {attribute.name: attribute for attribute in stored.attributes}
        self.settings = dict(stored.settings)
        self.reports: list[FileReport] = []
        self._roles = Roles(task, self.layers)
        self._notes: list[str] = []
        self._several = False
        self._unfitting: Unfitting = {}
        self._fitting: set[tuple[str, str]] = set()
        """The chosen columns that some file has."""

    def add(self, *groups: Sequence[Incoming], progress: Progress = silent) -> None:
        """Add each group of files so that its gold comes before predictions. Reports keep the order given."""
        given = [file for files in groups for file in files]
        self._several = len(given) > 1
        for files in groups:
            with asking_about(self.task, files, self._several):
                own = [replace(file, options=file.options.for_file(file.path)) for file in files]
                self._add_group(unfolded(self.task, own, self._notes), progress)
        if unused := [error for choice, error in self._unfitting.items() if choice not in self._fitting]:
            raise unused[0]
        paths = [*(file.path for file in given), *(Path(report.file) for report in self.reports)]
        parts = [part for file in given if file.options.per_file for part in part_paths(self.task, file)]
        for name, option, _ in (choice for file in given for choice in file.options.per_file):
            if not any(
                is_named(path, name) for path in (paths + parts if option in LAYOUT_OPTIONS else paths)
            ):
                raise InputError(f"An option is meant for {name!r}, which is not among the files")
        self.layers.refuse_parts()

    def _add_group(self, files: Sequence[Incoming], progress: Progress) -> None:
        batch = make_batch(self.task, files)
        members = batch.members
        self._several |= len(members) > 1
        self._settle({k: v for file in files for k, v in file.options.settings.items()}, batch.settings)
        queue = sorted(range(len(members)), key=lambda place: members[place].turn)
        reports: dict[int, FileReport] = {}
        for turn, place in enumerate(queue):
            progress(len(reports), len(members), "Reading")
            with asking_about(self.task, [members[place].incoming], self._several):
                report = self._add(members[place], may_wait=turn < len(members) > 1)
            if report:
                reports[place] = report
            else:
                queue.append(place)
        self.reports += [reports[place] for place in range(len(members))]

    def corpus(self, *, with_stored: bool = False) -> Corpus:
        """The items, with the answers that the files gave."""
        layers = self.layers.gathered(len(self.items), with_stored)
        notes = [f"{Path(report.file).name}: {note}" for report in self.reports for note in report.notes]
        scheme = list(self.labels.values()), list(self.attributes.values())
        return Corpus(
            self.items, layers, *scheme, self.settings, [*notes, *self._roles.notes(), *self._notes]
        )

    def _settle(self, chosen: Settings, implied: Settings) -> None:
        checked = settings_for(self.task, Corpus(), chosen)
        for option in self.task.options:
            if option.name in implied and option.name not in chosen and not self.settings.get(option.name):
                value = self.settings[option.name] = implied[option.name]
                self._notes.append(f"Taken from the files' names: {option.title.lower()} {value}.")
        self.settings |= {name: checked[name] for name in chosen}

    @in_bulk()
    def _add(self, member: Member, may_wait: bool) -> FileReport | None:
        """None for a file that had better wait, since a later one may bring the items or what it judges."""
        incoming = member.incoming
        source, options = incoming.source(), replace(incoming.options, settings=dict(self.settings))
        known = self.layers.known.get(incoming.layer) if incoming.layer else self.layers.holder(source)
        unfitting: Unfitting = {}
        suggested = known.role if known else member.suggested
        chosen, corpus = read_whole(
            self.task, source, options, suggested, unfitting if self._several else None
        )
        self._unfitting = unfitting | self._unfitting
        self._fitting |= set(single_choices(options.columns)) - unfitting.keys()
        brought = [answer for found in corpus.layers for answer in found.answers]
        if (options.role or incoming.layer) and all(answer is NO_ANSWER for answer in brought):
            self._refuse_no_answers(source, chosen, options.role)
        judged = any(answer.judgments for answer in brought)
        predicted = {found.layer.role for found in corpus.layers} == {Role.SYSTEM}
        lacks_items = predicted and not (self.items or options.role or any(i.text for i in corpus.items))
        if may_wait and (lacks_items or (judged and not any(answer.texts for answer in brought))):
            return None
        if self.items and judged:
            corpus = self.task.reconcile(self.corpus(with_stored=True), corpus)
        asked = [incoming.layer if is_subject(f.layer, corpus, incoming) else "" for f in corpus.layers]
        corpus, alignment = self._align(source, self._roles.stated(source, member, corpus))
        notes = [*alignment.notes, *corpus.notes]
        roles = [found.layer.role for found in corpus.layers]
        if alignment.items:
            self.items = list(alignment.items)
        if set(roles) <= {Role.GOLD}:
            self.items = with_metadata(self.items, corpus.items, notes)
        elif not alignment.unmatched:
            notes += unkept_metadata(self.items, corpus.items)
        places = self._add_items(source, corpus, alignment, notes)
        layers = []
        for read, aligned, given in zip(corpus.layers, alignment.layers, asked, strict=True):
            role = read.layer.role
            if options.role is Role.SYSTEM and role is Role.GOLD and self.layers.has(Role.GOLD):
                notes.append("The file's own gold answers were left out, since the dataset has gold.")
                continue
            pairs = [*enumerate(aligned.answers), *((place, read.answers[index]) for index, place in places)]
            answers = {place: answer for place, answer in pairs if answer is not NO_ANSWER}
            name = given or self._name(source, member, read.layer, notes)
            if role is not Role.SYSTEM and not (given or options.role is role):
                answers = self.layers.sparing(source, name, answers, Role.SYSTEM in roles, notes)
            self.layers.add(source, replace(read.layer, name=name), answers, self.items, notes)
            if role is Role.SYSTEM and options.role is Role.GOLD:
                self.layers.beside_gold.add(name)
            layers.append((self.layers.known[name], len(answers)))
        if options.role is Role.SYSTEM and corpus.layers and not layers:
            self._refuse_no_answers(source, chosen, options.role)
        self._add_scheme(corpus)
        counts, noun = (len(corpus.items), len(places)), self.task.noun(corpus.items)
        return FileReport(
            str(source.path), chosen.name, *counts, alignment.method, tuple(layers), tuple(notes), noun
        )

    def _refuse_no_answers(self, source: Source, format: Format, role: Role | None) -> None:
        # Pairs and problems say themselves what is right.
        if self.task.needs_gold or role is Role.SYSTEM:
            whose = {Role.GOLD: "gold ", Role.SYSTEM: "system's "}.get(role or Role.ANNOTATOR, "")
            raise source.error(
                f"Read as {format.name}, it holds no {whose}answers",
                remedy="Choose its format (--format) or its columns (--column). "
                "To import only its texts, give neither a role nor a layer.",
            )

    def _name(self, source: Source, member: Member, read: Layer, notes: list[str]) -> str:
        if not read.name and read.role is Role.GOLD and not self.task.several_golds:
            return "gold"
        return read.name or self.layers.name_after(source, member.title, read, notes)

    def _align(self, source: Source, corpus: Corpus) -> tuple[Corpus, Alignment]:
        """The file with a role for every layer, and how it lines up."""
        alignment = self.task.align(self.items, corpus) if self.items else all_new(corpus)
        matched = len(corpus.items) - len(alignment.unmatched)
        # Two parts of a corpus share a few short sentences by chance; predictions share most.
        mostly = matched > 0 and 2 * matched >= min(len(corpus.items), len(self.items))
        corpus = self._roles.completed(source, corpus, alignment, mostly)
        if not (matched < len(corpus.items) and self.items and corpus.with_role(Role.GOLD)):
            return corpus, alignment
        if self.layers.has(Role.SYSTEM) and not self.layers.people_answered():
            refuse_late_gold(self.task, source, self.corpus(with_stored=True), corpus, matched)
        elif matched and not mostly and not any(item.key for item in corpus.items):
            alignment = apart_from_namesakes(self.corpus(with_stored=True), corpus, alignment)
        return corpus, alignment

    def _add_items(
        self, source: Source, corpus: Corpus, alignment: Alignment, notes: list[str]
    ) -> list[tuple[int, int]]:
        """Add the unmatched items, and return the index of each in the file and in the dataset."""
        unmatched = list(alignment.unmatched)
        if not unmatched:
            return []
        # A system's file brings its own items only to an empty dataset, or where they need no gold.
        if (
            {found.layer.role for found in corpus.layers} == {Role.SYSTEM}
            and self.items
            and self.task.needs_gold
        ):
            if len(unmatched) == len(corpus.items):
                raise source.error(
                    "None of its items lines up with the dataset's, by id, text or position",
                    corpus.line(0),
                    "Check that it holds predictions for this dataset. If it is gold, say so (--role).",
                )
            line = corpus.line(unmatched[0])
            where = f"on line {line}" if line else f"{corpus.items[unmatched[0]].text[:40]!r}"
            notes.append(
                f"{len(unmatched):,} of its {len(corpus.items):,} items are not in the dataset and were left "
                f"out (the first: {where})."
            )
            return []
        for index in unmatched:
            if not corpus.items[index].text and any(found.answers[index].spans for found in corpus.layers):
                remedy = "Import the texts first, or add them to the file."
                raise source.error("This record has spans but no text", corpus.line(index), remedy)
        read: list[Item] = [corpus.items[index] for index in unmatched]
        keyed = with_keys(read, {item.key for item in self.items})
        if renamed := [(a.key, b.key) for a, b in zip(read, keyed, strict=True) if a.key not in ("", b.key)]:
            notes.append(f"{len(renamed):,} ids were already in use: {renamed[0][0]} became {renamed[0][1]}.")
        places = list(zip(unmatched, count(len(self.items))))
        self.items += keyed
        return places

    def _add_scheme(self, corpus: Corpus) -> None:
        self.settings = {**corpus.settings, **self.settings}
        for label in corpus.labels:
            self.labels.setdefault(label.name, label)
        for new in corpus.attributes:
            old = self.attributes.get(new.name, new)
            self.attributes[new.name] = replace(old, values=tuple(dict.fromkeys(old.values + new.values)))


def gather(
    task: Task, golds: Sequence[File], systems: Sequence[File], options: ReadOptions | None = None
) -> Corpus:
    """Gold and system files as one corpus, ready to score without a project."""
    gathering = Gathering(task)
    options = options or ReadOptions()
    roles = {Role.GOLD: golds, Role.SYSTEM: systems}
    gathering.add(
        *([Incoming(f, options=replace(options, role=role)) for f in roles[role]] for role in roles)
    )
    return gathering.corpus()
