"""A judge's pages, with a tutorial before them and attention checks among them."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from evalstudio.annotations.campaigns import Plan
from evalstudio.annotations.checks import ATTENTION
from evalstudio.annotations.judgments import Judgment, Protocol
from evalstudio.annotations.protocols import is_draft
from evalstudio.core.text.damage import damaged
from evalstudio.metrics.human.questions import question_scores
from evalstudio.project.judgments.pages import JudgingInput, JudgingPage, PageSource
from evalstudio.project.judgments.turns import turns_on
from evalstudio.project.judgments.tutorial import Lesson, lessons

_USUAL_SHARE = 0.05
_FEWEST_CHECKS = 12
"""With so many, guessing is caught 93% of the time, and passing nine in ten is doubted 3% of the time."""
_DAMAGED_PER_INTACT = 3
"""What is asked again is sometimes intact. That measures consistency, and makes a repeat no sure sign."""
_GAP = 3
"""Pages between a page and its check, where there are enough."""


def check_count(plan: Plan, share: int) -> int:
    """How many damaged outputs a judge with so many judgments gets."""
    if plan.checks is not None:
        return min(plan.checks, share // 2)
    return min(max(round(_USUAL_SHARE * share), _FEWEST_CHECKS), share // 3)


def check_cost(plan: Plan, share: int) -> int:
    """How many judgments they take, with the intact repeats among them."""
    return (count := check_count(plan, share)) + count // _DAMAGED_PER_INTACT


def plan_for_file(plan: Plan, share: int, has_begun: bool) -> Plan:
    """The plan of a hand-out with so many judgments. A judge's later files need fewer checks."""
    if not has_begun:
        return plan
    checks = _USUAL_SHARE * share if plan.checks is None else plan.checks / plan.rounds
    return replace(plan, tutorial=False, checks=math.ceil(checks))


def has_judged(judgments: Sequence[Judgment], protocol: Protocol) -> bool:
    return any(j.protocol is protocol and not (j.check or is_draft(j)) for j in judgments)


