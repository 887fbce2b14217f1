"""The choices that say when judging may stop."""

from collections.abc import Iterable

from PySide6.QtWidgets import QDoubleSpinBox

from evalstudio.core.scores import Metric
from evalstudio.gui.dialogs.working import WorkingDialog
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import Choice, Text
from evalstudio.metrics.human.preferences import BRADLEY_TERRY, WIN_RATE
from evalstudio.project.judgments.stopping import chosen_analysis, set_stopping
from evalstudio.tasks.stopping import (
    FIXED,
    PREFERENCE,
    SEQUENTIAL,
    difference_scale,
)

_ANALYSES = {
    "": "Automatic: p-values for an ended campaign or an imported study",
    SEQUENTIAL: "Sequential: more judgments may come",
    FIXED: "Fixed size: it is over for good, at the size that I intended",
}


def is_rating(metric: Metric) -> bool:
    """Whether a human score is a mean, and not made from preferences."""
    return metric.name not in (BRADLEY_TERRY.name, WIN_RATE.name)


class StoppingDialog(WorkingDialog):
    def __init__(self, session: Session, metrics: Iterable[Metric]) -> None:
        hint = (
            "With the sequential analysis you may look at any time, and stop when you like. "
            "Two systems are too close to matter once they are shown to differ by less than the margin."
        )
        super().__init__(session, "When to stop", "Apply", hint)
        assert session.dataset is not None
        settings = session.dataset.settings
        self.margins: dict[str, QDoubleSpinBox] = {}
        ratings = (metric if is_rating(metric) else None for metric in metrics)
        for metric in dict.fromkeys(ratings):
            scale = difference_scale(metric, settings)
            box = QDoubleSpinBox(suffix=f" {scale.unit}", maximum=scale.width / 4, value=scale.margin)
            box.setSingleStep(1 if scale.width >= 100 else 0.1)
            self.margins[metric.name if metric else PREFERENCE] = box
            self.add_field(f"{metric.title if metric else 'Preference'} margin", box)
        self.analysis = self.add_field("Analysis", Choice("Analysis", _ANALYSES))
        self.analysis.setEnabled(False)
        self.add_body(self.progress)
        self.setMinimumWidth(620)
        self.work("Reading the judgments", self._show_analysis, chosen_analysis, session.dataset_name)

    def _show_analysis(self, analysis: tuple[str, str]) -> None:
        chosen, why_no_end = analysis
        self.analysis.set_value(chosen)
        for widget in (self.analysis, self.ok):
            widget.setEnabled(True)
        if why_no_end:
            self.form.setRowVisible(self.analysis, False)
            self.add_field("Analysis", Text(f"Sequential. {why_no_end}", wrap=True))

    def failed(self) -> None:
        """If the present analysis could not be read, applying would replace it unasked."""
        self.ok.setEnabled(self.analysis.isEnabled())

    def submit(self) -> bool:
        margins = {name: box.value() for name, box in self.margins.items()}
        self.work(
            "Saving", self._saved, set_stopping, self.session.dataset_name, self.analysis.value, margins
        )
        return False

    def _saved(self, _: None) -> None:
        self.done(self.DialogCode.Accepted)
