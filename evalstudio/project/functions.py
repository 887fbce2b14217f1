"""The Python API's functions that need no project."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING

from evalstudio.core.datasets import Role, as_settings
from evalstudio.core.errors import InputError
from evalstudio.formats.files.options import METRIC, ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.metrics.resampling import USUAL, Resampling
from evalstudio.project.imports.arguments import Arguments, Data
from evalstudio.project.paths import as_path
from evalstudio.project.returning import results_frame
from evalstudio.project.scores.evaluating import evaluate_files
from evalstudio.project.scores.scoring import Choices
from evalstudio.project.scores.selection import Names
from evalstudio.project.scores.slices import Where
from evalstudio.project.teamwork.file_agreement import compare_raters
from evalstudio.tasks import get_task

if TYPE_CHECKING:
    from pandas import DataFrame


def evaluate(
    task: str,
    *,
    gold: Data = (),
    systems: Data = (),
    scores: Data = (),
    format: str = "",
    encoding: str = "",
    columns: Mapping[str, str] | None = None,
    offsets: str = "",
    header: bool | str | None = None,
    sheet: str = "",
    naming: str = "",
    better: str | Sequence[str] = (),
    segments: str = "",
    metrics: Names = (),
    by: Names = (),
    where: Where | None = None,
    baseline: str | None = None,
    test: str = "bootstrap",
    settings: Mapping[str, object] | None = None,
    resampling: Resampling | None = None,
) -> "DataFrame":
    """Score systems against gold, without a project.

    Each may be a path, a DataFrame, a list or Series with an answer for each item, or a list of paths and
    DataFrames. A dict gives systems, or references, by name. `scores` are outside scores of those
    systems, such as `{"COMET": table}`. The keywords from `format` to `segments` are as in
    `Project.import_files`, and the rest as in `Project.score`.
    """
    choices = Choices(None, None, by, where, metrics, baseline, test, as_settings(settings), resampling)
    reading = {"format": format, "encoding": encoding, "offsets": offsets, "header": header, "sheet": sheet}
    options = ReadOptions.of(columns, choices.settings, naming=naming, **reading)
    arguments = Arguments(get_task(task))
    # The systems go first, since their length tells a list of references from a list of segments.
    outputs = arguments.sources(systems, "systems", replace(options, role=Role.SYSTEM))
    golds = arguments.sources(gold, "gold", replace(options, role=Role.GOLD))
    outside = arguments.sources(
        scores, "scores", ReadOptions.of(role=METRIC, better=better, segments=segments)
    )
    with arguments.naming_rows():
        results = evaluate_files(task, golds, outputs, choices, options, scores=outside)
    return results_frame(replace(results, notes=list(map(arguments.reworded, results.notes))))


def agree(
    path: Data,
    *,
    scale: str = "",
    raters: Names = None,
    missing: str = "",
    metrics: Names = None,
    resampling: Resampling = USUAL,
    encoding: str = "",
    columns: Mapping[str, str] | None = None,
    header: bool | str | None = None,
    sheet: str = "",
) -> "DataFrame":
    """Agreement in a table with a row for each item and a column for each rater, or a row for each rating.

    `path` may also be a DataFrame, a dict of each rater's list, or a list of each item's ratings. `scale` is
    as in `1-6` or `bad,fair,good`. `missing` lists labels that mean no rating, as None and NaN do.
    """
    options = ReadOptions.of(columns, {"missing": missing}, encoding=encoding, header=header, sheet=sheet)
    arguments = Arguments()
    if isinstance(path, str | PathLike):
        source = Source(as_path(path), options)
    else:
        source = arguments.in_memory(
            _as_table(path) if isinstance(path, Mapping) else path, "ratings", options
        )
    with arguments.naming_rows():
        results = compare_raters(source, scale, raters, metrics, resampling)[0].results
    return results_frame(replace(results, notes=list(map(arguments.reworded, results.notes))))


def _as_table(raters: Mapping[object, object]) -> "DataFrame":
    """Series, and dicts by item, are lined up by their labels."""
    from pandas import DataFrame

    try:
        return DataFrame(dict(raters), dtype=object)
    except ValueError as error:
        remedy = "Give each rater a list of the same length, with None for a missing rating."
        raise InputError(f"The raters' lists make no table ({error})", "ratings", remedy=remedy) from None
