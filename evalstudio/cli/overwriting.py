"""The `--overwrite` flag, and the check of a command's outputs before its work begins."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from pathlib import Path
from typing import Any

import click

from evalstudio.core.errors import InputError

overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace even an input, an imported file or a read-only file."
)


def checks_outputs(*names: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """For a command whose parameters of these names are files to write. Its other paths are its inputs."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @overwrite_option
        @wraps(command)
        def checked(overwrite: bool, **given: Any) -> Any:
            if outputs := [given[name] for name in names if given[name]]:
                others = [value for name, value in given.items() if name not in names]
                values = [
                    part for value in others for part in (value if isinstance(value, tuple) else [value])
                ]
                _check(outputs, [value for value in values if isinstance(value, Path)], overwrite)
            return command(**given)

        return checked

    return decorate


def _check(outputs: list[Path], inputs: list[Path], overwrite: bool) -> None:
    from evalstudio.project.overwriting import check_output
    from evalstudio.project.paths import is_project
    from evalstudio.store.store import Store

    if len({output.resolve() for output in outputs}) < len(outputs):
        raise InputError("Two outputs would go to one file", outputs[0], remedy="Give each its own name.")
    project = next(filter(is_project, inputs), None)
    with Store(project, upgrade=False) if project else nullcontext() as store:
        for output in outputs:
            check_output(output, store, inputs, overwrite=overwrite)
            if not output.absolute().parent.is_dir():
                remedy = "Make the folder, or choose another."
                raise InputError("Its folder does not exist", output, remedy=remedy)
