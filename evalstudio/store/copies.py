"""Writing whole project files: a new one, a copy, a backup put back, or what is left of a damaged one."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from evalstudio.core.errors import ProjectError, SaveError
from evalstudio.store import damage, schema
from evalstudio.store.backups import Backup, read_only
from evalstudio.store.file import ProjectFile
from evalstudio.store.migrations import migrate
from evalstudio.store.scratch import touch_like, when_complete

_AS_COPIED = "as copied"
"""The property that holds a copy's `_copy_mark` from when it was written."""


@contextmanager
def new_file(path: Path, project_id: str = "") -> Iterator[Path]:
    """Gives an empty project under a temporary name, and moves it to `path` once it is complete."""
    if path.exists():
        raise ProjectError(f"{path} already exists. Open it, or choose another name.")
    with when_complete(path) as scratch:
        with closing(sqlite3.connect(scratch)) as sql:
            sql.executescript(";".join(["BEGIN", *schema.creation_statements(), "COMMIT"]))
        with ProjectFile(scratch) as file, file.writing():
            file.set_property("id", project_id or secrets.token_hex(16))
            # Blind hand-outs disguise systems with it, so it must be older than any copy of the file.
            file.set_property("secret", secrets.token_hex(16))
            file.set_property("name", path.stem.encode(errors="replace").decode())
        yield scratch


def write_copy(file: ProjectFile, path: Path) -> None:
    """Write the whole project over any file but its own."""
    if file.is_at(path):
        raise SaveError(f"{path} is the open project. Choose another name for the copy.")
    with when_complete(path) as scratch:
        file.copy_into(scratch)
        with ProjectFile(scratch) as copy:
            copy.set_property(_AS_COPIED, _copy_mark(copy, path))


def is_unedited_copy(file: ProjectFile, path: Path) -> bool:
    """Whether `write_copy` wrote that file from this project, and nobody has worked in it since."""
    with suppress(ProjectError), ProjectFile(path, timeout=0, upgrade=False) as other:
        ours = (other.get_property("id"), other.annotator) == (file.get_property("id"), file.annotator)
        return ours and other.get_property(_AS_COPIED) == _copy_mark(other, path)
    return False


def _copy_mark(copy: ProjectFile, path: Path) -> str:
    return f"{copy.get_property('edited')} {path.name!a}"


def restore(file: ProjectFile, backup: Backup) -> None:
    """Put a backup in the project's place, after backing up what is there now."""
    with (
        ProjectFile(backup.path, upgrade=False) as source,
        file.explained(SaveError, "could not be restored"),
    ):
        file.backups.make("before restoring")
        # The copy would wait for ever on a lock; this fails in time.
        file.sql.executescript("BEGIN EXCLUSIVE; COMMIT")
        source.sql.backup(file.sql)
    file.reopen()


def recover(path: Path, target: Path) -> list[str]:
    """Make a new project of what can be read in a damaged one. Returns the tables that lost rows."""
    with when_complete(target) as scratch:
        touch_like(scratch, path.stat())
        with closing(read_only(path)) as source, closing(sqlite3.connect(scratch)) as sql:
            gaps = damage.copy_readable(source, sql)
            migrate(sql)
            gaps = sorted({*gaps, *damage.drop_detached(sql)})
            sql.commit()
        with ProjectFile(scratch) as file:
            if not (file.get_property("id") and file.value("SELECT 1 FROM items")):
                raise ProjectError(f"Nothing can be recovered from {path}.")
    return gaps
