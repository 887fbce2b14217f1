"""Bracketed constituency trees, each on a line or indented over several."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.trees import NO_PARSE, TOKEN, TRACE, ParseTree, tree_of
from evalstudio.core.datasets import Layer
from evalstudio.core.items import Item, item_of_words
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import has_columns
from evalstudio.formats.format import Evidence, Format, Written, count_notes

TREE_COLUMN = {"tree": ("tree", "parse", "parse_tree")}
STANFORD_FAILURE = "SENTENCE_SKIPPED_OR_UNPARSABLE"

_COMMENT = re.compile(r"\s*(?:[<#%;]|\*x\*|Sentence skipped: )")
"""Markup, a comment, the Penn Treebank's copyright banner, or the Stanford parser's reason for a failure."""
_MARKUP_AROUND = re.compile(r"^\s*<[sS]\b[^<>]*>(?=\s*\()|(?<=\))\s*</[sS]>\s*$")
TREE_START = re.compile(r"^\(\s*[^\s()]*\s*\(|^\([^\s()]+ [^\s()]+\)\s*(?:\(|$)", re.MULTILINE)
_UNBALANCED = "Balance its brackets, and write one that is a word as -LRB- or -RRB-. A failed parse is (())."
_UNTAGGED = "Give each word a bracket and a tag of its own, as in (NP (DT the) (NN cat))."


@dataclass(slots=True)
class _OpenTree:
    line: int
    tokens: list[str] = field(default_factory=list)
    depth: int = 0
    unindented: int = 0
    """The first of its later lines that starts with a bracket in the margin."""


def _lines(lines: Iterable[str]) -> Iterator[str]:
    # Files that were joined end to end keep their byte order marks.
    return (_MARKUP_AROUND.sub("", line.lstrip("\ufeff")) for line in lines)


def read_trees(lines: Iterable[tuple[int, str]], source: Source) -> Iterator[tuple[int, ParseTree]]:
    """Each tree with its first line. Brackets side by side on one line are one sentence, as for EVALB."""
    tree: _OpenTree | None = None
    unindented: list[_OpenTree] = []
    total = 0
    for number, line in lines:
        if tree is None and _COMMENT.match(line):
            source.leave_out("lines of comment or markup")
            continue
        if tree and line.startswith("(") and not tree.unindented:
            tree.unindented = number
            unindented.append(tree)
        for token in TOKEN.findall(NO_PARSE.bracketed if line.strip() == STANFORD_FAILURE else line):
            if tree and not tree.depth and tree.line != number and token == "(":
                total += 1
                yield _finished(tree, source)
                tree = None
            tree = tree or _OpenTree(number)
            _check(token, tree, number, source)
            tree.tokens.append(token)
            tree.depth += (token == "(") - (token == ")")
        if tree and not tree.depth:
            total += 1
            yield _finished(tree, source)
            tree = None
    if tree:
        raise source.error("The tree that starts here is never closed", tree.line, _UNBALANCED)
    # One bracket too few and a later one too many would otherwise make one tree of all the lines between.
    if unindented and 2 * len(unindented) <= total:
        tree = unindented[0]
        cause = f"The tree that starts here is still open where another starts, on line {tree.unindented}"
        raise source.error(cause, tree.line, _UNBALANCED)


def _check(token: str, tree: _OpenTree, line: int, source: Source) -> None:
    """Refuse a token that cannot come next."""
    if token == ")":
        if not tree.depth:
            raise source.error("There is one closing bracket too many", line, _UNBALANCED)
        return
    if not tree.depth and token != "(":
        remedy = "Remove it, or start its line with # if it is a comment. A failed parse is (())."
        raise source.error(f"{token[:40]!r} stands outside any tree", line, remedy)
    last = tree.tokens[-2:]
    if len(last) == 2 and last[0] not in "()" and last[1] not in "()":
        word = last[1] if token == "(" else token
        raise source.error(f"The word {word[:40]!r} has no tag", line, _UNTAGGED)
    if token != "(" and last[-1] == ")":
        raise source.error(f"The word {token[:40]!r} has no tag", line, _UNTAGGED)


def _finished(tree: _OpenTree, source: Source) -> tuple[int, ParseTree]:
    parse = ParseTree.of(tree.tokens)
    if not parse.leaves:
        return tree.line, NO_PARSE
    if "()" in parse.bracketed:
        raise source.error("The tree that starts here has an empty bracket", tree.line, _UNBALANCED)
    return tree.line, parse


def sentence_of(tree: ParseTree) -> Item:
    words = [leaf.text for leaf in tree.leaves if leaf.tag != TRACE]
    return item_of_words(words, "", {}, (0,) if words else ())


def _evidence(source: Source) -> Evidence:
    lines = [line.strip() for line in _lines(source.head_lines) if line.strip() and not _COMMENT.match(line)]
    bracketed = [line for line in lines if line.startswith(("(", ")", STANFORD_FAILURE))]
    is_treebank = 2 * len(bracketed) >= len(lines) and TREE_START.search("\n".join(bracketed))
    return (
        Evidence.FORMAT if is_treebank and not has_columns(source, TREE_COLUMN, ["tree"]) else Evidence.NONE
    )


def _read(source: Source) -> Corpus:
    trees = list(read_trees(enumerate(_lines(source.lines), 1), source))
    if trees and not any(tree.leaves for _, tree in trees):
        raise source.error("None of its trees has a tagged word", trees[0][0], _UNTAGGED)
    lines = [line for line, _ in trees]
    # A blank line is a failed parse or mere spacing, and only the gold can tell which. So for `align_trees`,
    # a file of nothing but one-line trees and blank lines also gives the line after its last.
    if len(trees) == sum(bool(line.strip()) for line in source.lines):
        lines.append(len(source.lines) + 1)
    answers = [Answer(trees=(tree,)) for _, tree in trees]
    items = [sentence_of(tree) for _, tree in trees]
    return Corpus(items, [LayerAnswers(Layer(role=source.options.role), answers)], lines=lines)


def _write(corpus: Corpus) -> Written:
    answers = corpus.first_answers
    losses = {
        "Sentences with no answer, written as (()) to keep their place": sum(not a.trees for a in answers),
        "Unfinished sentences, which will read as done": sum(bool(a.trees) and not a.done for a in answers),
    }
    return Written("".join(f"{tree_of(answer.trees).bracketed}\n" for answer in answers), count_notes(losses))


BRACKETS = Format("brackets", "Bracketed trees", (".mrg", ".ptb", ".trees", ".txt"), _evidence, _read, _write)
