"""The next pages of a campaign with a goal: they go to the pairs of systems that are still open."""

import math
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from itertools import combinations, cycle

import numpy as np
from numpy.typing import NDArray

from evalstudio.annotations.campaigns import Campaign, Outputs, PlannedPage, closed_outputs, planned_count
from evalstudio.annotations.corpus import Corpus
from evalstudio.metrics.human.allocation import Goal, goal_reached, next_systems
from evalstudio.metrics.human.comparisons import PairTotals
from evalstudio.metrics.human.sequential import SequentialTest
from evalstudio.project.campaigns.even_pages import excerpt_pages, for_judge, scored_judgments
from evalstudio.project.campaigns.sampling import excerpts, sampled_documents
from evalstudio.project.judgments.rules import Rules
from evalstudio.project.judgments.stopping import current_test
from evalstudio.project.teamwork.dealing import Deal, WorkUnit, deal
from evalstudio.store.store import Store

LIVE_JUDGMENTS = 10
"""How many a judge in the project's own file is dealt at a time."""
_DRAWS = 3


def judgments_left(campaign: Campaign, rules: Rules, judge: str) -> int:
    """The part of a judge's share of the budget that has not been dealt. Without a goal, all has."""
    plan = campaign.plan
    if not plan.steered or judge not in plan.judges:
        return 0
    dealt = {
        name: planned_count(campaign.pages_of(name), rules.protocol)
        for name in {judge, *(page.judge for page in campaign.pages)}
    }
    # A judge who has left keeps what they judged.
    budget = scored_judgments(plan, rules) - sum(n for name, n in dealt.items() if name not in plan.judges)
    return max(
        0, min(budget // len(plan.judges) - dealt[judge], scored_judgments(plan, rules) - sum(dealt.values()))
    )


def planned_test(corpus: Corpus) -> SequentialTest:
    """Among the plan's systems alone, though others were judged before it. The same pairs are settled."""
    assert corpus.campaign is not None
    test = current_test(corpus)
    kept = [test.systems.index(name) for name in corpus.campaign.plan.systems if name in test.systems]
    totals = PairTotals(*(term[np.ix_(kept, kept)] for term in astuple(test.totals)))
    alpha = test.alpha * max(math.comb(len(kept), 2), 1) / max(math.comb(test.size, 2), 1)
    return replace(test, systems=[test.systems[index] for index in kept], totals=totals, alpha=alpha)


def deal_live(store: Store, dataset: str, corpus: Corpus, judge: str) -> bool:
    """Deal a few more pages to one judge. False if the goal is reached, or their budget spent."""
    if pages := steered_pages(corpus, {judge: LIVE_JUDGMENTS}):
        store.campaigns.add_pages(dataset, pages)
    return bool(pages)


def steered_pages(corpus: Corpus, wanted: Mapping[str, int]) -> list[PlannedPage]:
    """About so many more judgments for each of these judges, within their budget. Nothing is written."""
    assert corpus.campaign is not None
    test = planned_test(corpus)
    return [] if goal_reached(test, Goal(corpus.campaign.plan.goal)) else _Dealer(corpus, test, wanted).deal()


class _Dealer:
    """A group of systems goes to one judge on one excerpt. The scores choose the group, never the excerpt."""

    def __init__(self, corpus: Corpus, test: SequentialTest, wanted: Mapping[str, int]) -> None:
        assert corpus.campaign is not None
        self._campaign, self._test, self._rules = corpus.campaign, test, Rules.of(corpus.settings)
        self._plan = plan = corpus.campaign.plan
        self._chance = random.Random(f"{plan.seed} {len(corpus.campaign.pages)}")
        self._room = {judge: judgments_left(corpus.campaign, self._rules, judge) for judge in wanted}
        self._wanted = {judge: min(wanted[judge], room) for judge, room in self._room.items() if room}
        self._new: dict[str, list[list[PlannedPage]]] = {judge: [] for judge in self._wanted}
        """By judge, runs of pages that stay together."""
        self._dealt = np.zeros((test.size, test.size))
        """Each pair's comparisons on the new pages. A common page counts once."""
        documents = sampled_documents(corpus, plan, self._rules.protocol)
        self._excerpts = excerpts(documents, plan)
        self._excerpt_of = {item: n for n, excerpt in enumerate(self._excerpts) for item in excerpt.members}
        document_of = {item: n for n, document in enumerate(documents) for item in document.members}
        self._documents = np.array([document_of[excerpt.members[0]] for excerpt in self._excerpts], np.intp)
        self._sizes = np.array([len(excerpt.members) for excerpt in self._excerpts])
        strata = {name: n for n, name in enumerate(dict.fromkeys(each.stratum for each in documents))}
        self._strata = np.array([strata[excerpt.stratum] for excerpt in self._excerpts], np.intp)
        self._stratum_sizes = np.zeros(len(strata))
        for document in documents:
            self._stratum_sizes[strata[document.stratum]] += min(len(document.members), plan.segments)
        self._mix: defaultdict[str, NDArray[np.intp]] = defaultdict(lambda: np.zeros(len(strata), np.intp))
        """By judge, their judgments in each stratum."""
        self._given: set[tuple[str, int, Outputs]] = set()
        """Each judgment that has been dealt or made: its judge, its segment and what it is about."""
        self._has: defaultdict[tuple[str, Outputs], NDArray[np.bool_]] = defaultdict(
            lambda: np.zeros(len(self._excerpts), np.bool_)
        )
        """By judge and what is judged, the excerpts on which they have had it."""
        self._met: defaultdict[Outputs, NDArray[np.intp]] = defaultdict(
            lambda: np.zeros(len(documents), np.intp)
        )
        """By what is judged, on how many of each document's segments that has been asked."""
        self._used = np.zeros(len(documents), np.intp)
        for page in corpus.campaign.pages:
            self._note(page)
        for layer in (layer for layer in corpus.layers if layer.layer.name in plan.judges):
            for item, answer in zip(corpus.items, layer.answers, strict=True):
                if answer.judgments and item.id in self._excerpt_of:
                    for outputs in closed_outputs(answer.judgments, self._rules.protocol):
                        self._given.add((layer.layer.name, item.id, outputs))
                        self._has[layer.layer.name, outputs][self._excerpt_of[item.id]] = True
        self._orders = self._judges_orders()

    def _judges_orders(self) -> dict[str, NDArray[np.intp]]:
        """Each excerpt's place in a judge's order: a stratified share of their own, and then the rest."""
        places = {excerpt: place for place, excerpt in enumerate(self._excerpts)}
        shares = deal(self._excerpts, len(self._plan.judges), 0, self._plan.seed).own
        orders = {}
        for judge, share in zip(self._plan.judges, shares, strict=True):
            orders[judge] = np.arange(len(places)) + len(places)
            orders[judge][[places[excerpt] for excerpt in share]] = np.arange(len(share))
        return orders

    def deal(self) -> list[PlannedPage]:
        plan, protocol, judges = self._plan, self._rules.protocol, list(self._wanted)
        if not (self._excerpts and judges):
            return []
        people = len(plan.judges)
        in_common = plan.overlap * people / (1 + plan.overlap * (people - 1)) if people > 1 else 0
        overlap = [page for page in self._campaign.pages if page.common]
        for judge in judges:
            own = self._campaign.pages_of(judge)
            target = in_common * (planned_count(own, protocol) + self._wanted[judge])
            overlap += self._give_common(
                judge, overlap, target - planned_count((p for p in own if p.common), protocol)
            )
        # Like groups lie together and go round the judges, so that no judge is confounded with a system.
        # Excerpts differ in length, so a draw may fall short, and is then topped up.
        for _ in range(_DRAWS):
            groups = sorted(self._groups(sum(max(n, 0) for n in self._wanted.values())), key=sorted)
            self._chance.shuffle(waiting := [judge for judge in judges if self._wanted[judge] > 0])
            turns = list(zip(groups, cycle(waiting)))
            for group, judge in self._chance.sample(turns, len(turns)):
                if self._wanted[judge] > 0:
                    self._give_group(judge, group, self._pages_for(group, judge))
        return [page for judge in judges for page in _common_early(self._new[judge])]

    def _give_common(self, judge: str, overlap: Sequence[PlannedPage], due: float) -> list[PlannedPage]:
        """The common pages that others have, and then new ones until enough are common. Returns the new."""
        for page in overlap:
            due -= self._give(judge, [page])
        new: list[PlannedPage] = []
        for group in self._groups(due):
            if due > 0:
                new += (pages := self._pages_for(group, judge, common=True))
                due -= self._give_group(judge, group, pages)
        return new

    def _groups(self, judgments: float) -> list[tuple[str, ...]]:
        """Enough for about so many judgments."""
        together = min(max(2, self._rules.columns), self._test.size)
        count = math.ceil(judgments / (self._rules.spec.judgments_needed(together) * self._sizes.mean()))
        chance = np.random.default_rng(self._chance.getrandbits(64))
        groups = next_systems(self._test, Goal(self._plan.goal), chance, max(count, 0), together, self._dealt)
        return [tuple(self._test.systems[index] for index in group) for group in groups]

    def _pages_for(self, group: tuple[str, ...], judge: str, common: bool = False) -> list[PlannedPage]:
        """On an excerpt that is new to the judge, from a document that these systems have had least."""
        asked = [frozenset(each) for each in combinations(group, 2 if self._rules.spec.paired else 1)]
        had = np.sum([self._has[judge, outputs] for outputs in asked], axis=0)
        too_long = self._sizes * (len(asked) - had) > self._room[judge]
        met = np.sum([self._met[outputs] for outputs in asked], axis=0)[self._documents]
        # Among equals, from the stratum of which the judge has had least for its size.
        filled = (self._mix[judge] / self._stratum_sizes)[self._strata]
        unfit = too_long | (had == len(asked))
        keys = (self._orders[judge], self._used[self._documents], filled, met, had, unfit)
        excerpt = self._excerpts[int(np.lexsort(keys)[0])]
        return list(excerpt_pages(excerpt.members, group, self._rules, self._chance, common))

    def _give_group(self, judge: str, group: tuple[str, ...], pages: Sequence[PlannedPage]) -> int:
        if cost := self._give(judge, pages):
            places = [self._test.systems.index(name) for name in group]
            segments = cost / self._rules.spec.judgments_needed(len(group))
            self._dealt[np.ix_(places, places)] += segments * (1 - np.eye(len(group)))
        return cost

    def _give(self, judge: str, pages: Sequence[PlannedPage]) -> int:
        """Those that ask the judge something new, if their budget allows. Returns how many judgments."""
        protocol, cost, new = self._rules.protocol, 0, []
        for page in (page for page in pages if page.items[0] in self._excerpt_of):
            if count := sum(
                (judge, item, o) not in self._given for item in page.items for o in page.outputs(protocol)
            ):
                cost += count
                new.append(for_judge(page, judge, self._chance))
        if not new or cost > self._room[judge]:
            return 0
        self._room[judge] -= cost
        self._wanted[judge] -= cost
        self._new[judge].append(new)
        for page in new:
            self._note(page)
        return cost

    def _note(self, page: PlannedPage) -> None:
        for item in (item for item in page.items if item in self._excerpt_of):
            excerpt = self._excerpt_of[item]
            self._used[self._documents[excerpt]] += 1
            for outputs in page.outputs(self._rules.protocol):
                self._given.add((page.judge, item, outputs))
                self._has[page.judge, outputs][excerpt] = True
                self._mix[page.judge][self._strata[excerpt]] += 1
                self._met[outputs][self._documents[excerpt]] += 1


def _common_early(runs: Sequence[Sequence[PlannedPage]]) -> list[PlannedPage]:
    """Runs of pages that stay together, in the order in which their judge gets them."""
    units = [WorkUnit((n,), sum(len(page.items) for page in run)) for n, run in enumerate(runs)]
    common, own = ([u for u in units if runs[u.members[0]][0].common is shared] for shared in (True, False))
    return [page for unit in Deal(common, [own]).queue(0) for page in runs[unit.members[0]]]
