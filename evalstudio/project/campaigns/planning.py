"""Checking a plan, filling in what it leaves open, and saying what its budget can detect."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from evalstudio.annotations.campaigns import EVEN, Plan
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.judgments import Protocol
from evalstudio.core.datasets import Field, Label, Role
from evalstudio.core.documents import document_names
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.core.results import counted
from evalstudio.metrics.human.allocation import Goal
from evalstudio.metrics.human.comparisons import DifferenceScale
from evalstudio.metrics.human.power import USUAL_POWER, Assumptions, PowerSimulation, carry_over
from evalstudio.metrics.human.sequential import EARLY_ALPHA
from evalstudio.project.campaigns.even_pages import even_deal, scored_judgments
from evalstudio.project.campaigns.sampling import excerpts, sampled_documents
from evalstudio.project.judgments.checked_pages import check_cost
from evalstudio.project.judgments.rules import Rules
from evalstudio.project.judgments.stopping import protocol_score
from evalstudio.project.judgments.tutorial import FEWEST_SEGMENTS, tutorial_segments
from evalstudio.project.scores.selection import listed
from evalstudio.project.teamwork.blinding import is_judged
from evalstudio.project.teamwork.dividing import check_fields
from evalstudio.project.teamwork.handing_out import check_distinct
from evalstudio.store.store import Store
from evalstudio.tasks.judged import CorpusJudgments
from evalstudio.tasks.stopping import (
    GOAL,
    PREFERENCE,
    collecting_judges,
    difference_scale,
    has_had_final_analysis,
    sequential_tests,
)

GOALS = {EVEN: "Estimate all evenly", str(Goal.BEST): "Which is best", str(Goal.RANK): "Rank them all"}
USUAL_JUDGMENTS = 2000
USUAL_SECONDS = {
    Protocol.PREFERENCE: 20.0,
    Protocol.LIKERT: 15.0,
    Protocol.SCORE: 20.0,
    Protocol.ERRORS: 40.0,
    Protocol.POST_EDIT: 90.0,
    Protocol.QUESTIONS: 30.0,
}
"""A guess at what one judgment takes, for as long as there is no pilot."""
LIMITS: dict[str, tuple[float, float]] = {
    "overlap": (0, 1),
    "judgments": (0, 1_000_000),
    "hours": (0, 10_000),
    "rounds": (1, 100),
    "checks": (0, 1000),
    "documents": (0, 10_000_000),
    "segments": (0, 100),
    "seed": (0, 2**31 - 1),
    "seconds": (0.1, 3600),
    "spread": (0.001, 10_000),
    "correlation": (0, 1),
}
"""The least and the most that each of a plan's numbers can be."""

STATED, PILOTED, GUESSED = "as stated", "from the pilot", "a guess"
ASSUMPTIONS = {
    "seconds": "What one judgment takes",
    "spread": "The standard deviation of one judge's difference between two systems on one segment",
    "correlation": "Between those differences on two segments of a document",
}

_ENOUGH_DOCUMENTS = 40
"""Excerpts are shortened until the budget reaches so many."""
_FEW_DOCUMENTS = 20
_FEWEST_TIMED = 10


@dataclass(frozen=True, slots=True)
class CampaignSetup:
    """All that the campaign's page sets, and that a plan's file holds."""

    dataset: str
    plan: Plan
    rules: Rules
    questions: tuple[Field, ...] = ()
    """To be added to the dataset's own, or to replace those of the same name."""
    categories: tuple[Label, ...] = ()
    """Of errors. They are added to the dataset's labels in the same way."""


class Assumption(NamedTuple):
    value: float
    source: str


