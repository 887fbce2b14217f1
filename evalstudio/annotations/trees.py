"""Constituency trees, held in the bracketed notation of the Penn Treebank."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from evalstudio.annotations.kind import Kind

TRACE = "-NONE-"
"""The tag of an empty element, which is in the tree but not in the sentence."""
TOKEN = re.compile(r"[()]|(?<=\()[^\s()]+|[^\s()]+(?:[^\S\0-\x7f]+[^\s()]+)*")
"""A bracket, a label or a word. A word may have a no-break space inside it, as in `1 1/2`."""

_LEAF = re.compile(r"\(([^ ()]+) ([^ ()]+)\)")
_LABEL = re.compile(r"\(([^ ()]*)(?= \(|\))")
_PIECE = re.compile(rf"{_LEAF.pattern}|(\()([^ ()]*)|\)")
_ESCAPES = {
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
    "\\/": "/",
    "\\*": "*",
}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)))


class Leaf(NamedTuple):
    tag: str
    word: str

    @property
    def text(self) -> str:
        """The word as the sentence has it: `(` for `-LRB-`."""
        return _ESCAPE.sub(lambda escape: _ESCAPES[escape[0]], self.word)


class Constituent(NamedTuple):
    """A bracket above the tags, over the leaves from `start` up to `end`."""

    label: str
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class ParseTree:
    """One sentence's parse. It has its own words, since a parser may alter them or leave some out."""

    bracketed: str
    """On one line, as `(S (NP (PRP It)) (VP (VBZ works)))`."""

    @classmethod
    def of(cls, tokens: Iterable[str]) -> "ParseTree":
        """The same tree is spelt the same, however it was indented."""
        return cls(re.sub(r"(?<=\() (?!\()| (?=\))", "", " ".join(tokens)))

    @property
    def leaves(self) -> tuple[Leaf, ...]:
        return _leaves(self.bracketed)

    @property
    def constituents(self) -> tuple[Constituent, ...]:
        """In the order in which they open."""
        return _constituents(self.bracketed)

    @property
    def labels(self) -> list[str]:
        """Those of the constituents, which is much quicker than finding where each ends."""
        return _LABEL.findall(self.bracketed)


TREES = Kind("trees", ParseTree, "tree", pins_text=True)

NO_PARSE = ParseTree("(())")
"""How parsers write that they failed."""


def tree_of(trees: Sequence[ParseTree]) -> ParseTree:
    """An answer has one tree at most."""
    return trees[0] if trees else NO_PARSE


@lru_cache(maxsize=64)
def _leaves(bracketed: str) -> tuple[Leaf, ...]:
    return tuple(map(Leaf._make, _LEAF.findall(bracketed)))


@lru_cache(maxsize=64)
def _constituents(bracketed: str) -> tuple[Constituent, ...]:
    opened: list[tuple[str, int]] = []
    ends: dict[int, int] = {}
    unclosed: list[int] = []
    place = 0
    for tag, _, opening, label in _PIECE.findall(bracketed):
        if tag:
            place += 1
        elif opening:
            unclosed.append(len(opened))
            opened.append((label, place))
        elif unclosed:
            ends[unclosed.pop()] = place
    return tuple(Constituent(*bracket, ends.get(index, place)) for index, bracket in enumerate(opened))
