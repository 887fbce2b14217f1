"""Where a dataset's judging stands, and the choices that say when it may stop."""

from collections.abc import Iterable, Mapping

import numpy as np

from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.judgments import Protocol
from evalstudio.core.datasets import Field
from evalstudio.core.errors import InputError
from evalstudio.core.scores import Metric
from evalstudio.metrics.human.comparisons import Comparisons
from evalstudio.metrics.human.post_edits import HTER
from evalstudio.metrics.human.ratings import MQM
from evalstudio.metrics.human.sequential import EARLY_ALPHA, SequentialTest
from evalstudio.project.judgments.rules import Rules, update_settings
from evalstudio.store.store import Store
from evalstudio.tasks.judged import CorpusJudgments
from evalstudio.tasks.stopping import (
    ANALYSIS,
    FINAL_SIZE,
    FIXED,
    GOAL,
    PREFERENCE,
    SEQUENTIAL,
    analysis_of,
    difference_scale,
    end_record,
    is_declared_over,
    judgment_count,
    margin_setting,
    sequential_test,
    sequential_tests,
    unfinished_pages,
    went_past_its_end,
)


def protocol_score(rules: Rules, fields: Iterable[Field] = ()) -> Metric | None:
    """The mean rating by which a protocol ranks systems; None for preferences.

    Where only questions are asked, it is that of the first of the dataset's `fields` that has one.
    """
    if rules.protocol is Protocol.QUESTIONS:
        scores = CorpusJudgments(Corpus(fields=list(fields))).question_scores
        return next((score.metric for score in scores), None)
    return HTER if rules.spec.edits else MQM if rules.score_optional else rules.spec.mean


def current_test(corpus: Corpus) -> SequentialTest:
    """The test of the dataset's own protocol. Before any judgment, all its pairs are open."""
    analysis, metric = analysis_of(corpus), protocol_score(Rules.of(corpus.settings), corpus.fields)
    alpha = analysis.alpha if analysis.sequential else EARLY_ALPHA
    if test := sequential_tests(CorpusJudgments(corpus), alpha).get(metric.name if metric else PREFERENCE):
        return test
    none = np.zeros(0, np.intp)
    scale = difference_scale(metric, corpus.settings)
    return sequential_test(corpus, Comparisons((), scale, none, none, none, np.zeros(0)), alpha)


def reopen_study(store: Store, dataset: str, judge: str) -> None:
    """Imported judgments count as a finished study, but not once one of their judges goes on judging."""
    layer = store.layers.get(dataset, judge) if store.layers.find(dataset, judge) else None
    if not layer or "file" not in layer.meta or store.campaigns.id(dataset):
        return
    if store.datasets.get(dataset).settings.get(ANALYSIS) != SEQUENTIAL:
        corpus = store.corpus(dataset)
        # The study had its fixed-size analysis before the judgment that was just given.
        size = corpus.settings.get(FINAL_SIZE) or str(judgment_count(corpus) - 1)
        update_settings(store, dataset, {ANALYSIS: SEQUENTIAL, FINAL_SIZE: size}, "Go on judging")


def why_no_end(corpus: Corpus) -> str:
    """Why the lead cannot declare the judging over and get the fixed-size analysis. Empty if they can."""
    if corpus.settings.get(GOAL):
        return "These judgments were steered to the open pairs, so their number was never fixed."
    if went_past_its_end(corpus):
        return "More was judged after the end, and p-values are valid for only one end."
    if unfinished_pages(corpus):
        return "The campaign gets its p-values when all its pages are judged."
    return ""


def chosen_analysis(store: Store, dataset: str) -> tuple[str, str]:
    """What `set_stopping` would be given to change nothing, and `why_no_end`."""
    corpus = store.corpus(dataset)
    reason = why_no_end(corpus)
    if corpus.settings.get(ANALYSIS) == SEQUENTIAL:
        return SEQUENTIAL, reason
    return FIXED if is_declared_over(corpus) and not reason else "", reason


def set_stopping(store: Store, dataset: str, analysis: str, margins: Mapping[str, float]) -> None:
    """`margins` are by the name of a mean rating, or `PREFERENCE`."""
    settings = {margin_setting(name): f"{margin:g}" for name, margin in margins.items()}
    corpus = store.corpus(dataset)
    if analysis == FIXED and (reason := why_no_end(corpus)):
        raise InputError(reason)
    if analysis == FIXED or not analysis_of(corpus).sequential:
        settings |= end_record(corpus)
    settings[ANALYSIS] = "" if analysis == FIXED else analysis
    update_settings(store, dataset, settings, "Change when judging may stop")
