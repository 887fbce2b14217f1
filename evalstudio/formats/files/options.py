"""The user's choices about how a file is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from evalstudio.core.datasets import Field, Role, Settings, as_settings
from evalstudio.core.errors import InputError
from evalstudio.core.items import Item
from evalstudio.core.text.offset_units import OFFSET_UNITS

PARAGRAPHS, SENTENCES = "paragraphs", "sentences"

METRIC = "metric"
"""The role of a file that holds outside scores, and so nobody's answers."""
NUMBERINGS = {"ids": "Ids", "from-0": "Counted from 0", "from-1": "Counted from 1"}
"""How a file of outside scores may name the items."""
NAMINGS = {
    "from-0": "A number counted from 0",
    "from-1": "A number counted from 1",
    "letter": "A letter",
    "text": "The choice's text",
}
"""How an answer to a multiple-choice question may name a choice."""
HIGHER_BETTER, LOWER_BETTER = "higher-better", "lower-better"
RATING_SCALES = {
    "1-5": "1 to 5, and 5 is best",
    "0-100": "0 to 100, and 100 is best",
    HIGHER_BETTER: "Another, on which higher is better",
    LOWER_BETTER: "One on which lower is better",
}
"""What the scores in a table of ratings may be."""

_CHOICES = {
    "role": (*Role, METRIC),
    "segments": tuple(NUMBERINGS),
    "naming": tuple(NAMINGS),
    "scale": tuple(RATING_SCALES),
    "header": ("yes", "no"),
    "offsets": tuple(OFFSET_UNITS),
    "split": (PARAGRAPHS, SENTENCES),
}


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """The user's choices about a file. Whatever is left empty is recognised from its content, or asked."""

    format: str = ""
    encoding: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    """For a table, which column holds what, by header or by number: `{"text": "Sentence", "id": "1"}`."""
    offsets: str = ""
    """What offsets count: one of `OFFSET_UNITS`."""
    role: Role | None = None
    """Whose answers the file holds. A file of bare lines with no role holds inputs."""
    layer: str = ""
    """The layer that the answers go into, if it is not to be named after the file."""
    settings: Settings = field(default_factory=dict)
    """The dataset's settings so far, with those that earlier files implied."""
    header: bool | None = None
    """Whether a table's first row names its columns."""
    sheet: str = ""
    """Which sheet of a workbook is read."""
    per_file: tuple[tuple[str, str, str], ...] = ()
    """Choices for one of a command's files: its name or path, an option and a value."""
    fields: tuple[Field, ...] = ()
    """The dataset's fields so far, with those that earlier files declared."""
    items: Mapping[str, Item] = field(default_factory=dict, compare=False, repr=False)
    """Those that earlier files brought, by key, so that a reader need not hold a copy of each."""
    split: str = ""
    """What each document is split into: `PARAGRAPHS` or `SENTENCES`."""
    split_language: str = ""
    """Whose rules find the sentences. By default the item's `language`, or else its script, decides."""
    outside_scores: bool = False
    """The file holds a metric's scores for systems' answers. `layer` then names the system."""
    better: Mapping[str, str] = field(default_factory=dict)
    """`higher` or `lower`, by the name of an outside metric. The empty name stands for all."""
    metric_names: Mapping[str, str] = field(default_factory=dict)
    """New names for outside metrics. The empty name stands for a file's only one."""
    segments: str = ""
    """One of `NUMBERINGS`."""
    naming: str = ""
    """One of `NAMINGS`."""
    scale: str = ""
    """One of `RATING_SCALES`. It holds for all the files of an import."""

    @classmethod
    def of(
        cls, columns: Mapping[str, object] | None = None, settings: Settings | None = None, **given: Any
    ) -> "ReadOptions":
        """From a script or the command line, where an option has one value or several."""
        options = cls(settings=settings or {}, layer=given.pop("layer", ""))
        for name, values in {**given, "column": [f"{k}={v}" for k, v in (columns or {}).items()]}.items():
            for value in values if isinstance(values, list | tuple) else [values]:
                if value not in (None, ""):
                    options = options.with_option(name, as_settings({name: value})[name])
        return options

    def with_option(self, name: str, value: str) -> "ReadOptions":
        """With one more choice, spelt as on the command line. Any other name is a task's setting.

        A value that starts with `FILE:` is for that file alone.
        """
        if name == "layer":
            return replace(self, layer=value)
        if name == "scale" and not value:
            return replace(self, scale="")
        if name in ("better", "metric-name", "metric_name"):
            return self._with_metric_option(name, value)
        if name not in (*_CHOICES, "format", "encoding", "sheet", "column", "split_language"):
            return replace(self, settings={**self.settings, name.replace("-", "_"): value})
        file = (value.partition("=")[0] if name == "column" else value).rpartition(":")[0]
        value = value.removeprefix(f"{file}:")
        if name in _CHOICES and value not in _CHOICES[name]:
            raise InputError(
                f"There is no {name} {value!r}", remedy=f"Choose from {', '.join(_CHOICES[name])}."
            )
        if file:
            return replace(self, per_file=(*self.per_file, (file, name, value)))
        if name == "column":
            key, _, column = value.partition("=")
            return replace(self, columns={**self.columns, key: column})
        if name == "role":
            return self.with_role(value)
        typed: Any = value == "yes" if name == "header" else value
        return replace(self, **{name: typed})

    def with_role(self, role: str) -> "ReadOptions":
        """A layer's role, `METRIC`, or nothing."""
        return replace(self, role=None if role in ("", METRIC) else Role(role), outside_scores=role == METRIC)

    def _with_metric_option(self, name: str, value: str) -> "ReadOptions":
        """The value may start with a metric's name and `=`."""
        metric, _, choice = (part.strip() for part in value.rpartition("="))
        if name != "better":
            return replace(self, metric_names={**self.metric_names, metric: choice})
        if choice not in ("higher", "lower"):
            raise InputError(
                f"Better cannot be {choice!r}", remedy="Write higher or lower, as in judge=higher."
            )
        return replace(self, better={**self.better, metric: choice})

    def for_file(self, path: Path) -> "ReadOptions":
        options = self
        for file, name, value in self.per_file:
            if is_named(path, file):
                options = options.with_option(name, value)
        return options


def is_named(path: Path, name: str) -> bool:
    """Whether a name is that of the file, with as many of its folders as the user cared to give."""
    parts = Path(name).parts
    return path == Path(name) or path.absolute().parts[-len(parts) :] == parts
