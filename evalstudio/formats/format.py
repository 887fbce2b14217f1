"""What a file format provides."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from pathlib import Path
from typing import Any

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.datasets import Role, Settings, as_settings
from evalstudio.core.errors import InputError
from evalstudio.core.text.counts import COUNTS
from evalstudio.formats.files.source import Source

_CHOICES = {"role": tuple(Role), "header": ("yes", "no"), "offsets": tuple(COUNTS)}


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """The user's choices about a file. Whatever is left empty is recognised from its content, or asked."""

    format: str = ""
    encoding: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    """For a table, which column holds what, by header or by number: `{"text": "Sentence", "id": "1"}`."""
    offsets: str = ""
    """What offsets count: one of `COUNTS`."""
    role: Role | None = None
    """Whose answers the file holds. A file of bare lines with no role holds inputs."""
    settings: Settings = field(default_factory=dict)
    """The dataset's settings so far, with those that earlier files implied."""
    header: bool | None = None
    """Whether a table's first row names its columns."""
    sheet: str = ""
    """Which sheet of a workbook is read."""
    per_file: tuple[tuple[str, str, str], ...] = ()
    """Choices for one of a command's files: its name or path, an option and a value."""

    @classmethod
    def of(
        cls, columns: Mapping[str, object] | None = None, settings: Settings | None = None, **given: object
    ) -> "ReadOptions":
        """From a script or the command line, where an option has one value or several."""
        options = cls(settings=settings or {})
        for name, values in {**given, "column": [f"{k}={v}" for k, v in (columns or {}).items()]}.items():
            for value in values if isinstance(values, list | tuple) else [values]:
                if value not in (None, ""):
                    options = options.with_option(name, as_settings({name: value})[name])
        return options

    def with_option(self, name: str, value: str) -> "ReadOptions":
        """With one more choice, spelt as on the command line. Any other name is a task's setting.

        A value that starts with `FILE:` is for that file alone.
        """
        if name not in (*_CHOICES, "format", "encoding", "sheet", "column"):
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
        typed: Any = Role(value) if name == "role" else value == "yes" if name == "header" else value
        return replace(self, **{name: typed})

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


class Evidence(IntEnum):
    """What shows that a file is in a format. The format with the strongest evidence reads it."""

    NONE = 0
    PLAIN = 1
    """It is plain text, and so is the format."""
    TABLE = 2
    """It is a table or JSON records, and the reader would have to ask which column is which."""
    PARTIAL = 3
    """Some of its columns or fields are the format's, such as that of the texts."""
    FITTING = 4
    """It has all that the format needs. If two formats have this much, the user is asked."""
    FORMAT = 5
    """No other format looks so."""
    TASK = 6
    """No other format looks so, and of the tasks that read the format, it holds this one's answers."""


def role_named(cell: str) -> Role | None:
    """The role that a table's `role` column gives, if it gives one of ours."""
    return next((role for role in Role if role == cell.strip().lower()), None)


@dataclass(frozen=True, slots=True)
class Written:
    text: str
    notes: Sequence[str] = ()
    """What the format could not hold, as sentences for the user."""
    companions: Mapping[str, str] = field(default_factory=dict)
    """For a format that needs a folder, each file's name and text. `text` is then unused."""


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    title: str
    suffixes: tuple[str, ...]
    """Usual endings, with the dot. The first is used when writing."""
    evidence: Callable[[Source], Evidence] | None = None
    """Quick, and never raises. None for a format that is read only when it is chosen."""
    read: Callable[[Source, ReadOptions], Corpus] | None = None
    write: Callable[[Corpus], Written] | None = None
    """Writes the corpus's items with the answers of its only layer."""
    columns: tuple[str, ...] = ()
    """The keys of `ReadOptions.columns` that the reader understands."""
    column_choices: Callable[[Source, str], Mapping[str, str]] | None = None
    """For a format that is not a table, the values worth offering for one of those keys, with their
    titles. Never raises. A table's reader describes its columns in `Source.columns` instead."""
    offsets: bool = False
    """True where `ReadOptions.offsets` has a say."""
    folders: bool = False
    """True where a folder is read whole."""
    bare: bool = False
    """True where only a role tells inputs from answers, so that the file's name may supply one."""
    statuses: bool = False
    """True where a written file says which answers are unfinished."""
    plain: bool = False
    """True where any text can be read so, if the user insists."""
