"""The judging pane: it shows the current turn of a `JudgingSession`, and passes on what the judge does."""

import time
from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from evalstudio.annotations.judgments import Protocol
from evalstudio.core.changes import Change
from evalstudio.core.datasets import Role
from evalstudio.core.items import Item
from evalstudio.gui import theme
from evalstudio.gui.actions import bind
from evalstudio.gui.judging.controls import CONTROLS, ProtocolControls
from evalstudio.gui.judging.dialogs import RulesDialog
from evalstudio.gui.judging.panels import JudgingSidePanel, NothingToJudge
from evalstudio.gui.judging.review import ReviewPage
from evalstudio.gui.judging.turn_view import TurnView
from evalstudio.gui.pane import Pane, Tab
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ActionButton, ElidedText, TextField, column, row
from evalstudio.gui.widgets.layout import panel
from evalstudio.project.judgments.rules import set_rules
from evalstudio.project.judgments.session import JudgingProgress, JudgingSession, Turn
from evalstudio.store.handout import adjoining_items

_LONGEST_TURN = 600.0
"""Seconds. Anything longer was a break."""
_SCROLLING = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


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
        self.controls: ProtocolControls | None = None
        self._shown: Turn | None = None
        self._seen: int | None = None
        """The item that the session had when the pane last drew itself."""
        self._order: list[int] = []
        self._adjoining = adjoining_items(session.store)
        self._golds: list[str] = []
        self._changing = False
        """Whether the pane itself is causing the signals that it hears."""
        self._dataset = session.dataset
        self._since, self._spent = time.monotonic(), 0.0
        runs: dict[str, Callable[[], object]] = {
            "skip": lambda: self._act(lambda judging: judging.skip(self._seconds())),
            "resume": self.resume,
            "skipped": lambda: self._move(JudgingSession.to_skipped),
            "reference": self._show_comparison,
            "differences": lambda: self.panel.cycle_differences(),  # noqa: PLW0108
            "comment": lambda: self.comment.setFocus(),  # noqa: PLW0108 - the field does not exist yet
            "rules": self._edit_rules,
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

    def _build_work(self) -> QWidget:
        self.turn_view = TurnView()
        self.comment = TextField(hint="Comment")
        self.comment.setAccessibleName("Comment")
        self.comment.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.comment.editingFinished.connect(self._save_comment)
        self.comment.returnPressed.connect(self._take_focus)
        self.state = ElidedText("", "strong")
        moves = row(
            ActionButton(self.bound["previous"], "Back", "flat"),
            ActionButton(self.bound["next"], "Forward", "flat"),
            ActionButton(self.bound["skip"], kind="flat"),
            8,
            ActionButton(self.bound["comment"], "", "flat"),
            self.comment,
            spacing=2,
            grow=self.comment,
        )
        self._bar = column(self.state, moves, spacing=10, margins=(14, 10, 14, 8))
        return panel(column(self.turn_view, panel(self._bar, "bottom-bar"), spacing=0, grow=self.turn_view))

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
        self._since = time.monotonic()

    def leaving(self) -> None:
        if not self._changing:
            self._save_comment()
            self._spent, self._since = self._seconds(), time.monotonic()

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
        edited = [(layer, item) for dataset, layer, item in change.answers if dataset == session.dataset_name]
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
        self._order = session.store.items.ids(session.dataset_name) if self._running_text else []
        roles = {layer.name: layer.role for layer in session.project.layers(session.dataset_name)}
        self._golds = [name for name, role in roles.items() if role is Role.GOLD]
        if session.layer != session.own_layer and roles.get(session.layer) in (Role.GOLD, Role.SYSTEM):
            self._change(lambda: session.set_layer(""))
        with session.guard():
            self.judging = JudgingSession(session.store, session.dataset_name, session.layer)
        if self.judging and (self.controls is None or self.controls.rules != self.judging.rules):
            self._make_controls(self.judging)
        elif self.judging and was and was.current and self.judging.judge == was.judge:
            self.judging.return_to(was.current)

    def _make_controls(self, judging: JudgingSession) -> None:
        if self.controls:
            self.controls.dismiss()
        rules, view = judging.rules, self.turn_view.cards[0].view
        self.controls = controls = CONTROLS[rules.protocol](self._work, rules, view)
        controls.preferred.connect(lambda outcome: self._act(lambda j: j.prefer(outcome, self._seconds())))
        controls.rated.connect(lambda value: self._act(lambda j: j.rate(value, self._seconds())))
        controls.marked.connect(lambda errors, description: self._act(lambda j: j.mark(errors, description)))
        controls.refused.connect(self.session.notify)
        self._bar.insertWidget(1, controls)
        self.turn_view.arrange(rules.spec)
        self._work.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self._work.setFocusProxy(view if rules.spec.marks_errors else None)  # type: ignore[arg-type]
        self.panel.protocol.set_value(rules.protocol.value)
        self.panel.hint.setText(controls.hint)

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
        turn = judging.current if judging and not session.overlay else None
        if turn and follow and session.item and session.item.id != turn.item:
            self._change(lambda: session.go_to(turn.item))
        assert session.item is not None
        self._seen = session.item.id
        progress, total = (judging.progress(), judging.total) if judging else (JudgingProgress(), 0)
        # A hand-out's protocol was chosen by whoever will merge it.
        may_choose = not session.annotator
        self.panel.show_progress(progress, total, handed_out=not may_choose)
        self.panel.protocol.setEnabled(may_choose)
        self.bound["rules"].setEnabled(may_choose)
        self.bound["skipped"].setEnabled(progress.skipped > 0)
        asks = turn is not None and not turn.identical
        verdicts = self.controls.bound.values() if self.controls else ()
        for action in (self.bound["skip"], self.bound["comment"], *verdicts):
            action.setEnabled(asks)
        self.comment.setEnabled(asks)
        focused = self.hasFocus() or self.isAncestorOf(self.window().focusWidget() or self.window())
        page = self.review if session.overlay else self._work if turn else self.message
        if session.overlay:
            self.review.show_item(session.item, *self._neighbours(session.item))
        elif turn:
            self._show_turn(turn)
        elif not total:
            self.message.show_nothing(judging.systems if judging else 0)
        elif nothing_here:
            self.message.show_nothing_here()
        else:
            self.message.show_finished(progress.skipped)
        self._shown = turn
        self._pages.setCurrentWidget(page)
        self.setFocusProxy(self._work if turn else None)  # type: ignore[arg-type]
        if focused and not (turn and self.comment.hasFocus()):
            self._take_focus()

    def _show_turn(self, turn: Turn) -> None:
        assert self.controls is not None
        judgment, fresh = turn.judgment, self._shown is None or self._shown.position != turn.position
        item = self.session.project.item(turn.item)
        self.turn_view.show_turn(turn, item, self._neighbours(item))
        self.controls.show_judgment(judgment, fresh)
        state = "Skipped. " if judgment.skipped else "Judged; a new verdict replaces it. "
        question = self.controls.question if turn.open else state + self.controls.question
        self.state.setText(
            "These outputs are identical, and are tied without asking." if turn.identical else question
        )
        if fresh or (not self.comment.isModified() and self.comment.text() != judgment.comment):
            self.comment.setText(judgment.comment)
        if fresh:
            self._since, self._spent = time.monotonic(), 0.0
            self.turn_view.reset_view()
        self._show_comparison()

    def _neighbours(self, item: Item) -> tuple[Item | None, Item | None]:
        place = self._order.index(item.id) if item.id in self._order else -2
        before, after = (
            self.session.project.item(self._order[n]) if 0 <= n < len(self._order) else None
            for n in (place - 1, place + 1)
        )
        return (
            before if before and self._follows(item) else None,
            after if after and self._follows(after) else None,
        )

    def _follows(self, item: Item) -> bool:
        """Whether it continues the item before it. A hand-out may lack the items between them."""
        return not self.session.annotator or item.id in self._adjoining

    def _show_comparison(self) -> None:
        session, turn = self.session, self.judging.current if self.judging else None
        if turn is None:
            return
        # A reference that is being judged would be recognised among the outputs.
        hidden = bool(self._golds and self.judging and self.judging.rules.references)
        answers = (session.project.answer(session.dataset_name, name, turn.item) for name in self._golds)
        references = None if hidden else [answer.text for answer in answers if answer.text.strip()]
        wanted = self.bound["reference"].isChecked()
        self.turn_view.show_comparison(turn.texts, references, wanted, self.panel.differences.value)

    # Acting

    def event(self, event: QEvent) -> bool:
        # The comma is the key for Back, so typing "7,5" would go back and replace the last verdict with 5.
        key = event if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride else None
        if key and self._shown and self.controls and self.controls.is_typing(key):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.comment.hasFocus() and event.key() == Qt.Key.Key_Escape:
            self._take_focus()
        elif event.key() in _SCROLLING:
            (self.review if self.session.overlay else self.turn_view).area.keyPressEvent(event)
        elif self.comment.hasFocus() or not (self._shown and self.controls and self.controls.take_key(event)):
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

    def _move(self, move: Callable[[JudgingSession], bool | None]) -> bool:
        self._save_comment()
        moved = self.judging is not None and bool(move(self.judging))
        self._show()
        return moved

    def _seconds(self) -> float:
        return min(self._spent + time.monotonic() - self._since, _LONGEST_TURN)

    def _save_comment(self) -> None:
        if self.comment.isModified() and self._shown is not None and not self._changing:
            self._act(lambda judging: None)

    def _act(self, act: Callable[[JudgingSession], None]) -> None:
        """Do something to the turn on screen, after saving any comment on it."""
        comment = self.comment.text() if self.comment.isModified() else None
        self.comment.setModified(False)
        judging = self.judging if self._ensure_judge() else None
        if judging and judging.current and not judging.current.identical:
            if comment is not None:
                self._change(lambda: judging.comment(comment))
            self._change(lambda: act(judging))
        self._show()

    def _ensure_judge(self) -> bool:
        """Ask for the judge's name if there is none. False if no verdict may go to the turn shown."""
        if self.session.layer:
            return True
        shown = self._shown
        self._change(self.session.claim_layer)
        if not self.session.layer:
            return False
        self._load()
        if self.judging and shown and self.judging.take_over(shown):
            self._shown = shown
            return True
        self.session.notify(f"{self.session.layer} has judged here before. This is where that work stands.")
        return False

    def _take_focus(self) -> None:
        self.setFocus()

    def _edit_rules(self) -> None:
        self._save_comment()
        RulesDialog(self.session).open()

    def _choose_protocol(self, protocol: str) -> None:
        self._save_comment()
        if self.judging:
            with self.session.guard():
                rules = replace(self.judging.rules, protocol=Protocol(protocol))
                set_rules(self.session.store, self.session.dataset_name, rules)
        self._take_focus()


class JudgingTab(JudgingPane):
    """Judging beside a task's own pane. It moves the session along its queue, but only while in front."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, running_text=False)
        session.item_changed.connect(self._follow_item)
        session.leaving.connect(self.leaving)

    def entered(self) -> None:
        self.session.set_overlay("")
        super().entered()

    def _follow_item(self) -> None:
        if self.isVisible():
            self.show_item()


JUDGE_TAB = Tab("judge", JudgingTab.title, JudgingTab, icon=JudgingTab.icon, order=5, blind=True)
