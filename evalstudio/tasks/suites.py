"""Suites: do a language model's surprisals, region by region, bear out an experiment's predictions?"""

from collections.abc import Sequence
from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.readings import READINGS, Reading, region_surprisals
from evalstudio.annotations.region_values import GIVEN_BY_REGION, region_values
from evalstudio.core.conditions import conditions_of
from evalstudio.core.datasets import Settings
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item, item_name
from evalstudio.core.scores import MATCH, Finding, defined
from evalstudio.core.suites import REGION_METRIC, REGION_METRICS, SUITES, Design
from evalstudio.core.tables import Cell, Table
from evalstudio.formats.suites.region_table import REGION_TABLE
from evalstudio.formats.suites.syntaxgym import SYNTAXGYM
from evalstudio.formats.suites.table import SUITE_TABLE
from evalstudio.metrics.measure import Case, Measure
from evalstudio.metrics.suites import PredictionMeasure, RegionMeasure, outcome
from evalstudio.tasks.aligning.alignment import Alignment, at_places
from evalstudio.tasks.pairs import convention_warnings
from evalstudio.tasks.task import Option, ScoringInput, Task


class Suites(Task):
    name = SUITES
    title = "Suites"
    icon = "chart-timeline-variant"
    goal = "Test a model on an experiment"
    description = "Compare its surprisal across your conditions, region by region."
    inputs = "a table of sentences by item and condition"
    label_noun = "region"
    kinds = (READINGS,)
    formats = (SUITE_TABLE, SYNTAXGYM, REGION_TABLE)
    options = (
        Option(
            REGION_METRIC,
            "A region's value",
            "How the surprisals of a region's tokens are combined, as in SyntaxGym's metric.",
            "sum",
            REGION_METRICS,
        ),
    )
    headline = "accuracy"
    needs_gold = False

    def measures(self, scoring: ScoringInput) -> Sequence[Measure]:
        design, metric = Design.of(scoring.corpus.items), scoring.settings[REGION_METRIC]
        design.check(scoring.corpus.items)
        formulas = design.formulas(scoring.settings) if scoring.corpus.items else []
        predicted = [PredictionMeasure(design, formulas, metric)] if formulas else []
        return [*predicted, RegionMeasure(design, metric)]

    def warnings(self, scoring: ScoringInput) -> list[str]:
        warnings = convention_warnings(scoring, ("start", "space", "masking", "boundary"))
        if not Design.of(scoring.corpus.items).formulas(scoring.settings):
            warnings.append("The suite has no predictions, and so no accuracy. Edit it to add some.")
        return warnings

    def align(self, items: Sequence[Item], incoming: Corpus) -> Alignment:
        """Scores belong to exact sentences and regions, so all of an item's must be equal."""
        ours, theirs = Design.of(items), Design.of(incoming.items)
        for what in ("conditions", "regions"):
            if getattr(ours, what) != getattr(theirs, what):
                listed = [", ".join(getattr(design, what)) for design in (theirs, ours)]
                cause = f"Its {what} are {listed[0]}, but the dataset's are {listed[1]}"
                raise InputError(cause, incoming.file, remedy="Import each suite as a dataset of its own.")
        free: dict[object, list[int]] = {}
        for place, item in enumerate(items):
            free.setdefault(_wording(item), []).append(place)
        waiting = ((index, free.get(_wording(item))) for index, item in enumerate(incoming.items))
        places = {index: same.pop(0) for index, same in waiting if same}
        alignment = at_places(incoming, places, len(items), "text" if places else "")
        new = len(alignment.unmatched)
        note = f"{new:,} of its items are not in the dataset as written, and were added."
        return replace(alignment, notes=[note] if new else [])

    def findings(self, case: Case, settings: Settings) -> list[Finding]:
        values, findings = region_values(case.item, case.answer, settings.get(REGION_METRIC, "sum")), []
        for number, formula in enumerate(Design.of([case.item]).formulas(settings), 1):
            holds = outcome(formula, values)
            kind = (
                MATCH if holds else "could not be scored" if holds is None else f"prediction {number} fails"
            )
            answer = "" if holds is None else "holds" if holds else "does not hold"
            findings.append(Finding(kind, gold=f"prediction {number}", answer=answer))
        return findings

    def show(self, item: Item, answer: Answer) -> str:
        """Each sentence's surprisal."""
        pairs = zip(conditions_of(item), answer.readings, strict=False)
        return ", ".join(f"{c.name} {r.surprisal:.1f}" for c, r in pairs if r.surprisal is not None)

    def answer_table(self, scoring: ScoringInput) -> Table:
        """A row for each region of each sentence, with the levels of its factors: ready for a mixed model."""
        design, rows = Design.of(scoring.corpus.items), list[Sequence[Cell]]()
        design.check(scoring.corpus.items)
        metric = scoring.settings[REGION_METRIC]
        fields = list(dict.fromkeys(name for item in scoring.corpus.items for name in item.meta))
        for system in scoring.systems:
            for index, (item, answer) in enumerate(zip(scoring.corpus.items, system.answers, strict=True)):
                values = region_values(item, answer, metric)
                readings = answer.readings or [Reading(None)] * len(values)
                for place, (condition, reading) in enumerate(
                    zip(conditions_of(item), readings, strict=False)
                ):
                    lead = (item_name(item, index), system.layer.name, condition.name)
                    described = (
                        *(levels[place] for _, levels in design.factors),
                        *map(item.meta.get, fields),
                    )
                    counts = region_surprisals(reading, condition.text, [r[1:] for r in condition.regions])
                    has_tokens = bool(reading.tokens) and GIVEN_BY_REGION not in answer.meta
                    for n, (region, start, end) in enumerate(condition.regions):
                        scored = (
                            defined(values[condition.name][n]),
                            counts[n].tokens if has_tokens else None,
                        )
                        rows.append(
                            (*lead, n + 1, region, condition.text[start:end], *scored, metric, *described)
                        )
        columns = [
            "id",
            "system",
            "condition",
            "region_number",
            "region",
            "content",
            "surprisal",
            "tokens",
            REGION_METRIC,
        ]
        further = [*(f"factor.{name}" for name, _ in design.factors), *(f"meta.{name}" for name in fields)]
        return Table([*columns, *further], rows)


def _wording(item: Item) -> object:
    return tuple((condition.text, condition.regions) for condition in conditions_of(item))


TASK = Suites()
