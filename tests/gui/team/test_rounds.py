"""Rounds in the real window."""

import csv

import pytest
from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtWidgets import QApplication

from evalstudio import Project
from evalstudio.core.figures import Listing
from evalstudio.core.items import Item
from evalstudio.gui.team import handing
from evalstudio.gui.team.handing import HandOutDialog
from evalstudio.gui.team.merging import MergeDialog
from evalstudio.gui.team.rounds import RoundsDialog
from tests.gui.driving import click, dialog, open_dialogs, press, type_text, wait_until
from tests.team import annotate, news


@pytest.fixture
def window(open_window, tmp_path):
    with news(tmp_path / "study.evalstudio", []) as project:
        metas = [{"document": f"d{n // 2}", "domain": "law" if n < 20 else "sport"} for n in range(40)]
        project.add_items("news", [Item(f"Mira met Lena in {meta['domain']}", meta=meta) for meta in metas])
    return open_window(project.path)


def keys(path):
    with Project(path) as copy:
        return [item.key for item in copy.items("news")]


def hand_out():
    press("Ctrl+Shift+H")
    return dialog(HandOutDialog)


def write(handing, pick, folder):
    pick(folder)
    click(handing.ok)
    wait_until(lambda: not open_dialogs())
    return sorted(folder.iterdir())


def rows(team, title):
    return next(b.table.rows for b in team.blocks.blocks if isinstance(b, Listing) and title in b.title)


def test_two_rounds_of_two_annotators_deal_no_text_twice(window, pick, tmp_path):
    dealt = []
    for number, label in ((1, "LOC"), (2, "PER")):
        handing = hand_out()
        if number == 1:
            type_text("ana, ben")
            handing.amount.choose("next")
            handing.count.setValue(20)
            handing.overlap.setValue(20)
            handing.suggestions.click()
        assert handing.shares.table.rows == [("ana", 12, 60, 4), ("ben", 12, 60, 4)]
        ana, ben = write(handing, pick, tmp_path / str(number))
        with Project(ben) as copy:
            assert copy.dataset("news").settings["suggestions"] == "no"
        dealt.append({*keys(ana), *keys(ben)})
        annotate(ana, "ana", dict.fromkeys(keys(ana), ("Mira/PER", "Lena/PER")))
        annotate(ben, "ben", dict.fromkeys(keys(ben), ("Mira/PER", f"Lena/{label}")))
        pick(ana, ben)
        press("Ctrl+Shift+U")
        wait_until(dialog(MergeDialog).ok.isEnabled)
        press("Return")
        wait_until(lambda: not open_dialogs())
    assert (len(dealt[0] | dealt[1]), dealt[0] & dealt[1]) == (40, set())

    team = window.workspace.page("team")
    wait_until(lambda: len(team.by_round) == 2)
    assert [row[:5] for row in rows(team, "Who has")] == [
        [number, name, 12, 4, 12] for number in (1, 2) for name in ("ana", "ben")
    ]
    assert [(row[0], float(row[2])) for row in rows(team, "round by round")] == [(1, 50), (2, 100)]
    team.conflicts.setText("12 conflicts")
    for control in (team.pair, team.conflicts, team.progress):
        control.show()
    QApplication.processEvents()
    assert window.minimumSizeHint().width() <= 1366
    team.round.choose("2")
    assert not team.disputed.table.rows
    pick(tmp_path / "agreement.csv")
    press("Alt+Shift+E")
    saved = csv.DictReader((tmp_path / "agreement.csv").read_text("utf-8-sig").splitlines())
    f1 = {
        row["round"]: float(row["value"]) for row in saved if (row["metric"], row["slice"]) == ("f1", "all")
    }
    assert f1 == {"all": 0.75, "1": 0.5, "2": 1}


def test_the_selected_and_the_filtered_items_are_handed_out(window, pick, tmp_path, monkeypatch):
    sidebar, listing = window.workspace.sidebar, window.session.listing
    for place in (22, 25):
        sidebar.items.selectionModel().select(listing.index(place), QItemSelectionModel.SelectionFlag.Select)
    selected = hand_out()
    type_text("ana")
    assert sorted(keys(*write(selected, pick, tmp_path / "1"))) == ["1", "23", "26"]

    sidebar.items.clearSelection()
    sidebar.search.setText("sport")
    wait_until(lambda: listing.filtered)
    monkeypatch.setattr(handing, "_PREVIEWED_HERE", 0)
    filtered = hand_out()
    type_text("ben")
    wait_until(lambda: filtered.shares.table.rows == [("ben", 18, 90, 0)])
    assert set(keys(*write(filtered, pick, tmp_path / "2"))) == set(map(str, range(21, 41))) - {"23", "26"}


def test_a_lost_file_is_written_again_and_a_round_withdrawn(window, pick, tmp_path):
    project = window.session.project
    _, ben = project.hand_out_shares(["ana", "ben"], tmp_path / "out", overlap=0.2)
    press("Alt+Shift+H")
    rounds = dialog(RoundsDialog)
    assert [row[0] for row in rounds.items.table.rows] == keys(ben.path)
    pick(tmp_path / "again.evalstudio")
    click(rounds.again)
    wait_until(lambda: rounds.outcome.text().startswith("Wrote"))
    assert keys(tmp_path / "again.evalstudio") == keys(ben.path)
    click(rounds.withdraw_share)
    assert "16" in rounds.outcome.text()
    click(rounds.withdraw_round)
    assert len(project.store.shares.unassigned("news")) == 40
    press("Escape")
    press("Ctrl+Z")
    assert [share.annotator for share in project.rounds("news")[0].given] == ["ana"]


def test_after_sorting_the_share_on_show_is_the_one_withdrawn(window, tmp_path):
    window.session.project.hand_out_shares(["ana", "ben"], tmp_path / "out", overlap=0.2)
    press("Alt+Shift+H")
    rounds = dialog(RoundsDialog)
    rounds.shares.horizontalHeader().setSortIndicator(1, Qt.SortOrder.DescendingOrder)
    assert "ben" in rounds.title.text()
    click(rounds.withdraw_share)
    assert [share.annotator for share in window.session.project.rounds("news")[0].given] == ["ana"]
