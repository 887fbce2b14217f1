"""Bracket scores against the output that EVALB ships for its own sample."""

import json
import re

import pytest

from evalstudio.annotations.trees import tree_of
from evalstudio.metrics.bracket_matching import NO_TREE, OTHER_WORDS, sentence_length
from evalstudio.metrics.constituency import COUNTS, BracketMeasure
from evalstudio.metrics.evalb_parameters import COLLINS
from evalstudio.metrics.measure import Case
from evalstudio.project.imports.builder import gather
from evalstudio.tasks.constituency import TASK, rules_for

SUMMARY = {
    "bracket_recall": "Bracketing Recall",
    "bracket_precision": "Bracketing Precision",
    "complete_match": "Complete match",
    "average_crossing": "Average crossing",
    "no_crossing": "No crossing",
    "two_or_less_crossing": "2 or less crossing",
    "tagging_accuracy": "Tagging accuracy",
}


@pytest.fixture
def folder(data):
    return data / "constituency"


def rules_of(file):
    return rules_for({"parameters": TASK.options[0].stored(str(file)), "skip_failed": "yes"})


def test_the_default_is_the_collins_file(folder):
    assert rules_of(folder / "COLLINS.prm").parameters == COLLINS


def test_every_sentence(folder):
    corpus, rules = (
        gather(TASK, [folder / "sample.gld"], [folder / "sample.tst"]),
        rules_of(folder / "sample.prm"),
    )
    recorded = [line.split() for line in (folder / "sample.rsl").read_text().splitlines()[3:27]]
    measure = BracketMeasure(rules)
    for item, gold, answer, row in zip(
        corpus.items, *(layer.answers for layer in corpus.layers), recorded, strict=True
    ):
        [counts] = measure.count([Case(item, (gold,), answer)])
        count, scores = dict(zip(COUNTS, counts, strict=True)), measure.score(counts)
        status = count[OTHER_WORDS] + 2 * count[NO_TREE]
        assert [sentence_length(tree_of(gold.trees), rules.parameters), status] == list(map(int, row[1:3])), (
            row
        )
        assert [count[name] for name in ("matched", "gold", "system", "crossing", "right_tags")] == [
            int(cell) for cell in (*row[5:9], row[10])
        ], row
        if not status:
            shown = [
                f"{100 * scores[name]:.2f}"
                for name in ("bracket_recall", "bracket_precision", "tagging_accuracy")
            ]
            assert [*shown, count["words"]] == [row[3], row[4], row[11], int(row[9])], row


def test_both_summaries_from_files_and_from_a_project(folder, cli, tmp_path):
    gold, system, project = folder / "sample.gld", folder / "sample.tst", tmp_path / "p.evalstudio"
    cli("import", project, gold, "--task", "constituency", "--dataset", "d")
    cli("import", project, system, "--dataset", "d")
    flags = [
        "--parameters",
        folder / "sample.prm",
        "--skip-failed",
        "--json",
        *(f"--metric={name}" for name in SUMMARY),
    ]
    blocks = re.split(r"(?m)^-- .* --$", (folder / "sample.rsl").read_text())[1:]
    for command in (["evaluate", "constituency", "--gold", gold, "--system", system], ["score", project]):
        rows = {(row["slice"], row["metric"]): row for row in json.loads(cli(*command, *flags).stdout)}
        for part, block in zip(("all", "cutoff=0-40"), blocks, strict=True):
            recorded = dict(re.findall(r"(?m)^(.*?) += +(\S+)$", block))
            for name, title in SUMMARY.items():
                row, scale = rows[part, name], 1 if name == "average_crossing" else 100
                assert f"{scale * row['value']:.2f}" == recorded[title], (part, name)
                assert row["n"] == int(recorded["Number of Valid sentence"])
