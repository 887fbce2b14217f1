"""The views that only human scores have: wins, error categories, judges and judgments."""

import numpy as np

from evalstudio.core.figures import Block, HeatMap, Listing, Paragraph, Tile, cell_text
from evalstudio.core.results import DASH, counted, p_cell
from evalstudio.core.tables import Cell, Table
from evalstudio.project.views.figures import distinct
from evalstudio.project.views.query import ItemLink, Subset, ViewContent
from evalstudio.project.views.sources import HumanScores
from evalstudio.tasks.judged import category_of
from evalstudio.tasks.judges import doubt_notes, judge_records
from evalstudio.tasks.judgment_tables import judgment_table, win_table
from evalstudio.tasks.ranking import verdict

_MOST_TILES = 20
_MOST_ROWS = 5000


def _percent(cell: Cell) -> str:
    return f"{cell:.0%}" if isinstance(cell, float) else DASH


def _tenths(cell: Cell) -> str:
    return f"{cell:.1f}" if isinstance(cell, float) else DASH


def _hundredths(cell: Cell) -> str:
    return f"{cell:.2f}" if isinstance(cell, float) else DASH


def _as_typed(cell: Cell) -> str:
    return f"{cell:g}" if isinstance(cell, float) else cell_text(cell)


def wins(source: HumanScores) -> ViewContent:
    preferences = source.judged.preferences
    assert preferences is not None
    order = source.ranking.scores["bradley_terry"].order[:_MOST_TILES]
    names, won_by, ties = preferences.systems, preferences.wins(), preferences.ties()
    tiles = []
    for row, a in enumerate(order):
        for column, b in enumerate(order):
            won, tied, lost = int(won_by[a, b]), int(ties[a, b]), int(won_by[b, a])
            if met := won + tied + lost:
                tip = f"{names[a]} against {names[b]}: won {won:,}, tied {tied:,}, lost {lost:,}"
                share = (won + tied / 2) / met
                tiles.append(Tile(row, column, share, f"{share:.0%}", tip, Subset(names[a], rival=names[b])))
    axis, rows = [names[index] for index in order], win_table(source.judged).rows
    listing = Listing(
        "Wins, ties and losses",
        Table(("System", "Opponent", "Wins", "Ties", "Losses"), rows),
        tips={"Ties": "Including both bad, and identical outputs."},
        targets=[Subset(str(row[0]), rival=str(row[1])) for row in rows],
    )
    title = "How often the row's system wins, a tie counting as half"
    return source.content([HeatMap(title, "", "", axis, axis, tiles), listing])


def error_categories(source: HumanScores) -> ViewContent:
    scores = source.ranking.scores["mqm"]
    if scores.reason:
        return source.content([Paragraph(verdict(scores), "verdict")])
    order = list(scores.order)
    names = [scores.systems[index] for index in order]

    def means(depth: int | None) -> dict[str, list[float]]:
        categories = source.judged.categories(depth).items()
        steered = source.ranking.analysis.goal
        values = {
            name: np.maximum(r.adjusted_means() if steered else np.nanmean(r.means, axis=0), 0)[
                order
            ].tolist()
            for name, r in categories
        }
        return dict(sorted(values.items(), key=lambda entry: -sum(entry[1])))

    if not (broad := means(1)):
        return source.content([Paragraph("No errors have been marked.", "verdict")])
    most = max(map(max, broad.values())) or 1
    tiles = [
        Tile(row, column, value / most, f"{value:.2f}", f"{name}, {category}: {value:.3f} a segment", target)
        for column, (category, values) in enumerate(broad.items())
        for row, (name, value) in enumerate(zip(names, values, strict=True))
        for target in [Subset(name, label=category)]
    ]
    rows = [
        (c, name, v) for c, values in means(None).items() for name, v in zip(names, values, strict=True) if v
    ]
    targets = [Subset(name, label=category) for category, name, _ in rows]
    blocks: list[Block] = [
        HeatMap("MQM by category: the weight of errors in a segment", "", "", names, list(broad), tiles),
        Listing("Every category", Table(("Category", "System", "MQM"), rows), targets=targets),
        Paragraph(f"Weights: {str(source.judged.weights).replace(',', ', ')}"),
    ]
    return source.content(blocks)


