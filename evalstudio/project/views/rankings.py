"""A ranking as sentences, plots and tables, for the window and the report."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalstudio.core.figures import Block, Dot, HeatMap, Intervals, Listing, Mark, Scatter, Sentence, Tile
from evalstudio.core.results import DASH, counted, p_cell, shown, shown_interval
from evalstudio.core.scores import defined
from evalstudio.core.tables import Cell, Table
from evalstudio.metrics.human.system_scores import FEWEST_SEGMENTS, SystemScores
from evalstudio.project.judgments.ranking import MetricCorrelation, Point, correlation_table
from evalstudio.project.scores.lineup import system_colours
from evalstudio.project.views.scores import axis_name, cell_format, distinct
from evalstudio.tasks.judged import category_of
from evalstudio.tasks.ranking import Ranking, verdict

_MOST_DOTS = 3000
_MOST_TILES = 20
_MOST_ROWS = 5000


@dataclass(frozen=True, slots=True)
class Segment:
    """A click on this opens an item, with one system's output first."""

    item: int
    system: str


@dataclass(frozen=True, slots=True)
class Behind:
    """A click on this lists the judgments that involve all these systems, or are by this judge."""

    systems: tuple[str, ...] = ()
    judge: str = ""
    category: str = ""


def rank_text(scores: SystemScores, index: int) -> str:
    best, worst = scores.rank_range(index)
    return str(best) if best == worst else f"{best}–{worst}"


def _percent(cell: Cell) -> str:
    return f"{cell:.0%}" if isinstance(cell, float) else DASH


def _tenths(cell: Cell) -> str:
    return f"{cell:.1f}" if isinstance(cell, float) else DASH


def ranking_view(ranking: Ranking, human: str) -> list[Block]:
    scores = ranking.scores[human]
    metric, unit = scores.metric, "segment" if human in ranking.judged.ratings else "comparison"
    colours, marks, rows = system_colours(ranking.judged.corpus), [], []
    like = float(np.abs(np.nan_to_num(scores.values)).max())
    for place, index in enumerate(scores.order):
        name, size = scores.systems[index], int(scores.sizes[index])
        figures = [float(found[index]) for found in (scores.values, scores.low, scores.high)]
        value, low, high = map(metric.scaled, figures)
        text = shown(figures[0], metric, like=like)
        interval = "" if low is None else shown_interval(figures[1], figures[2], metric, like)
        facts = [
            f"95% interval: {interval}" * bool(interval),
            scores.reason * (value is None),
        ]
        tip = "\n".join(
            filter(None, [f"{name}: {text} from {counted(size, unit)}", *facts, metric.description])
        )
        marks.append(Mark(place, value, low, high, colours[name], text, tip, Behind((name,))))
        rows.append((rank_text(scores, index), name, defined(figures[0]), interval or DASH, size))
    names = [scores.systems[index] for index in scores.order]
    table = Table(("Rank", "System", metric.title, "95% interval", f"{unit.capitalize()}s"), rows)
    tips = {
        "Rank": "The best and the worst place that the significant differences leave open. Each pair is "
        "tested alone, so among many systems a few differ by chance.",
        metric.title: metric.description,
        "95% interval": f"From resampling the {'documents' if scores.units.documents else 'segments'}, "
        f"each with all its judgments. A system judged on fewer than {FEWEST_SEGMENTS} segments has none.",
    }
    blocks: list[Block] = [Sentence(verdict(scores), "verdict")]
    if any(mark.value is not None for mark in marks):
        title = metric.title + ", with 95% intervals" * any(mark.low is not None for mark in marks)
        blocks.append(Intervals(title, axis_name(metric), names, marks))
    formats = {metric.title: cell_format(metric, like)}
    blocks.append(Listing("Ranks", table, formats, tips, targets=[Behind((name,)) for name in names]))
    return [*blocks, *map(Sentence, ranking.results.notes)]


