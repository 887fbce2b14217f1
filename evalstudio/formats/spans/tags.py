"""Tag sequences as spans: IOB1, IOB2, IOE, BIOES, BILOU, BMES, as prefixes or suffixes, and bare labels.

An entity is malformed, and dropped by strict scoring, unless it is `B I*`; in a file with end tags, `S` or
`B I* E`. Bare labels and IOE are never malformed. IOB1 cannot be told from faulty IOB2.
"""

import re
from collections.abc import Container, Iterable, Sequence
from itertools import chain, product, zip_longest

from evalstudio.annotations.spans import Span
from evalstudio.core.errors import InputError
from evalstudio.core.items import Extent
from evalstudio.formats.files.source import Source

OUTSIDE = frozenset({"O", "o", "_", "-"})
Entity = tuple[int, int, str, bool]
"""Its first and last row, its label, and whether the scheme forbids its tags."""
TaggedRows = tuple[Sequence[int], Sequence[str]]
"""Some rows of a column, and their tags. The other rows are outside every entity."""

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
        must_begin, must_end = not (bare or only_ends), bool(positions & {"E", "S"})
        self._malformed = {
            (opening, closing)
            for opening, closing in product("BIES", repeat=2)
            if must_begin and (opening not in "BS" or (must_end and closing not in "ES"))
        }

    def spans(self, tags: Sequence[str], tokens: Sequence[Extent]) -> tuple[Span, ...]:
        """One sentence's entities."""
        return tuple(
            Span(tokens[first][0], tokens[last][1], label, malformed=malformed)
            for first, last, label, malformed in self.entities([(range(len(tags)), tags)])
        )

    def entities(self, columns: Iterable[TaggedRows], breaks: Container[int] = ()) -> list[Entity]:
        """As conlleval reads them, outer before inner. `breaks` are the rows that start a sentence."""
        levels = [self._level(rows, level, breaks) for rows, tags in columns for level in self._levels(tags)]
        if len(levels) == 1:
            return levels[0]
        return sorted(chain(*levels), key=lambda entity: (entity[0], -entity[1], entity[2]))

    def _levels(self, tags: Sequence[str]) -> Iterable[Sequence[str]]:
        if not self._stacks:
            return [tags]
        return zip_longest(*(self._stacks.get(tag, [tag]) for tag in tags), fillvalue="O")

    def _level(self, rows: Sequence[int], tags: Sequence[str], breaks: Container[int]) -> list[Entity]:
        parts, malformed, entities = self._parts, self._malformed, []
        first = last = -2
        opening = position = label = ""
        for row, tag in zip(rows, tags, strict=True):
            if tag in parts:
                new_position, new_label = parts[tag]
                if (
                    row != last + 1
                    or new_label != label
                    or new_position in "BS"
                    or position in "ES"
                    or row in breaks
                ):
                    if opening:
                        entities.append((first, last, label, (opening, position) in malformed))
                    first, opening, label = row, new_position, new_label
                last, position = row, new_position
        if opening:
            entities.append((first, last, label, (opening, position) in malformed))
        return entities
