"""A file on its way into a dataset, and what became of it."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from evalstudio.core.datasets import Layer
from evalstudio.core.results import counted
from evalstudio.formats.files.options import ReadOptions
from evalstudio.formats.files.source import Source

File = str | PathLike[str] | Source


@dataclass(frozen=True, slots=True)
class Incoming:
    """A file with the user's choices for it. The role is in `options`."""

    file: File
    layer: str = ""
    options: ReadOptions = field(default_factory=ReadOptions)
    folder: str = ""
    """The name of the folder that the user chose, if this is one of its files."""

    @property
    def path(self) -> Path:
        return self.file.path if isinstance(self.file, Source) else Path(self.file)

    def source(self) -> Source:
        return self.file if isinstance(self.file, Source) else Source(Path(self.file), self.options)


@dataclass(frozen=True, slots=True)
class FileReport:
    """What became of one file."""

    file: str
    format: str
    items: int
    """How many the file holds."""
    added: int
    """How many of them are new to the dataset."""
    method: str
    """How the others lined up: by `id`, `text` or `position`."""
    layers: tuple[tuple[Layer, int], ...]
    """Each layer that it goes into, with the number of answers."""
    notes: tuple[str, ...]
    noun: str

    def __str__(self) -> str:
        parts = [f"{counted(self.items, self.noun)} read as {self.format}"]
        if self.method and self.added < self.items:
            parts.append(f"lined up by {self.method}")
        if self.added:
            parts.append(f"{self.added:,} new")
        answered = [f"{n:,} answered in {layer.name} ({layer.role})" for layer, n in self.layers if n]
        parts += answered if len(answered) <= 4 else [*answered[:3], f"and {len(answered) - 3} more layers"]
        return f"{Path(self.file).name}: {', '.join(parts)}."
