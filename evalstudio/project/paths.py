"""The paths that users give, and telling a project from any other file."""

import os
from pathlib import Path

from evalstudio.core.errors import InputError

Location = str | os.PathLike[str]

SUFFIX = ".evalstudio"
_SQLITE = b"SQLite format 3\0"


def as_path(location: Location) -> Path:
    """With `~` for the home folder, which no shell has expanded for a script."""
    return Path(os.path.expanduser(location))  # noqa: PTH111  # `Path` raises for a file named ~old.csv.


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = f"The folder cannot be made: {error.strerror}"
        raise InputError(cause, folder, remedy="Choose another.") from error


def is_project(path: Path) -> bool:
    """By its name, or else by its first bytes. A pipe is not read, since that would use it up."""
    if path.suffix.lower() == SUFFIX:
        return True
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(len(_SQLITE)) == _SQLITE
    except OSError:
        return False
