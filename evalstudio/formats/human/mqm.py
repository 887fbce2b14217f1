"""MQM ratings as Google publishes them: a row for each error, marked in its text by `<v>` tags.

An unclosed tag runs to the end. `No-error` rows are ratings of 0, and `HOTW-test` rows are attention
checks.
"""

import re
from collections import Counter, defaultdict
from difflib import SequenceMatcher

from evalstudio.annotations.checks import FOUND, MISSED
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.judgments import ErrorSpan, Judgment, Protocol
from evalstudio.core.items import Item
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.sheet import Row
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import has_columns, read_table
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.human.judgments import JudgmentCollector, filled, unify_names

_COLUMNS = {
    "system": ("system",),
    "segment": ("globalSegId", "seg_id", "segment", "segment_id", "docSegId"),
    "document": ("doc", "document"),
    "rater": ("rater", "annotator", "judge"),
    "source": ("source", "src"),
    "target": ("target", "translation", "hypothesis"),
    "category": ("category",),
    "severity": ("severity",),
    "comment": ("comment",),
}
_REQUIRED = ("system", "segment", "target", "severity")
_ORDER = ("system", "doc", "docSegId", "globalSegId", "rater", "source", "target", "category", "severity")
"""The columns of a file that has no header."""
_FIRST_ROW = re.compile(
    r"(?i)(?:[^\t\n]*\t){2}(?:\d+\t){2}(?:[^\t\n]*\t){4}(?:critical|major|minor|neutral|no-error|hotw-test)\b"
)
_CHECKS = {"found": FOUND, "missed": MISSED}
_TAG = re.compile("</?v>")
_OPTIONAL = re.compile("comments?|metadata|#.*")
_NOT_WORDING = re.compile(r"""[\s"'“”„‟‘’‚«»‹›「」]""")
_QUOTED_CELL = re.compile(r'"(?:[^"]*"")+[^"]*"')


def _quoted(source: Source) -> bool:
    """Published files have no quoting, and many texts that open with a quotation mark."""
    return source.head.startswith('"')


def _evidence(source: Source) -> Evidence:
    fits = has_columns(source, _COLUMNS, _REQUIRED, quoted=_quoted(source))
    return Evidence.FORMAT if fits or _FIRST_ROW.match(source.head) else Evidence.NONE


def _untag(marked: str) -> tuple[str, tuple[int, int] | None]:
    """The text, and the stretch from its first tag to its last. An unclosed tag runs to the end."""
    if _QUOTED_CELL.fullmatch(marked):
        # A spreadsheet quotes only the cells that hold a quotation mark.
        marked = marked[1:-1].replace('""', '"')
    text = _TAG.sub("", marked)
    if "<v>" not in marked:
        return text, None
    start, end = marked.index("<v>"), marked.rfind("</v>")
    return text, (len(_TAG.sub("", marked[:start])), len(_TAG.sub("", marked[:end]) if end > start else text))


def same_wording(text: str, other: str) -> bool:
    """Rows of one translation differ in spaces and quotation marks, which tools add and strip."""
    return text == other or _NOT_WORDING.sub("", text) == _NOT_WORDING.sub("", other)


def moved_span(span: tuple[int, int], text: str, known: str) -> tuple[int, int]:
    """Where a span of a text lies in another of the same wording. It is empty if that lacks all of it."""
    if text == known:
        return span
    blocks = SequenceMatcher(None, text, known, autojunk=False).get_matching_blocks()
    places = [b + step for a, b, size in blocks for step in range(size) if span[0] <= a + step < span[1]]
    return (places[0], places[-1] + 1) if places else (0, 0)


def _output(row: Row) -> tuple[str, ...]:
    return tuple(row[key].strip() for key in ("document", "segment", "system"))


def _read(source: Source) -> Corpus:
    headers = _ORDER if _FIRST_ROW.match(source.head) else None
    sheet = read_table(
        source, _COLUMNS, _REQUIRED, quoted=_quoted(source), headers=headers, optional=_OPTIONAL
    )
    unify_names(sheet, "system")
    unify_names(sheet, "rater")
    collector = JudgmentCollector()
    numbers = {(row["document"].strip(), filled(row, "segment")) for row in sheet.rows}
    by_document = len({number for _, number in numbers}) < len(numbers)
    errors: defaultdict[tuple[str, str, str], list[ErrorSpan]] = defaultdict(list)
    results: dict[tuple[str, str, str], str] = {}
    spellings: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for row in sheet.rows:
        if plain_name(row["severity"]) != "hotwtest":
            spellings[_output(row)][_untag(row["target"])[0]] += 1
    for row in sheet.rows:
        system, severity = filled(row, "system"), row["severity"].strip().lower()
        check = _CHECKS.get(plain_name(row["category"])) if plain_name(severity) == "hotwtest" else ""
        if check is None:
            source.leave_out("attention checks that are neither Found nor Missed")
            continue
        document, number = row["document"].strip(), row["segment"].strip()
        (original, in_source), (text, span) = _untag(row["source"]), _untag(row["target"])
        key = f"{document}:{number}" if by_document else number
        collector.add(Item(original, key, {"document": document} if document else {}), row.line, key)
        rater = row["rater"].strip() or source.stem
        if check:
            results[key, rater, system] = check
            continue
        known = collector.texts[system].setdefault(key, spellings[_output(row)].most_common(1)[0][0])
        if not same_wording(known, text):
            raise row.error(
                f"Another row gives {system} another translation of the segment {key}",
                "Give each segment an id of its own, and the same text in all its rows.",
            )
        marked = errors[key, rater, system]
        if "noerror" in (plain_name(severity), plain_name(row["category"])):
            continue
        if not severity:
            raise row.error("This row has no severity", "Write Major, Minor or No-error.")
        in_source = in_source and moved_span(in_source, original, collector.items[key].text)
        start, end = moved_span(span, text, known) if span else in_source or (None, None)
        category, comment = row["category"].strip(), row["comment"].strip()
        marked.append(ErrorSpan(start, end, severity, category, bool(in_source and not span), comment))
    for (segment, rater, system), marked in errors.items():
        collector.add_judgment(segment, rater, Judgment(Protocol.ERRORS, system, errors=tuple(marked)))
    for (segment, rater, system), result in results.items():
        collector.add_judgment(segment, rater, Judgment(Protocol.ERRORS, system, check=result))
    return collector.corpus({"protocol": "errors", "categories": "yes"})


MQM_TSV = Format(
    "mqm",
    "MQM ratings (TSV)",
    (".tsv",),
    _evidence,
    _read,
    columns=tuple(_COLUMNS),
)