class CheckedPages(PageSource):
    """After the lessons, even numbers are the other source's pages, and the odd ones hold any checks.

    A check follows the page that it repeats, so it cannot colour a judgment that counts. It adds to the
    judge's progress, and keeps its segments unfinished, as any other page does.
    """

    def __init__(self, given: JudgingInput, pages: PageSource, plan: Plan) -> None:
        self._given, self._pages = given, pages
        self._draw = given.rules.draw
        begun = any(has_judged(answer.judgments, given.rules.protocol) for answer in given.answers.values())
        taught = plan.tutorial and not begun
        self.lessons: Sequence[Lesson] = lessons(given, plan, pages.needed) if taught else ()
        self._short: dict[object, bool] = {}
        self._share = pages.end
        self._quota = check_cost(plan, self._share) if self._can_be_marked() else 0
        self._place_checks()

    def _can_be_marked(self) -> bool:
        given = self._given
        fields = (field for field in given.store.fields.all(given.dataset) if field.is_for_judges)
        scores = (score for field in fields for score in question_scores(field, field.name))
        return given.rules.protocol is not Protocol.QUESTIONS or any(
            s.metric.higher_is_better is not None for s in scores
        )

    def _place_checks(self) -> None:
        """Evenly, with some chance. A check depends only on the pages before it, so more may follow."""
        self._checks: dict[int, JudgingPage] = {}
        self._numbers: defaultdict[int, list[int]] = defaultdict(list)
        extra, judge = Counter[int](), self._given.judge
        earlier: list[JudgingPage] = []
        passed = placed = 0
        for number in range(len(self._pages) if self._quota else 0):
            if placed >= self._quota:
                break
            if (page := self._pages.page(number)) is None or page.repeat:
                continue
            earlier.append(page)
            passed += len(self._items_asked(page))
            # They are due a little early, so that the last ones still find pages to lie between.
            due = self._quota * passed / max(0.9 * self._share, 1)
            if due < placed + self._draw("when", judge, placed):
                continue
            ripe = len(earlier) - min(_GAP, self._share // len(self._items_asked(page) or [0]) // 4)
            drawn = sorted(range(ripe), key=lambda place: self._draw("which", judge, number, place))[:20]
            # An output that is too short to damage would use up a check and test nothing.
            for place in sorted(drawn, key=lambda place: self._has_short_output(earlier[place])):
                if check := self._check_of(earlier[place], placed):
                    del earlier[place]
                    self._checks[number] = check
                    extra.update(self._items_asked(check))
                    placed = extra.total()
                    for item in check.items:
                        self._numbers[item].append(number)
                    break
        self.needed = {item: count + extra[item] for item, count in self._pages.needed.items()}
        self._placed = placed

    def _has_short_output(self, page: JudgingPage) -> bool:
        if (key := (page.items, page.systems)) not in self._short:
            texts = (text for turn in turns_on(page, 0, self._given) for text in turn.texts)
            self._short[key] = any(damaged(text) is None for text in texts)
        return self._short[key]

    def _items_asked(self, page: JudgingPage) -> list[int]:
        """A segment for each verdict."""
        return [turn.item for turn in turns_on(page, 0, self._given)]

    def _check_of(self, page: JudgingPage, placed: int) -> JudgingPage | None:
        """The page with its columns reversed, and most of its outputs damaged. None if they are too short."""
        texts, paired, judge = self._given.texts, self._given.rules.spec.paired, self._given.judge
        groups: list[tuple[str, ...]] = [page.systems] if paired else [(system,) for system in page.systems]
        items = page.items[: math.ceil((self._quota - placed) / len(groups))]
        cells = [(i, group) for i in items for group in groups if set(group) <= texts.get(i, {}).keys()]
        cells.sort(key=lambda cell: self._draw("cell", judge, cell[0], groups.index(cell[1])))
        replaced, usable = dict[tuple[int, str], str](), False
        for count, (item, group) in enumerate(cells, placed + 1):
            system = group[int(self._draw("side", judge, item, count) * len(group))]
            spoilt = damaged(texts[item][system])
            usable |= spoilt is not None
            # Identical outputs would be tied without asking.
            same = paired and len({texts[item][name].strip() for name in group}) == 1
            if spoilt and (same or count % (_DAMAGED_PER_INTACT + 1)):
                replaced |= {(item, name): texts[item][system] for name in group}
                replaced[item, system] = spoilt
        return JudgingPage(items, page.systems[::-1], check=ATTENTION, replaced=replaced) if usable else None

    @property
    def end(self) -> int:
        to_come = self._pages.end > sum(self._pages.needed.values())
        return self._pages.end + max(self._placed, self._quota * to_come)

    def asks_for(self, item: int, judgment: Judgment) -> bool:
        return self._pages.asks_for(item, judgment)

    def checks_given(self, item: int) -> list[Judgment]:
        pages = (self._checks[number] for number in self._numbers.get(item, ()))
        turns = (turn for page in pages for turn in turns_on(page, 0, self._given))
        return [turn.judgment for turn in turns if turn.item == item and not turn.open]

    def extend(self) -> bool:
        if extended := self._pages.extend():
            self._place_checks()
        return extended

    def __len__(self) -> int:
        return len(self.lessons) + 2 * len(self._pages)

    def page(self, number: int) -> JudgingPage | None:
        if number < len(self.lessons):
            return self.lessons[number].page
        place, is_check = divmod(number - len(self.lessons), 2)
        return self._checks.get(place) if is_check else self._pages.page(place)

    def pages_with(self, item: int) -> Sequence[int]:
        first = len(self.lessons)
        return sorted(
            [
                *(number for number, lesson in enumerate(self.lessons) if item in lesson.page.items),
                *(first + 2 * number for number in self._pages.pages_with(item)),
                *(first + 2 * number + 1 for number in self._numbers.get(item, ())),
            ]
        )
