"""Gathering a file's items and answers into a corpus, in whatever order the file gives them."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.corpus import AnswerColumn, Corpus, LayerAnswers
from evalstudio.core.datasets import Layer, Role, Settings
from evalstudio.core.items import Item

Author = tuple[str, Role | None]
"""A layer's name and role, as far as the file says."""
UNNAMED: Author = ("", None)


class CorpusCollector:
    """Items, their lines and each author's answers, by whatever key tells the file's items apart."""

    def __init__(self, authors: Iterable[Author] = ()) -> None:
        """The `authors` get the first layers, even if they answer nothing."""
        self.items: dict[Hashable, Item] = {}
        self.lines: dict[Hashable, int] = {}
        self.answers = defaultdict[Author, dict[Hashable, Answer]](dict, {author: {} for author in authors})

    def add(self, item: Item, line: int, key: Hashable = None) -> Hashable:
        """Add an item unless its key is known, and return the key. Without one, the item is always new."""
        key = len(self.items) if key is None else key
        if key not in self.items:
            self.items[key], self.lines[key] = item, line
        return key

    def corpus(self, settings: Settings | None = None, notes: Sequence[str] = ()) -> Corpus:
        layers, places = [], {key: place for place, key in enumerate(self.items)}
        for author, answers in self.answers.items():
            given = {places[key]: answer for key, answer in answers.items() if key in places}
            layers.append(LayerAnswers(Layer(*author), AnswerColumn(len(places), given)))
        items, lines = list(self.items.values()), list(self.lines.values())
        return Corpus(items, layers, settings=settings or {}, notes=notes, lines=lines)
