"""Datasets of labels as Prodigy, spaCy and Label Studio write them, and our own JSON Lines."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from evalstudio.annotations.answers import NO_ANSWER, Answer, Status
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.field_edits import value_origins
from evalstudio.annotations.field_values import FIELD_VALUES
from evalstudio.core.datasets import Subject
from evalstudio.core.flags import flag
from evalstudio.core.items import Item
from evalstudio.formats.collector import CorpusCollector
from evalstudio.formats.files.json_writer import json_lines
from evalstudio.formats.files.records import as_key, as_text
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format, Written
from evalstudio.formats.labels.item_fields import FieldEvidence, item_values, with_item_fields
from evalstudio.formats.labels.records import LABEL_KEYS, fields_object, has_item_labels, record_values
from evalstudio.formats.spans.label_studio import LABEL_STUDIO
from evalstudio.formats.spans.marked_texts import annotator

_VERDICTS = {"accept": "yes", "reject": "no"}
_NOT_METADATA = (*LABEL_KEYS, "id", "text", "meta", "label", "answer", "status", "note", "config")


def _is_yes_or_no(record: Mapping[str, Any]) -> bool:
    """Prodigy's binary questions: whether one label applies."""
    is_answered = record.get("answer") in (*_VERDICTS, "ignore")
    return is_answered and isinstance(record.get("label"), str) and "accept" not in record


def _evidence(source: Source) -> Evidence:
    records = [record for _, record in source.head_records if isinstance(record, dict)]
    if not any(has_item_labels(record) or _is_yes_or_no(record) for record in records):
        return Evidence.NONE
    has_spans = any(record.get("spans") or record.get("entities") for record in records)
    return Evidence.PARTIAL if has_spans else Evidence.FORMAT


def _read(source: Source) -> Corpus:
    collector, evidence = CorpusCollector(), dict[str, FieldEvidence]()
    copies: Counter[object] = Counter()
    for line, record in source.records:
        if not isinstance(record, dict):
            raise source.error("This record is not a JSON object", line, 'Write {"text": "..."}.')
        if _is_yes_or_no(record) and record["answer"] in _VERDICTS and (label := record["label"].strip()):
            values = {label: [_VERDICTS[record["answer"]]]}
            evidence[label] = FieldEvidence()
        elif record.get("answer") in ("reject", "ignore"):
            source.leave_out("rejected or ignored answers")
            continue
        else:
            values = record_values(source, line, record, evidence)
        item = _item(source, line, record)
        author = annotator(as_text(record.get("_annotator_id") or record.get("_session_id")))
        # Prodigy has a record for each question and annotator. Elsewhere, a text that comes again is new.
        copies[item.key, item.text] += "answer" not in record
        key = collector.add(item, line, (item.key, item.text, copies[item.key, item.text]))
        if values or "fields" in record:
            earlier = collector.answers[author].get(key, NO_ANSWER).field_values
            kept = [value for value in earlier if value.field not in values]
            source.leave_out("earlier answers by the same author", len(kept) < len(earlier))
            status = next((status for status in Status if status == record.get("status")), Status.DONE)
            answer = Answer(status, note=as_text(record.get("note")))
            given = item_values(values, record.get("origins"))
            collector.answers[author][key] = FIELD_VALUES.put(answer, [*kept, *given])
    corpus = collector.corpus()
    if len(corpus.layers) == 1:
        only = corpus.layers[0]
        corpus = replace(corpus, layers=[replace(only, layer=replace(only.layer, name="", role=None))])
    return with_item_fields(source, corpus, evidence)


def _item(source: Source, line: int, record: Mapping[str, Any]) -> Item:
    field, key = source.options.columns.get("text", "text"), as_key(record.get("id"))
    if not isinstance(text := record.get(field, ""), str) or not (text or key):
        remedy = f'Give it a "text", or say which field holds it{flag("--column text=NAME")}.'
        raise source.error("This record has no text", line, remedy)
    meta = {name: value for name, value in record.items() if name not in (*_NOT_METADATA, field)}
    for name in ("spans", "entities"):
        source.leave_out("spans", len(spans) if isinstance(spans := meta.get(name), list) else 0)
    meta = {n: v for n, v in meta.items() if not n.startswith("_") and not isinstance(v, list | dict)}
    meta |= record["meta"] if isinstance(record.get("meta"), dict) else {}
    return Item(text, key, {name: cell for name, value in meta.items() if name and (cell := as_text(value))})


def _write(corpus: Corpus) -> Written:
    records = []
    for item, answer in zip(corpus.items, corpus.first_answers, strict=True):
        record: dict[str, object] = {"id": item.key, "text": item.text}
        if answer.status is not Status.NOT_STARTED:
            record["fields"] = fields_object(corpus, answer)
        optional = {"status": not answer.done and answer.status, "note": answer.note, "meta": dict(item.meta)}
        optional["origins"] = value_origins(answer)
        record |= {name: value for name, value in optional.items() if value}
        records.append(record)
    return Written(json_lines(records))


def _label_studio_evidence(source: Source) -> Evidence:
    assert LABEL_STUDIO.evidence
    of_entities = LABEL_STUDIO.evidence(source)
    is_for_items = of_entities is Evidence.FORMAT and '"start"' not in source.head
    return Evidence.TASK if is_for_items else min(of_entities, Evidence.FORMAT)


def _read_label_studio(source: Source) -> Corpus:
    assert LABEL_STUDIO.read
    corpus = LABEL_STUDIO.read(source)
    source.leave_out("spans", sum(len(answer.spans) for layer in corpus.layers for answer in layer.answers))

    def without_spans(answer: Answer) -> Answer:
        values = tuple(value for value in answer.field_values if value.subject is None)
        return answer if answer is NO_ANSWER else Answer(answer.status, field_values=values)

    layers = [replace(layer, answers=list(map(without_spans, layer.answers))) for layer in corpus.layers]
    evidence = {
        field.name: FieldEvidence(field.type) for field in corpus.fields if field.subject is Subject.ITEM
    }
    return with_item_fields(
        source, Corpus(corpus.items, layers, notes=corpus.notes, lines=corpus.lines), evidence
    )


LABEL_RECORDS = Format(
    "jsonl",
    "JSON Lines with choices (Prodigy, spaCy)",
    (".jsonl",),
    _evidence,
    _read,
    _write,
    columns=("text",),
    statuses=True,
    fields=True,
)
LABEL_STUDIO_CHOICES = replace(
    LABEL_STUDIO,
    evidence=_label_studio_evidence,
    read=_read_label_studio,
    write=None,
    columns=("text",),
    offsets=False,
)
