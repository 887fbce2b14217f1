"""Places where someone new to the window would otherwise be left without a next step."""

import re

import pytest
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QApplication, QWidget

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.spans import Span
from evalstudio.gui import alerts, jobs
from evalstudio.gui.dialogs.datasets import NewDatasetDialog
from evalstudio.gui.dialogs.exporting import ExportDialog
from evalstudio.gui.dialogs.importing import ImportDialog
from evalstudio.gui.dialogs.keys import KeysDialog
from evalstudio.gui.team.merging import MergeDialog
from evalstudio.gui.treebank.query import QueryDialog
from evalstudio.gui.window import sidebar
from evalstudio.gui.window.handout import HandoutBar
from evalstudio.project.project import Project
from evalstudio.project.teamwork.handing_out import hand_out
from evalstudio.store import copies
from evalstudio.store.items import Items
from evalstudio.store.store import Store
from tests.gui.driving import click, dialog, drop, open_dialogs, press, type_text, wait_until
from tests.treebank import write_treebank


def handed_out(project, path):
    with Store(project) as store:
        hand_out(store, "Ben", path, "news")
    return path


def test_opening_a_dataset_flashes_no_other_window(open_window, small_project):
    shown = []

    class Watcher(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Show and isinstance(watched, QWidget) and watched.isWindow():
                shown.append(type(watched).__name__)
            return False

    window, watcher = open_window(small_project), Watcher()
    QApplication.instance().installEventFilter(watcher)
    window.session.open_dataset("notes")
    QApplication.instance().removeEventFilter(watcher)
    assert shown == []


@pytest.mark.spawned_workers
def test_scores_under_way_never_reach_the_next_dataset(open_window, small_project):
    window = open_window(small_project)
    window.tab("dashboard")
    workers = window.session.findChildren(jobs.Worker)
    wait_until(lambda: any(worker.busy for worker in workers))
    window.session.open_dataset("notes")
    assert not any(worker.busy for worker in workers)


def test_a_handout_says_whose_it_is_and_to_send_it_back(open_window, small_project, tmp_path):
    assert not open_window(small_project).findChildren(HandoutBar)
    window = open_window(handed_out(small_project, tmp_path / "ben.evalstudio"))
    assert window.findChild(HandoutBar).owner.text() == "For Ben"
    press("Return", "Return", "Return")
    assert "send back ben.evalstudio" in window.notice.text()


def test_the_last_item_promises_scores_only_if_there_is_a_system(open_window, small_project):
    window = open_window(small_project)
    press("Return", "Return", "Return")
    assert "The Dashboard has the scores" in window.notice.text()
    press("Ctrl+D", "Return")
    assert "import a system's answers" in window.notice.text()
    footer = window.workspace.frame.footer
    assert window.notice.geometry().bottom() < footer.mapTo(window, footer.rect().topLeft()).y() - 44


def test_a_returned_handout_is_merged_and_another_project_opened(open_window, small_project, pick, tmp_path):
    returned = handed_out(small_project, tmp_path / "ben.evalstudio")
    window = open_window(small_project)
    drop(window, returned)
    dialog(MergeDialog).reject()
    press("Ctrl+I")
    dialog(ImportDialog).add([returned])
    dialog(MergeDialog).reject()
    assert window.session.project.path == small_project
    Project.create(tmp_path / "other.evalstudio").close()
    drop(window, tmp_path / "other.evalstudio")
    assert window.session.project.path.name == "other.evalstudio"


def test_a_merge_ends_in_the_dataset_that_the_work_arrived_in(open_window, small_project, tmp_path):
    returned = handed_out(small_project, tmp_path / "ben.evalstudio")
    with Project(returned) as project:
        project.put_answer("news", "Ben", project.store.items.ids("news")[0], Answer())
    window = open_window(small_project)
    press("Ctrl+D")
    drop(window, returned)
    merging = dialog(MergeDialog)
    wait_until(merging.ok.isEnabled)
    click(merging.ok)
    wait_until(lambda: not open_dialogs(MergeDialog))
    assert (window.session.dataset_name, window.workspace.current) == ("news", "team")


def test_a_dropped_treebank_offers_minimal_pairs(open_window, small_project, tmp_path):
    window = open_window(small_project)
    drop(window, write_treebank(tmp_path))
    click(dialog(ImportDialog).make_pairs)
    asking = dialog(QueryDialog)
    wait_until(lambda: asking.query_result)
    assert asking.file.text().startswith("animals.conllu: ")
    assert not open_dialogs(ImportDialog)


def test_a_large_dataset_is_searched_in_another_process(open_window, small_project, monkeypatch):
    monkeypatch.setattr(sidebar, "_SEARCHED_HERE", 2)
    window = open_window(small_project)
    monkeypatch.setattr(Items, "ids", None)
    press("Ctrl+F")
    type_text("oslo\n")
    wait_until(lambda: window.workspace.sidebar.tally.text() == "2 of 3 found")
    assert window.session.item.key == "two"


def test_a_copy_is_saved_by_another_process(open_window, small_project, pick, tmp_path, monkeypatch):
    window = open_window(small_project)
    monkeypatch.setattr(copies, "when_complete", None)
    press("Return")
    pick(tmp_path / "copy.evalstudio")
    press("Ctrl+Shift+S")
    wait_until(lambda: "Saved a copy" in window.notice.text())
    with Project(tmp_path / "copy.evalstudio") as copy:
        assert copy.store.answers.status_counts("news", "tester")[Status.DONE] == 1


def test_an_export_says_where_it_went(open_window, small_project, pick, tmp_path):
    open_window(small_project)
    press("Ctrl+E")
    pick(tmp_path / "scores.csv")
    click(dialog(ExportDialog).ok)
    assert dialog(alerts.ExportedDialog).hint.text() == f"It is in {tmp_path}"


def test_a_new_dataset_is_offered_a_name_that_is_free(open_window, small_project):
    window = open_window(small_project)
    for _ in range(2):
        press("Ctrl+Shift+N")
        asking = dialog(NewDatasetDialog)
        asking.task.choose("coref")
        asking.texts.choose("news")
        click(asking.ok)
    names = [each.name for each in window.session.project.datasets()]
    assert names[2:] == ["news, coreference", "news, coreference 2"]


def test_a_first_visit_points_to_the_guidelines_which_stay_text(open_window, small_project):
    window = open_window(small_project, user="")
    assert "Start with the guidelines" in window.notice.text()
    typed = "Try this:\n1. Mark <b>names</b>.\n- **Not** dates."
    window.workspace.guidelines.show_text(typed)
    assert window.workspace.guidelines.text.toPlainText() == typed


def test_the_list_of_keys_has_those_of_the_text(open_window, small_project):
    open_window(small_project)
    press("F1")
    (row,) = dialog(KeysDialog).tree.findItems("   Extend the selection", Qt.MatchFlag.MatchRecursive)
    assert row.text(1).startswith("Shift+Arrows")


def test_errors_are_exported_from_the_window(open_window, small_project, pick, tmp_path):
    open_window(small_project)
    press("Ctrl+E")
    pick(tmp_path / "errors.csv")
    exporting = dialog(ExportDialog)
    click(exporting.what.buttons["errors"])
    click(exporting.ok)
    wait_until(lambda: not open_dialogs(ExportDialog))
    _, mistake = (tmp_path / "errors.csv").read_text(encoding="utf-8").splitlines()
    assert "Ada met" in mistake


def test_leaving_adjudication_for_another_dataset_does_not_leave_the_gold_open(open_window, small_project):
    with Project(small_project) as project:
        for name in ("Ben", "Cy"):
            project.put_answer(
                "news", name, project.store.items.ids("news")[0], Answer(spans=(Span(0, 3, "person"),))
            )
    window = open_window(small_project)
    window.tab("adjudicate")
    press("Shift+A")
    wait_until(lambda: window.session.layer == "adjudicated", 20)
    press("Ctrl+D", "Ctrl+D")
    assert (window.session.dataset_name, window.session.layer) == ("news", "tester")


def test_every_menu_has_a_letter_of_its_own(open_window):
    titles = [menu.title() for menu in open_window().menus.menus.values()]
    assert len({re.search("&(.)", title)[1].upper() for title in titles}) == len(titles)


def test_escape_empties_the_search_and_then_returns_to_the_text(open_window, small_project):
    window = open_window(small_project)
    press("Ctrl+F", "O", "Esc")
    assert (window.workspace.sidebar.search.text(), window.pane.view.hasFocus()) == ("", False)
    press("Esc")
    assert window.pane.view.hasFocus()
