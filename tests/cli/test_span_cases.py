"""Small files of spans and chains that are easy to misread."""

import json
from pathlib import Path

import pytest

from evalstudio.store.store import Store

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture
def imported(cli, tmp_path):
    def run(name, task, *options):
        path = tmp_path / "new.evalstudio"
        cli("import", path, CASES / name, "--dataset", "d", "--task", task, *options)
        with Store(path) as store:
            corpus = store.corpus("d")
        return corpus.items, corpus.layer("gold").answers

    return run


@pytest.mark.parametrize(
    ("name", "options", "spans"),
    [
        ("crlf-offsets.jsonl", ["--role", "gold"], [["Nora", "Ivo", "Oslo"]]),
        ("emoji-and-crlf.json", [], [["Nora"]]),
        ("token-spans.jsonl", [], [["Nora Berg", "Oslo"]]),
        ("label-studio.csv", ["--role", "gold"], [["Nora"], ["Lyon"]]),
        ("json-min-text-key.json", [], [["Nora"]]),
        ("brat-one-equiv", [], [["Nora Berg", "NB"], ["Ivo"], ["Ada"], ["Eva"], []]),
    ],
)
def test_entities(imported, name, options, spans):
    pairs = zip(*imported(name, "ner", *options), strict=True)
    assert [[span.text(item.text) for span in answer.spans] for item, answer in pairs] == spans


def test_an_item_submitted_empty_is_scored(cli):
    files = ("--gold", CASES / "json-min.gold.json", "--system", CASES / "json-min.pred.jsonl")
    scores = {
        row["metric"]: row["value"]
        for row in json.loads(cli("evaluate", "ner", *files, "--json").stdout)
        if row["slice"] == "all"
    }
    assert scores["f1"] == pytest.approx(2 / 3)


def test_mentions_by_sentence(imported):
    pairs = zip(*imported("mention-clusters.jsonl", "coref", "--role", "gold"), strict=True)
    assert [[(span.text(item.text), span.chain) for span in answer.spans] for item, answer in pairs] == [
        [(name, 1), ("She", 1)] for name in ("Nora", "Ada", "Eva")
    ]


def test_a_table_of_pronouns_is_not_taken_for_gold(cli, tmp_path):
    options = ("--dataset", "d", "--task", "coref", "--role", "gold")
    result = cli("import", tmp_path / "new.evalstudio", CASES / "pronoun-table.tsv", *options, code=1)
    assert "holds no gold answers" in result.output


def test_the_option_that_a_question_names_settles_it(cli, tmp_path):
    gold, system = tmp_path / "gold.jsonl", tmp_path / "system.jsonl"
    gold.write_text(json.dumps({"id": "a", "text": "Ada left Kent", "label": [[0, 3, "A"], [9, 13, "B"]]}))
    for text in ({"text": "Ada left Kent"}, {}):
        system.write_text(json.dumps({"id": "a", **text, "label": [[0, 2, "A"], [9, 12, "B"]]}))
        command = ("evaluate", "ner", "--gold", gold, "--system", system, "--json")
        assert "system.jsonl:inclusive" in cli(*command, code=1).output
        rows = json.loads(cli(*command, "--offsets", "system.jsonl:inclusive").stdout)
        assert {row["metric"]: row["value"] for row in rows if row["slice"] == "all"}["f1"] == 1
