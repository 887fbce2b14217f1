"""Which fields of a file's records hold its answers, going by their names and their shapes."""

import ast
import json
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeGuard

from evalstudio.core.errors import Reply
from evalstudio.formats.files.columns import IGNORE, MissingColumn, join_names, split_names
from evalstudio.formats.files.records import Record, as_text
from evalstudio.formats.files.source import Source
from evalstudio.formats.spans.plain_text import TEXT_NAMES
from evalstudio.formats.spans.record_batches import RecordBatch, batches
from evalstudio.formats.spans.tags import is_tag

SPAN_NAMES = ("ents", "spans", "entities", "label", "labels", "annotations", "ner")
TAG_NAMES = ("ner_tags", "tags", "labels", "ner")
STARTS = ("start", "start_offset", "start_char", "start_idx", "begin")
ENDS = ("end", "end_offset", "end_char", "end_idx")
LABELS = (
    "label_name",
    "label",
    "entity_group",
    "entity_type",
    "type",
    "tag",
    "labels",
    "taxonomy",
    "ner",
    "ent_type",
    "label_",
    "category",
    "class",
    "kind",
    "entity",
)
SEGMENTS = ("tokens", "words", "sents", "sentences", "sentence", "tokenized_text")
"""The fields that give a text's tokens and sentences."""

PREDICTED = re.compile(r"(?i)pred(?:s|ict|icted|ictions?)?(?:_.+)?|.+_pred(?:s|icted|ictions?)?")
_ANSWERS = re.compile(r"(?i)(?:.+_)?(?:ents|spans|entities|ner)(?:_tags|_labels)?|annotations|predictions")
_NO_ENTITIES = re.compile(r"(?i).*(?:relation|cluster|event|srl|constituent|pos_|chunk|score|prob).*")
_SPAN_LIST = re.compile(r"\s*\[\s*(?:\]|[\[({].*[\])}]\s*\])\s*", re.DOTALL)
_TAG_LINE = re.compile(r"(?:(?:O|[BIESLU]-\S+)(?: |$))+")
_ENTITY_NAMES = ("ents", "spans", "entities")
_CHECKED = 200


@dataclass(slots=True)
class AnswerFields:
    """The same for every record of a file."""

    given: list[str] = field(default_factory=list)
    predicted: list[str] = field(default_factory=list)
    tags: set[str] = field(default_factory=set)
    """Those of them that hold a tag for each token."""
    names: Collection[str] = ()
    """Every field that any record has."""


def are_strings(value: Any) -> TypeGuard[list[str]]:
    return isinstance(value, list) and all(isinstance(element, str) for element in value)


def parse_field(value: Any) -> Any:
    """Parses spans saved as a JSON or Python string, and tags between spaces. Other values are kept."""
    if not isinstance(value, str):
        return value
    if " " in value and _TAG_LINE.fullmatch(value):
        return value.split()
    if "[" in value and _SPAN_LIST.fullmatch(value):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return json.loads(json.dumps(ast.literal_eval(value.strip())))
    return value


def is_by_sentence(value: Any) -> bool:
    """Whether there is a list of spans for each sentence."""
    if not isinstance(value, list):
        return False
    for group in value:
        if not isinstance(group, list):
            return False
        for entry in group:
            if not isinstance(entry, (list, dict)):
                return False
    return True


def span_entries(value: Any) -> list[Any] | None:
    """A field's spans in one list, however they are grouped. None if it is no list or object of lists."""
    value = parse_field(value)
    if isinstance(value, dict) and all(isinstance(group, list) for group in value.values()):
        if value.keys() & STARTS and len(set(map(len, value.values()))) == 1:
            # Hugging Face gives a list of objects as an object of lists.
            return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
        return [_labelled(entry, name) for name, group in value.items() for entry in group]
    if is_by_sentence(value):
        return [entry for group in value for entry in group]
    return value if isinstance(value, list) else None


def _labelled(entry: Any, group: str) -> Any:
    """A span without a label of its own has that of its group."""
    if isinstance(entry, dict) and entry.keys().isdisjoint(LABELS):
        return {**entry, "label": group}
    return [*entry, group] if isinstance(entry, list) and len(entry) == 2 else entry


def has_spans(value: Any, labelled: bool = True) -> bool:
    """Whether a field is filled with what look like spans."""
    entry = next(iter(span_entries(value) or ()), None)
    if isinstance(entry, dict):
        return bool(entry.keys() & {*STARTS, "token_start"} and (entry.keys() & LABELS or not labelled))
    if not isinstance(entry, list) or len(entry) < 2 + labelled:
        return False
    numbered = all(isinstance(edge, int | float) or as_text(edge).isdecimal() for edge in entry[:2])
    return numbered and (not labelled or isinstance(entry[2], str))


def _are_tags(name: str, values: Sequence[Any], has_tokens: bool) -> bool:
    if not all(isinstance(value, list) and isinstance(value[0], str | int) for value in values):
        return False
    tags = {as_text(tag) for value in values for tag in value}
    if "O" in tags and all(map(is_tag, tags)):
        return not _NO_ENTITIES.fullmatch(name)
    return has_tokens and (name.lower() in TAG_NAMES or bool(PREDICTED.fullmatch(name)))


