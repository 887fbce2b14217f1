import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QTextDocument
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

from evalstudio.core.tables import Table
from evalstudio.gui import theme
from evalstudio.gui.pane import Tab
from evalstudio.gui.preferences import preference, remember
from evalstudio.gui.widgets import Dialog, ElidedText, Segmented, TableView, Text, tooltip
from evalstudio.gui.widgets.editor import TextEditor
from evalstudio.gui.window.page_tabs import PageTabs
from evalstudio.home import home
from tests.gui.driving import click, press, settle


def test_the_focus_ring_of_a_choice_follows_a_click(qtbot):
    choice = Segmented("What", ["scores", "items"])
    qtbot.addWidget(choice)
    with qtbot.waitActive(choice):
        choice.show()
        choice.activateWindow()
    choice.buttons["scores"].setFocus()
    click(choice.buttons["items"])
    assert choice.buttons["items"].hasFocus()


def test_a_tooltip_shows_markup_as_text(qapp):
    document = QTextDocument()
    document.setHtml(tooltip("<unk> & </s>"))
    assert document.toPlainText() == "<unk> & </s>"


@given(st.text("ab \n\r\t\u00a0\u2028\u2029\ufeff\u2060␍😀", max_size=12))
def test_an_editor_changes_only_what_was_typed(qapp, text):
    editor = TextEditor("Text", "First\n" + text)
    assert editor.value == "First\n" + text
    editor.insertPlainText("x")
    assert editor.value[:6] == "xFirst"
    assert editor.value.endswith("\n" + text)


@pytest.fixture
def table(qtbot):
    view = TableView("Scores")
    qtbot.addWidget(view)
    view.set_table(
        Table(("id", "score"), [("10", 0.5), ("9", None), ("=Beta", 0.75), ("alpha", float("nan"))])
    )
    return view


def test_missing_values_sort_last_both_ways_and_ids_as_numbers(table):
    table.sortByColumn(1, Qt.SortOrder.AscendingOrder)
    assert list(table.shown_rows) == [0, 2, 1, 3]
    table.sortByColumn(1, Qt.SortOrder.DescendingOrder)
    assert list(table.shown_rows) == [2, 0, 1, 3]
    table.sortByColumn(0, Qt.SortOrder.AscendingOrder)
    assert list(table.shown_rows) == [1, 0, 2, 3]


def test_a_searched_row_keeps_its_number_and_is_copied_as_text(table):
    table.search("BETA")
    table.selectRow(0)
    assert table.current_row == 2
    table.copy()
    assert QApplication.clipboard().text() == "id\tscore\n'=Beta\t0.75\n"


@pytest.mark.parametrize("name", ["light", "dark"])
def test_every_ink_can_be_read(qapp, name):
    assert theme.contrast(QColor("white"), QColor("black")) == pytest.approx(21)
    theme.set_theme(name)
    colours = theme.colours()
    for ink in (colours.text, colours.muted, colours.accent, colours.good, colours.warning, colours.bad):
        assert min(theme.contrast(ink, ground) for ground in (colours.surface, colours.window)) >= 4.5
    assert min(theme.contrast(ink, colours.surface) for ink in colours.series) >= 4.5
    assert theme.contrast(theme.label_colour(0, colours.surface.name()), colours.surface) >= 4
    assert len({theme.system_colour(index).name() for index in range(60)}) == 60


def test_damaged_preferences_give_the_defaults():
    (home() / "window.json").write_text("{not json")
    assert preference("zoom", 1.0) == 1.0
    remember("zoom", "large")
    assert preference("zoom", 1.0) == 1.0


def test_a_label_that_changes_its_look_takes_that_look_s_padding(qtbot):
    theme.apply()
    fresh, reused = Text("Take care.", "warning"), Text("Take care.", "muted")
    for label in (fresh, reused):
        qtbot.addWidget(label)
        label.show()
    theme.styled(reused, "warning")
    assert reused.contentsMargins() == fresh.contentsMargins()
    assert reused.contentsMargins().left() == 10


@pytest.mark.parametrize(("tabs", "outcome"), [(0, "accepted"), (1, "rejected"), (2, "accepted")])
def test_enter_presses_the_button_that_was_tabbed_to(qapp, tabs, outcome):
    asking, heard = Dialog(None, "Remove", "Remove"), []
    asking.add_field("Name", field := QLineEdit())
    asking.accepted.connect(lambda: heard.append("accepted"))
    asking.rejected.connect(lambda: heard.append("rejected"))
    asking.open()
    field.setFocus()
    press(*["Tab"] * tabs, "Return")
    assert heard == [outcome]


def test_a_dialog_grows_to_hold_a_problem(qapp):
    theme.apply()
    asking = Dialog(None, "Export", "Export")
    asking.open()
    settle()
    asking.problem.say("The disk is full. " * 30)
    settle()
    assert asking.problem.height() >= asking.problem.heightForWidth(asking.problem.width()) > 100
    asking.reject()


@pytest.mark.parametrize("width", [330, 900])
def test_columns_share_the_room_and_stay_near_their_numbers(qtbot, width):
    view = TableView("Scores")
    qtbot.addWidget(view)
    view.set_table(Table(("one", "other", "wins"), [("a system with a long name",) * 2 + (3,)]))
    view.resize(width, 200)
    view.show()
    settle()
    widths = [view.columnWidth(column) for column in range(3)]
    assert 0 <= view.viewport().width() - sum(widths) <= 3
    assert max(widths) < width / 2


def test_a_label_that_is_cut_short_explains_itself_unless_it_has_a_tooltip_of_its_own(qtbot):
    cut, explained = ElidedText("A long name " * 9), ElidedText("gpt2")
    explained.setToolTip("revision: 607a30d")
    for label in (cut, explained):
        qtbot.addWidget(label)
        label.resize(120, 20)
        label.grab()
    assert "A long name" in cut.toolTip()
    assert explained.toolTip() == "revision: 607a30d"


def test_a_few_tabs_give_up_their_icons_rather_than_scroll(qtbot):
    qtbot.addWidget(bar := PageTabs())
    titles = ["Answers", "Judge", "Human scores", "Dashboard", "Tags"]
    bar.show_tabs([Tab(title, title, QWidget, "gavel") for title in titles], [], 0)
    bar.show()
    for less in (20, 0):
        bar.resize(bar.sizeHint().width() - less, 40)
        qtbot.waitUntil(lambda less=less: bar.tabIcon(0).isNull() == bool(less))
        assert bar.rect().contains(bar.tabRect(4).topRight())
        assert [bar.tabText(n) for n in range(5)] == titles
