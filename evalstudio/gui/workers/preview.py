"""The import dialog's work, in another process: read the files, describe what would happen, then do it.

The plan stays in that process, so only a few rows cross to the window. No Qt here.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.core.datasets import Settings
from evalstudio.core.errors import EvalStudioError, InputError, Question
from evalstudio.core.items import Item
from evalstudio.core.tables import Table
from evalstudio.formats.files.columns import METADATA, ColumnUses
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence
from evalstudio.gui.workers.process import Context
from evalstudio.project.imports.batches import fit
from evalstudio.project.imports.folders import files_in, unfolded
from evalstudio.project.imports.importing import ImportPlan, apply_import, plan_import
from evalstudio.project.imports.incoming import FileReport, Incoming
from evalstudio.project.imports.recognising import recognise
from evalstudio.project.imports.replies import asking_about
from evalstudio.project.project import Project
from evalstudio.tasks import get_task, task_names
from evalstudio.tasks.task import Task

_ROWS = 40
_LAYERS = 4
_CELL = 300


@dataclass(frozen=True, slots=True)
class Input:
    """A file, a folder or pasted text, with the user's choices for it."""

    path: Path
    pasted: str | None = None
    layer: str = ""
    options: ReadOptions = field(default_factory=ReadOptions)
    folder: str = ""

    def source(self) -> Source:
        return Source(self.path, self.options, pasted=self.pasted)


@dataclass(frozen=True, slots=True)
class Target:
    dataset: str
    task: str
    new: bool
    settings: Settings = field(default_factory=dict)
    """Those that the user chose; in a preview, all that the dataset will have."""


@dataclass(frozen=True, slots=True)
class Reading:
    """How one input is read. The format and columns are known even when reading it fails."""

    given: Input
    format: str = ""
    columns: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For a format that is no table, each field that the user can choose, with the values on offer."""
    layout: ColumnUses | None = None
    """For a table or a column file, its first rows and what each column is read as."""
    keys: Sequence[str] = ()
    """What its columns can be read as."""
    report: FileReport | None = None


@dataclass(frozen=True, slots=True)
class Preview:
    target: Target
    readings: Sequence[Reading]
    """One for each input, in the order given, or for each file of a folder that is not one corpus."""
    table: Table
    notes: Sequence[str] = ()
    problem: str = ""
    added: int = 0
    question: Question | None = None
    """The problem, if a choice of the user's will settle it."""


def look(context: Context, path: Path, inputs: Sequence[Input], target: Target, guess: bool) -> Preview:
    """With `guess`, `target` gives way to a new dataset if the files are plainly of another task."""
    context.state.pop("plan", None)
    given = [
        Incoming(each.source(), each.layer, replace(each.options, settings=target.settings), each.folder)
        for each in inputs
    ]
    notes: list[str] = []
    with Project(path) as project:
        taken = {dataset.name for dataset in project.datasets()}
        apart = free_name(usual_name(inputs), taken)
        if guess:
            target = _guess(target, [each.source() for each in given], apart)
        task = get_task(target.task)
        try:
            # Each file's one `Source` keeps what its reader made of the columns.
            with asking_about(task, given, len(given) > 1):
                given = [replace(each, file=each.source()) for each in unfolded(task, given, notes)]
            plan = plan_import(
                project.store, given, dataset=target.dataset, task=target.task, progress=context.progress
            )
        except EvalStudioError as error:
            readings = [_reading(task, each) for each in given]
            question = error if isinstance(error, Question) else None
            file = error.file if isinstance(error, InputError) else ""
            problem = without_flags(str(error).replace(file, Path(file).name, 1))
            return Preview(target, readings, _first_lines(given, file), problem=problem, question=question)
    if guess and plan.old_items and plan.answers and not _answers_old_items(plan):
        # Joining unrelated answers to a dataset would change its scores, so the user must ask for that.
        found = look(context, path, inputs, Target(apart, target.task, True), False)
        note = f"None of these texts is in {target.dataset}, so they make a new dataset."
        return replace(found, notes=[note, *found.notes])
    context.state["plan"] = plan
    return Preview(
        replace(target, settings=plan.dataset.settings),
        [
            replace(_reading(task, each, plan.corpus.items), report=report)
            for each, report in zip(given, plan.files, strict=True)
        ],
        _table(plan),
        [without_flags(note) for note in (*notes, *plan.notes)],
        added=len(plan.corpus.items) - plan.old_items,
    )


