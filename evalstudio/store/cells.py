"""Small collections as JSON in one cell. An empty one is NULL."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

SOME = "IN (SELECT value FROM json_each(?))"
"""In a query, tests for membership in a packed list of ids."""

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def pack(values: Sequence[object]) -> str | None:
    return _encode(values) if values else None


def pack_map(values: Mapping[str, str]) -> str | None:
    # A script may give a year as a number, and slices and settings compare text.
    return _encode({name: str(value) for name, value in values.items()}) if values else None


def unpack(cell: str | None) -> tuple[Any, ...]:
    return tuple(json.loads(cell)) if cell else ()


def unpack_rows(cell: str | None) -> tuple[Any, ...]:
    return tuple(map(tuple, json.loads(cell))) if cell else ()


def unpack_map(cell: str | None) -> dict[str, str]:
    return dict(json.loads(cell)) if cell else {}
