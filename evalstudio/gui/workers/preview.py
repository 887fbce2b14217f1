"""The import dialog's work, in another process: read the files, describe what would happen, then do it.

The plan stays in that process, so only a few rows cross to the window. No Qt here.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.spans import SPANS
from evalstudio.core.datasets import Settings
from evalstudio.core.errors import EvalStudioError, InputError, Question
from evalstudio.core.items import Item
from evalstudio.core.results import counted
from evalstudio.core.tables import Table
from evalstudio.formats.files.columns import METADATA, ColumnUses
from evalstudio.formats.files.source import Source
from evalstudio.formats.format import Evidence
from evalstudio.formats.human.rating_scales import POINTS
from evalstudio.formats.outside.table import SCORE_KEYS
from evalstudio.formats.outside.tools import score_format
from evalstudio.gui.workers.process import Context
from evalstudio.project.imports.file_report import FileReport
from evalstudio.project.imports.folders import expand_folders, files_in, mean_evidence
from evalstudio.project.imports.importing import ImportPlan, apply_import, plan_import, separate_scores
from evalstudio.project.imports.logs import OtherQuestions
from evalstudio.project.imports.recognising import recognise
from evalstudio.project.imports.replies import addressing_replies
from evalstudio.project.imports.score_tables import with_score_tables
from evalstudio.store.store import Store
from evalstudio.tasks import get_task, task_names
from evalstudio.tasks.task import Task

_ROWS = 40
_LAYERS = 4
_CELL = 300
_NOT_TEXT = (".docx", ".pdf", ".xlsx", ".xlsm", ".parquet")


@dataclass(frozen=True, slots=True)
class ImportTarget:
    dataset: str
    task: str
    new: bool
    settings: Settings = field(default_factory=dict)
    """Those that the user chose; in a preview, all that the dataset will have."""


@dataclass(frozen=True, slots=True)
class FilePreview:
    """How one file is read. The format and columns are known even when reading it fails."""

    source: Source
    format: str = ""
    fields: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For a format that is no table, each field that the user can choose, with the values on offer."""
    layout: ColumnUses | None = None
    """For a table or a column file, its first rows and what each column is read as."""
    keys: Sequence[str] = ()
    """What its columns can be read as."""
    report: FileReport | None = None
    encoded: bool = True
    """False where the file is read without an encoding, as a Word file is."""


@dataclass(frozen=True, slots=True)
class Preview:
    target: ImportTarget
    files: Sequence[FilePreview]
    """In the order given. A folder that is not one corpus is replaced by its files."""
    table: Table
    notes: Sequence[str] = ()
    problem: str = ""
    added: int = 0
    question: Question | None = None
    """The problem, if a choice of the user's will settle it."""
    added_elsewhere: int = 0
    """Items that logs of other benchmarks add to datasets of their own."""
    new_layers: Collection[str] = ()
    options: Collection[str] | None = None
    """The task's options that bear on what the files bring. None where that is not known."""

    @property
    def outcome(self) -> str:
        """What the import adds, in words."""
        reports = [file.report for file in self.files if file.report]
        filled = [(layer.name, count) for r in reports if not r.metrics for layer, count in r.layers]
        new = {name for name, _ in filled if name in self.new_layers}
        old = {name for name, count in filled if count} - new
        metrics = {name for report in reports for name in report.metrics}
        added = self.added + self.added_elsewhere
        parts = [
            _named(new, "layer", "new layer"),
            f"answers in {_named(old, 'layer', 'existing layer')}" * bool(old),
            _named(metrics, "metric", "metric"),
        ]
        if added or not any(parts):
            parts.insert(0, counted(added, f"new {reports[0].noun}"))
        *first, last = filter(None, parts)
        return f"{', '.join(first)} and {last}" if first else last


def _named(names: Collection[str], noun: str, noun_of_several: str) -> str:
    """One by its name, and several by their number."""
    if len(names) == 1:
        return f"the {noun} {min(names)[:30]}"
    return counted(len(names), noun_of_several) if names else ""


