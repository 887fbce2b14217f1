"""Spans that come without their texts. What their offsets count shows only against the dataset's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.core.items import Item
from evalstudio.formats.spans.marked_texts import COUNT, QUOTE, converted
from evalstudio.formats.spans.offset_units import Mark, Offsets, character_counts, converter
from evalstudio.tasks.aligning.alignment import align_items


def with_checked_offsets(items: Sequence[Item], incoming: Corpus) -> Corpus:
    """The file with its offsets in code points. Raises or asks as for a file that has its texts."""
    if any(item.text for item in incoming.items):
        return incoming
    targets: dict[int, Item] = {}

    def remember(answer: Answer, source: Item, target: Item) -> Answer:
        targets[id(source)] = target
        return answer

    align_items(items, incoming, remember)
    chosen = next((part.text for item in incoming.items for part in item.parts_of(COUNT)), "")
    layers = []
    for layer in incoming.layers:
        answers, cases = list(layer.answers), {}
        for index, (source, answer) in enumerate(zip(incoming.items, answers, strict=True)):
            if answer.spans and id(source) in targets:
                quotes: dict[object, str] = {
                    ((part.start, part.end),): part.text for part in source.parts_of(QUOTE)
                }
                line = incoming.line(index) or 0
                marks = [Mark(span.pieces, quotes.get(span.pieces), line) for span in answer.spans]
                cases[index] = Offsets(targets[id(source)], marks, Path(incoming.file))
        for index, count in zip(cases, character_counts(list(cases.values()), chosen), strict=True):
            answers[index] = converted(answers[index], converter(cases[index].item, count))
        layers.append(replace(layer, answers=answers))
    return replace(incoming, layers=layers)
