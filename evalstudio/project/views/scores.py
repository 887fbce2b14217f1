"""Result rows as plots and tables. They need no comparison, so rankings and agreement can use them too."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from evalstudio.core.figures import HeatMap, Intervals, Listing, Mark, Tile
from evalstudio.core.results import DASH, counted, p_cell, shown, shown_interval, shown_p
from evalstudio.core.scores import ALL, Metric, Score
from evalstudio.core.signatures import signature_parts
from evalstudio.core.tables import Cell, Table
from evalstudio.project.scores.verdict import ranked
from evalstudio.project.views.scene import chance

Target = Callable[[Score], object]

INTERVAL = "95% interval"
P = "p"
P_ADJUSTED = "p (Holm)"
_TIPS = {
    INTERVAL: "Where the score would probably lie on other items of the same kind. It comes from resampling "
    "whole documents, or items where they share none. Two systems whose intervals overlap may still differ: "
    "see the p-value.",
    P: "How often a difference from the baseline as large as this would arise between equal systems.",
    P_ADJUSTED: "The p-value, corrected for testing several systems against the baseline. Below 0.05, "
    "the difference is unlikely to be chance.",
    "n": "How many items the score rests on. For a label, how many times the gold has it.",
}


def no_target(score: Score) -> None:
    return None


def cell_format(metric: Metric, like: float | None = None) -> Callable[[Cell], str]:
    return partial(_shown_cell, metric, like)


def _shown_cell(metric: Metric, like: float | None, cell: Cell) -> str:
    return cell if isinstance(cell, str) else shown(cell, metric, like=like)


def _largest(scores: Sequence[Score], metric: Metric) -> float:
    """It sets the decimals of all, so that a column lines up."""
    return max((abs(score.value or 0) for score in scores if score.metric == metric.name), default=0)


def meaning(metric: Metric) -> str:
    direction = {True: " Higher is better.", False: " Lower is better.", None: ""}[metric.higher_is_better]
    return f"{metric.description}{direction}{' Shown out of 100.' if metric.proportion else ''}"


def axis_name(metric: Metric) -> str:
    name = f"{metric.title} (%)" if metric.proportion else metric.title
    return f"{name}, lower is better" if metric.higher_is_better is False else name


def explain(score: Score, metric: Metric) -> str:
    """What a number means, for a tooltip."""
    lines = [score.marked_system + ("" if score.slice == ALL else f", {score.slice}")]
    if score.value is None:
        lines.append(f"{metric.title} is undefined: {score.reason or metric.undefined}.")
    else:
        interval = shown_interval(score.ci_low, score.ci_high, metric)
        within = f" ({INTERVAL}: {interval})" if interval else ""
        lines.append(f"{metric.title} {shown(score.value, metric)}{within}, n = {score.n:,}")
    if score.p_value is not None:
        lines.append(
            f"Against the baseline: p {shown_p(score.p_value)}, corrected {shown_p(score.p_adjusted)}"
        )
    return "\n".join([*lines, "", meaning(metric), " | ".join(signature_parts(score.signature))]).strip()


def _mark(row: int, score: Score, metric: Metric, colour: int, target: Target, like: float) -> Mark:
    value, low, high = (metric.scaled(number) for number in (score.value, score.ci_low, score.ci_high))
    text = shown(score.value, metric, like=like)
    return Mark(row, value, low, high, colour, text, explain(score, metric), target(score))


def systems_plot(
    scores: Sequence[Score], metric: Metric, colours: Mapping[str, int], target: Target = no_target
) -> Intervals:
    """The systems' overall scores on one metric, best first."""
    rows = ranked((score for score in scores if score.metric == metric.name and score.slice == ALL), metric)
    like = _largest(rows, metric)
    marks = [
        _mark(i, score, metric, colours.get(score.system, i), target, like) for i, score in enumerate(rows)
    ]
    title = f"{metric.title} of each system, with 95% intervals"
    return Intervals(
        title, axis_name(metric), [row.marked_system for row in rows], marks, line=chance(metric)
    )


def systems_listing(
    scores: Sequence[Score],
    metric: Metric,
    metrics: Mapping[str, Metric],
    baseline: str = "",
    target: Target = no_target,
) -> Listing:
    """Systems by metrics, ranked by one of them, which also has its interval and tests."""
    found = {(score.system, score.metric): score for score in scores if score.slice == ALL}
    present = {name for _, name in found}
    others = [other for other in metrics.values() if other.name != metric.name and other.name in present]
    leaders = ranked((score for score in found.values() if score.metric == metric.name), metric)
    tested = bool(baseline) and len(leaders) > 1
    columns = ["System", metric.title, INTERVAL, *([P, P_ADJUSTED] if tested else [])]
    rows, tips = [], {}
    for index, score in enumerate(leaders):
        row: list[Cell] = [
            score.marked_system,
            score.value,
            shown_interval(score.ci_low, score.ci_high, metric, _largest(leaders, metric)) or DASH,
        ]
        if tested:
            row += ["baseline", ""] if score.system == baseline else [score.p_value, score.p_adjusted]
        for name in columns[1:]:
            tips[index, name] = explain(score, metric) + (f"\n\n{_TIPS[name]}" if name in _TIPS else "")
        for other in others:
            beside = found.get((score.system, other.name))
            row.append(beside.value if beside else None)
            if beside:
                tips[index, other.title] = explain(beside, other)
        rows.append(row)
    return Listing(
        "Systems by metrics" + (f"; {metric.title} tested against {baseline}" if tested else ""),
        Table([*columns, *(other.title for other in others)], rows),
        {each.title: cell_format(each, _largest(scores, each)) for each in (metric, *others)}
        | {P: p_cell, P_ADJUSTED: p_cell},
        {each.title: meaning(each) for each in (metric, *others)} | _TIPS,
        tips,
        [target(score) for score in leaders],
    )


