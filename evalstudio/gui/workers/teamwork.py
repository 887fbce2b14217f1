"""Measuring agreement in a table of ratings, in another process."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from evalstudio.annotations.team.agreement import Agreement
from evalstudio.core.errors import InputError
from evalstudio.formats.files.columns import ColumnUses
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.gui.workers.process import Context
from evalstudio.project.teamwork.file_agreement import compare_raters


@dataclass(frozen=True, slots=True)
class RatingsPreview:
    columns: ColumnUses | None
    agreement: Agreement | None = None
    candidates: Sequence[str] = ()
    """Every name that could be chosen as a rater."""
    problem: InputError | None = None


def agree_file(
    context: Context, path: Path, scale: str, raters: list[str], options: ReadOptions
) -> RatingsPreview:
    source = Source(path, options)
    try:
        agreement, candidates = compare_raters(source, scale, raters)
    except InputError as error:
        return RatingsPreview(source.columns, problem=error)
    return RatingsPreview(source.columns, agreement, candidates)
