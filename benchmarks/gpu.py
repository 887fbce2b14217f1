"""A model's BLiMP scores on a GPU, beside the processor's.

    python -m benchmarks.gpu [MODEL [PAIRS]]

PAIRS are taken from each of the 14 paradigms.
"""

import sys
import time

import numpy as np

from benchmarks.harness import figure, reference_data
from benchmarks.language_models import ours
from evalstudio.project.running.probing import read_pairs
from evalstudio.runners.predictors import Probe
from evalstudio.runners.runner import Model


def main(name="EleutherAI/pythia-14m", pairs="1000"):
    gpu, cpu = (Probe(Model(name, download=True, device=device)) for device in ("", "cpu"))
    if gpu.load().network.device.type == "cpu":
        print("There is no GPU here.")
        return
    files = sorted((reference_data() / "pairs" / "blimp").iterdir())
    items = [item for file in files for item in read_pairs([file]).items[: int(pairs)]]
    scores = []
    for device, probe in (("GPU", gpu), ("Processor", cpu)):
        ours(probe, items[:50])
        start = time.perf_counter()
        scores.append(np.reshape(ours(probe, items), (-1, 2)))
        figure(
            f"{device}: {probe.load().optimised.name}", len(items) / (time.perf_counter() - start), "pairs/s"
        )
    figure("Largest difference in a sentence's score", 1000 * np.abs(scores[0] - scores[1]).max(), "mnats")
    one, other = (each[:, 0] > each[:, 1] for each in scores)
    figure(f"Pairs of {len(items):,} that are decided otherwise", (one != other).sum(), "pairs")


if __name__ == "__main__":
    main(*sys.argv[1:])
