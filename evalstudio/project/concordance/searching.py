"""Searching a dataset: one generator of hits, and the table that is exported."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.annotations.chains import CHAIN_TYPE, CHAINS
from evalstudio.annotations.scheme import Scheme
from evalstudio.annotations.spans import SPANS
from evalstudio.core.errors import InputError
from evalstudio.core.progress import Progress, silent
from evalstudio.core.tables import Cell, Table
from evalstudio.core.text.patterns import TextPattern, skeleton
from evalstudio.project.annotation.schemes import scheme_of
from evalstudio.project.concordance.hits import STRETCHES, AnsweredItem, Hit, HitFilter
from evalstudio.project.concordance.query import HitKind, SearchQuery, check_known, make_query, usual_layer
from evalstudio.project.concordance.texts import ItemText, TextCache
from evalstudio.store.searching import shortlist, tokens_of
from evalstudio.store.store import Store

_JOINED = 100
_FIRST_READ, _LARGEST_READ = 16, 1000
"""How many items' answers are read at once: few at first, so that the first hits come soon."""


def find_hits(texts: TextCache, query: SearchQuery, progress: Progress = silent) -> Iterator[Hit]:
    """In the order of the items, then of the query's layers, then of the text."""
    scheme = scheme_of(texts.store, texts.dataset)
    kind, conditions = query.listing(scheme), HitFilter(query, scheme)
    pattern = None
    if query.has_pattern:
        pattern = TextPattern(
            query.pattern,
            query.matching,
            match_case=query.match_case,
            match_diacritics=query.match_diacritics,
        )
    whole_words = pattern is not None and pattern.needs_tokens
    tokens = whole_words or query.length is not None or kind in (HitKind.TOKEN, HitKind.WORD)
    required = pattern.required if pattern else []
    if query.string and kind in (HitKind.WORD, HitKind.SPAN):
        required = [*required, *(skeleton(word) for word in query.string.split() if word.isalnum())]
    prefilter = pattern if not required and kind in (HitKind.TEXT, HitKind.ITEM) else None
    for source in answered_items(texts, query, scheme, progress, required, prefilter, tokens):
        try:
            yield from (
                hit for hit in source.hits(kind, pattern, query.string) if conditions.passes(hit, source)
            )
        except TimeoutError:
            raise InputError(
                f"The regular expression was stopped, since it takes too long on {source.item.key!r}",
                remedy="Avoid a repetition inside another, as in (a+)+.",
            ) from None


def answered_items(
    texts: TextCache,
    query: SearchQuery,
    scheme: Scheme,
    progress: Progress = silent,
    required: Iterable[str] = (),
    prefilter: TextPattern | None = None,
    tokens: bool = True,
) -> Iterator[AnsweredItem]:
    """The items with the query's metadata and status, less some that can have no hit, in each layer.

    Those are the ones whose skeleton lacks something `required`, and ones that `prefilter` cannot match.
    """
    store, dataset = texts.store, texts.dataset
    names = query.layers or (usual_layer(store, dataset),)
    layers = {name: store.layers.find(dataset, name) for name in names}
    size = _FIRST_READ
    listed = _shortlist(store, query, scheme, layers)
    for batch in _candidates(texts, query, listed, list(required), progress):
        items = _prefiltered(batch, prefilter) if prefilter else iter(batch)
        while some := list(islice(items, size)):
            size = min(2 * size, _LARGEST_READ)
            ids = [item.id for item in some]
            given = tokens_of(store, ids) if tokens else {}
            answers = {name: store.answers.load(number, ids) for name, number in layers.items()}
            for item in some:
                for name, held in answers.items():
                    answer = held.get(item.id, NO_ANSWER)
                    if query.status in (None, answer.status):
                        yield AnsweredItem(item, given.get(item.id, ()), name, answer, CHAINS in scheme)


def _prefiltered(items: list[ItemText], pattern: TextPattern) -> Iterator[ItemText]:
    """One search of many short texts together is far quicker than a search of each."""
    step = _JOINED if pattern.joinable else 1
    for start in range(0, len(items), step):
        some = items[start : start + step]
        if len(some) == 1 or pattern.may_match("\n".join([item.text for item in some])):
            yield from (item for item in some if pattern.may_match(item.text))


