"""The item in a JSON record with spans: its text, id, tokens and metadata."""

from collections.abc import Mapping
from itertools import accumulate
from typing import Any, NamedTuple

from evalstudio.core.bulk import EMPTY_MAP
from evalstudio.core.items import Item, item_of_words
from evalstudio.formats.files.records import as_key, as_text
from evalstudio.formats.files.source import Source
from evalstudio.formats.labels.records import LABEL_KEYS, has_item_labels
from evalstudio.formats.spans.plain_text import ID_NAMES, TEXT_NAMES
from evalstudio.formats.spans.record_layout import RecordLayout
from evalstudio.formats.spans.record_values import (
    first_filled,
    first_of,
    given_tokens,
    sentences_of,
)
from evalstudio.formats.spans.span_fields import (
    SEGMENTS,
    span_entries,
)

_DOCUMENT_IDS = ("doc_id", "document_id", "doc_key")
ITEM_NAMES = {
    "text": (*TEXT_NAMES, "data"),
    "id": (*(n for n in ID_NAMES if n not in _DOCUMENT_IDS), *_DOCUMENT_IDS),
}
_NESTED = ("meta", "metadata")
NOT_METADATA = {"answer", "status", "note", "annotator", "annotation_id", "lead_time"}
NOT_METADATA |= {"created_at", "updated_at", "was_cancelled"}


class _Shape(NamedTuple):
    """What the fields can be for, in all records that have the same ones."""

    texts: list[str]
    ids: list[str]
    tags: list[str]
    others: list[str]
    """Those that may hold metadata."""


class RecordItems:
    def __init__(self, source: Source, layout: RecordLayout) -> None:
        self._source, self._known, self._layout = source, source.options.items, layout
        self._shapes: dict[tuple[str, ...], _Shape] = {}

    def read(self, record: Mapping[str, Any]) -> tuple[Item, bool]:
        """The item, and whether the record gives its text rather than only tokens."""
        texts, ids, tags, others = self._shapes.get(names := tuple(record)) or self._shape(names)
        text_name, id_name = first_filled(record, texts, (str,)), first_filled(record, ids, (str, int, float))
        key, read = as_key(record[id_name]) if id_name else "", {text_name, id_name}
        meta = EMPTY_MAP if read.issuperset(others) else self._meta(record, others, read)
        if not text_name or (tags and any(map(record.get, tags))):
            sentences = sentences_of(record) or ([record[text_name].split()] if text_name else [])
            firsts = list(accumulate(map(len, filter(None, sentences)), initial=0))[:-1]
            words = [word or "_" for words in sentences for word in words]
            return item_of_words(words, key, meta, firsts), bool(text_name)
        text, given = record[text_name], record.get("tokens", record.get("words"))
        tokens, starts = given_tokens(text, given, record.get("sents")) if given else ((), ())
        # Each system's file repeats the gold's items, which need not be held again.
        if (known := self._known.get(key)) and known.text == text:
            if (known.meta, known.tokens, known.sentences, known.parts) == (meta, tokens, starts, ()):
                return known, True
            text = known.text
        return Item(text, key, meta, tokens, starts), True

    def _shape(self, names: tuple[str, ...]) -> _Shape:
        layout, spelt = self._layout, {name.lower(): name for name in names}
        texts, ids = (
            [spelt[name.lower()] for name in ([given] if given else ITEM_NAMES[key]) if name.lower() in spelt]
            for key, given in (("text", layout.text_field), ("id", self._source.options.columns.get("id")))
        )
        tags = [name for name in layout.answering if name in layout.fields.tags]
        used = {layout.model_field, *layout.answering, *layout.relation_fields.values(), *NOT_METADATA}
        others = [name for name in names if name in _NESTED or not (name in used or name.startswith("_"))]
        self._shapes[names] = _Shape(texts, ids, tags, others)
        return self._shapes[names]

    def _meta(self, record: Mapping[str, Any], names: list[str], read: set[str | None]) -> Mapping[str, str]:
        meta = {}
        for name in names:
            if name in _NESTED and isinstance(record[name], dict):
                meta.update({inner: as_text(element) for inner, element in record[name].items()})
            elif name in read or name in self._layout.answering:
                continue
            elif isinstance(value := record[name], list) and name in ("relations", "Comments", "comments"):
                self._source.leave_out(name.lower(), len(span_entries(value) or ()))
            elif name in LABEL_KEYS and has_item_labels(record):
                continue
            elif not isinstance(value, list | dict):
                meta[name] = as_text(value)
            elif name.lower() not in SEGMENTS and span_entries(value) != []:
                self._source.leave_out(f"values of the field {name!r}")
        if not meta:
            return EMPTY_MAP
        meta.setdefault("document", first_of(meta, _DOCUMENT_IDS))
        return {name: value for name, value in meta.items() if name and value}
