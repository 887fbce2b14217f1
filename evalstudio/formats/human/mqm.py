"""MQM ratings as Google publishes them: a row for each error, marked in its text by `<v>` tags."""

import re
from collections import defaultdict

from evalstudio.core.corpus import Corpus
from evalstudio.core.items import Item
from evalstudio.core.judgments import ErrorSpan, Judgment, Protocol
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import has_columns, read_table
from evalstudio.formats.format import Evidence, Format, ReadOptions
from evalstudio.formats.human.ledger import Ledger, filled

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
_TAG = re.compile("</?v>")


def _quoted(source: Source) -> bool:
    """Published files have no quoting, and many texts that open with a quotation mark."""
    return source.head.startswith('"')


def _evidence(source: Source) -> Evidence:
    fits = has_columns(source, _COLUMNS, _REQUIRED, quoted=_quoted(source))
    return Evidence.FORMAT if fits else Evidence.NONE


def _untag(marked: str) -> tuple[str, tuple[int, int] | None]:
    """The text, and the stretch from its first tag to its last. An unclosed tag runs to the end."""
    text = _TAG.sub("", marked)
    if "<v>" not in marked:
        return text, None
    start, end = marked.index("<v>"), marked.rfind("</v>")
    return text, (len(_TAG.sub("", marked[:start])), len(_TAG.sub("", marked[:end]) if end > start else text))


def _fit(span: tuple[int, int], text: str, known: str) -> tuple[int, int]:
    """Rows may space the same text differently; the span goes by the characters between the spaces."""
    if text == known:
        return span
    places = [place for place, character in enumerate(known) if not character.isspace()]
    before, through = (len("".join(text[:offset].split())) for offset in span)
    return (places[before], places[through - 1] + 1) if through > before else (0, 0)


def _read(source: Source, options: ReadOptions) -> Corpus:
    sheet = read_table(source, options, _COLUMNS, _REQUIRED, quoted=_quoted(source))
    ledger = Ledger()
    numbers = {(row["document"].strip(), filled(row, "segment")) for row in sheet.rows}
    by_document = len({number for _, number in numbers}) < len(numbers)
    errors: defaultdict[tuple[int, str, str], list[ErrorSpan]] = defaultdict(list)
    checks = 0
    for row in sheet.rows:
        system, severity = filled(row, "system"), row["severity"].strip().lower()
        if plain_name(severity) == "hotwtest":
            checks += 1
            continue
        document, number = row["document"].strip(), row["segment"].strip()
        (original, in_source), (text, span) = _untag(row["source"]), _untag(row["target"])
        key = f"{document}:{number}" if by_document else number
        segment = ledger.segment(key, Item(original, key, {"document": document} if document else {}), row)
        known = ledger.texts[system].setdefault(segment, text)
        if "".join(known.split()) != "".join(text.split()):
            raise row.error(
                f"An earlier row gives {system} another translation of the segment {key}",
                "Give each segment an id of its own, and the same text in all its rows.",
            )
        found = errors[segment, row["rater"].strip() or source.stem, system]
        if "noerror" in (plain_name(severity), plain_name(row["category"])):
            continue
        if not severity:
            raise row.error("This row has no severity", "Write Major, Minor or No-error.")
        start, end = _fit(span, text, known) if span else in_source or (None, None)
        category, comment = row["category"].strip(), row["comment"].strip()
        found.append(ErrorSpan(start, end, severity, category, bool(in_source and not span), comment))
    for (segment, rater, system), found in errors.items():
        ledger.add(segment, rater, Judgment(Protocol.ERRORS, system, errors=tuple(found)))
    if checks:
        ledger.notes.append(f"{checks:,} attention checks (HOTW-test) were left out.")
    return ledger.corpus({"protocol": "errors", "categories": "yes"})


MQM_TSV = Format(
    "mqm",
    "MQM ratings (TSV)",
    (".tsv",),
    _evidence,
    _read,
    columns=tuple(_COLUMNS),
)