def make_preview(
    context: Context, path: Path, given: Sequence[Source], target: ImportTarget, guess: bool
) -> Preview:
    """With `guess`, `target` gives way to a new dataset if the files are plainly of another task."""
    context.state.pop("plan", None)
    sources = [source.with_options(settings=target.settings) for source in given]
    notes: list[str] = []
    with Store(path) as store:
        taken = {dataset.name for dataset in store.datasets.all()}
        new_name = free_name(default_name(given), taken)
        scores: list[Source] = []
        with suppress(EvalStudioError):
            sources, scores = separate_scores(with_score_tables(store, target.dataset, sources))
        if guess and sources:
            target = _guess_target(target, sources, new_name)
        task = get_task(target.task)
        try:
            # Expanded here, so that the files can be listed even if one of them cannot be read.
            with addressing_replies(task, sources, len(sources) > 1):
                sources = expand_folders(task, sources, notes)
            if target.new and target.dataset == new_name:
                benchmarks = sorted(task.by_benchmark(sources)[0], key=taken.__contains__)
                target = replace(target, dataset=free_name(benchmarks[0], taken)) if benchmarks else target
            plan = plan_import(
                store,
                [*sources, *scores],
                dataset=target.dataset,
                task=target.task,
                progress=context.progress,
            )
        except EvalStudioError as error:
            if guess and isinstance(error, OtherQuestions) and not target.new:
                separate = make_preview(
                    context, path, given, ImportTarget(new_name, target.task, True), False
                )
                note = f"These are not the questions of {target.dataset}, so they make a new dataset."
                return replace(separate, notes=[note, *separate.notes])
            files = [_file_preview(task, source) for source in (*sources, *scores)]
            question = error if isinstance(error, Question) else None
            file = error.file if isinstance(error, InputError) else ""
            problem = str(error).replace(file, Path(file).name, 1)
            return Preview(
                target, files, _first_lines([*sources, *scores], file), problem=problem, question=question
            )
        new_layers = {
            layer
            for each in (plan, *plan.further)
            for layer in each.answers
            if not (each.dataset.id and store.layers.find(each.dataset.name, layer))
        }
    if guess and plan.old_items and plan.answers and not _answers_old_items(plan):
        # Joining unrelated answers to a dataset would change its scores, so the user must ask for that.
        separate = make_preview(context, path, given, ImportTarget(new_name, target.task, True), False)
        note = f"None of these texts is in {target.dataset}, so they make a new dataset."
        return replace(separate, notes=[note, *separate.notes])
    context.state["plan"] = plan
    return Preview(
        replace(target, settings=plan.dataset.settings),
        [
            replace(_file_preview(task, source, plan.corpus.items), report=report)
            for source, report in zip([*sources, *scores], plan.files, strict=True)
        ],
        _table(plan) if sources else _score_table(plan),
        [*notes, *plan.notes],
        added=len(plan.corpus.items) - plan.old_items,
        added_elsewhere=sum(len(other.corpus.items) - other.old_items for other in plan.further),
        new_layers=new_layers,
        options=_options_in_play(task, plan) if sources else (),
    )


def _options_in_play(task: Task, plan: ImportPlan) -> list[str]:
    answers = [answer for layer in plan.answers.values() for answer in layer.values()]
    return [
        option.name
        for option in task.usual_options
        if answers and (option.bears_on is None or any(map(option.bears_on, answers)))
    ]


def apply_preview(context: Context, path: Path) -> None:
    if "plan" not in context.state:
        raise EvalStudioError("The preview was lost. Change any choice to read the files again.")
    with Store(path) as store:
        apply_import(store, context.state["plan"], context.progress)


def _guess_target(target: ImportTarget, sources: Sequence[Source], new_name: str) -> ImportTarget:
    fits = {name: mean_evidence(get_task(name), sources) for name in task_names()}
    task = max(fits, key=fits.__getitem__)
    suits = fits[target.task] >= (fits[task] if target.new else min(fits[task], Evidence.FITTING))
    if suits or fits[task] <= Evidence.PARTIAL:
        # Almost any table fits several tasks, so what is on screen stays if it can read the files at all.
        return target if not target.new or fits[target.task] else replace(target, task=task)
    return ImportTarget(target.dataset if target.new else new_name, task, True)


def default_name(sources: Sequence[Source]) -> str:
    """For a new dataset: after its one file, or the folder of several."""
    if not sources:
        return "Texts"
    return (len(sources) > 1 and sources[0].path.parent.name) or sources[0].stem


def free_name(name: str, taken: set[str]) -> str:
    names = (name if number == 1 else f"{name} {number}" for number in range(1, len(taken) + 2))
    return next(candidate for candidate in names if candidate not in taken)


def _answers_old_items(plan: ImportPlan) -> bool:
    return any(place < plan.old_items for answers in plan.answers.values() for place in answers)


