"""The window names no option of the command line."""

import ast
import re
from pathlib import Path

import pytest

import evalstudio
from evalstudio.core.datasets import Dataset, Layer, Role
from evalstudio.core.errors import InputError, Question, Reply
from evalstudio.core.items import Item
from evalstudio.formats.files.source import Source
from evalstudio.gui import jobs
from evalstudio.gui.alerts import Message
from evalstudio.gui.dialogs.file_list import FileList
from evalstudio.gui.workers.preview import FilePreview
from evalstudio.gui.workers.work import on_store
from evalstudio.project.exports.exporting import export
from evalstudio.project.imports.importing import plan_import
from evalstudio.project.imports.recognising import readable_formats
from evalstudio.tasks import get_task
from tests.gui.driving import wait_until
from tests.projects import building

OF_OTHER_PROGRAMS = {"--no-log-samples", "--log_samples", "--to_json", "--model"}
NAME = "llama (--shots 5)"


def window_sentences(file):
    """A module's strings, but for docstrings and those that only the command line shows."""
    nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
    skipped = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("flag", "outside_window"):
            skipped.update(ast.walk(node.args[0]))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in skipped:
            yield node.value


def modules():
    root = Path(evalstudio.__file__).parent
    return [file for file in root.rglob("*.py") if not file.is_relative_to(root / "cli")]


def test_every_message_keeps_its_option_apart_from_its_words():
    texts = [text for file in modules() for text in window_sentences(file)]
    assert [t for t in texts if set(re.findall(r"(?<=[ (])--[a-z][\w-]+", t)) - OF_OTHER_PROGRAMS] == []


def test_no_constant_settles_its_option_before_the_window_starts():
    for file in modules():
        for statement in ast.parse(file.read_text(encoding="utf-8")).body:
            if isinstance(statement, ast.Assign | ast.AnnAssign):
                assert not re.search(r"\b(flag|outside_window)\(", ast.unparse(statement)), file


def test_an_error_loses_its_option_in_the_window_and_a_users_name_stays_whole(open_window, tmp_path):
    path, target = tmp_path / "p.evalstudio", tmp_path / "out.conll"
    with building(path) as project:
        project.add_dataset(Dataset("d", "ner"))
        project.add_items("d", [Item("Ada sleeps.", "1")])
        for name in ("Ann", NAME):
            project.add_layer("d", Layer(name, Role.ANNOTATOR))
        with pytest.raises(InputError, match=re.escape(f"{NAME} (--layer).")):
            export(project.store, "d", target)
    window, errors = open_window(path), []
    jobs.start(window, on_store, path, export, "d", target).failed.connect(errors.append)
    wait_until(lambda: errors)
    with pytest.raises(InputError) as here:
        export(window.session.store, "d", target)
    for error in (errors[0], here.value):
        assert Message(None, "", str(error)).text.text().endswith(f"{NAME}.")


def test_a_question_lists_its_replies_in_words_in_the_window(open_window):
    open_window()
    replies = [Reply("Gold", "role", "gold"), Reply("A system's", "role", "system")]
    assert str(Question("Whose is it?", "", None, replies)) == "Whose is it? Choose from: Gold; A system's."


def test_an_import_names_a_format_by_its_title(qtbot, tmp_path):
    (file := tmp_path / "gold.conll").write_text("Ada B-PER\nsleeps O\n")
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        (report,) = plan_import(project.store, [Source(file)], dataset="d", task="ner").files
    files = FileList()
    files.show_files([FilePreview(Source(file), report=report)])
    assert f"read as {readable_formats(get_task('ner'))['conll'].title}," in files.item(0).toolTip()
