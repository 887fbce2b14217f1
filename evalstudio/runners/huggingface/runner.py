"""Transformers models as a runner. Torch is imported only when a model is loaded."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from evalstudio.core.bulk import in_bulk
from evalstudio.core.progress import Progress, silent
from evalstudio.core.system_numbers import PARAMETERS, STEP, step_in
from evalstudio.runners.huggingface.model_cache import (
    base_of,
    cached_models,
    locate,
    revision_of,
    trained_steps,
)
from evalstudio.runners.installing import how_to_install
from evalstudio.runners.runner import (
    Ability,
    Encoder,
    LanguageModel,
    Model,
    ModelError,
    Runner,
    Tagger,
    TextGenerator,
)

_ARCHITECTURES: dict[type[Ability], tuple[str, ...]] = {
    LanguageModel: ("LM", "LMHeadModel", "ForPreTraining"),
    TextGenerator: ("ForConditionalGeneration", "MTModel", "ForCausalLM", "LMHeadModel"),
    Tagger: ("ForTokenClassification",),
    Encoder: ("ForMaskedLM", "ForPreTraining"),
}
"""For each ability, how the names of the architectures that have it end."""


class TransformersRunner(Runner):
    abilities = tuple(_ARCHITECTURES)

    @classmethod
    def accepts(cls, model: Model) -> bool:
        return True

    @classmethod
    def missing_software(cls) -> str:
        try:
            return "" if all(map(find_spec, ("torch", "transformers"))) else how_to_install()
        except (ImportError, ValueError):
            return how_to_install()

    @classmethod
    def available_models(cls, ability: type[Ability]) -> list[str]:
        cached = {} if cls.missing_software() else cached_models()
        return [name for name, declared in cached.items() if declared.endswith(_ARCHITECTURES[ability])]

    def folder(self, progress: Progress = silent) -> Path:
        if missing := self.missing_software():
            raise ModelError(missing)
        return locate(self.model.name, download=self.model.download, progress=progress)

    def fetch(self, progress: Progress = silent) -> str:
        folder = self.folder(progress)
        return (
            "On this machine." if base_of(folder) == folder else "A LoRA adapter, with its base model here."
        )

    def revision(self, progress: Progress = silent) -> str:
        folder = self.folder(progress)
        return "+".join(map(revision_of, dict.fromkeys([folder, base_of(folder)])))

    def numbers(self) -> dict[str, float]:
        from evalstudio.runners.huggingface.loading import parameter_counts

        folder = self.folder()
        step: float | None = trained_steps(folder)
        if step is None:
            step = step_in(Path(self.model.name).name)
        known = {STEP: step, PARAMETERS: parameter_counts.get(folder)}
        return {name: number for name, number in known.items() if number is not None}

    @classmethod
    def unload(cls) -> None:
        # Until that module is imported, with torch, nothing is loaded.
        if loading := sys.modules.get("evalstudio.runners.huggingface.loading"):
            loading.unload()

    def needs_target_language(self) -> bool:
        # A Marian model has one direction, and a model that is not in the cache may be one.
        return not cached_models().get(self.model.name, "MTModel").endswith("MTModel")

    @in_bulk()
    def _load(self, ability: type[Ability]) -> Ability:
        # On Linux, large tensors then lie in huge pages, which spares a run millions of page faults.
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
        from evalstudio.runners.huggingface import encoding, generation, language_model, loading, tagging

        implementations: dict[type[Ability], loading.Build] = {
            LanguageModel: language_model.TransformersLanguageModel,
            TextGenerator: generation.TransformersGenerator,
            Tagger: tagging.TransformersTagger,
            Encoder: encoding.TransformersEncoder,
        }
        return loading.load(implementations[ability], self.model, self.folder())
