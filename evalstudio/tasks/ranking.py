"""Systems ranked by the judgments in a corpus: result rows, and a verdict in plain words."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.annotations.corpus import Corpus
from evalstudio.core.datasets import Role, Settings
from evalstudio.core.errors import InputError
from evalstudio.core.flags import flag
from evalstudio.core.results import Results, counted, interval_notes
from evalstudio.core.scores import ALL, Score, defined
from evalstudio.core.text.ordering import natural_order
from evalstudio.metrics.human.allocation import Goal
from evalstudio.metrics.human.comparisons import NET_WINS, fitted_levels
from evalstudio.metrics.human.preferences import WIN_RATE, preference_scores
from evalstudio.metrics.human.ratings import MQM, MeanRatings
from evalstudio.metrics.human.system_scores import FEWEST_SEGMENTS, SystemScores
from evalstudio.metrics.intervals import SIGNIFICANCE
from evalstudio.metrics.resampling import USUAL, Resampling, holm
from evalstudio.metrics.units import Codes, documents_of
from evalstudio.tasks.judged import CorpusJudgments
from evalstudio.tasks.judges import doubt_notes
from evalstudio.tasks.pair_states import sequential_verdict
from evalstudio.tasks.stopping import (
    FINAL_SIZE,
    FIXED,
    PREFERENCE,
    SEQUENTIAL,
    Analysis,
    analysis_of,
    sequential_tests,
)

CATEGORY = "category"
LANGUAGES = "languages"
"""The metadata that names an item's language pair, where a file holds several."""

_SEQUENTIAL_NOTE = "The analysis is sequential: a higher score is a real lead only if the pair is decided."
_REOPENED_NOTE = "The judging has had its end. With more judgments, p-values would no longer be valid."
_STEERED_NOTE = (
    "Judgments go to the open pairs, so the scores allow for who met whom. A lead is real only if decided."
)


@dataclass(frozen=True, slots=True)
class Ranking:
    judged: CorpusJudgments
    slices: Mapping[str, Mapping[str, SystemScores]]
    """For each slice, the scores by the name of their metric. The first of each is the headline."""
    results: Results
    analysis: Analysis

    @property
    def scores(self) -> Mapping[str, SystemScores]:
        return self.slices.get(ALL, {})


def rank_corpus(
    corpus: Corpus,
    dataset: str = "",
    settings: Settings | None = None,
    *,
    by: Sequence[str] = (),
    baseline: str | None = None,
    resampling: Resampling = USUAL,
    most_slices: int | None = None,
) -> Ranking:
    """Every human score that the judgments allow. `by` names metadata, or `category` for MQM.

    A field with more than `most_slices` values gives only those that were judged most.
    """
    judged = CorpusJudgments(corpus, settings)
    analysis = analysis_of(corpus, settings)
    if not (judged.preferences or judged.ratings):
        return Ranking(judged, {}, Results(), analysis)
    scorer = _HumanScorer(analysis, resampling, documents_of(corpus.items))
    slices = {ALL: scorer.scores(judged)}
    systems = list(dict.fromkeys(name for scores in slices[ALL].values() for name in scores.systems))
    if baseline and baseline not in systems:
        raise InputError(f"{baseline!r} was not judged", remedy=f"Choose from {', '.join(systems)}.")
    pooled = len({corpus.items[entry.segment].meta.get(LANGUAGES) for entry in judged.counted}) > 1
    for field in dict.fromkeys([*[LANGUAGES] * pooled, *by]):
        slices |= _slices(judged, field, scorer, most_slices)

    rows = [
        row
        for name, by_metric in slices.items()
        for scores in by_metric.values()
        for row in _rows(scores, dataset, name, baseline, scorer.signature(scores, judged))
    ]
    notes = _notes(judged, slices[ALL])
    if pooled:
        notes.append("The rows for all items pool several language pairs. Compare systems within a pair.")
        verdicts = [
            f"{name.partition('=')[2]}: {verdict(next(iter(by_metric.values())), analysis.goal)}"
            for name, by_metric in slices.items()
            if name.startswith(f"{LANGUAGES}=")
        ]
    else:
        verdicts = [verdict(next(iter(slices[ALL].values())), analysis.goal)]
    metrics = {name: scores.metric for name, scores in slices[ALL].items()}
    if analysis.sequential:
        notes.append(_STEERED_NOTE if analysis.goal else _SEQUENTIAL_NOTE)
        if not (analysis.goal or corpus.campaign):
            notes.append(_REOPENED_NOTE if corpus.settings.get(FINAL_SIZE) else _unplanned_note())
    else:
        notes += interval_notes(next(iter(slices[ALL].values())).units.documents)
    return Ranking(judged, slices, Results(rows, notes, metrics, verdicts), analysis)


