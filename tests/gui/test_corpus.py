import csv

import pytest

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.chain_edits import entities
from evalstudio.annotations.chains import Chain
from evalstudio.annotations.field_values import FieldValue
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Dataset, Field, Label, Layer, Role, Subject
from evalstudio.core.items import Item
from evalstudio.gui.corpus import editing
from evalstudio.gui.corpus.page import CorpusPage
from evalstudio.gui.plots.plot import Plot
from tests.gui.driving import click, click_row, find_button, press, type_text, wait_until
from tests.projects import building

TEXTS = ["We left York by train.", "York is old.", "A night in York.", "Flights to New York.", "a" * 40 + "!"]
SPANS = [Span(8, 12, "LOC"), Span(0, 4, "ORG"), None, Span(11, 19, "LOC"), None]


@pytest.fixture
def window(tmp_path, open_window):
    with building(tmp_path / "p.evalstudio") as project:
        project.add_dataset(Dataset("d", "ner"))
        for name in ("LOC", "ORG"):
            project.put_label("d", Label(name))
        items = [Item(text, meta={"genre": "news" if n < 2 else "blog"}) for n, text in enumerate(TEXTS)]
        for item, span in zip(project.add_items("d", items), SPANS, strict=True):
            project.put_answer("d", "tester", item.id, Answer(spans=(span,) if span else ()))
    return open_window(tmp_path / "p.evalstudio")


def settled(window):
    page = window.findChild(CorpusPage)
    wait_until(lambda: not page.busy)
    return page


def search(window, words):
    press("Ctrl+Shift+F")
    type_text(words)
    return settled(window)


def labels(window, layer="tester"):
    answers = window.session.project.corpus("d").layer(layer).answers
    return [[span.label for span in answer.spans] for answer in answers[:4]]


@pytest.mark.parametrize("edited_here", [200, 0])
def test_an_inconsistency_is_found_and_mended_in_one_step(window, monkeypatch, edited_here):
    monkeypatch.setattr(editing, "_EDITED_HERE", edited_here)
    summary = search(window, "york").concordance.summary
    assert summary.text() == "4 hits in 4 documents: LOC 1, ORG 1, not marked 1, (LOC) 1"
    press("Return", "Ctrl+A", "1")
    wait_until(lambda: summary.text() == "4 hits in 4 documents: LOC 3, (LOC) 1")
    assert labels(window) == [["LOC"]] * 4
    wait_until(lambda: "Labelled 2 hits as LOC" in window.notice.text())
    assert "1 (another span overlaps)" in window.notice.text()
    press("Ctrl+Z")
    assert labels(window) == [["LOC"], ["ORG"], [], ["LOC"]]
    wait_until(lambda: "ORG 1" in summary.text())


def test_hits_sort_by_the_word_before_export_and_open_in_place(window, pick, tmp_path):
    table = search(window, "york").concordance.table
    table.horizontalHeader().setSortIndicator(1, table.horizontalHeader().sortIndicatorOrder())
    assert [table.hits[row].before for row in table.shown_rows] == [
        "",
        "A night in ",
        "We left ",
        "Flights to New ",
    ]
    pick(path := tmp_path / "hits.csv")
    press("Alt+S")
    wait_until(lambda: "Wrote 4 hits" in window.notice.text())
    rows = csv.DictReader(path.read_text("utf-8-sig").splitlines())
    assert [(row["start"], row["label"]) for row in rows] == [
        ("8", "LOC"),
        ("0", "ORG"),
        ("11", ""),
        ("15", "(LOC)"),
    ]
    click_row(table, 1)
    press("Return")
    assert (window.session.item.text, tuple(window.pane.view.pieces)) == (TEXTS[2], ((11, 15),))
    press("Ctrl+Shift+F")
    assert settled(window).concordance.pattern.text() == "York"


def test_the_dashboard_leads_to_statistics_and_a_count_to_its_hits(window):
    press("Ctrl+2")
    wait_until(lambda: window.workspace.page("dashboard").empty.title.text() == "Nothing to score yet")
    click(find_button(window, "See the statistics"))
    page = settled(window)
    plot = page.statistics.blocks.of_kind(Plot)[0]
    assert [(bar.name, bar.value) for bar in plot.figure.bars] == [("LOC", 2), ("ORG", 1)]
    wait_until(page.filters.by.isVisible)
    page.filters.by.choose("=genre")
    plot = settled(window).statistics.blocks.of_kind(Plot)[0]
    (spot,) = [each for each in plot.spots if each.tip.startswith("LOC, blog: 1 span")]
    click(plot, plot.place_of(spot))
    assert [hit.text for hit in settled(window).concordance.table.hits] == ["New York"]
    press("Del")
    assert labels(window) == [["LOC"], ["ORG"], [], []]


def test_the_way_of_matching_says_whether_parts_of_words_count(window):
    view = search(window, "or").concordance
    assert (view.matching.currentText(), len(view.table.hits)) == ("Inside words too", 4)
    press("Alt+W")
    settled(window)
    assert (view.matching.currentText(), len(view.table.hits)) == ("Whole words", 0)


def test_a_runaway_pattern_is_stopped_and_a_broken_one_explained(window):
    page = search(window, "")
    press("Alt+W", "Alt+W")
    type_text("(a|aa")
    assert "not a regular expression" in settled(window).concordance.empty.hint.text()
    type_text("|aaa)+\\1$")
    wait_until(page.working.isVisible)
    click(page.working.progress.stop)
    assert page.concordance.empty.title.text() == "The search was stopped"
    assert len(search(window, "Y.rk").concordance.table.hits) == 4


@pytest.mark.parametrize(
    ("role", "reason"), [(Role.ANNOTATOR, "work of other"), (Role.SYSTEM, "system's output")]
)
def test_the_layers_of_others_are_searched_but_not_changed(window, role, reason):
    project = window.session.project
    project.add_layer("d", Layer("other", role))
    project.put_answer("d", "other", window.session.item.id, Answer(spans=(Span(8, 12, "ORG"),)))
    search(window, "york").filters.layer.choose("=other")
    assert "ORG 1" in settled(window).concordance.summary.text()
    press("Return", "Ctrl+A", "1")
    assert reason in window.notice.text()
    assert labels(window, "other") == [["ORG"], [], [], []]


def test_mentions_are_linked_and_items_answered(tmp_path, open_window):
    with building(tmp_path / "p.evalstudio") as project:
        project.add_dataset(Dataset("c", "coref"))
        (story,) = project.add_items("c", [Item("Ada came. Ada sat. Ada left.")])
        project.put_answer(
            "c", "tester", story.id, Answer(spans=(Span(10, 13, chain=1),), chains=(Chain(1),))
        )
        project.add_dataset(Dataset("l", "labels"))
        project.put_field("l", Field("mood", ("good", "bad"), subject=Subject.ITEM))
        reviews = project.add_items("l", map(Item, ["Awful food.", "Fine.", "An awful day."]))
        project.put_answer("l", "tester", reviews[0].id, Answer(field_values=(FieldValue("mood", "good"),)))
    window = open_window(tmp_path / "p.evalstudio")
    project = window.session.project
    search(window, "Ada")
    press("Return", "Ctrl+A", "=")
    assert [len(each.mentions) for each in entities(project.answer("c", "tester", story.id))] == [3]
    window.session.open_dataset("l")
    search(window, "awful")
    press("Return", "Ctrl+A", "/")
    type_text("bad\n")
    answers = project.corpus("l").layer("tester").answers
    assert [[each.value for each in answer.field_values] for answer in answers] == [["bad"], [], ["bad"]]
