"""How far everyone has got."""

from dataclasses import dataclass, replace

from evalstudio.annotations.answers import NO_ANSWER, Status
from evalstudio.annotations.campaigns import Campaign, closed_outputs, planned_outputs
from evalstudio.annotations.judgments import Protocol
from evalstudio.annotations.team.record import takes_part
from evalstudio.core.datasets import Role
from evalstudio.project.judgments.rules import Rules
from evalstudio.project.teamwork.blinding import is_judged, judged_layers
from evalstudio.project.teamwork.rounds import ShareProgress, dataset_names, share_progress
from evalstudio.store.store import Store
from evalstudio.store.tallies import effort, verdicts_left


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
    to_judge: int | None = None
    """Where outputs are judged, how many verdicts remain. An item is `done` once it has all its own."""


def workloads(store: Store, dataset: str | None = None) -> list[Workload]:
    """Each annotator's progress, as of the last merge."""
    people = []
    for name in dataset_names(store, [dataset] if dataset else None):
        current, layers = store.datasets.get(name), store.layers.all(name)
        judged, campaign = judged_layers(store, current), store.campaigns.get(name)
        protocol = Rules.of(current.settings).protocol
        outputs = [layer.id for layer in layers if layer.name in judged]
        for person in work_done(store, name):
            left = None
            if campaign:
                left = _planned_left(store, name, person.annotator, campaign, protocol)
            elif is_judged(current):
                left = verdicts_left(store, store.layers.id(name, person.annotator), outputs, protocol)
            people.append(replace(person, to_judge=left))
    return people


def work_done(store: Store, dataset: str) -> list[Workload]:
    """Without `to_judge`, which takes longest to count."""
    people = []
    for layer in sorted(store.layers.all(dataset), key=lambda layer: layer.name):
        if layer.role is Role.ANNOTATOR:
            counts = store.answers.status_counts(dataset, layer.name)
            started = counts[Status.DONE], counts[Status.IN_PROGRESS], counts[Status.FLAGGED]
            handed = store.shares.has_had_share(layer.id)
            size = store.shares.size(layer.id) if handed else store.items.count(dataset)
            spent = effort(store, layer.id)
            people.append(Workload(dataset, layer.name, size, *started, *spent, takes_part(layer)))
    return people


def team_progress(store: Store, dataset: str) -> tuple[list[Workload], list[ShareProgress]]:
    """Over all rounds, and in each."""
    return workloads(store, dataset), share_progress(store, dataset)


def _planned_left(store: Store, dataset: str, judge: str, campaign: Campaign, protocol: Protocol) -> int:
    planned = planned_outputs(campaign.pages_of(judge), protocol)
    answers = store.answers.all(dataset, judge, list(planned))
    return sum(
        len(outputs - closed_outputs(answers.get(item, NO_ANSWER).judgments, protocol))
        for item, outputs in planned.items()
    )
