"""JSON Lines with spans, as doccano, Prodigy, spaCy and Hugging Face write them, and as we do."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError, Reply
from evalstudio.core.items import Item
from evalstudio.formats.collector import UNNAMED, Author
from evalstudio.formats.files.records import Record, as_text, opening
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.spans.marked_texts import MarkedText, MarkedTexts, annotator
from evalstudio.formats.spans.record_answers import REFUSED, RecordAnswers
from evalstudio.formats.spans.record_items import ITEM_NAMES, NOT_METADATA, RecordItems
from evalstudio.formats.spans.record_layout import RecordLayout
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
_AUTHORS = ("_annotator_id", "_session_id", "annotator")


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
        corpus = RecordReader(source, RecordLayout(source, records, fields)).read(survey.watching(records()))
        if survey.fields() == fields:
            return corpus
    source.left_out = left_out
    return RecordReader(source, RecordLayout(source, records, answer_fields(source, records()))).read(
        records()
    )


class RecordReader:
    """Reads JSON records into a corpus. `no_text` is raised if no field holds the texts."""

    def __init__(self, source: Source, layout: RecordLayout, no_text: InputError | None = None) -> None:
        self._source, self._layout, self._no_text_error = source, layout, no_text
        self._texts = MarkedTexts(source)
        self._texts.defined_unit = layout.defined_unit
        self._items, self._answers = RecordItems(source, layout), RecordAnswers(self._texts, layout)
        self._has_authors = any(name in layout.fields.names for name in (layout.model_field, *_AUTHORS))
        self._copies: dict[tuple[str, str], list[MarkedText]] = {}

    def read(self, records: Iterable[Record]) -> Corpus:
        texts, textless, first_textless = self._texts.texts, 0, None
        for line, record in records:
            if not self._add(record, line):
                textless, first_textless = textless + 1, first_textless or (line, record)
        # Records may all lack their text, if ids or a system's order match them to the dataset's items.
        if first_textless and not (
            textless == len(texts)
            and any(text.answers for text in texts)
            and (self._source.options.role is Role.SYSTEM or all(text.item.key for text in texts))
        ):
            raise self._no_text_error or self._no_text(*first_textless)
        self._answers.finish()
        return self._texts.corpus()

    def _add(self, record: dict[str, Any], line: int) -> bool:
        """Whether the record has a text, or needs none."""
        if record.get("answer") in REFUSED:
            self._source.leave_out("rejected or ignored answers")
            return True
        item, has_text = self._items.read(record)
        is_blank = has_text and not item.text.strip()
        if is_blank and not any(map(span_entries, map(record.get, self._layout.answering))):
            self._source.leave_out("records with an empty text")
            return True
        author = self._author(record) if self._has_authors else UNNAMED
        text = self._marked_text(item, line, author, "_input_hash" in record)
        text.in_tokens = not has_text
        if record.get("was_cancelled") in (True, "True", "true"):
            self._source.leave_out("skipped annotations")
        else:
            self._answers.add(text, author, record, line)
        return bool(item.text)

    def _author(self, record: Mapping[str, Any]) -> Author:
        if self._layout.model_field and (model := as_text(record.get(self._layout.model_field))):
            return model, Role.SYSTEM
        return annotator(
            as_text(record.get("_annotator_id") or record.get("_session_id") or record.get("annotator"))
        )

    def _marked_text(self, item: Item, line: int, author: Author, by_prodigy: bool) -> MarkedText:
        """The text to add to. One may have a record for each author, or in Prodigy for each span."""
        if author == UNNAMED and not by_prodigy:
            return self._texts.add(item, line)
        copies = self._copies.setdefault((item.key, item.text), [])
        if free := next((text for text in copies if by_prodigy or author not in text.answers), None):
            return free
        copies.append(self._texts.add(item, line))
        return copies[-1]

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
