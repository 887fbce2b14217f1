"""TweetEval's emotions and RoBERTa's predictions, against scikit-learn."""

import json

import pytest

import evalstudio
from evalstudio.core.figures import HeatMap
from evalstudio.project.scores.cache import CountCache
from evalstudio.project.views.dashboard import respond
from evalstudio.project.views.query import EVERYTHING, Query

NAMES = ["anger", "joy", "optimism", "sadness"]


@pytest.fixture
def expected(data):
    return json.loads((data / "labels" / "expected.json").read_text())


def test_scores_match_scikit_learn(cli, data, expected):
    folder = data / "labels" / "emotion"
    command = ["evaluate", "labels", "--gold", folder / "gold.txt", "--system", folder / "roberta.txt"]
    rows = json.loads(cli(*command, "--json").stdout)
    overall = {row["metric"]: row for row in rows if row["slice"] == "all"}
    assert list(overall) == ["accuracy", "macro_f1", "weighted_f1", "mcc"]
    for name, row in overall.items():
        assert (row["value"], row["n"]) == (pytest.approx(expected[name], abs=1e-12), expected["n"])
        assert row["ci_low"] < row["value"] < row["ci_high"]
    matrix = expected["confusion"]
    assert {row["slice"]: row["value"] for row in rows if row["metric"] == "f1"} == {
        f"label={n}": pytest.approx(2 * matrix[n][n] / (sum(matrix[n]) + sum(line[n] for line in matrix)))
        for n in range(4)
    }
    assert "79.83" in cli(*command).stdout


def test_the_confusion_matrix_matches_and_its_cells_open_their_items(cli, data, expected, tmp_path):
    folder, path = data / "labels" / "emotion", tmp_path / "p.evalstudio"
    files = [folder / name for name in ("text.txt", "gold.txt", "roberta.txt")]
    cli("import", path, *files, "--task", "labels", "--dataset", "d", "--label-names", folder / "mapping.txt")
    with evalstudio.open(path) as project:
        cache = CountCache(project.store, project.store.datasets.id("d"))
        *_, content = respond(cache, Query("labels"))
        matrix = [block for block in content.blocks if isinstance(block, HeatMap)][-1]
        assert list(matrix.rows) == list(matrix.columns) == NAMES
        assert [int(tile.text) for tile in matrix.tiles] == [n for row in expected["confusion"] for n in row]
        *_, content = respond(cache, Query("errors", kind=EVERYTHING, subset=matrix.tiles[2].target))
    rows = content.blocks[0].table.rows
    texts, gold, system = (file.read_text(encoding="utf-8").split("\n") for file in files)
    assert [row[-1] for row in rows] == [
        text for text, *cell in zip(texts, gold, system, strict=False) if cell == ["0", "2"]
    ]
    assert {row[2:4] for row in map(tuple, rows)} == {("anger", "optimism")}
