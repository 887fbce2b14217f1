"""The conditions of an item that a language model reads, and what is predicted of them.

An answer has a reading for each condition, in the same order. Only this module knows what the order means,
and how conditions are stored. Every item is a minimal pair: its text is the grammatical sentence, which is
predicted to be the least surprising, and each foil is a part that holds a whole sentence. Where the pair
names its targets, a `target` part gives the grammatical one and each foil's offsets give its own.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from evalstudio.core.items import Extent, Item, Part
from evalstudio.core.sequences import shared_length
from evalstudio.core.text.tokens import tokenize

T = TypeVar("T")

PHENOMENON = "phenomenon"
_FOIL = "foil"
_TARGET = "target"


@dataclass(frozen=True, slots=True)
class Condition:
    """One version of an item's sentence."""

    text: str
    target: Extent | None = None
    """The region in which it differs from the other conditions."""
    name: str = ""
    """What sets it apart, such as `dat` for a dative."""

    @classmethod
    def around(cls, before: str, form: str, after: str = "", name: str = "") -> "Condition":
        return cls(before + form + after, (len(before), len(before) + len(form)), name)

    @property
    def form(self) -> str:
        return self.text[slice(*self.target)] if self.target else self.text


class Prediction(NamedTuple):
    """That one condition is less surprising than each of its rivals. Conditions go by their indices."""

    favoured: int
    rivals: Sequence[int]

    @property
    def chance(self) -> float:
        return 1 / (1 + len(self.rivals))


def join_pair(grammatical: T, foils: Iterable[T]) -> list[T]:
    """A pair's conditions, or a value for each of them, in the order that items and answers keep."""
    return [grammatical, *foils]


def split_pair(values: Sequence[T]) -> tuple[T, Sequence[T]]:
    """The reverse of `join_pair`: the grammatical sentence's value, and those of the foils."""
    return values[0], values[1:]


def make_pair(conditions: Sequence[Condition], key: str = "", meta: Mapping[str, str] | None = None) -> Item:
    """An item from conditions in the order of `join_pair`. Targets are kept if every condition has one."""
    good, foils = split_pair(conditions)
    if good.target and all(foil.target for foil in foils):
        parts = [Part(_TARGET, good.form, good.name, *good.target)]
        parts += [Part(_FOIL, foil.text, foil.name, *(foil.target or ())) for foil in foils]
    else:
        parts = [Part(_FOIL, foil.text, foil.name) for foil in foils]
    return Item(good.text, key, meta or {}, parts=tuple(parts))


def condition_texts(item: Item) -> tuple[str, ...]:
    return (item.text, *(part.text for part in item.parts if part.kind == _FOIL))


def conditions_of(item: Item) -> list[Condition]:
    """The conditions with their targets: those that the item names, or else the words that differ."""
    foils = item.parts_of(_FOIL)
    named = item.parts_of(_TARGET)[:1] + foils
    extents = [(part.start, part.end) for part in named if part.start is not None and part.end is not None]
    texts = condition_texts(item)
    # An edit of the text alone leaves the target's offsets pointing at something else.
    if len(extents) == len(texts) and item.text[slice(*extents[0])] == named[0].text:
        return list(map(Condition, texts, extents, (part.name for part in named)))
    return list(map(Condition, texts, differing_words(texts), join_pair("", (foil.name for foil in foils))))


def prediction_of(item: Item) -> Prediction:
    return Prediction(*split_pair(range(len(condition_texts(item)))))


def names_targets(item: Item) -> bool:
    return bool(item.parts_of(_TARGET))


def is_identical(item: Item) -> bool:
    """Whether a rival is the favoured condition over again, so that no model can prefer either."""
    good, foils = split_pair(condition_texts(item))
    return good in foils


def shuffled(item: Item, rank: Callable[[str], bytes], key: str) -> Item:
    """The item with its texts sorted by `rank`, and no targets or names to give its prediction away."""
    texts = sorted(condition_texts(item), key=rank)
    return replace(make_pair([Condition(text) for text in texts], key, item.meta), id=item.id)


def differing_words(texts: Sequence[str]) -> list[Extent | None]:
    """In each text, the stretch from the first word that is not shared to the last."""
    extents = [tokenize(text) for text in texts]
    words = [[text[start:end] for start, end in spans] for text, spans in zip(texts, extents, strict=True)]
    if not all(words) or words.count(words[0]) == len(words):
        return [None] * len(texts)
    before = shared_length(words)
    after = shared_length([split[before:][::-1] for split in words])
    # Where one text merely lacks words, a neighbour joins in, so that each has something to score.
    if before + after == min(map(len, words)):
        before, after = (before, after - 1) if after else (before - 1, after)
    return [(spans[before][0], spans[len(spans) - after - 1][1]) for spans in extents]
