"""Importing a vocabulary of 500,000 entries, and searching it as someone types."""

import csv
import os
import random
from functools import partial
from itertools import accumulate
from pathlib import Path
from statistics import median
from string import ascii_lowercase
from tempfile import TemporaryDirectory

from benchmarks.harness import EVALSTUDIO, figure, seconds, whole_process
from evalstudio.store.store import Store

ENTRIES = 500_000


def write_table(path: Path) -> list[str]:
    """Names of one to four words of Zipfian frequency, a tenth of them Chinese. Half have an alias."""
    chance = random.Random(1)
    words = ["".join(chance.choices(ascii_lowercase + "éü", k=chance.randint(2, 9))) for _ in range(100_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    characters = [chr(0x4E00 + n) for n in range(3000)]

    def name() -> str:
        if chance.random() < 0.1:
            return "".join(chance.choices(characters, k=chance.randint(2, 6)))
        return " ".join(chance.choices(words, cum_weights=weights, k=chance.randint(1, 4))).title()

    names = [name() for _ in range(ENTRIES)]
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "name", "aliases", "description"])
        table.writerows(
            (f"Q{n}", one, name() if n % 2 else "", " ".join(chance.choices(words, k=5)))
            for n, one in enumerate(names)
        )
    return [*chance.sample(names, 60), " ".join(words[:4])]


def main() -> None:
    with TemporaryDirectory() as folder:
        os.environ["EVALSTUDIO_HOME"] = folder
        project, table = Path(folder, "links.evalstudio"), Path(folder, "names.csv")
        names = write_table(table)
        Store.create(project).close()
        elapsed, memory = whole_process([*EVALSTUDIO, "vocabulary", project, table])
        figure(f"evalstudio vocabulary: {ENTRIES:,} entries", elapsed, "s")
        figure("    its peak memory", memory, "MB")
        figure("    the project's size", project.stat().st_size / 1e6, "MB")
        backwards = [" ".join(reversed(name.split())) for name in names]
        kinds = {
            "one letter": [*ascii_lowercase, "一"],
            "each beginning of a name": [name[:n] for name in names for n in range(1, len(name) + 1)],
            "the same, with its words reversed": [
                name[:n] for name in backwards for n in range(1, len(name) + 1)
            ],
        }
        with Store(project) as store:
            search = partial(store.vocabularies.search, "names")
            assert all(map(search, names[:-1]))
            for kind, queries in kinds.items():
                times = [1000 * seconds(partial(search, query), 3) for query in queries]
                figure(f"search, {kind}: median", median(times), "ms")
                figure(f"    the slowest of {len(times):,}", max(times), "ms", at_most=50)


if __name__ == "__main__":
    main()
