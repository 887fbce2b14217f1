import json
from pathlib import Path

import pytest

from evalstudio.core.errors import InputError
from tests.formats.reading import marked, read

CASE = Path(__file__).parents[2] / "cases/pubtator.txt"
SEED = (Path(__file__).parents[1] / "seeds/abstracts.pubtator").read_text(encoding="utf-8")


def test_two_documents_with_four_mentions(cli, tmp_path):
    project, output = tmp_path / "p.evalstudio", tmp_path / "out.jsonl"
    cli("import", project, CASE, "--dataset", "d", "--task", "ner")
    cli("export", project, "--dataset", "d", "--layer", "gold", "-o", output)
    corpus = read(output)
    assert [item.key for item in corpus.items] == ["101", "102"]
    assert marked(corpus) == [
        [("Aspirin", "Chemical"), ("rash", "Disease"), ("rash", "Disease")],
        [("Fever", "Disease")],
    ]
    assert corpus.layers[0].answers[1].spans[0].attributes == (("concept", "X3"),)


def test_relations_are_counted_and_an_abstract_without_mentions_is_done():
    corpus = read(SEED + "7\t37\t43\t four \tNumber\n")
    first, second = corpus.layers[0].answers
    assert [dict(span.attributes).get("concept") for span in first.spans] == ["C1", "D1", None, None]
    assert (second.done, second.spans, corpus.notes) == (True, (), ["Left out: relations (1)."])


def test_a_system_may_give_its_mentions_alone(cli, tmp_path):
    (tmp_path / "run.txt").write_text("101\t12\t16\trash\tDisease\tX2\n102\t0\t5\tFever\tDisease\tX3\n")
    result = cli("evaluate", "ner", "--gold", CASE, "--system", tmp_path / "run.txt", "--json")
    scores = {row["metric"]: row["value"] for row in json.loads(result.stdout) if row["slice"] == "all"}
    assert (scores["precision"], scores["recall"]) == (1, 0.5)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("7\t1\t5\tZinc\tChemical", "Zinc"),
        ("9\t0\t4\tZinc\tChemical", "no text with the id '9'"),
        ("7\t0\t4\tZinc", "not a text, a mention or a relation"),
        ("7\t4\t0\tZinc\tChemical", "cannot run from 4 to 0"),
    ],
)
def test_a_bad_line_is_named(line, message):
    with pytest.raises(InputError, match=f"line 10.*{message}"):
        read(f"{SEED}{line}\n")
