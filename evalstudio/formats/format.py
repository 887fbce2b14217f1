"""What a file format provides."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from evalstudio.core.corpus import Corpus
from evalstudio.core.datasets import Role, Settings
from evalstudio.formats.files.source import Source


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """The user's choices about a file. Whatever is left empty is recognised from its content."""

    format: str = ""
    encoding: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    """For a table, which header holds what: `{"text": "Sentence", "id": "No."}`."""
    offsets: str = ""
    """`codepoints` or `utf-16`."""
    role: Role | None = None
    """Whose answers the file holds. A file of bare lines with no role holds inputs."""
    settings: Settings = field(default_factory=dict)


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
    sniff: Callable[[Source], float] | None = None
    """How sure it is, from 0 to 1, that the content is in this format. Quick, and never raises.
    0.9 or more: unmistakable. About 0.5: a table or JSON with fitting names. 0.1: any text would do."""
    read: Callable[[Source, ReadOptions], Corpus] | None = None
    write: Callable[[Corpus], Written] | None = None
    """Writes the corpus's items with the answers of its only layer."""
    columns: tuple[str, ...] = ()
    """The keys of `ReadOptions.columns` that the reader understands."""
    column_choices: Callable[[Source, str], Mapping[str, str]] | None = None
    """The values worth offering for one of those keys, with their titles. Never raises.
    None where they are a table's headers."""
    offsets: bool = False
    """True where `ReadOptions.offsets` has a say."""
    folders: bool = False
    """True where a folder is read whole."""
    bare: bool = False
    """True where only a role tells inputs from answers, so that the file's name may supply one."""
