import pytest

from evalstudio.annotations.answers import Answer
from evalstudio.core.datasets import Dataset, Layer, Role
from evalstudio.core.items import Item
from tests.gui.driving import click, click_row, dialog, open_dialogs, press
from tests.gui.judging.test_judging_pane import words_on_screen
from tests.judged import SYSTEMS, build
from tests.projects import building


@pytest.mark.parametrize(
    "key", ["Ctrl+2", "Ctrl+3", "Ctrl+Shift+Y", "Ctrl+E", "Ctrl+Shift+O", "Ctrl+Shift+R", "Alt+Shift+R"]
)
def test_what_names_systems_opens_in_the_midst_of_judging_only_if_the_judge_insists(
    open_window, tmp_path, key
):
    window = open_window(build(tmp_path / "p.evalstudio"))
    press("Left", key)
    assert [each.windowTitle() for each in open_dialogs()] == ["You are judging blind"]
    click(dialog().cancel)
    assert (window.workspace.current, window.workspace.tab_bar.currentIndex()) == ("pane", 0)
    press(key)
    click(dialog().ok)
    assert window.workspace.current != "pane" or open_dialogs()


def test_a_judge_of_answers_is_not_taken_to_the_pane_that_names_the_systems(open_window, tmp_path):
    with building(tmp_path / "p.evalstudio") as project:
        project.add_dataset(Dataset("d", "answers"))
        items = project.add_items("d", [Item(f"Question {n}?") for n in range(4)])
        for name, text in {"gold": "yes", **SYSTEMS}.items():
            project.add_layer("d", Layer(name, Role.GOLD if name == "gold" else Role.SYSTEM))
            project.put_answers("d", name, {item.id: Answer(texts=(text,)) for item in items})
    window = open_window(tmp_path / "p.evalstudio")
    assert "alpha" in words_on_screen(window)
    press("J", "Left")
    click_row(window.workspace.sidebar.items, 2)
    assert "alpha" not in words_on_screen(window)
    assert not open_dialogs()
    window.close()
    assert "alpha" not in words_on_screen(open_window(tmp_path / "p.evalstudio"))
