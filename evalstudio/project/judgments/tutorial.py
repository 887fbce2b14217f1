"""A judge's first pages, which have known answers: the lead's examples, or else damaged outputs.

Their segments stay out of the campaign's sample. A judge who has been told what an output deserves, or that
it is the better of two, would carry that into a verdict that counts.
"""

import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import islice

from evalstudio.annotations.answers import Answer
from evalstudio.annotations.campaigns import Plan, outputs_of
from evalstudio.annotations.checks import EXAMPLE, TUTORIAL
from evalstudio.annotations.corpus import Corpus
from evalstudio.annotations.judgments import ErrorSpan, Judgment, Outcome, Protocol
from evalstudio.annotations.protocols import PROTOCOLS, subject_of
from evalstudio.core.errors import InputError
from evalstudio.core.text.damage import Damage, damaged
from evalstudio.metrics.human.consistency import winner
from evalstudio.metrics.human.questions import question_scores
from evalstudio.project.judgments.pages import JudgingInput, JudgingPage
from evalstudio.project.judgments.turns import Turn
from evalstudio.store.store import Store

FEWEST_SEGMENTS = 5 * len(Damage)
"""Fewer cannot spare a segment for each kind of damage."""
_LONG_OUTPUT = 160
"""Characters. Shorter outputs are preferred, as they are quick to read."""


@dataclass(frozen=True, slots=True)
class Lesson:
    page: JudgingPage
    example: Judgment | None = None
    damage: Damage | None = None


@dataclass(frozen=True, slots=True)
class Feedback:
    right: bool
    explanation: str


def examples(store: Store, dataset: str) -> dict[int, list[Judgment]]:
    """The judgments that have been marked as the tutorial, by segment."""
    marked: dict[int, dict[object, Judgment]] = {}
    for layer in store.layers.all(dataset):
        for item, answer in store.answers.all(dataset, layer.name).items():
            for judgment in (j for j in answer.judgments if j.check == EXAMPLE):
                marked.setdefault(item, {})[subject_of(judgment)] = judgment
    return {item: list(marked[item].values()) for item in store.items.ids(dataset) if item in marked}


def is_example(answer: Answer, judgment: Judgment) -> bool:
    return subject_of(replace(judgment, check=EXAMPLE)) in map(subject_of, answer.judgments)


def toggle_example(store: Store, dataset: str, judge: str, turn: Turn) -> bool:
    """Put a copy of a judgment into the tutorial, or take it out. True if it is in."""
    if turn.judgment.skipped or turn.judgment.check:
        raise InputError(
            "Only a verdict of your own can be an example", remedy="Judge this, and go back to it."
        )
    copy = replace(turn.judgment, check=EXAMPLE, seconds=0.0, automatic=False)
    answer = store.answers.get(dataset, judge, turn.item)
    adding = not is_example(answer, copy)
    kept = [j for j in answer.judgments if subject_of(j) != subject_of(copy)]
    changed = replace(answer, judgments=(*kept, *[copy] * adding))
    store.answers.put_many(dataset, judge, {turn.item: changed}, "Change the tutorial")
    return adding


def can_teach(judgment: Judgment, plan: Plan, protocol: Protocol) -> bool:
    """Whether it is an example, and of what this campaign asks."""
    fits = judgment.check == EXAMPLE and judgment.protocol is protocol
    return fits and outputs_of(judgment) <= {*plan.systems}


def tutorial_segments(corpus: Corpus, plan: Plan, protocol: Protocol) -> set[int]:
    """The ids of those that the tutorial takes, which no judge is then dealt."""
    if not plan.tutorial:
        return set()
    taught = {
        item.id
        for layer in corpus.layers
        for item, answer in zip(corpus.items, layer.answers, strict=True)
        if answer.judgments and any(can_teach(judgment, plan, protocol) for judgment in answer.judgments)
    }
    columns = {name: corpus.layer(name).answers for name in plan.systems}
    texts = {
        item.id: {name: answers[n].texts[0] for name, answers in columns.items() if answers[n].texts}
        for n, item in enumerate(corpus.items)
    }
    if taught or sum(len(own) == len(columns) for own in texts.values()) < FEWEST_SEGMENTS:
        return taught
    return set(_to_damage(texts, plan.systems))


def _to_damage(texts: Mapping[int, Mapping[str, str]], systems: Collection[str]) -> dict[int, str]:
    """An output for each kind of damage, by segment. A hand-out, with fewer segments, finds the same."""
    longest = {
        item: max((len(own[name]), own[name]) for name in systems)[1]
        for item, own in texts.items()
        if all(name in own for name in systems)
    }

    def rank(item: int) -> tuple[bool, int, int]:
        return len(longest[item]) > _LONG_OUTPUT, zlib.crc32(longest[item].encode("utf-8", "replace")), item

    ranked = ((item, longest[item]) for item in sorted(longest, key=rank))
    usable = (each for each in ranked if all(damaged(each[1], damage) for damage in Damage))
    return dict(islice(usable, len(Damage)))


