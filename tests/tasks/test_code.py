import json
import math
import sys

import pytest

import evalstudio
from evalstudio.metrics.programs import pass_at_k

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")


def write(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def values(result):
    return {row["metric"]: row["value"] for row in json.loads(result.stdout)}


@pytest.fixture
def problems(tmp_path):
    path = tmp_path / "problems.csv"
    path.write_text(
        'ID;Specification;Tests\n007;Double it.;"assert f(1) == 2\nassert f(2) == 4"\n'
        "8;Negate it.;assert f(1) == -1\n"
    )
    return path


@pytest.fixture
def samples(tmp_path):
    programs = [("007", "2 * n"), ("007", "2"), ("007", "0"), ("8", "-n"), ("8", "n")]
    return write(
        tmp_path / "model.jsonl", *({"task_id": k, "completion": f"f = lambda n: {p}"} for k, p in programs)
    )


# Problem 007: 2, 1 and 0 of 2 tests, so 1 of 3 samples is right. Problem 8: 1 of 2 samples is right.
WORKED = {
    "all_pass_rate": (1 / 3 + 1 / 2) / 2,
    "test_pass_rate": ((1 + 1 / 2 + 0) / 3 + 1 / 2) / 2,
    "pass@1": (1 / 3 + 1 / 2) / 2,
    "pass@2": (2 / 3 + 1) / 2,
}


def test_pass_at_k_by_hand():
    assert pass_at_k(5, 2, 2) == pytest.approx(1 - (3 / 5) * (2 / 4))
    assert math.isnan(pass_at_k(5, 0, 10))


@needs_linux
def test_evaluate_runs_the_samples_and_leaves_out_too_large_a_k(cli, problems, samples):
    result = cli("evaluate", "code", "--gold", problems, "--system", samples, "--k", "1,2,3", "--json")
    assert values(result) == pytest.approx(WORKED)
    assert "pass@3 is left out" in result.stderr


@needs_linux
def test_a_project_runs_code_only_when_asked_and_its_results_read_back(cli, tmp_path, problems, samples):
    project, table = tmp_path / "p.evalstudio", tmp_path / "answers.csv"
    cli("import", project, problems, samples, "--task", "code", "--dataset", "d")
    unrun = cli("score", project, "--json")
    assert set(values(unrun).values()) == {None}
    assert "5 samples not yet run" in unrun.stderr
    assert "Ran 5 programs" in cli("run", project, "--dataset", "d").stderr
    assert "Ran 0 programs" in cli("run", project, "--dataset", "d").stderr
    assert values(cli("score", project, "--k", "1,2", "--json")) == pytest.approx(WORKED)
    cli("export", project, "--dataset", "d", "--table", "answers", "-o", table)
    alone = cli("evaluate", "code", "--system", table, "--k", "1,2", "--json")
    assert values(alone) == pytest.approx(WORKED)
    cli("export", project, "--dataset", "d", "--layer", "model", "-o", tmp_path / "out.jsonl")
    verdicts = [json.loads(line)["passed"] for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert verdicts == [True, False, False, True, False]
    with evalstudio.open(project) as opened:
        opened.undo()
        assert opened.score()["value"].isna().all()


def test_results_from_elsewhere_need_no_sandbox_and_a_missing_problem_counts_as_failed(
    cli, tmp_path, problems
):
    results = write(
        tmp_path / "results.jsonl",
        {"task_id": "007", "completion": "a", "result": "passed", "passed": True},
        {"task_id": "007", "completion": "b", "result": "failed: name 'b' is not defined", "passed": False},
        {"task_id": "elsewhere", "completion": "c", "result": "timed out", "passed": False},
    )
    result = cli("evaluate", "code", "--gold", problems, "--system", results, "--json")
    assert values(result) == {"all_pass_rate": 0.25, "pass@1": 0.25, "test_pass_rate": None}
    assert "1 problem not in the dataset" in result.stderr


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"passed": "perhaps"}, "whether it passed"),
        ({"result": "great"}, "is not a result"),
        ({"result": "passed", "passed": False}, "but passed is false"),
        ({"result": "passed", "test_number": 1, "sample": 1}, "results for 1 tests, but the problem has 2"),
    ],
)
def test_bad_results_name_their_line(cli, tmp_path, problems, record, message):
    results = write(tmp_path / "results.jsonl", {"task_id": "007", "completion": "a", **record})
    error = cli("evaluate", "code", "--gold", problems, "--system", results, code=1).stderr
    assert "results.jsonl, line 1" in error
    assert message in error


ADD = "def add(a, b):\n    return a + b\n"
REPLIES = [
    f"Here it is:\n```python\n{ADD}```\nThat adds them.",
    f"```\n{ADD}```",
    f"Sure: ```Python\n{ADD}".replace("\n", "\r\n"),
    f"```sh\npip install add\n```\nthen\n```py\n{ADD}```\nUse:\n```python\nfrom sums import add\n```",
    "```python\nimport operator\n```\nand\n```python\ndef add(a, b):\n    return operator.add(a, b)\n```",
    f"```python\n{ADD.replace('+', '-')}```\nNo, rather:\n```python\n{ADD}```",
    "1. Write this:\n   ```python\n   def add(a, b):\n       return a + b\n   ```",
    f"<think>\n```python\ndef add(a, b): return 0\n</think>\n```python\n{ADD}```",
    f"{ADD}```\nThe request opened that fence.",
    f'{ADD}NOTE = """\n```python\nraise ValueError\n```\n"""',
]
BODIES = ["```python\n    return a + b\n```", "```python\nreturn a + b\n```", "    return a + b\n```\nDone."]


@needs_linux
@pytest.mark.parametrize(
    "prompt", ["def add(a, b):\n", 'def add(a, b):\n    """Add them."""\n', "Add two numbers."]
)
def test_code_is_taken_out_of_a_chat_reply(cli, tmp_path, prompt):
    replies = REPLIES + (BODIES if prompt.startswith("def") else [])
    wrong = [
        f"```python\n{ADD.replace('+', '-')}```",
        "I cannot help with that.",
        "```python\ndef add(a, b:\n```",
    ]
    problem = {"task_id": "add", "prompt": prompt, "test": "assert add(1, 2) == 3"}
    problems = write(
        tmp_path / "p.jsonl", problem | ({"entry_point": "add"} if prompt.startswith("def") else {})
    )
    records = (
        {"task_id": "add", "completion": text, "system": f"s{n}"} for n, text in enumerate(replies + wrong)
    )
    files = ["--gold", problems, "--system", write(tmp_path / "s.jsonl", *records)]
    rows = json.loads(cli("evaluate", "code", *files, "--metric=pass@1", "--json").stdout)
    assert [row["value"] for row in rows] == [1] * len(replies) + [0] * len(wrong)
    assert "|extract:fenced-code|" in rows[0]["signature"]


@needs_linux
def test_a_fenced_function_keeps_the_prompts_imports(cli, tmp_path):
    prompt = "from math import sqrt\n\ndef root(n):\n"
    problem = {"task_id": "r", "prompt": prompt, "entry_point": "root", "test": "assert root(9) == 3"}
    sample = {"task_id": "r", "completion": "```python\ndef root(n):\n    return sqrt(n)\n```"}
    files = ["--gold", write(tmp_path / "p.jsonl", problem), "--system", write(tmp_path / "s.jsonl", sample)]
    assert values(cli("evaluate", "code", *files, "--json"))["pass@1"] == 1
    assert values(cli("evaluate", "code", *files, "--extract=none", "--json"))["pass@1"] == 0
