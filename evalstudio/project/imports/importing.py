"""Importing files into a project: first a plan that can be previewed, then one step that applies it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.scheme import Scheme
from evalstudio.core.bulk import in_bulk
from evalstudio.core.datasets import NIL, Dataset, Role, unused_name
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.core.items import Item
from evalstudio.core.progress import Progress, silent
from evalstudio.core.results import counted
from evalstudio.formats.files.source import Source
from evalstudio.formats.outside.tools import score_format
from evalstudio.formats.scheme_file import read_scheme
from evalstudio.project.annotation.scheme_transfer import additions, load_scheme, with_values_of
from evalstudio.project.annotation.schemes import scheme_of
from evalstudio.project.imports.builder import ImportBuilder
from evalstudio.project.imports.file_report import FileReport
from evalstudio.project.imports.logs import OtherQuestions
from evalstudio.project.imports.replies import addressing_replies, refuse_unknown_names
from evalstudio.project.imports.score_tables import with_score_tables
from evalstudio.project.overwriting import record_imported
from evalstudio.project.teamwork.adjudicating import would_flag
from evalstudio.store.store import Store
from evalstudio.tasks import get_task


@dataclass(frozen=True, slots=True)
class ImportPlan:
    """What an import would do. Nothing has been written yet."""

    dataset: Dataset
    """With its settings as they will be. Its id is 0 if it is new."""
    corpus: Corpus
    """The dataset's items, old and then new, with the answers that the files bring, and the notes."""
    answers: Mapping[str, Mapping[int, Answer]]
    """What will be written: for each layer, by the index of the item."""
    old_items: int
    revised: Sequence[tuple[int, Item]]
    """The ids of stored items that a file adds to, with what they become."""
    files: Sequence[FileReport]
    replaced: Mapping[str, Mapping[int, Answer]]
    """People's stored answers to the items that it answers, as they were: by layer and item id."""
    scheme: Path | None = None
    """A scheme file to load with the files."""
    further: Sequence["ImportPlan"] = ()
    """For the datasets that logs of other benchmarks go into. `files` and the notes cover them too."""

    @property
    def notes(self) -> Sequence[str]:
        return self.corpus.notes


def plan_import(
    store: Store | None,
    sources: Sequence[Source],
    *,
    dataset: str,
    task: str = "",
    scheme: Path | None = None,
    progress: Progress = silent,
) -> ImportPlan:
    """Read and line up files. `store` is None for a project that does not exist yet."""
    if not sources:
        raise InputError("There is nothing to import", remedy="Choose at least one file.")
    tasks = {each.name: each.task for each in store.datasets.all()} if store else {}
    its_task, notes = tasks.get(dataset, task), list[str]()
    if its_task:
        sources = get_task(its_task).with_logs_listed(sources, notes)
    logs, others = get_task(its_task).by_benchmark(sources) if its_task else ({}, [])
    if len(logs) < 2:
        plan = _plan_dataset(store, sources, dataset, task, scheme, progress)
        return replace(plan, corpus=replace(plan.corpus, notes=[*plan.notes, *notes]))
    # Benchmarks share no scores, so each has a dataset. The one that was named takes the first that fits it.
    held = (
        {layer.meta.get("benchmark") for layer in store.layers.all(dataset)}
        if store and dataset in tasks
        else ()
    )
    for first in (order := sorted(logs, key=lambda name: (name not in held, name != dataset, name in tasks))):
        try:
            plans = {first: _plan_dataset(store, [*others, *logs[first]], dataset, task, scheme, progress)}
            break
        except OtherQuestions:
            if first == order[-1] or first in held:
                raise
    for name in (name for name in order if name != first):
        used = {plan.dataset.name for plan in plans.values()}
        if tasks.get(name) == its_task and name not in used:
            with suppress(OtherQuestions):
                plans[name] = _plan_dataset(store, logs[name], name, its_task, None, progress)
        if name not in plans:
            free = unused_name(name, {*tasks, *used})
            plans[name] = _plan_dataset(store, logs[name], free, its_task, None, progress)
    notes += [f"The task {name} goes into the dataset {plan.dataset.name}." for name, plan in plans.items()]
    notes += [note for plan in plans.values() for note in plan.notes]
    places = {str(source.path): place for place, source in enumerate(sources)}
    files = sorted(
        (file for plan in plans.values() for file in plan.files), key=lambda f: places.get(f.file, 0)
    )
    plan, *further = plans.values()
    return replace(plan, corpus=replace(plan.corpus, notes=notes), files=files, further=further)


