"""Recognising a file's format by its content, and reading it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError, Question, Reply
from evalstudio.core.flags import flag
from evalstudio.formats.files import limits
from evalstudio.formats.files.columns import (
    IGNORE,
    METADATA,
    UNRELATED,
    MissingColumn,
    join_names,
    split_names,
)
from evalstudio.formats.files.shapes import COLUMNS, shape
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.spans.marked_texts import left_out_note
from evalstudio.tasks.task import Task

MissingColumns = dict[tuple[str, str], MissingColumn]
"""Those of the user's `column_pairs` that a file lacks, and was read without."""
_ANSWER_KEYS = ("tags", "predicted", "prediction", "answer")


def column_pairs(columns: Mapping[str, str]) -> list[tuple[str, str]]:
    """The user's choices of columns as keys and values, with lists of unrelated columns taken apart."""
    return [
        (key, name)
        for key, value in columns.items()
        for name in (split_names(value) if key in UNRELATED else [value])
    ]


def readable_formats(task: Task) -> dict[str, Format]:
    return {format.name: format for format in task.formats if format.read}


def claims(formats: Sequence[Format], source: Source) -> list[tuple[Evidence, Format]]:
    """The formats that have evidence for the file, the strongest first."""
    weighed = [(format.evidence(source), format) for format in formats if format.evidence]
    return sorted((claim for claim in weighed if claim[0]), key=lambda claim: -claim[0])


def likeliest(task: Task, source: Source) -> tuple[Evidence, Format | None]:
    claiming = claims(task.formats, source)
    source.free_content()  # It may be one of many files, and read much later.
    return next(iter(claiming), (Evidence.NONE, None))


def recognise(task: Task, source: Source) -> Format:
    """The format that the user chose, or else the task's format that has the strongest evidence."""
    formats = readable_formats(task)
    if name := source.options.format:
        if name in formats:
            return formats[name]
        choices = f"The formats for {task.name} are {', '.join(formats)}."
        raise InputError(f"There is no format named {name!r}", remedy=choices)
    claiming = claims(task.formats, source)
    if not claiming:
        source.check()
        seen = "no files" if source.is_folder else shape(source)
        cause = f"It holds {seen} that no format for {task.name} recognises"
        if replies := _plain_text_replies(task):
            raise source.ask(cause, replies)
        remedy = f"Choose from {', '.join(formats)}{flag('--format')} to see what that format needs."
        raise source.error(cause, remedy=remedy)
    # Columns that the user chose are evidence for the formats that have them.
    if claiming[0][0] < Evidence.FORMAT and (wanted := source.options.columns.keys() - {METADATA, IGNORE}):
        claiming = [claim for claim in claiming if wanted <= set(claim[1].columns)] or claiming
    rivals = [format for evidence, format in claiming if evidence == claiming[0][0]]
    if len(rivals) > 1 and claiming[0][0] >= Evidence.FITTING:
        replies = [Reply(format.title, "format", format.name) for format in rivals]
        raise source.ask("It fits several formats. Which is it?", replies)
    return rivals[0]


def _plain_text_replies(task: Task) -> list[Reply]:
    return [Reply(format.title, "format", format.name) for format in task.formats if format.plain]


def read_source(
    task: Task, source: Source, suggested: Role | None = None, missing: MissingColumns | None = None
) -> tuple[Format, Corpus]:
    """`suggested` is the role that the file's name, or the layer that it goes into, suggests.

    Where a command has several files, a chosen column may be meant for another. Given `missing`, such a
    column is recorded there and the file is read without it.
    """
    format = recognise(task, source)
    role = source.options.role or (suggested if format.bare else None)
    try:
        return format, _read(task, format, source.with_options(role=role))
    except MissingColumn as error:
        if missing is None or error.key not in source.options.columns:
            raise
        key, columns = error.key, dict(source.options.columns)
        names = [name for _, name in column_pairs({key: columns.pop(key)})]
        if kept := [name for name in names if name != error.name and error.name in names]:
            columns[key] = join_names(kept)
        missing |= {(key, name): error for name in names if name not in kept}
        source = source.with_options(columns=columns)
        read = read_source(task, source, suggested, missing)
        _ask_for_substitute(source, error)
        return read


def _read(task: Task, format: Format, source: Source) -> Corpus:
    options, left_out_before = source.options, source.left_out.copy()
    generic = (METADATA, IGNORE) if format.columns and not format.column_choices else ()
    for key in sorted(options.columns.keys() - {*format.columns, *generic}):
        known = f"Its columns are {', '.join(format.columns)}." if format.columns else "It is not a table."
        raise MissingColumn(f"The format {format.name} has no column {key!r}", source.path, None, known, key)
    assert format.read is not None
    try:
        corpus = format.read(source)
        left_out = left_out_note(source.left_out)
    except Question as question:
        # Sentences may hold tabs, and then the file is no table at all.
        unsure = not (options.format or options.columns) and likeliest(task, source)[0] <= Evidence.TABLE
        if unsure and shape(source) == COLUMNS:
            replies = [*question.replies[:6], *_plain_text_replies(task)]
            raise source.ask(question.cause, replies, question.line) from None
        raise
    finally:
        # The same source may be read again.
        source.left_out = left_out_before
        source.free_memory()
    if not corpus.items:
        remedy = " ".join([*corpus.notes, *left_out, "Check that this is the file and format you meant."])
        raise source.error(f"Read as {format.title}, it holds no items", remedy=remedy)
    for index, item in enumerate(corpus.items):
        if len(item.text) > limits.DOCUMENT_CHARACTERS:
            raise limits.too_long(source.path, corpus.line(index))
    notes = list(dict.fromkeys([*left_out, *corpus.notes, *source.notes]))
    return replace(corpus, file=corpus.file or str(source.path), notes=notes)


def _ask_for_substitute(source: Source, missing: MissingColumn) -> None:
    """Ask before a column with the usual name stands in for the chosen column of answers.

    It may be the very one that the user passed over in another file.
    """
    layout, columns = source.columns, source.options.columns
    if not (missing.key in _ANSWER_KEYS and missing.name and layout and layout.has_header is not False):
        return
    taken = [index for index, use in layout.uses.items() if use == missing.key]
    set_aside = [*layout.chosen(columns, METADATA), *layout.chosen(columns, IGNORE)]
    spare = [index for index in layout.unused(IGNORE) if index not in set_aside]
    if taken and spare:
        cause = f"{missing.cause}. Which is to be read in its place?"
        raise source.ask(cause, layout.replies(missing.key, [*taken, *spare]), layout.line)
