"""What a search asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from evalstudio.annotations.answers import Status
from evalstudio.annotations.chains import CHAINS
from evalstudio.annotations.relations import RELATIONS
from evalstudio.annotations.scheme import Scheme
from evalstudio.annotations.spans import SPANS
from evalstudio.core.datasets import Role, Subject
from evalstudio.core.errors import InputError
from evalstudio.core.text.patterns import Matching
from evalstudio.project.user import user_name
from evalstudio.store.searching import has_answers
from evalstudio.store.store import Store

Pairs = tuple[tuple[str, str], ...]
Nouns = Mapping["HitKind", str]
Filter = Mapping[str, str | Sequence[str]] | Sequence[tuple[str, str]]


class HitKind(StrEnum):
    """What a search lists."""

    TEXT = "text"
    """Each match of the pattern."""
    SPAN = "span"
    RELATION = "relation"
    CHAIN = "chain"
    ITEM = "item"
    TOKEN = "token"
    WORD = "word"
    """Each token that holds a letter or a digit."""


KIND_OF_SUBJECT: dict[Subject, HitKind] = {
    subject: HitKind(subject.value) for subject in Subject if subject is not Subject.OUTPUT
}


@dataclass(frozen=True, slots=True)
class SearchQuery:
    """A hit meets every condition. None stands for any."""

    pattern: str = ""
    matching: Matching = Matching.WORDS
    match_case: bool = False
    match_diacritics: bool = True
    kind: HitKind = HitKind.TEXT
    layers: tuple[str, ...] = ()
    """Each gives hits of its own. With none, it is the `usual_layer`."""
    label: str | None = None
    """Of a span, or the type of a chain; empty for one that has none. Without spans, any field's value."""
    unmarked: bool = False
    """Only what no span overlaps."""
    values: Pairs = ()
    """Fields, each with a value that it must have; an empty one if it must have been left unanswered."""
    chain: str = ""
    """Words in the name of a chain."""
    relation: str | None = None
    status: Status | None = None
    note: str | None = None
    """Words in a note; empty for any note."""
    unsure: bool = False
    meta: Pairs = ()
    """Metadata, each with a value; several values of one name are alternatives, and an empty one is none."""
    string: str | None = None
    """The hit's whole text."""
    length: tuple[int, int] | None = None
    """The least and the most tokens, or for a chain mentions."""

    @property
    def has_pattern(self) -> bool:
        return bool(self.pattern if self.matching is Matching.REGEX else self.pattern.strip())

    def listing(self, scheme: Scheme) -> HitKind:
        """What is listed. A search of the text lists annotations once it asks about them."""
        if self.kind is not HitKind.TEXT:
            return self.kind
        subjects = {field.subject for field in scheme.fields if field.name in dict(self.values)}
        if self.relation is not None or Subject.RELATION in subjects:
            return HitKind.RELATION
        about_spans = self.label is not None or self.chain or self.unsure or subjects - {Subject.ITEM}
        if about_spans and SPANS in scheme:
            return HitKind.SPAN
        return HitKind.TEXT if self.has_pattern else HitKind.ITEM


def kinds_of(scheme: Scheme) -> list[HitKind]:
    """Those beyond the text's own that a dataset has."""
    kinds = ((HitKind.SPAN, SPANS), (HitKind.CHAIN, CHAINS), (HitKind.RELATION, RELATIONS))
    return [HitKind.ITEM, *(kind for kind, annotations in kinds if annotations in scheme)]


def hit_nouns(scheme: Scheme, item_noun: str) -> Nouns:
    own = {HitKind.TEXT: "hit", HitKind.ITEM: item_noun, HitKind.SPAN: scheme.span_noun}
    return {kind: own.get(kind, str(kind)) for kind in HitKind}


def usual_layer(store: Store, dataset: str, preferred: str = "") -> str:
    """The first that has answers of: the preferred, the gold, the user's own, others', and systems'."""
    own = store.file.annotator or user_name()
    layers = sorted(
        store.layers.all(dataset),
        key=lambda layer: (
            layer.name != preferred,
            list(Role).index(Role(layer.role or "")),
            layer.name != own,
        ),
    )
    return next((layer.name for layer in layers if has_answers(store, layer.id)), preferred or own)


def _pairs(given: Filter) -> Pairs:
    if not isinstance(given, Mapping):
        return tuple(given)
    several = {name: each if isinstance(each, list | tuple) else [each] for name, each in given.items()}
    return tuple((name, str(value)) for name, values in several.items() for value in values)


def _member(choices: type[StrEnum], noun: str, value: str) -> Any:
    if value not in list(choices):
        raise InputError(f"There is no {noun} {value!r}", remedy=f"Choose from: {', '.join(choices)}.")
    return choices(value)


def check_known(noun: str, name: str | None, known: Sequence[str]) -> None:
    """A misspelt name must not pass for one that nothing has."""
    if name and name not in known:
        remedy = f"It has: {', '.join(known[:30])}." if known else ""
        raise InputError(f"The dataset has no {noun} {name!r}", remedy=remedy)


def make_query(
    store: Store,
    dataset: str,
    pattern: str = "",
    *,
    regex: bool = False,
    whole_words: bool = False,
    match_case: bool | None = None,
    kind: str = "text",
    layer: str | Sequence[str] = (),
    status: str | None = None,
    fields: Filter = (),
    where: Filter = (),
    **conditions: Any,
) -> SearchQuery:
    """A query from a script's keywords. Unless it is said otherwise, case counts in a regular expression."""
    if regex and whole_words:
        raise InputError("A regular expression says itself where words end", remedy="Put \\b around it.")
    layers = tuple(dict.fromkeys([layer] if isinstance(layer, str) else layer))
    for name in layers:
        store.layers.id(dataset, name)
    query = SearchQuery(
        pattern,
        Matching.REGEX if regex else Matching.WHOLE if whole_words else Matching.WORDS,
        regex if match_case is None else match_case,
        kind=_member(HitKind, "kind of hit", kind),
        layers=layers or (usual_layer(store, dataset),),
        status=None if status is None else _member(Status, "status", status),
        values=_pairs(fields),
        meta=_pairs(where),
    )
    return replace(query, **conditions)
