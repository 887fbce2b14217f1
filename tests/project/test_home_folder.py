import evalstudio


def test_a_tilde_is_the_home_folder_in_every_path(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    (tmp_path / "texts.txt").write_text("One.\nTwo.\n")
    with evalstudio.create("~/p.evalstudio") as project:
        project.import_files("~/texts.txt", dataset="d", task="ner", format="lines")
    with evalstudio.open("~/p.evalstudio") as project:
        project.hand_out_shares(["Ana"], "~/out")
        project.hand_out("Ben", "~/out/ben.evalstudio")
        project.hand_out_again("Ben", "~/out/again.evalstudio", "d", 1)
        project.merge("~/out")
    assert sorted(file.stem for file in tmp_path.glob("out/*.evalstudio")) == ["again", "ben", "p-Ana"]
    assert not list(elsewhere.iterdir())
