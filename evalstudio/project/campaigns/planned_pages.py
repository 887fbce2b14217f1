"""A judge's way through the pages that a campaign has dealt them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.annotations.campaigns import Campaign, outputs_of, planned_outputs
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.judgments import Judgment
from evalstudio.project.campaigns.steered_pages import deal_live, judgments_left
from evalstudio.project.judgments.checked_pages import CheckedPages
from evalstudio.project.judgments.pages import (
    REPEAT_GAP,
    AllPages,
    JudgingInput,
    JudgingPage,
    PageSource,
    page_numbers,
    place_of_page,
    repeated_page,
)


class PlannedPages(PageSource):
    def __init__(self, given: JudgingInput, campaign: Campaign) -> None:
        self._given = given
        self._corpus: Corpus | None = None
        self._read(campaign)

    def _read(self, campaign: Campaign) -> None:
        given, protocol = self._given, self._given.rules.protocol
        self._pages = [page for page in campaign.pages_of(given.judge) if page.outputs(protocol)]
        self._planned = planned_outputs(self._pages, protocol)
        self.needed = {
            item: sum(outputs <= given.texts.get(item, {}).keys() for outputs in planned)
            for item, planned in self._planned.items()
        }
        self._places: defaultdict[int, list[int]] = defaultdict(list)
        for place, page in enumerate(self._pages):
            for item in page.items:
                self._places[item].append(place)
        self._to_come = judgments_left(campaign, given.rules, given.judge)
        """How many more judgments the judge may yet be dealt."""

    @property
    def end(self) -> int:
        return super().end + self._to_come

    def asks_for(self, item: int, judgment: Judgment) -> bool:
        return outputs_of(judgment) in self._planned.get(item, ())

    def extend(self) -> bool:
        store, dataset = self._given.store, self._given.dataset
        if self._to_come and deal_live(store, dataset, self._current_corpus(), self._given.judge):
            campaign = store.campaigns.get(dataset)
            assert campaign is not None
            self._read(campaign)
            return True
        self._to_come = 0
        return False

    def _current_corpus(self) -> Corpus:
        """It is read once. Only the judge's answers and the pages change without bringing a new session."""
        given = self._given
        corpus = self._corpus = self._corpus or given.store.corpus(given.dataset)
        own = [given.answers.get(item.id, NO_ANSWER) for item in corpus.items]
        layers = [
            replace(each, answers=own) if each.layer.name == given.judge else each for each in corpus.layers
        ]
        return replace(corpus, layers=layers, campaign=given.store.campaigns.get(given.dataset))

    def __len__(self) -> int:
        # The last pages' repeats wait while more pages may come to lie between.
        return 2 * (len(self._pages) + REPEAT_GAP * (not self._to_come))

    def pages_with(self, item: int) -> Sequence[int]:
        return page_numbers(self._places.get(item, ()))

    def page(self, number: int) -> JudgingPage | None:
        rules = self._given.rules
        place, repeat = place_of_page(number)
        if not 0 <= place < len(self._pages):
            return None
        page = self._pages[place]
        if not repeat:
            return JudgingPage(page.items, page.systems)
        wanted = rules.spec.paired and rules.draw("repeat", page.id) * 100 < rules.repeats
        return repeated_page(self._given, page.items, page.systems) if wanted else None


def pages_for(given: JudgingInput) -> PageSource:
    """The pages that this judge is to work through. During a campaign, only its judges have any."""
    campaign = given.store.campaigns.get(given.dataset)
    if campaign is None:
        return AllPages(given)
    pages, plan = PlannedPages(given, campaign), campaign.plan
    return CheckedPages(given, pages, plan) if pages.end and (plan.tutorial or plan.checks != 0) else pages
