"""A suite's pane: surprisal by region, the effects, and the items, for one model or for all."""

from functools import partial

from PySide6.QtCore import QTimer

from evalstudio.core.changes import Change
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.figures import Paragraph
from evalstudio.core.suites import SUITES
from evalstudio.gui.actions import bind
from evalstudio.gui.jobs import Worker
from evalstudio.gui.models.probing import ProbeDialog
from evalstudio.gui.models.runs import Runs
from evalstudio.gui.pane import Pane
from evalstudio.gui.panes.suites.editor import SuiteDialog
from evalstudio.gui.panes.suites.item_view import SuiteItems
from evalstudio.gui.plots.blocks import Blocks
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import (
    ActionButton,
    Choice,
    ElidedText,
    EmptyState,
    Segmented,
    button,
    column,
    row,
)
from evalstudio.gui.widgets.layout import stack
from evalstudio.gui.workers.work import on_store
from evalstudio.project.running.probing import probe_of
from evalstudio.project.views.suites import SuiteViews, suite_views

_VIEWS = {"regions": "Regions", "effects": "Effects", "items": "Items"}
_PAUSE = 150
"""Milliseconds without a change before the suite is scored again."""


class SuitePane(Pane):
    title = "Inspect"
    icon = "magnify-scan"
    annotates = False
    footer = False
    shows_empty = True
    item_list = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.runs = Runs.of(session)
        self.results: SuiteViews | None = None
        self._layers: list[Layer] = []
        self._asked: list[str] | None = None
        self._item_id: int | None = None
        self._worker = Worker(self)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE)

        self.view = Segmented("View", _VIEWS)
        self.model = Choice("Model")
        self.summary = ElidedText("", "muted")
        self.blocks = Blocks(session, "The suite's results")
        self.items = SuiteItems(session)
        self._run = bind(self, "suites.run", lambda: ProbeDialog(session).open())
        self._resume = bind(self, "suites.resume", self._resume_run)
        edit = bind(self, "suites.edit", self._edit)
        bind(self, "suites.model", self.model.choose_next)
        for view in _VIEWS:
            self.view.buttons[view].setToolTip(
                bind(self, f"suites.{view}", partial(self.show_view, view)).toolTip()
            )
        self.resume = ActionButton(self._resume, "Resume")
        hint = "Type or paste its sentences, or import SyntaxGym's JSON or a table of regions."
        starts = (
            ActionButton(edit, "Build a suite"),
            button("Import a suite…", session.start_import, "import"),
        )
        self._empty = EmptyState("chart-timeline-variant", "No suite yet", hint, *starts)
        hint = "Run one to see surprisal by region, and how often each prediction holds."
        self._unread = EmptyState(
            "play-outline", "No model has read this suite", hint, ActionButton(self._run)
        )
        self._stack = stack(self.blocks, self.items, self._empty, self._unread)
        buttons = (self.resume, ActionButton(edit, "Edit"), ActionButton(self._run, "Run a model", "primary"))
        top = row(self.view, self.model, self.summary, *buttons, margins=(16, 8, 16, 8), grow=self.summary)
        self.setLayout(column(top, self._stack, spacing=0, grow=self._stack))
        self.setFocusProxy(self.blocks)

        self.view.chosen.connect(self.show_view)
        self.model.chosen.connect(session.set_overlay)
        self.items.table.row_opened.connect(self._edit)
        self._pause.timeout.connect(self._score)
        self.runs.changed.connect(self._offer)
        session.changed.connect(self._changed)

    def show_item(self) -> None:
        session = self.session
        layers = {layer.name: layer for layer in session.layers() if layer.role is Role.SYSTEM}
        chosen = session.overlay if session.overlay in layers else ""
        self.model.set_options({"": "All models", **{name: name for name in layers}}, chosen)
        self.model.setVisible(len(layers) > 1)
        self._layers = [layers[chosen]] if chosen else list(layers.values())
        names = [layer.name for layer in self._layers]
        self.items.show_item(names)
        if names != self._asked:
            self._asked = names
            self._score()
        before, self._item_id = self._item_id, session.item.id if session.item else None
        if self.results and before != self._item_id and {before, self._item_id} <= set(self.results.item_ids):
            # The window has come here to show a certain item.
            self.view.set_value("items")
        self._show()

    def reveal(self, start: int, end: int) -> None:
        self.show_view("items")

    def show_view(self, view: str) -> None:
        self.view.set_value(view)
        self._show()
        self.blocks.verticalScrollBar().setValue(0)
        self.setFocus()

    def _show(self) -> None:
        has_items, by_item = self.session.item is not None, self.view.value == "items"
        page = self.items if by_item else self.blocks if self._layers else self._unread
        self._stack.setCurrentWidget(page if has_items else self._empty)
        self.view.setEnabled(has_items)
        self.setFocusProxy(
            self.items if by_item else self.blocks if has_items and self._layers else self._stack
        )
        if not by_item:
            self.blocks.show_blocks(
                self.results.blocks[self.view.value] if self.results else [Paragraph("Scoring…")]
            )
        self._offer()

    def _offer(self) -> None:
        self._resume.setEnabled(bool(self._unfinished()) and not self.runs.running)
        self.resume.setVisible(self._resume.isEnabled())
        self._run.setEnabled(self.session.item is not None and not self.runs.running)

    def _unfinished(self) -> list[Layer]:
        waiting = self.results.unfinished if self.results else ()
        return [layer for layer in self._layers if layer.name in waiting and probe_of(layer)]

    def _resume_run(self) -> None:
        for layer in self._unfinished()[:1]:
            if probe := probe_of(layer):
                self.runs.start(probe, layer.name)

    def _edit(self) -> None:
        SuiteDialog(self.session).open()

    def _changed(self, change: Change) -> None:
        session = self.session
        is_suite = session.dataset is not None and session.dataset.task == SUITES
        if is_suite and (change.answers_in(session.dataset_name) or change.outdates(session.dataset_id)):
            self._pause.start()

    def _score(self) -> None:
        self._worker.cancel(timeout=None)
        path, dataset = self.session.project.path, self.session.dataset_name
        job = self._worker.submit(on_store, path, suite_views, dataset, self._asked or [])
        job.then(self._scored, self._failed)

    def _scored(self, results: SuiteViews) -> None:
        self.results = results
        self.summary.setText(results.summary)
        self.items.show_items(results.item_ids, results.items)
        self._show()

    def _failed(self, error: BaseException) -> None:
        self.results = None
        self.blocks.show_blocks([Paragraph(self.session.explain(error), "warning")])
