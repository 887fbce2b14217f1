"""The Python API: the commands' verbs, with result rows as DataFrames."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from evalstudio.core.changes import Change
from evalstudio.core.datasets import Settings, as_settings
from evalstudio.core.progress import Progress, silent
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.project.annotation import (
    accepting,
    field_changes,
    label_changes,
    mentions,
    occurrences,
    scheme_transfer,
    schemes,
    sharing,
)
from evalstudio.project.concordance_methods import ConcordanceMethods
from evalstudio.project.judgment_methods import JudgmentMethods
from evalstudio.project.judgments import rules
from evalstudio.project.overwriting import check_copy
from evalstudio.project.paths import Location, as_path
from evalstudio.project.returning import logged, table_frame
from evalstudio.project.running import predicting, probing
from evalstudio.project.scoring_methods import ScoringMethods
from evalstudio.project.teamwork import adjudicating, choosing, handing_out, merging
from evalstudio.project.teamwork.rounds import list_rounds, withdraw_round
from evalstudio.project.teamwork.workloads import workloads
from evalstudio.store.answers import Answers
from evalstudio.store.backups import Backups
from evalstudio.store.copies import write_copy
from evalstudio.store.datasets import Datasets
from evalstudio.store.fields import Fields
from evalstudio.store.history import History
from evalstudio.store.items import Items
from evalstudio.store.labels import Labels
from evalstudio.store.layers import Layers
from evalstudio.store.store import Store
from evalstudio.store.vocabularies import Vocabularies

if TYPE_CHECKING:
    from pandas import DataFrame

    from evalstudio.project.imports.arguments import Data
    from evalstudio.project.running.word_tables import Models

P = ParamSpec("P")
R = TypeVar("R")


def _method(
    function: Callable[Concatenate[Any, P], R], part: str = ""
) -> Callable[Concatenate["Project", P], R]:
    """A function that takes the store first, or a method of a part of the store, as a project's method."""
    owner = attrgetter(f"store.{part}" if part else "store")

    @wraps(function)
    def method(self: "Project", /, *arguments: P.args, **keywords: P.kwargs) -> R:
        return function(owner(self), *arguments, **keywords)

    return method


def _edit(
    function: Callable[Concatenate[Any, P], None], part: str = ""
) -> Callable[Concatenate["Project", P], Change | None]:
    """As `_method`, but it returns what it changed: None if nothing, or if it is part of a larger step."""
    method = _method(function, part)

    @wraps(function)
    def edit(self: "Project", /, *arguments: P.args, **keywords: P.kwargs) -> Change | None:
        before = self.store.notices.latest
        method(self, *arguments, **keywords)
        return None if self.store.notices.latest is before else self.store.notices.latest

    vars(edit)["__signature__"] = inspect.signature(function).replace(return_annotation=Change | None)
    return edit


