from tests.gui.dialogs.test_import_export import finish, previewed, write
from tests.gui.driving import click, drop, find_button

HEADER = "segment,system,judge,score\n"


def test_one_scale_is_chosen_for_all_files(open_window, small_project, tmp_path):
    window = open_window(small_project)
    harsh = write(tmp_path / "ada.csv", HEADER + "1,ours,Ada,5\n1,theirs,Ada,1\n")
    drop(window, harsh, write(tmp_path / "ben.csv", HEADER + "1,ours,Ben,7\n1,theirs,Ben,2\n"))
    assert not previewed().ok.isEnabled()
    click(find_button(previewed().question, "1 to 5, and 5 is best"))
    assert "The score 7 is not a rating on the scale 1-5" in previewed().problem.text()
    previewed().reading.scale.choose("higher-better")
    assert list(previewed().preview.table.rows[0]) == ["1", "", "ours: 5; theirs: 1", "ours: 7; theirs: 2"]
    finish(previewed())
    rows = window.session.project.rank(window.session.dataset_name)
    assert rows[["metric", "system", "value"]].to_numpy().tolist() == [
        ["points", "ours", 6],
        ["points", "theirs", 1.5],
    ]
