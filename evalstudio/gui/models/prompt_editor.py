"""The editor of a prompt and its decoding, and beside it the prompt as it is tried on one item."""

import json
from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy, QSpinBox, QWidget

from evalstudio.core.datasets import Settings
from evalstudio.gui.actions import bind
from evalstudio.gui.dialogs.options import LineField, OptionField, option_field
from evalstudio.gui.fonts import code_font
from evalstudio.gui.jobs import Job, Worker
from evalstudio.gui.models.runs import Runs
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import ActionButton, Choice, Dialog, JobProgress, Text, column, row, tooltip
from evalstudio.gui.widgets.editor import TextEditor
from evalstudio.gui.workers import model_work
from evalstudio.project.running.predicting import with_inputs
from evalstudio.runners.predictors import Predictor
from evalstudio.tasks.prompting import stop_strings
from evalstudio.tasks.task import Option

_ROWS = (
    ("shots", "examples", "send_as"),
    ("temperature", "top_p", "seed"),
    ("max_tokens", "beams", "samples"),
)
"""Small fields that share a row of the form."""
_HELP = (
    "Try it to see exactly what the model is sent.\n\nIn the prompt, {text} stands for the item. "
    "For lists and loops write Jinja, as in {{ text }} and {% for each in LIST %}{{ each }}{% endfor %}."
    "\n\nFields: NAMES"
)


class TemplateField(TextEditor):
    """It asks for little room, so that the dialog fits a small screen, and takes what is left."""

    def sizeHint(self) -> QSize:
        return QSize(300, 90)


class StopField(TextEditor):
    """A string on each line, as a JSON list."""

    def set_value(self, text: str) -> None:
        super().set_value("\n".join(stop.replace("\n", "\\n") for stop in stop_strings(text)))

    @property
    def value(self) -> str:
        return json.dumps(super().value.split("\n"))


class PredictFields:
    """Adds a field for each option to a dialog's form."""

    def __init__(self, dialog: Dialog, options: Sequence[Option], datasets: Sequence[str]) -> None:
        """`datasets` are the others that examples can come from."""
        self._options = {option.name: option for option in options}
        self.fields = {option.name: self._field(option, datasets) for option in options}
        for option in options:
            beside = next((names for names in _ROWS if option.name in names), (option.name,))
            first, *others = (name for name in self._options if name in beside)
            if option.name != first:
                continue
            pieces: list[QWidget] = [self.fields[first]]
            for name in others:
                pieces += [Text(self._options[name].title, "muted"), self.fields[name]]
            dialog.add_field(option.title, row(*pieces, None) if first in sum(_ROWS, ()) else pieces[0])
        self.show({})

    def show(self, settings: Settings) -> None:
        for name, field in self.fields.items():
            field.set_value(settings.get(name, self._options[name].default))

    @property
    def settings(self) -> dict[str, str]:
        settings = {name: field.value for name, field in self.fields.items()}
        return {**settings, "examples": ""} if settings.get("shots") == "0" else settings

    def _field(self, option: Option, datasets: Sequence[str]) -> OptionField | TextEditor:
        field: OptionField | TextEditor
        if option.name == "examples":
            field = Choice("Dataset of examples", {"": "this dataset", **{name: name for name in datasets}})
        elif option.name == "prompt":
            field = TemplateField(option.title)
            field.setPlaceholderText("Such as: Translate into German: {text}")
        elif option.name in ("system", "stop"):
            field = StopField(option.title) if option.name == "stop" else TextEditor(option.title)
            field.setPlaceholderText("One on each line; \\n is a line break." * (option.name == "stop"))
            field.setFixedHeight(52)
            field.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        else:
            field = option_field(option, option.default)
        if isinstance(field, LineField) and option.default:
            field.setFixedWidth(64)
        elif isinstance(field, LineField):
            field.setPlaceholderText(f"Optional, such as: {option.help}")
        field.setToolTip(tooltip(option.help))
        return field


class PromptTrial(QWidget):
    """What the model is sent for one item, and what it replies. Nothing is kept."""

    def __init__(
        self,
        dialog: Dialog,
        session: Session,
        with_predictors: Callable[[Callable[[list[Predictor]], None]], None],
        fields: Iterable[str],
    ) -> None:
        super().__init__(dialog)
        self._dialog, self._session, self._with_predictors = dialog, session, with_predictors
        self._items = session.store.items.ids(session.dataset_name)
        self._job: Job | None = None
        self._spare_worker = Worker(self)
        self.number = QSpinBox(minimum=1, maximum=max(1, len(self._items)))
        self.number.setAccessibleName("Number of the item to try")
        self.number.setValue(1 + (self._items.index(session.item.id) if session.item else 0))
        self.button = ActionButton(bind(dialog, "models.try", self._try), "Try it")
        self.progress = JobProgress()
        self.sent = _output("Text sent", _HELP.replace("NAMES", ", ".join(sorted(fields))))
        self.reply = _output("Reply", "A trial is not kept.")
        self.reply.setFixedHeight(130)
        top = row(Text("Text sent for item", "muted"), self.number, None, self.button)
        self.setLayout(
            column(top, self.sent, Text("Reply", "muted"), self.reply, self.progress, grow=self.sent)
        )
        dialog.finished.connect(self._forget)

    def _try(self) -> None:
        self._forget()
        with self._dialog.showing_errors():
            self._with_predictors(self._ask)

    def _ask(self, predictors: list[Predictor]) -> None:
        with self._dialog.showing_errors():
            predictor, runs = predictors[0], Runs.of(self._session)
            item = with_inputs(predictor, self._session.store.items.get(self._items[self.number.value() - 1]))
            self._show(("", ""))
            # The model stays loaded for the run. Stopping a trial must not kill a run that is going on.
            worker = self._spare_worker if runs.running else runs.worker
            self._job = worker.submit(model_work.preview, predictor, item)
            self._job.then(self._show, self._dialog.show_problem)
            self.progress.follow(self._job, "Loading the model")

    def _show(self, trial: tuple[str, str]) -> None:
        self.sent.setPlainText(trial[0])
        self.reply.setPlainText(trial[1])

    def _forget(self) -> None:
        if self._job is not None and self._job.running:
            self._job.blockSignals(True)
            self._job.cancel(None)
            self.progress.hide()


def _output(name: str, placeholder: str) -> QPlainTextEdit:
    view = QPlainTextEdit(readOnly=True, placeholderText=placeholder, tabChangesFocus=True)
    view.setAccessibleName(name)
    view.document().setDefaultFont(code_font())
    return view
