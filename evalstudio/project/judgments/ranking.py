"""Ranking systems by human judgments, in a project or a file."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.errors import InputError
from evalstudio.core.results import Results, joined
from evalstudio.core.tables import Table
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.metrics.resampling import USUAL, Resampling
from evalstudio.project.imports.recognising import claims, read_source
from evalstudio.project.judgments.counting import without_judges
from evalstudio.project.judgments.exporting import whole_table
from evalstudio.project.judgments.ranking_settings import check_settings_apply, ranking_settings
from evalstudio.project.scores.selection import Names, names
from evalstudio.store.store import Store
from evalstudio.tasks import get_task
from evalstudio.tasks.judged import CorpusJudgments
from evalstudio.tasks.judges import judge_table
from evalstudio.tasks.pair_states import pair_table
from evalstudio.tasks.ranking import Ranking, rank_corpus
from evalstudio.tasks.translation import TASK
from evalstudio.tasks.writing import JUDGMENT_FORMATS


def read_judgments(file: Path, options: ReadOptions | None = None) -> Corpus:
    """An MQM file, an ESA file, a table of preferences or our own table."""
    source = Source(file, options)
    options = source.options
    source.check()
    formats = [format.name for format in JUDGMENT_FORMATS]
    if options.format not in ("", *formats):
        raise InputError(
            f"There is no format named {options.format!r}", remedy=f"Choose from {', '.join(formats)}."
        )
    # Whatever is not recognised is tried as a table of preferences, whose errors say which column is missing.
    recognised = (format.name for _, format in claims(JUDGMENT_FORMATS, source))
    name = options.format or next(recognised, "preferences")
    return read_source(TASK, source.with_options(format=name))[1]


def rankings(
    store: Store,
    dataset: str | None = None,
    *,
    by: Names = (),
    baseline: str | None = None,
    settings: Mapping[str, object] | None = None,
    resampling: Resampling | None = None,
    leave_out: Names = (),
) -> dict[str, Ranking]:
    """The ranking of one dataset, or of each that has judgments.

    `by` names metadata, or `category` for a breakdown of MQM. `leave_out` names judges.
    """
    by_dataset, unwanted = {}, set(names(leave_out))
    chosen = [dataset] if dataset else [stored.name for stored in store.datasets.all()]
    layers = {name: {layer.name for layer in store.layers.all(name)} for name in chosen}
    checked = ranking_settings(settings, (get_task(store.datasets.get(name).task) for name in chosen))
    unknown = unwanted.difference(*layers.values())
    for name in chosen:
        corpus = without_judges(store.corpus(name), (unwanted & layers[name]) | unknown)
        ranking = rank_corpus(
            corpus, name, checked, by=names(by), baseline=baseline, resampling=resampling or USUAL
        )
        if ranking.slices:
            by_dataset[name] = ranking
    check_settings_apply(checked, by_dataset.values())
    return by_dataset


def summary(by_dataset: dict[str, Ranking]) -> Results:
    if not by_dataset:
        nothing = "Cannot tell yet: nothing has been judged."
        return Results(notes=["Judge some outputs in the window, or import judgments."], verdicts=[nothing])
    if len(by_dataset) == 1:
        return next(iter(by_dataset.values())).results
    return joined(
        replace(r, notes=[f"{name}: {s}" for s in r.notes], verdicts=[f"{name}: {s}" for s in r.verdicts])
        for name, r in ((name, ranking.results) for name, ranking in by_dataset.items())
    )


def rank(store: Store, dataset: str | None = None, **choices: Any) -> Results:
    """Human scores as result rows, with the keywords of `rankings`."""
    return summary(rankings(store, dataset, **choices))


def pair_states(ranking: Ranking, metrics: Names = ()) -> Table:
    """Each pair of systems in each slice, by these scores or else the headline."""
    signatures = {(row.metric, row.slice): row.signature for row in ranking.results.rows}
    tables = [
        (name, part, pair_table(scores.sequential, scores.order), signatures[name, part])
        for part, by_metric in ranking.slices.items()
        for name, scores in by_metric.items()
        if scores.sequential and name in (names(metrics) or list(ranking.scores)[:1])
    ]
    if not tables:
        raise InputError(
            "Only the scores of a sequential analysis have states for their pairs",
            remedy=f"Ask for the analysis sequential, and one of {', '.join(ranking.scores)}.",
        )
    rows = [(name, part, *row, signed) for name, part, table, signed in tables for row in table.rows]
    return Table(("metric", "slice", *tables[0][2].columns, "signature"), rows)


def judgments(store: Store, dataset: str) -> Table:
    """A row for each judgment, with the texts that were judged."""
    return whole_table(CorpusJudgments(store.corpus(dataset)))


def judges(store: Store, dataset: str) -> Table:
    """A row for each judge, with their checks, consistency, agreement, pace and side bias."""
    return judge_table(CorpusJudgments(store.corpus(dataset)))
