"""All annotators over one text, and a key for each decision."""

from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from itertools import islice

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.required import in_words
from evalstudio.annotations.team.adjudication import Adjudication, AnyDispute
from evalstudio.annotations.team.links import LinkDispute
from evalstudio.core.changes import Change
from evalstudio.core.items import Item
from evalstudio.core.results import counted
from evalstudio.gui import jobs
from evalstudio.gui.actions import Command, bind
from evalstudio.gui.keyguard import key_guard
from evalstudio.gui.pane import Page
from evalstudio.gui.session import Session
from evalstudio.gui.spanview import Mark, SpanView
from evalstudio.gui.spanview.context import DocumentContext
from evalstudio.gui.team.arcs import dispute_arcs
from evalstudio.gui.team.choices import ChoicePanel, can_edit, noun_for
from evalstudio.gui.team.heading import ACCEPTS, AdjudicationHeading
from evalstudio.gui.team.marks import dispute_marks, label_colours, spans_concerned
from evalstudio.gui.team.own_decision import OwnDecision
from evalstudio.gui.team.wording import AnswerWording
from evalstudio.gui.vocabularies.entries import LinkNames
from evalstudio.gui.widgets import ActionButton, ElidedText, JobProgress, button, column, row
from evalstudio.gui.widgets.layout import panel
from evalstudio.gui.workers.work import on_store
from evalstudio.project.teamwork import adjudicating
from evalstudio.store.item_notes import peoples_notes

_MOST_VALUES = 30


