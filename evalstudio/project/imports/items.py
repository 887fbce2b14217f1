"""How a file's items add to, or change, those that a dataset already has."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.spans import SPANS
from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError
from evalstudio.core.flags import flag
from evalstudio.core.items import Item, with_keys
from evalstudio.core.results import counted
from evalstudio.formats.files.source import Source
from evalstudio.formats.spans.marked_texts import left_out_note
from evalstudio.tasks.aligning.alignment import Alignment
from evalstudio.tasks.task import Task


def all_new(incoming: Corpus, notes: Sequence[str] = ()) -> Alignment:
    """Every item of the file is added."""
    layers = [replace(layer, answers=()) for layer in incoming.layers]
    return Alignment(layers, range(len(incoming.items)), notes=notes)


def with_repeats_as_new(dataset: Corpus, incoming: Corpus, alignment: Alignment) -> Alignment:
    """For gold that is mostly new and has no ids: a text that has gold already is another occurrence."""
    shared = alignment.answered
    golds = dataset.with_role(Role.GOLD)
    if not shared or not all(any(gold.answers[place].done for gold in golds) for place in shared):
        return alignment
    note = (
        f"The dataset already had the text of {counted(len(shared), 'item')}, such as "
        f"{dataset.items[min(shared)].text[:40]!r}. The file is mostly new, so each occurrence counts."
    )
    return all_new(incoming, [note])


def refuse_late_gold(task: Task, source: Source, predictions: Corpus, gold: Corpus, matched: int) -> None:
    """Refuse gold that comes after a system which altered some texts. Gold matches only the same text."""
    try:
        first = predictions.with_role(Role.SYSTEM)[:1]
        unmatched = task.align(gold.items, replace(predictions, layers=first)).unmatched
    except InputError:
        return
    if (altered := len(predictions.items) - len(unmatched) - matched) > 0:
        raise source.error(
            f"The dataset's texts differ from this gold's in {counted(altered, 'item')}, "
            "which its systems would seem not to have answered",
            remedy="Import the gold into a new dataset, and then the systems.",
        )


def is_predictions(corpus: Corpus) -> bool:
    return {read.layer.role for read in corpus.layers} == {Role.SYSTEM}


def unmatched_note(source: Source, corpus: Corpus, unmatched: Sequence[int]) -> str:
    """For predictions whose items the dataset lacks. Refuses the file if it lacks them all."""
    if len(unmatched) == len(corpus.items):
        raise source.error(
            "None of its items lines up with the dataset's, by id, text or position",
            corpus.line(0),
            f"Check that it holds predictions for this dataset. If it is gold, say so{flag('--role')}.",
        )
    line = corpus.line(unmatched[0])
    where = f"on line {line}" if line else f"{corpus.items[unmatched[0]].text[:40]!r}"
    return (
        f"{len(unmatched):,} of its {len(corpus.items):,} items are not in the dataset and were left "
        f"out (the first: {where})."
    )


def new_items(
    task: Task,
    source: Source,
    corpus: Corpus,
    indices: Sequence[int],
    existing: Sequence[Item],
    notes: list[str],
) -> Sequence[Item]:
    """Those of the file's items that are added, with ids that no existing item has."""
    read = [corpus.items[index] for index in indices]
    for index, item in zip(indices, read, strict=True) if SPANS in task.kinds else ():
        if not item.text and any(layer.answers[index].spans for layer in corpus.layers):
            remedy = "Import the texts first, or add them to the file."
            raise source.error("This record has spans but no text", corpus.line(index), remedy)
    keyed = with_keys(read, {item.key for item in existing})
    if renamed := [(a.key, b.key) for a, b in zip(read, keyed, strict=True) if a.key and a.key != b.key]:
        notes.append(f"{len(renamed):,} ids were already in use: {renamed[0][0]} became {renamed[0][1]}.")
    return keyed


def with_metadata(items: Sequence[Item], incoming: Sequence[Item], notes: list[str]) -> list[Item]:
    """The items, with the metadata that a file gives for them: by id and text, or if it has all the texts."""
    revised = list(items)
    if not (items and any(item.meta for item in incoming)):
        return revised
    places: Sequence[int | None] = range(len(items))
    if any(item.key for item in incoming) or [i.text for i in items] != [i.text for i in incoming]:
        known = {(item.key, item.text): place for place, item in enumerate(items)}
        places = [known.get((item.key, item.text)) for item in incoming]
    changed: Counter[str] = Counter()
    for place, new in zip(places, incoming, strict=True):
        if place is not None and (meta := {**items[place].meta, **new.meta}) != items[place].meta:
            changed.update(name for name, value in items[place].meta.items() if meta[name] != value)
            revised[place] = replace(items[place], meta=meta)
    notes += [f"It changes the {name} of {counted(number, 'item')}." for name, number in changed.items()]
    return revised


def left_out_metadata(items: Sequence[Item], incoming: Sequence[Item]) -> list[str]:
    """Only gold and plain texts describe the items, so a system's further columns are left out."""
    fields = Counter(name for item in incoming for name in item.meta if name != "file")
    kept = {name for item in items for name in item.meta} if fields else set()
    return left_out_note({f"values of {name!r}": n for name, n in fields.items() if name not in kept})
