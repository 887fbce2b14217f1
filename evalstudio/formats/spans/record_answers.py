"""The answers in a JSON record: its spans or tags, relations, labels, status and note."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.kind import new_id
from evalstudio.annotations.spans import Span, ordered
from evalstudio.core.bulk import quick_replace
from evalstudio.formats.collector import UNNAMED, Author
from evalstudio.formats.files.records import as_text
from evalstudio.formats.labels.item_fields import item_values
from evalstudio.formats.labels.records import LABEL_KEYS, has_item_labels, record_values
from evalstudio.formats.spans.marked_texts import MarkedText, MarkedTexts, annotator
from evalstudio.formats.spans.offset_detection import RawSpan
from evalstudio.formats.spans.record_layout import RecordLayout, Shifted
from evalstudio.formats.spans.record_relations import (
    ListedSpan,
    RecordRelationReader,
)
from evalstudio.formats.spans.span_entry import entry_spans, plain_spans
from evalstudio.formats.spans.span_fields import (
    are_strings,
    parse_field,
)
from evalstudio.formats.spans.tags import TagScheme, invalid_tags, not_a_tag

_STATUSES = {status.value: status for status in Status}
_DONE = Status.DONE
REFUSED = ("reject", "ignore")
"""Prodigy's `answer` for a record or a span that does not count."""


class RecordAnswers:
    """Adds each record's answers to its text. Call `finish` after the last."""

    def __init__(self, texts: MarkedTexts, layout: RecordLayout) -> None:
        self._texts, self._source, self._layout = texts, texts.source, layout
        self._has_labels = any(name in layout.fields.names for name in LABEL_KEYS)
        self._relation_fields = [
            name for name in layout.relation_fields.values() if name in layout.fields.names
        ]
        self._tagged: list[tuple[MarkedText, Author, list[str]]] = []
        self._repeat_lines: list[int] = []

    def add(self, text: MarkedText, named: Author, record: dict[str, Any], line: int) -> None:
        """`named` is the author whom the record names, or `UNNAMED`."""
        layout = self._layout
        for side, names in layout.fields_by_author.items():
            author = named if side is UNNAMED else side
            if names and names[0] in layout.fields.tags:
                self._add_tags(text, author, parse_field(record.get(names[0])), line)
                continue
            listed = self._add_spans(text, author, record, names, line)
            if record.get(field := layout.relation_fields.get(side, "")):
                RecordRelationReader(self._texts, text, line, listed).read(layout.relations(record, field))

    def finish(self) -> None:
        """Tags become spans only now, since it takes all of them to know their scheme."""
        if self._repeat_lines:
            self._texts.notes.append(
                f"A span is given twice (first on line {self._repeat_lines[0]}). Both copies were kept."
            )
        every_tag = {tag for _, _, tags in self._tagged for tag in tags}
        scheme, odd = TagScheme(every_tag), invalid_tags(every_tag)
        for text, author, tags in self._tagged:
            if invalid := odd.intersection(tags):
                raise not_a_tag(self._source, min(invalid), text.line)
            text.answers[author] = Answer(spans=scheme.spans(tags, text.item.tokens))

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

    def _add_spans(
        self, text: MarkedText, default: Author, record: dict[str, Any], names: Sequence[str], line: int
    ) -> list[ListedSpan]:
        status = record.get("status")
        status = _STATUSES.get(status, _DONE) if isinstance(status, str) else _DONE
        has_labels = self._has_labels and has_item_labels(record)
        if status == "not started" or (entries := self._entries(record, names, line)) is None:
            self._source.leave_out("labels of texts that have no list of spans", has_labels)
            return []
        by_author, listed = self._read_entries(text, default, record, entries, line)
        note = as_text(record["note"]) if "note" in record else ""
        for author, own in by_author.items():
            spans = tuple(own)
            if ordered(spans) is not spans and _has_repeats(spans):
                self._repeat_lines.append(line)
            answer = Answer(status, spans=spans, note=note)
            if earlier := text.answers.get(author):
                new = [span for span in own if span not in earlier.spans]
                answer = replace(earlier, status=status, spans=(*earlier.spans, *new), note=note)
            if has_labels and author == default:
                by_field = record_values(self._source, line, record, self._texts.item_fields)
                kept = (value for value in answer.field_values if value.subject)
                answer = replace(answer, field_values=(*item_values(by_field, record.get("origins")), *kept))
            text.answers[author] = answer
            self._texts.unchecked.add(author)
        return listed

    def _entries(self, record: dict[str, Any], names: Sequence[str], line: int) -> list[Any] | None:
        """Those of all these fields. None if the record is no answer at all."""
        entries = None
        for name in names:
            if (value := record.get(name)) is not None and value != "":
                entries = (entries or []) + self._layout.spans(record, name, line)
        # Prodigy and Label Studio leave out the field where an annotator saw nothing to mark.
        if entries is None and (
            record.get("answer") == "accept" or (names and as_text(record.get("annotation_id")))
        ):
            return []
        return entries

    def _read_entries(
        self, text: MarkedText, default: Author, record: dict[str, Any], entries: list[Any], line: int
    ) -> tuple[Mapping[Author, list[Span]], list[ListedSpan]]:
        """Each author's spans, and the entries that relations can refer to."""
        is_referred_to = "_input_hash" in record or any(map(record.get, self._relation_fields))
        plain, keeps_raw = plain_spans(entries), is_referred_to or line != text.line
        if all(plain) and not (keeps_raw or text.raw_spans):
            return {default: plain}, []
        by_author: defaultdict[Author, list[Span]] = defaultdict(list)
        listed = []
        for given, span in zip(entries, plain, strict=True):
            (shift, entry), author = given if isinstance(given, Shifted) else (0, given), default
            if isinstance(entry, dict):
                if entry.get("answer") in REFUSED:
                    self._source.leave_out("rejected or ignored answers")
                    listed.append(ListedSpan(entry, shift, default, ()))
                    continue
                author = annotator(user) if (user := as_text(entry.get("user"))) else default
            spans, raw = (
                ([span], None) if span else entry_spans(self._texts, text, author, entry, shift, line)
            )
            if is_referred_to:
                spans = [quick_replace(span, id=new_id()) for span in spans]
                listed.append(ListedSpan(entry, shift, author, spans))
            if raw or keeps_raw or author in text.raw_spans:
                text.add_raw(author, raw or RawSpan(spans[0].pieces, None, line), by_author[author])
            by_author[author] += spans
        return by_author or {default: []}, listed


def _has_repeats(spans: Sequence[Span]) -> bool:
    may_repeat = len({span.start for span in spans}) < len(spans)
    return may_repeat and len({replace(span, probability=None) for span in spans}) < len(spans)
