"""Dated copies of a project, kept in the user's own folder and thinned with age."""

import hashlib
import os
import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from evalstudio.core.errors import SaveError
from evalstudio.home import home
from evalstudio.store.scratch import when_complete

if TYPE_CHECKING:
    from evalstudio.store.file import ProjectFile

Owner = tuple[str, str]
"""A file's project id, and its annotator if it is a hand-out."""

_STAMP = "%Y%m%dT%H%M%S%f"

INTERVAL = timedelta(minutes=10)
"""How often a project that is changing is backed up."""

BEFORE_UPGRADING = "before upgrading"
"""The reason for a backup that is never thinned out, since an earlier EvalStudio can open no later one."""

# Up to each age, one backup is kept for each distinct value of this format.
_THINNING = (
    (timedelta(hours=1), _STAMP),
    (timedelta(days=1), "%Y%m%d%H"),
    (timedelta(days=30), "%Y%m%d"),
    (timedelta.max, "%Y%m"),
)


@dataclass(frozen=True, slots=True)
class Backup:
    path: Path
    time: datetime
    reason: str

    @property
    def file(self) -> str:
        """What the project's file was called then, without its ending."""
        return self.path.parent.name.rpartition("-")[0]


class Backups:
    """Those of one open file."""

    def __init__(self, file: "ProjectFile") -> None:
        self._file = file

    def make(self, reason: str = "automatic") -> Path:
        """Write a backup of the project as it is now, and return where it lies."""
        file = self._file
        try:
            folder = self._folder()
            folder.mkdir(parents=True, exist_ok=True)
            # A project may be private only by the folder that it lies in, or by its group.
            with suppress(PermissionError):
                folder.chmod(0o700)
        except OSError as error:
            raise SaveError(f"No backup could be made in {error.filename}: {error.strerror}.") from error
        path = backup_path(folder, reason)
        with (
            file.explained(SaveError, "could not be backed up"),
            file.frozen(),
            when_complete(path) as scratch,
        ):
            if reason == "automatic":
                # In time, backups of a damaged file would push the good ones out.
                file.check()
            file.copy_into(scratch)
        thin(folder, datetime.now(UTC))
        return path

    def is_due(self) -> bool:
        """Whether the project has changed since its last backup, and that is more than ten minutes old."""
        if not self._file.is_in_place():
            return False
        changed = datetime.fromtimestamp(self._file.path.stat().st_mtime, UTC)
        return all(
            last.time < changed and datetime.now(UTC) - last.time > INTERVAL
            for last in list_backups(self._folder())[:1]
        )

    def all(self) -> list[Backup]:
        """The backups, newest first, and after them any made when the file had another name."""
        return every_backup(self._file.path, (self._file.get_property("id"), self._file.annotator))

    def _folder(self) -> Path:
        return folder_for(self._file.get_property("id"), self._file.path.name)


def folder_for(project_id: str, name: str) -> Path:
    """Hand-outs and copies share the project's id, so the file's name tells them apart."""
    identity = f"{project_id}:{name}".encode(errors="replace")
    return home() / "backups" / f"{Path(name).stem}-{hashlib.sha256(identity).hexdigest()[:12]}"


def every_backup(path: Path, owner: Owner | None) -> list[Backup]:
    """Those made under the file's present name, then under any other, each with the newest first.

    A hand-out's are never the lead's. Without an `owner`, as for a damaged file, the name alone counts.
    """
    same_name: list[Backup] = []
    other_names: list[Backup] = []
    for folder in (home() / "backups").glob("*-*"):
        stem = folder.name.rpartition("-")[0]
        if owner is None:
            same_name += list_backups(folder) if stem == path.stem else []
        elif folder in (folder_for(owner[0], stem + suffix) for suffix in (path.suffix, ".evalstudio")):
            listed = list_backups(folder)
            if folder == folder_for(owner[0], path.name):
                same_name += listed
            elif listed and read_owner(listed[0].path) == owner:
                other_names += listed
    newest_first = partial(sorted, key=attrgetter("time"), reverse=True)
    return newest_first(same_name) + newest_first(other_names)


def read_owner(path: Path, timeout: float = 5.0) -> Owner | None:
    """None if the file is too damaged to tell."""
    with suppress(sqlite3.Error, KeyError), closing(read_only(path, timeout)) as sql:
        known = dict(sql.execute("SELECT * FROM properties WHERE name IN ('id', 'annotator')"))
        return known["id"], known.get("annotator", "")
    return None


def read_only(path: Path, timeout: float = 5.0) -> sqlite3.Connection:
    sql = sqlite3.connect(f"file:{quote(os.fsencode(path))}?mode=ro", timeout=timeout, uri=True)
    sql.execute("PRAGMA trusted_schema = OFF")
    return sql


def backup_path(folder: Path, reason: str) -> Path:
    words = "".join(letter if letter.isalnum() else "-" for letter in reason)
    return folder / f"{datetime.now(UTC):{_STAMP}}-{words}.evalstudio"


def list_backups(folder: Path) -> list[Backup]:
    """The newest first."""
    backups = []
    for path in sorted(folder.glob("*.evalstudio"), reverse=True):
        stamp, _, words = path.stem.partition("-")
        try:
            time = datetime.strptime(stamp, _STAMP).replace(tzinfo=UTC)
        except ValueError:
            continue
        backups.append(Backup(path, time, words.replace("-", " ")))
    return backups


def thin(folder: Path, now: datetime) -> None:
    """Keep the last hour's backups, then one an hour for a day, one a day for a month, and one a month."""
    # A process that is killed during a backup leaves its scratch file.
    for scratch in folder.glob(".*.part*"):
        with suppress(OSError):
            if now.timestamp() - scratch.stat().st_mtime > timedelta(days=1).total_seconds():
                scratch.unlink()
    periods = set()
    for backup in list_backups(folder):
        period = next(f"{backup.time:{unit}}" for age, unit in _THINNING if now - backup.time < age)
        if period in periods and backup.reason != BEFORE_UPGRADING:
            # Windows removes no file that is open; the next thinning tries again.
            with suppress(OSError):
                backup.path.unlink()
        periods.add(period)
