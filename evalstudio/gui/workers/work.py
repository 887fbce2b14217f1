"""What the window's own jobs do, in another process. No Qt here."""

from pathlib import Path
from typing import Any

from evalstudio.gui.workers.process import Context
from evalstudio.project.project import Project
from evalstudio.store.backups import Backup


def back_up(context: Context, path: Path) -> None:
    with Project(path) as project:
        project.back_up()


def save_copy(context: Context, path: Path, target: Path) -> None:
    with Project(path) as project:
        project.save_copy(target, overwrite=True)


def restore(context: Context, path: Path, backup: Backup) -> None:
    with Project(path) as project:
        project.restore(backup)


def forget_history(context: Context, path: Path) -> tuple[int, int]:
    """Returns the file's size before and after."""
    before = path.stat().st_size
    with Project(path) as project:
        project.forget_history()
    return before, path.stat().st_size


def search(context: Context, path: Path, dataset: str, wanted: str) -> list[int]:
    with Project(path) as project:
        return project.store.items.ids(dataset, wanted)


def make_sample(context: Context, path: Path) -> Path:
    from evalstudio.project.sample import build_sample

    return build_sample(path, context.progress)


def write_export(context: Context, path: Path, dataset: str, target: Path, **choices: Any) -> list[str]:
    from evalstudio.project.exports.exporting import export

    with Project(path) as project:
        return export(project.store, dataset, target, overwrite=True, progress=context.progress, **choices)


def write_report(
    context: Context, path: Path, dataset: str | None, target: Path, **choices: Any
) -> list[str]:
    from evalstudio.project.exports.reporting import report

    with Project(path) as project:
        return report(project.store, target, dataset, overwrite=True, progress=context.progress, **choices)
