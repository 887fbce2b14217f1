"""Training on one layer's finished items, measuring the result, and finding where it is least sure.

Discontinuous spans, spans' fields and relations are not learned. Unfinished texts are read too, to see how
capitalised words are used.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from evalstudio.annotations.answers import Answer, Status
from evalstudio.annotations.spans import Span, is_plain
from evalstudio.core.datasets import Field, FieldType
from evalstudio.core.items import Item
from evalstudio.core.progress import Progress, silent
from evalstudio.core.results import counted
from evalstudio.project.annotation.suggestions import LEARNED, SuggestedValues
from evalstudio.runners.learning.fields import LONGEST_TEXT, FieldModel, item_values, learnable_fields
from evalstudio.runners.learning.spans import SpanModel
from evalstudio.store.store import Store

Example = tuple[Item, Answer]

MOST_LEARNED = 400_000
MOST_READ = 600_000
RANKED_PER_ITEM = 2_000
"""All in characters. They keep a round of learning to seconds, however large the dataset."""

_FEWEST_HELD_OUT = 5
_LONG_ITEM = 2_000


def finished_examples(store: Store, dataset: str, layer: str, spans: bool) -> list[Example]:
    """The last finished items of this layer alone, so that nobody else's work can show through."""
    statuses, room = store.answers.statuses(dataset, layer), MOST_LEARNED
    items: list[Item] = []
    lengths = []
    for item_id in reversed(store.items.ids(dataset)):
        if statuses.get(item_id) is Status.DONE and room > 0:
            items.append(item := store.items.get(item_id))
            lengths.append(min(len(item.text), room if spans else LONGEST_TEXT))
            room -= lengths[-1]
    answers = store.answers.all(dataset, layer, [item.id for item in items])
    cut = zip(items, lengths, strict=True)
    return [cut_short((item, answers[item.id]), length) for item, length in cut if item.id in answers][::-1]


def unfinished_items(store: Store, dataset: str, layer: str, longest: int = MOST_READ) -> Iterator[Item]:
    """The first of them, each cut to the `longest`."""
    statuses, room = store.answers.statuses(dataset, layer), MOST_READ
    for item_id in store.items.ids(dataset):
        if statuses.get(item_id) not in (Status.DONE, Status.FLAGGED) and room > 0:
            yield (item := cut_short((store.items.get(item_id), Answer()), min(longest, room))[0])
            room -= len(item.text)


class Learner:
    """A model of spans, if the examples have any, and one for each item field that they give two answers."""

    def __init__(
        self,
        examples: Sequence[Example],
        fields: Iterable[Field],
        spans: bool,
        unfinished: Iterable[Item] = (),
    ) -> None:
        marked = spans and any(is_plain(span) for _, answer in examples for span in answer.spans)
        self.spans = SpanModel(examples, unfinished) if marked else None
        self.fields = [
            FieldModel(field, examples)
            for field in learnable_fields(fields)
            if len({frozenset(item_values(answer, field)) for _, answer in _answering(examples, field)}) > 1
        ]

    def __bool__(self) -> bool:
        return bool(self.spans or self.fields)

    def values(self, item: Item) -> dict[str, SuggestedValues]:
        """By field."""
        suggested = {}
        for model in self.fields:
            if (prediction := model.predict(item)).values:
                chance = min(prediction.probabilities[value] for value in prediction.values)
                suggested[model.field.name] = SuggestedValues(prediction.values, LEARNED, chance)
        return suggested

    def span_batches(self, item: Item, size: int) -> Iterator[dict[Span, float]]:
        """An item's spans with their probabilities, in order, after every `size` characters or so."""
        batch: dict[Span, float] = {}
        start = 0
        for end, prediction in self.spans.predict_in_steps(item) if self.spans else ():
            batch |= {replace(span, origin=LEARNED): chance for span, chance in prediction.spans.items()}
            if end - start >= size:
                yield batch
                batch, start = {}, end
        yield batch

    def uncertainty(self, item: Item) -> float:
        doubts = [model.predict(item).uncertainty for model in self.fields]
        return fmean([*doubts, self.spans.predict(item).uncertainty] if self.spans else doubts)


def least_sure_first(
    store: Store, dataset: str, layer: str, learner: Learner, progress: Progress = silent
) -> list[int]:
    """The ids of the unfinished items; in a large dataset, of the first of them."""
    doubts: dict[int, float] = {}
    for item in unfinished_items(store, dataset, layer, RANKED_PER_ITEM):
        progress(len(doubts), 0, "Ordering")
        doubts[item.id] = learner.uncertainty(item)
    return sorted(doubts, key=lambda item_id: -doubts[item_id])


def held_out_accuracy(learner: Learner, examples: Sequence[Example]) -> list[str]:
    """In words, how models like the learner's do on the last fifth of the examples, trained on the rest.

    Neighbouring items share names and topics, so a random fifth would flatter them.
    """
    lines = [_span_accuracy(examples)] if learner.spans else []
    lines += [_field_accuracy(model.field, _answering(examples, model.field)) for model in learner.fields]
    return list(filter(None, lines))


def _span_accuracy(examples: Sequence[Example]) -> str:
    room = sum(len(item.text) for item, _ in examples) * 4 // 5
    training: list[Example] = []
    tests: list[tuple[Example, int]] = []
    for example in examples:
        length, seen = len(example[0].text), 0
        if room >= length:
            training.append(example)
        else:
            if room > 0 and length > _LONG_ITEM:
                training.append(cut_short(example, room))
                seen = len(training[-1][0].text)
            tests.append((example, seen))
        room -= length
    wanted = [_identities(answer.spans, seen) for (_, answer), seen in tests]
    if (total := sum(map(len, wanted))) < _FEWEST_HELD_OUT:
        return ""
    model = SpanModel(training, (item for (item, _), _ in tests))
    given = [_identities(model.predict(item).spans, seen) for (item, _), seen in tests]
    right = sum(len(ours & theirs) for ours, theirs in zip(given, wanted, strict=True))
    return f"F1 {200 * right / (total + sum(map(len, given))):.0f} on {counted(total, 'held-out span')}"


def _identities(spans: Iterable[Span], start: int) -> set[tuple[object, str]]:
    return {(span.pieces, span.label) for span in spans if span.start >= start}


def _field_accuracy(field: Field, examples: Sequence[Example]) -> str:
    if (total := len(examples) // 5) < _FEWEST_HELD_OUT:
        return ""
    model = FieldModel(field, examples[:-total])
    right = sum(
        set(model.predict(item).values) == item_values(answer, field) for item, answer in examples[-total:]
    )
    return f"{field.name}: {right / total:.0%} right of {total:,} held out"


def _answering(examples: Sequence[Example], field: Field) -> list[Example]:
    """Choosing none of several choices is an answer too."""
    return [each for each in examples if field.type is FieldType.CHOICES or item_values(each[1], field)]


def cut_short(example: Example, length: int) -> Example:
    """An example cut short, before any span that would be cut through."""
    item, answer = example
    if len(item.text) <= length:
        return example
    for span in reversed(answer.spans):
        length = span.start if span.start < length < span.end else length
    tokens = tuple(token for token in item.tokens if token[1] <= length)
    spans = tuple(span for span in answer.spans if span.end <= length)
    return replace(item, text=item.text[:length], tokens=tokens), replace(answer, spans=spans)
