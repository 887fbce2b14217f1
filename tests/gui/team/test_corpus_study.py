"""From Word transcripts, through two rounds of two annotators, to train, dev and test files."""

import json

from evalstudio.core.figures import Listing
from evalstudio.gui.alerts import ExportedDialog
from evalstudio.gui.corpus.page import CorpusPage
from evalstudio.gui.dialogs.exporting import ExportDialog
from evalstudio.gui.dialogs.importing import ImportDialog
from evalstudio.gui.preferences import remember
from evalstudio.gui.team.handing import HandOutDialog
from evalstudio.gui.team.merging import MergeDialog
from tests.formats.documents import word_file
from tests.gui.driving import click, dialog, drop, open_dialogs, press, strike, type_text, wait_until

NAMES = ["Łucja", "Józef", "Michał", "Paweł"]


def import_transcripts(window, folder):
    """Six interviews of four turns. Each turn starts with a name, and ends with its interview's number."""
    folder.mkdir()
    for number in range(6):
        turns = (f"{who}: {name} zna {number}." for who, name in zip(["Ola", "Jan"] * 2, NAMES, strict=True))
        paragraphs = "".join(f"<p><r><t>{turn}</t></r></p>" for turn in turns)
        (folder / f"talk{number}.docx").write_bytes(word_file(paragraphs))
    drop(window, folder)
    type_text("Mira\n")
    importing = dialog(ImportDialog)
    click(importing.reading.split.buttons["sentences"])
    wait_until(lambda: importing.preview)
    click(importing.ok)
    wait_until(lambda: window.pane and window.session.item and not open_dialogs())
    for label in ("PER", "LOC"):
        press("Ctrl+Shift+A")
        type_text(f"{label}\n")


def hand_out(pick, folder, first):
    press("Ctrl+Shift+H")
    handing = dialog(HandOutDialog)
    if first:
        type_text("ana, ben")
        handing.amount.choose("next")
        handing.count.setValue(12)
    handing.overlap.setValue(33)
    pick(folder)
    click(handing.ok)
    wait_until(lambda: not open_dialogs())
    return sorted(folder.iterdir())


def annotate(window, path, mistakes="", leaves_last=False):
    """Labels each first word. Returns the ids of the items that were finished."""
    assert window.open_project(path)
    finished = []
    for _ in range(8 - leaves_last):
        item = window.session.item
        press("Home", "2" if item.text.split()[0] == mistakes else "1")
        strike("Return", after=2000)
        finished.append(item.key)
    return finished


def test_two_rounds_of_two_annotators_become_train_dev_and_test_files(open_window, tmp_path, pick):
    remember("folder", str(tmp_path))
    window = open_window(user="")
    window.resize(1366, 740)
    import_transcripts(window, tmp_path / "Talks")
    study, finished = window.session.project.path, []
    for first in (True, False):
        ana, ben = hand_out(pick, tmp_path / f"round {first}", first)
        finished.append({*annotate(window, ana), *annotate(window, ben, "Józef" * first, not first)})
        assert window.open_project(study)
        pick(ana, ben)
        press("Ctrl+Shift+U")
        wait_until(dialog(MergeDialog).ok.isEnabled)
        press("Return")
        wait_until(lambda: not open_dialogs())
    assert ([len(each) for each in finished], finished[0] & finished[1]) == ([12, 11], set())
    team = window.workspace.page("team")
    wait_until(lambda: len(team.by_round) == 2)
    (by_round,) = (b for b in team.blocks.blocks if isinstance(b, Listing) and "by round" in b.title)
    assert [float(row[2]) for row in by_round.table.rows] == [75, 100]

    # Both people did 4 items of each round, and differ on one. The other 15 were one person's.
    press("Ctrl+4", "Shift+A")
    wait_until(window.workspace.page("adjudicate").commands["single"].isEnabled)
    assert window.session.listing.counts["done"] == 7
    press("Shift+O")
    wait_until(lambda: window.session.listing.counts["done"] == 22 and "Józef" in window.session.item.text)
    tabs = window.workspace.tab_bar
    assert (tabs.count(), window.workspace.right.isVisible()) == (6, True)
    assert tabs.sizeHint().width() <= tabs.width()
    strike("1", after=2000)
    wait_until(lambda: window.session.listing.counts["done"] == 23)

    press("Ctrl+6")
    page = window.findChild(CorpusPage)
    type_text("Józef")
    assert page.concordance.pattern.text() == "Józef"
    wait_until(lambda: page.query and page.query.pattern == "Józef" and not page.busy)
    summary = page.concordance.summary
    assert summary.text() == "6 hits in 6 items of 6 documents: PER 4, LOC 2"
    press("Return", "Ctrl+A", "1")
    wait_until(lambda: summary.text().endswith(": PER 6"))
    press("F4")
    totals = wait_until(lambda: page.statistics.blocks.blocks)[0].table
    assert dict(zip(totals.columns[1:6], totals.rows[0][1:6], strict=True)) == {
        **{"Documents": 6, "Items": 24, "Tokens": 96, "Words": 72, "Spans": 23}
    }

    press("Ctrl+E")
    exporting = dialog(ExportDialog)
    click(exporting.what.buttons["layer"])
    exporting.format.set_value("jsonl")
    exporting.split.click()
    pick(tmp_path / "c.jsonl")
    click(exporting.ok)
    dialog(ExportedDialog)
    files = (tmp_path / f"c-{name}.jsonl" for name in ("train", "dev", "test"))
    splits = [[json.loads(line) for line in file.read_text("utf-8").splitlines()] for file in files]
    assert [len({record["text"][-2] for record in split}) for split in splits] == [4, 1, 1]
    records = [record for split in splits for record in split]
    assert sorted(record["id"] for record in records) == sorted(finished[0] | finished[1])
    for record in records:
        name = NAMES[int(record["id"][-1]) - 1]
        assert [(record["text"][: span["end"]], span["label"]) for span in record["spans"]] == [(name, "PER")]
