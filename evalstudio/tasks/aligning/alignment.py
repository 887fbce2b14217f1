"""Lining up a file's answers with the items that a dataset already has.

Texts are the best evidence, then ids, then positions. Every match that rests on less than an identical
text gets a note.
"""

import unicodedata
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse, pairwise

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item, item_name
from evalstudio.core.results import counted
from evalstudio.tasks.aligning.offset_mapping import AlignmentError, is_placeholder, letters, token_texts

_ENOUGH_LENGTHS = 5
"""Sentences of so many different lengths do not all agree in length by chance."""


@dataclass(frozen=True, slots=True)
class Alignment:
    layers: Sequence[LayerAnswers]
    """The file's layers, with one answer for each of the dataset's items."""
    unmatched: Sequence[int] = ()
    """The indices of the file's items that the dataset lacks. The importer adds or reports them."""
    method: str = ""
    """`id`, `text` or `position`."""
    notes: Sequence[str] = ()
    items: Sequence[Item] = ()
    """If not empty, the dataset's items with what the file adds to them, such as metadata.
    The importer replaces those that differ."""

    @property
    def answered(self) -> set[int]:
        """The indices of the dataset's items that the file answers."""
        return {
            n for layer in self.layers for n, answer in enumerate(layer.answers) if answer is not NO_ANSWER
        }


def at_places(incoming: Corpus, places: Mapping[int, int], size: int, method: str) -> Alignment:
    """The file's answers as they stand. `places` maps its items to those of a dataset of `size` items."""
    layers = [LayerAnswers(layer.layer, _placed(layer.answers, places, size)) for layer in incoming.layers]
    return Alignment(layers, list(filterfalse(places.__contains__, range(len(incoming.items)))), method)


def _placed(answers: Sequence[Answer], places: Mapping[int, int], size: int) -> list[Answer]:
    placed = [NO_ANSWER] * size
    for index, place in places.items():
        placed[place] = answers[index]
    return placed


def match_items(items: Sequence[Item], incoming: Corpus) -> dict[int, int]:
    """For each of the file's items that the dataset has, its index there."""
    return _Matching(items, incoming).places


def align_items(
    items: Sequence[Item], incoming: Corpus, carry: Callable[[Answer, Item, Item], Answer]
) -> Alignment:
    """Match the file's items with the dataset's, and `carry` the answers of those spelt differently.

    A file of inputs, or of gold, may bring new items, so its differing texts never match by position.
    """
    matching, sources = _Matching(items, incoming), incoming.items
    respelt = {i: place for i, place in matching.places.items() if sources[i].text != items[place].text}
    layers = []
    for layer in incoming.layers:
        answers = _placed(layer.answers, matching.places, len(items))
        for index, place in respelt.items():
            try:
                if answers[place] is not NO_ANSWER:
                    answers[place] = carry(answers[place], sources[index], items[place])
            except AlignmentError as error:
                name = item_name(items[place], place)
                cause = f"This does not line up with item {name} of the dataset: {error}"
                remedy = "Make the file's text the same as the dataset's."
                raise InputError(cause, incoming.file, incoming.line(index), remedy) from None
        layers.append(LayerAnswers(layer.layer, answers))
    return Alignment(
        layers, matching.unmatched(), matching.method, matching.notes + _differences(matching, respelt)
    )


