"""The HTML report of a project's datasets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from evalstudio.core.errors import InputError
from evalstudio.core.figures import Block, Listing, Paragraph
from evalstudio.core.progress import Progress, silent
from evalstudio.core.results import Results, counted, shown, shown_interval, shown_p
from evalstudio.core.scores import ALL
from evalstudio.core.suites import SUITES
from evalstudio.core.tables import Cell, Table
from evalstudio.formats.files.table_writer import write_file
from evalstudio.metrics.resampling import USUAL
from evalstudio.project.exports import provenance
from evalstudio.project.overwriting import check_output
from evalstudio.project.paths import Location, as_path
from evalstudio.project.scores.comparison import Comparison
from evalstudio.project.scores.findings import Findings
from evalstudio.project.scores.scoring import Choices, Scored, each_scored
from evalstudio.project.scores.selection import NothingToScore, names, settings_for
from evalstudio.project.scores.slices import LABEL, filtered
from evalstudio.project.teamwork.adjudicating import annotators
from evalstudio.project.teamwork.agreement import compare_annotators
from evalstudio.project.views.choices import choice_view, has_choices
from evalstudio.project.views.curves import curve, varying_numbers
from evalstudio.project.views.figures import meaning
from evalstudio.project.views.head_to_head import head_to_head
from evalstudio.project.views.items import items
from evalstudio.project.views.leaderboard import confusion_map, leaderboard, slices
from evalstudio.project.views.pair_states import ranking_view
from evalstudio.project.views.query import Query
from evalstudio.project.views.sources import AutomaticScores, HumanScores
from evalstudio.project.views.suites import region_sections
from evalstudio.project.views.team import score_listing
from evalstudio.report.page import Chapter, Section, page
from evalstudio.store.store import Store
from evalstudio.tasks.ranking import rank_corpus
from evalstudio.tasks.stopping import with_analysis

_EXAMPLES = 8
_LONGEST_EXAMPLE = 300
_MOST_ROWS = 5000
_QUOTING = ("words", "phrases")
"""The aspects of head to head that quote the texts."""


def report(
    store: Store,
    path: Location,
    dataset: str | None = None,
    *,
    examples: bool = False,
    overwrite: bool = False,
    progress: Progress = silent,
    **choices: Any,
) -> list[str]:
    """Write one HTML file on a dataset, or on all that can be scored. The choices are those of `score`.

    It quotes texts only with `examples`. Returns why any dataset was skipped.
    """
    path = as_path(path)
    check_output(path, store, overwrite=overwrite)
    if path.suffix.lower() not in (".html", ".htm", ""):
        raise InputError("A report is a web page", path, remedy="End the name in .html, or export a table.")
    chapters: list[Chapter] = []

    def add_chapter(scored: Scored) -> None:
        size = counted(len(scored.corpus.items), scored.task.noun(scored.corpus.items))
        sections = list(_sections(scored, examples, progress))
        sections[-2:-2] = _agreement(store, scored, progress)
        command = provenance.command(store.path.name, scored)
        chapters.append(Chapter(scored.dataset, f"{scored.task.title}, {size}", sections, command))

    skipped = each_scored(store, dataset, Choices(**choices), add_chapter, progress)
    write_file(path, page(store.path.stem, chapters, skipped, provenance.versions()))
    return skipped


def _sections(scored: Scored, examples: bool, progress: Progress) -> Iterator[Section]:
    automatic = (
        list(_automatic(scored.comparison, scored.choices, examples, progress)) if scored.comparison else []
    )
    # People's ranking belongs beside the leaderboard, above the long examples.
    yield from automatic[:1]
    if scored.judged.rows:
        yield Section("Human judgments", _judged(scored))
    yield from automatic[1:]
    results = scored.results
    yield Section("Every score, with its interval", [_every_score(results)], folded=True)
    yield Section("How the numbers were made", [_signatures(results), provenance.inputs(scored.corpus)])


def _agreement(store: Store, scored: Scored, progress: Progress) -> list[Section]:
    """How far the annotators agree on the whole dataset, if two of them have shared any work."""
    if len(annotators(store, scored.dataset)) < 2:
        return []
    try:
        resampling = scored.choices.resampling or USUAL
        agreement = compare_annotators(
            store, scored.dataset, resampling=resampling, progress=progress, disputed=False
        )
    except NothingToScore:
        return []
    notes = ["The filter does not apply here."] * bool(scored.choices.where)
    notes += [note for note in agreement.results.notes if note not in scored.results.notes]
    blocks: list[Block] = [score_listing(agreement, ""), Paragraph(" ".join(dict.fromkeys(notes)))]
    return [Section("Agreement among annotators", [*blocks, _signatures(agreement.results)])]


def _automatic(
    comparison: Comparison, choices: Choices, examples: bool, progress: Progress
) -> Iterator[Section]:
    findings, task = Findings(comparison), comparison.task

    def source(**chosen: Any) -> AutomaticScores:
        return AutomaticScores(findings, Query(choices=choices, **chosen), True, progress)

    yield Section("", leaderboard(source()).blocks)
    for number in varying_numbers(comparison.scoring.corpus, comparison.systems):
        yield Section(f"Against {number}", curve(source(against=number)).blocks)
    if has_choices(comparison):
        yield Section("Position and calibration", choice_view(source()).blocks)
    usual = [field for field in task.slices if field in comparison.fields.metadata]
    if task.name == SUITES:
        yield Section("By region", region_sections(source()))
    elif comparison.labels:
        usual.insert(0, LABEL)
    for field in names([*usual, *names(choices.by)]):
        if field != ALL:
            # The numbers are in the table of every score.
            blocks = [block for block in slices(source(by=field)).blocks if not isinstance(block, Listing)]
            if field == LABEL and comparison.labels:
                blocks.append(confusion_map(source()))
            yield Section(f"By {field}", blocks)
    if task.spread in comparison.metrics:
        spreads = [items(source(system=system)).blocks[0] for system in source().order[:_EXAMPLES]]
        yield Section(f"From {comparison.noun} to {comparison.noun}", spreads)
    if len(comparison.systems) > 1:
        # Without its sentence: the leaderboard's is corrected for all systems, and is the one to quote.
        overview = head_to_head(source())
        compared = overview.blocks[1:]
        # Its only listing holds texts, which may be private or a test set's secret.
        kept = [_shortened(block) for block in compared if examples or not isinstance(block, Listing)]
        yield Section("The first two, head to head", kept)
        reasons = [
            _shortened(block) if aspect in _QUOTING else block
            for aspect in overview.aspects
            if examples or aspect not in _QUOTING
            for block in head_to_head(source(aspect=aspect)).blocks
        ]
        if reasons:
            yield Section("Where the first two differ", reasons)


def _shortened(block: Block) -> Block:
    if not isinstance(block, Listing):
        return block

    def cut(cell: Cell) -> Cell:
        return (
            f"{cell[:_LONGEST_EXAMPLE]}…" if isinstance(cell, str) and len(cell) > _LONGEST_EXAMPLE else cell
        )

    rows = [[cut(cell) for cell in row] for row in block.table.rows[:_EXAMPLES]]
    return replace(block, table=Table(block.table.columns, rows))


def _judged(scored: Scored) -> list[Block]:
    choices = scored.choices
    settings = settings_for(scored.task, scored.corpus, choices.settings)
    corpus = filtered(with_analysis(scored.corpus), choices.where)
    ranking = rank_corpus(corpus, scored.dataset, settings, resampling=choices.resampling or USUAL)
    notes = [note for note in ranking.results.notes if note not in scored.automatic.notes]
    ranking = replace(ranking, results=replace(ranking.results, notes=notes))
    blocks = [
        block
        for name in names([row.metric for row in scored.judged.rows])
        if name in ranking.scores
        for block in ranking_view(HumanScores(ranking, Query(choices=choices, metric=name))).blocks
    ]
    # Each score's leaderboard has the same notes, and often the same verdict.
    return [b for n, b in enumerate(blocks) if not (isinstance(b, Paragraph) and b in blocks[:n])]


def _every_score(results: Results) -> Listing:
    rows: list[Sequence[Cell]] = []
    for row in results.rows[:_MOST_ROWS]:
        metric = results.metrics[row.metric]
        value = shown(row.value, metric) + (f" ({row.reason})" if row.value is None and row.reason else "")
        interval = shown_interval(row.ci_low, row.ci_high, metric)
        rows.append(
            [
                row.slice,
                row.marked_system,
                row.metric,
                value,
                interval,
                shown_p(row.p_value),
                shown_p(row.p_adjusted),
                row.n,
            ]
        )
    title = counted(len(results.rows), "score")
    if len(results.rows) > len(rows):
        title = f"The first {len(rows):,} of {title}; the exported summary has all"
    return Listing(
        title, Table(["Slice", "System", "Metric", "Value", "95% interval", "p", "p (Holm)", "n"], rows)
    )


def _signatures(results: Results) -> Listing:
    used: dict[tuple[str, str], dict[str, None]] = {}
    for row in results.rows:
        used.setdefault((row.metric, row.signature), {})[row.system] = None
    kinds = [name for name, _ in used]
    rows = [
        [
            name,
            meaning(results.metrics[name]),
            (f"For {', '.join(systems)}: " if kinds.count(name) > 1 else "") + signature,
        ]
        for (name, signature), systems in used.items()
    ]
    columns = ["Metric", "Meaning", "Signature"]
    return Listing("Metrics and their settings", Table(columns, rows), details=columns[1:])
