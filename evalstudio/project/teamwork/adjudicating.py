"""Settling a gold layer from the annotators' finished answers."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace

from evalstudio.annotations.answers import NO_ANSWER, Answer, Status
from evalstudio.annotations.scheme import Scheme
from evalstudio.annotations.team.adjudication import Adjudication
from evalstudio.annotations.team.record import LEFT_OUT, flag_change, takes_part
from evalstudio.core.bulk import in_bulk
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.core.progress import Progress, silent
from evalstudio.core.results import counted
from evalstudio.project.annotation.schemes import scheme_of
from evalstudio.project.user import user_name
from evalstudio.store.store import Store
from evalstudio.store.tallies import done_only_by, has_finished_marks

_MADE_BY = "made by"
_ADJUDICATION = "adjudication"


@dataclass(frozen=True, slots=True)
class Acceptance:
    """What accepting the agreed answers did."""

    gold: str
    settled: int
    alone: int
    """How many of the items settled had only one annotator."""
    unsettled: int
    disputes: int
    flagged: int = 0
    """How many items were passed over because their gold is flagged."""
    incomplete: int = 0
    """How many items have no dispute left, but lack a required value."""
    left_alone: int = 0
    """How many items were passed over because only one person finished them."""

    def summary(self) -> str:
        text = f"{counted(self.settled, 'item')} settled in the layer {self.gold}"
        text += f", {self.alone:,} of them from one annotator alone." if self.alone else "."
        if self.unsettled and not self.settled:
            text = f"What is agreed is in the layer {self.gold}."
        if self.unsettled:
            text += (
                f" Left to decide: {counted(self.disputes, 'dispute')} in {counted(self.unsettled, 'item')}."
            )
        if self.left_alone:
            text += f" Not accepted, as only one person finished them: {counted(self.left_alone, 'item')}."
        if self.incomplete:
            text += f" A required field is empty in {counted(self.incomplete, 'item')}."
        if self.flagged:
            text += f" Flagged for you to confirm: {counted(self.flagged, 'item')}."
        return text


def annotators(store: Store, dataset: str) -> list[str]:
    """Those whose work counts."""
    return sorted(layer.name for layer in store.layers.all(dataset) if takes_part(layer))


def choose_annotators(store: Store, dataset: str, names: Collection[str]) -> None:
    """Count only these annotators in agreement, adjudication and the ranking by judgments."""
    layers = {layer.name: layer for layer in store.layers.all(dataset) if layer.role is Role.ANNOTATOR}
    wanted = {names} if isinstance(names, str) else set(names)
    if unknown := sorted(wanted - layers.keys()):
        raise InputError(
            f"{dataset} has no annotator {unknown[0]!r}", remedy=f"Choose from {', '.join(layers)}."
        )
    if not wanted:
        raise InputError("Choose at least one person")
    with store.step("Choose whose work counts"):
        for name, layer in layers.items():
            meta = {key: value for key, value in layer.meta.items() if key != LEFT_OUT}
            store.layers.update(
                dataset, name, replace(layer, meta=meta | ({} if name in wanted else {LEFT_OUT: "yes"}))
            )


def would_flag(store: Store, dataset: str, changes: Mapping[str, Mapping[int, Answer]]) -> int:
    """How many settled items would be flagged by these annotators' new answers, given by item id."""
    layers, flagged = {layer.name: layer for layer in store.layers.all(dataset)}, set[int]()
    for name, answers in changes.items():
        person = layers.get(name, Layer(name, Role.ANNOTATOR))
        for gold in (layer.name for layer in layers.values() if layer.role is Role.GOLD):
            golds = store.answers.all(dataset, gold, list(answers))
            before = store.answers.all(dataset, name, list(golds))
            flagged.update(
                item
                for item, old in golds.items()
                if flag_change(old, person, before.get(item, NO_ANSWER), answers[item]) != old
            )
    return len(flagged)


def can_adjudicate(store: Store, dataset: str) -> bool:
    return has_finished_marks(store, dataset)


def gold_name(store: Store, dataset: str) -> str:
    """The layer that adjudication writes to: the one it made, or else a new one, never an imported gold."""
    layers = {layer.name: layer for layer in store.layers.all(dataset)}
    adjudicated = [name for name, layer in layers.items() if layer.meta.get(_MADE_BY) == _ADJUDICATION]
    free = ("gold", "adjudicated", *(f"adjudicated {number}" for number in range(2, len(layers) + 2)))
    return adjudicated[0] if adjudicated else next(name for name in free if name not in layers)


