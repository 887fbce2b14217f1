"""The Team tab: how far everyone has got, how well they agree, and where they agree least."""

from itertools import takewhile

from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QStackedLayout

from evalstudio.annotations.answers import Status
from evalstudio.annotations.team.agreement import Agreement, DisputedItem
from evalstudio.core.figures import Block, Paragraph
from evalstudio.core.results import counted
from evalstudio.core.scores import ALL
from evalstudio.core.tables import Table
from evalstudio.gui import files
from evalstudio.gui.actions import Action, bind
from evalstudio.gui.dashboard.unit import UnitChoice
from evalstudio.gui.dialogs.saving import ask_to_save_table
from evalstudio.gui.pane import RefreshedPage
from evalstudio.gui.plots.blocks import Blocks
from evalstudio.gui.session import Session
from evalstudio.gui.store_reader import StoreReader
from evalstudio.gui.team.conflicts import choose_versions
from evalstudio.gui.team.merging import MergeDialog
from evalstudio.gui.team.rounds import show_rounds
from evalstudio.gui.widgets import (
    ActionButton,
    Choice,
    EmptyState,
    JobProgress,
    TableView,
    Text,
    button,
    column,
    row,
)
from evalstudio.gui.widgets.layout import panel
from evalstudio.gui.workers.work import on_store
from evalstudio.metrics.units import DOCUMENT
from evalstudio.project.teamwork.adjudicating import can_adjudicate
from evalstudio.project.teamwork.agreement import compare_annotators
from evalstudio.project.teamwork.choosing import conflicts
from evalstudio.project.teamwork.coefficients import EVERYONE
from evalstudio.project.teamwork.round_agreement import compare_rounds, table_by_round
from evalstudio.project.teamwork.rounds import ShareProgress
from evalstudio.project.teamwork.workloads import Workload, team_progress
from evalstudio.project.views.rounds import round_listing, share_listing
from evalstudio.project.views.team import agreement_blocks, progress_listing

_STATUSES = {"Done": Status.DONE, "Started": Status.IN_PROGRESS, "Flagged": Status.FLAGGED}
_FEW = 8
_GAP = (
    "How many spans, links, relations and values two people differ in, or how far apart their verdicts are."
)


