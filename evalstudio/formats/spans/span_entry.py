"""One entry of a JSON record's list of spans, in any of the forms that tools give it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from sys import intern
from typing import Any

from evalstudio.annotations.spans import Span
from evalstudio.core.items import Extent
from evalstudio.formats.collector import Author
from evalstudio.formats.files.records import as_text
from evalstudio.formats.files.source import Source
from evalstudio.formats.spans.links import link_field, links_in_record
from evalstudio.formats.spans.marked_texts import MarkedText, MarkedTexts, span_over
from evalstudio.formats.spans.offset_detection import RawSpan
from evalstudio.formats.spans.record_values import first_of, label_names, offset_of, span_object
from evalstudio.formats.spans.span_fields import ENDS, LABELS, STARTS

SPAN_SHAPE = 'Write a span as [0, 4, "PER"] or {"start": 0, "end": 4, "label": "PER"}.'

_MOST_SHARED = 2**16
_shared: dict[tuple[int, int, str], Span] = {}


def _plain(start: int, end: int, label: str) -> Span:
    """Equal spans are one object with one id, in whichever text and file they recur."""
    if (span := _shared.get((start, end, label))) is None:
        if len(_shared) >= _MOST_SHARED:
            _shared.clear()
        span = _shared[start, end, intern(label)] = Span(start, end, intern(label.strip()))
    return span


def plain_spans(entries: Iterable[Any]) -> list[Any]:
    """The span of each entry that is only a start, an end and a label. For the others, None."""
    spans = []
    for entry in entries:
        start = end = label = span = None
        if type(entry) is list and len(entry) == 3:
            start, end, label = entry
        elif type(entry) is dict and (keys := _plain_keys(tuple(entry))):
            start, end, label = map(entry.get, keys)
        if type(start) is type(end) is int and type(label) is str and 0 <= start <= end < 2**53:
            span = _shared.get((start, end, label)) or _plain(start, end, label)
        spans.append(span)
    return spans


@lru_cache
def _plain_keys(names: tuple[str, ...]) -> list[str]:
    """Those of an object's start, end and label, if it has no others but an id."""
    found = [[name for name in names if name in usual] for usual in (STARTS, ENDS, LABELS)]
    is_plain = all(found) and len({*names, "id"}) == 4
    return [name for (name,) in found] if is_plain else []


def entry_spans(
    texts: MarkedTexts, text: MarkedText, author: Author, entry: Any, shift: int
) -> tuple[Sequence[Span], RawSpan | None]:
    """One for each of an entry's labels, and the entry as given if it says more. `shift` is added to offsets.

    Spans that something will refer to need ids of their own first.
    """
    spans, raw = _described_spans(texts, text, author, entry, shift, text.line)
    plain = (_plain(span.start, span.end, span.label) for span in spans)
    says_more = raw.quote is not None or len(raw.pieces) > 1 or len(spans) > 1
    spans = [shared if shared == span else span for shared, span in zip(plain, spans, strict=True)]
    return spans, raw if says_more else None


def _described_spans(
    texts: MarkedTexts, text: MarkedText, author: Author, entry: Any, shift: int, line: int
) -> tuple[list[Span], RawSpan]:
    extent = partial(_extent, texts.source, line)
    if not isinstance(entry, list | dict):
        raise texts.source.error(f"{as_text(entry)[:40]!r} is not a span", line, SPAN_SHAPE)
    entry = span_object(entry, text.item.text)
    if "index" in entry and as_text(entry.get("entity")).startswith(("B-", "I-")):
        remedy = 'Join them into entities: in a transformers pipeline, set aggregation_strategy="simple".'
        raise texts.source.error("The spans are single tokens with their tags", line, remedy)
    (start, end), tokens, quote = edges_of(entry), text.item.tokens, entry.get("text")
    if "token_start" in entry and (start is None or (text.in_tokens and tokens)):
        first, last = extent([entry["token_start"], entry.get("token_end")])
        if last >= len(tokens):
            raise texts.source.error(f"There is no token {last}", line, "Count tokens from 0.")
        start, end, text.in_tokens = tokens[first][0], tokens[last][1], False
        quote = quote or text.item.text[start:end]
    fragments = entry.get("fragments")
    pieces = tuple(map(extent, fragments if isinstance(fragments, list) and fragments else [[start, end]]))
    if shift:
        pieces = tuple((start + shift, end + shift) for start, end in pieces)
    quoted = isinstance(quote, str) and (quote or start == end)
    raw = RawSpan(pieces, quote if quoted else None, line)
    given = entry.get("attributes")
    spans = [span_over(pieces, label) for label in label_names(first_of(entry, LABELS)) or [""]]
    if isinstance(given, dict):
        lists = {name: value if isinstance(value, list) else [value] for name, value in given.items()}
        attributes = tuple(sorted({(name, as_text(v)) for name, values in lists.items() for v in values}))
        spans = [replace(span, attributes=attributes) for span in spans]
    if links := links_in_record(entry, spans[0].attributes):
        texts.declared |= {name: link_field(name) for name in links}
        spans = [replace(s, attributes=tuple(sorted({*s.attributes, *links.items()}))) for s in spans]
    if (probability := texts.probability(author, entry)) is not None:
        spans = [replace(span, probability=probability) for span in spans]
    if entry.keys().isdisjoint(("note", "unsure", "malformed", "origin")):
        return spans, raw
    unsure, malformed = entry.get("unsure") is True, entry.get("malformed") is True
    note, origin = as_text(entry.get("note")), as_text(entry.get("origin"))
    return [replace(s, note=note, origin=origin, unsure=unsure, malformed=malformed) for s in spans], raw


def _extent(source: Source, line: int, pair: Any) -> Extent:
    offsets = [offset_of(value) for value in pair] if isinstance(pair, list) else []
    if len(offsets) != 2 or offsets[0] is None or offsets[1] is None or offsets[0] > offsets[1]:
        raise source.error(f"{as_text(pair)[:40]} is not a start and an end", line, SPAN_SHAPE)
    return offsets[0], offsets[1]


def edges_of(entry: Any) -> tuple[Any, Any]:
    if isinstance(entry, dict):
        return first_of(entry, STARTS), first_of(entry, ENDS)
    return (entry[0], entry[1]) if len(entry) > 1 else (None, None)
