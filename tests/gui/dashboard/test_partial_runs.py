import evalstudio
from evalstudio.core.datasets import Layer, Role
from tests.gui.dashboard.driving import column, scored
from tests.project.tagged import tagged_project


def test_a_stopped_run_is_marked_and_listed_last(open_window, tmp_path):
    path = tagged_project(tmp_path / "p.evalstudio")
    with evalstudio.open(path) as project:
        first = project.items("names")[0].id
        project.add_layer("names", Layer("begun", Role.SYSTEM, {"model": "begun"}))
        project.put_answer("names", "begun", first, project.answer("names", "gold", first))
    window = open_window(path)
    board = scored(window.tab("dashboard"))
    assert column(board, "System") == ["keen", "shy", "begun (partial)"]
    assert column(board, "F1") == ["66.67", "33.33", "100.00"]
