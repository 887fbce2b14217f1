"""The printed scores of each label."""

import json

RECORD = {
    "text": "Ann joined Acme",
    "spans": [
        {"id": 0, "start": 0, "end": 3, "label": "PER"},
        {"id": 1, "start": 11, "end": 15, "label": "ORG"},
    ],
    "relations": [{"from_id": 0, "to_id": 1, "type": "works"}],
}


def test_spans_and_relations_have_a_table_each(cli, tmp_path):
    for name in ("gold", "model"):
        (tmp_path / f"{name}.jsonl").write_text(json.dumps(RECORD))
    result = cli("evaluate", "ner", "--gold", tmp_path / "gold.jsonl", "--system", tmp_path / "model.jsonl")
    tables = [part.split("\n\n")[0].splitlines()[3:] for part in result.stdout.split("By label")[1:]]
    assert [[row.split()[0] for row in rows] for rows in tables] == [["ORG", "PER"], ["works"]]
