"""Starting or resuming a model's run over entities, translations, answers or code."""

from collections.abc import Callable
from typing import cast

from PySide6.QtWidgets import QBoxLayout, QLineEdit

from evalstudio.annotations.answers import Status
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.errors import InputError
from evalstudio.gui.models.model_list import ModelListField
from evalstudio.gui.models.prompt_editor import PredictFields, PromptTrial
from evalstudio.gui.models.runs import Runs
from evalstudio.gui.session import Session
from evalstudio.gui.store_reader import StoreReader
from evalstudio.gui.widgets import Choice, Dialog, JobProgress, row
from evalstudio.project.running.predicting import items_deciding_prompt, predict_setup, predictors_for
from evalstudio.runners.predictors import Predictor
from evalstudio.runners.registry import runner_of
from evalstudio.runners.runner import Model
from evalstudio.runners.templates import variable_names
from evalstudio.tasks.choice_prompts import DECODING, GENERATED_LETTER, SCORE_BY, choice_template
from evalstudio.tasks.predicting import PredictSetup
from evalstudio.tasks.prompting import SENDING


class PredictDialog(Dialog):
    """It opens with the choices of the dataset's unfinished run, if there is one, so that Run resumes it."""

    heading = "Run a model over {}"
    explanation = "Its answers are kept as a system layer as they come. You can stop, and resume later."
    role = Role.SYSTEM

    def __init__(self, session: Session) -> None:
        super().__init__(session.window, self.heading.format(session.dataset_name), "Run", self.explanation)
        self._session, self._precision = session, "float32"
        task, setup = session.task.name, self._setup()
        purpose = "choices" if SCORE_BY in setup.options else task if self.role is Role.SYSTEM else self.role
        self.model = ModelListField(self, purpose, setup.ability, setup.suggested)
        self.language = QLineEdit(placeholderText="Such as: de. It is kept with the dataset.")
        self._needs_language = task == "translation" and not (
            session.dataset and session.dataset.settings.get("lang")
        )
        if self._needs_language:
            self.add_field("Target language", self.language)
        self._runs = {
            layer.name: layer
            for layer in session.project.layers(session.dataset_name)
            if layer.role is self.role and "signature" in layer.meta and "model" in layer.meta
        }
        self.layer = QLineEdit(placeholderText="Named after the model")
        self.layer.setAccessibleName("Name of the layer")
        self.earlier = Choice(
            "Start from", {"": "Start afresh"} | {name: f"As in {name}" for name in self._runs}
        )
        self.earlier.chosen.connect(self._start_from)
        self.add_field("Layer", row(self.layer, *[self.earlier] * bool(self._runs), grow=self.layer))
        others = (each for each in session.project.datasets() if each.name != session.dataset_name)
        self.options = PredictFields(self, setup.options, [each.name for each in others if each.task == task])
        self.fields = self.options.fields
        self.setMinimumWidth(580)
        self._usual: dict[str, str] = {}
        self._templates: dict[str, str] = {}
        """For multiple choice, the usual prompt of each way of scoring."""
        if "prompt" in self.fields:
            self._add_trial(setup)
        self.progress = JobProgress()
        self.add_body(self.progress)
        self._reader = StoreReader(self, session, self.progress, self.show_problem)
        self._start_from("")
        if unfinished := self._unfinished_run():
            self.earlier.choose(unfinished.name)

    def _setup(self) -> PredictSetup:
        return predict_setup(self._session.store, self._session.dataset_name)

    def _make_predictors(self, models: list[Model], then: Callable[[list[Predictor]], None]) -> None:
        dataset, settings = self._session.dataset_name, self.options.settings
        self._reader.read("Checking the items", then, predictors_for, dataset, models, settings)

    def _add_trial(self, setup: PredictSetup) -> None:
        store, dataset = self._session.store, self._session.dataset_name
        items = items_deciding_prompt(store, dataset)
        self._usual = {"prompt": setup.usual_template(items)}
        if isinstance(score_by := self.fields.get(SCORE_BY.name), Choice):
            self._templates = {way: choice_template(items, way) for way in SCORE_BY.choices}
            score_by.chosen.connect(self._follow_scoring)
        fields = {*variable_names(store.items.some(store.items.ids(dataset)[:100])), *setup.extra_fields}
        self.trial = PromptTrial(self, self._session, self._with_predictors, fields)
        layout = self.layout()
        assert isinstance(layout, QBoxLayout)
        layout.removeItem(self.form)
        columns = row(self.form, self.trial, spacing=20)
        columns.setStretch(0, 6)
        columns.setStretch(1, 5)
        self.add_body(columns)
        self.resize(1160, 640)

    def _start_from(self, layer: str) -> None:
        """Show an earlier run's choices, to resume it or to make a variant of it."""
        earlier = self._runs[layer].meta if layer else self._usual
        self._precision = earlier.get("precision", "float32")
        self.options.show(earlier)
        if self._templates:
            self.fields[SENDING.name].setEnabled(True)  # Or the earlier run's choice would give way.
            self._follow_scoring(self.fields[SCORE_BY.name].value)
        if layer:
            self.model.resume(earlier["model"], earlier.get("server", ""))

    def _follow_scoring(self, score_by: str) -> None:
        """A prompt that the user has not changed follows. Likelihoods leave nothing to decode."""
        if self.fields["prompt"].value in ("", *self._templates.values()):
            self.fields["prompt"].set_value(self._templates[score_by])
        generates = score_by == GENERATED_LETTER
        sending = self.fields[SENDING.name]
        if not (generates and sending.isEnabled()):
            sending.set_value(SENDING.default if generates else "plain")
        sending.setEnabled(generates)
        for option in () if generates else DECODING:
            self.fields[option.name].set_value(option.default)
        # The options of decoding come last.
        first, _ = cast(tuple[int, object], self.form.getWidgetPosition(self.fields["stop"]))
        for place in range(first, self.form.rowCount()):
            self.form.setRowVisible(place, generates)

    def _with_predictors(self, then: Callable[[list[Predictor]], None]) -> None:
        models = self.model.models(self._precision)
        for model in models if self._needs_language else ():
            self._settle_language(model, self.options.settings["prompt"])
        self._make_predictors(models, then)

    def submit(self) -> bool:
        self._with_predictors(self._run)
        return False

    def _run(self, predictors: list[Predictor]) -> None:
        with self.showing_errors():
            self._start(predictors, self.layer.text().strip())
            self.done(self.DialogCode.Accepted)

    def _start(self, predictors: list[Predictor], layer: str) -> None:
        if layer and len(predictors) > 1:
            raise InputError("Several models cannot share a layer", remedy="Leave its name empty.")
        if layer not in self._runs and self._session.store.layers.find(self._session.dataset_name, layer):
            raise InputError(f"There is already a layer named {layer!r}", remedy="Give the run another name.")
        Runs.of(self._session).start_all(predictors, layer)

    def _settle_language(self, model: Model, prompt: str) -> None:
        """Ask now for what the model would ask for only after it has loaded."""
        if language := self.language.text().strip():
            self._session.change_settings({"lang": language})
        elif not prompt.strip() and runner_of(model).needs_target_language():
            raise InputError("Give the target language, or a prompt that names it.")

    def _unfinished_run(self) -> Layer | None:
        store, dataset = self._session.store, self._session.dataset_name
        total = store.items.count(dataset)
        for layer in reversed(self._runs.values()):
            counts = store.answers.status_counts(dataset, layer.name)
            if (done := counts.get(Status.DONE, 0) + counts.get(Status.FLAGGED, 0)) < total:
                self.hint.say(f"An earlier run has done {done:,} of {total:,}. These choices resume it.")
                return layer
        return None
