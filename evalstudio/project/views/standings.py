"""Which system is better, and where: the leaderboard, slices and labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from evalstudio.core.figures import Block, HeatMap, Sentence, Tile
from evalstudio.core.scores import ALL, Metric, Score
from evalstudio.project.scores.findings import NOTHING, confusion_cell
from evalstudio.project.scores.lineup import names
from evalstudio.project.scores.slices import LABEL
from evalstudio.project.views.scene import Drill, Panel, Scene
from evalstudio.project.views.scores import (
    P_ADJUSTED,
    metrics_listing,
    slices_listing,
    slices_map,
    slices_plot,
    systems_listing,
    systems_plot,
)

MOST_SLICES = 70
_MOST_MARKS = 60
_MOST_ACROSS = 9
_ROOM = 110
"""The letters, with three of padding for a column, that fit a table between the panels of a small screen."""


def _rows(scene: Scene, field: str, metrics: Sequence[str] = ()) -> list[Score]:
    choices = scene.query.choices
    return scene.comparison.rows(
        field, choices.where, choices.baseline, choices.test,
        metrics=metrics, usual=False, intervals=scene.intervals, most_slices=MOST_SLICES,
        progress=scene.progress,
    )  # fmt: skip


def leaderboard(scene: Scene) -> Panel:
    comparison, choices, metric = scene.comparison, scene.query.choices, scene.metric
    where, rows = choices.where, _rows(scene, ALL)
    verdict = comparison.verdict(
        metric.name, where, choices.test, known=rows, intervals=scene.intervals, progress=scene.progress
    )
    coverage = comparison.coverage(where)
    weighed = comparison.notes_by_urgency(where, thorough=scene.intervals, progress=scene.progress)
    notes = [note.text for note in weighed if note.text != coverage]

    def target(score: Score) -> Drill:
        return Drill(score.system, score.metric)

    warning = [Sentence("\n".join(notes), "warning")] if notes else []
    # A few notes belong beside the verdict; many would push the scores off the screen.
    early = sum(map(len, notes)) < 400 and len(notes) < 4
    pointer = (
        ""
        if early
        else f" There are {len(notes)} notes below the table."
        if notes[1:]
        else " See the note below."
    )
    urgent = [note.text for note in weighed if note.urgent][:3]
    across = _across(comparison.metrics, metric, names([row.marked_system for row in rows]))
    turned = len(across) < len(comparison.metrics)
    blocks: list[Block] = [
        Sentence(verdict or f"{metric.title} is undefined: {metric.undefined}.", "verdict"),
        Sentence(coverage + pointer),
        *(warning if early else [Sentence("\n".join(urgent), "warning")] if urgent else []),
        systems_plot(rows, metric, scene.colours, target),
        systems_listing(rows, metric, across, choices.baseline or comparison.systems[0], target),
        *([metrics_listing(rows, comparison.metrics, scene.ranking, target)] if turned else []),
        *([] if early else warning),
    ]
    return Panel(blocks, replace(scene.query, metric=metric.name))


def _across(metrics: Mapping[str, Metric], chosen: Metric, systems: Sequence[str]) -> Mapping[str, Metric]:
    """The metrics that fit beside the chosen one's interval and tests. The rest need a table of their own."""
    if len(systems) > _MOST_ACROSS:
        return metrics
    if len(metrics) > _MOST_ACROSS:
        return {}
    tests = ["baseline", P_ADJUSTED] if len(systems) > 1 else []
    first = [max([*systems, "System"], key=len), chosen.title, "00.00 to 100.00", *tests]
    others = [metric for metric in metrics.values() if metric.name != chosen.name]
    ends = accumulate(max(len(title), 6) + 3 for title in (*first, *(metric.title for metric in others)))
    fitting = [metric for metric, end in zip(others, list(ends)[len(first) :], strict=True) if end <= _ROOM]
    return {metric.name: metric for metric in (chosen, *fitting)}


def sliceable(scene: Scene) -> list[str]:
    """The fields, the most telling first."""
    comparison = scene.comparison
    fields = comparison.fields
    usual = [name for name in comparison.task.slices if name in fields.metadata]
    coarse = [name for name in fields.metadata if 1 < len(fields.values(name)) <= MOST_SLICES]
    return list(
        dict.fromkeys([*usual, *coarse, *reversed(fields.names), *([LABEL] if comparison.labels else [])])
    )


