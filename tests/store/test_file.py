import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from sqlite_utils import Database

import evalstudio
from evalstudio import InputError, Project, ProjectError, SaveError
from evalstudio.annotations.answers import Answer
from evalstudio.annotations.checks import DAMAGED
from evalstudio.annotations.judgments import ErrorSpan, Judgment, Protocol
from evalstudio.annotations.spans import Span
from evalstudio.core.datasets import Dataset, Layer, Role
from evalstudio.core.items import Item
from evalstudio.store import backups, migrations, schema
from tests.released import format_1
from tests.store.strategies import content


@pytest.fixture
def path(tmp_path):
    path = tmp_path / f"Études #1 100%{'' if sys.platform == 'win32' else '?'}.evalstudio"
    with evalstudio.create(path) as project:
        project.add_dataset(Dataset("d", "ner"))
        (item,) = project.add_items("d", [Item("👩🏽‍🔬 met Zoë", "007")])
        project.put_answer("d", "ann", item.id, Answer(spans=(Span(9, 12, "PER"),)))
    return path


def sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def test_opening_never_makes_a_file_and_creating_never_replaces_one(path):
    with pytest.raises(ProjectError, match="no project at"):
        evalstudio.open(path.with_name("typo.evalstudio"))
    with pytest.raises(ProjectError, match="already exists"):
        evalstudio.create(path)
    with pytest.raises(SaveError, match="could not be written"):
        evalstudio.create(path.parent / "no folder" / "p.evalstudio")
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("id,text\n1,hello\n" * 50), "not an EvalStudio project"),
        (lambda path: path.write_bytes(b""), "not an EvalStudio project"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (lambda path: sql(path, "PRAGMA application_id = 7"), "not an EvalStudio project"),
        (lambda path: sql(path, "PRAGMA user_version = 99"), "newer EvalStudio .format 99"),
        (lambda path: sql(path, "DROP TABLE trials"), "no table 'trials'"),
        (lambda path: sql(path, 'ALTER TABLE spans ADD COLUMN "a""b"'), "foreign columns"),
        (
            lambda path: sql(path, "CREATE TRIGGER t AFTER INSERT ON spans BEGIN DELETE FROM spans; END"),
            "trigger 't'",
        ),
    ],
)
def test_a_file_that_is_newer_or_not_ours_is_refused_and_left_alone(path, spoil, message):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(ProjectError, match=message):
        evalstudio.open(path)
    assert path.read_bytes() == before


def test_a_migration_is_backed_up_and_all_or_nothing(tmp_path, monkeypatch):
    def fail(_):
        raise ZeroDivisionError

    path = Path(shutil.copy(format_1.FILE, tmp_path))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(migrations, "_create_missing", fail)
        evalstudio.open(path)
    assert path.read_bytes() == format_1.FILE.read_bytes()
    with evalstudio.open(path) as project:
        assert project.backups()[0].reason == "before upgrading"
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA user_version").fetchone() == (schema.FORMAT,)


def test_a_researcher_can_query_spans_by_name(path):
    with closing(sqlite3.connect(path)) as connection:
        rows = list(Database(connection).query("SELECT dataset, layer, item, text, label FROM all_spans"))
    assert rows == [{"dataset": "d", "layer": "ann", "item": "007", "text": "Zoë", "label": "PER"}]


def test_the_views_do_not_charge_a_system_with_an_attention_check(path):
    real = Judgment(Protocol.ERRORS, "a", value=90, errors=(ErrorSpan(0, 3, "minor"),))
    check = Judgment(Protocol.ERRORS, "a", value=5, errors=(ErrorSpan(0, 7, "major"),), check=DAMAGED)
    with evalstudio.open(path) as project:
        project.add_dataset(Dataset("de", "translation"))
        (item,) = project.add_items("de", [Item("The cat")])
        project.add_layer("de", Layer("a", Role.SYSTEM))
        project.put_answer("de", "a", item.id, Answer(texts=("Die Katze",)))
        project.put_answer("de", "judge", item.id, Answer(judgments=(check, real)))
    with closing(sqlite3.connect(path)) as sql:
        assert sql.execute("SELECT first, value FROM all_judgments").fetchall() == [("a", 90)]
        both = "SELECT severity, value FROM all_errors LEFT JOIN all_judgments USING (answer, judgment)"
        assert sql.execute(both).fetchall() == [("minor", 90)]


def test_a_copy_of_an_open_file_has_every_edit(path):
    with evalstudio.open(path) as project:
        project.add_items("d", [Item("late")])
        with evalstudio.open(shutil.copy(path, path.with_name("copy"))) as copy:
            assert content(copy) == content(project)


def test_a_lock_held_elsewhere_is_named_and_polling_does_not_wait(path):
    with Project(path, timeout=0.01) as project, closing(sqlite3.connect(path)) as other:
        before = content(project)
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(SaveError, match="another program has locked"):
            project.add_items("d", [Item("x")])
        assert project.store.notices.poll() is None
        other.rollback()
        assert content(project) == before


def test_a_reader_that_blocks_the_commit_leaves_the_edit_unsaved_and_unshown(path):
    with Project(path, timeout=0.01) as project, closing(sqlite3.connect(path)) as other:
        item = project.items("d")[0].id
        other.execute("BEGIN")
        other.execute("SELECT * FROM items").fetchall()
        with pytest.raises(SaveError, match="locked"):
            project.put_answer("d", "ann", item, Answer(note="lost"))
        assert project.answer("d", "ann", item).note == ""


def test_a_full_disk_is_named_and_loses_nothing(path):
    with evalstudio.open(path) as project:
        before = content(project)
        project.store.file.sql.execute("PRAGMA max_page_count = 1")
        with pytest.raises(SaveError, match="disk is full"):
            project.add_items("d", [Item("long " * 100_000)])
        assert content(project) == before


