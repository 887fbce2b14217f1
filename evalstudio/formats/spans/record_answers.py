"""The answers in JSON records: spans or tags, labels and relations, each under its author."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from evalstudio.annotations.answers import Answer
from evalstudio.core.datasets import Role
from evalstudio.formats.collector import UNNAMED, Author
from evalstudio.formats.files.records import as_text
from evalstudio.formats.labels.item_fields import item_values
from evalstudio.formats.labels.records import LABEL_KEYS, has_item_labels, record_values
from evalstudio.formats.spans.marked_texts import MarkedText, MarkedTexts, annotator
from evalstudio.formats.spans.record_batches import RecordBatch
from evalstudio.formats.spans.record_layout import RecordLayout
from evalstudio.formats.spans.record_relations import (
    RecordRelationReader,
)
from evalstudio.formats.spans.record_spans import Listed, RecordSpans
from evalstudio.formats.spans.span_fields import (
    are_strings,
    parse_field,
)
from evalstudio.formats.spans.tags import TagScheme, invalid_tags, not_a_tag

_AUTHORS = ("_annotator_id", "_session_id", "annotator")


class RecordAnswers:
    """Adds records' texts to the file's, with their answers. Call `finish` after the last."""

    def __init__(self, texts: MarkedTexts, layout: RecordLayout) -> None:
        self._texts, self._source, self._layout = texts, texts.source, layout
        self._spans = RecordSpans(texts, layout)
        self._copies: dict[tuple[str, str], list[MarkedText]] = {}
        self._tagged: list[tuple[MarkedText, Author, list[str]]] = []

    def add(self, batch: RecordBatch, own: Sequence[MarkedText]) -> None:
        """Each record's `own` text takes its spans, and then joins any earlier one that is the same."""
        layout, named = self._layout, self._authors(batch)
        if skipped := batch.having("was_cancelled", (True, "True", "true")):
            self._source.leave_out("skipped annotations", len(skipped))
        authors = {
            side: named if side is UNNAMED else [side] * len(batch) for side in layout.fields_by_author
        }
        listed, labelled = {}, []
        for side, names in layout.fields_by_author.items():
            if not (names and names[0] in layout.fields.tags):
                listed[side] = self._spans.read(batch, names, own, authors[side], skipped)
                places = self._labelled(batch, listed[side], skipped)
                labelled += [(n, authors[side][n]) for n in places if authors[side][n] in own[n].answers]
        texts = list(map(self._joined, own, named, batch.records))
        for n, author in labelled:
            self._add_labels(texts[n], author, batch.records[n], batch.lines[n])
        for side, names in layout.fields_by_author.items():
            field = layout.relation_fields.get(side, "") if side in listed else names[0]
            for n in sorted(batch.filled(field) - skipped):
                record, line = batch.records[n], batch.lines[n]
                if side in listed:
                    reader = RecordRelationReader(self._texts, texts[n], line, listed[side][n] or [])
                    reader.read(layout.relations(record, field))
                else:
                    self._add_tags(texts[n], authors[side][n], parse_field(record[field]), line)

    def finish(self) -> None:
        """Tags become spans only now, since it takes all of them to know their scheme."""
        if self._spans.repeat_lines:
            line = min(self._spans.repeat_lines)
            self._texts.notes.append(f"A span is given twice (first on line {line}). Both copies were kept.")
        every_tag = {tag for _, _, tags in self._tagged for tag in tags}
        scheme, odd = TagScheme(every_tag), invalid_tags(every_tag)
        for text, author, tags in self._tagged:
            if invalid := odd.intersection(tags):
                raise not_a_tag(self._source, min(invalid), text.line)
            text.answers[author] = Answer(spans=scheme.spans(tags, text.item.tokens))

    def _authors(self, batch: RecordBatch) -> list[Author]:
        """Whom each record names, or `UNNAMED`."""
        authors, field = [UNNAMED] * len(batch), self._layout.model_field
        if batch.has(*_AUTHORS):
            names = zip(*map(batch.column, _AUTHORS), strict=True)
            authors = [annotator(as_text(first or second or third)) for first, second, third in names]
        for n, model in enumerate(batch.text_column(field) if field else ()):
            if model:
                authors[n] = model, Role.SYSTEM
        return authors

    def _labelled(self, batch: RecordBatch, listed: Sequence[Listed], skipped: set[int]) -> list[int]:
        """The places of the answers that have labels for their whole text."""
        candidates = range(len(batch)) if batch.has(*LABEL_KEYS) else ()
        places = [n for n in candidates if n not in skipped and has_item_labels(batch.records[n])]
        if unanswered := sum(listed[n] is None for n in places):
            self._source.leave_out("labels of texts that have no list of spans", unanswered)
        return [n for n in places if listed[n] is not None]

    def _joined(self, text: MarkedText, author: Author, record: Mapping[str, Any]) -> MarkedText:
        """As the file has it. A text may have a record for each author, or in Prodigy for each span."""
        by_prodigy = "_input_hash" in record
        if author is not UNNAMED or by_prodigy:
            copies = self._copies.setdefault((text.item.key, text.item.text), [])
            if free := next((copy for copy in copies if by_prodigy or author not in copy.answers), None):
                free.absorb(text)
                return free
            copies.append(text)
        return self._texts.append(text)

    def _add_labels(self, text: MarkedText, author: Author, record: Mapping[str, Any], line: int) -> None:
        by_field = record_values(self._source, line, record, self._texts.item_fields)
        kept = (value for value in text.answers[author].field_values if value.subject)
        values = (*item_values(by_field, record.get("origins")), *kept)
        text.answers[author] = replace(text.answers[author], field_values=values)

    def _add_tags(self, text: MarkedText, author: Author, tags: Any, line: int) -> None:
        if not tags:
            return
        if not are_strings(tags) or all(map(str.isdecimal, tags)):
            remedy = (
                "Replace each number with its tag, such as B-PER. "
                "For a dataset from Hugging Face, import its Parquet file, which names them."
            )
            raise self._source.error("The tags are numbers, and the file does not name them", line, remedy)
        if len(tags) != len(text.item.tokens):
            cause = f"There are {len(text.item.tokens)} tokens but {len(tags)} tags"
            raise self._source.error(cause, line, 'List the words under "tokens", with a tag for each.')
        self._tagged.append((text, author, tags))
