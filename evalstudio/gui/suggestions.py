"""Where a pane's suggestions come from, the controls that choose it, and the suggested values of fields."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.field_edits import values_of
from evalstudio.annotations.scheme_checks import CHOICE_TYPES
from evalstudio.core.datasets import Field, Role, Subject
from evalstudio.core.results import counted
from evalstudio.gui.actions import Action, bind
from evalstudio.gui.learning import LearningClient
from evalstudio.gui.preferences import preference, remember
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import Choice, ElidedText, Text, column, row
from evalstudio.gui.widgets.layout import panel
from evalstudio.project.annotation.suggestions import (
    SuggestedValues,
    open_values,
    rejecting_values,
    suggestions_allowed,
    with_origins,
)

_SWITCHES = {
    "earlier": ("ner.remember", "Words labelled before"),
    "learn": ("suggestions.learn", "Learn from finished work"),
    "order": ("suggestions.order", "Least sure first"),
}


class Suggestions(QObject):
    """The pane calls `refresh` as it shows an item, and finds a place for `controls`."""

    changed = Signal()
    """The sources are others, so the pane should show its item afresh."""

    def __init__(self, session: Session, pane: QWidget, spans: bool) -> None:
        super().__init__(pane)
        self._session, self._spans = session, spans
        self._preference = f"suggestions.{session.dataset_id}{session.annotator}"
        saved = preference(self._preference, dict[str, object]())
        self.system = str(saved.get("system", ""))
        """The layer that suggests, or nothing."""
        self.allowed = False
        self._fields: list[Field] = []
        self._on = {name: bool(saved.get(name)) for name in _SWITCHES if spans or name != "earlier"}
        self.commands: dict[str, Action] = {}
        self.boxes: dict[str, QCheckBox] = {}
        for name in self._on:
            command, title = _SWITCHES[name]
            action = self.commands[name] = bind(pane, command, partial(self._toggle, name))
            action.setCheckable(True)
            box = self.boxes[name] = QCheckBox(title)
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus if spans else Qt.FocusPolicy.NoFocus)
            box.setToolTip(action.toolTip())
            box.clicked.connect(action.trigger)
        self.choice = Choice("System that suggests")
        self.choice.chosen.connect(self._suggest_from)
        self.status = Text("", "muted", wrap=True) if spans else ElidedText("", "muted")
        if spans:
            pieces = (Text("Suggestions", "heading"), self.choice, *self.boxes.values(), self.status)
            self.controls = panel(column(*pieces, spacing=6))
        else:
            line = row(*self.boxes.values(), self.status, self.choice, spacing=12, margins=(22, 0, 12, 6))
            line.setStretchFactor(self.status, 1)
            self.controls = panel(line)
        self.learned = LearningClient(session, self, spans)
        self.learned.progressed.connect(self._show_status)
        self.learned.withdrawn.connect(self.changed)

    def uses(self, switch: str) -> bool:
        return self.allowed and self._on[switch]

    def refresh(self, fields: Sequence[Field]) -> None:
        session = self._session
        self._fields = [each for each in fields if each.subject is Subject.ITEM and each.type in CHOICE_TYPES]
        self.allowed = (
            session.dataset is not None
            and suggestions_allowed(session.dataset)
            and not session.blind
            and (self._spans or bool(self._fields))
        )
        systems = [layer.name for layer in session.layers() if layer.role is Role.SYSTEM]
        if self.system not in systems:
            self.system = ""
        learning = self.uses("learn") and session.layer not in systems
        self.learned.learn_from(session.layer if learning else "", self._on["order"])
        self.controls.setVisible(self.allowed)
        self.choice.set_options(
            {"": "From no system", **{name: f"From {name}" for name in systems}}, self.system
        )
        self.choice.setVisible(bool(systems))
        for name, on in self._on.items():
            self.boxes[name].setChecked(on)
            self.commands[name].setChecked(on)
            self.commands[name].setEnabled(self.allowed)
        self.boxes["order"].setVisible(self._on["learn"])
        self._show_status()

    def values(self) -> dict[str, SuggestedValues]:
        """By field, what is suggested for the open item and not yet dealt with. A system's comes first."""
        session = self._session
        if not (self._fields and self.allowed) or not (self.system or self.learned.values):
            return {}
        suggested = dict(self.learned.values)
        if self.system and self.system != session.layer:
            theirs = session.answer_in(self.system)
            for field in self._fields:
                if values := values_of(theirs, field.name):
                    suggested[field.name] = SuggestedValues(values, self.system)
        return open_values(suggested, self._fields, session.answer)

    def credited(self, answer: Answer) -> Answer:
        """An edit of the open answer, which records any suggested value that it takes or takes back."""
        return with_origins(answer, self._session.answer, self.values())

    def reject_values(self, field: str) -> None:
        if suggested := self.values().get(field):
            self._session.edit(
                rejecting_values(self._session.answer, field, suggested), "Reject a suggestion"
            )

    def _show_status(self) -> None:
        self.status.setText(("\n" if self._spans else " · ").join(self._status_lines()))
        self.status.setVisible(self._on["learn"] or not self._spans)

    def _status_lines(self) -> list[str]:
        session, learned = self._session, self.learned
        if not self.uses("learn"):
            return []
        if session.read_only():
            return ["It does not learn from a system."]
        noun = session.item_noun
        if session.layer and learned.examples is None:
            return ["Learning…"]
        if not learned.trained:
            wanted = "that have spans" if self._spans else "with different answers"
            golds = [layer.name for layer in session.layers() if layer.role is Role.GOLD]
            gold = "" if session.layer in golds else next(iter(golds), "")
            return [
                f"Finish some {noun}s {wanted}, and it will learn from them.",
                *[f"Or choose the layer {gold}, to go on from there."] * bool(gold),
            ]
        unmeasured = "Measuring…" if learned.accuracy is None else "Finish more to see its accuracy"
        accuracy = learned.accuracy or [unmeasured]
        return [*accuracy, f"Learned from {counted(learned.examples or 0, noun)}"]

    def _toggle(self, name: str) -> None:
        self._on[name] = not self._on[name]
        self._on["learn"] |= name == "order" and self._on["order"]
        self._on["order"] &= self._on["learn"]
        self._save()

    def _suggest_from(self, system: str) -> None:
        self.system = system
        self._save()

    def _save(self) -> None:
        remember(self._preference, {"system": self.system, **self._on})
        self.changed.emit()
        if isinstance(pane := self.parent(), QWidget):
            pane.setFocus()
