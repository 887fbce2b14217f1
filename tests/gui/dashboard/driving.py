"""Reading and clicking the dashboard as a person does."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from evalstudio.gui.plots.listing import ListingView
from evalstudio.gui.plots.plot import Plot
from tests.gui.driving import click, settle, wait_until


def scored(board):
    wait_until(lambda: not board.busy)
    return board


def on_screen(board):
    """The first table's rows, as the text that is painted in each column."""
    model = scored(board).blocks.of_kind(ListingView)[0].view.model()
    titles = [model.headerData(column, Qt.Orientation.Horizontal) for column in range(model.columnCount())]
    return [
        {title: model.index(row, column).data() for column, title in enumerate(titles)}
        for row in range(model.rowCount())
    ]


def column(board, title):
    return [row[title] for row in on_screen(board)]


def click_cell(board, row, title, double=False):
    table = scored(board).blocks.of_kind(ListingView)[0].view
    index = table.model().index(row, list(table.table.columns).index(title))
    table.scrollTo(index)
    click(table.viewport(), table.visualRect(index).center())
    if double:
        QTest.mouseDClick(table.viewport(), Qt.MouseButton.LeftButton, pos=table.visualRect(index).center())
        settle()


def click_spot(board, tip):
    plots = scored(board).blocks.of_kind(Plot)
    plot, spot = next((plot, spot) for plot in plots for spot in plot.spots if tip in spot.tip)
    click(plot, plot.place_of(spot))
