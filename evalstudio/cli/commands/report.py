from pathlib import Path
from typing import Any

import click

from evalstudio.cli import options
from evalstudio.cli.overwriting import overwrite_option


@click.command("report", cls=options.TaskCommand)
@click.argument("project", type=options.PATH)
@click.option(
    "-o", "--output", type=options.PATH, required=True, metavar="FILE.html", help="The file to write."
)
@click.option("--dataset", metavar="NAME", help="Report on this dataset only.")
@click.option("--examples", is_flag=True, help="Quote the texts on which the first two systems differ most.")
@overwrite_option
@options.layer_options
@options.scoring_options
def command(project: Path, output: Path, dataset: str | None, **given: Any) -> None:
    """Write one HTML page with scores, plots and how they were made."""
    from evalstudio.cli.output import progress_bar, tell
    from evalstudio.project.exports.reporting import report
    from evalstudio.store.store import Store

    what = {name: given[name] for name in ("examples", "overwrite")}
    choices = options.choices(given).keywords()
    with Store(project, upgrade=False) as store, progress_bar() as progress:
        notes = report(store, output, dataset, progress=progress, **what, **choices)
    tell([*notes, f"Wrote {output}."])
