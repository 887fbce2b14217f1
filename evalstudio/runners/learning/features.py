"""A text as short sequences of tokens, and what a model sees of them. Nothing here knows a language."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from math import sqrt

import regex

from evalstudio.core.items import Extent, Item
from evalstudio.core.text.tokens import tokenize

LONGEST_SEQUENCE = 200
"""In tokens. A longer line is cut after a full stop, or else anywhere."""

_FULL_STOP = regex.compile(r"\p{Sentence_Terminal}")
_GRAPHEME = regex.compile(r"\X")
_SCRIPTS = {"CJK": "H", "HIRAGANA": "h", "KATAKANA": "k", "KATAKANA-HIRAGANA": "k"}


def tokens_of(item: Item) -> list[Extent]:
    return [token for token in item.tokens if token[0] < token[1]] or tokenize(item.text)


def sequences_of(item: Item, graphemes: bool = False) -> Iterator[list[Extent]]:
    """The tokens of each sentence that the item's file gave, or else of each line."""
    text, tokens = item.text, tokens_of(item)
    firsts = {item.tokens[first][0] for first in item.sentences if first < len(item.tokens)}
    if graphemes:
        tokens = [match.span() for token in tokens for match in _GRAPHEME.finditer(text, *token)]
    sequence: list[Extent] = []
    for token in tokens:
        if sequence and (token[0] in firsts or "\n" in text[sequence[-1][1] : token[0]]):
            yield sequence
            sequence = []
        elif len(sequence) == LONGEST_SEQUENCE:
            stops = (n for n in range(len(sequence), 20, -1) if _FULL_STOP.match(text, sequence[n - 1][0]))
            cut = next(stops, len(sequence))
            yield sequence[:cut]
            sequence = sequence[cut:]
        sequence.append(token)
    if sequence:
        yield sequence


@lru_cache(maxsize=10_000)
def _character_class(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Lo":
        return _SCRIPTS.get(unicodedata.name(character, "").partition(" ")[0], "o")
    return {"Lu": "X", "Lt": "X", "Ll": "x"}.get(category) or {"N": "d", "M": ""}.get(category[0], character)


@lru_cache(maxsize=50_000)
def _spelling(word: str) -> tuple[str, str, tuple[str, ...]]:
    """A word in lower case, its shape (`Xx` for `Paris`), and the features that need no context."""
    word = unicodedata.normalize("NFC", word)
    lower, classes = word.casefold(), "".join(map(_character_class, word))
    shape = "".join(kind for kind, _ in groupby(classes))[:8]
    own = ["bias", f"w={lower}", f"s={shape}", f"S={classes[:5]}", f"c={classes[:1]}"]
    own += [f"p={lower[:size]}" for size in (1, 2, 3, 4) if size < len(lower)]
    own += [f"e={lower[-size:]}" for size in (1, 2, 3, 4) if size < len(lower)]
    return lower, shape, tuple(own)


def words_of(text: str, tokens: Sequence[Extent]) -> list[str]:
    """In lower case."""
    return [_spelling(text[start:end])[0] for start, end in tokens]


def _words_and_shapes(spellings: Sequence[tuple[str, str, object]]) -> tuple[list[str], list[str]]:
    """Each ends with a bar, which stands after the last token and, at index -1, before the first."""
    return [*(word for word, _, _ in spellings), "|"], [*(shape for _, shape, _ in spellings), "|"]


def _capitalised(text: str, tokens: Sequence[Extent]) -> Iterator[tuple[int, str, list[str]]]:
    """Each capitalised word's position, its lower case, and the context of its run of such words."""
    words, shapes = _words_and_shapes([_spelling(text[start:end]) for start, end in tokens])
    for capital, run in groupby(range(len(tokens)), key=lambda index: shapes[index][:1] == "X"):
        if capital:
            first, *_ = indices = list(run)
            end = indices[-1] + 1
            around = [f"before={words[first - 1]}", f"after={words[end]}"]
            around += [f"between={shapes[first - 1]} {shapes[end]}"]
            for index in indices:
                others = (f"with={words[other]}" for other in indices[:4] if other != index)
                yield index, words[index], [*around, f"place={min(end - first, 3)} {index == first}", *others]


class WordUsage:
    """How words are used throughout some texts, which need not be annotated.

    A name that follows "in" elsewhere is likely a place here too, and a capitalised word that is written in
    lower case elsewhere is likely no name. Scripts without capitals do without it.
    """

    def __init__(self, items: Iterable[Item]) -> None:
        self._lower: set[str] = set()
        contexts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for item in items:
            for tokens in sequences_of(item):
                spellings = (_spelling(item.text[start:end]) for start, end in tokens)
                self._lower.update(word for word, shape, _ in spellings if shape[:1] == "x")
                for _, word, context in _capitalised(item.text, tokens):
                    contexts[word].update(context)
        self._contexts = {word: _usual(counts) for word, counts in contexts.items()}

    def features(self, word: str, context: Iterable[str]) -> dict[str, float]:
        """For a capitalised word. If the texts lack it, its present context stands for its usual ones."""
        usual = self._contexts.get(word) or _usual(Counter(context))
        return {f"lower={word in self._lower}": 2.0, **usual}


def _usual(contexts: Counter[str]) -> dict[str, float]:
    uses = sum(count for name, count in contexts.items() if name.startswith("place="))
    return {f"usually {name}": 2 * sqrt(count / uses) for name, count in contexts.most_common(20)}


def token_features(
    text: str, tokens: Sequence[Extent], usage: WordUsage, is_ordinary: Callable[[str], bool]
) -> list[dict[str, float]]:
    """Each token's spelling and neighbours. `is_ordinary` tells the words known to occur outside spans."""
    spellings = [_spelling(text[start:end]) for start, end in tokens]
    words, shapes = _words_and_shapes(spellings)
    joined = [False, *(first[1] == second[0] for first, second in pairwise(tokens)), False]
    features = []
    for index, (word, shape, own) in enumerate(spellings):
        before, after = words[index - 1], words[index + 1]
        names = [*own, f"-w={before}", f"+w={after}", f"+s={shapes[index + 1]}"]
        names += [f"-ws={before} {shape}", f"+ws={shape} {after}"]
        # Where characters are the tokens, it takes several to make a word.
        if joined[index]:
            names += ["-joined", f"-ww={before}{word}", f"--w={words[max(index - 2, -1)]}"]
        if joined[index + 1]:
            names += ["+joined", f"+ww={word}{after}", f"++w={words[index + 2]}"]
        features.append(dict.fromkeys(names, 1.0))
        features[-1][f"ordinary={is_ordinary(word)} {shape[:1] == 'X'}"] = 2.0
    for index, word, context in _capitalised(text, tokens):
        features[index] |= dict.fromkeys(context, 1.0) | usage.features(word, context)
    return features


def text_features(text: str) -> dict[str, float]:
    """The words of a text, their beginnings and their pairs, scaled so that its length does not matter."""
    words = words_of(text, tokenize(text))
    names = Counter(f"w={word}" for word in words)
    names.update(f"p={word[:5]}" for word in words)
    names.update(f"ww={first} {second}" for first, second in pairwise(words))
    return {"bias": 1.0, **dict.fromkeys(names, 1 / sqrt(len(names) or 1))}
