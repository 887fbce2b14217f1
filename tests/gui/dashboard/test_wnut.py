import json
from collections import Counter

import pytest

import evalstudio
from tests.gui.dashboard.driving import on_screen, scored


def test_the_wnut_submissions_give_conllevals_counts_in_the_window(open_window, data, tmp_path):
    expected = json.loads((data / "ner" / "expected.json").read_text(encoding="utf-8"))["wnut17"]
    with evalstudio.create(tmp_path / "wnut.evalstudio") as project:
        project.import_files(
            data / "ner/wnut17/emerging.test.annotated", dataset="wnut", task="ner", role="gold"
        )
        project.import_files(
            [data / "ner" / e["pred_file"] for e in expected.values()], dataset="wnut", role="system"
        )
    board = open_window(project.path).tab("dashboard")
    table = {row["System"]: row for row in on_screen(board)}
    assert "1,287 sentences cannot tell them apart" in board.blocks.blocks[0].text
    assert len(table) == 7
    board.show_view("labels")
    for name, entry in expected.items():
        system, counts = name.removesuffix(".txt"), entry["conlleval"]
        assert table[system]["F1"] == counts["printed_f1"]
        assert table[system]["Precision"] == f"{100 * counts['correct'] / counts['pred']:.2f}"
        scored(board).toolbar.system.choose(system)
        labels, matrix, *_ = scored(board).blocks.blocks
        found = Counter()
        for tile in filter(lambda tile: tile.text, matrix.tiles):
            gold, answer, count = matrix.rows[tile.row], matrix.columns[tile.column], int(tile.text)
            found.update(gold=count * (gold != "(nothing)"), pred=count * (answer != "(nothing)"))
            found.update(correct=count * (gold == answer))
        assert found == {key: counts[key] for key in ("gold", "pred", "correct")}
        for tile in (tile for tile in labels.tiles if tile.target.system == system):
            theirs = entry["seqeval_default"]["report"][tile.target.label]["f1-score"]
            assert float(tile.text) == pytest.approx(100 * theirs, abs=0.00501)
