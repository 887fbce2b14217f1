"""The page of human scores: the dashboard, with the judges' views and two more commands."""

from evalstudio.gui.actions import bind
from evalstudio.gui.dashboard.page import Dashboard
from evalstudio.gui.dialogs.saving import ask_to_save_table
from evalstudio.gui.judging.dialogs import WeightsDialog
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ActionButton
from evalstudio.project.judgments.ranking import judgments
from evalstudio.project.views.query import QueryOptions


class HumanDashboard(Dashboard):
    def __init__(self, session: Session) -> None:
        super().__init__(session, human=True)
        self.weights = ActionButton(
            bind(self, "judging.weights", lambda: WeightsDialog(session).open()), "", "flat"
        )
        self.toolbar.add(self.weights, ActionButton(bind(self, "judging.export", self._export), "", "flat"))

    def show_options(self, options: QueryOptions) -> None:
        super().show_options(options)
        self.weights.setVisible("mqm" in options.metrics)

    def _export(self) -> None:
        project, name = self.session.project, self.session.dataset_name
        ask_to_save_table(self.session, f"{name} judgments", lambda: judgments(project.store, name))