def _plan_dataset(
    store: Store | None,
    sources: Sequence[Source],
    dataset: str,
    task: str,
    scheme: Path | None,
    progress: Progress,
) -> ImportPlan:
    known = next((d for d in store.datasets.all() if d.name == dataset), None) if store else None
    if known and task not in ("", known.task):
        raise ProjectError(
            f"The dataset {dataset!r} has the task {known.task}, not {task}. Choose another name."
        )
    if not dataset.strip() or not (known or task):
        raise InputError("A new dataset needs a name and a task")
    target = known or Dataset(dataset, task)
    builder = _builder(store, target)
    if scheme:
        # The files' values are then read as those of the scheme's fields.
        subjects = Scheme(tuple(kind.name for kind in get_task(target.task).kinds)).subjects
        fields = read_scheme(Source(scheme)).scheme.fields
        builder.fields |= {field.name: field for field in fields if field.subject in subjects}
    old = list(builder.items)
    reports = add_files(builder, with_score_tables(store, dataset, sources), progress)
    pairs = zip(old, builder.items, strict=False)
    corpus = builder.corpus()
    if store and known and (flags := _flagged_items(store, known, corpus, builder.layers.answers)):
        note = f"It flags {counted(flags, 'settled item')} of the gold, as an annotator's answer changes."
        corpus = replace(corpus, notes=[*corpus.notes, note])
    if store:
        corpus = replace(corpus, notes=[*corpus.notes, *_unknown_links(store, corpus)])
    return ImportPlan(
        replace(target, settings=builder.settings),
        corpus,
        builder.layers.answers,
        len(old),
        [(before.id, after) for before, after in pairs if before is not after and before != after],
        reports,
        _overwritten(store, target, corpus, builder.layers.answers) if store and known else {},
        scheme,
    )


def add_files(builder: ImportBuilder, sources: Sequence[Source], progress: Progress) -> list[FileReport]:
    """Outside scores come last, here and in the reports, since the other files may bring what they score."""
    others, scores = separate_scores(sources)
    if others:
        builder.add(others, progress=progress, beside=scores)
    else:
        refuse_unknown_names(builder.task, scores, [source.path for source in sources])
    if scores:
        from evalstudio.project.imports.outside_scores import ScoreImport

        adding = ScoreImport(builder)
        for done, source in enumerate(scores):
            progress(done, len(scores), "Reading scores")
            with addressing_replies(builder.task, [source], len(sources) > 1):
                builder.reports.append(adding.add(source))
        adding.finish(scores)
    return builder.reports


def separate_scores(sources: Sequence[Source]) -> tuple[list[Source], list[Source]]:
    """The files of items and answers, and those of outside scores. A folder of scores gives its files."""
    others, scores = [], []
    for source in sources:
        if source.is_folder and source.options.outside_scores:
            if not (files := source.files((".score",)) or source.files()):
                raise source.error("The folder holds no files", remedy="Choose another.")
            # mt-metrics-eval keeps scores of whole systems and documents beside those of segments.
            scores += [file for file in files if file.name.endswith(".seg.score")] or files
        elif score_format(source):
            scores.append(source)
        else:
            others.append(source)
    return others, scores


def _unknown_links(store: Store, corpus: Corpus) -> list[str]:
    """Notes on ids that their field's vocabulary lacks, as when a spreadsheet has turned 007 into 7."""
    vocabularies = {each.name for each in store.vocabularies.all()}
    notes = []
    for field in (field for field in corpus.all_fields if field.vocabulary in vocabularies):
        for read in corpus.layers:
            pairs = {pair for answer in read.answers for span in answer.spans for pair in span.attributes}
            pairs |= {(each.field, each.value) for answer in read.answers for each in answer.field_values}
            ids = sorted({value for name, value in pairs if name == field.name} - {NIL})
            if unknown := [each for each in ids if not store.vocabularies.entry(field.vocabulary, each)]:
                notes.append(
                    f"The vocabulary {field.vocabulary} lacks {counted(len(unknown), 'id')} that "
                    f"{read.layer.name} links to, such as {unknown[0]}."
                )
    return notes


def _flagged_items(
    store: Store, dataset: Dataset, corpus: Corpus, answers: Mapping[str, Mapping[int, Answer]]
) -> int:
    people = [read.layer.name for read in corpus.with_role(Role.ANNOTATOR)]
    changes = {name: {corpus.items[i].id: new for i, new in answers[name].items()} for name in people}
    return would_flag(store, dataset.name, changes)


