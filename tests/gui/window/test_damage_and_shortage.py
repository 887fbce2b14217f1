"""A damaged file and a machine that runs short get an explanation and a way on."""

import errno

import pytest

from evalstudio.gui import alerts, jobs
from evalstudio.gui.dialogs.damaged import DamagedDialog
from evalstudio.gui.workers.process import JobBug
from tests.gui import job_work
from tests.gui.driving import click, dialog, wait_until
from tests.store.test_damage import filled, torn_copy


@pytest.mark.parametrize("way", ["ok", "recover"])
def test_a_torn_copy_offers_its_backups_and_its_remains(open_window, pick, tmp_path, way):
    with filled(tmp_path / "p.evalstudio", 2000) as project:
        project.back_up()
        torn = torn_copy(project, tmp_path / "copy.evalstudio")
    before, window = torn.read_bytes(), open_window()
    assert not window.open_project(torn)
    damaged = dialog(DamagedDialog)
    assert [row[1] for row in damaged.table.table.rows] == ["p"]
    pick(tmp_path / "new.evalstudio")
    click(getattr(damaged, way))
    opened = window.session.project
    assert (opened.path.name, opened.store.items.count("d"), torn.read_bytes()) == (
        "new.evalstudio",
        2000,
        before,
    )


@pytest.mark.parametrize(
    ("error", "said"), [(MemoryError(), "Memory ran out"), (OSError(errno.ENOSPC, "No space"), "is full")]
)
def test_a_shortage_in_the_window_or_a_job_is_no_bug(open_window, error, said):
    window, heard = open_window(), []
    window.report(error)
    assert said in dialog(alerts.Message).text.text()
    jobs.start(window, job_work.fail_with, error).failed.connect(heard.append)
    (failure,) = wait_until(lambda: heard)
    assert (said in str(failure), isinstance(failure, JobBug)) == (True, False)
