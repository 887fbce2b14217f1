"""What a hand-out holds of a dataset."""

from collections.abc import Sequence
from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.campaigns import Campaign, planned_count
from evalstudio.core.datasets import SHUFFLED
from evalstudio.core.documents import document_names
from evalstudio.core.items import Item
from evalstudio.project.annotation.schemes import scheme_of
from evalstudio.project.judgments.checked_pages import plan_for_file
from evalstudio.project.judgments.rules import DOCUMENT_CONTEXT, Rules
from evalstudio.project.judgments.tutorial import can_teach, examples, tutorial_segments
from evalstudio.project.teamwork.blinding import (
    holds_pairs,
    judged_layers,
    shuffled_pairs,
    with_metadata,
    with_references,
)
from evalstudio.store import handout
from evalstudio.store.shares import HandoutOptions
from evalstudio.store.store import Store


def dataset_copy(store: Store, name: str, options: HandoutOptions) -> handout.DatasetCopy:
    source = store.datasets.get(name)
    settings = {**source.settings, **({} if options.suggestions else {"suggestions": "no"})}
    items: Sequence[Item] = with_metadata(source, store.items.all(name), options.metadata)
    items = with_references(store, source, items)
    if holds_pairs(source) and not options.show_grammatical:
        items, settings[SHUFFLED] = shuffled_pairs(store, items), "yes"
    locked = options.lock_scheme and bool(scheme_of(store, name).subjects)
    return handout.DatasetCopy(
        replace(source, settings=settings), items, judged_layers(store, source), locked
    )


def tutorial_of(store: Store, dataset: str, campaign: Campaign | None) -> set[int]:
    """The segments that a judge's first file holds for the tutorial."""
    if not (campaign and campaign.plan.tutorial):
        return set()
    corpus = store.corpus(dataset)
    return tutorial_segments(corpus, campaign.plan, Rules.of(corpus.settings).protocol)


def with_campaign(
    store: Store,
    copy: handout.DatasetCopy,
    items: Sequence[Item],
    campaign: Campaign | None,
    judge: str,
    number: int,
    tutorial: set[int],
) -> handout.DatasetCopy:
    """If the round is a campaign's, with the judge's pages of it, the plan's systems and any tutorial."""
    name, rules = copy.dataset.name, Rules.of(copy.dataset.settings)
    protocol = rules.protocol
    if not campaign or not (pages := [page for page in campaign.pages_of(judge) if page.round == number]):
        return copy
    earlier = any(0 < page.round < number for page in campaign.pages_of(judge))
    plan = plan_for_file(campaign.plan, planned_count(pages, protocol), earlier)
    taught = {
        item: Answer(judgments=fitting)
        for item, judgments in (examples(store, name) if plan.tutorial else {}).items()
        if (fitting := tuple(j for j in judgments if can_teach(j, plan, protocol)))
    }
    # An excerpt is read between the segments before and after it.
    judged, documents = (
        {item.id for item in copy.items} | (tutorial if plan.tutorial else set()),
        document_names(items),
    )
    kept, reach = set(judged), DOCUMENT_CONTEXT if rules.documents else 1
    for place in (place for place, item in enumerate(items) if item.id in judged and documents[place]):
        near = range(max(place - reach, 0), min(place + reach + 1, len(items)))
        kept |= {items[other].id for other in near if documents[other] == documents[place]}
    return replace(
        copy,
        items=[item for item in items if item.id in kept],
        judged=plan.systems,
        campaign=replace(campaign, plan=plan, pages=pages),
        examples=taught,
    )
