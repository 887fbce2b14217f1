"""The window asks before an output replaces a file that is worth keeping."""

from evalstudio.gui.dialogs.exporting import ExportDialog
from evalstudio.project.project import Project
from tests.gui.driving import answer_next_question, click, dialog, open_dialogs, press, wait_until


def test_an_imported_file_is_replaced_only_on_request(open_window, small_project, pick, tmp_path):
    texts = tmp_path / "texts.csv"
    texts.write_text("text\nMore\n")
    with Project(small_project) as project:
        project.import_files(texts, dataset="notes")
    window = open_window(small_project)
    press("Ctrl+E")
    exporting = dialog(ExportDialog)
    pick(texts)
    asked = answer_next_question(window, replace=False)
    click(exporting.ok)
    assert (asked, exporting.ok.isEnabled(), texts.read_text()) == (
        ["Replace texts.csv?"],
        True,
        "text\nMore\n",
    )
    pick(texts)
    answer_next_question(window, replace=True)
    click(exporting.ok)
    wait_until(lambda: not open_dialogs(ExportDialog))
    assert "signature" in texts.read_text()


def test_a_copy_asks_before_it_replaces_another_project(open_window, small_project, pick, tmp_path):
    other = tmp_path / "other.evalstudio"
    Project.create(other).close()
    before, window = other.read_bytes(), open_window(small_project)
    pick(other)
    asked = answer_next_question(window, replace=False)
    press("Ctrl+Shift+S")
    assert (asked, open_dialogs(), other.read_bytes()) == (["Replace other.evalstudio?"], [], before)
