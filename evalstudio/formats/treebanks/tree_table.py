"""A table with a column of bracketed trees: a parser's, or our own export of answers."""

from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.trees import NO_PARSE, ParseTree
from evalstudio.core.datasets import Role
from evalstudio.formats.collector import CorpusCollector
from evalstudio.formats.files.sheet import Row
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, has_columns, peek_rows, read_table
from evalstudio.formats.format import Evidence, Format, role_named
from evalstudio.formats.treebanks.brackets import TREE_COLUMN, TREE_START, read_trees, sentence_of

BRACKET_COLUMNS = ("label", "start", "end", "words")
VERDICT_COLUMNS = ("gold_label", "verdict")
"""With `BRACKET_COLUMNS`, what our export says of each bracket. Only the tree is read back."""
_COLUMNS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys((*BRACKET_COLUMNS, *VERDICT_COLUMNS, "layer", "role", "text"), ()),
    **TREE_COLUMN,
    "id": ("id", "sent_id", "sentence_id"),
}


def _evidence(source: Source) -> Evidence:
    if not any(TREE_START.match(cell.strip()) for row in peek_rows(source, _COLUMNS)[1:] for cell in row):
        return Evidence.NONE
    return Evidence.FORMAT if has_columns(source, _COLUMNS, ["tree"]) else Evidence.TABLE


def _tree(row: Row) -> ParseTree:
    trees = [tree for _, tree in read_trees([(row.line, row.text("tree"))], row.sheet.source)]
    if not trees and row["tree"].strip():
        raise row.error("The cell for the tree holds none", "Leave it empty for a failed parse.")
    return trees[0] if trees else NO_PARSE


def _read(source: Source) -> Corpus:
    sheet = read_table(source, _COLUMNS, ("tree",))
    collector = CorpusCollector()
    items = collector.items
    for row in sheet.rows:
        answers = collector.answers[row["layer"].strip(), (role := role_named(row["role"]))]
        key = row["id"].strip()
        if key in answers and not row["tree"].strip():
            continue  # A further bracket of the same sentence.
        if key in answers:
            raise row.error(f"The sentence {key!r} has a second tree", "Give it an id or a layer of its own.")
        tree, place = _tree(row), key or len(answers)
        answers[place] = Answer(trees=(tree,))
        if place not in items or (tree.leaves and (role is Role.GOLD or not items[place].text)):
            items[place], collector.lines[place] = (
                replace(sentence_of(tree), key=key, meta=row.meta),
                row.line,
            )
    return collector.corpus()


TREE_TABLE = Format(
    "trees",
    "Table with a column of trees",
    TABLE_SUFFIXES,
    _evidence,
    _read,
    columns=("id", "tree"),
)
