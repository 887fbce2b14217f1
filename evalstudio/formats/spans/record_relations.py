"""Relations in JSON records: as doccano, Prodigy, SpERT, DyGIE and CrossRE give them, and as we do."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.spans import Span
from evalstudio.formats.collector import Author
from evalstudio.formats.files.records import as_key, as_text
from evalstudio.formats.spans.marked_texts import MarkedText, MarkedTexts
from evalstudio.formats.spans.read_relations import RelationCollector, relation_label, relation_values
from evalstudio.formats.spans.record_values import first_of, offset_of
from evalstudio.formats.spans.span_fields import ENDS, LABELS, PREDICTED, STARTS, span_entries

_RELATION_NAMES = ("relations", "rels")
_LABELS = ("label_name", "type", "label", "relation", "relation_type")
_BY_ID, _BY_PRODIGY_SPAN, _BY_PRODIGY_TOKEN = (
    ("from_id", "to_id"),
    ("head_span", "child_span"),
    ("head", "child"),
)
_ARGUMENTS = (_BY_ID, _BY_PRODIGY_SPAN, ("head", "tail"), ("source", "target"), _BY_PRODIGY_TOKEN)
_CROSSRE_FLAGS = ("uncertain", "syntax ambiguity")


class ListedSpan(NamedTuple):
    """An entry of a record's list of spans, and what was read from it."""

    entry: Any
    shift: int
    """What was added to its offsets, where they count within a sentence."""
    author: Author
    spans: Sequence[Span]
    """One for each of its labels, or none if it was rejected."""


def relation_field(names: Iterable[str], predicted: bool) -> str:
    """Of a file's fields, the one with the gold's relations or with the `predicted` ones. Empty for none."""
    for name in names:
        is_named = any(usual in name.lower().split("_") for usual in _RELATION_NAMES)
        if (is_named and PREDICTED.fullmatch(name)) if predicted else name.lower() in _RELATION_NAMES:
            return name
    return ""


def relation_entries(value: Any) -> list[Any]:
    if isinstance(value, dict) and any(value.keys() >= set(keys) for keys in _ARGUMENTS):
        columns = [column if isinstance(column, list) else [column] for column in value.values()]
        # Hugging Face gives a list of objects as an object of lists.
        return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=False)]
    entries = span_entries(value)
    return entries if entries is not None else [value] * bool(value)


