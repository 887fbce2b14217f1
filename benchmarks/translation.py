"""BLEU and chrF for the nine WMT22 English-German systems, beside the sacrebleu command."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import EVALSTUDIO, figure, reference_data, seconds, whole_process
from evalstudio.annotations.judgments import Outcome
from evalstudio.core.datasets import Role
from evalstudio.formats.files.source import Source
from evalstudio.project.imports.importing import apply_import, plan_import
from evalstudio.project.judgments.session import JudgingSession
from evalstudio.project.scores.scoring import score
from evalstudio.store.store import Store

METRICS = ("bleu", "chrf")


def main() -> None:
    folder = reference_data() / "translation" / "wmt22" / "en-de"
    reference, systems = folder / "ref.A.de", sorted(folder.glob("hyp.*"))
    ours = [*EVALSTUDIO, "evaluate", "translation", "--gold", reference, "--lang=de"]
    ours += [*(f"--system={path}" for path in systems), *(f"--metric={name}" for name in METRICS)]
    theirs = [sys.executable, "-m", "sacrebleu", reference, "-i", *systems, "-m", *METRICS, "-f", "text"]
    for test, flag, target in (("bootstrap", "--paired-bs", 3), ("randomization", "--paired-ar", 5)):
        own, _ = whole_process([*ours, "--test", test], repeats=3)
        peer, _ = whole_process([*theirs, flag])
        figure(f"evaluate translation, 9 systems, BLEU and chrF, {test}", own, "s")
        figure(f"  sacrebleu {flag}", peer, "s")
        figure("  times as fast", peer / own, "x", at_least=target)

    with tempfile.TemporaryDirectory() as scratch:
        os.environ["EVALSTUDIO_HOME"] = scratch
        with Store.create(Path(scratch, "wmt.evalstudio")) as store:
            for files, role in (
                ([folder / "src.en"], None),
                ([reference], Role.GOLD),
                (systems, Role.SYSTEM),
            ):
                sources = [Source(file).with_options(role=role) for file in files]
                apply_import(store, plan_import(store, sources, dataset="de", task="translation"))
            for name in ("first scoring in a project", "second scoring, from the kept counts"):
                figure(name, seconds(lambda: score(store, metrics=METRICS)), "s")
            judging = JudgingSession(store, "de", "judge")
            spent = seconds(lambda: [judging.prefer(Outcome.FIRST, 1) for _ in range(200)])
            figure("saving a preference and finding the next pair", 1000 * spent / 200, "ms")


if __name__ == "__main__":
    main()
