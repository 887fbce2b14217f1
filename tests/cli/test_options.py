"""Options take effect or are refused, and a written table says how it differs from the data."""

import json

import pytest


@pytest.fixture
def translated(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("source", "ref", "+BT"):
        (tmp_path / f"{name}.txt").write_text("Ein Hund bellt hier.\nZwei Katzen schlafen dort.\n")
    cli("import", "p.evalstudio", "source.txt", "ref.txt", "--dataset=d", "--task=translation")
    cli("import", "p.evalstudio", "+BT.txt", "--dataset=d", "--role=system")
    (tmp_path / "ratings.csv").write_text("item,+BT,Ben\n1,a,a\n2,b,b\n3,a,b\n")


@pytest.mark.parametrize(
    "command",
    [
        "evaluate translation --gold ref.txt --system +BT.txt --metric chrf",
        "table p.evalstudio --metric chrf",
        "stats p.evalstudio --dataset d --layer +BT",
        "agree ratings.csv",
    ],
)
def test_an_apostrophe_is_reported_and_can_be_left_out(translated, cli, tmp_path, command):
    assert "An apostrophe keeps" in cli(*command.split(), "-o", "guarded.csv").stderr
    assert "'+BT" in (tmp_path / "guarded.csv").read_text()
    assert "apostrophe" not in cli(*command.split(), "-o", "plain.csv", "--verbatim").stderr
    assert "+BT" in (plain := (tmp_path / "plain.csv").read_text()) and "'+BT" not in plain


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("agree p.evalstudio --missing O", "--missing is for a FILE"),
        ("agree ratings.csv --dataset d", "--dataset is for a PROJECT"),
        ("rank p.evalstudio --column score=x", "--column is for a FILE"),
        ("perplexity p.evalstudio --dataset d --model m --whole", "--whole is for a FILE"),
        ("surprisal p.evalstudio --dataset d --model m --whole -o w.csv", "--whole is for a FILE"),
    ],
)
def test_an_option_for_the_other_kind_of_input_is_refused(translated, cli, command, said):
    assert said in cli(*command.split(), code=2).stderr


def test_columns_of_systems_may_be_named_one_by_one(cli, tmp_path):
    table = tmp_path / "all.csv"
    table.write_text("source,reference,A,B,C\nA dog.,Ein Hund.,Ein Hund.,Hund.,Katze.\n")
    chosen = ["--column=systems=A", "--column=systems=B", "--metric=chrf", "--json"]
    rows = json.loads(cli("evaluate", "translation", "--gold", table, *chosen).stdout)
    assert [row["system"] for row in rows] == ["A", "B"]
