"""Choosing between the versions of an answer that one person changed in several copies."""

from dataclasses import replace

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.judgments import Judgment
from evalstudio.annotations.protocols import subject_of, toward_completion
from evalstudio.annotations.team.merges import Conflict
from evalstudio.project.judgments.rules import Rules
from evalstudio.project.teamwork.blinding import judged_layers
from evalstudio.store.conflicts import open_conflicts, settle_conflicts
from evalstudio.store.store import Store


def conflicts(store: Store) -> list[Conflict]:
    """The answers that were changed in several copies, and await a choice."""
    return open_conflicts(store)


def choose_version(store: Store, conflict: Conflict, version: int | Answer) -> None:
    """Settle a conflict with an answer of your own, or with one of its versions, by index.

    A version keeps the others' judgments of whatever it has not judged itself.
    """
    answer = _with_other_judgments(store, conflict, version) if isinstance(version, int) else version
    settle_conflicts(store, [(conflict, answer)])


def can_unite(conflict: Conflict) -> bool:
    """Whether the versions differ only in which outputs have been judged, so that all can be kept."""
    verdicts: dict[object, Judgment] = {}
    for judgment in (j for version in conflict.versions for j in version.judgments if _has_content(j)):
        timeless = replace(judgment, seconds=0.0, draft_seconds=0.0)
        if verdicts.setdefault(subject_of(judgment), timeless) != timeless:
            return False
    other_parts = {repr(replace(v, judgments=(), seconds=0.0, status=Status.DONE)) for v in conflict.versions}
    return any(version.judgments for version in conflict.versions) and len(other_parts) == 1


def unite_versions(store: Store) -> int:
    """Settle, in one step, the conflicts in which no judgment contradicts another. Returns their number."""
    choices = [(c, _with_other_judgments(store, c, 0)) for c in open_conflicts(store) if can_unite(c)]
    if choices:
        settle_conflicts(store, choices)
    return len(choices)


def _has_content(judgment: Judgment) -> bool:
    return not judgment.skipped or bool(
        judgment.errors or judgment.comment or judgment.attributes or judgment.post_edit
    )


def _with_other_judgments(store: Store, conflict: Conflict, version: int) -> Answer:
    """The chosen version, with the other versions' judgments of whatever it has not judged."""
    chosen = conflict.versions[version]
    # Imported files may give a judge several verdicts on one pair, which stay together.
    by_subject: dict[object, list[Judgment]] = {}
    for answer in (chosen, *conflict.versions):
        for judgment in answer.judgments:
            held = by_subject.get(key := subject_of(judgment))
            if held is None or (_has_content(judgment) and not any(map(_has_content, held))):
                by_subject[key] = [j for j in answer.judgments if subject_of(j) == key]
    kept = [judgment for held in by_subject.values() for judgment in held]
    if not (gained := [judgment for judgment in kept if judgment not in chosen.judgments]):
        return chosen
    dataset = store.datasets.get(conflict.dataset)
    rules, layers = Rules.of(dataset.settings), judged_layers(store, dataset)
    outputs = [layer for layer in layers if store.answers.get(dataset.name, layer, conflict.item_id).texts]
    complete = len(toward_completion(kept, rules.protocol, outputs)) >= rules.spec.judgments_needed(
        len(outputs)
    )
    return replace(
        chosen,
        status=Status.DONE if complete and chosen.status is not Status.FLAGGED else chosen.status,
        judgments=tuple(kept),
        seconds=chosen.seconds + sum(judgment.seconds for judgment in gained),
    )
