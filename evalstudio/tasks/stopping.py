"""Which analysis a dataset's judgments get, and its sequential tests while they still come in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalstudio.annotations.campaigns import PlannedPage, closed_outputs
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.judgments import Protocol
from evalstudio.core.datasets import Role, Settings
from evalstudio.core.errors import InputError
from evalstudio.core.scores import Metric
from evalstudio.metrics.human.allocation import Goal
from evalstudio.metrics.human.comparisons import NET_WINS, Comparisons, DifferenceScale
from evalstudio.metrics.human.ratings import rating_scale
from evalstudio.metrics.human.sequential import EARLY_ALPHA, FINAL_ALPHA, SequentialTest
from evalstudio.metrics.intervals import SIGNIFICANCE
from evalstudio.metrics.units import DOCUMENT, Units, documents_of, effective_number
from evalstudio.tasks.judged import CorpusJudgments

ANALYSIS = "analysis"
"""A setting: `FIXED` or `SEQUENTIAL`. If it is empty, the state of the judging decides."""
FIXED, SEQUENTIAL = "fixed", "sequential"
FINAL_SIZE = "final_size"
"""A setting: how many judgments there were when they had their fixed-size analysis. It is set only once,
since each further such look would add to the risk."""
GOAL = "goal"
"""A setting: the `Goal` that has steered which systems were judged. Empty if all were judged alike."""
PREFERENCE = "preference"
"""The name of the test that Bradley-Terry and the win rate share."""


@dataclass(frozen=True, slots=True)
class Analysis:
    sequential: bool
    alpha: float
    goal: Goal | None = None


def collecting_judges(corpus: Corpus) -> list[LayerAnswers]:
    """Those who judged in a project or its hand-outs, as against those read from a file."""
    known = {*corpus.holders, *(corpus.campaign.plan.judges if corpus.campaign else ())}
    stored = (
        answers
        for answers in corpus.layers
        if answers.layer.id and ("file" not in answers.layer.meta or answers.layer.name in known)
    )
    return [answers for answers in stored if any(answer.judgments for answer in answers.answers)]


def layers_to_judge(corpus: Corpus) -> list[LayerAnswers]:
    roles = (Role.SYSTEM, Role.GOLD) if corpus.settings.get("judge_references") == "yes" else (Role.SYSTEM,)
    layers = [a for a in corpus.layers if a.layer.role in roles and any(answer.texts for answer in a.answers)]
    return [a for a in layers if not corpus.campaign or a.layer.name in corpus.campaign.plan.systems]


def unfinished_pages(corpus: Corpus) -> list[PlannedPage]:
    """The campaign's pages on which something is neither judged nor skipped, and can still be asked."""
    protocol = Protocol(corpus.settings.get("protocol") or Protocol.PREFERENCE)
    places = {item.id: place for place, item in enumerate(corpus.items)}
    answers = {layer.layer.name: layer.answers for layer in corpus.layers}

    def is_open(page: PlannedPage, place: int) -> bool:
        closed = closed_outputs(answers[page.judge][place].judgments, protocol)
        for outputs in set(page.outputs(protocol)) - closed:
            written = (answers[name][place] for name in outputs if name in answers)
            # Nobody is asked about an output that is gone, or about two that are identical.
            if len({answer.text.strip() for answer in written if answer.texts}) == len(outputs):
                return True
        return False

    return [
        page
        for page in (corpus.campaign.pages if corpus.campaign else ())
        if page.judge not in answers or any(is_open(page, places[i]) for i in page.items if i in places)
    ]


def judgment_count(corpus: Corpus) -> int:
    return sum(not j.skipped for layer in corpus.layers for a in layer.answers for j in a.judgments)


def is_declared_over(corpus: Corpus) -> bool:
    """Whether the lead has said that the judging is over, and nothing has been judged since."""
    size = corpus.settings.get(FINAL_SIZE, "")
    return size.isdecimal() and judgment_count(corpus) <= int(size)


def went_past_its_end(corpus: Corpus) -> bool:
    """Whether more was judged after the fixed-size analysis. Then there is no second one."""
    return bool(corpus.settings.get(FINAL_SIZE)) and not is_declared_over(corpus)


def end_record(corpus: Corpus) -> Settings:
    """The setting that remembers an end which the judging has now reached, if it is the first."""
    if corpus.settings.get(FINAL_SIZE) or not collecting_judges(corpus):
        return {}
    return {FINAL_SIZE: str(judgment_count(corpus))}


