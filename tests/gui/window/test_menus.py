"""Menus, the palette and keys offer what applies to the dataset and the person, and nothing else."""

import os
from pathlib import Path

from PySide6.QtGui import QKeySequence

import evalstudio
from evalstudio.annotations.answers import Answer
from evalstudio.core.conditions import condition_texts
from evalstudio.core.datasets import Dataset, Label, Layer, Role
from evalstudio.core.items import Item
from evalstudio.gui.actions import commands
from evalstudio.gui.conditions import CONDITIONS
from evalstudio.gui.dialogs.exporting import ExportDialog
from evalstudio.gui.dialogs.palette import CommandPalette
from evalstudio.gui.widgets import ActionButton
from evalstudio.gui.window.handout import HandoutBar
from evalstudio.project.project import Project
from evalstudio.resources import resource
from evalstudio.tasks import get_task
from tests.gui.driving import click, dialog, find_button, open_dialogs, press, type_text


def offered(window):
    """Without opening a menu, as on macOS, which hides those that are empty."""
    menus = [menu for menu in window.menus.menus.values() if menu.menuAction().isVisible()]
    listed = [[each.objectName() for each in menu.actions() if each.objectName()] for menu in menus]
    assert all(listed)
    return {name for names in listed for name in names}


def test_the_table_of_commands_uses_every_condition_and_no_other():
    assert {name for command in commands().values() for name in command.when} == set(CONDITIONS)


def test_a_dataset_offers_the_commands_of_its_task(open_window, small_project):
    wanted = {
        "ner": {"corpus.search", "scheme.add_relation", "team.hand_out", "models.predict"},
        "translation": {"model_judges.run", "dashboard.outside_scores", "team.hand_out", "models.predict"},
        "pairs": {"ratings.hand_out", "team.hand_out", "models.predict"},
        "dependencies": set(),
    }
    window = open_window(small_project)
    for task, names in wanted.items():
        window.session.project.add_dataset(Dataset(get_task(task).title, task))
        window.session.open_dataset(get_task(task).title)
        assert offered(window) & set().union(*wanted.values()) == names


def test_a_menu_yields_its_letter_while_a_command_has_it(open_window, small_project):
    def letters():
        return {QKeySequence.mnemonic(menu.title()).toString() for menu in window.menus.menus.values()}

    window = open_window(small_project)
    assert {"Alt+F", "Alt+M"} <= letters()
    press("Ctrl+Shift+F")
    assert {"Alt+F", "Alt+W", "Alt+C", "Alt+M", "Alt+L", "Alt+S"} & letters() == {"Alt+F"}


def test_a_command_gets_its_key_as_soon_as_it_applies(open_window, small_project):
    window = open_window(small_project)
    assert "relations.next" not in offered(window)
    window.session.project.put_label("news", Label("knows", kind="relation"))
    assert "relations.next" in offered(window)
    press("Ctrl+Z")
    assert "relations.next" not in offered(window)

    window.close_project()
    assert "window.export" not in offered(window)
    window.open_project(small_project)
    press("Ctrl+E")
    assert dialog(ExportDialog)


def test_a_button_comes_and_goes_with_its_command(open_window, small_project):
    window = open_window(small_project)
    (export,) = (b for b in window.workspace.sidebar.findChildren(ActionButton) if b.text() == "Export")
    for _ in range(2):
        window.session.remove_dataset()
    assert not export.isVisible()
    press("Ctrl+Z")
    assert export.isVisible() and export.isEnabled()


def test_a_hand_out_offers_nothing_of_the_leads(open_window, small_project, tmp_path):
    with Project(small_project) as project:
        project.hand_out("Ben", tmp_path / "ben.evalstudio", "news")
    window = open_window(tmp_path / "ben.evalstudio")
    leads = {
        "team.merge",
        "window.export",
        "window.import",
        "window.settings",
        "item.remove",
        "treebank.open",
    }
    assert not offered(window) & leads
    assert {"item.done", "ner.choose", "scheme.add_label", "window.copy"} <= offered(window)
    press("Ctrl+E", "Ctrl+I", "Ctrl+G")
    assert not open_dialogs()
    press("Ctrl+K")
    type_text("merge returned")
    assert window.findChild(CommandPalette).nothing.isVisible()
    press("Esc")


