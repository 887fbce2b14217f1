"""Making a rating study, and writing each rater's list."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, count
from math import lcm
from pathlib import Path
from random import Random

from evalstudio.core.conditions import is_suite_item
from evalstudio.core.datasets import Field, Subject
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.core.items import Item
from evalstudio.core.progress import Progress, silent
from evalstudio.core.rating_studies import (
    CONDITION,
    ITEM,
    LIST,
    LISTS,
    OTHER_CONDITION,
    RATED_TASKS,
)
from evalstudio.core.results import counted
from evalstudio.core.suites import Design
from evalstudio.formats.acceptability import read_fillers
from evalstudio.formats.files.source import Source
from evalstudio.project.acceptability import studies
from evalstudio.project.acceptability.lists import first_lists, longest_run, pseudo_random_order
from evalstudio.project.acceptability.studies import CHOICE, RATING
from evalstudio.project.teamwork.handing_out import Handout, check_distinct, write_into_folder
from evalstudio.store.ids import unpredictable
from evalstudio.store.shares import HandoutOptions, Round, Share
from evalstudio.store.store import Store

STEPS = range(2, 10)
"""How many steps a scale can have. Each has a digit for its key."""
_BLIND = HandoutOptions(suggestions=False, metadata=(), lock_scheme=True)


@dataclass(frozen=True, slots=True)
class StudyPlan:
    dataset: str
    method: str = RATING
    steps: int = 7
    """Of the rating scale."""
    fillers: str | Source = ""
    """Another dataset's name, or a file."""
    count: int = 0
    """How many of the items to sample; 0 for all."""
    filler_count: int = 0
    """How many of the fillers to sample; 0 for up to twice as many as there are items."""
    instructions: str = ""
    """For the raters. The first line stands under every sentence."""
    seed: int = 0


def usual_instructions(method: str, steps: int) -> str:
    question = f"How natural does it sound? Press 1 (not at all) to {steps} (completely)."
    if method == CHOICE:
        question = "Which of the two sentences sounds more natural? Press 1 or 2."
    return f"{question}\nGo by your first impression, and not by rules from school."


def plan_trials(store: Store, plan: StudyPlan) -> list[Item]:
    """Every version of every item, and the fillers."""
    if (
        plan.method not in (RATING, CHOICE)
        or plan.steps not in STEPS
        or min(plan.count, plan.filler_count) < 0
    ):
        remedy = f"The method is {RATING} or {CHOICE}, a scale has 2 to 9 steps, and counts are not negative."
        raise InputError("That is no study that can be run", remedy=remedy)
    random, items = Random(plan.seed), studies.rated_items(store, plan.dataset)
    if not (items := [item for item in items if _versions(item, plan.method)]):
        raise ProjectError(f"No item of {plan.dataset} has two different sentences to choose between.")
    own = {text for item in items for text in studies.sentences_of(item).values()}
    items = [items[index] for index in _sample(len(items), plan.count, random)]
    versions = [_versions(item, plan.method) for item in items]
    trials = []
    for item, shown, lists in zip(items, versions, first_lists(list(map(len, versions))), strict=True):
        sentences = studies.sentences_of(item)
        for names, number in zip(shown, lists, strict=True):
            meta = {ITEM: item.key, **dict(zip((CONDITION, OTHER_CONDITION), names, strict=False))}
            meta |= {LIST: str(number + 1), LISTS: str(len(shown))}
            trials.append(Item(studies.trial_text([sentences[name] for name in names]), meta=meta))
    fillers = [texts for texts in dict.fromkeys(_fillers(store, plan, random)) if own.isdisjoint(texts)]
    if plan.fillers and not fillers:
        raise InputError(f"The fillers are all sentences of {plan.dataset}", remedy="Choose other sentences.")
    for index in _sample(len(fillers), plan.filler_count or 2 * len(items), random):
        trials.append(Item(studies.trial_text(fillers[index]), meta={CONDITION: studies.FILLER}))
    return trials


def _sample(size: int, wanted: int, random: Random) -> list[int]:
    return sorted(random.sample(range(size), min(wanted or size, size)))


def _versions(item: Item, method: str) -> list[tuple[str, ...]]:
    """The conditions that a trial can show: one, or two that differ in just one factor, each way round."""
    sentences = studies.sentences_of(item)
    if method == RATING:
        return [(name,) for name in sentences]
    factors = (
        [dict(zip(sentences, levels, strict=True)) for _, levels in Design.of([item]).factors]
        if is_suite_item(item)
        else []
    )
    return [
        shown
        for one, other in combinations(sentences, 2)
        if sentences[one] != sentences[other] and (is_suite_item(item) or one == studies.GRAMMATICAL)
        if sum(level[one] != level[other] for level in factors) < 2
        for shown in ((one, other), (other, one))
    ]


