"""When a file of an older format is upgraded, when it is left alone, and what may go wrong meanwhile."""

import os
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import evalstudio
from evalstudio import InputError, Project, ProjectError, SaveError
from evalstudio.core.errors import OverwriteError
from evalstudio.store import backups, file
from evalstudio.store.copies import recover
from evalstudio.store.damage import DamagedError
from tests.released import format_1, format_1_adjudicated, format_1_judged

PAGE = 4096


@pytest.fixture
def old(tmp_path):
    return Path(shutil.copy(format_1.FILE, tmp_path / "old.evalstudio"))


def is_whole(project):
    return all(format_1.layers_in(project, task) == kept.layers for task, kept in format_1.CONTENT.items())


def sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


@pytest.mark.parametrize(
    "command",
    [
        "score old.evalstudio --dataset ner",
        "export old.evalstudio --dataset ner -o out.csv",
        "report old.evalstudio --dataset ner -o out.html",
        "rank old.evalstudio --dataset translation",
        "agree old.evalstudio --dataset ner --annotator gold --annotator system",
        "merge old.evalstudio format-1-returned.evalstudio --preview",
        "import old.evalstudio texts.csv --task ner --dataset new --dry-run",
    ],
)
def test_a_command_that_only_reads_leaves_the_file_as_it_is(old, cli, command, monkeypatch):
    monkeypatch.chdir(old.parent)
    shutil.copy(format_1.RETURNED, old.parent)
    Path("texts.csv").write_text("text\nAda left.\n")
    cli(*command.split())
    assert old.read_bytes() == format_1.FILE.read_bytes()


def test_a_file_that_is_merged_restored_from_or_refused_as_a_target_stays_as_it_is(old, tmp_path):
    returned = Path(shutil.copy(format_1.RETURNED, tmp_path))
    with evalstudio.open(old) as project:
        (backup,) = project.backups()
        before = backup.path.read_bytes()
        project.merge(returned, preview=True)
        project.merge(returned)
        with pytest.raises(InputError, match="overwrite a project"):
            project.export("ner", returned)
        with pytest.raises(OverwriteError):
            project.save_copy(returned)
        project.restore(backup)
        assert is_whole(project)
        assert project.undo()
    assert (returned.read_bytes(), backup.path.read_bytes()) == (format_1.RETURNED.read_bytes(), before)


def test_the_backup_in_the_old_format_is_named_and_never_thinned_out(old, caplog):
    with evalstudio.open(old) as project:
        (backup,) = project.backups()
        project.back_up()
    assert str(backup.path) in caplog.text
    backups.thin(backup.path.parent, datetime.now(UTC) + timedelta(days=400))
    assert file.needs_upgrade(backup.path)


def test_a_read_only_file_opens_and_scores(old, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    with evalstudio.open(old) as project:
        assert is_whole(project)
        assert project.score("translation", metrics="chrf", systems="system").value[0] == 100
        with pytest.raises(SaveError, match="read-only"):
            project.remove_dataset("ner")
    assert old.read_bytes() == format_1.FILE.read_bytes()


@pytest.mark.parametrize("is_written", [False, True], ids=["before the file is locked", "while it is locked"])
def test_a_second_opening_waits_for_the_upgrade_however_long_it_takes(old, monkeypatch, is_written):
    begun, second_waits = threading.Event(), threading.Event()
    migrate, lock = file.migrate, file.upgrade_lock

    def slow_migration(connection):
        connection.execute(f"PRAGMA cache_size = {1 if is_written else 10_000}")
        migrate(connection)
        begun.set()
        assert second_waits.wait(60)

    def watched_lock(path):
        if begun.is_set():
            second_waits.set()
        return lock(path)

    def open_impatiently():
        with Project(old, timeout=0) as project:
            return len(project.backups())

    monkeypatch.setattr(file, "migrate", slow_migration)
    monkeypatch.setattr(file, "upgrade_lock", watched_lock)
    with ThreadPoolExecutor() as threads:
        first = threads.submit(open_impatiently)
        assert begun.wait(60)
        assert file.needs_upgrade(old)
        assert (open_impatiently(), first.result()) == (1, 1)
    assert not file.needs_upgrade(old)


def test_a_missing_table_is_not_upgraded_to_an_empty_one(old):
    sql(old, "DROP TABLE spans")
    with pytest.raises(DamagedError, match="no table 'spans'"):
        evalstudio.open(old)


def test_damage_to_a_large_file_is_noticed_before_it_is_upgraded(old, tmp_path):
    sql(old, "INSERT INTO kept_counts VALUES ('padding', zeroblob(2000000))")
    data = old.read_bytes()
    start = data.index(b"AssertionError") // PAGE * PAGE
    old.write_bytes(data := data[:start] + bytes(PAGE) + data[start + PAGE :])
    with pytest.raises(DamagedError):
        evalstudio.open(old)
    assert old.read_bytes() == data
    assert recover(old, tmp_path / "new.evalstudio") == ["trials"]
    with evalstudio.open(tmp_path / "new.evalstudio") as project:
        assert format_1.layers_in(project, "ner") == format_1.CONTENT["ner"].layers


@pytest.mark.parametrize(
    "source", [format_1_judged.FILE, format_1_adjudicated.FILE], ids=lambda path: path.stem
)
def test_what_is_left_can_be_recovered_whichever_table_is_lost(source, tmp_path):
    with closing(backups.read_only(source)) as connection:
        roots = dict(connection.execute("SELECT name, rootpage FROM sqlite_master WHERE type = 'table'"))
    data, damaged, recovered = source.read_bytes(), tmp_path / "damaged.evalstudio", set()
    for table, page in roots.items():
        damaged.write_bytes(data[: (page - 1) * PAGE] + bytes(PAGE) + data[page * PAGE :])
        with pytest.raises(DamagedError):
            evalstudio.open(damaged)
        with suppress(ProjectError):
            recover(damaged, tmp_path / table)
            with evalstudio.open(tmp_path / table) as project:
                assert all(project.corpus(dataset.name).items for dataset in project.datasets())
                project.conflicts()
            recovered.add(table)
    assert roots.keys() - recovered == {"datasets", "items", "texts", "properties"}
