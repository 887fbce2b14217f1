"""Ids that are unique across machines without asking anyone."""

import hashlib
import secrets
from collections.abc import Iterator
from itertools import count
from random import Random

# 53 bits survive a trip through a float, as they do in pandas, R and JavaScript.
_LIMIT = 2**53 - 2**32


def fresh_ids() -> Iterator[int]:
    """Consecutive ids from a random start, so that rows written together lie together."""
    return count(1 + secrets.randbelow(_LIMIT))


def unpredictable() -> Random:
    """For an order that nobody can work out from a seed or an id in their hand-out."""
    return Random(secrets.randbelow(2**128))


def named_id(dataset: int, name: str) -> int:
    """The id that every copy of a project gives to a person's layer, so that the copies merge."""
    digest = hashlib.sha256(f"{dataset}:{name}".encode()).digest()
    return 1 + int.from_bytes(digest[:8]) % _LIMIT
