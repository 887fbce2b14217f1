"""Writing WebAnno TSV 3.3, a file for each document, so that work can go on in INCEpTION."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.chain_edits import chained
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.relations import Relation
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import unused_name
from evalstudio.core.documents import DOCUMENT, document_names
from evalstudio.core.items import Extent, Item, item_name
from evalstudio.core.portable_names import FileNames
from evalstudio.core.text.offsets import Utf16
from evalstudio.core.text.tokens import tokenize, trim
from evalstudio.formats.coref.documents import Tokenization
from evalstudio.formats.format import Written
from evalstudio.formats.spans.links import link_fields
from evalstudio.formats.spans.marked_texts import left_out_note
from evalstudio.formats.spans.read_relations import relation_values
from evalstudio.formats.spans.webanno_rows import IDENTIFIER, NAMED_ENTITY

_SPAN, _RELATION, _COREF = "webanno.custom.Span", "webanno.custom.Relation", "webanno.custom.Coref"
_CHAIN = "de.tudarmstadt.ukp.dkpro.core.api.coref.type.CoreferenceLink"
_RESERVED_FEATURES = ("begin", "end", "sofa", "value", "label", "Governor", "Dependent")
_RESERVED = re.compile(r"[\\\[\]|_;*\t\n\r]|->")
_RESERVED_IN_TEXT = re.compile(r"[\\\t\r]")
_CONTROLS = {"\t": "t", "\n": "n", "\r": "r"}
_WIKIDATA_ID = re.compile(r"[QPL][0-9]+")

Cells = list[str]
"""What one annotation has in each column of its layer."""


def write_webanno(corpus: Corpus, chains: bool) -> Written:
    layers, losses = _Layers(corpus, chains), Counter[str]()
    pairs = zip(document_names(corpus.items), corpus.items, corpus.first_answers, strict=True)
    documents: dict[str | int, list[tuple[Item, Answer]]] = defaultdict(list)
    for index, (document, item, answer) in enumerate(pairs):
        documents[document or index].append((replace(item, key=item_name(item, index)), answer))
    names, files = FileNames(), {}
    for name, parts in documents.items():
        if text := _DocumentWriter(layers, losses).text(parts):
            files[f"{names.take(name if isinstance(name, str) else parts[0][0].key)}.tsv"] = text
    losses["ids that cannot be file names"] += names.changed
    return Written("", [*layers.notes(), *left_out_note(losses, "WebAnno TSV could not hold")], files)


def _escaped(text: str, reserved: re.Pattern[str] = _RESERVED) -> str:
    return reserved.sub(lambda match: "\\" + _CONTROLS.get(match[0], match[0]), text)


def _features(fields: Iterable[str], taken: Sequence[str]) -> dict[str, str]:
    """By field, a name that UIMA accepts: ASCII letters and digits."""
    features: dict[str, str] = {}
    for field in fields:
        name = re.sub(r"[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", field))
        name = name if name[:1].isalpha() else f"field{name}"
        features[field] = re.sub(
            r"\W", "", unused_name(name, {*_RESERVED_FEATURES, *taken, *features.values()})
        )
    return features


class _Layers:
    """The layers that every file declares. INCEpTION's own are used where they suffice."""

    def __init__(self, corpus: Corpus, chains: bool) -> None:
        answers = corpus.first_answers
        self.chains = chains
        self.links = link_fields(corpus.attributes)
        used = sorted({name for answer in answers for span in answer.spans for name, _ in span.attributes})
        self.link = next((name for name in self.links if name in used), "")
        self.span_features = _features((name for name in used if name != self.link), [IDENTIFIER])
        related = any(answer.relations for answer in answers)
        self.has_chain_layer = chains and not (used or related)
        """A chain layer has no place for fields or relations."""
        self.has_relations = related or (chains and not self.has_chain_layer)
        self.span_type = _SPAN if self.span_features or (chains and self.has_relations) else NAMED_ENTITY
        self.relation_type = _COREF if chains else _RELATION
        valued = {name for answer in answers for own in relation_values(answer).values() for name, _ in own}
        self.relation_features = _features(sorted(valued), [])

    def declarations(self) -> list[str]:
        if self.has_chain_layer:
            return [f"#T_CH={_CHAIN}|referenceRelation|referenceType"]
        spans = "|".join([f"#T_SP={self.span_type}", IDENTIFIER, "value", *self.span_features.values()])
        features = [
            f"#T_RL={self.relation_type}",
            "label",
            *self.relation_features.values(),
            f"BT_{self.span_type}",
        ]
        return [spans, "|".join(features)] if self.has_relations else [spans]

    def widths(self) -> list[int]:
        return [declaration.count("|") for declaration in self.declarations()]

    def notes(self) -> list[str]:
        """INCEpTION refuses a file whose layers its project lacks."""
        notes, opening = [], "Before importing, give the INCEpTION project a"
        if self.span_type == _SPAN:
            features = ", ".join([IDENTIFIER, "value", *self.span_features.values()])
            notes.append(f"{opening} span layer {_SPAN} with the string features {features}.")
        if self.has_relations:
            features = ", ".join(["label", *self.relation_features.values()])
            base = self.span_type.rpartition(".")[2]
            layer = f"relation layer {self.relation_type} on {base}"
            notes.append(f"{opening} {layer}, with the string features {features}.")
        return notes


