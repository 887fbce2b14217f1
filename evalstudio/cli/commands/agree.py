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
@options.resampling_options
@click.option("-o", "--output", type=options.PATH, help="Also write the rows to a CSV, TSV or Excel file.")
@options.json_option
@options.verbatim_option
@checks_outputs("output")
def command(
    source: Path,
    dataset: str | None,
    people: tuple[str, ...],
    number: int | None,
    metrics: tuple[str, ...],
    output: Path | None,
    verbatim: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Measure agreement. A FILE has a row for each item and a column for each rater."""
    from evalstudio.cli.output import print_results, progress_bar, tell
    from evalstudio.formats.files.source import Source
    from evalstudio.formats.files.table_writer import write_table
    from evalstudio.project.paths import is_project
    from evalstudio.project.teamwork.agreement import agree
    from evalstudio.project.teamwork.file_agreement import compare_raters
    from evalstudio.store.store import Store

    resampling = options.resampling(given)
    if is_project(source):
        options.refuse_for_project(given, "scale", "missing", "encoding", "columns", "header", "sheet")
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
    elif number or dataset:
        raise click.UsageError(f"--{'round' if number else 'dataset'} is for a PROJECT.")
    else:
        scale = given.pop("scale")  # Not the reading option of that name.
        file = Source(source, options.read_options({**given, "settings": {"missing": given["missing"]}}))
        results = compare_raters(file, scale, people, metrics, resampling)[0].results
    if output:
        tell(write_table(results.table(), output, verbatim=verbatim))
    print_results(results, as_json)
