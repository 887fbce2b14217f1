"""A suite's results: its predictions, surprisal by region, and its effects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.not_scored import unanswerable_reason
from evalstudio.annotations.region_values import region_values
from evalstudio.core.conditions import conditions_of
from evalstudio.core.figures import (
    Block,
    IntervalMark,
    Intervals,
    LinePoint,
    Lines,
    Listing,
    Paragraph,
    ReferenceLine,
)
from evalstudio.core.items import Item
from evalstudio.core.progress import Progress, silent
from evalstudio.core.results import counted, shown, shown_interval
from evalstudio.core.scores import ALL, Score
from evalstudio.core.suites import REGION_METRIC, SUITES, Design
from evalstudio.core.tables import Cell, Table
from evalstudio.metrics.suites import named_comparisons, outcome
from evalstudio.project.scores.findings import Findings
from evalstudio.project.scores.scoring import Choices
from evalstudio.project.scores.slices import LABEL
from evalstudio.project.views.query import Query
from evalstudio.project.views.sources import AutomaticScores
from evalstudio.store.store import Store
from evalstudio.tasks import get_task

_INTERVALS = "with 95% intervals over items"
_DIFFERENCE = "Difference in bits"


@dataclass
class SuiteResults:
    source: AutomaticScores

    def __post_init__(self) -> None:
        self.design, self.settings = (
            Design.of(self.source.corpus.items),
            self.source.comparison.scoring.settings,
        )
        self.formulas = self.design.formulas(self.settings)
        self.systems = self.source.comparison.systems
        self.legend = {system: self.source.colours[system] for system in self.systems}
        metric = self.settings[REGION_METRIC]
        self.axis = "Surprisal in bits" if metric == "sum" else f"Bits ({metric} of tokens)"

    @cached_property
    def _scores(self) -> dict[tuple[str, str, str], Score]:
        rows = [*self.source.rows(ALL), *self.source.rows(LABEL)]
        return {(row.metric, row.system, row.slice): row for row in rows}

    def _score(self, metric: str, system: str, region: str | None = None) -> Score | None:
        score = self._scores.get(
            (metric, system, ALL if region is None else f"{self.source.label_noun}={region}")
        )
        return score if score and score.value is not None else None

    def _text(self, score: Score | None) -> str:
        if score is None:
            return shown(None, self.source.metric)
        metric = self.source.metrics[score.metric]
        interval = shown_interval(score.ci_low, score.ci_high, metric, like=1)
        return shown(score.value, metric, like=1) + (f" ({interval})" if interval else "")

    def _point(self, score: Score, colour: int, name: str, place: int) -> LinePoint:
        tip = f"{name} at {self.design.regions[place]}\n{self._text(score)} bits\n{counted(score.n, 'item')}"
        return LinePoint(colour, place, score.value or 0.0, score.ci_low, score.ci_high, tip)

    def predictions(self) -> list[Block]:
        """The accuracy of each prediction, in a table with a column for each model."""
        named = {
            f"prediction_{n}": f"{n}. {f.in_words(self.design.regions)}"
            for n, f in enumerate(self.formulas, 1)
        }
        if len(named) > 1:
            named = {"accuracy": "All together", **named}
        rows = [
            (*(self._text(self._score(metric, system)) for system in self.systems), words)
            for metric, words in named.items()
            if metric in self.source.metrics
        ]
        tips = {(place, "Prediction"): row[-1] for place, row in enumerate(rows)}
        title = "Accuracy: the percentage of items on which a prediction holds, with its 95% interval"
        return [Listing(title, Table([*self.systems, "Prediction"], rows), cell_tips=tips)] if rows else []

    def surprisals(self, only: str = "") -> list[Block]:
        """A plot for each model, or `only` one, on a common scale. An empty region has no point."""
        items = (self.source.corpus.items[index] for index in self.source.indices)
        filled = {
            (c.name, r.name)
            for item in items
            for c in conditions_of(item)
            for r in c.regions
            if r.end > r.start
        }
        colours = {name: colour for colour, name in enumerate(self.design.conditions)}
        points = {
            system: [
                self._point(score, colour, name, place)
                for name, colour in colours.items()
                for place, region in enumerate(self.design.regions)
                if (name, region) in filled and (score := self._score(f"surprisal.{name}", system, region))
            ]
            for system in self.systems
        }
        ends = [
            end for own in points.values() for p in own for end in (p.value, p.low, p.high) if end is not None
        ]
        covers = (min([0, *ends]), max(ends, default=1))
        return [
            Lines(
                f"{system}: surprisal by region, {_INTERVALS}",
                "",
                self.axis,
                own,
                {self.design.title(name): colour for name, colour in colours.items()},
                self.design.regions,
                covers=covers,
            )
            for system, own in points.items()
            if own and only in ("", system)
        ]

    def differences(self) -> list[Block]:
        """Behind each comparison of the predictions."""
        named = {
            name: each
            for name, each in named_comparisons(self.formulas).items()
            if name in self.source.metrics
        }
        marks, rows = [], []
        for row, (name, comparison) in enumerate(named.items()):
            words, scores = (
                comparison.effect.in_words(self.design.regions),
                [self._score(name, s) for s in self.systems],
            )
            rows.append((name.removeprefix("difference_"), *map(self._text, scores), words))
            for score in filter(None, scores):
                colour, tip = self.legend[score.system], f"{score.system}\n{words}\n{self._text(score)} bits"
                marks.append(IntervalMark(row, score.value, score.ci_low, score.ci_high, colour, tip=tip))
        if not marks:
            return []
        title, names = f"The predicted differences, {_INTERVALS}", [f"Difference {row[0]}" for row in rows]
        table = Table(["No.", *self.systems, "Difference"], rows)
        return [
            Intervals(title, _DIFFERENCE, names, marks, self.legend, ReferenceLine(0)),
            Listing(
                "The predicted differences, in bits",
                table,
                cell_tips={(n, "Difference"): r[-1] for n, r in enumerate(rows)},
            ),
        ]

    def effects(self) -> list[Block]:
        """Each main effect and interaction by region, with a line for each model."""
        blocks: list[Block] = []
        rows: list[Sequence[Cell]] = []
        for name, metric in self.source.metrics.items():
            if not name.startswith("effect."):
                continue
            points = [
                self._point(score, colour, system, place)
                for system, colour in self.legend.items()
                for place, region in enumerate(self.design.regions)
                if (score := self._score(name, system, region))
            ]
            title = (
                f"{'Interaction' if ' × ' in metric.title else 'Main effect'}: {metric.title}, {_INTERVALS}"
            )
            blocks.append(
                Lines(title, "", _DIFFERENCE, points, self.legend, self.design.regions, ReferenceLine(0))
            )
            for region in (*self.design.regions, None):
                cells = (self._text(self._score(name, system, region)) for system in self.systems)
                rows.append((metric.title, region or "whole sentence", *cells))
        if not self.design.factors:
            advice = (
                "name conditions by their levels, as in ambiguous_comma, or add factors in the suite's editor"
            )
            return [
                Paragraph(
                    f"For main effects and interactions the conditions must be fully crossed: {advice}."
                )
            ]
        table = Table(["Effect", "Region", *self.systems], rows)
        return [*blocks, Listing("Main effects and interactions, in bits", table)] if rows else []


def region_sections(source: AutomaticScores) -> list[Block]:
    """For the report."""
    results = SuiteResults(source)
    return [*results.predictions(), *results.surprisals(), *results.differences(), *results.effects()]


@dataclass(frozen=True, slots=True)
class SuiteViews:
    """What a suite's pane shows."""

    summary: str
    blocks: Mapping[str, Sequence[Block]]
    """For its views `regions` and `effects`."""
    item_ids: Sequence[int]
    items: Table
    unfinished: Sequence[str]
    """The models that have items left to read."""


