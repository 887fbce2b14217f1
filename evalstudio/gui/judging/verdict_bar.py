"""The bar under the page: the protocol's controls, and after them the dataset's own questions."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPoint, QRect, Signal
from PySide6.QtWidgets import QWidget

from evalstudio.annotations.judgments import Protocol
from evalstudio.core.datasets import Field, Label
from evalstudio.gui.actions import Action, Command, bind
from evalstudio.gui.fields.control import FormHost
from evalstudio.gui.fields.keys import field_keys, keys_in_use
from evalstudio.gui.judging.controls import (
    LikertControls,
    NoControls,
    PreferenceControls,
    ProtocolControls,
    ScoreControls,
)
from evalstudio.gui.judging.error_controls import ErrorControls
from evalstudio.gui.judging.page_view import PageView
from evalstudio.gui.judging.post_editing import PostEditControls
from evalstudio.gui.judging.questions import QuestionBar
from evalstudio.gui.session import Session
from evalstudio.gui.spanview.picker import Picker, PickerQuestion
from evalstudio.gui.widgets import column
from evalstudio.gui.widgets.layout import stack
from evalstudio.project.judgments.rules import Rules, error_typology
from evalstudio.project.judgments.session import JudgingSession
from evalstudio.project.judgments.turns import Turn

CONTROLS: dict[Protocol, type[ProtocolControls]] = {
    Protocol.PREFERENCE: PreferenceControls,
    Protocol.LIKERT: LikertControls,
    Protocol.SCORE: ScoreControls,
    Protocol.ERRORS: ErrorControls,
    Protocol.POST_EDIT: PostEditControls,
    Protocol.QUESTIONS: NoControls,
}

Act = Callable[[JudgingSession], object]
TimedAct = Callable[[JudgingSession, float], object]


class VerdictBar(QWidget):
    """`act` saves a part of the turn on screen, and says whether that worked. `close` ends the turn."""

    changed = Signal()
    """Something else is being asked, or another widget should have the focus."""

    def __init__(
        self,
        session: Session,
        owner: QWidget,
        page: PageView,
        act: Callable[[Act], bool],
        close: Callable[[TimedAct], object],
    ) -> None:
        super().__init__()
        self.controls: ProtocolControls | None = None
        self._page, self._act, self._close = page, act, close
        self._host = FormHost(session, owner, self._open_picker, roomy=True)
        self._picker = Picker(owner)
        self._turn: Turn | None = None
        self._jumps: list[Action] = []
        """They go to the questions that have a key of their own."""
        self._made_for: tuple[Rules, Sequence[Label], Sequence[Field]] | None = None
        self.questions = QuestionBar(self._host)
        self.questions.edited.connect(self._save_answer)
        self.questions.passed.connect(self._next_question)
        self.switch = bind(owner, "judging.questions", self._switch)
        self._stack = stack(self.questions)
        self.setLayout(column(self._stack))

    @property
    def asking(self) -> bool:
        """Whether one of the dataset's questions has the keys."""
        return self.questions.index is not None

    @property
    def question(self) -> str:
        return self.questions.title if self.asking else self.controls.question if self.controls else ""

    def focus_widget(self) -> QWidget | None:
        return self.questions.control or (self.controls.focus_widget() if self.controls else None)

    def prepare(self, judging: JudgingSession) -> bool:
        """Make the controls for a session. False if those that are there still serve."""
        rules, typology = judging.rules, error_typology(judging.store, judging.dataset)
        if (rules, typology, judging.questions) == self._made_for:
            return False
        self._made_for = rules, typology, judging.questions
        if self.controls:
            self.controls.dismiss()
        self.controls = controls = CONTROLS[rules.protocol](self._host, rules, self._page, typology)
        controls.preferred.connect(lambda outcome: self._close(lambda j, time: j.prefer(outcome, time)))
        controls.rated.connect(self._rate)
        controls.finished.connect(self._finish_editing)
        controls.paused.connect(self._save_edit)
        controls.marked.connect(lambda errors, description: self._act(lambda j: j.mark(errors, description)))
        controls.refused.connect(self._host.session.notify)
        controls.focus_moved.connect(self.changed)
        self._stack.addWidget(controls)
        # The page would otherwise change its height, and perhaps its type, with each question.
        self._stack.setMinimumHeight(controls.minimumSizeHint().height())
        taken = keys_in_use(self._host.pane.parentWidget() or self)
        self.questions.set_questions(judging.questions, taken)
        for action in self._jumps:
            action.unbind()
        keys = field_keys(judging.questions, {*taken, *(label.key.upper() for label in typology)})
        self._jumps = [
            bind(
                self._host.pane,
                Command(f"fields.{each.name}", each.name, (key,), section="Fields"),
                partial(self._jump, n),
            )
            for n, each in enumerate(judging.questions)
            if each.key and (key := keys.get(each.name))
        ]
        return True

    def show_turn(self, turn: Turn | None, fresh: bool) -> None:
        self._turn = turn
        if fresh or turn is None:
            self._picker.dismiss()
            self.questions.ask(0 if turn and self._only_questions() else None)
        self._enable()
        if turn and self.controls:
            self.controls.show_turn(turn, fresh)
            self.questions.show_judgment(turn.judgment)

    def _only_questions(self) -> bool:
        return isinstance(self.controls, NoControls) and bool(self.questions.questions)

    def _enable(self) -> None:
        asks = self._turn is not None and not self._turn.identical
        self.switch.setEnabled(asks and bool(self.questions.questions))
        for action in self.controls.bound.values() if self.controls else ():
            action.setEnabled(asks and not self.asking)
        self._stack.setCurrentWidget(self.questions if self.asking else self.controls or self.questions)

    def _ask(self, index: int | None) -> None:
        self.questions.ask(index)
        self.show_turn(self._turn, fresh=False)
        self.changed.emit()
        if self.questions.control:
            self.questions.control.start()

    def _jump(self, index: int) -> None:
        if self.switch.isEnabled() and self.questions.finish_typing():
            self._ask(index)

    def _switch(self) -> None:
        """Each question in turn, and then the protocol's controls again."""
        if self.questions.finish_typing():
            following = 0 if self.questions.index is None else self.questions.index + 1
            first = 0 if self._only_questions() else None
            self._ask(following if following < len(self.questions.questions) else first)

    def _rate(self, value: float | None) -> None:
        if self._first_unanswered() is None:
            self._close(lambda judging, time: judging.rate(value, time))
        elif self._act(lambda judging: judging.put_rating(value)):
            self._after_verdict()

    def _save_edit(self) -> None:
        """Not an empty text, which the judge is about to write afresh."""
        if self.controls and (self.controls.unsaved_edit() or "").strip():
            self._act(lambda judging: None)

    def _finish_editing(self) -> None:
        if self._first_unanswered() is None or self._act(lambda judging: None):
            self._after_verdict()

    def _after_verdict(self) -> None:
        if (index := self._first_unanswered()) is None:
            self._close(JudgingSession.finish)
        else:
            self._ask(index)

    def _first_unanswered(self, required: bool = False) -> int | None:
        answered = {name for name, _ in self._turn.judgment.attributes} if self._turn else set()
        questions = enumerate(self.questions.questions)
        return next(
            (n for n, q in questions if q.name not in answered and (q.required or not required)), None
        )

    def _save_answer(self, question: Field, values: Sequence[str]) -> None:
        self._act(lambda judging: judging.answer(question, values))

    def _next_question(self) -> None:
        index, turn, controls = self.questions.index, self._turn, self.controls
        assert index is not None and turn and controls
        lacking = self._first_unanswered(required=True)
        if lacking is not None and lacking <= index:
            self._host.session.notify(f"{self.questions.questions[lacking].name} needs an answer.")
            self._ask(lacking)
        elif index + 1 < len(self.questions.questions):
            self._ask(index + 1)
        elif controls.rules.spec.mean and turn.judgment.value is None and not controls.rules.score_optional:
            self._ask(None)
        else:
            self._close(JudgingSession.finish)

    def _open_picker(self, question: PickerQuestion) -> None:
        """Beside the selected words, or else above the bar."""
        view, owner = self._page.view, self._host.pane
        box = view.extent_rect(*view.pieces[0]) if view.pieces and not self.asking else None
        if box:
            beside = box.toRect().translated(view.viewport().mapTo(owner, QPoint()))
        else:
            beside = QRect(self.mapTo(owner, QPoint(12, 0)), self.size())
        self._picker.ask(question, beside)
