from pathlib import Path
from typing import Any

import click

from evalstudio.cli import model_options, options
from evalstudio.cli.overwriting import checks_outputs


@click.command("perplexity")
@click.argument("paths", metavar="FILE...|PROJECT", type=options.PATH, nargs=-1, required=True)
@model_options.model_options
@click.option("--dataset", metavar="NAME", help="In a project, the dataset whose texts are measured.")
@model_options.window_options
@model_options.reading_conventions
@click.option("--encoding", default="", metavar="NAME", help="The text encoding, if it is not recognised.")
@click.option(
    "-o", "--output", type=options.PATH, metavar="TEXTS.csv", help="Also write each text's perplexity."
)
@options.json_option
@options.verbatim_option
@checks_outputs("output")
def command(
    paths: tuple[Path, ...], dataset: str | None, output: Path | None, as_json: bool, **given: Any
) -> None:
    """Measure a language model's perplexity on any texts."""
    from evalstudio.cli.output import print_results, progress_bar, tell
    from evalstudio.core.inspection import PERPLEXITY
    from evalstudio.core.results import Results
    from evalstudio.core.scores import ALL, Score
    from evalstudio.core.tables import Cell, Table
    from evalstudio.formats.files.table_writer import write_table
    from evalstudio.project.running.model_queue import ModelQueue
    from evalstudio.project.running.perplexity import perplexity, read_texts
    from evalstudio.runners.runner import Model
    from evalstudio.store.store import Store

    if project := model_options.project_among(paths):
        options.refuse_for_project(given, "whole", "encoding")
        if not dataset:
            raise click.UsageError("With a project, choose a --dataset.")
        with Store(project, upgrade=False) as store:
            texts = [item.text for item in store.items.all(dataset)]
    else:
        texts = read_texts(paths, whole=given["whole"], encoding=given["encoding"])
    rows = []
    cells: list[tuple[Cell, ...]] = []
    with progress_bar() as progress:

        def measure(model: Model) -> None:
            whole, by_text = perplexity(
                texts,
                model,
                preset=given["preset"],
                settings=model_options.convention_settings(given),
                window=given["window"] or 0,
                stride=given["stride"] or 0,
                progress=progress,
            )
            named = (dataset or paths[0].stem, model.short_name, PERPLEXITY.name, ALL, whole.value)
            reason = "" if whole.tokens else PERPLEXITY.undefined
            rows.append(Score(*named, n=whole.tokens, signature=whole.signature, reason=reason))
            cells.extend(
                (model.short_name, text, measured.tokens, measured.bits, measured.value)
                for text, measured in zip(texts, by_text, strict=True)
            )

        queue = ModelQueue(model_options.models(given))
        queue.each(measure)
    print_results(Results(rows=rows, metrics={PERPLEXITY.name: PERPLEXITY}), as_json)
    if output:
        table = Table(("system", "text", "tokens", "surprisal", "perplexity"), cells)
        tell(write_table(table, output, verbatim=given["verbatim"]))
    queue.raise_failures()
