"""JSON Lines with spans, as doccano, Prodigy, spaCy and Hugging Face write them, and as we do."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeGuard

from evalstudio.core.answers import NO_ANSWER, Answer, Status
from evalstudio.core.corpus import Corpus
from evalstudio.core.datasets import Role
from evalstudio.core.items import Extent, Item
from evalstudio.core.spans import Span
from evalstudio.formats.files.records import Record, as_key, as_text, opening
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format, ReadOptions
from evalstudio.formats.spans.marked_texts import (
    UNNAMED,
    Author,
    MarkedText,
    MarkedTexts,
    annotator,
    span_over,
)
from evalstudio.formats.spans.offset_units import Mark
from evalstudio.formats.spans.plain_text import ID_NAMES, TEXT_NAMES
from evalstudio.formats.spans.span_records_writer import write_records
from evalstudio.formats.spans.tags import TagScheme, not_a_tag, odd_tags, sentence_item

_NAMES = {
    "text": (*TEXT_NAMES, "data"),
    "id": ID_NAMES,
    "spans": ("ents", "spans", "entities", "label", "labels", "annotations", "predictions", "ner"),
    "tags": ("ner_tags", "tags", "labels", "ner", "predictions"),
}
_STARTS = ("start", "start_offset", "start_char", "begin")
_ENDS = ("end", "end_offset", "end_char")
_LABELS = ("label", "entity_group", "type", "entity", "tag", "labels")
_NOT_METADATA = {
    "answer",
    "status",
    "note",
    "annotator",
    "annotation_id",
    "lead_time",
    "created_at",
    "updated_at",
}
_SHAPE = 'Write a span as [0, 4, "PER"] or {"start": 0, "end": 4, "label": "PER"}.'


def _objects(records: list[Record]) -> Iterator[Record]:
    """The records, with spaCy's pairs of text and entities as objects."""
    if len(records) == 2 and isinstance(records[0].value, str):
        records = [Record(records[0].line, [record.value for record in records])]
    for line, value in records:
        if isinstance(value, dict) and value.keys() == {"classes", "annotations"}:
            pairs = value["annotations"] if isinstance(value["annotations"], list) else []
            yield from _objects([Record(line, pair) for pair in pairs if pair])
        elif isinstance(value, list) and len(value) == 2 and isinstance(value[1], dict):
            yield Record(line, {**value[1], "text": value[0]})
        else:
            yield Record(line, value)


def evidence(source: Source) -> Evidence:
    kind = opening(source.head)
    if not (kind == "object" or (kind and source.head_records)):
        return Evidence.TABLE if source.suffix in (".json", ".jsonl") else Evidence.NONE
    records = (value for _, value in _objects(source.head_records) if isinstance(value, dict))
    names = {name.lower() for record in records for name in record if isinstance(record[name], list | dict)}
    return Evidence.FITTING if names & {*_NAMES["spans"], *_NAMES["tags"]} else Evidence.PARTIAL


def read(source: Source, options: ReadOptions) -> Corpus:
    return _Reader(source, options).read()


