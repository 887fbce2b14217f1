"""A treebank as columns with a row for each word, so that a query tests each distinct value only once."""

from collections.abc import Callable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from evalstudio.core.bulk import in_bulk
from evalstudio.core.tree_queries import DEPREL, ValueTest
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.formats.treebanks.conllu import ConlluSentence, named_documents

Nodes = NDArray[np.intp]

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, RELATION, _, MISC = range(10)
_CELLS = {"form": FORM, "lemma": LEMMA, "upos": UPOS, "xpos": XPOS, DEPREL: RELATION}
ANCHOR = ("0", "__0__", *"_" * 8)
"""The node above each root. GREW has it too, so a node with no constraint matches it."""


def features(cell: str) -> dict[str, str]:
    """FEATS or MISC by name. A layered feature is spelt as in GREW: `Number__psor` for `Number[psor]`."""
    pairs = (entry.partition("=") for entry in cell.split("|"))
    return {name.replace("[", "__").removesuffix("]"): value for name, _, value in pairs if value}


class Treebank:
    """The words of the basic trees. Multiword tokens, empty nodes and enhanced edges are not nodes."""

    @in_bulk()
    def __init__(self, path: str | PathLike[str] | Source, encoding: str = "") -> None:
        """Read a CoNLL-U file, or all those in a folder."""
        whole = path if isinstance(path, Source) else Source(Path(path), ReadOptions(encoding=encoding))
        self.name = whole.stem
        self.sentences: list[ConlluSentence] = []
        self.documents: list[str] = []
        """For each sentence, its document, or nothing if the file marks none."""
        self.rows: list[Sequence[str]] = []
        self.notes: list[str] = []
        heads, starts = [], []
        for source in whole.files([".conllu"]):
            source.check()
            documents = named_documents(source)
            self.documents += [name for name, sentences in documents for _ in sentences]
            for sentence in (sentence for _, sentences in documents for sentence in sentences):
                words = [
                    (row, line)
                    for row, line in zip(sentence.rows, sentence.lines, strict=True)
                    if row[ID].isdigit()
                ]
                start = len(self.rows)
                places = {str(number): start + number for number in range(len(words) + 1)} | {"_": -1}
                heads.append(-1)
                for row, line in words:
                    if row[HEAD] not in places:
                        cause = f"The head {row[HEAD][:20]!r} is not a word of this sentence"
                        raise source.error(cause, line, "Correct the seventh column.")
                    heads.append(places[row[HEAD]])
                self.rows += [ANCHOR, *(row for row, _ in words)]
                self.sentences.append(sentence)
                starts.append(start)
            self.notes += source.notes
        if not self.sentences:
            raise whole.error("It holds no CoNLL-U sentences", remedy="Choose a .conllu file.")
        self.heads: Nodes = np.array(heads, dtype=np.intp)
        self.starts: Nodes = np.array([*starts, len(self.rows)], dtype=np.intp)
        self.sentence_of: Nodes = np.repeat(np.arange(len(starts)), np.diff(self.starts))
        self._values: dict[str | None, int] = {None: 0}
        self._cells: dict[int, tuple[list[str], Nodes]] = {}
        self._columns: dict[str, Nodes] = {}

    @property
    def words(self) -> int:
        return len(self.rows) - len(self.sentences)

    @cached_property
    def children(self) -> tuple[Nodes, Nodes]:
        """All nodes in the order of their heads, and where in that order each node's dependents begin."""
        order = np.argsort(self.heads, kind="stable")
        return order, np.searchsorted(self.heads[order], np.arange(len(self.rows) + 1))

    def column(self, feature: str) -> Nodes:
        """A number for each node's value, the same for equal values of any feature; 0 where it has none."""
        if feature not in self._columns:
            if (cell := _CELLS.get(feature)) is not None:
                column = self._coded(cell, lambda text: text if text != "_" or cell == FORM else None)
            else:
                stem = feature.partition("__")[0]
                in_feats, in_misc = (
                    self._coded(cell, lambda text: features(text).get(feature) if stem in text else None)
                    for cell in (FEATS, MISC)
                )
                column = np.where(in_feats > 0, in_feats, in_misc)
            self._columns[feature] = column
        return self._columns[feature]

    def passing(self, feature: str, test: ValueTest) -> NDArray[np.bool_]:
        column, names = self.column(feature), list(self._values)
        verdicts = np.zeros(len(names), dtype=np.bool_)
        present = np.flatnonzero(np.bincount(column))
        verdicts[present] = [test(names[code]) for code in present.tolist()]
        return verdicts[column]

    @cached_property
    def inflection(self) -> dict[str, list[str]]:
        """The values that each morphological feature takes."""
        attested: dict[str, set[str]] = {}
        for cell in {row[FEATS] for row in self.rows}:
            for name, value in features(cell).items():
                attested.setdefault(name, set()).add(value)
        return {name: sorted(values) for name, values in sorted(attested.items())}

    def _coded(self, cell: int, value_in: Callable[[str], str | None]) -> Nodes:
        if cell not in self._cells:
            distinct: dict[str, int] = {}
            places = [distinct.setdefault(row[cell], len(distinct)) for row in self.rows]
            self._cells[cell] = list(distinct), np.array(places, dtype=np.intp)
        texts, which = self._cells[cell]
        codes = [self._values.setdefault(value_in(text), len(self._values)) for text in texts]
        return np.array(codes, dtype=np.intp)[which]
