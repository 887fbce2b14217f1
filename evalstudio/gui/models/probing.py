"""Starting a language model's run, and measuring perplexity."""

from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from evalstudio.core.conventions import Convention
from evalstudio.core.errors import InputError
from evalstudio.core.inspection import PERPLEXITY, Perplexity
from evalstudio.core.results import counted
from evalstudio.core.signatures import signature_parts
from evalstudio.core.suites import SUITES
from evalstudio.core.tables import Table
from evalstudio.gui.files import choose_files
from evalstudio.gui.jobs import Job
from evalstudio.gui.models.choosing import ModelField
from evalstudio.gui.models.model_list import ModelListField
from evalstudio.gui.models.runs import Runs
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import (
    Choice,
    Dialog,
    JobProgress,
    Segmented,
    TableView,
    Text,
    row,
    tooltip,
)
from evalstudio.gui.workers import model_work
from evalstudio.project.running.probing import for_task
from evalstudio.runners.predictors import Probe
from evalstudio.runners.runner import LanguageModel

SUGGESTED_MODELS = {
    "openai-community/gpt2": "Causal, English, 550 MB.",
    "distilbert/distilgpt2": "Causal, English, 350 MB.",
    "google-bert/bert-base-cased": "Masked, English, 440 MB.",
    "FacebookAI/xlm-roberta-base": "Masked, 100 languages, 1.1 GB.",
}
_PRESETS = {"default": "EvalStudio", "minicons": "minicons", "lm-eval": "lm-eval", "custom": "Custom"}
_SETTINGS = {
    "space": ("Leading space", {"no": "None", "yes": "Add one"}),
    "reduction": ("Tokens are", {"sum": "Summed", "mean": "Averaged"}),
    "masking": (
        "Masked models",
        {"within-word": "Hide the rest of the word too", "original": "Hide one token"},
    ),
    "boundary": ("Word boundaries", {"corrected": "Corrected", "none": "Not corrected"}),
    "ties": ("A tie is", {"wrong": "Wrong", "correct": "Correct"}),
}
_PRECISIONS = {
    "float32": "Full (float32)",
    "bfloat16": "Half (bfloat16): changes scores",
    "float16": "Half (float16): changes scores",
}


class StartField(QWidget):
    """What a causal model reads before a text: one of the conventions, or a token that the user names."""

    _NAMED = "named"
    _STARTS = {  # noqa: RUF012
        "yes": "As in the model's training",
        _NAMED: "This token:",
        "bos": "The tokenizer's BOS, or else EOS",
        "tokenizer": "Only what the tokenizer adds",
        "no": "None",
    }

    def __init__(self) -> None:
        super().__init__()
        self.start = Choice("Start token", self._STARTS)
        self.token = QLineEdit(placeholderText="Such as <|endoftext|> or \\n")
        self.token.hide()
        self.token.setAccessibleName("Name of the start token")
        self.setLayout(row(self.start, self.token))
        self.setFocusProxy(self.start)
        self.setToolTip(tooltip("What a causal model reads before the first word. It changes scores."))
        self.start.currentIndexChanged.connect(self._follow)

    def settings(self) -> dict[str, str]:
        if self.start.value != self._NAMED:
            return {"start": self.start.value}
        if not self.token.text().strip():
            raise InputError("Type the start token, or choose another start.")
        return {"start": "yes", "start_token": self.token.text().strip()}

    def _follow(self) -> None:
        self.token.setVisible(self.start.value == self._NAMED)


