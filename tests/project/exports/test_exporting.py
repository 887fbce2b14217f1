import pandas
import pytest

import evalstudio
from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.readings import Reading
from evalstudio.core.conditions import Condition, make_pair
from evalstudio.core.datasets import Dataset, Layer, Role
from evalstudio.core.errors import EvalStudioError
from evalstudio.core.items import Item
from evalstudio.project.exports.exporting import export
from evalstudio.project.scores.scoring import score
from tests.project.tagged import tagged_project


@pytest.fixture
def project(tmp_path):
    with evalstudio.open(tagged_project(tmp_path / "p.evalstudio")) as opened:
        yield opened


@pytest.mark.parametrize(("name", "read"), [("s.csv", pandas.read_csv), ("s.xlsx", pandas.read_excel)])
def test_the_summary_holds_the_rows_of_score(project, tmp_path, name, read):
    notes = export(project.store, "names", tmp_path / name, metrics="f1")
    data = read(tmp_path / name)
    assert data[data.slice == "all"].value.tolist() == pytest.approx([6 / 9, 2 / 6])
    pandas.testing.assert_frame_equal(data, project.score("names", metrics="f1"), check_dtype=False)
    assert "shy has no answer" in notes[0]
    assert "1 whose gold is in progress" in notes[1]


def test_a_table_of_the_systems_answers_says_whose_work_it_lacks(project, tmp_path):
    project.put_answer("names", "mia", project.store.items.ids("names")[0], Answer(Status.DONE))
    lacking = "The table lacks the work of mia. Name a layer (--layer) to export it."
    assert lacking in export(project.store, "names", tmp_path / "a.csv", table="answers")
    assert lacking not in export(project.store, "names", tmp_path / "a.csv", table="answers", layer="keen")


def test_items_have_their_own_scores_and_no_formulas(project, tmp_path):
    export(project.store, "names", tmp_path / "i.csv", table="items", layer="keen")
    data = pandas.read_csv(tmp_path / "i.csv")
    assert data.f1.tolist() == pytest.approx([2 / 4, 2 / 3, 1])
    assert data.text[1].startswith("'=Ben")
    export(project.store, "names", tmp_path / "i.csv", table="items", layer="keen", verbatim=True)
    assert pandas.read_csv(tmp_path / "i.csv").text[1].startswith("=Ben")


@pytest.mark.parametrize("table", ["items", "answers", "errors"])
def test_a_filter_applies_to_every_table(project, tmp_path, table):
    export(
        project.store,
        "names",
        tmp_path / "t.csv",
        table=table,
        where={"length": "0-4", "domain": "<b>chat</b>"},
    )
    text = (tmp_path / "t.csv").read_text(encoding="utf-8")
    assert "Rome" in text
    assert "Oslo" not in text


def test_the_table_of_errors(project):
    errors = project.table("names", "errors")
    assert list(zip(errors.system, errors.id, errors.kind, errors.all_systems, strict=True)) == [
        ("keen", "a", "wrong label", "yes"),
        ("keen", "b", "spurious", "no"),
        ("shy", "a", "wrong label", "yes"),
        ("shy", "b", "missed", "no"),
        ("shy", "c", "missed", "no"),
    ]


def test_work_can_be_exported_before_there_is_any_system(project):
    for layer in ("keen", "shy"):
        project.remove_layer("names", layer)
    assert project.table("names", "items").status.tolist() == ["done"] * 3 + ["in progress"]
    assert len(project.table("names", "answers")) == 5
    with pytest.raises(EvalStudioError, match="no system to score"):
        project.table("names")


def test_a_layer_survives_its_tasks_own_format(project, tmp_path):
    export(project.store, "names", tmp_path / "keen.jsonl", layer="keen")
    project.import_files(tmp_path / "keen.jsonl", dataset="names", layer="again", role="system")
    assert project.answers("names", "again") == project.answers("names", "keen")


