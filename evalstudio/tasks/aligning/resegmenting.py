"""Moving a parser's words to a dataset's sentences, where the two split the same text differently."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.words import Word
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.core.sequences import shared_length
from evalstudio.metrics.dependencies import (
    CONTINUES,
    FUNCTION_RELATIONS,
    FUNCTION_WORDS_ELSEWHERE,
    relation_of,
)

_QUOTED = 20


def unspaced(text: str) -> str:
    return "".join(text.split())


class CharacterStream:
    """The characters of some items, one after another and without spaces."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.items = items
        self.texts = [unspaced(item.text) for item in items]
        self.text = "".join(self.texts)
        self.starts = list(accumulate(map(len, self.texts), initial=0))

    def item_at(self, position: int) -> int:
        return min(bisect_right(self.starts, position), len(self.items)) - 1

    def find(self, other: "CharacterStream") -> int | None:
        """Where another stream lies in this one, if it is a run of whole items and lies nowhere else."""
        start = self.text.find(other.text)
        whole = {start, start + len(other.text)}.issubset(self.starts)
        return start if whole and self.text.find(other.text, start + 1) < 0 else None


def resegment(
    answers: Sequence[Answer], source: CharacterStream, target: CharacterStream, shift: int
) -> list[Answer]:
    """One answer for each of the target's items. A token goes to the item in which it starts."""
    rows: defaultdict[int, list[Word]] = defaultdict(list)
    metas: defaultdict[int, dict[str, str]] = defaultdict(dict)
    offsets: dict[int, list[int]] = {}
    for answer, item, begin in zip(answers, source.items, source.starts, strict=False):
        before = list(accumulate((not letter.isspace() for letter in item.text), initial=begin + shift))
        positions: dict[str, tuple[int, int]] = {}
        numbers: dict[int, int] = {}
        place, token_end = target.item_at(before[0]), 0
        for word in answer.words:
            first, last = before[word.start], before[word.end]
            if word.end > token_end and not word.is_empty:
                place, token_end = target.item_at(first), word.end
            text, origin = target.items[place].text, target.starts[place]
            if place not in offsets:
                offsets[place] = [offset for offset, letter in enumerate(text) if not letter.isspace()]
            start = _offset(offsets[place], first - origin, len(text))
            end = _offset(offsets[place], last - origin - 1, len(text)) + 1 if last > first else start
            sentence = numbers.setdefault(place, rows[place][-1].sentence + 1 if rows[place] else 0)
            positions[word.number] = (place, len(rows[place]))
            moved = (sentence, start, end) != (word.sentence, word.start, word.end)
            rows[place].append(replace(word, sentence=sentence, start=start, end=end) if moved else word)
        for earlier in list(numbers)[:-1]:
            metas[earlier][CONTINUES] = "yes"
        for word in answer.words if len(numbers) > 1 else ():
            if relation_of(word) in FUNCTION_RELATIONS and word.head in positions:
                home, index = positions[word.head]
                if home != positions[word.number][0]:
                    known = metas[home].get(FUNCTION_WORDS_ELSEWHERE, "")
                    metas[home][FUNCTION_WORDS_ELSEWHERE] = f"{known} {index}".strip()
    covered = range(target.item_at(shift), target.item_at(shift + len(source.text) - 1) + 1)
    return [
        Answer(words=tuple(rows[place]), meta=metas[place]) if place in covered else NO_ANSWER
        for place in range(len(target.items))
    ]


def _offset(letters: Sequence[int], index: int, length: int) -> int:
    """A token that runs on into the next item ends beyond this one's text, so it matches no gold token."""
    return letters[index] if index < len(letters) else length + index - len(letters)


def first_difference(incoming: Corpus, source: CharacterStream, target: CharacterStream) -> InputError:
    position = shared_length([source.text, target.text])
    index = source.item_at(position)
    item, line = source.items[index], incoming.line(index)
    if line:
        within = position - source.starts[index]
        words = incoming.layers[0].answers[index].words
        line += next((n for n, word in enumerate(words) if len(unspaced(item.text[: word.end])) > within), 0)
    ours, theirs = (stream.text[position : position + _QUOTED] for stream in (source, target))
    return InputError(
        f"Spaces apart, the file's text goes on with {ours or 'nothing'!r} where the dataset's sentence "
        f"{target.items[target.item_at(position)].key} has {theirs or 'nothing'!r}",
        incoming.file,
        line,
        "A parser may cut tokens and sentences as it likes, but must keep the characters.",
    )
