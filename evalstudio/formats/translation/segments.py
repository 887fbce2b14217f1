"""What the readers of segments and their translations share."""

import re

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.core.datasets import Role

JUDGING = {"protocol": "preference", "judging_seed": "12345"}
"""The settings with which a dataset of segments starts."""

_REFERENCE = re.compile(r"(?i)(?:^|[\W_])(?:references?|refs?)(?:[\W_]|\d|[a-d]?$)")


def is_reference(name: str) -> bool:
    """Whether a column or a system is called like a reference: `ref`, `refB`, `reference 2`, `ref-A`."""
    return _REFERENCE.search(name) is not None


def role_of(system: str) -> Role:
    return Role.GOLD if is_reference(system) else Role.SYSTEM


def reference_name(translator: str) -> str:
    """`refA` for `A`, as WMT's judgments call it."""
    return translator if translator.lower().startswith("ref") else f"ref{translator}"


def answer_of(text: str | None, role: Role | None) -> Answer:
    """A blank reference is missing, but a blank output is a translation."""
    return NO_ANSWER if text is None or (role is Role.GOLD and not text.strip()) else Answer(texts=(text,))
