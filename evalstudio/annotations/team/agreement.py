"""How far people agree, and the items on which they agree least."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evalstudio.core.items import Item
from evalstudio.core.results import Results

_PREVIEW = 160


@dataclass(frozen=True, slots=True)
class DisputedItem:
    """An item on which people differ."""

    item_id: int
    key: str
    preview: str
    gaps: Mapping[str, float]
    """By the name of each pair that finished it: how many annotations and links they differ in, or how
    far apart their ratings are."""
    verdicts: Sequence[str] = ()
    """For judges, what each said wherever they differ."""

    @property
    def gap(self) -> float:
        return sum(self.gaps.values()) / len(self.gaps)


@dataclass(frozen=True, slots=True)
class Agreement:
    results: Results
    annotators: Sequence[str]
    disputed: Sequence[DisputedItem]
    """The items with most disagreement first."""
    headline: str
    """The metric that says most, among those given for each pair."""


def most_disputed(
    items: Sequence[Item], gaps: Sequence[Mapping[str, float]], verdicts: Mapping[int, list[str]]
) -> list[DisputedItem]:
    disputed = [
        DisputedItem(item.id, item.key, item.text[:_PREVIEW], dict(by_pair), verdicts.get(index, ()))
        for index, (item, by_pair) in enumerate(zip(items, gaps, strict=True))
        if any(by_pair.values())
    ]
    return sorted(disputed, key=lambda item: -item.gap)
