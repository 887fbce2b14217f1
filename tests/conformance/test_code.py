import json
import math
import sys

import pytest

import evalstudio
from evalstudio.annotations.code.problems import passes, trials_by_sample
from evalstudio.annotations.trials import Result
from evalstudio.metrics.programs import pass_at_k

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")


@pytest.fixture
def expected(data):
    return json.loads((data / "code/expected.json").read_text())


def test_pass_at_k(expected):
    for case in expected["pass_at_k"]:
        exact = math.nan if case["exact"] is None else case["exact"]
        assert pass_at_k(case["n"], case["c"], case["k"]) == pytest.approx(exact, abs=1e-15, nan_ok=True)


@needs_linux
def test_the_samples_pass_and_fail_as_under_the_reference_harness(data, expected, tmp_path):
    own = expected["own"]
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        project.import_files(
            [data / "code" / own[name] for name in ("problems", "samples")],
            task="code",
            dataset="d",
            settings={"extract": "none"},
        )
        project.run_tests("d", timeout=own["timeout"])
        scores = project.score("d", settings={"k": ",".join(map(str, own["k_requested"]))})
        answers = project.corpus("d").layer("samples").answers
    found = {
        metric: value for metric, value in zip(scores.metric, scores.value, strict=True) if "@" in metric
    }
    assert found == pytest.approx(own["pass_at_k"])
    samples = [trials for answer in answers for trials in trials_by_sample(answer)]
    assert [passes(trials) == len(trials) for trials in samples] == [
        case["passed"] for case in own["results"]
    ]
    timed_out = [trials[0].result is Result.TIMED_OUT for trials in samples]
    assert timed_out == [case["result"] == "timed out" for case in own["results"]]


@needs_linux
@pytest.mark.parametrize(
    ("file", "problems"),
    [
        ("humaneval/HumanEval.jsonl.gz", 164),
        ("mbpp/mbpp.excerpt.jsonl", 4),
        ("mbpp/sanitized-mbpp.excerpt.json", 2),
    ],
)
def test_every_reference_solution_passes(cli, data, file, problems):
    path = data / "code" / file
    rows = json.loads(
        cli("evaluate", "code", "--gold", path, "--system", path, "--timeout", 30, "--json").stdout
    )
    assert {(row["value"], row["n"]) for row in rows} == {(1.0, problems)}
