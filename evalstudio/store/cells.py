"""Small collections as JSON in one cell. An empty one is NULL."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields
from typing import Any

SOME = "IN (SELECT value FROM json_each(?))"
"""In a query, tests for membership in a packed list of ids."""

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def pack(values: Sequence[object]) -> str | None:
    return _encode(tuple(values)) if values else None


def pack_map(values: Mapping[str, str]) -> str | None:
    # A script may give a year as a number, and slices and settings compare text.
    return _encode({name: str(value) for name, value in values.items()}) if values else None


def unpack(cell: str | None) -> tuple[Any, ...]:
    return tuple(json.loads(cell)) if cell else ()


def unpack_rows(cell: str | None) -> tuple[Any, ...]:
    return tuple(map(tuple, json.loads(cell))) if cell else ()


def unpack_map(cell: str | None) -> dict[str, str]:
    return dict(json.loads(cell)) if cell else {}


def pack_details(value: Any, columns: Collection[str]) -> str | None:
    """Those fields of a dataclass that have no column and are not at their defaults.

    So their names and defaults are part of the file format.
    """
    own = ((field, getattr(value, field.name)) for field in fields(value) if field.name not in columns)
    details = {field.name: cell for field, cell in own if cell != field.default}
    return _encode(details) if details else None


def unpack_details(cell: str | None) -> dict[str, Any]:
    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    return {name: frozen(value) for name, value in json.loads(cell or "{}").items()}
