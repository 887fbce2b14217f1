"""One judge's way through a dataset's queue of unnamed outputs."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import NamedTuple

from evalstudio.annotations.answers import NO_ANSWER, Answer, Status
from evalstudio.annotations.judgments import ErrorSpan, Judgment, Outcome
from evalstudio.annotations.protocols import is_draft, subject_of, toward_completion
from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.core.judging_queue import JudgingQueue
from evalstudio.project.judgments.rules import Rules
from evalstudio.store.store import Store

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
    """A draft until the judge gives a verdict or skips the turn."""

    @property
    def open(self) -> bool:
        return is_draft(self.judgment)

    @property
    def identical(self) -> bool:
        return len(self.texts) == 2 and self.texts[0].strip() == self.texts[1].strip()


class JudgingProgress(NamedTuple):
    judged: int = 0
    skipped: int = 0
    automatic: int = 0
    """How many of those judged were never shown, since their outputs were identical."""


class JudgingSession:
    """One judge's place in a dataset's queue. Each verdict is saved as one undo step, and brings the next.

    Even positions are the queue's own; the odd ones between them hold any repeats.
    """

    def __init__(self, store: Store, dataset: str, judge: str) -> None:
        self.store, self.dataset, self.judge = store, dataset, judge
        self.rules = Rules.of(store.datasets.get(dataset).settings)
        self._paired = self.rules.spec.paired
        layers = store.layers.all(dataset)
        if any(layer.name == judge and layer.role is not Role.ANNOTATOR for layer in layers):
            raise ProjectError(f"{judge!r} is the name of a system or a reference. Judge under another name.")
        self._names = {layer.id: layer.name for layer in layers if layer.role in self.rules.judged_roles}
        self._texts: dict[int, dict[str, str]] = {}
        """For each segment, its outputs by layer."""
        for name in self._names.values():
            for item, answer in store.answers.all(dataset, name).items():
                if answer.texts:
                    self._texts.setdefault(item, {})[name] = answer.text
        present = {name for texts in self._texts.values() for name in texts}
        self.systems = len(present)
        systems = [number for number, name in self._names.items() if name in present]
        self._queue = JudgingQueue(self._texts, systems, self._paired, self.rules.seed, judge)
        self._end = 2 * (len(self._queue) + _REPEAT_GAP)
        known = any(layer.name == judge for layer in layers)
        self._answers = dict(store.answers.all(dataset, judge)) if known else {}
        self._frontier = 0
        """Every turn before this position has been given, or needs no asking."""
        self.total = sum(self.rules.spec.judgments_needed(len(texts)) for texts in self._texts.values())
        self.current: Turn | None = None
        self.resume()

    def progress(self) -> JudgingProgress:
        given = [judgment for item in self._answers for judgment in self._given(item)]
        verdicts = [judgment for judgment in given if not judgment.skipped]
        return JudgingProgress(len(verdicts), len(given) - len(verdicts), sum(j.automatic for j in verdicts))

    # Moving along the queue

    def resume(self) -> None:
        """Go to the first turn that is still open; `current` is None if there is none."""
        ahead = self._turns(range(self._frontier, self._end))
        self.current = next((turn for turn in ahead if turn.open and not turn.identical), None)
        self._frontier = self.current.position if self.current else self._end

    def back(self) -> bool:
        start = self.current.position if self.current else self._end
        return self._go(next(self._answered(range(start - 1, -1, -1)), None))

    def forward(self) -> bool:
        """To the next turn that has been given, or else to the first open one."""
        was = self.current
        later = self._answered(range(was.position + 1 if was else self._end, self._frontier))
        if not self._go(next(later, None)):
            self.resume()
        return self.current != was

    def to_skipped(self) -> bool:
        """To the next turn that was skipped, wrapping round at the end."""
        start = self.current.position + 1 if self.current else 0
        turns = self._answered(
            [*range(start, self._frontier), *range(start), *range(self._frontier, self._end)]
        )
        return self._go(next((turn for turn in turns if turn.judgment.skipped), None))

    def visit(self, item: int) -> bool:
        """To a segment's first open turn, or its first of all. False if it has nothing to judge."""
        turns = list(self._turns(2 * position for position in self._queue.positions(item)))
        return self._go(min(turns, key=lambda turn: (turn.identical, not turn.open), default=None))

    def return_to(self, turn: Turn) -> bool:
        """To a turn of an earlier session, if its outputs are still to be judged."""
        return self._find(turn.item, turn.judgment)

    def take_over(self, turn: Turn) -> bool:
        """To a turn that was shown before the judge gave their name, keeping the sides that they saw.

        Sides depend on the name. False if this judge has worked on the turn before, or its outputs changed.
        """
        if not self.return_to(turn) or self._stored(turn.item, turn.judgment):
            return False
        assert self.current is not None
        names = filter(None, (turn.judgment.first, turn.judgment.second))
        if tuple(self._texts[turn.item][name] for name in names) != turn.texts:
            return False
        return self._go(replace(turn, position=self.current.position))

    def reload(self, items: Iterable[int]) -> None:
        """Read answers again after an undo or another process changed them, and go to what changed."""
        changed: list[tuple[int, Judgment]] = []
        for item in items:
            old = self._answers.get(item, NO_ANSWER).judgments
            self._answers[item] = self.store.answers.get(self.dataset, self.judge, item)
            changed += [(item, j) for j in set(old) ^ set(self._answers[item].judgments) if not j.automatic]
        if not changed:
            return
        self._frontier = 0
        self.resume()
        self._find(*changed[0])

    def _find(self, item: int, judgment: Judgment) -> bool:
        offset = 2 * _REPEAT_GAP + 1 if judgment.repeat else 0
        turns = self._turns(2 * position + offset for position in self._queue.positions(item))
        return self._go(
            next((turn for turn in turns if subject_of(turn.judgment) == subject_of(judgment)), None)
        )

    # Verdicts

    def prefer(self, outcome: Outcome, seconds: float = 0.0) -> None:
        """`FIRST` is the output on the left."""
        if not self._paired:
            raise InputError(f"The dataset's protocol is {self.rules.protocol}, not preference")
        self._give(replace(self._draft(), outcome=Outcome(outcome), skipped=False), seconds, "Judge a pair")

    def rate(self, value: float | None, seconds: float = 0.0) -> None:
        """A value on the protocol's scale. Where errors are marked, it closes the turn."""
        if self._paired:
            raise InputError(f"The dataset's protocol is {self.rules.protocol}, which has no scores")
        if value is not None or not self.rules.score_optional:
            self.rules.spec.check_value(value)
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
        for error in (error for error in errors if not error.in_source):
            if error.start is not None and not 0 <= error.start <= (error.end or 0) <= length:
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
            old = touched.get(item) or self.store.answers.get(self.dataset, self.judge, item)
            kept = [j for j in old.judgments if subject_of(j) != subject_of(new)]
            self._answers[item] = replace(old, judgments=(*kept, new), seconds=old.seconds + spent)
            complete = len(self._given(item)) >= self.rules.spec.judgments_needed(len(self._texts[item]))
            status = Status.DONE if complete else Status.IN_PROGRESS
            status = old.status if old.status is Status.FLAGGED else status
            touched[item] = self._answers[item] = replace(self._answers[item], status=status)

        try:
            with self.store.step(description):
                put(here.item, judgment, seconds)
                if not self._paired:
                    for copy in self._copies(here, judgment):
                        put(here.item, copy)
                elif go_on:
                    for turn in self._identical_at_frontier():
                        put(
                            turn.item,
                            replace(turn.judgment, outcome=Outcome.TIE, skipped=False, automatic=True),
                        )
                self.store.answers.put_many(self.dataset, self.judge, touched, description)
        except BaseException:
            self._answers = before
            raise
        if go_on:
            self.resume()
        else:
            self.current = self._turn(here.position)

    def _copies(self, turn: Turn, judgment: Judgment) -> Iterator[Judgment]:
        """The judgment again for each system that wrote the same text, unless that was judged itself."""
        seconds = judgment.seconds if judgment.skipped else 0.0
        for name, text in self._texts[turn.item].items():
            copy = replace(judgment, first=name, automatic=True, comment="", seconds=seconds)
            stored = self._stored(turn.item, copy)
            if text == turn.texts[0] and (stored is None or stored.automatic):
                yield copy

    def _identical_at_frontier(self) -> Iterator[Turn]:
        """The open pairs of identical outputs that lie before the next pair to be asked.

        They are tied only as the queue passes them, so that they are sampled as often as any other pair.
        """
        earlier = self._turns(range(self._frontier - 1, -1, -1))
        start = next((turn.position for turn in earlier if not turn.open), 0)
        still_open = (turn for turn in self._turns(range(start, self._end)) if turn.open)
        return takewhile(lambda turn: turn.identical, still_open)

    # The queue

    def _go(self, turn: Turn | None) -> bool:
        self.current = turn or self.current
        return turn is not None

    def _turns(self, positions: Iterable[int]) -> Iterator[Turn]:
        return filter(None, map(self._turn, positions))

    def _answered(self, positions: Iterable[int]) -> Iterator[Turn]:
        """The turns that the judge was shown, and judged or skipped."""
        return (turn for turn in self._turns(positions) if not turn.open and not turn.identical)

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
        judgments, subject = self._answers.get(item, NO_ANSWER).judgments, subject_of(like)
        return next((judgment for judgment in judgments if subject_of(judgment) == subject), None)

    def _given(self, item: int) -> Collection[Judgment]:
        return toward_completion(
            self._answers[item].judgments, self.rules.protocol, self._texts.get(item, ())
        )
