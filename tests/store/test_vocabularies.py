import pytest

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Dataset, Field, FieldType, Layer, Role
from evalstudio.core.errors import InputError, Question
from evalstudio.core.items import Item
from evalstudio.core.vocabularies import VocabularyEntry
from evalstudio.project.project import Project
from evalstudio.store.copies import recover

PLACES = """id,name,aliases,description
Q1384,New York,NY,State
Q60,New York City,NYC|Big Apple|New York,City
Q42462,York,,City in England
Q174,São Paulo,,
Q1490,東京都,Tokyo,
Q8684,서울특별시,,
Q580,Łódź,,
Q830149,"Paris, Texas",,
007,Bond,,
Q3561,الجَزائِر,,
"""
LINK = Field("link", type=FieldType.ENTRY, vocabulary="places")


@pytest.fixture
def project(tmp_path):
    (tmp_path / "places.csv").write_text(PLACES, encoding="utf-8")
    with Project.create(tmp_path / "p.evalstudio") as project:
        project.add_dataset(Dataset("news", "ner"))
        project.store.fields.put("news", [LINK])
        (item,) = project.add_items("news", [Item("York, YORK, york and Yolk")])
        project.add_layer("news", Layer("ann", Role.ANNOTATOR))
        links = {0: "Q60", 6: "Q42462", 12: "Q42462", 21: "NIL"}
        spans = tuple(Span(at, at + 4, "LOC", attributes=(("link", to),)) for at, to in links.items())
        project.put_answer("news", "ann", item.id, Answer(spans=spans))
        project.import_vocabulary(tmp_path / "places.csv")
        yield project


def ids(project, query):
    return [entry.id for entry in project.search_vocabulary("places", query)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("New-York", ["Q1384", "Q60"]),
        ("york", ["Q42462", "Q1384", "Q60"]),
        ("q60", ["Q60"]),
        ("007", ["007"]),
        ("apple", ["Q60"]),
        ("SAO PAULO", ["Q174"]),
        ("sa\u0303o", ["Q174"]),
        ("lodz", ["Q580"]),
        ("京都", ["Q1490"]),
        ("京", ["Q1490"]),
        ("특별", ["Q8684"]),
        ("الجزائر", ["Q3561"]),
        ("tex par", ["Q830149"]),
        ("Mr. Bond", ["007"]),
        ('"%* OR (', []),
        ("ork", []),
    ],
)
def test_search(project, query, expected):
    assert ids(project, query) == expected


def test_earlier_choices_are_those_for_the_same_words_commonest_first(project):
    assert project.store.vocabularies.earlier_choices("news", "ann", "link", "York") == ["Q42462", "Q60"]
    assert project.store.vocabularies.earlier_choices("news", "other", "link", "York") == []


def test_replacing_and_removing_keep_links_and_can_be_undone(project, tmp_path):
    before = project.answers("news", "ann")
    (tmp_path / "new.jsonl").write_text('{"qid": "Q60", "label": "Gotham", "synonyms": ["A, B", "C"]}\n')
    notes = project.import_vocabulary(tmp_path / "new.jsonl", name="places")
    assert len(notes) == 2
    assert "1 linked id, such as Q42462" in notes[-1]
    assert project.search_vocabulary("places", "") == [VocabularyEntry("Q60", "Gotham", ("A, B", "C"))]
    assert project.remove_vocabulary("places").touches(project.dataset("news").id)
    assert (ids(project, "gotham"), project.answers("news", "ann")) == ([], before)
    assert project.store.file.value("SELECT count(*) FROM step_rows WHERE tbl LIKE 'vocabular%'") <= 4
    project.undo()
    assert ids(project, "gotham") == ["Q60"]
    project.undo()
    assert ids(project, "lodz") == ["Q580"]
    project.forget_history()
    assert project.store.file.value("SELECT count(*) FROM vocabulary_entries") == 10


def test_a_hand_out_carries_only_the_vocabularies_that_it_uses(project, tmp_path):
    project.import_vocabulary(tmp_path / "places.csv", name="unused")
    with Project(project.hand_out("bo", tmp_path / "bo.evalstudio").path) as copy:
        assert [one.name for one in copy.vocabularies()] == ["places"]
        assert ids(copy, "apple") == ["Q60"]


def test_recovery_keeps_a_vocabulary(project, tmp_path):
    assert recover(project.path, tmp_path / "r.evalstudio") == []
    with Project(tmp_path / "r.evalstudio") as copy:
        assert ids(copy, "apple") == ["Q60"]


def test_rows_that_share_an_id_are_one_entry(project, tmp_path):
    (path := tmp_path / "t.tsv").write_text("key\tname\nhttp://www.wikidata.org/entity/Q1\ta\nQ1\tb\n")
    with pytest.raises(Question, match="'id'"):
        project.import_vocabulary(path, header=True)
    project.import_vocabulary(path, columns={"id": "key"})
    assert project.search_vocabulary("t", "b") == [VocabularyEntry("Q1", "a", ("b",))]
    path.write_text("id\tname\nQ1\ta\n\tb\n")
    with pytest.raises(InputError, match="line 3"):
        project.import_vocabulary(path)


def test_an_entry_is_known_by_any_spelling_of_its_id(project):
    address = "https://lexicon.example.org/a/very/long/path/to/the/senses/of/verbs/"
    many = [VocabularyEntry(f"{address}{number}", f"sense {number}") for number in range(400)]
    vocabularies = project.store.vocabularies
    vocabularies.put("v", [*many, VocabularyEntry("MESH:D1", "one"), VocabularyEntry("D2", "two")])
    names = [vocabularies.entry("v", link).name for link in (f"{address}399", "398", "D1", "MESH:D2")]
    assert names == ["sense 399", "sense 398", "one", "two"]
    assert vocabularies.entry("v", "OMIM:D1") is None
    assert vocabularies.search("v", f"{address}399")[0].name == "sense 399"