def pairs_view(ranking: Ranking) -> list[Block]:
    preferences = ranking.judged.preferences
    assert preferences is not None
    order = ranking.scores["bradley_terry"].order[:_MOST_TILES]
    names, wins, ties = preferences.systems, preferences.wins(), preferences.ties()
    tiles = []
    for row, a in enumerate(order):
        for column, b in enumerate(order):
            won, tied, lost = int(wins[a, b]), int(ties[a, b]), int(wins[b, a])
            if met := won + tied + lost:
                tip = f"{names[a]} against {names[b]}: won {won:,}, tied {tied:,}, lost {lost:,}"
                share = (won + tied / 2) / met
                tiles.append(Tile(row, column, share, f"{share:.0%}", tip, Behind((names[a], names[b]))))
    shown_names = [names[index] for index in order]
    table = ranking.judged.win_table()
    return [
        HeatMap(
            "How often the row's system wins, a tie counting as half", "", "", shown_names, shown_names, tiles
        ),
        Listing(
            "Wins, ties and losses",
            Table(("System", "Opponent", "Wins", "Ties", "Losses"), table.rows),
            tips={"Ties": "Including both bad, and identical outputs."},
            targets=[Behind((str(row[0]), str(row[1]))) for row in table.rows],
        ),
    ]


def errors_view(ranking: Ranking) -> list[Block]:
    scores = ranking.scores["mqm"]
    if scores.reason:
        return [Sentence(verdict(scores), "verdict")]
    names = [scores.systems[index] for index in scores.order]

    def means(depth: int | None) -> dict[str, list[float]]:
        found = ranking.judged.categories(depth).items()
        values = {
            name: np.nanmean(ratings.means, axis=0)[list(scores.order)].tolist() for name, ratings in found
        }
        return dict(sorted(values.items(), key=lambda entry: -sum(entry[1])))

    if not (broad := means(1)):
        return [Sentence("No errors have been marked.", "verdict")]
    most = max(map(max, broad.values())) or 1
    tiles = [
        Tile(row, column, value / most, f"{value:.2f}", f"{name}, {category}: {value:.3f} a segment", target)
        for column, (category, values) in enumerate(broad.items())
        for row, (name, value) in enumerate(zip(names, values, strict=True))
        for target in [Behind((name,), category=category)]
    ]
    rows = [
        (c, name, v) for c, values in means(None).items() for name, v in zip(names, values, strict=True) if v
    ]
    return [
        HeatMap("MQM by category: the weight of errors in a segment", "", "", names, list(broad), tiles),
        Listing(
            "Every category",
            Table(("Category", "System", "MQM"), rows),
            targets=[Behind((name,), category=category) for category, name, _ in rows],
        ),
        Sentence(f"Weights: {str(ranking.judged.weights).replace(',', ', ')}"),
    ]


def judges_view(ranking: Ranking) -> list[Block]:
    rows = ranking.judged.judge_table().rows
    tips = {
        "Judge": "Whose layer holds the judgments.",
        "Judged": "Not counting identical outputs, which nobody was asked about.",
        "Skipped": "Put aside or not finished, and left out of every score.",
        "Seconds": "The median time for a judgment.",
        "Repeats": "Pairs asked again with their sides swapped. They are left out of the ranking.",
        "Consistent": "The share of repeats in which the same output won, or which were tied both times.",
        "Chose left": "Of the choices that were not ties. Sides are shuffled, so this should be near 50%.",
        "Side bias p": "How often chance alone would lean so far to either side.",
    }
    formats = {"Seconds": _tenths, "Consistent": _percent, "Chose left": _percent, "Side bias p": p_cell}
    targets = [Behind(judge=str(row[0])) for row in rows]
    return [Listing("Judges", Table(tuple(tips), rows), formats, tips, targets=targets)]


def _heading(column: str) -> str:
    """An exported column's name, as the window's other tables would write it."""
    return {"id": "Item", "mqm": "MQM"}.get(column, column.replace("_", " ").capitalize())


