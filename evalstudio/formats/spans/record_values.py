"""Fields, offsets, labels and tokens, as JSON records give them."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from evalstudio.core.items import Extent
from evalstudio.formats.files.records import Record, as_text
from evalstudio.formats.spans.plain_text import ID_NAMES, TEXT_NAMES
from evalstudio.formats.spans.span_fields import ENDS, LABELS, SEGMENTS, STARTS, are_strings


def offset_of(value: Any) -> int | None:
    """A JSON value as an offset, whether a number or a string of digits; otherwise None."""
    if isinstance(value, str) and value.isdecimal() and len(value) < 16:
        return int(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 2**53:
        return None
    return int(value) if value == int(value) else None


def first_of(entry: Mapping[str, Any], names: tuple[str, ...]) -> Any:
    for name in names:
        if name in entry:
            return entry[name]
    return None


def label_names(value: Any) -> list[str]:
    """One label or several. A path through a taxonomy is one, written `Place/City`."""
    if isinstance(value, str):
        return [value.strip()] if value.strip() else []
    labels = value if isinstance(value, list) else [value]
    names = ("/".join(map(as_text, label)) if isinstance(label, list) else as_text(label) for label in labels)
    return list(dict.fromkeys(filter(None, map(str.strip, names))))


def span_object(entry: list[Any] | dict[str, Any], text: str) -> dict[str, Any]:
    """A span as a dict. Quoted words that could be mistaken for its label are put under `text`."""
    if isinstance(entry, list):
        has_quote = len(entry) > 3 and are_strings(entry[2:4]) and entry[2] in text and entry[3] not in text
        return dict(zip(("start", "end", *["text"] * has_quote, "label"), entry, strict=False))
    words = entry.get("entity")
    if isinstance(words, str) and "text" not in entry and len(entry.keys() & LABELS) > 1 and words in text:
        start, end = offset_of(first_of(entry, STARTS)), offset_of(first_of(entry, ENDS))
        if start is not None and end is not None and end - start in (len(words), len(words) - 1):
            return {**entry, "text": words}
    return entry


def sentences_of(record: Mapping[str, Any]) -> list[list[str]]:
    """The record's tokens, where it lists them for itself or for each of its sentences."""
    for name in SEGMENTS:
        if (value := record.get(name)) and isinstance(value, list):
            if all(map(are_strings, value)):
                return value
            if are_strings(value) and name not in ("sents", "sentences"):
                return [value]
    return []


def given_tokens(text: str, tokens: Any, sentences: Any) -> tuple[tuple[Extent, ...], tuple[int, ...]]:
    """The record's tokens and sentences, or none unless all of them fit its text."""
    extents: list[Extent] = []
    reached = 0
    for token in tokens if isinstance(tokens, list) else ():
        entry = token if isinstance(token, dict) else {"text": token}
        word, start, end = entry.get("text"), offset_of(entry.get("start")), offset_of(entry.get("end"))
        if isinstance(word, str) and (start is None or text[start:end] != word):
            start = text.find(word, reached)
            end = start + len(word)
        if start is None or end is None or not reached <= start <= end <= len(text):
            return (), ()
        extents.append((start, reached := end))
    firsts = (
        {offset_of(s.get("start")) for s in sentences if isinstance(s, dict)}
        if isinstance(sentences, list)
        else set()
    )
    return tuple(extents), tuple(index for index, (start, _) in enumerate(extents) if start in firsts)


def record_objects(records: Iterable[Record]) -> Iterator[Record]:
    """The records, with spaCy's pairs of text and entities as objects."""
    rest = iter(records)
    first = list(islice(rest, 3))
    if len(first) == 2 and isinstance(first[0].value, str):
        first = [Record(first[0].line, [record.value for record in first])]
    for record in chain(first, rest):
        line, value = record
        if isinstance(value, dict) and len(value) == 2 and value.keys() == {"classes", "annotations"}:
            pairs = value["annotations"] if isinstance(value["annotations"], list) else []
            yield from record_objects([Record(line, pair) for pair in pairs if pair])
        elif isinstance(value, list) and len(value) == 2 and isinstance(value[1], dict):
            yield Record(line, {**value[1], "text": value[0]})
        else:
            yield record


def names_authors(field: str, records: Iterable[Record]) -> bool:
    """Whether a field says whose answer a record is. Unless texts recur, it is mere metadata."""
    models: dict[tuple[str, str], str] = {}
    for _, record in records:
        if isinstance(model := record.get(field), str):
            same = (as_text(first_of(record, ID_NAMES)), as_text(first_of(record, TEXT_NAMES)))
            if models.setdefault(same, model) != model:
                return True
    return False
