"""A signature lists the settings that a score depends on, as in `start:yes|space:no`."""

import re

# A value may hold bars of its own, as the token <|endoftext|> does.
_SEPARATOR = re.compile(r"\|(?=[\w .-]+:)")


def signature_parts(signature: str) -> list[str]:
    return _SEPARATOR.split(signature)