class TeamPage(RefreshedPage):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.agreement: Agreement | None = None
        """On all the work."""
        self.by_round: dict[int, Agreement] = {}
        self._people: list[Workload] = []
        self._shares: list[ShareProgress] = []
        self._disputed: list[DisputedItem] = []
        self._reason = ""
        (hand_out,), (merge,), (rounds,), (people,) = (
            session.window.findChildren(Action, f"team.{n}")
            for n in ("hand_out", "merge", "rounds", "people")
        )
        self._export = bind(self, "team.export", self._ask_to_export)

        self.measure, self.part, self.pair = (
            Choice("Measure"),
            Choice("Label, field or protocol"),
            Choice("Pair"),
        )
        for choice in (self.measure, self.part, self.pair):
            choice.chosen.connect(self._show)
        self.round = Choice("Round")
        self.round.chosen.connect(self._offer)
        self.unit = UnitChoice(session)
        self.unit.chosen.connect(self.refresh)
        self.progress = JobProgress()
        self._worker = StoreReader(self, session, self.progress, self._failed)
        self.conflicts = button("", lambda: choose_versions(session), "source-branch", "primary")
        left = (
            ActionButton(hand_out),
            ActionButton(merge, "Merge…", key=False),
            ActionButton(rounds, "", "flat"),
            ActionButton(people, "", "flat"),
            self.conflicts,
        )
        right = (
            self.round,
            self.measure,
            self.part,
            self.pair,
            self.unit,
            ActionButton(self._export, "", "flat"),
        )
        header = panel(row(*left, None, *right, margins=(14, 6, 12, 7)), "top-bar")
        header.setMinimumHeight(48)

        self.blocks = Blocks(session, "Progress and agreement")
        self.blocks.opened.connect(self._open)
        self.disputed = TableView("The items with most disagreement")
        self.disputed.row_opened.connect(self._open_item)
        self.disputed.row_selected.connect(self._show_verdicts)
        self.disputed.clicked.connect(self._clicked)
        self._title, self.verdicts = Text("", "strong"), Text("", wrap=True, selectable=True)
        self.verdicts.setMinimumWidth(1)
        self.adjudicate = button("Adjudicate", lambda: session.show_tab("adjudicate"), "gavel", "primary")
        top = row(self._title, None, self.adjudicate)
        self._right = panel(
            column(top, self.disputed, self.verdicts, margins=(10, 10, 14, 12), grow=self.disputed)
        )
        middle = row(spacing=0)
        middle.addWidget(self.blocks, 6)
        middle.addWidget(self._right, 5)
        measuring = row(self.progress, None, margins=(14, 0, 12, 0))
        self._filled = panel(column(header, middle, measuring, spacing=0, grow=middle))
        self._empty = EmptyState(
            "account-group-outline",
            "Work as a team, without a server",
            "Hand each person a file with their share. Merge the files that come back, see where people "
            "disagree, and settle a gold standard.",
            ActionButton(hand_out, kind="primary"),
            ActionButton(merge),
        )
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self._empty)
        self._stack.addWidget(self._filled)
        self.setAcceptDrops(True)

    def entered(self) -> None:
        self._stale |= self.unit.follow()
        super().entered()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        paths = files.dropped(event.mimeData())
        event.setAccepted(bool(paths) and all(path.suffix.lower() == files.SUFFIX for path in paths))

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        MergeDialog(self.session, files.dropped(event.mimeData())).open()

    def refresh(self) -> None:
        # Figures from before the change would be wrong, however briefly.
        self._people, self._shares, self.agreement, self.by_round, self._reason = [], [], None, {}, ""
        dataset = self.session.dataset_name
        if not self._worker.read("Counting everyone's work", self._counted, team_progress, dataset):
            self.conflicts.hide()
            self._stack.setCurrentWidget(self._filled)
            self._show()

    def _counted(self, progress: tuple[list[Workload], list[ShareProgress]]) -> None:
        project, dataset = self.session.project, self.session.dataset_name
        self._people, self._shares = progress
        self.adjudicate.setVisible(can_adjudicate(project.store, dataset))
        waiting = len(conflicts(project.store))
        self.conflicts.setText(counted(waiting, "conflict"))
        self.conflicts.setAccessibleName("Choose between versions")
        self.conflicts.setVisible(bool(waiting))
        alone = all(person.annotator == self.session.own_layer for person in self._people)
        self._stack.setCurrentWidget(self._empty if alone and not waiting else self._filled)
        if sum(bool(person.done or person.judgments) for person in self._people if person.counted) > 1:
            resampling = self.unit.resampling
            job = self._worker.submit(
                on_store, project.path, compare_annotators, dataset, resampling=resampling
            )
            self.progress.follow(job.then(self._measured, self._failed), "Measuring agreement")
        else:
            self._reason = "Agreement appears here once two people's finished work has been merged."
        self._show()

    def _failed(self, error: Exception) -> None:
        self._reason = self.session.explain(error)
        self._stack.setCurrentWidget(self._filled)
        self._show()

    def _measured(self, agreement: Agreement) -> None:
        self.agreement = agreement
        if len({share.round for share in self._shares}) > 1:
            path, dataset = self.session.project.path, self.session.dataset_name
            job = self._worker.submit(on_store, path, compare_rounds, dataset, self.unit.resampling)
            self.progress.follow(job.then(self._measured_rounds, self._failed), "Measuring each round")
        self._offer()

    def _measured_rounds(self, by_round: dict[int, Agreement]) -> None:
        self.by_round = by_round
        self._offer()

    @property
    def _chosen(self) -> Agreement | None:
        """That of the chosen round, or of all."""
        return self.by_round.get(int(self.round.value or 0), self.agreement)

    def _offer(self) -> None:
        self.round.set_options({"": "All rounds", **{str(n): f"Round {n}" for n in self.by_round}})
        if (agreement := self._chosen) is None:
            return
        pairs = [row for row in agreement.results.rows if row.system != EVERYONE]
        titles = {row.metric: agreement.results.metrics[row.metric].title for row in pairs}
        self.measure.set_options(
            titles, self.measure.value if self.measure.value in titles else agreement.headline
        )
        self.pair.set_options({"": "Everyone", **{row.system: row.system for row in pairs if row.n}})
        self._show()

    def _show(self) -> None:
        agreement, judged = self._chosen, any(person.to_judge is not None for person in self._people)
        blocks: list[Block] = [progress_listing(self._people)] if self._people else []
        shares = [share_listing(self._shares, judged)] if self._shares else []
        if agreement is None:
            blocks += [*shares, Paragraph(self._reason)]
        else:
            parts = [row.slice for row in agreement.results.rows if row.metric == self.measure.value]
            self.part.set_options(
                {part: "All labels" if part == ALL else part.partition("=")[2] for part in parts}
            )
            figures = agreement_blocks(agreement, self.measure.value, self.part.value, self.pair.value)
            headline = list(takewhile(lambda block: isinstance(block, Paragraph), figures))
            shown = self.measure.value, self.part.value, self.pair.value
            by_round = [round_listing(self.by_round, *shown)] if self.by_round else []
            few = len(self._shares) <= _FEW
            rest = figures[len(headline) :]
            figures = [*headline, *by_round, *([*shares, *rest] if few else [*rest, *shares])]
            # A crowd's progress would push the figures out of sight.
            blocks = blocks + figures if len(self._people) <= _FEW else figures + blocks
            self._list_disputed(agreement)
        self.blocks.show_blocks(blocks)
        self._export.setEnabled(agreement is not None)
        self._right.setVisible(agreement is not None)
        # The choice stays while it has an effect, so that it can be taken back.
        signed = agreement.results.rows[0].signature if agreement else ""
        self.unit.setVisible(f"unit:{DOCUMENT}" in signed or self.unit.resampling.unit != DOCUMENT)
        for choice, fewest in ((self.round, 2), (self.measure, 2), (self.part, 2), (self.pair, 3)):
            choice.setVisible(agreement is not None and choice.count() >= fewest)

    def _list_disputed(self, agreement: Agreement) -> None:
        pair = self.pair.value
        gaps = [(item, item.gaps.get(pair, 0.0) if pair else item.gap) for item in agreement.disputed]
        gaps = sorted((entry for entry in gaps if entry[1]), key=lambda entry: -entry[1])
        self._disputed = [item for item, _ in gaps]
        rows = [(item.key, gap, item.preview) for item, gap in gaps]
        formats = {"Differences": lambda gap: f"{gap:,.1f}".removesuffix(".0")}
        self.disputed.set_table(Table(("Item", "Differences", "Text"), rows), formats, {"Differences": _GAP})
        items = counted(len(rows), self.session.item_noun)
        self._title.setText(f"People differ on {items}, worst first" if rows else "No disagreement")
        self.verdicts.say("")

    def _show_verdicts(self, place: int) -> None:
        self.verdicts.say("\n".join(self._disputed[place].verdicts[:8]))

    def _clicked(self, index: QModelIndex) -> None:
        place = self.disputed.shown_rows[index.row()]
        if not self._disputed[place].verdicts:
            self._open_item(place)

    def _open_item(self, place: int) -> None:
        session, item = self.session, self._disputed[place].item_id
        if can_adjudicate(session.store, session.dataset_name):
            session.go_to(item)
            session.show_tab("adjudicate")
        else:
            session.open_item(item)

    def _open(self, target: object) -> None:
        session = self.session
        if isinstance(target, Workload):
            status = _STATUSES.get(self.blocks.column, Status.DONE)
            statuses = session.project.statuses(target.dataset, target.annotator)
            items = session.store.items.ids(target.dataset)
            if item := next((item for item in items if statuses.get(item) is status), None):
                session.open_item(item, layer=target.annotator)
        elif isinstance(target, ShareProgress):
            show_rounds(session, target)
        elif isinstance(target, int):
            self.round.choose("" if str(target) == self.round.value else str(target))
        elif self.pair.count() > 2:
            self.pair.choose("" if target == self.pair.value else str(target))

    def _ask_to_export(self) -> None:
        if agreement := self.agreement:
            results, by_round = agreement.results, self.by_round
            table = table_by_round(results, by_round) if by_round else results.table()
            ask_to_save_table(self.session, f"{self.session.dataset_name} agreement", lambda: table)
