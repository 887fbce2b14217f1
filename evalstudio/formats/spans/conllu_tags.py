"""Entity tags in CoNLL-U: in a column of their own, or among the entries of MISC, as in `name=B-PER`."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from evalstudio.formats.files.columns import SHOWN_ROWS
from evalstudio.formats.spans.tag_columns import Cells, tag_columns
from evalstudio.formats.spans.tags import OUTSIDE, is_full_tag
from evalstudio.formats.spans.token_rows import TokenRows
from evalstudio.formats.treebanks.conllu import has_space_after

_HEADERS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")


def tags_in_misc(misc: Sequence[str]) -> dict[str, list[str]]:
    """A column for each entry that holds tags. A word without the entry is outside every entity."""
    entries = {cell: dict(entry.partition("=")[::2] for entry in cell.split("|")) for cell in set(misc)}
    values = defaultdict(set)
    for cell_entries in entries.values():
        for name, value in cell_entries.items():
            values[name].add(value)
    return {
        name: [entries[cell].get(name, "O") for cell in misc]
        for name, seen in sorted(values.items())
        if "O" in seen or 2 * sum(map(is_full_tag, seen)) > len(seen)
    }


def misc_column(cells: Cells, headers: Sequence[str] = ()) -> int | None:
    """None for columns that are not CoNLL-U's."""
    if not all(number.replace("-", "").replace(".", "").isdecimal() for number in cells[0][:SHOWN_ROWS]):
        return None
    if headers:
        names = [header.upper() for header in headers]
        return names.index("MISC") if "MISC" in names and names[0] == "ID" else None
    wide = len(cells) >= len(_HEADERS) and all(
        head == "_" or head.isdecimal() for head in cells[6][:SHOWN_ROWS]
    )
    return len(_HEADERS) - 1 if wide else None


def with_misc_columns(rows: TokenRows) -> TokenRows:
    """CoNLL-U with a column for each kind of tag in MISC, and a row for each token. Other files are kept."""
    layout = rows.layout
    if (misc := misc_column(rows.cells, layout.headers if layout.has_header else ())) is None:
        return rows
    added = tags_in_misc(rows.cells[misc])
    headers = layout.headers if layout.has_header else [*_HEADERS, *layout.headers[len(_HEADERS) :]]
    cells = [*map(list, rows.cells), *added.values()]
    tags = [cells[index] for index in tag_columns(cells)]
    kept, unspaced, starts = list[int](), set(), {}
    for start, end in pairwise([*rows.sentence_starts, len(cells[0])]):
        tokens = _tokens(cells[0], range(start, end), tags)
        if tokens:
            starts[len(kept)] = rows.sentence_starts[start]
        for index, spacing in tokens:
            if not has_space_after(cells[misc][spacing]):
                unspaced.add(len(kept))
            kept.append(index)
    cells = [[column[index] for index in kept] for column in cells]
    top = list(zip(*(column[:SHOWN_ROWS] for column in cells), strict=True))
    layout = replace(layout, headers=[*headers, *added], has_header=layout.has_header or None, rows=top)
    return TokenRows(layout, cells, starts, [rows.lines[index] for index in kept], unspaced)


def _tokens(numbers: Sequence[str], rows: range, tags: Cells) -> list[tuple[int, int]]:
    """Each token's row, and the row that says whether a space follows it.

    A multiword token stands for its words if it alone is tagged, as Stanza has it. Empty nodes are no text.
    """

    def is_tagged(index: int) -> bool:
        return any(column[index] not in (*OUTSIDE, "", "*") for column in tags)

    tokens: list[tuple[int, int]] = []
    remaining = (index for index in rows if "." not in numbers[index])
    for index in remaining:
        first, _, last = numbers[index].partition("-")
        is_range = first.isdecimal() and last.isdecimal() and len(first + last) < 9
        size = int(last) - int(first) + 1 if is_range else 0
        words = [word for _, word in zip(range(size), remaining, strict=False)]
        if not words or (is_tagged(index) and not any(map(is_tagged, words))):
            tokens.append((index, index))
        else:
            tokens += [*((word, word) for word in words[:-1]), (words[-1], index)]
    return tokens