class _DocumentWriter:
    """A row is a token, or a part of one that a span covers. Rows are known by their extents."""

    def __init__(self, layers: _Layers, losses: Counter[str]) -> None:
        self._layers, self._losses = layers, losses
        self._offset = self._sentences = self._numbers = self._chains = 0
        """How many UTF-16 units, sentences, numbered spans and chains the earlier items have taken."""

    def text(self, parts: Sequence[tuple[Item, Answer]]) -> str:
        """Empty if it has no token. Without layers, a text that nobody has started reads back as such."""
        is_started = any(answer.status is not Status.NOT_STARTED for _, answer in parts)
        sentences = [lines for item, answer in parts for lines in self._item(item, answer, is_started)]
        header = "\n".join(["#FORMAT=WebAnno TSV 3.3", *(self._layers.declarations() if is_started else ())])
        return f"{header}\n\n\n" + "\n\n".join(sentences) + "\n" if sentences else ""

    def _item(self, item: Item, answer: Answer, is_started: bool) -> Iterator[str]:
        answer = chained(answer) if self._layers.chains else answer
        self._count_losses(item, answer, is_started)
        sentences = _sentences(item, answer.spans)
        tokens = [token for sentence in sentences for token in sentence]
        rows_of = self._rows_of_spans(answer.spans, tokens)
        within = defaultdict(list)
        for token, row in sorted({pair for rows in rows_of.values() for pair in rows if pair[0] != pair[1]}):
            within[token].append(row)
        positions: list[dict[Extent, str]] = [{} for _ in sentences]
        for number, (sentence, own) in enumerate(zip(sentences, positions, strict=True), self._sentences + 1):
            for place, token in enumerate(sentence, 1):
                own[token] = f"{number}-{place}"
                own.update((row, f"{number}-{place}.{n}") for n, row in enumerate(within[token], 1))
        rows = {span_id: [row for _, row in pairs] for span_id, pairs in rows_of.items()}
        everywhere = {row: position for own in positions for row, position in own.items()}
        stacks = (
            self._chain_stacks(answer, rows)
            if self._layers.has_chain_layer
            else self._stacks(answer, rows, everywhere)
        )
        columns = list(zip(stacks, self._layers.widths(), strict=False)) if is_started else []
        units = Utf16(item.text)
        for sentence, own in zip(sentences, positions, strict=True):
            words = _escaped(item.text[sentence[0][0] : sentence[-1][1]], _RESERVED_IN_TEXT)
            lines = [f"#Text={line}" for line in words.split("\n")]
            for row, position in own.items():
                start, end = (self._offset + units.to_units(edge) for edge in row)
                cells = [
                    "|".join(each[column] for each in stack.get(row, ())) or "_"
                    for stack, width in columns
                    for column in range(width)
                ]
                lines.append(
                    "\t".join([position, f"{start}-{end}", _escaped(item.text[slice(*row)]), *cells, ""])
                )
            yield "\n".join(lines)
        self._losses["items without text"] += not sentences
        self._offset += units.length + 1
        self._sentences += len(sentences)

    def _rows_of_spans(
        self, spans: Sequence[Span], tokens: Sequence[Extent]
    ) -> dict[int, list[tuple[Extent, Extent]]]:
        """By each span's id, the tokens that it touches, each with the part that it covers."""
        starts, ends = [start for start, _ in tokens], [end for _, end in tokens]
        rows = {}
        for span in spans:
            touched = tokens[bisect_right(ends, span.start) : bisect_left(starts, span.end)]
            if span.start == span.end:
                touched = tokens[bisect_left(ends, span.start) : bisect_right(starts, span.start)][:1]
            if span.fragments or not touched:
                self._losses["discontinuous spans" if span.fragments else "spans between tokens"] += 1
                continue
            own = rows[span.id] = [((a, b), (max(a, span.start), min(b, span.end))) for a, b in touched]
            self._losses["spaces at the edges of spans"] += (own[0][1][0], own[-1][1][1]) != (
                span.start,
                span.end,
            )
        return rows

    def _stacks(
        self, answer: Answer, rows: dict[int, list[Extent]], positions: dict[Extent, str]
    ) -> list[dict[Extent, list[Cells]]]:
        """For the span layer and the relation layer, the annotations in each row."""
        layers, numbers = self._layers, {}
        answer = _with_chains_as_relations(answer, rows) if layers.chains else answer
        depth = Counter(row for own in rows.values() for row in own)
        spans, relations = defaultdict(list), defaultdict(list)
        for span in (span for span in answer.spans if span.id in rows):
            if len(rows[span.id]) > 1 or depth[rows[span.id][0]] > 1:
                numbers[span.id] = self._numbers = self._numbers + 1
            link, *others = self._values(span.attributes, [layers.link, *layers.span_features])
            suffix = f"[{numbers[span.id]}]" if span.id in numbers else ""
            cells = [value + suffix for value in (link, _escaped(span.label) or "*", *others)]
            for row in rows[span.id]:
                spans[row].append(cells)
        values = relation_values(answer)
        for relation in answer.relations:
            if relation.source not in rows or relation.target not in rows:
                self._losses["relations of those spans"] += 1
                continue
            ends = numbers.get(relation.source, 0), numbers.get(relation.target, 0)
            source = positions[rows[relation.source][0]] + ("[{}_{}]".format(*ends) if any(ends) else "")
            others = self._values(values[relation.id], list(layers.relation_features))
            relations[rows[relation.target][0]].append([_escaped(relation.label) or "*", *others, source])
        return [spans, relations]

    def _values(self, pairs: Sequence[tuple[str, str]], fields: Sequence[str]) -> Cells:
        cells = []
        for field in fields:
            values = [value for name, value in pairs if name == field]
            self._losses["several values of a field, now one with commas"] += len(values) > 1
            text = ", ".join(values)
            if field in self._layers.links and _WIKIDATA_ID.fullmatch(text):
                text = f"http://www.wikidata.org/entity/{text}"
            cells.append(_escaped(text) or "*")
        return cells

    def _chain_stacks(self, answer: Answer, rows: dict[int, list[Extent]]) -> list[dict[Extent, list[Cells]]]:
        types, stack = {chain.number: chain.type for chain in answer.chains}, defaultdict(list)
        mentions = sorted(
            (span for span in answer.spans if span.id in rows), key=lambda span: span.chain or 0
        )
        for chain, spans in groupby(mentions, lambda span: span.chain or 0):
            self._chains += 1
            for place, span in enumerate(spans, 1):
                kind = _escaped(span.label or types.get(chain, "")) or "*"
                for row in rows[span.id]:
                    stack[row].append([f"*->{self._chains}-{place}", f"{kind}[{self._chains}]"])
        return [stack]

    def _count_losses(self, item: Item, answer: Answer, is_started: bool) -> None:
        losses = self._losses
        losses["items' metadata and notes"] += bool(
            item.meta.keys() - {DOCUMENT} or item.parts or answer.note
        )
        losses["the status of unfinished items, which will read as done"] += is_started and not answer.done
        losses["notes and unsure flags"] += sum(bool(span.note or span.unsure) for span in answer.spans)
        losses["notes and unsure flags"] += sum(bool(relation.note) for relation in answer.relations)
        losses["chains' names and split antecedents"] += sum(
            bool(c.name or c.antecedents) for c in answer.chains
        )


