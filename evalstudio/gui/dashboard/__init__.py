"""The dashboard: which system is better, where, and why. It is the same for every task."""

from PySide6.QtWidgets import QWidget

from evalstudio.gui.conditions import leads
from evalstudio.gui.pane import Tab, WindowAction
from evalstudio.gui.session import Session


def _make(session: Session) -> QWidget:
    from evalstudio.gui.dashboard.page import Dashboard

    return Dashboard(session)


def ask_to_report(session: Session) -> None:
    from evalstudio.gui.dashboard.report import ReportDialog

    ReportDialog(session).open()


def ask_for_results_table(session: Session) -> None:
    from evalstudio.gui.dashboard.results_table import ResultsTableDialog

    ResultsTableDialog(session).open()


def _show_outside_scores(session: Session) -> None:
    from evalstudio.gui.dialogs.outside_scores import OutsideScoresDialog

    OutsideScoresDialog(session).open()


# A hand-out has no gold, and scores would sway the annotator whose work it is.
TABS = (Tab("dashboard", "Dashboard", _make, icon="chart-bar", applies=leads),)
ACTIONS = (
    WindowAction("dashboard.report", ask_to_report, names_systems=True),
    WindowAction("dashboard.paper", ask_for_results_table, names_systems=True),
    WindowAction("dashboard.outside_scores", _show_outside_scores, names_systems=True),
)
