"""What a hand-out withholds unless the lead sends it."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from evalstudio import InputError, Project, ProjectError
from evalstudio.core.conditions import Condition, condition_texts, make_pair
from evalstudio.core.datasets import Dataset, Layer, Role
from evalstudio.core.items import Item
from tests.team import news, translations


@pytest.fixture
def mt(tmp_path):
    with translations(tmp_path / "mt.evalstudio") as project:
        for item, document in zip(project.items("mt"), ("leaflet", "leaflet", "memo", "memo"), strict=True):
            meta = {"comet_of_quickbrook": "0.9137", "domain": "medicine", "document": document}
            project.replace_item(item.id, replace(item, meta=meta))
        yield project


def metadata(path, dataset):
    with Project(path) as copy:
        return [dict(item.meta) for item in copy.items(dataset)]


def test_judges_get_no_metadata_but_where_documents_end(mt, tmp_path):
    path = mt.hand_out("ana", tmp_path / "ana.evalstudio").path
    assert [
        word for word in (b"quickbrook", b"0.9137", b"medicine", b"leaflet") if word in path.read_bytes()
    ] == []
    assert metadata(path, "mt") == [{"document": number} for number in "1122"]


def test_judges_get_the_fields_that_the_lead_names(cli, mt, tmp_path):
    path = tmp_path / "ana.evalstudio"
    cli(
        "handout", mt.path, "--annotator", "ana", "--metadata", "domain", "--metadata", "document", "-o", path
    )
    assert metadata(path, "mt")[0] == {"domain": "medicine", "document": "leaflet"}
    with pytest.raises(InputError, match="no field 'genre'"):
        mt.hand_out("ben", tmp_path / "ben.evalstudio", metadata=["genre"])


def test_annotators_get_metadata_and_judges_of_answers_the_passage(tmp_path):
    with news(tmp_path / "p.evalstudio", ()) as project:
        project.add_items("news", [Item("Rain", meta={"genre": "weather"})])
        project.add_dataset(Dataset("quiz", "answers"))
        project.add_items("quiz", [Item("Who?", meta={"context": "Ada did.", "hint": "Ada"})])
        path = project.hand_out("ana", tmp_path / "ana.evalstudio").path
    assert metadata(path, "news") + metadata(path, "quiz") == [{"genre": "weather"}, {"context": "Ada did."}]


def pair(number, swapped=False):
    sentences = [Condition.around(f"The {number} owls ", form, ".", name) for form, name in FORMS]
    return make_pair(sentences[::-1] if swapped else sentences, f"s{number}-Number=Sing", {"good": "Plur"})


FORMS = (("hoot", "Plur"), ("hoots", "Sing"))


@pytest.fixture
def pairs(tmp_path):
    with Project.create(tmp_path / "pairs.evalstudio") as project:
        project.add_dataset(Dataset("d", "pairs"))
        project.add_items("d", map(pair, range(60)))
        yield project


def test_a_hand_out_of_pairs_is_the_same_whichever_sentence_is_grammatical(pairs, tmp_path):
    def rows(path):
        with closing(sqlite3.connect(path)) as sql:
            return sql.execute(
                """SELECT items.id, key, meta, texts.text, p.* FROM items JOIN texts ON texts.id = items.text
                JOIN item_parts p ON item = items.id ORDER BY p.id"""
            ).fetchall()

    with Project(shutil.copy(pairs.path, tmp_path / "swapped.evalstudio")) as swapped:
        items = swapped.items("d")
        swapped.remove_items(item.id for item in items)
        swapped.add_items("d", [replace(pair(n, swapped=True), id=item.id) for n, item in enumerate(items)])
        other = swapped.hand_out("ana", tmp_path / "other.evalstudio").path
    path = pairs.hand_out("ana", tmp_path / "ana.evalstudio").path
    assert rows(path) == rows(other)
    assert {row[3].endswith("hoot.") for row in rows(path)} == {True, False}
    hidden = ("Plur", "Sing", "target", pairs.store.file.get_property("secret"))
    Project.create(empty := path.with_name("empty.evalstudio")).close()
    counts = [[file.read_bytes().count(word.encode()) for word in hidden] for file in (path, empty)]
    assert counts[0] == counts[1]


def test_shuffled_pairs_are_neither_scored_nor_merged_back_as_pairs(pairs, tmp_path):
    path = pairs.hand_out("ana", tmp_path / "ana.evalstudio").path
    with Project(path) as copy:
        with pytest.raises(ProjectError, match="no model can be scored"):
            copy.add_layer("d", Layer("model", Role.SYSTEM))
        with pytest.raises(InputError, match="a file would be wrong"):
            copy.export("d", tmp_path / "pairs.csv", table="items")
        first = copy.items("d")[0]
        copy.replace_item(first.id, replace(first, text="Edited."))
        copy.add_items("d", [make_pair([Condition("I am."), Condition("I are.")])])
    before = list(map(condition_texts, pairs.items("d")))
    pairs.merge(path)
    assert list(map(condition_texts, pairs.items("d"))) == [*before, ("I am.", "I are.")]


def test_the_lead_may_show_which_sentence_is_grammatical(cli, pairs, tmp_path):
    cli("handout", pairs.path, "--annotator", "ana", "--show-grammatical", "-o", tmp_path / "ana.evalstudio")
    with Project(tmp_path / "ana.evalstudio") as copy:
        assert [item.parts for item in copy.items("d")] == [item.parts for item in pairs.items("d")]
