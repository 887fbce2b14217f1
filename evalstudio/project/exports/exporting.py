"""Writing a dataset's scores, items or answers to a file."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, compress
from os import PathLike
from pathlib import Path
from typing import Any

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.core.datasets import SHUFFLED, Layer, Role, Subject
from evalstudio.core.errors import InputError
from evalstudio.core.progress import Progress, silent
from evalstudio.core.tables import Table
from evalstudio.formats.files.table_writer import TABLE_FORMATS, long_cell_notes, write_table, write_written
from evalstudio.formats.format import Format
from evalstudio.project.exports.relation_rows import unwritten_relations
from evalstudio.project.exports.tables import answer_table, error_table, item_table, unscored_item_table
from evalstudio.project.overwriting import check_output
from evalstudio.project.scores.scoring import Choices, score_corpus
from evalstudio.project.scores.selection import (
    NothingToScore,
    listed,
    names,
    select_layers,
    with_derived_fields,
)
from evalstudio.project.scores.slices import SliceFields, filtered
from evalstudio.store.store import Store
from evalstudio.tasks import get_task
from evalstudio.tasks.task import Task

TABLES = ("summary", "items", "answers", "errors", "relations")
_UNFINISHED = "To have them too, ask for unfinished items (--unfinished)."


def writable_formats(task: Task) -> list[Format]:
    """The task's own formats that a layer can be exported in. Tables go in `TABLE_FORMATS`."""
    return [format for format in task.formats if format.write]


def corpus_table(
    task: Task,
    corpus: Corpus,
    dataset: str,
    table: str,
    choices: Choices,
    store: Store | None = None,
    progress: Progress = silent,
) -> tuple[Table, list[str]]:
    """One of `TABLES`, with notes on what it leaves out."""
    corpus, where = with_derived_fields(task, corpus, choices.gold, choices.settings), choices.where
    if table == "summary":
        results = score_corpus(task, corpus, dataset, choices, store, progress).results
        return results.table(), list(results.notes)
    if table in ("answers", "relations"):
        is_relations = table == "relations"
        gold, layers, settings = choices.gold, choices.systems, choices.settings
        content = answer_table(
            task, corpus, layers=layers, gold=gold, where=where, settings=settings, relations=is_relations
        )
        return content, _answer_table_notes(task, corpus, choices, "status" in content.columns, is_relations)
    if table == "errors":
        comparison = choices.compare(task, corpus, dataset, store, progress)
        return error_table(comparison, where), comparison.notes(where)
    if table != "items":
        raise InputError(f"There is no table named {table!r}", remedy=f"Choose from {', '.join(TABLES)}.")
    try:
        comparison = choices.compare(task, corpus, dataset, store, progress)
        if len(comparison.selected(where)):
            return item_table(comparison, where), comparison.notes(where)
        reason = comparison.coverage(where)
    except NothingToScore as error:
        reason = str(error)
    chosen = [corpus.layer(name) for name in names(choices.systems)] or corpus.layers
    return unscored_item_table(task, corpus, dataset, chosen, where), [f"The items have no scores. {reason}"]


def _answer_table_notes(
    task: Task, corpus: Corpus, choices: Choices, has_status: bool, is_relations: bool
) -> list[str]:
    """Notes on what a table of answers does not show."""
    layers = select_layers(task, corpus, choices.gold, choices.systems).systems or corpus.layers
    passing = SliceFields(corpus.items).passing(choices.where).tolist()
    shown = {stored.layer.name: list(compress(stored.answers, passing)) for stored in layers}
    notes = [
        f"Unfinished answers in {name}, which will read as done: {count:,}."
        for name, answers in shown.items()
        if not has_status and (count := sum(task.answered(a) and not a.done for a in answers))
    ]
    absent = [
        other.layer.name
        for other in ([] if names(choices.systems) else corpus.layers)
        if other.layer.role is Role.ANNOTATOR
        and other.layer.name not in shown
        and any(map(task.answered, other.answers))
    ]
    if absent:
        notes.append(f"The table lacks the work of {listed(absent)}. Name a layer (--layer) to export it.")
    answers = list(chain.from_iterable(shown.values()))
    return notes if is_relations else [*notes, *task.unwritten(answers, None), *unwritten_relations(answers)]


def dataset_table(
    store: Store, dataset: str, table: str = "summary", choices: Choices | None = None
) -> Table:
    """One of `TABLES` for a dataset of a project. `tables.frame` makes a DataFrame of it."""
    task = get_task(store.datasets.get(dataset).task)
    return corpus_table(task, store.corpus(dataset), dataset, table, choices or Choices(), store)[0]


def export(
    store: Store,
    dataset: str,
    path: str | PathLike[str],
    *,
    table: str | None = None,
    layer: str | None = None,
    format: str | None = None,
    verbatim: bool = False,
    unfinished: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
    **choices: Any,
) -> list[str]:
    """Write a table, or one layer in one of the task's formats. Returns what the file leaves out.

    The format is the one that the file's name ends in, unless given. The table is the summary, or
    the answers if a `layer` is named. People's answers that are not done are left out of a file with no
    place for their status, and so is unfinished gold from any of the task's formats, unless `unfinished`.
    The other choices are those of `score`.
    """
    path = Path(path).expanduser()
    check_output(path, store, overwrite=overwrite)
    task, corpus = get_task(store.datasets.get(dataset).task), store.corpus(dataset)
    if SHUFFLED in corpus.settings:
        cause = f"This hand-out hides which sentences of {dataset} are grammatical, so a file would be wrong"
        raise InputError(cause, remedy="Ask for a hand-out that shows it.")
    kind, chosen = _format(task, path, format, table), Choices(**choices)
    if isinstance(kind, Format):
        corpus = with_derived_fields(task, corpus, chosen.gold, chosen.settings)
        return _export_layer(task, filtered(corpus, chosen.where), kind, path, layer, unfinished)
    chosen = replace(chosen, systems=layer or chosen.systems)
    table = table or ("answers" if layer else "summary")
    content, notes = corpus_table(task, corpus, dataset, table, chosen, store, progress)
    if table == "answers" and "status" not in content.columns and not unfinished:
        finished, left_out = _without_unfinished(task, corpus, names(chosen.systems))
        if left_out:
            content, notes = corpus_table(task, finished, dataset, table, chosen, store, progress)
            notes += left_out
    write_table(content, path, kind, verbatim=verbatim)
    return [*notes, *long_cell_notes(content, kind)]


