"""Starting a campaign, handing out its rounds, and passing on what a judge will not finish."""

import math
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from evalstudio.annotations.campaigns import Campaign, PlannedPage, planned_count
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.scheme import Scheme
from evalstudio.annotations.team.record import LEFT_OUT
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.core.progress import Progress, silent
from evalstudio.project.annotation.scheme_transfer import take_over_scheme
from evalstudio.project.campaigns.even_pages import even_pages, for_judge, scored_judgments
from evalstudio.project.campaigns.planning import CampaignSetup, forecast, goal_setting
from evalstudio.project.campaigns.sampling import excerpts, sampled_documents
from evalstudio.project.campaigns.steered_pages import LIVE_JUDGMENTS, deal_live, steered_pages
from evalstudio.project.judgments.rules import Rules, set_rules, update_settings
from evalstudio.project.paths import Location
from evalstudio.project.scores.selection import listed
from evalstudio.project.teamwork.dealing import WorkUnit, deal
from evalstudio.project.teamwork.handing_out import Handout, check_distinct, hand_out_planned
from evalstudio.store.shares import HandoutOptions
from evalstudio.store.store import Store
from evalstudio.tasks.stopping import (
    ANALYSIS,
    FINAL_SIZE,
    GOAL,
    SEQUENTIAL,
    analysis_of,
    end_record,
    has_had_final_analysis,
    unfinished_pages,
)


def start_campaign(
    store: Store, setup: CampaignSetup, folder: Location | None = None, progress: Progress = silent
) -> list[Handout]:
    """One undo step. Without a folder for hand-outs, the judges work in the project's own file."""
    if owner := store.file.annotator:
        raise ProjectError(f"{store.path.name} is a hand-out, for {owner}. Plan in the project.")
    plan, dataset = forecast(store, setup).plan, setup.dataset
    with store.step("Start a campaign"):
        set_rules(store, dataset, setup.rules)
        if setup.questions or setup.categories:
            take_over_scheme(store, dataset, Scheme((), setup.categories, setup.questions))
        _add_judges(store, dataset, plan.judges)
        store.campaigns.put_plan(dataset, plan)
        corpus = store.corpus(dataset)
        settings = {GOAL: goal_setting(corpus, plan), ANALYSIS: "", FINAL_SIZE: ""}
        if has_had_final_analysis(corpus):
            settings |= {ANALYSIS: SEQUENTIAL, FINAL_SIZE: corpus.settings[FINAL_SIZE]}
        update_settings(store, dataset, settings, "Set the goal")
        if not plan.steered:
            sample = excerpts(sampled_documents(corpus, plan, setup.rules.protocol), plan)
            store.campaigns.add_pages(dataset, even_pages(sample, plan, setup.rules))
        elif folder is None:
            first = steered_pages(store.corpus(dataset), dict.fromkeys(plan.judges, LIVE_JUDGMENTS))
            store.campaigns.add_pages(dataset, first)
        return [] if folder is None else hand_out_next(store, dataset, folder, progress)


def campaign_of(corpus: Corpus) -> Campaign:
    if corpus.campaign is None:
        raise ProjectError("This dataset has no campaign. Plan one first.")
    return corpus.campaign


def is_left_out(corpus: Corpus, judge: str) -> bool:
    return any(each.layer.name == judge and LEFT_OUT in each.layer.meta for each in corpus.layers)


def next_round(corpus: Corpus, unfinished: Sequence[PlannedPage]) -> list[PlannedPage]:
    """With a goal, the new pages for those who count and whose files are all back. Nothing is written."""
    plan, rules = campaign_of(corpus).plan, Rules.of(corpus.settings)
    if not (plan.steered and plan.judges):
        return []
    size = math.ceil(scored_judgments(plan, rules) / plan.rounds / len(plan.judges))
    wanted = {}
    for judge in plan.judges:
        own = [page for page in unfinished if page.judge == judge]
        if not (any(page.round for page in own) or is_left_out(corpus, judge)):
            wanted[judge] = size - planned_count(own, rules.protocol)
    return steered_pages(corpus, {judge: count for judge, count in wanted.items() if count > 0})


def hand_out_next(store: Store, dataset: str, folder: Location, progress: Progress = silent) -> list[Handout]:
    """Write a file for each judge who has pages that are in none: with a goal, those of the next round."""
    corpus = store.corpus(dataset)
    unfinished = unfinished_pages(corpus)
    new, unsent = next_round(corpus, unfinished), [page for page in unfinished if not page.round]
    if not (new or unsent):
        reason = "the judges have not finished what they have" if unfinished else "the judging is over"
        raise ProjectError(f"There is nothing to hand out: {reason}.")
    number = store.shares.next_number(dataset)
    queues: defaultdict[str, list[int]] = defaultdict(list)
    for page in (*unsent, *new):
        queues[page.judge] += page.items
    with store.step(f"Hand out round {number} of the campaign"):
        store.campaigns.mark_handed_out([page.id for page in unsent], number)
        store.campaigns.add_pages(dataset, [replace(page, round=number) for page in new])
        shares = {judge: {dataset: list(dict.fromkeys(ids))} for judge, ids in queues.items()}
        return hand_out_planned(store, shares, folder, HandoutOptions(), progress)


