"""Scoring minimal pairs with a language model. Importing this loads no torch."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from evalstudio.annotations.answers import Answer
from evalstudio.core.items import Item
from evalstudio.core.pairs import Convention, pair_sentences, pair_texts
from evalstudio.core.progress import Progress, silent
from evalstudio.runners.runner import Model, portions

if TYPE_CHECKING:
    from evalstudio.runners.language_model import LanguageModel


@dataclass(frozen=True, slots=True)
class Probe:
    model: Model
    convention: Convention = field(default_factory=Convention)

    @classmethod
    def recorded(cls, provenance: Mapping[str, str]) -> "Probe":
        """The probe that made a run, from that run's provenance."""
        model = Model(provenance["model"], precision=provenance.get("precision", "float32"))
        return cls(model, Convention.of(provenance))

    def load(self, progress: Progress = silent) -> "LanguageModel":
        self.model.announce(progress)
        from evalstudio.runners.language_model import LanguageModel

        return self.model.load(LanguageModel)

    def prepare(self, progress: Progress = silent) -> dict[str, str]:
        return self.load(progress).provenance(self.convention)

    def batches(self, items: Sequence[Item], provenance: Mapping[str, str]) -> Iterator[list[Item]]:
        def size(item: Item) -> int:
            return sum(len(text.encode()) for text in pair_texts(item))

        if provenance["kind"] == "causal":
            # In alphabetical order, sentences that begin alike share a batch.
            return portions(sorted(items, key=pair_texts), size, 16_000)
        if self.convention.method == "target":
            return portions(sorted(items, key=size), size, 12_000)
        # A masked model reads a sentence once for each token, and stacks those of equal length.
        return portions(sorted(items, key=size), lambda item: size(item) * len(item.text), 150_000)

    def answer(self, items: Sequence[Item]) -> list[Answer]:
        meta = {"ties": "correct"} if self.convention.ties == "correct" else {}
        read = self.load().read([pair_sentences(item) for item in items], self.convention)
        return [Answer(readings=readings, meta=meta) for readings in read]
