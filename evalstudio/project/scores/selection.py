"""Who is scored against whom, and with which settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.core.datasets import Role, Settings, as_settings, usual_gold
from evalstudio.core.errors import InputError, ProjectError
from evalstudio.metrics.goodness import goodness_for
from evalstudio.metrics.outside import outside_metrics
from evalstudio.project.scores.tags import with_tags
from evalstudio.project.user import user_name
from evalstudio.tasks.task import Task

Names = str | Sequence[str] | None


class NothingToScore(ProjectError):
    """The dataset lacks gold or systems so far. The message says what to do next."""


NO_GOLD = (
    "There is no gold to score against. Annotate some items and mark them done, import a gold file, or "
    "choose a layer as gold."
)


@dataclass(frozen=True, slots=True)
class LayerSelection:
    golds: Sequence[LayerAnswers]
    systems: Sequence[LayerAnswers]
    notes: Sequence[str]


@dataclass(frozen=True, slots=True)
class Note:
    text: str
    urgent: bool = False
    """It affects the scores so much that it is shown beside the verdict."""


def names(given: Names) -> list[str]:
    """One name, several or none, each once."""
    return [given] if isinstance(given, str) and given else list(dict.fromkeys(given or ()))


def listed(words: Sequence[str], most: int = 12) -> str:
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return (", ".join(words[:most]) or "none") + rest


def select_layers(task: Task, corpus: Corpus, gold: Names = None, systems: Names = None) -> LayerSelection:
    """The layers named, or else the ones that a user would expect. Either list may be empty."""
    notes: list[str] = []
    golds = [corpus.layer(name) for name in names(gold)]
    chosen = [corpus.layer(name) for name in names(systems)]
    if golds and not task.needs_gold:
        raise InputError(f"{task.title} needs no gold layer", remedy="Leave the gold out.")
    if len(golds) > 1 and not task.several_golds:
        raise InputError(f"{task.title} is scored against one gold layer", remedy="Name only one.")
    answering = [candidate for candidate in corpus.layers if any(map(task.answered, candidate.answers))]
    if not golds and task.needs_gold:
        golds = _usual_golds(task, answering, names(systems), notes)
    if not chosen:
        taken = {candidate.layer.name for candidate in golds}
        others = [candidate for candidate in answering if candidate.layer.name not in taken]
        chosen = _with_role(others, Role.SYSTEM) or _with_role(others, Role.ANNOTATOR)
        answered = {candidate.layer.name for candidate in answering}
        empty = [s.layer.name for s in corpus.with_role(Role.SYSTEM) if s.layer.name not in answered]
        if empty and chosen:
            notes.append(f"Not scored, for lack of any answer: {listed(empty)}.")
    return LayerSelection(golds, chosen, notes + corpus.undecided_notes([*golds, *chosen]))


def without_gold(
    task: Task, corpus: Corpus, selection: LayerSelection, metrics: Sequence[str], settings: Settings
) -> LayerSelection | None:
    """The systems alone, if no gold is done but outside scores or goodness functions need none."""
    if not (task.needs_gold and selection.systems):
        return None
    answers = (answer for gold in selection.golds for answer in gold.answers)
    if any(as_gold(task, answer, settings) is not NO_ANSWER for answer in answers):
        return None
    functions = {goodness.metric.name for goodness in goodness_for(task.name)}
    outside = outside_metrics(selection.systems)
    if not (functions or outside) or not functions.union(outside).issuperset(metrics):
        return None
    note = "No gold is done, so only goodness functions are scored, with None for the expected answer."
    if outside:
        note = f"No gold is done, so only outside metrics{' and goodness functions' * bool(functions)} apply."
    return LayerSelection([], selection.systems, [note, *corpus.undecided_notes(selection.systems)])


def _with_role(layers: Sequence[LayerAnswers], role: Role) -> list[LayerAnswers]:
    return [candidate for candidate in layers if candidate.layer.role is role]


def _usual_golds(
    task: Task, layers: Sequence[LayerAnswers], systems: Sequence[str], notes: list[str]
) -> list[LayerAnswers]:
    others = [candidate for candidate in layers if candidate.layer.name not in systems]
    # A reference that is scored as a system is not its own reference, unless there is no other.
    golds = _with_role(others, Role.GOLD) or _with_role(layers, Role.GOLD)
    if len(golds) > 1 and not task.several_golds and (usual := usual_gold(each.layer for each in golds)):
        notes.append(f"There are {len(golds)} gold layers; these scores are against {usual.name}.")
        return [each for each in golds if each.layer is usual]
    if golds:
        return golds
    annotators = _with_role(others, Role.ANNOTATOR)
    if len(annotators) > 1:
        annotators = [candidate for candidate in annotators if candidate.layer.name == user_name()]
    if annotators:
        notes.append(f"There is no gold layer, so the work of {annotators[0].layer.name} stands as gold.")
    return annotators


def as_gold(task: Task, answer: Answer, settings: Settings) -> Answer:
    """Only finished work counts as gold."""
    return answer if answer.done and task.can_be_gold(answer, settings) else NO_ANSWER


def settings_for(task: Task, corpus: Corpus, chosen: Settings | None) -> dict[str, str]:
    """The options' defaults, overlaid by the dataset's settings, overlaid by the user's choices."""
    options = {option.name: option for option in task.options}
    settings = {name: option.default for name, option in options.items()} | dict(corpus.settings)
    given = as_settings(chosen)
    for name, option in options.items():
        if not option.keeps(corpus.settings, given):
            settings[name] = option.default
    for name, value in given.items():
        if name not in options:
            raise InputError(
                f"{task.title} has no option {name!r}", remedy=f"Its options are: {listed(list(options))}."
            )
        settings[name] = options[name].stored(value)
    for name, option in options.items():
        if option.choices and settings[name] not in (*option.choices, option.default):
            raise InputError(
                f"The option {name} cannot be {settings[name]!r}",
                remedy=f"Choose from {', '.join(filter(None, option.choices))}.",
            )
    return settings


def with_derived_fields(task: Task, corpus: Corpus, gold: Names, chosen: Settings | None) -> Corpus:
    """The corpus with people's tags and the task's `derived_fields` among its items' metadata."""
    corpus = with_tags(corpus)
    if not task.derived_fields or not (golds := select_layers(task, corpus, gold).golds):
        return corpus
    settings, fields = settings_for(task, corpus, chosen), task.derived_fields.items()
    items = [
        replace(item, meta={**item.meta, **{name: derive(answer, settings) for name, derive in fields}})
        for item, answer in zip(corpus.items, golds[0].answers, strict=True)
    ]
    return replace(corpus, items=items)
