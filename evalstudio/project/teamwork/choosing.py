"""Choosing between the versions of an answer that one person changed in several copies."""

import math
from dataclasses import replace

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.judgments import Judgment, Protocol
from evalstudio.annotations.team.merges import Conflict
from evalstudio.project.judgments.rules import Rules
from evalstudio.project.teamwork.team import judged_layers
from evalstudio.store.merge import open_conflicts, settle_conflicts
from evalstudio.store.store import Store
from evalstudio.tasks.aligning.joining import identity


def conflicts(store: Store) -> list[Conflict]:
    """The answers that were changed in several copies, and await a choice."""
    return open_conflicts(store)


def choose_version(store: Store, conflict: Conflict, version: int | Answer) -> None:
    """Settle a conflict with an answer of your own, or with one of its versions, by index.

    A version keeps the others' judgments of whatever it has not judged itself.
    """
    answer = _completed(store, conflict, version) if isinstance(version, int) else version
    settle_conflicts(store, [(conflict, answer)])


def can_unite(conflict: Conflict) -> bool:
    """Whether the versions differ only in which outputs have been judged, so that all can be kept."""
    verdicts: dict[object, Judgment] = {}
    for judgment in (j for version in conflict.versions for j in version.judgments if _says_something(j)):
        timeless = replace(judgment, seconds=0.0)
        if verdicts.setdefault(identity(judgment), timeless) != timeless:
            return False
    rests = {repr(replace(v, judgments=(), seconds=0.0, status=Status.DONE)) for v in conflict.versions}
    return any(version.judgments for version in conflict.versions) and len(rests) == 1


def unite_versions(store: Store) -> int:
    """Settle, in one step, the conflicts in which no judgment contradicts another. Returns their number."""
    choices = [(one, _completed(store, one, 0)) for one in open_conflicts(store) if can_unite(one)]
    if choices:
        settle_conflicts(store, choices)
    return len(choices)


def _says_something(judgment: Judgment) -> bool:
    return not judgment.skipped or bool(judgment.errors or judgment.comment)


def _completed(store: Store, conflict: Conflict, version: int) -> Answer:
    chosen = conflict.versions[version]
    # Imported files may give a judge several verdicts on one pair, which stay together.
    by_identity: dict[object, list[Judgment]] = {}
    for answer in (chosen, *conflict.versions):
        for judgment in answer.judgments:
            own = by_identity.get(key := identity(judgment))
            if own is None or (_says_something(judgment) and not any(map(_says_something, own))):
                by_identity[key] = [j for j in answer.judgments if identity(j) == key]
    kept = [judgment for own in by_identity.values() for judgment in own]
    if not (gained := [judgment for judgment in kept if judgment not in chosen.judgments]):
        return chosen
    dataset = store.dataset(conflict.dataset)
    protocol = Rules.of(dataset.settings).protocol
    outputs = sum(
        bool(store.answer(dataset.name, one, conflict.item_id).texts) for one in judged_layers(store, dataset)
    )
    given = len(
        {
            identity(j)
            for j in kept
            if j.protocol is protocol and not j.repeat and (j.seconds or not j.skipped)
        }
    )
    whole = given >= math.comb(outputs, 2 if protocol is Protocol.PREFERENCE else 1)
    return replace(
        chosen,
        status=Status.DONE if whole and chosen.status is not Status.FLAGGED else chosen.status,
        judgments=tuple(kept),
        seconds=chosen.seconds + sum(judgment.seconds for judgment in gained),
    )
