"""Keeping unfinished work out of an export, where it would pass for an item with nothing to mark."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError
from evalstudio.core.flags import flag
from evalstudio.formats.format import Format
from evalstudio.project.scores.selection import listed, select_layers
from evalstudio.tasks.task import Task


def _remedy() -> str:
    return f"To have them too, ask for unfinished items{flag('--unfinished')}."


def only_finished(
    task: Task, corpus: Corpus, indices: Sequence[int], written: Sequence[str], path: Path
) -> tuple[Corpus, list[int], list[str]]:
    """The corpus without unfinished answers, the items that a written layer has finished, and notes."""
    if not (written := _layers_written(task, corpus, written)):
        return corpus, list(indices), []
    layers = [corpus.layer(name).answers for name in written]
    kept = [index for index in indices if any(answers[index].done for answers in layers)]
    notes = _left_out(listed(written), len(indices) - len(kept), bool(kept), path)
    notes += without_unfinished(task, corpus.subset(kept), written)[1]
    return without_unfinished(task, corpus, written)[0], kept, notes


def fit_for_format(task: Task, corpus: Corpus, format: Format, path: Path) -> tuple[Corpus, list[str]]:
    """A corpus of one layer, without what the format could not show as unfinished, and notes on that."""
    ((layer, answers),) = ((stored.layer, stored.answers) for stored in corpus.layers)
    must_be_done = layer.role is Role.GOLD or (layer.role is not None and format.joins_items)
    if not (must_be_done or (layer.role is Role.ANNOTATOR and not format.statuses)):
        return corpus, []
    kept = [
        n for n, answer in enumerate(answers) if answer.done or not (must_be_done or task.answered(answer))
    ]
    notes = _left_out(layer.name, len(answers) - len(kept), any(answer.done for answer in answers), path)
    # Bare lines keep every item, so that they still match those of the source file.
    return without_unfinished(task, corpus, [layer.name]) if format.bare else (corpus.subset(kept), notes)


def without_unfinished(task: Task, corpus: Corpus, written: Sequence[str]) -> tuple[Corpus, list[str]]:
    """With a note for each person's layer that loses answers. `written` names the file's layers."""
    written = _layers_written(task, corpus, written)
    layers, notes = [], []
    for stored in corpus.layers:
        is_person = stored.layer.role is not Role.SYSTEM and stored.layer.name in written
        if count := is_person and sum(task.answered(a) and not a.done for a in stored.answers):
            notes.append(
                f"Answers in {stored.layer.name} that are not done were left out: {count:,}. {_remedy()}"
            )
        answers = [NO_ANSWER if count and task.answered(a) and not a.done else a for a in stored.answers]
        layers.append(LayerAnswers(stored.layer, answers))
    return replace(corpus, layers=layers), notes


def _layers_written(task: Task, corpus: Corpus, named: Sequence[str]) -> Sequence[str]:
    return named or [stored.layer.name for stored in select_layers(task, corpus).systems or corpus.layers]


def _left_out(whose: str, count: int, any_done: bool, path: Path) -> list[str]:
    if count and not any_done:
        raise InputError(f"No item of {whose} is done yet", path, remedy=_remedy())
    return [f"Items of {whose} that are not done were left out: {count:,}. {_remedy()}"] if count else []
