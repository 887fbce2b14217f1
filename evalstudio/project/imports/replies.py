"""Which of an import's files a reply to a question is for."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from evalstudio.core.errors import Question, Reply
from evalstudio.formats.files.options import ReadOptions
from evalstudio.project.imports.folders import files_in
from evalstudio.project.imports.incoming import Incoming
from evalstudio.tasks.task import Task

LAYOUT_OPTIONS = ("column", "header", "sheet", "encoding")
"""Those in which the parts of one corpus may differ."""


def part_paths(task: Task, file: Incoming) -> list[Path]:
    return [part.path for part in files_in(task, file.source(), file.options.format)]


@contextmanager
def asking_about(task: Task, files: Sequence[Incoming], several: bool) -> Iterator[None]:
    """Among several files, a reply that could mislead about the others is for the one that asks."""
    try:
        yield
    except Question as question:
        asking = next(
            (file for file in files if question.file and Path(question.file).is_relative_to(file.path)), None
        )
        if not asking:
            raise
        # What a folder's first file asks is likely to hold for all. A later one is laid out otherwise.
        is_later_part = Path(question.file) in part_paths(task, asking)[1:]
        replies = list(question.replies)
        for place, reply in enumerate(replies):
            if not _is_private(reply, asking.options):
                continue
            if is_later_part and reply.option in LAYOUT_OPTIONS:
                replies[place] = replace(reply, file=question.file)
            elif several:
                replies[place] = replace(reply, file=str(asking.path))
        raise Question(question.cause, question.file, question.line, replies) from None


def _is_private(reply: Reply, options: ReadOptions) -> bool:
    """Whether a reply is about one file. A header's name, a language or an encoding may serve them all."""
    if reply.file:
        return False
    if reply.option == "column":
        key, _, columns = reply.value.partition("=")
        return key in options.columns or columns.replace(",", "").isdecimal()
    return reply.option in ("format", "role", "header", "sheet", "offsets") or (
        reply.option == "encoding" and bool(options.encoding)
    )
