"""JSON Lines with spans, as doccano, Prodigy, spaCy and Hugging Face write them, and as we do."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError, Reply
from evalstudio.formats.files.records import Record, opening
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.spans.marked_texts import MarkedTexts
from evalstudio.formats.spans.record_answers import RecordAnswers
from evalstudio.formats.spans.record_batches import RecordBatch, batches
from evalstudio.formats.spans.record_items import ITEM_NAMES, NOT_METADATA, RecordItems
from evalstudio.formats.spans.record_layout import RecordLayout
from evalstudio.formats.spans.record_spans import REFUSED
from evalstudio.formats.spans.record_values import (
    record_objects,
)
from evalstudio.formats.spans.span_fields import (
    SPAN_NAMES,
    TAG_NAMES,
    FieldSurvey,
    answer_fields,
    has_spans,
    parse_field,
    span_entries,
)
from evalstudio.formats.spans.span_records_writer import write_records

_FIRST_RECORDS = 1000


def evidence(source: Source) -> Evidence:
    kind = opening(source.head)
    if not (kind == "object" or (kind and source.head_records)):
        return Evidence.TABLE if source.suffix in (".json", ".jsonl") else Evidence.NONE
    records = (value for _, value in record_objects(source.head_records) if isinstance(value, dict))
    answered = any(
        (isinstance(value, list | dict) and name.lower() in (*SPAN_NAMES, *TAG_NAMES, "predictions"))
        or has_spans(value)
        or (name.lower() in TAG_NAMES and isinstance(parse_field(value), list))
        for record in records
        for name, value in record.items()
    )
    return Evidence.FITTING if answered else Evidence.PARTIAL


def read(source: Source) -> Corpus:
    """The first records nearly always tell which fields hold the answers. If not, it is read again."""

    def records() -> Iterator[Record]:
        return record_objects(source.each_record())

    survey, left_out = FieldSurvey(source), source.left_out.copy()
    with suppress(InputError):
        fields = answer_fields(source, islice(records(), _FIRST_RECORDS))
        reader = RecordReader(source, RecordLayout(source, records, fields))
        corpus = reader.read(survey.watching(batches(source, records())))
        if survey.fields() == fields:
            return corpus
    source.left_out = left_out
    layout = RecordLayout(source, records, answer_fields(source, records()))
    return RecordReader(source, layout).read(batches(source, records()))


class RecordReader:
    """Reads JSON records into a corpus. `no_text` is raised if no field holds the texts."""

    def __init__(self, source: Source, layout: RecordLayout, no_text: InputError | None = None) -> None:
        self._source, self._layout, self._no_text_error = source, layout, no_text
        self._texts = MarkedTexts(source)
        self._texts.defined_unit = layout.defined_unit
        self._items, self._answers = RecordItems(source, layout), RecordAnswers(self._texts, layout)
        self._textless: list[int] = []
        """The lines of the records that have no text."""
        self._first_textless: Mapping[str, Any] = {}

    def read(self, some: Iterable[RecordBatch]) -> Corpus:
        for batch in some:
            self._add(batch)
        texts = self._texts.texts
        # Records may all lack their text, if ids or a system's order match them to the dataset's items.
        if self._textless and not (
            len(self._textless) == len(texts)
            and any(text.answers for text in texts)
            and (self._source.options.role is Role.SYSTEM or all(text.item.key for text in texts))
        ):
            raise self._no_text_error or self._no_text(self._textless[0], self._first_textless)
        self._answers.finish()
        return self._texts.corpus()

    def _add(self, batch: RecordBatch) -> None:
        batch = self._leave_out(batch, batch.having("answer", REFUSED), "rejected or ignored answers")
        texts = self._items.read(batch)
        blank = {n for n, text in enumerate(texts) if not (text.in_tokens or text.item.text.strip())}
        for name in self._layout.answering:
            blank = {n for n in blank if not span_entries(batch.records[n].get(name))}
        batch = self._leave_out(batch, blank, "records with an empty text")
        texts = [text for n, text in enumerate(texts) if n not in blank]
        if textless := [n for n, text in enumerate(texts) if not text.item.text]:
            self._first_textless = self._first_textless if self._textless else batch.records[textless[0]]
            self._textless += [batch.lines[n] for n in textless]
        self._answers.add(batch, texts)

    def _leave_out(self, batch: RecordBatch, places: set[int], what: str) -> RecordBatch:
        if places:
            self._source.leave_out(what, len(places))
        return batch.without(places)

    def _no_text(self, line: int, record: Mapping[str, Any]) -> InputError:
        strings = {n: v for n, v in record.items() if isinstance(v, str) and v and n not in NOT_METADATA}
        if strings and not any(text.item.text for text in self._texts.texts):
            replies = [Reply(value[:40], "column", f"text={name}") for name, value in strings.items()]
            return self._source.ask(
                "This record has no text by a known name. Which field is it?", replies, line
            )
        return self._source.error("This record has no text", line, 'Give it a "text".')


SPAN_RECORDS = Format(
    "jsonl",
    "JSON Lines with spans (doccano, Prodigy, spaCy)",
    (".jsonl", ".json"),
    evidence,
    read,
    write_records,
    (*ITEM_NAMES, "spans", "tags"),
    offsets=True,
    statuses=True,
    fields=True,
    relations=True,
)
