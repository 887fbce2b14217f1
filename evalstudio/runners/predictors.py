"""Models that mark entities or write text, as runners. Importing this loads no torch."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.spans import ordered
from evalstudio.core.datasets import Settings
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.core.progress import Progress, silent
from evalstudio.runners.runner import Model, portions

if TYPE_CHECKING:
    from evalstudio.runners.tagging import TokenClassifier
    from evalstudio.runners.writing import TextModel

AGGREGATIONS = ("first", "simple")
AUTOMATIC = "auto"
_FIELD = re.compile(r"\{(\w[\w .-]*)\}")


@dataclass(frozen=True, slots=True)
class Tagger:
    """A token classifier, whose tags become spans."""

    model: Model
    aggregation: str = "first"
    """`first` gives a word the tag of its first token; `simple` lets each token keep its own."""
    labels: str = ""
    """The model's labels under other names, as in `PER=person, MISC=`. An empty name drops the label."""

    def __post_init__(self) -> None:
        if self.aggregation not in AGGREGATIONS:
            remedy = f"Choose from {', '.join(AGGREGATIONS)}."
            raise InputError(f"There is no aggregation {self.aggregation!r}", remedy=remedy)
        self._renaming()

    def prepare(self, progress: Progress = silent) -> dict[str, str]:
        classifier, renaming = self._load(progress), self._renaming()
        if unknown := sorted(renaming.keys() - classifier.labels):
            remedy = f"Its labels are {', '.join(sorted(classifier.labels))}."
            raise InputError(f"{self.model.name} has no label {unknown[0]!r}", remedy=remedy)
        labels = ", ".join(f"{old}={new}" for old, new in sorted(renaming.items()))
        settings = {
            "kind": "tagger",
            "aggregation": self.aggregation,
            **({"words": "file or rule"} if self.aggregation == "first" else {}),
            **({"labels": labels} if labels else {}),
        }
        return classifier.provenance | settings

    def batches(self, items: Sequence[Item], provenance: Mapping[str, str]) -> Iterator[list[Item]]:
        return portions(items, lambda item: len(item.text) + 40, 5000)

    def answer(self, items: Sequence[Item]) -> list[Answer]:
        renaming = self._renaming()
        answers = []
        for spans in self._load().spans(items, by_word=self.aggregation == "first"):
            renamed = (replace(span, label=renaming.get(span.label, span.label)) for span in spans)
            answers.append(Answer(spans=ordered(span for span in renamed if span.label)))
        return answers

    def _renaming(self) -> dict[str, str]:
        entries = [entry.partition("=") for entry in self.labels.split(",") if entry.strip()]
        if not all(old.strip() and sign for old, sign, _ in entries):
            raise InputError(f"{self.labels!r} does not rename labels", remedy="Write PER=person, ORG=group.")
        return {old.strip(): new.strip() for old, _, new in entries}

    def _load(self, progress: Progress = silent) -> "TokenClassifier":
        self.model.announce(progress)
        from evalstudio.runners.tagging import TokenClassifier

        return self.model.load(TokenClassifier)


@dataclass(frozen=True, slots=True)
class Writer:
    """A sequence-to-sequence or causal model that writes a text for each item, without sampling."""

    model: Model
    prompt: str = ""
    """`{text}` stands for the item's text, and any other name in braces for its metadata.
    Empty asks a translation model for its own prompt into `language`."""
    language: str = ""
    max_tokens: int | None = None
    """None lets the limit grow with the prompt."""
    beams: int = 1

    def __post_init__(self) -> None:
        if self.prompt and "{text}" not in self.prompt:
            raise InputError("The prompt lacks {text}", remedy="Put it where each item's text belongs.")

    def prepare(self, progress: Progress = silent) -> dict[str, str]:
        model = self._load(progress)
        settings = {
            "prompt": self._prompt(model),
            "max_tokens": str(self.max_tokens or AUTOMATIC),
            "beams": str(self.beams),
            "penalties": "none",
        }
        return {**model.provenance, "kind": model.kind, **settings}

    def batches(self, items: Sequence[Item], provenance: Mapping[str, str]) -> Iterator[list[Item]]:
        lengths = {item.id: len(fill(provenance["prompt"], item)) for item in items}
        by_length = sorted(items, key=lambda item: lengths[item.id])
        return portions(by_length, lambda item: (lengths[item.id] + 60) * self.beams, 2400)

    def answer(self, items: Sequence[Item]) -> list[Answer]:
        model = self._load()
        prompt = self._prompt(model)
        spoken = [item for item in items if item.text.strip()]
        written = iter(model.write([fill(prompt, item) for item in spoken], self.max_tokens, self.beams))
        return [next(written) if item.text.strip() else Answer(texts=("",)) for item in items]

    def _prompt(self, model: "TextModel") -> str:
        if prompt := self.prompt or model.own_prompt(self.language):
            return prompt
        remedy = 'Give one, as in "translate English to German: {text}".'
        raise InputError(f"{self.model.name} needs a prompt that names the languages", remedy=remedy)

    def _load(self, progress: Progress = silent) -> "TextModel":
        self.model.announce(progress)
        from evalstudio.runners.writing import TextModel

        return self.model.load(TextModel)


def fields_of(item: Item) -> Settings:
    """What a prompt can name."""
    return {**{part.kind: part.text for part in reversed(item.parts)}, **item.meta, "text": item.text}


def check_prompt(prompt: str, items: Sequence[Item]) -> None:
    known = {name for item in items for name in fields_of(item)}
    if items and (unknown := [name for name in _FIELD.findall(prompt) if name not in known]):
        remedy = f"It can name {', '.join(f'{{{name}}}' for name in sorted(known))}."
        raise InputError(f"The prompt names {{{unknown[0]}}}, which no item has", remedy=remedy)


def fill(prompt: str, item: Item) -> str:
    fields = fields_of(item)
    return _FIELD.sub(lambda found: fields.get(found[1], ""), prompt)
