"""A table of tokens and tags, as a spreadsheet keeps them: a row for each token, or each sentence."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.flags import flag
from evalstudio.core.results import counted
from evalstudio.formats.files.columns import IGNORE
from evalstudio.formats.files.shapes import is_table
from evalstudio.formats.files.sheet import Sheet
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, has_columns, peek_rows, read_table
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.spans.links import LINK
from evalstudio.formats.spans.tag_columns import NAMES, Cells
from evalstudio.formats.spans.tags import is_full_tag, is_tag
from evalstudio.formats.spans.token_rows import SentenceIds, TokenRows, read_rows

_QUOTED = r"""'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)\""""
_LIST = re.compile(rf"\[\s*(?:(?:{_QUOTED}),?\s*)++\]")
"""As Python and NumPy print a list of strings."""
_SAMPLE_ROWS = 60


def evidence(source: Source) -> Evidence:
    rows = [row for row in peek_rows(source, NAMES)[1:] if len(row) > 1]
    columns = [[cell.strip() for cell in column] for column in zip(*rows, strict=False)]
    if not source.head_records and any(map(_has_lists_of_tags, columns)):
        return Evidence.FORMAT
    tagged = any(map(_has_tags, columns)) and is_table(source)
    # A table of texts may have the columns `words` and `character` too.
    names = NAMES if tagged else {**NAMES, "token": ("token", "word", "form")}
    named = any(has_columns(source, names, ["token", key]) for key in ("tags", "predicted"))
    if not (tagged or (named and not source.head_records)):
        return Evidence.NONE
    # With tabs and blank lines it is a CoNLL file, whose quotation marks are tokens.
    no_conll = (named and source.head_records) or has_columns(source, NAMES, ["token", "sentence"])
    return Evidence.FORMAT if no_conll else Evidence.PARTIAL


def _has_tags(column: Sequence[str]) -> bool:
    cells = set(column) - {""}
    return "O" in cells and all(map(is_tag, cells)) and (len(column) > 20 or any(map(is_full_tag, cells)))


def _has_lists_of_tags(column: Sequence[str]) -> bool:
    lists = [_parts(cell) for cell in column[:_SAMPLE_ROWS]]
    return any(len(tags) > 1 for tags in lists) and _has_tags([tag for tags in lists for tag in tags])


def _parts(cell: str) -> list[str]:
    if not _LIST.fullmatch(cell):
        return cell.split()
    return [re.sub(r"""\\(['"\\])""", r"\1", "".join(groups)) for groups in re.findall(_QUOTED, cell)]


def read(source: Source) -> Corpus:
    chosen = {key: name for key, name in source.options.columns.items() if key != IGNORE}
    # Between tabs a quotation mark is a token, unless every cell is quoted, as R writes them.
    quoted = bool(re.match(r'"[^"\t\n]*"\t"', source.head))
    sheet = read_table(source.with_options(columns=chosen), NAMES, quoted=quoted)
    if not sheet.rows:
        raise source.error("There are no tokens in it", remedy="Put a token and its tag in each row.")
    cells = [[row.cells[index].strip() for row in sheet.rows] for index in range(len(sheet.headers))]
    if listed := [index for index, column in enumerate(cells) if _has_lists_of_tags(column)]:
        return _read_sentence_rows(source, sheet, cells, listed)
    lines = [row.line for row in sheet.rows]
    starts = [0]
    if not sheet.has("sentence") and sheet.columns.has_header is not None:
        starts += [index for index, (above, line) in enumerate(pairwise(lines), 1) if line > above + 1]
    rows = TokenRows(sheet.columns, cells, dict.fromkeys(starts, SentenceIds()), lines)
    return read_rows(source, rows)


def _read_sentence_rows(source: Source, sheet: Sheet, cells: Cells, listed: Sequence[int]) -> Corpus:
    """As if each token had a row, with its sentence's other cells."""
    parts = [list(map(_parts, column)) for column in cells]
    free = [index for index in range(len(cells)) if index not in listed]
    if not free:
        raise sheet.source.error("It has tags but no tokens", remedy="Add a column with the sentences.")
    fitting = max(
        free, key=lambda i: sum(len(a) == len(b) for a, b in zip(parts[i], parts[listed[0]], strict=True))
    )
    token = sheet.indices.get("token", fitting)
    lengths = list(map(len, parts[token]))
    for index in listed:
        for row, length, tags in zip(sheet.rows, lengths, parts[index], strict=True):
            if len(tags) != length:
                cause = f"This row has {counted(length, 'token')} and {counted(len(tags), 'tag')}"
                raise row.error(cause, "Give each token one tag, with spaces between the tokens.")
    if not any(lengths):
        raise sheet.source.error(
            "There are no tokens in it", remedy=f"Choose their column{flag('--column token=')}."
        )
    row_of = [number for number, length in enumerate(lengths) for _ in range(length)]
    spread = [
        [part for cell in parts[i] for part in cell] if i in (token, *listed) else [column[n] for n in row_of]
        for i, column in enumerate(cells)
    ]
    starts = (start for start in accumulate(lengths, initial=0) if start < len(row_of))
    ids = dict.fromkeys(starts, SentenceIds())
    rows = TokenRows(sheet.columns, spread, ids, [sheet.rows[number].line for number in row_of])
    columns = {**source.options.columns, "token": sheet.columns.name(token)}
    return read_rows(source.with_options(columns=columns), rows)


TAG_TABLE = Format("tags", "Table of tokens and tags", TABLE_SUFFIXES, evidence, read, columns=(*NAMES, LINK))
