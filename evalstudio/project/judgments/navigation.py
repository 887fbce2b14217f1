"""One judge's way through pages of unnamed outputs."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from evalstudio.annotations.answers import NO_ANSWER
from evalstudio.annotations.checks import EXAMPLE
from evalstudio.annotations.judgments import Judgment
from evalstudio.annotations.protocols import subject_of, toward_completion
from evalstudio.core.datasets import Role
from evalstudio.core.errors import ProjectError
from evalstudio.project.campaigns.planned_pages import pages_for
from evalstudio.project.judgments.checked_pages import CheckedPages
from evalstudio.project.judgments.pages import JudgingInput, JudgingPage, PageSource
from evalstudio.project.judgments.rules import Rules
from evalstudio.project.judgments.turns import Turn, stored_like, turns_on
from evalstudio.project.judgments.tutorial import Feedback, Lesson, feedback
from evalstudio.store.store import Store


class JudgingProgress(NamedTuple):
    judged: int = 0
    skipped: int = 0
    automatic: int = 0
    """How many of those judged were never asked, since their outputs were identical."""


class TurnNavigator:
    """One judge's place in their pages. It only reads."""

    def __init__(
        self, store: Store, dataset: str, judge: str, pages: Callable[[JudgingInput], PageSource] = pages_for
    ) -> None:
        self.store, self.dataset, self.judge = store, dataset, judge
        self.rules = Rules.of(store.datasets.get(dataset).settings)
        self._paired = self.rules.spec.paired
        fields = () if self._paired else store.fields.all(dataset)
        self.questions = tuple(field for field in fields if field.is_for_judges)
        layers = store.layers.all(dataset)
        if any(layer.name == judge and layer.role is not Role.ANNOTATOR for layer in layers):
            raise ProjectError(f"{judge!r} is the name of a system or a reference. Judge under another name.")
        names: dict[int, str] = {}
        texts: dict[int, dict[str, str]] = {}
        for layer in (layer for layer in layers if layer.role in self.rules.judged_roles):
            for item, text in store.answers.texts(dataset, layer.name).items():
                names[layer.id] = layer.name
                texts.setdefault(item, {})[layer.name] = text
        self.systems = len(names)
        known = any(layer.name == judge for layer in layers)
        self._answers = dict(store.answers.all(dataset, judge)) if known else {}
        self._input = JudgingInput(store, dataset, judge, self.rules, names, texts, self._answers)
        self.pages = pages(self._input)
        self._frontier = 0
        """Every page before this one is finished."""
        self._taken_over: dict[int, tuple[str, ...]] = {}
        """By page, the order in which its systems were shown before the judge gave their name."""
        self.current: Turn | None = None
        self.resume()

    @property
    def total(self) -> int:
        return self.pages.end

    def progress(self) -> JudgingProgress:
        given = [judgment for item in self._answers for judgment in self._given(item)]
        verdicts = [judgment for judgment in given if not judgment.skipped]
        return JudgingProgress(len(verdicts), len(given) - len(verdicts), sum(j.automatic for j in verdicts))

    def page(self, number: int) -> JudgingPage | None:
        page = self.pages.page(number)
        return (
            replace(page, systems=self._taken_over[number]) if page and number in self._taken_over else page
        )

    def turns(self, *pages: int) -> Iterator[Turn]:
        return self._turns(pages)

    @property
    def lessons(self) -> Sequence[Lesson]:
        """The tutorial. Its pages are the first."""
        return self.pages.lessons if isinstance(self.pages, CheckedPages) else ()

    def feedback(self) -> Feedback | None:
        """On the current turn, if it is part of the tutorial and has a verdict."""
        turn = self.current
        if turn is None or turn.page >= len(self.lessons) or turn.judgment.skipped:
            return None
        return feedback(self._input, self.lessons[turn.page], turn)

    # Moving along the pages

    def resume(self) -> None:
        """Go to the first turn that is still open; `current` is None if there is none."""
        self.current = self._first_open()
        self._frontier = self.current.page if self.current else len(self.pages)

    def _first_open(self) -> Turn | None:
        ahead = self._turns(range(self._frontier, len(self.pages)))
        return next((turn for turn in ahead if turn.open and turn.asked), None)

    def back(self) -> bool:
        """To the turn before on this page, or else to the last one that was answered on an earlier page."""
        here = self.current
        number = here.page if here else len(self.pages)
        own = [turn for turn in self.turns(number) if turn.position < here.position] if here else []
        earlier = (turn for page in reversed(range(number)) for turn in reversed([*self._answered([page])]))
        return self._go(next(chain((turn for turn in reversed(own) if turn.asked), earlier), None))

    def forward(self) -> bool:
        """To the next turn on this page, or to a later one that was answered, or else to the first open."""
        was, later = self.current, None
        if was:
            own = (turn for turn in self.turns(was.page) if turn.position > was.position and turn.asked)
            later = next(chain(own, self._answered(range(was.page + 1, self._frontier + 1))), None)
        if not self._go(later):
            self.resume()
        return self.current != was

    def move_to(self, row: int, column: int) -> bool:
        """To a place on this page. False if nothing there can be judged."""
        turns = self.turns(self.current.page) if self.current else ()
        return self._go(
            next((t for t in turns if (t.row, t.column) == (row, 0 if self._paired else column)), None)
        )

    def step(self, rows: int = 0, columns: int = 0) -> bool:
        """To the nearest turn of this page above, below, to the left or to the right."""
        if (here := self.current) is None:
            return False
        beyond = (
            turn
            for turn in self.turns(here.page)
            if (turn.row - here.row) * rows > 0
            or (turn.row == here.row and (turn.column - here.column) * columns > 0)
        )
        return self._go(
            min(beyond, key=lambda t: (abs(t.row - here.row), abs(t.column - here.column)), default=None)
        )

    def to_skipped(self) -> bool:
        """To the next turn that was skipped, wrapping round at the end."""
        skipped = (item for item, answer in self._answers.items() if any(j.skipped for j in answer.judgments))
        pages = sorted({page for item in skipped for page in self.pages.pages_with(item)})
        turns = [turn for turn in self._answered(pages) if turn.judgment.skipped]
        later = (turn for turn in turns if self.current and turn.position > self.current.position)
        return self._go(next(chain(later, turns), None))

    def visit(self, item: int) -> bool:
        """To a segment on this page, or else to its first open turn or its first of all. False if none."""
        here = self.current.page if self.current else -1
        turns = (turn for turn in self._turns_of(item) if not (turn.judgment.repeat or turn.judgment.check))
        return self._go(min(turns, key=lambda t: (t.page != here, not t.asked, not t.open), default=None))

    def return_to(self, turn: Turn) -> bool:
        """To a turn of an earlier session, if its outputs are still to be judged."""
        return self._find(turn.item, turn.judgment)

    def take_over(self, earlier: "TurnNavigator") -> bool:
        """To the turn that was shown before the judge gave their name, keeping the sides that they saw.

        Sides depend on the name. False if this judge has worked on the page before, or its outputs changed.
        """
        if (turn := earlier.current) is None or not self.return_to(turn):
            return False
        assert self.current is not None
        seen, number = earlier.page(turn.page), self.current.page
        if any(stored_like(self._input, each.item, each.judgment) for each in self.turns(number)):
            return False
        if seen and (page := self.page(number)) and set(seen.systems) == set(page.systems):
            self._taken_over[number] = seen.systems
        return self.return_to(turn) and self.current.texts == turn.texts

    def reload(self, items: Iterable[int]) -> None:
        """Read answers again after an undo or another process changed them, and go to what changed."""
        changed: list[tuple[int, Judgment]] = []
        for item in items:
            old = self._answers.get(item, NO_ANSWER).judgments
            self._answers[item] = self.store.answers.get(self.dataset, self.judge, item)
            changed += [(item, j) for j in set(old) ^ set(self._answers[item].judgments) if not j.automatic]
        changed = [(item, replace(j, check="") if j.check == EXAMPLE else j) for item, j in changed]
        if not changed:
            return
        self._frontier = 0
        self.resume()
        self._find(*changed[0])

    def _find(self, item: int, judgment: Judgment) -> bool:
        subject = subject_of(judgment)
        return self._go(next((t for t in self._turns_of(item) if subject_of(t.judgment) == subject), None))

    # The pages

    def _go(self, turn: Turn | None) -> bool:
        self.current = turn or self.current
        return turn is not None

    def _turns(self, numbers: Iterable[int]) -> Iterator[Turn]:
        for number in numbers:
            if number < len(self.pages) and (page := self.page(number)):
                yield from turns_on(page, number, self._input)

    def _turns_of(self, item: int) -> Iterator[Turn]:
        return (turn for turn in self._turns(self.pages.pages_with(item)) if turn.item == item)

    def _answered(self, numbers: Iterable[int]) -> Iterator[Turn]:
        """The turns that the judge was asked, and judged or skipped."""
        return (turn for turn in self._turns(numbers) if turn.asked and not turn.open)

    def _given(self, item: int) -> Collection[Judgment]:
        judgments = (each for each in self._answers[item].judgments if self.pages.asks_for(item, each))
        given = toward_completion(judgments, self.rules.protocol, self._input.texts.get(item, ()))
        return [*given, *self.pages.checks_given(item)]