class ProbeDialog(Dialog):
    def __init__(self, session: Session) -> None:
        hint = "The run is kept as a layer as it goes. You can stop it, and resume it later."
        super().__init__(session.window, "Run a language model", "Run", hint)
        assert session.dataset is not None
        self._session, self._task = session, session.dataset.task
        self.model = ModelListField(self, "pairs", LanguageModel, SUGGESTED_MODELS)
        methods = {"sentence": "The whole sentence", "target": "The target alone"}
        self.method = self.add_field("Score", Segmented("What to score", methods, Convention().method))
        self.method.setToolTip(tooltip("For the target alone, a causal model sees nothing that follows it."))
        self.form.setRowVisible(self.method, self._task != SUITES)
        self.preset = self.add_field("Convention", Segmented("Convention", _PRESETS))
        self.preset.setToolTip(tooltip("Score as that tool does. Custom shows each choice."))
        self.start = self.add_field("Start token", StartField())
        self.settings = {name: Choice(title, options) for name, (title, options) in _SETTINGS.items()}
        for name, choice in self.settings.items():
            self.add_field(_SETTINGS[name][0], choice)
        self.top = QSpinBox(minimum=0, maximum=1_000_000, value=Convention().top)
        self.top.setSpecialValueText("All tokens")
        self.add_field("Entropy over the top", self.top)
        self.precision = self.add_field("Precision", Choice("Precision", _PRECISIONS))
        self.preset.chosen.connect(self._fill)
        self.setMinimumWidth(640)
        self._fill("default")

    def submit(self) -> None:
        chosen = {name: choice.value for name, choice in self.settings.items()} | self.start.settings()
        convention = Convention.of({**chosen, "method": self.method.value, "top": str(self.top.value())})
        convention, models = for_task(convention, self._task), self.model.models(self.precision.value)
        Runs.of(self._session).start_all([Probe(model, convention) for model in models])

    def _fill(self, preset: str) -> None:
        for field in (self.start, *self.settings.values(), self.top, self.precision):
            self.form.setRowVisible(field, preset == "custom")
        if self._task == SUITES:
            for field in (self.settings["reduction"], self.settings["ties"], self.top):
                self.form.setRowVisible(field, False)
        if preset != "custom":
            convention = Convention.of({}, preset)
            self.start.start.set_value(convention.start)
            for name, choice in self.settings.items():
                choice.set_value(getattr(convention, name))
            self.top.setValue(convention.top)
            self.precision.set_value("float32")
        self.adjustSize()
        if self.isVisible():
            self.move(self.x(), self._session.window.geometry().center().y() - self.height() // 2)


class PerplexityDialog(Dialog):
    _FILES = {"\nlines": "Files, a text on each line…", "\nwhole": "Files, each one text…"}  # noqa: RUF012

    def __init__(self, session: Session) -> None:
        super().__init__(session.window, "Measure perplexity", "Measure", PERPLEXITY.description)
        self._session = session
        self._job: Job | None = None
        self.model = ModelField(self, "pairs", LanguageModel, SUGGESTED_MODELS)
        datasets = {dataset.name: f"The dataset {dataset.name}" for dataset in session.project.datasets()}
        self.texts = self.add_field("Texts", Choice("Texts", datasets | self._FILES, session.dataset_name))
        self.start = self.add_field("Start token", StartField())
        self.progress = JobProgress()
        self.figure = Text("", "title", selectable=True)
        self.signature = Text("", "muted", wrap=True, selectable=True)
        self.by_text = TableView("Each text's perplexity")
        for widget in (self.progress, self.figure, self.by_text, self.signature):
            self.body.addWidget(widget, int(widget is self.by_text))
            widget.hide()
        self.cancel.setText("Close")
        self.setMinimumWidth(640)
        self.finished.connect(self._cancel_job)

    def submit(self) -> bool:
        model, source, settings = self.model.model(), self.texts.value, self.start.settings()
        files: list[Path] = choose_files(self, "Choose text files") if source in self._FILES else []
        if source in self._FILES and not files:
            return False
        texts = files or model_work.StoredDataset(self._session.project.path, source)
        self._cancel_job()
        worker = Runs.of(self._session).worker
        self._job = worker.submit(model_work.measure, model, texts, source == "\nwhole", settings)
        self._job.then(self._show, self._session.report)
        self.progress.follow(self._job, f"Loading {model.short_name}")
        return False

    def _show(self, result: tuple[list[str], Perplexity, list[Perplexity]]) -> None:
        texts, whole, by_text = result
        value = "–" if whole.value is None else f"{whole.value:,.2f}"
        name = "Pseudo-perplexity" if "kind:masked" in whole.signature else "Perplexity"
        self.figure.say(f"{name} {value}, over {counted(whole.tokens, 'token')}")
        self.signature.say(" | ".join(signature_parts(whole.signature)))
        self.by_text.set_table(
            Table(
                ("Text", "Tokens", name),
                [
                    (text, measured.tokens, measured.value)
                    for text, measured in zip(texts, by_text, strict=True)
                ],
            )
        )
        self.by_text.show()
        self.resize(self.width(), max(self.height(), 560))

    def _cancel_job(self) -> None:
        if self._job is not None:
            self._job.cancel(20)
