"""Starting or resuming a model's run as a judge."""

from collections.abc import Callable
from dataclasses import replace

from evalstudio.core.datasets import Role
from evalstudio.gui.models.predicting import PredictDialog
from evalstudio.project.judgments.model_judging import JUDGE_OPTIONS, judge_for
from evalstudio.runners.judge_predictor import JUDGE_FIELDS, JUDGE_TEMPLATE
from evalstudio.runners.predictors import Predictor
from evalstudio.runners.runner import Model, TextGenerator
from evalstudio.tasks.predicting import PredictSetup


class ModelJudgeDialog(PredictDialog):
    heading = "Have a model judge the outputs in {}"
    explanation = (
        "It is asked what people are asked, and each pair in both orders. It never counts among them: "
        "the tab Model judges measures it against them."
    )
    role = Role.MODEL_JUDGE

    def _setup(self) -> PredictSetup:
        suggested = {"Qwen/Qwen2.5-1.5B-Instruct": "3 GB. A larger model on a server judges far better."}
        return replace(
            super()._setup(),
            options=JUDGE_OPTIONS,
            ability=TextGenerator,
            suggested=suggested,
            usual_template=lambda _: JUDGE_TEMPLATE,
            extra_fields=JUDGE_FIELDS,
        )

    def _make_predictors(self, models: list[Model], then: Callable[[list[Predictor]], None]) -> None:
        """In this process, since a judge's outputs do not travel with it."""
        store, dataset = self._session.store, self._session.dataset_name
        then([judge_for(store, dataset, model, self.options.settings) for model in models])
