import re
from itertools import combinations

import pytest
from hypothesis import given, settings
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QHelpEvent, QTextDocumentFragment
from PySide6.QtWidgets import QApplication, QToolTip

from evalstudio.core.text.tokens import tokenize
from evalstudio.gui import theme
from evalstudio.gui.spanview import Mark, SpanView, Style
from tests.core.texts import awkward_texts
from tests.gui.driving import click, press, settle
from tests.gui.spanview.pointing import caption_point, drag, point, selected, sweep


@pytest.fixture
def view(qtbot):
    theme.apply()
    made = SpanView()
    qtbot.addWidget(made)
    made.resize(700, 400)
    made.show()
    made.activateWindow()
    settle()
    return made


def mark(text, words, caption="X", **more):
    return Mark(((text.index(words), text.index(words) + len(words)),), caption, **more)


@settings(max_examples=60)
@given(text=awkward_texts)
def test_a_click_on_any_token_selects_that_token(view, text):
    view.set_text(text)
    for start, end in tokenize(text):
        view.reveal(start)
        rect = view.extent_rect(start, end)
        if rect.width() > 3:
            click(view.viewport(), rect.center().toPoint())
            assert view.pieces == ((start, end),)


@given(text=awkward_texts)
@settings(max_examples=40)
def test_the_arrow_keys_reach_every_token(view, text):
    # The mark makes each paragraph run from left to right.
    text = re.sub("^|[\n\r\u2028]", "\\g<0>\u200ea ", f" {text}")
    view.set_text(text)
    for token in tokenize(text):
        press("Right")
        assert view.pieces == (token,)


def test_left_goes_forward_in_right_to_left_text(view):
    view.set_text("زار الرئيس القاهرة\nשלום עולם")
    press("Left", "Left", "Shift+Left")
    assert selected(view) == ["الرئيس القاهرة"]
    assert view.extent_rect(0, 3).right() > 650
    press("Down", "Home")
    assert selected(view) == ["שלום"]
    view.set_text("BBC تقول", right_to_left=True)
    assert view.extent_rect(0, 3).right() > 650


def test_a_mark_over_mixed_direction_covers_only_its_own_words(view):
    text = "He said שלום עולם today"
    view.set_text(text, marks=[mark(text, "said שלום")])
    covered = {word for word in text.split() if view.mark_at(point(view, word).toPointF())}
    assert covered == {"said", "שלום"}


def test_dragging_snaps_to_tokens_or_to_characters_and_control_adds_a_fragment(view):
    view.set_text("😀 left and right ventricles of 北京大学")
    sweep(view, "left")
    sweep(view, "ventricles", Qt.KeyboardModifier.ControlModifier)
    assert selected(view) == ["left", "ventricles"]
    drag(view, point(view, "北京", 0), point(view, "北京", 1))
    assert selected(view) == ["北京"]
    view.set_by_character(True)
    drag(view, point(view, " ventricle", 0), point(view, "ventricle", 1))
    assert selected(view) == ["ventricle"]


def test_captions_never_overlap_and_outer_marks_lie_further_out(view):
    text = "a b c d e f g h " * 12
    extents = [(start, start + length) for start in range(0, 180, 6) for length in (1, 3, 5, 7, 9)]
    view.set_text(text, marks=[Mark((extent,), "a long caption") for extent in extents])
    lines = view.page.layout(0).lines
    assert {tag.mark for line in lines for tag in line.tags} == set(view.marks)
    for line in lines:
        for one, other in combinations(line.tags, 2):
            assert one.lane != other.lane or one.reach[1] <= other.reach[0] or other.reach[1] <= one.reach[0]
            if other.mark.start <= one.mark.start and one.mark.end <= other.mark.end:
                assert one.lane < other.lane


def test_an_edge_and_a_whole_mark_can_be_dragged(view, qtbot):
    text = "Iroh went to the tea shop and he closed it"
    iroh, he = mark(text, "Iroh", "first"), mark(text, "he closed", "second")
    view.set_text(text, marks=[iroh, he])
    view.marks_draggable = True
    click(view.viewport(), point(view, "Iroh"))
    with qtbot.waitSignal(view.edge_dragged) as edge:
        drag(view, point(view, "Iroh", 1), point(view, "went"))
    assert edge.args == [iroh, ((0, 9),)]
    with qtbot.waitSignal(view.mark_dropped) as dropped:
        drag(view, caption_point(view, he), point(view, "Iroh"))
    assert dropped.args == [he, iroh]
    with qtbot.waitSignal(view.mark_dropped_outside) as outside:
        drag(view, caption_point(view, he), QPoint(900, 20))
    assert outside.args[0] == he


def test_marks_of_no_width_can_be_chosen_even_at_the_end(view):
    marks = [Mark(((4, 4),), "gap"), Mark(((10, 10),), "omission")]
    view.set_text("one\ntwo si", marks=marks)
    for each in marks:
        click(view.viewport(), caption_point(view, each))
        assert view.current is each


def test_a_tooltip_shows_markup_as_text(view):
    view.set_text("a <unk> b", marks=[mark("a <unk> b", "<unk>", "</s>")])
    place = point(view, "<unk>")
    QApplication.sendEvent(view.viewport(), QHelpEvent(QEvent.Type.ToolTip, place, view.mapToGlobal(place)))
    assert QTextDocumentFragment.fromHtml(QToolTip.text()).toPlainText() == "</s>\n<unk>"
    QToolTip.hideText()


@pytest.mark.parametrize("separator", ["\n", " "])
def test_a_long_text_keeps_its_place(view, separator):
    text = separator.join(f"Sentence number {number} is here." for number in range(9000))
    far = mark(text, "6000", style=Style.SUGGESTED)
    view.set_text(text, marks=[far])
    assert view.step() is far
    assert caption_point(view, far) is not None
    top = view.first_in_sight()
    view.scroll_by(-700)
    view.scroll_by(700)
    assert view.first_in_sight() == top
    view.resize(500, 400)
    settle()
    assert view.in_sight(top, top)
    view.verticalScrollBar().setValue(view.verticalScrollBar().maximum())
    assert view.in_sight(len(text), len(text))
    press("Ctrl+Home")
    assert view.verticalScrollBar().value() == 0


def test_every_style_looks_different_and_lighting_dims_the_rest(view):
    def picture(style):
        view.set_text("Iroh went", marks=[mark("Iroh went", "Iroh", style=style)])
        return view.grab().toImage()

    assert all(one != other for one, other in combinations(map(picture, Style), 2))
    dimmed = picture(Style.DIMMED)
    picture(Style.SOLID)
    view.light(lambda mark: False)
    assert view.grab().toImage() == dimmed


def test_a_fitted_view_is_as_tall_as_its_text(qtbot):
    view = SpanView(fitted=True)
    qtbot.addWidget(view)
    view.resize(300, 50)
    view.show()
    view.set_text("word " * 200)
    settle()
    assert view.in_sight(0, 0)
    for width in (300, 200, 600):
        view.resize(width, view.height())
        settle()
        assert 0 < view.viewport().height() - view.extent_rect(995, 999).bottom() < 50
