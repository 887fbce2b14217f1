"""What the readers of other people's judgments share."""

from collections import defaultdict
from collections.abc import Iterable

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.judgments import Judgment
from evalstudio.core.datasets import Layer, Role, Settings
from evalstudio.core.items import Item
from evalstudio.formats.files.columns import plain_name
from evalstudio.formats.files.sheet import Row
from evalstudio.formats.translation.segments import JUDGING, is_reference


class JudgmentCollector:
    """Collects a file's judgments row by row, and makes a corpus with a layer for each system and judge."""

    def __init__(self) -> None:
        self.items: list[Item] = []
        self.notes: list[str] = []
        self.texts: defaultdict[str, dict[int, str]] = defaultdict(dict)
        self._lines: list[int] = []
        self._places: dict[object, int] = {}
        self._judgments: defaultdict[str, dict[int, list[Judgment]]] = defaultdict(dict)

    def segment(self, identity: object, item: Item, row: Row) -> int:
        """The position of a segment, which is added if it is new."""
        if identity not in self._places:
            self._places[identity] = len(self.items)
            self.items.append(item)
            self._lines.append(row.line)
        return self._places[identity]

    def add(self, segment: int, judge: str, judgment: Judgment) -> None:
        for system in filter(None, (judgment.first, judgment.second)):
            self.texts.setdefault(system, {})
        self._judgments[judge].setdefault(segment, []).append(judgment)

    def corpus(self, settings: Settings) -> Corpus:
        layers = []
        for name, texts in self.texts.items():
            answers = {segment: Answer(texts=(text,)) for segment, text in texts.items()}
            layers.append(self._layer(name, Role.GOLD if is_reference(name) else Role.SYSTEM, answers))
        for judge, by_segment in self._judgments.items():
            answers = {
                segment: Answer(judgments=tuple(judgments), seconds=sum(j.seconds for j in judgments))
                for segment, judgments in by_segment.items()
            }
            name = f"{judge} (judge)" if judge in self.texts else judge
            layers.append(self._layer(name, Role.ANNOTATOR, answers))
        notes = [*_misspelt(self.texts, "systems"), *_misspelt(self._judgments, "judges"), *self.notes]
        return Corpus(self.items, layers, settings={**JUDGING, **settings}, notes=notes, lines=self._lines)

    def _layer(self, name: str, role: Role, answers: dict[int, Answer]) -> LayerAnswers:
        return LayerAnswers(Layer(name, role), [answers.get(n, NO_ANSWER) for n in range(len(self.items))])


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


def filled(row: Row, column: str) -> str:
    if not (cell := row[column].strip()):
        raise row.error(f"This row has no {column}", "Fill in the cell, or remove the row.")
    return cell
