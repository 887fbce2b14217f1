"""The Campaign tab: the plan until it is started, and then its progress."""

from collections.abc import Callable
from functools import partial
from typing import Any

from evalstudio.core.errors import EvalStudioError
from evalstudio.gui import files, jobs
from evalstudio.gui.actions import bind
from evalstudio.gui.campaign.plan_view import PLAN_FILES, PlanView
from evalstudio.gui.campaign.progress_view import PassOnDialog, ProgressView
from evalstudio.gui.dialogs.saving import choose_output
from evalstudio.gui.pane import RefreshedPage, tabs_for
from evalstudio.gui.session import Session
from evalstudio.gui.team.dealing import (
    what_to_send,
)
from evalstudio.gui.widgets import JobProgress, column, row
from evalstudio.gui.widgets.layout import order_tabs, stack
from evalstudio.gui.workers.work import on_store
from evalstudio.project.campaigns import running
from evalstudio.project.campaigns.plan_file import save_plan
from evalstudio.project.campaigns.planning import CampaignSetup
from evalstudio.project.campaigns.status import CampaignStatus, campaign_status
from evalstudio.project.teamwork.handing_out import Handout


class CampaignPage(RefreshedPage):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._writing = False
        self._worker = jobs.Worker(self)
        self._reading: jobs.Job | None = None
        runs: dict[str, Callable[[], object]] = {
            "hand_out": self._hand_out,
            "judge": self._judge_here,
            "load": lambda: self.plan.load(),  # noqa: PLW0108 - the view is made with these actions
            "save": self._save,
            "pass_on": self._pass_on,
            "discard": self._discard,
        }
        self.bound = {
            name: bind(self, f"campaign.{name}", partial(self._try, run)) for name, run in runs.items()
        }
        self.plan, self.progress = PlanView(session, self.bound), ProgressView(session, self.bound)
        self._views, self.job = stack(self.plan, self.progress), JobProgress()
        self.setLayout(
            column(self._views, row(self.job, margins=(20, 0, 20, 0)), spacing=0, grow=self._views)
        )

    @property
    def started(self) -> bool:
        return bool(self.session.store.campaigns.id(self.session.dataset_name))

    def refresh(self) -> None:
        view = self.progress if self.started else self.plan
        if self.focusProxy() is not view:
            self._views.setCurrentWidget(view)
            self.setFocusProxy(view)
            self.setFocus()
        if self._reading:
            self._reading.cancel(timeout=None)
        if self.started:
            self.progress.show_waiting()
            self._reading = self._submit(campaign_status, self.session.dataset_name)
            self._reading.then(self._show_status, self._not_read)
        else:
            self.plan.form.offer()
        self._enable()

    def _show_status(self, status: CampaignStatus) -> None:
        self.progress.show_status(status)
        self._enable()

    def _not_read(self, error: Exception) -> None:
        self.progress.show_waiting(self.session.explain(error))

    def _enable(self) -> None:
        planning, status = not self.started, self.progress.status
        under_way = not planning and status is not None
        allowed = {
            "hand_out": planning or (status is not None and status.can_hand_out),
            "judge": planning or under_way,
            "load": planning,
            "save": planning or under_way,
            "pass_on": under_way,
            "discard": not planning,
        }
        for name, action in self.bound.items():
            action.setEnabled(allowed[name] and not self._writing)
        order_tabs(self)

    def _try(self, run: Callable[[], object]) -> None:
        try:
            run()
        except EvalStudioError as error:
            self._failed(error)

    def _failed(self, error: Exception) -> None:
        if isinstance(error, EvalStudioError) and not self.started:
            self.plan.problem.say(str(error))
        else:
            self.session.report(error)

    def _submit(self, verb: Callable[..., object], *args: object) -> jobs.Job:
        return self._worker.submit(on_store, self.session.project.path, verb, *args)

    def _write(
        self, doing: str, then: Callable[[Any], None], verb: Callable[..., object], *args: object
    ) -> None:
        job = self._submit(verb, *args).then(then, self._failed)
        job.ended.connect(self._written)
        self.job.follow(job, doing)
        self._writing = True
        self._enable()

    def _written(self) -> None:
        self._writing = False
        self._enable()

    def _hand_out(self) -> None:
        setup = None if self.started else self.plan.checked_setup()
        if folder := files.choose_folder(self, "Where to put the judges' files"):
            verb = running.start_campaign if setup else running.hand_out_next
            self._write(
                "Writing the files", self._handed_out, verb, setup or self.session.dataset_name, folder
            )

    def _handed_out(self, handouts: list[Handout]) -> None:
        self.session.notify(what_to_send(handouts, "judge"))

    def _judge_here(self) -> None:
        if not self.started:
            self._write("Dealing the pages", self._dealt, running.start_campaign, self.plan.checked_setup())
        elif judge := self.progress.judge:
            dataset = self.session.dataset_name
            self._write("Dealing the pages", self._open_pages, running.prepare_judge, dataset, judge)
        else:
            self.session.notify("Select a judge who still takes part.")

    def _dealt(self, handouts: list[Handout]) -> None:
        """Unless it is clear who is at the keyboard, the list of judges stays, to choose from."""
        judges = self.plan.form.setup.plan.judges
        if len(judges) == 1 or self.session.own_layer in judges:
            self._open_pages(judges[0] if len(judges) == 1 else self.session.own_layer)

    def _open_pages(self, judge: str) -> None:
        self.session.set_layer(judge)
        # A task judges in a tab of this name if it has one, and else in its pane.
        tabs = {tab.name for tab in tabs_for(self.session.task.name)}
        self.session.show_tab("judge" if "judge" in tabs else "pane")

    def _pass_on(self) -> None:
        if judge := self.progress.judge:
            PassOnDialog(self.session, judge).open()
        else:
            self.session.notify("Select a judge who still takes part.")

    def _setup(self) -> CampaignSetup:
        if self.started and (status := self.progress.status):
            return CampaignSetup(self.session.dataset_name, status.plan, status.rules)
        return self.plan.form.setup

    def _save(self) -> None:
        if path := choose_output(self, "Save the plan", f"{self.session.dataset_name} plan.toml", PLAN_FILES):
            save_plan(self.session.store, self._setup(), path, overwrite=True)
            self.session.notify(f"Wrote {path}")

    def _discard(self) -> None:
        setup = self._setup()
        running.discard_campaign(self.session.store, self.session.dataset_name)
        self.plan.form.show_setup(setup)
        self.session.notify("The plan is discarded, and its judgments stay. Undo brings it back.")
