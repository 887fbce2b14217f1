"""A campaign that has yet to start: its plan, and what that can detect."""

from collections.abc import Mapping

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from evalstudio.core.errors import InputError
from evalstudio.gui import files, jobs, theme
from evalstudio.gui.actions import Action
from evalstudio.gui.campaign.form import PlanForm
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ActionButton, Text, column, row
from evalstudio.gui.widgets.layout import VerticalScroll, panel
from evalstudio.gui.workers.work import on_store
from evalstudio.project.campaigns.plan_file import load_plan
from evalstudio.project.campaigns.planning import CampaignSetup, Forecast, forecast, usual_setup

PLAN_FILES = "Plans (*.toml);;All files (*)"


class PlanView(QWidget):
    def __init__(self, session: Session, actions: Mapping[str, Action]) -> None:
        super().__init__()
        self._session = session
        self.forecast: Forecast | None = None
        """Of the plan as it now stands; None while it is worked out, or if the plan cannot be run."""
        self._worker = jobs.Worker(self)
        self._pause = QTimer(self, singleShot=True, interval=250)
        self._pause.timeout.connect(self._work_out)
        self.form = PlanForm(session)
        self.headline = Text("", "strong", wrap=True, selectable=True)
        self.summary, self.notes = Text(wrap=True, selectable=True), Text("", "muted", wrap=True)
        self.problem = Text("", "error", wrap=True, selectable=True)
        outlook = panel(column(self.headline, self.summary, self.notes, None, spacing=4, margins=12), "card")
        outlook.setMinimumHeight(104)
        buttons = row(
            ActionButton(actions["load"], kind="flat", key=False),
            ActionButton(actions["save"], kind="flat", key=False),
            None,
            ActionButton(actions["judge"], key=False),
            ActionButton(actions["hand_out"], kind="primary"),
        )
        fields = VerticalScroll("The plan", theme.styled(self.form, "surface"))
        fields.setFrameShape(fields.Shape.NoFrame)
        below = column(outlook, self.problem, buttons, spacing=10, margins=(20, 0, 20, 14))
        self.setLayout(column(fields, below, grow=fields))
        self.setFocusProxy(self.form)
        self.form.changed.connect(self._outdate)
        self.form.show_setup(usual_setup(session.store, session.dataset_name))

    def checked_setup(self) -> CampaignSetup:
        """Raises `InputError` for what must be filled in before anything is written."""
        setup = self.form.setup
        if not setup.plan.systems:
            raise InputError("There are no systems to judge", remedy="Import their outputs, or tick some.")
        if not setup.plan.judges:
            raise InputError("Name the judges, to see what this budget can detect.")
        return setup

    def load(self) -> None:
        if path := files.choose_file(self, "Load a plan", PLAN_FILES):
            setup = load_plan(self._session.store, path, self._session.dataset_name)
            self.form.show_setup(setup)
            if lacking := self.form.lacking(setup.plan):
                self.problem.say(f"{path.name} names what cannot be set here: {', '.join(lacking)}.")

    def _outdate(self) -> None:
        self.forecast = None
        self.problem.hide()
        self._worker.cancel(timeout=None)
        self._show("Working out what this can detect…")
        self._pause.start()

    def _work_out(self) -> None:
        try:
            setup = self.checked_setup()
        except InputError as error:
            self._show(str(error))
        else:
            job = self._worker.submit(on_store, self._session.project.path, forecast, setup)
            job.then(self._worked_out, self._failed)

    def _worked_out(self, expected: Forecast) -> None:
        self.forecast = expected
        self.form.show_basis(expected.basis)
        self._show(expected.headline, expected.summary, " ".join(expected.notes))

    def _failed(self, error: Exception) -> None:
        self._show(self._session.explain(error))

    def _show(self, headline: str, summary: str = "", notes: str = "") -> None:
        self.headline.say(headline)
        self.summary.say(summary)
        self.notes.say(notes)
