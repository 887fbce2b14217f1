"""Where annotators agree and differ about annotations of any one kind, and what the gold has decided."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from evalstudio.annotations.answers import KINDS, Answer
from evalstudio.annotations.decisions import DECISIONS, Decision
from evalstudio.annotations.edits import tidied, unused_ids
from evalstudio.annotations.field_values import FIELD_VALUES
from evalstudio.annotations.kind import Kind, Target
from evalstudio.annotations.team.attributes import attributes_as_values, values_as_attributes
from evalstudio.core.bulk import quick_replace, quick_to_make

_REJECTIONS = {kind.rejects: kind for kind in KINDS if kind.rejects}

Vote = tuple[str, Any]
"""An annotator's name, and an annotation of theirs."""


@quick_to_make
@dataclass(frozen=True, slots=True)
class Alternative:
    """One annotation, and everyone who marked it. Its references are to the gold's ids."""

    annotation: Any
    supporters: tuple[str, ...] = ()
    votes: Sequence[Vote] = field(default=(), compare=False, repr=False)


@quick_to_make
@dataclass(frozen=True, slots=True)
class Dispute:
    """Rival versions of one annotation. Nobody supports more than one; the best supported is first."""

    kind: Kind[Any] = field(repr=False)
    options: tuple[Alternative, ...]
    absent: tuple[str, ...]
    """Those who marked none of them."""
    chosen: Any = None
    """What the gold has here: one of the options, or an annotation of the adjudicator's own."""
    decided: bool = False
    untouched: bool = False
    """The gold has nothing here, and has not rejected the first option."""

    @property
    def unanimous(self) -> bool:
        return len(self.options) == 1 and not self.absent

    @property
    def has_majority(self) -> bool:
        voters = len(self.absent) + sum(len(option.supporters) for option in self.options)
        return 2 * len(self.options[0].supporters) > voters

    def option_for(self, annotation: Any) -> Alternative | None:
        key = annotation and _identity(self.kind, annotation)
        return next((o for o in self.options if _identity(self.kind, o.annotation) == key), None)


def rival_groups(kind: Kind[Any], votes: Iterable[Vote], voters: int) -> list[tuple[Alternative, ...]]:
    """Everything that anyone marked, grouped with its rivals. Two marks by one person are never rivals."""
    by_identity: defaultdict[Hashable, list[Vote]] = defaultdict(list)
    for name, annotation in votes:
        by_identity[_identity(kind, annotation)].append((name, annotation))
    options = [
        Alternative(kind.consensus([annotation for _, annotation in same]), tuple(dict(same)), same)
        for same in by_identity.values()
    ]
    disputed = [option for option in options if len(option.supporters) < voters]
    if not disputed:
        return [(option,) for option in options]
    disputed.sort(key=lambda option: _position(kind, [option]))
    pairs = [(one, other) for _, one, other in kind.rivals([option.annotation for option in disputed])]
    rivals = {*pairs, *(pair[::-1] for pair in pairs)}
    group_of = {index: [index] for index in range(len(disputed))}
    for one, other in pairs:
        joined = sorted(group_of[one] + group_of[other])
        names = [name for index in joined for name in disputed[index].supporters]
        if len(names) == len(set(names)) and rivals.issuperset(product(group_of[one], group_of[other])):
            group_of.update(dict.fromkeys(joined, joined))
    return [(option,) for option in options if len(option.supporters) == voters] + [
        tuple(sorted((disputed[member] for member in group), key=lambda option: -len(option.supporters)))
        for index, group in group_of.items()
        if group[0] == index
    ]


def find_disputes(
    kind: Kind[Any],
    groups: Sequence[tuple[Alternative, ...]],
    voters: Collection[str],
    gold: Answer,
    asked: Callable[[Any], Collection[str]] | None = None,
) -> list[Dispute]:
    """Each group of rivals, unanimous ones too, with what the gold has decided, in the kind's order.

    `asked` says who could have marked an annotation, if not all the voters.
    """
    gold = attributes_as_values(gold) if kind is FIELD_VALUES else gold
    accepted, rejected = (_by_identity(kind, side.get(gold)) for side in (kind, _REJECTIONS[kind.name]))
    credited = defaultdict[int, set[str]](set)
    for decision in gold.decisions:
        credited[decision.subject].update(decision.supporters)
    disputes = []
    for group in groups:
        chosen, decided = None, True
        for option in group:
            key = _identity(kind, option.annotation)
            # A decision stands until the accepted option loses support or a rejected one gains it.
            if annotation := accepted.pop(key, None):
                chosen = chosen or annotation
                decided &= credited[annotation.id].intersection(voters).issubset(option.supporters)
            else:
                decided &= key in rejected and credited[rejected[key].id].issuperset(option.supporters)
        could_mark = asked(group[0].annotation) if asked else voters
        present = [name for option in group for name in option.supporters]
        absent = tuple([name for name in could_mark if name not in present])
        untouched = not chosen and _identity(kind, group[0].annotation) not in rejected
        disputes.append(Dispute(kind, group, absent, chosen, decided, untouched))
    for annotation in _assign(kind, disputes, list(accepted.values())):
        if credited[annotation.id].intersection(voters):
            # Everyone who marked it has since withdrawn it.
            disputes.append(Dispute(kind, (Alternative(annotation),), tuple(voters), annotation))
    return sorted(disputes, key=lambda dispute: _position(kind, dispute.options))


