"""Predictors: a model with the settings by which it answers a dataset's items, through any runner."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, runtime_checkable

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.not_scored import unanswerable
from evalstudio.annotations.spans import Span, ordered
from evalstudio.annotations.word_probabilities import packed, unpacked
from evalstudio.core.conditions import condition_texts, conditions_of, is_suite_item
from evalstudio.core.conventions import Convention, recorded_settings
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.core.progress import Progress, silent
from evalstudio.runners.prompts import Decoding, Prompt
from evalstudio.runners.registry import runner_of
from evalstudio.runners.runner import LanguageModel, Model, Tagger, TextGenerator
from evalstudio.runners.surprisal import ItemReadings, read_items, scoring_provenance
from evalstudio.runners.templates import fill

AGGREGATIONS = ("first", "simple")


class Predictor(Protocol):
    """It pickles, so that `prepare` and `answer`, which load the model, can run in another process."""

    @property
    def model(self) -> Model: ...

    def prepare(self, progress: Progress = silent) -> dict[str, str]:
        """Load the model, and return everything that its answers depend on."""

    def numbers(self) -> dict[str, float]:
        """After `prepare`: the model's training step and size, as far as known."""

    def batches(self, items: Sequence[Item], provenance: Mapping[str, str]) -> Iterator[list[Item]]:
        """The items in the order and batches that suit the model: a few seconds' work each."""

    def answer(self, items: Sequence[Item]) -> list[Answer]: ...


@runtime_checkable
class Prompted(Protocol):
    """A predictor whose prompt can be tried on one item."""

    def preview(self, item: Item) -> tuple[str, str]:
        """The text sent, and the reply."""


@dataclass(frozen=True)
class RunnerPredictor:
    """The base of those whose model a runner loads."""

    model: Model

    def numbers(self) -> dict[str, float]:
        return runner_of(self.model).numbers()


@dataclass(frozen=True, slots=True)
class Probe(RunnerPredictor):
    """Gives each condition of an item its surprisal."""

    convention: Convention = field(default_factory=Convention)

    @classmethod
    def recorded(cls, provenance: Mapping[str, str]) -> "Probe":
        """The probe that made a run, from that run's provenance."""
        model = Model(provenance["model"], precision=provenance.get("precision", "float32"))
        return cls(model, Convention.of(recorded_settings(provenance)))

    def load(self, progress: Progress = silent) -> LanguageModel:
        return runner_of(self.model).load(LanguageModel, progress)

    def prepare(self, progress: Progress = silent) -> dict[str, str]:
        return scoring_provenance(self.load(progress), self.convention)

    def batches(self, items: Sequence[Item], provenance: Mapping[str, str]) -> Iterator[list[Item]]:
        def size(item: Item) -> int:
            return sum(len(text.encode()) for text in condition_texts(item))

        if provenance["kind"] == "causal":
            # In alphabetical order, sentences that begin alike share a batch.
            return in_batches(sorted(items, key=condition_texts), size, 16_000)
        if self.convention.method == "target":
            return in_batches(sorted(items, key=size), size, 12_000)
        # A masked model reads a sentence once for each token, and stacks those of equal length.
        return in_batches(sorted(items, key=size), lambda item: size(item) * len(item.text), 150_000)

    def answer(self, items: Sequence[Item]) -> list[Answer]:
        meta = {"ties": "correct"} if self.convention.ties == "correct" else {}
        conditions = [conditions_of(item) for item in items]
        has_regions = any(map(is_suite_item, items))
        by_item = read_items(self.load(), conditions, self.convention, read_last_mark=has_regions)

        def answer(read: ItemReadings) -> Answer:
            given = Answer(readings=read.readings, meta=meta)
            # As with a prompt, an item that does not fit the model says nothing about its ability.
            return unanswerable(read.too_long, given) if read.too_long else given

        return list(map(answer, by_item))


