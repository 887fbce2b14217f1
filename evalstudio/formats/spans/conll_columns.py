"""A file with a token on each line, cut into sentences and columns."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, takewhile, zip_longest
from typing import NamedTuple

from evalstudio.core.results import counted
from evalstudio.formats.files.columns import SHOWN_ROWS, ColumnUses, MissingColumn, numbered
from evalstudio.formats.files.headers import KnownNames, ask_about_header
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.formats.spans.tag_columns import NAMES, tag_columns, token_column
from evalstudio.formats.spans.tags import OUTSIDE, is_full_tag, is_tag
from evalstudio.formats.spans.token_rows import SentenceIds, TokenRows

_BLOCK = re.compile(r"(?:^(?!-DOCSTART-)[ \t\r]*+[^\n].*+\n)++|^-DOCSTART-", re.MULTILINE)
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

    def __init__(self, lines: Sequence[str]) -> None:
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
            regular[width] = [row for row in (self.cells_of(line) for line, _ in top) if len(row) == width]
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
        if any(row[i] in tags or _is_tagged(row[i]) for i, tags in self.tags.items() if 0 < i < len(row)):
            return False
        if word and _is_tagged(row[-1]):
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


class _SentenceBlock(NamedTuple):
    ids: SentenceIds
    rows: str
    """Its lines, each with a line feed."""
    lines: Sequence[int]


def read_columns(source: Source) -> TokenRows:
    lines = list(source.lines)
    if source.head.startswith("```"):
        lines = ["" if re.fullmatch(r"```\w*", line) else line for line in lines]
    sample = ColumnSample(lines)
    layout = _take_header(source, lines, sample)
    if layout.line:
        sample = ColumnSample(lines)
    sentences = list(_sentences(source, lines, sample))
    if not (sentences and sample.columns):
        raise source.error("There are no tokens in it", remedy="Put a token and its tag on each line.")
    width = sample.width
    named = zip_longest(layout.headers[:width], numbered(width))
    layout.headers = [name or default for name, default in named]
    layout.rows = list(islice(zip(*sample.columns, strict=True), SHOWN_ROWS))
    token = token_column(layout, sample.columns, ReadOptions())
    # A chosen name may be one of CoNLL-U's, which its columns get later.
    with suppress(MissingColumn):
        token = next(iter(layout.chosen(source.options.columns, "token")), token)
    # Most sentences are so regular that they can be split at one go.
    regular = re.compile(rf"(?:[^ \t\r\n]++(?:[ \t][^ \t\r\n]++){{{width - 1}}}\n)++")
    all_cells: list[str] = []
    starts = []
    for _, rows, numbers in sentences:
        starts.append(len(all_cells) // width)
        if regular.fullmatch(rows) and not (" " in rows and "\t" in rows):
            all_cells += rows[:-1].replace("\n", "\t").replace(" ", "\t").split("\t")
        else:
            for line, row in zip(numbers, rows[:-1].split("\n"), strict=True):
                all_cells += _fit_to_width(source, sample.cells_of(row), width, token, line)

    def line_of(index: int) -> int:
        sentence = bisect_right(starts, index) - 1
        return sentences[sentence].lines[index - starts[sentence]]

    ids = {start: sentence.ids for start, sentence in zip(starts, sentences, strict=True)}
    return TokenRows(layout, [all_cells[column::width] for column in range(width)], ids, line_of)


def _take_header(source: Source, lines: list[str], sample: ColumnSample) -> ColumnUses:
    """Find the columns' names, and make blank the lines that give them and any title above."""
    top = list(islice(zip(*sample.columns, strict=True), SHOWN_ROWS))
    layout = source.columns = ColumnUses(str(source.path), numbered(sample.width), False, top)
    if source.options.header is False:
        return layout
    untagged: list[int] = []
    names: Sequence[str] = ()
    for index, line in enumerate(lines):
        if not (row := cells(line)) or line.startswith("-DOCSTART-"):
            continue
        if sample.is_comment(line) or (line[0] == "#" and not sample.has_tags(row)):
            names = sample.names_in_comment(line)
        elif sample.has_tags(row) or len(untagged) > _TITLE_ROWS:
            break
        elif sample.is_header(row):
            names = row
        else:
            untagged.append(index)
        if names:
            break
    if not names and untagged:
        index, untagged = untagged[0], []
        row = cells(lines[index])
        recognisable = not sample.is_bare or (sample.tags and len(sample.columns[0]) > SHOWN_ROWS)
        if source.options.header is None and len(row) == sample.width and recognisable:
            raise ask_about_header(source, row, index + 1)
        names = row if source.options.header else ()
    if names:
        source.leave_out("rows above the header", len(untagged))
        # Files that were joined repeat their header.
        blank = {lines[above] for above in (*untagged, index)}
        lines[:] = ["" if line in blank else line for line in lines]
        layout.headers, layout.has_header, layout.line = names, True, index + 1
    return layout


def _sentences(source: Source, lines: Sequence[str], sample: ColumnSample) -> Iterator[_SentenceBlock]:
    """A blank line ends a sentence, and so does a comment that names the next one or its document."""
    text = "\n".join([*lines, ""])
    line, reached, documents = 1, 0, 0
    key = document = ""
    for block in _BLOCK.finditer(text):
        line += text.count("\n", reached, block.start())
        reached, rows = block.start(), block[0]
        if rows == "-DOCSTART-":
            document = str(documents := documents + 1)
            continue
        if rows[0] != "#" and "\n#" not in rows:
            yield _SentenceBlock(SentenceIds(key, document), rows, range(line, line + rows.count("\n")))
            key = ""
            continue
        kept: dict[int, str] = {}
        for number, row in enumerate(rows[:-1].split("\n"), line):
            if not sample.is_comment(row):
                kept[number] = f"{row}\n"
                continue
            named, opened = _ID.match(row), _DOCUMENT.match(row)
            if kept and (named or opened):
                yield _SentenceBlock(SentenceIds(key, document), "".join(kept.values()), list(kept))
                kept, key = {}, ""
            if opened:
                documents += 1
                document = opened[1].strip() or str(documents)
            elif named:
                key = (named[1] or named[2]).strip()
            elif not _TEXT.match(row):
                source.leave_out("comments")
        if kept:
            yield _SentenceBlock(SentenceIds(key, document), "".join(kept.values()), list(kept))
            key = ""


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
