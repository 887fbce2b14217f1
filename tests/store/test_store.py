import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

import evalstudio
from evalstudio import InputError, ProjectError
from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.judgments import ErrorSpan, Judgment, Outcome, Protocol
from evalstudio.annotations.readings import Reading
from evalstudio.annotations.relations import Relation
from evalstudio.annotations.spans import Span
from evalstudio.annotations.words import Word
from evalstudio.core.datasets import Dataset, Label, Layer
from evalstudio.core.items import Item, Part, with_keys
from evalstudio.core.text.rewording import Rewording
from evalstudio.project.annotation.sharing import add_dataset_on_texts


@pytest.fixture
def project(tmp_path):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        project.add_dataset(Dataset("d", "ner"))
        project.add_items("d", [Item("Ada Lovelase met Bob in Pariss."), Item("Straße 東京 cafe\u0301 100%")])
        yield project


def first(project):
    return project.items("d")[0].id


def test_items_come_back_whole(project):
    item = Item("a b", "k", {"domain": "007"}, ((0, 1), (2, 3)), (0,), (Part("foil", "a c", "dat", 2, 3),))
    (stored,) = project.add_items("d", [item])
    assert project.item(stored.id) == item


def test_keys_are_made_unique():
    items = [Item("", key) for key in ("", "a", "a", "2", "", "a")]
    assert [item.key for item in with_keys(items, {"x"})] == ["2~2", "a", "a~2", "2", "6", "a~3"]


@pytest.mark.parametrize("query", ["東京", "STRASSE", "café", "%", "2"])
def test_search_finds_any_script_case_and_normal_form(project, query):
    assert [key for key, _ in project.store.items.previews(project.store.items.ids("d", query)).values()] == [
        "2"
    ]


def test_done_with_nothing_differs_from_not_started(project):
    project.put_answer("d", "ann", first(project), Answer())
    assert project.statuses("d", "ann") == {first(project): Status.DONE}
    counts = project.store.answers.status_counts("d", "ann")
    assert (counts[Status.DONE], counts[Status.NOT_STARTED], counts[Status.FLAGGED]) == (1, 1, 0)


def test_labels_are_renamed_merged_and_removed_in_every_layer(project):
    item = first(project)
    project.put_answer("d", "ann", item, Answer(spans=(Span(0, 3, "P"), Span(0, 3, "PER"), Span(4, 9, "P"))))
    project.put_answer("d", "bo", item, Answer(spans=(Span(0, 3, "LOC"), Span(4, 9, "P"))))
    with pytest.raises(InputError, match="taken"):
        project.put_label("d", Label("PER"), was="P")
    project.merge_labels("d", "P", into="PER")
    project.put_label("d", Label("person", "#000000", "p"), was="PER")
    project.remove_label("d", "LOC")
    assert project.labels("d") == [Label("person", "#000000", "p")]
    assert project.answer("d", "ann", item).spans == (Span(0, 3, "person"), Span(4, 9, "person"))
    assert project.answer("d", "bo", item).spans == (Span(4, 9, "person"),)


def test_judgments_follow_a_renamed_layer_and_keep_it_from_being_removed(project):
    judgment = Judgment(Protocol.PREFERENCE, "a", "b", Outcome.FIRST)
    project.put_answer("d", "judge", first(project), Answer(judgments=(judgment,)))
    project.update_layer("d", "a", Layer("alpha"))
    assert project.answer("d", "judge", first(project)).judgments[0].first == "alpha"
    with pytest.raises(ProjectError, match="1 judgment is about it"):
        project.remove_layer("d", "b")


def test_an_answer_to_another_dataset_s_item_is_refused(project):
    project.add_dataset(Dataset("other", "ner"))
    with pytest.raises(ProjectError, match="not in the dataset"):
        project.put_answer("other", "ann", first(project), Answer())


def test_unknown_names_list_the_known_ones(project):
    with pytest.raises(ProjectError, match="datasets are: d"):
        project.items("e")
    with pytest.raises(ProjectError, match="layers are: none"):
        project.corpus("d", ["gold"])


def test_datasets_share_texts_and_outlive_each_other(project):
    add_dataset_on_texts(project.store, "twin", "ner", "d")
    with closing(sqlite3.connect(project.path)) as sql:
        assert sql.execute("SELECT count(*) FROM texts").fetchone() == (2,)
    items = project.items("d")
    project.remove_dataset("d")
    assert project.items("twin") == items


def test_correcting_a_text_replaces_the_item_and_carries_its_answers(project):
    old = first(project)
    judgment = Judgment(Protocol.ERRORS, "mt", errors=(ErrorSpan(17, 20, "minor", in_source=True),))
    spans = (Span(0, 12, "PER"), Span(13, 16, "VERB"), Span(17, 20, "PER"), Span(24, 30, "LOC"))
    project.put_answer("d", "ann", old, Answer(spans=spans, judgments=(judgment,)))
    item = project.replace_item(old, Item("So Ada Lovelace Bob in Paris."))
    assert (item.key, first(project)) == ("1", item.id)
    assert item.id != old
    answer = project.answer("d", "ann", item.id)
    assert [span.text(item.text) for span in answer.spans] == ["Ada Lovelace", "Bob", "Paris"]
    assert (answer.status, answer.note) == ("flagged", "The text was edited, and 1 span could not follow.")
    (error,) = answer.judgments[0].errors
    assert item.text[error.start : error.end] == "Bob"


