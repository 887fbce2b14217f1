from pathlib import Path
from typing import Any

import click

from evalstudio.cli import options
from evalstudio.cli.overwriting import checks_outputs


@click.command("curve", cls=options.TaskCommand)
@click.argument("project", type=options.PATH)
@click.option("--dataset", required=True, metavar="NAME", help="The dataset whose systems are plotted.")
@click.option("--against", default="", metavar="NAME", help="step, parameters, or a number of your own.")
@click.option("--scale", type=click.Choice(["linear", "log"]), help="Of that number's axis.")
@click.option(
    "--number", "numbers", multiple=True, metavar="SYSTEM=N", help="Keep this as the system's number first."
)
@click.option("-o", "--output", type=options.PATH, metavar="FILE", help="The plot as .svg, or its table.")
@options.layer_options
@options.scoring_options
@options.verbatim_option
@checks_outputs("output")
def command(project: Path, dataset: str, numbers: tuple[str, ...], output: Path | None, **given: Any) -> None:
    """Plot a score against training step, size or another number."""
    from evalstudio.cli.output import printable, progress_bar, tell
    from evalstudio.core.errors import InputError
    from evalstudio.core.figures import Lines, Listing, Paragraph
    from evalstudio.formats.files.table_writer import write_table, write_written
    from evalstudio.formats.format import Written
    from evalstudio.project.scores.findings import Findings
    from evalstudio.project.scores.system_numbers import set_numbers
    from evalstudio.project.views.curves import curve, varying_numbers
    from evalstudio.project.views.query import Query
    from evalstudio.project.views.sources import AutomaticScores
    from evalstudio.report.plotting import PAGE_WIDTH, draw
    from evalstudio.store.store import Store
    from evalstudio.tasks import get_task

    against, choices = given["against"], options.choices(given)
    if numbers and not (against and all("=" in number for number in numbers)):
        raise click.UsageError("Give numbers as in: --against step --number final=2000")
    with Store(project, upgrade=bool(numbers)) as store, progress_bar() as progress:
        if numbers:
            typed = (number.rpartition("=") for number in numbers)
            set_numbers(store, dataset, {system: {against: text} for system, _, text in typed})
        corpus, task = store.corpus(dataset), get_task(store.datasets.get(dataset).task)
        comparison = choices.compare(task, corpus, dataset, store, progress)
        offered = varying_numbers(corpus, comparison.systems)
        if not offered or against not in ("", *offered):
            remedy = f"Choose from {', '.join(offered)}." if offered else "Give them some with --number."
            raise InputError(f"The systems do not differ in {against or 'any number'}", remedy=remedy)
        metric = next(iter(comparison.metrics)) if choices.metrics else ""
        query = Query(choices=choices, metric=metric, against=against, scale=given["scale"] or "")
        blocks = curve(AutomaticScores(Findings(comparison), query, True, progress)).blocks
    tell(block.text for block in blocks if isinstance(block, Paragraph))
    listing = next(block for block in blocks if isinstance(block, Listing))
    if output is None:
        for row in (listing.table.columns, *map(listing.text, listing.table.rows)):
            click.echo("\t".join(map(printable, row)))
    elif output.suffix.lower() != ".svg":
        tell(write_table(listing.table, output, verbatim=given["verbatim"]))
    elif isinstance(blocks[0], Lines):
        write_written(output, Written(draw(blocks[0], PAGE_WIDTH, printed=True).svg(font="sans-serif")))
    else:
        raise InputError("No system can be plotted, so nothing was written.")
