"""Reading files into one corpus in memory. Importing and `evaluate` share it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.judgments import JUDGMENTS
from evalstudio.annotations.kind import Kind
from evalstudio.annotations.relation_direction import oriented
from evalstudio.annotations.texts import TEXTS
from evalstudio.core.bulk import in_bulk
from evalstudio.core.datasets import FieldType, Role, Settings, Subject
from evalstudio.core.errors import InputError
from evalstudio.core.flags import flag
from evalstudio.core.items import Item
from evalstudio.core.progress import Progress, silent
from evalstudio.formats.files.options import LOWER_BETTER, ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Format
from evalstudio.formats.human.rating_scales import ScaleQuestion, scale_in_use
from evalstudio.project.imports import items
from evalstudio.project.imports.file_names import NameHint, name_hints, reading_order, without_folder_roles
from evalstudio.project.imports.file_report import FileReport
from evalstudio.project.imports.folders import expand_folders, read_file_or_folder
from evalstudio.project.imports.layers import Fetch, TargetLayers
from evalstudio.project.imports.logs import add_log
from evalstudio.project.imports.recognising import MissingColumns, column_pairs, read_source
from evalstudio.project.imports.replies import addressing_replies, refuse_unknown_names
from evalstudio.project.imports.roles import RoleChooser, chosen_name
from evalstudio.project.imports.splitting import of_new_documents, split_documents
from evalstudio.project.scores.selection import settings_for
from evalstudio.tasks.aligning.alignment import Alignment
from evalstudio.tasks.task import Task


class ImportBuilder:
    """A dataset's items, and the items and answers that files add to it.

    `stored` holds the dataset's items and layers, without their answers.
    """

    def __init__(self, task: Task, stored: Corpus | None = None, fetch: Fetch = lambda name: ()) -> None:
        stored = stored or Corpus()
        self.task = task
        self.items = list(stored.items)
        self.layers = TargetLayers([answers.layer for answers in stored.layers], fetch)
        self.labels = {(label.kind, label.name): label for label in stored.all_labels}
        self.fields = {field.name: field for field in stored.all_fields}
        self.settings = dict(stored.settings)
        self.reports: list[FileReport] = []
        self._roles = RoleChooser(task, self.layers)
        self._notes: list[str] = []
        self._several_files = False
        self._missing_columns: MissingColumns = {}
        self._used_columns: set[tuple[str, str]] = set()

    def add(
        self, *groups: Sequence[Source], progress: Progress = silent, beside: Sequence[Source] = ()
    ) -> None:
        """Add each group of files so that its gold comes before predictions. Reports keep the order given.

        `beside` are the same command's files of outside scores, which an option may be meant for.
        """
        given = [source for sources in groups for source in sources]
        self._several_files = len(given) + len(beside) > 1
        for sources in groups:
            with addressing_replies(self.task, sources, self._several_files):
                expanded = expand_folders(self.task, sources, self._notes)
                self._add_group(without_folder_roles(self.task, expanded), progress)
        for pair, error in self._missing_columns.items():
            if pair not in self._used_columns and not beside:
                raise error
        read = [*(Path(report.file) for report in self.reports), *(source.path for source in beside)]
        refuse_unknown_names(self.task, given, read)
        self.layers.refuse_split_system()

    def corpus(self, *, with_stored: bool = False) -> Corpus:
        """The items, with the answers that the files gave."""
        layers = self.layers.with_answers(len(self.items), with_stored)
        notes = [f"{Path(report.file).name}: {note}" for report in self.reports for note in report.notes]
        notes += [*self._roles.notes.values(), *self._notes]
        corpus = Corpus(self.items, layers, settings=self.settings, notes=notes)
        return corpus.with_scheme(self.labels.values(), self.fields.values())

    def _add_group(self, sources: Sequence[Source], progress: Progress) -> None:
        hints, implied = name_hints(self.task, sources)
        self._several_files |= len(sources) > 1
        self._add_settings({k: v for source in sources for k, v in source.options.settings.items()}, implied)
        scale, *others = {source.options.scale for source in sources} - {""} or {""}
        if others:
            remedy = "Choose one for all of them, or import them one at a time."
            raise InputError("The files are given different scales of ratings", remedy=remedy)
        queue = sorted(range(len(sources)), key=lambda n: reading_order(self.task, sources[n], hints[n]))
        reports: dict[int, FileReport] = {}
        known: dict[str, Item] = {}
        for turn, index in enumerate(queue):
            progress(len(reports), len(sources), "Reading")
            known |= {item.key: item for item in self.items[len(known) :] if not item.id}
            source = sources[index].with_options(
                settings=dict(self.settings), fields=tuple(self.fields.values()), items=known, scale=scale
            )
            with addressing_replies(self.task, [source], self._several_files):
                report = self._add_file(source, hints[index], may_wait=turn < len(sources) > 1)
            if report:
                reports[index] = report
            else:
                queue.append(index)
        self.reports += [reports[index] for index in range(len(sources))]

    def _add_settings(self, chosen: Settings, implied: Settings) -> None:
        checked = settings_for(self.task, Corpus(), chosen)
        for option in self.task.options:
            if option.name in implied and option.name not in chosen and not self.settings.get(option.name):
                value = self.settings[option.name] = implied[option.name]
                self._notes.append(f"Taken from the files' names: {option.title.lower()} {value}.")
        self.settings |= {name: checked[name] for name in chosen}

    def _read(self, source: Source, hint: NameHint) -> tuple[Format, Corpus]:
        options = source.options
        known = self.layers.known.get(options.layer) if options.layer else self.layers.imported_from(source)
        missing: MissingColumns = {}
        role, lacking = known.role if known else hint.role, missing if self._several_files else None
        try:
            format, corpus = read_file_or_folder(self.task, source, role, lacking)
        except ScaleQuestion:
            if not (scale := scale_in_use(self.corpus(with_stored=True))):
                raise
            format, corpus = read_file_or_folder(self.task, source.with_options(scale=scale), role, lacking)
            best = "lower" if scale == LOWER_BETTER else "higher"
            note = f"It is read on the same scale as the dataset's ratings, where {best} is better."
            corpus = replace(corpus, notes=[*corpus.notes, note])
        self._missing_columns = missing | self._missing_columns
        self._used_columns |= set(column_pairs(options.columns)) - missing.keys()
        answers = (answer for layer in corpus.layers for answer in layer.answers)
        if (options.role or options.layer) and all(answer is NO_ANSWER for answer in answers):
            self._refuse_no_answers(source, format)
        return format, split_documents(self.task, source, corpus, self.items)

    def _needs_later_file(self, source: Source, corpus: Corpus) -> bool:
        """Whether it has predictions without their items, or judgments without the texts that they judge."""
        has_items = self.items or source.options.role or any(item.text for item in corpus.items)
        if items.is_predictions(corpus) and not has_items:
            return True
        return _holds(corpus, JUDGMENTS) and not _holds(corpus, TEXTS)

    @in_bulk()
    def _add_file(self, source: Source, hint: NameHint, may_wait: bool) -> FileReport | None:
        """None for a file that should be read again after the others."""
        if log := self.task.log_format(source):
            # The gold's own file comes first, wherever it was named.
            return None if may_wait else add_log(self, source, log, read_source(self.task, source)[1])
        format, corpus = self._read(source, hint)
        if may_wait and (format.only_relations or self._needs_later_file(source, corpus)):
            return None
        chosen_role = source.options.role
        if self.items and _holds(corpus, JUDGMENTS):
            corpus = self.task.reconcile(self.corpus(with_stored=True), corpus)
        names = [chosen_name(source, corpus, read.layer) for read in corpus.layers]
        stated = [read.layer.role for read in corpus.layers]
        corpus, alignment = self._align(source, self._roles.before_aligning(source, hint.role, corpus))
        has_systems = bool(corpus.with_role(Role.SYSTEM))
        is_guessed_system = chosen_role is None and stated == [None] and has_systems
        if is_guessed_system and self._adds_item_values(corpus):
            # A system's unknown labels are checked, and stay out of the scheme, only if the reader knows it.
            return self._add_file(source.with_options(role=Role.SYSTEM), hint, may_wait)
        notes = [*alignment.notes, *corpus.notes]
        added = self._add_items(source, corpus, alignment, notes)
        self._add_scheme(corpus)
        undirected = {label.name for label in self.labels.values() if not label.directed}
        layers = []
        for read, aligned, chosen in zip(corpus.layers, alignment.layers, names, strict=True):
            role = read.layer.role
            if chosen_role is Role.SYSTEM and role is Role.GOLD and self.layers.has(Role.GOLD):
                notes.append("The file's own gold answers were left out, since the dataset has gold.")
                continue
            answers = aligned.given()
            if added:
                answers |= {added[index]: answer for index, answer in read.given().items() if index in added}
            if undirected:
                answers |= {place: oriented(a, undirected) for place, a in answers.items() if a.relations}
            name = chosen or read.layer.name
            if not name and role is Role.GOLD and not self.task.several_golds:
                name = "gold"
            name = name or self.layers.name_after(source, hint.title, read.layer, notes)
            answers = self.layers.keeping_outside_scores(name, answers)
            if format.only_relations:
                fields = {field.name for field in corpus.fields}
                answers = self.layers.adding_relations(name, answers, fields, undirected, notes)
            elif role is not Role.SYSTEM and not format.relations and (self.labels or self.fields):
                answers = self.layers.keeping_annotations(name, answers, corpus.all_fields, notes)
            if role is not Role.SYSTEM and self.fields:
                answers = self.layers.with_other_fields(name, answers, corpus.fields, notes)
            if role is not Role.SYSTEM and not (chosen or chosen_role is role):
                answers = self.layers.without_replacing(source, name, answers, has_systems, notes)
            self.layers.add(source, replace(read.layer, name=name), answers, self.items, notes)
            layers.append((self.layers.known[name], len(answers)))
        if chosen_role is Role.SYSTEM and corpus.layers and not layers:
            self._refuse_no_answers(source, format)
        counts = len(corpus.items), len(added)
        noun = source.options.split.removesuffix("s") or self.task.noun(corpus.items)
        return FileReport(
            str(source.path), format.name, *counts, alignment.method, tuple(layers), tuple(notes), noun,
            title=format.title,
        )  # fmt: skip

    def _adds_item_values(self, corpus: Corpus) -> bool:
        return any(
            not set(field.values) <= set(self.fields[field.name].values)
            for field in corpus.fields
            if field.subject is Subject.ITEM and field.name in self.fields
        )

    def _refuse_no_answers(self, source: Source, format: Format) -> None:
        # Minimal pairs and programming problems need no gold answers.
        if self.task.needs_gold or source.options.role is Role.SYSTEM:
            whose = {Role.GOLD: "gold ", Role.SYSTEM: "system's "}.get(
                source.options.role or Role.ANNOTATOR, ""
            )
            raise source.error(
                f"Read as {format.title}, it holds no {whose}answers",
                remedy=f"Choose its format{flag('--format')} or its columns{flag('--column')}. "
                "To import only its texts, give neither a role nor a layer.",
            )

    def _align(self, source: Source, corpus: Corpus) -> tuple[Corpus, Alignment]:
        """The file with a role for every layer, and how it lines up."""
        alignment = self._line_up(source, corpus)
        matched = len(corpus.items) - len(alignment.unmatched)
        # Two parts of a corpus share a few short sentences by chance; predictions share most.
        mostly = matched > 0 and 2 * matched >= min(len(corpus.items), len(self.items))
        corpus = self._roles.after_aligning(source, corpus, alignment, mostly)
        if not (matched < len(corpus.items) and self.items and corpus.with_role(Role.GOLD)):
            return corpus, alignment
        if self.layers.has(Role.SYSTEM) and not self.layers.people_answered():
            items.refuse_late_gold(self.task, source, self.corpus(with_stored=True), corpus, matched)
        elif matched and not mostly and not any(item.key for item in corpus.items):
            alignment = items.with_repeats_as_new(self.corpus(with_stored=True), corpus, alignment)
        return corpus, alignment

    def _line_up(self, source: Source, corpus: Corpus) -> Alignment:
        may_add = self.task.running_text and (source.options.split or not corpus.layers)
        new = of_new_documents(self.items, corpus.items) if self.items and may_add else set()
        others = [index for index in range(len(corpus.items)) if index not in new]
        if not (self.items and others):
            return items.all_new(corpus)
        if not new:
            return self.task.align_file(source, self.items, corpus)
        alignment = self.task.align(self.items, corpus.subset(others))
        return replace(alignment, unmatched=sorted([*new, *(others[n] for n in alignment.unmatched)]))

    def _add_items(
        self, source: Source, corpus: Corpus, alignment: Alignment, notes: list[str]
    ) -> dict[int, int]:
        """Update the items and add the new ones. Returns their indices in the dataset, by the file's."""
        self.items = list(alignment.items or self.items)
        if all(read.layer.role is Role.GOLD for read in corpus.layers):
            self.items = items.with_metadata(self.items, corpus.items, notes)
        elif not alignment.unmatched:
            notes += items.left_out_metadata(self.items, corpus.items)
        if not alignment.unmatched:
            return {}
        # A system's file brings its own items only to an empty dataset, or where they need no gold.
        if items.is_predictions(corpus) and self.items and self.task.needs_gold:
            notes.append(items.unmatched_note(source, corpus, alignment.unmatched))
            return {}
        places = dict(zip(alignment.unmatched, count(len(self.items))))
        self.items += items.new_items(self.task, source, corpus, alignment.unmatched, self.items, notes)
        return places

    def _add_scheme(self, corpus: Corpus) -> None:
        self.settings = {**corpus.settings, **self.settings}
        for label in corpus.all_labels:
            self.labels.setdefault((label.kind, label.name), label)
        for new in corpus.all_fields:
            old = self.fields.get(new.name, new)
            if (old.type, new.type) == (FieldType.CHOICE, FieldType.CHOICES) and old.subject is new.subject:
                old = replace(old, type=new.type)
                self._notes.append(
                    f"The field {new.name} now takes several choices, as a file gives it several."
                )
            self.fields[new.name] = replace(old, values=tuple(dict.fromkeys(old.values + new.values)))


def gather(
    task: Task,
    golds: Sequence[Path | Source],
    systems: Sequence[Path | Source],
    options: ReadOptions | None = None,
) -> Corpus:
    """Gold and system files as one corpus, ready to score without a project. `options` are for the paths."""
    return builder_of(task, golds, systems, options).corpus()


def _holds(corpus: Corpus, kind: Kind[Any]) -> bool:
    return any(any(map(kind.get, layer.answers)) for layer in corpus.layers)


def builder_of(
    task: Task, golds: Sequence[Path | Source], systems: Sequence[Path | Source], options: ReadOptions | None
) -> ImportBuilder:
    """A builder that has read these files, and can take more."""

    def with_role(file: Path | Source, role: Role) -> Source:
        if isinstance(file, Source):
            return file.with_options(role=role)
        return Source(file, replace(options or ReadOptions(), role=role))

    builder = ImportBuilder(task)
    builder.add([with_role(f, Role.GOLD) for f in golds], [with_role(f, Role.SYSTEM) for f in systems])
    return builder
