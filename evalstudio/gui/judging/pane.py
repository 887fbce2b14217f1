"""The judging pane: it shows the current turn of a `JudgingSession`, and passes on what the judge does."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QStackedLayout

from evalstudio.annotations.judgments import Protocol
from evalstudio.core.changes import Change
from evalstudio.core.datasets import Role
from evalstudio.gui import theme
from evalstudio.gui.actions import bind
from evalstudio.gui.judging.controls import ProtocolControls
from evalstudio.gui.judging.dialogs import RulesDialog
from evalstudio.gui.judging.page_content import PageReader
from evalstudio.gui.judging.panels import JudgingSidePanel, NothingToJudge
from evalstudio.gui.judging.review import ReviewPage
from evalstudio.gui.judging.saving import VerdictSaver
from evalstudio.gui.judging.side_panels import SidePanels
from evalstudio.gui.judging.tutorial import FeedbackDialog
from evalstudio.gui.judging.verdict_bar import TimedAct
from evalstudio.gui.judging.work_area import SCROLLING_KEYS, WorkArea
from evalstudio.gui.pane import Pane
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ActionButton
from evalstudio.project.judgments.navigation import JudgingProgress
from evalstudio.project.judgments.references import has_references
from evalstudio.project.judgments.rules import ReferenceUse, set_rules
from evalstudio.project.judgments.session import JudgingSession
from evalstudio.project.judgments.turns import Turn
from evalstudio.project.judgments.tutorial import toggle_example

_STEPS = {"above": (-1, 0), "below": (1, 0), "leftward": (0, -1), "rightward": (0, 1)}


def _same_question(turn: Turn, other: Turn) -> bool:
    return (turn.item, turn.texts, turn.judgment) == (other.item, other.texts, other.judgment)


class JudgingPane(Pane):
    title = "Judge"
    icon = "scale-balance"
    annotates = False
    footer = False
    blind = True

    def __init__(self, session: Session, running_text: bool = True) -> None:
        """With `running_text`, the items form documents, and each is shown between its neighbours."""
        super().__init__(session)
        self._running_text = running_text
        self.judging: JudgingSession | None = None
        self._shown: Turn | None = None
        self._seen: int | None = None
        """The item that the session had when the pane last drew itself."""
        self._reader = PageReader(session, running_text)
        self._panels = SidePanels(session)
        self._changing = False
        """Whether the pane itself is causing the signals that it hears."""
        self._dataset = session.dataset
        runs: dict[str, Callable[[], object]] = {
            "skip": lambda: self._close_turn(JudgingSession.skip),
            "resume": self.resume,
            "skipped": lambda: self._move(JudgingSession.to_skipped),
            "reference": self._show_comparison,
            "differences": lambda: self.panel.differences.choose_next(),  # noqa: PLW0108
            "comment": lambda: self.comment.setFocus(),  # noqa: PLW0108
            "rules": self._edit_rules,
            "example": self._toggle_example,
            "panels": self._panels.toggle,
            **{name: partial(self._step, *step) for name, step in _STEPS.items()},
        }
        self.bound = {name: bind(self, f"judging.{name}", run) for name, run in runs.items()}
        self.bound["previous"] = bind(self, "item.previous", self.go_previous)
        self.bound["next"] = bind(self, "item.next", self.go_next)
        self.bound["reference"].setCheckable(True)
        self.review = ReviewPage(session, ActionButton(self.bound["resume"], kind="primary"))
        self._pages = QStackedLayout(self)
        self._work, self.message = self._build_work(), NothingToJudge(session, self.bound)
        for page in (self._work, self.message, self.review):
            self._pages.addWidget(theme.styled(page, "surface"))
        self.side = self.panel = JudgingSidePanel(self.bound)
        self.panel.protocol.chosen.connect(self._choose_protocol)
        self.panel.differences.chosen.connect(self._show_comparison)
        self.panel.differences.chosen.connect(self._take_focus)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        session.changed.connect(self._follow)

    @property
    def controls(self) -> ProtocolControls | None:
        return self.verdicts.controls

    def _build_work(self) -> WorkArea:
        work = WorkArea(self.session, self.bound, lambda act: self._saver.act(act), self._close_turn)  # noqa: PLW0108
        self._saver: VerdictSaver = VerdictSaver(work, self._named_session, self._change, self._show)
        self.page_view, self.verdicts, self.comment = work.page_view, work.verdicts, work.comment
        self.page_view.chosen.connect(lambda row, column: self._move(lambda j: j.move_to(row, column)))
        self.page_view.cramped.connect(self._panels.make_room)
        self.verdicts.changed.connect(self._take_focus)
        self.comment.editingFinished.connect(self._save_typing)
        self.comment.returnPressed.connect(self._take_focus)
        return work

    # Following the session

    def show_item(self) -> None:
        item = self.session.item
        # After a change of structure the queue is out of date until `_follow` has heard of it.
        if self._changing or item is None or (self.judging and self.session.dataset is not self._dataset):
            return
        self.session.set_blind(not self.session.overlay)
        moved = self._seen not in (None, item.id)
        if self.judging is None or self.judging.judge != self.session.layer:
            self._load()
        judging, nothing_here = self.judging, False
        if judging and moved and not self.session.overlay:
            already_there = judging.current is not None and judging.current.item == item.id
            if nothing_here := not (already_there or judging.visit(item.id)):
                judging.current = None
        self._show(nothing_here)

    def show_answer(self) -> None:
        """`_follow` hears of every change, to this item or another."""

    def entered(self) -> None:
        self.show_item()

    def leaving(self) -> None:
        self._save_typing()

    def is_judging(self) -> bool:
        if self.judging is None or self.session.overlay:
            return False
        return 0 < self.judging.progress().judged < self.judging.total

    def _follow(self, change: Change) -> None:
        session = self.session
        if self._changing:
            self._dataset = session.dataset
            return
        if not (
            self.judging and session.dataset and self._dataset and session.dataset.id == self._dataset.id
        ):
            return
        edited = change.answers_in(session.dataset_name)
        if change.touches(session.dataset_id) or any(layer != self.judging.judge for layer, _ in edited):
            shown, controls = self._shown, self.controls
            self._load()
            now = self.judging.current if self.judging else None
            if shown and now and controls is self.controls and _same_question(shown, now):
                # What the judge has typed so far, and the clock, outlive a change to something else.
                self._shown = now
        elif edited:
            self.judging.reload(item for _, item in edited)
            self._shown = None
        else:
            return
        if session.item is not None:
            self._show(follow=self.isVisible())

    def _load(self) -> None:
        session, was = self.session, self.judging
        self.judging, self._dataset, self._shown = None, session.dataset, None
        self._reader = PageReader(session, self._running_text)
        roles = {layer.name: layer.role for layer in session.project.layers(session.dataset_name)}
        if session.layer != session.own_layer and roles.get(session.layer) in (Role.GOLD, Role.SYSTEM):
            self._change(lambda: session.set_layer(""))
        with session.guard():
            self.judging = JudgingSession(session.store, session.dataset_name, session.layer)
        if (judging := self.judging) is None:
            return
        judging.take_seconds = self._saver.clock.take
        if self.verdicts.prepare(judging) and self.controls:
            self.panel.show_protocol(judging.rules, self.controls.hint)
        reference, rules = self.bound["reference"], judging.rules
        offered = rules.reference is not ReferenceUse.HIDDEN
        offered = offered and has_references(session.store, session.dataset_name)
        if was is None or was.rules != rules or offered != reference.isVisible():
            reference.setVisible(offered)
            reference.setChecked(offered and rules.reference_use is ReferenceUse.SHOWN)
        if was and was.rules == rules and was.current and judging.judge == was.judge:
            judging.return_to(was.current)

    def _change(self, change: Callable[[], object]) -> None:
        """Change the session or the project, and ignore the signals that this causes."""
        was, self._changing = self._changing, True
        try:
            with self.session.guard():
                change()
        finally:
            self._changing = was

    # Showing

    def _show(self, nothing_here: bool = False, follow: bool = True) -> None:
        session, judging = self.session, self.judging
        unasked = judging and judging.rules.protocol is Protocol.QUESTIONS and not judging.questions
        turn = judging.current if judging and not (session.overlay or unasked) else None
        if turn and follow and session.item and session.item.id != turn.item:
            self._change(lambda: session.go_to(turn.item))
        assert session.item is not None
        self._seen = session.item.id
        progress = judging.progress() if judging else JudgingProgress()
        session.set_share_judged(judging is not None and 0 < judging.total <= progress.judged)
        planned = bool(session.store.campaigns.id(session.dataset_name))
        self.panel.show_standing(judging, progress, planned, handed_out=bool(session.annotator))
        asks = turn is not None and not turn.identical
        for name in ("skip", "comment"):
            self.bound[name].setEnabled(asks)
        self.comment.setEnabled(asks)
        self.bound["example"].setEnabled(asks and not (session.annotator or planned))
        focused = self.hasFocus() or self.isAncestorOf(self.window().focusWidget() or self.window())
        page = self.review if session.overlay else self._work if turn else self.message
        if session.overlay:
            self.review.show_item(session.item, *self._reader.neighbours(session.item, session.item))
        elif judging and turn:
            self._show_turn(judging, turn, self.panel.count.text() * planned)
        else:
            self.message.show_reason(judging, progress.skipped, bool(unasked), nothing_here)
        if turn is None:
            self.verdicts.show_turn(None, fresh=True)
            self._saver.clock.switch_to(None)
        self._shown = turn
        self._pages.setCurrentWidget(page)
        self.setFocusProxy(self._work if turn else None)  # type: ignore[arg-type]
        if focused and not (turn and self.comment.hasFocus()):
            self._take_focus()

    def _show_turn(self, judging: JudgingSession, turn: Turn, count: str) -> None:
        fresh = self._shown is None or self._shown.position != turn.position
        page, turns = judging.page(turn.page), list(judging.turns(turn.page))
        assert page is not None
        self._shown = turn
        self._show_comparison()
        self._work.show_turn(
            self._reader.content(page, judging.rules), turns, turn, fresh, len(judging.lessons), count
        )
        self._saver.clock.switch_to((turn.item, turn.texts, turn.judgment.repeat))
        for name in _STEPS:
            self.bound[name].setEnabled(len(turns) > 1)

    def _show_comparison(self) -> None:
        self.page_view.show_comparison(self.bound["reference"].isChecked(), self.panel.differences.value)

    def showEvent(self, event: QShowEvent) -> None:
        self._saver.clock.set_running(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._saver.clock.set_running(False)
        if not event.spontaneous():
            self._panels.restore()

    # Acting

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.session.overlay and event.key() in SCROLLING_KEYS:
            self.review.area.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def resume(self) -> None:
        self._change(lambda: self.session.set_overlay(""))
        self.session.set_blind(True)
        self._move(JudgingSession.resume)

    def go_next(self) -> None:
        if self.session.overlay:
            super().go_next()
        elif not self._move(JudgingSession.forward) and self._shown:
            self.session.notify("Judge this one or skip it to go on.")

    def go_previous(self) -> None:
        if self.session.overlay:
            super().go_previous()
        elif not self._move(JudgingSession.back):
            self.session.notify("You have judged nothing before this.")

    def _step(self, rows: int, columns: int) -> None:
        self._move(lambda judging: judging.step(rows, columns))

    def _move(self, move: Callable[[JudgingSession], bool | None]) -> bool:
        self._save_typing()
        moved = self.judging is not None and bool(move(self.judging))
        self._show()
        return moved

    def _save_typing(self) -> None:
        if self._shown and not self._changing:
            self._saver.save_typing()

    def _close_turn(self, act: TimedAct) -> None:
        judging = self.judging if self._saver.close_turn(act) else None
        if judging and judging.current and (feedback := judging.feedback()):
            is_last = judging.current.page + 1 == len(judging.lessons)
            FeedbackDialog(self.session.window, feedback, is_last, self.resume).open()

    def _toggle_example(self) -> None:
        self._save_typing()
        if self.judging and (turn := self.judging.current):
            session = self.session
            with session.guard():
                added = toggle_example(session.store, session.dataset_name, self.judging.judge, turn)
                said = "This is now in the tutorial, and its comment is the explanation."
                session.notify(said if added else "This is no longer in the tutorial.")

    def _named_session(self) -> JudgingSession | None:
        """Ask for the judge's name if there is none. None if no verdict may go to the turn shown."""
        if self.session.layer:
            return self.judging
        shown, earlier = self._shown, self.judging
        self._change(self.session.claim_layer)
        if not self.session.layer:
            return None
        self._load()
        if self.judging and shown and earlier and self.judging.take_over(earlier):
            self._shown = self.judging.current
            return self.judging
        self.session.notify(f"{self.session.layer} has judged here before. This is where that work stands.")
        return None

    def _take_focus(self) -> None:
        self.setFocus()

    def _edit_rules(self) -> None:
        self._save_typing()
        RulesDialog(self.session).open()

    def _choose_protocol(self, protocol: str) -> None:
        self._save_typing()
        if self.judging:
            with self.session.guard():
                rules = replace(self.judging.rules, protocol=Protocol(protocol))
                set_rules(self.session.store, self.session.dataset_name, rules)
        self._take_focus()
