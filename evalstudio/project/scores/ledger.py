"""The counts of a dataset's items, kept current through edits, and the record of what was left out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.core.datasets import Settings
from evalstudio.core.errors import InputError
from evalstudio.core.progress import Progress, silent
from evalstudio.core.results import counted, interval_notes
from evalstudio.core.scores import Metric
from evalstudio.metrics.goodness import GoodnessMeasure, goodness_for, load_entry_points
from evalstudio.metrics.measure import Case, Measure
from evalstudio.metrics.resampling import USUAL, Resampling
from evalstudio.metrics.units import Units
from evalstudio.project.scores.counting import Keeper, Tally
from evalstudio.project.scores.lineup import (
    NO_GOLD,
    Names,
    Note,
    NothingToScore,
    as_gold,
    favoured,
    line_up,
    listed,
    names,
    reporting,
    settings_for,
    with_derived_fields,
    without_gold,
)
from evalstudio.project.scores.slices import Fields, Indices, Where, describe
from evalstudio.tasks.task import ScoringInput, Task


class Ledger:
    """Holds each item's counts, so that slices, filters and tests need no counting, and an edit little."""

    def __init__(
        self,
        task: Task,
        corpus: Corpus,
        dataset: str = "",
        gold: Names = None,
        systems: Names = None,
        settings: Settings | None = None,
        metrics: Names = (),
        store: Keeper | None = None,
        *,
        resampling: Resampling | None = None,
        progress: Progress = silent,
    ) -> None:
        corpus = with_derived_fields(task, corpus, gold, settings)
        self.task, self.dataset, self.items = task, dataset, corpus.items
        self.noun = task.noun(corpus.items)
        self.settings = settings_for(task, corpus, settings)
        self.fields = Fields(corpus.items)
        lineup = line_up(task, corpus, gold, systems)
        if alone := without_gold(task, corpus, lineup, names(metrics), self.settings):
            lineup = alone
        elif task.needs_gold and not lineup.golds:
            raise NothingToScore(NO_GOLD)
        self.lacks_gold = bool(alone)
        """The task's own metrics and findings need gold, and there is none."""
        if not lineup.systems:
            raise NothingToScore("There is no system to score. Import a system's answers, or run a model.")
        self.golds = [found.layer.name for found in lineup.golds]
        self.systems = [found.layer.name for found in lineup.systems]
        self.resampling = resampling or USUAL
        self._lineup_notes, self._store = lineup.notes, store
        self._layers = {found.layer.name: list(found.answers) for found in corpus.layers}
        self._gold = [[as_gold(task, a, self.settings) for a in gold.answers] for gold in lineup.golds]
        self._answers = [self._layers[name] for name in self.systems]
        layers = {f.layer.name: LayerAnswers(f.layer, self._layers[f.layer.name]) for f in corpus.layers}
        self.scoring = ScoringInput(
            replace(corpus, layers=list(layers.values())),
            [LayerAnswers(f.layer, answers) for f, answers in zip(lineup.golds, self._gold, strict=True)],
            [layers[name] for name in self.systems],
            self.settings,
            names(metrics),
        )
        self._scored = np.full(len(self.items), not self._gold)
        for answers in self._gold:
            self._scored |= np.array([answer is not NO_ANSWER for answer in answers], dtype=np.bool_)
        self._finished = np.array([[a.done for a in answers] for answers in self._answers], dtype=np.bool_)
        complete = [not system.may_be_partial for system in lineup.systems]
        self._done = self._finished.T | np.array(complete, dtype=np.bool_)
        self._tallies: list[Tally] = []
        self._warnings: list[Note] | None = None
        self.metrics: dict[str, Metric] = {}
        self._measure(progress)

    # Counting

    def _measure(self, progress: Progress = silent) -> None:
        """Ask the task for its measures, and count with those that are new."""
        own = {found.metric.name: found for found in goodness_for(self.task.name)}
        asked = list(self.scoring.metrics)
        ours = [name for name in asked if name not in own]
        if self.lacks_gold and ours:
            raise NothingToScore(NO_GOLD)
        measures = self._task_measures(replace(reporting(self.scoring, progress), metrics=ours))
        given = {metric.name for measure in measures for metric in measure.metrics}
        taken = sorted(own.keys() & (given | {metric.name for metric in self.task.extra_metrics}))
        for name in filter(asked.__contains__, taken):
            raise InputError(f"{name} already names a metric", remedy="Rename your goodness function.")
        self._clashes = [
            f"Your goodness function {name} is left out: rename it, since a metric has that name."
            for name in taken
        ]
        measures += [GoodnessMeasure(own[name], self.task.show) for name in own if name not in taken]
        offered: dict[str, tuple[Metric, Measure]] = {}
        for measure in measures:
            for metric in measure.metrics:
                offered.setdefault(metric.name, (metric, measure))
        for name in asked:
            if name not in offered:
                known = listed(list(self.available_metrics()), 40)
                raise InputError(f"{self.task.title} has no metric {name!r}", remedy=f"Choose from {known}.")
        before = {_identity(tally.measure): tally for tally in self._tallies}
        tallies: dict[int, Tally] = {}
        for _, measure in (offered[name] for name in asked or offered):
            if id(measure) not in tallies:
                tally = before.get(_identity(measure))
                if tally is None:
                    tally = Tally(measure, self._done, self._store)
                    tally.fill(np.flatnonzero(self._scored), self.cases, progress)
                tallies[id(measure)] = tally
        self._require_values(list(tallies.values()), bool(asked))
        self._tallies = list(tallies.values())
        self.metrics = {name: offered[name][0] for name in asked or offered}
        self._tally = {name: tallies[id(offered[name][1])] for name in self.metrics}
        self._edited, self._unchecked = False, True

    def _task_measures(self, scoring: ScoringInput) -> list[Measure]:
        return [] if self.lacks_gold else list(self.task.measures(scoring))

    def _require_values(self, tallies: Sequence[Tally], asked: bool) -> None:
        """A goodness function that fails is an error only where nothing else is left to show."""
        if not all(isinstance(tally.measure, GoodnessMeasure) for tally in tallies):
            return
        indices = np.flatnonzero(self._scored)
        scores = (values for t in tallies for values in t.measure.score(t.totals(indices)).values())
        if all(np.isnan(values).all() for values in scores):
            errors = _failures(tallies, indices)
            if not asked:
                raise NothingToScore(" ".join([NO_GOLD, *map(str, errors)]))
            if errors:
                raise errors[0]

    def available_metrics(self) -> dict[str, Metric]:
        """Every metric that can be asked for, the usual ones first."""
        measures = self._task_measures(replace(self.scoring, metrics=()))
        usual = [metric for measure in measures for metric in measure.metrics]
        usual += () if self.lacks_gold else self.task.extra_metrics
        offered = {metric.name: metric for metric in usual}
        for goodness in goodness_for(self.task.name):
            offered.setdefault(goodness.metric.name, goodness.metric)
        return offered

    def cases(self, index: int) -> list[Case]:
        """The item at this position, as each system answered it."""
        item, golds = self.items[index], tuple(answers[index] for answers in self._gold)
        return [Case(item, golds, answers[index]) for answers in self._answers]

    def case(self, index: int, system: int) -> Case:
        return Case(
            self.items[index], tuple(gold[index] for gold in self._gold), self._answers[system][index]
        )

    def choose_metrics(self, metrics: Sequence[str], progress: Progress = silent) -> None:
        """Score with other metrics, or with none named the usual ones. Only what is new is counted."""
        before = self.scoring
        if list(metrics) != list(before.metrics):
            self.scoring = replace(before, metrics=list(metrics))
            try:
                self._measure(progress)
            except BaseException:
                self.scoring = before
                raise

    def update(self, layer: str, index: int, answer: Answer) -> None:
        """Take in an edit to the item at this position, counting only that item again."""
        self._layers[layer][index] = answer
        if layer in self.golds:
            self._gold[self.golds.index(layer)][index] = as_gold(self.task, answer, self.settings)
            self._scored[index] = any(answers[index] is not NO_ANSWER for answers in self._gold)
        if layer in self.systems:
            position = self.systems.index(layer)
            self._finished[position, index] = answer.done
            self._done[index, position] = self.scoring.systems[position].is_scored_on(index)
        if layer not in (*self.golds, *self.systems):
            return
        if {span.label for span in answer.spans}.difference(self.labels):
            # A measure may have a column for each label, and none for these.
            self._measure()
        self._edited = True
        if self._scored[index]:
            for tally in self._tallies:
                tally.fill(np.array([index]), self.cases)

    def _settle(self, progress: Progress) -> None:
        """After edits, let the task look at the whole dataset again: a signature may depend on it."""
        if self._edited:
            self._measure(progress)

    # What is scored

    @property
    def headline(self) -> str:
        return self.task.headline if self.task.headline in self.metrics else next(iter(self.metrics))

    @property
    def labels(self) -> list[str]:
        """The labels that scores can be broken down by."""
        return list(dict.fromkeys(label for tally in self._tallies for label in _labels(tally.measure)))

    def selected(self, where: Where | None = None) -> Indices:
        """The positions of the scored items that pass the filter."""
        return np.flatnonzero(self._scored & self.fields.passing(where))

    def shared(self, systems: Sequence[str], indices: Indices) -> Indices:
        """Those of these items on which all these systems are scored: fewer, if one is partial."""
        positions = [self.position(system) for system in systems]
        return np.compress(self._done[:, positions][indices].all(axis=1), indices)

    def units(self, indices: Indices) -> Units:
        """What is resampled for the intervals and tests of these items."""
        return Units.of(self.fields.documents[indices], self.resampling.unit)

    def left_out(self, where: Where | None = None) -> dict[str, list[int]]:
        """The positions of the items that are not scored, by the status of their gold."""
        reasons: dict[str, list[int]] = {}
        for index in np.flatnonzero(~self._scored & self.fields.passing(where)).tolist():
            status = self._layers[self.golds[0]][index].status
            reasons.setdefault("absent" if status == "done" else str(status), []).append(index)
        return reasons

    def unfinished(self, system: str, where: Where | None = None) -> Indices:
        """The positions of the scored items that this system has not answered, or not finished."""
        indices = self.selected(where)
        return np.compress(~self._finished[self.position(system), indices], indices)

    def coverage(self, where: Where | None = None) -> str:
        """Which items were scored, and which were left out and why, as a sentence or two."""
        scored, total = len(self.selected(where)), counted(len(self.items), self.noun)
        text = f"Scored {'all' if scored == len(self.items) > 1 else f'{scored:,} of'} {total}"
        text += f" against {listed(self.golds)}" if self.golds else ""
        partial = len(self.shared(self.systems, self.selected(where))) < scored
        text += ", or as many as a partial system has finished." if partial else "."
        reasons = [f"{len(found):,} whose gold is {why}" for why, found in self.left_out(where).items()]
        if outside := int((~self.fields.passing(where)).sum()):
            reasons.append(f"{outside:,} outside the filter {describe(where)}")
        return f"{text} Left out: {', '.join(reasons)}." if reasons else text

    def notes(self, where: Where | None = None) -> list[str]:
        """What was left out or assumed."""
        return [note.text for note in self.weighed_notes(where)]

    def weighed_notes(
        self, where: Where | None = None, *, thorough: bool = True, progress: Progress = silent
    ) -> list[Note]:
        """Unless `thorough`, the task's warnings may predate an edit."""
        if thorough:
            self._settle(progress)
        if self._unchecked and (thorough or self._warnings is None):
            scoring = reporting(self.scoring, progress)
            self._warnings = [
                *map(Note, () if self.lacks_gold else self.task.warnings(scoring)),
                *(Note(text, urgent=True) for text in favoured(scoring)),
                *map(Note, [*load_entry_points(), *self._clashes]),
            ]
            self._unchecked = False
        indices = self.selected(where)
        notes = list(map(Note, self._lineup_notes))
        if len(indices) < len(self.items):
            notes.append(Note(self.coverage(where)))
        notes += [Note(text, urgent=True) for text in self._gaps(where)]
        notes += [Note(str(error), urgent=True) for error in _failures(self._tallies, indices)]
        for tally in self._tallies:
            if type(tally.measure).remarks is not Measure.remarks:
                for system, totals in zip(self.systems, tally.totals(indices), strict=True):
                    notes += [Note(f"{system}: {remark}") for remark in tally.measure.remarks(totals)]
        notes = sorted(dict.fromkeys([*notes, *(self._warnings or ())]), key=lambda note: not note.urgent)
        return [*notes, *map(Note, interval_notes(self.units(indices).documents, len(indices)))]

    def _gaps(self, where: Where | None) -> Iterator[str]:
        indices = self.selected(where)
        of = f"of the {counted(len(indices), 'scored ' + self.noun)}"
        for system, answers in zip(self.systems, self._answers, strict=True):
            if (done := len(self.shared([system], indices))) < len(indices):
                yield f"{system} is partial: it has finished {done:,} {of}, and is scored on those."
                continue
            gaps = self.unfinished(system, where).tolist()
            missing = sum(not self.task.answered(answers[index]) for index in gaps)
            if missing:
                yield f"{system} has no answer for {missing:,} {of}; a missing answer counts as empty."
            if len(gaps) > missing:
                yield f"{system} has not finished {len(gaps) - missing:,} {of}; they count as they stand."

    def position(self, system: str) -> int:
        if system not in self.systems:
            raise InputError(
                f"{system!r} is not among the systems scored", remedy=f"Choose from {listed(self.systems)}."
            )
        return self.systems.index(system)

    def tally(self, metric: str) -> Tally:
        if metric not in self._tally:
            raise InputError(
                f"{metric!r} is not among the metrics scored",
                remedy=f"Choose from {listed(list(self.metrics), 40)}.",
            )
        return self._tally[metric]


def _failures(tallies: Sequence[Tally], indices: Indices) -> list[InputError]:
    """An error for each goodness function that failed on any of these items."""
    return [
        error
        for tally in tallies
        if isinstance(tally.measure, GoodnessMeasure)
        and (error := tally.measure.failure(tally.totals(indices)))
    ]


def _labels(measure: Measure) -> tuple[str, ...]:
    return tuple(measure.by_label(np.ones(measure.width)))


def _identity(measure: Measure) -> tuple[object, ...]:
    return type(measure), measure.signature, measure.width, measure.metrics, _labels(measure)
