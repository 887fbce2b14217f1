"""Previewing and merging the files that have come back."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPlainTextEdit

from evalstudio.annotations.team.merges import MergeReport, RemovedEntry
from evalstudio.core.results import counted
from evalstudio.core.tables import Table
from evalstudio.gui import files
from evalstudio.gui.dialogs.working import WorkingDialog
from evalstudio.gui.session import Session
from evalstudio.gui.team.conflicts import choose_versions
from evalstudio.gui.widgets import Choice, TableView, Text, button, column, row
from evalstudio.gui.widgets.layout import VerticalScroll, order_tabs, panel
from evalstudio.project.acceptability.studies import rated_dataset
from evalstudio.project.teamwork.merging import merge

_COLUMNS = {
    "File": "",
    "Dataset": "",
    "Layer": "",
    "New": "Answers to items that this person had not answered here.",
    "Updated": "Later versions of answers that the project has.",
    "Removed": "Answers that their author has taken back.",
    "Conflicts": "Answers changed in two copies. Both versions are kept, and you choose.",
    "Known": "The project already has these answers, or later versions of them.",
}
_JUDGED_COLUMNS = {
    **{f"{title} items" if title in ("New", "Updated") else title: tip for title, tip in _COLUMNS.items()},
    "Judgments": "New judgments, as a campaign counts them. An item can have several.",
}


def choose_and_merge(session: Session) -> None:
    if paths := files.choose_files(session.window, "Choose the returned files", files.PROJECTS):
        MergeDialog(session, paths).open()


class RemovedEntryQuestions(VerticalScroll):
    """For each removed entry of the scheme that returned work uses: bring it back, or leave that out."""

    def __init__(self) -> None:
        super().__init__("Removed from the scheme")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.choices: dict[RemovedEntry, Choice] = {}

    @property
    def left_out(self) -> list[RemovedEntry]:
        return [entry for entry, choice in self.choices.items() if choice.value == "out"]

    def ask(self, entries: Sequence[RemovedEntry]) -> None:
        options = {"back": "Bring it back", "out": "Leave that work out"}
        self.choices = {entry: Choice(entry.title, options, "back") for entry in entries}
        lines = []
        for entry, choice in self.choices.items():
            words = Text(f"{entry.situation()}: {entry.work()}.", "warning", wrap=True)
            lines.append(row(words, choice, grow=words))
        self.setWidget(panel(column(*lines, None, spacing=4)))
        self.setFixedHeight(48 * min(len(entries), 3))
        self.setVisible(bool(entries))


class MergeDialog(WorkingDialog):
    def __init__(self, session: Session, paths: Sequence[Path]) -> None:
        hint = "This is a preview. The files are only read, and Undo takes the merge back."
        super().__init__(session, "Merge returned files", "Merge", hint)
        self.resize(880, 540)
        self._paths = list(paths)
        self.table = TableView("What each file brings")
        self.notes = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.notes.setAccessibleName("Notes")
        self.notes.setFixedHeight(84)
        self.questions = RemovedEntryQuestions()
        self.outcome = Text("", "strong", wrap=True)
        self.more = button("Add files…", self._add, "plus")
        self.buttons.insertWidget(0, self.more)
        self.body.addWidget(self.table, 1)
        self.add_body(self.notes, self.questions, self.outcome, self.progress)
        self._read_files()

    def submit(self) -> bool:
        self.more.setEnabled(False)
        self.work("Merging", self._merged, merge, self._paths, leave_out=self.questions.left_out)
        return False

    def failed(self) -> None:
        self.more.setText("Choose other files…")
        self.more.setEnabled(True)
        self._paths = []

    def _add(self) -> None:
        if paths := files.choose_files(self, "Choose the returned files", files.PROJECTS):
            self._paths = list(dict.fromkeys([*self._paths, *paths]))
            self._read_files()

    def _read_files(self) -> None:
        self.table.set_table(Table(list(_COLUMNS), []))
        self.notes.hide()
        self.questions.ask(())
        self.outcome.say("")
        self.more.setText("Add files…")
        self.more.setEnabled(False)
        doing = f"Reading {counted(len(self._paths), 'file')}"
        self.work(doing, self._show_preview, merge, self._paths, preview=True)

    def _show_preview(self, report: MergeReport) -> None:
        columns = _JUDGED_COLUMNS if any(row.judgments for row in report.arrivals) else _COLUMNS
        self.table.set_table(Table(list(columns), report.table().rows), tips=columns)
        asked = {entry.outcome(preview=True) for entry in report.removed_entries}
        notes = [note for note in report.notes if note not in asked]
        self.notes.setPlainText("\n".join(notes))
        self.notes.setVisible(bool(notes))
        self.questions.ask(report.removed_entries)
        order_tabs(self)
        self.outcome.say(report.summary(preview=True))
        self.more.setEnabled(True)
        self.ok.setEnabled(report.changed)
        (self.ok if report.changed else self.cancel).setFocus()

    def _merged(self, report: MergeReport) -> None:
        session = self.session
        self.done(self.DialogCode.Accepted)
        arrived = [row.dataset for row in report.arrivals if row.added or row.updated]
        name = arrived[0] if arrived and session.dataset_name not in arrived else session.dataset_name
        # Ratings are looked at beside the dataset that was rated. Versions are chosen in the study itself.
        rated = None if report.conflicts else rated_dataset(session.store, name)
        if (rated or name) != session.dataset_name:
            session.open_dataset(rated or name)
        session.show_tab("people" if rated else "campaign" if session.store.campaigns.id(name) else "team")
        if report.conflicts:
            choose_versions(session)
        else:
            session.notify(report.summary())
