from pathlib import Path
from typing import Any

import click

from evalstudio.cli import model_options, options
from evalstudio.cli.overwriting import checks_outputs


@click.command("surprisal")
@click.argument("paths", metavar="FILE...|PROJECT", type=options.PATH, nargs=-1, required=True)
@model_options.model_options
@click.option("-o", "--output", type=options.PATH, metavar="WORDS.csv", required=True, help="The table.")
@click.option("--dataset", metavar="NAME", help="In a project, the dataset whose texts are read.")
@model_options.window_options
@model_options.reading_conventions
@model_options.boundary_option
@options.table_options
@options.verbatim_option
@checks_outputs("output")
def command(paths: tuple[Path, ...], dataset: str | None, output: Path, verbatim: bool, **given: Any) -> None:
    """Write each word's surprisal, for texts of any length.

    A file has a text on each line, or is a table with a column `word` or `text`.
    """
    from evalstudio.cli.output import printable, progress_bar, tell
    from evalstudio.formats.files.table_writer import write_rows
    from evalstudio.project.running.word_tables import WordTable, dataset_texts, file_texts
    from evalstudio.store.store import Store

    if project := model_options.project_among(paths):
        options.refuse_for_project(given, "whole", "encoding", "columns", "header", "sheet")
        if not dataset:
            raise click.UsageError("With a project, choose a --dataset.")
        with Store(project, upgrade=False) as store:
            texts = dataset_texts(store, dataset)
    elif dataset:
        raise click.UsageError("--dataset is for a project.")
    else:
        texts = file_texts(paths, options.read_options(given), whole=given["whole"])
    tell(texts.notes)
    with progress_bar() as progress:
        table = WordTable(
            texts,
            model_options.models(given),
            preset=given["preset"],
            settings=model_options.convention_settings(given),
            window=given["window"] or 0,
            stride=given["stride"] or 0,
            progress=progress,
        )
        notes = write_rows(table.columns, table.rows(), output, verbatim=verbatim)
    tell(notes)
    for name, signature in table.signatures.items():
        click.echo(printable(f"{name}: {signature}"))
