"""From a folder of Word files to a first span, an item among its neighbours, notes, and split exports."""

import pytest
from PySide6.QtWidgets import QDialog

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Dataset
from evalstudio.core.items import Item
from evalstudio.gui.alerts import ExportedDialog
from evalstudio.gui.dialogs.exporting import ExportDialog
from evalstudio.gui.dialogs.importing import ImportDialog
from evalstudio.gui.preferences import remember
from evalstudio.project.project import Project
from tests.formats.documents import word_file
from tests.gui.driving import click, dialog, drop, open_dialogs, press, type_text, wait_until
from tests.gui.spanview.pointing import sweep
from tests.projects import building

TURNS = [("a", "Ana", "Who came?"), ("a", "Ivo", "Ada did."), ("a", "Ana", "Good."), ("b", "", "Alone.")]


def talk(path, task="ner"):
    with building(path) as project:
        project.add_dataset(Dataset("talk", task))
        project.add_items("talk", [Item(text, meta={"doc_id": d, "Speaker": who}) for d, who, text in TURNS])
    return path


def around(window):
    context = window.workspace.frame.context
    return [
        label.text() if label.isVisible() else ""
        for label in (context.before, context.speaker, context.after)
    ]


@pytest.mark.parametrize(("split", "count", "items"), [(False, 7, 2), (True, 8, 4)])
def test_a_folder_of_word_files_becomes_a_first_span_in_eight_actions(
    open_window, tmp_path, split, count, items
):
    (folder := tmp_path / "Interviews").mkdir()
    for name in ("Ada", "Grace"):
        (folder / f"{name}.docx").write_bytes(
            word_file(f"<p><r><t>{name} came to Oslo. She stayed.</t></r></p>")
        )
    remember("folder", str(tmp_path))
    window = open_window(user="")
    actions = []

    def act(action, *arguments):
        actions.append(action(*arguments))

    act(drop, window, folder)
    act(type_text, "Mira")
    act(press, "Return")
    importing = dialog(ImportDialog)
    if split:
        act(click, importing.reading.split.buttons["sentences"])
    wait_until(lambda: importing.preview)
    act(click, importing.ok)
    wait_until(lambda: window.pane and window.session.item and not open_dialogs(QDialog))
    act(sweep, window.pane.view, "Oslo")
    act(type_text, "place")
    act(press, "Return")
    assert len(actions) == count
    with Project(tmp_path / "Interviews.evalstudio") as project:
        corpus = project.store.corpus("Interviews")
    assert len(corpus.items) == items
    assert corpus.layer("Mira").answers[0].spans == (Span(12, 16, "place"),)


@pytest.mark.parametrize("task", ["ner", "coref", "labels"])
def test_an_item_stands_between_its_neighbours_and_takes_a_note(open_window, tmp_path, task):
    window = open_window(talk(tmp_path / "t.evalstudio", task))
    frame, session = window.workspace.frame, window.session
    assert around(window) == ["", "Ana", "Ivo: Ada did.\nAna: Good."]
    press(".")
    assert around(window) == ["Ana: Who came?", "Ivo", "Ana: Good."]
    assert not frame.note.isVisible()
    press("@")
    type_text("Which Ada? 1.\n")
    assert (session.answer.note, session.answer.done) == ("Which Ada? 1.", False)
    press("@")
    type_text("no")
    press("Esc")
    assert frame.note.field.text() == session.answer.note == "Which Ada? 1."
    press("Ctrl+Z")
    assert not frame.note.isVisible()
    press("@")
    type_text("half typed")
    press("Ctrl+.")
    assert not frame.note.isVisible()
    session.next_item()
    assert not frame.context.isVisible()
    assert window.pane.view.viewport().height() == window.pane.view.height()
    assert [answer.note for answer in session.store.corpus("talk").first_answers] == [
        "",
        "half typed",
        "",
        "",
    ]


def test_a_hand_out_shows_neighbours_and_its_note_reaches_adjudication(open_window, tmp_path):
    path = talk(tmp_path / "t.evalstudio")
    with Project(path) as project:
        project.hand_out_shares(["ana", "ivo"], tmp_path / "out", metadata=["Speaker"])
    (handout,) = (tmp_path / "out").glob("*ana*.evalstudio")
    window = open_window(handout)
    window.session.go_to(next(i.id for i in window.session.store.items.all("talk") if i.text == "Ada did."))
    assert around(window) == ["Ana: Who came?", "Ivo", "Ana: Good."]
    item = window.session.item
    press("@")
    type_text("Which Ada?\n")
    press("Return")
    window.close_project()
    with Project(path) as project:
        project.put_answer("talk", "ivo", item.id, Answer(spans=(Span(0, 3, "PER"),)))
        project.merge([handout])
    window.open_project(path)
    page = window.tab("adjudicate")
    window.session.go_to(item.id)
    assert page.heading.notes.text() == "ana notes: Which Ada?"
    assert page.context.before.text() == "Ana: Who came?"


def test_finished_items_are_exported_as_train_dev_and_test(open_window, tmp_path, pick):
    with building(tmp_path / "p.evalstudio") as project:
        project.add_dataset(Dataset("d", "ner"))
        for item in project.add_items("d", [Item(f"Ada {n}") for n in range(12)])[:10]:
            project.put_answer("d", "tester", item.id, Answer(spans=(Span(0, 3, "PER"),)))
    open_window(tmp_path / "p.evalstudio")
    press("Ctrl+E")
    exporting = dialog(ExportDialog)
    click(exporting.what.buttons["layer"])
    exporting.format.set_value("jsonl")
    exporting.split.click()
    pick(tmp_path / "c.jsonl")
    click(exporting.ok)
    dialog(ExportedDialog)
    sizes = [
        len((tmp_path / f"c-{name}.jsonl").read_text().splitlines()) for name in ("train", "dev", "test")
    ]
    assert sizes == [8, 1, 1]
