"""Edits and comparisons of whole answers. They loop over the kinds."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, count
from operator import attrgetter, is_
from typing import Any, get_origin

from evalstudio.annotations.answers import KINDS, NO_ANSWER, Answer, Status, kinds_in
from evalstudio.annotations.field_values import FIELD_VALUES
from evalstudio.annotations.kind import Kind, Target, new_id
from evalstudio.core.sequences import Edited, difference, is_edit_of
from evalstudio.core.text.rewording import Rewording

Edit = Callable[[Kind[Any], Any], Any]
"""From an annotation to what takes its place, or to None."""
Respelling = Callable[[str, str], tuple[str, str]]
"""From a field's name and value to new ones. If either is empty, the value is dropped."""

_id = attrgetter("id")


@cache
def _kinds_referring(target: Target) -> list[Kind[Any]]:
    return [kind for kind in KINDS if kind.referring(target)]


def size(answer: Answer) -> int:
    return sum(len(kind.get(answer)) for kind in KINDS)


def edited(answer: Answer, edit: Edit, kinds: Collection[Kind[Any]] = KINDS) -> Answer:
    """The answer with each annotation edited, or each of these kinds.

    In a sorted kind, annotations that become equal become one. References follow, and whatever referred to
    an annotation that is dropped goes with it.
    """
    heirs: dict[int, int | None] = {}
    for kind in KINDS:
        if not (old := kind.get(answer)):
            continue
        new = [edit(kind, annotation) for annotation in old] if kind in kinds else list(old)
        if heirs:
            new = [_redirected(kind, each, Target.ANNOTATION, heirs) for each in new]
        if all(map(is_, old, new)):
            continue
        kept = [each for each in new if each is not None]
        if kind.order:
            # An annotation that was not edited keeps its id, and equal ones that were there before stay.
            first = {each: each for was, each in zip(old, new, strict=True) if each is was}
            for index, (was, each) in enumerate(zip(old, new, strict=True)):
                if each is not None and each is not was:
                    new[index] = first.setdefault(each, each)
            kept = list({id(each): each for each in new if each is not None}.values())
        if kind.has_ids:
            fates = ((was.id, each and each.id) for was, each in zip(old, new, strict=True))
            heirs.update((number, heir) for number, heir in fates if heir != number)
        answer = kind.put(answer, kept)
    return answer


def _redirected(kind: Kind[Any], annotation: Any, target: Target, new: Mapping[Any, Any]) -> Any:
    """A reference that `new` lacks stays as it is."""
    return None if annotation is None else kind.redirected(annotation, target, lambda old: new.get(old, old))


def renamed(answer: Answer, names: Mapping[Target, Mapping[str, str | None]]) -> Answer:
    """The answer with other names for labels or layers. What refers to one that is now None is dropped."""

    def rename(kind: Kind[Any], annotation: Any) -> Any:
        for target, new in names.items():
            annotation = _redirected(kind, annotation, target, new)
        return annotation

    return edited(answer, rename, [kind for target in names for kind in _kinds_referring(target)])


def deduplicated(answer: Answer) -> Answer:
    return edited(answer, lambda kind, annotation: replace(annotation) if kind.order else annotation)


def respelt(answer: Answer, respell: Respelling) -> Answer:
    """The answer with other names for fields and their values."""
    return edited(answer, lambda kind, each: kind.respell(each, respell) if kind.respell else each)


def reworded(answer: Answer, rewording: Rewording) -> Answer:
    """The answer for the item's corrected text."""
    moved = edited(answer, lambda kind, each: kind.move(each, rewording) if kind.move else None)
    to_be_made_again = any(kind.get(answer) for kind in KINDS if not kind.move) and not size(moved)
    return replace(moved, status=Status.NOT_STARTED) if to_be_made_again else moved


def without_results(answer: Answer) -> Answer:
    """Without what a program made of the item's text."""
    return edited(answer, lambda kind, annotation: annotation if kind.move else None)


