"""Parsing scores against the UD scorer's own counts."""

import json

import pytest

from evalstudio.core.errors import InputError
from evalstudio.metrics.dependencies import COUNTED, DependencyMeasure
from evalstudio.metrics.measure import Case
from evalstudio.project.imports.builder import gather
from evalstudio.tasks.dependencies import TASK
from tests.conftest import DATA

EXPECTED = json.loads((DATA / "parsing/expected.json").read_text()) if DATA.is_dir() else {}
CASES = EXPECTED.get("ud", {}) | EXPECTED.get("ud_edge", {})
REFUSED = {
    "two_roots": r"system.conllu, line \d: .* is a second root",
    "cycle": r"system.conllu, line \d: The heads go round in a cycle",
    "head_blank": "system.conllu, line 3: The head of '.' is '_'",
    "text_differs": "system.conllu, line 1: .*'Catssleep.' where",
}
FORGIVEN = ["no_final_blank_line", "double_blank_line"]


def files(data, name):
    return [data / "parsing" / CASES[name][side] for side in ("gold", "system")]


def measured(data, name):
    corpus = gather(TASK, *([file] for file in files(data, name)))
    gold, system = (layer.answers for layer in corpus.layers)
    measure = DependencyMeasure()
    totals = measure.count(
        [Case(i, (g,), s) for i, g, s in zip(corpus.items, gold, system, strict=True)]
    ).sum(0)
    return dict(zip(COUNTED, totals.reshape(-1, 3).tolist(), strict=False)), measure.score(totals)


@pytest.mark.parametrize("name", [name for name in CASES if name not in (*REFUSED, *FORGIVEN)])
def test_counts(data, name):
    counts, scores = measured(data, name)
    recorded = {metric.lower(): figures for metric, figures in CASES[name]["eval_py"].items()}
    for metric in COUNTED:
        assert counts[metric] == [recorded[metric][part] for part in ("correct", "gold", "system")], metric
        assert scores[metric] == pytest.approx(recorded[metric]["f1"])


@pytest.mark.parametrize("name", REFUSED)
def test_what_the_scorer_refuses_is_named_with_its_line(data, name):
    assert "error" in CASES[name]["eval_py"]
    with pytest.raises(InputError, match=REFUSED[name]):
        measured(data, name)


@pytest.mark.parametrize("name", FORGIVEN)
def test_blank_lines_do_not_matter(data, name):
    assert set(map(float, measured(data, name)[1].values())) == {1}


def test_a_project_keeps_a_retokenised_parse_and_its_scores(data, cli, tmp_path):
    gold, system = files(data, "retokenized")
    project, out = tmp_path / "p.evalstudio", tmp_path / "out.conllu"
    cli("import", project, gold, "--task", "dependencies", "--dataset", "d")
    cli("import", project, system, "--task", "dependencies", "--dataset", "d", "--layer", "parser")
    recorded = {name.lower(): figures["f1"] for name, figures in CASES["retokenized"]["conll18"].items()}
    for command in (["score", project], ["evaluate", "dependencies", "--gold", gold, "--system", system]):
        rows = json.loads(cli(*command, "--json").stdout)
        assert {row["metric"]: row["value"] for row in rows if row["slice"] == "all"} == pytest.approx(
            recorded
        )
    cli("export", project, "--dataset", "d", "--layer", "parser", "--format", "conllu", "-o", out)
    assert out.read_text().splitlines() == system.read_text().splitlines()