class FieldSurvey:
    """What the fields of a file's records hold, gathered as the records pass by."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._ignored = split_names(source.options.columns.get(IGNORE, ""))
        self._filled: dict[str, list[Any]] = {}
        self._lines: dict[str, int] = {}
        self._names: dict[str, None] = {}
        self._firsts: dict[str, tuple[int, int]] = {}
        """For each field in `_filled`, the batch and the place of the first record with a list there."""

    def watching(self, some: Iterable[RecordBatch]) -> Iterator[RecordBatch]:
        for number, batch in enumerate(some):
            self._names |= batch.names
            for name in batch.names:
                if name not in self._ignored and len(self._filled.get(name, ())) < _CHECKED:
                    self._look_at(name, batch, number)
            yield batch

    def _look_at(self, name: str, batch: RecordBatch, number: int) -> None:
        # A text may happen to read `O O`.
        column = batch.column(name) if name.lower() in TEXT_NAMES else map(parse_field, batch.column(name))
        may_be_string = name in _ENTITY_NAMES
        for place, value in enumerate(column):
            if isinstance(value, (list, dict)) or (may_be_string and value and isinstance(value, str)):
                self._firsts.setdefault(name, (number, place))
                values = self._filled.setdefault(name, [])
                if value and len(values) < _CHECKED and span_entries(value) != []:
                    values.append(value)
                    self._lines.setdefault(name, batch.lines[place])

    def fields(self) -> AnswerFields:
        """Asks where several fields could be meant, or one holds answers that cannot be read."""
        filled = {name: self._filled[name] for name in sorted(self._firsts, key=self._firsts.__getitem__)}
        return _answer_fields(self._source, filled, self._lines, list(self._names), self._ignored)


def answer_fields(source: Source, records: Iterable[Record]) -> AnswerFields:
    survey = FieldSurvey(source)
    deque(survey.watching(batches(source, records)), 0)
    return survey.fields()


def _answer_fields(
    source: Source,
    filled: Mapping[str, list[Any]],
    lines: Mapping[str, int],
    names: list[str],
    ignored: list[str],
) -> AnswerFields:
    has_tokens = any(name in filled for name in SEGMENTS)
    filled = {name: values for name, values in filled.items() if name not in SEGMENTS}
    tags = {name for name, values in filled.items() if values and _are_tags(name, values, has_tokens)}
    for key in ("spans", "tags"):
        if chosen := source.options.columns.get(key):
            by_lower = {name.lower(): name for name in names}
            wanted = [chosen] if chosen in names else split_names(chosen)
            if not wanted or any(name.lower() not in by_lower for name in wanted):
                remedy = f"Its fields are {', '.join(repr(name[:30]) for name in list(names)[:20])}."
                raise MissingColumn(f"There is no field {chosen!r}", source.path, None, remedy, key)
            given = [by_lower[name.lower()] for name in wanted]
            predicted = [name for name in given if PREDICTED.fullmatch(name)]
            tags = set(given) if key == "tags" else tags
            return AnswerFields([name for name in given if name not in predicted], predicted, tags, names)

    def is_named(name: str) -> bool:
        return name.lower() in (*SPAN_NAMES, *TAG_NAMES) or bool(_ANSWERS.fullmatch(name))

    readable = [
        name
        for name, values in filled.items()
        if name in tags
        or (any(has_spans(v, not is_named(name)) for v in values) and not _NO_ENTITIES.fullmatch(name))
    ]
    empty = [name for name, values in filled.items() if not values and is_named(name)]
    unreadable = [name for name in filled if filled[name] and name not in readable and is_named(name)]
    sides = []
    for predicting in (False, True):
        usable, blank, unusable = (
            [name for name in group if bool(PREDICTED.fullmatch(name)) == predicting]
            for group in (readable, empty, unreadable)
        )
        for name in unusable if not usable else ():
            # A list of words under `label` is a classification, which says nothing of entities.
            if _ANSWERS.fullmatch(name) or not all(map(are_strings, filled[name])):
                shown = as_text(filled[name][0])[:60]
                cause = f"The field {name!r} holds {shown}, and spans need a start, an end and a label"
                without = Reply(
                    f"Go on without {name!r}", "column", f"{IGNORE}={join_names([*ignored, name])}"
                )
                raise source.ask(cause, [without], lines[name])
        sides.append(_choose_fields(source, usable, filled, tags, "annotation_id" in names) or blank[:1])
    if source.options.role is None and sides[1] and not any(filled[name] for name in sides[0]):
        # A system that ran on unmarked texts copies their empty lists, which are no gold.
        return AnswerFields([], sides[1], tags, names)
    return AnswerFields(sides[0], sides[1], tags, names)


def _choose_fields(
    source: Source, names: list[str], filled: Mapping[str, list[Any]], tags: set[str], label_studio: bool
) -> list[str]:
    if len(names) < 2:
        return names
    if label_studio and tags.isdisjoint(names):
        # Each set of labels has a field of its own, and so has each question about a span.
        firsts = {name: (span_entries(filled[name][0]) or [None])[0] for name in names}
        return [name for name, span in firsts.items() if isinstance(span, dict) and "labels" in span] or names
    if "ents" in names or "ner_tags" in names:
        return ["ents" if "ents" in names else "ner_tags"]
    replies = [
        Reply(as_text(filled[name][0])[:40], "column", f"{'tags' if name in tags else 'spans'}={name}")
        for name in names
    ]
    raise source.ask("Several fields hold entities. Which is to be read?", replies)
