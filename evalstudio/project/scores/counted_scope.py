"""The measures that a scope is scored with, and their counts, kept current through edits."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.datasets import Settings
from evalstudio.core.errors import InputError
from evalstudio.core.progress import Progress, silent
from evalstudio.core.scores import Metric
from evalstudio.metrics.goodness import GoodnessMeasure
from evalstudio.metrics.measure import Measure
from evalstudio.metrics.resampling import USUAL, Resampling
from evalstudio.metrics.units import Units
from evalstudio.project.scores.counting import MeasureCounts, fill
from evalstudio.project.scores.measures import available_metrics, choose_measures
from evalstudio.project.scores.scope import ScoringScope
from evalstudio.project.scores.scored_layers import reporting
from evalstudio.project.scores.selection import NO_GOLD, Names, NothingToScore, listed
from evalstudio.project.scores.slices import Indices
from evalstudio.tasks.field_scoring import field_measures
from evalstudio.tasks.task import ScoringInput, Task

if TYPE_CHECKING:  # `evaluate` needs no store, whose modules take a while to load.
    from evalstudio.store.store import Store


class CountedScope(ScoringScope):
    def __init__(
        self,
        task: Task,
        corpus: Corpus,
        dataset: str = "",
        gold: Names = None,
        systems: Names = None,
        settings: Settings | None = None,
        metrics: Names = (),
        store: "Store | None" = None,
        *,
        resampling: Resampling | None = None,
        progress: Progress = silent,
        counts: dict[Hashable, MeasureCounts] | None = None,
    ) -> None:
        """`counts` holds what a `CountCache` has counted of these layers, and gets what is counted here."""
        super().__init__(task, corpus, gold, systems, settings, metrics)
        self.dataset, self.resampling, self._store = dataset, resampling or USUAL, store
        self._counts = {} if counts is None else counts
        self._stale_measures = False
        self._choose_measures(self.scoring, progress)

    def refresh(self, indices: Sequence[int]) -> None:
        super().refresh(indices)
        layers = (*self._gold, *self._answers)
        labels = {span.label for answers in layers for index in indices for span in answers[index].spans}
        # A measure may have a column for each label, and none for a new one.
        self._stale_measures |= not labels.issubset(self.labels)
        relations = {
            each.label for answers in layers for index in indices for each in answers[index].relations
        }
        counts = self._counts_by_metric.get("relation_f1")
        self._stale_measures |= not relations.issubset(_labels(counts.measure) if counts else ())
        # A field's measure depends on which values are in use, and on which systems give any.
        self._stale_measures |= bool(self.scoring.corpus.all_fields)
        self._edited = True

    def count(self, metrics: Sequence[str], progress: Progress = silent) -> None:
        """Count whatever these metrics lack after edits or another choice. None named means the usual."""
        if self._stale_measures or list(metrics) != list(self.scoring.metrics):
            self._choose_measures(replace(self.scoring, metrics=list(metrics)), progress)
        else:
            self._fill(self._counts_by_metric.values(), progress)

    def _choose_measures(self, scoring: ScoringInput, progress: Progress) -> None:
        """Ask the task for its measures, and count with those that are new."""
        of_fields = field_measures(self.task, reporting(scoring, progress))
        measures, clashes = choose_measures(self.task, reporting(scoring, progress), of_fields)
        keys = {measure: (measure.identity, len(self.golds)) for measure in measures.values()}
        for measure, key in keys.items():
            if key not in self._counts:
                self._counts[key] = MeasureCounts(measure, len(self.items), len(self.systems), self._store)
        counts = {metric.name: self._counts[keys[measure]] for metric, measure in measures.items()}
        self._fill(counts.values(), progress)
        _require_values(list(counts.values()), self.selected(), bool(scoring.metrics))
        for unused in self._counts.keys() - keys.values():
            del self._counts[unused]
        self.scoring, self._counts_by_metric, self.clashes = scoring, counts, clashes
        self.settings = dict(self.task.settled(scoring))
        self.metrics, self.field_measures = {metric.name: metric for metric in measures}, of_fields
        self.label_metrics = {metric.name: metric for measure in keys for metric in measure.label_metrics}
        counts |= {m.name: self._counts[key] for measure, key in keys.items() for m in measure.label_metrics}
        self._edited, self._stale_measures, self._unchecked = False, False, True

    def _fill(self, counts: Iterable[MeasureCounts], progress: Progress) -> None:
        wanted = self._included & self._has_gold[:, None]
        scored = {c: np.array([name not in c.measure.unscored for name in self.systems]) for c in counts}
        fill({c: wanted if own.all() else wanted & own for c, own in scored.items()}, self, progress)

    def _settle(self, progress: Progress) -> None:
        """After edits, let the task look at the whole dataset again: a signature may depend on it."""
        if self._edited:
            self._choose_measures(self.scoring, progress)

    def counts(self, metric: str) -> MeasureCounts:
        if metric not in self._counts_by_metric:
            raise InputError(
                f"{metric!r} is not among the metrics scored",
                remedy=f"Choose from {listed(list(self.metrics), 40)}.",
            )
        return self._counts_by_metric[metric]

    @cached_property
    def available_metrics(self) -> dict[str, Metric]:
        return available_metrics(self.task, self.scoring)

    @property
    def headline(self) -> str:
        """A harness's own first metric goes before the task's usual one, which may not suit its responses."""
        usual = self.task.headline_among(self.metrics)
        own, *others = {system.layer.meta.get("headline", "") for system in self.scoring.systems}
        return own if usual == self.task.headline and own in self.metrics and not others else usual

    @property
    def labels(self) -> list[str]:
        """The labels that scores can be broken down by."""
        return list(dict.fromkeys(label for measure in self.measures for label in _labels(measure)))

    @property
    def measures(self) -> list[Measure]:
        return [counts.measure for counts in self.all_counts]

    @property
    def all_counts(self) -> list[MeasureCounts]:
        return list(dict.fromkeys(self._counts_by_metric.values()))

    def labels_of(self, metric: str) -> Sequence[str]:
        """The labels that this metric can be broken down by: those of spans, say, or of relations."""
        return _labels(self.counts(metric).measure)

    def shared(self, systems: Sequence[str], indices: Indices, metric: str | None = None) -> Indices:
        """With a metric, only the items for which it has a value for each of these systems."""
        indices = super().shared(systems, indices)
        counts = self.counts(metric) if metric else None
        if counts is None or isinstance(valued := counts.measure.has_value(counts.counts), bool):
            return indices
        positions = [self.position(system) for system in systems]
        return np.compress(valued[:, positions][indices].all(axis=1), indices)

    def units(self, indices: Indices) -> Units:
        """What is resampled for the intervals and tests of these items."""
        return Units.of(self.fields.documents[indices], self.resampling.unit)


def _require_values(counts: Sequence[MeasureCounts], indices: Indices, asked: bool) -> None:
    """A goodness function that fails is an error only where nothing else is left to show."""
    if not all(isinstance(c.measure, GoodnessMeasure) for c in counts):
        return
    if all(np.isnan(values).all() for c in counts for values in c.measure.score(c.totals(indices)).values()):
        errors = failures(counts, indices)
        if not asked:
            raise NothingToScore(" ".join([NO_GOLD, *map(str, errors)]))
        if errors:
            raise errors[0]


def failures(counts: Sequence[MeasureCounts], indices: Indices) -> list[InputError]:
    """An error for each goodness function that failed on any of these items."""
    errors = (c.measure.failure(c.totals(indices)) for c in counts if isinstance(c.measure, GoodnessMeasure))
    return list(filter(None, errors))


def _labels(measure: Measure) -> tuple[str, ...]:
    return tuple(measure.by_label(np.ones(measure.width)))
