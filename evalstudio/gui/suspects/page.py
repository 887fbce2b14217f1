"""The page of suspects: the ranked list, and under it the chosen one, to correct or dismiss."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt

from evalstudio.core.changes import Change
from evalstudio.core.datasets import Role
from evalstudio.core.errors import EvalStudioError
from evalstudio.core.results import counted
from evalstudio.core.tables import Table
from evalstudio.gui.actions import bind
from evalstudio.gui.dialogs.saving import ask_to_save_table
from evalstudio.gui.jobs import Job, Worker
from evalstudio.gui.pane import Page
from evalstudio.gui.session import Session
from evalstudio.gui.suspects.detail import SuspectDetail
from evalstudio.gui.team.marks import label_colours
from evalstudio.gui.widgets import (
    ActionButton,
    Choice,
    ElidedText,
    EmptyState,
    JobProgress,
    SearchField,
    TableView,
    Text,
    column,
    row,
)
from evalstudio.gui.widgets.layout import panel, stack
from evalstudio.gui.workers import suspects as work
from evalstudio.project.scores.selection import names
from evalstudio.project.scores.slices import describe
from evalstudio.project.suspects.finding import SuspectList, suspect_table
from evalstudio.project.suspects.suspect import Suspect, correct, dismiss
from evalstudio.store.store import Store

_COLUMNS = ("Rank", "Item", "Now", "Proposed", "In context")


class SuspectsPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.listed: list[Suspect] = []
        """The open ones, in the order of the table's rows."""
        self._result: SuspectList | None = None
        self._ranked: list[Suspect] = []
        """With those that have been dealt with since, which an undo brings back."""
        self._closed: set[int] = set()
        self._edited: set[int] = set()
        """The items whose answers have changed since the search began."""
        self._worker = Worker(self)
        self._job: Job | None = None
        self._asked = session.choices
        self._deciding = False
        self._outdated = True

        self.layer, self.search = Choice("Layer to check"), SearchField()
        self.table, self.detail = TableView("Suspects"), SuspectDetail()
        self.count, self._progress = ElidedText("", "muted"), JobProgress()
        runs: dict[str, Callable[[], object]] = {
            "correct": lambda: self._decide(correct),
            "dismiss": lambda: self._decide(dismiss),
            "open": self._open,
            "search": self.search.setFocus,
            "layer": self.layer.showPopup,
            "again": lambda: self._look(afresh=True),
            "export": self._export,
        }
        bound = self._bound = {name: bind(self, f"suspects.{name}", run) for name, run in runs.items()}
        self._layers = panel(row(Text("Check", "muted"), self.layer))
        self.search.setMaximumWidth(200)
        again, export = ActionButton(bound["again"], "", "flat"), ActionButton(bound["export"], "", "flat")
        top = row(
            self._layers, self.count, self.search, again, export, margins=(14, 8, 10, 8), grow=self.count
        )
        verdicts = row(
            ActionButton(bound["open"], "Open the item", "flat"),
            None,
            ActionButton(bound["dismiss"], "Dismiss"),
            ActionButton(bound["correct"], "Correct", "primary"),
            margins=(10, 8, 14, 8),
        )
        self._list = panel(
            column(self.table, self.detail, panel(verdicts, "bottom-bar"), spacing=0, grow=self.table)
        )
        self.empty = EmptyState("alert-decagram-outline", "Looking for suspects…")
        self._stack = stack(self.empty, self._list)
        self._working = panel(row(self._progress, margins=(14, 4, 8, 4)), "top-bar")
        self.setLayout(column(panel(top, "top-bar"), self._working, self._stack, spacing=0, grow=self._stack))
        self.setFocusProxy(self._stack)
        self._stack.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

        self.layer.chosen.connect(self._start_over)
        self.search.textChanged.connect(self._search)
        self.search.returnPressed.connect(self.table.setFocus)
        self.table.row_selected.connect(self._show_current)
        self.table.row_opened.connect(self._open)
        self.table.horizontalHeader().sortIndicatorChanged.connect(self._select_first)
        session.changed.connect(self._follow)
        self._show_current()

    @property
    def busy(self) -> bool:
        return self._job is not None

    @property
    def current(self) -> Suspect | None:
        index = self.table.current_row
        return None if index is None else self.listed[index]

    def entered(self) -> None:
        if self._outdated or self._asked != self.session.choices:
            self._look()

    # Looking

    def _offer_layers(self) -> None:
        """At first the dashboard's gold, or else any gold, or else the layer being edited."""
        session = self.session
        people = [layer for layer in session.layers() if layer.role is not Role.SYSTEM]
        people = [
            layer for layer in people if session.annotator in ("", layer.name) and session.task.needs_gold
        ]
        golds, offered = [layer.name for layer in people if layer.role is Role.GOLD], [p.name for p in people]
        chosen = names(session.choices.gold)
        wanted = [self.layer.value] * (chosen == names(self._asked.gold))
        wanted += [*chosen, *["gold"] * ("gold" in golds), *golds, session.layer, *offered]
        self.layer.set_options({n: n for n in offered}, next((n for n in wanted if n in offered), ""))
        self._layers.setVisible(len(offered) > 1)
        self._bound["layer"].setEnabled(len(offered) > 1)

    def _look(self, afresh: bool = False) -> None:
        session = self.session
        self._offer_layers()
        if self._result and self._result.layer != self.layer.value:
            self._clear()
        self._asked, self._outdated, self._edited = session.choices, False, set()
        self._worker.cancel(timeout=None)  # What the process has learned must survive.
        choices = replace(session.choices, gold=names(self.layer.value))
        job = self._job = self._worker.submit(
            work.find, session.project.path, session.dataset_name, choices, afresh
        )
        job.partial.connect(self._receive)
        job.failed.connect(self._show_failure)
        job.ended.connect(self._finish)
        self._progress.follow(job, "Looking for suspects")
        self._working.show()
        self._show_state()

    def _start_over(self) -> None:
        self._clear()
        self._look()

    def _clear(self) -> None:
        self._result, self._ranked, self._closed = None, [], set()
        self._show_list()

    def _receive(self, result: SuspectList) -> None:
        if self.sender() is not self._job:
            return
        # Someone who is at the top stays there. Anyone else keeps their suspect, wherever it now stands.
        place, current = self.table.currentIndex().row(), self.current
        self._result, dismissed = result, set(map(id, result.dismissed))
        self._ranked = sorted([*result.suspects, *result.dismissed], key=lambda each: -each.score)
        self._closed = {index for index, each in enumerate(self._ranked) if id(each) in dismissed}
        with self.session.guard():
            self._check(self._edited)
        self._show_list(current if place > 0 else None, place)

    def _show_failure(self, error: BaseException) -> None:
        if self.sender() is self._job:
            self._clear()
            self._job = None
            self._working.hide()
            title = "Nothing to check yet" if isinstance(error, EvalStudioError) else "Looking failed"
            self.empty.say(title, self.session.explain(error))

    def _finish(self) -> None:
        if self.sender() is self._job:
            self._job = None
            self._working.hide()
            self._show_state()

    def _follow(self, change: Change) -> None:
        session = self.session
        edited = change.answers_in(session.dataset_name)
        self._edited.update(item for _, item in edited)
        # The first dismissal in a task without gold adds the user's layer, which changes no evidence.
        if change.touches(session.dataset_id) and not self._deciding:
            self._outdated = True
            self._clear()
            if self.isVisible():
                self._look()
            else:
                self._worker.cancel(timeout=None)
                self._job = None
        elif edited and self._result:
            self._outdated |= not self._deciding
            place, before = self.table.currentIndex().row(), self._closed.copy()
            current = self.current
            self._check({item for layer, item in edited if layer == self._verdict_layer()})
            if reopened := before - self._closed:
                current = self._ranked[min(reopened)]
            self._show_list(current, place)
        elif edited:
            self._outdated = True

    def _verdict_layer(self) -> str:
        return (self._result and self._result.layer) or self.session.own_layer

    def _check(self, items: set[int]) -> None:
        """See which of these items' suspects are still open."""
        session, result = self.session, self._result
        assert result is not None
        answers = session.store.answers.all(session.dataset_name, self._verdict_layer(), list(items))
        for index, suspect in enumerate(self._ranked):
            if suspect.item in items:
                answer = answers.get(suspect.item)
                is_open = (
                    suspect.is_open(answer) if answer else not (result.layer or suspect in result.dismissed)
                )
                (self._closed.discard if is_open else self._closed.add)(index)

    # Showing

    def _show_list(self, wanted: Suspect | None = None, place: int = 0) -> None:
        """Select the `wanted` suspect if it is there, and otherwise the row at this place on screen."""
        self.listed = [each for index, each in enumerate(self._ranked) if index not in self._closed]
        rows = [(rank, s.name, s.current, s.proposed, s.context) for rank, s in enumerate(self.listed, 1)]
        self.table.set_table(Table(_COLUMNS, rows), tips={"Rank": "The likeliest error is first."})
        if shown := self.table.shown_rows:
            same = (n for n in shown if wanted and self.listed[n].item == wanted.item)
            row = next((n for n in same if wanted and self.listed[n].review == wanted.review), None)
            self.table.select_row(shown[min(max(place, 0), len(shown) - 1)] if row is None else row)
        self._show_current()
        self._show_state()

    def _show_state(self) -> None:
        result, noun, was = self._result, self.session.item_noun, self._stack.currentWidget()
        self._stack.setCurrentWidget(self._list if self.listed else self.empty)
        self.setFocusProxy(self.table if self.listed else self._stack)
        if was is not self._stack.currentWidget() and self.isVisible():
            self.setFocus()
        self._bound["export"].setEnabled(bool(self.listed))
        summary = ""
        if result:
            scope = counted(result.checked, f"finished {noun}" if result.layer else noun)
            scope += f" where {describe(self._asked.where)}" if self._asked.where else ""
            summary = " ".join([f"{counted(len(self.listed), 'suspect')} in {scope}.", *result.notes])
        self.count.setText(summary)
        if self.busy:
            self.empty.say("Looking for suspects…")
        elif not result:
            self.empty.say("The search was stopped")
        elif result.checked:
            self.empty.say(
                "No suspects", "Finish more items, or add a system's answers, and more may turn up."
            )
        else:
            self.empty.say("Nothing to check yet", "Only finished items are checked. Mark some as done.")

    def _search(self, words: str) -> None:
        self.table.search(words)
        self._select_first()

    def _select_first(self) -> None:
        self._show_list()

    def _show_current(self) -> None:
        session, suspect = self.session, self.current
        self._bound["correct"].setEnabled(bool(suspect and suspect.can_be_corrected))
        for name in ("dismiss", "open"):
            self._bound[name].setEnabled(suspect is not None)
        self.detail.setVisible(suspect is not None)
        if suspect:
            with session.guard():
                dataset, item = session.dataset_name, session.project.item(suspect.item)
                answer = session.project.answer(dataset, self._verdict_layer(), suspect.item)
                self.detail.show_suspect(
                    suspect, item, answer, label_colours(session.store.labels.all(dataset))
                )

    # Acting

    def _decide(self, verb: Callable[[Store, str, str, Suspect], None]) -> None:
        session, suspect = self.session, self.current
        if suspect and (self._verdict_layer() or session.claim_layer()):
            self._deciding = True
            try:
                with session.guard():
                    verb(session.store, session.dataset_name, self._verdict_layer(), suspect)
                    session.saved.emit()
            finally:
                self._deciding = False

    def _open(self) -> None:
        if (suspect := self.current) and self._result:
            start, end = (suspect.review.start, suspect.review.end) if suspect.review.end else (None, None)
            overlay = next(iter(suspect.systems), None)
            with self.session.guard():
                self.session.open_item(suspect.item, start, end, overlay, self._result.layer or None)

    def _export(self) -> None:
        session = self.session
        if result := self._result:
            name = session.dataset_name
            ask_to_save_table(
                session, f"{name} suspects", lambda: suspect_table(name, result.layer, self.listed)
            )
