"""A table with a row for each row of CoNLL-U: our own export of answers, or one made by hand."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.core.items import Extent
from evalstudio.formats.collector import CorpusCollector
from evalstudio.formats.files.sheet import Row
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, has_columns, read_table
from evalstudio.formats.format import Evidence, Format, role_named
from evalstudio.formats.treebanks.conllu import ConlluSentence, Passage, check_numbering, lay_out
from evalstudio.formats.treebanks.parses import check_tree

WORD_COLUMNS = ("number", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_COLUMNS: dict[str, tuple[str, ...]] = dict.fromkeys((*WORD_COLUMNS, "layer", "role", "text"), ()) | {
    "number": ("number", "id"),
    "sentence": ("sentence", "sent_id"),
}
_REQUIRED = ("number", "form", "head", "deprel")


def _read(source: Source) -> Corpus:
    by_layer = defaultdict(list)
    for row in read_table(source, _COLUMNS, _REQUIRED).rows:
        # A row without a word of its own shows one of the gold's that was missed.
        if row["number"].strip() or row["form"].strip():
            by_layer[row["layer"].strip(), role_named(row["role"])].append(row)
    collector = CorpusCollector()
    for author, rows in by_layer.items():
        repeats: defaultdict[str, int] = defaultdict(int)
        for first, sentence in _sentences(rows):
            check_tree(check_numbering(sentence, source), source)
            passage = lay_out([sentence], key := first["sentence"].strip())
            repeats[key] += 1
            known = collector.items.get(place := (key, repeats[key]))
            fitted = _respaced(passage, known.text if known else first["text"])
            if known and not fitted:
                cause = f"The sentence {key!r} has other words than on line {collector.lines[place]}"
                raise first.error(
                    cause, "Give a layer that cuts sentences in its own way a table of its own."
                )
            collector.add((fitted or passage).item, first.line, place)
            collector.answers[author][place] = Answer(words=(fitted or passage).words)
    return collector.corpus()


def _cell(row: Row, name: str) -> str:
    # Tabs and line breaks would not survive an export as CoNLL-U, and pandas writes 3.0 beside empty cells.
    cell = " ".join(row[name].split()) or "_"
    return cell.removesuffix(".0") if name in ("number", "head") else cell


def _sentences(rows: Sequence[Row]) -> Iterator[tuple[Row, ConlluSentence]]:
    # A multiword token or an empty node may come before word 1.
    kinds = ["".join(re.findall(r"^(?:0\.|1-|1$)", _cell(row, "number"))) for row in rows]
    starts = [n for n, kind in enumerate(kinds) if not n or (kind and kinds[n - 1] not in ("0.", "1-"))]
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=True):
        group, key = rows[start:end], rows[start]["sentence"].strip()
        cells = [[_cell(row, name) for name in WORD_COLUMNS] for row in group]
        comments = [f"# sent_id = {' '.join(key.split())}"] if key else []
        yield group[0], ConlluSentence(comments, cells, [row.line for row in group])


def _respaced(passage: Passage, text: str) -> Passage | None:
    """The same words in a text that is spaced differently. None if its letters differ."""
    if "".join(text.split()) != "".join(passage.item.text.split()):
        return None
    before = list(accumulate((not letter.isspace() for letter in passage.item.text), initial=0))
    starts = [offset for offset, letter in enumerate(text) if not letter.isspace()]
    ends = [0, *(offset + 1 for offset in starts)]

    def moved(start: int, end: int) -> Extent:
        return starts[before[start]] if before[start] < before[end] else ends[before[end]], ends[before[end]]

    extents = [moved(word.start, word.end) for word in passage.words]
    words = (replace(word, start=a, end=b) for word, (a, b) in zip(passage.words, extents, strict=True))
    tokens = tuple(moved(*token) for token in passage.item.tokens)
    return replace(passage, item=replace(passage.item, text=text, tokens=tokens), words=tuple(words))


WORD_TABLE = Format(
    "words",
    "Table with a row for each word",
    TABLE_SUFFIXES,
    lambda source: Evidence.FORMAT if has_columns(source, _COLUMNS, _REQUIRED) else Evidence.NONE,
    _read,
    columns=("sentence", *WORD_COLUMNS),
)