@dataclass(frozen=True, slots=True)
class Forecast:
    plan: Plan
    """With everything filled in."""
    judgments: int
    """What the campaign would ask for: its budget, or less."""
    unscored: int
    """How many of those are the tutorial, checks and repeats, which the progress does not count."""
    documents: int
    segments: int
    common: int
    """How many of the segments every judge gets."""
    assumed: Assumptions | None
    """None where no score is compared."""
    detectable: float | None
    """In the unit of the assumed scale."""
    notes: tuple[str, ...]
    """On what the figures rest, and what to change."""
    basis: Mapping[str, Assumption]
    """Those of the `ASSUMPTIONS` that were used."""

    @property
    def headline(self) -> str:
        if self.assumed is None:
            return "There are no two scores to compare, so no difference is predicted."
        if self.detectable is None:
            return "This is too little to detect any difference."
        difference = f"{float(f'{self.detectable:.2g}'):g} {self.assumed.scale.unit}"
        detects = f"detects a difference of {difference} between two systems {USUAL_POWER:.0%} of the time."
        spread, source = self.basis["spread"]
        return (
            f"If the guessed spread of {spread:g} holds, this {detects}"
            if source == GUESSED
            else f"This {detects}"
        )

    @property
    def summary(self) -> str:
        plan, people = self.plan, len(self.plan.judges)
        time = duration(self.judgments * (plan.seconds or 0) / people)
        each = (
            f"about {self.judgments // people:,} for each judge, in {time}" if people > 1 else f"about {time}"
        )
        work = counted(self.judgments, "judgment")
        work += f", of which {self.judgments - self.unscored:,} are scored" * bool(self.unscored)
        if plan.steered:
            return f"At most {work}: {each}. It stops once the goal is reached."
        sample = f"The sample is {counted(self.segments, 'segment')}"
        sample += f" from {counted(self.documents, 'document')}" * (self.documents < self.segments)
        sample += f", and the judges have {self.common:,} in common" * bool(self.common and people > 1)
        return f"{work}: {each}. {sample}."


def duration(seconds: float) -> str:
    minutes = max(round(seconds / 60), 1)
    return counted(minutes, "minute") if minutes < 90 else f"{minutes / 60:,.1f} hours"


def usual_setup(store: Store, dataset: str | None = None) -> CampaignSetup:
    """Where a plan starts from. Without a name, the project must have just one dataset to judge."""
    judged = [each.name for each in store.datasets.all() if is_judged(each)]
    if dataset is None and len(judged) == 1:
        dataset = judged[0]
    if dataset is None or dataset not in judged:
        cause = (
            f"{dataset!r} is not a dataset with outputs to judge" if dataset else "Say which dataset to judge"
        )
        raise InputError(cause, remedy=f"Choose from {listed(judged)}." if judged else "Import some outputs.")
    settings = store.datasets.get(dataset).settings
    rules = Rules.of(settings)
    if "whole_documents" not in settings and any(document_names(store.items.of_each_shape(dataset))):
        rules = replace(rules, documents=True, side_by_side=2)
    return CampaignSetup(dataset, Plan(), rules)


def goal_setting(corpus: Corpus, plan: Plan) -> str:
    """The goal that steers the judging. Judgments that an earlier one steered still need its analysis."""
    if plan.steered:
        return plan.goal
    return corpus.settings.get(GOAL, "") if collecting_judges(corpus) else ""