def lessons(given: JudgingInput, plan: Plan, dealt: Collection[int]) -> list[Lesson]:
    """Without examples, one for each kind of damage. None is on a segment that the judge was `dealt`."""
    own = [
        Lesson(JudgingPage((item,), systems, check=TUTORIAL), example)
        for item, judgments in examples(given.store, given.dataset).items()
        for example in judgments
        for systems in [tuple(filter(None, (example.first, example.second)))]
        if can_teach(example, plan, given.rules.protocol)
        and item not in dealt
        and set(systems) <= given.texts.get(item, {}).keys()
    ]
    if own:
        return own
    spare = _to_damage(
        {item: texts for item, texts in given.texts.items() if item not in dealt}, plan.systems
    )
    made = []
    for number, (damage, (item, text)) in enumerate(zip(Damage, spare.items(), strict=False)):
        authors = sorted(plan.systems, key=lambda name: given.texts[item][name] != text)
        systems = tuple(authors[: 1 + given.rules.spec.paired])
        replaced = {(item, name): text for name in systems}
        replaced[item, systems[number % len(systems)]] = damaged(text, damage) or ""
        made.append(Lesson(JudgingPage((item,), systems, check=TUTORIAL, replaced=replaced), damage=damage))
    return made


def feedback(given: JudgingInput, lesson: Lesson, turn: Turn) -> Feedback:
    """On the verdict that closed the turn."""
    if lesson.example:
        return _against_example(given, lesson.example, turn)
    judgment, spec = turn.judgment, given.rules.spec
    if spec.paired:
        on_left = turn.texts[0] == damaged(turn.texts[1], lesson.damage)
        bad, good = ("left", "right") if on_left else ("right", "left")
        explanation = f"The {good} one is better. We damaged the {bad} one. {lesson.damage}."
        return Feedback(judgment.outcome is (Outcome.SECOND if on_left else Outcome.FIRST), explanation)
    if spec.edits:
        right, advice = judgment.post_edit != turn.texts[0], "It needs to be put right."
    elif spec.marks_errors:
        right = any(map(_is_serious, judgment.errors)) and (judgment.value or 0) <= 70
        advice = "Mark that as a major error, and give any score no higher than 70."
    elif spec.mean:
        middle = sum(spec.scale) / 2
        right, advice = (judgment.value or 0) <= middle, f"It deserves {middle:g} at most."
    else:
        scores = (s for field in given.store.fields.all(given.dataset) for s in question_scores(field, ""))
        given_numbers = [(s.metric, s.number(judgment.answers_to(s.question))) for s in scores]
        worse = [
            n != m.limits[m.higher_is_better]
            for m, n in given_numbers
            if m.higher_is_better is not None and n is not None
        ]
        right, advice = any(worse) or not worse, "It does not deserve the best answers."
    original = given.texts[turn.item][judgment.first]
    return Feedback(right, f"We damaged this output. {lesson.damage}. {advice}\n\nIt was: {original}")


def _is_serious(error: ErrorSpan) -> bool:
    return error.severity in ("major", "critical")


def _overlaps(error: ErrorSpan, other: ErrorSpan) -> bool:
    if error.start is None or other.start is None or error.in_source or other.in_source:
        # An omission can be marked with or without its words in the source.
        return all(each.start is None or each.in_source for each in (error, other))
    return error.start < (other.end or 0) and other.start < (error.end or 0)


def _against_example(given: JudgingInput, example: Judgment, turn: Turn) -> Feedback:
    judgment, spec, text = turn.judgment, PROTOCOLS[example.protocol], turn.texts[0]
    said: list[tuple[bool, str]] = []
    if spec.paired:
        sides = {judgment.first: "The left one is better.", judgment.second: "The right one is better."}
        said.append((winner(judgment) == winner(example), sides.get(winner(example), "Neither is better.")))
    if example.value is not None:
        leeway = 1 if spec.stepped else 15
        near = judgment.value is None or abs(judgment.value - example.value) <= leeway
        said.append((near, f"It was rated {example.value:g}. Anything within {leeway} of that is right."))
    for error in example.errors:
        marked = given.store.items.get(turn.item).text if error.in_source else text
        words = "an omission" if error.start is None else f"“{marked[error.start : error.end]}”"
        seen = any(_overlaps(error, own) for own in judgment.errors) or not _is_serious(error)
        said.append((seen, f"{error.severity.capitalize()} error: {words}. {error.category}".strip()))
    if spec.marks_errors and not any(map(_is_serious, example.errors)):
        said.append((not any(map(_is_serious, judgment.errors)), "It has no major errors."))
    if example.post_edit is not None:
        edit = "It needs no edit." if example.post_edit == text else f"It was edited to: {example.post_edit}"
        said.append(((judgment.post_edit == text) == (example.post_edit == text), edit))
    for field in given.store.fields.all(given.dataset):
        if answers := example.answers_to(field.name):
            same = not field.values or judgment.answers_to(field.name) == answers
            said.append((same, f"{field.name}: {', '.join(answers)}"))
    explanation = "\n".join(line for _, line in said) + f"\n\n{example.comment}" * bool(example.comment)
    return Feedback(all(right for right, _ in said), explanation)
