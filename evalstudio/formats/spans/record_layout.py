"""What holds for all the JSON records of a file, and is settled before they are read."""

from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate
from typing import Any, NamedTuple

from evalstudio.core.datasets import Role
from evalstudio.core.text.offset_units import TOKENS, TOKENS_INCLUSIVE
from evalstudio.formats.collector import UNNAMED, Author
from evalstudio.formats.files.columns import IGNORE, split_names
from evalstudio.formats.files.records import Record, as_text
from evalstudio.formats.files.source import Source
from evalstudio.formats.spans.record_batches import RecordBatch
from evalstudio.formats.spans.record_relations import (
    relation_entries,
    relation_field,
)
from evalstudio.formats.spans.record_values import (
    names_authors,
    offset_of,
    sentences_of,
)
from evalstudio.formats.spans.span_entry import SPAN_SHAPE, edges_of
from evalstudio.formats.spans.span_fields import (
    AnswerFields,
    is_by_sentence,
    parse_field,
    span_entries,
)


class Shifted(NamedTuple):
    """An entry whose offsets count within a sentence, with what to add to them."""

    shift: int
    entry: Any


class RecordLayout:
    """Which fields hold whose spans and relations, and how their offsets count.

    `records` walks them anew each time, so that they need not all be held.
    """

    def __init__(self, source: Source, records: Callable[[], Iterator[Record]], fields: AnswerFields) -> None:
        self._source, self._options, self._walk, self.fields = source, source.options, records, fields
        self._first_keys = set(next((record for _, record in self._records()), ()))
        self.text_field = source.options.columns.get("text") or self._quoted_field()
        """Empty if the field is to be found by its usual names."""
        self.fields_by_author = self._fields_to_read()
        self.relation_fields = self._relation_fields_to_read()
        self.model_field = next(
            (f for f in ("model", "system") if f in fields.names and names_authors(f, self._records())), ""
        )
        self.answering = [name for names in self.fields_by_author.values() for name in names]
        self.defined_unit, self._within_sentences = "", False
        self._find_unit()

    def spans(self, batch: RecordBatch, name: str, skipped: set[int]) -> list[list[Any] | None]:
        """Each record's entries in a field, some of which may be `Shifted`. None where it is left empty."""
        column = batch.column(name)
        lists = list(map(span_entries, column))
        for n, record in enumerate(batch.records) if self._within_sentences else ():
            if grouped := _by_sentence(record, name):
                lists[n] = [Shifted(first, entry) for first, _, entries in grouped for entry in entries]
        for n, entries in enumerate(lists):
            if entries is None and column[n] not in (None, "") and n not in skipped:
                shown = as_text(parse_field(column[n]))[:40]
                raise self._source.error(f"{shown!r} is not a list of spans", batch.lines[n], SPAN_SHAPE)
        return lists

    def relations(self, record: Mapping[str, Any], name: str) -> list[tuple[int, Any]]:
        """A field's relations, each with what to add to its offsets."""
        if self._within_sentences and (grouped := _by_sentence(record, name)):
            return [(first, entry) for first, _, entries in grouped for entry in entries]
        return [(0, entry) for entry in relation_entries(record[name])]

    def _records(self) -> Iterator[Record]:
        return (record for record in self._walk() if isinstance(record.value, dict))

    def _fields_to_read(self) -> dict[Author, list[str]]:
        """The answer fields of each author. A system's copy of the gold must not be scored as its own."""
        given, predicted = self.fields.given, self.fields.predicted
        if not (given and predicted):
            return {UNNAMED: given or predicted}
        if self._options.role is None:
            return {("", Role.GOLD): given, ("", Role.SYSTEM): predicted}
        return {UNNAMED: predicted if self._options.role is Role.SYSTEM else given}

    def _relation_fields_to_read(self) -> dict[Author, str]:
        """The field that has each author's relations, or none. Those beside tags are not read."""
        names, ignored = self.fields.names, split_names(self._options.columns.get(IGNORE, ""))
        given, predicted = (relation_field((n for n in names if n not in ignored), p) for p in (False, True))
        # A system may predict relations between the gold's own entities.
        predicts = predicted and self._options.role is Role.SYSTEM
        return {
            author: predicted if predicts or fields[0] in self.fields.predicted else given
            for author, fields in self.fields_by_author.items()
            if fields and fields[0] not in self.fields.tags
        }

    def _quoted_field(self) -> str:
        """The field in which a span's quote lies at its offsets: in Label Studio it can have any name."""
        for _, record in () if "text" in self._first_keys else self._records():
            spans = (entry for name in self.fields.given for entry in span_entries(record.get(name)) or ())
            if span := next(
                (s for s in spans if isinstance(s, dict) and "labels" in s and s.get("text")), None
            ):
                place = slice(offset_of(span.get("start")), offset_of(span.get("end")))
                names = [n for n, v in record.items() if isinstance(v, str) and v[place] == span["text"]]
                return names[0] if len(names) == 1 else ""
        return ""

    def _find_unit(self) -> None:
        """Recognise the layouts of DyGIE, CrossRE and SpERT, which define how spans count tokens."""
        keys = self._first_keys
        if keys >= {"tokens", "entities", "relations"}:
            self.defined_unit = TOKENS
        elif "doc_key" in keys and keys & {"sentence", "sentences"}:
            self.defined_unit = TOKENS_INCLUSIVE
        for _, record in self._records() if "sentences" in keys else ():
            for first, end, entries in (
                each for name in self.answering for each in _by_sentence(record, name)
            ):
                for entry in entries:
                    start, last = (offset_of(edge) for edge in edges_of(entry))
                    self._within_sentences |= start is not None and start < first
                    if self._within_sentences or last == end:
                        self.defined_unit = ""


def _by_sentence(record: Mapping[str, Any], name: str) -> list[tuple[int, int, list[Any]]]:
    """Each sentence's range of tokens with its entries, where a field has a list for each sentence."""
    groups, sentences = record.get(name), sentences_of(record)
    if not (groups and is_by_sentence(groups) and len(groups) == len(sentences)):
        return []
    firsts = list(accumulate(map(len, sentences), initial=0))
    return [(firsts[n], firsts[n + 1], group) for n, group in enumerate(groups)]
