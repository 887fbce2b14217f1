"""Scoring a project's datasets."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.bulk import in_bulk
from evalstudio.core.datasets import Settings
from evalstudio.core.errors import EvalStudioError, InputError
from evalstudio.core.progress import Progress, silent
from evalstudio.core.results import Results, joined
from evalstudio.core.scores import ALL
from evalstudio.metrics.resampling import USUAL, Resampling
from evalstudio.project.scores.comparison import Comparison
from evalstudio.project.scores.selection import (
    Names,
    NothingToScore,
    listed,
    names,
    settings_for,
    with_derived_fields,
)
from evalstudio.project.scores.slices import LABEL, SliceFields, Where, describe, filtered
from evalstudio.project.scores.tags import with_tags
from evalstudio.tasks import get_task
from evalstudio.tasks.task import Task

if TYPE_CHECKING:  # `evaluate` needs no store, whose modules take a while to load.
    from evalstudio.store.store import Store


@dataclass(frozen=True, slots=True)
class Choices:
    """Everything that a user can choose about scoring a dataset. Empty means the usual."""

    gold: Names = None
    systems: Names = None
    by: Names = ()
    where: Where | None = None
    metrics: Names = ()
    baseline: str | None = None
    test: str = "bootstrap"
    settings: Settings | None = None
    resampling: Resampling | None = None

    def keywords(self) -> dict[str, Any]:
        """As the keyword arguments of `score`, `export` and `report`."""
        return {name: getattr(self, name) for name in self.__slots__}

    def for_task(self, task: Task, among: Iterable[Task]) -> "Choices":
        """Without the options that only the other tasks have. One that none has stays, and is an error."""
        others = {option.name for each in among for option in each.options} - {o.name for o in task.options}
        return replace(self, settings={k: v for k, v in (self.settings or {}).items() if k not in others})

    def compare(
        self,
        task: Task,
        corpus: Corpus,
        dataset: str,
        store: "Store | None" = None,
        progress: Progress = silent,
    ) -> Comparison:
        return Comparison(
            task, corpus, dataset, self.gold, self.systems, self.settings, self.metrics, store,
            resampling=self.resampling, progress=progress,
        )  # fmt: skip


@dataclass(frozen=True, slots=True)
class Scored:
    """One dataset's results, and what they came from."""

    dataset: str
    task: Task
    corpus: Corpus
    choices: Choices
    comparison: Comparison | None
    """None where there are only human judgments."""
    automatic: Results
    judged: Results

    @property
    def results(self) -> Results:
        return joined([self.automatic, self.judged])


def score_corpus(
    task: Task,
    corpus: Corpus,
    dataset: str,
    choices: Choices,
    store: "Store | None" = None,
    progress: Progress = silent,
) -> Scored:
    """The task's metrics, and the rankings from any human judgments."""
    corpus = with_derived_fields(task, corpus, choices.gold, choices.settings)
    asked, where = names(choices.metrics), choices.where
    judged = task.judged(
        filtered(task.with_analysis(corpus), where),
        dataset,
        settings_for(task, corpus, choices.settings),
        by=names(choices.by),
        baseline=choices.baseline,
        resampling=choices.resampling or USUAL,
    )
    suffix = f"|where:{describe(where)}" if where else ""
    rows = [replace(r, signature=r.signature + suffix) for r in judged.rows if not asked or r.metric in asked]
    judged = replace(judged, rows=rows) if rows else Results()
    rest = [name for name in asked if name not in {row.metric for row in rows}]
    comparison, automatic = None, Results()
    if rest or not asked:
        try:
            counted = replace(choices, metrics=rest).compare(task, corpus, dataset, store, progress)
            automatic = counted.results(choices.by, where, choices.baseline, choices.test, progress=progress)
            comparison = counted
        except NothingToScore:
            if rest or not rows:
                raise
    return Scored(dataset, task, corpus, choices, comparison, automatic, judged)


@in_bulk()
def each_scored(
    store: "Store",
    dataset: str | None,
    choices: Choices,
    take: Callable[[Scored], None],
    progress: Progress = silent,
) -> list[str]:
    """Score one dataset, or each that the choices fit. Returns why others were passed over."""
    datasets = [store.datasets.get(dataset)] if dataset else store.datasets.all()
    if not datasets:
        raise NothingToScore("The project has no datasets. Import some first.")
    several = len(datasets) > 1
    tasks = [get_task(stored.task) for stored in datasets]
    unused = set(names(choices.by)) - {ALL} if several else set()
    errors: dict[str, EvalStudioError] = {}
    for stored, task in zip(datasets, tasks, strict=True):
        corpus, applicable = store.corpus(stored.name, stored_ids=False), choices
        if several:
            # A field applies to the datasets that have it. One that none has is an error.
            fields = [
                *SliceFields(with_tags(corpus).items).names,
                *task.derived_fields,
                *([LABEL] if corpus.labels else []),
            ]
            by = [field for field in names(choices.by) if field in fields]
            applicable = replace(choices.for_task(task, tasks), by=by)
            unused -= set(fields)
        try:
            scored = score_corpus(task, corpus, stored.name, applicable, store, progress)
        except EvalStudioError as error:
            if not several:
                raise
            errors[stored.name] = error
        else:
            take(scored)
    passed = [f"{name} was not scored: {error}" for name, error in errors.items()]
    if len(errors) == len(datasets):
        raise NothingToScore("\n".join(passed))
    if unused:
        raise InputError(f"No dataset has the field {listed(sorted(unused))}", remedy="Check its spelling.")
    return passed


def score(
    store: "Store", dataset: str | None = None, *, progress: Progress = silent, **choices: Any
) -> Results:
    """Score one dataset, or every one that can be scored.

    The keywords are those of `Choices`. `by` names fields to slice by: any metadata, or `length`. `where`
    keeps only some items, as in `{"domain": "news"}`. Each system is tested against `baseline`, by default
    the first.
    """
    parts: list[Results] = []

    def take(scored: Scored) -> None:
        results = scored.results
        if not dataset and len(store.datasets.all()) > 1:
            notes, verdicts = (
                [f"{scored.dataset}: {text}" for text in texts] for texts in (results.notes, results.verdicts)
            )
            results = replace(results, notes=notes, verdicts=verdicts)
        parts.append(results)

    passed = each_scored(store, dataset, Choices(**choices), take, progress)
    return joined([*parts, Results(notes=passed)])


def compare(
    store: "Store",
    dataset: str,
    *,
    gold: Names = None,
    systems: Names = None,
    metrics: Names = (),
    settings: Settings | None = None,
    resampling: Resampling | None = None,
) -> Comparison:
    """A dataset's comparison, for differences between two systems, errors and scores of single items."""
    choices = Choices(gold, systems, metrics=metrics, settings=settings, resampling=resampling)
    corpus = store.corpus(dataset, stored_ids=False)
    return choices.compare(get_task(store.datasets.get(dataset).task), corpus, dataset, store)