def _shortlist(store: Store, query: SearchQuery, scheme: Scheme, layers: dict[str, int]) -> set[int] | None:
    label = query.label or ""
    values = [value for _, value in query.values] + [label] * (SPANS not in scheme)
    items: set[int] = set()
    for number in layers.values():
        listed = shortlist(
            store,
            number,
            label=label if SPANS in scheme else "",
            relation=query.relation or "",
            values=list(filter(None, values)),
            status=query.status,
            noted=query.note is not None,
            unsure=query.unsure,
        )
        if listed is None:
            return None
        items |= listed
    return items


def _candidates(
    texts: TextCache, query: SearchQuery, listed: set[int] | None, required: list[str], progress: Progress
) -> Iterator[list[ItemText]]:
    allowed = defaultdict(set)
    for name, value in query.meta:
        allowed[name].add(value)
    first, *others = required or [""]
    for batch in texts.batches(progress, "Searching"):
        items = batch.items
        if first:
            pairs = zip(items, batch.skeletons, strict=True)
            items = [item for item, text in pairs if first in text and all(part in text for part in others)]
        if listed is not None:
            items = [item for item in items if item.id in listed]
        for name, values in allowed.items():
            items = [item for item in items if item.meta.get(name, "") in values]
        yield items


def check_names(texts: TextCache, query: SearchQuery, by: str = "") -> None:
    """Refuse a label, relation, field or metadata name that the dataset lacks."""
    store, dataset = texts.store, texts.dataset
    scheme = scheme_of(store, dataset)
    labels = [label.name for label in scheme.span_labels]
    if query.label and query.label not in labels and (CHAINS in scheme or SPANS not in scheme):
        fields = [CHAIN_TYPE] if CHAINS in scheme else [field.name for field in scheme.fields]
        labels += [value for field in scheme.fields if field.name in fields for value in field.values]
        labels += [value for name in fields for value in store.fields.value_counts(dataset, name) if value]
    check_known("label", query.label, list(dict.fromkeys(labels)))
    check_known("relation", query.relation, [label.name for label in scheme.relations])
    for name, _ in query.values:
        check_known("field", name, [field.name for field in scheme.fields])
    if wanted := [name for name in (by, *dict(query.meta)) if name]:
        known = list(texts.metadata())
        for name in wanted:
            check_known("metadata", name, known)


def search(store: Store, dataset: str, pattern: str = "", **conditions: Any) -> list[Hit]:
    """Takes the keywords of `make_query`."""
    texts, query = TextCache(store, dataset), make_query(store, dataset, pattern, **conditions)
    check_names(texts, query)
    return list(find_hits(texts, query))


def label_of(hit: Hit) -> str:
    """What the layer has at a hit, in a few words. A span with other edges is given in brackets."""
    if hit.kind is HitKind.RELATION:
        return hit.relations[0].label or "unlabelled"
    names = [label or "unlabelled" for label in hit.labels]
    if hit.kind in STRETCHES:
        extent = ((hit.start, hit.end),)
        names = [n if s.pieces == extent else f"({n})" for n, s in zip(names, hit.spans, strict=True)]
    return ", ".join(dict.fromkeys(names))


def hit_table(hits: Iterable[Hit]) -> Table:
    """With a column for each field and each name of metadata that a hit has."""
    columns = ["id", "layer", "start", "end", "left", "hit", "right", "label", "chain", "relations"]
    columns += ["status", "note", "unsure"]
    records = []
    for hit in hits:
        cells: list[Cell] = [hit.key, hit.layer, hit.start, hit.end, hit.before, hit.text, hit.after]
        relations = ", ".join(dict.fromkeys(relation.label for relation in hit.relations))
        cells += [label_of(hit), ", ".join(hit.chains), relations, str(hit.status), "\n".join(hit.notes)]
        cells.append("yes" if any(span.unsure for span in hit.spans) else "")
        record = dict(zip(columns, cells, strict=True))
        if hit.covered:
            record["covered text"] = hit.covered
        for name, value in hit.values:
            title = f"field {name}" if name in columns else name
            record[title] = f"{record[title]}|{value}" if title in record else value
        record.update({f"meta {name}": value for name, value in hit.meta.items()})
        records.append(record)
    return Table.of_records(records) if records else Table(columns, [])
