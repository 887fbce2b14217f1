"""Why a project file could not be read or written, in the user's words."""

import sqlite3

FULL = "the disk is full"
LOCKED = "another program has locked the file"
REMOVED = "the file was moved, replaced or removed while it was open"
READ_ONLY = "the file or its folder is read-only"
OUT_OF_REACH = "the file or its folder cannot be opened"
DAMAGED = "the file is damaged"
_CAUSES = {
    "SQLITE_BUSY": LOCKED,
    "SQLITE_FULL": FULL,
    "SQLITE_READONLY_DBMOVED": REMOVED,
    "SQLITE_READONLY": READ_ONLY,
    "SQLITE_CANTOPEN": OUT_OF_REACH,
    "SQLITE_IOERR": "the disk failed, is full or is out of reach",
    "SQLITE_CORRUPT": DAMAGED,
    "SQLITE_NOTADB": "it is not an EvalStudio project",
}


def cause(error: sqlite3.Error) -> str | None:
    """What went wrong in the user's words, or None for an error that is a bug of ours."""
    name = getattr(error, "sqlite_errorname", "")
    return next((cause for prefix, cause in _CAUSES.items() if name.startswith(prefix)), None)
