"""What the readers of segments and their translations share."""

import re

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import LayerAnswers
from evalstudio.core.datasets import Layer, Role

JUDGING = {"protocol": "preference", "judging_seed": "12345"}
"""The settings with which a dataset of segments starts."""

Translations = dict[tuple[str, Role], dict[int, str]]
"""For each layer's name and role, its texts by the position of their segment."""

_REFERENCE = re.compile(r"(?i)(?:^|[\W_])(?:references?|refs?)(?:[\W_]|\d|[a-d]?$)")


def is_reference(name: str) -> bool:
    """Whether a column or a system is called like a reference: `ref`, `refB`, `reference 2`, `ref-A`."""
    return _REFERENCE.search(name) is not None


def reference_name(translator: str) -> str:
    """`refA` for `A`, as WMT's judgments call it."""
    return translator if translator.lower().startswith("ref") else f"ref{translator}"


def answer_of(text: str | None, role: Role | None) -> Answer:
    """A blank reference is missing, but a blank output is a translation."""
    return NO_ANSWER if text is None or (role is Role.GOLD and not text.strip()) else Answer(texts=(text,))


def layers_of(translations: Translations, size: int) -> list[LayerAnswers]:
    return [
        LayerAnswers(Layer(name, role), [answer_of(texts.get(place), role) for place in range(size)])
        for (name, role), texts in translations.items()
    ]
