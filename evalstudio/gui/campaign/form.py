"""The fields of a campaign's plan."""

from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDoubleSpinBox, QLayout, QLineEdit, QSpinBox, QWidget

from evalstudio.annotations.campaigns import EVEN, Plan
from evalstudio.core.datasets import Field, Label
from evalstudio.gui.judging.rules_form import RulesForm
from evalstudio.gui.scheme import edit_scheme
from evalstudio.gui.session import Session
from evalstudio.gui.team.dealing import (
    MetadataChoice,
    strata_options,
    typed_names,
)
from evalstudio.gui.widgets import Choice, ElidedText, Text, column, row
from evalstudio.gui.widgets.checklist import CheckList
from evalstudio.gui.widgets.form import Form
from evalstudio.project.campaigns.planning import (
    ASSUMPTIONS,
    GOALS,
    LIMITS,
    STATED,
    USUAL_JUDGMENTS,
    Assumption,
    CampaignSetup,
)
from evalstudio.project.judgments.rules import Rules


def _rules_of(session: Session) -> Rules:
    return Rules.of(session.dataset.settings if session.dataset else {})


def _whole(name: str, tip: str = "", at_zero: str = "") -> QSpinBox:
    low, high = map(int, LIMITS[name])
    box = QSpinBox(minimum=low, maximum=high)
    box.setSpecialValueText(at_zero)
    box.setToolTip(tip)
    return box


class _AssumptionBox(QDoubleSpinBox):
    """A number that may be left to the pilot. One step below its least value stands for that."""

    def __init__(self, name: str, decimals: int, step: float) -> None:
        super().__init__(decimals=decimals, singleStep=step)
        self.setToolTip(f"{ASSUMPTIONS[name]}.")
        self.setRange(0 if LIMITS[name][0] else -step, LIMITS[name][1])
        self.show_default(None)

    def show_default(self, default: Assumption | None) -> None:
        """What the forecast uses while nothing is stated."""
        self._default = default
        self.setSpecialValueText(
            f"{default.value:.3g}{self.suffix()}: {default.source}" if default else "Not stated"
        )

    def stepBy(self, steps: int) -> None:
        if self.stated is None and self._default:
            self.setValue(self._default.value)
        super().stepBy(steps)

    @property
    def stated(self) -> float | None:
        return None if self.value() == self.minimum() else self.value()

    def state(self, value: float | None) -> None:
        self.setValue(self.minimum() if value is None else value)


