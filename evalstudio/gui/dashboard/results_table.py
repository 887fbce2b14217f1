"""Setting up a table of results for a paper, with a preview."""

from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QApplication

from evalstudio.formats.files.table_writer import MARKUP, TABLE_FORMATS, table_text
from evalstudio.gui import jobs
from evalstudio.gui.dashboard.table_preview import TablePreview
from evalstudio.gui.dialogs.saving import choose_output
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import (
    Choice,
    Dialog,
    ElidedText,
    JobProgress,
    Segmented,
    Text,
    button,
    column,
    row,
)
from evalstudio.gui.widgets.checklist import CheckList
from evalstudio.gui.widgets.layout import VerticalScroll, panel
from evalstudio.gui.workers.results_table import build
from evalstudio.project.exports.saving import save_table
from evalstudio.project.results_table.building import ResultsTable, TableDesign
from evalstudio.project.results_table.datasets import TableChoices
from evalstudio.project.results_table.marks import Marks
from evalstudio.project.scores.scoring import Choices
from evalstudio.project.scores.selection import names

_MARKS = {
    Marks.BEST.value: "Ties with the best",
    Marks.BASELINE.value: "Against a baseline",
    Marks.CLUSTERS.value: "Rank clusters",
    Marks.NONE.value: "None",
}
_DECIMALS = {"0": "As in 38", "1": "As in 38.4", "2": "As in 38.41", "3": "As in 38.412"}
_SHOWN = {"": "Table", "tex": "LaTeX", "md": "Markdown", "csv": "CSV"}


