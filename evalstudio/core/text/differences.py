"""Where two texts differ."""

from difflib import SequenceMatcher

from evalstudio.core.items import Extent
from evalstudio.core.text.tokens import Graphemes, tokenize

_LONGEST_EXACT = 1500
"""In a text of more words or characters than this, difflib ignores the commonest, to stay fast."""


def differences(first: str, second: str, by_character: bool = False) -> tuple[list[Extent], list[Extent]]:
    """The stretches of each text that the other lacks, in whole words or whole characters."""
    texts = (first, second)
    units = [Graphemes(text).within(0, len(text)) if by_character else tokenize(text) for text in texts]
    a, b = ([text[start:end] for start, end in extents] for text, extents in zip(texts, units, strict=True))
    differing: tuple[list[Extent], list[Extent]] = ([], [])
    for kind, *bounds in SequenceMatcher(None, a, b, autojunk=len(b) > _LONGEST_EXACT).get_opcodes():
        for side, (start, end) in enumerate((bounds[:2], bounds[2:])):
            if kind != "equal" and start < end:
                differing[side].append((units[side][start][0], units[side][end - 1][1]))
    return differing