def judges(source: HumanScores) -> ViewContent:
    team = judge_records(source.judged)
    tips = {
        "Judge": "Whose layer holds the judgments. Click for them.",
        "Assessment": "Doubtful: failed the checks, agrees with the others no better than chance and "
        "far less than they do, favours a side, or is four times as fast and has not passed. "
        "Hover over a cell for the reason.",
        "Judged": "Not counting checks, skips, or identical outputs, which nobody was asked about.",
        "Checks": "The share of damaged outputs that they judged worse than the intact ones.",
        "Checks p": "How often guessing would pass as many checks. Under 0.05, they were not guessing.",
        "Consistent": "Of what was asked twice, the share with the same winner, or with a rating within one "
        "step or 15% of the scale.",
        "Agreement": "The correlation with the mean of the other judges who count, on what they judged too. "
        "1 is full agreement, and 0 is chance.",
        "Seconds": "The median time for a judgment.",
        "Chose left": "Of the choices that were not ties. Sides are shuffled, so this should be near 50%.",
    }
    records: list[dict[str, Cell]] = []
    cell_tips: dict[tuple[int, str], str] = {}
    for number, each in enumerate(team):
        own = each.consistency
        assessment = each.assessment(team)
        cells: list[Cell] = [
            each.name,
            assessment.partition(":")[0] if each.counted else "Left out",
            each.judgments,
        ]
        figures = [each.passed / each.checks if each.checks else None, each.checks_p, own.agreement]
        row = [*cells, *figures, each.agreement, each.seconds, own.left_share]
        records.append(dict(zip(tips, row, strict=True)))
        about = {
            "Assessment": assessment,
            "Judged": f"Skipped or not finished: {each.skipped:,}",
            "Checks": f"Passed {each.passed:,} of {each.checks:,}",
            "Consistent": f"{own.agreed:,} of {counted(own.repeats, 'repeat')}",
            "Agreement": f"On {counted(each.compared, 'judgment')}",
            "Chose left": f"{own.left:,} left, {own.right:,} right; sign test p: {p_cell(own.bias_p)}",
        }
        cell_tips |= {(number, name): tip for name, tip in about.items()}
    columns = [name for name in tips if any(record[name] is not None for record in records)]
    formats = dict.fromkeys(("Checks", "Consistent", "Chose left"), _percent)
    listing = Listing(
        "Judges",
        Table(columns, [[record[name] for name in columns] for record in records]),
        {**formats, "Seconds": _tenths, "Checks p": p_cell, "Agreement": _hundredths},
        {name: tips[name] for name in columns},
        cell_tips,
        targets=[Subset(judge=each.name) for each in team],
    )
    return source.content([*(Paragraph(note, "warning") for note in doubt_notes(source.judged)), listing])


def _heading(column: str) -> str:
    """An exported column's name, as the window's other tables would write it."""
    return {"id": "Item", "mqm": "MQM", "hter": "HTER", "post_edit": "Post-edit"}.get(
        column, column.replace("_", " ").capitalize()
    )


def judgments(source: HumanScores) -> ViewContent:
    judged, subset = source.judged, source.query.subset
    systems, segments = list(filter(None, (subset.system, subset.rival))), set(source.subset_indices.tolist())
    entries = [
        entry
        for entry in judged.entries
        if entry.segment in segments
        and subset.judge in ("", entry.judge)
        and set(systems) <= {entry.judgment.first, entry.judgment.second}
        and (
            subset.label is None
            or any(f"{category_of(error)}/".startswith(f"{subset.label}/") for error in entry.judgment.errors)
        )
    ]
    first = entries[:_MOST_ROWS]
    exported = judgment_table(judged, first)
    kept = [n for n, name in enumerate(exported.columns) if name not in ("error_spans", "scoring")]
    headings = distinct(_heading(exported.columns[n]) for n in kept)
    table = Table(headings, [[row[n] for n in kept] for row in exported.rows])
    subject = ", ".join(filter(None, [" against ".join(systems), subset.judge, subset.label, subset.about]))
    texts = [
        name
        for name in ("Source", "Left text", "Right text", "Text", "Post-edit", "Errors")
        if name in table.columns
    ]
    listing = Listing(
        f"Judgments: {subject}" if subject else "All judgments",
        table,
        {"Seconds": _tenths, "Score": _as_typed, "MQM": _as_typed, "HTER": _tenths},
        targets=[
            ItemLink(source.corpus.items[e.segment].id, subset.system or e.judgment.first) for e in first
        ],
        details=texts or ["Item"],
        total=len(entries) if len(entries) > len(first) else 0,
    )
    return source.content([listing])
