"""The window's choices that outlive a run: theme, zoom, keys, recent projects and places in them."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from evalstudio.home import home

T = TypeVar("T")

_MOST_BOOKMARKS = 3000


def preference(name: str, default: T) -> T:
    """The stored value, or the default if there is none of its type."""
    value = _read(_file()).get(name)
    return value if isinstance(value, type(default)) else default


def remember(name: str, value: object) -> None:
    """Store a value that JSON can hold. A home folder that cannot be written costs only the preference."""
    _write(_file(), {**_read(_file()), name: value})


class Bookmarks:
    """Where this user was in one project. It is not an edit, so it is kept outside the project's file."""

    def __init__(self, project_id: str) -> None:
        self._file = home() / "bookmarks" / f"{hashlib.sha256(project_id.encode()).hexdigest()[:16]}.json"
        self._values = _read(self._file)
        self._changed = False

    def get(self, name: str, default: T) -> T:
        value = self._values.get(name)
        return value if isinstance(value, type(default)) else default

    def put(self, name: str, value: object) -> None:
        """An empty value removes the bookmark. Nothing is written until `save`."""
        if (value or None) != self._values.get(name):
            self._values.pop(name, None)
            self._values |= {name: value} if value else {}
            self._changed = True

    def save(self) -> None:
        if self._changed:
            self._changed = False
            _write(self._file, dict(list(self._values.items())[-_MOST_BOOKMARKS:]))


def _write(file: Path, values: dict[str, Any]) -> None:
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(".new")
        draft.write_text(json.dumps(values, indent=1), encoding="utf-8")
        draft.replace(file)


def _file() -> Path:
    return home() / "window.json"


def _read(file: Path) -> dict[str, Any]:
    try:
        stored = json.loads(file.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}
    return stored if isinstance(stored, dict) else {}
