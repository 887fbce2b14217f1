"""Errors that the user can mend. Any other exception is a bug of ours."""

from os import PathLike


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
        return f"{message.rstrip('.')}. {self.remedy}" if self.remedy else message


class OverwriteError(InputError):
    """An output would replace a file that is worth keeping, and the user has not said that it may."""

    def __init__(
        self, cause: str, file: str | PathLike[str] = "", line: int | None = None, remedy: str = ""
    ) -> None:
        usual = "Choose another name, or replace it with --overwrite (in Python, overwrite=True)."
        super().__init__(cause, file, line, remedy or usual)


class ProjectError(EvalStudioError):
    """The project cannot be opened, or does not hold what was asked for."""


class SaveError(ProjectError):
    """An edit could not be written. The project is as it was before the edit."""
