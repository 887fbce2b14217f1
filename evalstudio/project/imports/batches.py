"""Files that are imported together: their task, their order, and what their names suggest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from evalstudio.core.datasets import Role, Settings
from evalstudio.core.errors import InputError
from evalstudio.core.sequences import shared_length
from evalstudio.formats.files.names import is_named_source, named_role
from evalstudio.formats.files.options import is_named
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence
from evalstudio.formats.translation.lines import WHOSE_LINES, is_named_documents
from evalstudio.project.imports.folders import SAMPLED_FILES, files_in
from evalstudio.project.imports.incoming import Incoming
from evalstudio.project.imports.recognising import likeliest
from evalstudio.tasks.task import Task, TestSet


@dataclass(frozen=True, slots=True)
class Member:
    incoming: Incoming
    suggested: Role | None
    """The role that its name suggests."""
    title: str
    """What to call a layer that is named after it."""
    turn: int


@dataclass(frozen=True, slots=True)
class Batch:
    members: Sequence[Member]
    """In the order given."""
    settings: Settings
    """What the names imply."""


def fit(task: Task, sources: Sequence[Source]) -> float:
    """How much these files look like the task's, as the mean `Evidence`."""
    try:
        files = [file for source in sources for file in files_in(task, source) or [source]]
    except InputError:
        return Evidence.NONE
    if task.test_set([file.name for file in files]):
        return Evidence.TASK
    return fmean(likeliest(task, file)[0] for file in files[:SAMPLED_FILES])


def make_batch(task: Task, files: Sequence[Incoming]) -> Batch:
    sources = [incoming.source() for incoming in files]
    files = _without_folder_roles(task, files, sources)
    test_set = task.test_set([source.name for source in sources])
    titles = _titles(sources)
    if test_set:
        # WMT's own files all start alike: `generaltest2022.en-de.`
        parts = [title.split(".") for title in titles]
        shared = min(shared_length(parts), min(map(len, parts)) - 1)
        titles = [".".join(own[shared:]) for own in parts]
    test_set = test_set or TestSet()
    members, layers = [], Counter(incoming.layer for incoming in files)
    for incoming, source, title, folder in zip(files, sources, titles, _folders(files, sources), strict=True):
        named = Role.SYSTEM if source.name in test_set.outputs else named_role(source.name)
        if not named and named_role(folder) and not _is_bare(task, source):
            named = named_role(folder)
        if incoming.layer:
            # Files that share a layer are named after their documents, such as `solar_system`.
            named = named_role(incoming.layer) or (named if layers[incoming.layer] == 1 else None)
        members.append(Member(incoming, named, title, _turn(task, incoming, named)))
    _ask_about_unnamed_lines(task, members, sources)
    return Batch(members, test_set.settings)


def _without_folder_roles(task: Task, files: Sequence[Incoming], sources: Sequence[Source]) -> list[Incoming]:
    """A role for a folder of parallel files makes no reference of its source or of its outputs."""
    with_gold = {
        file.folder for file, s in zip(files, sources, strict=True) if named_role(s.name) is Role.GOLD
    }

    def goes_by_name(file: Incoming, source: Source) -> bool:
        own = any(option == "role" and is_named(file.path, name) for name, option, _ in file.options.per_file)
        if own or file.layer or not (file.folder and file.options.role and _is_bare(task, source)):
            return False
        no_answers = is_named_source(source.name) or is_named_documents(source.name)
        return no_answers or (file.options.role is Role.GOLD and file.folder in with_gold)

    return [
        replace(file, options=replace(file.options, role=None)) if goes_by_name(file, source) else file
        for file, source in zip(files, sources, strict=True)
    ]


def _ask_about_unnamed_lines(task: Task, members: Sequence[Member], sources: Sequence[Source]) -> None:
    """Lines without a role are the source; but not beside a source, nor in a reference's language."""
    has_source = any(is_named_source(source.name) for source in sources)
    of_answers = {s.suffix for member, s in zip(members, sources, strict=True) if member.suggested} - {
        ".txt",
        "",
    }
    for member, source in zip(members, sources, strict=True):
        incoming = member.incoming
        told = incoming.options.role or incoming.options.format or incoming.layer or member.suggested
        if told or is_named_source(source.name) or not (has_source or source.suffix in of_answers):
            continue
        if _is_bare(task, source) and likeliest(task, source)[0] is Evidence.PLAIN:
            replies = [replace(reply, file=str(source.path)) for reply in WHOSE_LINES]
            raise source.ask("Its name does not say whose lines these are. Whose are they?", replies)


def _folders(files: Sequence[Incoming], sources: Sequence[Source]) -> list[str]:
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
        "" if parent in mixed else incoming.folder or ("" if parent == above else parent.name)
        for incoming, parent in zip(files, parents, strict=True)
    ]


def _turn(task: Task, incoming: Incoming, named: Role | None) -> int:
    """Sources are read before the gold, and the gold before predictions, in whatever order they came."""
    if asked := incoming.options.role:
        return 1 if asked is Role.GOLD else 5
    if named:
        return 2 if named is Role.GOLD else 5
    source = incoming.source()
    if is_named_source(source.name):
        return 0
    # Beside a table that has the items, bare lines must not pass for them.
    return 4 if _is_bare(task, source) else 3


def _is_bare(task: Task, source: Source) -> bool:
    """Whether the file is mere lines, which could as well be items as answers."""
    format = likeliest(task, source)[1] if any(each.bare for each in task.formats) else None
    return bool(format and format.bare)


def _titles(sources: Sequence[Source]) -> list[str]:
    """Each file's stem, with its ending or its folder where it would otherwise share a name."""
    distinct = {source.path.absolute(): source for source in sources}.values()
    stems, names = Counter(source.stem for source in distinct), Counter(source.name for source in distinct)
    return [
        s.stem if stems[s.stem] == 1 else s.name if names[s.name] == 1 else s.stem_in_folder for s in sources
    ]
