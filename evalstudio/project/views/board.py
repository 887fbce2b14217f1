"""A dataset held in memory for the dashboard: it follows edits, and answers each query with a view."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import LayerAnswers
from evalstudio.core.bulk import in_bulk
from evalstudio.core.datasets import Settings
from evalstudio.core.progress import Progress, silent
from evalstudio.core.scores import Metric
from evalstudio.metrics.resampling import USUAL
from evalstudio.metrics.units import Units
from evalstudio.project.scores.comparison import Comparison
from evalstudio.project.scores.findings import Findings
from evalstudio.project.scores.lineup import NothingToScore, line_up, names
from evalstudio.project.scores.scoring import Choices
from evalstudio.project.scores.slices import conditions
from evalstudio.project.views.errors import errors, gold_errors
from evalstudio.project.views.head_to_head import head_to_head
from evalstudio.project.views.items import items
from evalstudio.project.views.scene import Panel, Query, Scene
from evalstudio.project.views.standings import labels, leaderboard, sliceable, slices
from evalstudio.store.store import Store
from evalstudio.tasks import get_task

_VIEWS: Mapping[str, Callable[[Scene], Panel]] = {
    "leaderboard": leaderboard,
    "labels": labels,
    "slices": slices,
    "duel": head_to_head,
    "errors": errors,
    "gold": gold_errors,
    "items": items,
}
_RESAMPLED = ("leaderboard", "labels", "slices", "duel")
_MOST_VALUES = 1000
_QUICK_CASES = 20_000
"""Up to this many items times systems, intervals take too short a time to show the scores first."""


@dataclass(frozen=True, slots=True)
class Outline:
    """What there is to choose from."""

    views: Sequence[str]
    golds: Sequence[str]
    systems: Sequence[str]
    metrics: Mapping[str, Metric]
    """Also those that are only counted when chosen."""
    counted: Sequence[str]
    slices: Sequence[str]
    filters: Mapping[str, Sequence[str]]
    """Each field's values."""
    settings: Settings
    has_documents: bool
    """Whether items share documents, so that there is a unit to choose."""


class Board:
    def __init__(self, store: Store, dataset: str) -> None:
        self._store, self.dataset = store, dataset
        self.task = get_task(store.dataset(dataset).task)
        corpus = store.corpus(dataset)
        self._answers: dict[str, list[Answer]] = {f.layer.name: list(f.answers) for f in corpus.layers}
        layers = [LayerAnswers(f.layer, self._answers[f.layer.name]) for f in corpus.layers]
        self._corpus = replace(corpus, layers=layers)
        self._positions = {item.id: index for index, item in enumerate(corpus.items)}
        self._findings: Findings | None = None
        self._choices = Choices()
        self._offered: Mapping[str, Metric] = {}

    def follow(self, edits: Iterable[tuple[str, int]]) -> None:
        """Read these answers again. Each is named by its layer and its item's id."""
        edited: dict[str, list[int]] = {}
        for layer, item_id in edits:
            if layer in self._answers and item_id in self._positions:
                edited.setdefault(layer, []).append(item_id)
        if sum(map(len, edited.values())) > 200 + len(self._positions) // 20:
            self._findings = None  # Counting all at once is quicker.
        for layer, item_ids in edited.items():
            answers = self._store.answers(self.dataset, layer, item_ids)
            for item_id in item_ids:
                index, answer = self._positions[item_id], answers.get(item_id, NO_ANSWER)
                self._answers[layer][index] = answer
                if self._findings:
                    self._findings.forget(index)
                    self._findings.comparison.update(layer, index, answer)
        if self._findings:
            # A layer's first answer makes it a system, or the gold.
            lineup = line_up(self.task, self._corpus, self._choices.gold, self._choices.systems)
            now = [found.layer.name for found in (*lineup.golds, *lineup.systems)]
            if now != [*self._findings.comparison.golds, *self._findings.comparison.systems]:
                self._findings = None

    def prepare(self, choices: Choices, progress: Progress = silent) -> Findings:
        """Count, unless the counts for these choices are at hand."""
        wanted = Choices(choices.gold, choices.systems, settings=choices.settings)
        if self._findings is None or wanted != self._choices:
            self._findings = None
            try:
                comparison = wanted.compare(self.task, self._corpus, self.dataset, self._store, progress)
            except NothingToScore as error:
                if any(answer.judgments for answers in self._answers.values() for answer in answers):
                    raise NothingToScore(f"{error} The judgments so far are under Human scores.") from None
                raise
            self._findings, self._choices = Findings(comparison), wanted
            self._offered = comparison.available_metrics()
        self._findings.comparison.resampling = choices.resampling or USUAL
        self._findings.comparison.choose_metrics(names(choices.metrics), progress)
        return self._findings

    def outline(self, choices: Choices) -> Outline:
        findings = self.prepare(choices)
        comparison = findings.comparison
        fields = comparison.fields
        return Outline(
            self._views(comparison),
            comparison.golds,
            comparison.systems,
            self._offered,
            list(comparison.metrics),
            sliceable(Scene(comparison, findings, Query())),
            {name: fields.values(name)[:_MOST_VALUES] for name in fields.names},
            comparison.settings,
            bool(Units.of(fields.documents).documents),
        )

    def is_slow(self, query: Query) -> bool:
        """Whether the view is worth showing before its intervals are known."""
        comparison = self.prepare(query.choices).comparison
        cases = len(comparison.items) * len(comparison.systems)
        heavy = (
            cases > _QUICK_CASES
            or query.choices.test != "bootstrap"
            or comparison.resampling.resamples > 1000
        )
        return query.view in _RESAMPLED and heavy

    def panel(self, query: Query, intervals: bool = True, progress: Progress = silent) -> Panel:
        findings = self.prepare(query.choices, progress)
        comparison, choices = findings.comparison, query.choices
        # What was chosen may have gone since, with an undo or a removed layer.
        fields = comparison.fields
        where = {
            field: kept
            for field, values in conditions(choices.where).items()
            if field in fields.names
            and (kept := [value for value in values if value in fields.values(field)])
        }
        baseline = choices.baseline if choices.baseline in comparison.systems else None
        view = query.view if query.view in self._views(comparison) else "leaderboard"
        query = replace(query, view=view, choices=replace(choices, where=where or None, baseline=baseline))
        scene = Scene(comparison, findings, query, intervals, progress)
        if not len(scene.indices):
            raise NothingToScore(f"{comparison.coverage(where)} Only items whose gold is done are scored.")
        with in_bulk():
            return _VIEWS[view](scene)

    @staticmethod
    def _views(comparison: Comparison) -> list[str]:
        lacking = [] if comparison.labels else ["labels"]
        lacking += ["duel", "gold"] if len(comparison.systems) < 2 else []
        lacking += ["errors", "gold"] if comparison.lacks_gold else []
        return [view for view in _VIEWS if view not in lacking]
