"""What TMX, XLIFF and PO have in common: a source and one translation, which may be a draft."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalstudio.annotations.answers import NO_ANSWER, Answer, Status
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.core.datasets import Layer, Role
from evalstudio.core.items import Item
from evalstudio.formats.files.source import Source
from evalstudio.formats.translation.languages import settings_with


@dataclass(frozen=True, slots=True)
class TranslationUnit:
    item: Item
    translation: str
    line: int
    draft: bool = False


def metadata(**meta: str | None) -> dict[str, str]:
    return {name: value.strip() for name, value in meta.items() if value and value.strip()}


def bilingual_corpus(source: Source, units: Sequence[TranslationUnit], language: str) -> Corpus:
    """These files do not say whose translations they hold, so the layer has neither a name nor a role."""
    kept = [unit for unit in units if unit.item.text.strip()]
    source.leave_out("segments without a source text", len(units) - len(kept))
    answers = [_answer(unit) for unit in kept]
    drafts = sum(answer.status is Status.IN_PROGRESS for answer in answers)
    if drafts and source.options.role is Role.GOLD and not any(answer.done for answer in answers):
        raise source.error(
            "All its translations are marked as drafts, and a draft is no reference",
            remedy="Confirm them in the tool that wrote the file.",
        )
    note = f"Drafts, which count as a system's translations but not as references: {drafts:,}."
    return Corpus(
        [unit.item for unit in kept],
        [LayerAnswers(Layer(), answers)] if any(answer.texts for answer in answers) else [],
        settings=settings_with(source, language),
        notes=[note] if drafts and source.options.role is not Role.SYSTEM else [],
        lines=[unit.line for unit in kept],
    )


def _answer(unit: TranslationUnit) -> Answer:
    if not unit.translation.strip():
        return NO_ANSWER
    return Answer(Status.IN_PROGRESS if unit.draft else Status.DONE, texts=(unit.translation,))
