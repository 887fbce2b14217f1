"""No verdict or status comes from a held key, or from a key that was meant for something else."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.judgments import Protocol
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Dataset, Layer, Role
from evalstudio.core.items import Item
from tests.gui.driving import find_button, press, strike, type_text
from tests.judged import build, given
from tests.projects import building


@pytest.fixture
def texts(tmp_path):
    """Six texts. Two annotators agree on all but the first."""
    with building(tmp_path / "p.evalstudio") as project:
        project.add_dataset(Dataset("d", "ner"))
        items = project.add_items("d", [Item(f"Ada saw Oslo {n} times.", f"t{n}") for n in range(6)])
        for name, label in (("ana", "PER"), ("bob", "ORG")):
            for item in items:
                span = Span(0, 3, label if item is items[0] else "PER")
                project.put_answer("d", name, item.id, Answer(Status.DONE, spans=(span,)))
    return tmp_path / "p.evalstudio"


@pytest.fixture
def judge(open_window, tmp_path):
    return lambda **rules: open_window(build(tmp_path / "p.evalstudio", **rules))


def done(window, layer="tester"):
    return list(window.session.project.statuses("d", layer).values()).count(Status.DONE)


def scores(window):
    return [judgment.value for judgment in given(window.session.store) if not judgment.skipped]


def test_enter_in_the_search_steps_through_the_matches(open_window, texts):
    window = open_window(texts)
    press("Ctrl+F")
    type_text("oslo\n\n\n")
    assert (done(window), window.session.item.key) == (0, "t2")
    press("Shift+Return", "Esc", "1")
    assert window.session.listing.search == "oslo"
    assert (window.session.item.key, window.session.answer.spans) == ("t1", (Span(8, 12, "PER"),))


@pytest.mark.parametrize("flagged", [True, False])
def test_a_held_key_marks_one_text_but_moves_through_many(open_window, texts, flagged):
    window = open_window(texts)
    strike("Return", times=4, flagged=flagged)
    assert done(window) == 1
    strike(".", times=3, flagged=flagged)
    assert window.session.item.key == "t4"
    strike("Return")
    strike("Return")
    assert done(window) == 3


def test_a_held_key_settles_one_item(open_window, texts):
    window = open_window(texts)
    window.session.next_item()
    window.tab("adjudicate")
    strike("Return", times=4)
    assert done(window, "gold") == 1


def test_an_enter_after_the_last_decision_does_not_confirm_the_next_item(open_window, texts):
    window = open_window(texts)
    window.tab("adjudicate")
    strike("1")
    strike("Return")
    assert done(window, "gold") == 1
    strike("Return", after=2000)
    assert done(window, "gold") == 2


@pytest.mark.parametrize("key", ["Return", "S"])
def test_a_held_key_closes_one_turn(judge, key):
    window = judge(protocol=Protocol.ERRORS, categories=True)
    strike(key, times=19)
    assert len(given(window.session.store)) == 1


def test_a_held_key_acts_once_on_a_button_and_in_a_score_and_not_in_the_field_that_it_opens(judge):
    window = judge(protocol=Protocol.SCORE)
    strike("C", times=3)
    assert window.pane.comment.text() == ""
    press("Esc")
    strike("5", times=2)
    strike("Return")
    assert scores(window) == [5]
    find_button(window, "Skip").setFocus()
    strike("Return", after=2000, times=4)
    assert len(given(window.session.store)) == 2


def test_enters_that_leave_a_field_or_a_list_mark_nothing(open_window, texts):
    window = open_window(texts)
    press("Right", "1", "#")
    type_text("odd")
    for _ in range(4):
        strike("Return")
    assert (done(window), window.session.answer.spans[0].note) == (0, "odd")
    window.workspace.sidebar.items.setFocus()
    for key in ("Down", "Return", "Return"):
        strike(key)
    assert done(window) == 0
    window.workspace.frame.layer.setFocus()
    strike("Return", after=2000)
    assert done(window) == 0


def test_a_double_click_marks_one_text(open_window, texts):
    window = open_window(texts)
    button = find_button(window, "Done")
    place = button.mapTo(window, button.rect().center())
    QTest.mouseDClick(window.windowHandle(), Qt.MouseButton.LeftButton, pos=place)
    assert done(window) == 1


def test_a_model_s_batch_does_not_turn_typed_letters_into_keys(open_window, texts):
    window = open_window(texts)
    session = window.session
    press("Right", "/")
    type_text("wo")
    session.project.add_layer("d", Layer("tagger", Role.SYSTEM))
    session.project.put_answer("d", "tagger", session.item.id, Answer(Status.DONE))
    type_text("rk\n")
    assert (done(window), session.answer.spans) == (0, (Span(0, 3, "work"),))


@pytest.mark.parametrize("protocol", [Protocol.SCORE, Protocol.ERRORS])
@pytest.mark.parametrize("wrong", ["150", "-5", "7.5.1"])
def test_what_is_no_score_is_refused(judge, protocol, wrong):
    window = judge(protocol=protocol, categories=True)
    type_text(f"{wrong}\n\n")
    assert (scores(window), window.notice.text()) == (
        [],
        f"{wrong} is not a score from 0 to 100. Type it again.",
    )
    type_text("15\n")
    assert scores(window) == [15]


def test_a_decimal_mark_belongs_to_the_score(judge):
    window = judge(protocol=Protocol.SCORE)
    type_text("70\n7,5\n82.5\n")
    assert sorted(scores(window)) == [7.5, 70, 82.5]


def test_backspace_in_a_score_leaves_the_error_just_marked(judge):
    window = judge(protocol=Protocol.ERRORS)
    press("Right", "M", "8", "9", "Backspace", "0", "Return")
    assert [(each.value, len(each.errors)) for each in given(window.session.store)] == [(80, 1)]


def test_a_model_s_batch_leaves_the_dispute_that_the_next_key_is_meant_for(open_window, texts):
    window = open_window(texts)
    project, item = window.session.project, window.session.item
    project.put_answer("d", "bob", item.id, Answer(Status.DONE, spans=(Span(8, 12, "LOC"),)))
    page = window.tab("adjudicate")
    press("Tab")
    project.add_layer("d", Layer("tagger", Role.SYSTEM))
    assert page.current.options[0].annotation.start == 8