def judgments_view(ranking: Ranking, behind: Behind) -> list[Block]:
    judged, wanted = ranking.judged, f"{behind.category}/"
    entries = [
        entry
        for entry in judged.entries
        if behind.judge in ("", entry.judge)
        and set(behind.systems) <= {entry.judgment.first, entry.judgment.second}
        and (
            wanted == "/"
            or any(f"{category_of(error)}/".startswith(wanted) for error in entry.judgment.errors)
        )
    ]
    first = entries[:_MOST_ROWS]
    found = judged.judgment_table(first)
    table = Table(distinct(map(_heading, found.columns)), found.rows)
    subject = ", ".join(filter(None, [" against ".join(behind.systems), behind.judge, behind.category]))
    items = judged.corpus.items
    targets = [Segment(items[e.segment].id, (*behind.systems, e.judgment.first)[0]) for e in first]
    details = [
        name for name in ("Source", "Left text", "Right text", "Text", "Errors") if name in table.columns
    ]
    title = f"Judgments: {subject}" if subject else "All judgments"
    total = len(entries) if len(entries) > len(first) else 0
    return [
        Listing(title, table, {"Seconds": _tenths}, targets=targets, details=details or ["Item"], total=total)
    ]


def metrics_view(ranking: Ranking, matches: Sequence[MetricCorrelation], metric: str) -> list[Block]:
    chosen = next(found for found in matches if found.metric.name == metric)
    titles = {found.metric.name: found.metric.title for found in matches}
    rows = [(titles[str(row[0])], *row[2:]) for row in correlation_table(matches).rows]
    tips = {
        "Metric": "An automatic metric, turned so that agreement with people is positive.",
        "Level": "Whole systems, or their outputs for single segments.",
        "Pearson": "Linear correlation, from -1 to 1. It needs three points.",
        "Kendall": "Rank correlation (tau-b), from -1 to 1. It needs three points.",
        "Pairwise accuracy": "Of the pairs that people tell apart, the share that the metric orders alike.",
        "Points": "Systems, outputs, or compared pairs of outputs.",
        "Pairs": "Those that people tell apart.",
    }
    title, human = chosen.metric.title, chosen.human.title
    paired = chosen.human.name not in ranking.judged.ratings
    axes = (f"Difference in {title}", "Preference, from -1 to 1") if paired else (title, human)
    points = chosen.segment_points
    step = -(-len(points) // _MOST_DOTS) or 1
    # A plain stride would keep falling on the same system.
    sample = [points[index] for index in sorted(np.random.default_rng(0).permutation(len(points))[::step])]
    blocks: list[Block] = [
        Sentence(_agreement(chosen), "verdict"),
        Listing(f"Metrics against {human}", Table(tuple(tips), rows), {"Pairwise accuracy": _percent}, tips),
    ]
    if chosen.system_points:
        blocks.append(
            Scatter("Systems", title, human, [_dot(ranking, chosen, p) for p in chosen.system_points])
        )
    if points:
        note = f" ({len(sample):,} of {len(points):,})" if step > 1 else ""
        blocks.append(
            Scatter(
                f"Segments{note}: click one to open it", *axes, [_dot(ranking, chosen, p) for p in sample]
            )
        )
    return blocks


def _agreement(found: MetricCorrelation) -> str:
    title, systems = found.metric.title, found.systems
    if systems.accuracy is None:
        return f"Cannot tell yet whether {title} agrees with the judges."
    best = max(found.system_points, key=lambda point: found.metric.sign * point.metric).systems[0]
    liked = max(found.system_points, key=lambda point: found.human.sign * point.human).systems[0]
    lead = f"{title} puts {best} first, " + (
        "as the judges do" if best == liked else f"where the judges put {liked}"
    )
    same = round(systems.accuracy * systems.pairs)
    return f"{lead}. It orders {same} of {counted(systems.pairs, 'pair')} of systems as they do."


def _dot(ranking: Ranking, found: MetricCorrelation, point: Point) -> Dot:
    name, paired = " against ".join(point.systems), len(point.systems) == 2
    human = (
        f"preference {point.human:+.2f}"
        if paired
        else f"{found.human.title} {shown(point.human, found.human)}"
    )
    tip = f"{name}: {found.metric.title} {shown(point.metric, found.metric, signed=paired)}, {human}"
    x, y = (
        found.metric.scaled(point.metric) or 0,
        point.human if paired else found.human.scaled(point.human) or 0,
    )
    colour = system_colours(ranking.judged.corpus)[point.systems[0]]
    if point.segment is None:
        return Dot(x, y, colour, name, tip, Behind(point.systems))
    item = ranking.judged.corpus.items[point.segment]
    return Dot(x, y, colour, "", f"{tip}\n{item.key}: {item.text[:200]}", Segment(item.id, point.systems[0]))