class RecordRelationReader:
    """Reads one record's relations, once its spans have been read."""

    def __init__(self, texts: MarkedTexts, text: MarkedText, line: int, listed: Sequence[ListedSpan]) -> None:
        self._texts, self._text, self._line, self._listed = texts, text, line, listed
        self._by_id: dict[str, ListedSpan] = {}
        self._by_edges: dict[tuple[int | None, int | None], list[ListedSpan]] = {}
        for span in listed:
            if isinstance(span.entry, dict) and "id" in span.entry:
                self._by_id.setdefault(as_key(span.entry["id"]), span)
            self._by_edges.setdefault(_edges(span.entry, span.shift), []).append(span)

    def read(self, entries: Iterable[tuple[int, Any]]) -> None:
        """Each entry comes with what to add to its offsets. Its relation joins its spans' author's answer."""
        collectors: dict[Author, RelationCollector] = {}
        kept: dict[Author, dict[Span, Span]] = {}
        for shift, given in entries:
            entry = _as_object(given)
            if not (arguments := self._arguments(entry, shift)):
                continue
            source, target = arguments
            if source.author != target.author:
                self._texts.leave_out("relations between two annotators' spans")
                continue
            answer = self._text.answers[source.author]
            if source.author not in collectors:
                collectors[source.author] = RelationCollector(answer)
                kept[source.author] = {span: span for span in reversed(answer.spans)}
            label = as_text(first_of(entry, _LABELS)).strip()
            if entry.get("directed") is False:
                described = relation_label(label, directed=False)
                self._texts.relation_labels[described.name] = described
            attributes = entry["attributes"].items() if isinstance(entry.get("attributes"), dict) else ()
            values = [(n, as_text(v)) for n, vs in attributes for v in (vs if isinstance(vs, list) else [vs])]
            # Where Prodigy has several records for a text, the answer keeps the first copy of a span.
            first, second = (kept[source.author][each.spans[0]] for each in arguments)
            collectors[source.author].add(first, second, label, as_text(entry.get("note")), values)
        for author, collector in collectors.items():
            self._text.answers[author] = collector.added_to(self._text.answers[author])

    def _arguments(self, entry: Mapping[str, Any], shift: int) -> tuple[ListedSpan, ListedSpan] | None:
        keys = next((keys for keys in _ARGUMENTS if entry.keys() >= set(keys)), None)
        if keys is None or not all(self._is_reference(entry[key], keys) for key in keys):
            self._texts.leave_out("relations that give neither offsets nor ids")
            return None
        source, target = (self._argument(entry[key], keys, shift) for key in keys)
        if source and target:
            if source.spans and target.spans and entry.get("answer") not in ("reject", "ignore"):
                return source, target
            self._texts.leave_out("rejected or ignored answers")
        elif keys in (_BY_PRODIGY_SPAN, _BY_PRODIGY_TOKEN):
            self._texts.leave_out("relations of tokens that are not marked as spans")
        else:
            missing = as_text(entry[keys[1] if source else keys[0]])[:60]
            cause = f"A relation's argument, {missing}, is not among the record's spans"
            raise self._texts.source.error(cause, self._line, "Add the span, or remove the relation.")
        return None

    def _is_reference(self, value: Any, keys: tuple[str, str]) -> bool:
        if isinstance(value, dict):
            return "id" in value or None not in _edges(value, 0)
        if isinstance(value, list):
            return None not in _edges(value, 0)
        return keys == _BY_ID or bool(self._by_id) or offset_of(value) is not None

    def _argument(self, value: Any, keys: tuple[str, str], shift: int) -> ListedSpan | None:
        if isinstance(value, list | dict):
            if isinstance(value, dict) and as_key(value.get("id")) in self._by_id:
                return self._by_id[as_key(value.get("id"))]
            candidates = self._by_edges.get(_edges(value, shift), [])
            label = first_of(value, LABELS) if isinstance(value, dict) else None
            labelled = (each for each in candidates if any(span.label == label for span in each.spans))
            return next(labelled, candidates[0] if candidates else None)
        number = offset_of(value)
        if keys == _BY_PRODIGY_TOKEN:
            tokens = self._text.item.tokens
            start, end = tokens[number] if number is not None and number < len(tokens) else (-1, -1)
            around = (each for each in self._listed for s in each.spans if s.start <= start < end <= s.end)
            return next(around, None)
        if keys == _BY_ID or self._by_id:
            return self._by_id.get(as_key(value))
        return self._listed[number] if number is not None and number < len(self._listed) else None


def _edges(entry: Any, shift: int) -> tuple[int | None, int | None]:
    given = (first_of(entry, STARTS), first_of(entry, ENDS)) if isinstance(entry, dict) else entry[:2]
    start, end = (offset_of(edge) for edge in [*given, None, None][:2])
    return (None, None) if start is None or end is None else (start + shift, end + shift)


def _as_object(entry: Any) -> Mapping[str, Any]:
    """DyGIE's relation is a list: both arguments' edges, and a label. CrossRE's has three more elements."""
    match entry:
        case dict():
            return entry
        case [a, b, c, d, str(label), str(explanation), bool(), bool()]:
            flags = {name: "yes" for name, flag in zip(_CROSSRE_FLAGS, entry[6:], strict=True) if flag}
            return {"head": [a, b], "tail": [c, d], "type": label, "note": explanation, "attributes": flags}
        case [a, b, c, d, str(label), *_]:
            return {"head": [a, b], "tail": [c, d], "type": label}
    return {}


def relation_records(answer: Answer, undirected: frozenset[str]) -> list[dict[str, Any]]:
    """In doccano's shape. A span's id is its position in the answer."""
    numbers = {span.id: number for number, span in enumerate(answer.spans)}
    values, records = relation_values(answer), []
    for each in answer.relations:
        record: dict[str, Any] = {"from_id": numbers[each.source], "to_id": numbers[each.target]}
        record["type"] = each.label
        attributes: dict[str, list[str]] = {}
        for name, value in values[each.id]:
            attributes.setdefault(name, []).append(value)
        if each.label in undirected:
            record["directed"] = False
        if each.note:
            record["note"] = each.note
        if attributes:
            record["attributes"] = {
                name: given if given[1:] else given[0] for name, given in attributes.items()
            }
        records.append(record)
    records.sort(key=lambda record: (record["from_id"], record["to_id"], record["type"]))
    return [{"id": number, **record} for number, record in enumerate(records)]