def _format(task: Task, path: Path, name: str | None, table: str | None) -> Format | str:
    writable = writable_formats(task)
    known = [*TABLE_FORMATS, *(format.name for format in writable)]
    suffix = path.suffix.lower()
    if name in TABLE_FORMATS and (table or all(format.name != name for format in writable)):
        return name
    if not name and (suffix[1:] in TABLE_FORMATS or not suffix):
        return suffix[1:] or "csv"
    fitting: Sequence[Format] = (
        [f for f in writable if f.name == name]
        if name
        else [
            *(f for f in writable if f.suffixes[:1] == (suffix,)),
            *(f for f in writable if suffix in f.suffixes),
        ]
    )
    if not fitting:
        cause = f"{task.title} cannot be written as {name}" if name else f"No format ends in {suffix}"
        raise InputError(cause, path, remedy=f"Choose a format from {listed(known, 30)}.")
    if table and table != "answers":
        raise InputError(
            f"The {table} table cannot be written as {fitting[0].title}",
            path,
            remedy=f"Choose a format from {listed(TABLE_FORMATS)}.",
        )
    return fitting[0]


def _without_unfinished(task: Task, corpus: Corpus, written: Sequence[str]) -> tuple[Corpus, list[str]]:
    """With a note for each person's layer that loses answers. `written` names the file's layers."""
    written = written or [
        stored.layer.name for stored in select_layers(task, corpus).systems or corpus.layers
    ]
    layers, notes = [], []
    for stored in corpus.layers:
        is_person = stored.layer.role is not Role.SYSTEM and stored.layer.name in written
        if count := is_person and sum(task.answered(a) and not a.done for a in stored.answers):
            notes.append(
                f"Answers in {stored.layer.name} that are not done were left out: {count:,}. {_UNFINISHED}"
            )
        answers = [NO_ANSWER if count and task.answered(a) and not a.done else a for a in stored.answers]
        layers.append(LayerAnswers(stored.layer, answers))
    return replace(corpus, layers=layers), notes


def usual_layer(task: Task, layers: Sequence[Layer]) -> Layer | None:
    """The layer that another tool gets unless one is named. Never one annotator's among several."""
    golds, people = (
        [layer for layer in layers if layer.role is role] for role in (Role.GOLD, Role.ANNOTATOR)
    )
    if golds:
        return next((layer for layer in golds if layer.name == "gold"), golds[0])
    if len(people) == 1 and task.needs_gold:
        return people[0]
    return layers[0] if len(layers) == 1 or (layers and not task.needs_gold) else None


def _export_layer(
    task: Task, corpus: Corpus, format: Format, path: Path, name: str | None, unfinished: bool
) -> list[str]:
    assert format.write
    layers, notes = [layer.layer for layer in corpus.layers], []
    if not name and layers:
        if not (usual := usual_layer(task, layers)):
            remedy = f"Name one of {listed([layer.name for layer in layers])} (--layer)."
            raise InputError(f"{format.title} holds one layer, and there is no gold", path, remedy=remedy)
        name = usual.name
        notes += [f"The file holds the layer {name}."] if len(layers) > 1 else []
    chosen = corpus.layer(name) if name else LayerAnswers(Layer(), [NO_ANSWER] * len(corpus.items))
    corpus = replace(corpus, layers=[chosen])
    role = chosen.layer.role
    if not unfinished and (role is Role.GOLD or (role is Role.ANNOTATOR and not format.statuses)):
        # Written without its status, an unfinished item would look like one with nothing to mark.
        kept = [
            index
            for index, answer in enumerate(chosen.answers)
            if answer.done or (role is Role.ANNOTATOR and not task.answered(answer))
        ]
        count = len(corpus.items) - len(kept)
        if count and not any(answer.done for answer in chosen.answers):
            raise InputError(f"No item of {name} is done yet", path, remedy=_UNFINISHED)
        if format.bare:
            # Keep every item, so that the lines still match those of the source file.
            corpus, left_out = _without_unfinished(task, corpus, [chosen.layer.name])
            notes += left_out
        elif count:
            corpus = corpus.subset(kept)
            notes.append(f"Items of {name} that are not done were left out: {count:,}. {_UNFINISHED}")
    written = format.write(corpus)
    write_written(path, written)
    notes += [] if format.relations else unwritten_relations(corpus.layers[0].answers)
    if not format.fields:
        fields = {field.name for field in corpus.fields if field.subject is not Subject.RELATION}
        if lost := sum(
            value.field in fields for answer in corpus.first_answers for value in answer.field_values
        ):
            notes.append(f"Values for items or chains left out: {lost:,}. The table of answers has them.")
    return [*notes, *written.notes, *task.unwritten(corpus.layers[0].answers, format)]