def test_the_project_is_never_overwritten(project, tmp_path):
    (tmp_path / "link.csv").hardlink_to(project.path)
    before = project.path.read_bytes()
    for name in ("p.evalstudio", "link.csv"):
        with pytest.raises(EvalStudioError, match="overwrite a project"):
            export(project.store, "names", tmp_path / name, format="csv")
    assert project.path.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "choices", "message"),
    [
        ("x.csv", {"table": "scores"}, "no table named 'scores'"),
        ("x.csv", {"metrics": "bleu"}, "no metric 'bleu'"),
        ("x.pdf", {}, "No format ends in .pdf"),
        ("x.jsonl", {"table": "summary"}, "summary table cannot be written as"),
    ],
)
def test_a_failed_export_leaves_the_old_file(project, tmp_path, name, choices, message):
    (tmp_path / name).write_text("old")
    with pytest.raises(EvalStudioError, match=message):
        export(project.store, "names", tmp_path / name, **choices)
    assert (tmp_path / name).read_text() == "old"


def test_scoring_a_whole_project_says_what_it_passed_over(project):
    project.add_dataset(Dataset("raw", "ner"))
    project.add_items("raw", [Item("Unread")])
    results = score(project.store, by="domain", metrics="f1")
    assert {row.slice for row in results.rows} >= {"all", "domain=news", "label=place"}
    assert results.notes[-1].startswith("raw was not scored: There is no gold")
    with pytest.raises(EvalStudioError, match="No dataset has the field genre"):
        score(project.store, by="genre")
    with pytest.raises(EvalStudioError, match="no option 'stritc'"):
        score(project.store, settings={"stritc": "yes"})


@pytest.mark.parametrize("task", ["translation", "answers"])
@pytest.mark.parametrize("name", ["out.txt", "out.csv"])
def test_a_file_without_statuses_holds_unfinished_gold_only_on_request(project, tmp_path, task, name):
    project.add_dataset(Dataset("d", task))
    project.add_layer("d", Layer("mine", Role.GOLD))
    one, two = project.add_items("d", [Item("one"), Item("two")])
    project.put_answers("d", "mine", {one.id: Answer(texts=("eins",)), two.id: Answer(texts=("zwei",))})
    assert export(project.store, "d", tmp_path / name, layer="mine") == []
    project.put_answer("d", "mine", two.id, Answer(Status.IN_PROGRESS, ("zw",)))
    assert "not done were left out: 1." in " ".join(export(project.store, "d", tmp_path / name, layer="mine"))
    assert "zw" not in (tmp_path / name).read_text("utf-8")
    (note,) = export(project.store, "d", tmp_path / name, layer="mine", unfinished=True)
    assert "zw" in (tmp_path / name).read_text("utf-8")
    assert note.endswith("which will read as done: 1.")


def test_the_signature_names_the_references(project):
    project.add_dataset(Dataset("d", "translation"))
    (item,) = project.add_items("d", [Item("one")])
    for name, role in (("refA", Role.GOLD), ("refB", Role.GOLD), ("engine", Role.SYSTEM)):
        project.add_layer("d", Layer(name, role))
        project.put_answer("d", name, item.id, Answer(texts=(name,)))
    for gold, named in (("refA", "refA"), ("refB", "refB"), (None, "refA,refB")):
        assert f"|gold:{named}|" in score(project.store, "d", gold=gold, metrics="chrf").rows[0].signature


def test_grew_tse_says_that_it_leaves_entropy_out(project, tmp_path):
    project.add_dataset(Dataset("d", "pairs"))
    (item,) = project.add_items("d", [make_pair([Condition("Owls hoot."), Condition("Owls hoots.")])])
    for entropy, notes in ((None, 0), (1.5, 1)):
        project.put_answer("d", "model", item.id, Answer(readings=(Reading(9.0, entropy), Reading(11.0))))
        told = export(project.store, "d", tmp_path / "pairs.csv", format="grew-tse")
        assert sum("Entropy and certainty were left out" in note for note in told) == notes
