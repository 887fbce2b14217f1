"""A signature lists the settings that a score depends on, as in `start:yes|space:no`."""

import re
from collections.abc import Mapping

# A value may hold bars of its own, as the token <|endoftext|> does.
_SEPARATOR = re.compile(r"\|(?=[\w .-]+:)")


def signature_of(settings: Mapping[str, str]) -> str:
    return "|".join(f"{name}:{value}" for name, value in settings.items()).replace("\n", "\\n")


def signature_parts(signature: str) -> list[str]:
    return _SEPARATOR.split(signature)
