"""The cells of a delimited file, before it is known which row is the header."""

import csv
import io
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from evalstudio.core.errors import InputError
from evalstudio.formats.files import limits
from evalstudio.formats.files.source import Source

Grid = list[tuple[int, list[str]]]
"""The rows that are not empty, each with its line."""

DELIMITERS = ("\t", ",", ";")
SAMPLE_ROWS = 60

_DECLARATION = re.compile(r'"?sep=(.)"?[ \t,;]*\r?\n', re.IGNORECASE)
_INNER_QUOTE = re.compile(r'(?:^|\t)[^"\t\n]+"', re.MULTILINE)

csv.field_size_limit(max(csv.field_size_limit(), limits.DOCUMENT_CHARACTERS))


def declared_delimiter(source: Source) -> str:
    """The delimiter of Excel's `sep=;` line."""
    declaration = _DECLARATION.match(source.head)
    return declaration[1] if declaration and declaration[1] not in '"\r' else ""


def delimited_sample(source: Source, delimiter: str, quoted: bool) -> Grid:
    rows = _quoted_rows(source, source.head, delimiter, strict=False)
    if not quoted or _is_plain_tsv(source, delimiter):
        rows = _plain_rows(source.head_lines, delimiter)
    return _filled(source, islice(rows, SAMPLE_ROWS))


def delimited_grid(source: Source, delimiter: str, quoted: bool) -> Grid:
    if quoted and not _is_plain_tsv(source, delimiter):
        try:
            return _filled(source, _quoted_rows(source, source.text, delimiter, strict=True))
        except InputError:
            # Many programs write tab-separated text without any quoting.
            if delimiter != "\t":
                raise
    return _filled(source, _plain_rows(source.lines, delimiter))


def _is_plain_tsv(source: Source, delimiter: str) -> bool:
    """Whether a cell holds a quotation mark that a writer who quotes would have doubled."""
    return delimiter == "\t" and _has_bare_quotes(source.head, tuple(source.head_lines))


@lru_cache(maxsize=1)
def _has_bare_quotes(head: str, lines: tuple[str, ...]) -> bool:
    """Every format of tables asks."""
    widths = {line.count("\t") for line in lines if line.strip()}
    return len(widths) == 1 and widths != {0} and bool(_INNER_QUOTE.search(head))


def _filled(source: Source, rows: Iterator[tuple[int, list[str]]]) -> Grid:
    skipped = 1 if declared_delimiter(source) else 0
    grid = [(line, cells) for line, cells in rows if line > skipped and any(map(str.strip, cells))]
    if source.head.startswith("```"):
        return [(line, cells) for line, cells in grid if len(cells) > 1 or not cells[0].startswith("```")]
    return grid


def _plain_rows(lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    return ((number, line.split(delimiter)) for number, line in enumerate(lines, 1))


def _quoted_rows(source: Source, text: str, delimiter: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    padded = delimiter != "\t" and _is_padded(source, delimiter)
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, strict=strict, skipinitialspace=padded
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            cause = f"A cell is longer than {limits.DOCUMENT_CHARACTERS:,} characters"
            raise source.error(cause, line, "Look for a quotation mark that is never closed.") from None
        cause = "A cell that opens with a quotation mark does not end with one"
        remedy = 'Put the whole cell in quotation marks, and double those inside it ("").'
        raise source.error(cause, line, remedy) from None


def _is_padded(source: Source, delimiter: str) -> bool:
    """Whether the file was typed with a space after each delimiter."""
    unquoted = re.sub(r'"[^"]*"', '"', "\n".join(source.head_lines[:SAMPLE_ROWS]))
    return f"{delimiter} " in unquoted and not re.search(re.escape(delimiter) + r'[^ "\n]', unquoted)
