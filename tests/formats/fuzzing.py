"""A seeded mutation fuzzer, which gives each parser SECONDS of CPU time.

    python -m tests.formats.fuzzing SECONDS [PARSER...]

Its seeds are the sample project's files, those files as each writer and export gives them, a few small
files in other tools' formats, and the start of each reference file. A mutant is read, and some are lined
up with their originals, scored, written again and stored. Anything but our own error is a fault.
The trials of the tasks' formats are here, and those of other parsers in `trials_of_*.py`.
"""

import io
import json
import random
import shutil
import sys
import tempfile
import time
import traceback
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import evalstudio
from evalstudio.core.datasets import Role
from evalstudio.core.errors import EvalStudioError, Question
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table_writer import write_table
from evalstudio.formats.format import Evidence
from evalstudio.metrics.resampling import Resampling
from evalstudio.project.exports.tables import answer_table
from evalstudio.project.imports.builder import ImportBuilder
from evalstudio.project.imports.importing import apply_import, plan_import
from evalstudio.project.imports.recognising import read_source, readable_formats
from evalstudio.project.scores.comparison import Comparison
from evalstudio.resources import resource
from evalstudio.store.store import Store
from evalstudio.tasks import get_task, task_names
from tests.conftest import DATA
from tests.formats.mutating import mutate, mutate_encoding, mutate_gzip
from tests.formats.trials import SEEDS, Hang, Seed, Trial, attempt, file_errors
from tests.formats.trials_of_files import file_trials
from tests.formats.trials_of_servers import server_trials
from tests.formats.trials_of_texts import text_trials

LONGEST_SEED = 4000
THOROUGH_SHARE = 0.15
"""The other mutants are only read, which is many times faster."""
TURN = 2
"""CPU seconds before the next parser's turn, so that a run that is stopped early has been fair."""
STORED_SHARE = 0.2
"""Of the thorough ones."""
OPTIONS = ReadOptions(scale="1-5")
"""What no seed can say of itself."""
_CONTAINERS = ("xlsx", "docx", "pdf", "eaf", "parquet", "eval")
_SOURCE = Path(evalstudio.__file__).parent


def _starts(data: bytes) -> Iterator[bytes]:
    """Ways to cut a long file that may leave it valid."""
    if len(data) <= LONGEST_SEED or data.startswith(b"PK"):
        yield data
        return
    for end in (b"\n\n", b"\n"):
        if start := data[:LONGEST_SEED].rpartition(end)[0]:
            yield start + end


def _exports(task, corpus, folder: Path) -> Iterator[Path]:
    layers = [replace(found, answers=found.answers[:3]) for found in corpus.layers[:1]]
    corpus = replace(corpus, items=corpus.items[:3], layers=layers)
    for format in (format for format in task.formats if format.write):
        with suppress(EvalStudioError):
            written = format.write(corpus)
            files = written.companions or {f"written{format.suffixes[0]}": written.text}
            for name, text in files.items():
                (folder / name).write_bytes(text.encode())
            yield from (folder / name for name in files if name.endswith(format.suffixes[0]))
    for suffix in ("csv", "xlsx"):
        with suppress(EvalStudioError):
            write_table(answer_table(task, corpus), folder / f"answers.{suffix}")
            yield folder / f"answers.{suffix}"


@cache
def collect_seeds(name: str, *, reference: bool) -> dict[str, tuple[Seed, ...]]:
    """For each format of a task, the files that it recognises and reads."""
    with tempfile.TemporaryDirectory() as folder:
        return {format: tuple(seeds) for format, seeds in _find_seeds(name, Path(folder), reference).items()}


def _find_seeds(name: str, folder: Path, reference: bool) -> dict[str, list[Seed]]:
    task, seeds = get_task(name), defaultdict(list)

    def add(path: Path):
        twin = path.with_suffix(".txt")
        beside = ((twin.name, twin.read_bytes()),) if path.suffix == ".ann" else ()
        for data in _starts(path.read_bytes()):
            seed = Seed(name, "", path.name, data, beside)
            with suppress(EvalStudioError):
                format, corpus = read_source(task, Source(seed.save(folder / "seed", data), OPTIONS))
                seeds[format.name].append(replace(seed, format=format.name))
                return corpus
        return None

    files = [*resource("sample", name).glob("*"), *SEEDS.glob("*"), *(DATA.glob("**/*") if reference else ())]
    for path in sorted(path for path in files if path.is_file() and path.stat().st_size < 10**7):
        corpus = add(path)
        if corpus and corpus.layers and DATA not in path.parents:
            builder = ImportBuilder(task)
            with suppress(EvalStudioError):
                builder.add([Source(folder / "seed" / path.name, OPTIONS)])
                for exported in _exports(task, builder.corpus(), folder):
                    add(exported)
    return seeds


