"""Choosing the judges who count, and exporting their judgments."""

from collections.abc import Mapping

from PySide6.QtWidgets import QCheckBox

from evalstudio.annotations.team.record import takes_part
from evalstudio.core.datasets import Role
from evalstudio.gui.dialogs.saving import choose_output
from evalstudio.gui.dialogs.working import WorkingDialog
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import Choice, Dialog, Text, tooltip
from evalstudio.gui.widgets.checklist import CheckList
from evalstudio.project.judgments.counting import leave_out_judges, standardise_ratings
from evalstudio.project.judgments.exporting import EXPORT_FORMATS, SUFFIXES, export_judgments
from evalstudio.tasks.judged import STANDARDISE


class JudgesDialog(Dialog):
    def __init__(self, session: Session, doubts: Mapping[str, str], has_ratings: bool) -> None:
        hint = (
            "Untick a judge to leave them out of the ranking and of agreement. Their judgments are kept, and "
            "the signature names them. Go by their checks, not by whom they favour."
        )
        super().__init__(session.window, "Judges who count", "Apply", hint)
        assert session.dataset is not None
        self._session = session
        layers = [
            each for each in session.project.layers(session.dataset_name) if each.role is Role.ANNOTATOR
        ]
        self._names = [layer.name for layer in layers]
        self.judges = CheckList("Judges", 12)
        self.judges.show_values(self._names, [layer.name for layer in layers if takes_part(layer)])
        self.standardise = QCheckBox("Standardise ratings by judge")
        self._standardised = session.dataset.settings.get(STANDARDISE) == "yes"
        self.standardise.setChecked(self._standardised)
        self.standardise.setToolTip(
            tooltip("Evens out how harsh each judge is, and how much of the scale they use.")
        )
        said = Text("", "muted", wrap=True)
        self.add_body(self.judges, said, self.standardise)
        said.say("\n".join(f"{name}. {doubt}." for name, doubt in list(doubts.items())[:8]))
        self.standardise.setVisible(has_ratings or self._standardised)
        self.judges.setFocus()

    def submit(self) -> None:
        store, dataset = self._session.store, self._session.dataset_name
        with store.step("Choose the judges who count"):
            leave_out_judges(store, dataset, set(self._names) - set(self.judges.checked))
            if self.standardise.isChecked() != self._standardised:
                standardise_ratings(store, dataset, not self._standardised)


class JudgmentExportDialog(WorkingDialog):
    def __init__(self, session: Session, has_errors: bool) -> None:
        hint = "A table holds everything, and gives the same scores when it is imported."
        hint += " The other two hold marked errors, and you are told what they leave out." * has_errors
        super().__init__(session, "Export the judgments", "Export…", hint)
        offered = {k: title for k, title in EXPORT_FORMATS.items() if has_errors or k not in ("mqm", "esa")}
        self.format = self.add_field("Format", Choice("Format", offered))
        self.body.addWidget(self.progress)

    def submit(self) -> bool:
        dataset, chosen = self.session.dataset_name, self.format.value
        kinds = f"{self.format.currentText()} (*{SUFFIXES[chosen]})"
        if target := choose_output(self, "Export", f"{dataset} judgments{SUFFIXES[chosen]}", kinds):
            self.export(export_judgments, target, format=chosen)
        return False