class Project(ScoringMethods, JudgmentMethods, ConcordanceMethods):
    """An open project. It waits up to `timeout` seconds whenever another program has the file."""

    def __init__(self, path: Location, *, timeout: float = 10.0) -> None:
        self.store = Store(as_path(path), timeout=timeout)
        self.path = self.store.path

    @classmethod
    def create(cls, path: Location) -> Self:
        """Make an empty project."""
        Store.create(as_path(path)).close()
        return cls(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    close = _method(Store.close)
    step = _method(Store.step)
    corpus = _method(Store.corpus)
    undo = _method(History.undo, "history")
    redo = _method(History.redo, "history")
    forget_history = _method(History.forget, "history")
    restore = _method(History.restore, "history")
    back_up = _method(Backups.make, "file.backups")
    backups = _method(Backups.all, "file.backups")
    datasets = _method(Datasets.all, "datasets")
    dataset = _method(Datasets.get, "datasets")
    add_dataset = _method(Datasets.add, "datasets")
    update_dataset = _edit(Datasets.update, "datasets")
    remove_dataset = _edit(Datasets.remove, "datasets")
    layers = _method(Layers.all, "layers")
    add_layer = _method(Layers.add, "layers")
    update_layer = _edit(Layers.update, "layers")
    remove_layer = _edit(Layers.remove, "layers")
    labels = _method(Labels.all, "labels")
    put_label = _edit(label_changes.put_label)
    merge_labels = _edit(label_changes.merge_labels)
    remove_label = _edit(label_changes.remove_label)
    attributes = _method(Fields.on_spans, "fields")
    vocabularies = _method(Vocabularies.all, "vocabularies")
    search_vocabulary = _method(Vocabularies.search, "vocabularies")
    remove_vocabulary = _edit(Vocabularies.remove, "vocabularies")
    items = _method(Items.all, "items")
    item = _method(Items.get, "items")
    add_items = _method(Items.add, "items")
    remove_items = _edit(Items.remove, "items")
    replace_item = _method(Items.replace, "items")
    answer = _method(Answers.get, "answers")
    answers = _method(Answers.all, "answers")
    put_answer = _edit(Answers.put, "answers")
    put_answers = _edit(Answers.put_many, "answers")
    statuses = _method(Answers.statuses, "answers")

    def import_files(
        self,
        files: "Data",
        *,
        dataset: str,
        task: str = "",
        layer: str = "",
        role: str | None = None,
        format: str = "",
        encoding: str = "",
        columns: Mapping[str, str] | None = None,
        offsets: str = "",
        header: bool | str | None = None,
        sheet: str = "",
        naming: str = "",
        split: str = "",
        split_language: str = "",
        better: str | Sequence[str] = (),
        metric_name: str | Sequence[str] = (),
        segments: str = "",
        scale: str = "",
        settings: Mapping[str, object] | None = None,
    ) -> list[str]:
        """Import texts or answers, all or nothing. Returns notes on what did not line up or was left out.

        `files` is a path, a DataFrame, a list with an element for each item, a list of paths and DataFrames,
        or a dict of systems by name. A new dataset needs a `task`. `role` is `gold`, `system` or `annotator`,
        and `columns` says which holds what, as in `{"text": "Sentence"}`. The rest are as for `import`.
        """
        from evalstudio.project.imports.arguments import Arguments
        from evalstudio.project.imports.importing import apply_import, plan_import

        given: dict[str, Any] = {"format": format, "encoding": encoding, "offsets": offsets, "header": header}
        given |= {"sheet": sheet, "naming": naming, "split": split, "split_language": split_language}
        given |= {"better": better, "metric_name": metric_name, "segments": segments, "scale": scale}
        options = ReadOptions.of(columns, as_settings(settings), layer=layer, role=role, **given)
        arguments = Arguments.for_import(self.store, dataset, task)
        sources = arguments.sources(files, "files", options)
        with arguments.naming_rows():
            plan = plan_import(self.store, sources, dataset=dataset, task=task)
        apply_import(self.store, plan)
        return logged(map(arguments.reworded, plan.notes))

    def import_vocabulary(
        self,
        file: Location,
        *,
        name: str = "",
        columns: Mapping[str, str] | None = None,
        encoding: str = "",
        header: bool | str | None = None,
        sheet: str = "",
    ) -> list[str]:
        """Add or replace a table of entries to link to. Returns notes on what was left out."""
        from evalstudio.project.imports.vocabularies import import_vocabulary

        options = ReadOptions.of(columns, encoding=encoding, header=header, sheet=sheet)
        return import_vocabulary(self.store, Source(as_path(file), options), name)

    def save_copy(self, path: Location, *, overwrite: bool = False) -> None:
        """Write the whole project to another file. This works even if the original has been removed."""
        path = as_path(path)
        if not overwrite:
            check_copy(path, self.store)
        write_copy(self.store.file, path)

    def outside_metrics(self, dataset: str) -> "DataFrame":
        """A row for each metric whose scores were imported, with its direction and how many it has."""
        from evalstudio.store.outside_scores import outside_metric_table

        return table_frame(outside_metric_table(self.store, dataset))

    def remove_outside_metric(self, dataset: str, metric: str) -> None:
        """Remove every imported score of a metric, as one undo step."""
        from evalstudio.project.imports.outside_scores import remove_outside_metric

        remove_outside_metric(self.store, dataset, metric)

    hand_out = _method(handing_out.hand_out)
    hand_out_shares = _method(handing_out.hand_out_shares)
    preview_shares = _method(handing_out.preview_shares)
    hand_out_again = _method(handing_out.hand_out_again)
    rounds = _method(list_rounds)
    withdraw_round = _method(withdraw_round)
    merge = _method(merging.merge)
    conflicts = _method(choosing.conflicts)
    choose_version = _edit(choosing.choose_version)
    unite_versions = _method(choosing.unite_versions)
    workloads = _method(workloads)
    choose_annotators = _edit(adjudicating.choose_annotators)
    accept_agreed = _method(adjudicating.accept_agreed)
    unsettled_items = _method(adjudicating.unsettled_items)
    adjudication = _method(adjudicating.adjudication)
    put_decision = _edit(adjudicating.put_decision)
    add_dataset_on_texts = _method(sharing.add_dataset_on_texts)
    start_from_entities = _method(mentions.start_from_entities)
    find_occurrences = _method(occurrences.find_occurrences)
    label_occurrences = _method(occurrences.label_occurrences)
    find_spans = _method(occurrences.find_spans)
    scheme = _method(schemes.scheme_of)
    save_scheme = _method(scheme_transfer.save_scheme)
    load_scheme = _method(scheme_transfer.load_scheme)
    copy_scheme = _method(scheme_transfer.copy_scheme)
    add_label_preset = _edit(scheme_transfer.add_label_preset)
    fields = _method(Fields.all, "fields")
    put_field = _edit(field_changes.put_field)
    merge_fields = _edit(field_changes.merge_fields)
    remove_field = _edit(field_changes.remove_field)
    put_attribute = _edit(field_changes.put_attribute)
    remove_attribute = _edit(field_changes.remove_field)
    set_rules = _edit(rules.set_rules)
    set_weights = _edit(rules.set_weights)
    set_accepted = _method(accepting.set_accepted)
    probe = _method(probing.probe)
    predict = _method(predicting.predict)

    def surprisal(
        self,
        dataset: str,
        model: "Models",
        *,
        preset: str = "default",
        settings: Settings | None = None,
        window: int = 0,
        stride: int = 0,
        progress: Progress = silent,
    ) -> "DataFrame":
        """A row for each word of a dataset's texts, with its surprisal in bits. Nothing is stored."""
        from evalstudio.project.running.word_tables import WordTable, dataset_texts

        return WordTable(
            dataset_texts(self.store, dataset),
            model,
            preset=preset,
            settings=settings,
            window=window,
            stride=stride,
            progress=progress,
        ).frame()

    def run_tests(
        self,
        dataset: str,
        layers: Sequence[str] = (),
        *,
        again: bool = False,
        timeout: float = 3.0,
        memory: int = 1024,
        sandbox: bool = True,
    ) -> int:
        """Run the generated programs that have no results yet, and return how many ran."""
        from evalstudio.project.running.programs import run_tests
        from evalstudio.runners.sandbox import Limits

        return run_tests(
            self.store, dataset, layers, limits=Limits(timeout, memory, sandboxed=sandbox), again=again
        )


# `help` shows a method under the name of the function that it wraps, such as `all`.
for _name, _function in vars(Project).items():
    if inspect.isfunction(_function):
        _function.__name__, _function.__qualname__ = _name, f"Project.{_name}"
