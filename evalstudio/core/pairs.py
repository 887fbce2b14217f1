"""Minimal pairs as items, and the conventions by which a model scores them.

An item's text is the grammatical sentence. Each foil is a part that holds a whole sentence. Where the
pair names its targets, a `target` part gives the grammatical one and each foil's offsets give its own.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

from evalstudio.core.datasets import Settings
from evalstudio.core.errors import InputError
from evalstudio.core.items import Extent, Item, Part
from evalstudio.core.sequences import shared_length
from evalstudio.core.text.tokens import tokenize

FOIL = "foil"
TARGET = "target"
PHENOMENON = "phenomenon"


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    target: Extent | None = None
    name: str = ""
    """What sets this form apart, such as `dat` for a dative."""

    @classmethod
    def around(cls, before: str, form: str, after: str = "", name: str = "") -> "Sentence":
        return cls(before + form + after, (len(before), len(before) + len(form)), name)

    @property
    def form(self) -> str:
        return self.text[slice(*self.target)] if self.target else self.text


def make_pair(sentences: Sequence[Sentence], key: str = "", meta: Mapping[str, str] | None = None) -> Item:
    """An item from the grammatical sentence and its foils. Targets are kept if every sentence has one."""
    good, *foils = sentences
    if good.target and all(foil.target for foil in foils):
        parts = [Part(TARGET, good.form, good.name, *good.target)]
        parts += [Part(FOIL, foil.text, foil.name, *(foil.target or ())) for foil in foils]
    else:
        parts = [Part(FOIL, foil.text, foil.name) for foil in foils]
    return Item(good.text, key, meta or {}, parts=tuple(parts))


def pair_texts(item: Item) -> tuple[str, ...]:
    """The grammatical sentence, then its foils."""
    return (item.text, *(part.text for part in item.parts if part.kind == FOIL))


def is_identical(item: Item) -> bool:
    """Whether a foil is the grammatical sentence over again, so that no model can prefer it."""
    return item.text in pair_texts(item)[1:]


def pair_sentences(item: Item) -> list[Sentence]:
    """The sentences with their targets: those that the item names, or else the words that differ."""
    foils = item.parts_of(FOIL)
    named = item.parts_of(TARGET)[:1] + foils
    extents = [(part.start, part.end) for part in named if part.start is not None and part.end is not None]
    texts = pair_texts(item)
    # An edit of the text alone leaves the target's offsets pointing at something else.
    if len(extents) == len(texts) and item.text[slice(*extents[0])] == named[0].text:
        return [Sentence(*given) for given in zip(texts, extents, (part.name for part in named), strict=True)]
    names = ["", *(foil.name for foil in foils)]
    return [Sentence(*found) for found in zip(texts, differing_words(texts), names, strict=True)]


def differing_words(texts: Sequence[str]) -> list[Extent | None]:
    """In each text, the stretch from the first word that is not shared to the last."""
    extents = [tokenize(text) for text in texts]
    words = [[text[start:end] for start, end in found] for text, found in zip(texts, extents, strict=True)]
    if not all(words) or words.count(words[0]) == len(words):
        return [None] * len(texts)
    before = shared_length(words)
    after = shared_length([found[before:][::-1] for found in words])
    # Where one text merely lacks words, a neighbour joins in, so that each has something to score.
    if before + after == min(map(len, words)):
        before, after = (before, after - 1) if after else (before - 1, after)
    return [(found[before][0], found[len(found) - after - 1][1]) for found in extents]


CHOICES = {
    "method": ("sentence", "target"),
    "start": ("yes", "no", "tokenizer", "bos"),
    "space": ("no", "yes"),
    "reduction": ("sum", "mean"),
    "masking": ("within-word", "original"),
    "ties": ("wrong", "correct"),
}
SETTINGS = (*CHOICES, "start_token", "top")

PRESETS: Mapping[str, Settings] = {
    "default": {},
    "minicons": {"start": "tokenizer", "reduction": "mean", "masking": "original"},
    "lm-eval": {"start": "bos", "space": "yes", "ties": "correct"},
}


@dataclass(frozen=True, slots=True)
class Convention:
    """The choices that turn a model's probabilities into a pair's scores. `CHOICES` lists their values."""

    method: str = "sentence"
    """Whether the whole sentence is scored, or the target in its context."""
    start: str = "yes"
    """Whether a causal model sees a start token. Without one, the first token has no score.
    `yes` is the token that began its texts in training; `bos` is the one that its tokenizer calls so."""
    start_token: str = ""
    """The start token by name, instead of the one that `start` would choose."""
    space: str = "no"
    """Whether a causal model sees a space before the sentence."""
    reduction: str = "sum"
    masking: str = "within-word"
    """Whether a masked model also has the later pieces of a word hidden."""
    ties: str = "wrong"
    top: int = 100
    """How many of the likeliest tokens entropy and certainty are taken over; 0 for all."""

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"{name} cannot be {value!r}", remedy=f"Choose from {', '.join(choices)}.")
        if self.start_token and self.start in ("no", "tokenizer"):
            remedy = "Set start to yes, or name no token."
            raise InputError(f"A start token is named, but start is {self.start!r}", remedy=remedy)
        if self.top < 0:
            raise InputError(f"top cannot be {self.top}", remedy="Give a number of tokens, or 0 for all.")

    @classmethod
    def of(cls, settings: Settings, preset: str = "default") -> "Convention":
        """A preset, overlaid by those of the settings that belong to a convention."""
        if preset not in PRESETS:
            raise InputError(f"There is no preset {preset!r}", remedy=f"Choose from {', '.join(PRESETS)}.")
        chosen = {**PRESETS[preset], **settings}
        top = chosen.get("top", "100")
        if not top.isdecimal():
            raise InputError(f"top cannot be {top!r}", remedy="Give a number of tokens, or 0 for all.")
        named = (*CHOICES, "start_token")
        return cls(top=int(top), **{name: chosen[name] for name in named if name in chosen})

    def settings(self, *, masked: bool) -> dict[str, str]:
        """The choices that matter to a causal or a masked model."""
        idle = ("start", "start_token", "space") if masked else ("masking",)
        values = {field.name: str(getattr(self, field.name)) for field in fields(self)}
        return {name: value for name, value in values.items() if value and name not in idle}
