"""Making a results table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from evalstudio.core.errors import InputError
from evalstudio.core.printed_tables import PrintedCell, PrintedColumn, PrintedTable
from evalstudio.core.progress import Progress, silent
from evalstudio.core.results import DASH
from evalstudio.core.scores import ALL
from evalstudio.core.tables import Cell, Table
from evalstudio.formats.files.latex import latex
from evalstudio.formats.files.latex_text import unprintable
from evalstudio.project.results_table.caption import caption
from evalstudio.project.results_table.columns import ScoreColumn
from evalstudio.project.results_table.datasets import MOST_GROUPS, TableChoices, TableDataset
from evalstudio.project.results_table.marks import Marks, cells, is_ranked
from evalstudio.project.scores.cache import CountCache
from evalstudio.project.scores.scoring import Choices
from evalstudio.project.scores.selection import Names, NothingToScore, listed, names
from evalstudio.project.scores.slices import describe
from evalstudio.store.store import Store
from evalstudio.tasks import get_task


@dataclass(frozen=True, slots=True)
class TableDesign:
    """What the table shows. Empty means the usual."""

    metrics: Sequence[str] = ()
    systems: Sequence[str] = ()
    by: str = ""
    """A field, each of whose values gets columns of its own."""
    marks: str = Marks.BEST
    baseline: str = ""
    sort: str = ""
    """The metric that orders the rows."""
    decimals: int = 1


@dataclass(frozen=True, slots=True)
class ResultsTable:
    printed: PrintedTable
    values: Table
    """Unrounded, as in result rows, each score followed by its mark. The first row ends in the caption."""
    notes: Sequence[str]
    design: TableDesign
    """With the usual choices filled in."""


def results_table(
    store: Store,
    datasets: Names = None,
    *,
    marks: str = "",
    sort: str = "",
    decimals: int = 1,
    progress: Progress = silent,
    **choices: Any,
) -> ResultsTable:
    """Systems by metrics for these datasets, or for all that have scores. `choices` are those of `score`."""
    chosen = Choices(**choices)
    stored = list(map(store.datasets.get, names(datasets))) or store.datasets.all()
    tasks = [get_task(dataset.task) for dataset in stored]
    sources = [
        TableDataset(CountCache(store, dataset.id), chosen.for_task(task, tasks))
        for dataset, task in zip(stored, tasks, strict=True)
    ]
    by = [field for field in names(chosen.by) if field != ALL]
    if by[1:]:
        raise InputError("A results table is divided by one field", remedy=f"Choose {' or '.join(by)}.")
    marks = marks or (Marks.BASELINE if chosen.baseline else Marks.BEST)
    design = TableDesign(
        names(chosen.metrics),
        names(chosen.systems),
        "".join(by),
        marks,
        chosen.baseline or "",
        sort,
        decimals,
    )
    return build_table(sources, design, progress)


def combined_offer(datasets: Sequence[TableDataset]) -> TableChoices:
    offers = [dataset.offer for dataset in datasets]
    return TableChoices(
        {name: metric for offer in offers for name, metric in offer.automatic.items()},
        {name: metric for offer in offers for name, metric in offer.human.items()},
        names([name for offer in offers for name in offer.usual]),
        names([name for offer in offers for name in offer.systems]),
        names([name for offer in offers for name in offer.fields]),
    )


def build_table(
    datasets: Sequence[TableDataset], design: TableDesign, progress: Progress = silent
) -> ResultsTable:
    design = _completed(design, combined_offer(datasets))
    marks = Marks(design.marks)
    columns, notes = _columns(datasets, design, progress)
    systems = _in_order(columns, design.sort)
    untested = [column for column in columns if is_ranked(column) and design.baseline not in column.compared]
    if marks is Marks.BASELINE and untested:
        where = listed(names([f"{column.metric.title} on {column.group}" for column in untested]))
        notes.append(f"Not tested, since {design.baseline} has no full score there: {where}.")
    by_column = [cells(column, marks, design.baseline, design.decimals) for column in columns]
    several = len({column.group for column in columns}) > 1
    headings = [
        PrintedColumn(c.metric.title + "↓" * (c.metric.higher_is_better is False), True, c.group * several)
        for c in columns
    ]
    filters = {dataset.name: describe(dataset.choices.where) for dataset in datasets if dataset.choices.where}
    printed = PrintedTable(
        [PrintedColumn("System"), *headings],
        [[PrintedCell(name), *(own.get(name, PrintedCell(DASH)) for own in by_column)] for name in systems],
        caption(columns, marks, design.baseline, filters),
    )
    if letters := unprintable(latex(printed)):
        notes.append(
            f"LaTeX prints {listed(letters, 5)} only with XeLaTeX or LuaLaTeX, and a font that has them."
        )
    return ResultsTable(
        printed, _values(columns, by_column, systems, several, printed.caption), names(notes), design
    )


def _completed(design: TableDesign, offer: TableChoices) -> TableDesign:
    if not offer.systems:
        raise NothingToScore("There are no scores yet. Import gold and a system's answers, or judgments.")
    metrics = list(design.metrics or offer.usual)
    for what, given, known in (
        ("metric", metrics, [*offer.automatic, *offer.human]),
        ("system", design.systems, offer.systems),
        ("baseline", names(design.baseline), design.systems or offer.systems),
        (f"field with 2 to {MOST_GROUPS} values", names(design.by), offer.fields),
        ("metric to sort by", names(design.sort), metrics),
        ("kind of marks", [design.marks], list(Marks)),
    ):
        for name in given:
            if name not in known:
                raise InputError(
                    f"There is no {what} named {name!r}", remedy=f"Choose from {listed(known, 40)}."
                )
    if not 0 <= design.decimals <= 6:
        raise InputError(f"A table cannot have {design.decimals} decimals", remedy="Choose from 0 to 6.")
    baseline = design.baseline or next(n for n in offer.systems if not design.systems or n in design.systems)
    return replace(design, metrics=metrics, baseline=baseline, sort=design.sort or next(iter(metrics), ""))


def _columns(
    datasets: Sequence[TableDataset], design: TableDesign, progress: Progress
) -> tuple[list[ScoreColumn], list[str]]:
    columns: list[ScoreColumn] = []
    notes: list[str] = []
    corrected = design.marks == Marks.BASELINE
    for dataset in datasets:
        for part, where in dataset.parts(design.by).items():
            group = f"{dataset.name} {part}".strip() if datasets[1:] or not part else part
            if part and (size := dataset.size(where)) < 2:
                notes += [f"{group} is left out: it is a single item."] * size
                continue
            own, remarks = dataset.columns(design.metrics, design.systems, where, corrected, progress)
            columns += [replace(column, group=group) for column in own if column.scores]
            notes += [f"{group}: {remark}" for remark in remarks]
        if all(column.dataset != dataset.name for column in columns):
            notes.append(f"{dataset.name} is left out: it has none of these scores.")
    if not columns:
        raise NothingToScore("None of these systems has any of these scores.")
    return columns, notes


def _in_order(columns: Sequence[ScoreColumn], sort: str) -> list[str]:
    """Best first by the first column of that metric. Those that it lacks follow, by the next column."""
    ordering = sorted(columns, key=lambda column: column.metric.name != sort)
    return names([system for column in ordering for system in (*column.compared, *column.scores)])


def _values(
    columns: Sequence[ScoreColumn],
    printed: Sequence[dict[str, PrintedCell]],
    systems: Sequence[str],
    several: bool,
    caption: str,
) -> Table:
    titles: list[str] = ["system"]
    rows: list[list[Cell]] = [[system] for system in systems]
    for column, own in zip(columns, printed, strict=True):
        title = f"{column.group}: " * several + column.metric.name
        titles += [title, f"{title} mark"]
        for row, system in zip(rows, systems, strict=True):
            if score := column.scores.get(system):
                words = ["best" * own[system].bold, own[system].mark, "partial" * score.partial]
                row += [score.value, " ".join(filter(None, words))]
            else:
                row += [None, ""]
    return Table([*titles, "caption"], [[*row, "" if n else caption] for n, row in enumerate(rows)])
