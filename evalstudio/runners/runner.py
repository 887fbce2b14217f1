"""The interface to a model. Its abilities may be log-probabilities, generation, tagging and encoding.

To add one, subclass `Runner` and the abilities that it has, and list it in `registry.py`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import ClassVar, TypeVar, cast

from evalstudio.annotations.answers import Answer, Status
from evalstudio.core.conventions import Convention
from evalstudio.core.errors import EvalStudioError, InputError
from evalstudio.core.items import Extent, Item
from evalstudio.core.progress import Progress, silent
from evalstudio.core.token_vectors import TokenVectors
from evalstudio.runners.prompts import Decoding, FilledPrompt
from evalstudio.runners.server import Server

PRECISIONS = ("float32", "bfloat16", "float16")


class ModelError(EvalStudioError):
    """A model cannot be loaded or run."""


class NotDownloaded(ModelError):
    """The name may be a model's, but that model is not on this machine."""


@dataclass(frozen=True, slots=True)
class Model:
    """Which model to run, and how. Making one loads nothing."""

    name: str
    """A folder, or `owner/name` on the Hugging Face Hub, with `@revision` if need be."""
    download: bool = False
    device: str = ""
    """Empty for the best that the machine has."""
    precision: str = "float32"
    label: str = field(default="", compare=False)
    """What to call its results; by default the last part of its name."""
    server: Server | None = None
    """The server that runs it, if any. `name` is then the server's name for it."""

    def __post_init__(self) -> None:
        if isinstance(self.server, str):
            object.__setattr__(self, "server", Server(self.server))
        if self.precision not in PRECISIONS:
            remedy = f"Choose from {', '.join(PRECISIONS)}."
            raise InputError(f"There is no precision {self.precision!r}", remedy=remedy)

    @property
    def short_name(self) -> str:
        return self.label or Path(self.name).name or "model"


def as_model(model: Model | str) -> Model:
    return Model(model) if isinstance(model, str) else model


@dataclass(frozen=True, slots=True)
class TokenizedText:
    """A text as the model sees it."""

    ids: tuple[int, ...]
    extents: Sequence[Extent]
    words: Sequence[int | None]
    """A number for each token. A masked token is hidden together with the later ones of its number."""
    in_text: Sequence[int]
    """The indices of the tokens that spell the text, as against special tokens put around it."""


@dataclass(frozen=True, slots=True)
class TokenDistribution:
    """How a model spreads its probability over the vocabulary at one position."""

    entropy: float
    certainty: float | None
    alternatives: tuple[tuple[int, float], ...]
    """The likeliest tokens, each with its log probability."""


class TokenClass(IntEnum):
    """What a token begins with."""

    SPACE = 0
    END = 1
    """The end of the text, or another special token."""
    BLANK = 2
    """A line break or a tab."""
    PUNCTUATION = 3
    OTHER = 4


@dataclass(slots=True)
class TokenQuery:
    """How likely `token` is, by the model's output at `position` of `ids`. The model fills in the rest."""

    ids: tuple[int, ...]
    position: int
    token: int
    wants_distribution: bool = False
    log_probability: float = math.nan
    distribution: TokenDistribution | None = None
    wants_classes: bool = False
    class_probabilities: Sequence[float] = ()
    """For each `TokenClass`, the sum of its tokens' probabilities."""
    wants_entropy: bool = False
    entropy: float | None = None
    """In nats, over the whole vocabulary."""
    failure: str = ""
    """Why a server did not answer it."""


class Ability:
    """A loaded model, as something that can do one thing."""

    purpose: ClassVar[str]
    provenance: Mapping[str, str]
    """What identifies the model. Under `model` is the name by which it can be run again."""


class TokenScorer(Ability, ABC):
    """The log-probabilities of given tokens and no more, which is the most that a server gives."""

    purpose = "score choices"
    context: int
    """The most tokens that it takes at once."""
    mask_token: int | None = None
    """None for a causal model."""

    @property
    def masked(self) -> bool:
        return self.mask_token is not None

    @abstractmethod
    def token_ids(self, texts: Sequence[str]) -> list[tuple[int, ...]]:
        """Each text's tokens, after whatever its tokenizer puts first, and with nothing after them."""

    @abstractmethod
    def log_probabilities(self, queries: Sequence[TokenQuery], top: int) -> None:
        """Fill in each query. A distribution is over the `top` likeliest tokens, or all if that is 0."""


