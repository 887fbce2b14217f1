"""What a judge is shown, in which order. A `JudgingSession` takes its pages from a `PageSource`."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.judgments import Judgment
from evalstudio.annotations.protocols import subject_of
from evalstudio.core.documents import document_names
from evalstudio.core.items import Item
from evalstudio.core.judging_queue import JudgingQueue
from evalstudio.project.judgments.rules import Rules
from evalstudio.store.store import Store

REPEAT_GAP = 12
"""How many pages lie between a pair and its repeat."""
_MOST_SEGMENTS = 100
"""A longer document is cut into pages of equal length."""


@dataclass(frozen=True, slots=True)
class JudgingPage:
    """What is on screen at once: a row for each segment, and a column for each system."""

    items: tuple[int, ...]
    """The segments' ids, in reading order."""
    systems: tuple[str, ...]
    """Layers, from left to right. A preference has two, and any other protocol one to four."""
    repeat: bool = False
    """Its pairs have been judged before, and are asked again."""
    check: str = ""
    """If not empty, the page tests the judge. Its judgments carry this or a closer name; see `checks`."""
    replaced: Mapping[tuple[int, str], str] = field(default_factory=dict)
    """In a check, texts to show in the place of outputs, by segment and layer."""
    unseen: tuple[str, ...] = ()
    """Other layers, which take a rating too where they wrote the same text."""


@dataclass(frozen=True, slots=True)
class JudgingInput:
    """What a source of pages may draw on."""

    store: Store
    dataset: str
    judge: str
    """Empty until the judge has given a name."""
    rules: Rules
    layers: Mapping[int, str]
    """The names of the layers that have outputs to judge, by id. Only ids may decide an order."""
    texts: Mapping[int, Mapping[str, str]]
    """For each segment, its outputs by layer."""
    answers: Mapping[int, Answer]
    """The judge's own, by segment. The session keeps them up to date."""


class PageSource(ABC):
    """One judge's pages, by number. The session asks for them in order, up to the first with work left."""

    needed: Mapping[int, int]
    """For each segment, how many judgments finish it."""

    @property
    def end(self) -> int:
        """How many judgments the judge is shown as their end."""
        return sum(self.needed.values())

    def asks_for(self, item: int, judgment: Judgment) -> bool:
        """Whether a judgment counts toward `needed`. One from before a campaign may not."""
        return True

    def checks_given(self, item: int) -> list[Judgment]:
        """The judge's answers to any checks that are part of `needed`."""
        return []

    def extend(self) -> bool:
        """Add pages, if more are due. It is called within the step that finishes the last one."""
        return False

    @abstractmethod
    def __len__(self) -> int:
        """No page has this number or a higher one."""

    @abstractmethod
    def page(self, number: int) -> JudgingPage | None:
        """None for a number without a page. A page that has been begun must not change."""

    @abstractmethod
    def pages_with(self, item: int) -> Sequence[int]:
        """The numbers of the pages that may have a segment, in order."""


def document_pages(items: Sequence[Item]) -> list[tuple[int, ...]]:
    """The ids of each document's segments. A segment without a document stands alone."""
    documents: defaultdict[str | int, list[int]] = defaultdict(list)
    for item, name in zip(items, document_names(items), strict=True):
        documents[name or item.id].append(item.id)
    pages = []
    for ids in documents.values():
        length = math.ceil(len(ids) / math.ceil(len(ids) / _MOST_SEGMENTS))
        pages += [tuple(ids[start : start + length]) for start in range(0, len(ids), length)]
    return pages


def page_numbers(places: Iterable[int]) -> list[int]:
    """The numbers of the pages at these places in a judge's order, and of their repeats.

    Even numbers are the pages themselves; the odd ones between them hold any repeats.
    """
    return sorted(2 * place + offset for place in places for offset in (0, 2 * REPEAT_GAP + 1))


def place_of_page(number: int) -> tuple[int, bool]:
    """The place that `page_numbers` gave this number for, and whether the page is the repeat."""
    repeat = number % 2 == 1
    return number // 2 - repeat * REPEAT_GAP, repeat


class AllPages(PageSource):
    """Every segment or document with every system, or with every pair of systems, once."""

    def __init__(self, given: JudgingInput) -> None:
        self._given, rules = given, given.rules
        rows: list[tuple[int, ...]] = [(item,) for item in given.texts]
        if rules.documents:
            rows = document_pages(given.store.items.all(given.dataset))
        self._rows = {items[0]: items for items in rows if any(item in given.texts for item in items)}
        self._firsts = {item: first for first, items in self._rows.items() for item in items}
        self._groups = math.ceil(len(given.layers) / rules.columns)
        """On how many pages a document's outputs are rated."""
        drawn = given.layers if rules.spec.paired else range(self._groups)
        self._queue = JudgingQueue(self._rows, drawn, rules.spec.paired, rules.seed, given.judge)
        self.needed = {item: rules.spec.judgments_needed(len(texts)) for item, texts in given.texts.items()}

    def __len__(self) -> int:
        return 2 * (len(self._queue) + REPEAT_GAP)

    def pages_with(self, item: int) -> Sequence[int]:
        return page_numbers(self._queue.positions(self._firsts[item]) if item in self._firsts else [])

    def page(self, number: int) -> JudgingPage | None:
        given, rules = self._given, self._given.rules
        place, repeat = place_of_page(number)
        if not 0 <= place < len(self._queue) or (repeat and not (rules.spec.paired and rules.repeats)):
            return None
        first, drawn = self._queue[place]
        if not rules.spec.paired:
            drawn = self._side_by_side(first, drawn[0])
        systems = tuple(given.layers[layer] for layer in drawn)
        if repeat:
            wanted = rules.draw("repeat", first, sorted(drawn)) * 100 < rules.repeats
            return repeated_page(given, self._rows[first], systems) if wanted else None
        # In a document, the same words may be right after one sentence and wrong after another.
        unseen = () if rules.documents else tuple(given.layers.values())
        return JudgingPage(self._rows[first], systems, unseen=unseen)

    def _side_by_side(self, first: int, group: int) -> tuple[int, ...]:
        """A system's company changes with the document, and its column with the judge too."""
        systems = self._queue.shuffled(self._given.layers, f"company {first}")[group :: self._groups]
        return tuple(self._queue.shuffled(systems, f"columns {first} {self._given.judge}"))


def repeated_page(given: JudgingInput, items: Sequence[int], systems: Sequence[str]) -> JudgingPage | None:
    """Those of the pairs that the judge has decided, with the sides that they saw swapped."""
    subject, answers = subject_of(Judgment(given.rules.protocol, systems[0], systems[1])), given.answers
    decided = {
        item: (judgment.second, judgment.first)
        for item in items
        if item in answers
        for judgment in answers[item].judgments
        if subject_of(judgment) == subject and not (judgment.skipped or judgment.automatic)
    }
    return JudgingPage(tuple(decided), next(iter(decided.values())), repeat=True) if decided else None
