"""What a file format provides."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from evalstudio.annotations.corpus import Corpus
from evalstudio.core.datasets import Role
from evalstudio.formats.files.source import Source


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


def count_notes(counts: Mapping[str, int]) -> list[str]:
    """A sentence for each of the things described that happened at all: `Zero mentions left out: 3.`"""
    return [f"{what}: {count:,}." for what, count in counts.items() if count]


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
    read: Callable[[Source], Corpus] | None = None
    write: Callable[[Corpus], Written] | None = None
    """Writes the corpus's items with the answers of its only layer."""
    columns: tuple[str, ...] = ()
    """The keys of `ReadOptions.columns` that the reader understands."""
    column_choices: Callable[[Source, str], Mapping[str, str]] | None = None
    """For a format that is not a table, the values worth offering for one of those keys, with their
    titles. Never raises. A table's reader describes its columns in `Source.columns` instead."""
    offsets: bool = False
    """True where `ReadOptions.offsets` has a say."""
    scale: bool = False
    """True where `ReadOptions.scale` has a say."""
    folders: bool = False
    """True where a folder is read whole."""
    bare: bool = False
    """True where only a role tells inputs from answers, so that the file's name may supply one."""
    statuses: bool = False
    """True where a written file says which answers are unfinished."""
    joins_items: bool = False
    """True where a document's items are written as one text, so that none can be shown as not started."""
    relations: bool = False
    """True where a written file holds relations."""
    fields: bool = False
    """True where a written file holds the values of fields about items and chains, or says what it lacks."""
    only_relations: bool = False
    """True where a file's relations go into the answers that its layer has, and do not replace those."""
    only_texts: bool = False
    """True where a file can hold nobody's answers."""
    plain: bool = False
    """True where any text can be read so, if the user insists."""
