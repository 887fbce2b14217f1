from pathlib import Path
from typing import Any

import click

from evalstudio.cli import options
from evalstudio.cli.overwriting import checks_outputs


@click.command("table", cls=options.TaskCommand)
@click.argument("project", type=options.PATH)
@click.option("--dataset", "datasets", metavar="NAME", multiple=True, help="Only these, side by side.")
@click.option("-o", "--output", type=options.PATH, metavar="FILE", help="Write .tex, .md, .csv or .xlsx.")
@click.option(
    "--marks",
    type=click.Choice(["best", "baseline", "clusters", "none"]),
    help="Mark ties with the best (the default), differences from the baseline, or rank clusters.",
)
@click.option("--sort", metavar="METRIC", help="Order the rows by this metric, not the first.")
@click.option("--decimals", type=int, default=1, help="Of a score out of 100 (1). Smaller scales get more.")
@options.layer_options
@options.scoring_options
@options.verbatim_option
@checks_outputs("output")
def command(project: Path, datasets: tuple[str, ...], output: Path | None, **given: Any) -> None:
    """Make a table of results for a paper.

    Without -o, it is printed as Markdown.
    """
    from evalstudio.cli.output import printable, progress_bar, tell
    from evalstudio.formats.files.markdown import markdown
    from evalstudio.formats.files.table_writer import write_table
    from evalstudio.project.results_table.building import results_table
    from evalstudio.store.store import Store

    design = {"marks": given["marks"] or "", "sort": given["sort"] or "", "decimals": given["decimals"]}
    with Store(project, upgrade=False) as store, progress_bar() as progress:
        table = results_table(
            store, datasets, progress=progress, **design, **options.choices(given).keywords()
        )
    tell(table.notes)
    if output:
        notes = write_table(table.values, output, printed=table.printed, verbatim=given["verbatim"])
        tell([*notes, f"Wrote {output}."])
    else:
        click.echo(printable(markdown(table.printed)), nl=False)
