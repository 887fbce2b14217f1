"""A language model's perplexity on any texts."""

from collections.abc import Sequence
from pathlib import Path

from evalstudio.core.datasets import Settings
from evalstudio.core.errors import InputError
from evalstudio.core.inspection import Perplexity
from evalstudio.core.progress import Progress, silent
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source
from evalstudio.project.running.probing import convention_for
from evalstudio.runners.perplexity import perplexities
from evalstudio.runners.predictors import Probe
from evalstudio.runners.runner import Model, as_model


def read_texts(files: Sequence[Path], *, whole: bool = False, encoding: str = "") -> list[str]:
    """Each line of the files that is not blank; with `whole`, each file."""
    texts = []
    for source in (Source(file, ReadOptions(encoding=encoding)) for file in files):
        source.check()
        texts += ["\n".join(source.lines)] if whole else [line for line in source.lines if line.strip()]
    return texts


def perplexity(
    texts: Sequence[str] | str,
    model: Model | str,
    *,
    preset: str = "default",
    settings: Settings | None = None,
    window: int = 0,
    stride: int = 0,
    progress: Progress = silent,
) -> tuple[Perplexity, list[Perplexity]]:
    """The perplexity of all the texts together, which weighs every token alike, and that of each."""
    texts = [texts] if isinstance(texts, str) else texts
    if not any(text.strip() for text in texts):
        raise InputError("There is no text to measure")
    predictor = Probe(as_model(model), convention_for(preset, settings))
    by_text = perplexities(predictor.load(progress), texts, predictor.convention, window, stride, progress)
    bits, tokens = sum(text.bits for text in by_text), sum(text.tokens for text in by_text)
    return Perplexity(bits, tokens, by_text[0].signature), by_text
