"""The excerpts of documents that a campaign draws on, in a seeded order that ignores every score."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace

from evalstudio.annotations.campaigns import Plan
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.judgments import Protocol
from evalstudio.project.judgments.tutorial import tutorial_segments
from evalstudio.project.teamwork.dealing import WorkUnit, stratified_order
from evalstudio.project.teamwork.dividing import work_units


def sampled_documents(corpus: Corpus, plan: Plan, protocol: Protocol) -> list[WorkUnit]:
    """With the segments that all the plan's systems answered, except the tutorial's. One without a document
    stands alone."""
    taught = tutorial_segments(corpus, plan, protocol)
    columns = [corpus.layer(name).answers for name in plan.systems]
    items = [item for n, item in enumerate(corpus.items) if all(answers[n].texts for answers in columns)]
    items = [item for item in items if item.id not in taught]
    documents = work_units(items, None, plan.strata, dict.fromkeys((item.id for item in items), 1))
    return stratified_order(documents, plan.seed)[: plan.documents or None]


def excerpts(documents: Sequence[WorkUnit], plan: Plan) -> list[WorkUnit]:
    """Runs of at most `plan.segments`. Each document gives one before any gives another, since the evidence
    is counted in documents."""
    chance = random.Random(plan.seed)
    passes: list[list[WorkUnit]] = []
    for document in documents:
        ids = document.members
        count = math.ceil(len(ids) / plan.segments)
        runs = [ids[len(ids) * n // count : len(ids) * (n + 1) // count] for n in range(count)]
        chance.shuffle(runs)
        passes += [[] for _ in range(count - len(passes))]
        for taken, run in zip(passes, runs, strict=False):
            taken.append(replace(document, members=run, weight=len(run)))
    return [excerpt for taken in passes for excerpt in stratified_order(taken, plan.seed)]
