from pathlib import Path
from typing import Any

import click

from evalstudio.cli import options


@click.command("run")
@click.argument("project", type=options.PATH)
@click.option("--dataset", required=True, metavar="NAME", help="A dataset of generated code.")
@click.option("--layer", "layers", multiple=True, metavar="NAME", help="Run only these layers.")
@click.option("--again", is_flag=True, help="Also run the programs that have results.")
@options.sandbox_options
@options.json_option
def command(
    project: Path, dataset: str, layers: tuple[str, ...], again: bool, as_json: bool, **given: Any
) -> None:
    """Run generated programs against their tests."""
    from evalstudio.cli.output import print_results, progress_bar, tell
    from evalstudio.core.datasets import Role
    from evalstudio.core.results import counted
    from evalstudio.project.running.programs import run_tests
    from evalstudio.project.scores.scoring import score
    from evalstudio.store.store import Store

    with Store(project) as store, progress_bar() as progress:
        ran = run_tests(store, dataset, layers, limits=options.limits(given), again=again, progress=progress)
        known = store.layers.all(dataset)
        systems = [layer.name for layer in known if layer.role is Role.SYSTEM]
        results = score(store, dataset, systems=layers or systems or [layer.name for layer in known])
    tell([f"Ran {counted(ran, 'program')}."])
    print_results(results, as_json)
