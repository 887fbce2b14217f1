"""A project saved in a released format opens whole in every later version."""

import shutil
import sqlite3
from contextlib import closing

import pytest

import evalstudio
from evalstudio.store import schema
from evalstudio.values import Label
from tests.released import format_1


@pytest.fixture
def project(tmp_path):
    with evalstudio.open(shutil.copy(format_1.FILE, tmp_path)) as project:
        yield project


def test_format_1_opens_whole(project):
    assert [(d.name, d.task, d.guidelines) for d in project.datasets()] == [
        (task, task, f"Guidelines for {task}.") for task in format_1.CONTENT
    ]
    for task, content in format_1.CONTENT.items():
        corpus = project.corpus(task)
        # An error's category is a label.
        assert corpus.labels == ([Label("Accuracy")] if task == "translation" else content.labels)
        assert (list(corpus.items), list(corpus.attributes)) == (content.items, content.attributes)
        assert (format_1.layers_in(project, task), corpus.settings) == (content.layers, content.settings)
    (conflict,) = project.conflicts()
    assert {version.note for version in conflict.versions} == {"Mine", "Theirs"}


def test_format_1_scores(project):
    rows = project.score().query("system == 'system' and slice == 'all'")
    values = {(row.dataset, row.metric): row.value for row in rows.itertuples()}
    assert {key: values[key] for key in format_1.SCORES} == pytest.approx(format_1.SCORES)


def test_format_1_keeps_its_history(project):
    assert project.redo().description == "Remove the dataset code"
    while project.undo():
        pass
    assert project.datasets() == []
    while project.redo():
        pass
    assert format_1.layers_in(project, "ner") == format_1.CONTENT["ner"].layers


def test_a_format_1_hand_out_still_merges(project, tmp_path):
    project.merge(shutil.copy(format_1.RETURNED, tmp_path))
    assert project.corpus("ner").layer("visitor").answers[0].spans == (format_1.OSLO,)
    (verdict,) = project.corpus("translation").layer("visitor").answers[0].judgments
    assert (verdict.first, verdict.second, verdict.outcome) == ("other", "system", "second")


def test_the_tables_do_not_change_without_a_migration(project, tmp_path):
    def tables(path):
        with closing(sqlite3.connect(path)) as sql:
            return {table: sql.execute(f"PRAGMA table_info({table})").fetchall() for table in schema.TABLES}

    with evalstudio.create(tmp_path / "new.evalstudio") as new:
        assert tables(project.path) == tables(new.path)
