"""Cutting long names to fit, so that no two look alike."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from evalstudio.core.sequences import shared_length

_ELLIPSIS = "…"


def short_names(names: Iterable[str], room: float, measure: Callable[[str], float] = len) -> list[str]:
    """Each name on one line that `measure` finds no wider than `room`.

    A name loses its middle, unless that is what tells it from another: then it keeps the places where they
    differ. Where the room is too small even for that, names are numbered.
    """
    lines = [" ".join(name.split()) for name in names]
    distinct = list(dict.fromkeys(lines))
    short = {name: _shortened(name, distinct, room, measure) for name in distinct}
    uses = Counter(short.values())
    for number, name in enumerate(distinct, 1):
        if uses[short[name]] > 1 and short[name] != name:
            suffix = f" #{number}"
            short[name] = _shortened(name, (), room - measure(suffix), measure) + suffix
    return [short[name] for name in lines]


def _shortened(name: str, others: Sequence[str], room: float, measure: Callable[[str], float]) -> str:
    if measure(name) <= room:
        return name

    def cut(order: Sequence[int]) -> str:
        """With as many of the characters at these positions as fit."""
        count = bisect_right(range(1, len(name)), room, key=lambda n: measure(_keeping(name, order[:n])))
        return _keeping(name, order[:count])

    last = len(name) - 1
    text = cut(sorted(range(len(name)), key=lambda index: min(index, last - index)))
    start, end = text[: text.find(_ELLIPSIS)], text[text.rfind(_ELLIPSIS) + 1 :]
    alike = [other for other in others if other != name and other.startswith(start) and other.endswith(end)]
    if not alike:
        return text
    places = {min(last, shared_length([name, other])) for other in alike}
    words = [_word_at(name, place) for place in places]

    def remoteness(index: int) -> tuple[float, int]:
        """The differences come first, then the words that hold them, then the ends of the name."""
        distance = min(abs(index - place) for place in places)
        return 0 if any(index in word for word in words) else 1 + min(index, 2 * (last - index)), distance

    return cut(sorted(range(len(name)), key=remoteness))


def _word_at(name: str, place: int) -> range:
    start, end = place, place + 1
    while start > 0 and name[start - 1].isalnum():
        start -= 1
    while end < len(name) and name[end].isalnum():
        end += 1
    return range(start, end)


def _keeping(name: str, positions: Iterable[int]) -> str:
    """The name with an ellipsis for each run of characters at other positions."""
    kept = set(positions)
    return "".join(
        character if index in kept else _ELLIPSIS * (index == 0 or index - 1 in kept)
        for index, character in enumerate(name)
    )