def _with_chains_as_relations(answer: Answer, written: Container[int]) -> Answer:
    """Each mention points to the next of its chain, as in GUM."""
    links, latest = [], dict[int | None, Span]()
    types: dict[int | None, str] = {chain.number: chain.type for chain in answer.chains}
    for span in (span for span in answer.spans if span.id in written):
        if span.chain in latest:
            links.append(Relation(latest[span.chain].id, span.id, "coref"))
        latest[span.chain] = span
    spans = tuple(replace(span, label=span.label or types.get(span.chain, "")) for span in answer.spans)
    return replace(answer, spans=spans, relations=(*answer.relations, *links))


def _sentences(item: Item, spans: Sequence[Span]) -> list[list[Extent]]:
    """Tokens that do not overlap and that cover all but the spaces, as the format has no other text."""
    tokenized, sentences, reached = Tokenization(item, spans), list[list[Extent]](), 0
    for indices in tokenized.sentences or [range(0)]:
        sentence = []
        for index in indices:
            start, end = trim(item.text, max(tokenized.tokens[index][0], reached), tokenized.tokens[index][1])
            if start < end:
                sentence += [*_tokens_between(item.text, reached, start), (start, end)]
                reached = end
        sentences.append(sentence)
    sentences[-1] += _tokens_between(item.text, reached, len(item.text))
    return [sentence for sentence in sentences if sentence]


def _tokens_between(text: str, start: int, end: int) -> list[Extent]:
    return [(start + a, start + b) for a, b in tokenize(text[start:end])] if text[start:end].strip() else []
