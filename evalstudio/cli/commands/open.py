from pathlib import Path

import click

from evalstudio.cli.options import PATH
from evalstudio.core.errors import ProjectError


@click.command("open")
@click.argument("project", type=PATH, required=False)
def command(project: Path | None) -> None:
    """Open the window."""
    from evalstudio.cli.display import open_window

    if project and not project.is_file():
        raise ProjectError(f"There is no project at {project}. Check the name, or import into it.")
    open_window(project)
