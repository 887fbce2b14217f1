import csv

import pytest

from evalstudio.gui.alerts import Notice
from evalstudio.gui.models.word_results import WordResults
from evalstudio.gui.models.word_surprisal import WordSurprisalDialog
from evalstudio.project.running.word_tables import surprisal
from evalstudio.project.running.word_views import DIFFERENCE
from tests.gui.driving import click, dialog, open_dialogs, press, wait_until
from tests.runners.tiny import save_tiny

TIMES = "item,condition,word,rt\n1,a,We,310\n1,a,saw,350\n1,b,The,NA\n1,b,keys,420\n"


def test_reading_times_are_shaded_plotted_and_saved(open_window, small_project, tmp_path, pick):
    models = [save_tiny(tmp_path / name, seed=seed) for seed, name in enumerate(("one", "two"))]
    first, second = (list(surprisal(["We saw", "The keys"], model).surprisal) for model in models)
    (tmp_path / "times.csv").write_text(TIMES)
    open_window(small_project)
    press("F7")
    asking = dialog(WordSurprisalDialog)
    asking.texts.choose("\nfiles")
    asking.model.name.setCurrentText(models[0])
    asking.compare.setChecked(True)
    asking.second.name.setCurrentText(models[1])
    pick(tmp_path / "times.csv")
    click(asking.ok)
    assert "Where does a new text begin?" in wait_until(asking.question.text.text, 110)
    click(asking.question.buttons[0])
    (results,) = wait_until(lambda: open_dialogs(WordResults), 110)
    assert results.text.text == "We saw\nThe keys"

    before = results.text.grab().toImage()
    click(results.shown.buttons[DIFFERENCE])
    assert results.text.grab().toImage() != before
    assert [dot.y for dot in results.plot.figure.dots] == [310, 350, 420]
    assert [dot.x for dot in results.plot.figure.dots] == pytest.approx(
        [first[n] - second[n] for n in (0, 1, 3)], abs=1e-3
    )
    click(results.plot, results.plot.place_of(results.plot.spots[2]))
    assert f"“keys”  one: {first[3]:.2f} bits" in results.figures.text()

    pick(tmp_path / "words.csv")
    click(results.ok)
    rows = list(csv.DictReader((tmp_path / "words.csv").read_text("utf-8-sig").splitlines()))
    assert [row["rt"] for row in rows] == ["310", "350", "NA", "420"] * 2
    assert [float(row["surprisal"]) for row in rows] == pytest.approx(first + second, abs=1e-3)

    assert "words.csv" in results.findChild(Notice).text() and not results.verbatim.isVisible()
    click(results.shown.buttons["two"])
    assert [row[-2] for row in results.table.table.rows] == ["two"] * 4

    results.reject()
    press("F7")
    click(dialog(WordSurprisalDialog).last)
    assert dialog(WordResults).text.text == "We saw\nThe keys"


def test_dashes_are_saved_whole_and_for_r_every_word_is(open_window, small_project, tmp_path, pick):
    open_window(small_project)
    press("F7")
    asking = dialog(WordSurprisalDialog)
    asking.texts.choose("\ntyped")
    asking.typed.setPlainText("We saw - -ing")
    asking.model.name.setCurrentText(save_tiny(tmp_path / "one"))
    click(asking.ok)
    (results,) = wait_until(lambda: open_dialogs(WordResults), 110)
    for name, last in (("guarded.csv", "'-ing"), ("whole.csv", "-ing")):
        pick(tmp_path / name)
        click(results.ok)
        rows = csv.DictReader((tmp_path / name).read_text("utf-8-sig").splitlines())
        assert [row["word"] for row in rows] == ["We", "saw", "-", last]
        assert "such as -ing" in results.verbatim.text() and results.verbatim.isVisible()
        results.verbatim.setChecked(True)
