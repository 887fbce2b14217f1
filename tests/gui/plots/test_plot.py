from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtGui import QHelpEvent, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip

from evalstudio.core.figures import (
    Bar,
    Dot,
    HeatMap,
    Histogram,
    IntervalMark,
    Intervals,
    ReferenceLine,
    Scatter,
    Tile,
)
from evalstudio.gui import theme
from evalstudio.gui.plots.plot import Plot
from tests.gui.driving import click, settle

TITLE = "<unk> & </s>"
FIGURES = [
    Intervals(
        TITLE,
        "x",
        [f"system {n}" for n in range(60)],
        [IntervalMark(n, n, n - 2, n + 2, n, target=n) for n in range(60)],
    ),
    Intervals(
        TITLE,
        "x",
        ["a"],
        [IntervalMark(0, 1, 0, 2, n, target=n) for n in range(3)],
        {"<s>": 0},
        ReferenceLine(1, "chance"),
    ),
    HeatMap(TITLE, "y", "x", ["a", "b"], ["c"], [Tile(0, 0, 1, "9", target=0), Tile(1, 0, None, target=1)]),
    Scatter(TITLE, "x", "y", [Dot(0, 5, target=0), Dot(3, 1, text="far", target=1)]),
    Histogram(TITLE, "x", "y", [Bar(-1, 0, 4, target=0), Bar(0, 1, 2, target=1)], line=ReferenceLine(0)),
]


@pytest.fixture
def show(qtbot):
    def show(figure):
        theme.apply()
        plot = Plot(figure)
        qtbot.addWidget(plot)
        plot.resize(700, plot.height())
        plot.show()
        settle()
        return plot

    return show


@pytest.mark.parametrize("figure", FIGURES)
def test_a_click_finds_its_mark_and_the_title_stays_text(show, figure, tmp_path):
    plot, clicked = show(figure), []
    plot.clicked.connect(clicked.append)
    for spot in plot.spots:
        click(plot, plot.place_of(spot))
    assert clicked == list(range(len(plot.spots)))
    plot.save(tmp_path / "plot.svg")
    texts = ElementTree.parse(tmp_path / "plot.svg").iter("{http://www.w3.org/2000/svg}text")
    assert TITLE in "".join(text.text for text in texts)


def test_a_tip_stays_while_the_pointer_rests(show, qtbot):
    plot = show(Scatter("t", "x", "y", [Dot(0, 5, tip="<s> is 5"), Dot(3, 1)]))
    place = plot.place_of(plot.spots[0])
    QTest.mouseMove(plot, place)
    QApplication.sendEvent(plot, QHelpEvent(QEvent.Type.ToolTip, place, plot.mapToGlobal(place)))
    qtbot.wait(450)  # Qt takes 300 ms to hide a tip.
    assert QToolTip.isVisible()
    assert "&lt;s&gt; is 5" in QToolTip.text()
    QToolTip.hideText()


@pytest.mark.parametrize("suffix", ["png", "svg"])
def test_a_saved_plot_has_its_marks_where_the_screen_does(show, tmp_path, suffix):
    plot = show(Scatter("t", "x", "y", [Dot(0, 5, 0), Dot(3, 1, 1)]))
    plot.save(path := tmp_path / f"plot.{suffix}")
    image = QImage(str(path)) if suffix == "png" else QImage(plot.size() * 3, QImage.Format.Format_RGB32)
    if suffix == "svg":
        with QPainter(image) as painter:
            QSvgRenderer(str(path)).render(painter)
    assert image.size() == plot.size() * 3
    colours = [image.pixelColor(plot.place_of(spot) * 3).name() for spot in plot.spots]
    assert colours == [theme.system_colour(index).name() for index in (0, 1)]


def test_a_saved_plot_leaves_out_the_tips_which_may_quote_texts(show, tmp_path):
    show(Scatter("t", "x", "y", [Dot(0, 5, tip="private")])).save(tmp_path / "plot.svg")
    assert "private" not in (tmp_path / "plot.svg").read_text(encoding="utf-8")
