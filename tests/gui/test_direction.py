"""A Hebrew line that starts with a Latin word looks as it does with a right-to-left mark before it."""

import pytest
from PySide6.QtWidgets import QListWidget

from evalstudio.core.tables import Table
from evalstudio.gui import theme
from evalstudio.gui.spanview import SpanView, rows
from evalstudio.gui.widgets import ElidedText, SearchField, TableView, Text
from evalstudio.gui.widgets.editor import TextEditor
from evalstudio.gui.widgets.rows import ListRow, RowDelegate, add_row

LINE = "WWWW הודיעה על מוצר חדש."


def span_view(text):
    view = SpanView()
    view.set_text(text)
    return view


def table(text):
    view = TableView("Table")
    view.set_table(Table(("Text",), [(text,)]))
    return view


def item_list(text):
    view = QListWidget()
    view.setItemDelegate(RowDelegate(view))
    add_row(view, ListRow(text))
    return view


def chain_list(text):
    view = rows.RowList("Chains")
    view.show_values([text], rows.BadgeRow)
    return view


def field(text):
    made = SearchField()
    made.setText(text)
    made.setReadOnly(True)
    return made


def editor(text):
    made = TextEditor("Text", text)
    made.setReadOnly(True)
    return made


@pytest.mark.parametrize("make", [span_view, Text, ElidedText, table, item_list, chain_list, field, editor])
def test_a_line_runs_as_most_of_its_words_do(qtbot, make):
    theme.apply()

    def picture(text):
        widget = make(text)
        qtbot.addWidget(widget)
        widget.resize(500, 120)
        return widget.grab().toImage()

    assert picture(LINE) == picture(f"\u200f{LINE}")
    assert picture(LINE) != picture(f"\u200e{LINE}")
