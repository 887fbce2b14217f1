from pathlib import Path
from typing import Any

import click

from evalstudio.cli.options import PATH, read_options, table_options


@click.command("vocabulary")
@click.argument("project", type=PATH)
@click.argument("file", type=PATH, required=False)
@click.option("--name", default="", metavar="NAME", help="The vocabulary, if not named after the file.")
@click.option("--remove", metavar="NAME", help="Remove this vocabulary. Links to it stay.")
@table_options
def command(project: Path, file: Path | None, name: str, remove: str | None, **given: Any) -> None:
    """Import a table of entries to link to.

    Its columns are id, name, aliases and description. It replaces a vocabulary of the same name.
    With no file, lists the project's vocabularies.
    """
    from evalstudio.cli.output import progress_bar, tell
    from evalstudio.formats.files.source import Source
    from evalstudio.project.imports.vocabularies import import_vocabulary
    from evalstudio.store.store import Store

    if file and remove:
        raise click.UsageError("Give either a file or --remove.")
    with Store(project, upgrade=bool(file or remove)) as store:
        if file:
            with progress_bar() as progress:
                notes = import_vocabulary(store, Source(file, read_options(given)), name, progress)
            tell(notes)
        elif remove:
            store.vocabularies.remove(remove)
        else:
            tell([f"{one.name}: {one.size:,} from {one.file}" for one in store.vocabularies.all()])
