"""Building a corpus from texts and their spans, with offsets checked and converted to code points."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from evalstudio.annotations.answers import NO_ANSWER, Answer, Status
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.spans import SPANS, Span, joined_extents, ordered, placed
from evalstudio.core.bulk import quick_replace
from evalstudio.core.datasets import Field, FieldType, Label, Layer, Role, Settings
from evalstudio.core.items import Extent, Item, Part
from evalstudio.core.text.offset_units import CODE_POINTS
from evalstudio.formats.collector import UNNAMED, Author
from evalstudio.formats.field_columns import with_choices
from evalstudio.formats.files import limits
from evalstudio.formats.files.source import Source
from evalstudio.formats.labels.item_fields import FieldEvidence, with_item_fields
from evalstudio.formats.spans.links import with_links
from evalstudio.formats.spans.offset_detection import (
    RawSpan,
    TextSpans,
    character_units,
    converter,
    token_unit,
)
from evalstudio.formats.spans.read_relations import MOST_CHOICES, with_relation_scheme

QUOTE, OFFSET_UNIT = "quote", "count"

PROBABILITY_NAMES = ("probability", "score", "confidence", "prob")
_PEOPLE = (Role.GOLD, Role.ANNOTATOR)

_TOKEN_OFFSETS = "token_offsets"
"""The setting that remembers how the dataset's files count tokens."""


@dataclass(slots=True)
class MarkedText:
    """An item as it is being read, with each author's answer."""

    item: Item
    line: int = 0
    answers: dict[Author, Answer] = field(default_factory=dict)
    raw_spans: dict[Author, list[RawSpan]] = field(default_factory=dict)
    """The offsets of the answers' spans, if their unit is in doubt and they are still to be checked."""
    file: Path | None = None
    """Its own file, when a folder is read."""
    in_tokens: bool = False
    """True where the file gives tokens and no text, so that its offsets should count tokens."""

    def absorb(self, later: "MarkedText") -> None:
        """Take in the spans, statuses and notes of another record or field for the same text."""
        self.in_tokens = later.in_tokens
        for author, answer in later.answers.items():
            if later.line != self.line or author in later.raw_spans or author in self.raw_spans:
                self.raw_spans[author] = self._raw(author) + later._raw(author)
            if (earlier := self.answers.setdefault(author, answer)) is not answer:
                spans = (*earlier.spans, *(span for span in answer.spans if span not in earlier.spans))
                self.answers[author] = replace(earlier, status=answer.status, spans=spans, note=answer.note)

    def _raw(self, author: Author) -> list[RawSpan]:
        spans = self.answers.get(author, NO_ANSWER).spans
        return self.raw_spans.get(author) or [RawSpan(span.pieces, None, self.line) for span in spans]


