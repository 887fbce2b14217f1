"""A folder is one corpus with a part in each file, or else it stands for the separate files in it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, median_low, mode

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.core.results import counted
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.spans.plain_text import DOCUMENTS, notes_of_files
from evalstudio.project.imports.recognising import MissingColumns, claims, likeliest, read_source, recognise
from evalstudio.project.scores.selection import listed
from evalstudio.tasks.task import Task

_SAMPLED_FILES = 8
_NOT_DATA = re.compile(r"(?i)^(?:readme|licen[cs]e)\b|\.(?:md|py|sh|log|pdf|docx?|eaf|zip|evalstudio)$")
"""Word, PDF and ELAN files are read by a format that takes the whole folder."""


def files_in(task: Task, source: Source) -> list[Source]:
    """A folder's files of data. Empty for a file, or if the folder's format reads it whole, as brat does."""
    if not source.is_folder or (source.options.format and recognise(task, source).folders):
        return []
    files = [file for file in source.files() if not _NOT_DATA.search(file.name)]
    folder_formats = [format for format in task.formats if format.folders]
    whole = max((evidence for evidence, _ in claims(folder_formats, source)), default=Evidence.NONE)
    if not files and not whole:
        raise source.error("The folder holds no files of data", remedy="Choose another.")
    if source.options.format or not files:
        return files
    usual = mode(file.suffix for file in files)
    sample = [file for file in files if file.suffix == usual][:_SAMPLED_FILES]
    if whole >= Evidence.FORMAT or (whole and median_low(likeliest(task, f)[0] for f in sample) <= whole):
        return []
    # Beside many documents, a table that no format recognises is taken to describe them.
    documents = source.files(DOCUMENTS.suffixes) if whole and DOCUMENTS in task.formats else []
    if len(documents) > sum(file.suffix == usual for file in files) and all(
        likeliest(task, file)[0] <= Evidence.TABLE for file in files
    ):
        return []
    return [file for file in files if file.suffix == usual or likeliest(task, file)[0] > whole]


def mean_evidence(task: Task, sources: Sequence[Source]) -> float:
    """How much these files and folders look like the task's."""
    try:
        if (logs := task.with_logs_listed(sources, [])) != list(sources):
            return fmean(likeliest(task, file)[0] for file in logs[:_SAMPLED_FILES])
        files = [file for source in sources for file in files_in(task, source) or [source]]
    except InputError:
        return Evidence.NONE
    if task.test_set([file.name for file in files]):
        return Evidence.TASK
    return fmean(likeliest(task, file)[0] for file in files[:_SAMPLED_FILES])


def expand_folders(task: Task, sources: Sequence[Source], notes: list[str]) -> list[Source]:
    """The sources, with its files in the place of each folder that is not one corpus."""
    expanded = []
    for source in task.with_logs_listed(sources, notes):
        files = files_in(task, source)
        paths = {file.path for file in files}
        if files and (rest := [file.name for file in source.files() if file.path not in paths]):
            notes.append(f"Left out of {source.name}: {listed(rest, 4)}.")
        if not files or (len(files) > 1 and _are_parts(task, source, files)):
            expanded.append(source)
        elif len({path.parent for path in paths}) > 1:
            cause = "Its subfolders do not make up one corpus"
            raise source.error(cause, remedy="Choose the subfolders themselves, or their files.")
        else:
            # Not `files`, which hold the notes of their trial reading.
            expanded += [file for file in source.files() if file.path in paths]
    return expanded


def _are_parts(task: Task, folder: Source, files: Sequence[Source]) -> bool:
    """Whether the files are of one format, and hardly any of them repeats another, as two systems' do."""
    # Annotators may have been given only a few items in common.
    overlap = 0.1 if folder.options.role is Role.ANNOTATOR and not folder.options.layer else 0.5
    formats: set[str] = set()
    first_file: dict[str | tuple[int, ...], int] = {}
    sizes, repeating = [], set[int]()
    for number, file in enumerate(files):
        format, corpus = read_source(task, file, missing={})
        formats.add(format.name)
        texts = _texts(corpus)
        if format.bare or len(formats) > 1 or not texts:
            return False
        sizes.append(len(texts))
        shared = Counter(first_file[text] for text in texts if text in first_file)
        repeated = [other for other, count in shared.items() if count >= overlap * sizes[other]]
        if shared.total() >= overlap * len(texts):
            repeated.append(shared.most_common(1)[0][0])
        # A system may alter most sentences, but it keeps their lengths.
        lengths = tuple(len(item.tokens) for item in corpus.items)
        if len(set(lengths)) > 4 and first_file.setdefault(lengths, number) != number:
            repeated.append(first_file[lengths])
        repeating.update(repeated and [*repeated, number])
        first_file |= {text: number for text in texts if text not in first_file}
    return 5 * len(repeating) < len(files)


def _texts(corpus: Corpus) -> set[str]:
    return {"".join(item.text.split()) for item in corpus.items} - {""}


def read_file_or_folder(
    task: Task, source: Source, suggested: Role | None, missing: MissingColumns | None
) -> tuple[Format, Corpus]:
    """As `read_source`, but also for a folder whose files are the parts of one corpus."""
    if not (files := files_in(task, source)):
        return read_source(task, source, suggested, missing)
    format, settings, parts = recognise(task, files[0]), source.options.settings, []
    try:
        for file in files:
            chosen = file.with_options(format=format.name, settings=settings)
            parts.append(read_source(task, chosen, missing=missing)[1])
            # What the first part settles holds for the others.
            settings = {**parts[-1].settings, **settings}
    finally:
        source.columns = files[0].columns
    items: list[Item] = []
    layers: dict[tuple[str, Role | None], tuple[Layer, dict[int, Answer]]] = {}
    for file, part in zip(files, parts, strict=True):
        file.notes = list(part.notes)
        for read in part.layers:
            _, answers = layers.setdefault((read.layer.name, read.layer.role), (read.layer, {}))
            answers.update(enumerate(read.answers, len(items)))
        items += [replace(item, meta={"file": file.stem, **item.meta}) for item in part.items]
    places, notes = range(len(items)), list(notes_of_files(files))
    if shared := sum(count > 1 for count in Counter(t for part in parts for t in _texts(part)).values()):
        notes.append(
            f"It was read as one corpus, though its files share {counted(shared, 'text')}. "
            "If they are by different people or systems, choose the files themselves."
        )
    return format, Corpus(
        items,
        [LayerAnswers(layer, [given.get(n, NO_ANSWER) for n in places]) for layer, given in layers.values()],
        settings=parts[0].settings,
        notes=notes,
        file=str(source.path),
    ).with_scheme(
        (label for part in parts for label in part.all_labels),
        (field for part in parts for field in part.all_fields),
    )
