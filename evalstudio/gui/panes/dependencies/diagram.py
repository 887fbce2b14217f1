"""Two parses as columns of words with arcs between them. No widget is involved."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalstudio.annotations.answers import Answer
from evalstudio.core.scores import MATCH
from evalstudio.metrics.dependencies import Node, align_words
from evalstudio.tasks.dependencies import EXTRA, WRONG_RELATION, arc_verdict, attachment, wrong_columns


@dataclass(frozen=True, slots=True)
class WordColumn:
    """A word of both layers, or of one where their tokens differ."""

    nodes: tuple[Node | None, Node | None]
    """The gold's, then the parser's."""
    verdict: str
    wrong: Sequence[str] = ()
    """The other columns of CoNLL-U that differ."""

    @property
    def node(self) -> Node:
        return next(node for node in self.nodes if node)

    @property
    def differs(self) -> bool:
        return self.verdict != MATCH or bool(self.wrong)

    @property
    def faults(self) -> str:
        arc = [] if self.verdict == MATCH else [self.verdict]
        return ", ".join([*arc, *(f"wrong {name}" for name in self.wrong)])

    def describe(self, names: Sequence[str]) -> str:
        lines = [f"{self.node.word.form}: {self.faults}" if self.differs else self.node.word.form]
        for name, node in zip(names, self.nodes, strict=True):
            if node:
                word = node.word
                parts = (word.lemma, word.upos, word.xpos, *word.feats.split("|"))
                tags = " ".join(tag for tag in parts if tag != "_")
                lines.append(f"{name}: {attachment(node)} ({tags})")
        return "\n".join(lines)


@dataclass(frozen=True, slots=True)
class DependencyArc:
    dependent: int
    head: int | None
    """None for the root, and for a head in another sentence."""
    label: str
    verdict: str
    level: int
    """How many arcs high it must rise, from 1."""


@dataclass(frozen=True, slots=True)
class Diagram:
    columns: Sequence[WordColumn] = ()
    arcs: Sequence[Sequence[DependencyArc]] = ((), ())
    """The gold's, then the parser's."""


def diagram(gold: Answer, answer: Answer) -> Diagram:
    ours, theirs = align_words(gold, answer)
    judged = bool(gold.words and answer.words)
    columns = [
        WordColumn((node, node.aligned), arc_verdict(node) if judged else MATCH, wrong_columns(node))
        for node in ours
    ]
    columns += [
        WordColumn((None, node), EXTRA if judged else MATCH) for node in theirs if node.aligned is None
    ]
    columns.sort(key=lambda column: column.node.token[0])
    return Diagram(columns, [_arcs(columns, side) for side in (0, 1)])


def _arcs(columns: Sequence[WordColumn], side: int) -> list[DependencyArc]:
    places = {node: index for index, column in enumerate(columns) if (node := column.nodes[side])}
    heights = [0] * len(columns)
    arcs = []

    def length(node: Node) -> int:
        return abs(places[node] - places[node.parent]) if node.parent else len(columns)

    for node in sorted(places, key=length):
        place, head = places[node], places[node.parent] if node.parent else None
        if head is None:
            level = max(heights[max(place - 1, 0) : place + 1]) + 1
        else:
            low, high = sorted((place, head))
            level = max(heights[low:high]) + 1
            heights[low:high] = [level] * (high - low)
        verdict = columns[place].verdict
        sign = "" if verdict == MATCH or side == 0 else "≠ " if verdict == WRONG_RELATION else "× "
        elsewhere = " …" if head is None and node.word.head != "0" else ""
        arcs.append(DependencyArc(place, head, f"{sign}{node.word.deprel}{elsewhere}", verdict, level))
    return arcs