@dataclass(frozen=True, slots=True)
class SpanPredictor(RunnerPredictor):
    """Marks the entities in each item."""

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
        tagger, renaming = runner_of(self.model).load(Tagger, progress), self._renaming()
        if unknown := sorted(renaming.keys() - set(tagger.labels)):
            remedy = f"Its labels are {', '.join(sorted(tagger.labels))}."
            raise InputError(f"{self.model.name} has no label {unknown[0]!r}", remedy=remedy)
        labels = ", ".join(f"{old}={new}" for old, new in sorted(renaming.items()))
        settings = {
            "kind": "tagger",
            "aggregation": self.aggregation,
            **({"words": "file or rule"} if self.aggregation == "first" else {}),
            **({"labels": labels} if labels else {}),
        }
        return {**tagger.provenance, **settings}

    def batches(self, items: Sequence[Item], provenance: Mapping[str, str]) -> Iterator[list[Item]]:
        return in_batches(items, lambda item: len(item.text) + 40, 5000)

    def answer(self, items: Sequence[Item]) -> list[Answer]:
        tagger, renaming = runner_of(self.model).load(Tagger), self._renaming()

        def renamed(spans: Iterable[Span]) -> Iterator[Span]:
            labelled = (replace(span, label=renaming.get(span.label, span.label)) for span in spans)
            return (span for span in labelled if span.label)

        return [
            Answer(
                spans=ordered(renamed(each.spans)),
                word_probabilities=packed(*unpacked(each.word_probabilities, renaming)),
            )
            for each in tagger.tag(items, by_word=self.aggregation == "first")
        ]

    def _renaming(self) -> dict[str, str]:
        entries = [entry.partition("=") for entry in self.labels.split(",") if entry.strip()]
        if not all(old.strip() and sign for old, sign, _ in entries):
            raise InputError(f"{self.labels!r} does not rename labels", remedy="Write PER=person, ORG=group.")
        return {old.strip(): new.strip() for old, _, new in entries}


@dataclass(frozen=True)
class TextPredictor(RunnerPredictor):
    """Generates a text for each item, from a prompt."""

    prompt: Prompt = field(default_factory=Prompt)
    """An empty template asks a translation model for its own prompt into `language`."""
    decoding: Decoding = field(default_factory=Decoding)
    language: str = ""

    def __post_init__(self) -> None:
        if self.model.server and self.decoding.beams > 1:
            raise InputError("A server does no beam search", remedy="Give 1 beam.")

    def prepare(self, progress: Progress = silent) -> dict[str, str]:
        model = runner_of(self.model).load(TextGenerator, progress)
        return {**model.provenance, **self._prompt(model).provenance(), **self._decoding(model).provenance()}

    def batches(self, items: Sequence[Item], provenance: Mapping[str, str]) -> Iterator[list[Item]]:
        lengths = {item.id: len(fill(provenance["prompt"], item)) for item in items}
        by_length = sorted(items, key=lambda item: lengths[item.id])
        rows = self.decoding.beams * self.decoding.samples
        # Without beams, a step of a causal model takes only twice as long for thirty rows as for eight.
        is_wide = provenance.get("kind") in ("chat", "completion") and self.decoding.beams == 1
        budget = 10_000 if is_wide and not self.model.server else 2400
        return in_batches(by_length, lambda item: (lengths[item.id] + 60) * rows, budget, self.model, rows)

    def answer(self, items: Sequence[Item]) -> list[Answer]:
        model = runner_of(self.model).load(TextGenerator)
        prompt = self._prompt(model)
        asked = [prompt.render(item) for item in items if item.text.strip()]
        generated = iter(model.generate(asked, self._decoding(model)))
        answers = [next(generated) if item.text.strip() else Answer(texts=("",)) for item in items]
        return [
            replace(answer, texts=tuple(self._kept(item, text) for text in answer.texts))
            for item, answer in zip(items, answers, strict=True)
        ]

    def preview(self, item: Item) -> tuple[str, str]:
        """Exactly what is sent for the item, and the first sample."""
        model = runner_of(self.model).load(TextGenerator)
        (answer,) = replace(self, decoding=replace(self.decoding, samples=1)).answer([item])
        return model.sent(self._prompt(model).render(item)), f"{answer.text}\n\n{answer.note}".rstrip()

    def _decoding(self, model: TextGenerator) -> Decoding:
        """A model that only completes text gets one line, unless the examples' answers have several."""
        if self.decoding.stop or not self._completes(model):
            return self.decoding
        return replace(self.decoding, stop=self.prompt.example_ends())

    def _completes(self, model: TextGenerator) -> bool:
        return not self.prompt.chat or model.provenance.get("kind") == "completion"

    def _kept(self, item: Item, text: str) -> str:
        return text.strip()

    def _prompt(self, model: TextGenerator) -> Prompt:
        if template := self.prompt.template or model.translation_prompt(self.language):
            return replace(self.prompt, template=template)
        remedy = 'Give one, as in "translate English to German: {text}".'
        raise InputError(f"{self.model.name} needs a prompt that names the languages", remedy=remedy)


def in_batches(
    items: Sequence[Item],
    cost: Callable[[Item], float],
    budget: float,
    model: Model | None = None,
    rows: int = 1,
) -> Iterator[list[Item]]:
    """If `model` is served, a batch is also enough to keep its server busy, at `rows` requests an item."""
    least = 4 * model.server.requests / rows if model and model.server else 1
    batch: list[Item] = []
    spent = 0.0
    for item in items:
        batch.append(item)
        spent += cost(item)
        if spent >= budget and len(batch) >= least:
            yield batch
            batch, spent = [], 0.0
    if batch:
        yield batch
