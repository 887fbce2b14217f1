"""From handing sentences out, through rating them by keys, to people's figures beside a model's."""

import csv

from evalstudio.core.figures import Scatter
from evalstudio.gui.acceptability.handing import StudyDialog
from evalstudio.gui.acceptability.importing import RatingTableDialog
from evalstudio.gui.acceptability.page import PeoplePage
from evalstudio.gui.conditions import annotates
from evalstudio.gui.team.merging import MergeDialog
from evalstudio.gui.window.handout import HandoutBar
from tests.gui.driving import click, dialog, open_dialogs, press, type_text, wait_until
from tests.project.test_acceptability import SURVEY, build_pairs


def test_raters_get_lists_and_their_keys_come_back_as_ratings(open_window, pick, tmp_path):
    lead = open_window(build_pairs(tmp_path / "study.evalstudio"))
    press("Alt+Shift+A")
    handing = dialog(StudyDialog)
    type_text("2")
    assert "2 lists, each with 4 items" in wait_until(handing.preview.text)
    pick(tmp_path / "out")
    press("Return")
    wait_until(lambda: not open_dialogs())
    page = lead.findChild(PeoplePage)
    assert wait_until(lambda: page.result).awaited == 2
    path = tmp_path / "out" / "study-Rater 1.evalstudio"
    rater = open_window(path)
    assert not rater.workspace.sidebar.items.isVisible() and not annotates(rater.session)
    for _ in range(4):
        press("2" if "sleeps" in rater.session.item.text else "6")
    assert rater.findChild(HandoutBar).advice.text().startswith("Your share is done")
    rater.close()
    pick(path)
    press("Ctrl+Shift+U")
    wait_until((merging := dialog(MergeDialog)).ok.isEnabled)
    click(merging.ok)
    wait_until(lambda: not open_dialogs())
    assert page.isVisible()
    trials = wait_until(lambda: page.result.trials)
    assert (
        sorted((one.condition, one.rating) for one in trials)
        == [("grammatical", 6)] * 2 + [("ungrammatical", 2)] * 2
    )


def test_imported_ratings_are_plotted_saved_and_lead_to_their_items(open_window, pick, tmp_path):
    window = open_window(build_pairs(tmp_path / "study.evalstudio"))
    (tmp_path / "survey.csv").write_text(SURVEY.replace("Participant", "Who"))
    (tmp_path / "words.txt").write_text("the 8\ndogs 4\nsleep 3\nof 1\n")
    pick(tmp_path / "survey.csv")
    press("Alt+Shift+I")
    importing = dialog(RatingTableDialog)
    click(wait_until(lambda: importing.question.buttons)[0])
    page = wait_until(lambda: window.findChild(PeoplePage))
    wait_until(lambda: page.result)
    pick(tmp_path / "words.txt")
    press("Alt+Shift+Q")
    wait_until(lambda: page.score.count() == 3)
    press("S", "S")
    (scatter,) = [block for block in page.blocks.blocks if isinstance(block, Scatter)]
    assert "SLOR" in scatter.x_axis
    assert len(scatter.dots) == 8
    pick(tmp_path / "scores.csv")
    press("E")
    rows = list(csv.DictReader((tmp_path / "scores.csv").read_text("utf-8-sig").splitlines()))
    assert (rows[1]["sentence"], float(rows[1]["tiny-lm_sum"])) == ("The dogs sleeps.", -14)
    press("S", "W", "Return")
    assert window.session.item.key == "pair-bees"
    assert not page.isVisible()
