"""Writing people's files, and recording the round that they make."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from evalstudio.core.datasets import Layer, Role
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.core.portable_names import folded_name, portable_name
from evalstudio.core.progress import Progress, silent
from evalstudio.project.paths import SUFFIX, Location, as_path, make_folder
from evalstudio.project.scores.selection import Names, names
from evalstudio.project.teamwork.dividing import (
    Division,
    PlannedShare,
    check_division,
    check_fields,
    plan_shares,
)
from evalstudio.project.teamwork.handout_contents import dataset_copy, tutorial_of, with_campaign
from evalstudio.project.teamwork.numbered_shares import round_with_share
from evalstudio.project.teamwork.rounds import dataset_names, dataset_of_round, get_round, shares_of
from evalstudio.store import handout
from evalstudio.store.shares import HandoutOptions, Round, Share
from evalstudio.store.store import Store

_LONGEST_NAME = 200
"""Bytes. A longer name is refused, since cutting it would lose the person or the round."""


@dataclass(frozen=True, slots=True)
class Handout:
    annotator: str
    path: Path
    items: int


def hand_out(
    store: Store,
    annotator: str,
    path: Location,
    dataset: Names = None,
    *,
    items: Collection[int] | None = None,
    suggestions: bool = True,
    metadata: Collection[str] | None = None,
    show_grammatical: bool = False,
    lock_scheme: bool = False,
) -> Handout:
    """Write a project file for one person, with these datasets or all, and the items with these ids or all.

    It holds no gold and no other person's answers. Texts to be judged go in without their systems' names,
    and pairs in a shuffled order. `metadata` names the fields that go along: by default none to judges.
    With `lock_scheme` they can add or change no label, relation or field. Someone who gets just what
    everyone in the last round got joins that round.
    """
    annotator, wanted = annotator.strip(), None if items is None else set(items)
    options = _options(
        metadata, suggestions=suggestions, show_grammatical=show_grammatical, lock_scheme=lock_scheme
    )
    rounds = {}
    for name in dataset_names(store, dataset):
        if ids := tuple(item for item in store.items.ids(name) if wanted is None or item in wanted):
            rounds[name] = Round(store.shares.next_number(name), (Share(annotator, ids),), options)
            for last in store.shares.rounds(name)[-1:]:
                if last.options == options and {s.items for s in last.shares} == {ids} and last.given:
                    others = (share for share in last.shares if share.annotator != annotator)
                    rounds[name] = replace(last, shares=(*others, Share(annotator, ids)))
    return _write_rounds(store, rounds, {annotator: as_path(path)})[0]


def hand_out_shares(
    store: Store,
    /,
    annotators: Sequence[str],
    folder: Location,
    dataset: Names = None,
    *,
    overlap: float = 1.0,
    together: str | None = None,
    strata: str | None = None,
    items: Collection[int] | None = None,
    only_unassigned: bool | None = None,
    count: int | None = None,
    sample: bool = False,
    seed: int = 0,
    suggestions: bool = True,
    metadata: Collection[str] | None = None,
    show_grammatical: bool = False,
    lock_scheme: bool = False,
    progress: Progress = silent,
) -> list[Handout]:
    """Deal a round to several people, and write a file for each into a folder.

    The items are those that nobody has, or all if there are none. Everyone gets the share `overlap`.
    Items with the same `together` metadata stay in one share, and each share has the `strata` in proportion.
    `count` deals only so many: the next, or a `sample`. The last keywords are those of `hand_out`.
    """
    division = Division(overlap, together, strata, items, only_unassigned, count, sample, seed)
    options = _options(
        metadata, suggestions=suggestions, show_grammatical=show_grammatical, lock_scheme=lock_scheme
    )
    planned = _checked_shares(store, annotators, dataset, division)
    return hand_out_planned(
        store, {share.annotator: share.items for share in planned}, folder, options, progress
    )


def preview_shares(
    store: Store,
    /,
    annotators: Sequence[str],
    dataset: Names = None,
    *,
    overlap: float = 1.0,
    together: str | None = None,
    strata: str | None = None,
    items: Collection[int] | None = None,
    only_unassigned: bool | None = None,
    count: int | None = None,
    sample: bool = False,
    seed: int = 0,
) -> list[PlannedShare]:
    """What `hand_out_shares` would give each person with these choices of items and division."""
    division = Division(overlap, together, strata, items, only_unassigned, count, sample, seed)
    return _checked_shares(store, annotators, dataset, division)


def _checked_shares(
    store: Store, annotators: Sequence[str], dataset: Names, division: Division
) -> list[PlannedShare]:
    people = [name.strip() for name in names(annotators)]
    check_distinct(people)
    planned = plan_shares(store, people, dataset_names(store, dataset), division)
    if not any(share.size for share in planned):
        raise ProjectError("There are no items to hand out. Import some first.")
    if idle := [share.annotator for share in planned if not share.size]:
        raise InputError(f"{idle[0]} would get no items", remedy="Raise the overlap, or name fewer people.")
    return planned


def check_distinct(people: Sequence[str]) -> None:
    """Their files must not have the same name on any system."""
    if len({folded_name(portable_name(person, _LONGEST_NAME)) for person in people}) < max(len(people), 1):
        raise InputError(
            "Each annotator needs a name of their own", remedy="Tell them apart by more than case."
        )


def hand_out_planned(
    store: Store,
    queues: Mapping[str, Mapping[str, Sequence[int]]],
    folder: Location,
    options: HandoutOptions,
    progress: Progress = silent,
) -> list[Handout]:
    """A new round from each person's item ids, by dataset and in order, however they were dealt."""
    rounds = {}
    for name in dict.fromkeys(name for queue in queues.values() for name in queue):
        given = [(person, tuple(queue[name])) for person, queue in queues.items() if queue.get(name)]
        shares = tuple(Share(person, ids, part) for part, (person, ids) in enumerate(given))
        rounds[name] = Round(store.shares.next_number(name), shares, options)
    return write_into_folder(store, rounds, queues, folder, progress)


