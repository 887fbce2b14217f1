"""Importing files, folders or pasted text, with a preview of what will happen."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QPlainTextEdit, QScrollArea, QWidget

from evalstudio.core.datasets import Role
from evalstudio.core.errors import EvalStudioError, Question, Reply
from evalstudio.core.tables import Table
from evalstudio.formats.files.options import ReadOptions, is_named
from evalstudio.gui import files, jobs, theme
from evalstudio.gui.dialogs.columns import ColumnChooser
from evalstudio.gui.dialogs.destination import Destination
from evalstudio.gui.dialogs.inputs import InputList
from evalstudio.gui.dialogs.question import QuestionBox
from evalstudio.gui.dialogs.reading import ReadingForm
from evalstudio.gui.preferences import remember
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import (
    Dialog,
    EmptyState,
    JobProgress,
    TableView,
    Text,
    button,
    column,
    counted,
    row,
)
from evalstudio.gui.widgets.editor import TextEditor
from evalstudio.gui.widgets.text import ElidedText
from evalstudio.gui.workers import preview
from evalstudio.gui.workers.preview import Input, Preview, Reading, usual_name
from evalstudio.tasks import get_task

_PASTED = Path("Pasted text")
_TYPING_MS = 300


class ImportDialog(Dialog):
    projects_given = Signal(object)
    """The user chose project files, which are opened or merged and not imported."""

    def __init__(
        self,
        session: Session,
        paths: Sequence[Path] = (),
        pasted: str | None = None,
        role: Role | None = None,
    ) -> None:
        super().__init__(session.window, "Import", "Import")
        self.setAcceptDrops(True)
        self.preview: Preview | None = None
        """None while the choices on screen have not been previewed."""
        self._session = session
        self._usual = ReadOptions(role=role)
        self._guessing = role is None
        self._asked: Question | None = None
        self._wanted = self._importing = False
        self._worker = jobs.Worker(self)
        self._job: jobs.Job | None = None
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._pause.timeout.connect(self._look)

        self._choices = self._make_choices()
        self._view = self._make_view(pasted)
        self.body.addLayout(row(self._choices, self._view, spacing=16, grow=self._view))
        self.progress = JobProgress()
        self.progress.setMinimumWidth(260)
        self.buttons.insertWidget(0, self.progress)
        self.make_pairs = button("Make minimal pairs from this treebank…", self._make_pairs, "scale-balance")
        self.buttons.insertWidget(0, self.make_pairs)
        self.buttons.insertWidget(0, self._more)
        self.make_pairs.hide()
        window = session.window
        self.resize(min(1200, window.width() - 40), min(700, window.height() - 30))
        if pasted is None:
            self.add(paths)
        else:
            self._take_text()
            self.text.setFocus()

    def add(self, paths: Sequence[Path]) -> None:
        if paths and not self.files.inputs and all(path.suffix.lower() == files.SUFFIX for path in paths):
            self.reject()
            self.projects_given.emit(paths)
            return
        known = {each.path for each in self.files.inputs}
        new = [Input(path, options=self._usual) for path in paths if path not in known]
        self._set_inputs([*self.files.inputs, *new])

    def submit(self) -> bool:
        if self.preview is None:
            self._wanted = True
        elif not self.preview.problem and not self._importing:
            self._set_importing(True)
            self._job = self._worker.submit(preview.carry_out, self._session.project.path)
            self._job.finished.connect(self._imported)
            self._job.failed.connect(self._failed)
            self._job.cancelled.connect(self._stopped)
            self.progress.follow(self._job, "Saving")
        return False

    def done(self, result: int) -> None:
        # An import is one transaction, so ending its process leaves either all of it or none.
        self._pause.stop()
        self._worker.close()
        self._session.poll()
        super().done(result)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if files.dropped(event.mimeData()) and not self._importing:
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.add(files.dropped(event.mimeData()))

    def _make_choices(self) -> QScrollArea:
        self.into = Destination(self._session)
        self.into.retargeted.connect(self._retarget)
        self.into.options_edited.connect(self._insist)
        self.into.name.textEdited.connect(self._soon)
        self.reading = ReadingForm()
        self.reading.edited.connect(self._edit)
        self._scope = Text("Read as", "heading")
        inner = QWidget()
        pieces = (self.into, 6, self._scope, self.reading, self.into.scoring, None)
        inner.setLayout(column(Text("Into", "heading"), *pieces, margins=(0, 0, 6, 0)))
        area = QScrollArea(widgetResizable=True)
        area.setAccessibleName("Import choices")
        area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        area.setWidget(inner)
        area.setFixedWidth(350)
        return area

    def _make_view(self, pasted: str | None) -> QWidget:
        self.files = InputList()
        self.files.itemSelectionChanged.connect(self._show_choices)
        self.text = TextEditor("Text to import", pasted or "")
        self.text.setPlaceholderText("Type or paste a text, or rows from a spreadsheet.")
        self.text.textChanged.connect(self._take_text)
        self.question = QuestionBox()
        self.question.replied.connect(self._reply)
        self.columns = ColumnChooser()
        self.columns.columns_chosen.connect(
            lambda chosen: self._change_alike(partial(replace, columns=chosen))
        )
        self.columns.option_chosen.connect(self._choose_layout)
        self.table = TableView("Preview")
        self.notes = theme.styled(QPlainTextEdit(readOnly=True), "warning")
        self.notes.setAccessibleName("What did not line up, or was assumed")
        self._summary = ElidedText("", "strong")
        self._start = EmptyState(
            "tray-arrow-down",
            "Drop files or a folder here",
            "Texts, tables, annotations or a system's output. The format is recognised by itself.",
            button("Choose files…", self._choose_files, kind="primary"),
            button("Choose a folder…", self._choose_folder),
        )
        self._blank = QWidget()
        """Stands in for the preview while a question keeps it empty."""
        self._more = QWidget()
        adding = (
            button("Add files…", self._choose_files, "plus", "flat"),
            button("Add a folder…", self._choose_folder, "plus", "flat"),
        )
        self._more.setLayout(
            row(*adding, button("Remove the selected", self._leave_out, "minus", "flat"), spacing=0)
        )
        view = QWidget()
        layout = column(
            self.text,
            self.files,
            self.question,
            self.columns,
            self._summary,
            self.table,
            self.notes,
            self._start,
            self._blank,
        )
        for part, share in ((self.text, 2), (self.table, 3), (self._start, 1), (self._blank, 1)):
            layout.setStretchFactor(part, share)
        view.setLayout(layout)
        self._pasting = pasted is not None
        self.text.setVisible(self._pasting)
        self.notes.hide()
        self._blank.hide()
        return view

    def _choose_files(self) -> None:
        self.add(files.choose_files(self, "Files to import"))

    def _choose_folder(self) -> None:
        if folder := files.choose_folder(self, "Folder to import"):
            # What is imported or exported next is more likely beside this folder than in it.
            remember("folder", str(folder.parent))
            self.add([folder])

    def _make_pairs(self) -> None:
        from evalstudio.gui.treebank.query import QueryDialog

        self.reject()
        dialog = QueryDialog(self._session)
        dialog.load(self.files.inputs[0].path)
        dialog.open()

    def _leave_out(self) -> None:
        chosen = self.files.selected()
        self._set_inputs([each for place, each in enumerate(self.files.inputs) if place not in chosen])

    def _take_text(self) -> None:
        given = self.files.inputs[0] if self.files.inputs else Input(_PASTED, options=self._usual)
        self._set_inputs([replace(given, pasted=text)] if (text := self.text.value).strip() else [])

    def _set_inputs(self, inputs: list[Input]) -> None:
        self.files.clearSelection()
        self._blank.hide()
        self.files.show_readings([Reading(each) for each in inputs])
        listed = bool(inputs) and not self._pasting
        for widget in (self.files, self._more):
            widget.setVisible(listed)
        for widget in (self.table, self._scope, self.reading, self.into.scoring):
            widget.setVisible(listed or self._pasting)
        self.make_pairs.setVisible(listed and len(inputs) == 1 and ".conllu" in inputs[0].path.name.lower())
        self._start.setVisible(not (listed or self._pasting))
        self.into.suggest(usual_name(inputs))
        self._soon()
        if not self._pasting:
            self._look()

    def _edit(self, change: Callable[[Input], Input], places: Sequence[int] | None = None) -> None:
        self.files.change(self.files.in_scope() if places is None else places, change)
        # An encoding or a role says nothing of the task, and may be what shows it.
        if any(each.options.format or each.options.columns for each in self.files.inputs):
            self._guessing = False
        self._soon()

    def _change(self, places: Sequence[int], change: Callable[[ReadOptions], ReadOptions]) -> None:
        self._edit(lambda old: replace(old, options=change(old.options)), places)

    def _change_alike(self, change: Callable[[ReadOptions], ReadOptions]) -> None:
        """Files with the same header are read by one rule, unless the user has set some apart."""
        shown = self.files.readings[place := self._shown_place()].layout
        layouts = {each: self.files.readings[each].layout for each in self.files.in_scope()}
        alike = [
            p
            for p, own in layouts.items()
            if own and shown and own.has_header is not False and own.headers == shown.headers
        ]
        self._change(sorted({place, *alike}), change)

    def _choose_layout(self, option: str, value: str) -> None:
        # Columns were chosen by names or numbers that may now mean others.
        self._change_alike(lambda old: replace(old, columns={}).with_option(option, value))

    def _reply(self, reply: Reply) -> None:
        if reply.option in self.into.options.fields:
            self.into.options.fields[reply.option].set_value(reply.value)
            self._insist()
            return
        paths = [each.path for each in self.files.inputs]
        places = [place for place, path in enumerate(paths) if not reply.file or is_named(path, reply.file)]
        value = reply.value
        if not places:
            # It is meant for one file of a folder.
            places = [place for place, path in enumerate(paths) if Path(reply.file).is_relative_to(path)]
            value = f"{reply.file}:{value}"
        self._change(places, lambda old: old.with_option(reply.option, value))

    def _shown_place(self) -> int:
        """The input whose columns are shown: a selected one, the one asked about, or the first table."""
        asked, readings = self._asked.file if self._asked else "", self.files.readings
        order = {
            p: (str(readings[p].given.path) != asked, not readings[p].layout) for p in self.files.in_scope()
        }
        return min(order, key=order.__getitem__)

    def _insist(self) -> None:
        """The user has made a choice for this task, so the task is guessed no more."""
        self._guessing = False
        self._soon()

    def _retarget(self) -> None:
        everything = range(len(self.files.inputs))
        self.files.change(
            everything, lambda old: replace(old, options=replace(old.options, format="", columns={}))
        )
        self._insist()

    def _soon(self) -> None:
        self.preview = None
        if self._job is not None:
            self._job.cancel()
        self.ok.setEnabled(bool(self.files.inputs))
        self._pause.start()

    def _look(self) -> None:
        self._pause.stop()
        self._show_choices()
        target = self.into.target
        if not self.files.inputs:
            self._show_result(Table((), ()), "", ())
        elif self.into.is_name_taken:
            taken = f"There is a dataset named {target.dataset!r}. Choose it, or another name."
            self._failed(EvalStudioError(taken))
        else:
            self._job = self._worker.submit(
                preview.look, self._session.project.path, self.files.inputs, target, self._guessing
            )
            self._job.finished.connect(self._show_preview)
            self._job.failed.connect(self._failed)
            self.progress.follow(self._job, "Reading")

    def _show_preview(self, found: Preview) -> None:
        self.preview, self._asked = found, found.question
        self.into.follow(found.target)
        self.files.show_readings(found.readings)
        self._show_choices()
        self._show_result(found.table, "" if found.problem else _outcome(found), found.notes)
        self.question.ask(found.question)
        self.problem.say("" if found.question else found.problem)
        self.ok.setEnabled(not found.problem)
        if self._wanted:
            self._wanted = False
            # Whoever pressed Import early has not seen these notes yet.
            if not found.notes and not found.problem:
                self.submit()

    def _show_result(self, table: Table, summary: str, notes: Sequence[str]) -> None:
        self.table.set_table(table)
        self.table.setVisible(bool(table.columns))
        self._blank.setVisible(not (table.columns or self._start.isVisible()))
        self._summary.setText(summary and f"Adds {summary}")
        self.notes.setPlainText("\n".join(notes[:500]))
        self.notes.setFixedHeight(58 if sum(len(note) // 90 + 1 for note in notes) < 3 else 110)
        self.notes.setVisible(bool(notes))
        self.problem.hide()
        self.question.hide()

    def _show_choices(self) -> None:
        places = self.files.in_scope()
        self.reading.setEnabled(bool(places))
        if places:
            readings = [self.files.readings[place] for place in places]
            self.reading.show_input(get_task(self.into.task.value), readings)
            shown = self.files.readings[self._shown_place()]
            title = f"Columns of {shown.given.path.name}" if len(self.files.inputs) > 1 else "Columns"
            self.columns.show_columns(title, shown.layout, shown.keys, shown.given.options.columns)
        else:
            self.columns.hide()
        if len(self.files.inputs) < 2:
            self._scope.setText("Read as")
        elif len(places) == len(self.files.inputs):
            self._scope.setText("Read all files as (select one to set it apart)")
        else:
            self._scope.setText(f"Read the {counted(len(places), 'selected file')} as")

    def _set_importing(self, importing: bool) -> None:
        self._importing = importing
        for widget in (self._choices, self._view, self.ok):
            widget.setEnabled(not importing)

    def _stopped(self) -> None:
        self._set_importing(False)
        self._soon()

    def _failed(self, error: Exception) -> None:
        self._wanted = False
        self._set_importing(False)
        if isinstance(error, EvalStudioError):
            self.problem.say(str(error))
        else:
            self._session.report(error)

    def _imported(self) -> None:
        assert self.preview is not None
        session, found = self._session, self.preview
        first_new = session.listing.total
        self.done(Dialog.DialogCode.Accepted)
        if found.target.dataset != session.dataset_name:
            session.open_dataset(found.target.dataset)
        elif found.added and first_new and (item_id := session.listing.at(first_new)):
            session.go_to(item_id)
        session.notify(f"Imported {_outcome(found)}.")


def _outcome(found: Preview) -> str:
    reports = [reading.report for reading in found.readings if reading.report]
    layers = list(dict.fromkeys(layer.name for report in reports for layer, _ in report.layers))
    parts = [counted(found.added, f"new {reports[0].noun}")] if found.added or not layers else []
    if layers:
        parts.append(f"the layer {layers[0][:30]}" if len(layers) == 1 else counted(len(layers), "layer"))
    return " and ".join(parts)
