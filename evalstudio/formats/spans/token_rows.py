"""Rows of tokens and tags as sentences with entities, whether they came as CoNLL or as a table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import compress, count, pairwise, repeat
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from evalstudio.annotations.answers import Answer, assembled
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.spans import Span
from evalstudio.core.bulk import EMPTY_MAP
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.items import Item
from evalstudio.formats.collector import UNNAMED, Author
from evalstudio.formats.files.columns import IGNORE, METADATA, ColumnUses
from evalstudio.formats.files.headers import KnownNames
from evalstudio.formats.files.source import Source
from evalstudio.formats.spans.cell_columns import CellColumn, Offsets, TokenExtents, tally
from evalstudio.formats.spans.link_columns import column_links, link_columns, linked, links_of_tags
from evalstudio.formats.spans.links import LINK
from evalstudio.formats.spans.marked_texts import MarkedTexts
from evalstudio.formats.spans.tag_columns import (
    NAMES,
    Cells,
    ColumnChoice,
    TagColumns,
    tag_columns,
    token_column,
)
from evalstudio.formats.spans.tags import OUTSIDE, Entity, TagScheme, invalid_tags, not_a_tag

_NO_ENTITIES = Answer()


class SentenceIds(NamedTuple):
    """The ids that a file gives a sentence and its document."""

    key: str = ""
    document: str = ""


@dataclass(frozen=True, slots=True)
class TokenRows:
    layout: ColumnUses
    cells: Cells
    sentence_starts: dict[int, SentenceIds]
    """By the index of each row that starts a sentence. A column of sentences' ids may start more."""
    lines: Sequence[int] | Offsets
    """Each row's line in the file."""
    unspaced: Collection[int] = ()
    """The rows after whose token the text has no space."""


def read_rows(source: Source, rows: TokenRows) -> Corpus:
    layout, cells = rows.layout, list(map(CellColumn.of, rows.cells))
    rows = replace(rows, cells=cells)
    source.columns = layout
    layout.uses = {
        index: key for key in source.options.columns for index in layout.chosen(source.options.columns, key)
    }
    if (token := token_column(layout, cells, source.options)) is not None:
        layout.uses[token] = "token"
    wanted = {key: NAMES[key] for key in ("sentence", "document") if not source.options.columns.get(key)}
    named = KnownNames(wanted).find(layout.headers, list(layout.uses))
    layout.uses |= {index: key for key, index in named.items()}
    of_links = link_columns(layout, cells)
    layout.uses |= dict.fromkeys(of_links, LINK)
    chooser = TagColumns(source, layout, cells)
    choice = chooser.choose()
    authors = _authors(source, layout, choice)
    schemes = {author: _scheme(source, rows, author, levels) for author, levels in authors.items()}
    links = _links(rows, of_links, authors, choice)
    _leave_out_others(source, rows, chooser.candidates)
    sentences = _Sentences(CellColumn.of(["_"] * len(cells[0])) if token is None else cells[token], rows)
    layers = []
    for author, levels in authors.items():
        answers = sentences.answers(
            schemes[author].entities([cells[i].marked for i in levels], sentences.ids)
        )
        for index, (start, end) in enumerate(pairwise(sentences.bounds) if author in links else ()):
            tokens = sentences.items[index].tokens
            spans = linked(source, answers[index].spans, tokens, links[author][start:end])
            answers[index] = Answer(spans=spans) if spans else _NO_ENTITIES
        layers.append(LayerAnswers(Layer(*author), answers))
    lines = np.take(rows.lines, sentences.bounds[:-1]).tolist()
    return MarkedTexts(source).corpus_of(sentences.items, layers, lines, chooser.settings(choice))


class _Sentences:
    """The items that a column of words makes, and each word's start and end in its sentence."""

    def __init__(self, words: CellColumn, rows: TokenRows) -> None:
        spaces = np.ones(len(words), np.bool_)
        spaces[list(rows.unspaced)] = False
        if (words.lengths <= words.beginning(" ")).any():
            # If every token is one character and some are spaces, no spaces are to be added.
            by_character = max(len(word.strip()) for word in set(words)) == 1
            words = CellColumn.of([word or (" " if by_character else "_") for word in words])
            spaces &= not by_character
        self.ids = _sentence_starts(rows)
        self.bounds = [*self.ids, len(words)]
        self._bounds = np.array(self.bounds)
        texts, self._edges = words.sentences(spaces, self._bounds)
        keys = [ids.key for ids in self.ids.values()]
        tokens = map(TokenExtents, repeat(self._edges), self.bounds, self.bounds[1:])
        self.items = list(map(Item, texts, keys, self._metadata(rows), tokens, repeat((0,))))

    def _metadata(self, rows: TokenRows) -> list[Mapping[str, str]]:
        """Of a column that is kept, each sentence has the first cell that is filled."""
        kept = [index for index, use in rows.layout.uses.items() if use == METADATA]
        columns = [
            (rows.layout.headers[index], self._first_filled(list(rows.cells[index]))) for index in kept
        ]
        columns.append(("document", [ids.document for ids in self.ids.values()]))
        metadata = [EMPTY_MAP] * len(self.ids)
        for name, values in columns:
            for index in compress(count(), values):
                metadata[index] = {**metadata[index], name: values[index]}
        return metadata

    def _first_filled(self, cells: Sequence[str]) -> list[str]:
        return [next(filter(None, cells[start:end]), "") for start, end in pairwise(self.bounds)]

    def answers(self, entities: Sequence[Entity]) -> list[Answer]:
        """One for each sentence."""
        firsts, lasts = (np.fromiter(map(itemgetter(side), entities), np.intp) for side in (0, 1))
        extents = self._edges[0, firsts].tolist(), self._edges[1, lasts].tolist()
        # Spans recur from one sentence to the next, and equal ones are one object.
        span_of = cache(lambda start, end, label, odd: Span(start, end, label, malformed=odd))
        spans = tuple(map(span_of, *extents, *(map(itemgetter(place), entities) for place in (2, 3))))
        cuts = np.searchsorted(firsts, self._bounds)
        marked = np.flatnonzero(np.diff(cuts))
        groups = [spans[start:end] for start, end in pairwise([*cuts[marked].tolist(), len(spans)])]
        answers = [_NO_ENTITIES] * len(self.items)
        for index, answer in zip(marked.tolist(), assembled(len(groups), {"spans": groups}), strict=True):
            answers[index] = answer
        return answers