class ResultsTableDialog(Dialog):
    """The open dataset is scored as on the dashboard, and the others with their usual settings."""

    def __init__(self, session: Session) -> None:
        super().__init__(session.window, "Table for a paper", "Save…")
        self.session = session
        self.table: ResultsTable | None = None
        self._design = TableDesign(
            systems=names(session.choices.systems), baseline=session.choices.baseline or ""
        )
        self._datasets = [session.dataset_name]
        self._titles: dict[str, str] = {}
        self._offer: TableChoices | None = None
        self._worker = jobs.Worker(self)
        self._job: jobs.Job | None = None

        self.datasets, self.metrics = CheckList("Datasets", 4), CheckList("Metrics", 7)
        self.systems = CheckList("Systems", 7)
        self.marks, self.baseline = Choice("Marks", _MARKS), Choice("Baseline")
        self.sort, self.by = Choice("Order by"), Choice("Split by")
        self.decimals = Choice("Decimals", _DECIMALS, str(self._design.decimals))
        self.datasets.chosen.connect(self._choose_datasets)
        self.metrics.chosen.connect(self._choose_metrics)
        self.systems.chosen.connect(lambda chosen: self._change(systems=chosen))
        self.decimals.chosen.connect(lambda value: self._change(decimals=int(value)))
        for name in ("marks", "baseline", "sort", "by"):
            getattr(self, name).chosen.connect(lambda value, name=name: self._change(**{name: value}))
        self._fields = {
            choice: panel(column(Text(choice.accessibleName(), "heading"), choice, spacing=4))
            for choice in (self.marks, self.baseline, self.sort, self.by, self.decimals)
        }
        lists = (self.datasets, self.metrics, self.systems)
        titled = [widget for each in lists for widget in (Text(each.accessibleName(), "heading"), each)]
        side = VerticalScroll("What the table holds", panel(column(*titled, None, spacing=4)))
        side.setFixedWidth(260)

        self.shown, self.preview = Segmented("Preview as", _SHOWN), TablePreview()
        self.shown.chosen.connect(self._show)
        self.notes, self.progress = Text("", "warning", wrap=True, selectable=True), JobProgress()
        self._notes = VerticalScroll("Notes", self.notes)
        self._notes.setFixedHeight(72)
        self._notes.hide()
        top = row(self.shown, None, self.progress)
        right = column(row(*self._fields.values(), None), top, self.preview, self._notes, grow=self.preview)
        self.body.addLayout(row(side, right, spacing=12, grow=right))
        self.state = ElidedText("", "muted")
        self.copy = button("Copy as LaTeX", self._copy, "content-copy")
        self.buttons.insertWidget(0, self.state, 100)
        self.buttons.insertWidget(self.buttons.count() - 1, self.copy)
        self.cancel.setText("Close")
        self.resize(min(1180, session.window.width() - 40), min(720, session.window.height() - 40))
        self.datasets.show_values([dataset.name for dataset in session.project.datasets()], self._datasets)
        self._change()

    @property
    def busy(self) -> bool:
        return self._job is not None

    def submit(self) -> bool:
        format = self.shown.value or "tex"
        kinds = ";;".join(
            f"{TABLE_FORMATS[kind]} (*.{kind})" for kind in dict.fromkeys([format, *TABLE_FORMATS])
        )
        if self.table and (path := choose_output(self, "Save the table", f"results.{format}", kinds)):
            save_table(self.table.values, path, self.table.printed)
            self.state.setText(f"Wrote {path}")
        return False

    def _choose_datasets(self, chosen: list[str]) -> None:
        """They stand in the order in which they were ticked, as the metrics do."""
        self._datasets = _in_ticked_order(self._datasets, chosen) or self._datasets
        self.datasets.show_values(
            [dataset.name for dataset in self.session.project.datasets()], self._datasets
        )
        self._change()

    def _choose_metrics(self, titles: list[str]) -> None:
        before = list(self._design.metrics or (self._offer.usual if self._offer else ()))
        self._change(metrics=_in_ticked_order(before, [self._titles[title] for title in titles]) or before)

    def _change(self, **changes: Any) -> None:
        self._design, self.table = replace(self._design, **changes), None
        self._worker.cancel(timeout=None)  # The process and its counts must survive.
        session = self.session
        usual = Choices(test=session.choices.test, resampling=session.choices.resampling)
        choices = {
            name: session.choices if name == session.dataset_name else usual for name in self._datasets
        }
        job = self._job = self._worker.submit(build, session.project.path, choices, self._design)
        job.partial.connect(self._show_offer)
        job.cancelled.connect(self._stopped)
        job.then(self._receive, self.show_problem).ended.connect(self._finish)
        self.progress.follow(job, "Scoring")
        self.problem.hide()
        self.state.setText("")
        self._fields[self.baseline].setVisible(self._design.marks == Marks.BASELINE)
        self._enable()

    def _show_offer(self, offer: TableChoices) -> None:
        if self.sender() is not self._job:
            return
        self._offer, design, self._titles = offer, self._design, {}
        metrics = {**offer.automatic, **offer.human}
        for name in names([*offer.usual, *metrics]):
            title = metrics[name].title + " (human)" * (name in offer.human)
            self._titles[f"{title} ({name})" if title in self._titles else title] = name
        ticked = [name for name in design.metrics if name in self._titles.values()] or offer.usual
        titles = {name: title for title, name in self._titles.items() if name in ticked}
        self.metrics.show_values(list(self._titles), titles.values())
        systems = [name for name in design.systems if name in offer.systems] or offer.systems
        self.systems.show_values(offer.systems, systems)
        self.baseline.set_options(systems, design.baseline)
        self.sort.set_options({name: titles[name] for name in ticked}, design.sort)
        self.by.set_options({"": "Nothing"} | {name: name for name in offer.fields}, design.by)
        if len(systems) == len(offer.systems):
            self._design = replace(design, systems=())  # So that another dataset's systems join them.

    def _receive(self, table: ResultsTable) -> None:
        if self.sender() is self._job:
            self.table = table
            self.baseline.set_value(table.design.baseline)

    def _stopped(self) -> None:
        if self.sender() is self._job:
            self.state.setText("Scoring was stopped. Change any choice to go on.")

    def _finish(self) -> None:
        if self.sender() is self._job:
            self._job = None
            notes = self.table.notes if self.table else ()
            self.notes.setText("\n".join(notes))
            self._notes.setVisible(bool(notes))
            self._enable()
            self._show()

    def _enable(self) -> None:
        """What is on screen may belong to earlier choices."""
        for widget in (self.ok, self.copy, self.preview):
            widget.setEnabled(self.table is not None)

    def _show(self) -> None:
        self.copy.setText(f"Copy as {_SHOWN[self.shown.value or 'tex']}")
        if self.table is None:
            self.preview.clear()
        elif self.shown.value:
            self.preview.show_source(self._text(self.table))
        else:
            self.preview.show_table(self.table.printed)

    def _text(self, table: ResultsTable) -> str:
        format = self.shown.value or "tex"
        return MARKUP[format](table.printed) if format in MARKUP else table_text(table.values)

    def _copy(self) -> None:
        if self.table:
            QApplication.clipboard().setText(self._text(self.table))
            self.state.setText(
                "Copied."
                if self.shown.value in ("md", "csv")
                else "Copied. It needs the packages booktabs and graphicx."
            )


def _in_ticked_order(before: list[str], ticked: list[str]) -> list[str]:
    return names([*(name for name in before if name in ticked), *ticked])
