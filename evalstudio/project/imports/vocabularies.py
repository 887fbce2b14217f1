"""Importing a vocabulary into a project."""

from evalstudio.core.datasets import NIL
from evalstudio.core.progress import Progress, silent
from evalstudio.core.results import counted
from evalstudio.formats.files.source import Source
from evalstudio.formats.spans.marked_texts import left_out_note
from evalstudio.formats.vocabulary_table import read_vocabulary
from evalstudio.store.store import Store


def import_vocabulary(store: Store, source: Source, name: str = "", progress: Progress = silent) -> list[str]:
    """Add a table as a vocabulary, or replace the one of that name, in one step. Returns notes."""
    name = name.strip() or source.path.stem
    progress(0, 0, f"Reading {source.path.name}")
    entries = read_vocabulary(source)
    store.vocabularies.put(name, entries, source.path.name, progress)
    notes = [f"The vocabulary {name} has {len(entries):,} {'entry' if len(entries) == 1 else 'entries'}."]
    notes += left_out_note(source.left_out)
    linked = {
        value
        for dataset in store.datasets.all()
        for field in store.fields.all(dataset.name)
        if field.vocabulary == name
        for value in store.fields.value_counts(dataset.name, field.name)
    }
    others = sorted(linked - {NIL} - {entry.id for entry in entries})
    if missing := [link for link in others if not store.vocabularies.entry(name, link)]:
        notes.append(
            f"It lacks {counted(len(missing), 'linked id')}, such as {missing[0]}. Those links stay."
        )
    return notes
