"""Writing texts with their spans as JSON Lines."""

from collections import Counter
from itertools import groupby
from operator import itemgetter
from typing import Any

from evalstudio.annotations.answers import Status
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.field_edits import value_origins
from evalstudio.annotations.spans import Span
from evalstudio.annotations.team.record import credits_of
from evalstudio.formats.files.json_writer import json_lines
from evalstudio.formats.format import Written
from evalstudio.formats.labels.records import fields_object
from evalstudio.formats.spans.links import link_fields
from evalstudio.formats.spans.marked_texts import left_out_note
from evalstudio.formats.spans.record_relations import relation_records


def write_records(corpus: Corpus) -> Written:
    losses: Counter[str] = Counter()
    records, link = [], next(iter(link_fields(corpus.attributes)), "")
    for item, answer in zip(corpus.items, corpus.first_answers, strict=True):
        record: dict[str, Any] = {"id": item.key} if item.key else {}
        record["text"] = item.text
        if answer.status is not Status.NOT_STARTED:
            supporters = credits_of(answer)
            record["spans"] = [
                _span_record(span, item.text, supporters.get(span.id), link) for span in answer.spans
            ]
        if answer.relations and "spans" in record:
            record["spans"] = [{"id": number, **span} for number, span in enumerate(record["spans"])]
            record["relations"] = relation_records(answer, corpus.undirected)
        optional = {
            "fields": fields_object(corpus, answer),
            "origins": value_origins(answer),
            "status": not answer.done and answer.status.value,
            "note": answer.note,
            "meta": dict(item.meta),
            "tokens": [
                {"id": index, "start": start, "end": end, "text": item.text[start:end]}
                for index, (start, end) in enumerate(item.tokens)
            ],
            "sents": [
                {"start": item.tokens[first][0], "end": item.tokens[following - 1][1]}
                for first, following in zip(
                    item.sentences, [*item.sentences[1:], len(item.tokens)], strict=False
                )
            ],
        }
        record.update({name: value for name, value in optional.items() if value})
        losses["rejected spans"] += len(answer.rejected)
        records.append(record)
    return Written(json_lines(records), left_out_note(losses, "JSON Lines could not hold"))


def _span_record(span: Span, text: str, supporters: str | None, link: str) -> dict[str, Any]:
    grouped = {name: [value for _, value in pairs] for name, pairs in groupby(span.attributes, itemgetter(0))}
    optional = {
        "fragments": span.fragments,
        "attributes": {name: values if values[1:] else values[0] for name, values in grouped.items()},
        "kb_id": grouped.get(link, [""])[0],
        "note": span.note,
        "unsure": span.unsure,
        "malformed": span.malformed,
        "origin": span.origin,
        "supporters": supporters,
    }
    required = {"start": span.start, "end": span.end, "label": span.label, "text": span.text(text, " ")}
    score = {} if span.probability is None else {"score": span.probability}
    return required | {name: value for name, value in optional.items() if value} | score