def test_tokens_alone_can_be_corrected_and_every_answer_stays(project):
    (old,) = project.add_items("d", [Item("Don't go", tokens=((0, 5), (6, 8)), sentences=(0,))])
    answer = Answer(spans=(Span(6, 8, "VERB"),), readings=(Reading(3.0),))
    project.put_answer("d", "ann", old.id, answer)
    # Neither the same tokens in lists, nor a new item that gives none, changes them.
    assert project.replace_item(old.id, replace(old, tokens=[[0, 5], [6, 8]])).id == old.id
    assert project.replace_item(old.id, Item(old.text)) == old
    item = project.replace_item(old.id, replace(old, tokens=((0, 2), (2, 5), (6, 8))))
    assert project.item(item.id).tokens == ((0, 2), (2, 5), (6, 8))
    assert project.answer("d", "ann", item.id) == answer
    item = project.replace_item(item.id, replace(item, sentences=(0, 2)))
    assert project.item(item.id).sentences == (0, 2)
    item = project.replace_item(item.id, replace(item, tokens=(), sentences=()))
    assert project.item(item.id).tokens == ()


def test_a_treebank_s_text_cannot_be_corrected_but_its_metadata_can(project):
    item = project.items("d")[0]
    project.put_answer("d", "gold", item.id, Answer(words=(Word(0, "1", "Ada"),)))
    with pytest.raises(ProjectError, match="treebank"):
        project.replace_item(item.id, Item("Other"))
    assert project.replace_item(item.id, Item(item.text, meta={"a": "b"})).id == item.id


def test_text_inserted_at_an_edge_stays_outside_the_span():
    assert Rewording("in Paris now", "in «Paris» now").extent(3, 8) == (4, 9)
    assert Rewording("我爱北京", "我很爱北京").extent(2, 4) == (3, 5)


def test_a_layer_that_cannot_be_removed_keeps_its_answers_inside_a_larger_step(project):
    item = first(project)
    project.put_answer("d", "mt", item, Answer(texts=("Hallo",)))
    project.put_answer("d", "ann", item, Answer(judgments=(Judgment(Protocol.ERRORS, "mt"),)))
    with project.step("Tidy"), pytest.raises(ProjectError, match="judgment"):
        project.remove_layer("d", "mt")
    assert project.answer("d", "mt", item).text == "Hallo"


def test_a_script_s_plain_values_are_stored_as_meant_or_refused(project):
    (item,) = project.add_items("d", [Item("x", meta={"year": 2020})])
    project.put_answer("d", "ann", item.id, Answer("flagged"))
    assert (project.item(item.id).meta, project.statuses("d", "ann")[item.id]) == (
        {"year": "2020"},
        "flagged",
    )
    with pytest.raises(InputError, match="letter by letter"):
        project.put_answer("d", "ann", item.id, Answer(texts="Hallo"))


@pytest.mark.parametrize(("start", "end"), [(-1, 2), (3, 2), (0, 5), (5, 5)])
def test_a_span_must_lie_in_its_text(project, start, end):
    (item,) = project.add_items("d", [Item("a\0👩b")])
    whole = Answer(spans=(Span(0, 4, "PER"), Span(4, 4)))
    project.put_answer("d", "ann", item.id, whole)
    with pytest.raises(InputError, match="which has 4 characters"):
        project.put_answer("d", "ann", item.id, whole.with_spans(add=[Span(start, end, "LOC")]))
    assert project.answer("d", "ann", item.id) == whole
    assert project.labels("d") == [Label("PER")]


def test_a_copy_of_a_span_gets_an_id_of_its_own_and_relations_stay_with_the_original(tmp_path):
    with evalstudio.create(tmp_path / "ids.evalstudio") as project:
        project.add_dataset(Dataset("d", "ner"))
        (item,) = project.add_items("d", [Item("Ann met Bo and Cy")])
        ann, bo = Span(0, 3, "PER"), Span(8, 10, "PER")
        answer = Answer(relations=(Relation(bo.id, ann.id, "met"),)).with_spans(add=[ann, bo])
        project.put_answer("d", "me", item.id, answer)
        project.put_answer("d", "me", item.id, answer.with_spans(add=[replace(bo, start=4, end=7)]))
        stored = project.corpus("d").layer("me").answers[0]
        assert len({span.id for span in stored.spans}) == 3
        assert [span for span in stored.spans if span.id == stored.relations[0].source] == [bo]
        project.put_answer("d", "me", item.id, stored.with_spans(remove=[bo]))
        assert project.corpus("d").layer("me").answers[0].relations == ()