def references(answer: Answer, target: Target) -> set[Any]:
    """The names, or ids, of whatever of this sort the answer refers to."""
    names: set[Any] = set()
    for kind in _kinds_referring(target):
        for column in kind.referring(target) if kind.get(answer) else ():
            cells = map(attrgetter(column.name), kind.get(answer))
            names.update(chain.from_iterable(cells) if get_origin(column.type) is tuple else cells)
    return names - {None, "", 0}


_WITH_IDS = [kind for kind in KINDS if kind.has_ids]
_WITHIN_WITH_IDS = [kind for kind in _WITH_IDS if kind.within]
_IDENTIFIED_OR_REFERRING = [kind for kind in KINDS if kind.has_ids or kind.referring(Target.ANNOTATION)]
_id_holders = attrgetter(*(kind.name for kind in _WITH_IDS if not kind.within))
_referrers = attrgetter(*(kind.name for kind in _kinds_referring(Target.ANNOTATION)))


def _identified(answer: Answer) -> Iterator[Any]:
    return chain.from_iterable([kind.get(answer) for kind in _WITH_IDS])


def unused_ids(answer: Answer) -> Iterator[int]:
    """The smallest ids that are free in this answer. Unlike `new_id`, they are the same each time."""
    used = references(answer, Target.ANNOTATION).union(map(_id, _identified(answer)))
    return (number for number in count(1) if number not in used)


def _has_references(answer: Answer) -> bool:
    return any(_referrers(answer))


def tidied(answer: Answer, earlier: Answer = NO_ANSWER) -> Answer:
    """The answer as it is stored: no two annotations share an id, and none refers to one that is gone.

    The `earlier` answer must be tidy, since only what differs from it is checked. Of an annotation and a copy
    of it, the one that the earlier answer had keeps the id.
    """
    if _repeats_an_id(answer, earlier):
        answer = _with_distinct_ids(answer, earlier)
    if not _has_references(answer):
        return answer
    for kind in _kinds_referring(Target.ANNOTATION):
        old, new = kind.get(earlier), kind.get(answer)
        if new is not old and not is_edit_of(new, old):
            answer = kind.put(answer, new)
    answer = _without_references_to(answer, _missing_ids(answer, earlier))
    return answer if answer.field_values is earlier.field_values else _with_attributes(answer)


def all_tidied(answers: Sequence[Answer], earlier: Sequence[Answer]) -> list[Answer]:
    """Each as `tidied` leaves it. Which kinds they have is settled once, since most need nothing."""
    kinds = kinds_in(answers)
    with_ids = [kind for kind in kinds if kind.has_ids]
    if len(with_ids) > 1 or any(kind.referring(Target.ANNOTATION) for kind in kinds):
        return list(map(tidied, answers, earlier))
    identified = map(with_ids[0].get, answers) if with_ids else [()] * len(answers)
    return [
        answer
        if before is NO_ANSWER and len({each.id for each in own}) == len(own)
        else tidied(answer, before)
        for answer, before, own in zip(answers, earlier, identified, strict=True)
    ]


def _missing_ids(answer: Answer, earlier: Answer) -> set[int]:
    """The ids that an edit removed, and those that it refers to in vain."""
    removed: set[int] = set()
    added: set[int] = set()
    referred: set[Any] = set()
    for kind in _IDENTIFIED_OR_REFERRING:
        if (old := kind.get(earlier)) is (new := kind.get(answer)):
            continue
        went, came = difference(old, new)
        if kind.has_ids:
            removed.update(map(_id, went))
            added.update(map(_id, came))
        for column in kind.referring(Target.ANNOTATION):
            referred.update(map(attrgetter(column.name), came))
    if unknown := referred.difference(added, removed, (None, 0)):
        unknown.difference_update(map(_id, _identified(answer)))
    return (removed - added) | unknown