def test_looking_for_a_lock_leaves_none(path):
    with Project(path) as project, closing(sqlite3.connect(path)) as reader:
        assert project.store.file.lock() == ""
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM items").fetchall()
        assert "locked" in project.store.file.lock()
        with Project(path, timeout=0) as third:
            assert len(third.items("d")) == 1
            reader.rollback()
            third.add_items("d", [Item("x")])


ON_A_BAD_DISK = """
import shutil, sys, evalstudio
from contextlib import suppress
from evalstudio.core.items import Item
original, disk, rescued = sys.argv[1:]
path = shutil.copy(original, disk) if disk else original
with evalstudio.open(path) as project:
    with suppress(OSError), open(f"{path}.filler", "wb", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))
    print(project.store.file.trouble())
    try:
        project.add_items("d", [Item("x")])
    except evalstudio.SaveError as error:
        print(error)
    project.save_copy(rescued)
"""


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap makes the disks")
@pytest.mark.parametrize("cause", ["the disk is full", "the file or its folder is read-only"])
def test_a_disk_that_is_really_full_or_read_only(path, tmp_path_factory, cause):
    disk, rescued = tmp_path_factory.mktemp("disk"), tmp_path_factory.mktemp("elsewhere") / "rescued"
    full = "full" in cause
    mount = ["--size", "2000000", "--tmpfs", disk] if full else ["--ro-bind", path.parent, path.parent]
    script = [sys.executable, "-c", ON_A_BAD_DISK, path, disk if full else "", rescued]
    said = subprocess.check_output(["bwrap", "--dev-bind", "/", "/", *mount, *script], text=True)
    foreseen, refusal = said.splitlines()
    assert foreseen == cause
    assert refusal.endswith(f"could not be saved: {cause}.")
    with evalstudio.open(path) as project, evalstudio.open(rescued) as copy:
        assert content(copy) == content(project)


def test_a_dataset_is_read_as_it_stood_at_one_moment(path, monkeypatch):
    with evalstudio.open(path) as reader, evalstudio.open(path) as writer:
        read_items, texts = reader.store.items.all, iter(["👩🏽‍🔬 saw Zoë", "👩🏽‍🔬 and Zoë"])

        def read_items_then_edit(dataset):
            items = read_items(dataset)
            writer.replace_item(writer.items("d")[0].id, Item(next(texts)))
            return items

        monkeypatch.setattr(reader.store.items, "all", read_items_then_edit)
        corpus = reader.corpus("d")
        assert [item.text for item in corpus.items] == ["👩🏽‍🔬 saw Zoë"]
        assert corpus.layer("ann").answers[0].spans == (Span(9, 12, "PER"),)
        assert read_items("d")[0].text == "👩🏽‍🔬 and Zoë"


def test_a_backup_inside_a_step_is_refused(path):
    with evalstudio.open(path) as project, project.step("Edit"), pytest.raises(ProjectError, match="step"):
        project.back_up()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not remove an open file")
def test_a_removed_file_refuses_edits_but_can_be_saved_as_a_copy(path):
    with evalstudio.open(path) as project:
        before = content(project)
        assert project.store.file.trouble() == ""
        path.unlink()
        assert "removed" in project.store.file.trouble()
        with pytest.raises(SaveError, match="removed"):
            project.add_items("d", [Item("x")])
        project.save_copy(path)
    with evalstudio.open(path) as copy:
        assert content(copy) == before
        with pytest.raises(SaveError, match="is the open project"):
            copy.save_copy(path)


def test_half_a_surrogate_pair_is_bad_input(path):
    with evalstudio.open(path) as project, pytest.raises(InputError, match="not valid Unicode"):
        project.add_items("d", [Item("a\ud83d")])


def test_kept_counts_are_shared_and_are_no_change(path):
    with evalstudio.open(path) as window, evalstudio.open(path) as worker:
        worker.store.counts.put({b"a": b"1", b"b": b"2"})
        assert window.store.notices.poll() is None
        assert window.store.counts.get([b"a", b"c"]) == {b"a": b"1"}
        sql(path, "UPDATE items SET key = 'by hand'")
        assert window.store.notices.poll().structure


def test_restoring_a_backup_keeps_what_it_replaces(path):
    with evalstudio.open(path) as project:
        assert project.store.file.backups.is_due()
        project.back_up()
        old = content(project)
        project.add_items("d", [Item("later")])
        assert not project.store.file.backups.is_due()
        new = content(project)
        project.restore(project.backups()[0])
        assert content(project) == old
        project.restore(project.backups()[0])
        assert content(project) == new
        assert project.undo().description == "Add items"


def test_backups_thin_with_age(tmp_path):
    now = datetime(2026, 6, 30, 12, 30, tzinfo=UTC)
    minutes = {1: True, 20: True, 100: True, 110: False, 2 * 1440: True, 2 * 1440 + 60: False}
    minutes |= {40 * 1440: True, 45 * 1440: False, 400 * 1440: True}
    for age in minutes:
        (tmp_path / f"{now - timedelta(minutes=age):%Y%m%dT%H%M%S%f}-automatic.evalstudio").touch()
    (tmp_path / "mine.evalstudio").touch()
    for name, days in ((".abandoned.part", 2), (".growing.part", 0)):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (now.timestamp() - days * 86400,) * 2)
    backups.thin(tmp_path, now)
    assert [path.name for path in tmp_path.glob(".*")] == [".growing.part"]
    kept = [(now - backup.time) / timedelta(minutes=1) for backup in backups.list_backups(tmp_path)]
    assert kept == [age for age, stays in minutes.items() if stays]
    assert (tmp_path / "mine.evalstudio").exists()
