"""Errors that the user can correct. Any other exception is a bug of ours."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

from evalstudio.core.flags import flag, outside_window

_KEYWORDS = (
    *("role", "layer", "format", "encoding", "offsets", "header", "sheet", "naming"),
    *("split", "split-language", "split_language", "better", "metric-name", "segments", "scale"),
)
_REPLIES_SHOWN = 8


class EvalStudioError(Exception):
    """Shown to the user as it stands, without a traceback."""


class InputError(EvalStudioError, ValueError):
    """Bad input: names the file, the line, the cause and the remedy, as far as they are known."""

    def __init__(
        self, cause: str, file: str | PathLike[str] = "", line: int | None = None, remedy: str = ""
    ) -> None:
        # Every argument goes to the base class so that the error survives pickling between processes.
        super().__init__(cause, file, line, remedy)
        self.cause = cause
        self.file = str(file)
        self.line = line
        self.remedy = remedy

    def __str__(self) -> str:
        place = ", ".join(filter(None, [self.file, f"line {self.line}" if self.line else ""]))
        message = f"{place}: {self.cause}" if place else self.cause
        if not self.remedy:
            return message
        return (
            f"{message} {self.remedy}" if message.endswith("?") else f"{message.rstrip('.')}. {self.remedy}"
        )


@dataclass(frozen=True, slots=True)
class Reply:
    """One way to settle a question: `Reply("Characters", "offsets", "codepoints")`."""

    title: str
    option: str
    """The name of a reading option or of a task's setting, as on the command line."""
    value: str
    file: str = ""
    """The one file that it is meant for, where a command has several."""
    label: str = ""
    """What the window shows, where the title makes sense only beside the option."""

    @property
    def flag(self) -> str:
        return shlex.join([f"--{self.option}", f"{self.file}:{self.value}" if self.file else self.value])

    @property
    def keyword(self) -> str:
        """As an argument of `evaluate` or `import_files`."""
        key, _, value = self.value.partition("=")
        if self.option == "column":
            return f"columns={ {key: value}!r}"
        if self.option in _KEYWORDS:
            return f"{self.option.replace('-', '_')}={self.value!r}"
        return f"settings={ {self.option.replace('-', '_'): self.value}!r}"


class Question(InputError):
    """What a file cannot settle. The command line names the options to add, and the window offers them."""

    def __init__(
        self,
        cause: str,
        file: str | PathLike[str],
        line: int | None,
        replies: Sequence[Reply],
        in_python: bool = False,
    ) -> None:
        shown = replies[:_REPLIES_SHOWN]
        ways = [f"{r.keyword if in_python and not r.file else r.flag} ({r.title})" for r in shown]
        ways += ["and so on"] * (len(replies) > _REPLIES_SHOWN)
        remedy = f"Add {' or '.join(ways)}." if len(ways) < 3 else "\n  ".join(["Add one of:", *ways])
        choices = "; ".join(reply.label or reply.title for reply in shown)
        super().__init__(cause, file, line, outside_window(remedy, f"Choose from: {choices}."))
        self.args = (cause, file, line, replies, in_python)
        self.replies = tuple(replies)


class OverwriteError(InputError):
    """An output would replace a file that is worth keeping, and the user has not said that it may."""

    def __init__(
        self, cause: str, file: str | PathLike[str] = "", line: int | None = None, remedy: str = ""
    ) -> None:
        usual = f"Choose another name, or replace it{flag('--overwrite; in Python, overwrite=True')}."
        super().__init__(cause, file, line, remedy or usual)


class ProjectError(EvalStudioError):
    """The project cannot be opened, or does not hold what was asked for."""


class SaveError(ProjectError):
    """An edit could not be written. The project is as it was before the edit."""