class _Reader:
    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.source, self.options = source, options
        self.texts = MarkedTexts(source, options)
        self._copies: dict[tuple[str, str], list[MarkedText]] = {}
        self._model_field = ""
        self._tagged: list[tuple[MarkedText, list[str]]] = []
        self._repeating: list[int] = []
        self._line = 0

    def read(self) -> Corpus:
        records = list(_objects(self.source.records))
        self._model_field = _model_field([value for _, value in records if isinstance(value, dict)])
        textless = []
        for self._line, value in records:
            if not isinstance(value, dict):
                raise self.source.error(
                    "This record is not a JSON object", self._line, 'Write {"text": "..."}.'
                )
            if not self._add(value):
                textless.append(self._line)
        # Answers alone will do for texts that the dataset has, if ids or a system's order say which.
        placed = self.options.role is Role.SYSTEM or all(text.item.key for text in self.texts.texts)
        answers_only = len(textless) == len(self.texts.texts) and any(
            text.answers for text in self.texts.texts
        )
        if textless and not (placed and answers_only):
            remedy = 'Give it a "text", or say which field holds the text (--column text=NAME).'
            raise self.source.error("This record has no text", textless[0], remedy)
        if self._repeating:
            self.texts.notes.append(
                f"A span is given twice (first on line {self._repeating[0]}). Both copies were kept."
            )
        every_tag = {tag for _, tags in self._tagged for tag in tags}
        scheme, odd = TagScheme(every_tag), odd_tags(every_tag)
        for text, tags in self._tagged:
            if slips := odd.intersection(tags):
                raise not_a_tag(self.source, min(slips), text.line)
            text.answers[UNNAMED] = Answer(spans=scheme.spans(tags, text.item.tokens))
        return self.texts.corpus()

    def _name(self, record: Mapping[str, Any], key: str, fits: Any) -> str | None:
        """The field that holds something: the first that fits and is filled, or else the first that fits."""
        wanted = [self.options.columns[key]] if self.options.columns.get(key) else _NAMES[key]
        own = {name.lower(): name for name in record}
        names = [own[name.lower()] for name in wanted if name.lower() in own]
        fitting = [name for name in names if fits(record[name])]
        return next((name for name in fitting if record[name]), fitting[0] if fitting else None)

    def _add(self, record: dict[str, Any]) -> bool:
        """Whether the record has a text, or needs none."""
        if record.get("answer") in ("reject", "ignore"):
            self.texts.leave_out("rejected or ignored answers")
            return True
        text_name = self._name(record, "text", lambda value: isinstance(value, str))
        id_name = self._name(record, "id", lambda value: isinstance(value, str | int | float))
        key = as_key(record[id_name]) if id_name else ""
        meta = self._meta(record, {text_name, id_name, self._model_field})
        words = record.get("tokens", record.get("words"))
        if words and _are_strings(words) and (tags_name := self._name(record, "tags", _is_flat)):
            self._add_tagged(sentence_item([word or "_" for word in words], key, meta), record[tags_name])
            return True
        if text_name:
            item = Item(record[text_name], key, meta, *_tokens(record[text_name], words, record.get("sents")))
        else:
            item = sentence_item(words if _are_strings(words) else [], key, meta)
        spans_name = self._name(record, "spans", _are_spans)
        if text_name and not item.text.strip() and not (spans_name and record[spans_name]):
            self.texts.leave_out("records with an empty text")
            return True
        self._add_answers(self._marked_text(record, item), record, spans_name, counts_tokens=not text_name)
        return bool(item.text)

    def _add_tagged(self, item: Item, tags: list[Any]) -> None:
        if not _are_strings(tags):
            remedy = "Write each tag by its name, such as B-PER."
            raise self.source.error(
                "The tags are numbers, and the file does not name them", self._line, remedy
            )
        if len(tags) != len(item.tokens):
            cause = f"There are {len(item.tokens)} tokens but {len(tags)} tags"
            raise self.source.error(cause, self._line, "Give each token one tag.")
        self._tagged.append((self.texts.add(item, self._line), tags))

    def _author(self, record: Mapping[str, Any]) -> Author:
        if self._model_field and (model := as_text(record.get(self._model_field))):
            return model, Role.SYSTEM
        return annotator(
            as_text(record.get("_annotator_id") or record.get("_session_id") or record.get("annotator"))
        )

    def _marked_text(self, record: Mapping[str, Any], item: Item) -> MarkedText:
        """A text has a record for each of its authors, and in some of Prodigy's recipes for each span."""
        author, by_prodigy = self._author(record), "_input_hash" in record
        if author == UNNAMED and not by_prodigy:
            return self.texts.add(item, self._line)
        copies = self._copies.setdefault((item.key, item.text), [])
        if free := next((text for text in copies if by_prodigy or author not in text.answers), None):
            return free
        copies.append(self.texts.add(item, self._line))
        return copies[-1]

    def _meta(self, record: Mapping[str, Any], used: set[str | None]) -> dict[str, str]:
        meta = {}
        for name, value in record.items():
            if name in ("meta", "metadata") and isinstance(value, dict):
                meta.update({inner: as_text(element) for inner, element in value.items()})
            elif name in ("relations", "Comments", "comments") and isinstance(value, list):
                self.texts.leave_out(name.lower(), len(value))
            elif not (name in used or name in _NOT_METADATA or name.startswith("_")):
                if not isinstance(value, list | dict):
                    meta[name] = as_text(value)
                elif value and name.lower() not in (
                    *_NAMES["spans"],
                    *_NAMES["tags"],
                    "tokens",
                    "words",
                    "sents",
                ):
                    self.texts.leave_out(f"the field {name!r}")
        return {name: value for name, value in meta.items() if name and value}

    def _add_answers(
        self, text: MarkedText, record: dict[str, Any], name: str | None, counts_tokens: bool
    ) -> None:
        status = next((status for status in Status if status == record.get("status")), Status.DONE)
        if status is Status.NOT_STARTED or (name is None and "answer" not in record):
            for field in _NAMES["spans"]:
                if isinstance(record.get(field), list | dict) and record[field] and name is None:
                    self.texts.leave_out(f"the field {field!r}, which holds no offsets")
            return
        entries = record[name] if name else []
        if isinstance(entries, dict):
            entries = [entry for group in entries.values() for entry in group]
        usual = self._author(record)
        found: dict[Author, list[Span]] = {}
        for entry in entries:
            own = as_text(entry.get("user")) if isinstance(entry, dict) else ""
            if isinstance(entry, dict) and entry.get("answer") in ("reject", "ignore"):
                self.texts.leave_out("rejected or ignored answers")
            else:
                author = annotator(own) if own else usual
                span = self._span(text, author, entry, counts_tokens and bool(text.item.tokens))
                found.setdefault(author, []).append(span)
        for author, spans in (found or {usual: []}).items():
            earlier = text.answers.get(author, NO_ANSWER).spans
            together = (*earlier, *(span for span in spans if span not in earlier))
            text.answers[author] = Answer(status, spans=together, note=as_text(record.get("note")))
            if len(set(spans)) < len(spans):
                self._repeating.append(self._line)

    def _span(self, text: MarkedText, author: Author, entry: Any, counts_tokens: bool) -> Span:
        if isinstance(entry, list):
            entry = dict(zip(("start", "end", "label"), entry, strict=False))
        if not isinstance(entry, dict):
            raise self.source.error(f"{as_text(entry)[:40]!r} is not a span", self._line, _SHAPE)
        start, end, tokens = _first(entry, _STARTS), _first(entry, _ENDS), text.item.tokens
        if start is None and "token_start" in entry:
            first, last = self._extent([entry["token_start"], entry.get("token_end")])
            if last >= len(tokens):
                raise self.source.error(f"There is no token {last}", self._line, "Count tokens from 0.")
            start, end = tokens[first][0], tokens[last][1]
        elif counts_tokens:
            cause = "The record has tokens but no text, so it is unclear what its spans count"
            raise self.source.error(cause, self._line, "Use token_start and token_end, or give the text.")
        fragments = entry.get("fragments")
        pieces = tuple(
            map(self._extent, fragments if isinstance(fragments, list) and fragments else [[start, end]])
        )
        quote = entry.get("text")
        mark = Mark(pieces, quote if isinstance(quote, str) and quote else None, self._line)
        text.marks.setdefault(author, []).append(mark)
        label, attributes = _first(entry, _LABELS), entry.get("attributes")
        span = span_over(
            pieces,
            as_text(label[0] if isinstance(label, list) and len(label) == 1 else label).strip(),
            {name: as_text(value) for name, value in attributes.items()}
            if isinstance(attributes, dict)
            else {},
        )
        if entry.keys().isdisjoint(("note", "unsure", "malformed", "origin")):
            return span
        unsure, malformed = entry.get("unsure") is True, entry.get("malformed") is True
        note, origin = as_text(entry.get("note")), as_text(entry.get("origin"))
        return replace(span, note=note, origin=origin, unsure=unsure, malformed=malformed)

    def _extent(self, pair: Any) -> Extent:
        offsets = [offset_of(value) for value in pair] if isinstance(pair, list) else []
        if len(offsets) != 2 or offsets[0] is None or offsets[1] is None or offsets[0] > offsets[1]:
            raise self.source.error(f"{as_text(pair)[:40]} is not a start and an end", self._line, _SHAPE)
        return offsets[0], offsets[1]


