from evalstudio.gui.dialogs.options import option_field
from tests.tasks.test_options import WORD_LIST


def test_a_file_is_read_when_chosen_and_a_bad_one_changes_nothing(qtbot, pick, tmp_path):
    (tmp_path / "stop.txt").write_text("a\nthe\n")
    field, told = option_field(WORD_LIST, ""), []
    qtbot.addWidget(field)
    field.chosen.connect(told.append)
    pick(tmp_path / "stop.txt")
    pick(tmp_path / "gone.txt")
    pick()
    field.choice.choose("browse")
    field.choice.choose("browse")
    assert field.problem.text().startswith("gone.txt: There is no such file")
    field.choice.choose("browse")
    assert (field.choice.currentText(), field.problem.text()) == ("stop.txt", "")
    field.choice.choose("default")
    assert told == ["stop.txt\na the", ""]
