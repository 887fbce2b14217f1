"""What it takes to answer a dataset with a model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from evalstudio.annotations.answers import Answer
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.core.progress import Progress, silent
from evalstudio.runners.model_cache import locate

if TYPE_CHECKING:
    from evalstudio.runners.loading import Checkpoint

T = TypeVar("T")

PRECISIONS = ("float32", "bfloat16", "float16")


@dataclass(frozen=True, slots=True)
class Model:
    """Which model to run, and how. Making one loads nothing."""

    name: str
    """A folder, or `owner/name` on the Hugging Face Hub, with `@revision` if need be."""
    download: bool = False
    device: str = ""
    """Empty for the best that the machine has."""
    precision: str = "float32"

    def __post_init__(self) -> None:
        if self.precision not in PRECISIONS:
            remedy = f"Choose from {', '.join(PRECISIONS)}."
            raise InputError(f"There is no precision {self.precision!r}", remedy=remedy)

    @property
    def short_name(self) -> str:
        return Path(self.name).name or "model"

    def announce(self, progress: Progress) -> None:
        """Fetch the model and say that it is loading, before the seconds that importing torch takes."""
        self.fetch(progress)
        progress(0, 0, f"Loading {self.short_name}")

    def load(self, build: Callable[["Checkpoint"], T]) -> T:
        """What `build` makes of the model's files. It stays loaded for the next call."""
        from evalstudio.runners.loading import load

        return load(build, self.name, self.fetch(), self.device, self.precision)

    def fetch(self, progress: Progress = silent) -> Path:
        return locate(self.name, download=self.download, progress=progress)


class Runner(Protocol):
    """A model with its settings. It pickles, and only `prepare` and `answer` need torch."""

    @property
    def model(self) -> Model: ...

    def prepare(self, progress: Progress = silent) -> dict[str, str]:
        """Load the model, and return everything that its answers depend on."""

    def batches(self, items: Sequence[Item], provenance: Mapping[str, str]) -> Iterator[list[Item]]:
        """The items in the order and portions that suit the model: a few seconds' work each."""

    def answer(self, items: Sequence[Item]) -> list[Answer]: ...


def portions(items: Sequence[Item], cost: Callable[[Item], float], budget: float) -> Iterator[list[Item]]:
    portion: list[Item] = []
    spent = 0.0
    for item in items:
        portion.append(item)
        spent += cost(item)
        if spent >= budget:
            yield portion
            portion, spent = [], 0.0
    if portion:
        yield portion


def signature(provenance: Mapping[str, str]) -> str:
    return "|".join(f"{name}:{value}" for name, value in provenance.items()).replace("\n", "\\n")
