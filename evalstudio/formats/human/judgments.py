"""What the readers of other people's judgments share."""

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from operator import attrgetter

from evalstudio.annotations.answers import Answer, assembled
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.judgments import Judgment
from evalstudio.core.datasets import Role, Settings
from evalstudio.core.text.unicode_forms import in_form
from evalstudio.formats.collector import CorpusCollector
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.sheet import Row, Sheet
from evalstudio.formats.translation.segments import JUDGING, role_of

_seconds = attrgetter("seconds")


class JudgmentCollector(CorpusCollector):
    """Collects a file's judgments row by row, and makes a corpus with a layer for each system and judge."""

    def __init__(self) -> None:
        super().__init__()
        self.texts: defaultdict[str, dict[Hashable, str]] = defaultdict(dict)
        self._judgments: defaultdict[str, dict[Hashable, list[Judgment]]] = defaultdict(dict)

    def add_judgment(self, segment: Hashable, judge: str, judgment: Judgment) -> None:
        for system in (judgment.first, judgment.second):
            if system not in self.texts and system:
                self.texts[system] = {}
        self._judgments[in_form(judge)].setdefault(segment, []).append(judgment)

    def corpus(self, settings: Settings | None = None, notes: Sequence[str] = ()) -> Corpus:
        for name, texts in self.texts.items():
            self.answers[name, role_of(name)] = {key: Answer(texts=(text,)) for key, text in texts.items()}
        for judge, by_segment in self._judgments.items():
            given = list(map(tuple, by_segment.values()))
            seconds = [sum(map(_seconds, judgments)) for judgments in given]
            answers = assembled(len(given), {"judgments": given, "seconds": seconds})
            name = f"{judge} (judge)" if judge in self.texts else judge
            self.answers[name, Role.ANNOTATOR] = dict(zip(by_segment, answers, strict=True))
        notes = [*_misspelt(self.texts, "systems"), *_misspelt(self._judgments, "judges"), *notes]
        return super().corpus({**JUDGING, **(settings or {})}, notes)


def _misspelt(names: Iterable[str], what: str) -> list[str]:
    """A note for names that differ only in case, spaces or punctuation."""
    spellings = defaultdict(list)
    for name in names:
        spellings[plain_name(name)].append(name)
    return [
        f"{' and '.join(alike)} count as different {what}. If they are one, spell them alike in the file."
        for alike in spellings.values()
        if len(alike) > 1
    ]


def name_key(name: str) -> str:
    """Names that differ only in their Unicode form, or in outer spaces, are one name."""
    return unicodedata.normalize("NFKC", name).strip()


def unify_names(sheet: Sheet, *columns: str | int) -> None:
    """Rewrite these columns so that each name has one spelling: its first, composed."""
    spellings: dict[str, str] = {}
    indices = (sheet.indices.get(column) if isinstance(column, str) else column for column in columns)
    for index in (index for index in indices if index is not None):
        respelt = {
            cell: name
            for cell in dict.fromkeys(row.cells[index] for row in sheet.rows)
            if (name := spellings.setdefault(name_key(cell), in_form(cell).strip())) != cell
        }
        for row in sheet.rows if respelt else ():
            if (cell := row.cells[index]) in respelt:
                row.cells = [*row.cells[:index], respelt[cell], *row.cells[index + 1 :]]


def filled(row: Row, column: str) -> str:
    if not (cell := row[column].strip()):
        raise row.error(f"This row has no {column}", "Fill in the cell, or remove the row.")
    return cell
