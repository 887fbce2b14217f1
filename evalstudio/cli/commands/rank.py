from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evalstudio.cli import options
from evalstudio.cli.overwriting import checks_outputs
from evalstudio.core.errors import InputError

if TYPE_CHECKING:
    from evalstudio.core.tables import Table
    from evalstudio.tasks.ranking import Ranking

_OF_METRICS = ("metrics", "metric-tests")


@click.command("rank")
@click.argument("source", metavar="FILE|PROJECT", type=options.PATH)
@click.option("--dataset", metavar="NAME", help="In a project, rank only this dataset.")
@click.option("--metric", "metrics", metavar="NAME", multiple=True, help="Give only these human scores.")
@click.option("--by", metavar="FIELD", multiple=True, help="Slice by a metadata field, or MQM by category.")
@click.option("--baseline", metavar="SYSTEM", help="Test against this system, not the first.")
@click.option("--weights", metavar="RULES", help="MQM weights, as in major=10,minor/fluency/punctuation=1.")
@click.option(
    "--analysis",
    type=click.Choice(["sequential", "fixed"]),
    help="Valid at every look, or at one planned end. By default, sequential while judgments come in.",
)
@click.option(
    "--margin",
    "margins",
    metavar="SCORE=SIZE",
    multiple=True,
    help="A difference too small to matter, as in preference=10 or esa=3.",
)
@click.option("--leave-out", metavar="JUDGE", multiple=True, help="Do not count this judge.")
@click.option("--standardise/--no-standardise", default=None, help="Even out the judges' use of the scale.")
@click.option("--lang", metavar="LANGUAGE", help="In a file of several language pairs, keep this target.")
@click.option(
    "--table",
    type=click.Choice(["pairs", "wins", "judges", *_OF_METRICS, "judgments"]),
    help="Instead of the ranking: pairs, wins, judges, metrics against people or each other, judgments.",
)
@click.option("-o", "--output", type=options.PATH, metavar="FILE.csv", help="Also write the rows to a file.")
@click.option(
    "--as", "written", type=click.Choice(["mqm", "esa"]), help="Write the judgments to -o in this format."
)
@options.resampling_options
@options.verbatim_option
@options.reading_options
@options.scale_option
@options.json_option
@checks_outputs("output")
def command(source: Path, dataset: str | None, table: str | None, output: Path | None, **given: Any) -> None:
    """Rank systems from human judgments: a project's, or those in a file."""
    from evalstudio.cli.output import print_results, tell
    from evalstudio.formats.files.table_writer import write_table
    from evalstudio.project.judgments import ranking
    from evalstudio.project.judgments.counting import without_judges
    from evalstudio.project.judgments.exporting import whole_table, write_judgments
    from evalstudio.project.judgments.ranking_settings import check_settings_apply
    from evalstudio.project.paths import is_project
    from evalstudio.store.store import Store
    from evalstudio.tasks.judges import judge_table
    from evalstudio.tasks.judgment_tables import win_table
    from evalstudio.tasks.ranking import rank_corpus
    from evalstudio.tasks.stopping import margin_setting

    settings = {
        name: given[key]
        for name, key in (("mqm_weights", "weights"), ("lang", "lang"), ("analysis", "analysis"))
        if given[key]
    }
    if given["standardise"] is not None:
        settings["standardise"] = "yes" if given["standardise"] else "no"
    if given["written"] and not (output and table in (None, "judgments")):
        raise InputError(
            "--as writes the judgments to a file", remedy="Name it with -o, and give no other table."
        )
    margins = {name.strip(): size or "none" for name, _, size in (m.partition("=") for m in given["margins"])}
    settings |= {margin_setting(name): size for name, size in margins.items()}
    arguments = {
        "by": given["by"],
        "baseline": given["baseline"],
        "resampling": options.resampling(given),
    }
    rows = None
    if is_project(source):
        options.refuse_for_project(given, "format", "encoding", "columns", "header", "sheet", "scale")
        with Store(source, upgrade=False) as store:
            rankings = ranking.rankings(
                store, dataset, settings=settings, leave_out=given["leave_out"], **arguments
            )
            if table in _OF_METRICS:
                from evalstudio.project.judgments import correlations

                against = correlations.against_people(
                    store,
                    _only_dataset(rankings),
                    metrics=given["metrics"],
                    settings=settings,
                    leave_out=given["leave_out"],
                    resampling=arguments["resampling"],
                )
                tests = table == "metric-tests"
                rows = (correlations.metric_test_table if tests else correlations.correlation_table)(against)
                if not (tests or output or given["as_json"]):
                    rows = _without_intervals(rows)
                    tell(["With -o or --json, each value has its 95% interval."])
    elif table in _OF_METRICS:
        raise InputError(
            "Metrics need references", source, remedy="Import the file into a project that has them."
        )
    else:
        corpus = ranking.read_judgments(source, options.read_options({**given, "settings": settings}))
        tell(corpus.notes)
        name = dataset or source.stem
        rankings = {
            name: rank_corpus(without_judges(corpus, given["leave_out"]), name, settings, **arguments)
        }
        check_settings_apply(settings, rankings.values())
    if output and given["written"]:
        tell(write_judgments(rankings[_only_dataset(rankings)].judged, output, given["written"]))
        return
    if table == "pairs":
        rows = ranking.pair_states(rankings[_only_dataset(rankings)], given["metrics"])
    if table:
        judged = rankings[_only_dataset(rankings)].judged
        tables = {"wins": win_table, "judges": judge_table, "judgments": whole_table}
        rows = rows or tables[table](judged)
        if output:
            tell(write_table(rows, output, verbatim=given["verbatim"]))
        if given["as_json"] or not output:
            _print(rows, given["as_json"])
        return

    results = ranking.summary(rankings)
    if unknown := [name for name in given["metrics"] if results.rows and name not in results.metrics]:
        raise InputError(
            f"The judgments give no {unknown[0]!r}", remedy=f"They give {', '.join(results.metrics)}."
        )
    results = replace(
        results, rows=[r for r in results.rows if r.metric in (given["metrics"] or results.metrics)]
    )
    if output:
        tell(write_table(results.table(), output, verbatim=given["verbatim"]))
    if given["as_json"]:
        print_results(results, as_json=True)
        tell(results.verdicts)
        return
    print_results(replace(results, verdicts=()), as_json=False)
    for ranked in rankings.values():
        _print_ranks(ranked)
    print_results(replace(results, rows=(), notes=()), as_json=False)


