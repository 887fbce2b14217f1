"""A folder is one corpus with a part in each file, or else it stands for the files in it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import median_low, mode

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.items import Item
from evalstudio.core.results import counted
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.spans.plain_text import DOCUMENTS, notes_of_files
from evalstudio.project.imports.incoming import Incoming
from evalstudio.project.imports.recognising import Unfitting, claims, likeliest, read_source, recognise
from evalstudio.project.scores.lineup import listed
from evalstudio.tasks.task import Task

SAMPLED_FILES = 8
_NOT_DATA = re.compile(r"(?i)^(?:readme|licen[cs]e)\b|\.(?:md|py|sh|log|pdf|docx?|eaf|zip|evalstudio)$")
"""Word, PDF and ELAN files are read by a format that takes the whole folder."""


def files_in(task: Task, source: Source, format: str = "") -> list[Source]:
    """A folder's files of data. None for a file, or if the folder's format reads it whole, as brat does."""
    if not source.is_folder or (format and recognise(task, source, format).folders):
        return []
    files = [file for file in source.files() if not _NOT_DATA.search(file.name)]
    whole = next(iter(claims([each for each in task.formats if each.folders], source)), (Evidence.NONE,))[0]
    if not files and not whole:
        raise source.error("The folder holds no files of data", remedy="Choose another.")
    if format or not files:
        return files
    usual = mode(file.suffix for file in files)
    sample = [file for file in files if file.suffix == usual][:SAMPLED_FILES]
    if whole >= Evidence.FORMAT or (whole and median_low(likeliest(task, f)[0] for f in sample) <= whole):
        return []
    # Beside many documents, a table that nothing recognises is about them.
    documents = source.files(DOCUMENTS.suffixes) if whole and DOCUMENTS in task.formats else []
    if len(documents) > sum(file.suffix == usual for file in files) and all(
        likeliest(task, file)[0] <= Evidence.TABLE for file in files
    ):
        return []
    return [file for file in files if file.suffix == usual or likeliest(task, file)[0] > whole]


def unfolded(task: Task, given: Sequence[Incoming], notes: list[str]) -> list[Incoming]:
    """What was given, with its files in the place of each folder that is not one corpus."""
    found = []
    for incoming in given:
        source = incoming.source()
        files = _with_encodings(files_in(task, source, incoming.options.format), incoming.options)
        taken = {file.path for file in files}
        if files and (rest := [file.name for file in source.files() if file.path not in taken]):
            notes.append(f"Left out of {source.name}: {listed(rest, 4)}.")
        if not files or (len(files) > 1 and _are_parts(task, files, incoming)):
            found.append(incoming)
        elif len({file.path.parent for file in files}) > 1:
            cause = "Its subfolders do not make up one corpus"
            raise source.error(cause, remedy="Choose the subfolders themselves, or their files.")
        else:
            found += [
                Incoming(file.path, incoming.layer, incoming.options.for_file(file.path), source.name)
                for file in files
            ]
    return found


def _with_encodings(files: Sequence[Source], options: ReadOptions) -> list[Source]:
    encodings = (options.for_file(file.path).encoding for file in files)
    return [
        file if own in ("", file.options.encoding) else file.with_options(encoding=own)
        for file, own in zip(files, encodings, strict=True)
    ]


def _are_parts(task: Task, files: Sequence[Source], incoming: Incoming) -> bool:
    """Whether the files are of one format, and hardly any of them repeats another, as two systems' do."""
    # Annotators' shares have only a part in common.
    much = 0.1 if incoming.options.role is Role.ANNOTATOR and not incoming.layer else 0.5
    formats: set[str] = set()
    owners: dict[str | tuple[int, ...], int] = {}
    sizes, repeating = [], set[int]()
    for number, file in enumerate(files):
        format, corpus = read_source(task, file, incoming.options.for_file(file.path), unfitting={})
        formats.add(format.name)
        own = _texts(corpus)
        if format.bare or len(formats) > 1 or not own:
            return False
        sizes.append(len(own))
        shared = Counter(owners[text] for text in own if text in owners)
        twins = [other for other, count in shared.items() if count >= much * sizes[other]]
        if shared.total() >= much * len(own):
            twins.append(shared.most_common(1)[0][0])
        # A system may alter most sentences, but it keeps their lengths.
        shape = tuple(len(item.tokens) for item in corpus.items)
        if len(set(shape)) > 4 and owners.setdefault(shape, number) != number:
            twins.append(owners[shape])
        repeating.update(twins and [*twins, number])
        owners |= {text: number for text in own if text not in owners}
    return 5 * len(repeating) < len(files)


def _texts(corpus: Corpus) -> set[str]:
    return {"".join(item.text.split()) for item in corpus.items} - {""}


def read_whole(
    task: Task, source: Source, options: ReadOptions, suggested: Role | None, unfitting: Unfitting | None
) -> tuple[Format, Corpus]:
    """A file, or a folder that is one corpus."""
    if not (files := _with_encodings(files_in(task, source, options.format), options)):
        return read_source(task, source, options, suggested, unfitting)
    format = recognise(task, files[0], options.format, options.columns)
    options, parts = replace(options, format=format.name), []
    try:
        for file in files:
            parts.append(read_source(task, file, options.for_file(file.path), None, unfitting)[1])
            # What the first part settles holds for the others.
            options = replace(options, settings={**parts[-1].settings, **options.settings})
    finally:
        source.columns = files[0].columns
    items: list[Item] = []
    layers: dict[tuple[str, Role | None], tuple[Layer, dict[int, Answer]]] = {}
    for file, part in zip(files, parts, strict=True):
        file.notes = list(part.notes)
        for found in part.layers:
            _, answers = layers.setdefault((found.layer.name, found.layer.role), (found.layer, {}))
            answers.update(enumerate(found.answers, len(items)))
        items += [replace(item, meta={"file": file.stem, **item.meta}) for item in part.items]
    places, notes = range(len(items)), list(notes_of_files(files))
    if shared := sum(count > 1 for count in Counter(t for part in parts for t in _texts(part)).values()):
        notes.append(
            f"It was read as one corpus, though its files share {counted(shared, 'text')}. "
            "If they are by different people or systems, choose the files themselves."
        )
    return format, Corpus(
        items,
        [LayerAnswers(layer, [own.get(n, NO_ANSWER) for n in places]) for layer, own in layers.values()],
        [label for part in parts for label in part.labels],
        [attribute for part in parts for attribute in part.attributes],
        parts[0].settings,
        notes,
        file=str(source.path),
    )
