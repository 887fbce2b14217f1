"""Two constituency trees as nodes over one row of words. No widget is involved."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from evalstudio.annotations.trees import TRACE, ParseTree
from evalstudio.core.items import Extent
from evalstudio.core.scores import MATCH
from evalstudio.metrics.bracket_matching import BracketRules, TreeMatch, bare_tag, match_trees
from evalstudio.tasks.constituency import WRONG_TAG

GOLD, SYSTEM = 0, 1
UNSCORED = ""
"""The verdict of what does not count, such as punctuation, and of all of a tree that is not compared."""


@dataclass(slots=True, eq=False)
class TreeNode:
    """A bracket, or the tag of a word."""

    side: int
    label: str
    extent: Extent
    """Among the diagram's words."""
    verdict: str
    children: list["TreeNode"] = field(default_factory=list)
    """Empty for a tag."""
    counterpart: str = ""
    """The other tree's label or tag, if that is what differs."""

    @property
    def differs(self) -> bool:
        return self.verdict not in (MATCH, UNSCORED)


@dataclass(frozen=True, slots=True)
class TreeDiagram:
    words: Sequence[str] = ()
    """Those of both trees, in order and without traces. Each that they share is here once."""
    nodes: Sequence[TreeNode] = ()
    """In the order of the text, and each before its children."""
    compared: bool = False
    """False where the parser has failed, or there is only one tree."""

    def words_of(self, node: TreeNode) -> list[str]:
        start, end = node.extent
        tags = (tag for tag in self.nodes if tag.side == node.side and not tag.children)
        return [self.words[tag.extent[0]] for tag in tags if start <= tag.extent[0] < end]

    def agreeing_phrases(self) -> list[Extent]:
        """The largest phrases of several words that both trees have, with no difference inside them."""
        extents = [{node.extent for node in self.nodes if node.side == side} for side in (GOLD, SYSTEM)]
        differing = [node for node in self.nodes if node.differs]
        phrases: list[Extent] = []
        for start, end in sorted(extents[GOLD] & extents[SYSTEM], key=lambda extent: (extent[0], -extent[1])):
            # A fold leaves the brackets over just its own words in view.
            inside = (node for node in differing if node.extent != (start, end))
            if (
                end - start > 1
                and not (phrases and start < phrases[-1][1])
                and not any(start <= node.extent[0] and node.extent[1] <= end for node in inside)
                and any(node.extent == (start, end) and node.verdict != UNSCORED for node in self.nodes)
            ):
                phrases.append((start, end))
        return phrases


def abridged(words: Sequence[str], kept: int) -> str:
    """A phrase with so many words from each end."""
    return " ".join(words if len(words) <= 2 * kept else [*words[:kept], "…", *words[-kept:]])


def tree_diagram(gold: ParseTree, system: ParseTree, rules: BracketRules) -> TreeDiagram:
    match = match_trees(gold, system, rules)
    words, places = _merged_words(gold, system, match)
    nodes = [node for side in (GOLD, SYSTEM) for node in _nodes((gold, system), side, places[side], match)]
    nodes.sort(key=lambda node: (node.extent[0], -node.extent[1], not node.children))
    return TreeDiagram(words, nodes, bool(gold.leaves) and not match.failure)


def _merged_words(
    gold: ParseTree, system: ParseTree, match: TreeMatch
) -> tuple[list[str], list[dict[int, int]]]:
    """The words of both, and for each tree the place among them of each leaf."""
    leaves = gold.leaves, system.leaves
    spoken = [[index for index, leaf in enumerate(side) if leaf.tag != TRACE] for side in leaves]
    # Words that the scorer paired are the same whatever their spelling. The others go by their spelling.
    keys: list[list[int | str]] = []
    for side, scored in enumerate((match.gold_words, match.system_words)):
        ranks = {} if match.failure else {index: rank for rank, index in enumerate(scored)}
        keys.append([ranks.get(index, leaves[side][index].text) for index in spoken[side]])
    words: list[str] = []
    places: list[dict[int, int]] = [{}, {}]
    for change, a, b, c, d in SequenceMatcher(None, keys[GOLD], keys[SYSTEM], autojunk=False).get_opcodes():
        gold_run, system_run = spoken[GOLD][a:b], spoken[SYSTEM][c:d]
        places[GOLD] |= {index: place for place, index in enumerate(gold_run, len(words))}
        words += (leaves[GOLD][index].text for index in gold_run)
        first = len(words) - len(gold_run) if change == "equal" else len(words)
        places[SYSTEM] |= {index: place for place, index in enumerate(system_run, first)}
        words += (leaves[SYSTEM][index].text for index in system_run if change != "equal")
    return words, places


def _nodes(trees: Sequence[ParseTree], side: int, places: dict[int, int], match: TreeMatch) -> list[TreeNode]:
    tree, scored_words = trees[side], (match.gold_words, match.system_words)
    scored = {} if match.failure else {bracket.index: bracket for bracket in (match.gold, match.system)[side]}
    nodes = []
    for index, (label, start, end) in enumerate(tree.constituents):
        if covered := [places[leaf] for leaf in range(start, end) if leaf in places]:
            bracket = scored.get(index)
            node = TreeNode(
                side,
                bare_tag(label) or "( )",
                (covered[0], covered[-1] + 1),
                bracket.verdict if bracket else UNSCORED,
            )
            if bracket and bracket.partner and node.differs:
                node.counterpart = bracket.partner.label
            nodes.append(node)
    ranks = {} if match.failure else {index: rank for rank, index in enumerate(scored_words[side])}
    tags = []
    for index, place in places.items():
        tag = TreeNode(
            side, bare_tag(tree.leaves[index].tag), (place, place + 1), MATCH if index in ranks else UNSCORED
        )
        if ranks.get(index) in match.wrong_tags:
            other = trees[1 - side].leaves[scored_words[1 - side][ranks[index]]]
            tag.verdict, tag.counterpart = WRONG_TAG, bare_tag(other.tag)
        tags.append(tag)
    # Brackets come in the order in which they open, so each node's parent is the last that is still open.
    unclosed: list[TreeNode] = []
    for node in sorted([*nodes, *tags], key=lambda node: node.extent[0]):
        while unclosed and unclosed[-1].extent[1] <= node.extent[0]:
            unclosed.pop()
        if unclosed:
            unclosed[-1].children.append(node)
        if node not in tags:
            unclosed.append(node)
    return [*nodes, *tags]
