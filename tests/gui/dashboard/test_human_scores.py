"""Human scores take the same road as automatic ones: one process, and the same filter, slices and clicks."""

from dataclasses import replace

import pytest

import evalstudio
from evalstudio.annotations.judgments import Outcome
from evalstudio.core.figures import Listing
from evalstudio.gui.jobs import Worker
from evalstudio.gui.judging.stopping import StoppingDialog
from evalstudio.gui.plots.listing import ListingView
from evalstudio.project.judgments.session import JudgingSession
from evalstudio.store.store import Store
from tests.gui.dashboard.driving import click_cell, column, on_screen, scored
from tests.gui.driving import click, dialog, open_dialogs, press, wait_until
from tests.judged import build, quality
from tests.project.judgments.test_stopping import judge, wins


@pytest.fixture
def window(open_window, tmp_path):
    """The judge scores alpha 90, beta 60 and gamma 30 on four news items, and half that on two of chat."""
    path = build(tmp_path / "de.evalstudio", segments=6, protocol="score")
    with evalstudio.open(path) as project:
        for index, item in enumerate(project.items("de")):
            project.replace_item(item.id, replace(item, meta={"domain": "news" if index < 4 else "chat"}))
        judging = JudgingSession(project.store, "de", "tester")
        while judging.current:
            (text,) = judging.current.texts
            judging.rate(quality(text) * (15 if " 4 " in text or " 5 " in text else 30))
    return open_window(path)


def test_a_slice_of_human_scores_leads_to_its_judgments_and_back(window):
    page = scored(window.tab("human"))
    title = page.toolbar.metric_choice.currentText()
    assert column(page, title) == ["75.00", "50.00", "25.00"]
    press("S")
    assert [(row["By domain"], row["System"], row[title]) for row in on_screen(page)][2:4] == [
        ("chat", "gamma", "15.00"),
        ("news", "alpha", "90.00"),
    ]
    click_cell(page, 2, title)
    assert column(page, "Item") == ["5", "6"]
    assert page.blocks.blocks[0].title == "Judgments: gamma, domain=chat"
    press("Backspace")
    assert isinstance(scored(page).blocks.blocks[-1], Listing)
    assert page.content.query.view == "slices"


def test_metadata_with_many_values_slices_human_scores_too(open_window, tmp_path):
    path = build(tmp_path / "de.evalstudio", segments=80, protocol="score")
    with evalstudio.open(path) as project, project.step("Name and judge"):
        for item in project.items("de"):
            project.replace_item(item.id, replace(item, meta={"speaker": item.key}))
        judging = JudgingSession(project.store, "de", "tester")
        while judging.current:
            judging.rate(quality(judging.current.texts[0]) * 30)
    page = scored(open_window(path).tab("human"))
    press("S")
    assert len(set(column(page, "By speaker"))) == 70
    assert "the 70 largest of 80" in page.blocks.blocks[0].text


def test_both_pages_share_a_process_and_a_filter(window):
    board = scored(window.tab("dashboard"))
    workers = window.findChildren(Worker) + window.session.findChildren(Worker)
    board.controls.values.toggle("chat")
    page = scored(window.tab("human"))
    assert window.findChildren(Worker) + window.session.findChildren(Worker) == workers
    assert column(page, page.toolbar.metric_choice.currentText()) == ["45.00", "30.00", "15.00"]
    assert page.blocks.blocks[1].text == "Scored 6 judgments by 1 judge on 2 segments where domain=chat."
    press("X")
    assert scored(window.tab("dashboard")).blocks.blocks[1].text == "Scored all 6 segments against ref."


def test_judging_under_way_shows_its_pairs_until_it_is_said_to_have_ended(open_window, tmp_path, monkeypatch):
    path = judge(build(tmp_path / "de.evalstudio", 40, ["alpha", "beta"]), wins(39, outcome=Outcome.TIE))
    page = scored(open_window(path).tab("human"))
    monkeypatch.delattr(Store, "corpus")  # The window's own thread must not read it all.

    def tables():
        return {
            block.title: block.table for block in scored(page).blocks.blocks if isinstance(block, Listing)
        }

    assert "95% interval" not in tables()["Systems by metrics"].columns
    assert tables()["Pairs"].rows[0][2].startswith("About ")
    press("W")
    wait_until((stopping := dialog(StoppingDialog)).ok.isEnabled)
    stopping.margins["preference"].setValue(40)
    click(stopping.ok)
    wait_until(lambda: not open_dialogs())
    assert tables()["Pairs"].rows[0][2] == "Too close to matter"
    press("W")
    wait_until((stopping := dialog(StoppingDialog)).ok.isEnabled)
    stopping.analysis.choose("fixed")
    click(stopping.ok)
    wait_until(lambda: not open_dialogs())
    assert "Pairs" not in tables() and "95% interval" in tables()["Systems by metrics"].columns


def test_correlations_copy_as_numbers_and_their_plot_saves_from_the_top(window, pick, tmp_path):
    page = scored(window.tab("human"))
    press("M")
    table = scored(page).blocks.of_kind(ListingView)[0].view.shown_table()
    # The judge and chrF both put alpha before beta before gamma.
    chrf = next(dict(zip(table.columns, row, strict=True)) for row in table.rows if row[0] == "chrF")
    assert (chrf["Kendall"], chrf["Pairwise accuracy"]) == pytest.approx((1, 1))
    pick(tmp_path / "systems.pdf")
    press("P")
    assert (tmp_path / "systems.pdf").read_bytes().startswith(b"%PDF")
