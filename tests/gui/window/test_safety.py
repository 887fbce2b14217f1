"""Nothing is lost, and nothing is shown as saved that is not."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest
from PySide6.QtCore import QTimer

from evalstudio.annotations.answers import NO_ANSWER, Answer, Status
from evalstudio.annotations.spans import Span
from evalstudio.core.items import Item
from evalstudio.gui import alerts, app
from evalstudio.gui.dialogs.projects import RestoreDialog
from evalstudio.gui.window import main, safety
from evalstudio.project.project import Project
from tests.gui.driving import click, dialog, open_dialogs, press, settle, type_text, wait_until
from tests.judged import build


@pytest.fixture
def window(open_window, small_project, monkeypatch):
    monkeypatch.setattr(main, "_TIMEOUT", 0.05)
    return open_window(small_project)


def test_a_lock_shows_a_banner_until_saving_works_again(window, small_project):
    with closing(sqlite3.connect(small_project, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        press("Return")
        assert window.banner.isVisible()
        assert "locked" in window.banner.text.text()
        assert (window.session.item.key, window.session.answer) == ("one", NO_ANSWER)
    press("Return")
    assert not window.banner.isVisible()
    assert window.session.item.key == "two"


@pytest.mark.parametrize("holding", ["BEGIN IMMEDIATE", "BEGIN; SELECT * FROM items"])
def test_a_lasting_lock_is_announced_before_any_edit(window, small_project, holding):
    with closing(sqlite3.connect(small_project, isolation_level=None)) as other:
        for statement in holding.split("; "):
            other.execute(statement)
        window.monitor.check()
        assert not window.banner.isVisible()
        for _ in range(2):
            window.monitor.check()
        assert "locked" in window.banner.text.text()
        assert not window.banner.dismiss.isVisible()
    window.monitor.check()
    assert not window.banner.isVisible()


def test_a_disk_that_fills_is_announced_before_any_edit(window, monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=4096)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    window.monitor.check()
    assert "disk is full" in window.banner.text.text()


def test_work_in_the_background_does_not_hide_that_an_edit_failed(window, small_project):
    with closing(sqlite3.connect(small_project, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        press("Return")
    window.session.project.add_items("news", [Item("Added meanwhile.")])
    window.monitor.check()
    assert "was not made" in window.banner.text.text()
    click(window.banner.dismiss)
    assert not window.banner.isVisible()


@pytest.mark.parametrize("cause", ["disk is full", "read-only"])
def test_an_edit_that_failed_does_not_hide_new_trouble(window, small_project, monkeypatch, cause):
    with closing(sqlite3.connect(small_project, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        press("Return")
    if cause == "read-only":
        monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    else:
        usage = shutil.disk_usage(".")._replace(free=4096)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    window.monitor.check()
    said = window.banner.text.text()
    assert "was not made" in said
    assert cause in said
    assert "locked" not in said


def test_a_large_project_is_backed_up_in_another_process_as_it_closes(window, small_project, monkeypatch):
    monkeypatch.setattr(safety, "_QUICK_BACKUP", 0)
    monkeypatch.setattr(Project, "back_up", lambda *_: pytest.fail("the window made the backup"))
    window.commands["close"].trigger()
    with Project(small_project) as project:
        wait_until(project.backups)


def test_a_move_that_cannot_read_stays_where_it_was(window, small_project):
    session = window.session
    with closing(sqlite3.connect(small_project, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        window.monitor.check()
        with session.guard():
            session.set_layer("gold")
        assert "locked" in dialog(alerts.Message).text.text()
    assert (session.layer, session.answer) == ("tester", NO_ANSWER)


def test_a_full_disk_shows_a_banner(window):
    session = window.session
    session.project.store.file.sql.execute("PRAGMA max_page_count = 1")
    assert not session.edit(Answer(note="long " * 100_000), "Write a note")
    assert "disk is full" in window.banner.text.text()
    assert session.answer == NO_ANSWER


def test_a_read_only_file_is_announced_before_any_edit(window, monkeypatch):
    # Permissions do not bind root, as which the tests may run.
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    wait_until(window.banner.isVisible, 10)
    assert "read-only" in window.banner.text.text()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not remove an open file")
def test_work_on_a_removed_file_goes_on_in_a_copy(window, small_project, pick, tmp_path):
    press("Return")
    small_project.unlink()
    wait_until(window.banner.isVisible, 10)
    press("Return")
    assert window.session.item.key == "two"
    pick(tmp_path / "rescued.evalstudio")
    click(window.banner.copy)
    assert not window.banner.isVisible()
    press("Return")
    with Project(tmp_path / "rescued.evalstudio") as rescued:
        assert rescued.store.answers.status_counts("news", "tester")[Status.DONE] == 2


def test_the_window_notices_another_program(window, small_project):
    with Project(small_project) as other:
        other.add_items("news", [Item("Added from a script.")])
    wait_until(lambda: window.workspace.sidebar.tally.text() == "0 of 4 done", 10)


def test_an_edit_never_overwrites_an_answer_that_was_not_on_screen(window, small_project):
    session, theirs = window.session, Answer(spans=(Span(8, 13, "person"),))
    with Project(small_project) as other:
        other.put_answer("news", "tester", session.item.id, theirs)
    assert not session.edit(session.answer.with_spans([Span(0, 3, "person")]), "Label")
    assert session.answer == theirs


def test_a_backup_is_made_in_the_background_and_restored(window):
    project = window.session.project
    window.monitor.back_up()
    wait_until(project.backups)
    press("Return")
    window.commands["restore"].trigger()
    click(dialog(RestoreDialog).ok)
    wait_until(lambda: "Restored" in window.notice.text())
    assert window.workspace.sidebar.tally.text() == "0 of 3 done"
    with Project(window.session.project.backups()[0].path) as kept:
        assert kept.store.answers.status_counts("news", "tester")[Status.DONE] == 1


@pytest.mark.qt_no_exception_capture
def test_a_bug_gives_one_dialog_and_a_log_and_the_window_lives_on(window, monkeypatch):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    app.catch_errors(window)
    for _ in range(3):
        QTimer.singleShot(0, lambda: 1 / 0)
        settle()
    (shown,) = open_dialogs(alerts.BugDialog)
    assert "ZeroDivisionError" in shown.details.toPlainText()
    assert alerts.log_file().read_text(encoding="utf-8").count("ZeroDivisionError") == 3
    press("Esc", "Return")
    assert window.session.item.key == "two"


def test_a_note_that_could_not_be_saved_stays_in_its_field(window, small_project):
    press("Alt+Shift+N")
    type_text("Which Ada?")
    field = window.workspace.frame.note.field
    with closing(sqlite3.connect(small_project, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        press("Return")
    assert (field.text(), field.isVisible(), window.session.answer.note) == ("Which Ada?", True, "")
    press("Return")
    assert window.session.project.answer("news", "tester", window.session.listing.at(0)).note == "Which Ada?"


def test_a_judges_comment_that_could_not_be_saved_goes_with_the_verdict(window, tmp_path):
    window.open_project(path := build(tmp_path / "judged.evalstudio"))
    press("C")
    type_text("Too literal")
    item = window.session.item
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        press("Return")
    assert window.pane.comment.text() == "Too literal"
    press("Left")
    (judgment,) = window.session.project.answer(window.session.dataset_name, "tester", item.id).judgments
    assert (judgment.comment, judgment.skipped) == ("Too literal", False)
