"""A file with a token on each line, cut into sentences and columns."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, islice, takewhile, zip_longest

import numpy as np
from numpy.typing import NDArray

from evalstudio.core.results import counted
from evalstudio.formats.files.columns import SHOWN_ROWS, ColumnUses, MissingColumn, numbered
from evalstudio.formats.files.headers import KnownNames, ask_about_header
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.formats.spans.cell_columns import CellColumn, Offsets
from evalstudio.formats.spans.tag_columns import NAMES, tag_columns, token_column
from evalstudio.formats.spans.tags import OUTSIDE, is_full_tag, is_tag
from evalstudio.formats.spans.token_rows import SentenceIds, TokenRows

_ID = re.compile(r"#+\s*(?:sent(?:ence)?_)?id(?:\s*[=:]\s*|\s+)([^\t]+?)(?:\t| \w+=|$)|## ([^\s:=]+)\t")
_DOCUMENT = re.compile(r"#+\s*(?:newdoc(?:[ _]id)?|(?:\w+:)?doc(?:ument)?[ _]?id)(?:\s*[=:]\s*|\s+|$)(.*)")
_COLUMNS = re.compile(r"#\s*(?:global\.)?columns\s*=(.*)")
_TEXT = re.compile(r"#\s*text\s*=")
_NO_WORD = re.compile(r"\d+[-.]\d+")
"""The number of a multiword token or an empty node in CoNLL-U."""
_LABEL_WORD = re.compile(r"[^\d_]+")
_KNOWN = KnownNames({**NAMES, "token": (*NAMES["token"], "text")})
_SAMPLE_ROWS = 2000
_TITLE_ROWS = 3
_BYTES_AT_ONCE = 250_000
"""As many as keep the work in the processor's cache."""
_NO_TOKENS, _ONE_A_LINE = "There are no tokens in it", "Put a token and its tag on each line."


def cells(line: str) -> list[str]:
    # Not split(): a no-break space may be a token, or part of one.
    line = line.rstrip("\t \r")
    if "\t" in line:
        return [cell.strip(" ") or cell[:1] for cell in line.split("\t")]
    return [cell for cell in line.split(" ") if cell]


def _is_tagged(cell: str) -> bool:
    return cell == "O" or is_full_tag(cell)


class ColumnSample:
    """What the first rows show of a file's columns."""

    def __init__(self, lines: Iterable[str]) -> None:
        filled = ((line, cells(line)) for line in lines if not line.startswith("-DOCSTART-"))
        data = (
            (line, row)
            for line, row in filled
            if row and (line[0] != "#" or (_is_tagged(row[-1]) and " " not in row[0] and "=" not in row))
        )
        top = list(islice(data, _SAMPLE_ROWS))
        full = {cell for cell in {cell for _, row in top for cell in row} if is_full_tag(cell)}
        self.is_bare = not full
        """Whether no tag has both a position and a label."""
        # A label may have spaces, so the rows outside every entity show the width best.
        outside = [(line, row) for line, row in top if full and "O" in row[1:] and full.isdisjoint(row)]
        self._last_tags = min((len(list(takewhile("O".__eq__, row[:0:-1]))) for _, row in outside), default=0)
        regular = {}
        for width in dict.fromkeys(_usual_width(candidates, top) for candidates in (outside or top, top)):
            self.width = width
            fitted = (row if len(row) == width else self.cells_of(line) for line, row in top)
            regular[width] = [row for row in fitted if len(row) == width]
        self.width, rows = max(regular.items(), key=lambda pair: len(pair[1]))
        self.regularity = len(rows) / max(len(top), 1)
        self.columns = list(zip(*rows, strict=True))
        self.tags = {index: set(self.columns[index]) for index in tag_columns(self.columns)}

    def cells_of(self, line: str) -> list[str]:
        """The cells of a line, with its empty last cells, a space as its token, or spaces in its labels."""
        row, width = cells(line), self.width
        if len(row) < width:
            if line.count("\t") >= width - 1 or (width > 10 and _NO_WORD.fullmatch(row[0])):
                return row + [""] * (width - len(row))
            if line[0] == " " and len(row) == width - 1 and "\t" not in line:
                return [" ", *row]
            # It has spaces where the others have tabs, or both.
            return [part for cell in row for part in cell.split(" ") if part]
        end = len(row)
        for _ in range(self._last_tags if len(row) > width and "\t" not in line.strip() else 0):
            start = next((index for index in range(end - 1, 0, -1) if is_tag(row[index])), 0)
            if not start or len(row) - (end - start - 1) < width:
                break
            # What follows a tag may also be a score, or the name of what the token refers to.
            word = row[start + 1] if start + 1 < end else ""
            if _LABEL_WORD.fullmatch(word) and word != row[0] and is_full_tag(row[start]):
                row[start:end] = [" ".join(row[start:end])]
            end = start
        return row

    def is_comment(self, line: str) -> bool:
        """`#`, `#winter` and `##ing` are tokens where a tag follows them."""
        if line[0] != "#":
            return False
        row = cells(line)
        if len(row) < 2 or " " in row[0] or "=" in row[1:3]:
            return True
        word = bool(row[0].strip("#"))
        if word and _is_tagged(row[-1]):
            return False
        if any(row[i] in tags or _is_tagged(row[i]) for i, tags in self.tags.items() if 0 < i < len(row)):
            return False
        return not (len(row) == self.width and ("\t" in line or word) and (self.is_bare or is_tag(row[-1])))

    def has_tags(self, row: Sequence[str]) -> bool:
        """A bare label, such as `PER`, is told from a header by recurring in its column."""
        if self.is_bare and any(self.columns[i].count(row[i]) > 1 for i in self.tags if i < len(row)):
            return not {"token", "tags"} <= _KNOWN.find(row).keys()
        return any(map(is_tag, row[1:])) or any(cell in OUTSIDE or is_full_tag(cell) for cell in row)

    def is_header(self, row: Sequence[str]) -> bool:
        """For a row without tags. Among bare labels, `word PER` is data."""
        if self.is_bare and (len(row) == 1 or (row[-1].isupper() and row[0].islower())):
            return False
        named = _KNOWN.find(row)
        return len(named) > 1 or (bool(named) and len(row) >= self.width)

    def names_in_comment(self, line: str) -> list[str]:
        if declared := _COLUMNS.match(line):
            return declared[1].split()
        rows = (cells(line.lstrip("# \t")), cells(line))
        fitting = (row for row in rows if len(row) == self.width and "=" not in row)
        return next((row for row in fitting if {"token", "tags"} <= _KNOWN.find(row).keys()), [])


