"""What any task can declare: options that name a file, and fields that depend on the gold."""

import pytest

import evalstudio
from evalstudio.core.errors import InputError
from evalstudio.tasks import get_task
from evalstudio.tasks.task import Option, stored_file

WORD_LIST = Option("word_list", "Word list", "", read_file=lambda source: " ".join(source.text.split()))


@pytest.fixture
def project(tmp_path):
    (tmp_path / "gold.csv").write_text("question,answer\nOne?,a\nTwo?,b c\nThree?,d e\n")
    (tmp_path / "model.csv").write_text("question,prediction\nOne?,a\nTwo?,b c\nThree?,x\n")
    with evalstudio.create(tmp_path / "p.evalstudio") as created:
        created.import_files(tmp_path / "gold.csv", dataset="d", task="answers", role="gold")
        created.import_files(tmp_path / "model.csv", dataset="d", role="system")
        yield created


def test_a_file_is_stored_by_name_and_content(tmp_path):
    (tmp_path / "stop.txt").write_text("a\nthe\n")
    value = WORD_LIST.stored(str(tmp_path / "stop.txt"))
    (tmp_path / "stop.txt").unlink()
    assert (stored_file(value).name, stored_file(value).text) == ("stop.txt", "a the")
    assert [WORD_LIST.stored(value), WORD_LIST.stored("")] == [value, ""]
    with pytest.raises(InputError, match=r"stop\.txt: There is no such file"):
        WORD_LIST.stored(str(tmp_path / "stop.txt"))


def test_an_import_keeps_the_content_of_a_file(project, tmp_path, monkeypatch):
    monkeypatch.setattr(get_task("answers"), "options", (*get_task("answers").options, WORD_LIST))
    (tmp_path / "stop.txt").write_text("a\nthe\n")
    settings = {"word_list": tmp_path / "stop.txt"}
    project.import_files(tmp_path / "model.csv", dataset="d", role="system", settings=settings)
    assert project.dataset("d").settings["word_list"] == "stop.txt\na the"


def test_a_derived_field_slices_and_filters(project, monkeypatch):
    fields = {"words": lambda gold, settings: str(len(gold.text.split()))}
    monkeypatch.setattr(get_task("answers"), "derived_fields", fields)
    rows = project.score(metrics="exact_match", by="words")
    assert dict(zip(rows.slice, rows.value, strict=True)) == {"all": 2 / 3, "words=1": 1, "words=2": 0.5}
    assert list(project.score(metrics="exact_match", where={"words": "2"}).value) == [0.5]
    assert list(project.table("d", "items", where={"words": "1"}).text) == ["One?"]
    assert len(project.table("d", "answers", where={"words": "2"})) == 2
