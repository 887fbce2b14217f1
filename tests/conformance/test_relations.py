"""Relations in published corpora, against counts that were worked out from the definitions."""

import json

import pytest

from evalstudio import Project
from evalstudio.annotations.edits import canonical
from tests.formats.reading import read

CROSSRE = "crossre: linguist as gold, NLP-expert as system; sentences pair in order"


@pytest.mark.parametrize(
    ("entry", "gold", "system"),
    [
        ("conll04", "conll04/gold.json", "conll04/system.json"),
        (CROSSRE, "crossre/linguist.json", "crossre/NLP-expert.json"),
    ],
)
def test_scores(cli, data, entry, gold, system):
    folder = data / "relations"
    expected = json.loads((folder / "expected.json").read_text())[entry]
    result = cli("evaluate", "ner", "--gold", folder / gold, "--system", folder / system, "--json")
    rows = {row["metric"]: row for row in json.loads(result.stdout) if row["slice"] == "all"}
    for name in ("precision", "recall", "f1"):
        row = rows[f"relation_{name}"]
        assert row["value"] == pytest.approx(expected["relations_by_boundaries"][name])
        assert row["ci_low"] < row["value"] < row["ci_high"]
    if "relations_strict" in expected:
        assert rows["strict_relation_f1"]["value"] == pytest.approx(expected["relations_strict"]["f1"])
    assert "Left out: relations" not in result.stderr


@pytest.mark.parametrize(
    "exports",
    [
        {"brat": {"format": "brat"}},
        {"out.jsonl": {}},
        {"relations.csv": {"table": "relations"}, "spans.csv": {"table": "answers"}},
    ],
)
def test_chemu_survives_a_round_trip(data, tmp_path, exports):
    with Project.create(tmp_path / "p.evalstudio") as project:
        project.import_files([data / "relations/chemu"], dataset="a", task="ner", role="gold")
        for name, how in exports.items():
            project.export("a", tmp_path / name, layer="gold", **how)
        project.import_files([tmp_path / name for name in exports], dataset="b", task="ner", role="gold")
        before, after = (project.store.corpus(name).layer("gold").answers for name in "ab")
    assert sum(len(answer.relations) for answer in after) == 66
    assert sum(len(answer.spans) for answer in after) == 107
    assert list(map(canonical, after)) == list(map(canonical, before))


def test_gum_has_the_same_bridging_in_corefud_and_webanno(data):
    def anaphors(path):
        corpus = read(data / "formats" / path, "coref")
        (item,), (answer,) = corpus.items, corpus.first_answers
        words = {span.id: "".join(span.text(item.text).split()) for span in answer.spans}
        return sorted(words[each.source] for each in answer.relations if each.label != "bridge:aggr")

    text = (data / "formats/corefud/GUM_news_iodine.conllu").read_text()
    links = sum(
        entry.count("<")
        for line in text.splitlines()
        for entry in line.split("\t")[-1].split("|")
        if "Bridge=" in entry
    )
    assert len(anaphors("corefud/GUM_news_iodine.conllu")) == links > 0
    assert anaphors("webanno_tsv/GUM_news_iodine.tsv") == anaphors("corefud/GUM_news_iodine.conllu")
