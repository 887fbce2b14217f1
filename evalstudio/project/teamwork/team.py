"""Handing work out, merging what comes back, and seeing how far everyone has got."""

import hashlib
import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from evalstudio.core.answers import Status
from evalstudio.core.datasets import Dataset, Layer, Role
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.core.items import Item
from evalstudio.core.progress import Progress, silent
from evalstudio.core.team.merges import MergeReport
from evalstudio.core.team.record import takes_part
from evalstudio.project.judgments.rules import Rules
from evalstudio.project.paths import SUFFIX
from evalstudio.project.scores.lineup import Names, names
from evalstudio.store import handout
from evalstudio.store.merge import check_origin, merge_files
from evalstudio.store.store import Store
from evalstudio.store.tallies import effort
from evalstudio.tasks import get_task
from evalstudio.tasks.task import Task

PathName = str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class Handout:
    annotator: str
    path: Path
    items: int


@dataclass(frozen=True, slots=True)
class Workload:
    """How far one person has got with one dataset."""

    dataset: str
    annotator: str
    items: int
    """The size of their share, or of the dataset if they were handed none."""
    done: int
    in_progress: int
    flagged: int
    judgments: int
    seconds: float
    counted: bool = True
    """Whether their work counts in agreement and adjudication."""


def divide(items: Sequence[Item], people: int, overlap: float, together: str = "") -> list[list[Item]]:
    """A share for each person. Everyone gets the proportion `overlap`, and the rest is split among them.

    The common items are a sample from the whole dataset, the same on every call. Items with the same value
    of the metadata field `together` stay in one share.
    """
    if not 0 <= overlap <= 1:
        raise InputError(f"The overlap is {overlap:g}", remedy="Give a proportion from 0 to 1, such as 0.2.")
    if together and not any(together in item.meta for item in items):
        known = ", ".join(sorted({field for item in items for field in item.meta})) or "none"
        raise InputError(f"The items have no field {together!r}", remedy=f"Their fields are: {known}.")
    groups: dict[str | int, list[Item]] = {}
    for item in items:
        groups.setdefault(item.meta.get(together, item.id), []).append(item)
    common: set[int] = set()
    for group in sorted(groups.values(), key=lambda group: hashlib.sha256(b"%d" % group[0].id).digest()):
        if len(common) >= max(round(overlap * len(items)), overlap > 0):
            break
        common.update(item.id for item in group)
    owners: dict[int, int] = {}
    for group in groups.values():
        if group[0].id not in common:
            owner = int((len(owners) + len(group) / 2) * people / (len(items) - len(common)))
            owners.update((item.id, owner) for item in group)
    return [[item for item in items if owners.get(item.id, person) == person] for person in range(people)]


def hand_out(
    store: Store,
    annotator: str,
    path: PathName,
    dataset: Names = None,
    *,
    items: Collection[int] | None = None,
    suggestions: bool = True,
) -> Handout:
    """Write a project file for one person, with these datasets or all, and the items with these ids or all.

    It holds no gold and no other person's answers. Texts to be judged go in without their systems' names.
    """
    annotator, path = annotator.strip(), Path(path)
    datasets = _datasets(store, dataset)
    _check(store, annotator, path, datasets)
    wanted, shares = None if items is None else set(items), []
    for name in datasets:
        found = store.dataset(name)
        if own := [item for item in store.items(name) if wanted is None or item.id in wanted]:
            settings = {**found.settings, **({} if suggestions else {"suggestions": "no"})}
            shares.append(handout.Share(replace(found, settings=settings), own, judged_layers(store, found)))
    if not shares:
        raise ProjectError(f"There are no items to hand out to {annotator}. Import some first.")
    with store.step(f"Hand out to {annotator}"):
        for name in (share.dataset.name for share in shares):
            if all(layer.name != annotator for layer in store.layers(name)):
                store.add_layer(name, Layer(annotator))
        handout.write_handout(store, annotator, shares, path)
    handout.record_shares(store, annotator, shares)
    return Handout(annotator, path, sum(len(share.items) for share in shares))


