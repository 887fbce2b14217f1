"""Agreement in a table of ratings, which needs no project."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QLineEdit, QWidget

from evalstudio.annotations.team.agreement import Agreement
from evalstudio.core.errors import Question
from evalstudio.core.scores import ALL
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.human.ratings import RATING_KEYS
from evalstudio.gui import files, jobs
from evalstudio.gui.dialogs.columns import ColumnChooser
from evalstudio.gui.dialogs.question import QuestionBox
from evalstudio.gui.dialogs.saving import TABLES, choose_output
from evalstudio.gui.plots.listing import ListingView
from evalstudio.gui.plots.plot import Plot
from evalstudio.gui.widgets import Choice, Dialog, JobProgress, Text, column, row
from evalstudio.gui.widgets.checklist import CheckList
from evalstudio.gui.widgets.layout import VerticalScroll, panel
from evalstudio.gui.workers import teamwork
from evalstudio.project.exports.saving import save_table
from evalstudio.project.teamwork.coefficients import EVERYONE
from evalstudio.project.views.team import heat_map, score_listing

_PAUSE = 500
"""Milliseconds after the last key before a scale is tried."""


def choose_ratings(window: QWidget) -> None:
    kinds = "Tables (*.csv *.tsv *.txt *.xlsx *.jsonl *.parquet);;All files (*)"
    if path := files.choose_file(window, "Choose a table with a column for each rater", kinds):
        RatingsDialog(window, path).open()


class RatingsDialog(Dialog):
    def __init__(self, window: QWidget, path: Path) -> None:
        super().__init__(window, f"Agreement in {path.name}", "Export…")
        self.resize(1100, 700)
        self.cancel.setText("Close")
        self.agreement: Agreement | None = None
        self._path, self._pair = path, ""
        self._options = ReadOptions()
        self._worker = jobs.Worker(self)
        self._typing = QTimer(self, singleShot=True, interval=_PAUSE)
        self.raters, self.measure, self.progress = CheckList("Raters", 8), Choice("Heat map"), JobProgress()
        self.scale = QLineEdit(placeholderText="1-5, or bad,fair,good")
        self.scale.setAccessibleName("Scale")
        self.scale.setToolTip("The ratings that raters could choose from. Weighted kappa depends on it.")
        self.notes = Text("", "muted", wrap=True)
        self.map, self.scores = Plot(), ListingView()

        choices = QWidget()
        choices.setFixedWidth(230)
        fields = (("Raters", self.raters), ("Scale", self.scale), ("Heat map", self.measure))
        titled = [widget for title, field in fields for widget in (Text(title, "strong"), field)]
        choices.setLayout(column(*titled, self.notes, None, self.progress))
        figures = panel(column(self.scores, self.map, None, margins=10), "card")
        scroll = VerticalScroll("Agreement", figures)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        self.question, self.columns = QuestionBox(), ColumnChooser()
        shown = column(self.question, self.columns, scroll, grow=scroll)
        self.body.addLayout(row(choices, shown, spacing=16, grow=shown))

        self.question.replied.connect(
            lambda reply: self._reread(self._options.with_option(reply.option, reply.value))
        )
        self.columns.columns_chosen.connect(
            lambda chosen: self._reread(replace(self._options, columns=chosen))
        )
        self.columns.option_chosen.connect(
            lambda name, value: self._reread(replace(self._options, columns={}).with_option(name, value))
        )
        self.scale.textEdited.connect(self._typed)
        self._typing.timeout.connect(self._measure)
        self.raters.chosen.connect(self._measure)
        self.measure.chosen.connect(self._show)
        self.map.clicked.connect(self._narrow)
        self.map.failed.connect(self.show_problem)
        self.scores.view.inputs = [self._path]
        self.scale.setFocus()
        self._measure()

    def submit(self) -> bool:
        name = f"{self._path.stem} agreement.csv"
        if self.agreement and (
            target := choose_output(self, "Export the agreement", name, TABLES, [self._path])
        ):
            save_table(self.agreement.results.table(), target)
            self.hint.say(f"Wrote {target}")
        return False

    def done(self, result: int) -> None:
        self._typing.stop()
        super().done(result)

    def _reread(self, options: ReadOptions) -> None:
        self._options = options
        self.raters.show_values((), ())
        self._measure()

    def _typed(self) -> None:
        self._forget()
        self._typing.start()

    def _forget(self) -> None:
        """Figures for other raters or another scale would be wrong, however briefly."""
        self._worker.cancel()
        self.agreement, self._pair = None, ""
        self.problem.hide()
        self._show()

    def _measure(self) -> None:
        self._typing.stop()
        self._forget()
        if self.raters.count() and len(self.raters.checked) < 2:
            self.problem.say("Tick at least two raters.")
            return
        job = self._worker.submit(
            teamwork.agree_file, self._path, self.scale.text().strip(), self.raters.checked, self._options
        )
        self.progress.follow(job.then(self._measured, self.show_problem), "Measuring")

    def _measured(self, read: teamwork.RatingsPreview) -> None:
        self.columns.show_columns("Columns", read.columns, RATING_KEYS, self._options.columns)
        self.question.ask(read.problem if isinstance(read.problem, Question) else None)
        if read.problem and not isinstance(read.problem, Question):
            self.problem.say(str(read.problem))
        if read.agreement is None:
            return
        self.agreement = read.agreement
        if not self.raters.count():
            self.raters.show_values(read.candidates, self.agreement.annotators)
        results = self.agreement.results
        paired = (row.metric for row in results.rows if row.system != EVERYONE)
        self.measure.set_options({name: results.metrics[name].title for name in paired})
        self._show()

    def _narrow(self, pair: object) -> None:
        self._pair = "" if pair == self._pair else str(pair)
        self._show()

    def _show(self) -> None:
        agreement = self.agreement
        for widget in (self.map, self.scores):
            widget.setVisible(agreement is not None)
        self.ok.setEnabled(agreement is not None)
        self.notes.say("\n\n".join(agreement.results.notes) if agreement else "")
        if agreement:
            self.scores.show_listing(score_listing(agreement, self._pair))
            self.map.show_figure(heat_map(agreement, self.measure.value, ALL))