def metrics_listing(
    scores: Sequence[Score], metrics: Mapping[str, Metric], systems: Sequence[str], target: Target = no_target
) -> Listing:
    """Metrics by systems, for a task with more metrics than fit across a page."""
    found = {(score.metric, score.system): score for score in scores if score.slice == ALL}
    marked = {score.system: score.marked_system for score in found.values()}
    columns = distinct(["Metric", *(marked.get(system, system) for system in systems)])
    rows: list[list[Cell]] = []
    tips, targets = {}, {}
    for index, metric in enumerate(metrics.values()):
        own = [found[metric.name, system] for system in systems]
        rows.append([metric.title, *(metric.scaled(score.value) for score in own)])
        for name, score in zip(columns[1:], own, strict=True):
            tips[index, name], targets[index, name] = explain(score, metric), target(score)
    formats = dict.fromkeys(columns[1:], cell_format(Metric("", "", "", proportion=False)))
    return Listing("Every metric", Table(columns, rows), formats, cell_tips=tips, cell_targets=targets)


def distinct(columns: Iterable[str]) -> list[str]:
    """A system may be called Gold or Text; its column must still be its own."""
    found: list[str] = []
    for name in columns:
        found.append(name + " " * next(count for count in range(9) if name + " " * count not in found))
    return found


def _slice_names(scores: Sequence[Score], field: str) -> dict[str, str]:
    sizes: dict[str, int] = {}
    for score in scores:
        sizes[score.slice] = max(score.n, sizes.get(score.slice, 0))
    return {name: f"{name.removeprefix(field + '=')} ({size:,})" for name, size in sizes.items()}


def _marked_systems(scores: Sequence[Score]) -> dict[str, str]:
    """Each system's name for display, which says so if it is partial in any of the slices."""
    names = {score.system: score.system for score in scores}
    return names | {score.system: score.marked_system for score in scores if score.partial}


def slices_plot(
    scores: Sequence[Score],
    metric: Metric,
    field: str,
    colours: Mapping[str, int],
    target: Target = no_target,
) -> Intervals:
    """`scores` are those of one metric, for the slices of one field, with the systems in the order wanted."""
    names = _slice_names(scores, field)
    row = {name: index for index, name in enumerate(names)}
    marked = _marked_systems(scores)
    legend = {name: colours.get(system, 0) for system, name in marked.items()}
    like = _largest(scores, metric)
    marks = [
        _mark(row[score.slice], score, metric, legend[marked[score.system]], target, like) for score in scores
    ]
    title = f"{metric.title} by {field} (sizes in brackets), with 95% intervals"
    if len(legend) == 1:
        title, legend = f"{marked[scores[0].system]}: {title}", {}
    return Intervals(title, axis_name(metric), list(names.values()), marks, legend, chance(metric))


def slices_map(scores: Sequence[Score], metric: Metric, field: str, target: Target = no_target) -> HeatMap:
    names = _slice_names(scores, field)
    part = {name: index for index, name in enumerate(names)}
    marked = _marked_systems(scores)
    system = {name: index for index, name in enumerate(marked)}
    values = [score.value for score in scores if score.value is not None]
    low, high = min(values, default=0), max(values, default=0)
    # The longer list goes down the page, where there is room.
    turned = len(system) > len(part)
    tiles = []
    for score in scores:
        shade = None if score.value is None else (score.value - low) / (high - low) if high > low else 0.5
        row, column = part[score.slice], system[score.system]
        row, column = (column, row) if turned else (row, column)
        tiles.append(
            Tile(
                row,
                column,
                shade,
                shown(score.value, metric, like=max(high, -low)),
                explain(score, metric),
                target(score),
            )
        )
    title, parts = f"{axis_name(metric)} by {field} (sizes in brackets)", list(names.values())
    if turned:
        return HeatMap(title, "system", field, list(marked.values()), parts, tiles)
    return HeatMap(title, field, "system", parts, list(marked.values()), tiles)


def slices_listing(
    scores: Sequence[Score],
    metric: Metric,
    metrics: Mapping[str, Metric],
    field: str,
    target: Target = no_target,
) -> Listing:
    """A row for each slice and system: one metric with its interval and test, then the others."""
    found = {(score.slice, score.system, score.metric): score for score in scores}
    present = {score.metric for score in scores}
    others = [other for other in metrics.values() if other.name != metric.name and other.name in present]
    own = [score for score in scores if score.metric == metric.name]
    columns = [f"By {field}", "n", "System", metric.title, INTERVAL, P_ADJUSTED]
    rows, like = [], _largest(own, metric)
    tips: dict[tuple[int, str], str] = {}
    for index, score in enumerate(own):
        interval = shown_interval(score.ci_low, score.ci_high, metric, like) or DASH
        name = score.slice.removeprefix(field + "=")
        row: list[Cell] = [name, score.n, score.marked_system, score.value, interval, score.p_adjusted]
        tips |= dict.fromkeys([(index, name) for name in columns[3:]], explain(score, metric))
        for other in others:
            beside = found.get((score.slice, score.system, other.name))
            row.append(beside.value if beside else None)
            if beside:
                tips[index, other.title] = explain(beside, other)
        rows.append(row)
    return Listing(
        f"{metric.title} in {counted(len({score.slice for score in own}), 'slice')}",
        Table([*columns, *(other.title for other in others)], rows),
        {each.title: cell_format(each, _largest(scores, each)) for each in (metric, *others)}
        | {P_ADJUSTED: p_cell},
        {each.title: meaning(each) for each in (metric, *others)} | _TIPS,
        tips,
        [target(score) for score in own],
    )
