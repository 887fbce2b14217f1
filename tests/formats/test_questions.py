"""Questions and answers as people have them."""

import json
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

import evalstudio
from evalstudio.core.errors import InputError, Question
from tests.formats.reading import read

CASES = Path(__file__).parents[1] / "cases"


def exact(cli, gold, system, *flags):
    result = cli("evaluate", "answers", "--gold", gold, "--system", system, "--json", *flags)
    return next(row["value"] for row in json.loads(result.stdout) if row["metric"] == "exact_match")


def accepted(content, **options):
    return [answer.texts for answer in read(content, "answers", **options).layers[0].answers]


def test_an_answer_with_aliases_is_not_scored_as_json(cli):
    assert exact(cli, CASES / "nested-answer.gold.jsonl", CASES / "nested-answer.pred.jsonl") == 1


@pytest.mark.parametrize(
    "content",
    [
        '{"question": "Where?", "answer": {"value": "Oslo", "aliases": ["Kristiania"], "type": "City"}}',
        '{"Data": [{"Question": "Where?", "Answer": {"Value": "Oslo", "Aliases": ["Kristiania"]}}]}',
        '{"question": "Where?", "answers": [{"answer": "Oslo", "aliases": ["Kristiania"], "score": 1}]}',
        '{"question": "Where?", "answers": {"text": ["Oslo", "Kristiania"], "answer_start": [0, 9]}}',
        '{"question": "Where?", "answers": [["Oslo"], ["Kristiania"]]}',
        """question,answer\nWhere?,"{'value': 'Oslo', 'aliases': ['Kristiania']}"\n""",
    ],
)
def test_every_nesting_gives_the_same_answers(content):
    assert accepted(content) == [("Oslo", "Kristiania")]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"question": "Where?", "answer": {"city": "Oslo"}}, "--column answer=answer.city"),
        ({"question": "Where?", "answer": [{"city": "Oslo"}]}, "a list or an object, not a text"),
        ({"question": "Where?", "prediction": ["Oslo", "Bergen"]}, "gives 2 answers"),
        ({"question": "Where?", "answer": "Oslo", "reference": "Atlas"}, "--column answer=reference"),
        ({"question": "Where?", "output": "Oslo", "response": "In Oslo"}, "--column prediction=response"),
    ],
)
def test_what_could_be_scored_in_two_ways_is_not_guessed(record, message):
    with pytest.raises(InputError, match=message):
        read(json.dumps(record), "answers")


def test_a_bar_in_an_answer_is_asked_about():
    table = "question,answer\nWho?,Ada | Lovelace\n"
    with pytest.raises(Question, match=r"line 2.*--column alternatives=answer.*--column answer=answer"):
        accepted(table)
    assert accepted(table, columns={"alternatives": "answer"}) == [("Ada", "Lovelace")]
    assert accepted(table, columns={"answer": "answer"}) == [("Ada | Lovelace",)]


def test_a_code_page_is_asked_for_and_does_not_garble_the_other_file(cli):
    files = CASES / "polish-cp1250.csv", CASES / "polish-pred.csv"
    refusal = cli("evaluate", "answers", "--gold", files[0], "--system", files[1], code=1).stderr
    assert "polish-cp1250.csv, line 2" in refusal
    assert "--encoding cp1250" in refusal
    assert exact(cli, *files, "--encoding", "cp1250") == 1


@pytest.mark.parametrize("text", ['["1", "2"]', "a|b", '{"text": "x"}'])
def test_an_answer_that_looks_like_several_survives_the_table(tmp_path, text):
    record = json.loads((CASES / "list-answer.jsonl").read_text()) | {"answers": [text], "prediction": text}
    (tmp_path / "q.jsonl").write_text(json.dumps(record))
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        project.import_files(tmp_path / "q.jsonl", task="answers", dataset="d")
        project.export("d", tmp_path / "all.csv", table="answers")
    assert list(evalstudio.evaluate("answers", gold=tmp_path / "all.csv", metrics="exact_match").value) == [1]


def test_parquet_reads_as_its_records_do(tmp_path):
    rows = [{"id": 7, "question": "Where?", "answers": {"text": ["Oslo", "Kristiania"]}, "audio": b"\xff"}]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "q.parquet")
    corpus = read(tmp_path / "q.parquet", "answers")
    assert (corpus.items[0].key, corpus.layers[0].answers[0].texts) == ("7", ("Oslo", "Kristiania"))
    assert corpus.notes == ["Left out: binary cells (1)."]


def test_predictions_with_other_ids_do_not_go_by_position(cli, tmp_path):
    (gold := tmp_path / "gold.csv").write_text("id,question,answer\nq7,Where?,Oslo\nq9,When?,May\n")
    (system := tmp_path / "pred.json").write_text('{"q9--page": "May", "q7--page": "Oslo"}')
    result = cli("evaluate", "answers", "--gold", gold, "--system", system, code=1)
    assert "'q9--page' is not among the dataset's ('q7'" in result.stderr
    system.write_text('{"0": "Oslo", "1": "June"}')
    assert exact(cli, gold, system) == 0.5


def test_a_column_that_is_named_like_the_answers_is_asked_about():
    content = "problem,Best Answer,Incorrect Answers\nWhere?,Oslo,Rome\n"
    with pytest.raises(Question) as asked:
        read(content, "answers")
    best, _, none = (dict([reply.value.split("=")]) for reply in asked.value.replies[:3])
    assert accepted(content, columns=best) == [("Oslo",)]
    corpus = read(content, "answers", columns=none)
    assert (corpus.items[0].text, list(corpus.layers)) == ("Where?", [])
