from pathlib import Path
from typing import Any

import click

from evalstudio.cli import options
from evalstudio.cli.overwriting import checks_outputs


@click.command("agree")
@click.argument("source", metavar="FILE|PROJECT", type=options.PATH)
@click.option("--dataset", metavar="NAME", help="In a project, only this dataset.")
@click.option(
    "--annotator", "--rater", "people", metavar="NAME", multiple=True, help="Only these layers or columns."
)
@click.option("--round", "number", type=click.IntRange(1), metavar="N", help="In a project, only this round.")
@click.option("--scale", default="", help="For a FILE, the ratings allowed: 1-6, or bad,fair,good.")
@click.option("--metric", "metrics", metavar="NAME", multiple=True, help="Give only these metrics.")
@click.option(
    "--missing", default="", metavar="LABELS", help="For a FILE, labels that mean no rating, or none."
)
@options.table_options
@options.unit_option
@click.option("--resamples", type=click.IntRange(1), help="How many bootstrap resamples.")
@click.option("--seed", type=click.IntRange(0), help="The seed for resampling.")
@click.option("-o", "--output", type=options.PATH, help="Also write the rows to a CSV, TSV or Excel file.")
@options.json_option
@options.verbatim_option
@checks_outputs("output")
def command(
    source: Path,
    dataset: str | None,
    people: tuple[str, ...],
    number: int | None,
    scale: str,
    metrics: tuple[str, ...],
    output: Path | None,
    verbatim: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Measure agreement. A FILE has a row for each item and a column for each rater."""
    from evalstudio.cli.output import print_results, progress_bar, tell
    from evalstudio.formats.files.table_writer import write_table
    from evalstudio.metrics.resampling import Resampling
    from evalstudio.project.paths import is_project
    from evalstudio.project.teamwork.agreement import agree
    from evalstudio.project.teamwork.file_agreement import agree_file
    from evalstudio.store.store import Store

    reading = {name: given.pop(name) for name in ("encoding", "header", "sheet", "missing")}
    reading["columns"] = dict(given.pop("columns"))
    resampling = Resampling(**{name: value for name, value in given.items() if value is not None})
    if is_project(source):
        if scale:
            raise click.UsageError("--scale is for a FILE: a project knows its own scales.")
        with Store(source, upgrade=False) as store, progress_bar() as progress:
            results = agree(
                store,
                dataset,
                annotators=people,
                metrics=metrics,
                resampling=resampling,
                round=number,
                progress=progress,
            )
    elif number:
        raise click.UsageError("--round is for a PROJECT.")
    else:
        results = agree_file(
            source, scale=scale, raters=people, metrics=metrics, resampling=resampling, **reading
        )
    if output:
        tell(write_table(results.table(), output, verbatim=verbatim))
    print_results(results, as_json)
