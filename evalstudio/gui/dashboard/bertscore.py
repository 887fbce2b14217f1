"""Choosing BERTScore's model, and fetching it. The choice is kept with the dataset."""

from PySide6.QtWidgets import QLineEdit

from evalstudio.core.errors import EvalStudioError
from evalstudio.gui.dialogs.options import option_field
from evalstudio.gui.dialogs.working import WorkingDialog
from evalstudio.gui.models.choosing import ModelField
from evalstudio.gui.session import Session
from evalstudio.gui.workers import model_work
from evalstudio.runners.registry import runner_of
from evalstudio.runners.runner import Encoder
from evalstudio.tasks.bertscore import (
    LAYER,
    MODEL,
    MULTILINGUAL,
    SPACE,
    best_layer,
    layer_for,
    local_model,
    model_name,
    usual_model,
)

_SUGGESTED = {
    usual_model("en"): "The usual model for English (1.4 GB).",
    usual_model("zh"): "The usual model for Chinese (0.4 GB).",
    usual_model("tr"): "The usual model for Turkish (0.4 GB).",
    MULTILINGUAL: "The usual model for all languages but English, Chinese and Turkish (0.7 GB).",
    "FacebookAI/xlm-roberta-large": "For 100 languages, among them Amharic, Khmer and Sinhala (2.2 GB).",
    "FacebookAI/roberta-base": "For English, and three times as quick as the usual model (0.5 GB).",
}


def has_model(session: Session) -> bool:
    """Whether the dataset has a model for BERTScore, and that model is on this machine."""
    name = session.scoring_settings.get(MODEL.name, "")
    try:
        if name:
            runner_of(local_model(name)).fetch()
    except EvalStudioError:
        return False
    return bool(name)


class BertScoreDialog(WorkingDialog):
    def __init__(self, session: Session) -> None:
        hint = (
            "A local model compares each translation with its references. Scores of different models cannot "
            "be compared. It can take many minutes; if you stop, what is done is kept."
        )
        super().__init__(session, "BERTScore", "Score", hint)
        settings = session.scoring_settings
        self.model = ModelField(self, "bertscore", Encoder, _SUGGESTED)
        self.model.name.setCurrentText(model_name(settings))
        self.layer = self.add_field(LAYER.title, QLineEdit())
        self.space = option_field(SPACE, settings.get(SPACE.name, SPACE.default))
        self.add_field("", self.space)
        self.add_body(self.progress)
        self.model.name.currentTextChanged.connect(self._follow_model)
        self._follow_model()
        self.layer.setText(settings.get(LAYER.name, ""))
        self.setMinimumWidth(600)

    def _follow_model(self) -> None:
        name = self.model.name.currentText().strip()
        best = best_layer(name)
        self.form.setRowVisible(self.space, best is None or ("roberta" in name and "xlm" not in name))
        self.layer.clear()
        self.layer.setPlaceholderText(
            "Give a number: this model's best layer is not known" if best is None else f"{best}, its best"
        )

    def submit(self) -> bool:
        model = self.model.model()
        layer_for(model.name, self.layer.text())
        self._chosen = {
            MODEL.name: model.name,
            LAYER.name: self.layer.text().strip(),
            SPACE.name: self.space.value,
        }
        model = local_model(model.name, model.download)
        if model.download:
            self.follow(self._worker.submit(model_work.fetch, model), "Downloading", self._fetched)
            return False
        self.session.change_settings(self._chosen)
        return True

    def _fetched(self, _: object) -> None:
        with self.showing_errors():
            self.session.change_settings(self._chosen)
            self.done(self.DialogCode.Accepted)