def _in_order(scene: Scene, rows: Sequence[Score]) -> list[Score]:
    place = {name: index for index, name in enumerate(dict.fromkeys(row.slice for row in rows))}
    rank = {name: index for index, name in enumerate(scene.ranking)}
    return sorted(rows, key=lambda row: (place[row.slice], rank[row.system]))


def slices(scene: Scene) -> Panel:
    comparison, query, metric = scene.comparison, scene.query, scene.metric
    fields = sliceable(scene)
    field = query.by if query.by in fields else fields[0]
    if field == LABEL and comparison.labels:
        return _by_label(scene, confusion=False)
    groups = comparison.fields.groups(field, scene.indices)
    blocks: list[Block] = []
    if len(groups) > MOST_SLICES:
        blocks.append(
            Sentence(f"These are the {MOST_SLICES} largest of {len(groups):,} slices. An export has all.")
        )
    rows = _in_order(scene, _rows(scene, field, [metric.name]))
    plot = query.plot or ("intervals" if len(rows) <= _MOST_MARKS else "heat")

    def target(score: Score) -> Drill:
        return Drill.of_slice(score.system, score.metric, score.slice, field, False)

    blocks += [
        slices_map(rows, metric, field, target)
        if plot == "heat"
        else slices_plot(rows, metric, field, scene.colours, target),
        slices_listing(rows, metric, comparison.metrics, field, target),
    ]
    return Panel(blocks, replace(query, metric=metric.name, by=field, plot=plot))


def labels(scene: Scene) -> Panel:
    return _by_label(scene, confusion=True)


def _by_label(scene: Scene, confusion: bool) -> Panel:
    comparison, query, metric = scene.comparison, scene.query, scene.metric
    rows = _in_order(scene, _rows(scene, LABEL))
    blocks: list[Block] = []
    present = {row.metric for row in rows}
    if not present:
        blocks = [Sentence(f"{metric.title} has no value for a single label.")]
        blocks += [confusion_map(scene, scene.system)] if confusion else []
        return Panel(blocks, replace(query, metric=metric.name, system=scene.system, by=LABEL))
    if metric.name not in present:
        other = comparison.metrics[comparison.headline if comparison.headline in present else rows[0].metric]
        blocks.append(
            Sentence(f"{metric.title} has no value for a single label, so this shows {other.title}.")
        )
        metric = other
    own = [row for row in rows if row.metric == metric.name]
    plot = "heat" if confusion else query.plot or ("intervals" if len(own) <= _MOST_MARKS else "heat")

    def target(score: Score) -> Drill:
        return Drill.of_slice(score.system, score.metric, score.slice, LABEL, True)

    blocks += [
        slices_map(own, metric, LABEL, target)
        if plot == "heat"
        else slices_plot(own, metric, LABEL, scene.colours, target),
        *([confusion_map(scene, scene.system)] if confusion else []),
        slices_listing(rows, metric, comparison.metrics, LABEL, target),
    ]
    return Panel(blocks, replace(query, metric=scene.metric.name, system=scene.system, by=LABEL, plot=plot))


def confusion_map(scene: Scene, system: str) -> HeatMap:
    found = scene.findings.of(system, scene.indices, scene.progress)
    cells: Counter[tuple[str, str]] = Counter()
    for key, count in Counter([(f.gold_label, f.answer_label, f.kind) for _, f in found]).items():
        cells[confusion_cell(*key)] += count
    del cells[NOTHING, NOTHING]
    golds = [*sorted({gold for gold, _ in cells}.union(scene.comparison.labels) - {NOTHING}), NOTHING]
    answers = [*golds, *sorted({answer for _, answer in cells}.difference(golds))]
    tiles = []
    for row, gold in enumerate(golds):
        total = sum(cells[gold, answer] for answer in answers)
        for column, answer in enumerate(answers):
            about = f"gold: {gold}, answer: {answer}"
            if count := cells[gold, answer]:
                tip = f"{system}\n{about}\n{count:,} of the {total:,} in this row ({count / total:.1%})"
                drill = Drill(system, cell=(gold, answer), about=about)
                tiles.append(Tile(row, column, count / total, f"{count:,}", tip, drill))
            else:
                tiles.append(Tile(row, column, None, tip=f"{system}\n{about}\nNone"))
    title = f"Confusion matrix of {system}, shaded by share of the row"
    return HeatMap(title, "gold", f"answer of {system}", golds, answers, tiles)
