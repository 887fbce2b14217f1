"""What the readers of segments and their translations share."""

import re

JUDGING = {"protocol": "preference", "judging_seed": "12345"}
"""The settings with which a dataset of segments starts."""

_REFERENCE = re.compile(r"(?i)(?:^|[\W_])(?:references?|refs?)(?:[\W_]|\d|[a-d]?$)")


def is_reference(name: str) -> bool:
    """Whether a column or a system is called like a reference: `ref`, `refB`, `reference 2`, `ref-A`."""
    return _REFERENCE.search(name) is not None