@dataclass(frozen=True, slots=True)
class _HumanScorer:
    """Scores any part of a corpus's judgments by one analysis."""

    analysis: Analysis
    resampling: Resampling
    documents: Codes

    def scores(self, judged: CorpusJudgments) -> dict[str, SystemScores]:
        preferences, analysis = judged.preferences, self.analysis
        all_scores = preference_scores(preferences, self._resampling, self.documents) if preferences else []
        if preferences and analysis.goal:
            # The leaders meet each other most, so the plain share of wins would understate them.
            levels = fitted_levels(preferences.comparisons(NET_WINS).totals(self.documents))
            rates = 0.5 + levels / NET_WINS.width * len(levels) / (len(levels) - 1)
            all_scores = [s.with_values(rates) if s.metric is WIN_RATE else s for s in all_scores]
        all_scores += map(self.means, judged.ratings.values())
        if analysis.sequential:
            tests = sequential_tests(judged, analysis.alpha, self.resampling.unit)
            all_scores = [
                s.tested_sequentially(tests.get(s.metric.name) or tests[PREFERENCE]) for s in all_scores
            ]
        else:
            all_scores = [replace(s, ahead=s.ahead & (s.p < analysis.alpha)) for s in all_scores]
        # A few trial judgments under another protocol must not take the headline.
        most = max((int(scores.segments.sum()) for scores in all_scores), default=0)
        all_scores.sort(key=lambda scores: 2 * int(scores.segments.sum()) < most)
        return {scores.metric.name: _supported(scores, judged) for scores in all_scores}

    def means(self, ratings: MeanRatings) -> SystemScores:
        scores = ratings.scores(self._resampling, self.documents)
        if self.analysis.sequential:
            scores = scores.without_tests()
        return scores.with_values(ratings.adjusted_means()) if self.analysis.goal else scores

    def signature(self, scores: SystemScores, judged: CorpusJudgments) -> str:
        name, analysis = scores.metric.name, self.analysis
        method = "ties:half" if name in ("bradley_terry", "win_rate") else "mean:judges,segments"
        parts = [judged.methods.get(name, method)]
        if name in judged.ratings and judged.ratings[name].standardisation:
            parts.append("standardised:judge")
        parts += [f"without:{','.join(sorted(judged.left_out))}"] * bool(judged.left_out)
        parts.append(f"analysis:{SEQUENTIAL if analysis.sequential else FIXED}")
        parts += [f"goal:{analysis.goal}"] * bool(analysis.goal)
        if test := scores.sequential:
            parts += [f"alpha:{test.alpha:.3g}", f"margin:{test.scale.margin:g}", f"unit:{test.unit}"]
        elif not analysis.sequential:
            parts += [f"alpha:{analysis.alpha:g}"] * (analysis.alpha != SIGNIFICANCE)
            parts.append(self.resampling.signature(scores.units))
        return "|".join(parts)

    @property
    def _resampling(self) -> Resampling:
        """As little as is allowed where its intervals will be dropped."""
        return replace(self.resampling, resamples=100) if self.analysis.sequential else self.resampling


def _supported(scores: SystemScores, judged: CorpusJudgments) -> SystemScores:
    """Drop what the judgments cannot support: MQM that lacks weights, and tests across language pairs."""
    if scores.metric is MQM and judged.unweighted:
        return scores.undefined(judged.unweighted)
    languages: defaultdict[str, set[str | None]] = defaultdict(set)
    for entry in judged.counted:
        for system in (entry.judgment.first, entry.judgment.second):
            languages[system].add(judged.corpus.items[entry.segment].meta.get(LANGUAGES))
    same = [[languages[a] == languages[b] for b in scores.systems] for a in scores.systems]
    return scores.tested_only(np.array(same))


def _slices(
    judged: CorpusJudgments, field: str, scorer: _HumanScorer, most: int | None
) -> dict[str, dict[str, SystemScores]]:
    corpus = judged.corpus
    if field == CATEGORY and "mqm" in judged.ratings:
        return {
            f"{field}={name}": {"mqm": _supported(scorer.means(r), judged)}
            for name, r in judged.categories().items()
        }
    fields = sorted({name for item in corpus.items for name in item.meta})
    if field not in fields:
        known = [*fields, *[CATEGORY] * ("mqm" in judged.ratings)]
        raise InputError(
            f"The items have no field {field!r}", remedy=f"They have: {', '.join(known) or 'none'}."
        )
    slices = {}
    sizes = Counter(filter(None, (corpus.items[entry.segment].meta.get(field) for entry in judged.counted)))
    for value in sorted(dict(sizes.most_common(most)), key=natural_order):
        inside = [item.meta.get(field) == value for item in corpus.items]
        layers = [
            replace(layer, answers=[a if inside[n] else NO_ANSWER for n, a in enumerate(layer.answers)])
            for layer in corpus.layers
        ]
        slices[f"{field}={value}"] = scorer.scores(
            CorpusJudgments(replace(corpus, layers=layers), judged.settings)
        )
    return slices


