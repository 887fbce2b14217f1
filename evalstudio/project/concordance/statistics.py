"""What a layer holds, as counts of hits. Each count carries the query that lists them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

from evalstudio.annotations.answers import Status
from evalstudio.annotations.chain_edits import ZERO
from evalstudio.annotations.field_edits import values_of
from evalstudio.annotations.scheme import Scheme
from evalstudio.annotations.scheme_checks import CHOICE_TYPES
from evalstudio.core.bulk import in_bulk
from evalstudio.core.datasets import FieldType
from evalstudio.core.errors import InputError
from evalstudio.core.progress import Progress, silent
from evalstudio.core.tables import Table
from evalstudio.core.text.tokens import TokenCounter
from evalstudio.project.annotation.schemes import scheme_of
from evalstudio.project.concordance.hits import AnsweredItem, HitFilter, is_word, one_line
from evalstudio.project.concordance.query import KIND_OF_SUBJECT, HitKind, SearchQuery, kinds_of, make_query
from evalstudio.project.concordance.searching import answered_items, check_names
from evalstudio.project.concordance.texts import TextCache
from evalstudio.project.scores.slices import NONE, slice_order
from evalstudio.store.store import Store

COMMONEST = 20
"""How many strings are given, and values of a field that is not a choice."""
_MOST_CHOICES, _MOST_GROUPS = 500, 10_000

TOTAL, STATUS, LABEL, FIELD, LENGTH, STRING = "total", "status", "label", "field", "length", "string"
DOCUMENTS = "documents"
"""How many documents the items are parts of. Its query lists the items."""
_ASPECTS = (TOTAL, STATUS, LABEL, FIELD, LENGTH, STRING)
_EDGES = (0, 1, 2, 3, 4, 5, 6, 11, 21, 31, 51, 101, 201, 501, 1001, 2001, 5001, 10_001, 100_001, 10**12)
_ITEM_EDGES = (0, 1, *_EDGES[6:])


@dataclass(frozen=True, slots=True)
class CountGrouping:
    """One way of dividing the hits of one kind."""

    kind: HitKind
    aspect: str
    field: str = ""


_DOCUMENTS = CountGrouping(HitKind.ITEM, DOCUMENTS)


@dataclass(frozen=True, slots=True)
class HitCount:
    breakdown: CountGrouping
    name: str
    """The label, value, range of lengths or string."""
    group: str | None
    """A value of the metadata that the counts are divided by, empty where it is missing. None for all."""
    count: int
    query: SearchQuery


@dataclass(frozen=True, slots=True)
class CorpusStatistics:
    layer: str
    by: str
    counts: list[HitCount]
    mean_lengths: dict[HitKind, float]
    distinct: dict[CountGrouping, int]
    """How many different strings or values there are, of which only the commonest may have counts."""

    def table(self) -> Table:
        rows = [
            (
                self.layer,
                "all" if each.group is None else f"{self.by}={each.group or NONE}",
                str(each.breakdown.kind),
                each.breakdown.aspect,
                each.breakdown.field,
                each.name,
                each.count,
            )
            for each in self.counts
        ]
        return Table(("layer", "slice", "kind", "aspect", "field", "value", "count"), rows)


class _GroupCounters:
    """For each breakdown, how many hits of one group have each value.

    Words, items and entities are too many to make a hit of each, so they are counted directly.
    """

    def __init__(self, scheme: Scheme, by_rule: TokenCounter) -> None:
        self.counters: defaultdict[CountGrouping, Counter[Any]] = defaultdict(Counter)
        self._filter, self._by_rule = HitFilter(SearchQuery(), scheme), by_rule
        self._runs, self._tokens = Counter[str](), Counter[str]()
        self._of = {
            kind: {each: self.counters[CountGrouping(kind, each)] for each in _ASPECTS}
            for kind in kinds_of(scheme)
        }
        self._fields = {
            kind: [
                (field, self.counters[CountGrouping(kind, FIELD, field.name)])
                for field in scheme.fields
                if KIND_OF_SUBJECT.get(field.subject) is kind
            ]
            for kind in self._of
        }

    def add(self, source: AnsweredItem) -> None:
        text, answer = source.item.text, source.answer
        if source.given_tokens:
            self._tokens.update([text[start:end] for start, end in source.tokens])
            length = len(source.tokens)
        else:
            self._runs.update(runs := self._by_rule.runs(text))
            length = self._by_rule.total(runs)
        self._of[HitKind.ITEM][STATUS][answer.status] += 1
        self._of[HitKind.ITEM][LENGTH][length] += 1
        for field, counter in self._fields[HitKind.ITEM]:
            counter.update(set(filter(None, values_of(answer, field.name))) or [""])
        if self._filter.chained:
            self._add_hits(source, HitKind.SPAN)
            self._add_hits(source, HitKind.CHAIN)
        elif HitKind.SPAN in self._of:
            self._add_entities(source)
        if answer.relations:
            self._add_hits(source, HitKind.RELATION)

    def _add_entities(self, source: AnsweredItem) -> None:
        own, text = self._of[HitKind.SPAN], source.item.text
        for span in source.answer.spans:
            if span.output:
                continue
            wording = span.text(text)
            own[LABEL][span.label] += 1
            own[STRING][one_line(wording) or ZERO] += 1
            own[LENGTH][sum([self._length(source, *piece) for piece in span.pieces])] += 1
            for field, counter in self._fields[HitKind.SPAN]:
                values = {value for name, value in span.attributes if name == field.name}
                counter.update(values - {""} if values else [""] * field.applies_to(span.label))

    def _length(self, source: AnsweredItem, start: int, end: int) -> int:
        text = source.item.text
        edges = text[max(start - 1, 0) : start] + text[end : end + 1]
        if source.given_tokens or edges.strip(" ") or not text[start : start + 1].isalnum():
            return len(source.near_tokens.within(start, end))
        return self._by_rule.total(text[start:end].split(" "))

    def _add_hits(self, source: AnsweredItem, kind: HitKind) -> None:
        for hit in source.hits(kind) if kind in self._of else ():
            own = self._of[kind]
            own[LABEL][hit.relations[0].label if kind is HitKind.RELATION else hit.labels[0]] += 1
            if kind is HitKind.SPAN:
                own[STRING][hit.text] += 1
            if kind is not HitKind.RELATION:
                own[LENGTH][source.length(hit)] += 1
            for field, counter in self._fields[kind]:
                values = [value for name, value in hit.values if name == field.name and value]
                counter.update(values or [""] * self._filter.has_value(hit, field.name, ""))

    def add_up(self) -> None:
        """Once all the items are added."""
        for kind, own in self._of.items():
            own[TOTAL][""] = own[STATUS if kind is HitKind.ITEM else LABEL].total()
        tokens, words = self._tokens, self.counters[CountGrouping(HitKind.WORD, STRING)]
        for run, number in self._runs.items():
            for token in self._by_rule.tokens(run):
                tokens[token] += number
        for token, number in tokens.items():
            if is_word(token):
                words[one_line(token)] += number
        self.counters[CountGrouping(HitKind.TOKEN, TOTAL)][""] = tokens.total()
        self.counters[CountGrouping(HitKind.WORD, TOTAL)][""] = words.total()


def _breakdowns(scheme: Scheme) -> Iterator[CountGrouping]:
    item, *marked = kinds_of(scheme)
    yield from (CountGrouping(kind, TOTAL) for kind in (item, HitKind.TOKEN, HitKind.WORD, *marked))
    yield from (CountGrouping(kind, LABEL) for kind in marked)
    for field in scheme.fields:
        if (kind := KIND_OF_SUBJECT.get(field.subject)) is not None and kind in (item, *marked):
            yield CountGrouping(kind, FIELD, field.name)
    yield CountGrouping(item, STATUS)
    yield from (CountGrouping(kind, LENGTH) for kind in (*marked, item) if kind is not HitKind.RELATION)
    yield from (CountGrouping(kind, STRING) for kind in (*marked[:1], HitKind.WORD))


def _rows(
    breakdown: CountGrouping, overall: Counter[Any], scheme: Scheme
) -> Iterator[tuple[str, list[Any], dict[str, Any]]]:
    """For each count: its name, the values that it adds up, and the conditions that select its hits."""
    by_count = sorted(overall, key=lambda value: (-overall[value], value))
    if breakdown.aspect == TOTAL:
        yield "", [""], {}
    elif breakdown.aspect == STATUS:
        yield from ((str(status), [status], {"status": status}) for status in Status if overall[status])
    elif breakdown.aspect == LABEL:
        of_relations = breakdown.kind is HitKind.RELATION
        unused = (label.name for label in (scheme.relations if of_relations else scheme.span_labels))
        for label in dict.fromkeys([*by_count, *unused]):
            yield label or "(unlabelled)", [label], {"relation" if of_relations else "label": label}
    elif breakdown.aspect == FIELD:
        field = next(field for field in scheme.fields if field.name == breakdown.field)
        others = [value for value in by_count if value and value not in field.values]
        others = others[: _MOST_CHOICES if field.type in CHOICE_TYPES else COMMONEST]
        if field.type is FieldType.NUMBER:
            others.sort(key=slice_order)
        for value in (*field.values, *others, *[""] * bool(overall[""])):
            yield value or "(no value)", [value], {"values": ((breakdown.field, value),)}
    elif breakdown.aspect == LENGTH:
        for low, end in pairwise(_ITEM_EDGES if breakdown.kind is HitKind.ITEM else _EDGES):
            if overall and min(overall) < end and low <= max(overall):
                name = (
                    f"{low:,}"
                    if end == low + 1
                    else f"{low:,}+"
                    if end == _EDGES[-1]
                    else f"{low:,}–{end - 1:,}"
                )
                yield name, [n for n in overall if low <= n < end], {"length": (low, end - 1)}
    else:
        yield from ((string, [string], {"string": string}) for string in by_count[:COMMONEST])


@in_bulk()
def count_hits(
    texts: TextCache, query: SearchQuery, by: str = "", progress: Progress = silent
) -> CorpusStatistics:
    """Of the query, only its one layer, its status and its metadata count."""
    if len(query.layers) != 1:
        raise InputError("Statistics are of one layer at a time")
    query = SearchQuery(layers=query.layers, status=query.status, meta=query.meta)
    if by and (groups_asked := len(texts.metadata(progress).get(by, ()))) > _MOST_GROUPS:
        cause = f"{by} has {groups_asked:,} values, and at most {_MOST_GROUPS:,} can be counted apart"
        raise InputError(cause, remedy="Count by something that items share.")
    scheme = scheme_of(texts.store, texts.dataset)
    documents = texts.documents(progress)
    tally = defaultdict[str, _GroupCounters](partial(_GroupCounters, scheme, TokenCounter()))
    for source in answered_items(
        texts, query, scheme, lambda done, total, _: progress(done, total, "Counting")
    ):
        of_group = tally[source.item.meta.get(by, "") if by else ""]
        of_group.add(source)
        if documents:
            of_group.counters[_DOCUMENTS][documents[source.item.id]] += 1
    for of_group in tally.values():
        of_group.add_up()
    groups = sorted(tally, key=lambda group: slice_order(group or NONE))
    other_meta = tuple(pair for pair in query.meta if pair[0] != by)
    counts, means, distinct = [], {}, {}
    for breakdown in _breakdowns(scheme):
        overall = Counter[Any]()
        for group in groups:
            overall.update(tally[group].counters[breakdown])
        distinct[breakdown] = len(overall.keys() - {""})
        if breakdown.aspect == LENGTH and overall:
            means[breakdown.kind] = sum(length * n for length, n in overall.items()) / overall.total()
        for name, values, conditions in _rows(breakdown, overall, scheme):
            listing = replace(query, kind=breakdown.kind, **conditions)
            count = partial(HitCount, breakdown, name)
            counts.append(count(None, sum(overall[value] for value in values), listing))
            for group in groups if by else ():
                own = tally[group].counters[breakdown]
                in_group = replace(listing, meta=(*other_meta, (by, group)))
                counts.append(count(group, sum(own[value] for value in values), in_group))
    if in_groups := {group: own for group in groups if (own := tally[group].counters[_DOCUMENTS])}:
        items = replace(query, kind=HitKind.ITEM)
        counts.append(HitCount(_DOCUMENTS, "", None, len(set().union(*in_groups.values())), items))
        for group, own in in_groups.items() if by else ():
            in_group = replace(items, meta=(*other_meta, (by, group)))
            counts.append(HitCount(_DOCUMENTS, "", group, len(own), in_group))
    return CorpusStatistics(query.layers[0], by, counts, means, distinct)


def statistics(
    store: Store, dataset: str, *, by: str = "", progress: Progress = silent, **scope: Any
) -> CorpusStatistics:
    """Takes `layer`, `status` and `where`."""
    if unknown := scope.keys() - {"layer", "status", "where"}:
        raise InputError(
            f"Statistics take no {min(unknown)!r}", remedy="They take layer, status, where and by."
        )
    texts, query = TextCache(store, dataset), make_query(store, dataset, **scope)
    check_names(texts, query, by)
    return count_hits(texts, query, by, progress)
