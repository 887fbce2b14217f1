"""Each task's table of answers, imported again."""

import json
from pathlib import Path

import openpyxl
import pytest

import evalstudio
from evalstudio.project.sample import build_sample


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    with evalstudio.open(build_sample(tmp_path_factory.mktemp("sample") / "s.evalstudio")) as opened:
        yield opened


@pytest.fixture
def project(tmp_path):
    with evalstudio.create(tmp_path / "p.evalstudio") as created:
        yield created


def texts(project, dataset):
    return {item.key: item.text for item in project.items(dataset)}


@pytest.mark.parametrize(
    ("task", "metric"),
    [
        ("ner", "f1"),
        ("coref", "conll_f1"),
        ("labels", "macro_f1"),
        ("translation", "chrf"),
        ("pairs", "surprisal_difference"),
        ("answers", "token_f1"),
        ("dependencies", "mlas"),
        ("constituency", "bracket_f1"),
    ],
)
def test_every_layer_reads_back_to_the_same_texts_and_scores(sample, project, tmp_path, task, metric):
    name = next(dataset.name for dataset in sample.datasets() if dataset.task == task)
    layers = [layer.name for layer in sample.layers(name)]
    sample.export(name, tmp_path / "t.csv", table="answers", systems=layers)
    project.import_files(tmp_path / "t.csv", task=task, dataset=name)
    assert texts(project, name) == texts(sample, name)
    before, after = (each.score(name, metrics=metric).query("slice == 'all'") for each in (sample, project))
    assert list(zip(after.system, after.value, strict=True)) == list(
        zip(before.system, before.value, strict=True)
    )


@pytest.mark.parametrize("task", ["coref", "translation", "pairs", "answers"])
def test_the_table_of_items_reads_back_to_the_same_texts(sample, project, tmp_path, task):
    name = next(dataset.name for dataset in sample.datasets() if dataset.task == task)
    sample.export(name, tmp_path / "t.csv", table="items")
    # It shows answers in a form made for reading, so the user says what becomes of them.
    columns = {"coref": {"ignore": "gold_mentions,mentions"}, "answers": {"alternatives": "gold"}}.get(task)
    project.import_files(tmp_path / "t.csv", task=task, dataset=name, columns=columns)
    assert texts(project, name) == texts(sample, name)


def test_multiword_tokens_and_empty_nodes_read_back(project, tmp_path):
    rows = "1-2 del _ _ _ _ _ _ _ _|1 de _ _ _ _ 3 case _ _|2 el _ _ _ _ 3 det _ _|3 mar _ _ _ _ 0 root _ _"
    rows += "||0.1 es _ _ _ _ _ _ 1:cop _|1 azul _ _ _ _ 0 root _ _|"
    (tmp_path / "a.conllu").write_text(rows.replace(" ", "\t").replace("|", "\n"))
    project.import_files(tmp_path / "a.conllu", task="dependencies", dataset="a")
    project.export("a", tmp_path / "t.xlsx", layer="gold")
    project.import_files(tmp_path / "t.xlsx", task="dependencies", dataset="b")
    project.export("b", tmp_path / "b.conllu", layer="gold")
    back = [line for line in (tmp_path / "b.conllu").read_text().splitlines() if line[:1] != "#"]
    assert back == rows.replace(" ", "\t").split("|")
    assert list(texts(project, "b").values()) == ["del mar", "azul"]


@pytest.mark.parametrize(
    "text", ["Ada ran. " * 4000, "Ada " + "😀\r\n_x000D_ " * 9000], ids=["plain", "escaped"]
)
def test_a_long_text_is_whole_in_csv_and_in_a_workbook(project, tmp_path, text):
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": text, "label": [[0, 3, "PER"]]}))
    project.import_files(tmp_path / "a.jsonl", task="ner", dataset="a")
    assert "too long for Excel" in project.export("a", tmp_path / "t.csv", layer="gold")[0]
    project.import_files(tmp_path / "t.csv", task="ner", dataset="b")
    assert texts(project, "b") == {"1": text}
    assert "item_text with over 32,767" in project.export("a", tmp_path / "t.xlsx", layer="gold")[0]
    header, row = openpyxl.load_workbook(tmp_path / "t.xlsx").active.iter_rows(values_only=True)
    assert (row[6], "item_text (continued 1)" in header) == ("Ada", True)
    assert max(len(str(cell).encode("utf-16-le")) // 2 for cell in row) <= 32_767
    project.import_files(tmp_path / "t.xlsx", task="ner", dataset="c")
    assert texts(project, "c") == {"1": text}
    assert [span.attributes for answer in project.answers("c", "gold").values() for span in answer.spans] == [
        ()
    ]


@pytest.mark.parametrize(
    ("name", "task", "texts"),
    [
        ("guards-after-edit.csv", "translation", ["- Hello there, my friend.", "Good night"]),
        ("guards-after-note.csv", "ner", ["@ada left Kent", "@bob saw Rome"]),
    ],
)
def test_one_edited_cell_does_not_leave_the_others_their_apostrophes(tmp_path, name, task, texts):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        project.import_files(Path(__file__).parents[2] / "cases" / name, task=task, dataset="d")
        assert [item.text for item in project.items("d")] == texts
        assert not any(a.text.startswith("'") for f in project.corpus("d").layers for a in f.answers)
