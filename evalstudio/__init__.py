"""Annotate, judge and score language data offline."""

from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evalstudio.core.errors import EvalStudioError, InputError, ProjectError, SaveError
    from evalstudio.metrics.goodness import register_goodness
    from evalstudio.metrics.resampling import Resampling
    from evalstudio.project.functions import agree, evaluate
    from evalstudio.project.project import Project
    from evalstudio.project.running.perplexity import perplexity
    from evalstudio.project.running.word_tables import surprisal
    from evalstudio.runners.runner import Model
    from evalstudio.runners.server import Server

__version__ = "0.1.0"

__all__ = [
    "EvalStudioError",
    "InputError",
    "Model",
    "Project",
    "ProjectError",
    "Resampling",
    "SaveError",
    "Server",
    "agree",
    "create",
    "evaluate",
    "open",
    "perplexity",
    "register_goodness",
    "surprisal",
]

# Imported on first use, so that the command line starts at once.
_MODULES = {
    **dict.fromkeys(("EvalStudioError", "InputError", "ProjectError", "SaveError"), "core.errors"),
    **dict.fromkeys(("agree", "evaluate"), "project.functions"),
    "Project": "project.project",
    "Model": "runners.runner",
    "Server": "runners.server",
    "perplexity": "project.running.perplexity",
    "surprisal": "project.running.word_tables",
    "Resampling": "metrics.resampling",
    "register_goodness": "metrics.goodness",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]


def open(path: str | PathLike[str]) -> "Project":
    """Open an existing project."""
    from evalstudio.project.project import Project

    return Project(path)


def create(path: str | PathLike[str]) -> "Project":
    """Make a new, empty project."""
    from evalstudio.project.project import Project

    return Project.create(path)