def _parquet(seed: Seed) -> Seed:
    import pyarrow.parquet

    records = [json.loads(line) for line in seed.data.splitlines()]
    features = {"info": {"features": {"label": {"_type": "ClassLabel", "names": ["no", "yes"]}}}}
    table = pyarrow.Table.from_pylist(records, metadata={"huggingface": json.dumps(features)})
    pyarrow.parquet.write_table(table, packed := io.BytesIO(), compression="none")
    return replace(seed, name="test.parquet", data=packed.getvalue())


def _inspect_archive() -> bytes:
    log, packed = json.loads((SEEDS / "inspect-log.json").read_bytes()), io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for number, sample in enumerate(log.pop("samples")):
            archive.writestr(zipfile.ZipInfo(f"samples/{number}.json"), json.dumps(sample))
        archive.writestr(zipfile.ZipInfo("header.json"), json.dumps(log))
    return packed.getvalue()


def _made_seeds() -> list[Seed]:
    """Those that are binary, or take several files."""
    texts = ("sources/en-de.txt", "references/en-de.refA.txt", "system-outputs/en-de/one.txt")
    wmt = {**dict.fromkeys(texts, b"Good day.\nBye.\n"), "documents/en-de.docs": b"news\td1\nnews\td1\n"}
    totals = {
        "results": {"hens": {"acc,none": 0.5}},
        "configs": {"hens": {"output_type": "multiple_choice"}},
        "group_subtasks": {"farm": ["hens"]},
        "n-shot": {"hens": 0},
        "model_name": "small",
    }
    log = "samples_hens_2025-01-02T03-04-05.jsonl", (SEEDS / "lm-eval-log.jsonl").read_bytes()
    brat = tuple((name, (SEEDS / name).read_bytes()) for name in ("standoff.ann", "standoff.txt"))
    names = b"""# EvalStudio's names: {"PER": "a person", "Kind": "its kind", "name": "a name"}\n"""
    return [
        *(Seed("translation", "wmt-folder", name, data, (*wmt.items(),), ".") for name, data in wmt.items()),
        Seed(
            "answers",
            "lm-eval",
            "results_2025-01-02T03-04-05.json",
            json.dumps(totals).encode(),
            (log,),
            log[0],
        ),
        Seed("answers", "inspect", "log.eval", _inspect_archive()),
        Seed("ner", "brat", "annotation.conf", names, brat, "standoff.ann"),
        _parquet(Seed("labels", "table", "", b'{"text": "Good", "label": 1}\n{"text": "Bad", "label": 0}')),
        _parquet(Seed("ner", "jsonl", "", b'{"tokens": ["Ada", "left"], "ner_tags": ["B-PER", "O"]}')),
    ]


def _read(task, source: Source, rng: random.Random) -> None:
    """With any reply to what the reader asks."""
    with file_errors():
        for _ in range(3):
            try:
                read_source(task, source)
                return
            except Question as question:
                if not question.replies:
                    raise
                reply = rng.choice(question.replies)
                source = Source(source.path, source.options.with_option(reply.option, reply.value))


class _Unwanted(Exception):
    pass


def _store(plan, path: Path) -> None:
    """The step is given up, so that the project stays empty."""
    with (Store if path.exists() else Store.create)(path) as store, suppress(_Unwanted), store.step("Try"):
        apply_import(store, plan)
        raise _Unwanted


def exercise(seed: Seed, data: bytes, folder: Path, rng: random.Random) -> None:
    for old in ("mutant", "original"):
        shutil.rmtree(folder / old, ignore_errors=True)
    task, source = get_task(seed.task), Source(seed.save(folder / "mutant", data), OPTIONS)
    if rng.random() > THOROUGH_SHARE:
        _read(task, source.with_options(format=seed.format, role=rng.choice([None, *Role])), rng)
        return
    assert all(isinstance(format.evidence(source), Evidence) for format in task.formats if format.evidence)
    for format in (format for format in task.formats if format.name == seed.format and format.column_choices):
        format.column_choices(source, rng.choice(format.columns or [""]))
    role = rng.choice([None, Role.GOLD, Role.SYSTEM, Role.SYSTEM])
    readers = [format.name for format in task.formats if format.read]
    format = rng.choice([seed.format] * 6 + ["", rng.choice(readers)])
    originals = [Source(seed.save(folder / "original", seed.data))] if role is Role.SYSTEM else []
    source = source.with_options(format=format, role=role, split=rng.choice(["", "", "", "sentences"]))
    with suppress(EvalStudioError):
        plan = plan_import(None, [*originals, source], dataset="d", task=task.name)
        corpus = plan.corpus
        if rng.random() < STORED_SHARE:
            _store(plan, folder / "empty.evalstudio")
        for found in corpus.layers:
            for item, answer in zip(corpus.items, found.answers, strict=True):
                assert all(0 <= span.start <= span.end <= len(item.text) for span in answer.spans)
        for writer in (format for format in task.formats if format.write and corpus.layers):
            with suppress(EvalStudioError):
                writer.write(replace(corpus, layers=corpus.layers[-1:]))
        answer_table(task, corpus)
        Comparison(task, corpus, resampling=Resampling(100, 100)).results()