def write_into_folder(
    store: Store, rounds: Mapping[str, Round], people: Iterable[str], folder: Location, progress: Progress
) -> list[Handout]:
    """As `_write_rounds`, with a file named after each person. A refusal leaves no empty folder behind."""
    paths = {person: as_path(folder) / file_name(store, person, rounds) for person in people}
    _check(store, rounds, paths)
    make_folder(as_path(folder))
    return _write_rounds(store, rounds, paths, progress)


def hand_out_share(
    store: Store,
    annotator: str,
    path: Location,
    dataset: Names,
    share: tuple[int, int],
    division: Division,
    **options: Any,
) -> Handout:
    """Write one share of several: `(1, 3)` is the second of three. `options` are as for `hand_out`."""
    annotator, datasets = annotator.strip(), dataset_names(store, dataset)
    check_division(division, [item for name in datasets for item in store.items.all(name)])
    rounds = {
        name: replace(round_with_share(store, name, annotator, *share, division), options=_options(**options))
        for name in datasets
        if store.items.count(name)
    }
    return _write_rounds(store, rounds, {annotator: as_path(path)})[0]


def hand_out_again(store: Store, annotator: str, path: Location, dataset: Names, number: int) -> Handout:
    """Write a person's file of a round again, with their work as far as it has been merged."""
    dataset = dataset_of_round(store, dataset, number)
    rounds, paths = {dataset: get_round(store, dataset, number)}, {annotator: as_path(path)}
    shares_of(rounds[dataset], annotator)
    _check(store, rounds, paths)
    return _write_files(store, rounds, paths, silent)[0]


