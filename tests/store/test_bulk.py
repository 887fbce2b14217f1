"""Many rows at once: they are recorded as runs, and read back as shared objects."""

import sqlite3
from contextlib import closing

import pytest

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.relations import Relation
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Dataset, Layer
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.core.items import Item
from evalstudio.project.teamwork.handing_out import hand_out
from evalstudio.project.teamwork.merging import merge
from evalstudio.store import answer_reading, schema
from evalstudio.store.copies import write_copy
from evalstudio.store.long_steps import LongStep
from evalstudio.store.store import Store

SIZE = 1200
"""More than one chunk, and the last is too small for a run."""


@pytest.fixture
def store(tmp_path):
    with Store.create(tmp_path / "p.evalstudio") as store:
        store.datasets.add(Dataset("d", "ner"))
        yield store


def add_items(store, size=SIZE):
    return [item.id for item in store.items.add("d", [Item("one two three", str(n)) for n in range(size)])]


def marked(ids, label="A"):
    return {item: Answer(spans=(Span(0, 3, label), Span(4, 7, label))) for item in ids}


def content(store):
    return {
        table: store.file.rows(f"SELECT * FROM {table}") for table in (*schema.STRUCTURE, *schema.ANSWERS)
    }


def test_a_step_that_adds_many_rows_and_then_changes_them_is_undone_and_redone(store):
    store.answers.put_many("d", "a", marked(old := add_items(store, 3)))
    before = content(store)
    with store.step("Import"):
        # Its rows are the last, so SQLite gives their ids to the next.
        store.answers.put("d", "a", old[-1], Answer())
        ids = add_items(store)
        store.answers.put_many("d", "a", marked(ids))
        store.answers.put_many("d", "b", marked(ids))
        store.answers.put_many("d", "b", marked(ids[:700], "B"))
        store.items.remove([ids[0], ids[5], ids[-1]])
    after = content(store)
    store.history.undo()
    assert content(store) == before
    store.history.redo()
    assert content(store) == after


def test_an_import_keeps_an_image_for_each_run_and_not_for_each_row(store):
    store.answers.put_many("d", "a", marked(add_items(store, 1000)))
    assert store.file.value("SELECT count(*) FROM step_rows") < 10
    assert store.file.value("SELECT count(*) FROM versions") == 1000


def test_edits_are_recorded_again_after_an_import_has_failed(store):
    ids = add_items(store)
    before = content(store)
    with pytest.raises(InputError):
        store.answers.put_many("d", "a", marked(ids) | {ids[-1]: Answer(spans=(Span(0, 99),))})
    store.answers.put_many("d", "a", marked(ids[:1]))
    store.history.undo()
    assert content(store) == before


def test_an_import_on_which_a_run_has_built_is_not_undone(store):
    store.answers.put_many("d", "a", marked(ids := add_items(store, 600)))
    run = LongStep("Run")
    with store.history.batch(run):
        store.answers.put("d", "a", ids[300], Answer(Status.FLAGGED))
    with pytest.raises(ProjectError, match="builds on"):
        store.history.undo()


@pytest.mark.parametrize("large", [1, 10**6])
def test_layers_share_equal_answers_and_keep_their_differences(store, monkeypatch, large):
    monkeypatch.setattr(answer_reading, "_LARGE", large)
    ids, plain = add_items(store, 4), Span(0, 3, "A")
    first, second = Span(0, 3, "A"), Span(4, 7, "A")
    layers = {
        "a": [
            Answer(spans=(plain,)),
            Answer(spans=(Span(0, 7), plain, Span(0, 3, "A"))),
            Answer(spans=(plain,), note="@1;#2|"),
            Answer(spans=(Span(0, 3, "A", probability=0.1 + 0.2),)),
        ],
        "b": [Answer(spans=(Span(0, 3, "A"),)), Answer(), Answer(Status.FLAGGED), Answer(seconds=2.5)],
        "c": [Answer(spans=(first, second), relations=(Relation(first.id, second.id, "r"),))] * 4,
    }
    for name, answers in layers.items():
        store.answers.put_many("d", name, dict(zip(ids, answers, strict=True)))
    a, b, c = (layer.answers for layer in store.corpus("d", stored_ids=False).layers)
    assert [a, b, c] == list(layers.values())
    assert a[0] is b[0]
    assert len({span.id for span in a[1].spans}) == 3
    assert [span.id for span in c[0].spans] == [first.id, second.id]


