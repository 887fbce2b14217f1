"""What the window's own jobs do, in another process. No Qt here."""

from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import Any

from evalstudio.gui.workers.process import Context
from evalstudio.store.backups import Backup
from evalstudio.store.copies import write_copy
from evalstudio.store.store import Store


def on_store(
    context: Context, path: Path, verb: Callable[..., object], /, *args: Any, **keywords: Any
) -> Any:
    """Open a project and call `verb(store, ...)`. A verb that takes `progress` is given the job's."""
    if "progress" in signature(verb).parameters:
        keywords["progress"] = context.progress
    with Store(path) as store:
        return verb(store, *args, **keywords)


def upgrade(context: Context, path: Path) -> None:
    Store(path).close()


def make_sample(context: Context, path: Path) -> Path:
    from evalstudio.project.sample import build_sample

    return build_sample(path, context.progress)


def install_models(context: Context) -> None:
    from evalstudio.runners.installing import install_model_packages

    install_model_packages(context.progress)


# Verbs for `on_store`. Those of `project/` need nothing here.


def back_up(store: Store) -> None:
    store.file.backups.make()


def save_copy(store: Store, target: Path) -> None:
    write_copy(store.file, target)


def restore(store: Store, backup: Backup) -> None:
    store.history.restore(backup)


def forget_history(store: Store) -> tuple[int, int]:
    """Returns the file's size before and after."""
    before = store.path.stat().st_size
    store.history.forget()
    return before, store.path.stat().st_size


def search(store: Store, dataset: str, wanted: str) -> list[int]:
    return store.items.ids(dataset, wanted)