def _rows(scores: SystemScores, dataset: str, part: str, baseline: str | None, signature: str) -> list[Score]:
    systems = list(scores.systems)
    baseline = baseline or systems[0]
    p = np.full(len(systems), np.nan)
    if baseline in systems:
        p = scores.p[systems.index(baseline)].copy()
        p[systems.index(baseline)] = np.nan
    table = np.stack([scores.values, scores.low, scores.high, p, holm(p)], axis=1).tolist()
    rows = []
    for index in scores.order:
        value, low, high, p_value, adjusted = map(defined, table[index])
        row = Score(dataset, systems[index], scores.metric.name, part, value, low, high, p_value, adjusted)
        reason = scores.reason if value is None else ""
        signed = f"{signature}|baseline:{baseline}"
        rows.append(replace(row, n=int(scores.sizes[index]), signature=signed, reason=reason))
    return rows


def verdict(scores: SystemScores, goal: Goal | None = None) -> str:
    """Which system people prefer, and how sure that is."""
    if scores.metric.higher_is_better is None:
        return f"“{scores.metric.title}” is neither good nor bad, so it names no winner."
    if scores.sequential and scores.sequential.size > 1:
        return sequential_verdict(scores.sequential, scores.order, goal)
    best, *others = scores.order
    names, title = scores.systems, scores.metric.title
    if not others:
        return f"Only {names[best]} has been judged, so there is nothing to rank."
    if scores.metric is MQM and scores.reason:
        return f"Cannot tell: {scores.reason}."
    close = [index for index in others if not scores.ahead[best, index]]
    if not close:
        p = float(scores.p[best, others].max())
        rest = names[others[0]] if len(others) == 1 else "every other system"
        return f"The judges prefer {names[best]} to {rest} ({title}, p ≤ {math.ceil(p * 1000) / 1000:.3f})."
    fewest = min(int(scores.segments[index]) for index in (best, *close))
    if fewest < FEWEST_SEGMENTS:
        return (
            f"Cannot tell: each system needs judgments on at least {FEWEST_SEGMENTS} segments, "
            f"and one has {fewest}."
        )
    rivals = " or ".join(names[index] for index in close) if len(close) < 4 else f"{len(close)} other systems"
    documents = scores.units.documents
    judgments = f"judgments on {counted(documents, 'document')}" if documents else "the judgments"
    return (
        f"The judging ended undecided: {names[best]} is first by {title}, "
        f"but {judgments} do not tell it apart from {rivals}."
    )


def _notes(judged: CorpusJudgments, by_metric: Mapping[str, SystemScores]) -> list[str]:
    notes = judged.corpus.undecided_notes(judged.corpus.with_role(Role.ANNOTATOR))
    if (strengths := by_metric.get("bradley_terry")) and strengths.reason:
        lacking = [
            name for name, value in zip(strengths.systems, strengths.values, strict=True) if np.isnan(value)
        ]
        who = "any system" if len(lacking) == len(strengths.systems) else ", ".join(lacking)
        notes.append(f"There is no Bradley-Terry score for {who}: {strengths.reason}.")
    judges = {entry.judge for entry in judged.counted}
    for layer in (layer.layer for layer in judged.corpus.layers if layer.layer.name in judges):
        if description := layer.meta.get("description"):
            notes.append(f"Includes the judgments in {layer.name}. {description}")
    if tied := sum(entry.judgment.automatic for entry in judged.counted):
        notes.append(f"Identical outputs gave {counted(tied, 'judgment')} without anyone being asked.")
    if judged.unweighted:
        notes.insert(0, f"There is no MQM score: {judged.unweighted}.")
    if judged.left_out:
        notes.append(f"Left out, as chosen: the judgments of {', '.join(sorted(judged.left_out))}.")
    if any(each.standardisation for each in judged.ratings.values()):
        notes.append("Ratings are standardised: they are as the average judge would have given them.")
    return notes + doubt_notes(judged)


def _unplanned_note() -> str:
    return (
        "Once the judging is over, at the size that you intended, say so under "
        f"“When to stop”{flag('--analysis fixed')} to get p-values."
    )
