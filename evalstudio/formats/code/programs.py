"""Programming problems (HumanEval, MBPP or a plain table), and samples with or without their results.

MBPP's challenge tests are left out. Results for single tests need the columns `sample` and `test_number`.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.code.problems import ALL_TESTS, SETUP, passes, trials_by_sample, whole_program
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.not_scored import NOT_SCORED
from evalstudio.annotations.trials import Result, Trial
from evalstudio.core.datasets import Role
from evalstudio.core.items import Item, Part
from evalstudio.formats.code.python_tests import BadTests, split_tests
from evalstudio.formats.collector import CorpusCollector
from evalstudio.formats.files.json_writer import json_lines
from evalstudio.formats.files.shapes import is_table
from evalstudio.formats.files.sheet import Row
from evalstudio.formats.files.source import Source
from evalstudio.formats.files.table import TABLE_SUFFIXES, has_columns, read_table
from evalstudio.formats.files.text_lists import text_list
from evalstudio.formats.format import Evidence, Format, Written
from evalstudio.formats.not_scored import reason_fields, with_reason

COMPLETIONS = "completions"
"""In the `meta` of an answer just read: its texts continue the prompt, where that starts a function."""

_ID = ("task_id", "id", "problem_id")
_PROBLEM = {
    "id": _ID,
    "prompt": ("prompt", "text", "specification", "problem", "description", "question"),
    "tests": ("test", "tests", "test_list"),
    "entry_point": ("entry_point", "function"),
    "completion": ("canonical_solution",),
    "solution": ("code", "solution", "reference"),
    "setup": ("test_setup_code", "test_imports", "setup"),
    "challenge": ("challenge_test_list",),
}
_SAMPLE = {
    "id": _ID,
    "completion": ("completion",),
    "program": ("program", "solution", "code", "generation", "output", "prediction"),
    "system": ("system", "model"),
    "sample": ("sample",),
    "test_number": (),
    "passed": ("passed",),
    "result": ("result",),
    "message": ("message",),
    NOT_SCORED: (),
}
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def _read_problems(source: Source) -> Corpus:
    sheet = read_table(source, _PROBLEM, ["prompt", "tests"])
    collector = CorpusCollector()
    for row in sheet.rows:
        key = row["id"].strip()
        if earlier := collector.lines.get(key):
            raise row.error(f"The id {key!r} is also on line {earlier}", "Give each problem its own id.")
        try:
            steps = split_tests("\n".join(text_list(row["tests"])), row["entry_point"].strip())
        except BadTests as error:
            remedy = "Write asserts, functions named test_..., or check(candidate) with an entry point."
            raise row.error(str(error), remedy) from None
        setup = [Part(SETUP, code) for code in text_list(row["setup"])]
        item = Item(row["prompt"], key, row.meta, parts=(*setup, *steps))
        place = collector.add(item, row.line, key or None)
        solution = whole_program(item, row["completion"]) if row["completion"].strip() else row["solution"]
        if solution.strip():
            collector.answers["", Role.GOLD][place] = Answer(texts=(solution,))
    challenges = sum(len(text_list(row["challenge"])) for row in sheet.rows)
    source.leave_out("challenge tests, as in MBPP's usual scores", challenges)
    return collector.corpus()


@dataclass(slots=True)
class _Sample:
    program: str
    trials: dict[int, Trial] = field(default_factory=dict)


def _read_samples(source: Source) -> Corpus:
    sheet = read_table(source, _SAMPLE, ["id"])
    column = "program" if sheet.has("program") else "completion"
    if not any(map(sheet.has, (column, "passed", "result"))):
        raise sheet.ask("Which column holds the programs?", "program")
    collector = CorpusCollector()
    by_system: dict[str, dict[str, dict[object, _Sample]]] = defaultdict(lambda: defaultdict(dict))
    reasons: dict[tuple[str, str], str] = {}
    for row in sheet.rows:
        if not (key := row["id"].strip()):
            raise row.error("This sample does not say which problem it is for", "Fill in its id.")
        collector.add(Item("", key), row.line, key)
        samples = by_system[row["system"].strip()][key]
        reasons[row["system"].strip(), key] = row[NOT_SCORED]
        # Rows are tests of one sample only where they are numbered as such.
        name = row["sample"].strip() if row["test_number"].strip() else len(samples)
        sample = samples.setdefault(name, _Sample(row.text(column)))
        if trial := _trial(row):
            if trial.test in sample.trials:
                raise row.error("This test of this sample has a result already", "Number the samples.")
            sample.trials[trial.test] = trial
    meta = {COMPLETIONS: "yes"} if column == "completion" else {}
    for name, by_problem in by_system.items():
        for key, samples in by_problem.items():
            answer = _answer(list(samples.values()), meta)
            collector.answers[name, Role.SYSTEM][key] = with_reason(answer, reasons[name, key])
    return collector.corpus()


def _answer(samples: list[_Sample], meta: dict[str, str]) -> Answer:
    trials = tuple(
        replace(sample.trials[test], sample=index)
        for index, sample in enumerate(samples)
        for test in sorted(sample.trials)
    )
    return Answer(texts=tuple(s.program for s in samples), trials=trials, meta=meta)


def _trial(row: Row) -> Trial | None:
    outcome, _, detail = row["result"].strip().partition(":")
    outcome, passed = outcome.strip().lower(), row["passed"].strip().lower()
    if not passed and outcome in ("", "not run"):
        return None
    if passed and passed not in _TRUTH:
        raise row.error(f"{row['passed'][:40]!r} does not say whether it passed", "Write true or false.")
    if outcome in list(Result):
        result = Result(outcome)
    elif passed:
        result, detail = (Result.PASSED, "") if _TRUTH[passed] else (Result.FAILED, row["result"])
    else:
        raise row.error(f"{row['result'][:40]!r} is not a result", f"Write one of: {', '.join(Result)}.")
    if passed and _TRUTH[passed] != (result is Result.PASSED):
        raise row.error(f"The result is {result}, but passed is {passed}", "Correct one of them.")
    number = row.integer("test_number")
    if number is not None and number < 1:
        raise row.error("Tests are numbered from 1", "Correct the test's number.")
    return Trial(0, number - 1 if number else ALL_TESTS, result, row["message"] or detail.strip())


def _write_samples(corpus: Corpus) -> Written:
    records: list[dict[str, object]] = []
    for index, (item, answer) in enumerate(zip(corpus.items, corpus.layers[0].answers, strict=True)):
        if (reason := reason_fields(corpus, index)) and not answer.texts:
            records.append({"task_id": item.key, "solution": "", **reason})
        for program, trials in zip(answer.texts, trials_by_sample(answer), strict=True):
            verdict = {"passed": passes(trials) == len(trials)} if trials else {}
            records.append({"task_id": item.key, "solution": program, **verdict, **reason})
    run = any("passed" in record for record in records)
    notes = ["The file says whether each sample passed; the table of answers has each test."] if run else []
    return Written(json_lines(records), notes)


def _samples_evidence(source: Source) -> Evidence:
    if has_columns(source, _SAMPLE, ["id", "test_number", "result"]):
        return Evidence.TASK
    if has_columns(source, _SAMPLE, ["id", "completion"]):
        return Evidence.FITTING
    fits = any(has_columns(source, _SAMPLE, ["id", kind]) for kind in ("program", "passed", "result"))
    return Evidence.PARTIAL if fits else Evidence.NONE


def _problems_evidence(source: Source) -> Evidence:
    if has_columns(source, _PROBLEM, ["prompt", "tests"]):
        return Evidence.FORMAT
    return Evidence.TABLE if is_table(source) else Evidence.NONE


PROBLEMS = Format(
    "problems",
    "Problems with tests (HumanEval, MBPP or a table)",
    (".jsonl", ".json", *TABLE_SUFFIXES),
    _problems_evidence,
    _read_problems,
    columns=tuple(_PROBLEM),
)
SAMPLES = Format(
    "samples",
    "Samples, with or without results",
    (".jsonl", *TABLE_SUFFIXES),
    _samples_evidence,
    _read_samples,
    _write_samples,
    tuple(_SAMPLE),
)