class MarkedTexts:
    def __init__(self, source: Source) -> None:
        self.source, self.options = source, source.options
        self.texts: list[MarkedText] = []
        self.notes: list[str] = []
        self.leave_out = source.leave_out
        self.unchecked: set[Author] = set()
        """Authors whose spans are checked as they stand, where a text has no `raw_spans` of theirs."""
        self.defined_unit = ""
        """How the file's layout counts tokens, if that is known."""
        self.item_fields: dict[str, FieldEvidence] = {}
        """The fields about whole texts that the answers have values for."""
        self.relation_labels: dict[str, Label] = {}
        """By name, those of which the file says more than the name."""
        self.declared: dict[str, Field] = {}
        """The fields on spans whose type the file gives, by name."""

    def add(self, item: Item, line: int = 0, file: Path | None = None) -> MarkedText:
        return self.append(MarkedText(item, line, {}, {}, file))

    def append(self, text: MarkedText) -> MarkedText:
        if len(text.item.text) > limits.DOCUMENT_CHARACTERS:
            raise limits.too_long(text.file or self.source.path, text.line)
        self.texts.append(text)
        return text

    def probability(self, author: Author, entry: Mapping[str, Any]) -> float | None:
        """A span's score in a JSON object. People's spans keep none from the model that suggested them."""
        if entry.keys().isdisjoint(PROBABILITY_NAMES) or (author[1] or self.options.role) in _PEOPLE:
            return None
        given = next((entry[name] for name in PROBABILITY_NAMES if entry.get(name) not in (None, "")), None)
        with suppress(TypeError, ValueError, OverflowError):
            if given is None or (not isinstance(given, bool) and 0 <= float(given) <= 1):
                return None if given is None else float(given)
        self.leave_out("scores of spans that are not between 0 and 1")
        return None

    def corpus(self, *, keep_names: bool = False) -> Corpus:
        """Unless `keep_names`, a file's only annotator gets no name or role, so that the user's apply."""
        if not self.texts:
            reason = left_out_note(self.source.left_out)
            raise self.source.error(
                "There are no texts in it", remedy=" ".join(reason) or "Choose another file."
            )
        settings = self._convert_offsets()
        authors = dict.fromkeys(author for text in self.texts for author in text.answers)
        people = [author for author in authors if author[1] is Role.ANNOTATOR]
        layers = [
            LayerAnswers(
                Layer() if people == [author] and not (keep_names or UNNAMED in authors) else Layer(*author),
                [_in_order(text.answers.get(author, NO_ANSWER)) for text in self.texts],
            )
            for author in authors
        ]
        items = [text.item if text.item.text else self._item_with_quotes(text) for text in self.texts]
        return self.corpus_of(items, layers, [text.line for text in self.texts], settings)

    def corpus_of(
        self, items: list[Item], layers: list[LayerAnswers], lines: list[int], settings: Settings
    ) -> Corpus:
        """With the scheme that the answers imply. Their spans are in order, and count code points."""
        spans = list(chain.from_iterable(layer.annotations(SPANS) for layer in layers))
        corpus = Corpus(
            self._without_repeated_keys(items, lines),
            layers,
            [Label(name) for name in sorted({span.label for span in spans} - {""})],
            _attributes(spans, self.declared),
            settings,
            notes=self.notes,
            lines=lines if all(lines) else (),
        )
        corpus = with_links(corpus, self.options.fields)
        corpus = with_item_fields(self.source, corpus, self.item_fields, checked=False)
        return with_relation_scheme(corpus, self.relation_labels)

    def _item_with_quotes(self, text: MarkedText) -> Item:
        """An item without a text keeps its spans' quotes and the chosen unit, to be checked on alignment."""
        unit, raw = self.options.offsets, [span for spans in text.raw_spans.values() for span in spans]
        parts = [Part(QUOTE, s.quote, "", *s.pieces[0]) for s in raw if s.quote and len(s.pieces) == 1]
        if unit and (raw or any(a.spans for author, a in text.answers.items() if author in self.unchecked)):
            parts.append(Part(OFFSET_UNIT, unit))
        return replace(text.item, parts=tuple(parts))

    def _without_repeated_keys(self, items: list[Item], lines: list[int]) -> list[Item]:
        repeated = [key for key, count in Counter([i.key for i in items if i.key]).items() if count > 1]
        if not repeated:
            return items
        if not all(item.text for item in items):
            line = [line for item, line in zip(items, lines, strict=True) if item.key == repeated[0]][1]
            raise self.source.error(
                f"The id {repeated[0]!r} is used twice", line, "Give each item its own id."
            )
        self.notes.append(f"Ids repeat ({repeated[0]!r}, for one), so they were kept as metadata instead.")
        return [replace(item, key="", meta={**item.meta, "source_id": item.key}) for item in items]

    def _convert_offsets(self) -> dict[str, str]:
        """Convert all spans to code points. Returns the settings for the dataset's later files."""
        chosen, settings, path = self.options.offsets, {}, self.source.path
        # One file may hold a browser's offsets beside a model's, so each author's unit is detected apart.
        groups: defaultdict[tuple[Author, bool], tuple[list[MarkedText], list[TextSpans]]]
        groups = defaultdict(lambda: ([], []))
        for text in self.texts:
            for author, answer in text.answers.items() if text.item.text else ():
                if spans := text.raw_spans.get(author) or (author in self.unchecked and answer.spans):
                    texts, cases = groups[author, text.in_tokens]
                    texts.append(text)
                    cases.append(TextSpans(text.item, spans, text.file or path, text.line))
        for (author, in_tokens), (texts, cases) in groups.items():
            earlier = self.options.settings.get(_TOKEN_OFFSETS, "")
            if in_tokens and (unit := token_unit(cases, chosen, self.defined_unit, earlier)):
                units, settings = [unit] * len(cases), {_TOKEN_OFFSETS: unit}
            else:
                units = character_units(cases, chosen)
            for text, unit in zip(texts, units, strict=True):
                if unit != CODE_POINTS:
                    text.answers[author] = convert_offsets(text.answers[author], converter(text.item, unit))
        return settings


def annotator(name: str) -> Author:
    if not name:
        return UNNAMED
    return f"user {name}" if name.isdigit() else name, Role.ANNOTATOR


def span_over(pieces: Sequence[Extent], label: str = "", attributes: Mapping[str, str] | None = None) -> Span:
    """A span from pieces in any order. Those that touch or overlap become one."""
    joined = joined_extents(pieces)
    fragments = tuple(joined) if len(joined) > 1 else ()
    return Span(joined[0][0], joined[-1][1], label, fragments, tuple(sorted((attributes or {}).items())))


def left_out_note(counts: Mapping[str, int], opening: str = "Left out") -> list[str]:
    listed = ", ".join(f"{what} ({count:,})" for what, count in counts.items() if count)
    return [f"{opening}: {listed}."] if listed else []


def started_answers(corpus: Corpus, losses: Counter[str]) -> list[tuple[Item, Answer]]:
    """The items to write, for a format in which an item without spans reads as done with none.

    If nothing was started, the bare texts are what is wanted.
    """
    pairs = list(zip(corpus.items, corpus.first_answers, strict=True))
    begun = [(item, answer) for item, answer in pairs if answer.status is not Status.NOT_STARTED] or pairs
    losses["items that are not started"] += len(pairs) - len(begun)
    losses["the status of unfinished items, which will read as done"] += sum(not a.done for _, a in begun)
    return begun


def _in_order(answer: Answer) -> Answer:
    return answer if (spans := ordered(answer.spans)) is answer.spans else quick_replace(answer, spans=spans)


def convert_offsets(answer: Answer, convert: Callable[[Extent], Extent]) -> Answer:
    spans = (placed(span, list(map(convert, span.pieces))) for span in answer.spans)
    return replace(answer, spans=tuple(spans))


def _attributes(spans: Sequence[Span], declared: Mapping[str, Field]) -> list[Field]:
    values: dict[str, set[str]] = {}
    several = set[str]()
    for span in spans:
        if span.attributes:
            for name, value in span.attributes:
                values.setdefault(name, set()).add(value)
            several.update(a for (a, _), (b, _) in pairwise(span.attributes) if a == b)
    fields = []
    for name, seen in values.items():
        field = declared.get(name, Field(name))
        field = replace(field, type=FieldType.CHOICES) if name in several else field
        is_free_text = field.type is FieldType.CHOICE and len(seen) > MOST_CHOICES
        fields.append(replace(field, values=()) if is_free_text else with_choices(field, seen))
    return fields