def suite_views(
    store: Store, dataset: str, systems: Sequence[str], progress: Progress = silent
) -> SuiteViews:
    corpus, choices = store.corpus(dataset), Choices(systems=systems)
    design, layers = Design.of(corpus.items), list(map(corpus.layer, systems))
    design.check(corpus.items)
    blocks: dict[str, list[Block]] = {
        view: [Paragraph("No item has been read yet.")] for view in ("regions", "effects")
    }
    if any(answer.readings for layer in layers for answer in layer.answers):
        comparison = choices.compare(get_task(SUITES), corpus, dataset, store, progress)
        results = SuiteResults(AutomaticScores(Findings(comparison), Query(choices=choices), True, progress))
        notes: list[Block] = [Paragraph("\n".join(texts), "warning")] if (texts := comparison.notes()) else []
        blocks["regions"] = [*notes, *results.predictions(), *results.surprisals()]
        blocks["effects"] = [*notes, *results.differences(), *results.effects()]
    sizes = {"item": corpus.items, "condition": design.conditions, "region": design.regions}
    return SuiteViews(
        ", ".join(counted(len(each), noun) for noun, each in sizes.items() if each),
        blocks,
        [item.id for item in corpus.items],
        _outcomes(corpus, layers),
        [each.layer.name for each in layers if not all(answer.readings for answer in each.answers)],
    )


def _outcomes(corpus: Corpus, layers: Sequence[LayerAnswers]) -> Table:
    """A row for each item, with the predictions that fail for each model."""
    formulas = Design.of(corpus.items).formulas(corpus.settings) if corpus.items else []
    metric, layers = corpus.settings.get(REGION_METRIC, "sum"), layers if formulas else []

    def verdict(item: Item, answer: Answer) -> str:
        if reason := unanswerable_reason(answer):
            return f"left out: {reason}"
        values = region_values(item, answer, metric)
        outcomes = [outcome(formula, values) for formula in formulas]
        if None in outcomes:
            problem = next(
                (reading.problem for reading in answer.readings if reading.problem), "a region has no value"
            )
            return f"not scored: {problem}" if answer.readings else "not run"
        failing = ", ".join(str(number) for number, holds in enumerate(outcomes, 1) if not holds)
        return "holds" if not failing else f"fails {failing}" if formulas[1:] else "fails"

    rows = [
        (item.key, *(verdict(item, each.answers[index]) for each in layers), item.text)
        for index, item in enumerate(corpus.items)
    ]
    return Table(["Item", *(each.layer.name for each in layers), "First condition"], rows)
