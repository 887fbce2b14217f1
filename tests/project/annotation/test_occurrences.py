import pytest

from evalstudio.annotations.answers import NO_ANSWER, Answer, Status
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Dataset, Field, Label
from evalstudio.core.items import Item
from evalstudio.core.text.tokens import Tokens
from evalstudio.project.annotation.occurrences import find_occurrences, find_spans, label_occurrences
from evalstudio.project.annotation.scheme_transfer import add_label_preset
from evalstudio.project.annotation.suggestions import Gazetteer, open_suggestions
from evalstudio.project.project import Project

TEXTS = ["York, New\nYork and Yorkshire", "😀 york, York", "Cafe\u0301 in 北京大学"]


@pytest.fixture
def project(tmp_path):
    with Project.create(tmp_path / "p.evalstudio") as made:
        made.add_dataset(Dataset("d", "ner"))
        first, *_ = made.add_items("d", map(Item, TEXTS))
        spans = (Span(0, 4, "ORG", attributes=(("kind", "name"),), note="the club"), Span(6, 14, "LOC"))
        made.put_answer("d", "me", first.id, Answer(spans=spans))
        yield made


def places(found):
    return [(TEXTS.index(each.item.text), each.start, each.end) for each in found]


@pytest.mark.parametrize(
    ("words", "options", "expected"),
    [
        ("York", {}, [(0, 0, 4), (0, 10, 14), (1, 8, 12)]),
        ("YORK", {"match_case": False, "limit": 3}, [(0, 0, 4), (0, 10, 14), (1, 2, 6)]),
        ("Yorks", {}, []),
        ("Yorks", {"whole_tokens": False}, [(0, 19, 24)]),
        ("New York", {}, [(0, 6, 14)]),
        ("Café", {}, [(2, 0, 5)]),
        ("Cafe", {"whole_tokens": False}, []),
        ("北京", {}, [(2, 9, 11)]),
        (".*", {}, []),
        (" ", {}, []),
    ],
)
def test_finding_words(project, words, options, expected):
    assert places(find_occurrences(project.store, "d", "me", words, **options)) == expected


def test_finding_spans_by_label_words_or_note(project):
    assert places(find_spans(project.store, "d", "me", label="LOC")) == [(0, 6, 14)]
    assert places(find_spans(project.store, "d", "me", "new york")) == [(0, 6, 14)]
    assert places(find_spans(project.store, "d", "me", "club")) == [(0, 0, 4)]
    assert places(find_spans(project.store, "d", "me", doubtful=True)) == [(0, 0, 4)]


def test_labelling_occurrences_is_one_step_and_makes_nothing_done(project):
    before = project.answers("d", "me")
    found = find_occurrences(project.store, "d", "me", "York")
    assert label_occurrences(project.store, "d", "me", found, "LOC") == 3
    first, second, third = project.corpus("d").layer("me").answers
    assert [(s.start, s.end, s.label, s.note) for s in first.spans] == [
        (0, 4, "LOC", "the club"),
        (6, 14, "LOC", ""),
        (10, 14, "LOC", ""),
    ]
    assert (first.status, second, third) == (
        Status.DONE,
        Answer(Status.IN_PROGRESS, spans=(Span(8, 12, "LOC"),)),
        NO_ANSWER,
    )
    assert label_occurrences(project.store, "d", "me", found, "LOC") == 0
    project.undo()
    assert project.answers("d", "me") == before


def test_a_preset_leaves_existing_labels_alone(project):
    project.put_label("d", Label("LOC", key="l"))
    add_label_preset(project.store, "d", "conll")
    assert [(label.name, label.key) for label in project.labels("d")] == [
        ("ORG", ""),
        ("LOC", "l"),
        ("PER", ""),
        ("MISC", ""),
    ]


def test_an_attribute_takes_its_values_with_it(project):
    def values():
        return project.corpus("d").layer("me").answers[0].spans[0].attributes

    project.put_attribute("d", Field("kind", ("name",)))
    project.put_attribute("d", Field("type", ("name",)), was="kind")
    assert values() == (("type", "name"),)
    project.remove_attribute("d", "type")
    assert (values(), project.attributes("d")) == ((), [])


def test_the_gazetteer_proposes_the_longest_words_with_their_usual_label():
    gazetteer, text = Gazetteer(), "New York, York, York, York, 京"
    gazetteer.count(
        text,
        [
            Span(0, 8, "LOC"),
            Span(10, 14, "ORG"),
            Span(16, 20, "LOC"),
            Span(22, 26, "ORG"),
            Span(28, 29, "LOC"),
        ],
    )
    other = "New York, Yorkshire, York 北京市"

    def proposed():
        found = open_suggestions(gazetteer.find(Tokens(other), 0, len(other)), [], [])
        return [(span.text(other), span.label) for span in found]

    assert proposed() == [("New York", "LOC"), ("York", "ORG"), ("京", "LOC")]
    gazetteer.count(text, [], [Span(10, 14)] * 3)
    assert proposed() == [("New York", "LOC"), ("京", "LOC")]


def test_a_system_suggests_only_what_has_not_been_dealt_with():
    own, rejected = [Span(0, 10, "ORG")], [Span(20, 24, "LOC")]
    same, shorter, crossing, refused = (
        Span(0, 10, "PER"),
        Span(0, 4, "ORG"),
        Span(8, 14, "PER"),
        Span(20, 24, "PER"),
    )
    nested, free = Span(5, 10, "LOC"), Span(30, 34, "PER")
    assert open_suggestions([same, shorter, crossing, refused, nested, free], own, rejected) == [nested, free]
