"""The page of human scores. Another process works them out, and keeps them until something changes."""

from collections.abc import Sequence
from functools import partial

from evalstudio.core.figures import Sentence
from evalstudio.gui import theme
from evalstudio.gui.actions import bind
from evalstudio.gui.dashboard import report_button
from evalstudio.gui.dashboard.unit import UnitChoice
from evalstudio.gui.dialogs.saving import ask_to_save_table
from evalstudio.gui.jobs import Job, Worker
from evalstudio.gui.judging.dialogs import WeightsDialog
from evalstudio.gui.pane import Page
from evalstudio.gui.plots.blocks import Blocks
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ActionButton, Choice, JobProgress, Segmented, column, row
from evalstudio.gui.workers.rankings import VIEWS, Reply, Request, build_view
from evalstudio.project.judgments.ranking import judgments
from evalstudio.project.views.rankings import Behind, Segment


class HumanScores(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        theme.styled(self, "surface")
        self._worker = Worker(self)
        self._job: Job | None = None
        self._version = 0
        self._behind = Behind()
        self._asked: Request | None = None
        self._views = {view: bind(self, f"human.{view}", partial(self._choose_view, view)) for view in VIEWS}
        self.views = Segmented("View", {view: action.command.title for view, action in self._views.items()})
        for view, action in self._views.items():
            self.views.buttons[view].setToolTip(action.toolTip())
        self.human, self.automatic = Choice("Human score"), Choice("Automatic metric")
        self.part, self.unit = Choice("Language pair"), UnitChoice(session)
        self.views.chosen.connect(self._choose_view)
        for choice in (self.human, self.automatic, self.part, self.unit):
            choice.chosen.connect(self.refresh)
        self.weights = ActionButton(bind(self, "judging.weights", self._edit_weights), "", "flat")
        export = ActionButton(bind(self, "judging.export", self._export), "", "flat")
        self.progress = JobProgress()
        self.blocks = Blocks(session, "Human scores")
        self.blocks.opened.connect(self._open)
        bar = row(
            self.views,
            self.part,
            self.human,
            self.automatic,
            self.unit,
            None,
            self.weights,
            export,
            report_button(session),
            margins=(14, 10, 14, 4),
        )
        self.setLayout(
            column(bar, self.blocks, row(self.progress, margins=(14, 0, 14, 0)), spacing=0, grow=self.blocks)
        )
        self.setFocusProxy(self.blocks)
        for widget in (self.human, self.automatic, self.part, self.unit, self.weights):
            widget.hide()
        session.changed.connect(self._changed)

    @property
    def busy(self) -> bool:
        return self._job is not None

    def entered(self) -> None:
        self.refresh()

    def refresh(self) -> None:
        session = self.session
        self.unit.follow()
        request = Request(
            session.project.path, session.dataset_name, self._version, *self._choices(), self.unit.resampling
        )
        if self._job is None and request != self._asked:
            self._asked = request
            self._job = self._worker.submit(build_view, request)
            self._job.finished.connect(self._show)
            self._job.failed.connect(self._fail)
            self._job.cancelled.connect(self._stop)
            self.progress.follow(self._job, "Scoring the judgments")

    def _changed(self) -> None:
        self._version += 1
        if self.isVisible():
            self.refresh()

    def _choose_view(self, view: str) -> None:
        self.views.set_value(view)
        self._behind = Behind()
        # The last view must not stand under this one's name while the worker is busy.
        self.blocks.show_blocks([])
        self._asked = self._asked if self._job else None
        self.refresh()

    def _show(self, reply: Reply) -> None:
        asked, self._job = self._asked, None
        assert asked is not None
        if self._choices() == (asked.view, asked.human, asked.metric, asked.part, asked.behind):
            self._offer(reply)
            self._asked = Request(
                asked.path, asked.dataset, asked.version, *self._choices(), asked.resampling
            )
        if self.isVisible():
            self.refresh()

    def _choices(self) -> tuple[str, str, str, str, Behind]:
        return self.views.value, self.human.value, self.automatic.value, self.part.value, self._behind

    def _offer(self, reply: Reply) -> None:
        for name, button in self.views.buttons.items():
            button.setVisible(name in reply.views)
            self._views[name].setEnabled(name in reply.views)
        self.views.set_value(reply.view)
        for choice, options, views in (
            (self.human, reply.humans, ("ranking", "metrics")),
            (self.automatic, reply.metrics, ("metrics",)),
            (self.part, reply.parts, VIEWS),
        ):
            if options:
                choice.set_options(options)
            choice.setVisible(len(options) > 1 and reply.view in views)
        self.unit.setVisible(reply.has_documents and reply.view == "ranking")
        self.weights.setVisible("errors" in reply.views)
        self.blocks.show_blocks(reply.blocks)

    def _fail(self, error: BaseException) -> None:
        self._end([Sentence(str(error), "warning")])
        self.session.report(error)

    def _stop(self) -> None:
        self._end([Sentence("Stopped. Choose a view to start again.")])

    def _end(self, blocks: Sequence[Sentence]) -> None:
        self._job = self._asked = None
        self.blocks.show_blocks(blocks)

    def _open(self, target: object) -> None:
        if isinstance(target, Segment):
            self.session.open_item(target.item, overlay=target.system)
        elif isinstance(target, Behind):
            self._behind = target
            self.views.set_value("judgments")
            self.refresh()

    def _edit_weights(self) -> None:
        WeightsDialog(self.session).open()

    def _export(self) -> None:
        session = self.session
        name = session.dataset_name
        ask_to_save_table(session, f"{name} judgments", lambda: judgments(session.project, name))
