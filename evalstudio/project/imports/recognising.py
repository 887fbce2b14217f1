"""Recognising a file's format by its content, and reading it."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError, Question, Reply
from evalstudio.formats.files import limits
from evalstudio.formats.files.columns import (
    IGNORE,
    METADATA,
    UNRELATED,
    MissingColumn,
    join_names,
    split_names,
)
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.shapes import COLUMNS, shape
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.spans.marked_texts import left_out_note
from evalstudio.tasks.task import Task

Unfitting = dict[tuple[str, str], MissingColumn]
"""The `single_choices` that a file lacks, and was read without."""
_ANSWER_KEYS = ("tags", "predicted", "prediction", "answer")


def single_choices(columns: Mapping[str, str]) -> list[tuple[str, str]]:
    """The user's choices as keys and values, of which a file has or lacks each as a whole."""
    return [
        (key, name)
        for key, value in columns.items()
        for name in (split_names(value) if key in UNRELATED else [value])
    ]


def readable_formats(task: Task) -> list[Format]:
    return [candidate for candidate in task.formats if candidate.read]


def claims(formats: Sequence[Format], source: Source) -> list[tuple[Evidence, Format]]:
    """The formats that have evidence for the file, the strongest first."""
    weighed = [(each.evidence(source), each) for each in formats if each.evidence]
    return sorted((claim for claim in weighed if claim[0]), key=lambda claim: -claim[0])


def likeliest(task: Task, source: Source) -> tuple[Evidence, Format | None]:
    return next(iter(claims(task.formats, source)), (Evidence.NONE, None))


def recognise(task: Task, source: Source, name: str = "", keys: Collection[str] = ()) -> Format:
    """The format of that name, or else the task's format that has the strongest evidence.

    `keys` are those of the columns that the user chose, which count for the formats that have them.
    """
    formats = {candidate.name: candidate for candidate in readable_formats(task)}
    if name and name not in formats:
        choices = f"The formats for {task.name} are {', '.join(formats)}."
        raise InputError(f"There is no format named {name!r}", remedy=choices)
    if name:
        return formats[name]
    claiming = claims(task.formats, source)
    if not claiming:
        source.check()
        seen = "no files" if source.is_folder else shape(source)
        cause = f"It holds {seen} that no format for {task.name} recognises"
        if forced := _forced(task):
            raise source.ask(cause, forced)
        remedy = f"Choose from {', '.join(formats)} (--format) to see what that format needs."
        raise source.error(cause, remedy=remedy)
    if claiming[0][0] < Evidence.FORMAT and (wanted := set(keys) - {METADATA, IGNORE}):
        claiming = [claim for claim in claiming if wanted <= set(claim[1].columns)] or claiming
    rivals = [each for evidence, each in claiming if evidence == claiming[0][0]]
    if len(rivals) > 1 and claiming[0][0] >= Evidence.FITTING:
        replies = [Reply(each.title, "format", each.name) for each in rivals]
        raise source.ask("It fits several formats. Which is it?", replies)
    return rivals[0]


def _forced(task: Task) -> list[Reply]:
    return [Reply(each.title, "format", each.name) for each in task.formats if each.plain]


def read_source(
    task: Task,
    source: Source,
    options: ReadOptions,
    suggested: Role | None = None,
    unfitting: Unfitting | None = None,
) -> tuple[Format, Corpus]:
    """`suggested` is the role that the file's name, or the layer that it goes into, suggests.

    Where a command has several files, a chosen column may be meant for another: it goes into `unfitting`.
    """
    chosen = recognise(task, source, options.format, options.columns)
    before = source.left_out.copy()
    try:
        corpus = _read(
            chosen, source, replace(options, role=options.role or suggested) if chosen.bare else options
        )
        left_out = left_out_note(source.left_out)
    except MissingColumn as missing:
        if unfitting is None or missing.key not in options.columns:
            raise
        lacking, corpus = missing, None
    except Question as question:
        # Sentences may hold tabs, and then the file is no table at all.
        unsure = not (options.format or options.columns) and likeliest(task, source)[0] <= Evidence.TABLE
        if unsure and shape(source) == COLUMNS:
            raise source.ask(question.cause, [*question.replies[:6], *_forced(task)], question.line) from None
        raise
    finally:
        # The same source may be read again.
        source.left_out = before
    if corpus is None:
        assert unfitting is not None
        return _read_without(lacking, task, source, options, suggested, unfitting)
    if not corpus.items:
        remedy = " ".join([*corpus.notes, *left_out])
        raise source.error(f"Read as {chosen.title}, it holds no items", remedy=remedy)
    for index, item in enumerate(corpus.items):
        if len(item.text) > limits.DOCUMENT_CHARACTERS:
            raise limits.too_long(source.path, corpus.line(index))
    notes = list(dict.fromkeys([*left_out, *corpus.notes, *source.notes]))
    return chosen, replace(corpus, file=corpus.file or str(source.path), notes=notes)


def _read_without(
    missing: MissingColumn,
    task: Task,
    source: Source,
    options: ReadOptions,
    suggested: Role | None,
    unfitting: Unfitting,
) -> tuple[Format, Corpus]:
    key, columns = missing.key, dict(options.columns)
    names = [name for _, name in single_choices({key: columns.pop(key)})]
    if kept := [name for name in names if name != missing.name and missing.name in names]:
        columns[key] = join_names(kept)
    unfitting |= {(key, name): missing for name in names if name not in kept}
    read = read_source(task, source, replace(options, columns=columns), suggested, unfitting)
    layout = source.columns
    if key in _ANSWER_KEYS and missing.name and layout and layout.has_header is not False:
        # The column with the usual name may be the very one that the user passed over in another file.
        taken = [index for index, use in layout.uses.items() if use == key]
        set_aside = [*layout.chosen(columns, METADATA), *layout.chosen(columns, IGNORE)]
        spare = [
            index
            for index, header in enumerate(layout.headers)
            if header and layout.uses.get(index) in (None, METADATA, IGNORE) and index not in set_aside
        ]
        if taken and spare:
            cause = f"{missing.cause}. Which is to be read in its place?"
            raise source.ask(cause, layout.replies(key, [*taken, *spare]), layout.line)
    return read


def _read(format: Format, source: Source, options: ReadOptions) -> Corpus:
    generic = (METADATA, IGNORE) if format.columns and not format.column_choices else ()
    for key in sorted(options.columns.keys() - {*format.columns, *generic}):
        known = f"Its columns are {', '.join(format.columns)}." if format.columns else "It is not a table."
        raise MissingColumn(f"The format {format.name} has no column {key!r}", source.path, None, known, key)
    assert format.read is not None
    return format.read(source.with_options(options))


def provenance(source: Source) -> dict[str, str]:
    """What a layer remembers of its file. The hash is of the unpacked content; a folder has none."""
    if source.is_folder:
        return {"file": source.name}
    return {"file": source.name, "sha256": hashlib.sha256(source.data).hexdigest()}