def carry_out(context: Context, path: Path) -> None:
    if "plan" not in context.state:
        raise EvalStudioError("The preview was lost. Change any choice to read the files again.")
    with Project(path) as project:
        apply_import(project.store, context.state["plan"], context.progress)


def _guess(target: Target, sources: Sequence[Source], apart: str) -> Target:
    fits = {name: fit(get_task(name), sources) for name in task_names()}
    task = max(fits, key=fits.__getitem__)
    suits = fits[target.task] >= (fits[task] if target.new else min(fits[task], Evidence.FITTING))
    if suits or fits[task] <= Evidence.PARTIAL:
        # Almost any table fits several tasks, so what is on screen stays if it can read the files at all.
        return target if not target.new or fits[target.task] else replace(target, task=task)
    return Target(target.dataset if target.new else apart, task, True)


def usual_name(inputs: Sequence[Input]) -> str:
    """For a new dataset: after its one file, or the folder of several."""
    first = inputs[0].path if inputs else Path("Texts")
    return first.parent.name if len(inputs) > 1 and first.parent.name else Source(first).stem


def free_name(name: str, taken: set[str]) -> str:
    names = (name if number == 1 else f"{name} {number}" for number in range(1, len(taken) + 2))
    return next(each for each in names if each not in taken)


def without_flags(message: str) -> str:
    """Messages name the command line's option in brackets; here the control is beside them."""
    message = re.sub(r" \(--[a-z][^()]*\)", "", message)
    return re.sub(r"--role (\w+)", lambda found: f"Role: {found[1].capitalize()}", message)


def _answers_old_items(plan: ImportPlan) -> bool:
    return any(place < plan.old_items for answers in plan.answers.values() for place in answers)


def _reading(task: Task, incoming: Incoming, items: Sequence[Item] = ()) -> Reading:
    source, options = incoming.source(), replace(incoming.options, settings={})
    pasted = source.text if source.is_pasted else None
    given, layout = Input(source.path, pasted, incoming.layer, options, incoming.folder), source.columns
    try:
        source = next(iter(files_in(task, source, options.format)), source)
        format = recognise(task, source, options.format, options.columns)
    except EvalStudioError:
        return Reading(given)
    if layout:
        kept = {name for item in items[-_ROWS:] for name in item.meta}
        metadata = {index: METADATA for index, header in enumerate(layout.headers) if header in kept}
        rows = [[str(cell[:_CELL]) for cell in cells] for cells in layout.rows]
        return Reading(
            given, format.name, {}, replace(layout, rows=rows, uses=metadata | layout.uses), format.columns
        )
    choices = format.column_choices
    offered = {key: dict(choices(source, key)) for key in format.columns} if choices else {}
    return Reading(given, format.name, offered if any(offered.values()) else {})


def _first_lines(given: Sequence[Incoming], file: str) -> Table:
    """The start of a file that could not be read, unless its columns are shown."""
    for source in (each.source() for each in given):
        if str(source.path) == file and not (source.columns or source.is_folder):
            with suppress(EvalStudioError):
                text = source.head or source.data[: _ROWS * _CELL].decode("utf-8", "replace")
                lines = [] if "\0" in text else text.splitlines()[:_ROWS]
                return Table((source.name,), [[line[:_CELL]] for line in lines])
    return Table((), ())


def _table(plan: ImportPlan) -> Table:
    task, corpus = get_task(plan.dataset.task), plan.corpus
    answered = {place for answers in plan.answers.values() for place in answers}
    places = sorted({*answered, *range(plan.old_items, len(corpus.items))})[:_ROWS]
    layers = list(plan.answers)[:_LAYERS]
    items = [corpus.items[place] for place in places]
    kinds = list(
        dict.fromkeys(part.kind for item in items for part in item.parts if part.kind != "token columns")
    )[:2]
    fields = list(dict.fromkeys(name for item in items for name in item.meta))[:4]
    rows = []
    for place, item in zip(places, items, strict=True):
        answers = [plan.answers[layer].get(place, NO_ANSWER) for layer in layers]
        cells = [
            item.key,
            item.text,
            *(" | ".join(part.text for part in item.parts_of(kind)) for kind in kinds),
            *("" if answer is NO_ANSWER else task.show(item, answer) for answer in answers),
            *(item.meta.get(name, "") for name in fields),
        ]
        rows.append([cell[:_CELL] for cell in cells])
    return Table(("id", "text", *kinds, *layers, *fields), rows)
