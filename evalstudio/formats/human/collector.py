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
    """Judgments as they are read, on their way to a corpus with a layer for each system and judge."""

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
        alike = [*_alike(self.texts, "systems"), *_alike(self._judgments, "judges")]
        for name, texts in self.texts.items():
            answers = [NO_ANSWER] * len(self.items)
            for segment, text in texts.items():
                answers[segment] = Answer(texts=(text,))
            layers.append(
                LayerAnswers(Layer(name, Role.GOLD if is_reference(name) else Role.SYSTEM), answers)
            )
        for judge, own in self._judgments.items():
            answers = [NO_ANSWER] * len(self.items)
            for segment, judgments in own.items():
                answers[segment] = Answer(
                    judgments=tuple(judgments), seconds=sum(j.seconds for j in judgments)
                )
            name = f"{judge} (judge)" if judge in self.texts else judge
            layers.append(LayerAnswers(Layer(name, Role.ANNOTATOR), answers))
        return Corpus(
            self.items,
            layers,
            settings={**JUDGING, **settings},
            notes=[*alike, *self.notes],
            lines=self._lines,
        )


def _alike(names: Iterable[str], what: str) -> list[str]:
    """A note for names that differ only in case, spaces or punctuation."""
    spellings = defaultdict(list)
    for name in names:
        spellings[plain_name(name)].append(name)
    return [
        f"{' and '.join(own)} count as different {what}. If they are one, spell them alike in the file."
        for own in spellings.values()
        if len(own) > 1
    ]


def filled(row: Row, column: str) -> str:
    if not (cell := row[column].strip()):
        raise row.error(f"This row has no {column}", "Fill in the cell, or remove the row.")
    return cell
