"""Single items: how their scores spread, and which are worst."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from evalstudio.core.figures import Bar, Block, Histogram, Listing, ReferenceLine
from evalstudio.core.items import item_name
from evalstudio.core.results import counted
from evalstudio.core.scores import defined
from evalstudio.core.tables import Cell, Table
from evalstudio.metrics.measure import Array, Case
from evalstudio.project.views.figures import axis_name, cell_format, distinct, meaning
from evalstudio.project.views.query import ItemLink, Subset, ViewContent
from evalstudio.project.views.sources import AutomaticScores

T = TypeVar("T")

MOST_ROWS = 3000
"""A longer listing is searched and sorted whole, and then cut."""


def gold_text(source: AutomaticScores, case: Case) -> str:
    return " ‖ ".join(source.comparison.task.show(case.item, gold) for gold in case.golds if gold.done)[:2000]


def answer_text(source: AutomaticScores, case: Case) -> str:
    task = source.comparison.task
    return task.show(case.item, case.answer)[:2000] if task.answered(case.answer) else "(no answer)"


def arranged(
    source: AutomaticScores,
    entries: Sequence[T],
    columns: Sequence[str],
    cells: Callable[[T], Sequence[Cell]],
) -> Sequence[T]:
    """The entries that hold the searched text, in the order asked for."""
    search, order = source.query.search.strip().casefold(), source.query.order
    sorting = order is not None and order[0] in columns and len(entries) > MOST_ROWS
    if not (search or sorting):
        return entries
    matches = []
    for done, entry in enumerate(entries):
        source.progress(done, len(entries), "Searching")
        row = cells(entry)
        if not search or search in "\n".join(cell for cell in row if isinstance(cell, str)).casefold():
            matches.append((row[columns.index(order[0])] if order and sorting else 0, entry))
    if order and sorting:
        filled = sorted((pair for pair in matches if pair[0] is not None), key=_sort_key, reverse=order[1])
        matches = filled + [pair for pair in matches if pair[0] is None]
    return [entry for _, entry in matches]


def _sort_key(pair: tuple[Cell, object]) -> tuple[float, str]:
    cell = pair[0]
    if isinstance(cell, str):
        return float(cell) if cell.isdecimal() else math.inf, cell.casefold()
    return cell or 0, ""


def bars(values: Array, noun: str, target: Callable[[float, float], object] | None = None) -> list[Bar]:
    """About thirty bars with round edges, one of which is 0. `target` gets each bar's extreme values."""
    values = values[np.isfinite(values)]
    if not len(values):
        return []
    low, high = float(values.min()), float(values.max())
    rough = (high - low) / min(40, max(5, 2 * math.isqrt(len(values)))) or 1.0
    power = 10.0 ** math.floor(math.log10(rough))
    step = power * next(size for size in (1, 2, 2.5, 5, 10) if size * power >= rough)
    places = np.floor(np.round(values / step, 9))
    if high > low and math.isclose(places.max() * step, high):
        places = np.minimum(places, places.max() - 1)  # A full score belongs to the bar that ends there.
    histogram = []
    for place in np.unique(places).tolist():
        inside = values[places == place]
        start, end = place * step, (place + 1) * step
        tip = f"{counted(len(inside), noun)} from {start:g} to {end:g} ({len(inside) / len(values):.1%})"
        histogram.append(
            Bar(start, end, len(inside), tip, target and target(float(inside.min()), float(inside.max())))
        )
    return histogram


def items(source: AutomaticScores) -> ViewContent:
    comparison, query, system = source.comparison, source.query, source.system
    metric = comparison.metrics.get(query.metric or comparison.task.spread) or source.metric
    position, subset = comparison.position(system), query.subset
    indices = comparison.shared([system], source.subset_indices)
    values = comparison.item_values(metric.name, indices, [position])[:, 0]
    shown = values * metric.scale

    def target(low: float, high: float) -> Subset:
        about = f"{metric.title} from {low:.4g} to {high:.4g}"
        within = f"{'='.join(subset.group)}, " if subset.group else ""
        return Subset(system, metric.name, group=subset.group, between=(low, high), about=within + about)

    spread = bars(shown, source.noun, target)
    line = ReferenceLine(0, "zero") if spread and spread[0].low < 0 < spread[-1].high else None
    undefined = int(np.isnan(values).sum())
    title = f"{metric.title} of {system} on each {source.noun}" + (
        f" (undefined on {undefined:,})" if undefined else ""
    )
    order = np.argsort(metric.sign * values, kind="stable")
    if subset.between:
        order = order[(shown[order] >= subset.between[0]) & (shown[order] <= subset.between[1])]
    columns = distinct(["Item", metric.title, "Text", *(["Gold"] if comparison.golds else []), "Answer"])

    def cells(place: int) -> list[Cell]:
        index, value = int(indices[place]), float(values[place])
        case = comparison.case(index, position)
        gold = [gold_text(source, case)] if comparison.golds else []
        start: list[Cell] = [item_name(case.item, index), defined(value)]
        return [*start, case.item.text[:2000], *gold, answer_text(source, case)]

    places = arranged(source, order.tolist(), columns, cells)
    first = "lowest" if metric.higher_is_better is None else "worst"
    blocks: list[Block] = [
        Histogram(title, axis_name(metric), f"{source.noun}s", spread, source.colours[system], line),
        Listing(
            counted(len(places), source.noun) + ("" if query.order else f", {first} first"),
            Table(columns, [cells(place) for place in places[:MOST_ROWS]]),
            {metric.title: cell_format(metric, float(np.abs(np.nan_to_num(values)).max(initial=0)))},
            {metric.title: f"{meaning(metric)} Here, of one {source.noun} alone."},
            targets=[ItemLink(comparison.items[indices[place]].id, system) for place in places[:MOST_ROWS]],
            details=columns[2:],
            reference="Gold" if comparison.golds else "Text",
            total=len(places),
        ),
    ]
    return source.content(blocks, metric=metric.name, system=system)
