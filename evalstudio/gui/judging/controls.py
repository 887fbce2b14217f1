"""The controls of each protocol. They signal what the judge did, and the pane saves it."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import ClassVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QSlider, QWidget

from evalstudio.annotations.judgments import ErrorSpan, Judgment, Outcome, Protocol
from evalstudio.gui import theme
from evalstudio.gui.actions import Action, bind, key_for
from evalstudio.gui.spanview import Mark, SpanView
from evalstudio.gui.widgets import ActionButton, Choice, Text, column, row
from evalstudio.project.judgments.rules import Rules
from evalstudio.resources import resource

_ANCHORS = ("no meaning left", "some meaning", "most meaning", "perfect")
"""What the scale means at its ends, and at each third between them."""
_NUMBER = re.compile(r"\d+([.,]\d{0,2})?")


class ProtocolControls(QWidget):
    """`owner` holds both the controls and the text, so that the keys work in either."""

    preferred = Signal(object)
    rated = Signal(object)
    marked = Signal(object, str)
    refused = Signal(str)

    question: ClassVar[str] = "How good is it?"
    hint: str
    """How to judge, for the side panel."""

    def __init__(self, owner: QWidget, rules: Rules, view: SpanView) -> None:
        super().__init__()
        self.rules, self.view, self._owner = rules, view, owner
        self.bound: dict[str, Action] = {}
        self._choices: dict[object, Action] = {}
        self.build()

    def build(self) -> None:
        raise NotImplementedError

    def show_judgment(self, judgment: Judgment, fresh: bool) -> None:
        """`fresh` is False when the turn is the one already shown."""
        for verdict, action in self._choices.items():
            action.setChecked(verdict in (judgment.outcome, judgment.value))

    def is_typing(self, event: QKeyEvent) -> bool:
        """Whether a key continues what is being typed, and so is no command."""
        return False

    def take_key(self, event: QKeyEvent) -> bool:
        return False

    def dismiss(self) -> None:
        for action in self.bound.values():
            action.unbind()
        self.hide()
        self.deleteLater()

    def bind(self, name: str, run: Callable[[], object]) -> Action:
        self.bound[name] = action = bind(self._owner, name if "." in name else f"judging.{name}", run)
        return action

    def choice(self, name: str, title: str, verdict: Outcome | int) -> ActionButton:
        """A button and key that give a verdict at once. It is checked while that verdict stands."""
        signal = self.preferred if isinstance(verdict, Outcome) else self.rated
        self._choices[verdict] = action = self.bind(name, partial(signal.emit, verdict))
        action.setCheckable(True)
        button = ActionButton(action, title)
        button.setMinimumHeight(40)
        return button


class PreferenceControls(ProtocolControls):
    question = "Which is better?"
    hint = "One key judges and brings the next pair. Names are hidden and sides shuffled."

    def build(self) -> None:
        layout = row()
        layout.addWidget(self.choice("left", "Left is better", Outcome.FIRST), 3)
        layout.addWidget(self.choice("tie", "Tie", Outcome.TIE), 2)
        layout.addWidget(self.choice("both_bad", "Both bad", Outcome.BOTH_BAD), 2)
        layout.addWidget(self.choice("right", "Right is better", Outcome.SECOND), 3)
        self.setLayout(layout)


class LikertControls(ProtocolControls):
    hint = "One key rates and brings the next output. Names are hidden and the order shuffled."

    def build(self) -> None:
        layout = row()
        for number, step in enumerate(self.rules.steps, 1):
            name, _, meaning = step.partition(":")
            if not meaning or len(name) > 14:
                name, meaning = str(number), step
            words = Text(meaning.strip(), "muted", wrap=True)
            words.setMinimumWidth(1)
            words.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
            layout.addLayout(
                column(self.choice(f"step_{number}", name, number), words, spacing=4, grow=words), 1
            )
        self.setLayout(layout)


class ScoreControls(ProtocolControls):
    """The slider starts without a value, so that no score is given by default."""

    def build(self) -> None:
        self._low, self._high = low, high = self.rules.spec.scale
        self._wanted = f"a score from {low} to {high}"
        self.hint = f"Type {self._wanted} or use the slider, then press {key_for('judging.confirm')}."
        self.value: float | None = None
        self._typed = ""
        self._refused = False
        """Whether what was typed has been refused, so that the next key starts again."""
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(low, high)
        self.slider.setMinimumHeight(22)
        self.slider.setAccessibleName("Score")
        self.slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderPressed.connect(self._slid)
        self.figure = Text("", "title")
        self.figure.setAccessibleName("Score")
        self.figure.setFixedWidth(60)
        self.figure.setAlignment(Qt.AlignmentFlag.AlignCenter)
        anchors = row()
        for index, anchor in enumerate(_ANCHORS):
            anchors.addStretch(bool(index))
            anchors.addWidget(Text(f"{low + (high - low) * index // 3}: {anchor}", "muted"))
        scale = column(self.slider, anchors, spacing=2)
        confirm = ActionButton(self.bind("confirm", self._confirm), "Next", "primary")
        self.lines = column(row(scale, self.figure, confirm, grow=scale), spacing=10)
        self.setLayout(self.lines)

    def show_judgment(self, judgment: Judgment, fresh: bool) -> None:
        if fresh:
            self._set(judgment.value)

    def is_typing(self, event: QKeyEvent) -> bool:
        erases = event.key() == Qt.Key.Key_Backspace
        return bool(self._typed) and (erases or (event.text() in (".", ",") and not self._refused))

    def take_key(self, event: QKeyEvent) -> bool:
        steps = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
        if event.text().isdecimal() or event.text() in ("-", ".", ","):
            self._type(("" if self._refused else self._typed) + event.text())
        elif step := steps.get(Qt.Key(event.key())):
            start = (self._low + self._high) // 2 if self.value is None else self.value
            self._set(min(max(start + step, self._low), self._high))
        elif event.key() == Qt.Key.Key_Backspace:
            self._type(self._typed[:-1])
        else:
            return False
        return True

    def _type(self, typed: str) -> None:
        """What is not a score stays on screen as it was typed, and has no value."""
        number = float(typed.replace(",", ".")) if _NUMBER.fullmatch(typed) else None
        self._set(number if number is not None and self._low <= number <= self._high else None, typed)

    def _set(self, value: float | None, typed: str = "") -> None:
        self.slider.setValue(round(value or 0))
        self.value, self._typed, self._refused = value, typed, False
        self.figure.setText(typed[-5:] or ("–" if value is None else f"{value:.4g}"))
        wrong = bool(typed) and value is None
        self.figure.setStyleSheet(f"color: {theme.colours().bad.name()}" if wrong else "")

    def _slid(self) -> None:
        self._set(self.slider.value())

    def _confirm(self) -> None:
        if self.value is None and self._typed:
            self._refused = True
            self.refused.emit(f"{self._typed} is not {self._wanted}. Type it again.")
        elif self.value is None and not self.rules.score_optional:
            self.refused.emit(f"Type {self._wanted} first.")
        else:
            self.rated.emit(self.value)


class ErrorControls(ScoreControls):
    question = "Mark the errors, then give a score"

    def build(self) -> None:
        super().build()
        view = self.view
        self._errors: tuple[ErrorSpan, ...] = ()
        tools = row(spacing=6)
        for severity in ("minor", "major"):
            tools.addWidget(
                ActionButton(self.bind(severity, partial(self._mark, severity)), severity.capitalize())
            )
        for severity in ("minor", "major"):
            action = self.bind(f"{severity}_omission", partial(self._omit, severity))
            tools.addWidget(ActionButton(action, f"{severity.capitalize()} omission"))
        tools.addWidget(ActionButton(self.bind("spans.delete", self._delete), "", "flat"))
        tools.addStretch(1)
        self.bind("spans.next", view.step)
        self.bind("spans.previous", partial(view.step, False))
        self.bind("spans.characters", lambda: view.set_by_character(not view.by_character)).setCheckable(True)
        names = resource("labels", "mqm.txt").read_text(encoding="utf-8").splitlines()
        # The specific part comes first, so that typing its first letters finds it in the list.
        titles = {name: " · ".join(reversed(name.split("/"))) for name in names}
        self.category = Choice("Category of the error", {"": "No category", **titles})
        self.category.chosen.connect(self._categorise)
        self.lines.insertLayout(0, tools)
        if self.rules.categories:
            opener = ActionButton(self.bind("category", self.category.showPopup), "Category", "flat")
            self.lines.insertLayout(1, row(opener, self.category, None))
        view.selection_made.connect(self._selected)
        view.current_changed.connect(self._show_current)
        view.mark_activated.connect(self._toggle)
        view.edge_dragged.connect(self._resize)
        keys = {name: key_for(f"judging.{name}") for name in ("minor", "major", "confirm")}
        self.hint = (
            f"Drag over an error, or select it with the arrows and press {keys['minor']} or {keys['major']}. "
            f"A major error changes the meaning. Then type a score and press {keys['confirm']}."
        )

    def show_judgment(self, judgment: Judgment, fresh: bool) -> None:
        super().show_judgment(judgment, fresh)
        self._errors = judgment.errors
        self._show_current()

    def _show_current(self) -> None:
        index = self._current_error()
        self.category.set_value("" if index is None else self._errors[index].category)
        for name in self.bound.keys() & {"category", "spans.delete"}:
            self.bound[name].setEnabled(index is not None)
        self.category.setEnabled(index is not None)

    def _current_error(self) -> int | None:
        mark = self.view.target(exact=True)
        return mark.payload if mark and mark.payload < len(self._errors) else None

    def _put(self, index: int | None, error: ErrorSpan, description: str) -> None:
        if self.value is not None:
            # Digits typed after this edit start a new score.
            self._set(self.value)
        index = len(self._errors) if index is None else index
        self.marked.emit((*self._errors[:index], error, *self._errors[index + 1 :]), description)
        self.view.set_current(next((mark for mark in self.view.marks if mark.payload == index), None))
        self.view.setFocus()

    def _selected(self) -> None:
        if self.view.pieces and self._current_error() is None:
            self._mark("minor")

    def _mark(self, severity: str) -> None:
        if (index := self._current_error()) is not None:
            self._put(index, self._errors[index].with_severity(severity), "Change an error's severity")
        elif pieces := self.view.pieces:
            self._put(None, ErrorSpan(pieces[0][0], pieces[-1][1], severity), "Mark an error")
        else:
            self.refused.emit("Select the words of the error first.")

    def _omit(self, severity: str) -> None:
        category = "Accuracy/Omission" if self.rules.categories else ""
        self._put(None, ErrorSpan(None, None, severity, category), "Mark an omission")

    def _toggle(self, mark: Mark) -> None:
        self.view.set_current(mark)
        self._mark("major" if self._errors[mark.payload].severity == "minor" else "minor")

    def _resize(self, mark: Mark, pieces: tuple[tuple[int, int], ...]) -> None:
        moved = replace(self._errors[mark.payload], start=pieces[0][0], end=pieces[-1][1])
        self._put(mark.payload, moved, "Move an error's edge")

    def _categorise(self, category: str) -> None:
        if (index := self._current_error()) is not None:
            self._put(index, replace(self._errors[index], label=category), "Choose an error's category")

    def _delete(self) -> None:
        if (index := self._current_error()) is not None:
            self.view.set_selection(None)
            self.marked.emit((*self._errors[:index], *self._errors[index + 1 :]), "Delete an error")


CONTROLS: dict[Protocol, type[ProtocolControls]] = {
    Protocol.PREFERENCE: PreferenceControls,
    Protocol.LIKERT: LikertControls,
    Protocol.SCORE: ScoreControls,
    Protocol.ERRORS: ErrorControls,
}
