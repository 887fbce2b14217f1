"""Label Studio's JSON: tasks, each with the results of several annotators and models.

Each `completed_by` is an annotator, and each `model_version` a system. A taxonomy's path is the label of a
region that has no other.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.kind import new_id
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Field, FieldType, Role
from evalstudio.core.flags import flag
from evalstudio.core.items import Item
from evalstudio.formats.collector import Author
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.records import as_key, as_text
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence, Format
from evalstudio.formats.labels.item_fields import UNNAMED_FIELD, FieldEvidence, item_values
from evalstudio.formats.spans.linking import LINKS, chains_from_links, joins_mentions
from evalstudio.formats.spans.marked_texts import MarkedText, MarkedTexts, annotator
from evalstudio.formats.spans.offset_detection import RawSpan
from evalstudio.formats.spans.plain_text import TEXT_NAMES
from evalstudio.formats.spans.read_relations import RelationCollector, relation_label
from evalstudio.formats.spans.record_values import label_names, offset_of

_Object = Mapping[str, Any]
_FIELD_TYPES = {
    "choices": None,
    "taxonomy": None,
    "rating": FieldType.NUMBER,
    "number": FieldType.NUMBER,
    "textarea": FieldType.TEXT,
}
"""By the type of a result. Only its values show whether a choice is one or several."""


def _evidence(source: Source, chains: bool) -> Evidence:
    tasks = [task for _, task in source.head_records if isinstance(task, dict)]
    if not any(isinstance(task.get("data"), dict) for task in tasks):
        return Evidence.NONE
    results = [result for task in tasks for result in _results(task)]
    has_chains = any(_is_link(result, ReadOptions()) for result in results)
    if results and not any(map(_has_offsets, results)):
        return Evidence.FORMAT
    return Evidence.TASK if has_chains == chains else Evidence.FORMAT


def _column_choices(source: Source, key: str) -> dict[str, str]:
    tasks = _objects([task for _, task in source.head_records])
    if key != LINKS:
        return {name: name for data in _objects([task.get("data") for task in tasks]) for name in data}
    results = (result for task in tasks for result in _results(task))
    return {kind: f"{kind} relations" for result in results for kind in _names(result.get("labels"))}


def _read(source: Source, chains: bool) -> Corpus:
    texts = MarkedTexts(source)
    for line, task in source.records:
        data = task.get("data") if isinstance(task, dict) else None
        if not isinstance(data, dict) or not (field := _text_field(task, source.options)):
            option = flag("--column text=NAME")
            remedy = f'Give it "data": {{"text": "..."}}, or say which field holds the text{option}.'
            raise source.error("This task has no text", line, remedy)
        meta = {name: as_text(value) for name, value in data.items() if name != field and as_text(value)}
        text = texts.add(Item(data[field], as_key(task.get("id")), meta), line)
        texts.leave_out("drafts", len(_objects(task.get("drafts"))))
        for author, entry in _annotations(task):
            if entry.get("was_cancelled") or entry.get("skipped"):
                texts.leave_out("skipped annotations")
                continue
            texts.leave_out("earlier answers by the same author", author in text.answers)
            text.raw_spans[author] = []
            text.answers[author] = _answer(texts, text, author, entry, chains)
    return texts.corpus()


def _objects(value: Any) -> list[_Object]:
    return [element for element in value if isinstance(element, dict)] if isinstance(value, list) else []


def _annotations(task: _Object) -> Iterator[tuple[Author, _Object]]:
    for number, entry in enumerate(_objects(task.get("annotations") or task.get("completions")), 1):
        person = entry.get("completed_by")
        if isinstance(person, dict):
            person = person.get("email") or person.get("id")
        yield annotator(as_text(person).strip() or f"annotator {number}"), entry
    for number, entry in enumerate(_objects(task.get("predictions")), 1):
        model = as_text(entry.get("model_version")).strip()
        yield (model or (f"model {number}" if number > 1 else ""), Role.SYSTEM), entry


def _results(task: _Object) -> Iterator[_Object]:
    return (result for _, entry in _annotations(task) for result in _objects(entry.get("result")))


def _text_field(task: _Object, options: ReadOptions) -> str:
    data = task["data"]
    strings = [name for name, value in data.items() if isinstance(value, str) and value]
    if chosen := options.columns.get("text"):
        return chosen if chosen in strings else ""
    results = list(filter(_has_offsets, _results(task)))
    named = [as_text(result.get(key)).lstrip("$") for result in results[:1] for key in ("source", "to_name")]
    fitting = [name for wanted in (*named, *TEXT_NAMES) for name in strings if name.lower() == wanted.lower()]
    return fitting[0] if fitting else max(strings, key=lambda name: len(data[name]), default="")


def _has_offsets(result: _Object) -> bool:
    return isinstance(result.get("value"), dict) and "start" in result["value"]


def _names(value: Any) -> list[str]:
    return [
        as_text(element) for element in (value if isinstance(value, list) else [value]) if as_text(element)
    ]


def _is_link(result: _Object, options: ReadOptions) -> bool:
    kinds = _names(result.get("labels")) or [""]
    return result.get("type") == "relation" and any(joins_mentions(kind, options) for kind in kinds)


def _answer(texts: MarkedTexts, text: MarkedText, author: Author, entry: _Object, chains: bool) -> Answer:
    regions: dict[tuple[str, str], list[_Object]] = {}
    links, arcs = [], []
    values: dict[str, list[str]] = {}
    for number, result in enumerate(_objects(entry.get("result"))):
        if _has_offsets(result):
            place = as_text([result["value"]["start"], result["value"].get("end")])
            regions.setdefault((as_text(result.get("id")) or str(number), place), []).append(result)
        elif chains and _is_link(result, texts.options):
            links.append((as_text(result.get("from_id")), as_text(result.get("to_id"))))
        elif result.get("type") == "relation":
            arcs.append(result)
        elif (kind := as_text(result.get("type"))) in _FIELD_TYPES and isinstance(result.get("value"), dict):
            name = as_text(result.get("from_name")).strip() or UNNAMED_FIELD
            values[name] = _given(result["value"])
            texts.item_fields[name] = FieldEvidence(_FIELD_TYPES[kind])
        else:
            texts.leave_out(f"results of the type {as_text(result.get('type'))!r}")
    spans = [
        (name, span)
        for (name, _), results in regions.items()
        for span in _spans(texts, text, author, results)
    ]
    mentions = dict(reversed(spans))
    relations = _relations(
        texts, text, arcs, mentions, {as_text(r.get("id")) for r in _objects(entry.get("result"))}
    )
    if not chains:
        return relations.added_to(
            Answer(spans=tuple(span for _, span in spans), field_values=item_values(values))
        )
    texts.leave_out("second labels of a mention", len(spans) - len(mentions))
    valid = [link for link in links if link[0] in mentions and link[1] in mentions]
    texts.leave_out("relations that are not between spans", len(links) - len(valid))
    return relations.added_to(replace(chains_from_links(mentions, valid), field_values=item_values(values)))


def _relations(
    texts: MarkedTexts, text: MarkedText, results: list[_Object], spans: Mapping[str, Span], ids: set[str]
) -> RelationCollector:
    """`ids` are those of all the answer's results. A label that always points both ways is undirected."""
    relations = RelationCollector()
    for result in results:
        ends = [as_text(result.get(key)) for key in ("from_id", "to_id")]
        if missing := [end for end in ends if end not in ids]:
            cause = f"A relation's region, {missing[0][:40]!r}, is not among the results"
            raise texts.source.error(cause, text.line, "Remove the relation, or export the task again.")
        if not all(end in spans for end in ends):
            texts.leave_out("relations that are not between spans")
            continue
        forth, direction = (spans[ends[0]], spans[ends[1]]), as_text(result.get("direction"))
        ways = {"left": [forth[::-1]], "bi": [forth, forth[::-1]]}.get(direction, [forth])
        for label in map(relation_label, _names(result.get("labels")) or [""]):
            for way in ways:
                relations.add(*way, label.name)
            if direction == "bi":
                texts.relation_labels.setdefault(label.name, replace(label, directed=False))
            else:
                texts.relation_labels[label.name] = label
    return relations


