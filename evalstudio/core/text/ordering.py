"""Sorting names that have numbers in them."""

import re


def natural_order(text: str) -> tuple[str, str]:
    """A key that sorts `doc2` before `doc10`, whatever the case."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), text.casefold()), text
