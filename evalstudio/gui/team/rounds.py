"""Who has which items, with a way to write a lost file again or to take a share back."""

from evalstudio.annotations.answers import Status
from evalstudio.core.results import counted
from evalstudio.core.tables import Table
from evalstudio.gui import files
from evalstudio.gui.dialogs.saving import ask_to_save_table
from evalstudio.gui.dialogs.working import WorkingDialog
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import TableView, Text, button, row
from evalstudio.project.teamwork.blinding import is_judged
from evalstudio.project.teamwork.handing_out import Handout, file_name, hand_out_again
from evalstudio.project.teamwork.rounds import (
    ShareProgress,
    assignment_table,
    get_round,
    share_progress,
    withdraw_round,
)
from evalstudio.project.views.rounds import share_listing

_HINT = (
    "Withdrawing frees the items for the next round. Work that has been merged stays, and keeps its items."
)


def show_rounds(session: Session, share: ShareProgress | None = None) -> None:
    store, dataset = session.store, session.dataset_name
    if store.shares.holders(dataset) or share_progress(store, dataset):
        RoundsDialog(session, share).open()
    else:
        session.notify("Nothing of this dataset has been handed out yet.")


class RoundsDialog(WorkingDialog):
    def __init__(self, session: Session, first: ShareProgress | None = None) -> None:
        super().__init__(session, "Who has what", "", _HINT)
        self.resize(820, 620)
        self._shares: list[ShareProgress] = []
        self._ids: list[int] = []
        self.shares, self.items = TableView("Shares"), TableView("The share's items")
        self.shares.setSelectionMode(TableView.SelectionMode.SingleSelection)
        self.shares.setFixedHeight(180)
        self.shares.row_selected.connect(self._show_share)
        self.items.row_opened.connect(self._open_item)
        self.again = button("Write the file again…", self._write_again)
        self.withdraw_share = button("Withdraw the share", lambda: self._withdraw(self._share.annotator))
        self.withdraw_round = button("Withdraw the round", lambda: self._withdraw(""))
        self.save = button("Export the list…", self._save)
        self.title, self.outcome = Text("", "strong"), Text("", "muted", wrap=True)
        verbs = row(self.again, self.withdraw_share, self.withdraw_round, None, self.save)
        self.add_body(
            self.shares, verbs, self.title, self.items, self.outcome, self.progress, grow=self.items
        )
        self._fill()
        self.shares.select_row(self._shares.index(first) if first in self._shares else len(self._shares) - 1)
        self.shares.setFocus()

    @property
    def _share(self) -> ShareProgress:
        return self._shares[self.shares.current_row or 0]

    def _fill(self, said: str = "") -> None:
        session = self.session
        assert session.dataset is not None
        self._shares = share_progress(session.store, session.dataset_name)
        listing = share_listing(self._shares, is_judged(session.dataset))
        self.shares.set_table(listing.table, {}, listing.tips)
        free = len(session.store.shares.unassigned(session.dataset_name))
        left = f"{counted(free, 'item')} left to hand out." if free else "Everything is handed out."
        self.outcome.say(f"{said} {left}".strip())

    def _show_share(self) -> None:
        store, dataset, chosen = self.session.store, self.session.dataset_name, self._share
        given = get_round(store, dataset, chosen.round)
        self._ids = [item for s in given.shares if s.annotator == chosen.annotator for item in s.items]
        others = [(s.annotator, set(s.items)) for s in given.given if s.annotator != chosen.annotator]
        previews, statuses = (
            store.items.previews(self._ids),
            store.answers.statuses(dataset, chosen.annotator),
        )
        rows = [
            (
                previews[item][0],
                statuses.get(item, Status.NOT_STARTED).value,
                ", ".join(name for name, items in others if item in items),
                previews[item][1],
            )
            for item in self._ids
        ]
        self.items.set_table(Table(("Item", "Status", "Also with", "Text"), rows))
        self.title.setText(f"Round {chosen.round}, {chosen.annotator}, in the order of the file")
        self.again.setEnabled(not chosen.withdrawn)
        self.withdraw_share.setEnabled(not chosen.withdrawn)
        self.withdraw_round.setEnabled(bool(given.given))

    def _open_item(self, place: int) -> None:
        self.session.open_item(self._ids[place])
        self.reject()

    def _withdraw(self, annotator: str) -> None:
        session, place = self.session, self.shares.current_row or 0
        with self.showing_errors():
            freed = withdraw_round(session.store, session.dataset_name, self._share.round, annotator)
            self._fill(f"Withdrawn, which frees {freed:,}. To take that back, close this and undo.")
            self.shares.select_row(place)
            self._show_share()

    def _write_again(self) -> None:
        session, share, dataset = self.session, self._share, self.session.dataset_name
        with self.showing_errors():
            name = file_name(
                session.store, share.annotator, {dataset: get_round(session.store, dataset, share.round)}
            )
            if path := files.choose_target(self, "Write the file again", name, files.PROJECTS):
                self.work(
                    "Writing the file",
                    self._written,
                    hand_out_again,
                    share.annotator,
                    path,
                    dataset,
                    share.round,
                )

    def _written(self, handout: Handout) -> None:
        self.outcome.say(f"Wrote {handout.path}. It holds their work as far as it has been merged.")

    def _save(self) -> None:
        session, dataset = self.session, self.session.dataset_name
        ask_to_save_table(session, f"{dataset} shares", lambda: assignment_table(session.store, dataset))
