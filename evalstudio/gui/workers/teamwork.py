"""What the team's jobs do."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalstudio.annotations.team.agreement import Agreement
from evalstudio.annotations.team.merges import MergeReport
from evalstudio.core.errors import InputError
from evalstudio.core.progress import Progress
from evalstudio.formats.files.columns import ColumnUses
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.gui.workers.process import Context
from evalstudio.metrics.resampling import Resampling
from evalstudio.project.teamwork import adjudicating, team
from evalstudio.project.teamwork.agreement import compare_annotators
from evalstudio.project.teamwork.file_agreement import compare_raters
from evalstudio.store.store import Store


def hand_out(
    store: Store, people: list[str], folder: Path, progress: Progress, **how: Any
) -> list[team.Handout]:
    return team.hand_out_shares(store, people, folder, progress=progress, **how)


def merge(store: Store, files: Sequence[Path], preview: bool, progress: Progress) -> MergeReport:
    return team.merge(store, files, preview=preview, progress=progress)


def agree(context: Context, path: Path, dataset: str, resampling: Resampling) -> Agreement:
    with Store(path) as store:
        return compare_annotators(store, dataset, resampling=resampling, progress=context.progress)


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


def accept(context: Context, path: Path, dataset: str, by_majority: bool) -> adjudicating.Acceptance:
    with Store(path) as store:
        return adjudicating.accept_agreed(store, dataset, by_majority=by_majority, progress=context.progress)
