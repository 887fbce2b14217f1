"""A table with a row for each token and its tag, as people keep them in a spreadsheet."""

from dataclasses import replace
from itertools import pairwise

from evalstudio.core.corpus import Corpus
from evalstudio.formats.files.columns import IGNORE
from evalstudio.formats.files.shapes import is_table
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, has_columns, peek_rows, read_table
from evalstudio.formats.format import Evidence, Format, ReadOptions
from evalstudio.formats.spans.tag_columns import NAMES
from evalstudio.formats.spans.tags import is_full_tag, is_tag
from evalstudio.formats.spans.token_rows import Opening, TokenRows, read_rows


def evidence(source: Source) -> Evidence:
    tagged = is_table(source) and _has_tags(source)
    named = any(has_columns(source, NAMES, ["token", key]) for key in ("tags", "predicted"))
    if not (tagged or (named and not source.head_records)):
        return Evidence.NONE
    # With tabs and blank lines it is a CoNLL file, whose quotation marks are tokens.
    no_conll = (named and source.head_records) or has_columns(source, NAMES, ["token", "sentence"])
    return Evidence.FORMAT if no_conll else Evidence.PARTIAL


def _has_tags(source: Source) -> bool:
    """Whether a column has one tag in each row."""
    rows = [row for row in peek_rows(source, NAMES)[1:] if len(row) > 1]
    return any(
        "O" in cells and all(map(is_tag, cells)) and (len(column) > 20 or any(map(is_full_tag, cells)))
        for column in zip(*rows, strict=False)
        if (cells := {cell.strip() for cell in column} - {""})
    )


def read(source: Source, options: ReadOptions) -> Corpus:
    chosen = {key: name for key, name in options.columns.items() if key != IGNORE}
    sheet = read_table(source, replace(options, columns=chosen), NAMES, quoted=False)
    if not sheet.rows:
        raise source.error("There are no tokens in it", remedy="Put a token and its tag in each row.")
    cells = [[row.cells[index].strip() for row in sheet.rows] for index in range(len(sheet.headers))]
    lines = [row.line for row in sheet.rows]
    starts = [0]
    if not sheet.has("sentence") and sheet.columns.has_header is not None:
        starts += [index for index, (above, line) in enumerate(pairwise(lines), 1) if line > above + 1]
    rows = TokenRows(sheet.columns, cells, dict.fromkeys(starts, Opening()), lines.__getitem__)
    return read_rows(source, options, rows)


TAG_TABLE = Format(
    "tags", "Table with a row for each token", TABLE_SUFFIXES, evidence, read, columns=tuple(NAMES)
)