def _only_dataset(rankings: dict[str, "Ranking"]) -> str:
    if not rankings:
        raise InputError("Nothing has been judged yet")
    if len(rankings) > 1:
        raise InputError(
            "Several datasets have judgments", remedy=f"Choose one with --dataset: {', '.join(rankings)}."
        )
    return next(iter(rankings))


def _print(table: "Table", as_json: bool) -> None:
    from evalstudio.cli.output import print_json_table, print_table
    from evalstudio.core.figures import Listing

    if as_json:
        print_json_table(table)
        return
    listing = Listing("", table)
    print_table(
        "", table.columns, map(listing.text, table.rows), names=[*listing.numeric(), True].index(True)
    )


def _without_intervals(table: "Table") -> "Table":
    """Of the table of metrics against people, what fits a terminal."""
    kept = table.columns.index("tie_threshold")
    return replace(table, columns=table.columns[:kept], rows=[row[:kept] for row in table.rows])


def _print_ranks(ranking: "Ranking") -> None:
    from evalstudio.cli.output import print_table
    from evalstudio.tasks.pair_states import pair_table
    from evalstudio.tasks.ranking import LANGUAGES

    parts = [name for name in ranking.slices if name.startswith(f"{LANGUAGES}=")] or list(ranking.slices)[:1]
    for part in parts:
        scores = next(iter(ranking.slices[part].values()))
        rows = [(scores.systems[index], scores.rank_text(index)) for index in scores.order]
        print_table(f"Ranks by {scores.metric.title} ({part})", ["system", "rank"], rows)
        if scores.sequential and scores.sequential.size > 1:
            click.echo(f"Pairs, with leads in {scores.sequential.scale.unit}")
            _print(pair_table(scores.sequential, scores.order), as_json=False)
