"""What an edit says that it changed, and how much history a file keeps."""

import shutil
from contextlib import closing
from dataclasses import replace

import pytest

import evalstudio
from evalstudio.core.changes import Aspect
from evalstudio.store import history
from evalstudio.store.long_steps import LongStep
from evalstudio.values import Answer, Attribute, Dataset, Item, Label, Layer, Span


@pytest.fixture
def project(tmp_path):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        for name in ("d", "other"):
            project.add_dataset(Dataset(name, "ner"))
            project.add_items(name, [Item("Ann met Bo", "a"), Item("A confidential remark", "b")])
            project.put_answer(name, "ann", project.items(name)[0].id, Answer(spans=(Span(0, 3, "PER"),)))
        yield project


@pytest.mark.parametrize(
    ("edit", "aspects"),
    [
        (lambda p: p.update_dataset("d", replace(p.dataset("d"), name="new", guidelines="!")), {"title"}),
        (
            lambda p: p.update_dataset("d", replace(p.dataset("d"), settings={"a": "b"})),
            {"title", "settings"},
        ),
        (lambda p: p.put_label("d", Label("PERSON"), was="PER"), {"scheme"}),
        (lambda p: p.put_attribute("d", Attribute("kind")), {"scheme"}),
        (lambda p: p.update_layer("d", "ann", Layer("anne")), {"layers"}),
        (lambda p: p.remove_items([p.items("d")[1].id]), {"items"}),
        (lambda p: p.remove_dataset("d"), set(Aspect) - {"answers"}),
    ],
)
def test_an_edit_and_its_undoing_name_the_dataset_and_what_changed_in_it(project, edit, aspects):
    dataset, other = (each.id for each in project.datasets())
    for change in (edit(project), project.undo(), project.redo()):
        assert change.datasets == {dataset: aspects}
        assert change.outdates(dataset) == (aspects != {"title"})
        assert not change.touches(other)


def test_an_edit_of_an_answer_names_only_that_answer(project):
    item = project.items("d")[1].id
    change = project.put_answer("d", "ann", item, Answer())
    assert (change.answers, change.structure) == ({("d", "ann", item)}, False)
    assert project.put_answer("d", "ann", item, Answer()) is None


def test_another_process_can_report_its_changes_and_a_gap_shows(project):
    item, notices = project.items("d")[0].id, project.store.notices
    with evalstudio.open(project.path) as worker:
        first, second = (worker.put_answer("d", "ann", item, Answer(note=note)) for note in "12")
        assert [notices.poll(first), notices.poll(second), notices.poll()] == [first, second, None]
        _, fourth = (worker.put_answer("d", "ann", item, Answer(note=note)) for note in "34")
        assert notices.poll(fourth).unknown
        assert project.answer("d", "ann", item).note == "4"


def undoable(path):
    with evalstudio.open(shutil.copy(path, path.with_name("copy.evalstudio"))) as project:
        return len(list(iter(project.undo, None)))


@pytest.mark.parametrize(
    ("limits", "kept"),
    [({}, 6), ({"_KEPT_STEPS": 4}, 4), ({"_KEPT_ANYWAY": 2, "_KEPT_ROWS": 0}, 2), ({"_KEPT_DAYS": -1}, 0)],
)
def test_closing_bounds_the_history_and_changes_nothing_else(project, monkeypatch, limits, kept):
    for name, limit in limits.items():
        monkeypatch.setattr(history, name, limit)
    before = project.corpus("d")
    assert undoable(project.path) == 6
    project.close()
    assert undoable(project.path) == kept
    with evalstudio.open(project.path) as reopened:
        assert reopened.corpus("d") == before
        assert reopened.store.file.value("SELECT count(DISTINCT side) FROM step_rows") == kept


def test_forgetting_the_history_leaves_no_trace_and_an_old_copy_brings_nothing_back(project, tmp_path):
    copy = shutil.copy(project.path, tmp_path / "copy.evalstudio")
    project.put_attribute("d", Attribute("kind", ("name",)))
    handout = project.hand_out("bo", tmp_path / "bo.evalstudio", "d", items=[project.items("d")[0].id]).path
    with evalstudio.open(handout) as theirs:
        marked = Span(8, 10, "PER", attributes=(("kind", "name"),))
        theirs.put_answer("d", "bo", theirs.items("d")[0].id, Answer(spans=(marked,)))
    project.put_attribute("d", Attribute("form", ("proper",)), was="kind")
    project.remove_items([project.items(name)[1].id for name in ("d", "other")])
    project.remove_label("other", "PER")
    assert b"confidential" in project.path.read_bytes()
    project.forget_history()
    assert (project.undo(), b"confidential" in project.path.read_bytes()) == (None, False)
    project.merge([copy, handout])
    assert ([item.key for item in project.items("d")], project.labels("other")) == (["a"], [])
    assert project.corpus("d").layer("bo").answers[0].spans[0].attributes == (("form", "proper"),)


def test_the_history_is_not_forgotten_under_a_run(project):
    with closing(LongStep("Run")) as run:
        with project.store.history.batch(run):
            project.add_layer("d", Layer("model"))
        with pytest.raises(evalstudio.ProjectError, match="while a run"):
            project.forget_history()
