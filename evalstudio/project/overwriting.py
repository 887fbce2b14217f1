"""Which files an output may replace. Every command, method and dialog that writes one asks here first."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from evalstudio.core.errors import InputError, OverwriteError
from evalstudio.project.paths import is_project
from evalstudio.store.copies import is_unedited_copy
from evalstudio.store.store import Store

_IMPORTED = "imported files"
"""The property that holds their fingerprints. Paths would show the user's folders to whoever gets a copy."""
_READ_TOGETHER = (".txt", ".ann")


def check_output(
    path: Path, store: Store | None = None, inputs: Iterable[Path] = (), *, overwrite: bool = False
) -> None:
    """Refuse an output that would replace a project, or without `overwrite` a file that is worth keeping.

    `inputs` are the files and folders that it is made from. A folder as output stands for the files in it.
    """
    if is_project(path.resolve()):
        raise InputError("This would overwrite a project", path, remedy="Choose another file name.")
    if not overwrite:
        _check_replaceable(path, store, inputs)


def check_copy(path: Path, store: Store) -> None:
    """Refuse a copy of a project in the place of any project but an earlier copy that nobody has edited."""
    if path.exists() and store.path.exists() and path.samefile(store.path):
        return  # The store refuses this whatever it is told.
    if path.is_file() and is_project(path) and not is_unedited_copy(store.file, path):
        raise OverwriteError("The copy would replace a project that may hold other work", path)
    _check_replaceable(path, store, ())


def record_imported(store: Store, paths: Iterable[Path], hashes: Iterable[str]) -> None:
    """Remember files, so that no output replaces them. `hashes` are those that their layers keep."""
    new = {mark for path in paths for file in _files_read(path) for mark in _fingerprints(file, store)}
    known = set(store.file.get_property(_IMPORTED).split())
    if new := {*new, *map(_digest, hashes)} - known:
        store.file.set_property(_IMPORTED, " ".join(sorted(known | new)))


def _check_replaceable(path: Path, store: Store | None, inputs: Iterable[Path]) -> None:
    targets = [file for file in (sorted(path.iterdir()) if path.is_dir() else [path]) if file.is_file()]
    if not targets:
        return
    read = {_identity(file) for source in inputs for file in _files_read(source)}
    imported = set(store.file.get_property(_IMPORTED).split()) if store else set()
    unrecorded = _unrecorded_imports(store, imported) if store else set()
    for target in targets:
        if _identity(target) in read:
            raise OverwriteError("The output would replace the input", target)
        if store and (imported & _fingerprints(target, store) or _has_hash(target, unrecorded)):
            raise OverwriteError(f"The output would replace a file that {store.path.name} imported", target)
        # The system lets an administrator write anything, so the mode counts too.
        if not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
            raise OverwriteError("The output would replace a read-only file", target)


def _files_read(path: Path) -> Iterator[Path]:
    """The files that reading `path` may open: all of a folder's, and both halves of a brat document."""
    if path.is_dir():
        candidates: Iterable[Path] = path.rglob("*")
    elif path.suffix in _READ_TOGETHER and path.with_suffix(".ann").is_file():
        candidates = map(path.with_suffix, _READ_TOGETHER)
    else:
        candidates = [path]
    return filter(Path.is_file, candidates)


def _identity(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_dev, status.st_ino


def _fingerprints(file: Path, store: Store) -> set[str]:
    """One of them outlasts editing the file, moving it, or moving it along with the project.

    None is of the content, which an export may well share with the file that it came from.
    """
    place, status, folder = file.resolve(), file.stat(), store.path.resolve().parent
    marks = [str(place), f"{place.name} {status.st_size} {status.st_mtime_ns}"]
    if place.drive == folder.drive:
        marks.append(os.path.relpath(place, folder))
    return set(map(_digest, marks))


def _unrecorded_imports(store: Store, imported: set[str]) -> set[tuple[str, str]]:
    """The hashes and names of files that only their layers remember, as after a merge."""
    return {
        (sha256, layer.meta.get("file", ""))
        for dataset in store.datasets.all()
        for layer in store.layers.all(dataset.name)
        for sha256 in layer.meta.get("sha256", "").split()
        if _digest(sha256) not in imported
    }


def _has_hash(file: Path, names: set[tuple[str, str]]) -> bool:
    wanted = [sha256 for sha256, listed in names if f" {file.name} " in f" {listed} "]
    return bool(wanted) and hashlib.sha256(file.read_bytes()).hexdigest() in wanted


def _digest(text: str) -> str:
    return hashlib.blake2b(os.fsencode(text), digest_size=7).hexdigest()
