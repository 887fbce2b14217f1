"""Writing the HTML report from the window."""

from PySide6.QtWidgets import QCheckBox

from evalstudio.gui.alerts import show_in_system
from evalstudio.gui.dialogs.saving import choose_output
from evalstudio.gui.dialogs.working import WorkingDialog
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import Choice
from evalstudio.project.exports.reporting import report
from evalstudio.project.scores.scoring import Choices
from evalstudio.project.scores.slices import describe


class ReportDialog(WorkingDialog):
    def __init__(self, session: Session) -> None:
        hint = "One HTML file with the scores, plots, settings and hashes of the inputs. It needs no network."
        super().__init__(session, "Write a report", "Write…", hint)
        where = describe(session.choices.where)
        this = f"{session.dataset_name}, as on the dashboard" + (f" ({where})" if where else "")
        self.scope = Choice("Datasets", {"this": this, "all": "Every dataset, with its usual settings"})
        self.examples = QCheckBox("Quote texts on which the first two systems differ")
        self.browse = QCheckBox("Open it in the browser")
        self.browse.setChecked(True)
        self.add_field("Report on", self.scope)
        self.add_body(self.examples, self.browse, self.progress)

    def submit(self) -> bool:
        session, whole = self.session, self.scope.value == "all"
        name = session.project.path.stem if whole else session.dataset_name
        if target := choose_output(self, "Write the report", f"{name}.html", "Web pages (*.html)"):
            self._target = target
            dataset, choices = (None, Choices()) if whole else (session.dataset_name, session.choices)
            chosen = {**choices.keywords(), "examples": self.examples.isChecked()}
            self.work("Writing the report", self._finish, report, target, dataset, overwrite=True, **chosen)
        return False

    def _finish(self, passed: list[str]) -> None:
        self.session.notify(" ".join([f"Wrote {self._target}.", *passed]))
        if self.browse.isChecked():
            show_in_system(self._target)
        self.done(self.DialogCode.Accepted)
