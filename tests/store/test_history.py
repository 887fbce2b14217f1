import json
import sqlite3
from contextlib import closing, suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evalstudio
from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Dataset, Field, Label, Layer, Role
from evalstudio.core.errors import EvalStudioError
from evalstudio.core.items import Item
from evalstudio.store.long_steps import LongStep
from tests.store.strategies import LABELS, answers, content, texts


def start(path):
    project = evalstudio.create(path)
    project.add_dataset(Dataset("d", "ner"))
    project.add_items("d", [Item("Ada met Bob in Paris"), Item("👩🏽‍🔬 says שלום\r\nto é")])
    return project


@pytest.fixture
def project(tmp_path):
    with start(tmp_path / "p.evalstudio") as project:
        yield project


def nth(project, index):
    items = project.items("d") or project.add_items("d", [Item("fresh text here")])
    return items[index % len(items)]


def edit(action, *arguments):
    return st.tuples(st.just(action), st.tuples(*arguments))


label, layer, index = st.sampled_from(LABELS), st.sampled_from(["ann", "bo", "one"]), st.integers(0, 3)
put = edit(lambda p, who, n, answer: p.put_answer("d", who, nth(p, n).id, answer), layer, index, answers)
edits = st.one_of(
    put,
    put.map(lambda same: same),
    edit(lambda p, who, n: p.put_answer("d", who, nth(p, n).id, NO_ANSWER), layer, index),
    edit(lambda p, text: p.add_items("d", [Item(text, meta={"k": text})]), texts),
    edit(lambda p, n: p.remove_items([nth(p, n).id]), index),
    edit(lambda p, n, text: p.replace_item(nth(p, n).id, Item("Oh, Ada " + text)), index, texts),
    edit(lambda p, new, old: p.put_label("d", Label(new, "#112233", "x"), was=old), label, label),
    edit(lambda p, a, b: p.merge_labels("d", a, b), label, label),
    edit(lambda p, a: p.remove_label("d", a), label),
    edit(lambda p, a: p.store.fields.put("d", [Field(a, ("x", "y"), "t")]), label),
    edit(lambda p, a, b: p.update_layer("d", a, Layer(b, Role.GOLD)), layer, layer),
    edit(lambda p, a: p.remove_layer("d", a), layer),
    edit(lambda p, text: p.update_dataset("d", Dataset("d", "ner", {"a": text}, text)), texts),
    edit(lambda p: p.add_items(p.add_dataset(Dataset("twin", "coref")).name, p.items("d"))),
    edit(lambda p: (p.remove_dataset("d"), p.add_dataset(Dataset("d", "ner")))),
)


@settings(max_examples=60)
@given(st.lists(edits, min_size=4, max_size=14))
def test_any_edits_then_as_many_undos_restore_the_project_across_a_restart(tmp_path_factory, steps):
    path = tmp_path_factory.mktemp("undo") / "p.evalstudio"
    with start(path) as project:
        states, changes = [content(project)], []
        project.store.notices.listen(changes.append)
        for action, arguments in steps:
            with suppress(EvalStudioError), project.step("Edit"):
                action(project, *arguments)
            if len(changes) == len(states):
                states.append(content(project))
            assert content(project) == states[-1]
    with evalstudio.open(path) as project:
        for state in reversed(states[:-1]):
            assert project.undo().description == "Edit"
            assert content(project) == state
        for state in states[1:]:
            project.redo()
            assert content(project) == state
        assert project.redo() is None


@settings(max_examples=60)
@given(st.lists(answers, min_size=1, max_size=3))
def test_an_answer_comes_back_as_it_was_put_whatever_it_replaced(tmp_path_factory, sequence):
    with start(tmp_path_factory.mktemp("put") / "p.evalstudio") as project:
        item = nth(project, 1).id
        for answer in sequence:
            project.put_answer("d", "ann", item, answer)
            assert project.answers("d", "ann").get(item, NO_ANSWER) == answer


def test_a_step_that_fails_leaves_nothing(project):
    before, item = content(project), nth(project, 0).id
    with pytest.raises(ZeroDivisionError), project.step("Half"):
        project.put_answer("d", "ann", item, Answer(spans=(Span(0, 3, "PER"),)))
        _ = 1 / 0
    assert content(project) == before
    assert project.answer("d", "ann", item) == NO_ANSWER
    assert project.store.history.undo_description() == "Add items"


def test_a_new_edit_ends_redo_but_one_that_changes_nothing_does_not(project):
    item = nth(project, 0).id
    project.put_answer("d", "ann", item, Answer(note="1"), "One")
    project.put_answer("d", "ann", item, Answer(note="2"), "Two")
    project.undo()
    project.put_answer("d", "ann", item, Answer(note="1"), "Same")
    assert (project.store.history.undo_description(), project.store.history.redo_description()) == (
        "One",
        "Two",
    )
    project.put_answer("d", "ann", item, Answer(note="3"), "Three")
    assert project.redo() is None
    project.undo()
    assert project.answer("d", "ann", item).note == "1"


def test_batches_are_undone_together_but_announced_apart(project):
    first, second = (item.id for item in project.items("d"))
    project.add_layer("d", Layer("gpt", Role.SYSTEM))
    changes = []
    project.store.notices.listen(changes.append)
    with closing(LongStep("Run")) as run:
        for item in (first, second):
            with project.store.history.batch(run):
                project.put_answer("d", "gpt", item, Answer())
    assert [(change.answers, change.structure) for change in changes] == [
        ({("d", "gpt", first)}, False),
        ({("d", "gpt", second)}, False),
    ]
    assert project.undo().answers == {("d", "gpt", first), ("d", "gpt", second)}
    assert project.answers("d", "gpt") == {}


def test_one_more_span_writes_one_span_row(project):
    item = nth(project, 0).id
    answer = Answer(spans=tuple(Span(n, n + 1, "PER") for n in range(15)))
    project.put_answer("d", "ann", item, answer)
    project.put_answer("d", "ann", item, answer.with_spans(add=[Span(5, 9, "PER")]))
    with closing(sqlite3.connect(project.path)) as sql:
        last = "SELECT tbl FROM step_rows WHERE side = (SELECT max(side) FROM step_rows) ORDER BY 1"
        assert sql.execute(last).fetchall() == [("answers",), ("spans",)]


def test_undo_raises_a_version_so_that_a_merge_sees_it_as_newer(project):
    def clock():
        with closing(sqlite3.connect(project.path)) as sql:
            return sum(json.loads(sql.execute("SELECT clock FROM versions").fetchone()[0]).values())

    project.put_answer("d", "ann", nth(project, 0).id, Answer(note="1"))
    edited = clock()
    project.undo()
    assert clock() > edited


def test_another_program_s_edit_is_noticed_once(project):
    item = nth(project, 0).id
    project.put_answer("d", "ann", item, Answer(note="mine"))
    assert project.store.notices.poll() is None
    with evalstudio.open(project.path) as other:
        other.put_answer("d", "ann", item, replace(other.answer("d", "ann", item), note="theirs"))
    assert project.answer("d", "ann", item).note == "theirs"
    assert project.store.notices.poll().structure
    assert project.store.notices.poll() is None