def _usual_width(rows: Sequence[tuple[str, list[str]]], all_rows: Sequence[tuple[str, list[str]]]) -> int:
    counts = Counter(line.count("\t") + 1 if "\t" in line.strip() else len(row) for line, row in rows)
    usual = max(counts, key=lambda width: (counts[width], width), default=0)
    # Tabs at the end of every line make no column.
    filled = (len(row) for line, row in all_rows if line.count("\t") + 1 == usual >= len(row) > 1)
    return max(filled, default=usual)


def read_columns(source: Source) -> TokenRows:
    data = source.utf8 if b"\n" in source.utf8 else "\n".join(source.lines).encode()
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n")
    if source.head.startswith("```"):
        data = re.sub(rb"(?m)^```\w*$", b"", data)
    sample = ColumnSample(_lines(data))
    layout, above = _header(source, data, sample)
    if above:
        # Files that were joined repeat their header.
        data = re.sub(rf"(?m)^(?:{'|'.join(map(re.escape, above))})$".encode(), b"", data)
        sample = ColumnSample(_lines(data))
    if not sample.columns:
        raise source.error(_NO_TOKENS, remedy=_ONE_A_LINE)
    named = zip_longest(layout.headers[: sample.width], numbered(sample.width))
    layout.headers = [name or default for name, default in named]
    layout.rows = list(islice(zip(*sample.columns, strict=True), SHOWN_ROWS))
    token = token_column(layout, sample.columns, ReadOptions())
    # A chosen name may be one of CoNLL-U's, which its columns get later.
    with suppress(MissingColumn):
        token = next(iter(layout.chosen(source.options.columns, "token")), token)
    return _token_rows(source, b"\n%b\n" % data, sample, layout, token)


def _lines(data: bytes) -> Iterator[str]:
    return (line.removesuffix(b"\n").decode() for line in io.BytesIO(data))


def _token_rows(
    source: Source, data: bytes, sample: ColumnSample, layout: ColumnUses, token: int | None
) -> TokenRows:
    """Arrays find the cells of the lines that have one gap between each two. The others are looked at."""
    width, count = sample.width, 0
    size = np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    starts, lengths = np.empty((2, width, size), np.int32)
    numbers, breaks = np.empty(size, np.int32), _SentenceBreaks(source)
    is_comment = lru_cache(256)(sample.is_comment)  # The token # is common.
    further = bytearray()  # The cells of irregular lines, to go after the text.
    for first, edges, regular in _blocks(data, width):
        lines = CellColumn(data, edges[0], edges[-1] - edges[0] - 1)
        is_row = lines.lengths > 0
        breaks.lines += (np.flatnonzero(~is_row) + first).tolist()
        doubtful = np.flatnonzero(is_row & (~regular | lines.beginning("#") | lines.beginning("-")))
        for index, line in zip(doubtful.tolist(), lines[doubtful], strict=True):
            if not line.strip(" \t\r") or line.startswith("-DOCSTART-") or is_comment(line):
                is_row[index] = False
                breaks.read(line, first + index)
            elif not regular[index]:
                row = _fit_to_width(source, sample.cells_of(line), width, token, first + index)
                added = [cell.encode() + b"\n" for cell in row]
                edges[:, index] = list(accumulate(map(len, added), initial=len(data) + len(further)))
                further += b"".join(added)
        rows = np.flatnonzero(is_row)
        kept, place = edges.take(rows, axis=1), slice(count, count + len(rows))
        starts[:, place], lengths[:, place] = kept[:-1], kept[1:] - kept[:-1] - 1
        numbers[place], count = rows + first, place.stop
    if not count:
        raise source.error(_NO_TOKENS, remedy=_ONE_A_LINE)
    data += bytes(further)
    columns = [CellColumn(data, starts[n, :count], lengths[n, :count]) for n in range(width)]
    return TokenRows(layout, columns, breaks.by_first_row(numbers[:count]), numbers[:count])