def as_accepted(disputes: Sequence[Dispute], gold: Answer) -> list[Dispute]:
    """Disputes of one kind, now that the gold has accepted the first option of some that were untouched."""
    kind = disputes[0].kind
    accepted = _by_identity(kind, kind.get(gold))
    return [
        Dispute(kind, d.options, d.absent, chosen, True)
        if d.untouched and (chosen := accepted.get(_identity(kind, d.options[0].annotation)))
        else d
        for d in disputes
    ]


def _assign(kind: Kind[Any], disputes: list[Dispute], unmarked: Sequence[Any]) -> list[Any]:
    """Make each gold annotation that nobody marked the choice in the likeliest dispute that has none.

    Returns those that fit no dispute.
    """
    if not unmarked:
        return []
    free = [(index, o.annotation) for index, d in enumerate(disputes) if not d.chosen for o in d.options]
    fits = defaultdict(list)
    for likeness, *pair in kind.rivals([*(annotation for _, annotation in free), *unmarked]):
        if min(pair) < len(free) <= max(pair):
            index = free[min(pair)][0]
            fits[max(pair) - len(free)].append((-likeness, not disputes[index].decided, index))
    unassigned = []
    for number, annotation in enumerate(unmarked):
        if indices := [index for *_, index in sorted(fits[number]) if not disputes[index].chosen]:
            disputes[indices[0]] = quick_replace(disputes[indices[0]], chosen=annotation, untouched=False)
        else:
            unassigned.append(annotation)
    return unassigned


def decide(gold: Answer, choices: Sequence[tuple[Dispute, Alternative | None]], adjudicator: str) -> Answer:
    """The gold with one option, or none, for each of these disputes of one kind, and the others rejected.

    A new choice takes over the id of the old, and its attributes, so that whatever refers to it stays.
    """
    kind = choices[0][0].kind
    gold = attributes_as_values(gold) if kind is FIELD_VALUES else gold
    ids = unused_ids(gold)
    rejections, present = _REJECTIONS[kind.name], _by_identity(kind, kind.get(gold))
    authors = [column.name for column in kind.referring(Target.AUTHOR)]
    inherited = [column.name for column in kind.columns if column.name in ("id", "attributes")]
    chains = {decision.subject: decision.chain for decision in gold.decisions}
    outdated, decisions = set[Hashable](), dict[int, Decision]()
    added: dict[str, list[Any]] = {kind.name: [], rejections.name: []}
    for dispute, choice in choices:
        if dispute.chosen:
            outdated.add(_identity(kind, dispute.chosen))
        edited = choice is not None and choice not in dispute.options
        for option in (*dispute.options, choice) if choice and edited else dispute.options:
            outdated.add(key := _identity(kind, option.annotation))
            if taken := option is choice or option == choice:
                kept = {name: getattr(dispute.chosen, name) for name in inherited if dispute.chosen}
                annotation = present.get(key) or quick_replace(
                    option.annotation, **(kept or {"id": next(ids)})
                )
            else:
                annotation = quick_replace(option.annotation, id=next(ids))
            added[kind.name if taken else rejections.name].append(annotation)
            proposers = {getattr(marked, author) for author in authors for _, marked in option.votes} - {""}
            decisions[annotation.id] = Decision(
                annotation.id,
                option.supporters,
                tuple(sorted(proposers)),
                adjudicator if taken and not option.supporters else "",
                taken and edited,
                chains.get(annotation.id),
            )
    changes: dict[str, Any] = {
        side.name: side.arranged(
            [*(old for old in side.get(gold) if _identity(kind, old) not in outdated), *added[side.name]]
        )
        for side in (kind, rejections)
    }
    others = [decision for decision in gold.decisions if decision.subject not in decisions]
    decided = quick_replace(gold, decisions=DECISIONS.arranged([*others, *decisions.values()]), **changes)
    decided = values_as_attributes(decided) if kind is FIELD_VALUES else decided
    return tidied(decided) if present or rejections.get(gold) else decided


def with_rejection(answer: Answer, kind: Kind[Any], annotation: Any) -> Answer:
    """The answer with an annotation that it no longer holds among the rejected. Its supporters go along."""
    rejections, rejected = _REJECTIONS[kind.name], replace(annotation, id=next(unused_ids(answer)))
    decisions = (
        replace(d, subject=rejected.id) if d.subject == annotation.id else d for d in answer.decisions
    )
    return DECISIONS.put(rejections.put(answer, [*rejections.get(answer), rejected]), decisions)


def _identity(kind: Kind[Any], annotation: Any) -> Hashable:
    return kind.identity and kind.identity(annotation)


def _by_identity(kind: Kind[Any], annotations: Iterable[Any]) -> dict[Hashable, Any]:
    return {_identity(kind, annotation): annotation for annotation in annotations}


def _position(kind: Kind[Any], options: Iterable[Alternative]) -> Any:
    return kind.order and min([kind.order(option.annotation) for option in options])
