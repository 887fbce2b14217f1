"""Importing files, folders or pasted text, with a preview of what will happen."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from evalstudio.core.errors import EvalStudioError, Question, Reply
from evalstudio.core.tables import Table
from evalstudio.formats.files.options import ReadOptions, is_named
from evalstudio.formats.files.source import Source
from evalstudio.formats.outside.tools import SCORE_FORMATS
from evalstudio.gui import files, theme
from evalstudio.gui.dialogs.columns import ColumnChooser
from evalstudio.gui.dialogs.destination import Destination
from evalstudio.gui.dialogs.file_list import FileList, OptionsEdit
from evalstudio.gui.dialogs.options import FileField
from evalstudio.gui.dialogs.question import QuestionBox
from evalstudio.gui.dialogs.reading import ReadingForm
from evalstudio.gui.dialogs.working import WorkingDialog
from evalstudio.gui.file_drops import FileDrops
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import EmptyState, TableView, Text, button, column, row
from evalstudio.gui.widgets.editor import TextEditor
from evalstudio.gui.widgets.layout import VerticalScroll, panel
from evalstudio.gui.widgets.text import ElidedText
from evalstudio.gui.workers.preview import FilePreview, Preview, apply_preview, default_name, make_preview
from evalstudio.tasks import get_task

_PASTED = Path("Pasted text")
_TYPING_MS = 300


class ImportDialog(WorkingDialog):
    projects_given = Signal(object)
    """The user chose project files, which are opened or merged and not imported."""

    def __init__(
        self,
        session: Session,
        paths: Sequence[Path] = (),
        pasted: str | None = None,
        role: str | None = None,
    ) -> None:
        super().__init__(session, "Import", "Import")
        FileDrops(self)
        self.preview: Preview | None = None
        """None while the choices on screen have not been previewed."""
        self._default_options = ReadOptions().with_role(role or "")
        self._guessing = role is None
        self._asked: Question | None = None
        self._import_when_ready = self._importing = False
        self._debounce = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._debounce.timeout.connect(self._request_preview)

        self._choices = self._make_choices()
        self._view = self._make_view(pasted)
        self.body.addLayout(row(self._choices, self._view, spacing=16, grow=self._view))
        self.progress.setMinimumWidth(260)
        self.buttons.insertWidget(0, self.progress)
        self.make_pairs = button("Make minimal pairs from this treebank…", self._make_pairs, "scale-balance")
        self.buttons.insertWidget(0, self.make_pairs)
        self.buttons.insertWidget(0, self._list_buttons)
        self.make_pairs.hide()
        window = session.window
        self.resize(min(1200, window.width() - 40), min(700, window.height() - 30))
        if pasted is None:
            self.add(paths)
        else:
            self._take_text()
            self.text.setFocus()

    def add(self, paths: Sequence[Path]) -> None:
        if paths and not self.files.sources and all(path.suffix.lower() == files.SUFFIX for path in paths):
            self.reject()
            self.projects_given.emit(paths)
            return
        known = {source.path for source in self.files.sources}
        first = self.files.sources[0].options if self.files.sources else self._default_options
        options = replace(self._default_options, split=first.split, split_language=first.split_language)
        new = [Source(path, options) for path in paths if path not in known]
        self._set_sources([*self.files.sources, *new])

    def submit(self) -> bool:
        if self.preview is None:
            self._import_when_ready = True
        elif not self.preview.problem and not self._importing:
            self._set_importing(True)
            job = self._worker.submit(apply_preview, self.session.project.path)
            job.then(self._imported, self._failed).cancelled.connect(self._stopped)
            self.progress.follow(job, "Saving")
        return False

    def done(self, result: int) -> None:
        self._debounce.stop()
        super().done(result)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if files.dropped(event.mimeData()) and not self._importing:
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.add(files.dropped(event.mimeData()))

    def _make_choices(self) -> QWidget:
        self.into = Destination(self.session)
        self.into.retargeted.connect(self._retarget)
        self.into.options_edited.connect(self._stop_guessing)
        self.into.name.textEdited.connect(self._schedule_preview)
        self.reading = ReadingForm()
        self.reading.edited.connect(self._edit)
        self.reading.replied.connect(self._reply)
        self._scope = Text("Read as", "heading")
        pieces = (self.into, 6, self._scope, self.reading, self.into.scoring, None)
        inner = panel(column(Text("Into", "heading"), *pieces, margins=(0, 0, 6, 0)))
        area = VerticalScroll("Import choices", inner)
        area.setFixedWidth(350)
        return area

    def _make_view(self, pasted: str | None) -> QWidget:
        self.files = FileList()
        self.files.itemSelectionChanged.connect(self._show_choices)
        self.text = TextEditor("Text to import", pasted or "")
        self.text.setPlaceholderText("Type or paste a text, or rows from a spreadsheet.")
        self.text.textChanged.connect(self._take_text)
        self.question = QuestionBox()
        self.question.replied.connect(self._reply)
        self.columns = ColumnChooser()
        self.columns.columns_chosen.connect(lambda chosen: self._edit_alike(partial(replace, columns=chosen)))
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
        adding = (
            button("Add files…", self._choose_files, "plus", "flat"),
            button("Add a folder…", self._choose_folder, "plus", "flat"),
        )
        self._list_buttons = panel(
            row(*adding, button("Remove the selected", self._remove_selected, "minus", "flat"), spacing=0)
        )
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
        view = panel(layout)
        self._pasting = pasted is not None
        self.text.setVisible(self._pasting)
        self.notes.hide()
        self._blank.hide()
        return view

    def _choose_files(self) -> None:
        self.add(files.choose_files(self, "Files to import"))

    def _choose_folder(self) -> None:
        if folder := files.choose_folder_to_import(self):
            self.add([folder])

    def _make_pairs(self) -> None:
        from evalstudio.gui.treebank.query import QueryDialog

        self.reject()
        dialog = QueryDialog(self.session)
        dialog.load(self.files.sources[0].path)
        dialog.open()

    def _remove_selected(self) -> None:
        chosen = self.files.selected()
        self._set_sources([source for place, source in enumerate(self.files.sources) if place not in chosen])

    def _take_text(self) -> None:
        options = self.files.sources[0].options if self.files.sources else self._default_options
        self._set_sources([Source(_PASTED, options, text)] if (text := self.text.value).strip() else [])

    def _set_sources(self, sources: list[Source]) -> None:
        self.files.clearSelection()
        self._blank.hide()
        self.files.show_files([FilePreview(source) for source in sources])
        listed = bool(sources) and not self._pasting
        for widget in (self.files, self._list_buttons):
            widget.setVisible(listed)
        for widget in (self.table, self._scope, self.reading, self.into.scoring):
            widget.setVisible(listed or self._pasting)
        self.make_pairs.setVisible(listed and len(sources) == 1 and ".conllu" in sources[0].path.name.lower())
        self._start.setVisible(not (listed or self._pasting))
        self.into.suggest(default_name(sources))
        self._schedule_preview()
        if not self._pasting:
            self._request_preview()

    def _edit(self, edit: OptionsEdit, places: Sequence[int] | None = None) -> None:
        self.files.change(self.files.in_scope() if places is None else places, edit)
        # An encoding or a role says nothing of the task, and may be what shows it.
        if any(source.options.format or source.options.columns for source in self.files.sources):
            self._guessing = False
        self._schedule_preview()

    def _edit_alike(self, edit: OptionsEdit) -> None:
        """Edit the file whose columns are shown, and those in scope that have the same header."""
        layouts = {place: self.files.previews[place].layout for place in self.files.in_scope()}
        shown = layouts[shown_place := self._shown_place()]
        alike = [
            place
            for place, layout in layouts.items()
            if layout and shown and layout.has_header is not False and layout.headers == shown.headers
        ]
        self._edit(edit, sorted({shown_place, *alike}))

    def _choose_layout(self, option: str, value: str) -> None:
        # Columns were chosen by names or numbers that may now mean others.
        self._edit_alike(lambda old: replace(old, columns={}).with_option(option, value))

    def _reply(self, reply: Reply) -> None:
        if field := self.into.options.fields.get(reply.option.replace("-", "_")):
            if isinstance(field, FileField):
                field.choose_file(reply.value)
            else:
                field.set_value(reply.value)
            self._stop_guessing()
            return
        sources, value = list(enumerate(self.files.sources)), reply.value
        places = [place for place, source in sources if not reply.file or is_named(source.path, reply.file)]
        if not places:
            # It is meant for one file of a folder.
            places = [place for place, source in sources if source.contains(reply.file)]
            value = f"{reply.file}:{value}"
        self._edit(lambda old: old.with_option(reply.option, value), places)

    def _shown_place(self) -> int:
        """The file whose columns are shown: a selected one, the one asked about, or the first table."""
        asked, files = self._asked.file if self._asked else "", self.files.previews
        return min(
            self.files.in_scope(), key=lambda n: (str(files[n].source.path) != asked, not files[n].layout)
        )

    def _stop_guessing(self) -> None:
        """The user has chosen the task, or one of its options."""
        self._guessing = False
        self._schedule_preview()

    def _retarget(self) -> None:
        self.files.change(range(len(self.files.sources)), partial(replace, format="", columns={}))
        self._stop_guessing()

    def _schedule_preview(self) -> None:
        self.preview = None
        self._worker.cancel()
        self.ok.setEnabled(bool(self.files.sources))
        self._debounce.start()

    def _request_preview(self) -> None:
        self._debounce.stop()
        self._show_choices()
        target = self.into.target
        if not self.files.sources:
            self._show_result(Table((), ()), "", ())
        elif self.into.is_name_taken:
            taken = f"There is a dataset named {target.dataset!r}. Choose it, or another name."
            self._failed(EvalStudioError(taken))
        else:
            job = self._worker.submit(
                make_preview, self.session.project.path, self.files.sources, target, self._guessing
            )
            self.progress.follow(job.then(self._show_preview, self._failed), "Reading")

    def _show_preview(self, preview: Preview) -> None:
        self.preview, self._asked = preview, preview.question
        self.into.follow(preview.target)
        self.files.show_files(preview.files)
        self._show_choices()
        only_scores = all(file.format in SCORE_FORMATS for file in preview.files)
        self.into.scoring.setVisible(self.into.options.show_only(preview.options) and not only_scores)
        self._show_result(preview.table, "" if preview.problem else preview.outcome, preview.notes)
        self.question.ask(preview.question)
        self.problem.say("" if preview.question else preview.problem)
        self.ok.setEnabled(not preview.problem)
        if self._import_when_ready:
            self._import_when_ready = False
            # Whoever pressed Import early has not seen these notes yet.
            if not preview.notes and not preview.problem:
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
            previews = [self.files.previews[place] for place in places]
            self.reading.show_choices(get_task(self.into.task.value), previews)
            shown = self.files.previews[self._shown_place()]
            title = f"Columns of {shown.source.path.name}" if len(self.files.sources) > 1 else "Columns"
            self.columns.show_columns(title, shown.layout, shown.keys, shown.source.options.columns)
        else:
            self.columns.hide()
        if len(self.files.sources) < 2:
            self._scope.setText("Read as")
        elif len(places) == len(self.files.sources):
            self._scope.setText("Read all files as (select one to set it apart)")
        else:
            self._scope.setText(f"Read the selected {'files' if len(places) > 1 else 'file'} as")

    def _set_importing(self, importing: bool) -> None:
        self._importing = importing
        for widget in (self._choices, self._view, self.ok):
            widget.setEnabled(not importing)

    def _stopped(self) -> None:
        self._set_importing(False)
        self._schedule_preview()

    def failed(self) -> None:
        self._import_when_ready = False
        self._set_importing(False)

    def _imported(self) -> None:
        assert self.preview is not None
        session, preview = self.session, self.preview
        self.done(self.DialogCode.Accepted)
        if preview.target.dataset != session.dataset_name:
            session.open_dataset(preview.target.dataset)
        # The list may have taken in the new items before this runs, so count back from its end.
        elif preview.added and (item_id := session.listing.at(session.listing.total - preview.added)):
            session.go_to(item_id)
        session.notify(f"Imported {preview.outcome}.")