def _blocks(data: bytes, width: int) -> Iterator[tuple[int, Offsets, NDArray[np.bool_]]]:
    """Some lines at a time: the first's number, the edges of their cells, and which are regular.

    A regular line has `width` cells with one space or tab between each two. A cell's edge is where it
    starts, and the last edge is the next line's start. Of other lines only the outer edges are right.
    """
    start, number = 0, 1
    while start < len(data) - 1:
        end = data.find(b"\n", min(start + _BYTES_AT_ONCE, len(data) - 1))
        codes = np.frombuffer(data, np.uint8, end + 1 - start, start)
        gaps = np.flatnonzero(codes <= ord(" "))
        kinds = codes.take(gaps)
        feeds = np.flatnonzero(kinds == ord("\n"))
        regular = np.diff(feeds) == width
        odd = (np.diff(gaps) == 1) | ((kinds != ord(" ")) & (kinds != ord("\t")) & (kinds != ord("\n")))[1:]
        regular[np.searchsorted(feeds, np.flatnonzero(odd), "right") - 1] = False
        after = gaps.astype(np.int32) + (start + 1)
        yield number, after.take([*(feeds[:-1] + n for n in range(width)), feeds[1:]], mode="clip"), regular
        start, number = end, number + len(regular)


class _SentenceBreaks:
    """A blank line ends a sentence, and so does a comment that names the next one or its document."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.lines = [0]
        self._keys: dict[int, str] = {}
        self._documents = {0: ""}

    def read(self, line: str, number: int) -> None:
        """Take in a line that holds no token."""
        if (opened := _DOCUMENT.match(line)) or line.startswith("-DOCSTART-"):
            self._documents[number] = (opened and opened[1].strip()) or str(len(self._documents))
        elif named := _ID.match(line):
            self._keys[number] = (named[1] or named[2]).strip()
        elif line[0] == "#":
            self._source.leave_out("comments", not _TEXT.match(line))
            return
        self.lines.append(number)

    def by_first_row(self, rows: Offsets) -> dict[int, SentenceIds]:
        """`rows` are the numbers of the lines that hold tokens."""
        starts = np.searchsorted(rows, np.sort(np.array(self.lines, rows.dtype)))
        starts = starts[np.diff(starts, append=len(rows)) > 0]
        lines = rows[starts]
        documents = [SentenceIds("", name) for name in self._documents.values()]
        ids = [documents[n] for n in (np.searchsorted([*self._documents], lines) - 1).tolist()]
        for n, key in zip(np.searchsorted(lines, [*self._keys]).tolist(), self._keys.values(), strict=True):
            if n < len(ids):
                ids[n] = SentenceIds(key, ids[n].document)
        return dict(zip(starts.tolist(), ids, strict=True))


def _header(source: Source, data: bytes, sample: ColumnSample) -> tuple[ColumnUses, list[str]]:
    """The columns' names, and the lines that give them and any title above."""
    top = list(islice(zip(*sample.columns, strict=True), SHOWN_ROWS))
    layout = source.columns = ColumnUses(str(source.path), numbered(sample.width), False, top)
    if source.options.header is False:
        return layout, []
    untagged: dict[int, str] = {}
    names: Sequence[str] = ()
    for index, line in enumerate(_lines(data)):
        if not (row := cells(line)) or line.startswith("-DOCSTART-"):
            continue
        if sample.is_comment(line) or (line[0] == "#" and not sample.has_tags(row)):
            names = sample.names_in_comment(line)
        elif sample.has_tags(row) or len(untagged) > _TITLE_ROWS:
            break
        elif sample.is_header(row):
            names = row
        else:
            untagged[index] = line
        if names:
            break
    if not names and untagged:
        (index, line), untagged = min(untagged.items()), {}
        row = cells(line)
        recognisable = not sample.is_bare or (sample.tags and len(sample.columns[0]) > SHOWN_ROWS)
        if source.options.header is None and len(row) == sample.width and recognisable:
            raise ask_about_header(source, row, index + 1)
        names = row if source.options.header else ()
    if not names:
        return layout, []
    source.leave_out("rows above the header", len(untagged))
    layout.headers, layout.has_header, layout.line = names, True, index + 1
    return layout, [*untagged.values(), line]


def _fit_to_width(source: Source, row: list[str], width: int, token: int | None, line: int) -> list[str]:
    """The row with `width` cells: surplus cells are taken to be further words of its token."""
    if len(row) == width:
        return row
    if token is not None and len(row) > width:
        end = token + 1 + len(row) - width
        if not any(map(is_tag, row[token + 1 : end])):
            return [*row[:token], " ".join(row[token:end]), *row[end:]]
    cause = f"This line has {counted(len(row), 'column')}, where the others have {width}"
    raise source.error(cause, line, "Give every line a token and the same number of tags, with tabs between.")
