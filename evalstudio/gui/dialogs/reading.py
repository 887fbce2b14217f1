"""The import dialog's choices about how files are read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from evalstudio.core.errors import Reply
from evalstudio.core.text.offset_units import OFFSET_UNITS
from evalstudio.core.text.sentences import LANGUAGES
from evalstudio.formats.files.decoding import ENCODINGS
from evalstudio.formats.files.options import (
    METRIC,
    NUMBERINGS,
    PARAGRAPHS,
    RATING_SCALES,
    SENTENCES,
    ReadOptions,
)
from evalstudio.formats.outside.tools import SCORE_FORMATS
from evalstudio.gui.dialogs.columns import key_title
from evalstudio.gui.dialogs.layers import ROLES
from evalstudio.gui.widgets import Choice, Segmented, Text, tooltip
from evalstudio.gui.widgets.text import FieldTitle
from evalstudio.gui.workers.preview import FilePreview
from evalstudio.project.imports.recognising import readable_formats
from evalstudio.tasks.task import Task

_AUTOMATIC = {"": "Automatic"}


class ReadingForm(QWidget):
    edited = Signal(object)
    """An `OptionsEdit` that makes the user's new choice."""
    replied = Signal(object)
    """A `Reply` with a choice that holds for all the files, whichever are selected."""

    def __init__(self) -> None:
        super().__init__()
        self.split = Segmented(
            "Split into", {"": "Whole texts", PARAGRAPHS: "Paragraphs", SENTENCES: "Sentences"}
        )
        self.split.setToolTip(tooltip("Split each text into items, which remember their document."))
        self.language = Choice("Language", {**_AUTOMATIC, **LANGUAGES})
        self.language.setToolTip(tooltip("Its abbreviations and punctuation decide where sentences end."))
        self.role = Choice("Role", {**_AUTOMATIC, **ROLES, METRIC: "Outside scores"})
        self.role.setToolTip(tooltip("Whose answers the file holds. Systems are scored against the gold."))
        self.layer = QLineEdit(placeholderText="Automatic")
        self.layer.setAccessibleName("Layer")
        self.metric_name = QLineEdit(placeholderText="As in the file")
        self.metric_name.setAccessibleName("Metric")
        self.better = Choice("Better", {**_AUTOMATIC, "higher": "Higher scores", "lower": "Lower scores"})
        self.segments = Choice("Numbers", {**_AUTOMATIC, **NUMBERINGS})
        self.segments.setToolTip(tooltip("Whether the file names items by their ids or by their positions."))
        self._for_scores = (self.metric_name, self.better, self.segments)
        self.format = Choice("Format", _AUTOMATIC)
        self.encoding = Choice("Encoding", {"": "Unicode (UTF-8)", **ENCODINGS})
        self.offsets = Choice("Offsets", {**_AUTOMATIC, **OFFSET_UNITS})
        self.offsets.setToolTip(
            tooltip("If spans are shifted in the preview, choose what their offsets count.")
        )
        self.scale = Choice("Scale", {"": "As the dataset's ratings", **RATING_SCALES})
        self.scale.setToolTip(tooltip("The scale that the judges were given, for all the files."))
        self._heading = Text("Fields", "heading")
        self.columns: dict[str, Choice] = {}
        self._offered: Mapping[str, Mapping[str, str]] = {}
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.addRow(self.split)
        fields = (self.language, self.role, self.layer, *self._for_scores, self.format, self.encoding)
        for field in (*fields, self.offsets, self.scale):
            self._form.addRow(FieldTitle(field.accessibleName()), field)
        self._form.addRow(self._heading)
        self._heading.setContentsMargins(0, 10, 0, 2)
        self._heading.hide()
        for field in (self.offsets, self.scale, self.language, *self._for_scores):
            self._form.setRowVisible(field, False)
        self.split.chosen.connect(lambda unit: self._set(split=unit))
        self.language.chosen.connect(lambda code: self._set(split_language=code))
        self.role.chosen.connect(self._choose_role)
        self.metric_name.textEdited.connect(
            lambda name: self._set(metric_names={"": name.strip()} if name.strip() else {})
        )
        self.better.chosen.connect(lambda word: self._set(better={"": word} if word else {}))
        self.segments.chosen.connect(lambda numbering: self._set(segments=numbering))
        self.layer.textEdited.connect(lambda name: self._set(layer=name.strip()))
        self.format.chosen.connect(lambda name: self._set(format=name, columns={}))
        self.encoding.chosen.connect(lambda name: self._set(encoding=name))
        self.offsets.chosen.connect(lambda name: self._set(offsets=name))
        self.scale.chosen.connect(lambda name: self.replied.emit(Reply(name, "scale", name)))

    def show_choices(self, task: Task, previews: Sequence[FilePreview]) -> None:
        """Show the choices for the first of these files."""
        options, formats = previews[0].source.options, readable_formats(task)
        used = {preview.format: formats.get(preview.format) for preview in previews}
        common = used[previews[0].format] if len(used) == 1 else None
        scores = options.outside_scores or previews[0].format in SCORE_FORMATS
        titles = {name: format.title for name, format in (SCORE_FORMATS if scores else formats).items()}
        title = titles.get(previews[0].format) if len(used) == 1 and not options.format else None
        automatic = f"Automatic: {title}" if title else "Automatic"
        self.format.set_options({"": automatic} | titles, options.format)
        self.split.set_value(options.split)
        self.language.set_value(options.split_language)
        self._form.setRowVisible(self.split, not scores and (task.running_text or bool(options.split)))
        self._form.setRowVisible(self.language, options.split == SENTENCES)
        self.role.set_value(METRIC if scores else options.role or "")
        self._show_what_applies(previews, all(format and format.only_texts for format in used.values()))
        self.layer.setToolTip(tooltip("The system that was scored, if the file does not say.") * scores)
        for field in self._for_scores:
            self._form.setRowVisible(field, scores)
        self.better.set_value(options.better.get("", ""))
        self.segments.set_value(options.segments)
        if self.metric_name.text().strip() != (name := options.metric_names.get("", "")):
            self.metric_name.setText(name)
        self.encoding.set_value(options.encoding)
        self.offsets.set_value(options.offsets)
        self._form.setRowVisible(self.offsets, any(format and format.offsets for format in used.values()))
        self.scale.set_value(options.scale)
        self._form.setRowVisible(self.scale, any(format and format.scale for format in used.values()))
        if self.layer.text().strip() != options.layer:
            self.layer.setText(options.layer)
        offered = previews[0].fields if common else {}
        if offered != self._offered:
            self._offered = offered
            self._heading.setVisible(bool(offered))
            for old in self.columns.values():
                self._form.removeRow(old)
            self.columns = {key: self._column(key, values) for key, values in offered.items()}
        for key, choice in self.columns.items():
            if _column_value(choice) != (value := options.columns.get(key, "")):
                choice.set_value(value)
                choice.setEditText(
                    choice.itemText(place) if (place := choice.findData(value)) >= 0 else value
                )

    def _show_what_applies(self, previews: Sequence[FilePreview], only_texts: bool) -> None:
        """A choice that has been made stays in sight, so that it can be taken back."""
        chosen = [preview.source.options for preview in previews]
        encoded = any(preview.encoded for preview in previews)
        answers = not only_texts or any(each.role or each.layer or each.outside_scores for each in chosen)
        # Only a role tells a text file of outside scores from a text.
        self._form.setRowVisible(self.role, answers or encoded or previews[0].source.is_pasted)
        self._form.setRowVisible(self.layer, answers or self.layer.hasFocus())
        self._form.setRowVisible(self.encoding, encoded or any(each.encoding for each in chosen))

    def _choose_role(self, role: str) -> None:
        def edit(old: ReadOptions) -> ReadOptions:
            # Scores have formats and columns of their own.
            other_kind = (role == METRIC) != (old.outside_scores or old.format in SCORE_FORMATS)
            return (replace(old, format="", columns={}) if other_kind else old).with_role(role)

        self.edited.emit(edit)

    def _column(self, key: str, values: Mapping[str, str]) -> Choice:
        title = key_title(key)
        choice = Choice(title, {**_AUTOMATIC, **values})
        # Some formats take several names with commas between them.
        typed = QLineEdit(placeholderText="Automatic")
        choice.setLineEdit(typed)
        choice.setInsertPolicy(Choice.InsertPolicy.NoInsert)
        typed.textEdited.connect(self._choose_columns)
        choice.chosen.connect(self._choose_columns)
        self._form.addRow(FieldTitle(title), choice)
        return choice

    def _choose_columns(self) -> None:
        values = {key: _column_value(choice) for key, choice in self.columns.items()}
        self._set(columns={key: value for key, value in values.items() if value})

    def _set(self, **choices: Any) -> None:
        self.edited.emit(lambda options: replace(options, **choices))


def _column_value(choice: Choice) -> str:
    place = choice.findText(choice.currentText())
    return choice.currentText().strip() if place < 0 else str(choice.itemData(place))
