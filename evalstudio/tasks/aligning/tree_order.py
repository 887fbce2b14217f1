"""Lining up a parser's trees with a treebank. A failed parse has no words, so its place must tell."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.trees import NO_PARSE
from evalstudio.core.datasets import Role
from evalstudio.core.items import Item
from evalstudio.core.results import counted
from evalstudio.tasks.aligning.alignment import Alignment, align_items, at_places
from evalstudio.tasks.aligning.offset_mapping import letters

_FAILED = Answer(trees=(NO_PARSE,))


def align_trees(items: Sequence[Item], incoming: Corpus) -> Alignment:
    """In order, or else a line to a sentence, if the words bear that out. Otherwise by id and text."""
    size, lines = len(incoming.items), incoming.lines
    if not incoming.with_role(Role.GOLD):
        if size == len(items) and _fits(items, incoming.items, range(size)):
            return at_places(incoming, dict(enumerate(range(size))), size, "position")
        # Only a file of one-line trees and blank lines says where it ends. Its blank lines may be failures.
        places = [line - 1 for line in lines[:size]]
        if len(lines) > size and places[-1] < len(items) and _fits(items, incoming.items, places):
            alignment = at_places(incoming, dict(enumerate(places)), len(items), "position")
            [layer], length = alignment.layers, lines[-1] - 1
            if length >= len(items) or places != list(range(size)):
                answers = [
                    answer if answer.trees or place >= length else _FAILED
                    for place, answer in enumerate(layer.answers)
                ]
                return replace(alignment, layers=[replace(layer, answers=answers)])
    return _by_text(items, incoming)


def _fits(items: Sequence[Item], sources: Sequence[Item], places: Sequence[int]) -> bool:
    """Whether most sentences resemble those at their places, and none is plainly another's."""
    pairs = [(source, items[place]) for source, place in zip(sources, places, strict=True)]
    if any(source.key not in ("", item.key) for source, item in pairs):
        return False
    parsed = [
        (letters(source.text), place) for source, place in zip(sources, places, strict=True) if source.text
    ]
    same = {place for text, place in parsed if text == letters(items[place].text)}
    free = {letters(item.text) for place, item in enumerate(items) if place not in same}
    if any(text in free for text, place in parsed if place not in same):
        return False
    return 2 * sum(_share_most_words(source, item) for source, item in pairs if source.text) >= len(parsed)


def _share_most_words(source: Item, item: Item) -> bool:
    one, other = (Counter(sentence.text.casefold().split()) for sentence in (source, item))
    return 4 * (one & other).total() > one.total() + other.total()


def _by_text(items: Sequence[Item], incoming: Corpus) -> Alignment:
    size = len(incoming.items)
    kept = [index for index, item in enumerate(incoming.items) if item.text or item.key] or range(size)
    alignment = align_items(items, incoming.subset(kept), lambda answer, source, target: answer)
    if len(alignment.unmatched) == len(kept):
        return replace(alignment, unmatched=range(size))
    notes = list(alignment.notes)
    if len(kept) < size:
        notes.append(
            f"Its sentences are not the dataset's in order, so {counted(size - len(kept), 'failed parse')} "
            "could not be placed. A sentence without a tree counts as unanswered."
        )
    return replace(alignment, unmatched=[kept[index] for index in alignment.unmatched], notes=notes)