class PlanForm(QWidget):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._dataset_rules = _rules_of(session)
        """As last seen. If the judging settings change them, the form follows."""
        self._systems: list[str] = []
        self._left_out: set[str] = set()
        self._questions: tuple[Field, ...] = ()
        self._categories: tuple[Label, ...] = ()
        self.protocol = RulesForm(Rules(), lambda: edit_scheme(session), brief=True)
        self.asked = self.protocol.add("Questions", ElidedText("", "muted"))
        columns = (
            self._sections(Judges=self._build_judges(), Budget=self._build_budget()),
            self._sections(Judging=self.protocol, Assumptions=self._build_assumptions()),
            self._sections(Sample=self._build_sample()),
        )
        layout = row(spacing=28, margins=(20, 14, 20, 8))
        for each in columns:
            layout.addLayout(each, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.judges)
        self.judges.textChanged.connect(self._edited)
        self.systems.chosen.connect(self._choose_systems)
        self.protocol.changed.connect(self._edited)
        self.protocol.references.chosen.connect(self.offer)
        for choice in (self.goal, self.tutorial, self.unit, self.strata, self.pilot):
            choice.chosen.connect(self._edited)
        numbers: list[QSpinBox | QDoubleSpinBox] = [*self.findChildren(QSpinBox)]
        numbers += self.findChildren(QDoubleSpinBox)
        for number in numbers:
            number.valueChanged.connect(self._edited)
            number.setMinimumWidth(90)

    @staticmethod
    def _sections(**forms: Form) -> QLayout:
        pieces = (piece for title, form in forms.items() for piece in (Text(title, "heading"), form, 8))
        return column(*pieces, None)

    def _build_judges(self) -> Form:
        form = Form()
        self.judges = form.add("Names", QLineEdit(placeholderText="With commas between them"))
        self.overlap = form.add("Overlap", QSpinBox(suffix="% goes to everyone", maximum=100, singleStep=5))
        self.overlap.setToolTip("It comes early in everyone's queue, and shows how well the judges agree.")
        self.checks = form.add("Checks", _whole("checks", "Damaged outputs, which show who pays attention."))
        self.checks.setMinimum(-1)
        self.checks.setSpecialValueText("5%, or more of a small share")
        self.checks.setSuffix(" for each judge")
        self.tutorial = form.add(
            "Tutorial", Choice("Tutorial", {"yes": "A few pages, with feedback", "no": "None"})
        )
        self.tutorial.setToolTip(
            "Damaged outputs, or those of your own judgments that you have marked for it."
        )
        return form

    def _build_budget(self) -> Form:
        form = self._budget = Form()
        self.goal = form.add("Goal", Choice("Goal", GOALS))
        self.goal.setToolTip("To find the best or a ranking, judgments go to the pairs that are still open.")
        self.judgments = QSpinBox(minimum=1, maximum=int(LIMITS["judgments"][1]), singleStep=100)
        self.hours = QDoubleSpinBox(decimals=2, minimum=0.01, maximum=LIMITS["hours"][1], value=10)
        self.judgments.setAccessibleName("Judgments")
        self.hours.setAccessibleName("Hours")
        self.unit = Choice("The budget's unit", ("judgments", "hours"))
        form.add("In all", row(self.judgments, self.hours, self.unit))
        self.rounds = form.add("Rounds", _whole("rounds", "More rounds of hand-outs can stop sooner."))
        return form

    def _build_sample(self) -> Form:
        form = self._sample = Form()
        self.systems = form.add("Systems", CheckList("Systems", 9))
        self.documents = form.add(
            "Documents", _whole("documents", "The most to sample.", "As many as it takes")
        )
        tip = "How many segments in a row are taken from a document. Many short excerpts show more."
        self.segments = form.add("Excerpts", _whole("segments", tip, "To suit the budget"))
        self.segments.setSuffix(" segments")
        self.strata = form.add("Mix evenly", MetadataChoice("Mix evenly"))
        self.seed = form.add("Seed", _whole("seed", "The same seed gives the same sample."))
        return form

    def _build_assumptions(self) -> Form:
        form = self._assumptions = Form()
        self.pilot = form.add("Pilot", Choice("Pilot"))
        self.pilot.setToolTip("Its judgments give whatever you do not state here.")
        self.seconds = form.add("Pace", _AssumptionBox("seconds", 1, 5))
        self.seconds.setSuffix(" seconds")
        self.spread = form.add("Spread", _AssumptionBox("spread", 3, 1))
        self.correlation = form.add("Correlation", _AssumptionBox("correlation", 2, 0.05))
        return form

    def show_basis(self, basis: Mapping[str, Assumption]) -> None:
        for name in ASSUMPTIONS:
            used = basis.get(name)
            getattr(self, name).show_default(used if used and used.source != STATED else None)

    @property
    def setup(self) -> CampaignSetup:
        in_hours = self.unit.value == "hours"
        plan = Plan(
            judges=tuple(typed_names(self.judges.text())),
            systems=tuple(name for name in self._systems if name not in self._left_out),
            goal=self.goal.value,
            overlap=self.overlap.value() / 100,
            judgments=0 if in_hours else self.judgments.value(),
            hours=self.hours.value() if in_hours else 0.0,
            rounds=self.rounds.value(),
            documents=self.documents.value(),
            segments=self.segments.value(),
            strata=self.strata.field,
            seed=self.seed.value(),
            tutorial=self.tutorial.value == "yes",
            checks=None if self.checks.value() < 0 else self.checks.value(),
            pilot=self.pilot.value,
            seconds=self.seconds.stated,
            spread=self.spread.stated,
            correlation=self.correlation.stated,
        )
        return CampaignSetup(
            self._session.dataset_name, plan, self.protocol.rules, self._questions, self._categories
        )

    def show_setup(self, setup: CampaignSetup) -> None:
        plan, self._questions, self._categories = setup.plan, setup.questions, setup.categories
        self._dataset_rules = _rules_of(self._session)
        self.protocol.show_rules(setup.rules)
        self.offer()
        self._left_out = set(self._systems) - set(plan.systems or self._systems)
        self.judges.setText(", ".join(plan.judges))
        self.overlap.setValue(round(100 * plan.overlap))
        self.goal.set_value(plan.goal)
        self.tutorial.set_value("yes" if plan.tutorial else "no")
        self.checks.setValue(-1 if plan.checks is None else plan.checks)
        self.unit.set_value("hours" if plan.hours else "judgments")
        self.hours.setValue(plan.hours or self.hours.value())
        self.judgments.setValue(plan.judgments or USUAL_JUDGMENTS)
        for name in ("rounds", "documents", "segments", "seed"):
            getattr(self, name).setValue(getattr(plan, name))
        for name in ASSUMPTIONS:
            getattr(self, name).state(getattr(plan, name))
        self.pilot.set_value(plan.pilot)
        self.strata.set_field(plan.strata)
        self.offer()

    def lacking(self, plan: Plan) -> list[str]:
        """What a plan names that the form, now that it shows that plan, could not offer."""
        shown = self.setup.plan
        names = [name for name in plan.systems if name not in shown.systems]
        names += [name for name in plan.judges if name.strip() not in shown.judges]
        names += [plan.strata] if plan.strata and plan.strata != shown.strata else []
        return names + [plan.pilot] * (plan.pilot not in (shown.pilot, self._session.dataset_name))

    def offer(self) -> None:
        """Show the choices that the dataset now calls for."""
        session = self._session
        if (rules := _rules_of(session)) != self._dataset_rules:
            self._dataset_rules = rules
            self.protocol.show_rules(rules)
        roles = self.protocol.rules.judged_roles
        self._systems = [
            layer.name for layer in session.project.layers(session.dataset_name) if layer.role in roles
        ]
        self.systems.show_values(self._systems, set(self._systems) - self._left_out)
        self.strata.set_options(strata_options(session.store.items.of_each_shape(session.dataset_name)))
        self._sample.setRowVisible(self.strata, self.strata.count() > 1)
        others = [each.name for each in session.project.datasets() if each.task == session.task.name]
        pilots = {name: name for name in others if name != session.dataset_name}
        self.pilot.set_options({"": "This dataset's judgments", **pilots})
        self._assumptions.setRowVisible(self.pilot, bool(pilots))
        self._edited()

    def _choose_systems(self, chosen: list[str]) -> None:
        self._left_out = set(self._systems) - set(chosen)
        self._edited()

    def _edited(self) -> None:
        self.hours.setVisible(self.unit.value == "hours")
        self.judgments.setVisible(self.unit.value != "hours")
        self._budget.setRowVisible(self.rounds, self.goal.value != EVEN)
        fields = (*self._session.store.fields.all(self._session.dataset_name), *self._questions)
        asked = dict.fromkeys(field.name for field in fields if field.is_for_judges)
        self.asked.setText(", ".join(asked))
        self.protocol.setRowVisible(self.asked, bool(asked) and not self.protocol.rules.spec.paired)
        self.changed.emit()