def adjudication(store: Store, dataset: str, item_id: int, gold: str = "") -> Adjudication:
    """One item, ready for decisions. Pass each one's result to `put_decision`."""
    answers = {name: store.answers.get(dataset, name, item_id) for name in annotators(store, dataset)}
    so_far = store.answers.get(dataset, gold or gold_name(store, dataset), item_id)
    return _adjudication(answers, so_far, user_name(), scheme_of(store, dataset))


def put_decision(
    store: Store, dataset: str, item_id: int, answer: Answer, description: str = "Adjudicate", gold: str = ""
) -> None:
    """Save the gold answer that a decision on an `adjudication` gave."""
    with store.step(description):
        store.answers.put(dataset, _gold_layer(store, dataset, gold), item_id, answer)


def accept_agreed(
    store: Store,
    dataset: str,
    *,
    by_majority: bool = False,
    alone: bool = True,
    gold: str = "",
    progress: Progress = silent,
) -> Acceptance:
    """Accept, in one step, whatever all who finished an item, or more than half of them, agree on.

    Decisions already made stand, and gold that is done or flagged is left as it is. With `alone`, an item
    that only one person finished is taken from them.
    """
    step = f"Accept what {'a majority agrees' if by_majority else 'all agree'} on"
    return _accept(store, dataset, lambda people: alone or people > 1, step, by_majority, gold, progress)


def accept_single_work(store: Store, dataset: str, progress: Progress = silent) -> Acceptance:
    """Take each item that only one person finished from that person, in one step."""
    step = "Accept what only one person finished"
    return _accept(store, dataset, lambda people: people == 1, step, False, "", progress)


@in_bulk()
def _accept(
    store: Store,
    dataset: str,
    takes: Callable[[int], bool],
    description: str,
    by_majority: bool,
    gold: str,
    progress: Progress,
) -> Acceptance:
    """`takes` says whether to consider an item that so many people have finished."""
    gold, edited = gold or gold_name(store, dataset), store.file.get_property("edited")
    layers = {name: store.answers.all(dataset, name) for name in annotators(store, dataset)}
    if not can_adjudicate(store, dataset):
        raise ProjectError(
            f"No annotator has finished anything to adjudicate in {dataset}. Merge their files."
        )
    before, after = store.answers.all(dataset, gold), {}
    items = sorted({item for answers in layers.values() for item in answers})
    settled = single = unsettled = disputes = incomplete = left_alone = 0
    name, scheme = user_name(), scheme_of(store, dataset)
    for done, item in enumerate(items):
        if done % 50 == 0:
            progress(done, len(items), "Comparing annotators")
        answers = {person: layer.get(item, NO_ANSWER) for person, layer in layers.items()}
        work = _adjudication(answers, before.get(item, NO_ANSWER), name, scheme)
        if not work.answers or work.gold.status in (Status.DONE, Status.FLAGGED):
            continue
        if not takes(len(work.answers)):
            left_alone += len(work.answers) == 1
            continue
        after[item] = answer = work.accept_agreed(by_majority=by_majority)
        if answer.done:
            settled, single = settled + 1, single + (len(work.answers) == 1)
        elif left := work.after(answer).open:
            unsettled, disputes = unsettled + 1, disputes + len(left)
        else:
            incomplete += 1
    if after:
        with store.step(description):
            # The window may have decided or edited something while this ran in another process.
            for layer, then in (
                ({gold: before} | layers).items() if store.file.get_property("edited") != edited else ()
            ):
                now = store.answers.all(dataset, layer)
                after = {item: answer for item, answer in after.items() if now.get(item) == then.get(item)}
            store.answers.put_many(dataset, _gold_layer(store, dataset, gold), after)
    flagged = sum(answer.status is Status.FLAGGED for answer in before.values())
    return Acceptance(gold, settled, single, unsettled, disputes, flagged, incomplete, left_alone)


def unsettled_items(store: Store, dataset: str, gold: str = "") -> list[int]:
    """The ids of the items that someone has finished and whose gold is not done, in order."""
    return done_only_by(store, dataset, annotators(store, dataset), gold or gold_name(store, dataset))


def _adjudication(answers: dict[str, Answer], gold: Answer, adjudicator: str, scheme: Scheme) -> Adjudication:
    finished = {name: answer for name, answer in answers.items() if answer.done}
    return Adjudication(finished, gold, adjudicator or "adjudicator", scheme)


def _gold_layer(store: Store, dataset: str, gold: str) -> str:
    name = gold or gold_name(store, dataset)
    roles = {layer.name: layer.role for layer in store.layers.all(dataset)}
    if name not in roles:
        store.layers.add(dataset, Layer(name, Role.GOLD, {_MADE_BY: _ADJUDICATION}))
    elif roles[name] is not Role.GOLD:
        raise InputError(f"{name!r} is not a gold layer", remedy="Name a gold layer, or a new one.")
    return name
