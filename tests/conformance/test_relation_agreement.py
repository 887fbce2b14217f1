"""Agreement between CrossRE's two annotators."""

import json

import pytest


def test_crossre(cli, data, tmp_path):
    folder, project = data / "relations", tmp_path / "study.evalstudio"
    (expected,) = (v for k, v in json.loads((folder / "expected.json").read_text()).items() if "crossre" in k)
    for name in ("linguist", "NLP-expert"):
        where = ("--task", "ner", "--dataset", "crossre", "--role", "annotator", "--layer", name)
        cli("import", project, folder / "crossre" / f"{name}.json", *where)
    rows = json.loads(cli("agree", project, "--json").stdout)
    overall = {row["metric"]: row for row in rows if row["slice"] == "all"}
    relations = overall["relation_f1"]
    assert relations["value"] == pytest.approx(expected["relations_by_boundaries"]["f1"])
    assert relations["ci_low"] < relations["value"] < relations["ci_high"]
    assert overall["f1"]["value"] == pytest.approx(expected["spans"]["f1"])
