"""The items in JSON records with spans: their texts, ids, tokens and metadata."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, repeat
from typing import Any

from evalstudio.core.bulk import EMPTY_MAP
from evalstudio.core.items import Extent, Item, item_of_words
from evalstudio.formats.files.records import as_key, as_text
from evalstudio.formats.files.source import Source
from evalstudio.formats.labels.records import LABEL_KEYS, has_item_labels
from evalstudio.formats.spans.marked_texts import MarkedText
from evalstudio.formats.spans.plain_text import ID_NAMES, TEXT_NAMES
from evalstudio.formats.spans.record_batches import RecordBatch
from evalstudio.formats.spans.record_layout import RecordLayout
from evalstudio.formats.spans.record_values import (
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
_ID_TYPES = (str, int, float)
_NESTED = ("meta", "metadata")
NOT_METADATA = {"answer", "status", "note", "annotator", "annotation_id", "lead_time"}
NOT_METADATA |= {"created_at", "updated_at", "was_cancelled"}


class RecordItems:
    def __init__(self, source: Source, layout: RecordLayout) -> None:
        self._source, self._known, self._layout = source, source.options.items, layout
        self._tag_fields = [name for name in layout.answering if name in layout.fields.tags]
        self._used = {layout.model_field, *layout.answering, *layout.relation_fields.values(), *NOT_METADATA}

    def read(self, batch: RecordBatch) -> list[MarkedText]:
        """Each record's item, as yet without answers."""
        text_names = batch.first_filled(_spelt(batch, "text", self._layout.text_field), (str,))
        id_names = batch.first_filled(_spelt(batch, "id", self._source.options.columns.get("id")), _ID_TYPES)
        texts = [record[name] if name else "" for record, name in zip(batch.records, text_names, strict=True)]
        keys = [
            as_key(each[name]) if name else "" for each, name in zip(batch.records, id_names, strict=True)
        ]
        metas = self._metas(batch, text_names, id_names)
        items = list(map(self._item, texts, keys, metas))
        of_words = batch.filled(*self._tag_fields) | {n for n, name in enumerate(text_names) if not name}
        for n in of_words:
            sentences = sentences_of(batch.records[n]) or [texts[n].split()]
            firsts = list(accumulate(map(len, filter(None, sentences)), initial=0))[:-1]
            words = [word or "_" for words in sentences for word in words]
            items[n] = item_of_words(words, keys[n], metas[n], firsts)
        for n in batch.filled("tokens", "words") - of_words:
            record = batch.records[n]
            tokens = given_tokens(texts[n], record.get("tokens", record.get("words")), record.get("sents"))
            items[n] = self._item(texts[n], keys[n], metas[n], *tokens)
        rows = zip(items, batch.lines, text_names, strict=True)
        return [MarkedText(item, line, {}, {}, None, not name) for item, line, name in rows]

    def _item(
        self,
        text: str,
        key: str,
        meta: Mapping[str, str],
        tokens: Sequence[Extent] = (),
        firsts: tuple[int, ...] = (),
    ) -> Item:
        """Each system's file repeats the gold's items, which need not be held again."""
        if (known := self._known.get(key)) and known.text == text:
            if (known.meta, known.tokens, known.sentences, known.parts) == (meta, tokens, firsts, ()):
                return known
            text = known.text
        return Item(text, key, meta, tokens, firsts)

    def _metas(self, batch: RecordBatch, *read: list[str | None]) -> list[Mapping[str, str]]:
        """`read` has the fields that gave the texts, and those that gave the ids."""
        others = {name for name in batch.names if not (name in self._used or name.startswith("_"))}
        others -= {names[0] for names in read if len(set(names)) == 1}
        if not batch.has(*others, *_NESTED):
            return [EMPTY_MAP] * len(batch)
        return list(map(self._meta, batch.records, repeat(others), *read))

    def _meta(self, record: Mapping[str, Any], others: set[str], *read: str | None) -> Mapping[str, str]:
        meta = {}
        for name, value in record.items():
            if name in _NESTED and isinstance(value, dict):
                meta.update({inner: as_text(element) for inner, element in value.items()})
            elif name in read or name not in others:
                continue
            elif name in ("relations", "Comments", "comments") and isinstance(value, list):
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


def _spelt(batch: RecordBatch, key: str, chosen: str | None) -> list[str]:
    """The fields that may hold the text or the id, in capitals or not, the likeliest first."""
    wanted = [chosen] if chosen else ITEM_NAMES[key]
    return [name for usual in wanted for name in reversed(batch.names) if name.lower() == usual.lower()]