def _try_file(seeds: list[Seed], folder: Path, damage, rng: random.Random) -> None:
    seed = rng.choice(seeds)
    exercise(seed, damage(seed.data, rng), folder, rng)


def format_seeds(name: str, folder: Path, reference: bool = False) -> dict[str, list[Seed]]:
    """For every format that the task reads, its seeds, which may be none."""
    found = defaultdict(
        list, {format: [*seeds] for format, seeds in collect_seeds(name, reference=reference).items()}
    )
    others = [seed for seeds in found.values() for seed in seeds if not seed.name.endswith(".xlsx")]
    for format in (formats := readable_formats(get_task(name))).values():
        if not format.evidence or (format.plain and not found[format.name]):
            # It is read only where the user chooses it, so it starts from the files of the others.
            found[format.name] += [
                replace(seed, format=format.name) for seed in others if _is_read(seed, format.name, folder)
            ]
    for seed in (seed for seed in _made_seeds() if seed.task == name):
        assert _is_read(seed, seed.format, folder / seed.format), seed.name
        found[seed.format].append(seed)
    return {format: found[format] for format in formats}


def reader_trials(names: list[str], folder: Path, reference: bool = False) -> dict[str, Trial]:
    """A trial for each format of these tasks, however many share it, and for each way to pack a file."""
    readers: dict[object, list[Seed]] = defaultdict(list)
    for name in names:
        formats = readable_formats(get_task(name))
        for format, seeds in format_seeds(name, folder, reference).items():
            readers[format, getattr(formats[format].read, "func", formats[format].read)] += seeds
    assert all(readers.values()), f"No seeds for {[reader for reader in readers if not readers[reader]]}"
    every = [seed for seeds in readers.values() for seed in seeds]
    packed = {end: [seed for seed in every if seed.name.endswith(f".{end}")] for end in _CONTAINERS}
    texts = [seed for seed in every if not seed.name.endswith(_CONTAINERS)]
    named = {f"{seeds[0].task}:{seeds[0].format}": seeds for seeds in readers.values()} | packed
    return {
        **{name: partial(_try_file, seeds, folder, mutate) for name, seeds in named.items() if seeds},
        "gzip": partial(_try_file, texts, folder, mutate_gzip),
        "encodings": partial(_try_file, texts, folder, mutate_encoding),
    }


def _is_read(seed: Seed, format: str, folder: Path) -> bool:
    with suppress(EvalStudioError):
        source = Source(seed.save(folder / "seed", seed.data))
        return bool(read_source(get_task(seed.task), source.with_options(format=format)))
    return False


def other_trials(folder: Path, reference: bool = False) -> dict[str, Trial]:
    """The parsers that belong to no task's formats."""
    return file_trials(folder, reference) | text_trials(folder) | server_trials(folder)


def _fault(trial: Trial, number: int) -> tuple[str, str] | None:
    """Where and how the mutant of that number fails."""
    try:
        attempt(trial, number)
    except (Exception, Hang) as fault:
        # An error of ours that says too little is at fault where it was raised.
        raised = fault.__context__ if isinstance(fault, AssertionError) and fault.__context__ else fault
        frames = traceback.extract_tb(raised.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).is_relative_to(_SOURCE)] or frames
        return f"{own[-1].filename}:{own[-1].lineno}", f"{fault!r:.300}"
    return None


def main(seconds: str, *chosen: str) -> int:
    folder = Path(tempfile.mkdtemp(prefix="fuzzing-"))
    trials = other_trials(folder, reference=True)
    if not (chosen and trials.keys() >= set(chosen)):
        trials = reader_trials(list(task_names()), folder, reference=True) | trials
    trials = {name: trials[name] for name in chosen or trials}
    spent, mutants, faults = Counter(), Counter(), set()
    for goal in [*range(TURN, int(seconds), TURN), int(seconds)]:
        for name, trial in trials.items():
            while spent[name] < goal:
                start = time.process_time()
                fault = _fault(trial, number := int(seconds) * 10**7 + mutants[name])
                spent[name] += time.process_time() - start
                mutants[name] += 1
                if fault and fault[0] not in faults:
                    faults.add(fault[0])
                    kept = (folder / "mutant").rename(folder / f"fault-{len(faults)}")
                    print(f"FAULT {name}, mutant {number}: {fault[1]} at {fault[0]}; see {kept}", flush=True)
        if goal % (5 * TURN) == 0 or goal == int(seconds):
            rows = (f"{name:26}{spent[name]:6.0f} s of CPU{mutants[name]:12,} mutants" for name in trials)
            print(*rows, f"{len(faults)} faults\n", sep="\n", flush=True)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
