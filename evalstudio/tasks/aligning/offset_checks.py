"""Spans that come without their texts. What their offsets count shows only against the dataset's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.items import Item
from evalstudio.formats.spans.marked_texts import OFFSET_UNIT, QUOTE, convert_offsets
from evalstudio.formats.spans.offset_detection import RawSpan, TextSpans, character_units, converter
from evalstudio.tasks.aligning.alignment import match_items


def with_checked_offsets(items: Sequence[Item], incoming: Corpus) -> Corpus:
    """The file with its offsets in code points. Raises or asks as for a file that has its texts."""
    if any(item.text for item in incoming.items):
        return incoming
    places = match_items(items, incoming)
    targets = {index: items[place] for index, place in places.items() if items[place].text}
    chosen = next((part.text for item in incoming.items for part in item.parts_of(OFFSET_UNIT)), "")
    layers = []
    for layer in incoming.layers:
        answers, cases = list(layer.answers), {}
        for index, (source, answer) in enumerate(zip(incoming.items, answers, strict=True)):
            if answer.spans and index in targets:
                quotes: dict[object, str] = {
                    ((part.start, part.end),): part.text for part in source.parts_of(QUOTE)
                }
                line = incoming.line(index) or 0
                spans = [RawSpan(span.pieces, quotes.get(span.pieces), line) for span in answer.spans]
                cases[index] = TextSpans(targets[index], spans, Path(incoming.file))
        for index, unit in zip(cases, character_units(list(cases.values()), chosen), strict=True):
            answers[index] = convert_offsets(answers[index], converter(cases[index].item, unit))
        layers.append(replace(layer, answers=answers))
    return replace(incoming, layers=layers)
