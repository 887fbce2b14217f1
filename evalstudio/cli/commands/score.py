from pathlib import Path
from typing import Any

import click

from evalstudio.cli import options


@click.command("score", cls=options.TaskCommand)
@click.argument("project", type=options.PATH)
@click.option("--dataset", metavar="NAME", help="Score only this dataset.")
@options.layer_options
@options.scoring_options
@options.json_option
def command(project: Path, dataset: str | None, as_json: bool, **given: Any) -> None:
    """Score a project's systems against its gold."""
    from evalstudio.cli.output import print_results, progress_bar
    from evalstudio.project.scores.scoring import score
    from evalstudio.store.store import Store

    with Store(project, upgrade=False) as store, progress_bar() as progress:
        results = score(store, dataset, **options.choices(given).keywords(), progress=progress)
    print_results(results, as_json)
