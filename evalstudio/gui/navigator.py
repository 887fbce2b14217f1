"""The open dataset, item and layers, which follow the project's changes."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.core.changes import Change
from evalstudio.core.datasets import BY_PROGRAMS, Dataset, Layer, Role, Settings
from evalstudio.core.errors import EvalStudioError, ProjectError
from evalstudio.core.items import Item
from evalstudio.gui.itemlist import ItemListModel
from evalstudio.gui.preferences import Bookmarks
from evalstudio.project.project import Project
from evalstudio.project.user import user_name
from evalstudio.store.long_steps import unfinished_steps
from evalstudio.store.neighbours import outlines
from evalstudio.tasks import get_task
from evalstudio.tasks.task import Task

if TYPE_CHECKING:
    from evalstudio.project.scores.scoring import Choices

ITEM_PAGE = "item"


class Navigator(QObject):
    """Read the attributes; change them only through the methods."""

    changed = Signal(object)
    """The project changed, by an edit, an undo or another process. Carries the `Change`."""
    dataset_changed = Signal()
    """A different dataset is open."""
    item_changed = Signal()
    """The item, the layer or the overlay changed, or the project's structure did."""
    answer_changed = Signal()
    """An answer to the current item changed, in any layer."""
    leaving = Signal()
    """The item or the layer is about to change."""
    dataset_leaving = Signal()
    """Another dataset is about to be opened."""
    blind_changed = Signal()
    runs_changed = Signal()
    """A run, in any process, has begun or ended, which changes what undo would take back."""
    bookmarking = Signal()
    """The `bookmarks` are about to be saved."""
    revealed = Signal(int, int)
    noticed = Signal(str)
    reported = Signal(object)
    tab_wanted = Signal(str)
    import_wanted = Signal(object)

    def __init__(self, project: Project, window: QWidget) -> None:
        super().__init__(window)
        self.project, self.store = project, project.store
        self.window = window
        self.dataset: Dataset | None = None
        self.item: Item | None = None
        self.layer = ""
        """The layer being edited. It need not exist yet, and is empty until the user has given a name."""
        self.overlay = ""
        """The layer laid over it, or nothing."""
        self.answer: Answer = NO_ANSWER
        """The edited layer's answer to the item."""
        self.overlay_answer: Answer = NO_ANSWER
        self.blind = False
        self.listing = ItemListModel(project.store, self)
        """The items in the list on the left, which next and previous follow."""
        self.bookmarks = Bookmarks(project.store.file.get_property("id") + self.annotator)
        self._last_layers: dict[int, tuple[str, str]] = {}
        """The layer and the overlay that each dataset was left with. A restart opens the user's own layer."""
        self._running_steps: list[int] = []
        self._timed_since = time.monotonic()
        self._writing = self._out_of_date = False
        self._choices: Choices | None = None
        self._item_noun = ""
        project.store.notices.listen(self._follow)

    @property
    def dataset_name(self) -> str:
        return self.dataset.name if self.dataset else ""

    @property
    def dataset_id(self) -> int:
        return self.dataset.id if self.dataset else 0

    @property
    def task(self) -> Task:
        assert self.dataset is not None
        return get_task(self.dataset.task)

    @property
    def item_noun(self) -> str:
        """What the dataset's items are called. The parts of a split document are not documents."""
        if not self._item_noun:
            self._item_noun = self.task.noun(outlines(self.store, self.dataset_id))
        return self._item_noun

    @property
    def annotator(self) -> str:
        """Whom the project was handed out to. Empty unless it is a hand-out."""
        return self.store.file.annotator

    @property
    def own_layer(self) -> str:
        """The user's name; in a hand-out, the name of the annotator that it was made for."""
        return self.annotator or user_name()

    @property
    def choices(self) -> "Choices":
        """How the dashboard scores the open dataset. Exports follow it."""
        # Imported here because scoring loads numpy, which the window can start without.
        from evalstudio.project.scores.scoring import Choices

        return self._choices or Choices()

    @choices.setter
    def choices(self, choices: "Choices") -> None:
        self._choices = choices

    @property
    def scoring_settings(self) -> Settings:
        """The dataset's settings, with the changes made on the dashboard."""
        return {**(self.dataset.settings if self.dataset else {}), **(self.choices.settings or {})}

    def change_settings(self, settings: Settings) -> None:
        """Keep these with the open dataset, as an edit."""
        if dataset := self.dataset:
            self.project.update_dataset(
                dataset.name, replace(dataset, settings={**dataset.settings, **settings})
            )

    def bookmark(self, *name: str) -> str:
        """The key in `bookmarks` of something that is remembered for the open dataset."""
        return "/".join([str(self.dataset_id), *name])

    def layers(self) -> list[Layer]:
        """The dataset's layers that a pane may show: no model judges, and while `blind` no systems."""
        layers = self.project.layers(self.dataset.name) if self.dataset else []
        hidden = BY_PROGRAMS if self.blind else (Role.MODEL_JUDGE,)
        return [layer for layer in layers if layer.role not in hidden]

    def systems(self) -> list[str]:
        """The names of the dataset's system layers, even while `blind`."""
        return [layer.name for layer in self.project.layers(self.dataset_name) if layer.role is Role.SYSTEM]

    def answer_in(self, layer: str) -> Answer:
        """A layer's answer to the current item."""
        return self._read_answer(self.item, layer)

    def masked(self, text: str) -> str:
        """A text that may name systems, such as a step's description: while `blind`, without their names."""
        if not (self.blind and self.dataset):
            return text
        for name in sorted(self.systems(), key=len, reverse=True):
            text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "…", text)
        return text

    # Moving between datasets, items and tabs

    def open_dataset(self, name: str | None) -> None:
        self.leaving.emit()
        self.dataset_leaving.emit()
        self._open_dataset(name)

    def step_dataset(self, by: int) -> None:
        names = [dataset.name for dataset in self.project.datasets()]
        if len(names) > 1:
            self.open_dataset(names[(names.index(self.dataset_name) + by) % len(names)])

    def go_to(self, item_id: int | None, layer: str | None = None, overlay: str | None = None) -> None:
        """Make an item of the open dataset current, staying on the same tab."""
        self.leaving.emit()
        self._load(
            item_id, self.layer if layer is None else layer, self.overlay if overlay is None else overlay
        )
        self.item_changed.emit()

    def open_item(
        self,
        item_id: int,
        start: int | None = None,
        end: int | None = None,
        overlay: str | None = None,
        layer: str | None = None,
    ) -> None:
        """Show an item of the open dataset in its pane. A layer or overlay left as None stays as it is."""
        self.go_to(item_id, layer, overlay)
        self.show_tab("pane")
        if start is not None:
            self.revealed.emit(start, start if end is None else end)

    def next_item(self) -> bool:
        return self._step(1)

    def previous_item(self) -> bool:
        return self._step(-1)

    def set_layer(self, name: str) -> None:
        """Edit another layer; with an empty name, the user's own."""
        self.go_to(self._item_id, layer=name or self.own_layer)

    def set_overlay(self, name: str) -> None:
        self.go_to(self._item_id, overlay=name)

    def set_blind(self, blind: bool) -> None:
        """While blind, the window names no system beside the pane. Opening another dataset ends it."""
        if blind != self.blind:
            self.blind = blind
            self.blind_changed.emit()

    def show_tab(self, name: str) -> None:
        """Bring a `Tab`, or `pane`, to the front."""
        self.tab_wanted.emit(name)

    def show_item_page(self) -> None:
        """Bring the pane to the front, unless a tab for blind judging is there, which follows the item."""
        self.show_tab(ITEM_PAGE)

    def start_import(self, role: str | None = None) -> None:
        """Open the import dialog for this dataset, as an empty page's button might."""
        self.import_wanted.emit(role)

    # Following changes, and messages to the user

    def catch_up(self, reported: Change | None = None) -> None:
        """Follow a change that one of the window's jobs reports, or look for those of other programs."""
        # A read can fail on another program's lock. The next call then reloads everything.
        with suppress(ProjectError):
            if self._out_of_date:
                self._follow(Change("Changed by another program", unknown=True))
            self.store.notices.poll(reported)
            if (running := unfinished_steps(self.project.path)) != self._running_steps:
                self._running_steps = running
                self.runs_changed.emit()

    def save_bookmarks(self) -> None:
        self.bookmarking.emit()
        self.bookmarks.save()

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Wrap any other call on the project: an `EvalStudioError` ends the block and is shown."""
        try:
            yield
        except EvalStudioError as error:
            self.report(error)

    def notify(self, text: str) -> None:
        """Show a sentence for a few seconds."""
        self.noticed.emit(text)

    def report(self, error: BaseException) -> None:
        """Show a `SaveError` as a banner, another of our errors as a message, and anything else as a bug."""
        self.reported.emit(error)

    def explain(self, error: BaseException) -> str:
        """The words for a page to show where its work has failed. A bug is reported as well."""
        if isinstance(error, EvalStudioError):
            return str(error)
        self.report(error)
        return "Something went wrong. The details are in the log."

    def _step(self, by: int, quietly: bool = False) -> bool:
        if self.item is None:
            return False
        neighbour = self.listing.beside(self.item.id, by)
        if neighbour is not None:
            self.go_to(neighbour)
        elif not quietly:
            self.notify(f"This is the {'last' if by > 0 else 'first'} {self.item_noun} in the list.")
        return neighbour is not None

    def _open_dataset(self, name: str | None) -> None:
        dataset = None if name is None else self.project.dataset(name)
        if self.dataset is not None:
            self._last_layers[self.dataset.id] = (self.layer, self.overlay)
        layer, overlay = self._last_layers.get(dataset.id if dataset else 0, ("", ""))
        layer = layer or self.own_layer
        self.listing.load(name or "", layer, clear_filter=True)
        self.dataset, self.layer, self.overlay = dataset, layer, ""
        self.item, self.answer, self.overlay_answer = None, NO_ANSWER, NO_ANSWER
        self.blind, self._choices, self._item_noun = False, None, ""
        item_id = self.bookmarks.get(self.bookmark("item"), 0)
        try:
            self._load(
                item_id if item_id in self.listing else self.listing.first_unfinished(), layer, overlay
            )
        finally:
            self.dataset_changed.emit()
            self.item_changed.emit()

    def _load(self, item_id: int | None, layer: str, overlay: str) -> None:
        """Read everything before changing anything, since a read can fail on a locked file."""
        item = None if item_id is None else self.project.item(item_id)
        overlay = "" if overlay == layer else overlay
        answers = self._read_answer(item, layer), self._read_answer(item, overlay)
        if layer != self.layer:
            self.listing.load(self.dataset_name, layer)
        if item_id != self._item_id:
            self._timed_since = time.monotonic()
        if item_id != self._item_id or item != self.item:
            self.item = item
        self.bookmarks.put(self.bookmark("item"), item_id)
        self.layer, self.overlay = layer, overlay
        self.answer, self.overlay_answer = answers

    @property
    def _item_id(self) -> int | None:
        return self.item.id if self.item else None

    def _read_answer(self, item: Item | None, layer: str) -> Answer:
        return self.project.answer(self.dataset_name, layer, item.id) if item and layer else NO_ANSWER

    def _follow(self, change: Change) -> None:
        self._running_steps = unfinished_steps(self.project.path)
        own_edit, self._writing = self._writing, False
        self._out_of_date = True
        if change.structure and not own_edit and (self.dataset is None or change.touches(self.dataset.id)):
            self._reload_structure()
        else:
            self._follow_answers(change)
        self._out_of_date = False
        self.changed.emit(change)

    def _follow_answers(self, change: Change) -> None:
        in_dataset = change.answers_in(self.dataset_name)
        layers_here = {layer for layer, item in in_dataset if item == self._item_id}
        if self.layer in layers_here:
            self.answer = self.answer_in(self.layer)
        if self.overlay in layers_here:
            self.overlay_answer = self.answer_in(self.overlay)
        edited = [item for layer, item in in_dataset if layer == self.layer]
        if edited == [self._item_id]:
            self.listing.mark(edited[0], self.answer.status)
        elif edited:
            self.listing.reload(edited)
        if change.touches(self.dataset_id):
            # The edit made a layer or a label. The items are the same, so the list is not read again.
            self.item_changed.emit()
        if layers_here:
            self.answer_changed.emit()

    def _reload_structure(self) -> None:
        datasets = self.project.datasets()
        current = next((dataset for dataset in datasets if dataset.id == self.dataset_id), None)
        if current is None:
            self._open_dataset(datasets[0].name if datasets else None)
            return
        self.dataset, self._item_noun = current, ""
        names = {layer.name for layer in self.project.layers(current.name)}
        item_id, position = self._item_id, self.listing.place(self._item_id or 0)
        self.listing.load(current.name, self.layer)
        self._load(
            item_id if item_id in self.listing else self.listing.at(position),
            self.layer if self.layer in names else self.own_layer,
            self.overlay if self.overlay in names else "",
        )
        self.item_changed.emit()