def has_had_final_analysis(corpus: Corpus) -> bool:
    """Then judging that goes on stays sequential: each further fixed-size look would add to the risk."""
    return bool(corpus.settings.get(FINAL_SIZE) and judgment_count(corpus))


def judging_has_ended(corpus: Corpus) -> bool:
    """Only a plan or the lead can say so: another judge, system or segment could always come."""
    return is_declared_over(corpus) or (corpus.campaign is not None and not unfinished_pages(corpus))


def analysis_of(corpus: Corpus, settings: Settings | None = None) -> Analysis:
    asked = (settings or {}).get(ANALYSIS) or corpus.settings.get(ANALYSIS, "")
    if asked not in ("", FIXED, SEQUENTIAL):
        raise InputError(f"There is no analysis named {asked!r}", remedy=f"Choose {FIXED} or {SEQUENTIAL}.")
    if (goal := corpus.settings.get(GOAL)) in tuple(Goal):
        # How often a pair was judged depends on its scores, so no size was ever fixed.
        return Analysis(True, SIGNIFICANCE, Goal(goal))
    collected = bool(collecting_judges(corpus))
    still_open = not asked and collected and not judging_has_ended(corpus)
    if asked == SEQUENTIAL or still_open or (not asked and went_past_its_end(corpus)):
        return Analysis(True, EARLY_ALPHA)
    return Analysis(False, FINAL_ALPHA if collected else SIGNIFICANCE)


def with_analysis(corpus: Corpus) -> Corpus:
    """The corpus with its analysis among the settings, so that a filter cannot make it look finished."""
    if not (collecting_judges(corpus) or corpus.settings.get(FINAL_SIZE)):
        return corpus
    name = SEQUENTIAL if analysis_of(corpus).sequential else FIXED
    return replace(corpus, settings={**corpus.settings, ANALYSIS: name})


def margin_setting(name: str) -> str:
    return f"margin_{name}"


def difference_scale(metric: Metric | None, settings: Settings) -> DifferenceScale:
    """That of a mean rating, or with None of preferences, with the margin that the settings give."""
    scale, name = (rating_scale(metric), metric.name) if metric else (NET_WINS, PREFERENCE)
    if not (text := settings.get(margin_setting(name))):
        return scale
    try:
        margin = float(text)
    except ValueError:
        margin = math.nan
    if not 0 <= margin < scale.largest:
        raise InputError(
            f"The margin for {name} cannot be {text!r}",
            remedy=f"Give a number within the scale, such as {scale.margin:g} ({scale.unit}).",
        )
    return replace(scale, margin=margin)


def sequential_tests(
    judged: CorpusJudgments, alpha: float, unit: str = DOCUMENT
) -> dict[str, SequentialTest]:
    """A test for each score that has judgments: by the name of a mean rating, or `PREFERENCE`."""
    comparisons = {
        name: ratings.comparisons(difference_scale(ratings.metric, judged.settings))
        for name, ratings in judged.ratings.items()
    }
    if judged.preferences:
        comparisons[PREFERENCE] = judged.preferences.comparisons(difference_scale(None, judged.settings))
    # A winner by any of the scores would do as a reason to stop, so they share the risk.
    return {
        name: sequential_test(judged.corpus, each, alpha / len(comparisons), unit)
        for name, each in comparisons.items()
    }


def sequential_test(
    corpus: Corpus, comparisons: Comparisons, alpha: float, unit: str = DOCUMENT
) -> SequentialTest:
    """Systems that still await their first judgment take part too, with all their pairs open."""
    collecting = corpus.campaign or collecting_judges(corpus) or not comparisons.systems
    waiting = layers_to_judge(corpus) if collecting else []
    systems: Sequence[str] = list(dict.fromkeys([*comparisons.systems, *(a.layer.name for a in waiting)]))
    # The units are those of all items. Otherwise the first document to be judged would count as many.
    units = Units.of(documents_of(corpus.items), unit)
    available = np.zeros(len(corpus.items), np.bool_)
    available[comparisons.segment] = True
    for layer in waiting:
        available |= [bool(answer.texts) for answer in layer.answers]
    sizes = np.bincount(units.codes[available])
    documents = float(effective_number(sizes))
    if corpus.campaign and units.name == DOCUMENT:
        # It takes a short excerpt from each document, so the long ones do not outweigh the rest.
        plan = corpus.campaign.plan
        documents = min(float(effective_number(np.minimum(sizes, plan.segments))), plan.documents or math.inf)
    totals = replace(comparisons, systems=systems).totals(units.codes)
    return SequentialTest(systems, totals, comparisons.scale, alpha, max(documents, 1), units.name)
