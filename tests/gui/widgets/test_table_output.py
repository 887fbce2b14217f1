"""Every table copies and saves in the same ways, and keeps long names apart."""

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

from evalstudio.core.tables import Table
from evalstudio.gui.widgets import Choice, TableView, column
from evalstudio.gui.widgets.checklist import CheckList
from evalstudio.gui.widgets.layout import panel
from evalstudio.gui.widgets.names import NameText
from tests.gui.dashboard.driving import scored
from tests.gui.driving import click, press, settle

NAMES = [f"transformer-big-backtranslated-seed{n}-checkpoint-averaged-and-finetuned" for n in (1, 2)]


def test_any_table_copies_what_is_in_view_with_its_texts_whole(qtbot, pick, tmp_path):
    view = TableView("Scores")
    qtbot.addWidget(view)
    formats = {"System": lambda cell: cell[:2], "F1": "{:.1%}".format}
    view.set_table(Table(["System", "F1"], [["=a_b", 0.1234], ["c", 0.5]]), formats)
    view.search("a_b")
    copied = {}
    for format in ("tex", "md", "csv"):
        view.copy_as(format)
        copied[format] = QApplication.clipboard().text()
    assert "\\midrule\n=a\\_b & 12.3\\% \\\\\n\\bottomrule" in copied["tex"]
    assert copied["md"].splitlines()[2:] == [r"| =a\_b | 12.3% |"]
    assert copied["csv"].splitlines() == ["System,F1", "'=a_b,0.1234"]
    pick(tmp_path / "t.tex")
    view.ask_to_save()
    assert (tmp_path / "t.tex").read_text("utf-8") == copied["tex"]


def test_a_key_opens_the_menu_of_the_table_in_view(open_window, small_project):
    scored(open_window(small_project).tab("dashboard"))
    press("Alt+Shift+X", "M")
    assert "| tagger | 0.00 |" in QApplication.clipboard().text()


def in_cells(shown):
    view = TableView("Scores")
    view.set_table(Table(["System"], [[name] for name in NAMES]))
    view.search(f"seed{shown + 1}")
    return view


def in_titles(shown):
    view = TableView("Scores")
    view.set_table(Table(NAMES, [["", ""]]))
    view.setColumnHidden(1 - shown, True)
    return view


def in_choice(shown):
    return Choice("System", NAMES, NAMES[shown])


def in_list(shown):
    view = CheckList("Systems", 2)
    view.show_values(NAMES, ())
    view.setRowHidden(1 - shown, True)
    return view


def in_labels(shown):
    labels = [NameText(name) for name in NAMES]
    labels[1 - shown].hide()
    return panel(column(*labels))


@pytest.mark.parametrize("make", [in_labels, in_cells, in_titles, in_choice, in_list])
def test_two_long_names_are_never_painted_alike(qtbot, make):
    pictures = []
    for shown in (0, 1):
        widget = make(shown)
        qtbot.addWidget(widget)
        widget.setFixedWidth(170)
        widget.show()
        settle()
        widget.clearFocus()
        pictures.append(widget.grab().toImage())
        widget.close()
    assert pictures[0] != pictures[1]


def test_long_names_over_numbers_leave_room_for_every_system(qtbot):
    names = [f"transformer_big.wmt22.bt-{n}0%.finetuned.ensemble4.beam12" for n in (1, 2, 3)]
    view = TableView("Every metric")
    qtbot.addWidget(view)
    view.resize(815, 200)
    view.show()
    view.set_table(Table(("Metric", *names), [("BLEU", 1.0, 2.0, 3.0)]))
    assert view.horizontalHeader().length() <= view.viewport().width()
    for n in (1, 2, 3):
        title = view.model().headerData(n, Qt.Orientation.Horizontal)
        assert f"{n}0" in title
        assert view.horizontalHeader().fontMetrics().horizontalAdvance(title) <= view.columnWidth(n) - 18


@pytest.mark.parametrize("x", [14, 120], ids=["box", "name"])
def test_a_click_anywhere_in_a_row_ticks_it_once(qtbot, x):
    view = CheckList("Labels", 2)
    qtbot.addWidget(view)
    view.show_values(["Person", "Company"], ())
    view.show()
    heard = []
    view.chosen.connect(heard.append)
    for _ in range(2):
        click(view.viewport(), QPoint(x, view.visualItemRect(view.item(1)).center().y()))
    press("Space")
    assert heard == [["Company"], [], ["Company"]]