class _Matching:
    def __init__(self, items: Sequence[Item], incoming: Corpus) -> None:
        self.items, self.incoming = items, incoming
        self.places: dict[int, int] = {}
        """For each of the file's items that has one, its index in the dataset."""
        self.notes: list[str] = []
        self._left: Sequence[int] = range(len(incoming.items))
        self._named = [index for index, item in enumerate(incoming.items) if item.key]
        self._taken: set[int] = set()
        self._methods: Counter[str] = Counter()
        self._ids_agree = True
        self._may_add = all(layer.layer.role is Role.GOLD for layer in incoming.layers)
        self._run()

    @cached_property
    def _keys(self) -> dict[str, int]:
        return {_composed(item.key): place for place, item in enumerate(self.items) if item.key}

    @property
    def method(self) -> str:
        if self._methods["position"]:
            return "position"
        return self._methods.most_common(1)[0][0] if self.places else ""

    def _run(self) -> None:
        sources = self.incoming.items
        if sources and all(map(is_placeholder, sources)):
            self._without_texts()
            return
        if sources == self.items and len(self._keys) == len(sources):
            # The dataset's own items, each with an id of its own.
            self.places, self._methods["id"] = dict(enumerate(self._left)), len(sources)
            return
        self._by_id(lambda ours, its: ours.text in ("", its.text) or letters(ours.text) == letters(its.text))
        self._by_same_place()
        self._by_text(str)
        self._by_text(letters)
        self._note_other_ids()
        if self.incoming.layers:
            self._by_id(self._id_decides)
        predicted = any(layer.layer.role is Role.SYSTEM for layer in self.incoming.layers)
        may_pair = predicted or (not self._may_add and (self.places or self._same_lengths()))
        if may_pair and len(self.places) < len(sources):
            self._by_position()

    def _pair(self, index: int, place: int, method: str) -> None:
        self.places[index] = place
        self._taken.add(place)
        self._methods[method] += 1

    def unmatched(self) -> list[int]:
        self._left = list(filterfalse(self.places.__contains__, self._left))
        return self._left

    def _by_id(self, accept: Callable[[Item, Item], bool]) -> None:
        for index in filterfalse(self.places.__contains__, self._named):
            source = self.incoming.items[index]
            place = self._keys.get(_composed(source.key))
            if place is not None and place not in self._taken and accept(source, self.items[place]):
                self._pair(index, place, "id")

    def _id_decides(self, source: Item, target: Item) -> bool:
        # Numbers are often just a count of rows, and each file counts its own.
        if self._may_add:
            return not source.key.isdigit() and _resemble(source, target)
        return not source.key.isdigit() or (self._ids_agree and _resemble(source, target))

    def _note_other_ids(self) -> None:
        sources = self.incoming.items
        matched = ((index, self.places[index]) for index in self._named if index in self.places)
        other = [i for i, place in matched if self._keys.get(_composed(sources[i].key), place) != place]
        if other:
            self._ids_agree = False
            self.notes.append(
                f"In {counted(len(other), 'item')} the id belongs to another text of the dataset"
                f"{self.first_line(other)}. They were matched by their texts."
            )

    def _by_same_place(self) -> None:
        """In a file that keeps the dataset's order, an altered text must not shift its duplicates."""
        sources = self.incoming.items
        if len(sources) != len(self.items) or any(index != place for index, place in self.places.items()):
            return
        left = self.unmatched()
        differing = {index for index in left if sources[index].text != self.items[index].text}
        ours = {index: letters(self.items[index].text) for index in differing}
        theirs = {index: letters(sources[index].text) for index in differing}
        differing = {index for index in differing if ours[index] != theirs[index]}
        if {ours[index] for index in differing}.isdisjoint(theirs[index] for index in differing):
            same = list(filterfalse(differing.__contains__, left))
            self.places.update(zip(same, same, strict=True))
            self._taken.update(same)
            self._methods += Counter(text=len(same))

    def _by_text(self, spelling: Callable[[str], str]) -> None:
        left = {index: spelling(self.incoming.items[index].text) for index in self.unmatched()}
        if not left:
            return
        free: defaultdict[str, list[int]] = defaultdict(list)
        for place, item in enumerate(self.items):
            if place not in self._taken:
                free[spelling(item.text)].append(place)
        wanted = Counter(left.values())
        doubtful = []
        for index, text in left.items():
            if text and (places := free.get(text)):
                choice = 0
                if len(places) > wanted[text]:
                    # The file has only some of the copies: take the one that follows its neighbour.
                    following = bisect_right(places, self.places.get(index - 1, -1))
                    choice = min(following, len(places) - wanted[text])
                    doubtful.append(index)
                wanted[text] -= 1
                self._pair(index, places.pop(choice), "text")
        if doubtful:
            self.notes.append(
                f"The dataset has more copies of a text than the file has{self.first_line(doubtful)}, "
                f"so {counted(len(doubtful), 'item')} went by order. Ids would settle it."
            )

    def _by_position(self) -> None:
        """Pair what is left in the gaps between matched items."""
        sources = self.incoming.items
        anchors = [(-1, -1), *sorted(self.places.items()), (len(sources), len(self.items))]
        for (index, place), (next_index, next_place) in pairwise(anchors):
            gap = range(1, next_index - index)
            if next_index - index == next_place - place:
                for step in gap:
                    self._pair_if(index + step, place + step, _resemble)
                continue
            # Something is missing in this gap, so go in from each end only as far as the tokens agree.
            for start, start_place, way in ((index, place, 1), (next_index, next_place, -1)):
                for step in gap:
                    if not self._pair_if(start + way * step, start_place + way * step, _mostly_same_tokens):
                        break
        in_step = len(sources) == len(self.items) and all(a == b for a, b in self.places.items())
        if in_step and (2 * len(self.places) > len(sources) or self._same_lengths()):
            # The file is surely for this dataset, so a sentence that looks different was only altered more.
            for index in self.unmatched():
                self._pair_if(index, index, lambda source, target: bool(source.tokens and target.tokens))

    def _pair_if(self, index: int, place: int, accept: Callable[[Item, Item], bool]) -> bool:
        if index in self.places or place in self._taken or not 0 <= place < len(self.items):
            return False
        source, target = self.incoming.items[index], self.items[place]
        if self._ids_differ(source, target) or not accept(source, target):
            return False
        self._pair(index, place, "position")
        return True

    def _ids_differ(self, source: Item, target: Item) -> bool:
        """Whether other items of this file matched by id, and the ids of these two differ."""
        return self._methods["id"] > 0 and bool(source.key) and source.key != target.key

    def _same_lengths(self) -> bool:
        lengths = [len(item.tokens) for item in self.incoming.items]
        return len(set(lengths)) >= _ENOUGH_LENGTHS and lengths == [len(item.tokens) for item in self.items]

    def _without_texts(self) -> None:
        sources, file = self.incoming.items, self.incoming.file
        keys = [_composed(item.key) for item in sources]
        counts_from_zero = "0" in keys and "0" not in self._keys and all(map(str.isdigit, keys))
        if not counts_from_zero and any(key in self._keys for key in keys):
            self._by_id(lambda source, target: True)
            return
        if any(keys) and keys != [str(index) for index in range(len(keys))]:
            cause = (
                f"The file has no texts, and its ids ({keys[0]!r}, ...) are not "
                f"the dataset's ({self.items[0].key!r}, ...)"
            )
            raise InputError(cause, file, self.incoming.line(0), "Give it the dataset's ids or its texts.")
        if len(sources) != len(self.items):
            cause = f"The file has {counted(len(sources), 'item')}, but the dataset has {len(self.items):,}"
            remedy = "Give one answer for each item, in the same order, or add ids."
            raise InputError(cause, file, remedy=remedy)
        if any(keys):
            self.notes.append("The file's ids count from 0, unlike the dataset's, so it went by position.")
        for index in range(len(sources)):
            self._pair(index, index, "position")

    def first_line(self, indices: Sequence[int]) -> str:
        line = self.incoming.line(min(indices))
        return f" (first on line {line})" if line else ""


