"""Errors that were marked in format 1, where a category was text and not a label."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

import evalstudio
from evalstudio.values import Label
from tests.released.format_1_judged import FILE, HARSH, MILD, REMOVED, RETURNED, WRONG, verdicts


@pytest.fixture
def project(tmp_path):
    with evalstudio.open(shutil.copy(FILE, tmp_path)) as project:
        yield project


def answer_of(project, layer):
    return project.corpus("de").layer(layer).answers[0]


def test_errors_last_in_conflicts_and_through_the_whole_history(project):
    for _ in range(2):
        assert [conflict.versions for conflict in project.conflicts()] == [(MILD, HARSH)]
        project.undo()
        assert answer_of(project, "trainee") == REMOVED
        while project.undo():
            pass
        assert project.datasets() == []
        while project.redo():
            pass


def test_a_label_that_was_added_under_a_categorys_name_does_not_block_undo(tmp_path):
    path = shutil.copy(FILE, tmp_path)
    with closing(sqlite3.connect(path)) as sql:
        sql.executescript(
            """INSERT INTO labels SELECT 7, id, 0, 'Accuracy', '#0072b2', '', '', NULL FROM datasets;
            INSERT INTO steps SELECT 100, 'Set the label Accuracy', max(time), 0, 0 FROM steps;
            INSERT INTO step_rows (side, tbl, row, existed) VALUES (200, 'labels', 7, 0)"""
        )
    with evalstudio.open(path) as project:
        while project.undo():
            pass
        assert project.datasets() == []
        while project.redo():
            pass
        assert Label("Accuracy", "#0072b2") in project.labels("de")
        assert answer_of(project, "judge") == MILD


def test_of_two_versions_the_one_with_more_verdicts_is_used_whatever_their_errors(project, tmp_path):
    project.save_copy(tmp_path / "copy.evalstudio")
    with evalstudio.open(tmp_path / "copy.evalstudio") as copy:
        copy.put_answer("de", "late", copy.items("de")[0].id, HARSH)
    project.put_answer("de", "late", project.items("de")[0].id, MILD)
    project.merge(copy.path)
    assert answer_of(project, "late") == MILD


def test_returned_errors_follow_a_category_that_was_renamed_after_the_upgrade(project, tmp_path):
    project.put_label("de", Label("Meaning"), was="Accuracy")
    returned = shutil.copy(RETURNED, tmp_path)
    assert project.merge(returned).changed
    assert answer_of(project, "visitor") == verdicts(cat=(replace(WRONG, category="Meaning"),))
    assert not project.merge(returned).changed


def test_a_view_gives_the_columns_that_the_table_of_errors_had(project):
    def errors(path, table):
        columns = 'answer, judgment, start, "end", severity, category, in_source, comment'
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as sql:
            return sql.execute(f"SELECT {columns} FROM {table}").fetchall()

    assert errors(project.path, "all_errors") == errors(FILE, "error_spans") != []