def _fillers(store: Store, plan: StudyPlan, random: Random) -> list[tuple[str, ...]]:
    if isinstance(plan.fillers, Source):
        rows = read_fillers(plan.fillers, 2 if plan.method == CHOICE else 1)
        return [tuple(random.sample(row, len(row))) for row in rows]
    if not plan.fillers:
        return []
    items = store.items.all(plan.fillers)
    if store.datasets.get(plan.fillers).task not in RATED_TASKS:
        if plan.method == CHOICE:
            remedy = "Take them from minimal pairs, a suite, or a table with two sentences in each row."
            raise InputError("A forced choice needs two sentences for each filler", remedy=remedy)
        return [(item.text,) for item in items if item.text.strip()]
    # Conditions take turns, so that fillers are good and bad alike.
    return [
        tuple(studies.sentences_of(item)[name] for name in versions[turn % len(versions)])
        for turn, item in enumerate(items)
        if (versions := _versions(item, plan.method))
    ]


def _in_list(trials: Sequence[Item], number: int) -> list[Item]:
    return [
        trial
        for trial in trials
        if ITEM not in trial.meta or number % _number(trial, LISTS) + 1 == _number(trial, LIST)
    ]


def _number(trial: Item, name: str) -> int:
    if not (text := trial.meta.get(name, "")).isdecimal() or not int(text):
        raise ProjectError(f"The trial {trial.key} is in no list, so its study cannot be handed out.")
    return int(text)


def _condition(trial: Item) -> str | None:
    """For keeping like trials apart. The sides of a forced choice must be free to repeat."""
    if ITEM not in trial.meta:
        return None
    return "\n".join(sorted(trial.meta.get(name, "") for name in (CONDITION, OTHER_CONDITION)))


def describe_lists(trials: Sequence[Item]) -> str:
    """What each rater will get, in a few sentences."""
    lists = lcm(*(_number(trial, LISTS) for trial in trials if ITEM in trial.meta))
    conditions = list(map(_condition, _in_list(trials, 0)))
    fillers = conditions.count(None)
    sizes = f"{counted(len(conditions) - fillers, 'item')} and {counted(fillers, 'filler')}"
    words = f"{counted(lists, 'list')}, each with {sizes}."
    if lists > 1:
        words += f" The design is balanced with a multiple of {lists} raters."
    if (run := longest_run(conditions)) > 1 and len(set(conditions) - {None}) > 1:
        words += f" With so few fillers, up to {run} items of one condition follow each other."
    return words


def preview_study(store: Store, plan: StudyPlan | str) -> str:
    """For a plan, or a study by its name."""
    return describe_lists(store.items.all(plan) if isinstance(plan, str) else plan_trials(store, plan))


def start_study(
    store: Store, plan: StudyPlan, raters: Collection[str], folder: Path, progress: Progress = silent
) -> list[Handout]:
    """Make the study, and write a file for each rater, as one step."""
    trials = plan_trials(store, plan)
    if plan.method == CHOICE:
        name, question = "Sentence choices", Field("better sentence", ("1", "2"))
    else:
        values = tuple(map(str, range(1, plan.steps + 1)))
        name, question = "Sentence ratings", Field("acceptability", values, ordered=True)
    guidelines = plan.instructions.strip() or usual_instructions(plan.method, plan.steps)
    question = replace(question, subject=Subject.ITEM, description=guidelines.split("\n")[0], required=True)
    with store.step("Hand out for ratings"):
        name, _ = studies.add_study(store, plan.dataset, name, plan.method, question, trials, guidelines)
        return add_raters(store, name, raters, folder, progress)


def add_raters(
    store: Store, study: str, raters: Collection[str], folder: Path, progress: Progress = silent
) -> list[Handout]:
    """Each gets the first list that nobody has, such as one that was withdrawn, in an order of their own."""
    if not (people := [name.strip() for name in raters if name.strip()]):
        raise InputError("There are no raters", remedy="Give a name or a code for each.")
    check_distinct(people)
    trials, rounds = store.items.all(study), store.shares.rounds(study)
    earlier = {share.annotator.casefold() for each in rounds for share in each.shares}
    if again := [person for person in people if person.casefold() in earlier]:
        remedy = (
            f"A rater sees each item once. To write a lost file again, open {study} and choose Who has what."
        )
        raise InputError(f"{again[0]} has had a list of this study", remedy=remedy)
    if not any(ITEM in trial.meta for trial in trials):
        raise ProjectError(f"{study} no longer has its lists. Start a new study.")
    taken = {share.part for each in rounds for share in each.given}
    shares = []
    for person, number in zip(people, (number for number in count() if number not in taken), strict=False):
        own = _in_list(trials, number)
        order = pseudo_random_order(list(map(_condition, own)), unpredictable())
        shares.append(Share(person, tuple(own[index].id for index in order), number))
    new = {study: Round(store.shares.next_number(study), tuple(shares), _BLIND)}
    return write_into_folder(store, new, people, folder, progress)