def _differences(matching: _Matching, respelt: Mapping[int, int]) -> list[str]:
    normal, spaced, altered, tokens = [], [], [], 0
    for index, place in respelt.items():
        source, target = matching.incoming.items[index], matching.items[place]
        if is_placeholder(source):
            continue
        if letters(source.text) != letters(target.text):
            altered.append(index)
            if source.tokens and len(source.tokens) == len(target.tokens):
                tokens += sum(a != b for a, b in zip(token_texts(source), token_texts(target), strict=True))
        elif "".join(source.text.split()) != "".join(target.text.split()):
            normal.append(index)
        else:
            spaced.append(index)
    notes = []
    if normal:
        notes.append(
            f"In {counted(len(normal), 'item')} the text differs from the dataset's only in Unicode "
            f"normal form or invisible marks{matching.first_line(normal)}, and was lined up letter by letter."
        )
    if spaced:
        notes.append(
            f"In {counted(len(spaced), 'item')} the text is spaced or tokenised differently from the "
            f"dataset's{matching.first_line(spaced)}, and was lined up letter by letter."
        )
    if altered:
        what = (
            f"{tokens:,} tokens differ" if tokens > 1 else "a token differs" if tokens else "the text differs"
        )
        notes.append(
            f"In {counted(len(altered), 'item')}, {what} from the dataset's{matching.first_line(altered)}. "
            f"They were lined up by {'position' if matching.method == 'position' else 'id and position'}: "
            "check that the file is for this dataset."
        )
    return notes


def _resemble(source: Item, target: Item) -> bool:
    """Whether most tokens, or most pairs of neighbouring letters, are shared."""
    if _mostly_same_tokens(source, target):
        return True
    ours, theirs = (Counter(pairwise(letters(item.text).casefold())) for item in (source, target))
    return 4 * (ours & theirs).total() > ours.total() + theirs.total()


def _mostly_same_tokens(source: Item, target: Item) -> bool:
    if not source.tokens or len(source.tokens) != len(target.tokens):
        return False
    pairs = zip(token_texts(source), token_texts(target), strict=True)
    return 2 * sum(ours.casefold() == theirs.casefold() for ours, theirs in pairs) > len(source.tokens)


def _composed(key: str) -> str:
    return unicodedata.normalize("NFC", key)
