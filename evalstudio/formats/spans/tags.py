"""Tag sequences as spans: IOB1, IOB2, IOE, BIOES, BILOU, BMES, as prefixes or suffixes, and bare labels."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from evalstudio.annotations.spans import Span
from evalstudio.core.errors import InputError
from evalstudio.core.items import Extent
from evalstudio.formats.files.source import Source

OUTSIDE = frozenset({"O", "o", "_", "-"})

_PREFIXED = re.compile(r"([BIESLUM])(?:[-_](.+))?|([bieslum])-(.+)")
_SUFFIXED = re.compile(r"(.+)[-_]([BIESLUM])")
_POSITIONS = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S"}


def split_tag(tag: str) -> tuple[str, str] | None:
    """A tag's position (B, I, E or S) and label, or None if it names no position."""
    if parts := _PREFIXED.fullmatch(tag):
        return _POSITIONS[parts[1] or parts[3].upper()], parts[2] or parts[4] or ""
    parts = _SUFFIXED.fullmatch(tag)
    return (_POSITIONS[parts[2]], parts[1]) if parts else None


def is_tag(cell: str) -> bool:
    return cell == "O" or split_tag(cell) is not None


def is_full_tag(cell: str) -> bool:
    """Whether it has both a position and a label, as hardly any word has."""
    return len(cell) > 2 and split_tag(cell) is not None


def invalid_tags(tags: set[str]) -> set[str]:
    """The tags that must be mistakes: bare labels among prefixed ones, an empty cell, a zero for O."""
    bare = {tag for tag in tags - OUTSIDE if not split_tag(tag)}
    return bare if any(len(tag) > 2 for tag in tags - bare) else bare & {"", "0"}


def not_a_tag(source: Source, tag: str, line: int) -> InputError:
    return source.error(f"{tag[:40]!r} is not a tag", line, "Write the letter O, or a tag such as B-PER.")


class TagScheme:
    """How a file's tags are read, which depends on all the tags that it has."""

    def __init__(self, tags: Iterable[str]) -> None:
        tags = set(tags)
        stacks = ((tag, tag.split("|")) for tag in tags if "|" in tag)
        self._stacks = {tag: levels for tag, levels in stacks if all(map(is_tag, levels))}
        """Nested entities in one cell, the outermost first: `B-ORG|B-LOC`."""
        tags = tags.difference(self._stacks).union(*self._stacks.values())
        self._parts = {tag: split_tag(tag) or ("I", tag) for tag in tags - OUTSIDE}
        positions = {position for tag, (position, _) in self._parts.items() if split_tag(tag)}
        bare = not positions
        only_ends = "E" in positions and positions <= {"I", "E"}
        self._must_begin = not (bare or only_ends)
        self._must_end = self._must_begin and bool(positions & {"E", "S"})

    def spans(self, tags: Sequence[str], tokens: Sequence[Extent]) -> tuple[Span, ...]:
        """One sentence's entities, as conlleval reads them. Those that the scheme forbids are marked."""
        if tags.count("O") == len(tags):
            return ()
        if self._stacks and not self._stacks.keys().isdisjoint(tags):
            levels = zip_longest(*(self._stacks.get(tag, [tag]) for tag in tags), fillvalue="O")
            return tuple(span for level in levels for span in self.spans(level, tokens))
        parts = self._parts
        spans = []
        first = last = -2
        opening = position = label = ""
        for index, tag in enumerate(tags):
            if tag in parts:
                new_position, new_label = parts[tag]
                if index != last + 1 or new_label != label or new_position in "BS" or position in "ES":
                    if opening:
                        spans.append(self._span(tokens[first][0], tokens[last][1], label, opening, position))
                    first, opening, label = index, new_position, new_label
                last, position = index, new_position
        if opening:
            spans.append(self._span(tokens[first][0], tokens[last][1], label, opening, position))
        return tuple(spans)

    def _span(self, start: int, end: int, label: str, opening: str, closing: str) -> Span:
        malformed = (self._must_begin and opening not in "BS") or (self._must_end and closing not in "ES")
        return Span(start, end, label, malformed=malformed)