def _without_references_to(answer: Answer, gone: set[int]) -> Answer:
    """Whatever referred to an annotation that is dropped here goes too."""
    for kind in _kinds_referring(Target.ANNOTATION):
        if lost := kind.pointing_at(kind.get(answer), gone):
            left: dict[str, Any] = {kind.name: kind.changed(kind.get(answer), (), lost)}
            answer = replace(answer, **left)
            gone = gone.union(map(_id, lost)) if kind.has_ids else gone
    return answer


def _repeats_an_id(answer: Answer, earlier: Answer) -> bool:
    if earlier is not NO_ANSWER:
        sides = [(kind.get(earlier), kind.get(answer)) for kind in _WITH_IDS]
        edits = [new for old, new in sides if is_edit_of(new, old)]
        if len(edits) == sum(new is not old for old, new in sides):
            added = [each.id for edit in edits for each in edit.came]
            unseen = set(added).difference(each.id for edit in edits for each in edit.went)
            return len(set(added)) < len(added) or any(_holds_any(old, unseen) for old, _ in sides)
    groups = list(filter(None, _id_holders(answer)))
    groups += [kind.get(answer) for kind in _WITHIN_WITH_IDS if getattr(answer, kind.within)]
    ids = [each.id for group in groups for each in group]
    return len(set(ids)) < len(ids)


def _holds_any(annotations: Sequence[Any], ids: set[int]) -> bool:
    """They need not be read for ids that were given out after they were last edited."""
    if ids and isinstance(annotations, Edited):
        newest = new_id()
        ids = {number for number in ids if not annotations.last_id < number < newest}
    return bool(ids) and not ids.isdisjoint(map(_id, annotations))


def _with_distinct_ids(answer: Answer, earlier: Answer) -> Answer:
    originals = {(each.id, each) for each in _identified(earlier)}
    owners = {each.id: each for each in reversed(list(_identified(answer)))}
    owners |= {each.id: each for each in _identified(answer) if (each.id, each) in originals}
    for kind in _WITH_IDS:
        distinct = [
            owners.pop(each.id) if owners.get(each.id) == each else replace(each, id=new_id())
            for each in kind.get(answer)
        ]
        answer = kind.put(answer, distinct)
    return answer


def _with_attributes(answer: Answer) -> Answer:
    """A field's value on an annotation that has `attributes` becomes one of those."""
    subjects = {value.subject for value in answer.field_values} - {None}
    holders = subjects and {
        a.id for a in _identified(answer) if a.id in subjects and hasattr(a, "attributes")
    }
    if not holders:
        return answer
    pairs = defaultdict(list)
    for value in (value for value in answer.field_values if value.subject in holders):
        pairs[value.subject].append((value.field, value.value))

    def absorb(kind: Kind[Any], annotation: Any) -> Any:
        if kind is FIELD_VALUES and annotation.subject in holders:
            return None
        if not (kind.has_ids and annotation.id in pairs):
            return annotation
        others = [pair for pair in annotation.attributes if pair[0] not in dict(pairs[annotation.id])]
        return replace(annotation, attributes=tuple(sorted(others + pairs[annotation.id])))

    return edited(answer, absorb)


def canonical(answer: Answer) -> Answer:
    """With ids that follow from the annotations' order, so that answers which say the same are equal."""
    if not _has_references(answer):
        return answer
    numbers = count(-1, -1)
    new: dict[int, int] = {}
    for kind in KINDS:
        annotations = [_redirected(kind, each, Target.ANNOTATION, new) for each in kind.get(answer)]
        answer = kind.put(answer, annotations)
        if kind.has_ids:
            new.update(zip(map(_id, kind.get(answer)), numbers, strict=False))
    return answer


def content(answer: Answer) -> Answer:
    """What an answer says, without its ids and the time that it took."""
    for kind in KINDS:
        if (times := {column.name: 0.0 for column in kind.columns if column.is_time}) and kind.get(answer):
            timeless = (replace(annotation, **times) for annotation in kind.get(answer))
            answer = kind.put(answer, timeless)
    return canonical(replace(answer, seconds=0.0))