def forecast(store: Store, setup: CampaignSetup) -> Forecast:
    """What the campaign would be. Raises `InputError` if it cannot be run. Nothing is written."""
    corpus, rules = store.corpus(setup.dataset), setup.rules
    plan = _checked(corpus, setup)
    pilot = corpus if plan.pilot in ("", setup.dataset) else store.corpus(plan.pilot)
    judged = CorpusJudgments(pilot)
    plan, pace = _with_budget(plan, rules, judged)
    taught, notes = tutorial_segments(corpus, plan, rules.protocol), []
    if taught:
        notes.append(f"The tutorial takes {counted(len(taught), 'segment')}, which nobody scores.")
    elif plan.tutorial:
        plan = replace(plan, tutorial=False)
        notes.append(
            f"There is no tutorial: that takes {FEWEST_SEGMENTS} segments, with some outputs of five words "
            "or more, or else examples of your own."
        )
    documents = sampled_documents(corpus, plan, rules.protocol)
    if taught and not documents:
        raise InputError("The tutorial takes every segment", remedy="Mark fewer examples, or do without it.")
    if not documents:
        raise InputError("No segment has an output of every system", remedy="Choose fewer systems.")
    budget = plan.judgments
    if plan.steered:
        plan = _within_reach(plan, rules, sum(len(document.members) for document in documents))
    shares = even_deal(excerpts(documents, plan), plan, rules)
    if not (shares.common or all(shares.own)):
        raise InputError(
            "There is too little to give every judge something",
            remedy="Raise the budget or the overlap, or choose fewer systems or judges.",
        )
    document_of = {item: n for n, document in enumerate(documents) for item in document.members}
    sample = [item for share in (shares.common, *shares.own) for unit in share for item in unit.members]
    sizes = list(Counter(map(document_of.__getitem__, sample)).values())
    common = sum(len(unit.members) for unit in shares.common)
    scored = (len(sample) + common * (len(plan.judges) - 1)) * rules.spec.judgments_needed(len(plan.systems))
    checks = len(plan.judges) * check_cost(plan, scored // len(plan.judges))
    judgments = round(scored * (1 + rules.repeats / 100 * rules.spec.paired)) + checks
    total = plan.judgments if plan.steered else judgments
    if len(sample) == sum(len(document.members) for document in documents) and total < budget:
        notes.insert(0, "That is all there is to sample, so part of the budget is left.")

    if rules.documents and any(len(document.members) > plan.segments for document in documents):
        notes.append(f"A page has up to {counted(plan.segments, 'segment')} to judge, amid their document.")

    assumed = detectable = None
    basis = {"seconds": pace}
    metric = protocol_score(rules, _questions(corpus, setup))
    if len(plan.systems) > 1 and (metric or rules.spec.paired):
        scale = difference_scale(metric, corpus.settings)
        basis |= _variation(plan, judged, metric.name if metric else PREFERENCE, scale)
        assumed = Assumptions(scale, basis["spread"].value, basis["correlation"].value)
        if scale.paired and judged.preferences:
            assumed = replace(assumed, carry_over=carry_over(judged.preferences.comparisons(scale)))
        # As in the analysis, the segments of a dataset's only document stand alone.
        units = [1] * len(sample) if len(set(document_names(corpus.items))) == 1 else sizes
        sequential = bool(goal_setting(corpus, plan)) or has_had_final_analysis(corpus)
        simulation = PowerSimulation(assumed, units, len(plan.systems), sequential=sequential)
        detectable = simulation.detectable_difference()
        if len(units) < _FEW_DOCUMENTS:
            notes.append(
                "The evidence is counted in documents, and these are few. More of them would help most."
            )
        if plan.steered:
            notes.append(
                "That is by the stricter sequential test, if all pairs got alike. Open pairs get more."
            )
        elif sequential:
            notes.append("That is by the stricter sequential test, since this adds to earlier judging.")
    elif plan.steered:
        raise InputError(
            "A goal needs two systems, and a score to compare them by", remedy="Estimate evenly."
        )
    stated = ", ".join(
        f"pace {value:.3g} seconds ({source})" if name == "seconds" else f"{name} {value:.3g} ({source})"
        for name, (value, source) in basis.items()
    )
    advice = " State your own, or judge a pilot." * any(source == GUESSED for _, source in basis.values())
    notes.append(f"Assumptions: {stated}.{advice}")
    return Forecast(
        plan,
        total,
        total - (scored_judgments(plan, rules) if plan.steered else scored),
        len(sizes),
        len(sample),
        common,
        assumed,
        detectable,
        tuple(notes),
        basis,
    )


def _questions(corpus: Corpus, setup: CampaignSetup) -> list[Field]:
    fields = {field.name: field for field in (*corpus.fields, *setup.questions)}
    return [field for field in fields.values() if field.is_for_judges]


def check_number(name: str, value: float | None) -> None:
    low, high = LIMITS[name]
    if value is not None and not low <= value <= high:
        raise InputError(f"{name} cannot be {value}", remedy=f"Give a number from {low:,} to {high:,}.")


def _checked(corpus: Corpus, setup: CampaignSetup) -> Plan:
    """With its systems named, in the dataset's order."""
    plan, rules = setup.plan, setup.rules
    if corpus.campaign:
        raise ProjectError(f"{setup.dataset} has a campaign already. Discard its plan to make another.")
    for name in LIMITS:
        check_number(name, getattr(plan, name))
    if plan.goal not in GOALS:
        raise InputError(f"There is no goal named {plan.goal!r}", remedy=f"Choose from {listed([*GOALS])}.")
    if plan.judgments and plan.hours:
        raise InputError("The budget is given twice", remedy="Give either judgments or hours.")
    if not (judges := tuple(name.strip() for name in plan.judges)) or not all(judges):
        raise InputError("Name the judges.")
    check_distinct(judges)
    for layer in (each.layer for each in corpus.layers):
        if layer.name in judges and layer.role is not Role.ANNOTATOR:
            raise InputError(
                f"{layer.name!r} is the name of a {layer.role} layer", remedy="Rename the judge."
            )
    known = [
        each.layer.name
        for each in corpus.layers
        if each.layer.role in rules.judged_roles and any(answer.texts for answer in each.answers)
    ]
    if unknown := [name for name in plan.systems if name not in known]:
        raise InputError(f"{unknown[0]!r} has no outputs to judge", remedy=f"Choose from {listed(known)}.")
    systems = tuple(name for name in known if name in (plan.systems or known))
    if len(systems) < 1 + rules.spec.paired:
        raise InputError("There are too few systems to judge", remedy="Choose or import more.")
    if rules.protocol is Protocol.QUESTIONS and not _questions(corpus, setup):
        raise InputError("There are no questions to ask", remedy="Add one, or choose another protocol.")
    check_fields([plan.strata] if plan.strata else [], corpus.items)
    return replace(plan, judges=judges, systems=systems)


def _with_budget(plan: Plan, rules: Rules, pilot: CorpusJudgments) -> tuple[Plan, Assumption]:
    """The plan with its pace, judgments and length of excerpts; and the pace with its source."""
    times = [j.seconds for e in pilot.counted if (j := e.judgment).protocol is rules.protocol and j.seconds]
    seconds, source = plan.seconds, STATED
    if seconds is None and len(times) >= _FEWEST_TIMED:
        seconds, source = max(round(fmean(times), 1), 0.1), PILOTED
    elif seconds is None:
        seconds, source = USUAL_SECONDS[rules.protocol], GUESSED
    judgments = int(plan.hours * 3600 / seconds) if plan.hours else plan.judgments or USUAL_JUDGMENTS
    check_number("judgments", judgments)
    plan = replace(plan, seconds=seconds, judgments=judgments)
    each = rules.spec.judgments_needed(len(plan.systems)) * (1 + plan.overlap * (len(plan.judges) - 1))
    length = math.floor(scored_judgments(plan, rules) / each / _ENOUGH_DOCUMENTS)
    segments = plan.segments or min(max(length, 3 if rules.documents else 1), 10)
    return replace(plan, segments=segments), Assumption(seconds, source)


def _within_reach(plan: Plan, rules: Rules, segments: int) -> Plan:
    """With no more budget than it takes for every judge to judge everything, so that each sees their end."""
    everything = len(plan.judges) * segments * rules.spec.judgments_needed(len(plan.systems))
    least = bisect_left(
        range(plan.judgments), everything, key=lambda n: scored_judgments(replace(plan, judgments=n), rules)
    )
    return replace(plan, judgments=least)


def _variation(
    plan: Plan, pilot: CorpusJudgments, score: str, scale: DifferenceScale
) -> dict[str, Assumption]:
    """The spread and the correlation: what is stated, over what a pilot shows, over what is usual."""
    assumed, source = Assumptions.usual(scale), GUESSED
    try:
        if not (test := sequential_tests(pilot, EARLY_ALPHA).get(score)):
            remedy = "Choose another, or state assumptions instead."
            raise InputError("The pilot has no judgments under this protocol", remedy=remedy)
        assumed, source = Assumptions.from_pilot(test.totals, scale), PILOTED
    except InputError:
        if plan.pilot:
            raise
    basis = {
        "spread": Assumption(assumed.spread, source),
        "correlation": Assumption(assumed.correlation, source),
    }
    return basis | {
        name: Assumption(value, STATED) for name in basis if (value := getattr(plan, name)) is not None
    }
