"""In the real window, from a campaign's plan to its ranking, with a judge who answers at random."""

import csv
import random
from itertools import cycle

from evalstudio.gui.judging.judges import JudgesDialog
from evalstudio.gui.judging.tutorial import FeedbackDialog
from evalstudio.gui.plots.listing import ListingView
from evalstudio.gui.team.merging import MergeDialog
from evalstudio.gui.window.handout import HandoutBar
from evalstudio.project.judgments.ranking import rank
from evalstudio.project.judgments.tutorial import Feedback, examples
from tests.gui.dashboard.driving import column, scored
from tests.gui.driving import click, dialog, find_button, open_dialogs, press, type_text, wait_until
from tests.gui.judging.test_judging_pane import shown, words_on_screen
from tests.judged import build, merit, values


def attentively(window):
    left, right = map(merit, shown(window))
    return "Left" if left > right else "Right"


def guessing(chance):
    """Tosses a coin. Which pages are checks varies from run to run, so on those luck is made to even out."""
    lucky = cycle(chance.sample([True, False] * 3, 6))

    def choose(window):
        if 0 in map(merit, shown(window)):
            return "Left" if (attentively(window) == "Left") == next(lucky) else "Right"
        return chance.choice(["Left", "Right"])

    return choose


def judge(window, choose):
    """Returns what the tutorial said."""
    said = []
    for number in (1, 2, 3):
        assert f"Tutorial, {number} of 3" in words_on_screen(window)
        press(choose(window))
        said.append(dialog(FeedbackDialog).windowTitle())
        press("Return")
    total = window.pane.judging.total
    for done in range(total):
        words = window.pane.panel.count.text() if done % 7 else words_on_screen(window)
        assert "Afterwards" in window.findChild(HandoutBar).advice.text()
        assert f"{done} of {total}" in words and "Tutorial," not in words and "check" not in words.lower()
        press(choose(window))
    assert "That was the last one" in words_on_screen(window)
    assert window.findChild(HandoutBar).advice.text().startswith("Your share is done. Now send back")
    return said


def test_a_random_judge_is_caught_and_left_out(open_window, pick, tmp_path):
    path, chance = build(tmp_path / "p.evalstudio", 20 + 3), random.Random(1)
    window = open_window(path)
    press("Alt+Shift+C")
    page = window.workspace.page("campaign")
    type_text("Ann, Bo, Cy")
    page.plan.form.overlap.setValue(100)
    page.plan.form.checks.setValue(30)
    wait_until(lambda: page.plan.forecast)
    wait_until(lambda: page.plan.forecast and page.plan.forecast.judgments == 3 * (60 + 40))
    pick(tmp_path / "out")
    click(find_button(page, "Write the hand-outs…"))
    wait_until(lambda: page.started and not page.job.isVisible())
    window.close()

    files = sorted((tmp_path / "out").glob("*.evalstudio"))
    for file, choose in zip(files, [attentively, attentively, guessing(chance)], strict=True):
        window = open_window(file)
        said = judge(window, choose)
        assert choose is not attentively or said == ["Correct"] * 3
        window.close()

    window = open_window(path)
    window.resize(1366, 768)
    pick(*files)
    press("Ctrl+Shift+U")
    wait_until((merging := dialog(MergeDialog)).ok.isEnabled)
    click(merging.ok)
    # The judgments arrive a moment before the dialog closes, and it then turns to the campaign's tab.
    wait_until(lambda: not open_dialogs(MergeDialog))
    wait_until(lambda: "180 of 180 judgments" in words_on_screen(window))
    window.session.show_tab("human")
    page = scored(window.tab("human"))
    assert "Cy (failed" in words_on_screen(window)
    press("U")
    assert column(scored(page), "Checks")[:2] == ["100%", "100%"]
    assert column(page, "Assessment")[2] == "Doubtful"
    view = page.blocks.of_kind(ListingView)[0].view
    assert not view.horizontalScrollBar().maximum()
    assert set((listing := page.blocks.blocks[-1]).tips) == set(listing.table.columns)
    press("L")
    (choosing := dialog(JudgesDialog)).judges.toggle("Cy")
    click(choosing.ok)
    assert column(scored(page), "Assessment")[2] == "Left out"
    pick(tmp_path / "judges.csv")
    press("Ctrl+Shift+X")
    with (tmp_path / "judges.csv").open(encoding="utf-8-sig") as lines:
        assert [row["counted"] for row in csv.DictReader(lines)] == ["yes", "yes", "no"]
    press("R")
    assert column(scored(page), "System") == ["alpha", "beta", "gamma"]
    results = rank(window.session.store)
    assert values(results, "win_rate") == {"alpha": 1, "beta": 0.5, "gamma": 0}
    assert "|without:Cy|analysis:fixed|" in results.rows[0].signature
    press("Ctrl+Z")
    assert "without" not in rank(window.session.store).rows[0].signature


def test_the_lead_marks_a_judgment_as_the_tutorial(open_window, tmp_path):
    window = open_window(build(tmp_path / "p.evalstudio", 4))
    press("Left", ",")
    pair = shown(window)
    press("Shift+T")
    assert (len(examples(window.session.store, "de")), shown(window)) == (1, pair)
    assert [row.n for row in rank(window.session.store).rows if row.metric == "win_rate"] == [1, 1]
    press("Shift+T")
    assert examples(window.session.store, "de") == {}


def test_the_tutorials_feedback_covers_no_more_than_its_words_need(open_window):
    feedback = Feedback(right=False, explanation="We damaged this output. " * 12)
    shown = FeedbackDialog(open_window(), feedback, False, list)
    shown.open()
    assert dialog(FeedbackDialog).height() == shown.heightForWidth(shown.width())
