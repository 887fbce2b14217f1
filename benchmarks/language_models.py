"""Scoring BLiMP pairs in float32, beside minicons and a plain batched loop; and memory as the pairs grow.

    python -m benchmarks.language_models [PAIRS] [--only gpt2|smollm2|bert|memory|command]... [--busy]

PAIRS are taken from each of the 14 paradigms. More of them share more prefixes, so 1000 is the real case.
`command` times `evalstudio probe` as a process, and takes all 1000 unless told otherwise.
"""

import argparse
import math
import sys
import tempfile
import time
from pathlib import Path

import torch
import transformers

import evalstudio
from benchmarks.harness import EVALSTUDIO, figure, reference_data, temporary_folder, whole_process
from evalstudio.annotations.corpus import Corpus
from evalstudio.core.conditions import condition_texts
from evalstudio.core.datasets import Dataset
from evalstudio.project.running.probing import probe_corpus, read_pairs
from evalstudio.runners.huggingface.matmul import product_speeds
from evalstudio.runners.huggingface.runner import TransformersRunner
from evalstudio.runners.predictors import Probe
from evalstudio.runners.runner import Model

CAUSAL = {"gpt2": ("openai-community/gpt2", 5), "smollm2": ("HuggingFaceTB/SmolLM2-135M-Instruct", 3)}
BERT = "google-bert/bert-base-cased"
BATCH = 32


def timed(clock, task):
    start = clock()
    result = task()
    return clock() - start, result


def batches(items):
    texts = [text for item in items for text in condition_texts(item)]
    return [texts[start : start + BATCH] for start in range(0, len(texts), BATCH)]


def ours(probe, items):
    """Each sentence's log probability in nats, with everything that a run records besides."""
    answers = probe_corpus(Corpus(items), probe).layers[0].answers
    return [-reading.surprisal * math.log(2) for answer in answers for reading in answer.readings]


def compare(name, peer, probe, items, theirs, target, clock):
    """Time both on the same pairs, and return their seconds and ours."""
    theirs(batches(items)[0][:2])
    ours(probe, items[:1])
    print(f"{name}: {len(items):,} pairs; {probe.load().optimised.name}")
    their_time, expected = timed(
        clock, lambda: [score for batch in batches(items) for score in theirs(batch)]
    )
    our_time, found = timed(clock, lambda: ours(probe, items))
    figure(f"{name}: {peer}", len(items) / their_time, "pairs/s")
    figure(f"{name}: EvalStudio", len(items) / our_time, "pairs/s")
    figure(f"{name}: EvalStudio over {peer}", their_time / our_time, "times", at_least=target)
    gap = max(abs(one - other) for one, other in zip(found, expected, strict=True))
    figure(f"{name}: largest difference in a sentence's score", 1000 * gap, "mnats", at_most=1)
    return their_time, our_time


def peak(clock):
    """The quickest float32 matrix product that torch reaches here, in GFLOP/s."""
    square = torch.ones(2048, 2048)
    quickest = min(timed(clock, lambda: square @ square)[0] for _ in range(5))
    return max(2 * 2048**3 / quickest / 1e9, *product_speeds().values())


def work(tokenizer, items):
    """How many tokens padded batches hold, and how many distinct prefixes the sentences have."""
    encoded = [tokenizer(batch).input_ids for batch in batches(items)]
    padded = sum(len(batch) * (1 + max(map(len, batch))) for batch in encoded)
    return padded, len({tuple(ids[:end]) for batch in encoded for ids in batch for end in range(len(ids))})


def gigaflops(model, prefixes):
    """The matrix products that no scorer can do without: those of each distinct prefix, once."""
    linear = (torch.nn.Linear, transformers.pytorch_utils.Conv1D)
    weights = sum(module.weight.numel() for module in model.network.modules() if isinstance(module, linear))
    return 2 * weights * prefixes / 1e9


def command(files, count):
    """GPT-2 from the files to the printed scores, with start-up, loading the model and intervals."""
    probe = Probe(Model(CAUSAL["gpt2"][0], download=True, device="cpu"))
    model, before = probe.load(), peak(time.perf_counter)
    with temporary_folder() as folder:
        for file in files:
            (folder / file.name).write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[:count]))
        files = [folder / file.name for file in files]
        items = read_pairs(files).items
        seconds, _ = whole_process(
            [*EVALSTUDIO, "probe", *files, "--model", probe.model.name, "--device", "cpu"]
        )
    best = max(before, peak(time.perf_counter))
    share = gigaflops(model, work(model.tokenizer, items)[1]) / seconds / best
    figure(f"evalstudio probe, GPT-2, {len(items):,} pairs", seconds, "s")
    figure("  the machine's peak: its quickest float32 matrix product", best, "GFLOP/s")
    figure("  share of that peak, counting each distinct prefix once", 100 * share, "%", at_least=80)