def _links(
    rows: TokenRows, columns: Sequence[int], authors: dict[Author, Sequence[int]], choice: ColumnChoice
) -> dict[Author, list[str]]:
    """Each token's link, for the authors who have a column of them. The other such columns are set free."""
    layout, own = rows.layout, {}
    for author, levels in authors.items():
        beside_gold = bool(choice.tags) and levels[0] in choice.predicted
        index = links_of_tags(layout, columns, levels[0], beside_gold)
        if index is not None and not (levels[0] in choice.predicted and choice.predicted[1:]):
            own[author] = index
    for unused in set(columns) - set(own.values()):
        del layout.uses[unused]
    return {author: column_links(layout, rows.cells, index) for author, index in own.items()}


def _scheme(source: Source, rows: TokenRows, author: Author, levels: Sequence[int]) -> TagScheme:
    tags: set[str] = set()
    for column in (rows.cells[level] for level in levels):
        if odd := invalid_tags(distinct := set(tally(column))):
            index, tag = next(place for place in enumerate(column) if place[1] in odd)
            raise not_a_tag(source, tag, int(rows.lines[index]))
        tags |= distinct
    if author[1] is Role.SYSTEM:
        # A system's tags are read in the tag scheme of the gold in the same file.
        tags.update(*(tally(rows.cells[index]) for index in tag_columns(rows.cells)[:1]))
    return TagScheme(tags)


def _authors(source: Source, layout: ColumnUses, choice: ColumnChoice) -> dict[Author, Sequence[int]]:
    """Whose answers each column holds. With a role, only its columns are read, unless both were named."""
    tags, predicted = choice
    if tags and predicted and source.options.role and not source.options.columns.get("tags"):
        tags, predicted = ((), predicted) if source.options.role is Role.SYSTEM else (tags, ())
    layout.uses = {index: use for index, use in layout.uses.items() if use not in ColumnChoice._fields}
    layout.uses |= dict.fromkeys(tags, "tags") | dict.fromkeys(predicted, "predicted")
    authors: dict[Author, Sequence[int]] = {("", Role.GOLD) if predicted else UNNAMED: tags} if tags else {}
    for index in predicted:
        name = f"{source.stem} column {index + 1}" if layout.has_header is False else layout.headers[index]
        authors[name if len(predicted) > 1 else "", Role.SYSTEM] = [index]
    return authors


def _leave_out_others(source: Source, rows: TokenRows, tagged: Sequence[int]) -> None:
    layout = rows.layout
    for index, column in enumerate(rows.cells):
        if layout.uses.setdefault(index, IGNORE) != IGNORE:
            continue
        if index in tagged:
            source.leave_out(
                f"tags in {layout.headers[index]}",
                sum(n for tag, n in tally(column).items() if tag not in OUTSIDE),
            )
        elif any(cell and cell not in OUTSIDE for cell in column) and not (
            index == 0 and all(map(str.isdecimal, column))
        ):
            source.leave_out("other columns")


def _sentence_starts(rows: TokenRows) -> dict[int, SentenceIds]:
    """A new id of a sentence or a document starts a sentence too. Its other rows may leave the id out."""
    columns = {
        use: list(rows.cells[i]) for i, use in rows.layout.uses.items() if use in ("sentence", "document")
    }
    if not columns:
        return rows.sentence_starts
    starts, current = {}, dict.fromkeys(columns, "")
    for index in range(len(rows.cells[0])):
        new = {
            use: column[index] for use, column in columns.items() if column[index] not in ("", current[use])
        }
        current |= new
        if new or index in rows.sentence_starts:
            key, document = rows.sentence_starts.get(index, SentenceIds())
            starts[index] = SentenceIds(key, current.get("document", document))
    return starts
