"""Records what two small parsers make of the sample: `python packaging/sample/constituency.py`."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from evalstudio.annotations.trees import NO_PARSE, TRACE, Leaf, ParseTree
from evalstudio.metrics.bracket_matching import bare_label
from evalstudio.resources import resource

Rule = tuple[str, tuple[str, ...]]
NOMINAL = ("DT", "JJ", "NN", "NNS", "NNP", "PRP", "POS")


def rules_of(tree: ParseTree) -> Iterator[Rule]:
    """Without traces, and with two children at most: `@NP` stands for the rest of an NP."""
    nodes = [(leaf.tag, index) for index, leaf in enumerate(tree.leaves) if leaf.tag != TRACE]
    for label, start, end in reversed(tree.constituents):
        if children := [symbol for symbol, index in nodes if start <= index < end]:
            parent = name = bare_label(label)
            while len(children) > 2:
                yield parent, (children.pop(0), parent := f"@{name}")
            yield parent, tuple(children)
            nodes = [node for node in nodes if not start <= node[1] < end]
            nodes = sorted([*nodes, (name, start)], key=lambda node: node[1])


def likeliest_parse(leaves: Sequence[Leaf], rules: Counter[Rule]) -> str:
    """By the CKY algorithm."""
    totals = Counter(parent for parent, _ in rules.elements())
    costs = {rule: math.log(totals[rule[0]] / count) for rule, count in rules.items()}
    chart: defaultdict[tuple[int, int], dict[str, tuple[float, str]]] = defaultdict(dict)

    def offer(cell: dict[str, tuple[float, str]], rule: Rule, *parts: tuple[float, str] | None) -> None:
        if None not in parts:
            cost = costs[rule] + sum(part[0] for part in parts if part)
            inside = " ".join(part[1] for part in parts if part)
            if cost < cell.get(rule[0], (math.inf,))[0]:
                cell[rule[0]] = cost, inside if rule[0].startswith("@") else f"({rule[0]} {inside})"

    for start, (tag, word) in enumerate(leaves):
        chart[start, start + 1][tag] = 0.0, f"({tag} {word})"
    binary, unary = ([rule for rule in costs if len(rule[1]) == size] for size in (2, 1))
    for length in range(1, len(leaves) + 1):
        for start in range(len(leaves) - length + 1):
            cell = chart[start, end := start + length]
            for middle in range(start + 1, end):
                for rule in binary:
                    offer(
                        cell, rule, chart[start, middle].get(rule[1][0]), chart[middle, end].get(rule[1][1])
                    )
            for rule in unary * 3:
                offer(cell, rule, cell.get(rule[1][0]))
    return chart[0, len(leaves)].get("TOP", (0.0, NO_PARSE.bracketed))[1]


def right_branching(leaves: Sequence[Leaf]) -> str:
    rest = ""
    for nominal, run in groupby(reversed(leaves[:-1]), key=lambda leaf: leaf.tag in NOMINAL):
        words = list(run)
        if nominal:
            rest = f"(NP {' '.join(f'({tag} {word})' for tag, word in reversed(words))}) {rest}"
            continue
        for tag, word in words:
            label = "PP" if tag == "IN" else "VP" if tag.startswith(("V", "TO")) else ""
            rest = (
                f"({label} ({tag} {word}) {rest.strip()})".replace(" )", ")")
                if label
                else f"({tag} {word}) {rest}"
            )
    return f"(TOP (S {rest.strip()} ({leaves[-1].tag} {leaves[-1].word})))"


def main() -> None:
    folder = resource("sample", "constituency")
    trees = list(map(ParseTree, (folder / "gold.mrg").read_text("utf-8").splitlines()))
    tags: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for tag, word in (leaf for tree in trees for leaf in tree.leaves):
        tags[word][tag] += 1
    outputs: dict[str, list[str]] = {"pcfg": [], "right-branching": []}
    rules = Counter(rule for tree in trees if tree.leaves[-1].word == "." for rule in rules_of(tree))
    for tree in trees:
        leaves = [Leaf(tags[word].most_common(1)[0][0], word) for tag, word in tree.leaves if tag != TRACE]
        outputs["pcfg"].append(likeliest_parse(leaves, rules))
        outputs["right-branching"].append(right_branching(leaves))
    for name, lines in outputs.items():
        (folder / f"{name}.mrg").write_text("".join(f"{line}\n" for line in lines), "utf-8")


if __name__ == "__main__":
    main()
