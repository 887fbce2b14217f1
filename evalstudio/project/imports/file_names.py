"""What the names of files that are imported together suggest: their roles, titles and order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from evalstudio.core.datasets import Role, Settings
from evalstudio.core.sequences import shared_length
from evalstudio.formats.files.names import is_named_source, named_role
from evalstudio.formats.files.options import is_named
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence
from evalstudio.formats.translation.lines import WHOSE_LINES, is_named_documents
from evalstudio.project.imports.recognising import likeliest
from evalstudio.tasks.task import Task, TestSet


class NameHint(NamedTuple):
    role: Role | None
    title: str
    """What to call a layer that is named after the file."""


def name_hints(task: Task, sources: Sequence[Source]) -> tuple[list[NameHint], Settings]:
    """A hint for each file, and the settings that the names imply, such as a target language."""
    test_set = task.test_set([source.name for source in sources])
    titles = _titles(sources)
    if test_set:
        # WMT's own files all start alike: `generaltest2022.en-de.`
        split = [title.split(".") for title in titles]
        shared = min(shared_length(split), min(map(len, split)) - 1)
        titles = [".".join(parts[shared:]) for parts in split]
    test_set = test_set or TestSet()
    hints, layers = [], Counter(source.options.layer for source in sources)
    for source, title, folder in zip(sources, titles, _folder_names(sources), strict=True):
        role = Role.SYSTEM if source.name in test_set.outputs else named_role(source.name)
        if not role and named_role(folder) and not _is_bare(task, source):
            role = named_role(folder)
        if layer := source.options.layer:
            # Files that share a layer are named after their documents, such as `solar_system`.
            role = named_role(layer) or (role if layers[layer] == 1 else None)
        hints.append(NameHint(role, title))
    _ask_about_unnamed_lines(task, sources, hints)
    return hints, test_set.settings


def without_folder_roles(task: Task, sources: Sequence[Source]) -> list[Source]:
    """A role given for a folder of parallel files does not apply to those whose names say otherwise.

    Without this, the role gold would make references of the source texts and the systems' outputs.
    """
    with_gold = {source.folder for source in sources if named_role(source.name) is Role.GOLD}

    def goes_by_name(source: Source) -> bool:
        options = source.options
        for_it = any(option == "role" and is_named(source.path, name) for name, option, _ in options.per_file)
        if for_it or options.layer or not (source.folder and options.role and _is_bare(task, source)):
            return False
        no_answers = is_named_source(source.name) or is_named_documents(source.name)
        return no_answers or (options.role is Role.GOLD and source.folder in with_gold)

    return [source.with_options(role=None) if goes_by_name(source) else source for source in sources]


def reading_order(task: Task, source: Source, hint: NameHint) -> int:
    """A sort key: source texts are read before the gold, and the gold before predictions."""
    if role := source.options.role:
        return 1 if role is Role.GOLD else 5
    if hint.role:
        return 2 if hint.role is Role.GOLD else 5
    if is_named_source(source.name):
        return 0
    # Beside a table that has the items, bare lines must not be taken for the items.
    return 4 if _is_bare(task, source) else 3


def _ask_about_unnamed_lines(task: Task, sources: Sequence[Source], hints: Sequence[NameHint]) -> None:
    """Lines without a role are source texts, unless another file is, or they end like a file of answers."""
    has_source = any(is_named_source(source.name) for source in sources)
    answer_suffixes = {s.suffix for s, hint in zip(sources, hints, strict=True) if hint.role} - {".txt", ""}
    for source, hint in zip(sources, hints, strict=True):
        known = source.options.role or source.options.format or source.options.layer or hint.role
        if known or is_named_source(source.name) or not (has_source or source.suffix in answer_suffixes):
            continue
        if _is_bare(task, source) and likeliest(task, source)[0] is Evidence.PLAIN:
            replies = [replace(reply, file=str(source.path)) for reply in WHOSE_LINES]
            raise source.ask("Its name does not say whose lines these are. Whose are they?", replies)


def _folder_names(sources: Sequence[Source]) -> list[str]:
    """For each file, its folder's name if that may say whose it is, as in `gold/test` beside `pred/test`."""
    parents = [source.path.absolute().parent for source in sources]
    # The folder that everything lies in may be called anything.
    above = min(parents, key=lambda parent: len(parent.parts), default=None)
    if above and not all(parent.is_relative_to(above) for parent in parents):
        above = None
    mixed = {
        p for p, s in zip(parents, sources, strict=True) if named_role(s.name) or is_named_source(s.name)
    }
    return [
        "" if parent in mixed else source.folder or ("" if parent == above else parent.name)
        for source, parent in zip(sources, parents, strict=True)
    ]


def _is_bare(task: Task, source: Source) -> bool:
    """Whether the file is mere lines, which could as well be items as answers."""
    format = likeliest(task, source)[1] if any(format.bare for format in task.formats) else None
    return bool(format and format.bare)


def _titles(sources: Sequence[Source]) -> list[str]:
    """Each file's stem, with its ending or its folder where it would otherwise share a name."""
    distinct = {source.path.absolute(): source for source in sources}.values()
    stems, names = Counter(source.stem for source in distinct), Counter(source.name for source in distinct)
    return [
        s.stem if stems[s.stem] == 1 else s.name if names[s.name] == 1 else s.stem_in_folder for s in sources
    ]
