"""Finding a mention's words, and its head, among the rows of a treebank."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property

from evalstudio.annotations.spans import Span
from evalstudio.annotations.words import Word


class Trees:
    """The sentences of one answer. Words are named by their index in `words`."""

    def __init__(self, words: Sequence[Word]) -> None:
        self.words = words
        self.nodes = [index for index, word in enumerate(words) if not word.is_multiword]
        self._starts = [words[index].start for index in self.nodes]
        self._ends = [words[index].end for index in self.nodes]

    @cached_property
    def _parents(self) -> dict[int, int | None]:
        words = self.words
        index = {(words[node].sentence, words[node].number): node for node in self.nodes}
        return {
            node: index.get((word.sentence, word.deps.partition(":")[0] if word.is_empty else word.head))
            for node in self.nodes
            for word in [words[node]]
        }

    @cached_property
    def parsed(self) -> bool:
        """Whether there are dependencies to find heads by."""
        return any(word.head not in ("_", "0") for word in self.words)

    def under(self, span: Span) -> tuple[int, ...]:
        """A span's own words, or those that it touches, with the empty nodes strictly inside it."""
        if span.words:
            return span.words
        nodes: list[int] = []
        for start, end in span.pieces:
            nodes += self.nodes[bisect_right(self._ends, start) : bisect_left(self._starts, end)]
        return tuple(dict.fromkeys(nodes))

    def head(self, nodes: Sequence[int]) -> int:
        """The first of these words that hangs from none of the others; empty nodes and punctuation last."""
        inside = set(nodes)
        tops = [node for node in nodes if self._parents[node] not in inside] or nodes
        words = self.words
        return min(
            tops, key=lambda n: (self._beneath(n, inside), words[n].is_empty, words[n].upos == "PUNCT")
        )

    def _beneath(self, node: int, others: set[int]) -> bool:
        seen = {node}
        while (parent := self._parents[node]) is not None and parent not in seen:
            if parent in others:
                return True
            seen.add(node := parent)
        return False