class AdjudicationPage(Page):
    guided = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.work = Adjudication({}, NO_ANSWER)
        self.current: AnyDispute | None = None
        self._item: Item | None = None
        self._unsettled: list[int] = []
        self._team_size = 0
        self._front = self._saving = False
        self._layer_before: str | None = None
        self._worker = jobs.Worker(self)
        self.view = SpanView()
        self.view.edges_draggable = False
        self._bind()
        self.own = OwnDecision(self, self._decide)
        self.side = self.panel = ChoicePanel(self.commands, self._takes, self.own.value)
        self.heading = AdjudicationHeading(self.commands)
        self.position, self.progress = ElidedText("", "muted"), JobProgress()
        self._lay_out()
        self.setFocusProxy(self.view)
        self.view.current_changed.connect(self._clicked)
        self.view.selection_changed.connect(self._arc_clicked)
        self.own.value.cancelled.connect(self.commands["cancel"].trigger)
        self.panel.label.chosen.connect(self._label_chosen)
        session.item_changed.connect(self._show_item)
        session.changed.connect(self._follow)

    def _bind(self) -> None:
        runs: dict[str, Callable[[], object]] = {
            "unanimous": partial(self._accept, adjudicating.accept_agreed, alone=False),
            "majority": partial(self._accept, adjudicating.accept_agreed, alone=False, by_majority=True),
            "single": partial(self._accept, adjudicating.accept_single_work),
            "reject": self._reject,
            "edit": self._start_editing,
            "label": lambda: self.panel.label.showPopup(),  # noqa: PLW0108 - the panel does not exist yet
            "cancel": lambda: self._show(self.current),
            "confirm": self._confirm,
            "next": partial(self._step, 1),
            "previous": partial(self._step, -1),
            "next_item": partial(self._step_item, True),
            "previous_item": partial(self._step_item, False),
            "open": self._open_gold,
        }
        self.commands = {name: bind(self, f"adjudicate.{name}", run) for name, run in runs.items()}
        takes = [
            Command(f"adjudicate.take{n}", f"Take version {n}", (str(n),), section="Adjudicating")
            for n in range(1, 10)
        ]
        self._takes = [bind(self, command, partial(self._take, index)) for index, command in enumerate(takes)]

    def _lay_out(self) -> None:
        commands = self.commands
        self._done = ActionButton(commands["confirm"], "Confirm", "primary")
        self.scores = button(
            "See the scores", partial(self.session.show_tab, "dashboard"), "chart-bar", "primary"
        )
        buttons = row(
            ActionButton(commands["previous_item"], "Previous", "flat"),
            ActionButton(commands["next_item"], "Next", "flat"),
            self.position,
            self.progress,
            ActionButton(commands["open"], "Edit gold", "flat"),
            self._done,
            self.scores,
            margins=(8, 9, 12, 8),
            grow=self.position,
        )
        self.setLayout(
            column(self.heading, self.view, panel(buttons, "bottom-bar"), spacing=0, grow=self.view)
        )
        self.context = DocumentContext(self.session, self.view)

    # Coming and going

    def entered(self) -> None:
        self._front, self._layer_before = True, self.session.layer
        self._recount()
        self._show_item()
        self._list_gold()
        if self._unsettled and not self.work.disputes and (self.work.gold.done or not self.work.answers):
            self.session.go_to(self._unsettled[0])

    def leaving(self) -> None:
        self._front = False
        if self._layer_before not in (None, self.session.layer) and self.session.layer == self._gold:
            self.session.set_layer(self._layer_before or "")

    @property
    def _gold(self) -> str:
        return adjudicating.gold_name(self.session.store, self.session.dataset_name)

    def _list_gold(self) -> None:
        """Once there is a gold layer, the list of items shows its statuses."""
        gold = self._gold
        if (
            self._front
            and self.session.layer != gold
            and gold in (layer.name for layer in self.session.layers())
        ):
            self.session.set_layer(gold)

    def _open_gold(self) -> None:
        if self._item and (
            self.work.gold != NO_ANSWER or self._save(self.work.accept_agreed(), "Start the gold")
        ):
            self._layer_before = None
            self.session.open_item(self._item.id, layer=self._gold)

    def _recount(self) -> None:
        self._unsettled = adjudicating.unsettled_items(self.session.store, self.session.dataset_name)
        self._team_size = len(adjudicating.annotators(self.session.store, self.session.dataset_name))
        left = counted(len(self._unsettled), self.session.item_noun)
        self.position.setText(f"  {left} left" if self._unsettled else "  All settled")

    def _follow(self, change: Change) -> None:
        if self._front and not self._saving:
            self._recount()
            self._show_item()

    # Showing

    def _show_item(self) -> None:
        if self._front and not self._saving:
            item, work = self._item, self.work
            self._load()
            same = item is self._item and (work.answers, work.gold) == (self.work.answers, self.work.gold)
            if same and self.current is not None:
                # The change was to something else, and the next key is meant for the dispute on screen.
                self.work = work
                self._show_heading()
            else:
                self._show(next(iter(self.work.open), None))

    def _load(self) -> None:
        session, item = self.session, self.session.item
        self.work = Adjudication({}, NO_ANSWER)
        if item is not None:
            self.work = adjudicating.adjudication(session.store, session.dataset_name, item.id)
        self.heading.show_notes(peoples_notes(session.store, session.dataset_name, item.id) if item else {})
        if item is not self._item:
            self._item = item
            self.view.set_text(item.text if item else "", item.tokens if item else ())
            self.context.show_item()

    def _show(self, dispute: AnyDispute | None) -> None:
        work, session = self.work, self.session
        self.current = dispute
        self.own.stop()
        self.view.set_selection(None)
        self.show_marks(dispute or work.first_missing)
        relation_labels = session.store.labels.all(session.dataset_name, "relation")
        self.view.keep_room_for_arcs(bool(relation_labels))
        self.view.set_arcs(dispute_arcs(work, dispute, relation_labels))
        if spans := spans_concerned(work, dispute or work.first_missing):
            self.view.reveal(spans[0].start)
        if dispute:
            if arc := next((arc for arc in self.view.arcs if arc.payload is dispute), None):
                self.view.reveal_arc(arc)
            self.panel.show_dispute(work, dispute, self.wording)
        else:
            self.panel.show_words(*self._state())
            self.panel.offer_value(bool(work.missing))
        self._show_heading()
        self.enable_commands()

    def _show_heading(self) -> None:
        self.heading.show_work(self._item.key if self._item else "", self.work, self._team_size)

    def show_marks(self, current: AnyDispute | None) -> None:
        session, dataset = self.session, self.session.dataset_name
        colours = label_colours(session.project.labels(dataset))
        links = LinkNames(session, session.store.fields.all(dataset))
        self.view.set_marks(dispute_marks(self.work, current, colours, links))

    @property
    def wording(self) -> AnswerWording:
        assert self._item is not None
        gold = self.work.gold if self.work.gold.done and self.current is None else self.work.agreed
        return AnswerWording(self.session.store, self.session.dataset_name, self._item, gold)

    def _state(self) -> tuple[str, str]:
        work, keys = self.work, self.commands
        if not work.answers:
            return "Not ready", "Nobody has finished this item yet."
        if work.missing:
            return "A required field is empty", f"{self._not_done()} {keys['edit'].key} gives the value."
        # The text shows the spans and relations, but not these.
        values = "".join(f"\n{value[:200]}" for value in islice(self.wording.values(), _MOST_VALUES))
        values = values and f"\n{values}"
        if work.gold.done:
            review = f" {keys['next'].key} goes through the decisions." if work.disputes else ""
            return "Settled", f"The answer is in the layer {self._gold}.{review}{values}"
        accepting = f"{keys['confirm'].key} accepts it as shown."
        if len(work.answers) > 1:
            return "Nothing in dispute", f"{accepting}{values}"
        return "Single work", (
            f"Only {next(iter(work.answers))} has finished this item, so nobody has checked it. {accepting} "
            f"{keys['single'].key} accepts all such items.{values}"
        )

    def _not_done(self) -> str:
        return f"Not done yet: {in_words(self.work.missing, self.view.text, self.session.item_noun)}."

    @property
    def _editing(self) -> bool:
        return self.own.dispute is not None

    def enable_commands(self) -> None:
        work, current, editing, commands = self.work, self.current, self._editing, self.commands
        for index, action in enumerate(self._takes):
            action.setEnabled(not editing and current is not None and index < len(current.options))
        commands["reject"].setEnabled(current is not None and not editing)
        commands["edit"].setEnabled(can_edit(current or work.first_missing) and not editing)
        for name in ("next", "previous"):
            commands[name].setEnabled(bool(work.disputes))
        for name in ACCEPTS:
            commands[name].setEnabled(not self._worker.busy)
        commands["label"].setEnabled(editing and not self.panel.label.isHidden())
        commands["cancel"].setEnabled(editing)
        commands["open"].setEnabled(bool(work.answers))
        commands["confirm"].setEnabled(editing or (bool(work.answers) and not work.open))
        self._done.setVisible(not editing and not work.gold.done)
        self.scores.setVisible(not editing and work.gold.done and not self._unsettled)

    # Moving

    def _clicked(self, mark: Mark | None) -> None:
        if (
            mark
            and not self._editing
            and isinstance(mark.payload, AnyDispute)
            and mark.payload is not self.current
        ):
            self._show(mark.payload)

    def _arc_clicked(self) -> None:
        if (arc := self.view.current_arc) and arc.payload and not self._editing:
            self._show(arc.payload)

    def _step(self, by: int) -> None:
        disputes = self.work.disputes
        if self._editing:
            self.own.step(by > 0)
        elif self.current is None:
            self._show(disputes[0 if by > 0 else -1])
        else:
            self._show(disputes[(disputes.index(self.current) + by) % len(disputes)])

    def _step_item(self, forward: bool) -> None:
        listing = self.session.listing
        here = listing.place(self._item.id) if self._item else 0
        after = bisect_left(self._unsettled, here + forward, key=listing.place)
        around = self._unsettled[after:] + self._unsettled[:after]
        others = (item for item in (around if forward else reversed(around)) if listing.place(item) != here)
        if (nearest := next((item for item in others if item in listing), None)) is not None:
            self.session.go_to(nearest)
        elif self._unsettled:
            self.session.notify("This is the last unsettled item.")
        else:
            self.session.notify(f"All is settled. The Dashboard can score against the layer {self._gold}.")

    # Deciding

    def _take(self, option: int) -> None:
        if self.current:
            self._decide(self.work.take(self.current, option), "Take a version")

    def _reject(self) -> None:
        if self.current:
            is_link = isinstance(self.current, LinkDispute)
            description = "Start a new chain" if is_link else f"Reject a {noun_for(self.current)}"
            self._decide(self.work.reject(self.current), description)

    def _start_editing(self) -> None:
        if dispute := self.current or self.work.first_missing:
            self.own.start(dispute)

    def _label_chosen(self) -> None:
        self.view.setFocus()

    def _confirm(self) -> None:
        if self._editing:
            self.own.finish()
        elif self.work.missing:
            self._show(None)
            self.session.notify(self._not_done())
        elif self.work.gold.done:
            self._step_item(True)
        else:
            self._decide(self.work.accept_agreed(), "Confirm the gold")

    def _decide(self, gold: Answer, description: str) -> None:
        was, reviewing, editing = self.current, self.work.gold.done, self._editing
        position = self.work.disputes.index(was) if was else 0
        if not self._save(gold, description):
            return
        onward = [d for d in self.work.disputes[position:] if was and d.kind is was.kind]
        later = [d for d in onward if not d.decided]
        self._show(next(iter([*later, *self.work.open, *(onward if reviewing and gold.done else ())]), None))
        if gold.done and not reviewing:
            if was is not None or editing:
                key_guard().expect_no_enter()
            self._step_item(True)

    def _save(self, gold: Answer, description: str) -> bool:
        session, before = self.session, self.work.gold
        self._saving = True
        try:
            with session.guard():
                assert self._item is not None
                adjudicating.put_decision(
                    session.store, session.dataset_name, self._item.id, gold, description
                )
                self._list_gold()
                self.work = self.work.after(gold)
                if gold.done != before.done:
                    self._recount()
                return True
        finally:
            self._saving = False
        return False

    def _accept(self, verb: Callable[..., adjudicating.Acceptance], **options: bool) -> None:
        session = self.session
        job = self._worker.submit(on_store, session.project.path, verb, session.dataset_name, **options)
        job.then(self._accepted, session.report).ended.connect(self.enable_commands)
        self.progress.follow(job, "Comparing annotators")
        self.enable_commands()

    def _accepted(self, result: adjudicating.Acceptance) -> None:
        self._list_gold()
        if self._front and self._unsettled and not self.work.open:
            self.session.go_to(self._unsettled[0])
        self.session.notify(result.summary())
