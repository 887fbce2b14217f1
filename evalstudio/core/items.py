"""Items: the inputs that layers answer. Every offset counts code points, and ends are exclusive."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise, repeat
from operator import add

from evalstudio.core.bulk import quick_to_make

Extent = tuple[int, int]


@quick_to_make
@dataclass(frozen=True, slots=True)
class Part:
    """An input beside the item's text, such as a foil or a test. The task says which kinds it has."""

    kind: str
    text: str
    name: str = ""
    start: int | None = None
    end: int | None = None


@quick_to_make
@dataclass(frozen=True, slots=True)
class Item:
    """A document, sentence, segment, question or problem."""

    text: str
    key: str = ""
    """The user's name for the item, unique in its dataset. Empty when its file gave none."""
    meta: Mapping[str, str] = field(default_factory=dict)
    tokens: Sequence[Extent] = ()
    """The tokens that the item's file gave, if any."""
    sentences: tuple[int, ...] = ()
    """For each sentence that the item's file gave, the index of its first token."""
    parts: tuple[Part, ...] = ()
    id: int = field(default=0, compare=False)
    """Unique across machines; 0 until the item is stored."""

    def parts_of(self, kind: str) -> tuple[Part, ...]:
        return tuple(part for part in self.parts if part.kind == kind)


def item_of_words(
    words: Sequence[str], key: str, meta: Mapping[str, str], firsts: Sequence[int] = (0,), gap: str = " "
) -> Item:
    """Words as a text, with a space between them. Sentences start at `firsts`, after the character `gap`."""
    if gap == " ":
        text = " ".join(words)
    else:
        text = gap.join(" ".join(words[first:end]) for first, end in pairwise([*firsts, len(words)]))
    lengths = list(map(len, words))
    starts = list(accumulate(map(add, lengths, repeat(1)), initial=0))
    return Item(text, key, meta, tuple(zip(starts, map(add, starts, lengths), strict=False)), tuple(firsts))


def item_name(item: Item, index: int) -> str:
    """The user's name for an item, or else its number."""
    return item.key or str(index + 1)


def with_keys(items: Iterable[Item], taken: Collection[str] = ()) -> list[Item]:
    """Make keys unique: an item with none gets its number, and a repeated key gets `~2`, `~3`."""
    items = list(items)
    used = set(taken)
    reserved = used | {item.key for item in items}
    repeats: dict[str, int] = {}
    for index, item in enumerate(items):
        key = item.key
        if key and key not in used:
            used.add(key)
            continue
        key = stem = key or str(len(taken) + index + 1)
        while key in reserved:
            repeats[stem] = repeats.get(stem, 1) + 1
            key = f"{stem}~{repeats[stem]}"
        reserved.add(key)
        items[index] = Item(item.text, key, item.meta, item.tokens, item.sentences, item.parts, item.id)
    return items