def causal(key, items, everything, clock):
    from minicons.scorer import IncrementalLMScorer

    name, target = CAUSAL[key]
    probe = Probe(Model(name, download=True, device="cpu"))
    model = probe.load()
    scorer = IncrementalLMScorer(str(TransformersRunner(probe.model).folder()), "cpu", dtype=torch.float32)

    def theirs(batch):
        return scorer.sequence_score(batch, bos_token=True, reduction=lambda scores: scores.sum(0).item())

    their_time, our_time = compare(key, "minicons", probe, items, theirs, target, clock)
    padded, prefixes = work(model.tokenizer, items)
    all_padded, all_prefixes = work(model.tokenizer, everything)
    projected = (their_time * all_padded / padded) / (our_time * all_prefixes / prefixes)
    figure(f"{key}: the gain, projected by token counts to all {len(everything):,} pairs", projected, "times")
    best = peak(clock)
    least_time = gigaflops(model, prefixes) / best
    figure("The machine's peak: its quickest float32 matrix product", best, "GFLOP/s")
    figure(f"{key}: share of that peak, counting each distinct prefix once", 100 * least_time / our_time, "%")
    figure(
        f"{key}: the most that a scorer at that peak could gain over minicons",
        their_time / least_time,
        "times",
    )


def masked(items, clock):
    probe = Probe(Model(BERT, download=True, device="cpu"))
    model = probe.load()

    @torch.inference_mode()
    def plain(batch):
        """Every masked copy of the batch's sentences, padded, in one forward pass."""
        encoded = model.tokenizer(batch, padding=True, return_tensors="pt")
        copies, places = [], []
        for sentence, ids in enumerate(encoded.input_ids):
            words = encoded.word_ids(sentence)
            for position, word in enumerate(words):
                if word is not None:
                    hidden = torch.tensor([n >= position and other == word for n, other in enumerate(words)])
                    copies.append(ids.masked_fill(hidden, model.tokenizer.mask_token_id))
                    places.append((sentence, position))
        sentences, positions = torch.tensor(places).T
        logits = model.network(torch.stack(copies), attention_mask=encoded.attention_mask[sentences]).logits
        rows = torch.arange(len(copies))
        scores = logits[rows, positions].log_softmax(-1)[rows, encoded.input_ids[sentences, positions]]
        return torch.zeros(len(batch)).index_add(0, sentences, scores).tolist()

    compare("bert", "a plain batched loop", probe, items, plain, 2, clock)


def memory(items, full):
    """Unless `full`, the model has GPT-2's vocabulary, which is what fills memory, but tiny layers."""
    with tempfile.TemporaryDirectory() as scratch:
        model = gpt2 = TransformersRunner(Model(CAUSAL["gpt2"][0], download=True)).folder()
        if not full:
            model = Path(scratch, "narrow")
            transformers.AutoTokenizer.from_pretrained(gpt2).save_pretrained(model)
            transformers.GPT2LMHeadModel(
                transformers.GPT2Config(n_embd=32, n_layer=2, n_head=2)
            ).save_pretrained(model)
        peaks = []
        for count in (1_000, 10_000):
            path = Path(scratch, f"{count}.evalstudio")
            with evalstudio.create(path) as project:
                project.add_dataset(Dataset("blimp", "pairs"))
                project.add_items("blimp", [items[n * len(items) // count] for n in range(count)])
            script = f"import evalstudio; evalstudio.open({str(path)!r}).probe('blimp', {str(model)!r})"
            peaks.append(whole_process([sys.executable, "-c", script])[1])
            figure(f"Peak memory of a run of {count:,} pairs", peaks[-1], "MB")
    figure("Peak memory at 10,000 pairs over that at 1,000", peaks[1] / peaks[0], "times", at_most=1.1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="?", type=int, help="pairs from each paradigm")
    parser.add_argument("--only", action="append", choices=[*CAUSAL, "bert", "memory", "command"])
    parser.add_argument("--busy", action="store_true", help="one thread and CPU time, for a busy machine")
    given = parser.parse_args()
    wanted = given.only or ["memory", *CAUSAL, "bert", "command"]
    pairs = given.pairs or 32
    clock = time.process_time if given.busy else time.perf_counter
    if given.busy:
        torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    files = sorted((reference_data() / "pairs" / "blimp").iterdir())
    paradigms = [read_pairs([file]).items for file in files]
    everything = [item for items in paradigms for item in items]
    # Memory comes first: a child's peak starts from its parent's, which loading a model would raise.
    if "memory" in wanted:
        memory(everything, full=pairs >= 1000)
    for key in CAUSAL:
        if key in wanted:
            causal(key, [item for items in paradigms for item in items[:pairs]], everything, clock)
    if "bert" in wanted:
        some = max(BATCH // 2, pairs // 2)
        masked([item for items in paradigms[1::5] for item in items[:some]], clock)
    if "command" in wanted:
        command(files, given.pairs or 1000)


if __name__ == "__main__":
    main()