def _write_rounds(
    store: Store, rounds: Mapping[str, Round], paths: Mapping[str, Path], progress: Progress = silent
) -> list[Handout]:
    """Record each dataset's round and write these people's files, as one step: all or nothing."""
    _check(store, rounds, paths)
    with store.step(f"Hand out to {', '.join(paths)}"):
        for name, new in rounds.items():
            for person in dict.fromkeys(share.annotator for share in new.given):
                if not store.layers.find(name, person):
                    store.layers.add(name, Layer(person))
            store.shares.put_round(name, new if new.id else replace(new, date=date.today().isoformat()))
        return _write_files(store, rounds, paths, progress)


def file_name(store: Store, annotator: str, rounds: Mapping[str, Round]) -> str:
    """A person's later files carry the round, so that saving one does not replace an earlier one."""
    earlier = any(
        share.annotator == annotator and old.number < new.number
        for name, new in rounds.items()
        for old in store.shares.rounds(name)
        for share in old.shares
    )
    number = f"-round-{max(new.number for new in rounds.values())}" if earlier else ""
    return portable_name(f"{store.path.stem}-{annotator}{number}", _LONGEST_NAME) + SUFFIX


def _options(metadata: Collection[str] | None = None, **switches: bool) -> HandoutOptions:
    sent = None if metadata is None else tuple(names(metadata if isinstance(metadata, str) else [*metadata]))
    return HandoutOptions(metadata=sent, **switches)


def _write_files(
    store: Store, rounds: Mapping[str, Round], paths: Mapping[str, Path], progress: Progress
) -> list[Handout]:
    whole = {name: dataset_copy(store, name, each.options) for name, each in rounds.items()}
    campaigns = {name: store.campaigns.get(name) for name in rounds}
    tutorials = {name: tutorial_of(store, name, campaigns[name]) for name in rounds}
    written: list[Handout] = []
    try:
        for person, path in paths.items():
            progress(len(written), len(paths), f"Writing {path.name}")
            copies = []
            for name, each in rounds.items():
                items = {item.id: item for item in whole[name].items}
                if ids := _items_of(each, person):
                    copy = replace(whole[name], items=[items[item] for item in ids])
                    copies.append(
                        with_campaign(
                            store,
                            copy,
                            whole[name].items,
                            campaigns[name],
                            person,
                            each.number,
                            tutorials[name],
                        )
                    )
            handout.write_handout(store, person, copies, path)
            written.append(Handout(person, path, sum(len(copy.items) for copy in copies)))
    except BaseException:
        for done in written:
            done.path.unlink(missing_ok=True)
        raise
    return written


def _items_of(given: Round, person: str) -> list[int]:
    shares = (share for share in given.given if share.annotator == person)
    return list(dict.fromkeys(item for share in shares for item in share.items))


def _check(store: Store, rounds: Mapping[str, Round], paths: Mapping[str, Path]) -> None:
    if owner := store.file.annotator:
        raise ProjectError(f"{store.path.name} is itself a hand-out, for {owner}. Hand out from the project.")
    for person, path in paths.items():
        if not person:
            raise InputError("The annotator needs a name")
        if len(os.fsencode(path.name)) > _LONGEST_NAME:
            raise InputError("The file's name is too long", path, remedy="Use a shorter name for the person.")
        if path.exists():
            remedy = "It may hold someone's work: move it, or choose another name."
            raise InputError("The file already exists", path, remedy=remedy)
        if not any(_items_of(each, person) for each in rounds.values()):
            raise ProjectError(f"There are no items to hand out to {person}. Import some first.")
    for name in rounds:
        for layer in store.layers.all(name):
            if layer.name in paths and layer.role is not Role.ANNOTATOR:
                cause = f"{layer.name!r} is the name of a {layer.role} layer in {name}"
                raise InputError(cause, remedy="Give the annotator another name.")
    if sent := [field for each in rounds.values() if not each.id for field in each.options.metadata or ()]:
        check_fields(sent, [item for name in rounds for item in store.items.all(name)])
