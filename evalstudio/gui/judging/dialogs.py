"""How a dataset is judged, and what its errors cost."""

from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox

from evalstudio.annotations.judgments import Protocol
from evalstudio.annotations.protocols import PROTOCOLS
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import Choice, Dialog
from evalstudio.gui.widgets.editor import TextEditor
from evalstudio.metrics.human.ratings import MqmWeights
from evalstudio.project.judgments.rules import Rules, set_rules, set_weights

PROTOCOL_TITLES = {str(protocol): spec.title for protocol, spec in PROTOCOLS.items()}


class RulesDialog(Dialog):
    def __init__(self, session: Session) -> None:
        hint = "Judgments already given stay, and count under their own protocol."
        super().__init__(session.window, "Judging settings", "Apply", hint)
        assert session.dataset is not None
        self._session, rules = session, Rules.of(session.dataset.settings)
        self.protocol = self.add_field("Protocol", Choice("Protocol", PROTOCOL_TITLES, rules.protocol.value))
        self.repeats = QSpinBox(suffix="% of pairs, with the sides swapped", maximum=100, value=rules.repeats)
        self.steps = [QLineEdit(step) for step in rules.steps]
        self.categories = QCheckBox("Ask for MQM categories; the score is then optional")
        self.categories.setChecked(rules.categories)
        self.references = QCheckBox("Judge them too, hidden among the systems")
        self.references.setChecked(rules.references)
        self.seed = QLineEdit(rules.seed)
        self.seed.setToolTip("Decides the order of the queue and the sides.")
        self.add_field("Repeat", self.repeats)
        for number, step in enumerate(self.steps, 1):
            self.add_field(f"Step {number}", step)
        self.add_field("Errors", self.categories)
        self.add_field("References", self.references)
        self.add_field("Seed", self.seed)
        self.setMinimumWidth(520)
        self.protocol.chosen.connect(self._show_fields)
        self._show_fields()

    def _show_fields(self) -> None:
        spec = PROTOCOLS[Protocol(self.protocol.value)]
        self.form.setRowVisible(self.repeats, spec.paired)
        self.form.setRowVisible(self.categories, spec.marks_errors)
        for step in self.steps:
            self.form.setRowVisible(step, spec.stepped)

    def submit(self) -> None:
        rules = Rules(
            Protocol(self.protocol.value),
            self.seed.text().strip(),
            self.repeats.value(),
            self.categories.isChecked(),
            self.references.isChecked(),
            tuple(step.text().strip() for step in self.steps),
        )
        set_rules(self._session.store, self._session.dataset_name, rules)


class WeightsDialog(Dialog):
    def __init__(self, session: Session) -> None:
        hint = (
            "Each line names a severity, a category, or severity/category, and what one such error costs. "
            "The narrowest rule applies. A usual rule that you remove comes back."
        )
        super().__init__(session.window, "MQM weights", "Apply", hint)
        assert session.dataset is not None
        self._session = session
        weights = str(MqmWeights(session.dataset.settings.get("mqm_weights", "")))
        self.rules = TextEditor("Weights", weights.replace(",", "\n").replace("=", " = "))
        self.body.addWidget(self.rules)

    def submit(self) -> None:
        set_weights(self._session.store, self._session.dataset_name, self.rules.value)
