"""Rows of tokens and tags as sentences with entities, whether they came as CoNLL or as a table."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.core.datasets import Role
from evalstudio.core.items import Item, item_of_words
from evalstudio.formats.collector import UNNAMED, Author
from evalstudio.formats.files.columns import IGNORE, METADATA, ColumnUses
from evalstudio.formats.files.headers import KnownNames
from evalstudio.formats.files.source import Source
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
from evalstudio.formats.spans.tags import OUTSIDE, TagScheme, invalid_tags, not_a_tag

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
    line: Callable[[int], int]
    """The line of the row at an index."""
    unspaced: Collection[int] = ()
    """The rows after whose token the text has no space."""


def read_rows(source: Source, rows: TokenRows) -> Corpus:
    layout, cells = rows.layout, rows.cells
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
    texts = MarkedTexts(source)
    words = ["_"] * len(cells[0]) if token is None else cells[token]
    # If every token is one character and some are spaces, no spaces are to be added.
    by_character = (" " in words or "" in words) and max(len(word.strip()) for word in set(words)) == 1
    words = [word or (" " if by_character else "_") for word in words] if "" in words else words
    unspaced = range(len(words)) if by_character else rows.unspaced
    starts = _sentence_starts(rows)
    kept = {layout.headers[index]: cells[index] for index, use in layout.uses.items() if use == METADATA}
    for start, end in pairwise([*starts, len(words)]):
        key, document = starts[start]
        meta = {name: cell for name, col in kept.items() if (cell := next(filter(None, col[start:end]), ""))}
        meta |= {"document": document} if document else {}
        item = _item(words, range(start, end), unspaced, key, meta)
        text = texts.add(item, rows.line(start))
        for author, levels in authors.items():
            scheme = schemes[author]
            spans = sum((scheme.spans(cells[index][start:end], item.tokens) for index in levels), ())
            if author in links:
                spans = linked(source, spans, item.tokens, links[author][start:end])
            text.answers[author] = Answer(spans=spans) if spans else _NO_ENTITIES
    return replace(texts.corpus(), settings=chooser.settings(choice))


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
        if odd := invalid_tags(distinct := set(column)):
            index, tag = next(place for place in enumerate(column) if place[1] in odd)
            raise not_a_tag(source, tag, rows.line(index))
        tags |= distinct
    if author[1] is Role.SYSTEM:
        # A system's tags are read in the tag scheme of the gold in the same file.
        tags.update(*(rows.cells[index] for index in tag_columns(rows.cells)[:1]))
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
            source.leave_out(f"tags in {layout.headers[index]}", sum(tag not in OUTSIDE for tag in column))
        elif set(column) - OUTSIDE - {""} and not (index == 0 and all(map(str.isdecimal, set(column)))):
            source.leave_out("other columns")


def _sentence_starts(rows: TokenRows) -> dict[int, SentenceIds]:
    """A new id of a sentence or a document starts a sentence too. Its other rows may leave the id out."""
    columns = {use: rows.cells[i] for i, use in rows.layout.uses.items() if use in ("sentence", "document")}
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


def _item(
    words: Sequence[str], rows: range, unspaced: Collection[int], key: str, meta: dict[str, str]
) -> Item:
    if not unspaced:
        return item_of_words(words[rows.start : rows.stop], key, meta)
    pieces = [words[index] + " " * (index not in unspaced and index != rows[-1]) for index in rows]
    starts = accumulate(map(len, pieces), initial=0)
    tokens = tuple((start, start + len(words[index])) for start, index in zip(starts, rows, strict=False))
    return Item("".join(pieces), key, meta, tokens, (0,))
