"""Asking for the surprisal of each word of some texts."""

from pathlib import Path
from weakref import WeakKeyDictionary

from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QSpinBox

from evalstudio.core.errors import InputError, Question, Reply
from evalstudio.core.worded_texts import WordedText, WordedTexts
from evalstudio.formats.files.options import ReadOptions
from evalstudio.gui.dialogs.question import QuestionBox
from evalstudio.gui.files import choose_files
from evalstudio.gui.jobs import Job
from evalstudio.gui.models.choosing import ModelField
from evalstudio.gui.models.probing import SUGGESTED_MODELS, StartField
from evalstudio.gui.models.runs import Runs
from evalstudio.gui.models.word_results import WordResults
from evalstudio.gui.session import Session
from evalstudio.gui.widgets import Choice, Dialog, JobProgress, button, tooltip
from evalstudio.gui.workers import model_work
from evalstudio.project.running.word_views import WordView
from evalstudio.runners.runner import LanguageModel

_FILES, _WHOLE, _TYPED = "\nfiles", "\nwhole", "\ntyped"
_SOURCES = {
    _FILES: "Files: a table of words, or a text on each line…",
    _WHOLE: "Files, each one text…",
    _TYPED: "What I type or paste",
}
_BOUNDARIES = {"corrected": "Corrected", "none": "Not corrected: the sum of a word's tokens"}
_HINT = "A table with a column named word, such as reading times, keeps its words and its other columns."

_last_results: WeakKeyDictionary[Session, tuple[str, WordView, list[Path]]] = WeakKeyDictionary()
"""Kept so that closing a result by mistake does not lose minutes of work."""


class WordSurprisalDialog(Dialog):
    def __init__(self, session: Session) -> None:
        super().__init__(session.window, "Measure word surprisal", "Measure", _HINT)
        self._session = session
        self._job: Job | None = None
        self._files: list[Path] = []
        self._options = ReadOptions()
        datasets = {dataset.name: f"The dataset {dataset.name}" for dataset in session.project.datasets()}
        self.texts = self.add_field("Texts", Choice("Texts", _SOURCES | datasets, session.dataset_name))
        self.typed = self.add_field("", QPlainTextEdit(placeholderText="A text on each line"))
        self.typed.setAccessibleName("Texts to read")
        self.typed.setTabChangesFocus(True)
        self.typed.setFixedHeight(96)
        self.model = ModelField(self, "pairs", LanguageModel, SUGGESTED_MODELS)
        self.compare = self.add_field("", QCheckBox("Compare with a second model"))
        self.second = ModelField(self, "comparing words", LanguageModel, SUGGESTED_MODELS, "Second model")
        if self.second.name.currentText() == self.model.name.currentText():
            self.second.name.setCurrentIndex(int(self.second.name.currentIndex() == 0))
        self.start = self.add_field("Start token", StartField())
        self.boundary = self.add_field("Word boundaries", Choice("Word boundaries", _BOUNDARIES))
        self.boundary.setToolTip(
            tooltip("Corrected, a word's probability includes that it ends where it does.")
        )
        self.window_size = self.add_field(
            "Window", QSpinBox(minimum=0, maximum=10**6, singleStep=64, suffix=" tokens")
        )
        self.window_size.setSpecialValueText("As many tokens as the model takes, up to 2,048")
        self.window_size.setToolTip(tooltip("A longer text is read in windows that overlap by half."))
        self.question = QuestionBox()
        self.question.replied.connect(self._reply)
        self.progress = JobProgress()
        self.add_body(self.question, self.progress)
        self.last = button("Show the last result", self._show_last, kind="flat")
        self.buttons.insertWidget(0, self.last)
        self.last.setVisible(session in _last_results)
        self.setMinimumWidth(640)
        self.texts.chosen.connect(self._forget_files)
        self.compare.toggled.connect(self._arrange)
        self.finished.connect(self._cancel_job)
        self._arrange()

    def submit(self) -> bool:
        self._measure(choose=True)
        return False

    def _reply(self, reply: Reply) -> None:
        self._options = self._options.with_option(reply.option, reply.value)
        with self.showing_errors():
            self._measure(choose=False)

    def _measure(self, *, choose: bool) -> None:
        """Without `choose`, the same files are read again."""
        source = self.texts.value
        models = [self.model.model(), *([self.second.model()] if self.compare.isChecked() else [])]
        if len({model.name for model in models}) < len(models):
            raise InputError("The two models are the same. Choose another to compare with.")
        settings = {**self.start.settings(), "boundary": self.boundary.value}
        texts: WordedTexts | model_work.StoredDataset | None = None
        if source in (_FILES, _WHOLE):
            if choose:
                self.question.ask(None)
                self._files, self._options = choose_files(self, "Choose texts or tables"), ReadOptions()
            if not self._files:
                return
        elif source == _TYPED:
            lines = self.typed.toPlainText().split("\n")
            texts = WordedTexts([WordedText(line) for line in lines if line.strip()])
        else:
            texts = model_work.StoredDataset(self._session.project.path, source)
        self._name = self._files[0].stem if self._files else "typed text" if source == _TYPED else source
        self.question.ask(None)
        self._arrange()
        self._cancel_job()
        self._job = Runs.of(self._session).worker.submit(
            model_work.measure_words,
            models,
            texts or self._files,
            self._options,
            whole=source == _WHOLE,
            settings=settings,
            window=self.window_size.value(),
        )
        self._job.then(self._show, self._fail)
        self.progress.follow(self._job, f"Loading {models[0].short_name}")

    def _show(self, words: WordView) -> None:
        _last_results[self._session] = (self._name, words, self._files)
        self._show_last()

    def _show_last(self) -> None:
        results = WordResults(self._session, *_last_results[self._session])
        self.done(Dialog.DialogCode.Accepted)
        results.open()

    def _fail(self, error: Exception) -> None:
        if isinstance(error, Question):
            self.question.ask(error)
        else:
            self.show_problem(error)

    def _forget_files(self) -> None:
        self._files = []
        self.question.ask(None)
        self.problem.hide()
        self._arrange()

    def _arrange(self) -> None:
        self.form.setRowVisible(self.typed, self.texts.value == _TYPED)
        self.form.setRowVisible(self.second, self.compare.isChecked())
        self.model.name_button()
        self.adjustSize()

    def _cancel_job(self) -> None:
        if self._job is not None:
            self._job.cancel(20)
