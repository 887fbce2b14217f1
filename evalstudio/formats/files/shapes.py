"""What a file looks like, whatever it is about: plain text, a table, or something else with a syntax."""

import csv
import re
from collections import Counter

from evalstudio.formats.files.records import is_printed_structure, opening
from evalstudio.formats.files.source import Source

PLAIN_TEXT, COLUMNS, WORKBOOK, RECORDS = "plain text", "columns", "an Excel workbook", "JSON records"

_PRINTED = "lists or records as Python prints them"
_SYNTAXES = {
    "a PO file of translations": re.compile(r'^msgid(?:_plural)? +".*\n(?:".*\n)*msgstr', re.MULTILINE),
    "subtitles": re.compile(r"^(?:\d+:)?\d\d:\d\d[.,]\d{3} --> \d", re.MULTILINE),
    "a Praat TextGrid": re.compile(r'\AFile type = "ooTextFile'),
    "a CHAT transcript": re.compile(r"\A(?:@.*\n)*@Begin\s"),
    "bracketed trees": re.compile(r"\A\s*\(\s*(?:[A-Z][\w$-]*\s*)?\([A-Z][\w$-]*\s"),
    "a Git LFS pointer, not the file itself": re.compile(r"\Aversion https://git-lfs"),
    _PRINTED: re.compile(r"\A\s*\[?\s*\{\s*'[^'\n]*'\s*:"),
}
_FIRST_TAG = re.compile(r"(?:\s*<[?!][^>]*>)*\s*<([A-Za-z_][\w:.-]*)[^<>]*>")
_TAGGED_LINE = re.compile(r"<([\w:.-]+)[^<>]*>(?:.*</\1>)?|</[\w:.-]+>")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_ESCAPE = re.compile(r'\\(?:"|u[0-9a-f]{4})')
_LINES = 200


def shape(source: Source) -> str:
    """In words, to follow "It holds". Empty for a file that is not text at all. Never raises."""
    if source.is_workbook:
        return WORKBOOK
    if not (head := source.head):
        return ""
    lines = [line for line in source.head_lines[:_LINES] if line.strip()]
    if opening(head) == "object":
        return RECORDS
    if _is_json(source, lines):
        return "JSON"
    if (tag := _FIRST_TAG.match(head)) and _is_xml(source, tag[1], lines):
        return f"XML (<{tag[1]}>)"
    if syntax := next((name for name, pattern in _SYNTAXES.items() if pattern.search(head)), ""):
        return syntax
    if source.suffix in (".csv", ".tsv") or _has_columns(source, lines):
        return COLUMNS
    return _PRINTED if 2 * sum(map(is_printed_structure, lines)) > len(lines) else PLAIN_TEXT


def is_plain_text(source: Source) -> bool:
    return shape(source) == PLAIN_TEXT


def is_table(source: Source) -> bool:
    return shape(source) in (COLUMNS, WORKBOOK, RECORDS)


def _is_json(source: Source, lines: list[str]) -> bool:
    # A line of text may start with a bracket too: [1] or [Applause].
    whole = bool(source.head_records) and source.text.rstrip().endswith(("]", "}"))
    lists = bool(opening(source.head)) or len(source.head_records) >= min(len(lines), 2)
    # Lines of dialogue are in quotation marks too, but have no escapes.
    strings = all(map(_STRING.fullmatch, lines)) and _ESCAPE.search(source.head)
    return bool(strings) or (whole and lists) or source.suffix in (".json", ".jsonl")


def _is_xml(source: Source, root: str, lines: list[str]) -> bool:
    # A few segments may hold markup, even the first.
    if source.head.lstrip().startswith(("<?xml", "<!")) or source.suffix in (".xml", ".sgm", ".html"):
        return True
    tagged = sum(bool(_TAGGED_LINE.fullmatch(line.strip())) for line in lines)
    wrapped = source.text.rstrip().endswith(f"</{root}>") and f"</{root}>" not in lines[0]
    return wrapped or 2 * tagged > len(lines)


def _has_columns(source: Source, lines: list[str]) -> bool:
    rows = [line for line in lines if not line.startswith("#")] or lines
    if 2 * sum("\t" in row.strip() or " ||| " in row for row in rows) > len(rows):
        return True
    for delimiter in ",;":
        # Prose has a space after its commas, and not as many on every line. Numbers have them too: 1,000.
        bare = sum(bool(re.search(rf"{delimiter}[^\s\d]|[^\d]{delimiter}\d", row)) for row in rows)
        if len(rows) > 1 and 2 * bare > len(rows):
            widths = {len(next(csv.reader([row.replace("\r", " ")], delimiter=delimiter))) for row in rows}
            if len(widths) == 1 and widths != {1}:
                return True
    # A token with its tags on each line, and a blank line after each sentence.
    cells = [row.split() for row in rows]
    width, regular = Counter(map(len, cells)).most_common(1)[0] if cells else (0, 0)
    if width < 2 or regular < max(8, 0.9 * len(rows)) or len(lines) == len(source.head_lines[:_LINES]):
        return False
    columns = zip(*(row for row in cells if len(row) == width), strict=True)
    return any(3 * len(set(column)) <= 2 * regular for column in list(columns)[1:])