def test_the_state_of_a_file_shows_an_edit_made_with_sql(store):
    add_items(store, 1)
    before = store.file.state()
    with closing(sqlite3.connect(store.path)) as sql, sql:
        sql.execute("UPDATE items SET key = 'x'")
    assert store.file.state() != before


def test_a_merge_in_which_a_later_file_replaces_many_rows_is_undone_and_redone(store, tmp_path):
    ids = add_items(store, 600)
    first, second = hand_out(store, "ada", tmp_path / "1.evalstudio").path, tmp_path / "2.evalstudio"
    with Store(first) as copy:
        copy.answers.put_many("d", "ada", marked(ids))
        write_copy(copy.file, second)
    with Store(second) as copy:
        copy.answers.put_many("d", "ada", marked(ids[50:], "B"))
    before = content(store)
    merge(store, [first, second])
    assert store.answers.all("d", "ada") == marked(ids) | marked(ids[50:], "B")
    after = content(store)
    store.history.undo()
    assert content(store) == before
    store.history.redo()
    assert content(store) == after


def test_layers_are_read_whatever_the_ids_of_their_items_and_labels(store):
    # Each opening of the file counts its ids from another random start.
    expected = []
    for label in ("A", "B", "", "C"):
        with Store(store.path) as other:
            _, second, third = add_items(other, 3)
            answers = [Answer(spans=(Span(4, 7, label),)), Answer(Status.FLAGGED, note=label)]
            other.answers.put_many("d", "a", dict(zip((second, third), answers, strict=True)))
            expected += [Answer(Status.NOT_STARTED), *answers]
    for stored_ids in (True, False):
        assert store.corpus("d", stored_ids=stored_ids).layer("a").answers == expected


def test_layers_that_are_written_together_are_checked_against_each_others_new_texts(store):
    (item,) = add_items(store, 1)
    store.answers.put("d", "system", item, Answer(texts=("eins",)))
    longer, on_it = Answer(texts=("eins zwei",)), Answer(spans=(Span(5, 9, "A", output="system"),))
    store.answers.put_layers("d", [("system", {item: longer}), ("ana", {item: on_it})], "Import")
    assert [store.answers.get("d", name, item) for name in ("system", "ana")] == [longer, on_it]


def test_a_text_cannot_change_under_a_span_that_is_still_to_be_written(store):
    (item,) = add_items(store, 1)
    store.answers.put("d", "system", item, Answer(texts=("eins",)))
    before, on_it = content(store), Answer(spans=(Span(0, 4, "A", output="system"),))
    with pytest.raises(ProjectError, match="has been judged"):
        store.answers.put_layers(
            "d", [("ana", {item: on_it}), ("system", {item: Answer(texts=("zwei",))})], "x"
        )
    assert content(store) == before


def test_a_span_that_comes_twice_among_many_answers_gets_an_id_of_its_own(store):
    ids, span = add_items(store), Span(0, 3, "A")
    store.answers.put_many("d", "ana", marked(ids) | {ids[-1]: Answer(spans=(span, span))})
    assert len({each.id for each in store.answers.get("d", "ana", ids[-1]).spans}) == 2


def test_layers_that_are_added_together_need_different_names(store):
    with pytest.raises(InputError, match="is taken"):
        store.layers.add_many("d", [Layer("ana"), Layer("bo"), Layer("ana")])
    store.layers.add_many("d", [Layer("bo"), Layer("ana")])
    assert [layer.name for layer in store.layers.all("d")] == ["bo", "ana"]
