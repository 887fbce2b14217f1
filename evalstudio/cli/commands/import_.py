from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from evalstudio.cli.options import (
    PATH,
    FileChoice,
    TaskCommand,
    outside_score_options,
    read_options,
    reading_options,
    scale_option,
)


@click.command("import", cls=TaskCommand)
@click.argument("project", type=PATH)
@click.argument("files", metavar="FILE...", type=PATH, nargs=-1, required=True)
@click.option("--task", default="", metavar="TASK", help="The task of a new dataset, such as ner.")
@click.option("--dataset", required=True, metavar="NAME", help="The dataset to add to or to make.")
@click.option("--layer", default="", metavar="NAME", help="The layer, if not named after the file.")
@click.option(
    "--role",
    type=FileChoice(["gold", "annotator", "system", "metric"]),
    multiple=True,
    help="Whose answers they are, or metric for outside scores of systems' answers.",
)
@outside_score_options
@click.option("--scheme", type=PATH, metavar="FILE", help="A file of labels, relations and fields to add.")
@click.option(
    "--split",
    type=FileChoice(["paragraphs", "sentences"]),
    multiple=True,
    help="Make an item of each, which remembers its document.",
)
@click.option("--split-language", metavar="CODE", multiple=True, help="Whose rules find sentences, as de.")
@click.option("--dry-run", is_flag=True, help="Only say what would be imported.")
@reading_options
@scale_option
def command(
    project: Path,
    files: tuple[Path, ...],
    task: str,
    dataset: str,
    layer: str,
    scheme: Path | None,
    dry_run: bool,
    **given: Any,
) -> None:
    """Import texts, answers or outside scores, all or nothing.

    Makes the project if it is missing.
    """
    from contextlib import ExitStack

    from evalstudio.cli.output import progress_bar, tell
    from evalstudio.core.bulk import in_bulk
    from evalstudio.formats.files.source import Source
    from evalstudio.project.imports.importing import apply_import, plan_import
    from evalstudio.store.store import Store

    options = replace(read_options(given), layer=layer)
    sources = [Source(file, options) for file in files]
    with ExitStack() as stack:
        stack.enter_context(in_bulk())
        progress = stack.enter_context(progress_bar())
        store = stack.enter_context(Store(project, upgrade=not dry_run)) if project.exists() else None
        plan = plan_import(store, sources, task=task, dataset=dataset, scheme=scheme, progress=progress)
        notes = []
        if not dry_run:
            if store and store.file.backups.is_due():
                store.file.backups.make("before importing")
            store = store or stack.enter_context(Store.building(project, compact=False))
            notes = apply_import(store, plan, progress)
    tell([*map(str, plan.files), *plan.notes, *notes])
