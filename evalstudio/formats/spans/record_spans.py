"""The spans in JSON records, with the status and the note that go with them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, count
from typing import Any

from evalstudio.annotations.answers import Answer, Status, assembled
from evalstudio.annotations.kind import new_id
from evalstudio.annotations.spans import Span, ordered
from evalstudio.core.bulk import quick_replace
from evalstudio.formats.collector import Author
from evalstudio.formats.files.records import as_text
from evalstudio.formats.spans.marked_texts import MarkedText, MarkedTexts, annotator
from evalstudio.formats.spans.offset_detection import RawSpan
from evalstudio.formats.spans.record_batches import RecordBatch
from evalstudio.formats.spans.record_layout import RecordLayout, Shifted
from evalstudio.formats.spans.record_relations import (
    ListedSpan,
)
from evalstudio.formats.spans.span_entry import entry_spans, plain_spans

REFUSED = ("reject", "ignore")
"""Prodigy's `answer` for a record or a span that does not count."""
_STATUSES = {status.value: status for status in Status if status is not Status.DONE}

Listed = list[ListedSpan] | None
"""A record's entries, if relations may refer to them. None if the record is no answer at all."""


class RecordSpans:
    def __init__(self, texts: MarkedTexts, layout: RecordLayout) -> None:
        self._texts, self._layout = texts, layout
        self.repeat_lines: list[int] = []
        """Where a span is given twice."""

    def read(
        self,
        batch: RecordBatch,
        names: Sequence[str],
        texts: Sequence[MarkedText],
        authors: Sequence[Author],
        skipped: set[int],
    ) -> list[Listed]:
        """Give each record's text the answer in these fields, unless its place is among the `skipped`."""
        lists = self._entries(batch, names, skipped | batch.having("status", ("not started",)))
        plain = [tuple(plain_spans(entries)) if entries else () for entries in lists]
        statuses = list(map(_STATUSES.get, batch.text_column("status")))
        answers = assembled(
            len(batch), {"status": statuses, "spans": plain, "note": batch.text_column("note")}
        )
        has_relations = batch.filled(*self._layout.relation_fields.values())
        listed: list[Listed] = [None if entries is None else [] for entries in lists]
        self._texts.unchecked.update(authors)
        for n, (text, author, entries, answer) in enumerate(zip(texts, authors, lists, answers, strict=True)):
            if entries is None:
                continue
            is_referred_to = n in has_relations or "_input_hash" in batch.records[n]
            if is_referred_to or not all(answer.spans):
                listed[n] = self._read_entries(text, author, answer, entries, is_referred_to)
            else:
                self._put(text, author, answer)
        return listed

    def _entries(self, batch: RecordBatch, names: Sequence[str], skipped: set[int]) -> list[list[Any] | None]:
        """Each record's, from all these fields. None if the record is no answer at all."""
        lists: list[list[Any] | None] = [None] * len(batch)
        for name in names:
            pairs = zip(lists, self._layout.spans(batch, name, skipped), strict=True)
            lists = [more if some is None else some + (more or []) for some, more in pairs]
        # Prodigy and Label Studio leave out the field where an annotator saw nothing to mark.
        by_label_studio = compress(count(), batch.text_column("annotation_id") if names else ())
        for n in (*batch.having("answer", ("accept",)), *by_label_studio):
            lists[n] = lists[n] or []
        for n in skipped:
            lists[n] = None
        return lists

    def _read_entries(
        self, text: MarkedText, default: Author, answer: Answer, entries: list[Any], is_referred_to: bool
    ) -> list[ListedSpan]:
        """For a record that says more than its plain spans, which `answer` has, with None for the others."""
        by_author: defaultdict[Author, list[Span]] = defaultdict(list)
        raw_spans: defaultdict[Author, list[RawSpan]] = defaultdict(list)
        listed, read = [], MarkedText(text.item, text.line, in_tokens=text.in_tokens)
        for given, span in zip(entries, answer.spans, strict=True):
            (shift, entry), author = given if isinstance(given, Shifted) else (0, given), default
            if isinstance(entry, dict):
                if entry.get("answer") in REFUSED:
                    self._texts.leave_out("rejected or ignored answers")
                    listed.append(ListedSpan(entry, shift, default, ()))
                    continue
                author = annotator(user) if (user := as_text(entry.get("user"))) else default
            spans, raw = ([span], None) if span else entry_spans(self._texts, read, author, entry, shift)
            if is_referred_to:
                spans = [quick_replace(span, id=new_id()) for span in spans]
                listed.append(ListedSpan(entry, shift, author, spans))
            by_author[author] += spans
            raw_spans[author].append(raw or RawSpan(spans[0].pieces, None, text.line))
            if raw:
                read.raw_spans[author] = raw_spans[author]
        for author, own in (by_author or {default: []}).items():
            self._texts.unchecked.add(author)
            self._put(read, author, Answer(answer.status, spans=tuple(own), note=answer.note))
        text.absorb(read)
        return listed

    def _put(self, text: MarkedText, author: Author, answer: Answer) -> None:
        text.answers[author] = answer
        if ordered(answer.spans) is not answer.spans and _has_repeats(answer.spans):
            self.repeat_lines.append(text.line)


def _has_repeats(spans: Sequence[Span]) -> bool:
    may_repeat = len({span.start for span in spans}) < len(spans)
    return may_repeat and len({replace(span, probability=None) for span in spans}) < len(spans)
