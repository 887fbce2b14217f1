"""Writing a dataset's scores, items or answers to a file."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, compress
from os import PathLike
from pathlib import Path
from typing import Any

from evalstudio.core.answers import NO_ANSWER
from evalstudio.core.corpus import Corpus, LayerAnswers
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.errors import InputError
from evalstudio.core.progress import Progress, silent
from evalstudio.core.tables import Table
from evalstudio.formats.files.table_writer import TABLE_FORMATS, for_spreadsheets, write_table, write_written
from evalstudio.formats.format import Format
from evalstudio.project.exports.tables import answer_table, error_table, item_table, unscored_item_table
from evalstudio.project.overwriting import check_output
from evalstudio.project.scores.counting import Keeper
from evalstudio.project.scores.lineup import NothingToScore, line_up, listed, names
from evalstudio.project.scores.scoring import Choices, score_corpus
from evalstudio.project.scores.slices import Fields, Where, filtered
from evalstudio.store.store import Store
from evalstudio.tasks import get_task
from evalstudio.tasks.task import Task

TABLES = ("summary", "items", "answers", "errors")


def writable_formats(task: Task) -> list[Format]:
    """The task's own formats that a layer can be exported in. Tables go in `TABLE_FORMATS`."""
    return [format for format in task.formats if format.write]


def corpus_table(
    task: Task,
    corpus: Corpus,
    dataset: str,
    table: str,
    choices: Choices,
    store: Keeper | None = None,
    progress: Progress = silent,
) -> tuple[Table, list[str]]:
    """One of `TABLES`, with notes on what it leaves out."""
    where = choices.where
    if table == "summary":
        results = score_corpus(task, corpus, dataset, choices, store, progress).results
        return results.table(), list(results.notes)
    if table == "answers":
        gold, layers, settings = choices.gold, choices.systems, choices.settings
        content = answer_table(task, corpus, layers=layers, gold=gold, where=where, settings=settings)
        return content, _beyond_the_table(task, corpus, choices, "status" in content.columns)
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


def _beyond_the_table(task: Task, corpus: Corpus, choices: Choices, has_status: bool) -> list[str]:
    """Notes on what a table of answers does not show."""
    layers = line_up(task, corpus, choices.gold, choices.systems).systems or corpus.layers
    passing = Fields(corpus.items).passing(choices.where).tolist()
    shown = {found.layer.name: list(compress(found.answers, passing)) for found in layers}
    unfinished = [
        f"Unfinished answers in {name}, which will read as done: {count:,}."
        for name, answers in shown.items()
        if not has_status and (count := sum(task.answered(a) and not a.done for a in answers))
    ]
    return unfinished + task.unwritten(list(chain.from_iterable(shown.values())), None)


def dataset_table(
    store: Store, dataset: str, table: str = "summary", choices: Choices | None = None
) -> Table:
    """One of `TABLES` for a dataset of a project. `tables.frame` makes a DataFrame of it."""
    task = get_task(store.dataset(dataset).task)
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
    overwrite: bool = False,
    progress: Progress = silent,
    **choices: Any,
) -> list[str]:
    """Write a table, or one layer in one of the task's formats. Returns what the file leaves out.

    The format is the one that the file's name ends in, unless given. The table is the summary, or
    the answers if a `layer` is named. The other choices are those of `score`.
    """
    path = Path(path).expanduser()
    check_output(path, store, overwrite=overwrite)
    task, corpus = get_task(store.dataset(dataset).task), store.corpus(dataset)
    kind, chosen = _format(task, path, format, table), Choices(**choices)
    if isinstance(kind, Format):
        return _export_layer(task, corpus, kind, path, layer, chosen.where)
    chosen = replace(chosen, systems=layer or chosen.systems)
    table = table or ("answers" if layer else "summary")
    content, notes = corpus_table(task, corpus, dataset, table, chosen, store, progress)
    content, too_long = for_spreadsheets(content, kind)
    write_table(content, path, kind, verbatim=verbatim)
    return [*notes, *too_long]


def _format(task: Task, path: Path, name: str | None, table: str | None) -> Format | str:
    own = writable_formats(task)
    known = [*TABLE_FORMATS, *(format.name for format in own)]
    suffix = path.suffix.lower()
    if name in TABLE_FORMATS and (table or all(format.name != name for format in own)):
        return name
    if not name and (suffix[1:] in TABLE_FORMATS or not suffix):
        return suffix[1:] or "csv"
    fitting: Sequence[Format] = (
        [f for f in own if f.name == name]
        if name
        else [*(f for f in own if f.suffixes[:1] == (suffix,)), *(f for f in own if suffix in f.suffixes)]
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


def _export_layer(
    task: Task, corpus: Corpus, format: Format, path: Path, layer: str | None, where: Where | None
) -> list[str]:
    assert format.write
    corpus, notes = filtered(corpus, where), []
    if layer:
        found = corpus.layer(layer)
    elif not corpus.layers:
        found = LayerAnswers(Layer("", Role.GOLD), [NO_ANSWER] * len(corpus.items))
    else:
        candidates = corpus.layers if len(corpus.layers) == 1 else line_up(task, corpus).golds
        if not candidates and task.needs_gold:
            known = listed([found.layer.name for found in corpus.layers])
            raise InputError(f"{format.title} holds one layer", path, remedy=f"Name one of {known}.")
        found = (candidates or corpus.layers)[0]
        if len(corpus.layers) > 1:
            notes.append(f"The file holds the layer {found.layer.name}.")
    written = format.write(replace(corpus, layers=[found]))
    write_written(path, written)
    return [*notes, *written.notes, *task.unwritten(found.answers, format)]
