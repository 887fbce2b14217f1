"""The dashboard on the sample's labels."""

import csv

import pytest

from evalstudio.resources import resource
from tests.gui.dashboard.driving import click_cell, click_spot, column, scored
from tests.gui.driving import press
from tests.projects import building


@pytest.fixture
def window(open_window, tmp_path):
    with building(tmp_path / "p.evalstudio") as project:
        project.import_files(sorted(resource("sample", "labels").glob("*.csv")), task="labels", dataset="d")
    return open_window(tmp_path / "p.evalstudio")


def rows(name):
    with resource("sample", "labels", name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_cell_of_the_confusion_matrix_opens_its_items(window):
    board = scored(window.tab("dashboard"))
    assert board.blocks.blocks[0].text.startswith("word-list-and-syntax is ahead of word-list")
    press("B")
    click_spot(board, "gold: negative, answer: positive")
    pairs = zip(rows("gold.csv"), rows("word-list-and-syntax.csv"), strict=True)
    confused = [g["id"] for g, s in pairs if (g["sentiment"], s["prediction"]) == ("negative", "positive")]
    assert column(board, "Item") == confused
    click_cell(board, 0, "Kind", double=True)
    assert (window.session.item.key, window.session.overlay) == (confused[0], "word-list-and-syntax")
