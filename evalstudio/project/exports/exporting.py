"""Writing a dataset's scores, items or answers to a file."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, compress
from pathlib import Path
from typing import Any

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.not_scored import NOT_SCORED, unanswerable_reason
from evalstudio.core.bulk import in_bulk
from evalstudio.core.datasets import SHUFFLED, Layer, Role, Subject, usual_gold
from evalstudio.core.errors import InputError
from evalstudio.core.flags import flag
from evalstudio.core.progress import Progress, silent
from evalstudio.core.tables import Table
from evalstudio.formats.files.table_writer import TABLE_FORMATS, write_table, write_written
from evalstudio.formats.format import Format
from evalstudio.project.exports.metric_input import COMET_FORMAT, write_metric_input
from evalstudio.project.exports.relation_rows import unwritten_relations
from evalstudio.project.exports.splits import Shares, split_files
from evalstudio.project.exports.tables import answer_table, error_table, item_table, unscored_item_table
from evalstudio.project.exports.unfinished import fit_for_format, only_finished, without_unfinished
from evalstudio.project.overwriting import check_output
from evalstudio.project.paths import Location, as_path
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

TABLES = ("summary", "items", "answers", "errors", "relations", "suspects")
TABLES_OF_ITEMS = ("items", "answers", "relations")
"""Those that can be limited to finished items, and split."""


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
        return content, _answer_table_notes(task, corpus, choices, content.columns, is_relations)
    if table == "errors":
        comparison = choices.compare(task, corpus, dataset, store, progress)
        return error_table(comparison, where), comparison.notes(where)
    if table == "suspects":
        from evalstudio.project.suspects.finding import find_suspects, suspect_table

        ranked = find_suspects(task, corpus, dataset, choices, store, progress)
        return suspect_table(dataset, ranked.layer, ranked.suspects), list(ranked.notes)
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
    task: Task, corpus: Corpus, choices: Choices, columns: Sequence[str], is_relations: bool
) -> list[str]:
    """Notes on what a table of answers does not show."""
    layers = select_layers(task, corpus, choices.gold, choices.systems).systems or corpus.layers
    passing = SliceFields(corpus.items).passing(choices.where).tolist()
    shown = {stored.layer.name: list(compress(stored.answers, passing)) for stored in layers}
    partial = {stored.layer.name for stored in corpus.with_role(Role.SYSTEM) if stored.may_be_partial}
    notes = [
        f"Unfinished answers in {name}, which will read as done: {count:,}."
        for name, answers in shown.items()
        if "status" not in columns and not (NOT_SCORED in columns and name in partial)
        if (count := sum(not a.done and task.answered(a) and not unanswerable_reason(a) for a in answers))
    ]
    absent = [
        other.layer.name
        for other in ([] if names(choices.systems) else corpus.layers)
        if other.layer.role is Role.ANNOTATOR
        and other.layer.name not in shown
        and any(map(task.answered, other.answers))
    ]
    if absent:
        notes.append(
            f"The table lacks the work of {listed(absent)}. Name a layer{flag('--layer')} to export it."
        )
    answers = list(chain.from_iterable(shown.values()))
    return notes if is_relations else [*notes, *task.unwritten(answers, None), *unwritten_relations(answers)]


def dataset_table(
    store: Store, dataset: str, table: str = "summary", choices: Choices | None = None
) -> Table:
    """One of `TABLES` for a dataset of a project. `tables.frame` makes a DataFrame of it."""
    task = get_task(store.datasets.get(dataset).task)
    corpus = store.corpus(dataset, stored_ids=False)
    return corpus_table(task, corpus, dataset, table, choices or Choices(), store)[0]


@in_bulk()
def export(
    store: Store,
    dataset: str,
    path: Location,
    *,
    table: str | None = None,
    layer: str | None = None,
    format: str | None = None,
    verbatim: bool = False,
    unfinished: bool = False,
    finished: bool = False,
    split: Shares | None = None,
    seed: int = 1,
    overwrite: bool = False,
    progress: Progress = silent,
    **choices: Any,
) -> list[str]:
    """Write a table, or one layer in one of the task's formats. Returns what the file leaves out.

    The format is the one that the file's name ends in, unless given. The table is the summary, or
    the answers if a `layer` is named. People's answers that are not done are left out of a file with no
    place for their status, and so is unfinished gold from any of the task's formats, unless `unfinished`.
    With `finished`, only finished items are written, in any format. `split` gives the shares of train, dev
    and test, which get a file each, and implies `finished`. The format `comet` writes a folder for
    COMET and MetricX to score. The other choices are those of `score`.
    """
    path = as_path(path)
    check_output(path, store, overwrite=overwrite)
    task = get_task(store.datasets.get(dataset).task)
    kind = COMET_FORMAT if format == COMET_FORMAT else _format(task, path, format, table)
    corpus = store.corpus(dataset, stored_ids=isinstance(kind, Format))
    if SHUFFLED in corpus.settings:
        cause = f"This hand-out hides which sentences of {dataset} are grammatical, so a file would be wrong"
        raise InputError(cause, remedy="Ask for a hand-out that shows it.")
    if finished and unfinished:
        raise InputError("An export cannot both leave out unfinished items and include them")
    if format == COMET_FORMAT:
        if table or finished or split is not None or choices.get("where"):
            cause = "The files for COMET hold every segment, so that its scores line up with the dataset"
            raise InputError(cause, remedy="Leave out the table, the filter and the split.")
        return write_metric_input(task, corpus, path, choices.get("gold"), layer or choices.get("systems"))
    chosen = Choices(**choices)
    notes: list[str] = []
    if not layer and (isinstance(kind, Format) or (split is not None and not (table or chosen.systems))):
        layer, notes = _sole_layer(task, corpus, kind, path)
    table = table or ("answers" if layer or split is not None else "summary")
    if isinstance(kind, Format) or finished or split is not None:
        corpus = with_derived_fields(task, corpus, chosen.gold, chosen.settings)
    chosen = replace(chosen, systems=layer or chosen.systems)

    def write(part: Corpus, target: Path, chosen: Choices, cache: Store | None) -> list[str]:
        if isinstance(kind, Format):
            return _export_layer(task, filtered(part, chosen.where), kind, target, layer, unfinished)
        content, notes = corpus_table(task, part, dataset, table, chosen, cache, progress)
        if table == "answers" and "status" not in content.columns and not unfinished:
            done, left_out = without_unfinished(task, part, names(chosen.systems))
            if left_out:
                content, notes = corpus_table(task, done, dataset, table, chosen, cache, progress)
                notes += left_out
        return [*notes, *write_table(content, target, kind, verbatim=verbatim)]

    if split is not None and table not in TABLES_OF_ITEMS:
        raise InputError(f"The {table} table cannot be split", remedy="Split the answers, or the items.")
    if split is None and not (finished and table in TABLES_OF_ITEMS):
        return [*notes, *write(corpus, path, chosen, store)]
    wanted = SliceFields(corpus.items).passing(chosen.where).nonzero()[0].tolist()
    if not unfinished:
        corpus, wanted, left_out = only_finished(task, corpus, wanted, names(chosen.systems), path)
        notes += left_out
    parts = {path: wanted}
    if split is not None:
        parts, about = split_files(corpus.items, wanted, path, split, seed)
        notes = [*about, *notes]
    for target in parts:
        check_output(target, store, overwrite=overwrite)
    by_note = defaultdict(list)
    for target, indices in parts.items():
        for note in write(corpus.subset(indices), target, replace(chosen, where=None), None):
            by_note[note].append(target.name)
    return notes + [
        note if len(parts) == 1 else f"{', '.join(files)}: {note}" for note, files in by_note.items()
    ]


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
            remedy=f"Choose a format from {listed(list(TABLE_FORMATS))}.",
        )
    return fitting[0]


def usual_layer(task: Task, layers: Sequence[Layer]) -> Layer | None:
    """The layer that another tool gets unless one is named. Never one annotator's among several."""
    if gold := usual_gold(layers):
        return gold
    people = [layer for layer in layers if layer.role is Role.ANNOTATOR]
    if len(people) == 1 and task.needs_gold:
        return people[0]
    return layers[0] if len(layers) == 1 or (layers and not task.needs_gold) else None


def _sole_layer(task: Task, corpus: Corpus, kind: Format | str, path: Path) -> tuple[str | None, list[str]]:
    """The usual layer's name, with a note if there are others."""
    if not (layers := [layer.layer for layer in corpus.layers]):
        return None, []
    if not (usual := usual_layer(task, layers)):
        remedy = f"Name one of {listed([layer.name for layer in layers])}{flag('--layer')}."
        title = kind.title if isinstance(kind, Format) else "A split"
        raise InputError(f"{title} holds one layer, and there is no gold", path, remedy=remedy)
    return usual.name, [f"The file holds the layer {usual.name}."] if len(layers) > 1 else []


def _export_layer(
    task: Task, corpus: Corpus, format: Format, path: Path, name: str | None, unfinished: bool
) -> list[str]:
    assert format.write
    notes: list[str] = []
    chosen = corpus.layer(name) if name else LayerAnswers(Layer(), [NO_ANSWER] * len(corpus.items))
    corpus = replace(corpus, layers=[chosen])
    if not unfinished:
        corpus, left_out = fit_for_format(task, corpus, format, path)
        notes += left_out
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