def test_a_hand_out_says_how_to_begin_and_when_to_send_it_back(open_window, small_project, tmp_path):
    with Project(small_project) as project:
        project.hand_out("Ben", tmp_path / "ben.evalstudio", "news")
    bar = open_window(tmp_path / "ben.evalstudio").findChild(HandoutBar)
    assert bar.steps.isVisible() and "Press Done (Enter) after each" in bar.steps.text()
    assert "relation" not in bar.steps.text()
    press("Return", "Return")
    assert not bar.steps.isVisible() and "Afterwards" in bar.advice.text()
    press("Return")
    assert bar.advice.text() == "Your share is done. Now send back ben.evalstudio."


def test_a_hand_out_says_how_to_draw_its_relations(open_window, small_project, tmp_path):
    with Project(small_project) as project:
        project.put_label("news", Label("knows", kind="relation"))
        project.hand_out("Ben", tmp_path / "ben.evalstudio", "news")
    steps = open_window(tmp_path / "ben.evalstudio").findChild(HandoutBar).steps
    assert "3. To draw a relation, click a marked span, press Relate (;)" in steps.text()


def test_a_judge_opens_their_file_from_the_first_page_and_learns_the_task(open_window, tmp_path, pick):
    table = tmp_path / "de.csv"
    table.write_text("source,alpha,beta\nEs regnet.,It rains.,It is raining.\n", encoding="utf-8")
    with evalstudio.create(tmp_path / "de.evalstudio") as project:
        project.import_files(table, dataset="de", task="translation")
        project.hand_out("Jo", tmp_path / "jo.evalstudio")
    window = open_window()
    pick(tmp_path / "jo.evalstudio")
    click(find_button(window.welcome, "Choose files…"))
    assert window.findChild(HandoutBar).steps.text().startswith("1. You are judging translations")


def test_a_judge_of_answers_starts_where_they_judge(open_window, tmp_path):
    with evalstudio.create(tmp_path / "quiz.evalstudio") as project:
        project.add_dataset(Dataset("quiz", "answers"))
        (item,) = project.add_items("quiz", [Item("What is ice?", "ice")])
        for system, text in (("alpha", "water"), ("beta", "a stone")):
            project.add_layer("quiz", Layer(system, Role.SYSTEM))
            project.put_answer("quiz", system, item.id, Answer(texts=(text,)))
        project.hand_out("Jo", tmp_path / "jo.evalstudio")
    assert open_window(tmp_path / "jo.evalstudio").workspace.current == "judge"


def test_a_hand_out_of_pairs_says_what_it_is_for_and_a_proposed_pair_comes_back(open_window, tmp_path):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        project.import_files(resource("sample", "pairs", "pairs.tsv"), dataset="d", task="pairs")
        project.hand_out("Ben", tmp_path / "ben.evalstudio")
    window = open_window(tmp_path / "ben.evalstudio")
    steps = window.findChild(HandoutBar).steps
    assert steps.isVisible() and "2. To propose a pair, press Add a pair (N)" in steps.text()
    assert "asks for no answers" in steps.text() and "Hand out for ratings" in steps.text()
    press("N")
    dialog().good.setText("Owls hoot.")
    dialog().foils.setPlainText("Owls hoots.")
    dialog().ok.click()
    window.close()
    with Project(tmp_path / "p.evalstudio") as project:
        project.merge(tmp_path / "ben.evalstudio")
        assert condition_texts(project.items("d")[-1]) == ("Owls hoot.", "Owls hoots.")


def test_a_read_only_hand_out_leads_to_a_copy(open_window, small_project, tmp_path, monkeypatch, pick):
    with Project(small_project) as project:
        sent = project.hand_out("Ben", tmp_path / "ben.evalstudio", "news").path
    # Permissions do not bind root, as which the tests may run.
    access = os.access
    monkeypatch.setattr(
        os, "access", lambda path, mode: access(path, mode) and (Path(path), mode) != (sent, os.W_OK)
    )
    window = open_window(sent)
    assert window.findChild(HandoutBar).advice.text().startswith("First save a copy")
    pick(tmp_path / "mine.evalstudio")
    click(window.banner.copy)
    assert not window.banner.isVisible()
    assert window.workspace.findChild(HandoutBar).advice.text().endswith("send back mine.evalstudio.")