def prepare_judge(store: Store, dataset: str, judge: str) -> str:
    """With a goal, see that a judge at the project's own file has a page to begin with. Returns the name."""
    corpus = store.corpus(dataset)
    if campaign_of(corpus).plan.steered and all(page.judge != judge for page in unfinished_pages(corpus)):
        deal_live(store, dataset, corpus, judge)
    return judge


def pass_on(store: Store, dataset: str, judge: str, to: str = "") -> None:
    """Give what a judge has not finished to a new judge, or else share it among the others.

    The campaign keeps its planned size, so that who drops out cannot decide when it ends. What the judge has
    returned still counts, as does their file if it does come back. Of a judge who is left out of the scores,
    the finished pages are passed on too.
    """
    corpus, to = store.corpus(dataset), to.strip()
    campaign = campaign_of(corpus)
    plan = campaign.plan
    if judge not in plan.judges:
        raise InputError(f"{judge} is not among the judges", remedy=f"They are: {listed([*plan.judges])}.")
    if to:
        check_distinct([*plan.judges, to])
    if not (judges := tuple(name for name in (*plan.judges, to) if name not in ("", judge))):
        raise InputError("No other judge is left", remedy="Name a new one.")
    unfinished = [page for page in unfinished_pages(corpus) if page.judge == judge]
    # Ratings are compared within a judge, so whoever takes a segment over judges all its systems.
    lost = campaign.pages_of(judge) if is_left_out(corpus, judge) else unfinished
    rows, paired = {page.items for page in lost}, Rules.of(corpus.settings).spec.paired
    pages = lost if paired else [page for page in campaign.pages_of(judge) if page.items in rows]
    chance = random.Random(plan.seed)
    if plan.steered:
        # Their part of the budget goes to whichever pairs are then open.
        passed = []
    elif to:
        passed = [for_judge(page, to, chance) for page in pages]
    else:
        shares = _shared_out([page for page in pages if not page.common], corpus, len(judges))
        passed = [
            for_judge(p, name, chance) for name, share in zip(judges, shares, strict=True) for p in share
        ]
    with store.step(f"Pass on the pages of {judge}"):
        _add_judges(store, dataset, judges)
        store.campaigns.withdraw([page.id for page in unfinished])
        store.campaigns.put_plan(dataset, replace(plan, judges=judges))
        store.campaigns.add_pages(dataset, passed)
        for each in store.shares.rounds(dataset):
            if any(page.round == each.number for page in unfinished):
                store.shares.withdraw(each.id, store.layers.id(dataset, judge))


def _shared_out(pages: Sequence[PlannedPage], corpus: Corpus, people: int) -> list[list[PlannedPage]]:
    """Stratified, with each document's pages together."""
    whole = replace(campaign_of(corpus).plan, documents=0)
    documents = sampled_documents(corpus, whole, Rules.of(corpus.settings).protocol)
    document_of = {item: document for document in documents for item in document.members}
    places: defaultdict[WorkUnit, list[int]] = defaultdict(list)
    for place, page in enumerate(pages):
        places[document_of.get(page.items[0], WorkUnit(page.items))].append(place)
    units = [
        WorkUnit(tuple(own), sum(len(pages[place].items) for place in own), document.stratum)
        for document, own in places.items()
    ]
    return [
        [pages[place] for unit in share for place in unit.members] for share in deal(units, people, 0).own
    ]


def _add_judges(store: Store, dataset: str, judges: Sequence[str]) -> None:
    for judge in judges:
        if not store.layers.find(dataset, judge):
            store.layers.add(dataset, Layer(judge))
        elif (role := store.layers.get(dataset, judge).role) is not Role.ANNOTATOR:
            raise InputError(
                f"{judge!r} is the name of a {role} layer", remedy="Give the judge another name."
            )


def discard_campaign(store: Store, dataset: str) -> None:
    """Forget the plan and its pages. The judgments stay, and can be the pilot of another."""
    if not store.campaigns.id(dataset):
        raise ProjectError(f"{dataset} has no campaign.")
    with store.step("Discard the campaign's plan"):
        if not analysis_of(corpus := store.corpus(dataset)).sequential:
            update_settings(store, dataset, end_record(corpus), "End the judging")
        store.campaigns.remove(dataset)
