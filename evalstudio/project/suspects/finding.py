"""One ranked list of a layer's likely errors, from all the evidence that a dataset has."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from evalstudio.annotations.answers import NO_ANSWER, Answer
from evalstudio.annotations.chains import CHAINS
from evalstudio.annotations.corpus import Corpus, LayerAnswers
from evalstudio.annotations.reviews import Review
from evalstudio.annotations.spans import SPANS
from evalstudio.core.bulk import in_bulk
from evalstudio.core.datasets import Role
from evalstudio.core.errors import InputError
from evalstudio.core.items import item_name
from evalstudio.core.progress import Progress, silent
from evalstudio.core.tables import Cell, Table
from evalstudio.project.scores.findings import Findings, in_context, labelled_sides
from evalstudio.project.scores.scoring import Choices
from evalstudio.project.scores.selection import NothingToScore, listed, names, select_layers
from evalstudio.project.scores.slices import SliceFields
from evalstudio.project.suspects.claims import Checked, Opinions
from evalstudio.project.suspects.evidence import SuspectEvidence
from evalstudio.project.suspects.reasons import NOTHING
from evalstudio.project.suspects.suspect import Suspect
from evalstudio.runners.learning.fields import learnable_fields
from evalstudio.store.store import Store
from evalstudio.tasks.task import Task

COLUMNS = (
    "dataset",
    "id",
    "rank",
    "score",
    "layer",
    "field",
    "start",
    "end",
    "current",
    "proposed",
    "why",
    "context",
)


@dataclass(frozen=True, slots=True)
class SuspectList:
    layer: str
    """The one that was checked; empty for a task that has no gold."""
    checked: int
    """How many items."""
    suspects: Sequence[Suspect]
    """The likeliest first."""
    dismissed: Sequence[Suspect] = ()
    notes: Sequence[str] = ()


def suspect_table(dataset: str, layer: str, suspects: Sequence[Suspect]) -> Table:
    rows: list[Sequence[Cell]] = []
    for rank, each in enumerate(suspects, 1):
        start, end = (each.review.start, each.review.end) if each.review.end else (None, None)
        lead: tuple[Cell, ...] = (dataset, each.name, rank, round(each.score, 4), layer, each.review.field)
        rows.append((*lead, start, end, each.current, each.proposed, " ".join(each.reasons), each.context))
    return Table(COLUMNS, rows)


@in_bulk()
def find_suspects(
    task: Task,
    corpus: Corpus,
    dataset: str,
    choices: Choices,
    store: Store | None = None,
    progress: Progress = silent,
    *,
    learned: dict[str, Opinions] | None = None,
    learn: bool = True,
) -> SuspectList:
    """Check the finished items of the gold, or of the annotator's layer that stands as gold.

    `learned` keeps the cross-validated opinions, by field, for the next call. Only `learn` adds to it.
    """
    layer, systems = _layers(task, corpus, choices)
    ids = [item.id for item in corpus.items]
    answers = dict(zip(ids, layer.answers, strict=True)) if layer else {}
    examples = [(item, answers[item.id]) for item in corpus.items if answers and answers[item.id].done]
    item_names = {item.id: item_name(item, index) for index, item in enumerate(corpus.items)}
    given = {
        system.layer.name: {n: answer for n, answer in zip(ids, system.answers, strict=True) if answer.done}
        for system in systems
    }
    suspects, notes = list[Suspect](), corpus.undecided_notes([layer] if layer else [])
    entities = [None] * (SPANS in task.kinds and CHAINS not in task.kinds)
    for field in (*entities, *learnable_fields(corpus.fields)):
        evidence = SuspectEvidence(Checked.of(field, examples), given, progress)
        notes += evidence.add_learned({} if learned is None else learned, learn)
        suspects += evidence.suspects(item_names)
    if len(systems) > 1 and (examples or not task.needs_gold):
        gold = choices.gold or (layer.layer.name if layer and not task.several_golds else None)
        compared = replace(choices, gold=gold, systems=list(given), metrics=())
        suspects += _shared_errors(
            Findings(compared.compare(task, corpus, dataset, store, progress)), suspects
        )
    passing = {
        n for n, passes in zip(ids, SliceFields(corpus.items).passing(choices.where), strict=True) if passes
    }
    suspects = sorted((each for each in suspects if each.item in passing), key=lambda each: -each.score)
    answers = answers or _everyones_reviews(corpus)
    return SuspectList(
        layer.layer.name if layer else "",
        sum(item.id in passing for item, _ in examples) if task.needs_gold else len(passing),
        [each for each in suspects if each.is_open(answers.get(each.item, NO_ANSWER))],
        [each for each in suspects if not each.is_open(answers.get(each.item, NO_ANSWER))],
        list(dict.fromkeys(notes)),
    )


def _layers(task: Task, corpus: Corpus, choices: Choices) -> tuple[LayerAnswers | None, list[LayerAnswers]]:
    """The layer to check, and its systems. An annotator is not shown colleagues' work unasked."""
    gold, systems = names(choices.gold), names(choices.systems)
    if (
        task.needs_gold
        and not gold
        and len(systems) == 1
        and corpus.layer(systems[0]).layer.role is not Role.SYSTEM
    ):
        gold, systems = systems, []
    selection = select_layers(task, corpus, gold, [name for name in systems if name not in gold])
    if task.needs_gold and not selection.golds:
        if people := [each.layer.name for each in corpus.with_role(Role.ANNOTATOR)][1:]:
            raise InputError(
                "There is no gold to check", remedy=f"Choose a layer, such as {listed(people, 1)}."
            )
        raise NothingToScore("Only finished items are checked. Mark some as done, or import a gold file.")
    layer = selection.golds[0] if selection.golds else None
    takes_people = systems or (layer and layer.layer.role is Role.GOLD)
    return layer, [each for each in selection.systems if takes_people or each.layer.role is Role.SYSTEM]


def _everyones_reviews(corpus: Corpus) -> dict[int, Answer]:
    """Where there is no gold to hold a dismissal, it lies in the layer of whoever made it."""
    return {
        item.id: Answer(reviews=reviews)
        for index, item in enumerate(corpus.items)
        if (reviews := tuple(review for each in corpus.layers for review in each.answers[index].reviews))
    }


def _shared_errors(findings: Findings, ranked: Sequence[Suspect]) -> list[Suspect]:
    """The errors that all systems make alike, in whatever the task scores, unless `ranked` already."""
    comparison, by_item = findings.comparison, defaultdict(list)
    for suspect in ranked:
        by_item[suspect.item].append(suspect)
    systems = tuple(comparison.systems)
    reason = f"All {len(systems)} systems make this same error"

    def unlisted() -> Iterator[Suspect]:
        for index, finding in findings.of(None, comparison.selected(None)):
            item, start, end = comparison.items[index], finding.start or 0, finding.end or 0
            if not any(
                each.review.field == finding.field
                and (claim.start < end and start < claim.end if claim.end else not end)
                and (finding.field or claim.label in (finding.gold_label, finding.answer_label))
                for each in by_item[item.id]
                for claim in (*each.removed, *each.added)
            ):
                current, proposed = (side or NOTHING for side in labelled_sides(finding))
                review = Review(start, end, error=" of ".join(filter(None, [finding.kind, finding.field])))
                context, why = in_context(item.text, finding), (f"{reason}: {review.error}.",)
                name = item_name(item, index)
                yield Suspect(item.id, name, review, current, proposed, context, why, systems=systems)

    return [] if comparison.lacks_gold else list(unlisted())
