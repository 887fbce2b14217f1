"""The dashboard's right-hand side: what is scored against what, how, and on which items."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from evalstudio.core.datasets import Role
from evalstudio.gui import theme
from evalstudio.gui.actions import Action
from evalstudio.gui.dashboard.unit import UnitChoice
from evalstudio.gui.dialogs.options import Switch, option_field
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ActionButton, Choice, Text, column, row, tooltip
from evalstudio.gui.widgets.checklist import CheckList
from evalstudio.gui.widgets.layout import VerticalScroll, panel
from evalstudio.project.scores.selection import listed, names
from evalstudio.project.scores.slices import conditions
from evalstudio.project.views.query import QueryOptions
from evalstudio.tasks.glossary import GLOSSARY

_TESTS = {"bootstrap": "Paired bootstrap", "randomization": "Randomisation"}


class Controls(VerticalScroll):
    """The choices live in `session.choices`, so that exports and reports follow them."""

    changed = Signal()

    def __init__(
        self, session: Session, unfilter: Action, human: bool, extras: Sequence[Action] = ()
    ) -> None:
        """`extras` get a button each, below the task's options."""
        super().__init__()
        self._session = session
        self._options: QueryOptions | None = None
        self.gold, self.baseline, self.test = Choice("Gold"), Choice("Baseline"), Choice("Test", _TESTS)
        self.unit = UnitChoice(session)
        self.unit.chosen.connect(self.changed)
        self._unit_field = _field("Resample", self.unit)
        self.field = Choice("Field to filter by")
        self.values, self.systems = CheckList("Values to keep", 6), CheckList("Systems", 8)
        self._filter = Text("", "muted", wrap=True)
        self._unfilter = ActionButton(unfilter, "Clear", "flat")
        self.baseline.setToolTip(tooltip("The system that each of the others is tested against."))
        self.test.setToolTip(
            tooltip("Both are paired and two-sided. Randomisation is exact, but needs six documents or more.")
        )
        self.gold.chosen.connect(self._choose_gold)
        self.baseline.chosen.connect(lambda name: self.choose(baseline=name))
        self.test.chosen.connect(lambda name: self.choose(test=name))
        self.systems.chosen.connect(lambda chosen: self.choose(systems=chosen or None))
        self.field.chosen.connect(self.refresh)
        self.values.chosen.connect(self._choose_values)
        self.settings = {
            option.name: option_field(option, option.default) for option in session.task.usual_options
        }
        for name, control in self.settings.items():
            control.chosen.connect(partial(self._set, name))
        fields = [
            control if isinstance(control, Switch) else _field(option.title, control)
            for option, control in zip(session.task.usual_options, self.settings.values(), strict=True)
        ]
        fields += map(ActionButton, extras)
        self._gold_field = _field("Gold", self.gold)
        tests = [] if human else [_field("Baseline", self.baseline), _field("Test", self.test)]
        self._tests = _group(Text("Tests", "heading"), *tests, self._unit_field, 6)
        heading = row(Text("Filter", "heading"), None, self._unfilter)
        self._scored = _group(heading, self.field, self.values, self._filter, 6, self._tests)
        settings: list[QWidget | int] = [Text("Options", "heading"), *fields, 6] if fields else []
        automatic = _group(*settings, Text("Layers scored", "heading"), self._gold_field, self.systems)
        page = theme.styled(QWidget(), "panel")
        page.setLayout(column(self._scored, automatic, None, spacing=6, margins=12))
        automatic.setVisible(not human)
        self._human = human
        self.setWidget(page)
        self.refresh()

    def choose(self, **changes: Any) -> None:
        self._session.choices = replace(self._session.choices, **changes)
        self.refresh()
        self.changed.emit()

    def show_options(self, options: QueryOptions | None) -> None:
        if options != self._options:
            self._options = options
            self.refresh()

    def prune(self) -> None:
        """Forget the layers that have gone."""
        session, choices = self._session, self._session.choices
        known = {layer.name for layer in session.project.layers(session.dataset_name)}
        gold, systems = (
            [name for name in names(chosen) if name in known] for chosen in (choices.gold, choices.systems)
        )
        baseline = choices.baseline if choices.baseline in known else None
        session.choices = replace(choices, gold=gold or None, systems=systems or None, baseline=baseline)
        self.refresh()

    def refresh(self) -> None:
        session, options, choices = self._session, self._options, self._session.choices
        layers = session.project.layers(session.dataset_name)
        layers = [layer for layer in layers if layer.role is not Role.MODEL_JUDGE]
        golds = list(options.golds if options else names(choices.gold))
        usual = "Automatic" if choices.gold or not golds else f"Automatic: {listed(golds, 3)}"
        self.gold.set_options(
            {"": usual} | {layer.name: layer.name for layer in layers}, "".join(names(choices.gold))
        )
        self._gold_field.setVisible(session.task.needs_gold)
        layers.sort(key=lambda layer: layer.role is not Role.SYSTEM)
        offered = [layer.name for layer in layers if layer.name not in golds or len(golds) > 1]
        expected = (
            options.systems if options else [layer.name for layer in layers if layer.role is Role.SYSTEM]
        )
        self.systems.show_values(offered, names(choices.systems) or expected)
        self.systems.setVisible(bool(offered))
        settings = session.scoring_settings
        for option in session.task.usual_options:
            self.settings[option.name].set_value(settings.get(option.name, option.default))
        self._scored.setVisible(options is not None)
        if options is not None:
            where = conditions(choices.where)
            self.baseline.set_options(options.systems, choices.baseline or "")
            self.test.set_value(choices.test)
            self.unit.follow()
            self._unit_field.setVisible(options.has_documents)
            self._tests.setVisible(options.has_documents or not self._human)
            first = next(name for name in (*options.slices, *options.filters) if name in options.filters)
            self.field.set_options(options.filters.keys(), self.field.value or first)
            self.values.show_values(options.filters[self.field.value], where.get(self.field.value, ()))
            kept = "; ".join(f"{field} is {' or '.join(values)}" for field, values in where.items())
            self._filter.setText(
                f"Only where {kept}. Exports follow." if kept else "Tick values to score only those."
            )

    def _choose_gold(self, name: str) -> None:
        systems = [system for system in names(self._session.choices.systems) if system != name]
        self.choose(gold=name or None, systems=systems or None, baseline=None)

    def _choose_values(self, values: list[str]) -> None:
        where = conditions(self._session.choices.where) | {self.field.value: values}
        self.choose(where={field: kept for field, kept in where.items() if kept} or None)

    def _set(self, name: str, value: str) -> None:
        session = self._session
        if name != GLOSSARY.name:
            self.choose(settings={**(session.choices.settings or {}), name: value.strip()})
        else:
            with session.guard():
                session.change_settings({name: value})


def _group(*pieces: Any) -> QWidget:
    return panel(column(*pieces, spacing=6))


def _field(title: str, control: QWidget) -> QWidget:
    label = Text(title, "muted", wrap=True)
    label.setFixedWidth(84)
    control.setMinimumWidth(60)
    return _group(row(label, control, grow=control))