def _model_field(records: list[dict[str, Any]]) -> str:
    """The field that names whose answer a record is. Unless texts recur, such a field is mere metadata."""
    for field in ("model", "system"):
        models: dict[tuple[str, str], str] = {}
        for record in records:
            if isinstance(model := record.get(field), str):
                same = (as_text(_first(record, ID_NAMES)), as_text(_first(record, TEXT_NAMES)))
                if models.setdefault(same, model) != model:
                    return field
    return ""


def offset_of(value: Any) -> int | None:
    """A JSON value as an offset, however it is spelt."""
    if isinstance(value, str) and value.isdecimal() and len(value) < 16:
        return int(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 2**53:
        return None
    return int(value) if value == int(value) else None


def _first(entry: Mapping[str, Any], names: tuple[str, ...]) -> Any:
    return next((entry[name] for name in names if name in entry), None)


def _are_strings(value: Any) -> TypeGuard[list[str]]:
    return isinstance(value, list) and all(isinstance(element, str) for element in value)


def _is_flat(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], str | int)


def _are_spans(value: Any) -> bool:
    if isinstance(value, dict):
        return all(isinstance(group, list) and _are_spans(group) for group in value.values())
    return isinstance(value, list) and not (value and _are_strings(value))


def _tokens(text: str, tokens: Any, sentences: Any) -> tuple[tuple[Extent, ...], tuple[int, ...]]:
    """The record's tokens and sentences, or none unless all of them fit its text."""
    extents: list[Extent] = []
    reached = 0
    for token in tokens if isinstance(tokens, list) else ():
        entry = token if isinstance(token, dict) else {"text": token}
        word, start, end = entry.get("text"), offset_of(entry.get("start")), offset_of(entry.get("end"))
        if isinstance(word, str) and (start is None or text[start:end] != word):
            start = text.find(word, reached)
            end = start + len(word)
        if start is None or end is None or not reached <= start <= end <= len(text):
            return (), ()
        extents.append((start, reached := end))
    openings = (
        {offset_of(s.get("start")) for s in sentences if isinstance(s, dict)}
        if isinstance(sentences, list)
        else set()
    )
    return tuple(extents), tuple(index for index, (start, _) in enumerate(extents) if start in openings)


SPAN_RECORDS = Format(
    "jsonl",
    "JSON Lines with spans (doccano, Prodigy, spaCy)",
    (".jsonl", ".json"),
    evidence,
    read,
    write_records,
    tuple(_NAMES),
    offsets=True,
)
