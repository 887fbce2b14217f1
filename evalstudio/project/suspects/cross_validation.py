"""What a small model makes of each item, having learned from the layer's other documents."""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from evalstudio.annotations.spans import Span
from evalstudio.core.items import Item
from evalstudio.core.progress import Progress
from evalstudio.project.annotation.learning import Example, cut_short
from evalstudio.project.suspects.claims import (
    Checked,
    Claim,
    Opinion,
    Opinions,
    claim_of,
    documents_or_stretches,
)
from evalstudio.runners.learning.fields import FieldModel
from evalstudio.runners.learning.spans import SpanModel

FOLDS = 5
FEWEST_CLAIMS = 30
"""A model that has seen fewer spans or values would disagree with nearly all the others."""
MOST_TRAINING = 250_000
"""Characters for each fold: some 45,000 words, or five seconds."""
MOST_CHECKED = 5_000_000
"""Characters in all folds together."""


def folds_of(items: Sequence[Item]) -> list[int]:
    """Each item's fold. Where there are several documents, none is divided. Folds are alike in length."""
    units = documents_or_stretches(items)
    lengths: defaultdict[int, int] = defaultdict(int)
    for unit, item in zip(units, items, strict=True):
        lengths[unit] += len(item.text) + 1
    sizes, folds = [0] * FOLDS, {}
    for unit in sorted(lengths, key=lambda unit: -lengths[unit]):
        folds[unit] = sizes.index(min(sizes))
        sizes[folds[unit]] += lengths[unit]
    return [folds[unit] for unit in units]


def can_learn(checked: Checked) -> bool:
    return len(checked.examples) > 1 and sum(map(len, checked.claims.values())) >= FEWEST_CLAIMS


def held_out_opinions(checked: Checked, asked: Mapping[int, Iterable[Claim]], progress: Progress) -> Opinions:
    """`asked` has, by item id, the claims whose probability is wanted beside the layer's own."""
    examples = list(zip(folds_of([item for item, _ in checked.examples]), checked.examples, strict=True))
    random.Random(0).shuffle(examples)
    held_out = [
        _within((pair for n, pair in examples if n == f), MOST_CHECKED // FOLDS) for f in range(FOLDS)
    ]
    opinions: Opinions = {}
    total, doing = sum(map(len, held_out)), f"Learning {checked.field_name or 'the spans'} from other items"
    for fold in (fold for fold in range(FOLDS) if held_out[fold]):
        progress(len(opinions), total, doing)
        training = _within((pair for number, pair in examples if number != fold), MOST_TRAINING)
        model = (
            FieldModel(checked.field, training)
            if checked.field
            else SpanModel(training, [item for item, _ in held_out[fold]])
        )
        for item, _ in held_out[fold]:
            progress(len(opinions), total, doing)
            opinions[item.id] = _opinion(model, item, {*checked.claims[item.id], *asked.get(item.id, ())})
    return opinions


def _opinion(model: FieldModel | SpanModel, item: Item, asked: Iterable[Claim]) -> Opinion:
    if isinstance(model, FieldModel):
        answer = model.predict(item)
        chances = {Claim(0, 0, value): chance for value, chance in answer.probabilities.items()}
        return Opinion(frozenset(Claim(0, 0, value) for value in answer.values), chances)
    tagged = model.predict(item, [Span(*claim) for claim in sorted(asked) if claim.end <= len(item.text)])
    chances = {claim_of(span): chance for span, chance in (tagged.asked | tagged.spans).items()}
    return Opinion(frozenset(map(claim_of, tagged.spans)), chances)


def _within(examples: Iterable[Example], room: int) -> list[Example]:
    """As many as have this many characters between them. The last is cut short, at a space if it has one."""
    kept: list[Example] = []
    for item, answer in examples:
        if len(item.text) > room:
            end = item.text.rfind(" ", 0, room) + 1 or room
            return [*kept, cut_short((item, answer), end)]
        kept.append((item, answer))
        room -= len(item.text)
    return kept
