"""Finding a table's header: which row it is, and whether there is one."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median

from evalstudio.core.errors import Question, Reply
from evalstudio.formats.files.columns import plain_name, split_names
from evalstudio.formats.files.grids import SAMPLE_ROWS, Grid
from evalstudio.formats.files.source import Source

Columns = Mapping[str, Sequence[str]]
"""For each key, the headers that mean it, best first. The key itself counts too, if not listed."""

MISSING = frozenset({"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "none", "null"})
_TITLE_ROWS = 12
_FIGURE = re.compile(r"[-+−]?[.,]?\d[\d.,:/ eE+-]*%?")
_SENTENCE_END = re.compile(r"[.!?。！？؟।][\"'”»)]*$")


def ask_about_header(source: Source, row: Sequence[str], line: int) -> Question:
    shown = ", ".join(repr(cell[:30]) for cell in row[:5])
    replies = [Reply("It names the columns", "header", "yes"), Reply("It is data", "header", "no")]
    return source.ask(f"Is the row {shown} a header, or is it data?", replies, line)


class KnownNames:
    """The headers that a reader looks for, and those that the user chose."""

    def __init__(self, columns: Columns, chosen: Mapping[str, str] | None = None) -> None:
        self._names = {
            key: [plain_name(name) for name in (aliases if key in aliases else (key, *aliases))]
            for key, aliases in columns.items()
        }
        given = (name for value in (chosen or {}).values() for name in (value, *split_names(value)))
        self._chosen = {plain_name(name) for name in given if name and not name.strip().isdecimal()}

    def find(self, headers: Sequence[str], taken: Sequence[int] = ()) -> dict[str, int]:
        """The index of each key's column, among those that are not taken."""
        plain = ["" if index in taken else plain_name(name[:200]) for index, name in enumerate(headers)]
        places: dict[str, int] = {}
        for key, names in self._names.items():
            fitting = (i for name in names for i, header in enumerate(plain) if header == name)
            if (index := next((i for i in fitting if i not in places.values()), None)) is not None:
                places[key] = index
        return places

    def count(self, cells: Sequence[str]) -> int:
        """How many of a row's cells are such headers."""
        return len({*self.find(cells).values(), *self._chosen_in(cells)})

    def header_row(self, grid: Grid) -> int:
        """The first row below any title. `is_header` says whether it names the columns."""
        filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in grid[:SAMPLE_ROWS]]
        usual = Counter(reversed(filled)).most_common(1)[0][0]
        # A header may leave its first cell empty, as pandas does above its index.
        full = next(
            index
            for index, count in enumerate(filled)
            if count + (not grid[index][1][0].strip()) >= usual or count > max(2, usual // 2)
        )
        # Below a full row of several cells, or three rows of any, lies data, whatever words it holds.
        last = full if filled[full] > 2 else min(full + 2, _TITLE_ROWS)
        matches = [self.count(cells) for _, cells in grid[: last + 1]]
        best = matches.index(max(matches))
        # Below rows of data, one such word is a short text: `Source` among the strings of a menu.
        if best > full and filled[full] > 1 and matches[best] == 1 and self.is_header(grid[full:]) is False:
            return full
        return best if matches[best] and (best >= full or filled[best] > 1 or not matches[full]) else full

    def is_header(self, grid: Grid) -> bool | None:
        """Whether the first row names the columns. None where the table does not show."""
        first = [cell.strip() for cell in grid[0][1]]
        rows = [cells for _, cells in grid[1:SAMPLE_ROWS] if len(first) < 2 or cells != grid[0][1]]
        below = [[row[i].strip() for row in rows if i < len(row)] for i in range(len(first))]
        votes = [_is_name(cell, cells) for cell, cells in zip(first, below, strict=True)]
        known = self.find(first).values()
        # A rating may well be `no`, and a system `human`.
        if len(known) > 1 or any(len(first) == 1 or votes[index] is not False for index in known):
            return True
        if self._chosen_in(first):
            return True if True in votes or False not in votes else None
        if not first[0] and below[0] and all(below[0]):
            return True
        pooled = [plain_name(cell[:50]) for cells in below for cell in cells if cell]
        if (
            False not in votes
            and 1 < len(set(first)) == len(first)
            and set(pooled).isdisjoint(map(plain_name, first))
        ):
            # Columns that draw on the same few values, as raters' do, and a top row that does not.
            votes.append(0 < 3 * len(set(pooled)) <= 2 * len(pooled) or None)
        return None if (True in votes) == (False in votes) else True in votes

    def _chosen_in(self, cells: Sequence[str]) -> list[int]:
        return [i for i, cell in enumerate(cells) if self._chosen and plain_name(cell[:200]) in self._chosen]


def _is_name(top: str, below: Sequence[str]) -> bool | None:
    """Whether a column's top cell is unlike the cells below it, or like them. None if neither shows."""
    cells = [cell for cell in below if cell.lower() not in MISSING]
    if top.lower() in MISSING:
        return None
    if _FIGURE.fullmatch(top) or top in cells:
        return False
    if not cells:
        return None
    if 10 * sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) >= 9 * len(cells):
        return True
    sentences = 2 * sum(bool(_SENTENCE_END.search(cell)) for cell in cells) > len(cells)
    usual_words = median(len(cell.split()) for cell in cells)
    if _SENTENCE_END.search(top) or len(top.split()) > 5:
        return False if sentences or usual_words > 5 else None
    if len(top.split()) <= 3 and len(top) <= 30 and (sentences or usual_words > 2 * len(top.split()) + 1):
        return True
    # Values that repeat, and never the top one.
    return True if len(cells) > 2 and 3 * len(set(cells)) <= 2 * len(cells) else None
