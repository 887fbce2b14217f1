"""Coreference: all metrics on a corpus, beside scorch, and on one document as long as a book."""

import json
import re
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from benchmarks.harness import EVALSTUDIO, figure, reference_data, whole_process
from evalstudio.annotations.chain_edits import entities
from evalstudio.project.imports.builder import gather
from evalstudio.tasks import get_task

COPIES = 11
"""LitBank's ten documents this many times over hold 29,854 mentions."""
SIDES = ("key", "response")


def corpus_text(text: str) -> str:
    return "".join(text.replace("#begin document (", f"#begin document (copy{n}_") for n in range(COPIES))


def book_text(text: str) -> str:
    """One document of twelve copies. Low chain numbers run through it all, as a book's characters do."""
    lines, chapter = ["#begin document (book); part 000"], 0

    def renumbered(found: re.Match[str]) -> str:
        return found[0] if int(found[0]) < 10 else str(chapter * 10_000 + int(found[0]))

    for line in text.splitlines() * (COPIES + 1):
        if line.startswith("#"):
            chapter += 1
        else:
            rest, tab, cell = line.rpartition("\t")
            lines.append(rest + tab + re.sub(r"\d+", renumbered, cell))
    return "\n".join([*lines, "#end document", ""])


def evaluate(folder: Path, name: str) -> list[str | Path]:
    gold, system = (folder / f"{name}.{side}" for side in SIDES)
    return [*EVALSTUDIO, "evaluate", "coref", "--gold", gold, "--system", system, "--json"]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for side in SIDES:
            text = (reference_data() / f"coref/litbank/litbank10.{side}").read_text(encoding="utf-8")
            (folder / f"corpus.{side}").write_text(corpus_text(text), encoding="utf-8")
            (folder / f"book.{side}").write_text(book_text(text), encoding="utf-8")

        # Before this process grows: a child's peak memory counts what it had when it was forked.
        seconds, megabytes = whole_process(evaluate(folder, "book"))
        figure("Coreference, one document of 32,568 mentions: peak memory", megabytes, "MB", at_most=1024)
        figure("  whole process", seconds, "s")
        seconds, _ = whole_process(evaluate(folder, "corpus"), repeats=3)
        figure("Coreference, 110 documents, 29,854 mentions, all metrics, intervals", seconds, "s", at_most=2)
        if find_spec("scorch") is None:
            print("scorch is not installed, so it was not timed.")
            return
        corpus = gather(get_task("coref"), [folder / "corpus.key"], [folder / "corpus.response"])
        for side, layer in zip(SIDES, corpus.layers, strict=True):
            (folder / side).mkdir()
            for number, answer in enumerate(layer.answers):
                chains = {e.number: [f"{s.start}-{s.end}" for s in e.mentions] for e in entities(answer)}
                record = {"type": "clusters", "clusters": chains}
                (folder / side / f"{number:03}.json").write_text(json.dumps(record))
        peer, _ = whole_process([sys.executable, "-m", "scorch.main", folder / "key", folder / "response"])
        figure("  scorch, from its own JSON, without LEA or intervals", peer, "s")
        figure("  how many times as fast", peer / seconds, "x")


if __name__ == "__main__":
    main()
