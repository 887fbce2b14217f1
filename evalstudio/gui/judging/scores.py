"""The page of human scores: the dashboard, with the judges' views and their commands."""

from evalstudio.core.figures import Listing
from evalstudio.core.scores import Metric
from evalstudio.gui.actions import bind
from evalstudio.gui.dashboard.page import Dashboard
from evalstudio.gui.dialogs.saving import ask_to_save_table
from evalstudio.gui.judging.dialogs import WeightsDialog
from evalstudio.gui.judging.judges import JudgesDialog, JudgmentExportDialog
from evalstudio.gui.judging.stopping import StoppingDialog, is_rating
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ActionButton
from evalstudio.project.judgments.ranking import judges
from evalstudio.project.views.query import QueryOptions
from evalstudio.tasks.judges import DOUBTFUL


class HumanDashboard(Dashboard):
    def __init__(self, session: Session) -> None:
        super().__init__(session, human=True)
        self.weights = ActionButton(
            bind(self, "judging.weights", lambda: WeightsDialog(session).open()), "", "flat"
        )
        stopping = ActionButton(bind(self, "human.stopping", self._choose_stopping), "When to stop", "flat")
        export = ActionButton(bind(self, "judging.export", self._export), "", "flat")
        self.counting = ActionButton(bind(self, "human.counting", self._choose_judges), "Who counts", "flat")
        self.toolbar.add(stopping, self.counting, self.weights, export)

    def show_options(self, options: QueryOptions) -> None:
        super().show_options(options)
        self.weights.setVisible("mqm" in options.metrics)

    def _choose_stopping(self) -> None:
        StoppingDialog(self.session, self._metrics()).open()

    def _metrics(self) -> list[Metric]:
        return list(self.options.metrics.values()) if self.options else []

    def _choose_judges(self) -> None:
        doubts = {
            str(block.table.rows[row][0]): tip
            for block in self.blocks.blocks
            if isinstance(block, Listing)
            for (row, column), tip in block.cell_tips.items()
            if column == "Assessment" and tip.startswith(DOUBTFUL)
        }
        rated = any(metric.higher_is_better and is_rating(metric) for metric in self._metrics())
        JudgesDialog(self.session, doubts, rated).open()

    def _export(self) -> None:
        """The judges while their table is shown, and otherwise the judgments."""
        store, name = self.session.store, self.session.dataset_name
        if self.query.view == "judges":
            ask_to_save_table(self.session, f"{name} judges", lambda: judges(store, name))
        else:
            JudgmentExportDialog(self.session, any(metric.name == "mqm" for metric in self._metrics())).open()
