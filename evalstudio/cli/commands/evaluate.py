from pathlib import Path
from typing import Any

import click

from evalstudio.cli import options
from evalstudio.cli.overwriting import checks_outputs
from evalstudio.core.bulk import in_bulk


@click.command("evaluate", cls=options.TaskCommand)
@click.argument("task")
@click.option(
    "--gold", "golds", type=options.PATH, multiple=True, metavar="FILE", help="Gold or a reference."
)
@click.option(
    "--system", "outputs", type=options.PATH, multiple=True, metavar="FILE", help="A system's answers."
)
@click.option(
    "--scores", type=options.PATH, multiple=True, metavar="FILE", help="Outside scores of those systems."
)
@options.outside_score_options
@click.option("-o", "--output", type=options.PATH, metavar="ITEMS.csv", help="Also write each item's scores.")
@options.verbatim_option
@options.scoring_options
@options.reading_options
@options.sandbox_options
@options.json_option
@checks_outputs("output")
@in_bulk()
def command(
    task: str,
    golds: tuple[Path, ...],
    outputs: tuple[Path, ...],
    scores: tuple[Path, ...],
    output: Path | None,
    verbatim: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Score files without a project.

    For generated code, this runs the samples that have no results, in a sandbox.
    """
    from evalstudio.cli.output import print_results, progress_bar
    from evalstudio.formats.files.options import ReadOptions
    from evalstudio.formats.files.source import Source
    from evalstudio.project.scores.evaluating import evaluate_files

    of_scores = ReadOptions.of(**{name: given.pop(name) for name in ("better", "metric_name", "segments")})
    with progress_bar() as progress:
        results = evaluate_files(
            task,
            golds,
            outputs,
            options.choices(given),
            options.read_options(given),
            scores=[Source(path, of_scores) for path in scores],
            limits=options.limits(given),
            items=output,
            verbatim=verbatim,
            progress=progress,
        )
    print_results(results, as_json)