def _file_preview(task: Task, source: Source, items: Sequence[Item] = ()) -> FilePreview:
    preview, layout = FilePreview(source.with_options(settings={})), source.columns
    try:
        encoded = any(not (file.is_pasted or file.suffix in _NOT_TEXT) for file in source.files())
        preview = replace(preview, encoded=encoded)
        if scores := score_format(source):
            return replace(preview, format=scores.name, layout=layout and _clipped(layout), keys=SCORE_KEYS)
        source = next(iter(files_in(task, source)), source)
        format = recognise(task, source)
    except EvalStudioError:
        return preview
    if layout:
        kept = {name for item in items[-_ROWS:] for name in item.meta}
        metadata = {index: METADATA for index, header in enumerate(layout.headers) if header in kept}
        layout = replace(_clipped(layout), uses=metadata | layout.uses)
        return replace(preview, format=format.name, layout=layout, keys=format.columns)
    choices = format.column_choices
    fields = {key: dict(choices(source, key)) for key in format.columns} if choices else {}
    return replace(preview, format=format.name, fields=fields if any(fields.values()) else {})


def _clipped(layout: ColumnUses) -> ColumnUses:
    return replace(layout, rows=[[str(cell[:_CELL]) for cell in cells] for cells in layout.rows])


def _score_table(plan: ImportPlan) -> Table:
    """Outside scores beside the answers that they go to."""
    task, items = get_task(plan.dataset.task), plan.corpus.items
    metrics = list(dict.fromkeys(name for report in plan.files for name in report.metrics))
    places = sorted({place for answers in plan.answers.values() for place in answers})[:_ROWS]
    rows = [
        (item.key, system, *map(values.get, metrics), task.show(item, answer)[:_CELL], item.text[:_CELL])
        for place, item in ((place, items[place]) for place in places)
        for system, answers in plan.answers.items()
        if (answer := answers.get(place))
        for values in [{score.metric: score.value for score in answer.outside_scores}]
    ]
    return Table(("id", "system", *metrics, "answer", "text"), rows[: _ROWS * _LAYERS])


def _first_lines(sources: Sequence[Source], file: str) -> Table:
    """The start of a file that could not be read, unless its columns are shown."""
    for source in sources:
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
    # A file of judgments names systems without giving their texts.
    layers = [layer for layer, answers in plan.answers.items() if answers][:_LAYERS]
    items = [corpus.items[place] for place in places]
    kinds = list(
        dict.fromkeys(part.kind for item in items for part in item.parts if part.kind != "token columns")
    )[:2]
    fields = list(dict.fromkeys(name for item in items for name in item.meta))[:4]
    by_layer = {layer: [plan.answers[layer].get(place, NO_ANSWER) for place in places] for layer in layers}
    # A task that marks spans shows only those.
    extras = {"relations": _relations, "fields": _field_values} if SPANS in task.kinds else {}
    columns: list[tuple[str, list[str]]] = []
    for layer, answers in by_layer.items():
        pairs = list(zip(items, answers, strict=True))
        columns.append(
            (
                layer,
                [
                    "" if answer is NO_ANSWER else task.show(item, answer) or _ratings(answer)
                    for item, answer in pairs
                ],
            )
        )
        for noun, in_words in extras.items():
            if any(words := [in_words(item, answer) for item, answer in pairs]):
                columns.append((f"{layer}: {noun}", words))
    rows = []
    for number, item in enumerate(items):
        cells = [
            item.key,
            item.text,
            *(" | ".join(part.text for part in item.parts_of(kind)) for kind in kinds),
            *(words[number] for _, words in columns),
            *(item.meta.get(name, "") for name in fields),
        ]
        rows.append([cell[:_CELL] for cell in cells])
    return Table(("id", "text", *kinds, *(title for title, _ in columns), *fields), rows)


def _ratings(answer: Answer) -> str:
    return "; ".join(
        f"{judgment.first}: {score}"
        for judgment in answer.judgments
        for score in (judgment.answers_to(POINTS) if judgment.value is None else [f"{judgment.value:g}"])
    )


def _relations(item: Item, answer: Answer) -> str:
    words = {span.id: span.text(item.text) for span in answer.spans if answer.relations}
    return "; ".join(f"{words[r.source]} [{r.label}] {words[r.target]}" for r in answer.relations[:_ROWS])


def _field_values(item: Item, answer: Answer) -> str:
    """The item's values, and then the spans'."""
    own = (f"{value.field}: {value.value}" for value in answer.field_values if value.subject is None)
    of_spans = (
        f"{field} of {span.text(item.text)}: {value}"
        for span in answer.spans[:_ROWS]
        for field, value in span.attributes
    )
    return "; ".join([*own, *of_spans])
