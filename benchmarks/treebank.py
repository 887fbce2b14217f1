"""A three-node query over 250,000 words, beside the same query as a plain Python loop."""

import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.harness import figure, reference_data, seconds
from evalstudio.project.treebank.pair_maker import PairMaker

QUERY = """pattern {
    V [upos=VERB, Tense=Pres|Past]; S [upos=NOUN|PRON]; O [upos=NOUN];
    V -[nsubj]-> S; V -[obj]-> O; S << O
}"""


def plain_loop(maker: PairMaker) -> int:
    count = 0
    for sentence in maker.sentences:
        words = [row for row in sentence.rows if row[0].isdigit()]
        children = defaultdict(list)
        for row in words:
            children[row[6], row[7]].append(row)
        for verb in words:
            if verb[3] == "VERB" and {"Tense=Pres", "Tense=Past"} & set(verb[5].split("|")):
                count += sum(
                    subject[3] in ("NOUN", "PRON") and thing[3] == "NOUN" and int(subject[0]) < int(thing[0])
                    for subject in children[verb[0], "nsubj"]
                    for thing in children[verb[0], "obj"]
                )
    return count


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.conllu")
        path.write_bytes((reference_data() / "treebanks/en_ewt-ud-test.conllu").read_bytes() * 10)
        makers = []
        loading = seconds(lambda: makers.append(PairMaker(path)))
    (maker,) = makers
    first = seconds(lambda: maker.find(QUERY, most=0))
    again, plain = seconds(lambda: maker.find(QUERY, most=0), 3), seconds(lambda: plain_loop(maker), 3)
    assert maker.find(QUERY, most=0).matches == plain_loop(maker)
    figure(f"Loading {maker.words:,} words", loading, "s")
    figure("The first three-node query", first, "s", at_most=1)
    figure("A later query", again * 1000, "ms")
    figure("The same, times as fast as a plain loop written for that query", plain / again, "x")


if __name__ == "__main__":
    main()
