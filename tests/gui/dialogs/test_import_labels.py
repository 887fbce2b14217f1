from tests.gui.dialogs.test_import_export import finish, previewed, write
from tests.gui.driving import click, drop, find_button


def test_the_preview_settles_names_and_case(open_window, small_project, tmp_path):
    window = open_window(small_project)
    write(tmp_path / "mapping.txt", "0\tNeg\n1\tpos\n")
    gold = write(tmp_path / "gold.csv", "text,label\nI liked it a lot,pos\nI hated all of it,neg\n")
    drop(window, gold)
    finish(previewed())
    assert window.session.dataset.task == "labels"
    drop(window, write(tmp_path / "predictions.txt", "1\n0\n"))
    click(find_button(previewed().question, "mapping.txt names them"))
    click(find_button(previewed().question, "They are one"))
    finish(previewed())
    scores = window.session.project.score(window.session.dataset_name, metrics="accuracy")
    assert list(scores.value) == [1]
