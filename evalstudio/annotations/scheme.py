"""What a dataset asks of an answer."""

from dataclasses import dataclass
from typing import Any

from evalstudio.annotations.kind import Kind
from evalstudio.core.datasets import Field, Label


@dataclass(frozen=True, slots=True)
class Scheme:
    kinds: tuple[str, ...]
    """The kinds of annotation, by name: its task's, and those that it or its labels and fields add."""
    labels: tuple[Label, ...] = ()
    """Of spans and of relations."""
    fields: tuple[Field, ...] = ()

    def __contains__(self, kind: Kind[Any]) -> bool:
        return kind.name in self.kinds

    @property
    def undirected(self) -> set[str]:
        """The labels of the relations that have no direction."""
        return {label.name for label in self.labels if not label.directed}