def _overwritten(
    store: Store, dataset: Dataset, corpus: Corpus, answers: Mapping[str, Mapping[int, Answer]]
) -> dict[str, dict[int, Answer]]:
    by_layer = {}
    for layer in (read.layer for read in corpus.layers if read.layer.role is not Role.SYSTEM):
        ids = [corpus.items[index].id for index in answers[layer.name]]
        if stored := store.answers.all(dataset.name, layer.name, ids):
            by_layer[layer.name] = stored
    return by_layer


def _builder(store: Store | None, dataset: Dataset) -> ImportBuilder:
    task = get_task(dataset.task)
    if store is None or not dataset.id:
        return ImportBuilder(task)
    stored = store.corpus(dataset.name, layers=())

    def fetch(layer: str) -> list[Answer]:
        answers = store.answers.all(dataset.name, layer)
        return [answers.get(item.id, NO_ANSWER) for item in stored.items]

    layers = [LayerAnswers(layer, ()) for layer in store.layers.all(dataset.name)]
    return ImportBuilder(task, replace(stored, layers=layers), fetch)


def _still_fits(store: Store, plan: ImportPlan) -> bool:
    """Whether the items, and any work that the plan would overwrite, are as they were when it was made."""
    ids = [item.id for item in plan.corpus.items[: plan.old_items]]
    return (
        store.items.ids(plan.dataset.name) == ids
        and _overwritten(store, plan.dataset, plan.corpus, plan.answers) == plan.replaced
    )


def _answers_by_id(
    plan: ImportPlan, ids: Sequence[int], progress: Progress
) -> Iterator[tuple[str, dict[int, Answer]]]:
    for done, (layer, answers) in enumerate(plan.answers.items(), 1):
        progress(done, len(plan.corpus.layers) + 1, "Saving")
        yield layer, {ids[index]: answer for index, answer in answers.items()}


@in_bulk()
def apply_import(store: Store, plan: ImportPlan, progress: Progress = silent) -> list[str]:
    """Carry out a plan, all or nothing, as one undo step. Returns notes on its scheme file."""
    name, corpus = plan.dataset.name, plan.corpus
    what = Path(plan.files[0].file).name if len(plan.files) == 1 else f"{len(plan.files):,} files"
    with store.step(f"Import {what.encode(errors='replace').decode()}"):
        if not plan.dataset.id:
            store.datasets.add(plan.dataset)
        elif _still_fits(store, plan):
            store.datasets.update(name, replace(store.datasets.get(name), settings=plan.dataset.settings))
        else:
            raise ProjectError(f"The dataset {name!r} changed while the files were read. Import them again.")
        progress(0, len(corpus.layers) + 1, "Saving")
        notes = load_scheme(store, name, plan.scheme) if plan.scheme else []
        before = scheme_of(store, name)
        moved = {number: store.items.replace(number, item).id for number, item in plan.revised}
        ids = [moved.get(item.id, item.id) for item in corpus.items[: plan.old_items]]
        ids += [item.id for item in store.items.add(name, corpus.items[plan.old_items :])]
        for label in corpus.all_labels:
            if not store.labels.find(name, label.name, label.kind):
                store.labels.put(name, label)
        known = {field.name: field for field in store.fields.all(name)}
        for field in corpus.all_fields:
            # What a scheme file has just set stays, and only gains the files' values.
            known[field.name] = with_values_of(known.get(field.name, field), field) if plan.scheme else field
        store.fields.put(name, list(known.values()))
        # Every layer first, since one's judgments may point at another.
        stored, layers = (
            {layer.name for layer in store.layers.all(name)},
            [each.layer for each in corpus.layers],
        )
        for layer in (layer for layer in layers if layer.name in stored):
            store.layers.update(name, layer.name, layer)
        store.layers.add_many(name, [layer for layer in layers if layer.name not in stored])
        store.answers.put_layers(name, _answers_by_id(plan, ids, progress), "Import answers")
        hashes = " ".join(answers.layer.meta.get("sha256", "") for answers in corpus.layers).split()
        record_imported(store, [Path(report.file) for report in plan.files], hashes)
        for other in plan.further:
            apply_import(store, other, progress)
        return notes + additions(before, scheme_of(store, name)) if plan.scheme else []
