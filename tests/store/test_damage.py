"""A torn or damaged file is noticed, and its backups and its remains are within reach."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest

import evalstudio
from evalstudio import Project, ProjectError
from evalstudio.annotations.answers import Answer
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Dataset
from evalstudio.core.items import Item
from evalstudio.store.copies import recover
from tests.store.strategies import content

PAGE = 4096


def filled(path, items, length=40):
    project = evalstudio.create(path)
    project.add_dataset(Dataset("d", "ner"))
    added = project.add_items("d", [Item(f"{number} ".ljust(length, "x")) for number in range(items)])
    project.put_answers("d", "ana", {item.id: Answer(spans=(Span(0, 2, "PER"),)) for item in added})
    return project


def tears(before, after):
    """What a copy holds if the commit falls at each page of its way, whichever of the two is faster."""
    last = max(len(before), len(after))
    changed = [at for at in range(0, last, PAGE) if before[at : at + PAGE] != after[at : at + PAGE]]
    for at in changed[1:]:
        yield before[:at].ljust(at, b"\0") + after[at:]
        yield after[:at] + before[at:]


@pytest.mark.parametrize("length", [40, 20_000], ids=["small", "too large to be read whole"])
def test_a_copy_made_during_a_commit_is_refused_or_whole(tmp_path, length):
    chance, copy, refused = random.Random(1), tmp_path / "copy.evalstudio", 0
    with filled(tmp_path / "p.evalstudio", 300, length) as project:
        items = project.store.items.ids("d")
        for edit in range(6):
            before, old = project.path.read_bytes(), project.answers("d", "ana")
            answer = Answer(
                spans=tuple(Span(n, n + 3, "PER") for n in range(5 * edit)), note="x" * 900 * edit
            )
            project.put_answer("d", "ana", chance.choice(items), answer)
            for torn in tears(before, project.path.read_bytes()):
                copy.write_bytes(torn)
                try:
                    with Project(copy) as opened:
                        assert opened.answers("d", "ana") in (old, project.answers("d", "ana"))
                        opened.store.file.check()
                except ProjectError as error:
                    assert "is damaged" in str(error)
                    assert copy.read_bytes() == torn
                    refused += 1
    assert refused > 50


def torn_copy(project, path):
    before = project.path.read_bytes()
    project.put_answer("d", "ana", project.store.items.ids("d")[0], Answer(note="late"))
    middle = len(before) // PAGE // 2 * PAGE
    path.write_bytes(before[:middle] + project.path.read_bytes()[middle:])
    return path


def test_the_refusal_names_the_newest_backup(cli, tmp_path):
    with filled(tmp_path / "p.evalstudio", 2000) as project:
        backup = project.back_up()
        torn = torn_copy(project, tmp_path / "copy.evalstudio")
    assert f"Its newest backup is {backup}." in cli("score", torn, code=1).stderr


def test_what_is_left_can_be_recovered(tmp_path):
    with filled(tmp_path / "p.evalstudio", 2000) as project:
        torn, whole = torn_copy(project, tmp_path / "copy.evalstudio"), project.answers("d", "ana")
    recover(torn, tmp_path / "new.evalstudio")
    with Project(tmp_path / "new.evalstudio") as recovered:
        first, *others = recovered.store.items.ids("d")
        assert recovered.answers("d", "ana", others) == {item: whole[item] for item in whole if item != first}
        recovered.put_answer("d", "ana", first, Answer())


def test_recovery_says_which_tables_lost_rows(tmp_path):
    with filled(tmp_path / "p.evalstudio", 2000) as project:
        data = project.path.read_bytes()
    start = data.index(b"1000 xxx") // PAGE * PAGE
    project.path.write_bytes(data[:start] + bytes(PAGE) + data[start + PAGE :])
    assert recover(project.path, tmp_path / "new.evalstudio") == [
        "answers",
        "items",
        "spans",
        "texts",
    ]
    with Project(tmp_path / "new.evalstudio") as recovered:
        assert 1900 < len(recovered.items("d")) == len(recovered.answers("d", "ana")) < 2000


def test_other_programs_may_edit_vacuum_and_copy_a_project(tmp_path):
    with filled(tmp_path / "p.evalstudio", 50) as project, closing(sqlite3.connect(project.path)) as sql:
        sql.executescript(f"UPDATE answers SET note = 'by hand'; VACUUM; VACUUM INTO '{tmp_path / 'copy'}'")
        project.add_items("d", [Item("later")])
    for path, count in ((project.path, 51), (tmp_path / "copy", 50)):
        with Project(path) as opened:
            assert opened.store.items.count("d") == count


def test_a_table_that_another_program_sorts_in_its_own_way_is_no_damage(tmp_path):
    with filled(tmp_path / "p.evalstudio", 3) as project, closing(sqlite3.connect(project.path)) as sql:
        sql.create_collation("by_length", lambda first, second: len(first) - len(second))
        sql.execute("CREATE TABLE mine (word TEXT COLLATE by_length UNIQUE)")
    with Project(project.path) as opened:
        assert opened.store.items.count("d") == 3


def test_a_large_damaged_file_is_not_backed_up(tmp_path):
    with (
        filled(tmp_path / "p.evalstudio", 300, 20_000) as project,
        closing(sqlite3.connect(project.path)) as sql,
    ):
        ((page,),) = sql.execute("SELECT rootpage FROM sqlite_master WHERE name = 'words_by_answer'")
    with project.path.open("rb+") as file:
        file.seek((page - 1) * PAGE)
        file.write(bytes(PAGE))
    with Project(project.path) as opened:
        with pytest.raises(ProjectError, match="damaged"):
            opened.back_up()
        assert opened.backups() == []


def test_a_renamed_file_lists_its_backups_but_not_a_hand_outs(tmp_path):
    with filled(tmp_path / "draft.evalstudio", 3) as project:
        project.back_up()
        old = content(project)
        with Project(project.hand_out("ben", tmp_path / "ben.evalstudio").path) as handout:
            handout.back_up()
    with Project(shutil.move(project.path, tmp_path / "final.evalstudio")) as renamed:
        assert renamed.store.file.backups.is_due()
        (backup,) = renamed.backups()
        renamed.restore(backup)
        assert content(renamed) == old
        assert [one.file for one in renamed.backups()] == ["final", "draft"]


def test_the_journals_removal_is_on_disk_before_a_commit_returns(tmp_path):
    with evalstudio.create(tmp_path / "p.evalstudio") as project:
        assert project.store.file.value("PRAGMA synchronous") == 3  # EXTRA
