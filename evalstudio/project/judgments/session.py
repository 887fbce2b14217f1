"""One judge's way through a dataset's queue of unnamed outputs."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from evalstudio.annotations.answers import NO_ANSWER, Answer, Status
from evalstudio.annotations.judgments import ErrorSpan, Judgment, Outcome, Protocol
from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.core.judging_queue import JudgingQueue
from evalstudio.project.judgments.rules import Rules
from evalstudio.store.store import Store
from evalstudio.tasks.aligning.joining import identity

_REPEAT_GAP = 12
"""How many pairs lie between a pair and its repeat."""


@dataclass(frozen=True, slots=True)
class Turn:
    """What a judge is shown at once."""

    position: int
    item: int
    """The segment's id."""
    texts: tuple[str, ...]
    """From left to right."""
    judgment: Judgment
    """As it stands. Until it is given it is a draft: marked as skipped, with no time spent."""

    @property
    def open(self) -> bool:
        return self.judgment.skipped and not self.judgment.seconds

    @property
    def identical(self) -> bool:
        return len(self.texts) == 2 and self.texts[0].strip() == self.texts[1].strip()


class JudgingSession:
    """One judge's place in a dataset's queue. Each verdict is saved as one undo step, and brings the next.

    Even positions are the queue's own; the odd ones between them hold any repeats.
    """

    def __init__(self, store: Store, dataset: str, judge: str) -> None:
        self.store, self.dataset, self.judge = store, dataset, judge
        self.rules = Rules.of(store.dataset(dataset).settings)
        self._paired = self.rules.protocol is Protocol.PREFERENCE
        layers = store.layers(dataset)
        if any(layer.name == judge and layer.role is not Role.ANNOTATOR for layer in layers):
            raise ProjectError(f"{judge!r} is the name of a system or a reference. Judge under another name.")
        roles = (Role.SYSTEM, Role.GOLD) if self.rules.references else (Role.SYSTEM,)
        self._names = {layer.id: layer.name for layer in layers if layer.role in roles}
        self._texts: dict[int, dict[str, str]] = {}
        """For each segment, its outputs by layer."""
        for name in self._names.values():
            for item, answer in store.answers(dataset, name).items():
                if answer.texts:
                    self._texts.setdefault(item, {})[name] = answer.text
        present = {name for texts in self._texts.values() for name in texts}
        self.systems = len(present)
        systems = [number for number, name in self._names.items() if name in present]
        self._queue = JudgingQueue(self._texts, systems, self._paired, self.rules.seed, judge)
        self._end = 2 * (len(self._queue) + _REPEAT_GAP)
        known = any(layer.name == judge for layer in layers)
        self._answers = dict(store.answers(dataset, judge)) if known else {}
        self._frontier = 0
        """Every turn before this position has been given, or needs no asking."""
        self.total = sum(map(self._wanted, self._texts))
        self.current: Turn | None = None
        self.resume()

    def progress(self) -> tuple[int, int]:
        """How many of the `total` have been judged, and how many skipped."""
        own = [judgment for item in self._answers for judgment in self._given(item)]
        skipped = sum(judgment.skipped for judgment in own)
        return len(own) - skipped, skipped

    def unasked(self) -> int:
        """How many of those judged were never shown, since their outputs were identical."""
        return sum(j.automatic and not j.skipped for item in self._answers for j in self._given(item))

    # Going places

    def resume(self) -> None:
        """Go to the first turn that is still open; `current` is None if there is none."""
        self.current = next(
            (turn for turn in self._from(self._frontier) if turn.open and not turn.identical), None
        )
        self._frontier = self.current.position if self.current else self._end

    def back(self) -> bool:
        start = self.current.position if self.current else self._end
        given = (turn for turn in self._turns(range(start - 1, -1, -1), given=True) if not turn.identical)
        return self._go(next(given, None))

    def forward(self) -> bool:
        """To the next turn that has been given, or else to the first open one."""
        was = self.current
        later = self._turns(range(was.position + 1 if was else self._end, self._frontier), given=True)
        if not self._go(next((turn for turn in later if not turn.identical), None)):
            self.resume()
        return self.current != was

    def to_skipped(self) -> bool:
        """To the next turn that was skipped, going round."""
        start = self.current.position + 1 if self.current else 0
        turns = self._turns(
            [*range(start, self._frontier), *range(start), *range(self._frontier, self._end)], True
        )
        return self._go(next((turn for turn in turns if turn.judgment.skipped), None))

    def visit(self, item: int) -> bool:
        """To a segment's first open turn, or its first of all. False if it has nothing to judge."""
        turns = list(self._turns(2 * position for position in self._queue.positions(item)))
        return self._go(min(turns, key=lambda turn: (turn.identical, not turn.open), default=None))

    def return_to(self, turn: Turn) -> bool:
        """To a turn of an earlier sitting, if its outputs are still to be judged."""
        return self._find(turn.item, turn.judgment)

    def take_over(self, turn: Turn) -> bool:
        """To a turn that was shown before the judge had a name, from which the sides are drawn.

        Its sides stay as they were shown. False if the judge has worked on it before, or its outputs changed.
        """
        if not self.return_to(turn) or self._stored(turn.item, turn.judgment):
            return False
        assert self.current is not None
        names = filter(None, (turn.judgment.first, turn.judgment.second))
        if tuple(self._texts[turn.item][name] for name in names) != turn.texts:
            return False
        return self._go(replace(turn, position=self.current.position))

    def notice(self, items: Iterable[int]) -> None:
        """Take in what an undo or another process did to the judge's answers, and go to what changed."""
        changed: list[tuple[int, Judgment]] = []
        for item in items:
            old = self._answers.get(item, NO_ANSWER).judgments
            self._answers[item] = self.store.answer(self.dataset, self.judge, item)
            changed += [(item, j) for j in set(old) ^ set(self._answers[item].judgments) if not j.automatic]
        if not changed:
            return
        self._frontier = 0
        self.resume()
        self._find(*changed[0])

    def _find(self, item: int, judgment: Judgment) -> bool:
        offset = 2 * _REPEAT_GAP + 1 if judgment.repeat else 0
        turns = self._turns(2 * position + offset for position in self._queue.positions(item))
        return self._go(next((turn for turn in turns if _same(turn.judgment, judgment)), None))

    # Verdicts

    def prefer(self, outcome: Outcome, seconds: float = 0.0) -> None:
        """`FIRST` is the output on the left."""
        if not self._paired:
            raise InputError(f"The dataset's protocol is {self.rules.protocol}, not preference")
        self._give(replace(self._draft(), outcome=Outcome(outcome), skipped=False), seconds, "Judge a pair")

    def rate(self, value: float | None, seconds: float = 0.0) -> None:
        """A Likert step, or a score from 0 to 100, which closes the marking of errors."""
        protocol = self.rules.protocol
        if self._paired:
            raise InputError("The dataset's protocol is preference, which has no scores")
        if protocol is Protocol.LIKERT and value not in (1, 2, 3, 4, 5):
            raise InputError("A Likert rating is a whole number from 1 to 5")
        optional = value is None and self.rules.score_optional
        if not optional and (value is None or not 0 <= value <= 100):
            raise InputError("Give a score from 0 to 100 first")
        self._give(replace(self._draft(), value=value, skipped=False), seconds, "Rate an output")

    def skip(self, seconds: float = 0.0) -> None:
        """Leave this turn out. One that has been judged keeps its judgment."""
        if self._draft().skipped:
            self._give(self._draft(), max(seconds, 0.001), "Skip")
        else:
            self.forward()

    def mark(self, errors: Sequence[ErrorSpan], description: str = "Mark an error") -> None:
        """Save the errors marked so far. They count once `rate` has closed the turn."""
        draft = self._draft()
        length = len(self.current.texts[0]) if self.current else 0
        for error in errors:
            if (
                error.start is not None
                and not error.in_source
                and not 0 <= error.start <= (error.end or 0) <= length
            ):
                raise InputError(f"The error from {error.start} to {error.end} lies outside the text")
        self._save(replace(draft, errors=tuple(errors)), 0.0, description, go_on=False)

    def comment(self, text: str) -> None:
        if text != self._draft().comment:
            self._save(replace(self._draft(), comment=text), 0.0, "Comment", go_on=False)

    def _draft(self) -> Judgment:
        if self.current is None:
            raise ProjectError("There is nothing left to judge.")
        if self.current.identical:
            raise ProjectError("These outputs are identical, and are tied without asking.")
        return self.current.judgment

    def _give(self, judgment: Judgment, seconds: float, description: str) -> None:
        seconds = round(seconds, 3)
        self._save(replace(judgment, seconds=judgment.seconds + seconds), seconds, description, go_on=True)

    def _save(self, judgment: Judgment, seconds: float, description: str, go_on: bool) -> None:
        assert self.current is not None
        here, before = self.current, dict(self._answers)
        touched: dict[int, Answer] = {}

        def put(item: int, new: Judgment, spent: float = 0.0) -> None:
            old = touched.get(item) or self.store.answer(self.dataset, self.judge, item)
            kept = [j for j in old.judgments if not _same(j, new)]
            self._answers[item] = replace(old, judgments=(*kept, new), seconds=old.seconds + spent)
            status = Status.DONE if len(self._given(item)) >= self._wanted(item) else Status.IN_PROGRESS
            status = old.status if old.status is Status.FLAGGED else status
            touched[item] = self._answers[item] = replace(self._answers[item], status=status)

        try:
            with self.store.step(description):
                put(here.item, judgment, seconds)
                for name, text in () if self._paired else self._texts[here.item].items():
                    twin = replace(judgment, first=name, automatic=True, comment="")
                    twin = twin if twin.skipped else replace(twin, seconds=0.0)
                    stored = self._stored(here.item, twin)
                    if text == here.texts[0] and (stored is None or stored.automatic):
                        put(here.item, twin)
                # Identical pairs are tied as the queue passes them, so that they are as likely as any other.
                for turn in self._from(self._passed()) if go_on else ():
                    if turn.open and not turn.identical:
                        break
                    if turn.open:
                        put(
                            turn.item,
                            replace(turn.judgment, outcome=Outcome.TIE, skipped=False, automatic=True),
                        )
                self.store.put_answers(self.dataset, self.judge, touched, description)
        except BaseException:
            self._answers = before
            raise
        if go_on:
            self.resume()
        else:
            self.current = self._turn(here.position)

    # The queue

    def _passed(self) -> int:
        """Where the run of identical pairs before the frontier begins."""
        earlier = self._turns(range(self._frontier - 1, -1, -1))
        return next((turn.position for turn in earlier if not turn.open), 0)

    def _go(self, turn: Turn | None) -> bool:
        self.current = turn or self.current
        return turn is not None

    def _from(self, start: int) -> Iterator[Turn]:
        return self._turns(range(start, self._end))

    def _turns(self, positions: Iterable[int], given: bool = False) -> Iterator[Turn]:
        turns = (turn for position in positions if (turn := self._turn(position)))
        return (turn for turn in turns if not (given and turn.open))

    def _turn(self, position: int) -> Turn | None:
        repeat = position % 2 == 1
        place = position // 2 - repeat * _REPEAT_GAP
        if not 0 <= place < len(self._queue) or (repeat and not (self._paired and self.rules.repeats)):
            return None
        item, systems = self._queue[place]
        texts, names = self._texts[item], [self._names[system] for system in systems]
        if not all(name in texts for name in names):
            return None
        judgment = Judgment(self.rules.protocol, names[0], "".join(names[1:]), skipped=True)
        judgment = self._stored(item, judgment) or judgment
        if repeat:
            drawn = self._queue.draw("repeat", item, sorted(systems)) * 100 < self.rules.repeats
            if judgment.skipped or judgment.automatic or not drawn:
                return None
            swapped = Judgment(judgment.protocol, judgment.second, judgment.first, skipped=True, repeat=True)
            judgment = self._stored(item, swapped) or swapped
        elif judgment.automatic and not self._paired:
            return None
        shown = tuple(texts[name] for name in (judgment.first, judgment.second) if name)
        return Turn(position, item, shown, judgment)

    def _stored(self, item: int, like: Judgment) -> Judgment | None:
        return next((j for j in self._answers.get(item, NO_ANSWER).judgments if _same(j, like)), None)

    def _given(self, item: int) -> list[Judgment]:
        texts = self._texts.get(item, {})
        return [
            j
            for j in self._answers[item].judgments
            if j.protocol is self.rules.protocol and not j.repeat and (j.seconds or not j.skipped)
            if j.first in texts and (not j.second or j.second in texts)
        ]

    def _wanted(self, item: int) -> int:
        return math.comb(len(self._texts[item]), 1 + self._paired)


def _same(one: Judgment, other: Judgment) -> bool:
    return identity(one) == identity(other)
