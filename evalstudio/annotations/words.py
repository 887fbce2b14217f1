"""The rows of a treebank."""

from dataclasses import dataclass

from evalstudio.annotations.kind import Kind
from evalstudio.core.bulk import quick_to_make


@quick_to_make
@dataclass(frozen=True, slots=True)
class Word:
    """One row of CoNLL-U: a word (`3`), a multiword token (`3-4`) or an empty node (`3.1`)."""

    sentence: int
    """Counted from 0 within the item."""
    number: str
    form: str
    lemma: str = "_"
    upos: str = "_"
    xpos: str = "_"
    feats: str = "_"
    head: str = "_"
    deprel: str = "_"
    deps: str = "_"
    misc: str = "_"
    start: int = 0
    """With `end`, where the row lies in the item's text. An empty node has no width."""
    end: int = 0
    comments: str = ""
    """On a sentence's first row, the comment lines above it."""

    @property
    def is_multiword(self) -> bool:
        return "-" in self.number

    @property
    def is_empty(self) -> bool:
        return "." in self.number


WORDS = Kind("words", Word, "word", pins_text=True)