def hand_out_shares(
    store: Store,
    annotators: Sequence[str],
    folder: PathName,
    dataset: Names = None,
    *,
    overlap: float = 1.0,
    together: str = "",
    suggestions: bool = True,
    progress: Progress = silent,
) -> list[Handout]:
    """Divide the items among several people, and write a file for each into a folder."""
    people, datasets = [name.strip() for name in names(annotators)], _datasets(store, dataset)
    paths = [Path(folder, file_name(store, person)) for person in people]
    if len({path.name.casefold() for path in paths}) < max(len(people), 1):
        raise InputError(
            "Each annotator needs a name of their own", remedy="Tell them apart by more than case."
        )
    divided = [divide(store.items(name), len(people), overlap, together) for name in datasets]
    shares = [{item.id for parts in divided for item in parts[index]} for index in range(len(people))]
    for person, path, share in zip(people, paths, shares, strict=True):
        _check(store, person, path, datasets)
        if not share:
            raise InputError(
                f"{person} would get no items", remedy="Raise the overlap, or name fewer people."
            )
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"The folder cannot be made: {error.strerror}", folder, remedy="Choose another."
        ) from error
    written: list[Handout] = []
    for person, path, share in zip(people, paths, shares, strict=True):
        progress(len(written), len(people), f"Writing {path.name}")
        written.append(hand_out(store, person, path, datasets, items=share, suggestions=suggestions))
    return written


def file_name(store: Store, annotator: str) -> str:
    """A name that is legal on a USB stick, whatever the person is called."""
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", f"{store.path.stem}-{annotator}") + SUFFIX


def merge(
    store: Store, files: PathName | Iterable[PathName], *, preview: bool = False, progress: Progress = silent
) -> MergeReport:
    """Merge returned files, or plain copies of the project, as one step. A folder stands for its projects."""
    paths = []
    for path in map(Path, [files] if isinstance(files, str | os.PathLike) else files):
        found = sorted(path.glob(f"[!.]*{SUFFIX}")) if path.is_dir() else []
        paths += [one for one in found if not one.samefile(store.path)] or [path]
    if not paths:
        raise InputError("There are no files to merge", remedy="Name the files that came back.")
    for path in paths:
        check_origin(store, path)
    if not preview:
        progress(0, len(paths), "Backing up")
        store.back_up("before merging")
    return merge_files(store, paths, preview=preview, progress=progress)


def workloads(store: Store, dataset: str | None = None) -> list[Workload]:
    """Each annotator's progress, as of the last merge."""
    found = []
    for name in [dataset] if dataset else [one.name for one in store.datasets()]:
        for layer in sorted(store.layers(name), key=lambda layer: layer.name):
            if layer.role is Role.ANNOTATOR:
                counts = store.status_counts(name, layer.name)
                started = counts[Status.DONE], counts[Status.IN_PROGRESS], counts[Status.FLAGGED]
                size = handout.share_size(store, layer.id) or store.item_count(name)
                spent = effort(store, layer.id)
                found.append(Workload(name, layer.name, size, *started, *spent, takes_part(layer)))
    return found


def _datasets(store: Store, given: Names) -> list[str]:
    return [store.dataset(name).name for name in names(given)] or [found.name for found in store.datasets()]


def _check(store: Store, annotator: str, path: Path, datasets: Sequence[str]) -> None:
    if owner := store.get_property(handout.ANNOTATOR):
        raise ProjectError(f"{store.path.name} is itself a hand-out, for {owner}. Hand out from the project.")
    if not annotator:
        raise InputError("The annotator needs a name")
    if path.exists():
        remedy = "It may hold someone's work: move it, or choose another name."
        raise InputError("The file already exists", path, remedy=remedy)
    for dataset in datasets:
        for layer in store.layers(dataset):
            if layer.name == annotator and layer.role is not Role.ANNOTATOR:
                cause = f"{annotator!r} is the name of a {layer.role} layer in {dataset}"
                raise InputError(cause, remedy="Give the annotator another name.")


def is_judged(dataset: Dataset) -> bool:
    """Whether people judge other layers' answers here, instead of giving their own."""
    return type(get_task(dataset.task)).judged is not Task.judged


def judged_layers(store: Store, dataset: Dataset) -> list[str]:
    """The layers that a judge needs to see. In a task with nothing to judge, none: they would be answers."""
    if not is_judged(dataset):
        return []
    roles = (Role.SYSTEM, Role.GOLD) if Rules.of(dataset.settings).references else (Role.SYSTEM,)
    return [layer.name for layer in store.layers(dataset.name) if layer.role in roles]
