"""Record the scores that the sample project shows for its minimal pairs. Needs the `models` extra."""

from evalstudio.formats.files.table_writer import write_written
from evalstudio.formats.pairs.scores import PAIR_SCORES
from evalstudio.project.running.probing import probe_corpus, read_pairs
from evalstudio.resources import resource
from evalstudio.runners.predictors import Probe
from evalstudio.runners.runner import Model


def main() -> None:
    folder = resource("sample", "pairs")
    pairs = read_pairs([folder / "pairs.tsv"])
    assert PAIR_SCORES.write is not None
    for name in ("distilbert/distilgpt2", "openai-community/gpt2"):
        model = Model(name, download=True)
        scored = probe_corpus(pairs, Probe(model))
        write_written(folder / f"{model.short_name}.jsonl", PAIR_SCORES.write(scored))


if __name__ == "__main__":
    main()