class LanguageModel(TokenScorer, ABC):
    """Tokens and their whole distributions. `surprisal.py` and `perplexity.py` make scores of them."""

    purpose = "give log-probabilities"
    vocabulary_size: int
    unknown_token: int | None = None
    requires_start = False
    """Whether a causal model was never trained without its start token, so that every window needs it."""

    @property
    def token_classes(self) -> Sequence[TokenClass]:
        """Each token's class, if the model needs the word-boundary correction; else empty."""
        return ()

    @abstractmethod
    def tokenize(self, texts: Sequence[str], convention: Convention) -> list[TokenizedText]: ...

    def token_ids(self, texts: Sequence[str]) -> list[tuple[int, ...]]:
        tokenized = self.tokenize(texts, Convention(start="tokenizer"))
        return [text.ids[: max(text.in_text, default=-1) + 1] for text in tokenized]

    @abstractmethod
    def spell(self, token: int) -> str: ...

    def start_token(self, convention: Convention) -> str:
        """The name of what `tokenize` puts before a causal model's texts."""
        return convention.start_token


class TextGenerator(Ability, ABC):
    purpose = "generate text"

    @abstractmethod
    def generate(self, prompts: Sequence[FilledPrompt], decoding: Decoding) -> list[Answer]:
        """For each prompt, a text for each sample, as far as `decoding.until_stop` and not stripped.

        A note says if one was cut short. Without a reply, the answer is `failed` or `unanswerable`.
        """

    def sent(self, prompt: FilledPrompt) -> str:
        """Exactly what the model is given, for a preview."""
        return prompt.plain()

    def translation_prompt(self, language: str) -> str:
        """How the model expects to be asked for a translation into a language; empty if that is not known."""
        return ""


def failed(reason: str) -> Answer:
    """Stands for an answer that could not be had. It is not kept, so resuming the run asks again."""
    return Answer(Status.NOT_STARTED, note=reason)


def has_failed(answer: Answer) -> bool:
    return answer.status is Status.NOT_STARTED


class Tagger(Ability, ABC):
    purpose = "tag entities"
    labels: Collection[str]

    @abstractmethod
    def tag(self, items: Sequence[Item], *, by_word: bool) -> list[Answer]:
        """Each item's spans, with their probabilities and its words' if the model gives any.

        With `by_word`, all the tokens of a word get the tag of its first.
        """


class Encoder(Ability, ABC):
    purpose = "give a vector for each token"

    @abstractmethod
    def encode(self, texts: Sequence[str], layer: int, *, space: bool = True) -> list[TokenVectors]:
        """Each text's tokens as they leave that layer; 0 is the embeddings.

        With `space`, RoBERTa's kind of tokenizer spells the first word as it would any later one.
        """


A = TypeVar("A", bound=Ability)


@dataclass(frozen=True)
class Runner(ABC):
    """One way of running a model. Importing and making a runner must be quick: only `load` may be slow."""

    model: Model
    abilities: ClassVar[Collection[type[Ability]]]

    @classmethod
    @abstractmethod
    def accepts(cls, model: Model) -> bool: ...

    @classmethod
    def missing_software(cls) -> str:
        """What must be installed before it can run anything, and how; empty if nothing."""
        return ""

    @classmethod
    def available_models(cls, ability: type[Ability]) -> list[str]:
        """The names of models with this ability that are ready to run, to offer to the user."""
        return []

    def fetch(self, progress: Progress = silent) -> str:
        """Check that the model is there, downloading it if that is allowed, and tell the user where it is."""
        return ""

    def revision(self, progress: Progress = silent) -> str:
        """What tells this version of the model from any other, found without loading it."""
        return ""

    def numbers(self) -> dict[str, float]:
        """Its training step and how many parameters it has, as far as known. Ask once it is loaded."""
        return {}

    @classmethod  # noqa: B027
    def unload(cls) -> None:
        """Let go of the models that it keeps loaded."""

    def refresh(self) -> None:  # noqa: B027
        """Called as a run begins: forget what may have changed unseen, such as which model a server has."""

    def needs_target_language(self) -> bool:
        """Whether it is known, without loading the model, that it must be told what to translate into."""
        return False

    def load(self, ability: type[A], progress: Progress = silent) -> A:
        """It is called for every batch, so a runner keeps what is slow to load."""
        own = next((own for own in self.abilities if issubclass(own, ability)), None)
        if own is None:
            others = " and ".join(other.purpose for other in self.abilities)
            raise ModelError(f"{self.model.name} cannot {ability.purpose}: it can only {others}.")
        self.fetch(progress)
        progress(0, 0, f"Loading {self.model.short_name}")
        return cast(A, self._load(own))

    @abstractmethod
    def _load(self, ability: type[Ability]) -> Ability: ...
