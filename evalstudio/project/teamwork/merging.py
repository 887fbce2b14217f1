"""Merging the files that come back."""

import os
from collections.abc import Iterable
from dataclasses import replace

from evalstudio.annotations.team.merges import MergeReport, RemovedEntry
from evalstudio.core.errors import InputError
from evalstudio.core.progress import Progress, silent
from evalstudio.project.annotation.field_changes import merged_field_notes
from evalstudio.project.paths import SUFFIX, Location, as_path
from evalstudio.store.merge import check_origin, merge_files
from evalstudio.store.store import Store


def merge(
    store: Store,
    files: Location | Iterable[Location],
    *,
    preview: bool = False,
    leave_out: str | Iterable[str | RemovedEntry] = (),
    progress: Progress = silent,
) -> MergeReport:
    """Merge returned files, or plain copies of the project, as one step. A folder stands for its projects.

    A label, relation or field that was removed here comes back if new work uses it. Name it in `leave_out`
    to leave that work out instead.
    """
    paths = []
    for path in map(as_path, [files] if isinstance(files, str | os.PathLike) else files):
        inside = sorted(path.glob(f"[!.]*{SUFFIX}")) if path.is_dir() else []
        paths += [file for file in inside if not file.samefile(store.path)] or [path]
    if not paths:
        raise InputError("There are no files to merge", remedy="Name the files that came back.")
    for path in paths:
        check_origin(store, path)
    if not preview:
        progress(0, len(paths), "Backing up")
        store.file.backups.make("before merging")
    unwanted = [leave_out] if isinstance(leave_out, str) else list(leave_out)
    report = merge_files(store, paths, preview=preview, leave_out=unwanted, progress=progress)
    met = {entry.name for entry in report.removed_entries}
    idle = [
        f"Nothing is left out for {name}: no new work uses a removed label, relation or field of that name."
        for name in unwanted
        if isinstance(name, str) and name not in met
    ]
    outcomes = (entry.outcome(preview) for entry in report.removed_entries)
    return replace(report, notes=[*report.notes, *outcomes, *idle, *merged_field_notes(store)])
