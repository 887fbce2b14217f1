"""Suggestions that learn, in the real window and with the real processes."""

from itertools import product

import pytest

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.field_values import FieldValue
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Dataset, Field, Label, Layer, Role, Subject
from evalstudio.core.items import Item
from evalstudio.project.annotation.suggestions import LEARNED
from evalstudio.project.project import Project
from tests.gui.driving import click, find_button, press, settle, wait_until
from tests.projects import building

PEOPLE = ("Ada", "Grace", "Alan", "Noam", "Joan", "Emil")
PLACES = ("Oslo", "York", "Lima", "Kyiv", "Rome")
MOOD = Field("mood", ("good", "bad"), subject=Subject.ITEM)
LEARN, ORDER = "Alt+Shift+J", "Alt+Shift+Y"


def example(person, place, good):
    text = f"Dr {person} flew to {place} and {'loved' if good else 'hated'} it."
    spans = (Span(3, 3 + len(person), "PER"), Span(at := text.index(place), at + len(place), "LOC"))
    return text, Answer(spans=spans, field_values=(FieldValue("mood", "good" if good else "bad"),))


@pytest.fixture
def annotate(open_window, tmp_path):
    """Thirty items that `author` has finished, and then the texts given."""

    def open_(task, *texts, author="tester", settings=None):
        finished = [example(*pair, n % 2) for n, pair in enumerate(product(PEOPLE, PLACES))]
        with building(tmp_path / "p.evalstudio") as project:
            project.add_dataset(Dataset("d", task, settings or {}))
            project.store.fields.put("d", [MOOD])
            for name in ("PER", "LOC") if task == "ner" else ():
                project.put_label("d", Label(name))
            items = project.add_items("d", [Item(text) for text in (*dict(finished), *texts)])
            for item, (_, answer) in zip(items, finished, strict=False):
                own = answer if task == "ner" else Answer(field_values=answer.field_values)
                project.put_answer("d", author, item.id, own)
        window = open_window(tmp_path / "p.evalstudio")
        window.session.go_to(items[30].id)
        return window

    return open_


def suggested(window):
    view = window.pane.view
    return [(mark.text(view.text), mark.caption) for mark in view.marks if mark.fixed]


def saved(window, index):
    with Project(window.session.project.path) as project:
        return project.answer("d", "tester", project.items("d")[index].id)


def test_with_too_little_work_to_measure_it_asks_for_more(annotate):
    suggestions = annotate("ner", "Dr Zora flew.", "Dr Ines flew.", author="other").pane.suggestions
    press("Right", "Right", "1", "Return", LEARN)
    wait_until(lambda: suggestions.learned.accuracy is not None)
    assert suggestions.status.text() == "Finish more to see its accuracy\nLearned from 1 document"


def test_spans_and_the_items_field_are_learned_accepted_and_rejected(annotate):
    window = annotate("ner", "Dr Zora flew to Quito and loved it.", "Dr Ines flew to Bonn and hated it.")
    suggestions, view = window.pane.suggestions, window.pane.view
    press(LEARN)
    assert wait_until(lambda: suggested(window)) == [("Zora", "PER?"), ("Quito", "LOC?")]
    wait_until(lambda: suggestions.learned.accuracy)
    assert suggestions.status.text().splitlines() == [
        "F1 100 on 12 held-out spans",
        "mood: 100% right of 6 held out",
        "Learned from 30 documents",
    ]
    assert window.pane.hint().startswith("Space goes to the first suggestion")
    press("Space", "Space", "-", "Space")
    answer = saved(window, 30)
    assert [(span.text(view.text), span.origin) for span in answer.spans] == [("Zora", LEARNED)]
    assert answer.field_values == (FieldValue("mood", "good", origin=LEARNED),)
    press(".")
    assert wait_until(lambda: suggested(window)) == [("Ines", "PER?"), ("Bonn", "LOC?")]
    press(",")
    wait_until(lambda: suggestions.learned.spans)
    assert not suggested(window)
    press("Return")
    wait_until(lambda: suggestions.learned.examples == 31)
    window.session.project.put_label("d", Label("person"), "PER")
    assert ("Ines", "PER?") not in suggested(window)
    wait_until(lambda: ("Ines", "person?") in suggested(window))
    press(LEARN)
    assert not suggested(window)


def test_a_long_text_is_suggested_in_batches_around_the_users_edits(annotate):
    window = annotate("ner", "Dr Zora flew to Quito and loved it.\n" * 600)
    window.pane.view.select(((3, 7),))
    press("2", LEARN)
    wait_until(lambda: len(window.pane.suggestions.learned.spans) == 1200)
    assert suggested(window) == ([("Zora", "PER?"), ("Quito", "LOC?")] * 600)[1:]


def test_labels_are_learned_and_the_least_sure_item_comes_next(annotate):
    texts = ("We loved it.", "We hated it.", "Dr Ada flew to Oslo and hated it.", "Hmm")
    window = annotate("labels", *texts)
    session, line = window.session, window.pane.form.rows["mood"].suggestion
    press(ORDER)
    wait_until(lambda: line.isVisible() and session.listing.entry(31).preview == "Hmm")
    assert line.words.text().startswith("good? ")
    press("Space")
    assert saved(window, 30).done
    assert saved(window, 30).field_values == (FieldValue("mood", "good", origin=LEARNED),)
    assert session.item.text == "Hmm"
    press(ORDER, ",", ",")
    assert session.item.text == "We hated it."
    wait_until(line.isVisible)
    press("-")
    assert not line.isVisible()
    press(".", ",")
    wait_until(lambda: window.pane.suggestions.learned.values)
    assert not line.isVisible()
    press("2")
    assert saved(window, 31).field_values == (FieldValue("mood", "bad"),)


def test_a_systems_value_keeps_its_origin_and_the_scores_say_so(annotate):
    window = annotate("labels", "We loved it.")
    project, item = window.session.project, window.session.item
    project.add_layer("d", Layer("bert", Role.SYSTEM))
    project.put_answer("d", "bert", item.id, Answer(field_values=(FieldValue("mood", "bad"),)))
    window.pane.suggestions.choice.choose("bert")
    click(find_button(window.pane, "Accept"))
    notes = project.compare("d").notes()
    assert "1 of the gold's 31 values were accepted from bert, which favours it." in notes
    press("Del")
    assert not window.pane.suggestions.values()


def test_nothing_is_learned_from_another_person(annotate):
    window = annotate("ner", "Dr Ada flew to Oslo and loved it.", author="ben")
    press(LEARN)
    wait_until(lambda: window.pane.suggestions.learned.examples == 0)
    assert not suggested(window)
    assert window.pane.suggestions.status.text().startswith("Finish some documents")


@pytest.mark.parametrize("task", ["ner", "labels"])
def test_a_hand_out_can_turn_learning_off(annotate, task):
    suggestions = annotate(task, "Dr Ada flew to Oslo.", settings={"suggestions": "no"}).pane.suggestions
    press(LEARN, ORDER)
    assert not suggestions.uses("learn")
    assert not suggestions.controls.isVisible()


def test_the_choices_stand_close_beneath_a_short_text_and_a_long_one_gets_the_room(annotate):
    window = annotate("labels", "Short.", "A long text. " * 2000, "Short again.")
    heights = []
    for _ in range(3):
        settle()
        heights.append(window.pane.area.y())
        press(".")
    assert heights[0] == heights[2] < 200 < 300 < heights[1]
