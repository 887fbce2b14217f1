import pytest

from evalstudio.core.datasets import Dataset
from evalstudio.core.items import Item
from tests.gui.driving import press
from tests.projects import building

BOOK = "\n".join(" ".join(f"word{line}x{n}" for n in range(60)) for line in range(80))


def place(window):
    view = window.pane.view
    return window.session.item.key, view.first_in_sight(), view.pieces


@pytest.mark.parametrize("task", ["ner", "coref"])
def test_the_place_in_a_text_outlasts_another_item_another_dataset_and_a_restart(open_window, tmp_path, task):
    with building(tmp_path / "p.evalstudio") as project:
        for name in ("d", "other"):
            project.add_dataset(Dataset(name, task))
            project.add_items(name, [Item("Short.", "short"), Item(BOOK, "book")])
    window = open_window(tmp_path / "p.evalstudio")
    press(".", "Right", "PgDown", "PgDown", "PgDown", "Right")
    left = place(window)
    assert left[1] > 1000
    assert left[2]
    press(",", ".")
    assert place(window) == left
    press("Ctrl+D", ".")
    assert place(window) == ("book", 0, ())
    press("Ctrl+D")
    assert place(window) == left
    size = window.size()
    window.close()
    again = open_window(tmp_path / "p.evalstudio")
    again.resize(size)
    press("Shift")
    assert place(again) == left
