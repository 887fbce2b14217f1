"""Which model and layer BERTScore uses, and the measure that runs them."""

from dataclasses import dataclass
from functools import partial

from evalstudio.core.datasets import Settings
from evalstudio.core.errors import InputError
from evalstudio.core.flags import flag
from evalstudio.core.progress import Progress
from evalstudio.core.text.languages import language_code
from evalstudio.core.token_vectors import Encode
from evalstudio.metrics.bertscore import BERTSCORE, BERTSCORES, BertScore
from evalstudio.runners.model_lists import is_folder
from evalstudio.runners.registry import runner_of
from evalstudio.runners.runner import Encoder, Model, NotDownloaded
from evalstudio.tasks.task import SWITCH, UNICODE, Option, ScoringInput

_option = partial(Option, metric=BERTSCORE.name)
MODEL = _option(
    "bertscore_model",
    "Model",
    "BERTScore's model: a folder, or a name on the Hugging Face Hub. By default it follows the language.",
)
LAYER = _option(
    "bertscore_layer",
    "Layer",
    "BERTScore's layer. By default the best, where that is known.",
    belongs_to=MODEL.name,
)
SPACE = _option(
    "bertscore_space",
    "Leading space for RoBERTa",
    "A space before each text for RoBERTa, as in published BERTScores. "
    "The bert-score package loses it under transformers 5.",
    "yes",
    SWITCH,
)
DOWNLOAD = _option(
    "download",
    "Download",
    "Fetch BERTScore's model if it is not on this machine.",
    "no",
    SWITCH,
    consent=True,
)
OPTIONS = (MODEL, LAYER, SPACE, DOWNLOAD)

MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
_BY_LANGUAGE = {
    "en": "FacebookAI/roberta-large",
    "zh": "google-bert/bert-base-chinese",
    "tr": "dbmdz/bert-base-turkish-cased",
}
BEST_LAYERS = {
    MULTILINGUAL: 9,
    "google-bert/bert-base-chinese": 8,
    "google-bert/bert-base-uncased": 9,
    "google-bert/bert-large-uncased": 18,
    "FacebookAI/roberta-base": 10,
    "FacebookAI/roberta-large": 17,
    "FacebookAI/roberta-large-mnli": 19,
    "FacebookAI/xlm-roberta-base": 9,
    "FacebookAI/xlm-roberta-large": 17,
    "distilbert/distilbert-base-multilingual-cased": 5,
    "distilbert/distilbert-base-uncased": 5,
    "distilbert/distilroberta-base": 5,
    "dbmdz/bert-base-turkish-cased": 10,
    "dbmdz/distilbert-base-turkish-cased": 4,
    "allenai/scibert_scivocab_uncased": 8,
    "facebook/bart-base": 6,
    "facebook/bart-large": 10,
    "facebook/bart-large-mnli": 11,
    "microsoft/deberta-base-mnli": 9,
    "microsoft/deberta-large-mnli": 18,
    "microsoft/deberta-xlarge-mnli": 40,
    "microsoft/mdeberta-v3-base": 10,
}
"""The layers that agreed best with human judgments in the experiments of BERTScore's authors."""
_FULL_NAMES = {name.partition("/")[2]: name for name in BEST_LAYERS}
"""Papers give names without an owner, such as `roberta-large`."""
_RENAMED_OWNERS = ("google-bert/", "FacebookAI/", "distilbert/")


def usual_model(language: str) -> str:
    """The bert-score package's model for this target language."""
    return _BY_LANGUAGE.get(language_code(language), MULTILINGUAL)


def full_name(name: str) -> str:
    """With its owner, if it is a well-known model's name on the Hub."""
    repository, at, revision = name.partition("@")
    return name if is_folder(name) else _FULL_NAMES.get(repository, repository) + at + revision


def best_layer(name: str) -> int | None:
    """None for a folder, whatever it is called: it may hold a model that was trained further."""
    return None if is_folder(name) else BEST_LAYERS.get(full_name(name).partition("@")[0])


def layer_for(name: str, chosen: str) -> int:
    if chosen.strip().isdecimal():
        return int(chosen)
    if chosen.strip():
        raise InputError(f"{chosen!r} is not a layer", remedy="Give its number, such as 9.")
    if (best := best_layer(name)) is not None:
        return best
    short = Model(name).short_name
    like = f" For a copy of {short}, it is {BEST_LAYERS[_FULL_NAMES[short]]}." if short in _FULL_NAMES else ""
    raise InputError(
        f"The best layer of {name} for BERTScore is not known",
        remedy=f"Choose a layer{flag('--bertscore-layer')}, and report it with the scores.{like}",
    )


def local_model(name: str, download: bool = False) -> Model:
    """Under whichever of its names it is on this machine: bert-score fetches it under the old one."""
    full = full_name(name)
    old = [full.partition("/")[2]] if full.startswith(_RENAMED_OWNERS) and not is_folder(full) else []
    for candidate in (full, *old):
        try:
            runner_of(Model(candidate)).fetch()
        except NotDownloaded:
            continue
        return Model(candidate)
    return Model(full, download)


def model_name(settings: Settings) -> str:
    return settings.get(MODEL.name, "").strip() or usual_model(settings.get("lang", ""))


@dataclass(frozen=True, slots=True)
class _Loader:
    model: Model
    layer: int
    space: bool

    def __call__(self, progress: Progress) -> Encode:
        encoder = runner_of(self.model).load(Encoder, progress)
        return partial(encoder.encode, layer=self.layer, space=self.space)


def bertscore_measure(scoring: ScoringInput, references: int | None) -> BertScore:
    """It finds the model's files, and fetches them if that is allowed. The model is loaded only to count."""
    settings, name = scoring.settings, model_name(scoring.settings)
    model = local_model(name, settings[DOWNLOAD.name] == "yes")
    layer = layer_for(name, settings[LAYER.name])
    revision = runner_of(model).revision(scoring.progress)
    shown = model.short_name if is_folder(name) else full_name(name).partition("@")[0]
    return BertScore(
        _Loader(model, layer, settings[SPACE.name] == "yes"),
        f"nrefs:{references or 'var'}|model:{shown}|revision:{revision}|layer:{layer}"
        f"|space:{settings[SPACE.name]}",
        settings.get("lowercase") == "yes",
        settings[UNICODE.name],
    )


def bertscore_warnings(scoring: ScoringInput) -> list[str]:
    if not scoring.asks_for(*BERTSCORES) or scoring.settings[MODEL.name] or scoring.settings.get("lang"):
        return []
    return [
        f"No target language is set{flag('--lang')}, so BERTScore used its multilingual model. "
        "English, Chinese and Turkish have models of their own."
    ]
