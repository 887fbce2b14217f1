"""Which of the attributes that a file gives its spans are links to a vocabulary."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Field, FieldType
from evalstudio.core.link_ids import link_id
from evalstudio.formats.files.columns import plain_name

LINK = "link"
"""The key of a column of links, and the field's name where a file gives it none."""
_NAMES = frozenset(
    {
        "link",
        "kbid",
        "entkbid",
        "wikidata",
        "wikidataid",
        "wikidataqid",
        "qid",
        "nel",
        "wikipedia",
        "entitylink",
    }
)


@lru_cache(256)
def is_link_name(name: str) -> bool:
    return plain_name(name[:40]) in _NAMES


def link_field(name: str) -> Field:
    return Field(name, type=FieldType.ENTRY)


def link_fields(fields: Iterable[Field]) -> list[str]:
    return [field.name for field in fields if field.is_link]


def links_in_record(entry: Mapping[str, Any], attributes: Sequence[tuple[str, str]]) -> dict[str, str]:
    """The links among a JSON span's keys, by field. One that repeats an attribute is that attribute."""
    keys = (key for key in filter(is_link_name, entry) if type(entry[key]) in (str, int))
    links = {key: str(entry[key]) for key in keys if entry[key] != ""}
    return {next((n for n, v in attributes if v == link), key): link for key, link in links.items()}


def with_links(corpus: Corpus, known: Collection[Field]) -> Corpus:
    """Attributes that are declared or named as links become fields of entries, with their ids tidied.

    `known` are the dataset's fields. If it and the file each have one of links, they are the same field.
    """
    ours, taken = link_fields(known), {field.name for field in known}
    names = {
        field.name: field.name
        for field in corpus.attributes
        if field.is_link
        or field.name in ours
        or (is_link_name(field.name) and field.name not in taken and not {"yes", "no"} & set(field.values))
    }
    if not names:
        return corpus
    notes = list(corpus.notes)
    if len(ours) == len(names) == 1 and taken.isdisjoint(names):
        (theirs,) = names
        names[theirs] = ours[0]
        notes.append(f"Its links, {theirs!r}, went into the dataset's field {ours[0]!r}.")
    corpus = _respelt(
        corpus, lambda name, value: (names[name], link_id(value)) if name in names else (name, value)
    )
    spans = (span for layer in corpus.layers for answer in layer.answers for span in answer.spans)
    used = {name for span in spans for name, _ in span.attributes}
    fields = [
        link_field(names[field.name]) if field.name in names else field
        for field in corpus.attributes
        if field.name not in names or names[field.name] in used
    ]
    return replace(corpus, attributes=fields, notes=notes)


def _respelt(corpus: Corpus, respell: Callable[[str, str], tuple[str, str]]) -> Corpus:
    def changed(span: Span) -> Span:
        pairs = tuple(sorted(pair for old in span.attributes if (pair := respell(*old))[1] or pair == old))
        return span if pairs == span.attributes else replace(span, attributes=pairs)

    layers = []
    for layer in corpus.layers:
        answers = [
            replace(one, spans=tuple(map(changed, one.spans))) if one.spans else one for one in layer.answers
        ]
        layers.append(replace(layer, answers=answers))
    return replace(corpus, layers=layers)
