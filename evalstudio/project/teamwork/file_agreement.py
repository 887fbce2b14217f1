"""Agreement in a table of ratings, without a project."""

from collections.abc import Sequence

from evalstudio.annotations.team.agreement import Agreement
from evalstudio.core.bulk import in_bulk
from evalstudio.core.errors import InputError
from evalstudio.formats.files.source import Source
from evalstudio.formats.human.ratings import parse_scale, read_ratings
from evalstudio.metrics.resampling import USUAL, Resampling
from evalstudio.project.scores.selection import Names, names
from evalstudio.project.teamwork.coefficients import rating_agreement


@in_bulk()
def compare_raters(
    source: Source,
    scale: str = "",
    raters: Names = None,
    metrics: Names = None,
    resampling: Resampling = USUAL,
) -> tuple[Agreement, Sequence[str]]:
    """The agreement, and every name that could be given as a rater."""
    declared = parse_scale(scale) if scale else None
    table = read_ratings(source, names(raters), declared)
    try:
        results = rating_agreement(
            table, source.stem, declared, metrics=names(metrics), resampling=resampling
        )
    except InputError as error:
        raise source.error(error.cause, remedy=error.remedy) from error
    return Agreement(results, table.raters, (), "cohen_kappa"), table.candidates
