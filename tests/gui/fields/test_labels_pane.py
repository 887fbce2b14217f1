from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.field_values import FieldValue
from evalstudio.core.datasets import Field, FieldType, Subject
from evalstudio.core.vocabularies import VocabularyEntry
from evalstudio.gui.scheme.editor import SchemeEditor
from tests.gui.driving import click, dialog, press, strike, type_text

TEXTS = ["A fine film.", "Dull, and long.", "It has a dog.", "The end."]
MOOD = Field("mood", ("good", "bad", "mixed"), subject=Subject.ITEM)
TOPICS = Field("topics", ("plot", "cast", "music"), subject=Subject.ITEM, type=FieldType.CHOICES)
STARS = Field("stars", subject=Subject.ITEM, type=FieldType.NUMBER)
REMARK = Field("remark", subject=Subject.ITEM, type=FieldType.TEXT)
DONE, BEGUN = Status.DONE, Status.IN_PROGRESS


def saved(window):
    project = window.session.project
    answers = (
        project.answers("d", "tester") if "tester" in [each.name for each in project.layers("d")] else {}
    )
    given = [answers[item.id] for item in project.items("d") if item.id in answers]
    return [(answer.status, *(value.value for value in answer.field_values)) for answer in given]


def test_one_key_saves_marks_done_and_moves_on_as_one_undo_step(with_fields):
    window = with_fields("labels", TEXTS, [replace(MOOD, value_keys=(("mixed", "m"),))])
    press("1", "2", "M")
    assert saved(window) == [(DONE, "good"), (DONE, "bad"), (DONE, "mixed")]
    assert (window.session.item.key, window.pane.bar.last.text()) == ("4", "Last: mixed")
    press("Ctrl+Z")
    assert (window.session.item.key, saved(window)) == ("3", [(DONE, "good"), (DONE, "bad")])
    press(",", "2", ",", ",", "2", "Del")
    assert saved(window) == [(DONE, "bad"), (BEGUN,)]


@pytest.mark.parametrize("flagged", [False, True])
def test_a_held_key_or_a_stray_enter_answers_no_further_item(with_fields, flagged):
    window = with_fields("labels", TEXTS, [MOOD])
    strike("1", times=5, flagged=flagged)
    strike("Return", after=100)
    assert (window.session.item.key, saved(window)) == ("2", [(DONE, "good")])


def test_a_double_click_answers_one_item(with_fields):
    window = with_fields("labels", TEXTS, [MOOD])
    bad = window.pane.form.rows["mood"].control.buttons["bad"]
    click(bad)
    QTest.mouseDClick(bad, Qt.MouseButton.LeftButton)
    assert (saved(window), bad.isChecked()) == ([(DONE, "bad")], False)


def test_the_keys_go_through_several_fields_in_turn(with_fields):
    window = with_fields("labels", TEXTS, [MOOD, TOPICS, STARS, REMARK])
    press("2", "1", "2", "3", "2", "Return")
    type_text("3,5x")
    assert "not a number" in window.pane.form.rows["stars"].control.problem.text()
    press("Return")
    assert (window.pane.current, saved(window)) == ("stars", [(BEGUN, "bad", "music", "plot")])
    press("Backspace", "Return")
    type_text("1. <b>!\n")
    press("1", "Tab", "Tab")
    type_text("half typed")
    press("Ctrl+.")
    assert saved(window) == [(DONE, "bad", "1. <b>!", "3.5", "music", "plot"), (BEGUN, "good", "half typed")]


def test_undo_gives_the_keys_back_to_the_field_that_it_emptied(with_fields):
    window = with_fields("labels", TEXTS, [MOOD, replace(MOOD, name="tone")])
    press("1", "Ctrl+Z", "2", "3", "Ctrl+Z", "1")
    assert saved(window) == [(DONE, "bad", "good")]


def test_a_required_field_that_was_skipped_comes_back(with_fields):
    window = with_fields("labels", TEXTS, [replace(STARS, required=True), MOOD])
    press("Tab", "1")
    assert (window.pane.current, saved(window)) == ("stars", [(BEGUN, "good")])
    type_text("4\n")
    press("1")
    assert saved(window) == [(DONE, "good", "4")]
    type_text("2\n")
    assert saved(window)[1] == (BEGUN, "2")


def test_a_second_enter_in_a_box_does_not_finish_the_next_item(with_fields):
    window = with_fields("labels", TEXTS, [STARS])
    for key in ("4", "Return", "Return", "5", "Return"):
        strike(key, after=100)
    assert saved(window) == [(DONE, "4"), (DONE, "5")]


def test_a_scale_has_its_own_digits_and_a_flag_stays(with_fields):
    window = with_fields("labels", TEXTS, [Field("score", ("0", "1", "2"), subject=Subject.ITEM)])
    press("0", "!", "2")
    assert (window.session.item.key, saved(window)) == ("3", [(DONE, "0"), (Status.FLAGGED, "2")])


@pytest.mark.parametrize("count", [77, 400])
def test_one_of_many_values_is_found_by_typing(with_fields, count):
    intents = (*(f"intent {number}" for number in range(count)), "lost card")
    window = with_fields("labels", TEXTS, [Field("intent", intents, subject=Subject.ITEM)])
    press("/")
    type_text("card\n")
    press("/")
    type_text("t 61\n")
    assert saved(window) == [(DONE, "lost card"), (DONE, "intent 61")]
    assert window.pane.view.height() > window.pane.height() / 5


def test_a_systems_answer_waits_for_the_annotators(with_fields):
    window = with_fields("labels", TEXTS, [MOOD], model=Answer(field_values=(FieldValue("mood", "bad"),)))
    window.session.set_overlay("model")
    other = window.pane.form.rows["mood"].other
    assert not other.isVisible()
    press(">")
    assert other.text() == "≠ model: bad"
    press(">", "1", ",")
    assert (other.isVisible(), other.text()) == (True, "≠ model: bad")
    window.session.set_layer("model")
    press("1")
    assert (window.session.item.key, window.session.answer.field_values[0].value) == ("1", "bad")


def test_an_empty_scheme_leads_to_the_editor(with_fields):
    window = with_fields("labels", TEXTS, [])
    assert window.pane.empty.isVisible()
    press("1", "Del", "/", "Ctrl+Shift+T")
    dialog(SchemeEditor).reject()
    window.session.store.fields.put("d", [MOOD])
    press("3")
    assert (window.pane.empty.isVisible(), saved(window)) == (False, [(DONE, "mixed")])


def test_an_item_is_linked_to_a_vocabulary_with_its_text_as_the_query(with_fields):
    window = with_fields("labels", ["Paris", "Oslo", "Xanadu"], [])
    store = window.session.store
    store.vocabularies.put("places", [VocabularyEntry("Q90", "Paris"), VocabularyEntry("Q585", "Oslo")])
    store.fields.put("d", [Field("place", subject=Subject.ITEM, type=FieldType.ENTRY, vocabulary="places")])
    press(*["/", "Return"] * 3)
    assert saved(window) == [(DONE, "Q90"), (DONE, "Q585"), (DONE, "NIL")]
