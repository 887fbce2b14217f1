"""Recognising a file's format by its content, and reading it."""

import hashlib
import re
from dataclasses import replace

from evalstudio.core.corpus import Corpus
from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError
from evalstudio.formats.files import limits
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Format, ReadOptions
from evalstudio.tasks.task import Task

_ANY_TEXT = 0.1


def readable_formats(task: Task) -> list[Format]:
    return [candidate for candidate in task.formats if candidate.read]


def likeliest(task: Task, source: Source) -> tuple[float, Format | None]:
    scored = [(candidate.sniff(source), candidate) for candidate in readable_formats(task) if candidate.sniff]
    return max(scored, key=lambda pair: pair[0], default=(0.0, None))


def recognise(task: Task, source: Source, name: str = "") -> Format:
    """The format of that name, or else the task's format that the content most looks like."""
    formats = {candidate.name: candidate for candidate in readable_formats(task)}
    choices = f"The formats for {task.name} are {', '.join(formats)}."
    if name and name not in formats:
        raise InputError(f"There is no format named {name!r}", remedy=choices)
    source.check()
    if name:
        return formats[name]
    sureness, found = likeliest(task, source)
    if found is None or sureness <= 0:
        raise source.error(
            "The format was not recognised", remedy=f"{choices} Choose one to see what is wrong."
        )
    return found


def read_source(
    task: Task, source: Source, options: ReadOptions, suggested: Role | None = None
) -> tuple[Format, Corpus]:
    """`suggested` is the role that the file's name, or the layer that it goes into, suggests."""
    chosen = recognise(task, source, options.format)
    if chosen.bare:
        options = replace(options, role=options.role or suggested)
    if unknown := sorted(options.columns.keys() - set(chosen.columns)):
        known = f"Its columns are {', '.join(chosen.columns)}." if chosen.columns else "It is not a table."
        raise source.error(f"The format {chosen.name} has no column {unknown[0]!r}", remedy=known)
    assert chosen.read is not None
    corpus = chosen.read(source, options)
    if not corpus.items:
        raise source.error(f"Read as {chosen.title}, it holds no items", remedy=" ".join(corpus.notes))
    for index, item in enumerate(corpus.items):
        if len(item.text) > limits.DOCUMENT_CHARACTERS:
            raise limits.too_long(source.path, corpus.line(index))
    if (
        not options.format
        and chosen.sniff
        and chosen.sniff(source) <= _ANY_TEXT
        and (shape := _shape(source))
    ):
        source.note(
            f"No format was recognised, so it was read as plain text, though it seems to hold {shape}."
        )
    notes = list(dict.fromkeys([*source.notes, *corpus.notes]))
    return chosen, replace(corpus, file=corpus.file or str(source.path), notes=notes)


def _shape(source: Source) -> str:
    """What shows that a file is more than plain text."""
    lines = [line.strip() for line in source.head_lines if line.strip()]
    if re.match(r"\s*<(?:\?xml|!|[a-z]+set\b)", source.head) or re.search(
        r"<(\w+)\b[^<>]*>[^<>]*</\1>", source.head
    ):
        return "XML tags"
    return "columns" if 2 * sum("\t" in line for line in lines) > len(lines) else ""


def provenance(source: Source) -> dict[str, str]:
    """What a layer remembers of its file. The hash is of the unpacked content; a folder has none."""
    if source.is_folder:
        return {"file": source.name}
    return {"file": source.name, "sha256": hashlib.sha256(source.data).hexdigest()}