def _given(value: _Object) -> list[str]:
    """The choices, taxonomy paths, number or written text of a result."""
    written = value.get("text") if isinstance(value.get("text"), list) else None
    answered = _names(value.get("choices") or value.get("rating", value.get("number")))
    return answered or label_names(value.get("taxonomy")) or _names("\n".join(_names(written)))


def _spans(texts: MarkedTexts, text: MarkedText, author: Author, results: list[_Object]) -> list[Span]:
    """A span for each of a region's labels. Without any, its taxonomy gives them; the rest are attributes."""
    value = results[0]["value"]
    start, end = offset_of(value["start"]), offset_of(value.get("end"))
    if start is None or end is None or start > end:
        cause = f"A result runs from {as_text(value['start'])[:40]} to {as_text(value.get('end'))[:40]}"
        remedy = "Only plain text with character offsets can be read, not HTML, paragraphs or audio."
        raise texts.source.error(cause, text.line, remedy)
    labels = [label for result in results for label in label_names(result["value"].get("labels"))]
    labelled = bool(labels)
    attributes, quote, note = set[tuple[str, str]](), None, ""
    for result in results:
        value = result["value"]
        paths = label_names(value.get("taxonomy"))
        labels += [] if labelled else paths
        if isinstance(value.get("text"), str):
            quote = value["text"] or quote
        if (labelled or not paths) and (values := _given(value)):
            name = as_text(result.get("from_name")) or "choice"
            attributes |= {(name, each) for each in values}
            if kind := _FIELD_TYPES.get(as_text(result.get("type"))):
                texts.declared[name] = Field(name, type=kind)
        if isinstance(result.get("meta"), dict):
            note = "\n".join(_names(result["meta"].get("text"))) or note
    text.raw_spans[author].append(RawSpan(((start, end),), quote, text.line))
    probability = texts.probability(author, {**value, **results[0]})
    span = Span(start, end, attributes=tuple(sorted(attributes)), note=note, probability=probability)
    return [replace(span, label=label, id=new_id()) for label in dict.fromkeys(labels or [""])]


def _format(chains: bool) -> Format:
    return Format(
        "label-studio",
        "Label Studio JSON",
        (".json",),
        partial(_evidence, chains=chains),
        partial(_read, chains=chains),
        columns=("text", LINKS) if chains else ("text",),
        column_choices=_column_choices,
        offsets=True,
    )


LABEL_STUDIO = _format(chains=False)
LABEL_STUDIO_CHAINS = _format(chains=True)
