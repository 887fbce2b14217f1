"""What a file for another tool holds unless it is told otherwise."""

import re

import pandas
import pytest

from evalstudio import InputError
from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Dataset, Label, Layer, Role
from evalstudio.core.items import Item
from evalstudio.project.user import set_user_name
from tests.team import TEXTS, ids, marked, news


@pytest.fixture
def team(tmp_path):
    """Ana and Ben agree on the first text, dispute the second, and have not read the others."""
    with news(tmp_path / "p.evalstudio") as project:
        for name, label in (("ana", "ORG"), ("ben", "LOC")):
            project.put_answer("news", name, ids(project)[0], marked(TEXTS[0], "Lyon/LOC"))
            project.put_answer(
                "news", name, ids(project)[1], marked(TEXTS[1], f"Harbour/{label}", "Lind/PER")
            )
        yield project


def test_one_annotators_layer_is_never_the_default(team, tmp_path):
    set_user_name("ana")
    with pytest.raises(InputError, match=r"there is no gold\. Name one of ana, ben"):
        team.export("news", tmp_path / "out.conll")
    team.remove_layer("news", "ana")
    team.export("news", tmp_path / "out.conll")
    assert "Harbour\tB-LOC" in (tmp_path / "out.conll").read_text()


@pytest.mark.parametrize(("name", "format"), [("out.conll", None), ("out.jsonl", None), ("out", "brat")])
def test_gold_holds_only_what_is_settled(cli, team, tmp_path, name, format):
    def firsts():
        written = "".join(file.read_text() for file in [out, *out.glob("*")] if file.is_file())
        return [word for word in ("Lyon", "Harbour", "Bergen") if word in written]

    team.accept_agreed("news")
    out = tmp_path / name
    assert any("not done were left out: 3." in note for note in team.export("news", out, format=format))
    assert firsts() == ["Lyon"]
    cli(
        "export",
        team.path,
        "--dataset",
        "news",
        "-o",
        out,
        "--unfinished",
        *(["--format", format] if format else []),
    )
    assert firsts()[:2] == ["Lyon", "Harbour"]


def test_an_annotators_half_marked_item_does_not_pass_for_done(team, tmp_path):
    team.put_answer("news", "ana", ids(team)[2], marked(TEXTS[2], status=Status.IN_PROGRESS))
    for name, held in (("out.conll", False), ("out.jsonl", True)):
        team.export("news", tmp_path / name, layer="ana")
        assert ("Bergen" in (tmp_path / name).read_text()) == held


def test_a_brat_folder_never_mixes_two_exports(team, tmp_path):
    team.accept_agreed("news")
    team.export("news", tmp_path / "out", layer="ana", format="brat")
    with pytest.raises(InputError, match=r"other annotations, such as 2\.ann"):
        team.export("news", tmp_path / "out", format="brat")


def test_brats_configuration_is_valid_and_the_names_come_back(team, tmp_path):
    labels = [
        "lieu dit",
        "lieu_dit",
        "人名",
        "地名",
        "a|b",
        "#1",
        "<ANY>",
        "[x]",
        "--",
        "!x",
        "Café",
        "Unsure",
    ]
    attributes = (("Unsure", "a,b"), ("word class", "<x>|y z"))
    spans = tuple(Span(n, n + 1, label, attributes=attributes) for n, label in enumerate(labels))
    team.add_dataset(Dataset("odd", "ner"))
    (item,) = team.add_items("odd", [Item("abcdefghijklmnop")])
    team.put_answer("odd", "ana", item.id, Answer(spans=spans))
    team.put_label("odd", Label("unused"))
    team.export("odd", tmp_path / "out", format="brat")

    # The rules of brat's server/src/projectconfig.py.
    text = re.sub(r"(?m)^#.*\n", "", (tmp_path / "out" / "annotation.conf").read_text("utf-8"))
    sections = {
        name: body.splitlines() for name, body in re.findall(r"(?m)^\[(.*)\]\n((?:[^\[].*\n)*)", text)
    }
    assert list(sections) == ["entities", "relations", "events", "attributes"]
    values = dict(line.split("\t") for line in sections["attributes"])
    types = [*sections["entities"], *values]
    assert (len(set(sections["entities"])), len(values)) == (len(labels) + 1, len(attributes) + 1)
    assert all(re.fullmatch("[a-zA-Z0-9_-]+", name) and name.strip("-") for name in types)
    assert all(re.fullmatch(r"Arg:<ENTITY>(, Value:[^\s,<>]+)?", given) for given in values.values())
    for line in (tmp_path / "out" / "1.ann").read_text("utf-8").splitlines():
        name, *fields = line.split("\t")[1].split()
        assert name in sections["entities"] if line[0] == "T" else values[name].endswith(f"Value:{fields[1]}")
    assert "| 人名\n" in (tmp_path / "out" / "visual.conf").read_text("utf-8")

    team.import_files(tmp_path / "out", dataset="back", task="ner", role="gold")
    assert [answer.spans for answer in team.answers("back", "gold").values()] == [spans]


def test_the_table_of_errors_has_no_columns_that_its_task_never_fills(team, tmp_path):
    team.add_dataset(Dataset("quiz", "answers"))
    (item,) = team.add_items("quiz", [Item("Who?")])
    for name, role in (("Ada", Role.GOLD), ("Bob", Role.SYSTEM)):
        team.add_layer("quiz", Layer(name, role))
        team.put_answer("quiz", name, item.id, Answer(texts=(name,)))
    team.export("quiz", tmp_path / "errors.csv", table="errors")
    errors = pandas.read_csv(tmp_path / "errors.csv")
    assert (len(errors), errors.columns[errors.isna().all()].tolist()) == (1, [])


@pytest.mark.parametrize("name", ["spans.csv", "spans.xlsx"])
def test_the_table_of_spans_keeps_the_items_metadata(team, tmp_path, name):
    meta = {"document": "d1", "label": "sport", "id": "007", "Genre": " news ", "genre": "=x"}
    spans = (Span(0, 3, "PER", attributes=(("genre", "name"), ("meta:genre", "odd"))),)
    team.add_dataset(Dataset("d", "ner"))
    items = team.add_items(
        "d", [Item("Ada ran", meta=meta), Item("Bob ran"), Item("Nil", meta={"genre": "x"})]
    )
    team.put_answers(
        "d", "ana", {items[0].id: Answer(spans=spans), items[1].id: Answer(), items[2].id: Answer()}
    )
    team.export("d", tmp_path / name, layer="ana")
    team.import_files(tmp_path / name, dataset="back", task="ner", role="gold")
    assert team.items("back") == items
    assert team.answer("back", "gold", ids(team, "back")[0]).spans == spans
